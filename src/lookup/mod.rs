//! A graph that is ready to be searched, in memory or in a file.
//!
//! A short list is not compared with all of a large graph. It is looked up here, and compared with an [`Excerpt`]: the
//! entities that were found, with the counts of the whole graph.

mod blocks;
#[cfg(feature = "reconciliation-server")]
mod browse;
mod build;
pub(crate) mod counting;
mod excerpt;
mod lists;
mod postings;
mod ranking;
mod search;
mod searches;
mod triples;

use std::io::{self, Write};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

pub(crate) use self::blocks::Source;
use self::blocks::{Blocks, u64_at};
#[cfg(feature = "reconciliation-server")]
pub(crate) use self::build::Property;
use self::build::{FLAGS_PER_LIST, IS_CANDIDATE, IS_PART, Searchable};
pub(crate) use self::excerpt::Excerpt;
#[cfg(feature = "reconciliation-server")]
pub(crate) use self::ranking::Filter;
pub(crate) use self::searches::{mentions, rarity};
use self::triples::StoredGraph;
use crate::records::layout::Layout;
use crate::records::naming::named_twice;
use crate::statistics::{Key, Statistics};
use crate::store::TermId;
use crate::{Error, Graph, Result, Selection};

/// Raise this when values are spelt, split or keyed in another way. An older index is then searched as if it were a graph.
const SEARCH_VERSION: u32 = 2;

/// A graph that is ready to be searched. Clones share the data.
///
/// Build one with [`Index::new`], save it with [`Index::write`], and open it with [`Input::open`](crate::Input::open).
#[derive(Clone)]
pub struct Index(Arc<Stored>);

struct Stored {
    blocks: Blocks,
    graph: StoredGraph,
    searchable: Searchable,
    layout: Arc<Layout>,
    /// The first failure to read a count, as [`Statistics`] cannot report it.
    failure: OnceLock<String>,
}

/// The end of the body: this as JSON, and then the offset at which it starts.
#[derive(Serialize, Deserialize)]
struct Contents<G, S> {
    graph: G,
    search_version: u32,
    search: S,
}

/// A graph, or the index of one.
#[derive(Clone)]
pub enum Dataset {
    /// All of it is in memory.
    Graph(Graph),
    /// Only what a job needs is read.
    Index(Index),
}

impl Dataset {
    /// The whole graph.
    ///
    /// # Errors
    /// If an index is damaged.
    pub fn graph(&self) -> Result<Graph> {
        match self {
            Self::Graph(graph) => Ok(graph.clone()),
            Self::Index(index) => index.graph(),
        }
    }

    /// The index, which is built where there is none.
    ///
    /// # Errors
    /// As for [`Index::new`].
    pub fn index(&self) -> Result<Index> {
        match self {
            Self::Graph(graph) => Index::new(graph),
            Self::Index(index) => Ok(index.clone()),
        }
    }

    /// The graph, or an empty one in place of an index.
    pub(crate) fn in_memory(&self) -> Graph {
        if let Self::Graph(graph) = self { graph.clone() } else { Graph::from_iter([]) }
    }

    pub(crate) fn iri_count(&self) -> usize {
        match self {
            Self::Graph(graph) => graph.iris().len(),
            Self::Index(index) => index.0.graph.iris.len(),
        }
    }

    /// `name` is the file's, for messages.
    pub(crate) fn open(name: &str, source: Box<dyn Source>) -> Result<Self> {
        let blocks = Blocks::open(name, source)?;
        let end = blocks.len().saturating_sub(8);
        let start = u64_at(&blocks.read(end..end + 8)?, 0) as usize;
        let contents: Contents<StoredGraph, serde_json::Value> =
            serde_json::from_slice(&blocks.read(start..end)?).map_err(|_| blocks.damaged())?;
        if contents.search_version != SEARCH_VERSION {
            return blocks.verify().and_then(|()| contents.graph.read_whole(&blocks)).map(Self::Graph);
        }
        let searchable = serde_json::from_value(contents.search).map_err(|_| blocks.damaged())?;
        Ok(Self::Index(Index::of(blocks, contents.graph, searchable)))
    }
}

