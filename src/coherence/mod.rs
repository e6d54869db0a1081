//! Which links must go, so that the two ontologies with the others contradict nothing?
//!
//! `axioms` turns the graphs into Horn clauses, and `repair` reasons over those.

mod axioms;
mod repair;

use std::collections::{BTreeMap, BTreeSet};

use self::axioms::{Atoms, Axioms};
use self::repair::{Clash, Clause};
use crate::Graph;
use crate::records::EntityKind;
use crate::store::TermId;

/// So many links are tried at the end of the order.
const MAX_TRIES: usize = 30;

/// A link: its ends in the two graphs, and what they are.
pub(crate) struct Claim {
    pub ends: [TermId; 2],
    pub kind: EntityKind,
    pub confidence: f32,
    /// Then it is never given up.
    pub is_certain: bool,
}

/// Why a link was given up. Each of the two chains leads from one entity up through what it would be. Their ends are disjoint.
pub(crate) struct Contradiction {
    /// The link's place among the claims.
    pub claim: usize,
    /// Each step is the number of a graph, and an IRI there.
    pub chains: [Vec<(usize, TermId)>; 2],
}

/// Whether a graph says of any classes that they are disjoint. If neither does, no links can contradict them.
pub(crate) fn has_disjointness(graph: &Graph) -> bool {
    axioms::DISJOINTNESS.iter().any(|name| graph.find_iri(&axioms::owl(name)).is_some())
}

/// The clauses of the axioms and then of the claims, with the claims ranked in some order.
struct Theory<'a> {
    atoms: Atoms<'a>,
    clauses: Vec<Clause>,
    /// The claim of each of the last clauses.
    claim_of: Vec<usize>,
}

impl Theory<'_> {
    /// A claim that is not in the `order` is certain.
    fn rank_by(&mut self, order: &[usize]) {
        let ranks: BTreeMap<usize, u32> = order.iter().copied().zip(1..).collect();
        for (clause, claim) in self.clauses.iter_mut().rev().zip(self.claim_of.iter().rev()) {
            clause.rank = ranks.get(claim).copied().unwrap_or(0);
        }
    }
}

/// The claims to give up, so that no class is unsatisfiable and no individual is in disjoint classes.
///
/// `claims` come likeliest first, and each is kept unless it contradicts those before it. But one wrong link between two general
/// classes can cost many right ones below them. So a link that is blamed for more than it is worth moves to the end, if that loses less.
pub(crate) fn contradictions(graphs: [&Graph; 2], claims: &[Claim]) -> Vec<Contradiction> {
    let atoms = Atoms::new(graphs);
    let (mut clauses, mut claim_of) = (Axioms::read(&atoms), Vec::new());
    for (place, claim) in claims.iter().enumerate() {
        for [a, b] in atoms.equated_by(claim.ends, claim.kind) {
            clauses.extend([Clause::implication(a, b), Clause::implication(b, a)]);
            claim_of.extend([place; 2]);
        }
    }
    let mut theory = Theory { atoms, clauses, claim_of };
    let mut order = Vec::from_iter((0..claims.len()).filter(|&place| !claims[place].is_certain));
    theory.rank_by(&order);
    let suspects = repair::suspects(theory.atoms.count(), &theory.clauses);
    let mut repaired = |order: &[usize]| {
        theory.rank_by(order);
        repair::repair(theory.atoms.count(), &theory.clauses, &suspects)
    };
    let worth = |order: &[usize], rank: u32| claims[order[rank as usize - 1]].confidence;
    let loss = |order: &[usize], clashes: &[Clash]| clashes.iter().map(|clash| worth(order, clash.rank)).sum::<f32>();

    let (mut clashes, mut tried) = (repaired(&order), BTreeSet::new());
    while tried.len() < MAX_TRIES {
        let mut blame: BTreeMap<u32, f32> = BTreeMap::new();
        for clash in &clashes {
            for &rank in clash.ranks.iter().filter(|&&rank| rank != clash.rank) {
                *blame.entry(rank).or_insert(-worth(&order, rank)) += worth(&order, clash.rank);
            }
        }
        let untried = blame
            .into_iter()
            .map(|(rank, gain)| (rank as usize - 1, gain))
            .filter(|&(at, gain)| gain > 0.0 && !tried.contains(&order[at]));
        let Some((at, _)) = untried.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
        tried.insert(order[at]);
        let mut other_order = order.clone();
        other_order[at..].rotate_left(1);
        let other_clashes = repaired(&other_order);
        if loss(&other_order, &other_clashes) < loss(&order, &clashes) {
            (order, clashes) = (other_order, other_clashes);
        }
    }
    let named = |chain: Vec<u32>| {
        let mut steps = Vec::from_iter(chain.into_iter().filter_map(|atom| theory.atoms.iri_of(atom)));
        steps.dedup();
        steps
    };
    clashes
        .into_iter()
        .map(|clash| Contradiction { claim: order[clash.rank as usize - 1], chains: clash.chains.map(named) })
        .collect()
}
