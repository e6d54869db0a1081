//! Reads each thing's record: what it says itself, and what its parts lead to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::{Bond, MAX_DEPTH, NO_TERM, Nodes, Purpose, Rules, Tie};
use super::route::{Step, steps_of_flat};
use crate::store::TermId;

/// Of the parts that more triples than this point to, a thing reads only so much. Else a blank node that lists its
/// members, who point back, would cost quadratic time and memory.
const MAX_OWNERS: u8 = 3;
const MAX_SHARED_TRIPLES: usize = 100;
/// From this depth on, a part with two owners counts as shared too, as the routes to it could multiply without end.
const DEEP: usize = 4;
/// A shared value with up to this many triples, such as a year, is always read.
const MAX_VALUE_TRIPLES: usize = 6;

const NIL: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#nil";

/// A [`Step`] by the numbers of its terms: the tie and the kind.
type RawStep = (Tie, TermId);

/// Which thing each part belongs to.
pub(super) struct Ownership<'a> {
    nodes: &'a Nodes<'a>,
    rules: Rules<'a>,
    /// The triples by which a part points to its owner, as the owner, the property and the part. Sorted.
    pointing: Vec<[TermId; 3]>,
    /// For each term, whether it is a part.
    pub is_part: Vec<bool>,
    /// For each part with an IRI, the nearest thing that it hangs on.
    owners: FxHashMap<TermId, TermId>,
}

impl<'a> Ownership<'a> {
    /// Only the nodes that `may_be_part` are. One that no thing reaches is a thing itself.
    pub fn new(nodes: &'a Nodes<'a>, rules: Rules<'a>, may_be_part: &dyn Fn(TermId) -> bool) -> Self {
        let graph = nodes.graph;
        let mut is_part: Vec<bool> = (0..graph.term_count() as TermId).map(|id| graph.is_blank(id)).collect();
        let (mut pointing, has_bonds) = (Vec::new(), rules.has_bonds());
        for &[subject, property, object] in graph.triples().iter().filter(|triple| !graph.is_literal(triple[2])) {
            let is_bonded = |is_inverse: bool, part: TermId| {
                has_bonds && rules.bond(nodes.tie(property, is_inverse, part)).is_some() && may_be_part(part)
            };
            is_part[object as usize] |= is_bonded(false, object) || (nodes.is_list(object) && may_be_part(object));
            if is_bonded(true, subject) && nodes.may_point_to_owner(subject) {
                is_part[subject as usize] = true;
                pointing.push([object, property, subject]);
            }
        }
        pointing.sort_unstable();
        let mut ownership = Self { nodes, rules, pointing, is_part, owners: FxHashMap::default() };
        if graph.iris().any(|id| ownership.is_part[id as usize]) {
            ownership.find_owners();
        }
        ownership
    }

    /// Searches outward from all things at once. Of two things that are equally near, the first is the owner.
    fn find_owners(&mut self) {
        let graph = self.nodes.graph;
        let things = graph.iris().filter(|&id| !self.is_part[id as usize]);
        let mut level: Vec<(TermId, TermId, usize)> = things.map(|id| (id, id, 0)).collect();
        let mut is_reached = vec![false; graph.term_count()];
        while !level.is_empty() {
            let mut next = Vec::new();
            for &(node, owner, depth) in &level {
                let deeper = |tie: Tie| depth + usize::from(self.nodes.purpose(tie.property) != Purpose::List);
                let parts =
                    self.parts_of(node).filter(|&(tie, part)| !is_reached[part as usize] && deeper(tie) <= MAX_DEPTH);
                next.extend(parts.map(|(tie, part)| (part, owner, deeper(tie))));
            }
            next.sort_unstable();
            next.dedup_by_key(|reached| reached.0);
            for &(part, owner, _) in &next {
                is_reached[part as usize] = true;
                self.owners.extend((!graph.is_blank(part)).then_some((part, owner)));
            }
            level = next;
        }
        graph.iris().for_each(|id| self.is_part[id as usize] &= is_reached[id as usize]);
    }

    pub fn owner(&self, part: TermId) -> Option<TermId> {
        self.owners.get(&part).copied()
    }

