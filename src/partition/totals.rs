//! What is known of both graphs as a whole.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::compare::attributes::good_turing;
use crate::records::layout::{Layout, Whole};
use crate::statistics::{Key, Statistics};

/// How a graph or a chunk of it is read, and how many entities each class has. It holds no values.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Shape(pub(super) Layout);

impl Shape {
    /// That of a whole graph. Where its chunks read a property in different ways, the largest decides.
    ///
    /// `repeats` has for each path's hash how many of its values one entity has, and how many two have.
    pub fn of_chunks(mut chunks: Vec<Self>, repeats: &[(u64, u64, u64)]) -> Self {
        chunks.sort_by_key(|chunk| std::cmp::Reverse(chunk.entities()));
        let mut chunks = chunks.into_iter().map(|chunk| chunk.0);
        let mut whole = chunks.next().unwrap_or_default();
        for chunk in chunks {
            whole.entities += chunk.entities;
            whole.named += chunk.named;
            chunk.members.into_iter().for_each(|(class, size)| *whole.members.entry(class).or_default() += size);
            chunk
                .class_sizes
                .into_iter()
                .for_each(|(class, size)| *whole.class_sizes.entry(class).or_default() += size);
            whole.paths.extend(chunk.paths);
            whole.paths.sort_by(|a, b| a.steps.cmp(&b.steps));
            whole.paths.dedup_by(|a, b| a.steps == b.steps);
            for composite in chunk.composites {
                if !whole.composites.iter().flat_map(|known| &known.parts).any(|part| composite.parts.contains(part)) {
                    whole.composites.push(composite);
                }
            }
        }
        whole.coincidences =
            repeats.iter().map(|&(path, once, twice)| (path, good_turing(once as f32, twice as f32))).collect();
        Self(whole)
    }

    /// How many entities can get a link.
    pub fn entities(&self) -> usize {
        self.0.entities
    }
}

/// The right graph's shape, and how common words and values are on each side. Clones share the data.
#[derive(Clone)]
pub struct Totals {
    right: Arc<Layout>,
    doc_freq: Arc<DocFreqs>,
}

struct DocFreqs(FxHashMap<Key, [u32; 2]>);

impl Statistics for DocFreqs {
    fn frequencies(&self, key: Key) -> [u32; 2] {
        self.0.get(&key).copied().unwrap_or_default()
    }
}

impl Totals {
    /// `doc_freq` are those of each key on the left and on the right. Rare keys may be left out.
    pub fn new(right: Shape, doc_freq: impl IntoIterator<Item = (u64, [u32; 2])>) -> Self {
        Self { right: Arc::new(right.0), doc_freq: Arc::new(DocFreqs(doc_freq.into_iter().collect())) }
    }

    /// A key that was left out counts as one entity's on each side.
    pub(super) fn doc_freq(&self, key: Key) -> [u32; 2] {
        self.doc_freq.0.get(&key).copied().unwrap_or([1, 1])
    }

    pub(super) fn right_entities(&self) -> usize {
        self.right.entities
    }

    pub(super) fn whole(&self, sample: Vec<String>) -> Whole {
        Whole { layout: self.right.clone(), statistics: self.doc_freq.clone(), sample }
    }
}
