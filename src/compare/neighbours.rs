//! Whether the neighbours of two entities are linked to each other.

use std::sync::Arc;

use super::{Column, Detail, Partners, Scorer, Signal};
use crate::describe::{Description, Pair, SIDES, Side};
use crate::propose::{Entry, Scope, Space, keep_best, merge_terms};
use crate::store::Rows;

/// Of a hub's neighbours, only this many are read: those with the fewest edges.
const MAX_NEIGHBOURS: usize = 200;
/// The second hop passes only through nodes with at most this many edges.
const MAX_BRIDGE_DEGREE: usize = 24;
const MIN_BRIDGE_WEIGHT: f32 = 0.3;
/// One shared neighbour of one is no cosine of 1.
const SLACK: f32 = 0.5;

/// A TF-IDF cosine in which the terms are links.
pub(crate) struct Neighbours {
    column: Column,
    space: Space,
    offers: usize,
    partners: Arc<Partners>,
}

impl Neighbours {
    pub fn one_hop(description: &Description, partners: &Arc<Partners>) -> Self {
        let column = Column::new("neighbours", "", 3.0);
        Self::new(description, partners, column, 4, |side, _, node, reached| {
            reached.extend(side.edges[node].iter().map(|edge| (edge.node, 1.0)));
        })
    }

    /// Through neighbours that have no link themselves, such as the papers between co-authors.
    pub fn two_hops(description: &Description, partners: &Arc<Partners>) -> Self {
        let column = Column::new("two hops", "", 2.0);
        Self::new(description, partners, column, 2, |side, at, node, reached| {
            let bridges = side.edges[node].iter().filter(|edge| side.edges[edge.node].len() <= MAX_BRIDGE_DEGREE);
            for bridge in bridges.take(MAX_NEIGHBOURS) {
                let weight = if description.is_reflexive { 1.0 } else { 1.0 - partners.linked(at, bridge.node) };
                if weight > MIN_BRIDGE_WEIGHT {
                    reached.extend(
                        side.edges[bridge.node].iter().filter(|edge| edge.node != node).map(|edge| (edge.node, weight)),
                    );
                }
            }
        })
    }

    fn new(
        description: &Description,
        partners: &Arc<Partners>,
        column: Column,
        offers: usize,
        reach: impl Fn(&Side, usize, u32, &mut Vec<Entry>) + Sync,
    ) -> Self {
        let vectors = crate::describe::on_both_sides(|at| {
            let side = &description.sides[at];
            Rows::build_with(side.len(), Vec::new, |reached, node, row| {
                reached.clear();
                if side.is_candidate[node as usize] {
                    reach(side, at, node, reached);
                }
                merge_terms(reached, f32::max);
                if reached.len() > MAX_NEIGHBOURS {
                    reached
                        .iter_mut()
                        .for_each(|(other, weight)| *weight *= 1.0 + 1e-3 / side.edges[*other].len() as f32);
                    keep_best(reached, MAX_NEIGHBOURS);
                }
                for &(other, weight) in reached.iter() {
                    row.extend(
                        partners.of_node[at][other]
                            .iter()
                            .map(|&link| (link, weight * partners.links[link as usize].1)),
                    );
                }
            })
        });
        Self { column, space: Space::tf_idf(vectors, partners.links.len(), SLACK), offers, partners: partners.clone() }
    }
}

impl Signal for Neighbours {
    fn columns(&self) -> Vec<Column> {
        vec![self.column.clone()]
    }

    fn scorer<'a>(&'a self, _: &'a Description) -> Scorer<'a> {
        super::cosine_scorer(&self.space)
    }

    fn propose(&self, _: &Description, scope: &Scope) -> Vec<Pair> {
        self.space.propose(scope, self.offers)
    }

    fn details(&self, description: &Description, pair: Pair, _: usize) -> Vec<Detail> {
        let detail = |(link, share): Entry| {
            let sides = SIDES.map(|at| {
                let (side, other) = (&description.sides[at], self.partners.links[link as usize].0[at]);
                let step = |from: u32| {
                    side.edges[from].iter().find(|edge| edge.node == other).map(|edge| side.path_label(edge.path))
                };
                let bridges =
                    side.edges[pair[at]].iter().filter(|edge| side.edges[edge.node].len() <= MAX_BRIDGE_DEGREE);
                let bridged = || {
                    bridges
                        .clone()
                        .find_map(|edge| step(edge.node).map(|last| format!("{}/{last}", side.path_label(edge.path))))
                };
                (step(pair[at]).or_else(bridged).unwrap_or_default(), side.label(other).into_owned())
            });
            Detail { sides, share }
        };
        self.space.shared(pair).into_iter().map(detail).collect()
    }
}
