//! How do files and endpoints become a [`Graph`]?

mod content;
mod document;
pub(crate) mod endpoint;
mod input;
mod json_ld;
pub(crate) mod lines;
mod obo;
mod rdf;
mod sink;
mod statements;
mod syntax;
pub(crate) mod table;
pub(crate) mod xml;

pub use content::Content;
pub use document::read_text;
pub(crate) use document::{Document, syntax_of};
use encoding_rs::Encoding;

use self::input::no_such_graph;
pub use self::input::{Input, Loaded, Skipped};
use self::sink::Target;
pub use self::syntax::Syntax;
use crate::store::{GraphFile, iri, minted};
use crate::{Dataset, Error, Progress, Result, Selection};

impl Input {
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
