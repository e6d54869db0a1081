//! What an excerpt cannot show of its graph: how the whole of it is read.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::parts::PartClass;
use super::paths::{Profile, Role, View};
use super::route::{Step, satisfy};
use crate::statistics::{Key, Statistics};
use crate::value::Conventions;

/// The graph that the right side is an excerpt of.
#[derive(Clone)]
pub(crate) struct Whole {
    pub layout: Arc<Layout>,
    pub statistics: Arc<dyn Statistics>,
    /// The entities of the excerpt that were drawn at random, and not found by a search.
    pub sample: Vec<String>,
}

/// How a whole graph is read. Its excerpts are read the same way, however few entities they have.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// What all its literals show together.
    pub conventions: Conventions,
    pub abbreviates_names: bool,
    /// Sorted by their steps.
    pub paths: Vec<PathLayout>,
    pub composites: Vec<CompositeLayout>,
    /// The kinds of node that are read as parts of things.
    pub parts: Vec<PartClass>,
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
    pub steps: Vec<Step>,
    pub role: Role,
    pub profile: Profile,
    pub has_lists: bool,
    pub has_headings: bool,
    pub conventions: Conventions,
    /// The whole keys of the values that stand for none.
    pub placeholders: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CompositeLayout {
    pub view: View,
    pub role: Role,
    /// The steps to each part.
    pub parts: Vec<Vec<Step>>,
}

impl Layout {
    /// Whether some path is what these steps ask for.
    pub fn has_path(&self, wanted: &[Step]) -> bool {
        self.paths.iter().any(|path| satisfy(&path.steps, wanted))
    }

    pub fn path(&self, steps: &[Step]) -> Option<&PathLayout> {
        self.paths.binary_search_by(|path| path.steps[..].cmp(steps)).ok().map(|at| &self.paths[at])
    }
}
