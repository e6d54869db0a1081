//! The frame of our web pages. Data enters them only as JSON, and their scripts write it only as text.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use sha2::{Digest, Sha256};

const STYLE: &str = include_str!("../../web/style.css");
const DOM: &str = include_str!("../../web/dom.js");
const TEXT: &str = include_str!("../../web/text.js");
const CARDS: &str = include_str!("../../web/cards.js");
const CHARTS: &str = include_str!("../../web/charts.js");
const LISTS: &str = include_str!("../../web/lists.js");
const LEARNT: &str = include_str!("../../web/learnt.js");

/// The modules of each page, each after those that it imports.
pub(crate) const LISTING: [&str; 7] = [DOM, TEXT, CARDS, CHARTS, LISTS, LEARNT, include_str!("../../web/listing.js")];
pub(crate) const REPORT: [&str; 8] = [
    DOM,
    TEXT,
    CARDS,
    CHARTS,
    LISTS,
    LEARNT,
    include_str!("../../web/report-list.js"),
    include_str!("../../web/report.js"),
];
pub(crate) const BENCHMARK: [&str; 3] =
    [DOM, include_str!("../../web/plots.js"), include_str!("../../web/benchmark.js")];
pub(crate) const PROFILE: [&str; 5] = [DOM, TEXT, CHARTS, LISTS, include_str!("../../web/profile.js")];
#[cfg(feature = "review-server")]
pub(crate) const REVIEW: [&str; 8] = [
    DOM,
    TEXT,
    CARDS,
    LISTS,
    include_str!("../../web/question.js"),
    include_str!("../../web/answers.js"),
    include_str!("../../web/review-panels.js"),
    include_str!("../../web/review.js"),
];

/// A content security policy that allows inline styles and this one script, and nothing else.
pub(crate) fn policy_for(script: &str) -> String {
    let hash = BASE64_STANDARD.encode(Sha256::digest(script));
    format!("default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{hash}'")
}

/// A self-contained page, as what comes before its [`data`] and what comes after. No other script can run in it.
pub(crate) fn frame(title: &str, modules: &[&str]) -> [String; 2] {
    // One script, so each module's exports are in scope without an import.
    let script = Vec::from_iter(modules.iter().map(|module| after_imports(module))).join("\n");
    let policy = policy_for(&script);
    let head = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{policy}; connect-src 'self'; img-src data:\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<link rel=\"icon\" href=\"data:,\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n<body>\n<noscript>This page needs JavaScript.</noscript>\n"
    );
    [head, format!("<script type=\"module\">{script}</script>\n")]
}

fn after_imports(module: &str) -> &str {
    module.rsplit_once(".js\";\n").map_or(module, |(_, rest)| rest)
}

/// JSON in which nothing can end the element.
pub(crate) fn data(id: &str, value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default().replace('<', "\\u003c");
    format!("<script type=\"application/json\" id=\"{id}\">{json}</script>\n")
}
