//! What the readers fill with triples.

use std::collections::{BTreeMap, BTreeSet};

use oxigraph::io::{RdfFormat, RdfParser};
use oxrdf::{BlankNode, GraphName, NamedOrBlankNode, Quad, Term, TermRef};
use rustc_hash::FxHashMap;

use super::input::{Input, LISTED_GRAPHS, MAX_TERM_BYTES, Skipped};
use crate::store::{Batch, GraphBuilder};
use crate::{Error, Graph, Result};

/// How deep XML elements, JSON values and triple terms may nest.
pub(super) const MAX_NESTING: usize = 128;

/// Parsers name an anonymous node with up to 32 random hexadecimal digits.
pub(super) const MIN_RANDOM_LABEL: usize = 24;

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
pub(super) fn nesting(mut object: &Term) -> usize {
    let mut depth = 0;
    while let Term::Triple(triple) = object {
        (object, depth) = (&triple.object, depth + 1);
    }
    depth
}

pub(super) fn parser(format: RdfFormat, base: &str) -> Result<RdfParser> {
    RdfParser::from_format(format)
        .with_base_iri(base)
        .map_err(|error| Error::Usage(format!("the base {base}: {error}")))
}

/// What the readers fill.
pub(super) struct Target<'a> {
    pub(super) input: &'a Input,
    pub(super) builder: GraphBuilder,
    pub(super) skipped: Vec<Skipped>,
    /// Some of the named graphs that were not wanted.
    pub(super) other_graphs: BTreeSet<String>,
    /// Those of the document that is being read.
    pub(super) prefixes: BTreeMap<String, String>,
}

impl<'a> Target<'a> {
    pub(super) fn new(input: &'a Input) -> Self {
        Self {
            input,
            builder: GraphBuilder::default(),
            skipped: Vec::new(),
            other_graphs: BTreeSet::new(),
            prefixes: BTreeMap::new(),
        }
    }

    pub(super) fn take(&mut self, sink: Sink<'_>) {
        self.builder.append(sink.batch);
        self.other_graphs.extend(sink.other_graphs);
        self.prefixes.extend(sink.prefixes);
    }

    /// Skips what `error` is about if the user allows it.
    pub(super) fn tolerate(&mut self, error: Error) -> Result<()> {
        self.input.tolerate(error, &mut self.skipped)
    }

    /// Takes the triples of the wanted named graph, or all.
    pub(super) fn take_graph(&mut self, graph: &Graph) {
        let mut batch = Batch::new(self.builder.next_document());
        let is_wanted = |name: Option<TermRef<'_>>| match (&self.input.graph, name) {
            (Some(wanted), Some(TermRef::NamedNode(name))) => name == wanted.as_str(),
            (wanted, _) => wanted.is_none(),
        };
        for (triple, name) in graph.quads().filter(|quad| is_wanted(quad.1)) {
            batch.insert_in(triple.map(|id| graph.term(id)), name);
        }
        self.builder.append(batch);
    }
}
