//! One graph as things with their statements, before any value is parsed.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::classes::Classes;
use super::fold::{Folder, OwnedPart, Ownership};
use super::hints::{Hint, covered_in, hint};
use super::parts::{Anatomy, Nodes, Overruled, PartClass, Rules, learn};
use super::route::{Route, Step};
use super::terms::{Sort, is_own_term};
use crate::store::{Graph, Rows, TermId};

/// A route with one value is taken to be constant from this many uses up.
const MIN_CONSTANT_USES: usize = 10;

pub(crate) const NO_NODE: u32 = u32::MAX;
pub(super) const NO_PATH: u32 = u32::MAX;

/// What each IRI of a graph is, as far as that is known before its parts are.
pub(super) struct Census<'a> {
    pub nodes: Nodes<'a>,
    pub classes: Classes,
    /// For each IRI.
    sorts: Vec<Sort>,
    /// For each term, whether it is an entity or a part of one. The others are vocabulary and provenance.
    is_data: Vec<bool>,
}

impl<'a> Census<'a> {
    /// Properties, and classes with instances, are entities only `with_schema`.
    pub fn of(graph: &'a Graph, classes: Classes, is_a: &str, with_schema: bool) -> Self {
        let nodes = Nodes::of(graph, is_a);
        let sorts: Vec<Sort> = graph.iris().map(|id| Sort::of(graph, &classes, id, nodes.is_property(id))).collect();
        // What only provenance leads to is about a record, and no entity.
        let mut is_provenance: Vec<Option<bool>> = vec![None; graph.term_count()];
        let provenance = covered_in(graph, Hint::Provenance);
        for &[_, predicate, object] in graph.triples() {
            *is_provenance[object as usize].get_or_insert(true) &= provenance.contains(&predicate);
        }
        let is_name = |triple: &[TermId; 3]| hint(graph.text(triple[1])) == Some(Hint::Name);
        let vocabulary: FxHashSet<TermId> = covered_in(graph, Hint::Vocabulary).into_iter().collect();
        let mut is_data = vec![false; graph.term_count()];
        for (id, sort) in graph.iris().zip(&sorts) {
            let is_vocabulary = (is_provenance[id as usize] == Some(true) && !graph.about(id).iter().any(is_name))
                || classes.of_member(id).any(|class| vocabulary.contains(&class))
                || (graph.about(id).is_empty() && hint(graph.text(id)).is_some());
            is_data[id as usize] = !is_vocabulary && (!sort.is_schema() || (with_schema && is_own_term(graph, id)));
        }
        for id in graph.iris().end..graph.term_count() as TermId {
            is_data[id as usize] = !vocabulary.contains(&nodes.class(id));
        }
        Self { nodes, classes, sorts, is_data }
    }

    fn sort(&self, id: TermId) -> Sort {
        self.sorts[(id - self.nodes.graph.iris().start) as usize]
    }

    /// The terms of a vocabulary are always things, and an IRI that the graph only points to has nothing to fold.
    fn may_be_part(&self, id: TermId) -> bool {
        let graph = self.nodes.graph;
        self.is_data[id as usize]
            && (graph.is_blank(id) || (self.sort(id) == Sort::Individual && !graph.about(id).is_empty()))
    }

    pub fn anatomy(&self, overruled: Overruled<'_>) -> Anatomy {
        learn(&self.nodes, &|id| self.may_be_part(id), overruled)
    }

    /// The `things` are no parts, whatever the `anatomy` says.
    pub fn ownership<'b>(&'b self, anatomy: &'b Anatomy, things: &FxHashSet<TermId>) -> Ownership<'b> {
        Ownership::new(&self.nodes, Rules::new(anatomy, &self.nodes), &|id| {
            self.may_be_part(id) && !things.contains(&id)
        })
    }
}

/// The parts of a graph that have IRIs.
#[derive(Default, Clone)]
pub(crate) struct Parts {
    /// Sorted by their owners.
    pub all: Vec<OwnedPart>,
    /// The places in `all`, in the order of the parts' IRIs.
    by_id: Vec<u32>,
    /// The steps to a part, by [`OwnedPart::route`].
    pub routes: Vec<Vec<Step>>,
}

impl Parts {
    /// A shared value may have been reached by several routes. The first counts.
    fn new(mut all: Vec<OwnedPart>, routes: Vec<Vec<Step>>) -> Self {
        all.sort_by_key(|part| (part.owner, part.id));
        all.dedup_by_key(|part| part.id);
        let mut by_id = Vec::from_iter(0..all.len() as u32);
        by_id.sort_unstable_by_key(|&at| all[at as usize].id);
        Self { all, by_id, routes }
    }

    pub fn find(&self, id: TermId) -> Option<&OwnedPart> {
        let at = self.by_id.binary_search_by_key(&id, |&at| self.all[at as usize].id).ok()?;
        Some(&self.all[self.by_id[at] as usize])
    }

    pub fn of_owner(&self, owner: TermId) -> &[OwnedPart] {
        let rest = &self.all[self.all.partition_point(|part| part.owner < owner)..];
        &rest[..rest.partition_point(|part| part.owner == owner)]
    }

