//! Whether the neighbours of two entities are linked to each other.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::Detail;
use super::linked::Linked;
use super::relations::{Edges, Findings, Relations};
use crate::best::keep_best;
use crate::matcher::Outcome;
use crate::matcher::levels::GRADES;
use crate::records::{Description, LEFT, Pair, RIGHT, SIDES, Side, on_both_sides};
use crate::search::{Entry, Scope, Space, SparseVectors, merge_terms};
use crate::signal::{Signal, Signals};
use crate::statistics::Counted;

/// Of a hub's neighbours, only this many are read: those with the fewest edges.
const MAX_NEIGHBOURS: usize = 200;
/// The second hop passes only through nodes with at most this many edges.
const MAX_BRIDGE_DEGREE: usize = 24;
/// One shared neighbour of one is no cosine of 1.
const SLACK: f32 = 0.5;
/// How many partners each entity proposes by one hop, and by two.
const OFFERS: [usize; 2] = [4, 2];
/// What the cosines of one hop and of two add to the support for a pair.
const HOP_WEIGHTS: [f32; 2] = [5.0, 4.0];
/// What the logarithm of the conflicts takes away. Graphs seldom list all of an entity's neighbours.
const CONFLICT_WEIGHT: f32 = 0.5;
/// The grade of a pair with neither support nor conflict.
const NOTHING_SHARED: f32 = 2.0;

/// For each hop, side and entity, a hash of the links that it last searched by.
#[derive(Default)]
pub(crate) struct Searched([[Vec<u32>; 2]; 2]);

pub(crate) struct Neighbours {
    linked: Linked,
    pub relations: Relations,
    /// TF-IDF vectors in which the terms are links: those of the neighbours, and of theirs.
    hops: [Space; 2],
    signals: Signals,
    /// The logarithm of the graphs' size, which is what a neighbour of one entity alone is worth.
    log_size: f32,
}

fn space(
    description: &Description,
    linked: &Linked,
    reach: impl Fn(&Side, usize, u32, &mut Vec<Entry>) + Sync,
) -> Space {
    let vectors = on_both_sides(|at| {
        let side = &description.sides[at];
        SparseVectors::build_with(side.len(), Vec::new, |reached, node, row| {
            reached.clear();
            if side.is_candidate[node as usize] {
                reach(side, at, node, reached);
            }
            merge_terms(reached, f32::max);
            if reached.len() > MAX_NEIGHBOURS {
                reached.iter_mut().for_each(|(other, weight)| *weight *= 1.0 + 1e-3 / side.edges[*other].len() as f32);
                keep_best(reached, MAX_NEIGHBOURS);
            }
            for &(other, weight) in reached.iter() {
                row.extend(
                    linked.of_node[at][other].iter().map(|&link| (link, weight * linked.links[link as usize].1)),
                );
            }
        })
    });
    let in_whole = |(pair, _): &(Pair, f32)| {
        SIDES.map(|at| description.frequencies(Counted::Neighbour.key(description.sides[at].iri(pair[at])))[at])
    };
    let doc_freq = Vec::from_iter(linked.links.iter().filter(|_| description.is_partition()).map(in_whole));
    Space::tf_idf_within(vectors, linked.links.len(), SLACK, 0, &doc_freq)
}

impl Neighbours {
    /// `sure` are the links to learn from which relations say the same.
    pub fn new(description: &Description, edges: &Edges, linked: Linked, sure: &[Pair], signals: Signals) -> Self {
        let one_hop = space(description, &linked, |side, _, node, reached| {
            reached.extend(
                side.edges[node].iter().filter(|_| signals.uses(Signal::Neighbours)).map(|edge| (edge.node, 1.0)),
            );
        });
        // Through neighbours that have no link themselves, such as the papers between co-authors.
        let two_hops = space(description, &linked, |side, at, node, reached| {
            let bridges = side.edges[node]
                .iter()
                .filter(|edge| signals.uses(Signal::TwoHops) && side.edges[edge.node].len() <= MAX_BRIDGE_DEGREE);
            for bridge in bridges.take(MAX_NEIGHBOURS) {
                let weight = 1.0 - linked.probability(at, bridge.node);
                if weight > 0.3 {
                    reached.extend(
                        side.edges[bridge.node].iter().filter(|edge| edge.node != node).map(|edge| (edge.node, weight)),
                    );
                }
            }
        });
        Self {
            relations: Relations::learn(description, edges, &linked, sure),
            linked,
            hops: [one_hop, two_hops],
            signals,
            log_size: description.sides.iter().map(|side| (side.len() as f32).ln_1p() / 2.0).sum(),
        }
    }

    /// The pairs that the links suggest. An entity whose linked neighbours are those of its last search does not search again.
    pub fn propose(&self, scope: &Scope, searched: &mut Searched) -> Vec<Pair> {
        let of_link: Vec<u32> = self.linked.links.iter().map(|link| FxBuildHasher.hash_one(link.0) as u32).collect();
        let mut pairs = Vec::new();
        for ((space, offers), searched) in self.hops.iter().zip(OFFERS).zip(&mut searched.0) {
            let hashes = space.vectors.each_ref().map(|vectors| {
                let hash = |node: u32| vectors.of(node).fold(0, |hash, (link, _)| hash ^ of_link[link as usize]);
                (0..vectors.len() as u32).into_par_iter().map(hash).collect::<Vec<_>>()
            });
            let is_new =
                |side: usize, node: u32| searched[side].get(node as usize) != Some(&hashes[side][node as usize]);
            pairs.extend(space.propose_for(scope, offers, is_new));
            *searched = hashes;
        }
        pairs
    }

