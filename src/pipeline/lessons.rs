//! What a few answers teach about all the pairs that no one has decided.
//!
//! Among thousands of links, fifty answers barely move the fit. But they are on the pairs that it doubts, and show where
//! it is wrong about those. So a small logistic regression learns a correction to each pair's log-odds from them alone.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::job::Job;
use super::ranking::Ranking;
use super::rounds::Learner;
use crate::compare::NAME;
use crate::judge::Standings;
use crate::matcher::Comparisons;
use crate::matcher::levels::Given;
use crate::matcher::regression::{Curvature, Feature};
use crate::records::{LEFT, Pair, RIGHT, SIDES};
use crate::resolve::Constraints;

/// Fewer answers than this teach nothing.
const MIN_ANSWERS: usize = 5;
/// With more, the regression reads an even sample of this many.
const MAX_ANSWERS: usize = 400;
const NEWTON_STEPS: usize = 12;
/// The share of answers that are expected to be slips, and the least that one counts however unlikely it is.
const SLIPS: f64 = 0.03;
const LEAST_TRUST: f64 = 0.3;
/// A lead in similarity of a quarter says nearly as much as any larger one.
const FULL_LEAD_SLOPE: f32 = 8.0;
/// What an answer on a doubtful pair adds to the precision of a trait's weight: p (1 − p).
const INFORMATION_OF_AN_ANSWER: f32 = 0.2;
/// No lesson lifts a pair with lower log-odds to a link, so none is computed.
const OUT_OF_REACH: f32 = -16.0;

/// Something that can be said of a pair, and that the answers may show to matter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Trait {
    Any,
    Classes([u32; 2]),
    /// The matcher's own log-odds. It may be too sure of itself.
    LogOdds,
    Similarity,
    /// How far its text is more alike than that of the best other candidate of one end.
    Lead(usize),
    IsMostAlike(usize),
    IsMutual,
    NameCover,
    Names(u8),
    Level {
        field: usize,
        level: usize,
    },
    Grade(usize),
    /// How many words one name has that the other lacks, and each of those.
    WordsLeft(usize),
    Word(u32),
}

impl Trait {
    /// How far its weight is expected to lie from 0, before any answer.
    fn spread(self) -> f32 {
        match self {
            Self::Any => 2.2,
            Self::Classes(_) => 0.7,
            Self::LogOdds => 0.25,
            Self::Similarity | Self::NameCover => 3.0,
            Self::Lead(_) => 1.5,
            Self::IsMostAlike(_) | Self::IsMutual => 1.0,
            Self::Names(_) | Self::Level { .. } => 1.0,
            Self::Grade(_) => 0.7,
            Self::WordsLeft(_) => 0.7,
            Self::Word(_) => 1.5,
        }
    }
}

/// What is needed to tell a candidate's traits.
struct Traits<'a> {
    job: &'a Job,
    learner: &'a Learner,
    ranking: &'a Ranking,
    by_similarity: Standings,
}

impl<'a> Traits<'a> {
    fn new(job: &'a Job, learner: &'a Learner, ranking: &'a Ranking) -> Self {
        let scored = ranking.candidates.pairs.iter().copied().zip(ranking.candidates.similarities.iter().copied());
        Self { job, learner, ranking, by_similarity: Standings::new(&job.description, 0.0, scored) }
    }

