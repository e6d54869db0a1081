//! A server on loopback whose answers a test chooses.

use std::sync::{Arc, Mutex};

pub struct Asked {
    pub url: String,
    pub headers: String,
    pub body: String,
}

pub type Answer = (u16, Vec<(&'static str, String)>, Vec<u8>);

pub struct Mock {
    pub address: String,
    pub requests: Arc<Mutex<Vec<Asked>>>,
}

pub fn ok(body: impl ToString) -> Answer {
    (200, Vec::new(), body.to_string().into_bytes())
}

impl Mock {
    /// `answer` also gets the number of the request, from 0.
    pub fn start(answer: impl Fn(usize, &Asked) -> Answer + Send + 'static) -> Self {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let mock = Self { address: format!("http://{}", server.server_addr()), requests: Arc::default() };
        let requests = mock.requests.clone();
        std::thread::spawn(move || {
            for (number, mut request) in server.incoming_requests().enumerate() {
                let headers = request.headers().iter().map(|header| header.to_string().to_lowercase() + "\n").collect();
                let asked = Asked {
                    url: request.url().to_owned(),
                    headers,
                    body: std::io::read_to_string(request.as_reader()).unwrap(),
                };
                let (status, headers, body) = answer(number, &asked);
                requests.lock().unwrap().push(asked);
                let mut response = tiny_http::Response::from_data(body).with_status_code(status);
                for (name, value) in headers {
                    response.add_header(tiny_http::Header::from_bytes(name, value).unwrap());
                }
                let _ = request.respond(response);
            }
        });
        mock
    }

    pub fn count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }
}
