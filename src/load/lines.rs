//! Parses N-Triples and N-Quads on all cores.

use std::io::{BufRead, Read};
use std::sync::{Mutex, PoisonError};

use oxigraph::io::{RdfFormat, RdfParser};
use oxrdf::{Quad, TermRef};
use rayon::prelude::*;

use super::Document;
use super::sink::{Sink, Target};
use crate::Result;

const CHUNK_BYTES: u64 = 1 << 20;

/// Reads nothing, and gives `false`, unless each line holds one statement with absolute IRIs.
pub(super) fn read(document: &Document, format: RdfFormat, number: usize, target: &mut Target<'_>) -> Result<bool> {
    let input = target.input;
    let mut reader = document.open()?;
    let mut failure = None;
    let chunks = std::iter::from_fn(|| {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES as usize + 1024);
        let read = reader.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk);
        failure = read.and_then(|_| reader.read_until(b'\n', &mut chunk)).err();
        (failure.is_none() && !chunk.is_empty()).then_some(chunk)
    });
    let read = Mutex::new(Target::new(input));
    let whole = chunks.fuse().par_bridge().all(|chunk| {
        let mut sink = Sink::new(number, input.graph.as_deref());
        let mut count = 0;
        for quad in RdfParser::from_format(format).lenient().for_slice(&chunk) {
            if !quad.is_ok_and(|quad| has_whole_iris(&quad) && sink.insert(quad).is_ok()) {
                return false;
            }
            count += 1;
        }
        read.lock().unwrap_or_else(PoisonError::into_inner).take(sink);
        // A lenient parser reads on past the end of a line after an unclosed quote.
        count == statement_lines(&chunk)
    });
    if let Some(error) = failure {
        return Err(document.failed(error));
    }
    if whole {
        let read = read.into_inner().unwrap_or_else(PoisonError::into_inner);
        target.builder.absorb(read.builder);
        target.other_graphs.extend(read.other_graphs);
    }
    Ok(whole)
}

fn statement_lines(chunk: &[u8]) -> usize {
    let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', chunk).map(|end| end + 1));
    let first_bytes = starts.filter_map(|start| chunk[start..].iter().find(|byte| !b" \t\r".contains(byte)));
    first_bytes.filter(|byte| !b"#\n".contains(byte)).count()
}

/// A lenient parser also lets through relative IRIs, and an unclosed one that ends with the next.
pub(crate) fn has_whole_iris(quad: &Quad) -> bool {
    [quad.subject.as_ref().into(), quad.predicate.as_ref().into(), quad.object.as_ref()].iter().all(|term| match term {
        TermRef::NamedNode(iri) => {
            iri.as_str().bytes().any(|byte| byte == b':')
                && memchr::memchr2(b'<', b'\n', iri.as_str().as_bytes()).is_none()
        }
        _ => true,
    })
}