    /// Largest first.
    pub fn classes(&self) -> Vec<PartClass> {
        let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
        for step in self.all.iter().filter_map(|part| self.routes[part.route as usize].last()) {
            *counts.entry(step.class.as_deref().unwrap_or(&step.property)).or_default() += 1;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable_by_key(|&(iri, nodes)| (std::cmp::Reverse(nodes), iri));
        counts.into_iter().map(|(iri, nodes)| PartClass { iri: iri.to_owned(), nodes }).collect()
    }
}

pub(crate) struct Outline {
    pub graph: Graph,
    pub classes: Classes,
    /// The entities' IRIs, in sorted order. A node is an index into this.
    pub nodes: Vec<TermId>,
    node_of: Vec<u32>,
    /// For each term, whether it is a part.
    pub is_part: Vec<bool>,
    pub parts: Parts,
    pub sorts: Vec<Sort>,
    /// Sorted by their steps. The first has none.
    pub routes: Vec<Arc<Route>>,
    /// For each node, the route and the object of each of its statements. Sorted.
    pub statements: Rows<(u32, TermId)>,
    /// The names of the ignored properties that some route involved.
    pub ignored: Vec<String>,
}

impl Outline {
    /// Routes that involve an `ignored` property are left out. The `wanted` IRIs are entities, even if they are vocabulary.
    pub(super) fn of(census: &Census<'_>, ownership: &Ownership<'_>, ignored: &[String], wanted: &[TermId]) -> Self {
        let graph = census.nodes.graph;
        let mut is_node = census.is_data.clone();
        wanted.iter().for_each(|&id| is_node[id as usize] = true);
        let nodes = Vec::from_iter(graph.iris().filter(|&id| is_node[id as usize] && !ownership.is_part[id as usize]));
        let mut node_of = vec![NO_NODE; graph.term_count()];
        (0..).zip(&nodes).for_each(|(node, &id)| node_of[id as usize] = node);

        let (mut folder, mut statements) = (Folder::new(ownership), Rows::default());
        nodes.iter().for_each(|&id| statements.push(folder.fold(id)));
        let met = Vec::from_iter(folder.routes());
        let (routes, ranks) = used_routes(graph, &met, statements.items());
        let involved = |name: &&String| routes.iter().any(|route| route.involves(name));
        let found = ignored.iter().filter(involved).cloned().collect();
        let is_kept = Vec::from_iter(routes.iter().map(|route| !ignored.iter().any(|name| route.involves(name))));
        statements.shorten(|row| {
            let rank = |route: u32| Some(ranks[route as usize]).filter(|&rank| is_kept[rank as usize]);
            row.iter_mut().for_each(|statement| statement.0 = rank(statement.0).unwrap_or(NO_PATH));
            row.sort_unstable();
            row.partition_point(|statement| statement.0 != NO_PATH)
        });
        Self {
            graph: graph.clone(),
            classes: census.classes.clone(),
            sorts: nodes.iter().map(|&id| census.sort(id)).collect(),
            nodes,
            node_of,
            is_part: ownership.is_part.clone(),
            parts: Parts::new(folder.parts, met),
            routes: routes.into_iter().map(Arc::new).collect(),
            statements,
            ignored: found,
        }
    }

    pub fn iri(&self, node: u32) -> &str {
        self.graph.text(self.nodes[node as usize])
    }

    pub fn node(&self, id: TermId) -> Option<u32> {
        Some(self.node_of[id as usize]).filter(|&node| node != NO_NODE)
    }

    pub fn find_path(&self, steps: &[Step]) -> Option<u32> {
        self.routes.binary_search_by(|route| route.steps[..].cmp(steps)).ok().map(|path| path as u32)
    }

    /// Whether the graph says something about `node`, and does not only point to it.
    pub fn is_described(&self, node: u32) -> bool {
        !self.graph.about(self.nodes[node as usize]).is_empty() || !self.statements[node].is_empty()
    }
}

/// The routes that the `statements` use, in sorted order, and the place among them of each route that was `met`.
///
/// The order in which routes are met depends on the labels of blank nodes, so it must not last.
fn used_routes(graph: &Graph, met: &[Vec<Step>], statements: &[(u32, TermId)]) -> (Vec<Route>, Vec<u32>) {
    // For each route, how often it is used, and its object if that is always the same.
    let mut uses: Vec<(usize, Option<TermId>)> = vec![(0, None); met.len()];
    for &(route, object) in statements {
        let (count, only) = &mut uses[route as usize];
        *only = Some(object).filter(|_| *count == 0 || *only == Some(object));
        *count += 1;
    }
    let mut used = Vec::from_iter((0..met.len()).filter(|&route| route == 0 || uses[route].0 > 0));
    used.sort_by_key(|&route| &met[route]);
    let mut ranks = vec![NO_PATH; met.len()];
    (0..).zip(&used).for_each(|(rank, &route)| ranks[route] = rank);
    let has_one_value = |route: usize| uses[route].0 >= MIN_CONSTANT_USES && uses[route].1.is_some();
    (Route::all(graph, used.iter().map(|&route| (met[route].clone(), has_one_value(route))).collect()), ranks)
}
