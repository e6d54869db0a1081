//! Settles which of the possible ties are real, by giving each part to the thing that it is closest to.
//!
//! A birth points to one person and to one place, so either could own it. A person has one birth and a place has
//! several, so the person is closer. A work and its expression could each be a part of the other, so one is chosen as
//! the thing, and the other hangs on it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::anatomy::Bond;
use super::nodes::{NO_TERM, Nodes, Tie};
use super::survey::Survey;
use super::ties::for_each_edge;
use crate::store::{Rows, TermId};

/// A part lies at most this many steps from its thing. The cells of a list do not count.
pub(crate) const MAX_DEPTH: usize = 6;
/// The cost of one step, what it adds if the part points to its owner, and what a fan-out of e adds.
const STEP: f32 = 10.0;
const INVERSE: f32 = 2.0;
const FAN_OUT: f32 = 100.0;
/// Each round chooses one more group of nodes as things.
const MAX_ROUNDS: usize = 50;
/// Marks an edge to a blank node or a list, which needs no candidate tie.
const ALWAYS: u32 = u32::MAX;

/// A tie whose far ends could be parts.
pub(super) struct Candidate<'a> {
    pub tie: Tie,
    pub bond: Bond,
    /// Whether they were plainly values before anything else was judged.
    pub carries_value: bool,
    pub survey: &'a Survey,
}

impl Candidate<'_> {
    fn cost(&self) -> u32 {
        (STEP + INVERSE * f32::from(self.tie.is_inverse) + FAN_OUT * self.survey.fan_out.ln()) as u32
    }

    /// Of nodes that could all be each other's parts, those that rank highest are the things.
    fn rank_as_things(&self) -> impl Ord + use<> {
        let Survey { naming, fields, .. } = self.survey;
        (self.bond != Bond::Value, naming.are_stated, naming.are_likely, (fields * 100.0) as u32)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// It could be a part, and no thing has reached it yet.
    Open,
    Thing,
    /// A part, with the number of the candidate by which it was reached.
    Part(u32),
}

struct Contest<'a> {
    nodes: &'a Nodes<'a>,
    candidates: &'a [Candidate<'a>],
    /// For each term, the nodes that it could own, each with the number of its candidate.
    claims: Rows<(u32, TermId)>,
    /// For each candidate, its far ends.
    members: Rows<TermId>,
    states: Vec<State>,
}

