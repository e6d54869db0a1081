//! Serves the review page on loopback.
//!
//! Other sites in the same browser can send requests here. They cannot know the token in the path; a name that they
//! point at this address fails the `Host` check; and their posts carry their own `Origin`.

use std::io::Read;

use serde::Deserialize;
use tiny_http::{Header, Method, Request, Response, Server};

use super::Review;
use crate::explain::page;
use crate::{Error, Result};

const MAX_BODY_BYTES: u64 = 1 << 20;
const HEADERS: [(&str, &str); 5] = [
    ("Cache-Control", "no-store"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("X-Frame-Options", "DENY"),
];

/// The web server of a [`Review`].
pub struct ReviewServer {
    server: Server,
    token: String,
}

#[derive(Deserialize)]
struct Posted {
    action: Action,
    source: String,
    target: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Same,
    Different,
    Skip,
    Undo,
}

impl ReviewServer {
    /// Listens on `127.0.0.1`. Port 0 picks a free one.
    ///
    /// # Errors
    /// If the port is taken.
    pub fn bind(port: u16) -> Result<Self> {
        let server = Server::http(("127.0.0.1", port))
            .map_err(|error| Error::Usage(format!("port {port} cannot be used: {error}")))?;
        Ok(Self { server, token: super::random_token()? })
    }

    /// The page's address. Whoever has it can read the data and decide.
    pub fn url(&self) -> String {
        format!("http://{}/{}/", self.server.server_addr(), self.token)
    }

    /// Answers requests until the process ends.
    pub fn serve(&self, mut review: Review) {
        for mut request in self.server.incoming_requests() {
            let (status, content_type, body) = self.respond(&mut request, &mut review);
            let mut response = Response::from_data(body).with_status_code(status);
            for (name, value) in
                HEADERS.into_iter().chain([("Content-Type", format!("{content_type}; charset=utf-8").as_str())])
            {
                Header::from_bytes(name, value).into_iter().for_each(|header| response.add_header(header));
            }
            // A browser that has gone away needs no answer.
            let _ = request.respond(response);
        }
    }

    fn respond(&self, request: &mut Request, review: &mut Review) -> (u16, &'static str, String) {
        let header = |name: &'static str| {
            request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
        };
        let host = header("Host").unwrap_or_default();
        let is_local = ["127.0.0.1", "localhost"].contains(&host.rsplit_once(':').map_or(host, |(name, _)| name));
        let is_own = header("Origin").is_none_or(|origin| origin.strip_prefix("http://") == Some(host));
        let is_json = header("Content-Type").is_some_and(|content_type| content_type.starts_with("application/json"));
        let path = request
            .url()
            .strip_prefix('/')
            .and_then(|path| path.strip_prefix(&self.token))
            .filter(|_| is_local && is_own);
        let outcome = match (request.method(), path) {
            (_, None) => return (403, "text/plain", "Open the address that sameas review printed.".into()),
            (Method::Get, Some("/")) => {
                return (200, "text/html", page::frame("sameas review", include_str!("../../web/review.js")).concat());
            }
            (Method::Get, Some("/state")) => Ok(()),
            (Method::Post, Some("/decide")) if is_json => decide(request, review),
            _ => return (404, "text/plain", "There is no such page.".into()),
        };
        outcome.map_or_else(
            |error| (409, "text/plain", error.to_string()),
            |()| (200, "application/json", review.state().to_string()),
        )
    }
}

fn decide(request: &mut Request, review: &mut Review) -> Result<()> {
    let posted = serde_json::from_reader(std::io::BufReader::new(request.as_reader().take(MAX_BODY_BYTES)));
    let Posted { action, source, target } =
        posted.map_err(|error| Error::Input(format!("this is no decision: {error}")))?;
    match action {
        Action::Same => review.answer(&source, &target, Some(true)),
        Action::Different => review.answer(&source, &target, Some(false)),
        Action::Skip => review.answer(&source, &target, None),
        Action::Undo => review.undo(),
    }
}
