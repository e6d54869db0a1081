//! XML as people have it, and the faults that Oxigraph's RDF/XML parser lets pass.

use encoding_rs::Encoding;
use oxrdf::GraphName;
use oxrdfxml::RdfXmlParser;
use quick_xml::Reader;
use quick_xml::events::Event;
use rustc_hash::FxHashMap;

use super::Document;
use super::input::MAX_TERM_BYTES;
use super::sink::{MAX_NESTING, Sink};
use crate::{Error, Remedy, Result};

/// Entities abbreviate namespaces. Longer ones would let a small file expand to fill the memory.
const MAX_ENTITY_BYTES: usize = 1024;

/// A document that is known to be complete XML within the limits.
pub(crate) struct Xml {
    /// Without its declaration, and with each entity in double quotes. Lines are where they were.
    pub text: String,
    /// The local name of the root element.
    pub root: String,
    pub entities: FxHashMap<String, String>,
}

pub(super) fn refuse_web_page(document: &Document, start: &str) -> Result<()> {
    let start = start.trim_start().chars().take(20).collect::<String>().to_lowercase();
    if ["<!doctype html", "<html>", "<html "].iter().any(|tag| start.starts_with(tag)) {
        Err(web_page(document))
    } else {
        Ok(())
    }
}

fn web_page(document: &Document) -> Error {
    Error::Input(format!("{}: this is a web page, not RDF. The download probably failed", document.name))
}

/// `.owl` says nothing of the syntax: editors save Turtle under it too.
pub(crate) fn is_turtle(document: &Document) -> Result<bool> {
    let start = document.head()?;
    Ok(["@", "#", "PREFIX", "prefix", "BASE", "<http"].iter().any(|mark| start.starts_with(mark)))
}

fn declared_encoding(document: &Document) -> Result<Option<&'static Encoding>> {
    let mut buffer = Vec::new();
    let mut reader = Reader::from_reader(document.open()?);
    reader.config_mut().trim_text(true);
    let Ok(Event::Decl(declaration)) = reader.read_event_into(&mut buffer) else { return Ok(None) };
    let Some(Ok(name)) = declaration.encoding() else { return Ok(None) };
    let unknown =
        || Error::syntax(&document.name, (1, 1), "the declared encoding is unknown").avoided_by(Remedy::NameEncoding);
    // A declaration that can be read is not in UTF-16, unless a byte-order mark says so.
    Ok(Some(Encoding::for_label_no_replacement(&name).ok_or_else(unknown)?.output_encoding()))
}

impl Xml {
    pub fn read(document: &Document) -> Result<Self> {
        let encoding = if document.encoding.is_some() { document.encoding } else { declared_encoding(document)? };
        let mut text = document.text_as(encoding)?;
        refuse_web_page(document, &text)?;
        let (mut root, mut entities, mut patches) = (None, FxHashMap::default(), Vec::new());
        let mut reader = Reader::from_str(&text);
        let mut depth = 0;
        loop {
            let start = reader.buffer_position() as usize;
            let fail = |message: String| document.error_at(text.as_bytes(), start, message);
            let event = reader.read_event().map_err(|error| fail(error.to_string()))?;
            let span = start..reader.buffer_position() as usize;
            match &event {
                _ if span.len() > MAX_TERM_BYTES => {
                    return Err(fail(format!("a term is past the limit of {} MiB", MAX_TERM_BYTES >> 20)));
                }
                Event::Decl(_) => patches.push((span.clone(), text[span].replace(|character| character != '\n', " "))),
                Event::DocType(_) => {
                    patches.push((span.clone(), read_entities(&text[span], &mut entities).map_err(fail)?))
                }
                Event::Start(element) | Event::Empty(element) => {
                    let name =
                        root.get_or_insert_with(|| String::from_utf8_lossy(element.local_name().as_ref()).into_owned());
                    if name.eq_ignore_ascii_case("html") {
                        return Err(web_page(document));
                    }
                    depth += usize::from(matches!(event, Event::Start(_)));
                    if depth > MAX_NESTING {
                        return Err(fail(format!("nested past the limit of {MAX_NESTING} levels")));
                    }
                }
                Event::End(_) => depth = depth.saturating_sub(1),
                Event::Eof if depth > 0 => return Err(fail("the file is cut off: its elements are not closed".into())),
                Event::Eof if root.is_none() => return Err(fail("this is not XML: it has no element".into())),
                Event::Eof => break,
                _ => {}
            }
        }
        patches.into_iter().rev().for_each(|(span, patch)| text.replace_range(span, &patch));
        Ok(Self { text, root: root.unwrap_or_default(), entities })
    }
}

/// Adds the entities that `doctype` declares, and gives it back with their values in double quotes.
fn read_entities(doctype: &str, entities: &mut FxHashMap<String, String>) -> Result<String, String> {
    const DECLARATION: &str = "<!ENTITY";
    let mut parts = doctype.split(DECLARATION);
    let mut patched = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let quoted =
            part.find(['"', '\'']).and_then(|at| Some((&part[..at], part[at + 1..].split_once(&part[at..=at])?)));
        let Some((name, (value, rest))) = quoted.filter(|(name, _)| name.split_whitespace().count() == 1) else {
            return Err("only plain <!ENTITY name \"value\"> declarations are read".into());
        };
        let expanded = quick_xml::escape::unescape_with(value, |name| resolve(entities, name))
            .map_err(|error| error.to_string())?;
        if expanded.len() > MAX_ENTITY_BYTES || value.len() > MAX_ENTITY_BYTES {
            return Err(format!("the entity {} is past the limit of {MAX_ENTITY_BYTES} bytes", name.trim()));
        }
        entities.insert(name.trim().to_owned(), expanded.into_owned());
        patched.extend([DECLARATION, name, "\"", &value.replace('"', "&quot;"), "\"", rest]);
    }
    Ok(patched)
}

pub(crate) fn resolve<'a>(entities: &'a FxHashMap<String, String>, name: &str) -> Option<&'a str> {
    quick_xml::escape::resolve_xml_entity(name).or_else(|| entities.get(name).map(String::as_str))
}

pub(super) fn read_rdf(document: &Document, sink: &mut Sink<'_>) -> Result<()> {
    let Xml { text, root, .. } = Xml::read(document)?;
    if root == "Ontology" && text.contains("<Declaration") {
        return Err(Error::Input(format!(
            "{}: this is OWL/XML, which is not RDF. Save it as RDF/XML or Turtle",
            document.name
        )));
    }
    let parser = RdfXmlParser::new().lenient();
    let mut triples = parser.clone().with_base_iri(&document.base).unwrap_or(parser).for_slice(&text);
    while let Some(triple) = triples.next() {
        // The root's prefixes are in scope only until it ends.
        if sink.prefixes.is_empty() {
            sink.declare(triples.prefixes());
        }
        let quad = triple.map(|triple| triple.in_graph(GraphName::DefaultGraph)).map_err(|error| error.to_string());
        quad.and_then(|quad| sink.insert(quad))
            .map_err(|message| document.error_at(text.as_bytes(), triples.buffer_position() as usize, message))?;
    }
    Ok(())
}
