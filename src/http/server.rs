//! Asks a server that the user named, and tries again where that can help.

use std::io::Read;

use percent_encoding::percent_decode_str;
use ureq::http::Response;
use ureq::{Agent, Body};
use url::Url;

use super::{Patience, agent, parse_address, public_address, timeout};
use crate::{Error, Result, Secret};

const MAX_REDIRECTS: usize = 3;
const MAX_REPLY_BYTES: u64 = 1 << 30;

pub(crate) struct Server {
    agent: Agent,
    url: Url,
    authorization: Option<Secret>,
}

pub(crate) struct Reply {
    pub head: ureq::http::response::Parts,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }
}

/// The way in which a request failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    /// Asking for less might work.
    Overload,
    /// The server took too long. Asking for less might work, and asking again would not.
    Timeout,
    /// The server does not take something in the request.
    Rejected,
    /// The request is larger than the server takes.
    TooLarge,
    NotFound,
    /// The address is that of a page for people.
    WebPage,
    Other,
}

pub(crate) struct Failure {
    pub fault: Fault,
    pub error: Error,
}

impl Failure {
    pub fn calls_for_less(&self) -> bool {
        matches!(self.fault, Fault::Overload | Fault::TooLarge | Fault::Timeout)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

pub(crate) struct Request<'a> {
    pub method: &'a str,
    /// The tag of the version that the request must find, so that it replaces no one else's change.
    pub if_match: Option<&'a str>,
    pub content_type: &'a str,
    pub accept: &'a str,
    pub body: &'a str,
    /// Whether the caller can ask for less. Then a request that overloads the server is not sent again.
    pub can_shrink: bool,
}

impl Default for Request<'_> {
    fn default() -> Self {
        Self { method: "POST", if_match: None, content_type: "", accept: "*/*", body: "", can_shrink: false }
    }
}

/// Undoes the escapes with which a page may quote an address.
fn unescaped(text: &str) -> String {
    let once = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    once(&once(&html_escape::decode_html_entities(text))).replace("\\/", "/")
}

/// What is sent may follow a redirect within its server, or to the same host with `https`.
fn is_same_server(from: &Url, to: &Url) -> bool {
    from.origin() == to.origin() || (from.host() == to.host() && (from.scheme(), to.scheme()) == ("http", "https"))
}

impl Server {
    pub fn new(url: Url, authorization: Option<Secret>) -> Self {
        Self { agent: agent(url.as_str(), 0, timeout()), url, authorization }
    }

    /// An OpenAI-compatible server's `operation`, from its base address with or without `/v1`, or the full one.
    pub fn openai(address: &str, operation: &str, key: Option<&Secret>) -> Result<Self> {
        let mut url = parse_address(address)?;
        let base = url.path().trim_end_matches('/').trim_end_matches(operation).trim_end_matches('/').to_owned();
        url.set_path(&format!("{}/{operation}", if base.is_empty() { "/v1" } else { &base }));
        url.set_fragment(None);
        Ok(Self::new(url, key.map(|key| Secret(format!("Bearer {}", key.0)))))
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Servers quote requests in their error pages, so credentials and the address's parameters are hidden.
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        let mut message = unescaped(&message.to_string());
        let token = self.authorization.iter().filter_map(|secret| secret.0.split(' ').next_back());
        let parameters = self.url.query().into_iter().flat_map(|query| query.split('&'));
        for secret in token.chain(parameters.filter_map(|parameter| parameter.splitn(2, '=').last())).map(unescaped) {
            for spelling in [secret.replace('+', " "), secret.replace(' ', "+"), secret] {
                if spelling.len() > 3 {
                    message = message.replace(&spelling, "(hidden)");
                }
            }
        }
        Error::Remote(format!("{}: {message:.400}", public_address(self.url.as_str())))
    }

    pub fn failure(&self, fault: Fault, message: impl std::fmt::Display) -> Failure {
        Failure { fault, error: self.error(message) }
    }

    pub fn post_json(&self, body: &str, can_shrink: bool) -> Result<serde_json::Value, Failure> {
        let json = "application/json";
        let reply = self.ask(&Request { content_type: json, accept: json, body, can_shrink, ..Request::default() })?;
        serde_json::from_slice(&reply.body)
            .map_err(|error| self.failure(Fault::Other, format!("the reply is not JSON ({error})")))
    }

