//! Serves a [`Reconciler`] over HTTP.
//!
//! Any site in the user's browser can send requests here. Its `Origin` is refused, and so is a name of its own that it
//! points at this address. There is no JSONP, which every site could read.

use std::convert::Infallible;
use std::io::Write;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use axum::extract::{Form, FromRequestParts, Query, RawQuery, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Json, Router};
use rayon::ThreadPool;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};

use super::catalogue::Named;
use super::languages::FALLBACK;
use super::{Reconciler, SUGGESTIONS};
use crate::explain::page::policy_for;
use crate::http::is_loopback;
use crate::serving::{Listener, Refusal, apart, header_text, host_of};
use crate::store::{Pool, iri};
use crate::{Error, Result};

const PATH: &str = "/reconcile";
/// OpenRefine does not encode the `#` of an id, and so a browser keeps the rest to itself. This asks again with all of it.
const RESTORE_FRAGMENT: &str = "if (location.hash) location.replace(location.href.replace('#', '%23'))";
const MAX_LANGUAGES: usize = 10;
const MAX_PREFIX_BYTES: usize = 2000;

/// Who may reach a service. By default, only programs and pages on this machine.
#[derive(Debug, Clone)]
pub struct Access {
    /// The address to listen on.
    pub host: IpAddr,
    /// The origins of other pages that may read the answers, such as `https://refine.example.org`. `*` stands for all.
    pub origins: Vec<String>,
    /// The names by which the service may be called, beside `localhost` and plain addresses.
    pub names: Vec<String>,
}

impl Default for Access {
    fn default() -> Self {
        Self { host: Ipv4Addr::LOCALHOST.into(), origins: Vec::new(), names: Vec::new() }
    }
}

/// The web server of a [`Reconciler`].
pub struct ReconciliationServer {
    listener: Listener,
    access: Access,
}

struct Service {
    reconciler: Reconciler,
    access: Access,
    /// One thread each. A query is too small to share, and must not queue behind the parts of a large batch.
    threads: Pool<Option<ThreadPool>, fn() -> Option<ThreadPool>>,
}

/// The service, as one request sees it.
#[derive(Clone)]
struct Client {
    service: Arc<Service>,
    /// The request's header `Accept-Language`. Browsers list the most wanted first.
    languages: String,
}

impl FromRequestParts<Arc<Service>> for Client {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, service: &Arc<Service>) -> Result<Self, Infallible> {
        let languages = header_text(&request.headers, header::ACCEPT_LANGUAGE).unwrap_or(FALLBACK).to_owned();
        Ok(Self { service: service.clone(), languages })
    }
}

#[derive(Deserialize)]
struct Asked {
    queries: Option<String>,
    extend: Option<String>,
}

#[derive(Deserialize)]
struct Typed {
    #[serde(default)]
    prefix: String,
    #[serde(default)]
    cursor: usize,
    #[serde(rename = "type")]
    class: Option<String>,
    limit: Option<usize>,
}

impl ReconciliationServer {
    /// Port 0 picks a free one.
    ///
    /// # Errors
    /// If the port is taken, or an origin is none.
    pub fn bind(port: u16, access: &Access) -> Result<Self> {
        if let Some(origin) = access.origins.iter().find(|origin| *origin != "*" && host_of(origin).is_none()) {
            return Err(Error::Usage(format!("{origin} is no origin, such as https://refine.example.org")));
        }
        Ok(Self { listener: Listener::bind(access.host, port)?, access: access.clone() })
    }

    /// The address to give to a client.
    pub fn url(&self) -> String {
        format!("http://{}{PATH}", self.listener.address)
    }

