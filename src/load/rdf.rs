//! Reads one RDF document.

use std::collections::{BTreeMap, BTreeSet};

use oxigraph::io::{RdfFormat, RdfParser};
use oxrdf::{BlankNode, GraphName, NamedOrBlankNode, Quad, Term, TermRef};
use rustc_hash::FxHashMap;

use super::{Document, MAX_TERM_BYTES, Target, json_ld, lines, statements, xml};
use crate::store::Batch;
use crate::{Error, Result};

/// How deep XML elements, JSON values and triple terms may nest.
pub(super) const MAX_NESTING: usize = 128;
/// Parsers name an anonymous node with up to 32 random hexadecimal digits.
const MIN_RANDOM_LABEL: usize = 24;
/// Where the wanted graph is missing, this many others are named.
pub(super) const LISTED_GRAPHS: usize = 20;

/// Takes the quads of one document.
pub(super) struct Sink<'a> {
    pub batch: Batch,
    graph: Option<&'a str>,
    /// Some of the named graphs that were not wanted.
    pub other_graphs: BTreeSet<String>,
    pub prefixes: BTreeMap<String, String>,
    anonymous: FxHashMap<u128, usize>,
}

impl<'a> Sink<'a> {
    pub fn new(document: usize, graph: Option<&'a str>) -> Self {
        Self {
            batch: Batch::new(document),
            graph,
            other_graphs: BTreeSet::new(),
            prefixes: BTreeMap::new(),
            anonymous: FxHashMap::default(),
        }
    }

    /// Fails with a message for a term that is past a limit.
    pub fn insert(&mut self, mut quad: Quad) -> Result<(), String> {
        if matches!(&quad.object, Term::Literal(literal) if literal.value().len() > MAX_TERM_BYTES) {
            return Err(format!("a value is past the limit of {} MiB", MAX_TERM_BYTES >> 20));
        }
        if nesting(&quad.object) > MAX_NESTING {
            return Err(format!("nested past the limit of {MAX_NESTING} levels"));
        }
        self.number_all(&mut quad.subject, &mut quad.object);
        let name: Option<TermRef<'_>> = match &mut quad.graph_name {
            GraphName::NamedNode(name) if self.graph.is_some_and(|wanted| wanted != name.as_str()) => {
                self.other_graphs.extend((self.other_graphs.len() < LISTED_GRAPHS).then(|| name.as_str().to_owned()));
                return Ok(());
            }
            GraphName::NamedNode(name) => Some(name.as_ref().into()),
            _ if self.graph.is_some() => return Ok(()),
            GraphName::BlankNode(name) => {
                self.number(name);
                Some(name.as_ref().into())
            }
            GraphName::DefaultGraph => None,
        };
        self.batch
            .insert_in([quad.subject.as_ref().into(), quad.predicate.as_ref().into(), quad.object.as_ref()], name);
        Ok(())
    }

    pub fn declare<'p>(&mut self, prefixes: impl Iterator<Item = (&'p str, &'p str)>) {
        self.prefixes.extend(prefixes.map(|(name, namespace)| (name.to_owned(), namespace.to_owned())));
    }

    fn number_all(&mut self, subject: &mut NamedOrBlankNode, object: &mut Term) {
        if let NamedOrBlankNode::BlankNode(node) = subject {
            self.number(node);
        }
        match object {
            Term::BlankNode(node) => self.number(node),
            Term::Triple(triple) => self.number_all(&mut triple.subject, &mut triple.object),
            _ => {}
        }
    }

    /// Replaces a random label, so that each reading of a file gives the same graph.
    fn number(&mut self, node: &mut BlankNode) {
        if let Some(id) = node.as_ref().unique_id().filter(|_| node.as_str().len() >= MIN_RANDOM_LABEL) {
            let next = self.anonymous.len();
            *node = BlankNode::new_unchecked(format!("anonymous{}", self.anonymous.entry(id).or_insert(next)));
        }
    }
}

/// How deep the triple terms in an object nest.
fn nesting(mut object: &Term) -> usize {
    let mut depth = 0;
    while let Term::Triple(triple) = object {
        (object, depth) = (&triple.object, depth + 1);
    }
    depth
}

pub(super) fn read(document: &Document, format: RdfFormat, target: &mut Target<'_>) -> Result<()> {
    if matches!(format, RdfFormat::JsonLd { .. }) {
        return json_ld::read(document, format, target);
    }
    let (number, graph) = (target.builder.next_document(), target.input.graph.as_deref());
    let mut sink = Sink::new(number, graph);
    if format == RdfFormat::RdfXml && !xml::is_turtle(document)? {
        xml::read_rdf(document, &mut sink)?;
        target.take(sink);
        return Ok(());
    }
    // The quick readers give up at the first doubt. The careful one accepts more, and locates errors.
    if matches!(format, RdfFormat::NTriples | RdfFormat::NQuads) && lines::read(document, format, number, target)? {
        return Ok(());
    }
    let format = if format == RdfFormat::NQuads { format } else { RdfFormat::TriG };
    if !read_valid(document, format, &mut sink)? {
        sink = Sink::new(number, graph);
        statements::read(document, format, &mut sink, target)?;
    }
    target.take(sink);
    Ok(())
}

pub(super) fn parser(format: RdfFormat, base: &str) -> Result<RdfParser> {
    RdfParser::from_format(format)
        .with_base_iri(base)
        .map_err(|error| Error::Usage(format!("the base {base}: {error}")))
}

/// Whether the document follows its standard to the letter.
fn read_valid(document: &Document, format: RdfFormat, sink: &mut Sink<'_>) -> Result<bool> {
    let mut quads = parser(format, &document.base)?.for_reader(document.open()?);
    let is_valid = quads.all(|quad| quad.is_ok_and(|quad| sink.insert(quad).is_ok()));
    sink.declare(quads.prefixes());
    Ok(is_valid)
}
