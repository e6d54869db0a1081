//! Equal records, which are one thing and so no rivals.

use std::hash::{Hash, Hasher};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::paths::{Role, View};
use super::side::{Fact, Side};
use super::{Description, LEFT, SIDES};

/// For each side, the groups of equal records. The first of a group is its original, and stands for the others.
#[derive(Default, PartialEq)]
pub(crate) struct Copies {
    originals: [FxHashMap<u32, u32>; 2],
    groups: [FxHashMap<u32, Vec<u32>>; 2],
    /// Within one graph, whether each node stands for its cluster. Otherwise empty.
    is_representative: Vec<bool>,
}

/// What keeps equal records apart, beyond their facts.
pub(crate) struct Distinctions<'a> {
    /// Records that are one thing although they differ.
    pub duplicates: &'a [Vec<Vec<u32>>; 2],
    /// Whether a side may have copies at all.
    pub allowed: [bool; 2],
    /// Row numbers that have turned out to be identifiers.
    pub identifying_paths: [Vec<u32>; 2],
    /// For each node, the entities that it is known to differ from, sorted. Its equals need not differ from them.
    pub banned: [FxHashMap<u32, Vec<u32>>; 2],
    /// The partners that are given.
    pub partners: [FxHashMap<u32, u32>; 2],
}

impl Copies {
    /// Records that say little but a name may be namesakes. They are copies only in the graph with fewer distinct
    /// records, as a sheet repeats a name and an authority file does not.
    pub fn find(description: &Description, distinctions: &Distinctions<'_>) -> Self {
        let groups =
            super::on_both_sides(|at| equal_records(&description.sides[at], &distinctions.identifying_paths[at]));
        let distinct =
            SIDES.map(|at| description.sides[at].len() - groups[at].iter().map(|group| group.len() - 1).sum::<usize>());
        let mut copies = Self::default();
        for (at, mut groups) in groups.into_iter().enumerate().filter(|(at, _)| distinctions.allowed[*at]) {
            if distinct[at] >= distinct[1 - at] {
                let left_out = if at == LEFT { 0 } else { description.left_out() };
                keep_distinctive(&description.sides[at], distinct[at], left_out, &mut groups);
            }
            let is_duplicate: FxHashSet<&u32> = distinctions.duplicates[at].iter().flatten().collect();
            groups.retain(|group| !group.iter().any(|node| is_duplicate.contains(node)));
            for mut group in groups.into_iter().chain(distinctions.duplicates[at].iter().cloned()) {
                let partner = |node: &u32| distinctions.partners[at].get(node);
                let are_told_apart = group.iter().filter_map(partner).min() != group.iter().filter_map(partner).max();
                let bans = |node: &u32| distinctions.banned[at].get(node);
                let mut all_bans = Vec::from_iter(group.iter().map(bans));
                all_bans.sort_unstable();
                // Where one was taken out of a cluster, all the others have the same ban, and stay together.
                let usual_bans =
                    all_bans.chunk_by(|a, b| a == b).rev().max_by_key(|run| run.len()).and_then(|run| run[0]);
                group.retain(|node| {
                    let is_singled_out = are_told_apart && partner(node).is_some();
                    !is_singled_out && bans(node) == usual_bans
                });
                group.sort_by_key(|node| partner(node).is_none());
                if let [original, _, ..] = group[..] {
                    copies.originals[at].extend(group.iter().map(|&node| (node, original)));
                    copies.groups[at].insert(original, group);
                }
            }
        }
        copies
    }

    pub fn original(&self, side: usize, node: u32) -> u32 {
        self.originals[side].get(&node).copied().unwrap_or(node)
    }

    pub fn is_original(&self, side: usize, node: u32) -> bool {
        self.original(side, node) == node
    }

    /// Whether a node's values count toward how common they are.
    pub fn is_counted(&self, side: usize, node: u32) -> bool {
        self.is_original(side, node)
            && self.is_representative.get(node as usize).is_none_or(|&stands| stands && side == LEFT)
    }

    /// Within one graph, lets the values of each cluster count once. A name is not common for being repeated.
    pub fn count_once(&mut self, cluster_of: &[u32]) {
        self.is_representative = (0..).zip(cluster_of).map(|(node, &cluster)| node == cluster).collect();
    }

    /// An original and its copies.
    pub fn group<'a>(&'a self, side: usize, original: &'a u32) -> &'a [u32] {
        self.groups[side].get(original).map_or(std::slice::from_ref(original), Vec::as_slice)
    }

    pub fn groups(&self, side: usize) -> impl Iterator<Item = &[u32]> {
        self.groups[side].values().map(Vec::as_slice)
    }
}

/// The groups of candidates with some text, whose facts and edges are the same but for row numbers and timestamps.
fn equal_records(side: &Side, identifying_paths: &[u32]) -> Vec<Vec<u32>> {
    let record = |node: u32| {
        let is_told =
            |fact: &&Fact| side.role(fact.path) != Role::Bookkeeping || identifying_paths.contains(&fact.path);
        let facts: Vec<_> = side.facts[node].iter().filter(is_told).map(|fact| (fact.path, fact.value)).collect();
        (side.is_selected(node), facts, &side.edges[node])
    };
    let hashed = |node: u32| {
        let mut hasher = FxHasher::default();
        record(node).hash(&mut hasher);
        (hasher.finish(), node)
    };
    let has_text = |&node: &u32| side.is_candidate[node as usize] && side.texts(node).next().is_some();
    let mut hashes: Vec<(u64, u32)> = (0..side.len() as u32).into_par_iter().filter(has_text).map(hashed).collect();
    hashes.par_sort_unstable();
    let runs = hashes.chunk_by(|a, b| a.0 == b.0 && record(a.1) == record(b.1));
    runs.filter(|run| run.len() > 1).map(|run| run.iter().map(|entry| entry.1).collect()).collect()
}

/// Keeps the groups whose facts beside the name are so rare together that no other record would have them by chance.
/// Of an excerpt, `left_out` more records are in the whole graph.
fn keep_distinctive(side: &Side, distinct_records: usize, left_out: usize, groups: &mut Vec<Vec<u32>>) {
    let details = |node: u32| {
        let is_detail = |fact: &&Fact| {
            let path = &side.paths[fact.path as usize];
            (Role::Text..=Role::Key).contains(&path.role)
                && !(path.view.is_search_key() || matches!(path.view, View::Item | View::Interval))
        };
        side.facts[node].iter().filter(is_detail).map(|fact| (fact.path, fact.value))
    };
    let mut doc_freq: FxHashMap<(u32, u32), usize> =
        groups.iter().flat_map(|group| details(group[0])).map(|detail| (detail, 0)).collect();
    let mut is_copy = vec![false; side.len()];
    groups.iter().flat_map(|group| &group[1..]).for_each(|&node| is_copy[node as usize] = true);
    for detail in (0..side.len() as u32).filter(|&node| !is_copy[node as usize]).flat_map(details) {
        doc_freq.entry(detail).and_modify(|count| *count += 1);
    }
    let records = distinct_records as f64;
    groups.retain(|group| {
        details(group[0]).map(|detail| doc_freq[&detail] as f64 / records).product::<f64>()
            * (records + left_out as f64)
            < 1.5
    });
}