    /// Gives a reply with a status of 2xx. Tries again after a broken connection, 429 or 5xx.
    pub fn ask(&self, request: &Request<'_>) -> Result<Reply, Failure> {
        let (mut url, mut redirects, mut patience) = (self.url.clone(), 0, Patience::default());
        loop {
            let (failure, reply) = match self.send(&url, request) {
                Err(failure) => (failure, None),
                Ok(reply) if reply.head.status.is_success() => return Ok(reply),
                Ok(reply) if reply.head.status.is_redirection() => {
                    redirects += 1;
                    url = self.redirected(&url, &reply, redirects)?;
                    continue;
                }
                Ok(reply) => (self.refusal(&reply), Some(reply)),
            };
            if failure.fault == Fault::Timeout || (failure.calls_for_less() && request.can_shrink) {
                return Err(failure);
            }
            let head = reply.as_ref().map(|reply| &reply.head);
            match patience.wait(head.map(|head| (head.status, &head.headers))) {
                Ok(()) => {}
                Err(Some(asked)) => {
                    let message = format!("{}. It asks to try again in {} s", failure.error, asked.as_secs());
                    return Err(Failure { fault: Fault::Other, error: Error::Remote(message) });
                }
                Err(None) => return Err(failure),
            }
        }
    }

    fn send(&self, url: &Url, request: &Request<'_>) -> Result<Reply, Failure> {
        let headers = [
            ("Content-Type", Some(request.content_type).filter(|kind| !kind.is_empty())),
            ("Accept", Some(request.accept)),
            ("If-Match", request.if_match),
            ("Authorization", self.authorization.as_ref().map(|secret| secret.0.as_str())),
        ];
        let headers = headers.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let start = ureq::http::Request::builder().method(request.method).uri(url.as_str());
        let head = headers.fold(start, |head, (name, value)| head.header(name, value));
        let sent = if request.method == "GET" {
            head.body(()).map(|own| self.agent.run(own))
        } else {
            head.body(request.body).map(|own| self.agent.run(own))
        };
        sent.map_err(ureq::Error::from).flatten().and_then(read_reply).map_err(|error| match error {
            ureq::Error::Timeout(stage) if stage != ureq::Timeout::Connect => {
                let seconds = timeout().as_secs();
                self.failure(Fault::Timeout, format!("no answer within {seconds} s. SAMEAS_TIMEOUT sets that limit"))
            }
            ureq::Error::Io(error) if error.kind() != std::io::ErrorKind::ConnectionRefused => {
                self.failure(Fault::Overload, format!("the connection broke off ({error})"))
            }
            error => self.failure(Fault::Other, format!("no answer ({error})")),
        })
    }

    fn redirected(&self, from: &Url, reply: &Reply, redirects: usize) -> Result<Url, Failure> {
        let to = reply.header("Location").and_then(|location| from.join(location).ok());
        let shown = to.as_ref().map_or("nowhere".into(), |to| public_address(to.as_str()));
        to.filter(|to| is_same_server(from, to) && redirects <= MAX_REDIRECTS).ok_or_else(|| {
            self.failure(Fault::Other, format!("it redirects to {shown}. Name that address if you trust it"))
        })
    }

    fn refusal(&self, reply: &Reply) -> Failure {
        let text = String::from_utf8_lossy(&reply.body).split_whitespace().collect::<Vec<_>>().join(" ");
        let lower = text.to_lowercase();
        let is_about_time =
            ["timeout", "timed out", "time limit", "too long", "cancelled"].iter().any(|words| lower.contains(words));
        let fault = match reply.head.status.as_u16() {
            // QLever reports its own time limit as 429.
            429 if is_about_time => Fault::Overload,
            // Fuseki and RDF4J report theirs as 503. A server that is down for a while says when to come back.
            503 if reply.header("Retry-After").is_none() && is_about_time => Fault::Overload,
            413 => Fault::TooLarge,
            408 | 500 | 502 | 504 => Fault::Overload,
            404 | 405 | 501 if lower.contains("<html") => Fault::WebPage,
            404 => Fault::NotFound,
            400 | 422 => Fault::Rejected,
            _ => Fault::Other,
        };
        self.failure(fault, format!("status {}: {text}", reply.head.status))
    }
}

fn read_reply(response: Response<Body>) -> Result<Reply, ureq::Error> {
    let (head, body) = response.into_parts();
    let mut bytes = Vec::new();
    if body.into_reader().take(MAX_REPLY_BYTES).read_to_end(&mut bytes)? as u64 == MAX_REPLY_BYTES {
        return Err(std::io::Error::other("the reply is past the limit of 1 GiB").into());
    }
    Ok(Reply { head, body: bytes })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_stays_on_its_server_and_never_drops_https() {
        let follows = |from: &str, to: &str| is_same_server(&from.parse().unwrap(), &to.parse().unwrap());
        assert!(follows("http://example.org/sparql", "https://example.org/sparql"));
        assert!(follows("https://example.org/sparql", "https://example.org/sparql/"));
        assert!(!follows("https://example.org/sparql", "http://example.org/sparql"));
        assert!(!follows("http://example.org/sparql", "http://example.org:81/sparql"));
        assert!(!follows("http://example.org/sparql", "https://example.com/sparql"));
    }
}
