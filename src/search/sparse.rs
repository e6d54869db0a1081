//! TF-IDF vectors, and their nearest neighbours by an inverted index.

use super::packed::{Entry, SparseVectors};
use super::postings::Postings;
use super::scope::Scope;
use crate::best::{keep_best, push_best};
use crate::records::{LEFT, Pair, RIGHT, SIDES, on_both_sides, pair};
use crate::store::Rows;

/// A search reads this many postings, rarest terms first, so that common values cost no quadratic time.
const POSTINGS_BUDGET: f32 = 400.0;
/// A small side that searches a large one may read up to this many times more.
const MAX_BUDGET_FACTOR: f32 = 40.0;
/// But all its entities together get no more than this many budgets for that.
const MAX_BUDGETS: usize = 100_000;
/// This many times the wanted number of partial scores are completed.
const RESCORED: usize = 3;
/// Where more entities search, the partial scores decide. Completing them would take a fifth of the search.
const MAX_RESCORING: usize = 100_000;
/// A term that only one graph has cannot match, and says less against a pair than a shared one does.
const ONE_SIDED_WEIGHT: f32 = 0.5;
/// A vector loses its lightest terms, which together hold no more than this share of its squared length.
const DROPPED_SHARE: f32 = 0.02;
const MAX_PLACES: usize = 1 << 14;
const VACANT: Entry = (u32::MAX, 0.0);

/// One unit vector per node. Terms that the other side lacks count in the length, and are then dropped.
#[derive(Clone)]
pub(crate) struct Space {
    pub vectors: [SparseVectors; 2],
    terms: usize,
}

/// Sorts by term, and folds the weights of each term into one.
pub(crate) fn merge_terms(entries: &mut Vec<Entry>, fold: impl Fn(f32, f32) -> f32) {
    entries.sort_unstable_by_key(|&(term, weight)| u64::from(term) << 32 | u64::from(weight.to_bits()));
    entries.dedup_by(|next, kept| {
        let is_same = next.0 == kept.0;
        kept.1 = if is_same { fold(kept.1, next.1) } else { kept.1 };
        is_same
    });
}

impl Space {
    /// `vectors` hold each term once. `slack` is added to each squared length, so that little evidence scores low.
    pub fn tf_idf(vectors: [SparseVectors; 2], terms: usize, slack: f32) -> Self {
        Self::tf_idf_within(vectors, terms, slack, 0, &[])
    }

    /// The same where the right side is an excerpt. Its graph has `left_out` more nodes.
    /// The `doc_freq` of each term are those in the whole graphs.
    pub fn tf_idf_within(
        mut vectors: [SparseVectors; 2],
        terms: usize,
        slack: f32,
        left_out: usize,
        doc_freq: &[[u32; 2]],
    ) -> Self {
        let mut counts = vec![[0_u32; 2]; terms];
        for side in SIDES {
            vectors[side].entries().for_each(|(_, (term, _))| counts[term as usize][side] += 1);
        }
        for (count, doc_freq) in counts.iter_mut().flatten().zip(doc_freq.iter().flatten()) {
            *count = (*count).max(*doc_freq);
        }
        let nodes = (vectors[LEFT].len() + vectors[RIGHT].len() + left_out) as f32;
        let idf = |[left, right]: [u32; 2]| (nodes / (left + right).max(1) as f32).ln_1p();
        // The sign says whether both sides have the term.
        let weights: Vec<f32> = counts
            .into_iter()
            .map(|count| idf(count) * if count.contains(&0) { -ONE_SIDED_WEIGHT } else { 1.0 })
            .collect();
        let slack = slack * idf([1, 1]).powi(2);
        for side in &mut vectors {
            side.revise(|row| {
                row.iter_mut().for_each(|(term, weight)| *weight *= weights[*term as usize]);
                let length = (slack + row.iter().map(|(_, weight)| weight * weight).sum::<f32>()).sqrt();
                let least = length * (DROPPED_SHARE / row.len() as f32).sqrt();
                row.retain(|entry| entry.1 > least);
                row.iter_mut().for_each(|entry| entry.1 /= length);
            });
        }
        Self { vectors, terms }
    }

