//! How do files and endpoints become a [`Graph`]?

mod content;
mod document;
mod endpoint;
mod json_ld;
pub(crate) mod lines;
mod obo;
mod rdf;
mod statements;
pub(crate) mod table;
pub(crate) mod xml;

use std::collections::{BTreeMap, BTreeSet};

pub use content::Content;
pub(crate) use document::{Document, syntax_of};
pub use document::{Syntax, read_text};
use encoding_rs::Encoding;
use oxrdf::TermRef;
use serde::Serialize;

use self::rdf::Sink;
use crate::store::{Batch, GraphBuilder, GraphFile, iri, minted};
use crate::{Dataset, Error, Graph, Progress, Result, Secret, Selection};

/// The longest value. It is the limit of Oxigraph's streaming parsers.
const MAX_TERM_BYTES: usize = 1 << 24;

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

/// What the readers fill.
struct Target<'a> {
    input: &'a Input,
    builder: GraphBuilder,
    skipped: Vec<Skipped>,
    /// Some of the named graphs that were not wanted.
    other_graphs: BTreeSet<String>,
    /// Those of the document that is being read.
    prefixes: BTreeMap<String, String>,
}

impl<'a> Target<'a> {
    fn new(input: &'a Input) -> Self {
        Self {
            input,
            builder: GraphBuilder::default(),
            skipped: Vec::new(),
            other_graphs: BTreeSet::new(),
            prefixes: BTreeMap::new(),
        }
    }

    fn take(&mut self, sink: Sink<'_>) {
        self.builder.append(sink.batch);
        self.other_graphs.extend(sink.other_graphs);
        self.prefixes.extend(sink.prefixes);
    }

    /// Takes the triples of the wanted named graph, or all.
    fn take_graph(&mut self, graph: &Graph) {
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

    /// Skips what `error` is about if the user allows it.
    fn tolerate(&mut self, error: Error) -> Result<()> {
        self.input.tolerate(error, &mut self.skipped)
    }
}

impl Input {
    /// Adds what `error` is about to `skipped`, if the user allows that.
    fn tolerate(&self, error: Error, skipped: &mut Vec<Skipped>) -> Result<()> {
        match error.cause() {
            Error::Syntax { file, line, message, .. } if self.lenient => {
                skipped.push(Skipped { file: file.clone(), line: *line, reason: message.clone() });
                Ok(())
            }
            _ => Err(error),
        }
    }

    /// One location, with default settings.
    pub fn new(location: impl Into<String>) -> Self {
        Self { locations: vec![location.into()], ..Self::default() }
    }

    /// Checks what can be checked without reading any data.
    ///
    /// # Errors
    /// If a file is missing or of no known syntax, or a setting is invalid.
    pub fn check(&self) -> Result<()> {
        self.decoding()?;
        for (what, iri) in [("base", &self.base), ("graph name", &self.graph)] {
            if let Some(iri) = iri.as_ref().filter(|iri| !iri::is_valid(iri)) {
                return Err(Error::Usage(format!("the {what} {iri} is not an absolute IRI")));
            }
        }
        match self.endpoint()? {
            Some(address) => crate::http::parse_address(address).map(drop),
            None => {
                self.locations.iter().try_for_each(|location| document::list(location, self, &mut Vec::new()).map(drop))
            }
        }
    }

    /// Reads the whole graph.
    ///
    /// # Errors
    /// If it cannot be read whole. A syntax error names file, line and column.
    pub fn load(&self) -> Result<Loaded> {
        self.load_for(&Selection::default(), &crate::Silent)
    }

    /// Like [`Input::load`], but an index is only opened.
    ///
    /// # Errors
    /// As for [`Input::load`], or if an index is cut off or is none.
    pub fn open(&self) -> Result<Dataset> {
        match &self.locations[..] {
            [location] if self.is_index() => open_index(&Document::new(location, self)?),
            _ => self.load().map(|loaded| Dataset::Graph(loaded.graph)),
        }
    }

    /// Whether this is all of one index.
    pub fn is_index(&self) -> bool {
        let is_index = |location| Document::new(location, self).is_ok_and(|document| document.syntax == Syntax::Index);
        matches!(&self.locations[..], [location] if self.graph.is_none() && is_index(location))
    }

    /// Like [`Input::load`], but fetches from an endpoint only the entities of `selection` and their surroundings.
    ///
    /// # Errors
    /// As for [`Input::load`].
    pub fn load_for(&self, selection: &Selection, progress: &dyn Progress) -> Result<Loaded> {
        self.check()?;
        selection.check()?;
        if let Some(address) = self.endpoint()? {
            return endpoint::fetch(address, self, selection, progress);
        }
        let (mut documents, mut skipped) = (Vec::new(), Vec::new());
        for location in &self.locations {
            documents.extend(document::list(location, self, &mut skipped)?);
        }
        let loaded = self.read(&documents)?;
        skipped.extend(loaded.skipped);
        Ok(Loaded { graph: loaded.graph, skipped, selection: selection.clone() })
    }

