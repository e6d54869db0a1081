//! A server on loopback whose answers a test chooses.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

pub struct Asked {
    pub url: String,
    pub headers: String,
    pub body: String,
}

pub type Answer = (u16, Vec<(&'static str, String)>, Vec<u8>);

/// In place of a status: the server sends the body, but promised more.
pub const BROKEN_OFF: u16 = 0;
/// The server closes the connection without a word.
pub const DROPPED: u16 = 1;

pub struct Mock {
    pub address: String,
    pub requests: Arc<Mutex<Vec<Asked>>>,
}

pub fn ok(body: impl ToString) -> Answer {
    (200, Vec::new(), body.to_string().into_bytes())
}

fn read_request(stream: &TcpStream) -> Option<Asked> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let url = lines.next()?.split(' ').nth(1)?.to_owned();
    let headers: String = lines.map(|line| line.to_lowercase() + "\n").collect();
    let length = headers.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    Some(Asked { url, headers, body: std::io::read_to_string(reader.take(length.unwrap_or(0))).ok()? })
}

fn send(mut stream: &TcpStream, (status, headers, body): Answer) {
    let (status, length) = if status == BROKEN_OFF { (200, body.len() + 1) } else { (status, body.len()) };
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!("HTTP/1.1 {status} Mock\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n");
    if status != DROPPED {
        let _ = stream.write_all(&[head.as_bytes(), &body].concat());
    }
}

impl Mock {
    /// `answer` also gets the number of the request, from 0.
    pub fn start(answer: impl Fn(usize, &Asked) -> Answer + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { address: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = mock.requests.clone();
        std::thread::spawn(move || {
            for (number, stream) in listener.incoming().flatten().enumerate() {
                let Some(asked) = read_request(&stream) else { continue };
                let reply = answer(number, &asked);
                requests.lock().unwrap().push(asked);
                send(&stream, reply);
            }
        });
        mock
    }

    pub fn count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }
}