    fn of(&self, index: usize, log_odds: f32) -> Vec<(Trait, f32)> {
        let candidates = &self.ranking.candidates;
        let (pair, similarity, outcomes) =
            (candidates.pairs[index], candidates.similarities[index], candidates.outcomes_of(index));
        let names = Given::of(outcomes[NAME].split().map(|(level, _)| level));
        let mut traits = vec![
            (Trait::Any, 1.0),
            (Trait::Classes(self.job.class_pair(pair)), 1.0),
            (Trait::LogOdds, log_odds.clamp(-8.0, 8.0)),
            (Trait::Similarity, similarity),
            (Trait::Names(names as u8), 1.0),
        ];
        let leads = self.by_similarity.leads(pair, similarity);
        for side in SIDES {
            traits.extend([
                (Trait::Lead(side), (leads[side] * FULL_LEAD_SLOPE).tanh()),
                (Trait::IsMostAlike(side), f32::from(leads[side] > 0.0)),
            ]);
        }
        traits.push((Trait::IsMutual, f32::from(leads[LEFT] > 0.0 && leads[RIGHT] > 0.0)));
        for (field, (outcome, scale)) in outcomes.iter().zip(self.learner.scorer.scales()).enumerate() {
            traits.extend(outcome.split().map(|(level, upper)| {
                if scale.is_graded() {
                    (Trait::Grade(field), (level as f32 + upper - 4.5) / 2.0)
                } else {
                    (Trait::Level { field, level }, 1.0)
                }
            }));
        }
        if let Some(names) = self.learner.scorer.compare_names(&self.job.description, pair) {
            let words = self.learner.scorer.names.left_over(&self.job.description, &names);
            traits.push((Trait::NameCover, names.cover));
            traits.extend(SIDES.map(|side| (Trait::WordsLeft(side), (words[side].len() as f32).ln_1p())));
            // In a long title, any one word says less.
            let share = 1.0 / (words.concat().len().max(1) as f32).sqrt();
            traits.extend(words.concat().into_iter().map(|word| (Trait::Word(word), share)));
        }
        traits
    }
}

/// A pair that was answered.
struct Example {
    traits: Vec<(Trait, f32)>,
    /// Without any lesson.
    log_odds: f32,
    is_same: bool,
}

/// The weights that best correct the `examples`.
fn regress(examples: &[Example]) -> FxHashMap<Trait, f32> {
    let mut all = Vec::from_iter(examples.iter().flat_map(|example| &example.traits).map(|entry| entry.0));
    all.sort_unstable();
    // What only one answer has could explain away any slip.
    let traits = Vec::from_iter(all.chunk_by(|a, b| a == b).filter(|run| run.len() > 1).map(|run| run[0]));
    let features = |own: &[(Trait, f32)]| -> Vec<Feature> {
        own.iter().filter_map(|(one, value)| Some((traits.binary_search(one).ok()?, *value))).collect()
    };
    let precisions = Vec::from_iter(traits.iter().map(|one| f64::from(one.spread()).powi(-2)));
    let (mut weights, zeros) = (vec![0.0_f32; traits.len()], vec![0.0; traits.len()]);
    for _ in 0..NEWTON_STEPS {
        let mut curvature = Curvature::new(traits.len());
        for Example { traits: own, log_odds, is_same } in examples {
            let features = features(own);
            let corrected = f64::from(log_odds + features.iter().map(|&(at, value)| weights[at] * value).sum::<f32>());
            // An answer that all else speaks against is likely a slip, and counts for less.
            let expected = 1.0 / (1.0 + (if *is_same { -corrected } else { corrected }).exp());
            let as_meant = (1.0 - SLIPS) * expected;
            let trust = (as_meant / (as_meant + SLIPS * (1.0 - expected))).max(LEAST_TRUST);
            curvature.add(
                &features,
                corrected,
                trust * f64::from(u8::from(*is_same)),
                trust * f64::from(u8::from(!is_same)),
            );
        }
        weights = curvature.step(&weights, &zeros, &precisions);
    }
    traits.into_iter().zip(weights).collect()
}

impl Learner {
    /// The log-odds that each candidate would have if no one had decided anything.
    pub(crate) fn undecided_log_odds(&self, job: &Job, ranking: &Ranking) -> Vec<f32> {
        if job.description.is_one_graph() {
            return self.undecided_within(job, ranking);
        }
        let constraints = Constraints::new(job.constraints.partners);
        let data = Comparisons { constraints: &constraints, ..job.comparisons(&ranking.candidates, &self.strangers) };
        let resolution = self.matcher.clone().fit(&data, 0);
        let of_candidate = |index: usize| self.matcher.resolved_log_odds(&data, &resolution, index);
        let mut log_odds = Vec::from_iter((0..data.pairs.len()).map(of_candidate));
        for ruling in self.rulings(job, &ranking.candidates, &resolution, &constraints) {
            log_odds[ruling.index as usize] = ruling.after;
        }
        log_odds
    }

