//! Shared and conflicting values and neighbours, weighed by the learnt property pairs.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::schema::{Claim, Claims, Schema};
use super::{Column, Detail, Partners, Scorer, Signal};
use crate::describe::{Description, LEFT, Pair, RIGHT, SIDES};
use crate::propose::Scope;
use crate::store::Rows;

/// A property pair that agrees less often than this cannot be in conflict.
const MIN_CONFLICT_RATE: f32 = 0.3;
/// Agreeing in a property pair with at least this rate clears both paths of conflict.
const MIN_CLEARING_RATE: f32 = 0.1;
/// Conflicts are sought on this many paths of an entity.
const SLOTS: usize = 64;
const BUCKETS: usize = 4096;
const NONE: u32 = u32::MAX;
const CONFLICT: usize = 3;

pub(crate) struct Agreement {
    claims: Arc<Claims>,
    partners: Arc<Partners>,
    pub schema: Arc<Schema>,
    /// For each left path, the right paths that should agree with it, and the cost if they do not.
    expected: Rows<(u32, f32)>,
    /// For each right node, the probability that it has a link.
    linked: Vec<f32>,
    log_size: f32,
}

/// What comparing two entities turns up.
enum Finding<'a> {
    Shared { claims: [&'a Claim; 2], rate: f32 },
    Conflict { paths: [u32; 2], cost: f32 },
}

/// A left entity, laid out for quick comparison with many right ones.
struct Layout<'a> {
    /// A small hash table of right keys, which stays in the processor's cache: each bucket's first entry.
    first: Vec<u32>,
    /// The right key, the left claim with its slot, the probability that they are the same, and the bucket's next entry.
    entries: Vec<(u32, &'a Claim, usize, f32, u32)>,
    /// The left entity's paths, and how far each is filled.
    slots: Vec<(u32, f32)>,
    /// For each right path, the first of `expectations`.
    first_expected: Vec<u32>,
    /// The right path, the slot that expects it, the cost, and the path's next expectation.
    expectations: Vec<(u32, usize, f32, u32)>,
    /// The expected paths of the current right entity, how far each is filled, and how far it agrees.
    met: Vec<(u32, f32, f32)>,
}

impl Agreement {
    pub fn new(description: &Description, claims: &Arc<Claims>, partners: &Arc<Partners>) -> Self {
        let schema = Schema::learn(description, claims, partners);
        let mut paired: Vec<_> = schema
            .rates
            .iter()
            .filter(|(paths, rate)| {
                rate.smoothed() >= MIN_CONFLICT_RATE && !description.sides[LEFT].is_type(paths[LEFT])
            })
            .collect();
        paired.sort_unstable_by_key(|(paths, _)| **paths);
        let expected = paired.iter().map(|(paths, rate)| (paths[LEFT], (paths[RIGHT], -(-rate.smoothed()).ln_1p())));
        Self {
            expected: Rows::group(description.sides[LEFT].paths.len(), expected),
            linked: (0..description.sides[RIGHT].len() as u32).map(|node| partners.linked(RIGHT, node)).collect(),
            log_size: description.sides.iter().map(|side| (side.len() as f32).ln_1p() / 2.0).sum(),
            claims: claims.clone(),
            partners: partners.clone(),
            schema: Arc::new(schema),
        }
    }

    fn layout(&self, description: &Description) -> Layout<'_> {
        let right = &description.sides[RIGHT];
        Layout {
            first: vec![NONE; BUCKETS],
            first_expected: vec![NONE; right.paths.len()],
            entries: Vec::new(),
            slots: Vec::new(),
            expectations: Vec::new(),
            met: Vec::new(),
        }
    }

    fn lay_out<'a>(&'a self, layout: &mut Layout<'a>, left: u32) {
        layout.entries.drain(..).for_each(|entry| layout.first[entry.0 as usize % BUCKETS] = NONE);
        layout.expectations.drain(..).for_each(|expectation| layout.first_expected[expectation.0 as usize] = NONE);
        layout.slots.clear();
        for claim in &self.claims.of_node[LEFT][left] {
            let slot = layout.slots.iter().position(|slot| slot.0 == claim.path).unwrap_or_else(|| {
                layout.slots.push((claim.path, 0.0));
                layout.slots.len() - 1
            });
            layout.slots[slot].1 = layout.slots[slot].1.max(self.claims.filling(LEFT, claim, &self.partners));
            for (key, probability) in self.claims.translate(claim, &self.partners) {
                let next = std::mem::replace(&mut layout.first[key as usize % BUCKETS], layout.entries.len() as u32);
                layout.entries.push((key, claim, slot, probability, next));
            }
        }
        for (slot, &(path, _)) in layout.slots.iter().enumerate().take(SLOTS).filter(|(_, slot)| slot.1 > 0.0) {
            for &(right_path, cost) in &self.expected[path] {
                let next = std::mem::replace(
                    &mut layout.first_expected[right_path as usize],
                    layout.expectations.len() as u32,
                );
                layout.expectations.push((right_path, slot, cost, next));
            }
        }
    }

    /// Each shared key counts once. So does each right path that, like a left path paired with it, agrees with nothing.
    fn compare<'a>(&'a self, layout: &mut Layout<'a>, right: u32, mut found: impl FnMut(Finding<'a>)) {
        let mut agreed = [0.0_f32; SLOTS];
        layout.met.clear();
        for claims in self.claims.of_node[RIGHT][right].chunk_by(|a, b| a.key == b.key) {
            let mut best: Option<([&Claim; 2], f32)> = None;
            let strength = |(claims, rate): ([&Claim; 2], f32)| rate * claims[LEFT].rarity * claims[RIGHT].rarity;
            for claim in claims {
                let (mut next, mut agrees) = (layout.first[claim.key as usize % BUCKETS], 0.0_f32);
                while let Some(&(key, own, slot, probability, after)) = layout.entries.get(next as usize) {
                    next = after;
                    if key != claim.key {
                        continue;
                    }
                    let rate =
                        self.schema.rate([own.path, claim.path], || self.claims.is_identifier[claim.key as usize]);
                    if rate >= MIN_CLEARING_RATE {
                        agrees = agrees.max(probability);
                        agreed.get_mut(slot).into_iter().for_each(|agreed| *agreed = agreed.max(probability));
                    }
                    let shared = ([own, claim], rate * probability);
                    best = best.filter(|&best| strength(best) >= strength(shared)).or(Some(shared));
                }
                if layout.first_expected[claim.path as usize] != NONE {
                    let filling = self.claims.node(claim).map_or(1.0, |node| self.linked[node as usize]);
                    match layout.met.iter_mut().find(|met| met.0 == claim.path) {
                        Some(met) => *met = (met.0, met.1.max(filling), met.2.max(agrees)),
                        None => layout.met.push((claim.path, filling, agrees)),
                    }
                }
            }
            best.into_iter().for_each(|(claims, rate)| found(Finding::Shared { claims, rate }));
        }
        for &(path, filling, agrees) in layout.met.iter().filter(|met| met.1 > met.2) {
            let (mut next, mut worst) = (layout.first_expected[path as usize], (0, 0.0));
            while let Some(&(_, slot, cost, after)) = layout.expectations.get(next as usize) {
                let cost = cost * (layout.slots[slot].1 - agreed[slot]).min(filling - agrees);
                worst = if cost > worst.1 { (layout.slots[slot].0, cost) } else { worst };
                next = after;
            }
            if worst.1 > 0.0 {
                found(Finding::Conflict { paths: [worst.0, path], cost: worst.1 });
            }
        }
    }

    /// What a finding adds to each column, before they are damped.
    fn amounts(&self, finding: &Finding<'_>) -> [f32; 4] {
        match *finding {
            Finding::Shared { claims: [left, right], rate } => {
                let rarity = left.rarity * right.rarity;
                [rate * rarity, rate * rarity, rate * (1.0 + rarity.ln() / self.log_size).max(0.0), 0.0]
            }
            Finding::Conflict { cost, .. } => [0.0, 0.0, 0.0, cost],
        }
    }

    /// A claim's value or neighbour, in the data's own words.
    fn written(&self, description: &Description, at: usize, node: u32, claim: &Claim) -> String {
        let side = &description.sides[at];
        let fact = || {
            side.facts_on(node, claim.path).iter().find(|fact| fact.value == claim.key).map(|fact| side.written(fact))
        };
        self.claims.node(claim).map(|neighbour| side.label(neighbour)).or_else(fact).unwrap_or_default().into_owned()
    }
}