    /// A table for one vector, in which a term's last bits are its place. It is small enough to stay in the cache.
    pub fn scratch(&self) -> Vec<Entry> {
        vec![VACANT; self.terms.next_power_of_two().min(MAX_PLACES)]
    }

    /// The cosine of `node` with each of the `others`.
    pub fn cosines(&self, table: &mut [Entry], side: usize, node: u32, others: &[u32]) -> Vec<f32> {
        let (vectors, mask) = (&self.vectors[1 - side], table.len() - 1);
        vectors.fetch(others);
        let mut cosines = vec![0.0; others.len()];
        let mut waiting: Vec<Entry> = self.vectors[side].of(node).collect();
        // Of two terms with one place, the first waits for another pass.
        while !waiting.is_empty() {
            waiting.iter().for_each(|&entry| table[entry.0 as usize & mask] = entry);
            let product = |(term, weight): Entry| {
                let (own, own_weight) = table[term as usize & mask];
                weight * own_weight * f32::from(own == term)
            };
            for (&other, cosine) in others.iter().zip(&mut cosines) {
                *cosine += vectors.of(other).map(product).sum::<f32>();
            }
            waiting.retain(|&(term, _)| {
                let place = &mut table[term as usize & mask];
                let was_placed = place.0 == term;
                *place = if was_placed { VACANT } else { *place };
                !was_placed
            });
        }
        cosines
    }

    /// The cosine of one pair.
    pub fn cosine(&self, pair: Pair) -> f32 {
        self.shared(pair).iter().map(|entry| entry.1).sum()
    }

    /// What each term adds to a pair's cosine.
    pub fn shared(&self, [left, right]: Pair) -> Vec<Entry> {
        let others: rustc_hash::FxHashMap<_, _> = self.vectors[RIGHT].of(right).collect();
        let product = |(term, weight): Entry| others.get(&term).map(|other| (term, weight * other));
        self.vectors[LEFT].of(left).filter_map(product).collect()
    }

    /// Each node's `count` nearest nodes of the other side.
    pub fn propose(&self, scope: &Scope, count: usize) -> Vec<Pair> {
        self.propose_for(scope, count, |_, _| true)
    }

    /// The same for the nodes of each side that `searches` accepts.
    pub fn propose_for(&self, scope: &Scope, count: usize, searches: impl Fn(usize, u32) -> bool + Sync) -> Vec<Pair> {
        let offers = scope.offers(count);
        let of_side = |side: usize| {
            let factor = scope.ratio(side).min(MAX_BUDGETS as f32 / scope.size(side) as f32);
            let budget = (POSTINGS_BUDGET * factor.clamp(1.0, MAX_BUDGET_FACTOR)) as usize;
            let searches = |node: u32| searches(side, node);
            let nearest = if offers[side] > 0 {
                self.nearest(scope, side, offers[side], budget, searches)
            } else {
                Rows::default()
            };
            nearest.entries().map(|(node, other)| pair(side, node, other)).collect::<Vec<_>>()
        };
        if scope.is_large() { SIDES.map(of_side) } else { on_both_sides(of_side) }.concat()
    }

