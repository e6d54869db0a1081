//! Decides which IRIs of one graph are entities, and folds blank and value nodes into their owners.

use rustc_hash::{FxHashMap, FxHashSet};

use super::classes::Classes;
use super::hints::{Hint, covered_in, hint};
use super::terms::{Sort, is_own_term};
use crate::store::iri::RDF_TYPE;
use crate::store::{Graph, Rows, TermId};

/// Property paths through folded nodes are followed for this many steps.
const MAX_PATH_STEPS: usize = 4;
/// Of the blank nodes that more triples than this point to, an entity reads only so much. Else a blank node that lists
/// its members, who point back, would cost quadratic time and memory.
const MAX_OWNERS: u8 = 3;
const MAX_SHARED_TRIPLES: usize = 100;
const LIST_STEPS: [&str; 2] =
    ["http://www.w3.org/1999/02/22-rdf-syntax-ns#first", "http://www.w3.org/1999/02/22-rdf-syntax-ns#rest"];
const CONTAINER_STEP: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#_";

pub(crate) const NO_NODE: u32 = u32::MAX;
pub(super) const NO_PATH: u32 = u32::MAX;

pub(crate) struct Outline {
    pub graph: Graph,
    pub classes: Classes,
    /// The entities' IRIs, in sorted order. A node is an index into this.
    pub nodes: Vec<TermId>,
    pub node_of: Vec<u32>,
    /// For each term, whether it folds into its owner.
    pub folded: Vec<bool>,
    pub sorts: Vec<Sort>,
    /// Sequences of predicates, in sorted order.
    pub paths: Vec<Vec<TermId>>,
    /// For each node, the sorted `(path, object)` of what it says.
    pub statements: Rows<(u32, TermId)>,
}

impl Outline {
    /// `ignored` predicates are left out. `wanted` IRIs are entities, whatever they look like. Properties, and
    /// classes with instances, are entities only `with_schema`.
    pub fn of(graph: &Graph, classes: Classes, ignored: &[TermId], wanted: &[TermId], with_schema: bool) -> Self {
        let mut is_predicate = vec![false; graph.term_count()];
        let mut incoming = vec![0_u8; graph.term_count()];
        for &[_, predicate, object] in graph.triples() {
            is_predicate[predicate as usize] = true;
            incoming[object as usize] = incoming[object as usize].saturating_add(1);
        }
        let sorts: Vec<Sort> =
            graph.iris().map(|id| Sort::of(graph, &classes, id, is_predicate[id as usize])).collect();
        let sort = |id: TermId| sorts[(id - graph.iris().start) as usize];
        let (mut is_node, mut folded) = roles(graph, &classes, &incoming, &sort, with_schema);
        for &id in wanted {
            (is_node[id as usize], folded[id as usize]) = (true, false);
        }
        let nodes: Vec<TermId> = graph.iris().filter(|&id| is_node[id as usize]).collect();
        let mut node_of = vec![NO_NODE; graph.term_count()];
        (0..).zip(&nodes).for_each(|(node, &id)| node_of[id as usize] = node);

        let mut folder = Folder::new(graph, &folded, &incoming, ignored);
        let mut statements = Rows::default();
        for &id in &nodes {
            statements.push(folder.fold(id));
        }
        // Paths were numbered in the order met, which depends on the labels of blank nodes.
        let mut paths: Vec<(Vec<TermId>, usize)> = folder.paths.into_iter().zip(0..).collect();
        paths.sort_unstable();
        let mut ranks = vec![0; paths.len()];
        (0..).zip(&paths).for_each(|(rank, &(_, met))| ranks[met] = rank);
        statements.for_each_mut(|row| {
            row.iter_mut().for_each(|statement| statement.0 = ranks[statement.0 as usize]);
            row.sort_unstable();
        });
        let paths = paths.into_iter().map(|(steps, _)| steps).collect();
        let sorts = nodes.iter().map(|&id| sort(id)).collect();
        Self { graph: graph.clone(), classes, nodes, node_of, folded, sorts, paths, statements }
    }

    pub fn iri(&self, node: u32) -> &str {
        self.graph.text(self.nodes[node as usize])
    }

    pub fn node(&self, id: TermId) -> Option<u32> {
        Some(self.node_of[id as usize]).filter(|&node| node != NO_NODE)
    }

    pub fn find_path(&self, steps: &[String]) -> Option<u32> {
        let steps: Vec<TermId> = steps.iter().map(|step| self.graph.find_iri(step)).collect::<Option<_>>()?;
        self.paths.binary_search(&steps).ok().map(|path| path as u32)
    }

    pub fn is_flat(&self) -> bool {
        let neighbours = self.statements.items().iter().filter_map(|&(_, object)| self.node(object));
        neighbours.filter(|&node| !self.sorts[node as usize].is_schema()).count() * 20 < self.nodes.len()
    }

    /// Whether the graph says something about `node`, and does not only point to it.
    pub fn is_described(&self, node: u32) -> bool {
        !self.graph.about(self.nodes[node as usize]).is_empty()
    }
}

