//! Reads Turtle, TriG and N-Quads one statement at a time.
//!
//! A parser that resumes after an error loses statements and invents triples. Here a broken statement spoils
//! nothing else, and invalid IRIs and language tags are let through.

use std::collections::BTreeMap;
use std::io::BufRead;

use oxigraph::io::RdfFormat;
use oxrdf::Quad;
use oxttl::{NQuadsParser, TriGParser, TurtleSyntaxError};

use super::lines::has_whole_iris;
use super::sink::{Sink, Target};
use super::{Document, xml};
use crate::error::NOT_UTF_8;
use crate::{Error, Result};

const MAX_PREFIX_BYTES: usize = 64;

/// A line and a column within a statement, counted from 0, and what is wrong there.
type Fault = (u64, u64, String);

/// Follows quotes, IRIs, comments and braces from line to line.
#[derive(Default)]
struct Scanner {
    long_quote: Option<u8>,
    braces: usize,
    /// The last byte outside of comments.
    last: u8,
}

impl Scanner {
    /// Reads one line, and gives the column of a quote that it leaves open.
    fn scan(&mut self, line: &[u8]) -> Option<usize> {
        let (mut at, mut quote) = (0, None);
        while let Some(&byte) = line.get(at) {
            let is_tripled = || line[at..].starts_with(&[byte; 3]);
            match (byte, self.long_quote, quote) {
                (b'\\', ..) => at += 1,
                (_, Some(open), _) if byte == open && is_tripled() => (self.long_quote, at) = (None, at + 2),
                (_, _, Some((open, _))) if byte == open => quote = None,
                (_, Some(_), _) | (_, _, Some(_)) => {}
                (b'"' | b'\'', ..) if is_tripled() => (self.long_quote, at) = (Some(byte), at + 2),
                (b'"' | b'\'', ..) => quote = Some((byte, at)),
                // The brackets of RDF 1.2, around a triple and around an annotation.
                (b'<' | b'{' | b'|', ..) if [b"<<", b"{|", b"|}"].iter().any(|mark| line[at..].starts_with(*mark)) => {
                    at += 1
                }
                (b'<', ..) => at += memchr::memchr(b'>', &line[at..]).unwrap_or(0),
                (b'#', ..) => break,
                (b'{', ..) => self.braces += 1,
                (b'}', ..) => self.braces = self.braces.saturating_sub(1),
                _ => {}
            }
            if !byte.is_ascii_whitespace() {
                self.last = byte;
            }
            at += 1;
        }
        if quote.is_some() {
            self.last = line.trim_ascii_end().last().copied().unwrap_or(b'.');
        }
        quote.map(|(_, column)| column)
    }
}

/// What earlier statements declared.
struct Context {
    is_n_quads: bool,
    base: String,
    prefixes: BTreeMap<String, String>,
    /// The opening of the TriG graph block that the next statement is in.
    block: Vec<u8>,
}

impl Context {
    /// The declared prefixes that stand before a colon in `text`.
    fn prefixes_in<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (&'a String, &'a String)> {
        memchr::memchr_iter(b':', text).flat_map(move |colon| {
            let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_-.".contains(byte);
            let longest = text[..colon].iter().rev().take(MAX_PREFIX_BYTES).take_while(is_in_name).count();
            (0..=longest).filter_map(move |length| {
                self.prefixes.get_key_value(str::from_utf8(&text[colon - length..colon]).ok()?)
            })
        })
    }

