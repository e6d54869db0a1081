//! A command that serves HTTP, and plain requests to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::harness::Lab;

pub struct Served {
    process: Child,
    pub host: String,
    pub path: String,
}

impl Served {
    pub fn start(lab: &Lab, arguments: &str) -> Self {
        let mut process = lab
            .shell(&format!("exec sameas {arguments}"))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let url = url::Url::parse(&line).unwrap();
        Self { process, host: url.authority().to_owned(), path: url.path().to_owned() }
    }

    pub fn host_header(&self) -> String {
        format!("Host: {}\r\n", self.host)
    }

    /// The status line and the headers in lower case, and the body.
    pub fn exchange(&self, method_and_path: &str, headers: &str, body: &str) -> (String, String) {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        // A server may refuse a request before it has all of it.
        let _ = write!(stream, "{method_and_path} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        let mut reply = String::new();
        let _ = stream.read_to_string(&mut reply);
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        (head.to_lowercase(), body.to_owned())
    }

    pub fn request(&self, method_and_path: &str, headers: &str, body: &str) -> (u16, String) {
        let (head, body) = self.exchange(method_and_path, headers, body);
        (head[9..12].parse().unwrap(), body)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
