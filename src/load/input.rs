//! Where a graph comes from, and what reading it gives.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::content::Content;
use super::syntax::Syntax;
use crate::{Error, Graph, Result, Secret, Selection};

/// The longest value. It is the limit of Oxigraph's streaming parsers.
pub(super) const MAX_TERM_BYTES: usize = 1 << 24;

/// Where a graph comes from, and how to read it.
///
/// ```
/// let graph = sameas::Input::new("examples/library.ttl").load()?.graph;
/// assert!(!graph.is_empty());
/// # Ok::<(), sameas::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Input {
    /// Files, folders, the URLs of files or `-` for standard input, read as one graph. Or one SPARQL endpoint's URL.
    pub locations: Vec<String>,
    /// The syntax, where the file's extension does not give it. Standard input is Turtle by default.
    pub syntax: Option<Syntax>,
    /// A name such as `latin1`. The default is what a byte-order mark or an XML declaration states, or else UTF-8.
    pub encoding: Option<String>,
    /// Skip and list broken statements or rows, where the syntax allows it.
    pub lenient: bool,
    /// Read this named graph only.
    pub graph: Option<String>,
    /// What relative IRIs and a table's ids are resolved against. By default their IRIs follow from the data.
    pub base: Option<String>,
    /// The column that identifies a table's rows, or `none`. The default is one named `id`, `iri`, `uri` or `identifier`.
    pub id_column: Option<String>,
    /// The sheet of a workbook, by its name or its number. The default is each that has a column of names or ids.
    pub sheet: Option<String>,
    /// The value of the `Authorization` header, for an endpoint.
    pub authorization: Option<Secret>,
    /// Data in memory, by the location that stands for it.
    pub contents: BTreeMap<String, Content>,
}

/// A graph, and what was left out of it.
#[derive(Debug)]
pub struct Loaded {
    /// What was read.
    pub graph: Graph,
    /// What [`Input::lenient`] skipped, a folder's files with no known extension, and what an endpoint was not asked for.
    pub skipped: Vec<Skipped>,
    /// The selection to link with. An endpoint has answered it already, and then it is a list of IRIs.
    pub selection: Selection,
}

/// A statement, row or file that was not read.
#[derive(Debug, Clone, Serialize)]
pub struct Skipped {
    /// The file, as the user named it.
    pub file: String,
    /// Counted from 1, or 0 for the whole file.
    pub line: u64,
    /// Why it was not read.
    pub reason: String,
}

/// The error for a named or a default graph with no triples.
pub(super) fn no_such_graph(location: &str, name: Option<&String>, others: BTreeSet<String>) -> Error {
    let missing = name.map_or("no triples in its default graph".into(), |name| format!("no named graph {name}"));
    if others.is_empty() {
        return Error::Input(format!("{location} has {missing}, and lists no other"));
    }
    let others = Vec::from_iter(others.into_iter().take(LISTED_GRAPHS)).join(", ");
    Error::Input(format!("{location} has {missing}. Among its named graphs are {others}"))
        .avoided_by(crate::Remedy::NameGraph)
}

/// Where the wanted graph is missing, this many others are named.
pub(super) const LISTED_GRAPHS: usize = 20;

impl Input {
    /// Adds what `error` is about to `skipped`, if the user allows that.
    pub(super) fn tolerate(&self, error: Error, skipped: &mut Vec<Skipped>) -> Result<()> {
        match error.cause() {
            Error::Syntax { file, line, message, .. } if self.lenient => {
                skipped.push(Skipped { file: file.clone(), line: *line, reason: message.clone() });
                Ok(())
            }
            _ => Err(error),
        }
    }
}