impl Index {
    /// Makes a graph searchable. Its blank entities get the IRIs that links give them.
    ///
    /// # Errors
    /// If the graph cannot be described.
    pub fn new(graph: &Graph) -> Result<Self> {
        Self::reading(graph, &Selection::default())
    }

    /// Like [`Index::new`], with the `selection`'s word on which classes are things and which are parts.
    pub(crate) fn reading(graph: &Graph, selection: &Selection) -> Result<Self> {
        let selection =
            Selection { things: selection.things.clone(), parts: selection.parts.clone(), ..Selection::default() };
        let ([graph, _], mut body) = (named_twice(graph), Vec::new());
        let (stored, searchable) =
            (StoredGraph::append(&graph, &mut body), Searchable::append(&graph, &selection, &mut body)?);
        let start = body.len() as u64;
        serde_json::to_writer(
            &mut body,
            &Contents { graph: &stored, search_version: SEARCH_VERSION, search: &searchable },
        )
        .map_err(|error| Error::Input(format!("the index cannot be written: {error}")))?;
        body.extend(start.to_le_bytes());
        Ok(Self::of(Blocks::Built(body), stored, searchable))
    }

    fn of(blocks: Blocks, graph: StoredGraph, searchable: Searchable) -> Self {
        let layout = Arc::new(searchable.layout.clone());
        Self(Arc::new(Stored { blocks, graph, searchable, layout, failure: OnceLock::new() }))
    }

    /// Writes the index as a file.
    ///
    /// # Errors
    /// If `out` fails, or the index is damaged.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        blocks::write(&self.0.blocks.read(0..self.0.blocks.len()).map_err(io::Error::other)?, out)
    }

    /// The whole graph. This checks all of the index.
    ///
    /// # Errors
    /// If it is damaged.
    pub fn graph(&self) -> Result<Graph> {
        self.0.blocks.verify()?;
        self.0.graph.read_whole(&self.0.blocks)
    }

    /// The number of distinct triples.
    pub fn triples(&self) -> usize {
        self.0.graph.triple_count
    }

    /// The number of entities that can get a link.
    pub fn entities(&self) -> usize {
        self.0.layout.entities
    }

    pub(crate) fn parts(&self) -> Vec<crate::records::PartClass> {
        self.0.layout.parts.clone()
    }

    pub(crate) fn invalid_iris(&self) -> usize {
        self.0.graph.invalid_iris
    }

    /// Fails if a count could not be read, so that what was made of it is not used.
    pub(crate) fn check_counts(&self) -> Result<()> {
        self.0.failure.get().map_or(Ok(()), |failure| Err(Error::Input(failure.clone())))
    }

    pub(crate) fn find_iri(&self, iri: &str) -> Result<Option<TermId>> {
        self.0.graph.find_iri(&self.0.blocks, iri)
    }

    /// Finds an IRI that can get a link.
    pub(crate) fn find_entity(&self, iri: &str) -> Result<Option<TermId>> {
        let Some(id) = self.find_iri(iri)? else { return Ok(None) };
        Ok((self.flags(id)? & IS_CANDIDATE != 0).then_some(id))
    }

    pub(crate) fn has_part_among(&self, ids: impl Iterator<Item = TermId>) -> Result<bool> {
        for id in ids.filter(|_| self.0.searchable.nested.is_some()) {
            if self.flags(id)? & IS_PART != 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn flags(&self, id: TermId) -> Result<u8> {
        let flags = self.0.searchable.flags.get(&self.0.blocks, id / FLAGS_PER_LIST as u32)?;
        flags.get(id as usize % FLAGS_PER_LIST).copied().ok_or_else(|| self.0.blocks.damaged())
    }
}

impl Statistics for Stored {
    fn frequencies(&self, key: Key) -> [u32; 2] {
        let record = self.searchable.keys.find(&self.blocks, key).map_err(|error| self.failure.set(error.to_string()));
        [0, record.ok().flatten().map_or(0, |record| record.doc_freq)]
    }
}
