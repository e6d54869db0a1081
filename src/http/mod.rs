//! The HTTP client that endpoints, model downloads and model servers share.

mod server;

use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ureq::http::{HeaderMap, Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};
use url::Url;

pub(crate) use self::server::{Failure, Fault, Request, Server};
use crate::{Error, Result, Secret};

const USER_AGENT: &str = concat!("sameas/", env!("CARGO_PKG_VERSION"), " (RDF entity linker)");
/// For a broken connection or 5xx. A rate limit is waited out.
const TRIES: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(15);
/// The pauses for one request add up to no more than this.
const MAX_WAIT: Duration = Duration::from_mins(5);
/// Public endpoints stop a query after about a minute.
const DEFAULT_TIMEOUT: Duration = Duration::from_mins(2);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_hours(6);
const MAX_DOWNLOAD_REDIRECTS: u32 = 5;

/// How long a server may take to start its reply, and then to finish it.
fn timeout() -> Duration {
    let seconds = std::env::var("SAMEAS_TIMEOUT").ok().and_then(|seconds| seconds.trim().parse::<u32>().ok());
    seconds.filter(|&seconds| seconds > 0).map_or(DEFAULT_TIMEOUT, |seconds| Duration::from_secs(seconds.into()))
}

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

pub(crate) fn is_loopback(host: &url::Host) -> bool {
    match host {
        url::Host::Domain(name) => name == "localhost",
        url::Host::Ipv4(address) => address.is_loopback(),
        url::Host::Ipv6(address) => address.is_loopback(),
    }
}

/// A request to 0.0.0.0 reaches this machine too.
fn is_on_this_machine(address: &str) -> bool {
    let host = Url::parse(address).ok().and_then(|url| Some(url.host()?.to_owned()));
    host.is_some_and(|host| is_loopback(&host) || matches!(host, url::Host::Ipv4(ip) if ip.is_unspecified()))
}

/// With `redirects` at 0, what is sent goes to the named address only.
fn agent(address: &str, redirects: u32, body_timeout: Duration) -> Agent {
    // The post-quantum provider needs more than a C compiler to build.
    #[allow(deprecated)]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(provider));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        // What is meant for this machine must not leave it through a proxy.
        .proxy(ureq::Proxy::try_from_env().filter(|_| !is_on_this_machine(address)))
        .user_agent(USER_AGENT)
        .http_status_as_error(false)
        .max_redirects(redirects)
        .redirect_auth_headers(ureq::config::RedirectAuthHeaders::SameHost)
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(Some(timeout()))
        .timeout_recv_body(Some(body_timeout));
    config.build().into()
}

/// Waits between the tries of one request, and says when to give up.
#[derive(Default)]
pub(crate) struct Patience {
    tries: u32,
    waited: Duration,
}

impl Patience {
    /// Waits after a `reply`, or after none. Fails where another try is of no use, with the pause that was asked for
    /// if that is too long.
    pub fn wait(&mut self, reply: Option<(StatusCode, &HeaderMap)>) -> Result<(), Option<Duration>> {
        self.tries += 1;
        let is_rate_limit = reply.is_some_and(|(status, _)| status == StatusCode::TOO_MANY_REQUESTS);
        let is_passing = reply.is_none_or(|(status, _)| status.is_server_error()) && self.tries < TRIES;
        if !is_rate_limit && !is_passing {
            return Err(None);
        }
        let asked = reply.and_then(|(_, headers)| retry_after(headers.get("Retry-After")?.to_str().ok()?));
        let backoff = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(self.tries - 1)).min(LONGEST_BACKOFF);
        let pause = asked.map_or(backoff, |asked| asked.max(FIRST_PAUSE));
        self.waited = self.waited.saturating_add(pause);
        if self.waited > MAX_WAIT {
            return Err(asked);
        }
        std::thread::sleep(pause);
        Ok(())
    }
}

/// Gets an address, following redirects and trying again where that can help. The response has any status.
pub(crate) fn get(address: &str, headers: &[(&str, String)], patience: &mut Patience) -> io::Result<Response<Body>> {
    let agent = agent(address, MAX_DOWNLOAD_REDIRECTS, DOWNLOAD_TIMEOUT);
    loop {
        let request = headers.iter().fold(agent.get(address), |request, (name, value)| request.header(*name, value));
        let outcome = request.call();
        let is_final = matches!(outcome, Err(ureq::Error::Timeout(_)));
        if is_final
            || patience.wait(outcome.as_ref().ok().map(|response| (response.status(), response.headers()))).is_err()
        {
            return outcome.map_err(io::Error::other);
        }
    }
}

/// The bytes of a file on the web.
pub(crate) fn download(url: &Url, authorization: Option<&Secret>) -> io::Result<Vec<u8>> {
    let headers = Vec::from_iter(authorization.map(|secret| ("Authorization", secret.0.clone())));
    let response = get(url.as_str(), &headers, &mut Patience::default())?;
    if !response.status().is_success() {
        return Err(io::Error::other(format!("status {}", response.status())));
    }
    let mut bytes = Vec::new();
    response.into_body().into_reader().read_to_end(&mut bytes).map(|_| bytes)
}

fn retry_after(value: &str) -> Option<Duration> {
    let until = || Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    value.trim().parse().ok().map(Duration::from_secs).or_else(until)
}
