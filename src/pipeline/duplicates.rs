//! Search, score, fit and cluster within one graph, until the clusters settle.

use rustc_hash::{FxHashMap, FxHashSet};

use super::clock::Clock;
use super::job::Job;
use super::ranking::{Ranking, SURE};
use super::rounds::Learner;
use crate::compare::Scorer;
use crate::compare::pairing::Pairing;
use crate::judge::{Ruling, Standings};
use crate::matcher::Matcher;
use crate::records::{LEFT, Pair};
use crate::resolve::linkage::{Edge, Limits, Linkage, SUPPORT};
use crate::resolve::{Constraints, Partners, Resolution};
use crate::vectors::sigmoid;

/// Rounds before the values are counted by cluster, and after.
const ROUNDS: [usize; 2] = [2, 3];
const ITERATIONS_PER_ROUND: usize = 2;
/// A candidate with lower log-odds is not compared a second time.
const HOPELESS: f32 = -12.0;

pub(super) fn run(job: &mut Job, clock: &Clock<'_>) -> (Learner, Ranking) {
    clock.begin("propose");
    job.merge_copies(&Pairing::default());
    let proposed = crate::search::propose(&job.description, &job.scope, job.rules.signals);
    let (scorer, candidates) = Scorer::within_one_graph(
        &job.description,
        &mut job.copies,
        proposed,
        job.rules.signals,
        job.given_pairing.clone(),
    );
    let mut pairs = candidates.pairs.clone();
    let (mut learner, mut ranking) = (Learner::new(scorer), Ranking { candidates, ..Ranking::default() });
    pairs.extend(learner.follow(job, &job.constraints.links().into_iter().map(|link| (link, 1.0)).collect::<Vec<_>>()));
    learner.compare(job, &mut ranking, pairs, true, clock);
    learner.cluster_in_rounds(job, &mut ranking, ROUNDS[0], clock);
    if ranking.linkage.joins.is_empty() {
        learner.judge_clusters(job, &mut ranking);
        return (learner, ranking);
    }

    clock.begin("propose");
    // One pair of each cluster, as two pairs of one cluster do not show how far strangers agree.
    let mut seen = FxHashSet::default();
    let sure = ranking.linkage.joins.iter().rev().filter(|join| join.1 >= SURE).map(|join| join.0);
    let sure: Vec<Pair> = sure.filter(|pair| seen.insert(ranking.linkage.cluster_of[pair[0] as usize])).collect();
    let pairing = learner.scorer.pairing_by(&job.description, &sure);
    job.copies.count_once(&ranking.linkage.cluster_of);
    learner.scorer.compare_by(&job.description, &job.copies, true, pairing);
    let both_ways: Vec<_> = ranking
        .linkage
        .joins
        .iter()
        .flat_map(|&([a, b], confidence)| [([a, b], confidence), ([b, a], confidence)])
        .collect();
    let pairs = [
        learner.follow(job, &both_ways),
        learner.scorer.search_again(&job.scope.among(&ranking.linkage.cluster_of)),
        ranking.worth_keeping(job),
    ]
    .concat();
    learner.compare(job, &mut ranking, pairs, true, clock);
    learner.cluster_in_rounds(job, &mut ranking, ROUNDS[1], clock);
    learner.judge_clusters(job, &mut ranking);
    (learner, ranking)
}

impl Ranking {
    /// The candidates without those that are far from any link. Each entity's most alike ones stay for the judge.
    fn worth_keeping(&self, job: &Job) -> Vec<Pair> {
        let (pairs, similarities) = (&self.candidates.pairs, &self.candidates.similarities);
        let standings = Standings::new(&job.description, 0.0, pairs.iter().copied().zip(similarities.iter().copied()));
        let is_kept = |&index: &usize| {
            self.resolution.log_odds[index] > HOPELESS
                || self.linkage.are_joined(pairs[index])
                || standings.is_among_best(3, pairs[index], similarities[index])
        };
        (0..pairs.len()).filter(is_kept).map(|index| pairs[index]).chain(self.linkage.wanted.iter().copied()).collect()
    }
}

impl Learner {
    /// Fits the matcher from its priors. Each round compares the pairs that the clusters of the last one call for.
    fn cluster_in_rounds(&mut self, job: &Job, ranking: &mut Ranking, rounds: usize, clock: &Clock<'_>) {
        self.matcher =
            Matcher::for_duplicates(self.scorer.scales(), &job.comparisons(&ranking.candidates, &self.strangers));
        for round in 0..rounds {
            if round > 0 {
                let pairs = [&ranking.candidates.pairs[..], &ranking.linkage.wanted].concat();
                self.compare(job, ranking, pairs, false, clock);
            }
            if !ranking.linkage.joins.is_empty() {
                self.scorer.measure_crowds_between(
                    &job.description,
                    &mut ranking.candidates,
                    &ranking.linkage.cluster_of,
                );
            }
            self.cluster(job, ranking, ITERATIONS_PER_ROUND);
            self.rounds += 1;
        }
    }

