//! Reads one RDF document.

use oxigraph::io::{RdfFormat, RdfParseError, RdfParser};
use oxrdf::{BlankNode, GraphName, NamedOrBlankNode, Quad, Term};
use rustc_hash::FxHashMap;

use super::{Document, Syntax, Target, lines, statements, xml};
use crate::store::Batch;
use crate::{Error, Result};

/// How deep XML elements and JSON values may nest.
pub(super) const MAX_NESTING: usize = 128;
/// Parsers name an anonymous node with up to 32 random hexadecimal digits.
const MIN_RANDOM_LABEL: usize = 24;

/// Takes the quads of one document.
pub(super) struct Sink<'a> {
    pub batch: Batch,
    graph: Option<&'a str>,
    anonymous: FxHashMap<u128, usize>,
}

impl<'a> Sink<'a> {
    pub fn new(document: usize, graph: Option<&'a str>) -> Self {
        Self { batch: Batch::new(document), graph, anonymous: FxHashMap::default() }
    }

    pub fn insert(&mut self, mut quad: Quad) {
        if self.graph.is_some_and(|wanted| !matches!(&quad.graph_name, GraphName::NamedNode(name) if name == wanted)) {
            return;
        }
        if let NamedOrBlankNode::BlankNode(node) = &mut quad.subject {
            self.number(node);
        }
        if let Term::BlankNode(node) = &mut quad.object {
            self.number(node);
        }
        self.batch.insert(quad.as_ref().into());
    }

    /// Replaces a random label, so that each reading of a file gives the same graph.
    fn number(&mut self, node: &mut BlankNode) {
        if let Some(id) = node.as_ref().unique_id().filter(|_| node.as_str().len() >= MIN_RANDOM_LABEL) {
            let next = self.anonymous.len();
            *node = BlankNode::new_unchecked(format!("anonymous{}", self.anonymous.entry(id).or_insert(next)));
        }
    }
}

pub(super) fn read(document: &Document, target: &mut Target<'_>) -> Result<()> {
    let Syntax::Rdf(format) = document.syntax else { return Ok(()) };
    let number = target.builder.next_document();
    let graph = target.input.graph.as_deref();
    let mut sink = Sink::new(number, graph);
    match format {
        RdfFormat::JsonLd { .. } => read_json_ld(document, format, &mut sink)?,
        RdfFormat::RdfXml if !xml::is_turtle(document)? => xml::read_rdf(document, &mut sink)?,
        _ => {
            // The quick readers give up at the first doubt. The careful one accepts more, and locates errors.
            let is_line_based = matches!(format, RdfFormat::NTriples | RdfFormat::NQuads);
            if is_line_based && let Some(builder) = lines::read(document, format, number, graph)? {
                target.builder.absorb(builder);
                return Ok(());
            }
            let format = if format == RdfFormat::NQuads { format } else { RdfFormat::TriG };
            if !read_valid(document, format, &mut sink)? {
                sink = Sink::new(number, graph);
                statements::read(document, format, &mut sink, target)?;
            }
        }
    }
    target.builder.append(sink.batch);
    Ok(())
}

pub(super) fn parser(format: RdfFormat, base: &str) -> Result<RdfParser> {
    RdfParser::from_format(format)
        .with_base_iri(base)
        .map_err(|error| Error::Usage(format!("the base {base}: {error}")))
}

/// Whether the document follows its standard to the letter.
fn read_valid(document: &Document, format: RdfFormat, sink: &mut Sink<'_>) -> Result<bool> {
    for quad in parser(format, &document.base)?.for_reader(document.open()?) {
        let Ok(quad) = quad else { return Ok(false) };
        sink.insert(quad);
    }
    Ok(true)
}

fn read_json_ld(document: &Document, format: RdfFormat, sink: &mut Sink<'_>) -> Result<()> {
    let text = document.text_as(document.encoding)?;
    xml::refuse_web_page(document, &text)?;
    // serde_json stops at `MAX_NESTING` levels, before the recursive JSON-LD algorithm can overflow the stack.
    if let Err(error) = serde_json::from_str::<serde_json::Value>(&text) {
        let message = error
            .to_string()
            .replace("recursion limit exceeded", &format!("nested past the limit of {MAX_NESTING} levels"));
        let message = message.split(" at line ").next().unwrap_or_default();
        return Err(Error::syntax(&document.name, (error.line() as u64, error.column() as u64), message));
    }
    let remote = std::sync::Arc::new(std::sync::OnceLock::new());
    let asked = remote.clone();
    let quads =
        parser(format, &document.base)?.lenient().for_reader(text.as_bytes()).with_document_loader(move |address| {
            asked.get_or_init(|| address.to_owned());
            Err("not fetched".into())
        });
    for quad in quads {
        sink.insert(quad.map_err(|error| match (remote.get(), error) {
            (Some(address), _) => document.error_at(
                text.as_bytes(),
                text.find(address.as_str()).unwrap_or(0),
                format!("the context {address} is remote, and is never fetched. Download it and put it in the file"),
            ),
            (None, RdfParseError::Io(error)) => document.failed(error),
            (None, RdfParseError::Syntax(error)) => match error.location() {
                Some(place) => Error::syntax(&document.name, (place.start.line + 1, place.start.column + 1), error),
                None => Error::Input(format!("{}: {error}", document.name)),
            },
        })?);
    }
    Ok(())
}