    /// Whether `node` is a part of what points to it by this tie.
    fn hangs_by(&self, tie: Tie, node: TermId) -> bool {
        self.is_part[node as usize] && (self.nodes.is_always_part(node) || self.rules.bond(tie).is_some())
    }

    fn pointing_to(&self, node: TermId) -> impl Iterator<Item = (Tie, TermId)> {
        let rest = &self.pointing[self.pointing.partition_point(|triple| triple[0] < node)..];
        let own =
            rest.iter().take_while(move |triple| triple[0] == node).filter(|triple| self.is_part[triple[2] as usize]);
        own.map(|&[_, property, part]| (self.nodes.tie(property, true, part), part))
    }

    /// The parts that hang directly on a node.
    fn parts_of(&self, node: TermId) -> impl Iterator<Item = (Tie, TermId)> {
        let objects = self.nodes.graph.about(node).iter().filter(|triple| self.is_part[triple[2] as usize]);
        let objects = objects.map(|&[_, property, object]| (self.nodes.tie(property, false, object), object));
        objects.filter(|&(tie, object)| self.hangs_by(tie, object)).chain(self.pointing_to(node))
    }
}

/// A part with an IRI, as its owner's record reached it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct OwnedPart {
    pub id: TermId,
    pub owner: TermId,
    /// The number of the steps that lead to it.
    pub route: u32,
    pub bond: Bond,
}

/// A node of the record at hand.
#[derive(Clone, Copy)]
struct Reached {
    node: TermId,
    route: u32,
    /// Whether many other things reach it too.
    is_shared: bool,
    /// The loosest bond on the way to it. The time-span of one of several jobs is no companion of the person.
    bond: Bond,
}

pub(super) struct Folder<'a> {
    ownership: &'a Ownership<'a>,
    nil: Option<TermId>,
    /// In the order in which they were met. The first has no steps.
    routes: Vec<Vec<RawStep>>,
    extensions: FxHashMap<(u32, RawStep), u32>,
    pub parts: Vec<OwnedPart>,
}

impl<'a> Folder<'a> {
    pub fn new(ownership: &'a Ownership<'a>) -> Self {
        let nil = ownership.nodes.graph.find_iri(NIL);
        Self { ownership, nil, routes: vec![Vec::new()], extensions: FxHashMap::default(), parts: Vec::new() }
    }

    /// The steps of each route that was met, by its number.
    pub fn routes(&self) -> impl Iterator<Item = Vec<Step>> {
        let graph = self.ownership.nodes.graph;
        let text = |id: TermId| (id != NO_TERM).then(|| graph.text(id).to_owned());
        let steps = move |&(Tie { property, is_inverse, class }, kind): &RawStep| {
            let property = graph.text(property);
            let step =
                || vec![Step { property: property.to_owned(), is_inverse, class: text(class), kind: text(kind) }];
            steps_of_flat(property).unwrap_or_else(step)
        };
        self.routes.iter().map(move |route| route.iter().flat_map(steps).collect())
    }

    fn extend(&mut self, route: u32, step: RawStep) -> u32 {
        *self.extensions.entry((route, step)).or_insert_with(|| {
            self.routes.push([&self.routes[route as usize][..], &[step]].concat());
            self.routes.len() as u32 - 1
        })
    }

    /// The route and the object of each of a thing's statements.
    ///
    /// It reads level by level and stops only between levels, so the result does not depend on the labels of blank nodes.
    pub fn fold(&mut self, thing: TermId) -> Vec<(u32, TermId)> {
        let (ownership, graph) = (self.ownership, self.ownership.nodes.graph);
        let mut statements = Vec::with_capacity(graph.about(thing).len());
        let (mut seen, mut shared_triples) = (FxHashSet::default(), 0);
        let mut level = vec![Reached { node: thing, route: 0, is_shared: false, bond: Bond::Companion }];
        while !level.is_empty() {
            let shared = level.iter().filter(|reached| reached.is_shared);
            shared_triples += shared.map(|reached| graph.about(reached.node).len()).sum::<usize>();
            level.retain(|reached| !reached.is_shared || shared_triples <= MAX_SHARED_TRIPLES);
            let mut next = Vec::new();
            for from in level {
                self.read(thing, from, &mut statements, &mut next);
                ownership.pointing_to(from.node).for_each(|(tie, part)| next.extend(self.reach(from, tie, part)));
            }
            // An event is read once, by the first of its shortest routes. A value counts on each route that leads to it.
            next.sort_unstable_by(|a, b| {
                (a.node, &self.routes[a.route as usize]).cmp(&(b.node, &self.routes[b.route as usize]))
            });
            next.retain(|part| seen.insert((part.node, if self.is_read_once(part) { 0 } else { part.route })));
            let own = next.iter().filter(|part| ownership.owner(part.node) == Some(thing));
            self.parts.extend(own.map(|&Reached { node, route, bond, .. }| OwnedPart {
                id: node,
                owner: thing,
                route,
                bond,
            }));
            level = next;
        }
        statements
    }