/// For each of the `candidates`, whether it is how parts hang on their owners.
pub(super) fn winners(
    nodes: &Nodes<'_>,
    candidates: &[Candidate<'_>],
    may_be_part: &dyn Fn(TermId) -> bool,
) -> Vec<bool> {
    let mut contest = Contest::new(nodes, candidates, may_be_part);
    let graph = nodes.graph;
    // An IRI that the graph only points to may be a thing whose facts all lie on events. Described things go first.
    let (described, mentioned): (Vec<TermId>, Vec<TermId>) = (graph.iris())
        .filter(|&id| contest.states[id as usize] == State::Thing && !contest.claims[id].is_empty())
        .partition(|&id| !graph.about(id).is_empty());
    contest.spread_from(&described);
    for _ in 0..MAX_ROUNDS {
        let Some(heads) = contest.next_things() else { break };
        heads.iter().for_each(|&id| contest.states[id as usize] = State::Thing);
        contest.spread_from(&heads);
    }
    contest.spread_from(&mentioned);
    contest.winners()
}

impl<'a> Contest<'a> {
    fn new(nodes: &'a Nodes<'a>, candidates: &'a [Candidate<'a>], may_be_part: &dyn Fn(TermId) -> bool) -> Self {
        let numbers: FxHashMap<Tie, u32> = candidates.iter().map(|candidate| candidate.tie).zip(0..).collect();
        let terms = nodes.graph.term_count();
        let (mut claims, mut is_carried) = (Vec::new(), vec![false; terms]);
        for_each_edge(nodes, |tie, owner, part| {
            let number = numbers.get(&tie).copied().filter(|_| may_be_part(part));
            let is_always = !tie.is_inverse && nodes.is_always_part(part);
            claims.extend(number.or(is_always.then_some(ALWAYS)).map(|number| (owner, (number, part))));
            let is_value = number.is_some_and(|number| candidates[number as usize].bond == Bond::Value);
            is_carried[part as usize] |= is_always || (is_value && !tie.is_inverse);
        });
        // A name belongs to its person, and never the person to the name.
        let is_value = |number: u32| candidates.get(number as usize).is_some_and(|candidate| candidate.carries_value);
        let carried = FxHashSet::from_iter(
            claims.iter().filter(|claim| is_value(claim.1.0)).map(|&(owner, (_, part))| [owner, part]),
        );
        claims.retain(|&(owner, (number, part))| is_value(number) || !carried.contains(&[part, owner]));
        // A statement belongs to the thing that points to it, and not to the thing that is its value.
        claims.retain(|&(_, (number, part))| {
            !is_carried[part as usize]
                || candidates.get(number as usize).is_none_or(|candidate| !candidate.tie.is_inverse)
        });
        let mut states = vec![State::Thing; terms];
        claims.iter().for_each(|&(_, (_, part))| states[part as usize] = State::Open);
        let members = claims.iter().map(|claim| claim.1).filter(|claim| claim.0 != ALWAYS);
        let members = Rows::group(candidates.len(), members);
        Self { nodes, candidates, claims: Rows::group(terms, claims.iter().copied()), members, states }
    }

    /// Gives each open node within reach to the nearest of these things, by Dijkstra's algorithm.
    fn spread_from(&mut self, things: &[TermId]) {
        let mut queue = BinaryHeap::new();
        let offer = |queue: &mut BinaryHeap<_>, states: &[State], owner: TermId, cost: u32, depth: usize| {
            for &(number, part) in self.claims[owner].iter().filter(|claim| states[claim.1 as usize] == State::Open) {
                let step = self.candidates.get(number as usize);
                let depth = depth + usize::from(step.is_some());
                if depth <= MAX_DEPTH {
                    queue.push(Reverse((cost + step.map_or(0, Candidate::cost), number, depth, part)));
                }
            }
        };
        things.iter().for_each(|&thing| offer(&mut queue, &self.states, thing, 0, 0));
        while let Some(Reverse((cost, number, depth, part))) = queue.pop() {
            if self.states[part as usize] == State::Open {
                self.states[part as usize] = State::Part(number);
                offer(&mut queue, &self.states, part, cost, depth);
            }
        }
    }

    /// The best group to take as things, among those that no thing has reached and that other open nodes hang on.
    fn next_things(&self) -> Option<Vec<TermId>> {
        let is_open = |id: &TermId| self.states[*id as usize] == State::Open && !self.nodes.graph.is_blank(*id);
        let is_mutual = |id: &&TermId| {
            let claims_back = |part: TermId| self.claims[part].iter().any(|claim| claim.1 == **id);
            is_open(id) && self.claims[**id].iter().any(|claim| is_open(&claim.1) && claims_back(claim.1))
        };
        let groups = self.candidates.iter().zip(self.members.iter());
        let unreached = groups.filter(|(_, members)| members.iter().filter(is_mutual).count() * 2 > members.len());
        let (_, members) = unreached.max_by_key(|(candidate, _)| candidate.rank_as_things())?;
        Some(members.iter().copied().filter(is_open).collect())
    }

    fn winners(&self) -> Vec<bool> {
        let graph = self.nodes.graph;
        // For each class, how many of its members with IRIs became parts, and how many it has.
        let mut classes: FxHashMap<TermId, [usize; 2]> = FxHashMap::default();
        for id in graph.iris().filter(|&id| self.nodes.class(id) != NO_TERM && self.nodes.is_complete(id)) {
            let [parts, all] = classes.entry(self.nodes.class(id)).or_default();
            *parts += usize::from(matches!(self.states[id as usize], State::Part(_)));
            *all += 1;
        }
        let is_winner = |(number, (candidate, members)): (u32, (&Candidate<'_>, &[TermId]))| {
            let count =
                |test: &dyn Fn(State) -> bool| members.iter().filter(|&&id| test(self.states[id as usize])).count();
            let (won, things) = (count(&|state| state == State::Part(number)), count(&|state| state == State::Thing));
            // If some places are things, so are the few that only one person was born in.
            let is_class_of_parts = classes.get(&candidate.tie.class).is_none_or(|&[parts, all]| parts * 5 >= all * 4);
            won > 0
                && won * 5 >= members.len()
                && things * 10 <= members.len()
                && (is_class_of_parts || candidate.survey.is_confirmed)
        };
        (0..).zip(self.candidates.iter().zip(self.members.iter())).map(is_winner).collect()
    }
}
