//! What our HTTP servers have in common.

use std::net::{IpAddr, SocketAddr, TcpListener};
use std::time::Duration;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use tower_http::set_header::SetResponseHeaderLayer;
use tower_http::timeout::RequestBodyTimeoutLayer;

use crate::{Error, Result};

pub(crate) const MAX_BODY_BYTES: usize = 1 << 20;
/// A client that sends nothing more for this long is refused.
const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// So many requests are worked on at once. Others wait, but take no thread.
const MAX_WORKERS: usize = 64;

/// A status, and a message for a person.
pub(crate) type Refusal = (StatusCode, String);

pub(crate) struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
}

impl Listener {
    /// Port 0 picks a free one.
    pub fn bind(host: IpAddr, port: u16) -> Result<Self> {
        let bind = || {
            let socket = TcpListener::bind((host, port))?;
            socket.set_nonblocking(true)?;
            Ok(Self { address: socket.local_addr()?, socket })
        };
        bind().map_err(|error: std::io::Error| Error::Usage(format!("port {port} cannot be used: {error}")))
    }

    /// Answers requests until the process ends.
    pub fn serve(&self, router: Router) -> Result<()> {
        let always =
            |name: HeaderName, value| SetResponseHeaderLayer::overriding(name, HeaderValue::from_static(value));
        let router = router
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(RequestBodyTimeoutLayer::new(BODY_TIMEOUT))
            .layer(always(header::CACHE_CONTROL, "no-store"))
            .layer(always(header::X_CONTENT_TYPE_OPTIONS, "nosniff"));
        let serve = || {
            let runtime =
                tokio::runtime::Builder::new_current_thread().max_blocking_threads(MAX_WORKERS).enable_all().build()?;
            runtime.block_on(async {
                axum::serve(tokio::net::TcpListener::from_std(self.socket.try_clone()?)?, router).await
            })
        };
        serve().map_err(Error::io(self.address))
    }
}

/// Runs `work` on a thread of its own, so that it holds up no other request.
pub(crate) async fn apart<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    let failed = |_| Err((StatusCode::INTERNAL_SERVER_ERROR, "this request failed".to_owned()));
    tokio::task::spawn_blocking(work).await.unwrap_or_else(failed)
}

pub(crate) fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// The host of an origin such as `http://localhost:3333`. `None` if it is anything more than an origin.
pub(crate) fn host_of(origin: &str) -> Option<url::Host> {
    let url = url::Url::parse(origin).ok()?;
    let is_bare = ["http", "https"].contains(&url.scheme()) && url.as_str() == url.origin().ascii_serialization() + "/";
    url.host().filter(|_| is_bare).map(|host| host.to_owned())
}