    fn nearest(
        &self,
        scope: &Scope,
        side: usize,
        count: usize,
        budget: usize,
        searches: impl Fn(u32) -> bool + Sync,
    ) -> Rows<u32> {
        let others = &self.vectors[1 - side];
        let shortlisted = if scope.size(side) > MAX_RESCORING { count } else { count * RESCORED };
        let postings = others.entries().filter(|&(other, _)| scope.includes(1 - side, other));
        let index = Postings::new(self.terms, postings, budget + 1);
        let scratch = || (vec![0.0_f32; others.len()], self.scratch(), Vec::new(), Vec::new(), vec![0; 2 * budget + 2]);
        Rows::build_with(self.vectors[side].len(), scratch, |(sums, table, terms, scored, touched), node, nearest| {
            if !scope.includes(side, node) || !searches(node) {
                return;
            }
            terms.clear();
            terms.extend(self.vectors[side].of(node).map(|(term, weight)| (index[term].len() as u32, term, weight)));
            terms.sort_unstable_by_key(|&(length, term, _)| u64::from(length) << 32 | u64::from(term));
            index.fetch(terms.iter().take_while(|term| term.0 as usize <= budget / 4).map(|term| term.1));
            let (mut read, mut found) = (0, 0);
            for &(length, term, weight) in terms.iter() {
                if read > budget || (read + length as usize > budget && found > count) {
                    break;
                }
                read += length as usize;
                for &(other, other_weight) in &index[term] {
                    let sum = &mut sums[other as usize];
                    // Without a branch, which the processor could not predict.
                    touched[found] = other;
                    found += usize::from(*sum == 0.0);
                    *sum += weight * other_weight + f32::MIN_POSITIVE;
                }
            }
            scored.clear();
            let mut floor = 0.0;
            for &other in &touched[..found] {
                let sum = std::mem::take(&mut sums[other as usize]);
                if sum > floor && scope.admits(pair(side, node, other)) {
                    floor = push_best(scored, (other, sum), shortlisted).unwrap_or(floor);
                }
            }
            keep_best(scored, shortlisted);
            if scored.len() > count {
                let others = Vec::from_iter(scored.iter().map(|entry| entry.0));
                *scored = others.iter().copied().zip(self.cosines(table, side, node, &others)).collect();
                keep_best(scored, count);
            }
            nearest.extend(scored.iter().map(|&(other, _)| other));
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_map, vec};
    use proptest::strategy::Strategy;

    use super::*;

    fn space(sides: [Vec<Vec<Entry>>; 2], terms: usize) -> (Space, Scope) {
        let scope = Scope::all(sides.each_ref().map(Vec::len));
        (
            Space::tf_idf(
                sides.map(|rows| SparseVectors::build(rows.len(), |node, row| row.extend(&rows[node as usize]))),
                terms,
                0.0,
            ),
            scope,
        )
    }

    #[test]
    fn within_the_budget_the_search_equals_brute_force() {
        let side = || vec(btree_map(0..30_u32, 0.1..1.0_f32, 0..6), 1..25);
        crate::testing::check([side(), side()], |sides| {
            let (space, scope) = space(sides.map(|rows| rows.into_iter().map(Vec::from_iter).collect()), 30);
            for (left, found) in (0..).zip(space.nearest(&scope, LEFT, 3, 1000, |_| true).iter()) {
                let best = |rights: &mut dyn Iterator<Item = u32>| {
                    let mut scores: Vec<f32> = rights.map(|right| space.cosine([left, right])).collect();
                    scores.sort_by(|a, b| b.total_cmp(a));
                    scores.iter().take(3).sum::<f32>()
                };
                assert!(
                    (best(&mut found.iter().copied()) - best(&mut (0..space.vectors[RIGHT].len() as u32))).abs() < 1e-5
                );
            }
        });
    }

    #[test]
    fn terms_that_share_a_place_in_the_table_all_count() {
        let terms = (0..4_u32, 0..3_u32).prop_map(|(low, high)| low + high * MAX_PLACES as u32);
        let side = || vec(btree_map(terms.clone(), 0.1..1.0_f32, 0..9), 3);
        crate::testing::check([side(), side()], |sides| {
            let (space, _) = space(sides.map(|rows| rows.into_iter().map(Vec::from_iter).collect()), 3 * MAX_PLACES);
            let mut table = space.scratch();
            for left in 0..3 {
                for (right, cosine) in (0..).zip(space.cosines(&mut table, LEFT, left, &[0, 1, 2])) {
                    assert!((cosine - space.cosine([left, right])).abs() < 1e-5);
                }
            }
        });
    }

    #[test]
    fn past_the_budget_rare_terms_still_find_the_partner() {
        let rows = || {
            (0..3000)
                .map(|node| vec![(0, 1.0), (1 + node % 7, 1.0), (10 + node % 50, 1.0), (100 + node / 50, 1.0)])
                .collect()
        };
        let (space, scope) = space([rows(), rows()], 200);
        assert!(space.nearest(&scope, LEFT, 1, 150, |_| true).entries().all(|(left, right)| left == right));
    }
}
