//! Reads JSON-LD: one document, or one on each line.

use std::sync::{Arc, OnceLock};

use oxigraph::io::{LoadedDocument, RdfFormat};
use serde::de::IgnoredAny;

use super::sink::{MAX_NESTING, Sink, Target, parser};
use super::{Document, xml};
use crate::{Error, Result};

/// What schema.org's context says, as far as linking needs it.
const SCHEMA_ORG_CONTEXT: &str = r#"{"@context": {
    "@vocab": "http://schema.org/", "schema": "http://schema.org/", "id": "@id", "type": "@type",
    "url": {"@type": "@id"}, "sameAs": {"@type": "@id"}, "image": {"@type": "@id"}, "additionalType": {"@type": "@id"}
}}"#;

fn is_schema_org(address: &str) -> bool {
    let host = |url: url::Url| url.host_str().map(|host| host.trim_start_matches("www.").to_owned());
    url::Url::parse(address).ok().and_then(host).is_some_and(|host| host == "schema.org")
}

/// The offset at which arrays and objects first nest past the limit. The JSON-LD algorithm recurses on them.
fn too_deep(text: &str) -> Option<usize> {
    let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
    text.bytes().position(|byte| {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_NESTING
    })
}

pub(super) fn read(document: &Document, format: RdfFormat, target: &mut Target<'_>) -> Result<()> {
    let text = document.text_as(document.encoding)?;
    xml::refuse_web_page(document, &text)?;
    if let Some(offset) = too_deep(&text) {
        return Err(document.error_at(
            text.as_bytes(),
            offset,
            format!("nested past the limit of {MAX_NESTING} levels"),
        ));
    }
    let (mut values, mut start) = (serde_json::Deserializer::from_str(&text).into_iter::<IgnoredAny>(), 0);
    while let Some(value) = values.next() {
        value.map_err(|error| {
            let message = error.to_string();
            let place = (error.line() as u64, error.column() as u64);
            Error::syntax(&document.name, place, message.split(" at line ").next().unwrap_or_default())
        })?;
        // Each line labels its own blank nodes.
        let mut sink = Sink::new(target.builder.next_document(), target.input.graph.as_deref());
        let json = text[start..values.byte_offset()].trim_start();
        let offset = values.byte_offset() - json.len();
        read_value(json, format, &document.base, &mut sink)
            .map_err(|(at, message)| document.error_at(text.as_bytes(), offset + at, message))?;
        target.take(sink);
        start = values.byte_offset();
    }
    Ok(())
}

/// Fails with an offset and a message.
fn read_value(json: &str, format: RdfFormat, base: &str, sink: &mut Sink<'_>) -> Result<(), (usize, String)> {
    let remote = Arc::new(OnceLock::new());
    let asked = remote.clone();
    let parser = parser(format, base).map_err(|error| (0, error.to_string()))?;
    let quads = parser.lenient().for_slice(json).with_document_loader(move |address| {
        if is_schema_org(address) {
            return Ok(LoadedDocument { url: address.into(), content: SCHEMA_ORG_CONTEXT.into(), format });
        }
        asked.get_or_init(|| address.to_owned());
        Err("not fetched".into())
    });
    for quad in quads {
        let quad = quad.map_err(|error| match remote.get() {
            Some(address) => (
                json.find(address.as_str()).unwrap_or(0),
                format!("the context {address} is remote, and is never fetched. Download it and put it in the file"),
            ),
            None => (error.location().map_or(0, |place| place.start.offset as usize), error.to_string()),
        })?;
        sink.insert(quad).map_err(|message| (0, message))?;
    }
    Ok(())
}
