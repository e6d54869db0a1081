//! What is an entity, and what is known about it?
//!
//! Everything after this stage works on a [`Description`], whose two sides are indexed by [`LEFT`] and [`RIGHT`].

mod classes;
mod composite;
mod copies;
mod facts;
pub(crate) mod hints;
mod lexicon;
pub(crate) mod naming;
mod outline;
mod overlap;
pub(crate) mod ownerless;
mod paths;
pub(crate) mod property_names;
mod reading;
pub(crate) mod scripts;
mod selection;
mod side;
mod terms;
mod values;
pub(crate) mod whole;

pub(crate) use classes::is_informative;
pub(crate) use copies::{Copies, Distinctions};
pub(crate) use lexicon::Lexicon;
pub(crate) use paths::{Path, PathName, Role, View};
pub(crate) use reading::iri_key;
pub use selection::Selection;
pub(crate) use side::{Edge, Fact, Kind, Side};
pub use terms::EntityKind;
pub(crate) use terms::Sort;
#[cfg(feature = "reconciliation-server")]
pub(crate) use values::Value;

use self::classes::Classes;
use self::lexicon::LexiconBuilder;
use self::outline::Outline;
use self::reading::Reading;
use self::whole::{Key, Layout, Whole};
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
    /// Where the right side is an excerpt, the graph that it is from.
    pub whole: Option<Whole>,
}

/// One graph as the right side, with nothing on the left.
pub(crate) struct Alone {
    pub description: Description,
    /// Without the counts that follow from the description.
    pub layout: Layout,
    /// For each term, whether it folds into its owner.
    pub folded: Vec<bool>,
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

impl Request<'_> {
    /// Also gives the entities that the user chose.
    fn outline(&self, ignored: &[String], layout: Option<&Layout>) -> Result<(Outline, Option<Vec<TermId>>)> {
        let graph = self.graph;
        let mut classes = Classes::of(graph, self.selection.class_properties());
        for (&class, size) in &mut classes.sizes {
            *size = layout.and_then(|layout| layout.members.get(graph.text(class)).copied()).unwrap_or(*size);
        }
        let selected = self.selection.resolve(graph, &classes, self.name)?;
        let ignored = ignored.iter().map(String::as_str).chain([iri::DIFFERENT_FROM]);
        let ignored: Vec<TermId> = ignored.flat_map(|name| graph.find_named(name)).collect();
        let named = self.named.iter().filter_map(|iri| graph.find_iri(iri));
        let wanted: Vec<TermId> = selected.iter().flatten().copied().chain(named).collect();
        Ok((Outline::of(graph, classes, &ignored, &wanted, self.with_schema), selected))
    }
}

impl Alone {
    pub fn new(graph: &Graph, ignored: &[String]) -> Result<Self> {
        let (nothing, selection) = (Graph::from_iter([]), Selection::default());
        let outline = |graph| {
            let request = Request { graph, selection: &selection, name: "", named: Vec::new(), with_schema: true };
            request.outline(ignored, None).map(|(outline, _)| outline)
        };
        let outlines = [outline(&nothing)?, outline(graph)?];
        let mut lexicon = LexiconBuilder::new();
        let readings = outlines.each_ref().map(|outline| Reading::of(outline, None, &mut lexicon));
        let description = Description::of(&outlines, &readings, lexicon, false);
        let [_, outline] = outlines;
        let members = outline.classes.sizes.iter().map(|(&class, &size)| (graph.text(class).to_owned(), size));
        let layout = Layout { members: members.collect(), ..readings[RIGHT].layout(&outline) };
        Ok(Self { description, layout, folded: outline.folded })
    }
}

impl Description {
    pub fn new(
        requests: [Request<'_>; 2],
        ignored: &[String],
        is_reflexive: bool,
        whole: Option<Whole>,
    ) -> Result<Self> {
        if let Some(name) =
            ignored.iter().find(|name| requests.iter().all(|request| request.graph.find_named(name).is_empty()))
        {
            return Err(Error::unknown_property(PropertySetting::Ignored, name));
        }
        let layouts = [None, whole.as_ref().map(|whole| &*whole.layout)];
        let [left, right] = on_both_sides(|side| requests[side].outline(ignored, layouts[side]));
        let ((left, left_selected), (right, right_selected)) = (left?, right?);
        let outlines = [left, right];

        let mut lexicon = LexiconBuilder::new();
        let readings = SIDES.map(|side| Reading::of(&outlines[side], layouts[side], &mut lexicon));
        let mut description = Self { whole, ..Self::of(&outlines, &readings, lexicon, is_reflexive) };
        for (side, ids) in description.sides.iter_mut().zip([left_selected, right_selected]) {
            side.selected = ids.map(|ids| {
                let mut selected = vec![false; side.len()];
                ids.into_iter().filter_map(|id| side.node(id)).for_each(|node| selected[node as usize] = true);
                selected
            });
        }
        Ok(description)
    }

    fn of(outlines: &[Outline; 2], readings: &[Reading; 2], mut lexicon: LexiconBuilder, is_reflexive: bool) -> Self {
        let literals = SIDES.map(|side| overlap::plain_literals(&outlines[side], &readings[side], lexicon.len()));
        let overlap = overlap::Overlap::of(outlines, readings, &mut lexicon, is_reflexive);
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
        for side in SIDES {
            overlap.settled[side].iter().for_each(|&node| sides[side].is_candidate[node as usize] = false);
            sides[side].languages.clone_from(&languages);
        }
        Self { sides, lexicon: lexicon.finish(), identical: overlap.identical, is_reflexive, whole: None }
    }

    /// Where the right side is an excerpt, how many entities of its whole graph have this. Otherwise 0.
    pub fn holders_in_whole(&self, key: impl FnOnce() -> Key) -> u32 {
        self.whole.as_ref().map_or(0, |whole| whole.census.holders(key()))
    }

    /// The same for both sides.
    pub fn holders_in_both(&self, key: Key) -> [u32; 2] {
        let on_left = self.whole.as_ref().and_then(|whole| whole.census.holders_on_left(key));
        [on_left.unwrap_or(0), self.holders_in_whole(|| key)]
    }

    /// Whether both sides are parts of larger graphs. Then their edges are counted too.
    pub fn is_partition(&self) -> bool {
        self.whole.as_ref().is_some_and(|whole| whole.census.holders_on_left(0).is_some())
    }

    /// How many entities of the right graph are not in its excerpt.
    pub fn left_out(&self) -> usize {
        self.whole.as_ref().map_or(0, |whole| whole.layout.entities.saturating_sub(self.sides[RIGHT].len()))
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
