//! Serves the review page on loopback.
//!
//! Other sites in the same browser can send requests here. They cannot know the token in the path; a name that they
//! point at this address fails the `Host` check; and their posts carry their own `Origin`.

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, PoisonError};

use axum::extract::{Query, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::Value;

use super::Review;
use super::decisions::random_token;
use super::state::Change;
use super::view::View;
use crate::explain::page;
use crate::http::is_loopback;
use crate::serving::{Listener, Refusal, apart, header_text, host_of};
use crate::{Error, Result};

const HEADERS: [(&str, &str); 3] =
    [("cross-origin-resource-policy", "same-origin"), ("referrer-policy", "same-origin"), ("x-frame-options", "DENY")];

/// The web server of a [`Review`].
pub struct ReviewServer {
    listener: Listener,
    token: String,
}

type Shared = State<Arc<Mutex<Review>>>;

#[derive(Deserialize)]
struct Posted {
    #[serde(default)]
    changes: Vec<Change>,
    #[serde(default)]
    view: View,
}

#[derive(Deserialize)]
struct Sought {
    text: String,
    graph: Option<usize>,
}

impl ReviewServer {
    /// Listens on `127.0.0.1`. Port 0 picks a free one.
    ///
    /// # Errors
    /// If the port is taken.
    pub fn bind(port: u16) -> Result<Self> {
        Ok(Self { listener: Listener::bind(Ipv4Addr::LOCALHOST.into(), port)?, token: random_token()? })
    }

    /// The page's address. Whoever has it can read the data and decide.
    pub fn url(&self) -> String {
        format!("http://{}/{}/", self.listener.address, self.token)
    }

    /// Answers requests until the process ends.
    ///
    /// # Errors
    /// If the server cannot start.
    pub fn serve(&self, review: Review) -> Result<()> {
        let at = |path: &str| format!("/{}/{path}", self.token);
        let router = Router::new()
            .route(&at(""), get(async || Html(page::frame("sameas review", &page::REVIEW).concat())))
            .route(
                &at("state"),
                post(async |review: Shared, Json(posted): Json<Posted>| {
                    work(review, move |review| review.respond(&posted.changes, &posted.view)).await
                }),
            )
            .route(
                &at("history"),
                get(async |review: Shared| work(review, |review| review.catch_up().map(|()| review.history())).await),
            )
            .route(
                &at("search"),
                get(async |review: Shared, Query(sought): Query<Sought>| {
                    work(review, move |review| review.search(&sought.text, sought.graph)).await
                }),
            )
            .fallback(async || refused())
            .layer(middleware::from_fn(guard));
        self.listener.serve(router.with_state(Arc::new(Mutex::new(review))))
    }
}

fn refused() -> Refusal {
    (StatusCode::FORBIDDEN, "Open the address that sameas review printed.".into())
}

async fn guard(request: Request, next: Next) -> Result<Response, Refusal> {
    let own = format!("http://{}", header_text(request.headers(), header::HOST).unwrap_or_default());
    let is_own = header_text(request.headers(), header::ORIGIN).is_none_or(|origin| origin == own);
    if !is_own || !host_of(&own).is_some_and(|host| is_loopback(&host)) {
        return Err(refused());
    }
    let mut response = next.run(request).await;
    HEADERS
        .into_iter()
        .for_each(|(name, value)| _ = response.headers_mut().insert(name, HeaderValue::from_static(value)));
    Ok(response)
}

async fn work<T: Into<Value>>(
    State(review): Shared,
    task: impl FnOnce(&mut Review) -> Result<T> + Send + 'static,
) -> Result<Json<Value>, Refusal> {
    apart(move || {
        let outcome = task(&mut review.lock().unwrap_or_else(PoisonError::into_inner));
        // The page may try again what could not be saved, but not what was refused.
        let status = |error: &Error| {
            if matches!(error, Error::Io { .. }) { StatusCode::INTERNAL_SERVER_ERROR } else { StatusCode::CONFLICT }
        };
        outcome.map(|value| Json(value.into())).map_err(|error| (status(&error), error.to_string()))
    })
    .await
}