    fn parse(&mut self, statement: &[u8], closes_block: bool) -> Result<Vec<Quad>, Fault> {
        let opened = if self.block.is_empty() { 0 } else { memchr::memchr_iter(b'\n', &self.block).count() as u64 };
        let fault = |error: TurtleSyntaxError| {
            let (start, message) = (error.location().start, error.message());
            (
                start.line.saturating_sub(opened),
                start.column,
                if message.contains("UTF-8") { NOT_UTF_8 } else { message }.to_owned(),
            )
        };
        let quads: Vec<Quad> = if self.is_n_quads {
            NQuadsParser::new().lenient().for_slice(statement).collect::<Result<_, _>>().map_err(fault)?
        } else {
            let mut parser = TriGParser::new().lenient();
            parser = parser.clone().with_base_iri(&self.base).unwrap_or(parser);
            // Declared as text, because a namespace may be an invalid IRI too. Only those that occur are worth parsing.
            let used = self.prefixes_in(&self.block).chain(self.prefixes_in(statement)).collect::<BTreeMap<_, _>>();
            let mut text: Vec<u8> =
                used.iter().flat_map(|(name, iri)| format!("@prefix {name}: <{iri}> . ").into_bytes()).collect();
            let shift = String::from_utf8_lossy(&text).chars().count() as u64;
            text.extend([&self.block[..], statement, if closes_block { b"}" } else { b"" }].concat());
            let mut quads = parser.for_slice(&text);
            let parsed =
                quads.by_ref().collect::<Result<_, _>>().map_err(fault).map_err(|(line, column, message)| {
                    (line, if line + opened == 0 { column.saturating_sub(shift) } else { column }, message)
                })?;
            self.prefixes.extend(quads.prefixes().map(|(name, iri)| (name.to_owned(), iri.to_owned())));
            self.base = quads.base_iri().unwrap_or(&self.base).to_owned();
            parsed
        };
        if quads.iter().all(has_whole_iris) {
            Ok(quads)
        } else {
            Err((0, 0, "an IRI is not closed, or not absolute".into()))
        }
    }
}

pub(super) fn read(document: &Document, format: RdfFormat, sink: &mut Sink<'_>, target: &mut Target<'_>) -> Result<()> {
    let is_n_quads = format == RdfFormat::NQuads;
    let mut context = Context { is_n_quads, base: document.base.clone(), prefixes: BTreeMap::new(), block: Vec::new() };
    let mut reader = document.open()?;
    xml::refuse_web_page(document, &document.head()?)?;
    let (mut scanner, mut statement, mut open_quote) = (Scanner::default(), Vec::new(), None);
    let (mut first_line, mut lines) = (1, 0);
    loop {
        let start = statement.len();
        let is_end = reader.read_until(b'\n', &mut statement).map_err(|error| document.failed(error))? == 0;
        if let Some(column) = scanner.scan(&statement[start..]) {
            open_quote.get_or_insert((
                lines,
                column as u64,
                "a quote is not closed, or one inside the text is not escaped".to_owned(),
            ));
        }
        lines += 1;
        let depth = usize::from(!context.block.is_empty());
        let is_complete = match scanner.last {
            _ if is_n_quads || is_end => true,
            _ if scanner.long_quote.is_some() => false,
            b'{' if depth == 0 && scanner.braces == 1 => {
                context.block = std::mem::take(&mut statement);
                (first_line, lines, scanner.last) = (first_line + lines, 0, 0);
                continue;
            }
            b';' | b',' => false,
            b'.' | b'}' if scanner.braces <= depth => true,
            // A directive in SPARQL's style has no full stop.
            b'<' if lines == 1 => [&b"prefix "[..], b"base "]
                .iter()
                .any(|word| statement.trim_ascii_start().to_ascii_lowercase().starts_with(word)),
            last => last == 0 || open_quote.is_some(),
        };
        if !is_complete {
            continue;
        }
        let closes_block = depth > 0 && scanner.braces > 0 && !is_end;
        let is_cut =
            is_end || (!statement.ends_with(b"\n") && (open_quote.is_some() || !b".}".contains(&scanner.last)));
        let mut insert = |quads: Vec<Quad>| {
            let inserted = quads.into_iter().try_for_each(|quad| sink.insert(quad));
            inserted.map_err(|message| Error::syntax(&document.name, (first_line, 1), message))
        };
        match open_quote.take().map_or_else(|| context.parse(&statement, closes_block), Err) {
            Ok(quads) => insert(quads)?,
            Err((line, column, message)) => {
                let place = (first_line + line.min(lines - 1), column + 1);
                if is_cut {
                    let message = format!("{message}. The file ends within this statement, and may be cut off");
                    return Err(Error::syntax(&document.name, place, message));
                }
                target.tolerate(Error::syntax(&document.name, place, message))?;
                // A line that lost its full stop must not take the whole triple after it along.
                let last_line = &statement[start..];
                if start > 0 && last_line.starts_with(b"<") {
                    insert(context.parse(last_line, closes_block).unwrap_or_default())?;
                }
            }
        }
        if is_end {
            sink.prefixes = context.prefixes;
            return Ok(());
        }
        if scanner.braces == 0 {
            context.block.clear();
        }
        statement.clear();
        (first_line, lines) = (first_line + lines, 0);
        scanner = Scanner { braces: scanner.braces, ..Scanner::default() };
    }
}