    /// Answers requests until the process ends.
    ///
    /// # Errors
    /// If the server cannot start.
    pub fn serve(&self, reconciler: Reconciler) -> Result<()> {
        let one_thread: fn() -> _ = || rayon::ThreadPoolBuilder::new().num_threads(1).build().ok();
        let service = Arc::new(Service { reconciler, access: self.access.clone(), threads: Pool::new(one_thread) });
        // Only what the guard has let through gets here.
        let cors = CorsLayer::new()
            .allow_origin(AllowOrigin::mirror_request())
            .allow_methods(AllowMethods::mirror_request())
            .allow_headers(AllowHeaders::mirror_request());
        let routes = Router::new()
            .route("/", get(reconcile).post(reconcile))
            .route("/suggest/entity", get(suggest_entities))
            .route("/suggest/type", get(suggest_types))
            .route("/suggest/property", get(suggest_properties))
            .route("/properties", get(propose_properties))
            .route("/preview", get(preview))
            .route("/view", get(view));
        let router = Router::new()
            .nest(PATH, routes)
            .route("/reconcile/", get(reconcile).post(reconcile))
            .fallback(async || (StatusCode::NOT_FOUND, format!("The service is at {PATH}.")))
            .layer(cors)
            .layer(middleware::from_fn_with_state(service.clone(), guard));
        self.listener.serve(router.with_state(service))
    }
}

impl Access {
    fn allows_name(&self, host: &str) -> bool {
        host_of(&format!("http://{host}")).is_some_and(|host| match &host {
            url::Host::Domain(name) => {
                is_loopback(&host) || self.names.iter().any(|own| own.eq_ignore_ascii_case(name))
            }
            _ => true,
        })
    }

    fn allows_origin(&self, origin: &str) -> bool {
        let is_listed = |own: &String| own == "*" || own.trim_end_matches('/').eq_ignore_ascii_case(origin);
        host_of(origin).is_some_and(|host| is_loopback(&host)) || self.origins.iter().any(is_listed)
    }
}

async fn guard(State(service): State<Arc<Service>>, request: Request, next: Next) -> Result<Response, Refusal> {
    let (access, headers) = (&service.access, request.headers());
    if !header_text(headers, header::HOST).is_some_and(|host| access.allows_name(host)) {
        return Err((StatusCode::FORBIDDEN, "The service was not started for this host name.".into()));
    }
    if !header_text(headers, header::ORIGIN).is_none_or(|origin| access.allows_origin(origin)) {
        return Err((StatusCode::FORBIDDEN, "The service was not started for pages of this origin.".into()));
    }
    Ok(next.run(request).await)
}

async fn work<T: Send + 'static>(
    Client { service, languages }: Client,
    task: impl FnOnce(&Reconciler) -> Result<T> + Send + 'static,
) -> Result<T, Refusal> {
    let refusal = |error: Error| match error {
        Error::Usage(_) | Error::UnknownProperty { .. } => (StatusCode::BAD_REQUEST, error.to_string()),
        _ => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
    };
    apart(move || {
        let reconciler = service.reconciler.in_languages(&Vec::from_iter(languages.split(',').take(MAX_LANGUAGES)));
        let task = || task(&reconciler).map_err(refusal);
        service.threads.with(|thread| match thread {
            Some(thread) => thread.install(task),
            None => task(),
        })
    })
    .await
}

async fn reconcile(client: Client, headers: HeaderMap, Form(asked): Form<Asked>) -> Result<Json<Value>, Refusal> {
    let is_behind_https = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let url = format!(
        "{}://{}{PATH}",
        if is_behind_https { "https" } else { "http" },
        header_text(&headers, header::HOST).unwrap_or_default()
    );
    let answer = move |reconciler: &Reconciler| match asked {
        Asked { queries: Some(queries), .. } => reconciler.reconcile(&queries),
        Asked { extend: Some(extension), .. } => reconciler.extend(&extension),
        _ => Ok(reconciler.manifest(&url)),
    };
    let answer = work(client, answer).await;
    // OpenRefine shows neither kind of error, so the terminal does.
    let of_rows = answer.iter().filter_map(Value::as_object).flatten().filter_map(|(_, row)| row["error"].as_str());
    for message in of_rows.chain(answer.as_ref().err().map(|refusal| refusal.1.as_str())) {
        let _ = writeln!(std::io::stderr(), "A query was refused: {}", message.replace(char::is_control, " "));
    }
    answer.map(Json)
}

