//! Which of many graphs are so alike that they are searched for duplicates as one.
//!
//! Linking each two of 50 graphs takes 1,225 runs. Where they say the same things in the same way, as the catalogues of
//! a library's branches do, one run on their union finds the same clusters.

use std::collections::BTreeMap;

use super::Linking;
use crate::Selection;
use crate::records::Side;
use crate::resolve::clusters::Clusters;

/// Fewer graphs are linked in pairs, which uses the language model and learns the habits of each.
const MIN_POOLED: usize = 9;
/// Two graphs have one vocabulary if this share of their triples could be matched up by property.
const MIN_SHARED: f32 = 0.8;

/// What decides whether a graph may be pooled with another.
struct Profile<'a> {
    /// The share of its triples that each property has.
    properties: BTreeMap<&'a str, f32>,
    language: Option<&'a String>,
    /// How its entities are chosen, but for a list of them.
    selection: String,
    /// The terms of one vocabulary are taken to differ, so vocabularies are never pooled.
    is_of_terms: bool,
}

impl<'a> Profile<'a> {
    fn of(side: &'a Side, selection: &Selection) -> Self {
        let mut counts = BTreeMap::new();
        side.graph.triples().iter().for_each(|triple| *counts.entry(triple[1]).or_insert(0_usize) += 1);
        let share = |(property, count)| (side.graph.text(property), count as f32 / side.graph.len() as f32);
        let terms = side.candidates().filter(|&node| side.sorts[node as usize].is_term()).count();
        let entities = selection.entities.as_ref().map(|_| Vec::new());
        Self {
            properties: counts.into_iter().map(share).collect(),
            language: side.languages.first(),
            selection: format!("{:?}", Selection { entities, ..selection.clone() }),
            is_of_terms: 2 * terms > side.candidates().count(),
        }
    }

    fn is_like(&self, other: &Self) -> bool {
        let shared = |(property, share): (&&str, &f32)| Some(share.min(*other.properties.get(property)?));
        !self.is_of_terms
            && !other.is_of_terms
            && (self.language, &self.selection) == (other.language, &other.selection)
            && self.properties.iter().filter_map(shared).sum::<f32>() >= MIN_SHARED
    }
}

/// The numbers of the graphs, pool by pool. Most pools are one graph. `graphs` has each one's search for duplicates.
pub(super) fn pools(graphs: &[(&Linking, &Selection)]) -> Vec<Vec<usize>> {
    let profiles = Vec::from_iter(graphs.iter().map(|(linking, selection)| Profile::of(linking.sides()[0], selection)));
    let pairs = (0..graphs.len() as u32).flat_map(|later| (0..later).map(move |earlier| [earlier, later]));
    let alike = pairs.filter(|&[a, b]| profiles[a as usize].is_like(&profiles[b as usize]));
    let mut pools = Vec::new();
    for family in Clusters::of(graphs.len(), alike).all() {
        let mut family = Vec::from_iter(family.iter().map(|&graph| graph as usize));
        family.sort_unstable();
        let size = if family.len() >= MIN_POOLED { family.len() } else { 1 };
        pools.extend(family.chunks(size).map(<[usize]>::to_vec));
    }
    pools.sort_unstable();
    pools
}
