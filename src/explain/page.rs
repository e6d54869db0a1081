//! The frame of our web pages. Data enters them only as JSON, and their scripts write it only as text.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use sha2::{Digest, Sha256};

const STYLE: &str = include_str!("../../web/style.css");
const SHARED_SCRIPT: &str = include_str!("../../web/dom.js");

/// A self-contained page, as what comes before its [`data`] and what comes after. No other script can run in it.
pub(crate) fn frame(title: &str, script: &str) -> [String; 2] {
    // One script, so the shared module's exports are in scope without an import.
    let own_lines = script.lines().filter(|line| !line.starts_with("import "));
    let script = SHARED_SCRIPT.lines().chain(own_lines).collect::<Vec<_>>().join("\n");
    let hash = BASE64_STANDARD.encode(Sha256::digest(&script));
    let head = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; connect-src 'self'; img-src data:; script-src 'sha256-{hash}'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<link rel=\"icon\" href=\"data:,\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n<body>\n<noscript>This page needs JavaScript.</noscript>\n"
    );
    [head, format!("<script type=\"module\">{script}</script>\n")]
}

/// JSON in which nothing can end the element.
pub(crate) fn data(id: &str, value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default().replace('<', "\\u003c");
    format!("<script type=\"application/json\" id=\"{id}\">{json}</script>\n")
}