    fn is_read_once(&self, part: &Reached) -> bool {
        let last = self.routes[part.route as usize].last();
        last.and_then(|step| self.ownership.rules.bond(step.0)).is_some_and(|bond| bond != Bond::Value)
            && !self.ownership.nodes.is_list(part.node)
    }

    /// Adds what one node says to the `statements` of its `thing`, and the parts that it points to, to the `next` level.
    fn read(&mut self, thing: TermId, from: Reached, statements: &mut Vec<(u32, TermId)>, next: &mut Vec<Reached>) {
        let (ownership, nodes) = (self.ownership, self.ownership.nodes);
        let is_part = from.route != 0;
        let rule = self.routes[from.route as usize].last().and_then(|step| ownership.rules.get(step.0));
        for &[_, property, object] in nodes.graph.about(from.node) {
            let purpose = if is_part { nodes.purpose(property) } else { Purpose::Unknown };
            let is_derived_label = purpose == Purpose::Name
                && nodes.graph.is_literal(object)
                && rule.is_some_and(|(attachment, _)| attachment.has_derived_labels);
            // A part's class and kind are in its route already.
            let is_in_route = Some(property) == nodes.is_a || rule.is_some_and(|(_, kind)| kind == Some(property));
            if is_part && (is_in_route || is_derived_label || object == thing || Some(object) == self.nil) {
                continue;
            }
            if ownership.is_part[object as usize] {
                let tie = nodes.tie(property, false, object);
                if ownership.hangs_by(tie, object) {
                    next.extend(self.reach(from, tie, object));
                    continue;
                }
            }
            // An edge to another thing's part is an edge to that thing.
            let owner = ownership.is_part[object as usize].then(|| ownership.owner(object)).flatten();
            if owner != Some(thing) {
                let step = (Tie { property, is_inverse: false, class: NO_TERM }, NO_TERM);
                let route = if purpose == Purpose::List { from.route } else { self.extend(from.route, step) };
                statements.push((route, owner.unwrap_or(object)));
            }
        }
    }

    /// The `part` that hangs on a node by a tie. `None` if it lies too deep.
    fn reach(&mut self, from: Reached, tie: Tie, part: TermId) -> Option<Reached> {
        let (nodes, rule) = (self.ownership.nodes, self.ownership.rules.get(tie));
        let graph = nodes.graph;
        let kind = graph.objects(part, rule.and_then(|rule| rule.1)).next().filter(|&kind| !graph.is_blank(kind));
        // A list adds nothing to a route: its members are the values of the property that leads to it.
        let route = if from.route != 0 && nodes.purpose(tie.property) == Purpose::List {
            from.route
        } else {
            let class = if nodes.is_list(part) { NO_TERM } else { tie.class };
            self.extend(from.route, (Tie { class, ..tie }, kind.unwrap_or(NO_TERM)))
        };
        let depth = self.routes[route as usize].len();
        let bond = rule.and_then(|rule| rule.0.bond);
        let is_small_value = bond == Some(Bond::Value) && graph.about(part).len() <= MAX_VALUE_TRIPLES;
        let is_shared = nodes.incoming[part as usize] > if depth < DEEP { MAX_OWNERS } else { 1 }
            && bond.is_none_or(|bond| bond == Bond::Value)
            && !is_small_value;
        let bond = from.bond.min(bond.unwrap_or(Bond::OneOfSeveral));
        (depth <= MAX_DEPTH).then_some(Reached { node: part, route, is_shared: from.is_shared || is_shared, bond })
    }
}
