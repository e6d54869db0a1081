//! What an excerpt cannot show of its graph: how the whole of it is read, and how common each value is there.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::paths::{PathName, Profile, Role, View};
use crate::value::DateOrder;

/// The graph that the right side is an excerpt of.
#[derive(Clone)]
pub(crate) struct Whole {
    pub layout: Arc<Layout>,
    pub census: Arc<dyn Census>,
    /// The entities of the excerpt that were drawn at random, and not found by a search.
    pub sample: Vec<String>,
}

/// Counts entities in a whole graph.
pub(crate) trait Census: Send + Sync {
    /// How many have this. It may be 0 where only one or two do.
    fn holders(&self, key: Key) -> u32;

    /// Where the left side is only a part too, how many entities of its graph have this.
    fn holders_on_left(&self, _key: Key) -> Option<u32> {
        None
    }
}

/// A hash of something that entities have, such as a word. It does not depend on the graph.
pub(crate) type Key = u64;

/// What a [`Key`] stands for. Saved indexes hold these numbers.
#[derive(Clone, Copy)]
pub(crate) enum Counted {
    Word = 1,
    Trigram = 2,
    Code = 3,
    Value = 4,
    /// The entity's own IRI, or the IRI or the name of a neighbour.
    Mention = 5,
    NameOrAlias = 6,
    Name = 7,
    Path = 8,
    /// The first letters of a long word.
    Stem = 9,
    /// The IRI of a neighbour, whichever way the edge runs.
    Neighbour = 10,
}

impl Counted {
    pub fn key(self, text: impl AsRef<[u8]>) -> Key {
        extended(self as Key, text)
    }
}

/// The key of a word after another, or of a value on a path.
pub(crate) fn extended(key: Key, text: impl AsRef<[u8]>) -> Key {
    xxh3_64_with_seed(text.as_ref(), key)
}

impl PathName {
    pub fn key(&self) -> Key {
        self.steps.iter().fold(Counted::Path.key([self.view as u8]), extended)
    }
}

/// How a whole graph is read. Its excerpts are read the same way, however few entities they have.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub date_order: DateOrder,
    pub abbreviates_names: bool,
    /// Sorted by their steps.
    pub paths: Vec<PathLayout>,
    pub composites: Vec<CompositeLayout>,
    /// How many members each class has.
    pub members: BTreeMap<String, usize>,
    /// How many entities each class stands for in statistics. Those with no class are under the empty name.
    pub class_sizes: BTreeMap<String, u32>,
    pub entities: usize,
    /// How many entities have a name.
    pub named: usize,
    /// From 0 to 1: how freely the words of names combine.
    pub randomness: f32,
    /// By the key of each path, how many others are expected to share a value that one entity has.
    pub coincidences: BTreeMap<Key, f32>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PathLayout {
    pub steps: Vec<String>,
    pub role: Role,
    pub profile: Profile,
    pub has_lists: bool,
    pub has_headings: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CompositeLayout {
    pub view: View,
    pub role: Role,
    /// The steps to each part.
    pub parts: Vec<Vec<String>>,
}

impl Layout {
    pub fn path(&self, steps: &[String]) -> Option<&PathLayout> {
        self.paths.binary_search_by(|path| path.steps[..].cmp(steps)).ok().map(|at| &self.paths[at])
    }
}