    /// Corrects the judge's rulings by the `answers`.
    pub(super) fn take_lessons(&mut self, job: &Job, ranking: &mut Ranking, answers: &[(Pair, bool)]) {
        let answered = Vec::from_iter(
            answers.iter().filter_map(|&(pair, is_same)| Some((ranking.candidates.find(pair)?, is_same))),
        );
        if answered.len() < MIN_ANSWERS {
            return;
        }
        let (log_odds, traits) = (self.undecided_log_odds(job, ranking), Traits::new(job, self, ranking));
        let sample = answered.iter().step_by(answered.len().div_ceil(MAX_ANSWERS));
        let example = |&(index, is_same): &(usize, bool)| Example {
            traits: traits.of(index, log_odds[index]),
            log_odds: log_odds[index],
            is_same,
        };
        let weights = regress(&Vec::from_iter(sample.map(example)));
        let lesson = |(index, &own): (usize, &f32)| {
            if own < OUT_OF_REACH || ranking.ruling(index).is_some_and(|ruling| ruling.is_tied) {
                return 0.0;
            }
            traits.of(index, own).iter().filter_map(|(one, value)| Some(weights.get(one)? * value)).sum()
        };
        ranking.lessons = log_odds.par_iter().enumerate().map(lesson).collect();
        if job.description.is_one_graph() { self.cluster_by_rulings(job, ranking) } else { ranking.apply_rulings() }
    }

    /// For each of these `open` pairs with its probability, how far an answer on it would settle the others.
    ///
    /// An answer teaches about its pair's traits. That is worth more the more doubtful pairs share a trait, and the less
    /// the `answers` so far have said about it. The figures are relative: their mean is 1.
    pub(crate) fn teaching(
        &self,
        job: &Job,
        ranking: &Ranking,
        open: &[(Pair, f32)],
        answers: &[(Pair, bool)],
    ) -> Vec<f32> {
        let traits = Traits::new(job, self, ranking);
        let traits_of =
            |pair: Pair| ranking.candidates.find(pair).map(|index| traits.of(index, 0.0)).unwrap_or_default();
        let open: Vec<_> = open.par_iter().map(|&(pair, link)| (traits_of(pair), link * (1.0 - link))).collect();
        let (mut at_stake, mut known) = (FxHashMap::<Trait, f32>::default(), FxHashMap::<Trait, f32>::default());
        for (own, doubt) in &open {
            own.iter().for_each(|&(one, value)| *at_stake.entry(one).or_default() += doubt * value * value);
        }
        for (one, value) in answers.iter().take(MAX_ANSWERS).flat_map(|answer| traits_of(answer.0)) {
            *known.entry(one).or_default() += INFORMATION_OF_AN_ANSWER * value * value;
        }
        let variance = |one: Trait| (one.spread().powi(-2) + known.get(&one).unwrap_or(&0.0)).recip();
        // By how much the answer is expected to shrink the variance of the other pairs' log-odds.
        let gain = |(own, doubt): &(Vec<(Trait, f32)>, f32)| {
            let sum = |term: &dyn Fn(Trait, f32) -> f32| {
                own.iter().map(|&(one, value)| term(one, value * value)).sum::<f32>()
            };
            let shared =
                sum(&|one, square| square * variance(one).powi(2) * (at_stake[&one] - doubt * square).max(0.0));
            (shared + f32::EPSILON) / (1.0 + doubt * sum(&|one, square| square * variance(one)))
        };
        let gains = Vec::from_iter(open.iter().map(gain));
        let mean = gains.iter().sum::<f32>() / gains.len().max(1) as f32;
        gains.into_iter().map(|gain| gain / mean).collect()
    }
}
