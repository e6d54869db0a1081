//! IRIs and identifiers that both graphs use.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::interpretation::{Interpretation, NO_VALUE, iri_key};
use super::lexicon::LexiconBuilder;
use super::outline::Outline;
use super::paths::Role;
use super::{LEFT, Pair, RIGHT, SIDES};
use crate::store::iri::{local_name, split};
use crate::value::text::normalise;
use crate::value::{Form, identifier};

pub(super) struct Overlap {
    pub identical: Vec<Pair>,
    /// Nodes that need no link: those that both graphs describe, and mere mentions of a shared IRI.
    pub settled: [Vec<u32>; 2],
    pub iri_values: [Vec<u32>; 2],
    pub code_values: [Vec<u32>; 2],
}

impl Overlap {
    fn none(outlines: &[Outline; 2]) -> Self {
        let none = || SIDES.map(|side| vec![NO_VALUE; outlines[side].nodes.len()]);
        Self { identical: Vec::new(), settled: Default::default(), iri_values: none(), code_values: none() }
    }

    /// Within one graph, two entities that point to the same node share that neighbour.
    pub fn within_one_graph(outlines: &[Outline; 2]) -> Self {
        Self {
            identical: (0..outlines[LEFT].nodes.len() as u32).map(|node| [node, node]).collect(),
            ..Self::none(outlines)
        }
    }

    pub fn of(outlines: &[Outline; 2], interpretations: &[Interpretation; 2], lexicon: &mut LexiconBuilder) -> Self {
        let mut overlap = Self::none(outlines);
        let literals = SIDES.map(|side| {
            let mut present = vec![false; lexicon.len()];
            let values = &interpretations[side].value_of[..outlines[side].graph.iris().start as usize];
            values.iter().filter(|&&value| value != NO_VALUE).for_each(|&value| present[value as usize] = true);
            present
        });
        let literal_in = |side: usize, key: &str, lexicon: &LexiconBuilder| {
            lexicon.get(key).filter(|&value| literals[side].get(value as usize) == Some(&true))
        };

        let keys = outlines.each_ref().map(|outline| node_keys(outline, |node| iri_key(outline.iri(node))));
        let left_nodes: FxHashMap<&str, u32> = keys[LEFT].iter().map(String::as_str).zip(0..).collect();
        for (right, key) in (0..).zip(&keys[RIGHT]) {
            let Some(&respelt) = left_nodes.get(key.as_str()) else { continue };
            let same = outlines[LEFT].graph.find_iri(outlines[RIGHT].iri(right)).and_then(|id| outlines[LEFT].node(id));
            let pair = [same.unwrap_or(respelt), right];
            let described = SIDES.map(|side| outlines[side].is_described(pair[side]));
            // Two described spellings of one identifier still need their link written.
            if same.is_some() || described != [true, true] {
                overlap.identical.push(pair);
                SIDES
                    .into_iter()
                    .filter(|&side| !described[side] || described[1 - side])
                    .for_each(|side| overlap.settled[side].push(pair[side]));
            }
            if same.is_none() && described == [true, true] || described[LEFT] != described[RIGHT] {
                let value = lexicon.intern(key, Form::Identifier);
                SIDES.into_iter().for_each(|side| overlap.iri_values[side][pair[side] as usize] = value);
            }
        }
        for side in SIDES {
            for (node, key) in keys[side].iter().enumerate() {
                if let Some(value) = literal_in(1 - side, key, lexicon) {
                    overlap.iri_values[side][node] = value;
                }
            }
        }
        for side in SIDES {
            let is_bare_there = |node: u32| {
                let bare = identifier::bare_keys(&keys[side][node as usize]);
                bare.iter().flatten().any(|key| literal_in(1 - side, key, lexicon).is_some())
            };
            for node in addresses(&outlines[side], is_bare_there) {
                overlap.iri_values[side][node as usize] = lexicon.intern(&keys[side][node as usize], Form::Identifier);
            }
        }
        drop(left_nodes);
        drop(keys);

        let codes = SIDES.map(|side| {
            let is_opaque = |node: u32| interpretations[side].iri_names[node as usize] == NO_VALUE;
            let code = |node: u32| {
                Some(local_name(outlines[side].iri(node)))
                    .filter(|local| is_opaque(node) && local.contains(|c: char| c.is_ascii_digit()))
            };
            node_keys(&outlines[side], |node| code(node).map(normalise).unwrap_or_default())
        });
        let left_codes: FxHashSet<&str> = codes[LEFT].iter().map(String::as_str).collect();
        let common: FxHashSet<&str> =
            codes[RIGHT].iter().map(String::as_str).filter(|code| left_codes.contains(code)).collect();
        for side in SIDES {
            for (node, code) in codes[side].iter().enumerate().filter(|(_, code)| !code.is_empty()) {
                if common.contains(code.as_str()) || literal_in(1 - side, code, lexicon).is_some() {
                    overlap.code_values[side][node] = lexicon.intern(code, Form::Identifier);
                }
            }
        }
        overlap
    }
}

/// The IRIs that a graph only points to, in the namespaces whose identifiers the other graph often gives bare.
fn addresses(outline: &Outline, is_bare_there: impl Fn(u32) -> bool) -> Vec<u32> {
    const SAMPLE: usize = 100;
    let mut namespaces: BTreeMap<&str, Vec<u32>> = BTreeMap::new();
    for node in (0..outline.nodes.len() as u32).filter(|&node| !outline.is_described(node)) {
        namespaces.entry(split(outline.iri(node).trim_end_matches('/')).0).or_default().push(node);
    }
    let is_shared = |nodes: &Vec<u32>| {
        let sample = nodes.iter().step_by(nodes.len() / SAMPLE + 1);
        sample.clone().filter(|&&node| is_bare_there(node)).count() * 10 >= sample.len()
    };
    namespaces.into_values().filter(is_shared).flatten().collect()
}

fn node_keys(outline: &Outline, key: impl Fn(u32) -> String + Sync + Send) -> Vec<String> {
    (0..outline.nodes.len() as u32).into_par_iter().map(key).collect()
}

/// For each value, whether the graph has it as a literal that is not the name of an entity.
pub(super) fn plain_literals(outline: &Outline, interpretation: &Interpretation, values: usize) -> Vec<bool> {
    let mut present = vec![false; values];
    for &(path, object) in outline.statements.items() {
        if outline.graph.is_literal(object) && interpretation.roles[path as usize] == Role::Text {
            let value = interpretation.value_of[object as usize];
            present.get_mut(value as usize).into_iter().for_each(|slot| *slot = true);
        }
    }
    present
}
