//! Outlines the two graphs as the user asked: with their choice of entities, and their word on what is a part.

use rustc_hash::FxHashSet;

use super::classes::Classes;
use super::fold::Ownership;
use super::layout::Layout;
use super::outline::{Census, Outline};
use super::parts::{Anatomy, Overruled};
use super::selection::Selection;
use crate::pair::{LEFT, RIGHT, SIDES, on_both_sides};
use crate::store::{Graph, TermId, iri};
use crate::{Error, PropertySetting, Result};

/// One graph, and what the user asked of it.
pub(crate) struct Request<'a> {
    pub graph: &'a Graph,
    pub selection: &'a Selection,
    /// "source" or "target", for messages.
    pub name: &'a str,
    /// IRIs that must be entities, as they are in the whole graph that this one is cut from.
    pub entities: Vec<&'a str>,
    /// Whether properties, and classes with instances, are to be linked too.
    pub with_schema: bool,
    /// Whether the links of parts follow those of their owners. If not, parts that the user chose are read as things.
    pub do_parts_follow: bool,
    /// How its parts hang on its things, where that was learnt from more than this graph.
    pub anatomy: Option<&'a Anatomy>,
}

impl<'a> Request<'a> {
    pub fn of(graph: &'a Graph, selection: &'a Selection) -> Self {
        Self {
            graph,
            selection,
            name: "graph",
            entities: Vec::new(),
            with_schema: true,
            do_parts_follow: false,
            anatomy: None,
        }
    }

    /// A graph whose records were flattened before, so that it has no parts left.
    pub fn flattened(graph: &'a Graph, selection: &'a Selection) -> Self {
        static NO_PARTS: Anatomy = Anatomy { attachments: Vec::new() };
        Self { anatomy: Some(&NO_PARTS), ..Self::of(graph, selection) }
    }

    /// An excerpt takes the sizes of its classes from the `layout` of its whole graph.
    fn study(&self, layout: Option<&Layout>, complete: Option<&[TermId]>) -> Result<Study<'a>> {
        let (graph, selection) = (self.graph, self.selection);
        let mut classes = Classes::of(graph, selection.class_properties());
        for (&class, size) in &mut classes.sizes {
            *size = layout.and_then(|layout| layout.members.get(graph.text(class)).copied()).unwrap_or(*size);
        }
        let chosen = selection.resolve(graph, &classes, self.name)?;
        let mut census = Census::of(graph, classes, selection.class_properties()[0], self.with_schema);
        census.nodes.complete = complete.map(|ids| ids.iter().copied().collect());
        let overruled = Overruled { things: &selection.things, parts: &selection.parts };
        let anatomy = self.anatomy.map_or_else(|| census.anatomy(overruled), Anatomy::clone);
        Ok(Study { census, anatomy, chosen })
    }

    /// How the graph's parts hang on its things. Of a sample, only the `complete` nodes are judged.
    pub fn anatomy(&self, complete: Option<&[TermId]>) -> Result<Anatomy> {
        Ok(self.study(None, complete)?.anatomy)
    }

    /// The graph by itself.
    pub fn outline(self) -> Result<Outline> {
        let (nothing, all) = (Graph::from_iter([]), Selection::default());
        let ([_, outline], _) = outlines(&[Request::of(&nothing, &all), self], &[], &[], None)?;
        Ok(outline)
    }
}

/// What one graph shows before the other is consulted.
struct Study<'a> {
    census: Census<'a>,
    anatomy: Anatomy,
    /// The IRIs that the user chose, if they chose any.
    chosen: Option<Vec<TermId>>,
}

impl Study<'_> {
    fn find(&self, iri: &str) -> Option<TermId> {
        self.census.nodes.graph.find_iri(iri)
    }

    /// The last parts of the IRIs of the classes of some nodes.
    fn class_names(&self, ids: impl Iterator<Item = TermId>) -> FxHashSet<String> {
        let nodes = &self.census.nodes;
        let classes = FxHashSet::from_iter(ids.filter_map(|id| self.census.classes.main(id)));
        classes.into_iter().map(|class| iri::local_name(nodes.graph.text(class)).to_lowercase()).collect()
    }
}

/// The parts of one `side` that must be read as things, because the user wants them linked with things of the other.
///
/// Where the other graph has them as parts too, they stay parts, and their links follow those of their owners.
fn parts_wanted_as_things(
    studies: [&Study<'_>; 2],
    owned: [&Ownership<'_>; 2],
    links: &[[&str; 2]],
    side: usize,
    do_parts_follow: bool,
) -> FxHashSet<TermId> {
    let is_part = |side: usize, id: TermId| owned[side].is_part[id as usize];
    let chosen_parts =
        |side: usize| studies[side].chosen.iter().flatten().copied().filter(move |&id| is_part(side, id));
    let (own, other) = (studies[side], studies[1 - side]);
    let mut things = FxHashSet::from_iter(chosen_parts(side));
    if do_parts_follow && !things.is_empty() {
        let parts_there = other.census.nodes.graph.iris().filter(|&id| is_part(1 - side, id));
        let have_counterparts = match other.chosen {
            Some(_) => chosen_parts(1 - side).next().is_some(),
            None => !own.class_names(chosen_parts(side)).is_disjoint(&other.class_names(parts_there)),
        };
        things.retain(|_| !have_counterparts);
    }
    for [here, there] in links.iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
        let is_thing_there = || other.find(there).is_some_and(|id| !is_part(1 - side, id));
        things.extend(own.find(here).filter(|&id| is_part(side, id) && is_thing_there()));
    }
    things
}

/// The outline of each graph, and the IRIs that the user chose in it, if any.
pub(super) type Outlined = ([Outline; 2], [Option<Vec<TermId>>; 2]);

/// `layout` is that of the whole graph, where the right side is an excerpt.
pub(super) fn outlines(
    requests: &[Request<'_>; 2],
    links: &[[&str; 2]],
    ignored: &[String],
    layout: Option<&Layout>,
) -> Result<Outlined> {
    let [left, right] = on_both_sides(|side| requests[side].study(layout.filter(|_| side == RIGHT), None));
    let studies = [left?, right?];
    let ignored_too = [ignored, &[iri::DIFFERENT_FROM.to_owned()]].concat();
    let owned = on_both_sides(|side| studies[side].census.ownership(&studies[side].anatomy, &FxHashSet::default()));
    let outlines = on_both_sides(|side| {
        let (study, request) = (&studies[side], &requests[side]);
        let things = parts_wanted_as_things(studies.each_ref(), owned.each_ref(), links, side, request.do_parts_follow);
        let again = (!things.is_empty()).then(|| study.census.ownership(&study.anatomy, &things));
        let named = request.entities.iter().chain(links.iter().flatten()).filter_map(|iri| study.find(iri));
        let wanted = Vec::from_iter(study.chosen.iter().flatten().copied().chain(named));
        Outline::of(&study.census, again.as_ref().unwrap_or(&owned[side]), &ignored_too, &wanted)
    });
    drop(owned);
    let is_known = |name: &String, side: usize| {
        outlines[side].ignored.contains(name) || !requests[side].graph.find_named(name).is_empty()
    };
    if let Some(name) = ignored.iter().find(|name| !is_known(name, LEFT) && !is_known(name, RIGHT)) {
        return Err(Error::unknown_property(PropertySetting::Ignored, name));
    }
    for side in SIDES {
        requests[side].selection.check_overruled(
            &outlines[side].graph,
            &outlines[side].parts.classes(),
            requests[side].name,
        )?;
    }
    Ok((outlines, studies.map(|study| study.chosen)))
}