impl Signal for Agreement {
    fn columns(&self) -> Vec<Column> {
        let agreement = |aspect, prior| Column::new("agreement", aspect, prior);
        // Near-duplicates differ only in a conflict. Once taken for links, they would teach that it does not matter.
        let conflict = Column { firmness: 10.0, ..Column::new("conflict", "", 5.0) };
        vec![agreement("sum", 1.0), agreement("best", 3.0), agreement("surprise", 1.0), conflict]
    }

    fn scorer<'a>(&'a self, description: &'a Description) -> Scorer<'a> {
        let mut layout = self.layout(description);
        Box::new(move |left, rights, scores| {
            self.lay_out(&mut layout, left);
            for (&right, scores) in rights.iter().zip(scores.as_chunks_mut::<4>().0) {
                let [mut sum, mut best, mut surprise, mut conflict] = [0.0_f32; 4];
                self.compare(&mut layout, right, |finding| {
                    let amounts = self.amounts(&finding);
                    (sum, best, surprise, conflict) =
                        (sum + amounts[0], best.max(amounts[1]), surprise + amounts[2], conflict + amounts[3]);
                });
                *scores = [(3.0 * sum).ln_1p(), best, surprise.ln_1p(), -conflict.ln_1p() / 2.0];
            }
        })
    }