/// For each term, whether it is an entity and whether it folds into its owner.
fn roles(
    graph: &Graph,
    classes: &Classes,
    incoming: &[u8],
    sort: &dyn Fn(TermId) -> Sort,
    with_schema: bool,
) -> (Vec<bool>, Vec<bool>) {
    let rdf_type = graph.find_iri(RDF_TYPE);
    // What only provenance leads to is about a record, and no entity.
    let mut is_provenance: Vec<Option<bool>> = vec![None; graph.term_count()];
    let provenance = covered_in(graph, Hint::Provenance);
    for &[_, predicate, object] in graph.triples() {
        *is_provenance[object as usize].get_or_insert(true) &= provenance.contains(&predicate);
    }
    let is_typed = |id: TermId| graph.objects(id, rdf_type).next().is_some();
    let is_value_like = |id: TermId| {
        let about = graph.about(id);
        incoming[id as usize] == 1 && !about.is_empty() && about.iter().all(|triple| graph.is_literal(triple[2]))
    };
    let is_coordinate = |triple: &&[TermId; 3]| hint(graph.text(triple[1])) == Some(Hint::Coordinate);
    // `town#here` is a part of `town`, and stays a mere point even if it says which other point it lies in.
    let is_fragment =
        |id: TermId| graph.text(id).split_once('#').is_some_and(|(whole, _)| graph.find_iri(whole).is_some());
    let is_point = |id: TermId| {
        let said = || graph.about(id).iter().filter(|triple| Some(triple[1]) != rdf_type);
        incoming[id as usize] > 0
            && said().any(|triple| is_coordinate(&triple))
            && said().all(|triple| is_coordinate(&triple) || (!graph.is_literal(triple[2]) && is_fragment(id)))
    };
    let is_name = |triple: &[TermId; 3]| hint(graph.text(triple[1])) == Some(Hint::Name);
    let owners = || graph.iris().filter(|&id| !graph.about(id).is_empty() && !is_value_like(id));
    let types_its_entities = owners().filter(|&id| is_typed(id)).count() * 2 > owners().count();
    let vocabulary: FxHashSet<TermId> =
        classes.sizes.keys().copied().filter(|&class| hint(graph.text(class)) == Some(Hint::Vocabulary)).collect();

    let mut is_node = vec![false; graph.term_count()];
    let mut folded: Vec<bool> = (0..graph.term_count() as TermId).map(|id| graph.is_blank(id)).collect();
    for id in graph.iris() {
        let is_vocabulary = (is_provenance[id as usize] == Some(true) && !graph.about(id).iter().any(is_name))
            || classes.of_member(id).any(|class| vocabulary.contains(&class))
            || (graph.about(id).is_empty() && hint(graph.text(id)).is_some());
        if sort(id).is_schema() {
            is_node[id as usize] = with_schema && !is_vocabulary && is_own_term(graph, id);
            continue;
        }
        folded[id as usize] = !is_vocabulary && (types_its_entities && is_value_like(id) || is_point(id));
        is_node[id as usize] = !is_vocabulary && !folded[id as usize];
    }
    (is_node, folded)
}

struct Folder<'a> {
    graph: &'a Graph,
    folded: &'a [bool],
    incoming: &'a [u8],
    ignored: &'a [TermId],
    /// Steps within lists and containers, which add nothing to a path.
    silent: FxHashSet<TermId>,
    paths: Vec<Vec<TermId>>,
    extensions: FxHashMap<(u32, TermId), u32>,
}

impl<'a> Folder<'a> {
    const EMPTY_PATH: u32 = 0;

    fn new(graph: &'a Graph, folded: &'a [bool], incoming: &'a [u8], ignored: &'a [TermId]) -> Self {
        let is_silent = |iri: &str| LIST_STEPS.contains(&iri) || iri.starts_with(CONTAINER_STEP);
        let silent = graph.iris().filter(|&id| is_silent(graph.text(id))).collect();
        Self { graph, folded, incoming, ignored, silent, paths: vec![Vec::new()], extensions: FxHashMap::default() }
    }

    fn extend(&mut self, path: u32, predicate: TermId) -> u32 {
        if path != Self::EMPTY_PATH && self.silent.contains(&predicate) {
            return path;
        }
        *self.extensions.entry((path, predicate)).or_insert_with(|| {
            self.paths.push([&self.paths[path as usize][..], &[predicate]].concat());
            self.paths.len() as u32 - 1
        })
    }

    /// Reads level by level, and stops only between levels, so the result does not depend on blank node labels.
    fn fold(&mut self, owner: TermId) -> Vec<(u32, TermId)> {
        let graph = self.graph;
        let mut statements = Vec::with_capacity(graph.about(owner).len());
        let mut seen = FxHashSet::default();
        let (mut level, mut shared_triples) =
            (vec![Reached { path: Self::EMPTY_PATH, node: owner, is_shared: false }], 0);
        while !level.is_empty() {
            let shared = level.iter().filter(|reached| reached.is_shared);
            shared_triples += shared.map(|reached| graph.about(reached.node).len()).sum::<usize>();
            level.retain(|reached| !reached.is_shared || shared_triples <= MAX_SHARED_TRIPLES);
            let mut next = Vec::new();
            for Reached { path, node, is_shared } in level {
                for &[_, predicate, object] in
                    graph.about(node).iter().filter(|triple| !self.ignored.contains(&triple[1]))
                {
                    let path = self.extend(path, predicate);
                    if !self.folded[object as usize] {
                        statements.push((path, object));
                    } else if self.paths[path as usize].len() < MAX_PATH_STEPS && seen.insert((path, object)) {
                        next.push(Reached {
                            path,
                            node: object,
                            is_shared: is_shared || self.incoming[object as usize] > MAX_OWNERS,
                        });
                    }
                }
            }
            level = next;
        }
        statements
    }
}

/// A node that folds into the entity at hand.
struct Reached {
    path: u32,
    node: TermId,
    /// Whether many other entities reach it too.
    is_shared: bool,
}
