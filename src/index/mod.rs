//! What is an entity, and what is known about it?
//!
//! Everything after this stage works on a [`Description`], whose two sides are indexed by [`LEFT`] and [`RIGHT`].

mod classes;
mod composite;
mod copies;
mod facts;
pub(crate) mod hints;
mod lexicon;
mod outline;
mod overlap;
pub(crate) mod ownerless;
mod paths;
pub(crate) mod property_names;
mod reading;
mod selection;
mod side;
mod terms;

pub(crate) use classes::is_informative;
pub(crate) use copies::{Copies, Distinctions};
pub(crate) use lexicon::Lexicon;
pub(crate) use paths::{Path, Role, View};
pub use selection::Selection;
pub(crate) use side::{Edge, Fact, Kind, Side};
pub use terms::EntityKind;
pub(crate) use terms::Sort;

use self::classes::Classes;
use self::lexicon::LexiconBuilder;
use self::outline::Outline;
use self::reading::Reading;
pub(crate) use crate::pair::{LEFT, Pair, RIGHT, SIDES, on_both_sides, pair};
use crate::store::{Graph, TermId, iri};
use crate::{Error, PropertySetting, Result};

pub(crate) struct Description {
    pub sides: [Side; 2],
    pub lexicon: Lexicon,
    /// Pairs that are one IRI. They are evidence for their neighbours, and never output. Sorted by right node.
    pub identical: Vec<Pair>,
    /// Whether both sides are one graph, whose duplicates are sought.
    pub is_reflexive: bool,
}

/// One graph, and what the user asked of it.
pub(crate) struct Request<'a> {
    pub graph: &'a Graph,
    pub selection: &'a Selection,
    /// "source" or "target", for messages.
    pub name: &'a str,
    /// IRIs that the user's own links name, which must be entities.
    pub named: Vec<&'a str>,
    /// Whether properties, and classes with instances, are to be linked too.
    pub with_schema: bool,
}

impl Description {
    pub fn new(requests: [Request<'_>; 2], ignored: &[String], is_reflexive: bool) -> Result<Self> {
        if let Some(name) =
            ignored.iter().find(|name| requests.iter().all(|request| request.graph.find_named(name).is_empty()))
        {
            return Err(Error::unknown_property(PropertySetting::Ignored, name));
        }
        let outline = |request: &Request<'_>| -> Result<_> {
            let graph = request.graph;
            let classes = Classes::of(graph, request.selection.class_properties());
            let selected = request.selection.resolve(graph, &classes, request.name)?;
            let ignored = ignored.iter().map(String::as_str).chain([iri::DIFFERENT_FROM]);
            let ignored: Vec<TermId> = ignored.flat_map(|name| graph.find_named(name)).collect();
            let named = request.named.iter().filter_map(|iri| graph.find_iri(iri));
            let wanted: Vec<TermId> = selected.iter().flatten().copied().chain(named).collect();
            Ok((Outline::of(graph, classes, &ignored, &wanted, request.with_schema), selected))
        };
        let (left, right) = rayon::join(|| outline(&requests[LEFT]), || outline(&requests[RIGHT]));
        let ((left, left_selected), (right, right_selected)) = (left?, right?);
        let outlines = [left, right];

        let mut lexicon = LexiconBuilder::new();
        let readings = outlines.each_ref().map(|outline| Reading::of(outline, &mut lexicon));
        let literals = SIDES.map(|side| overlap::plain_literals(&outlines[side], &readings[side], lexicon.len()));
        let overlap = overlap::Overlap::of(&outlines, &readings, &mut lexicon, is_reflexive);
        let mut sides = SIDES.map(|side| {
            let shared = facts::Shared {
                literal_there: &literals[1 - side],
                iri_values: overlap.iri_values[side].clone(),
                code_values: overlap.code_values[side].clone(),
                is_flat_there: outlines[1 - side].is_flat(),
                compare_initials: readings.iter().any(|reading| reading.abbreviates_names),
            };
            facts::side(&outlines[side], &readings[side], &shared, &mut lexicon)
        });
        let languages = terms::common_languages(sides.each_ref().map(Side::name_languages));
        for (side, selected) in SIDES.into_iter().zip([left_selected, right_selected]) {
            overlap.settled[side].iter().for_each(|&node| sides[side].is_candidate[node as usize] = false);
            sides[side].languages.clone_from(&languages);
            sides[side].selected = selected.map(|ids| {
                let mut selected = vec![false; sides[side].len()];
                ids.into_iter()
                    .filter_map(|id| outlines[side].node(id))
                    .for_each(|node| selected[node as usize] = true);
                selected
            });
        }
        Ok(Self { sides, lexicon: lexicon.finish(), identical: overlap.identical, is_reflexive })
    }

    pub fn kinds(&self, pair: Pair) -> [Kind; 2] {
        SIDES.map(|side| self.sides[side].kinds[pair[side] as usize])
    }

    /// Whether both are terms of a vocabulary. A vocabulary may well model some of its terms as individuals.
    pub fn are_terms(&self, pair: Pair) -> bool {
        let sorts = SIDES.map(|side| self.sides[side].sorts[pair[side] as usize]);
        sorts.iter().all(|sort| sort.is_term()) || sorts.contains(&Sort::BareClass)
    }

    /// How many IRIs two different graphs both use.
    pub fn shared_iris(&self) -> usize {
        if self.is_reflexive { 0 } else { self.identical.len() }
    }

    pub fn has_edges(&self) -> bool {
        self.sides.iter().all(|side| !side.edges.items().is_empty())
    }
}
