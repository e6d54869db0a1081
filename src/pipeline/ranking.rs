//! The candidate pairs of a run, and which of them are links.

use super::job::Job;
use super::retired::Retired;
use crate::compare::Candidates;
use crate::judge::Ruling;
use crate::records::{Pair, SIDES};
use crate::resolve::linkage::Linkage;
use crate::resolve::{Resolution, resolve};
use crate::store::Rows;
use crate::vectors::{logit, sigmoid};

/// The log-odds that a pair gains as evidence for its neighbours.
pub(super) const OPTIMISM: f32 = 5.0;

/// From this probability up, a hopeful link is evidence for its neighbours.
pub(super) const MIN_EVIDENCE: f32 = 0.2;

/// From this probability up, a link teaches which properties say the same.
pub(crate) const SURE: f32 = 0.8;

/// Each entity keeps this many candidates from one round to the next.
pub(super) const KEPT: usize = 4;

/// A lower probability is too coarse to rank by.
pub(super) const LEAST_RESOLVED: f32 = 1e-6;

/// The candidate pairs, and how likely each is a link.
#[derive(Default)]
pub(crate) struct Ranking {
    pub candidates: Candidates,
    pub resolution: Resolution,
    /// Within one graph, the clusters.
    pub linkage: Linkage,
    pub retired: Retired,
    /// What the judge made of the candidates that could be links, in the order of their numbers.
    pub rulings: Vec<Ruling>,
    /// For each candidate, what the answers on others add to its log-odds. Empty where there are none.
    pub lessons: Vec<f32>,
}

impl Ranking {
    pub fn ruling(&self, index: usize) -> Option<&Ruling> {
        Some(&self.rulings[self.rulings.binary_search_by_key(&(index as u32), |ruling| ruling.index).ok()?])
    }

    pub fn lesson(&self, index: usize) -> f32 {
        self.lessons.get(index).copied().unwrap_or(0.0)
    }

    /// What the judge and the answers add to the matcher's log-odds of a candidate.
    pub fn correction(&self, index: usize) -> f32 {
        self.ruling(index).map_or(0.0, |ruling| ruling.after - ruling.before) + self.lesson(index)
    }

    /// Puts the judge's probabilities in place of the matcher's, with what the answers teach.
    pub(super) fn apply_rulings(&mut self) {
        for ruling in &self.rulings {
            let index = ruling.index as usize;
            self.resolution.probabilities[index] = sigmoid(ruling.after + self.lesson(index));
        }
        self.resolution.level_near_ties(&self.candidates.pairs);
    }

    /// The given links, and those with more than this probability, in sorted order.
    pub fn links(&self, job: &Job, threshold: f32) -> Vec<(Pair, f32)> {
        self.likelier_than(job, &self.resolution.probabilities, threshold)
    }

    /// The links that teach which properties say the same.
    pub fn sure_pairs(&self, job: &Job) -> Vec<Pair> {
        self.links(job, SURE).into_iter().map(|link| link.0).collect()
    }

    fn likelier_than(&self, job: &Job, probabilities: &[f32], threshold: f32) -> Vec<(Pair, f32)> {
        let found = self.candidates.pairs.iter().copied().zip(probabilities.iter().copied());
        let mut links: Vec<_> = job
            .constraints
            .links()
            .into_iter()
            .map(|pair| (pair, 1.0))
            .chain(found.filter(|link| link.1 > threshold))
            .collect();
        links.sort_by_key(|link| link.0);
        links.dedup_by_key(|link| link.0);
        links
    }

    /// The pairs that would be links if nearly every entity had a partner. Where no pair is sure by itself, as between
    /// two languages, many such guesses together still show which pairs have neighbours in common.
    pub(super) fn hopeful_links(&self, job: &Job) -> Vec<(Pair, f32)> {
        let log_odds = self.resolution.log_odds.iter().map(|log_odds| log_odds + OPTIMISM).collect();
        let further = job.description.sides.each_ref().map(|side| vec![0.0; side.len()]);
        let hoped = resolve(&self.candidates.pairs, log_odds, &further, &job.constraints).probabilities;
        let probabilities: Vec<f32> =
            hoped.iter().zip(&self.resolution.probabilities).map(|(hoped, known)| hoped.max(*known)).collect();
        self.likelier_than(job, &probabilities, MIN_EVIDENCE)
    }

    /// The log-odds of a candidate after its rivals have had their say. They rank pairs whose probabilities round alike.
    pub fn final_log_odds(&self, index: usize) -> f32 {
        let (own, probability) = (self.resolution.log_odds[index], self.resolution.probabilities[index]);
        match self.resolution.free.get(index) {
            None => own,
            Some(_) if probability > LEAST_RESOLVED => logit(probability),
            Some(free) => {
                LEAST_RESOLVED.ln() + (own + free.iter().map(|free| free.max(1e-20).ln()).sum::<f32>()).min(0.0)
            }
        }
    }

    /// The few best candidates of each entity, by their own evidence.
    pub(super) fn best_pairs(&self, job: &Job) -> Vec<Pair> {
        let (pairs, log_odds) = (&self.candidates.pairs, &self.resolution.log_odds);
        let counts = job.scope.offers(KEPT).map(|count| count.max(1));
        let floors = crate::records::on_both_sides(|side| {
            let mut scores = Rows::group(
                job.description.sides[side].len(),
                pairs.iter().map(|pair| pair[side]).zip(log_odds.iter().copied()),
            );
            scores.for_each_mut(|row| row.sort_unstable_by(|a, b| b.total_cmp(a)));
            scores.iter().map(|row| row.get(counts[side]).map_or(f32::MIN, |&floor| floor.min(0.0))).collect::<Vec<_>>()
        });
        let is_kept = |(pair, log_odds): &(&Pair, &f32)| {
            SIDES.into_iter().any(|side| **log_odds >= floors[side][pair[side] as usize])
        };
        pairs.iter().zip(log_odds).filter(is_kept).map(|(&pair, _)| pair).collect()
    }
}
