//! The embedded triple store: interned terms, sorted triples and SPARQL over them.

mod builder;
mod collect;
mod graph;
mod homes;
pub(crate) mod iri;
pub(crate) mod minted;
mod rename;
mod rows;
pub(crate) mod sparql;
mod terms;
pub(crate) mod write;

pub(crate) use builder::{Batch, GraphBuilder};
pub use graph::Graph;
pub(crate) use graph::{DEFAULT_GRAPH, GraphFile, NamedGraphs};
pub(crate) use homes::Homes;
pub(crate) use rows::{Pool, Rows};
pub(crate) use terms::{Strings, TermId, decode, encoded_iri, is_encoded};