    /// Learns for this many iterations, and keeps the clusters that follow.
    pub(super) fn cluster(&mut self, job: &Job, ranking: &mut Ranking, iterations: usize) {
        let data = job.comparisons(&ranking.candidates, &self.strangers);
        for iteration in 0..=iterations {
            let (log_odds, edges) = self.matcher.edges(&data);
            ranking.linkage = job.linkage(&edges, SUPPORT, usize::MAX);
            if iteration < iterations {
                self.matcher.learn_duplicates(&data, &log_odds, &ranking.linkage);
            }
            ranking.resolution = Resolution {
                log_odds,
                probabilities: std::mem::take(&mut ranking.linkage.confidences),
                ..Resolution::default()
            };
        }
    }

    /// The judge's rulings under these `constraints`, were these the `probabilities` of the candidates.
    fn rulings_within(
        &self,
        job: &Job,
        ranking: &Ranking,
        probabilities: Vec<f32>,
        constraints: &Constraints,
    ) -> Vec<Ruling> {
        let pairs = &ranking.candidates.pairs;
        let best = Standings::new(&job.description, 0.0, pairs.iter().copied().zip(probabilities.iter().copied()));
        // An end is free unless it is in a cluster without the other.
        let free = |(pair, own): (&Pair, &f32)| pair.map(|node| 1.0 + own - best.of(LEFT, node)[0]);
        let (free, log_odds) =
            (pairs.iter().zip(&probabilities).map(free).collect(), ranking.resolution.log_odds.clone());
        let resolution = Resolution { log_odds, probabilities, free, ..Resolution::default() };
        self.rulings(job, &ranking.candidates, &resolution, constraints)
    }

    /// Has the judge correct the matcher's clusters.
    pub(super) fn judge_clusters(&self, job: &Job, ranking: &mut Ranking) {
        ranking.rulings = self.rulings_within(job, ranking, ranking.resolution.probabilities.clone(), &job.constraints);
        self.cluster_by_rulings(job, ranking);
    }

    /// Forms the clusters from the judge's probabilities, with what the answers teach.
    pub(super) fn cluster_by_rulings(&self, job: &Job, ranking: &mut Ranking) {
        let (_, mut edges) = self.matcher.edges(&job.comparisons(&ranking.candidates, &self.strangers));
        for ruling in &ranking.rulings {
            let (edge, log_odds) =
                (&mut edges[ruling.index as usize], ruling.after + ranking.lesson(ruling.index as usize));
            // A conflict still votes against a join, as far as the judge upholds it.
            edge.no_twins = edge.no_twins.max(log_odds);
            edge.likeness = sigmoid(log_odds) / sigmoid(edge.no_twins);
        }
        ranking.linkage = job.linkage(&edges, 0.0, job.max_cluster_size());
        ranking.resolution.probabilities = std::mem::take(&mut ranking.linkage.confidences);
    }

    /// Within one graph, the log-odds that each candidate would have if no one had decided it.
    pub(super) fn undecided_within(&self, job: &Job, ranking: &Ranking) -> Vec<f32> {
        let (own, edges) = self.matcher.edges(&job.comparisons(&ranking.candidates, &self.strangers));
        let mut log_odds = Vec::from_iter(own.into_iter().zip(&edges).map(|(own, edge)| own.min(edge.no_twins)));
        let mut probabilities = job.linkage(&edges, SUPPORT, usize::MAX).confidences;
        for index in job.constraints.verdicts.keys().filter_map(|&pair| ranking.candidates.find(pair)) {
            probabilities[index] = sigmoid(log_odds[index]);
        }
        for ruling in self.rulings_within(job, ranking, probabilities, &Constraints::new(job.constraints.partners)) {
            log_odds[ruling.index as usize] = ruling.after;
        }
        log_odds
    }
}

impl Job {
    /// It holds for the final clusters. The matcher and the judge learn from those that the data makes.
    pub(super) fn max_cluster_size(&self) -> usize {
        if self.constraints.partners[LEFT] == Partners::One { 2 } else { usize::MAX }
    }

    /// The clusters that these edges make, under the user's bans and rules.
    pub(super) fn linkage(&self, edges: &[Edge], support: f32, max_size: usize) -> Linkage {
        let original = |node: u32| self.copies.original(LEFT, node);
        let banned: FxHashSet<u32> =
            self.constraints.verdicts.iter().filter(|verdict| !verdict.1).map(|verdict| verdict.0[LEFT]).collect();
        let mut first_with_values = FxHashMap::default();
        let witness = |node: u32| match self.rules.values_to_match(node) {
            _ if banned.contains(&node) || self.rules.keys.iter().any(|key| key.is_filled(node)) => Some(node),
            values => Some(*first_with_values.entry(values?).or_insert(node)),
        };
        let witnesses: Vec<Option<u32>> = (0..self.description.sides[LEFT].len() as u32).map(witness).collect();
        let given: Vec<(Pair, f32)> = self
            .constraints
            .links()
            .into_iter()
            .filter(|&link| !self.is_mirror(link))
            .map(|link| (link.map(original), 1.0))
            .collect();
        let is_forbidden = |[a, b]: Pair| {
            self.verdict([a, b]).map_or_else(
                || [[a, b], [b, a]].iter().any(|&pair| !self.rules.allow(&self.description, pair)),
                |is_link| !is_link,
            )
        };
        let limits = Limits {
            given: &given,
            witness: &|node| witnesses[node as usize],
            is_forbidden: &is_forbidden,
            max_size,
            threshold: self.threshold.min(0.5),
            support,
        };
        Linkage::new(witnesses.len(), edges, &limits)
    }
}
