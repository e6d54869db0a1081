//! The HTTP client that endpoints, model downloads and model servers share.

use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};
use url::Url;

use crate::{Error, Result, Secret};

const USER_AGENT: &str = concat!("sameas/", env!("CARGO_PKG_VERSION"), " (RDF entity linker)");
const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// A server that asks for a longer wait ends the run instead.
const MAX_PAUSE: Duration = Duration::from_mins(5);
const MAX_REPLY_BYTES: u64 = 1 << 30;

pub(crate) fn is_address(text: &str) -> bool {
    ["http://", "https://"]
        .iter()
        .any(|scheme| text.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme)))
}

/// An address that is safe to show: no user, password or query string.
pub(crate) fn public_address(address: &str) -> String {
    let Ok(mut url) = Url::parse(address) else { return "the address".into() };
    let _ = (url.set_username(""), url.set_password(None));
    url.set_query(None);
    url.set_fragment(None);
    url.into()
}

pub(crate) fn parse_address(address: &str) -> Result<Url> {
    let url = Url::parse(address).ok().filter(|_| is_address(address));
    let url = url.ok_or_else(|| Error::Usage("a server's address must be an http:// or https:// URL".into()))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::Usage(format!(
            "{}: credentials go in the environment, not in the address",
            public_address(address)
        )));
    }
    Ok(url)
}

fn is_loopback(address: &str) -> bool {
    Url::parse(address).is_ok_and(|url| match url.host() {
        Some(url::Host::Ipv4(ip)) => ip.is_loopback() || ip.is_unspecified(),
        Some(url::Host::Ipv6(ip)) => ip.is_loopback(),
        host => host == Some(url::Host::Domain("localhost")),
    })
}

/// With `redirects` at 0, what is sent goes to the named address only.
pub(crate) fn agent(address: &str, redirects: u32, body_timeout: Duration) -> Agent {
    // The post-quantum provider needs more than a C compiler to build.
    #[allow(deprecated)]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(provider));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        // What is meant for this machine must not leave it through a proxy.
        .proxy(ureq::Proxy::try_from_env().filter(|_| !is_loopback(address)))
        .user_agent(USER_AGENT)
        .http_status_as_error(false)
        .max_redirects(redirects)
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(Some(Duration::from_mins(10)))
        .timeout_recv_body(Some(body_timeout));
    config.build().into()
}

/// A server that the user named.
pub(crate) struct Server {
    agent: Agent,
    url: Url,
    authorization: Option<Secret>,
}

/// A reply with a status of 2xx.
pub(crate) struct Reply {
    pub head: ureq::http::response::Parts,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }
}

/// Why a request failed.
pub(crate) struct Failure {
    /// Whether asking for less might work.
    pub is_overload: bool,
    pub error: Error,
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

impl Server {
    pub fn new(url: Url, authorization: Option<Secret>) -> Self {
        Self { agent: agent(url.as_str(), 0, Duration::from_mins(10)), url, authorization }
    }

    /// An OpenAI-compatible server's `operation`, from its base address with or without `/v1`, or the full one.
    pub fn openai(address: &str, operation: &str, key: Option<&Secret>) -> Result<Self> {
        let mut url = parse_address(address)?;
        let base = url.path().trim_end_matches('/').trim_end_matches(operation).trim_end_matches('/').to_owned();
        url.set_path(&format!("{}/{operation}", if base.is_empty() { "/v1" } else { &base }));
        url.set_fragment(None);
        Ok(Self::new(url, key.map(|key| Secret(format!("Bearer {}", key.0)))))
    }

    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        let mut message = format!("{}: {message}", public_address(self.url.as_str()));
        // Servers quote requests in their error pages.
        let secrets = self.authorization.iter().filter_map(|secret| secret.0.split(' ').next_back().map(str::to_owned));
        for secret in
            secrets.chain(self.url.query_pairs().map(|(_, value)| value.into_owned())).filter(|secret| secret.len() > 3)
        {
            message = message.replace(&secret, "(hidden)");
        }
        Error::Remote(message)
    }

    pub fn post_json(&self, request: &str) -> Result<serde_json::Value, Failure> {
        let reply = self.post("application/json", "application/json", request)?;
        let broken =
            |error| Failure { is_overload: false, error: self.error(format!("the reply is not JSON ({error})")) };
        serde_json::from_slice(&reply.body).map_err(broken)
    }

    /// Tries again after a broken connection, 429 or 5xx, a few times, waiting as long as the server asks.
    pub fn post(&self, content_type: &str, accept: &str, body: &str) -> Result<Reply, Failure> {
        let fail = |is_overload, message: String| Failure { is_overload, error: self.error(message) };
        for attempt in 1.. {
            let mut request = self.agent.post(self.url.as_str()).content_type(content_type).header("Accept", accept);
            if let Some(secret) = &self.authorization {
                request = request.header("Authorization", &secret.0);
            }
            let mut pause = FIRST_PAUSE * 2_u32.pow(attempt - 1);
            let failure = match request.send(body).map(read_reply) {
                Err(error) => fail(false, format!("no answer ({error})")),
                Ok(Err(error)) => fail(true, format!("the reply broke off ({error})")),
                Ok(Ok(reply)) if reply.head.status.is_success() => return Ok(reply),
                Ok(Ok(reply)) => {
                    let status = reply.head.status;
                    if let Some(location) = reply.header("Location").filter(|_| status.is_redirection()) {
                        let moved = self.url.join(location).map(|url| public_address(url.as_str())).unwrap_or_default();
                        return Err(fail(false, format!("it redirects to {moved}. Name that address if you trust it")));
                    }
                    let text = String::from_utf8_lossy(&reply.body).split_whitespace().collect::<Vec<_>>().join(" ");
                    let Error::Remote(text) = self.error(format!("status {status}: {text}")) else { unreachable!() };
                    let is_overload = status.is_server_error() || [408, 413].contains(&status.as_u16());
                    let failure = Failure { is_overload, error: Error::Remote(format!("{text:.400}")) };
                    pause = reply.header("Retry-After").and_then(retry_after).unwrap_or(pause);
                    if pause > MAX_PAUSE {
                        return Err(fail(
                            false,
                            format!("status {status}. It asks to try again in {} s", pause.as_secs()),
                        ));
                    }
                    if status != 429 && !status.is_server_error() {
                        return Err(failure);
                    }
                    failure
                }
            };
            if attempt == ATTEMPTS {
                return Err(failure);
            }
            std::thread::sleep(pause);
        }
        unreachable!("the last attempt returns")
    }
}

fn read_reply(response: Response<Body>) -> std::io::Result<Reply> {
    let (head, body) = response.into_parts();
    let mut bytes = Vec::new();
    if body.into_reader().take(MAX_REPLY_BYTES).read_to_end(&mut bytes)? as u64 == MAX_REPLY_BYTES {
        return Err(std::io::Error::other("it is past the limit of 1 GiB"));
    }
    Ok(Reply { head, body: bytes })
}

fn retry_after(value: &str) -> Option<Duration> {
    let until = || Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    value.trim().parse().ok().map(Duration::from_secs).or_else(until)
}