    /// Reads these documents as one graph.
    pub(crate) fn read(&self, documents: &[Document]) -> Result<Loaded> {
        let (mut target, mut files) = (Target::new(self), Vec::new());
        for document in documents {
            let unkeyed = |()| vec![minted::UNKEYED_BASE.to_owned()];
            let namespaces = match document.syntax {
                Syntax::Table | Syntax::Workbook => table::read_graph(document, &mut target)?,
                Syntax::Obo => obo::read(document, &mut target).map(unkeyed)?,
                Syntax::Rdf(format) => rdf::read(document, format, &mut target).map(unkeyed)?,
                Syntax::Index => {
                    let graph = open_index(document)?.graph()?;
                    if documents.len() == 1 && self.graph.is_none() {
                        return Ok(Loaded { graph, skipped: Vec::new(), selection: Selection::default() });
                    }
                    files.extend_from_slice(graph.files());
                    target.take_graph(&graph);
                    continue;
                }
            };
            let prefixes = std::mem::take(&mut target.prefixes);
            let file = |namespace| GraphFile { url: document.url(), namespace, prefixes: prefixes.clone() };
            files.extend(namespaces.into_iter().map(file));
        }
        let mut graph = target.builder.finish().with_files(files);
        if let Some(name) = self.graph.as_ref().filter(|_| graph.is_empty()) {
            return Err(no_such_graph(&self.locations.join(", "), Some(name), target.other_graphs));
        }
        if !graph.iris_in(minted::UNKEYED_BASE).is_empty() {
            graph = graph.with_namespace_replaced(minted::UNKEYED_BASE, &format!("{}{}/", minted::GRAPH, graph.key()));
        }
        Ok(Loaded { graph, skipped: target.skipped, selection: Selection::default() })
    }

    /// The path of a location that is a file name or a `file:` URL.
    pub fn path_of(location: &str) -> std::path::PathBuf {
        let url = url::Url::parse(location).ok().filter(|url| url.scheme() == "file");
        url.and_then(|url| url.to_file_path().ok()).unwrap_or_else(|| location.into())
    }

    /// Whether the graph is behind a SPARQL endpoint.
    pub fn is_endpoint(&self) -> bool {
        self.locations.iter().any(|location| crate::http::is_address(location) && !document::is_dump(location, self))
    }

    /// An IRI to cite the graph by. It holds no credentials, query string or folder.
    pub fn iri(&self) -> String {
        match self.locations.first() {
            Some(address) if crate::http::is_address(address) => crate::http::public_address(address),
            Some(location) => self.base.clone().unwrap_or_else(|| {
                let name = Self::path_of(location).file_name().map(|name| name.to_string_lossy().into_owned());
                format!("{}input/{}", minted::PREFIX, iri::escape(&name.unwrap_or_default()))
            }),
            None => String::new(),
        }
    }

    fn endpoint(&self) -> Result<Option<&str>> {
        match &self.locations[..] {
            [address] if self.is_endpoint() => Ok(Some(address)),
            _ if self.is_endpoint() => Err(Error::Usage("a side is either one endpoint or any number of files".into())),
            [] => Err(Error::Usage("a side needs a file, a folder or an endpoint".into())),
            _ => Ok(None),
        }
    }

    fn decoding(&self) -> Result<Option<&'static Encoding>> {
        let Some(name) = &self.encoding else { return Ok(None) };
        let encoding = Encoding::for_label_no_replacement(name.replace("latin-", "latin").as_bytes());
        let unknown =
            || Error::Usage(format!("unknown encoding {name}. Examples: latin1, windows-1251, shift_jis, utf-16"));
        encoding.map(Some).ok_or_else(unknown)
    }
}

fn open_index(document: &Document) -> Result<Dataset> {
    match document.content() {
        Some(Content::Index(index)) => Ok(Dataset::Index(index.clone())),
        _ => Dataset::open(&document.name, document.seekable()?),
    }
}

/// The error for a named or a default graph with no triples.
fn no_such_graph(location: &str, name: Option<&String>, others: BTreeSet<String>) -> Error {
    let missing = name.map_or("no triples in its default graph".into(), |name| format!("no named graph {name}"));
    if others.is_empty() {
        return Error::Input(format!("{location} has {missing}, and lists no other"));
    }
    let others = Vec::from_iter(others.into_iter().take(rdf::LISTED_GRAPHS)).join(", ");
    Error::Input(format!("{location} has {missing}. Among its named graphs are {others}"))
        .avoided_by(crate::Remedy::NameGraph)
}
