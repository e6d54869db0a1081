//! Builds a graph from triples in memory.

use oxrdf::{BlankNode, Literal, NamedNode, Term, Triple};
use sophia_api::term::TermKind;
use sophia_api::triple::Triple as _;

use super::graph::Graph;
use super::{Batch, GraphBuilder};
use crate::{Error, Result};

impl Graph {
    /// Copies any sophia graph.
    ///
    /// # Errors
    /// If the graph fails, or holds a variable, a quoted triple or a literal as subject.
    pub fn from_sophia<G: sophia_api::graph::Graph>(graph: &G) -> Result<Self> {
        fn convert(term: impl sophia_api::term::Term) -> Option<Term> {
            Some(match term.kind() {
                TermKind::Iri => NamedNode::new_unchecked(term.iri()?.as_str()).into(),
                TermKind::BlankNode => BlankNode::new_unchecked(term.bnode_id()?.as_str()).into(),
                TermKind::Literal => {
                    let value = term.lexical_form()?.to_string();
                    match term.language_tag() {
                        Some(tag) => Literal::new_language_tagged_literal_unchecked(value, tag.to_lowercase()),
                        None => Literal::new_typed_literal(value, NamedNode::new_unchecked(term.datatype()?.as_str())),
                    }
                    .into()
                }
                TermKind::Triple | TermKind::Variable => return None,
            })
        }
        let triples = graph.triples().map(|triple| {
            let triple = triple.map_err(|error| Error::Input(format!("the sophia graph failed: {error}")))?;
            let [s, p, o] = triple.to_spo().map(convert);
            let plain = || Triple::from_terms(s?, p?, o?).ok();
            plain().ok_or_else(|| Error::Input("the sophia graph holds a triple that is not plain RDF 1.1".into()))
        });
        triples.collect()
    }

    /// All triples of the given graphs. Their blank nodes stay apart.
    pub fn union<'a>(graphs: impl IntoIterator<Item = &'a Graph>) -> Self {
        let mut builder = GraphBuilder::default();
        for graph in graphs {
            let mut batch = Batch::new(builder.next_document());
            graph.iter().for_each(|terms| batch.insert_terms(terms));
            builder.append(batch);
        }
        builder.finish()
    }
}

impl FromIterator<Triple> for Graph {
    fn from_iter<I: IntoIterator<Item = Triple>>(triples: I) -> Self {
        let mut batch = Batch::new(1);
        triples.into_iter().for_each(|triple| batch.insert(triple.as_ref()));
        batch.finish()
    }
}