    /// The pairs that alone share a suspect value which the links bear out. No other signal reads those.
    fn propose(&self, _: &Description, scope: &Scope) -> Vec<Pair> {
        let mut pairs = Vec::new();
        for &paths in self.schema.rates.keys().filter(|&&paths| self.schema.is_suspect(paths)) {
            let [left, right] = SIDES.map(|side| {
                self.claims.of_node[side]
                    .entries()
                    .filter(move |(_, claim)| claim.path == paths[side] && claim.rarity > 0.99)
            });
            let holders: FxHashMap<u32, u32> = left.map(|(node, claim)| (claim.key, node)).collect();
            pairs.extend(
                right
                    .filter_map(|(node, claim)| Some([*holders.get(&claim.key)?, node]))
                    .filter(|&pair| scope.admits(pair)),
            );
        }
        pairs
    }

    fn details(&self, description: &Description, pair: Pair, column: usize) -> Vec<Detail> {
        let mut layout = self.layout(description);
        self.lay_out(&mut layout, pair[LEFT]);
        let mut details = Vec::new();
        self.compare(&mut layout, pair[RIGHT], |finding| {
            let side = |at: usize| {
                let (path, claims): (u32, Vec<&Claim>) = match finding {
                    Finding::Shared { claims, .. } => (claims[at].path, vec![claims[at]]),
                    Finding::Conflict { paths, .. } => (
                        paths[at],
                        self.claims.of_node[at][pair[at]]
                            .iter()
                            .filter(|claim| claim.path == paths[at])
                            .take(3)
                            .collect(),
                    ),
                };
                let values: Vec<String> =
                    claims.into_iter().map(|claim| self.written(description, at, pair[at], claim)).collect();
                (description.sides[at].path_label(path), values.join("; "))
            };
            if matches!(finding, Finding::Conflict { .. }) == (column == CONFLICT) {
                details.push(Detail { sides: SIDES.map(side), share: self.amounts(&finding)[column] });
            }
        });
        details
    }
}