    pub(super) fn scratch(&self) -> Vec<Entry> {
        self.hops[0].scratch()
    }

    pub(super) fn compare(&self, edges: &Edges, scratch: &mut [Entry], left: u32, rights: &[u32]) -> Vec<Outcome> {
        let cosines = self.hops.each_ref().map(|space| space.cosines(scratch, LEFT, left, rights));
        let prepared = self.relations.prepare(edges, &self.linked, left);
        let is_placed = |side: usize, node: u32| {
            self.relations.can_compare(side, node) || self.hops[1].vectors[side].of(node).next().is_some()
        };
        let outcome = |(at, &right): (usize, &u32)| {
            if !is_placed(LEFT, left) || !is_placed(RIGHT, right) {
                return Outcome::MISSING;
            }
            let findings = self.relations.compare(edges, &prepared, right);
            let one_hop = cosines[0][at] + if findings.is_swap { self.gain_by_swap([left, right]) } else { 0.0 };
            let support = HOP_WEIGHTS[0] * one_hop + HOP_WEIGHTS[1] * cosines[1][at] + self.agreement(&findings);
            let conflict = findings
                .conflicts
                .iter()
                .filter(|_| self.signals.uses(Signal::Conflict))
                .map(|conflict| conflict.1)
                .sum::<f32>();
            let position = NOTHING_SHARED * (1.0 + support.sqrt()) - CONFLICT_WEIGHT * conflict.ln_1p();
            Outcome::graded(position.clamp(0.0, f32::from(GRADES - 1)))
        };
        rights.iter().enumerate().map(outcome).collect()
    }

    /// What a pair's cosine would gain if the links that now take its two ends were one link between their other ends.
    fn gain_by_swap(&self, pair: Pair) -> f32 {
        let weight = |side: usize| {
            let takes_other_end = |(link, _): &Entry| self.linked.of_node[1 - side][pair[1 - side]].contains(link);
            self.hops[0].vectors[side].of(pair[side]).filter(takes_other_end).map(|entry| entry.1).fold(0.0, f32::max)
        };
        weight(LEFT) * weight(RIGHT)
    }

    /// Shared neighbours by their rarity, and by how often their two relations agree.
    fn agreement(&self, findings: &Findings) -> f32 {
        let (mut sum, mut best, mut surprise) = (0.0, 0.0_f32, 0.0);
        for &(_, rarity, rate) in findings.shared.iter().filter(|_| self.signals.uses(Signal::Agreement)) {
            sum += rate * rarity;
            best = best.max(rate * rarity);
            surprise += rate * (1.0 + rarity.ln() / self.log_size).max(0.0);
        }
        (3.0 * sum).ln_1p() + 2.0 * best + surprise.ln_1p()
    }

    /// The most telling shared neighbour, or else the worst conflict.
    pub(super) fn detail(&self, description: &Description, edges: &Edges, pair: Pair) -> Detail {
        let sides = &description.sides;
        let findings =
            self.relations.compare(edges, &self.relations.prepare(edges, &self.linked, pair[LEFT]), pair[RIGHT]);
        let best = findings.shared.iter().max_by(|a, b| (a.1 * a.2).total_cmp(&(b.1 * b.2)));
        let worst = findings.conflicts.iter().max_by(|a, b| a.1.total_cmp(&b.1));
        let far = self.hops[1].shared(pair);
        let level = format!(
            "{} linked, {} two steps away, {} in conflict",
            findings.shared.len(),
            far.len(),
            findings.conflicts.len()
        );
        let edges = match (best, worst) {
            (Some((edges, ..)), _) => Some(*edges),
            (None, Some((paths, _))) => {
                let [left, right] =
                    SIDES.map(|side| sides[side].edges[pair[side]].iter().find(|edge| edge.path == paths[side]));
                left.zip(right).map(|(left, right)| [*left, *right])
            }
            (None, None) => None,
        };
        let far = far.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|&(link, _)| self.linked.links[link as usize].0);
        let nodes = edges.map(|edges| edges.map(|edge| edge.node)).or(far);
        let shown = |side: usize, node: u32| {
            let property = edges.map_or("(two steps away)".into(), |edges| sides[side].path_label(edges[side].path));
            (property, sides[side].label(node).into_owned())
        };
        Detail {
            signal: Signal::Neighbours,
            sides: nodes.map(|nodes| SIDES.map(|side| shown(side, nodes[side]))).unwrap_or_default(),
            level,
            is_conflict: best.is_none() && worst.is_some(),
            paths: edges.map(|edges| edges.map(|edge| edge.path)),
            neighbours: nodes.map(|nodes| (nodes, findings.shared.len().saturating_sub(1))),
        }
    }
}