async fn suggest_entities(client: Client, Query(typed): Query<Typed>) -> Result<Json<Value>, Refusal> {
    if typed.prefix.len() > MAX_PREFIX_BYTES {
        return Err((StatusCode::BAD_REQUEST, format!("a prefix may have up to {MAX_PREFIX_BYTES} bytes")));
    }
    let types = Vec::from_iter(typed.class.filter(|class| !class.is_empty()));
    work(client, move |reconciler| reconciler.suggest_entities(&typed.prefix, &types, typed.cursor)).await.map(Json)
}

fn suggestions(reconciler: &Reconciler, fitting: &[&Named], typed: &Typed) -> Value {
    let page = fitting.iter().skip(typed.cursor).take(SUGGESTIONS);
    json!({ "result": Vec::from_iter(page.map(|named| named.shown(&reconciler.languages))) })
}

async fn suggest_types(client: Client, Query(typed): Query<Typed>) -> Result<Json<Value>, Refusal> {
    work(client, move |own| Ok(suggestions(own, &own.catalogue.suggest_types(&typed.prefix), &typed))).await.map(Json)
}

async fn suggest_properties(client: Client, Query(typed): Query<Typed>) -> Result<Json<Value>, Refusal> {
    let suggest = move |own: &Reconciler| {
        let mut properties = own.catalogue.properties_of(&own.index, typed.class.as_deref())?;
        properties.retain(|named| named.fits(&typed.prefix));
        Ok(suggestions(own, &properties, &typed))
    };
    work(client, suggest).await.map(Json)
}

async fn propose_properties(client: Client, Query(typed): Query<Typed>) -> Result<Json<Value>, Refusal> {
    let propose = move |own: &Reconciler| {
        let properties = own.catalogue.properties_of(&own.index, typed.class.as_deref())?;
        let properties = properties.iter().take(typed.limit.unwrap_or(100)).map(|named| named.shown(&own.languages));
        let properties = Vec::from_iter(properties);
        Ok(json!({ "type": typed.class.unwrap_or_default(), "properties": properties }))
    };
    work(client, propose).await.map(Json)
}

/// OpenRefine leaves the `&` and `+` of an id as they are, so all of the query after `id=` is the id.
fn identifier(query: Option<&str>) -> String {
    let id = query.and_then(|query| query.strip_prefix("id=")).unwrap_or_default();
    percent_encoding::percent_decode_str(id).decode_utf8_lossy().into_owned()
}

async fn preview(client: Client, RawQuery(query): RawQuery) -> Result<Response, Refusal> {
    let page = work(client, move |reconciler| reconciler.preview(&identifier(query.as_deref()))).await?;
    let status = if page.is_some() { StatusCode::OK } else { StatusCode::NOT_FOUND };
    let page = page.unwrap_or_else(|| "<!doctype html><title>Not found</title>There is no such entity.".into());
    let policy = policy_for(RESTORE_FRAGMENT);
    Ok((
        status,
        [(header::CONTENT_SECURITY_POLICY, policy)],
        Html(format!("{page}<script>{RESTORE_FRAGMENT}</script>")),
    )
        .into_response())
}

/// An entity's own page, or the preview of one whose IRI is no web address.
async fn view(client: Client, RawQuery(query): RawQuery) -> Result<Response, Refusal> {
    let id = identifier(query.as_deref());
    let address = url::Url::parse(&iri::repair(&id)).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    match address {
        Some(url) if !work(client.clone(), move |own| own.find_all([&id])).await?.is_empty() => {
            Ok(Redirect::to(url.as_str()).into_response())
        }
        _ => preview(client, RawQuery(query)).await,
    }
}
