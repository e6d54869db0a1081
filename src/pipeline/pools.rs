//! Which of many graphs are so alike that they are searched for duplicates as one.
//!
//! Linking each two of 50 graphs takes 1,225 runs. Where they say the same things in the same way, as the catalogues of
//! a library's branches do, one run on their union may find the same clusters. `pool_trial` checks that it did.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Linking;
use crate::records::Side;
use crate::resolve::clusters::Clusters;
use crate::store::{TermId, iri};
use crate::{Cardinality, Graph, Selection, Settings};

/// Fewer graphs are linked in pairs, as a pool and its trial would save little.
const MIN_POOLED: usize = 20;
/// Two graphs have one vocabulary if this share of their triples could be matched up by property.
const MIN_SHARED: f32 = 0.8;

/// What each property and class of a graph goes by in a pool.
///
/// Exports of one database schema often differ only in their namespace. So a term goes by its local name, if that is
/// made of words and no other term of the graph has it. Otherwise it goes by its IRI, and so does one that the graph defines.
fn vocabulary<'a>(graph: &'a Graph, settings: &Settings) -> FxHashMap<TermId, &'a str> {
    let classes = graph.scan(iri::RDF_TYPE).map(|(_, class)| class).filter(|class| graph.iris().contains(class));
    let terms = graph.triples().iter().map(|triple| triple[1]).chain(classes);
    let mut names = FxHashMap::from_iter(terms.map(|term| (term, "")));
    let mut uses = FxHashMap::default();
    names.keys().for_each(|&term| *uses.entry(iri::local_name(graph.text(term))).or_insert(0) += 1);
    // A rule may name a property by its IRI, which must then stay.
    let has_rules = !settings.must_match.is_empty()
        || !settings.ignored_properties.is_empty()
        || settings.hints.fields().next().is_some();
    for (&term, name) in &mut names {
        let local = iri::local_name(graph.text(term));
        let is_words = local.len() > 1 && local.chars().all(|letter| letter.is_alphabetic() || "_-".contains(letter));
        let goes_by_name = is_words && uses[local] == 1 && graph.about(term).is_empty() && !has_rules;
        *name = if goes_by_name { local } else { graph.text(term) };
    }
    names
}

/// The union of a pool's graphs. Terms that go by one name get the IRI that most of the graphs have for it.
pub(super) fn union(graphs: &[&Graph], settings: &Settings) -> Graph {
    let mut spellings: BTreeMap<&str, BTreeMap<&str, usize>> = BTreeMap::new();
    for graph in graphs {
        for (term, name) in vocabulary(graph, settings) {
            *spellings.entry(name).or_default().entry(graph.text(term)).or_default() += 1;
        }
    }
    let (union, mut renamed) = (Graph::union(graphs.iter().copied()), FxHashMap::default());
    for iris in spellings.values() {
        let Some((&commonest, _)) = iris.iter().max_by_key(|(_, graphs)| **graphs) else { continue };
        let others = iris.keys().filter(|&&iri| iri != commonest).filter_map(|iri| union.find_iri(iri));
        renamed.extend(others.map(|term| (term, commonest.to_owned())));
    }
    union.renamed(&renamed)
}

/// What decides whether a graph may be pooled with another.
struct Profile<'a> {
    /// The share of its triples that each property has, by its name in the [`vocabulary`].
    properties: BTreeMap<&'a str, f32>,
    language: Option<&'a String>,
    /// How its entities are chosen, but for a list of them.
    selection: String,
    /// The terms of one vocabulary are taken to differ, so vocabularies are never pooled.
    is_of_terms: bool,
}

impl<'a> Profile<'a> {
    fn of(side: &'a Side, selection: &Selection, settings: &Settings) -> Self {
        let (names, mut counts) = (vocabulary(&side.graph, settings), BTreeMap::new());
        side.graph.triples().iter().for_each(|triple| *counts.entry(triple[1]).or_insert(0_usize) += 1);
        let share = |(property, count)| (names[&property], count as f32 / side.graph.len() as f32);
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
pub(super) fn pools(graphs: &[(&Linking, &Selection)], settings: &Settings) -> Vec<Vec<usize>> {
    // A pool has several records of one thing, which a stated cardinality would forbid.
    if graphs.len() < MIN_POOLED || settings.cardinality != Cardinality::Auto {
        return (0..graphs.len()).map(|graph| vec![graph]).collect();
    }
    let profile = |&(linking, selection): &(_, _)| Profile::of(Linking::sides(linking)[0], selection, settings);
    let profiles = Vec::from_iter(graphs.iter().map(profile));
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
