//! Parses N-Triples and N-Quads on all cores.

use std::io::{BufRead, Read};
use std::sync::{Mutex, PoisonError};

use oxigraph::io::{RdfFormat, RdfParser};
use oxrdf::{Quad, TermRef};
use rayon::prelude::*;

use super::Document;
use super::rdf::Sink;
use super::statements::MAX_TERM_BYTES;
use crate::Result;
use crate::store::GraphBuilder;

const CHUNK_BYTES: u64 = 1 << 20;

/// The document's triples, or `None` unless each line holds one statement with absolute IRIs.
pub(super) fn read(
    document: &Document,
    format: RdfFormat,
    number: usize,
    graph: Option<&str>,
) -> Result<Option<GraphBuilder>> {
    let mut reader = document.open()?;
    let mut failure = None;
    let chunks = std::iter::from_fn(|| {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES as usize + 1024);
        let read = reader.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk);
        failure = read.and_then(|_| reader.by_ref().take(MAX_TERM_BYTES as u64).read_until(b'\n', &mut chunk)).err();
        (failure.is_none() && !chunk.is_empty()).then_some(chunk)
    });
    let builder = Mutex::new(GraphBuilder::default());
    let whole = chunks.fuse().par_bridge().all(|chunk| {
        let mut sink = Sink::new(number, graph);
        let mut count = 0;
        for quad in RdfParser::from_format(format).lenient().for_slice(&chunk) {
            let Some(quad) = quad.ok().filter(has_whole_iris) else { return false };
            sink.insert(quad);
            count += 1;
        }
        builder.lock().unwrap_or_else(PoisonError::into_inner).append(sink.batch);
        // A lenient parser reads on past the end of a line after an unclosed quote.
        count == statement_lines(&chunk)
    });
    match failure {
        Some(error) => Err(document.failed(error)),
        None => Ok(whole.then(|| builder.into_inner().unwrap_or_else(PoisonError::into_inner))),
    }
}

fn statement_lines(chunk: &[u8]) -> usize {
    let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', chunk).map(|end| end + 1));
    let first_bytes = starts.filter_map(|start| chunk[start..].iter().find(|byte| !b" \t\r".contains(byte)));
    first_bytes.filter(|byte| !b"#\n".contains(byte)).count()
}

/// A lenient parser also lets through relative IRIs, and an unclosed one that ends with the next.
pub(super) fn has_whole_iris(quad: &Quad) -> bool {
    [quad.subject.as_ref().into(), quad.predicate.as_ref().into(), quad.object.as_ref()].iter().all(|term| match term {
        TermRef::NamedNode(iri) => {
            iri.as_str().bytes().any(|byte| byte == b':')
                && memchr::memchr2(b'<', b'\n', iri.as_str().as_bytes()).is_none()
        }
        _ => true,
    })
}
