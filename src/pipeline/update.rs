//! Weighs the links of an earlier run against today's evidence.
//!
//! The matcher is fitted without them, so a wrong one teaches it nothing. Then the links are resolved once more, with
//! the fact that each was asserted as one more piece of evidence.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Orientation;
use super::earlier::EarlierLink;
use super::job::Job;
use super::ranking::Ranking;
use super::rounds::Learner;
use crate::compare::{Candidates, Comparing};
use crate::records::{Description, Pair, SIDES};
use crate::vectors::{logit, sigmoid};
use crate::{Link, Origin};

/// The share of the earlier links that are right is estimated in so many steps. It is taken to be no more than this.
const ESTIMATES: usize = 3;
const MAX_RELIABILITY: f32 = 0.95;
/// A new link must be this much likelier, in odds, where the earlier run found nearly all the others. It saw the same
/// pair and did not link it, unless an end is new. Without the margin, links at the threshold would come and go.
const MARGIN: f32 = 3.0;

/// The earlier links, and what today's data makes of them.
#[derive(Default)]
pub(crate) struct Update {
    pub earlier: Vec<EarlierLink>,
    /// The probability of each pair that an earlier link stands for.
    pub asserted: FxHashMap<Pair, f32>,
    /// The links after the update, with their confidences. Sorted.
    pub links: Vec<(Pair, f32)>,
}

/// The pair of things that a link is between. For two parts, it is that of their owners.
pub(crate) fn pair_of(description: &Description, orientation: Orientation, link: &Link) -> Option<Pair> {
    let iris = orientation.turn([&link.source, &link.target]);
    let [left, right] = SIDES.map(|side| description.sides[side].find_owner(iris[side]));
    Some([left?, right?])
}

fn odds(probability: f32) -> f32 {
    probability / (1.0 - probability).max(f32::EPSILON)
}

/// The probability of each candidate and each of the `asserted` pairs, given that those were asserted.
fn probabilities(job: &Job, learner: &Learner, ranking: &Ranking, asserted: &[Pair]) -> (Candidates, Vec<f32>) {
    let mut pairs = [&ranking.candidates.pairs[..], asserted].concat();
    pairs.sort_unstable();
    pairs.dedup();
    let candidates = Comparing::new(&job.description, &learner.scorer, &ranking.candidates, false).candidates(pairs);
    let places = Vec::from_iter(asserted.iter().filter_map(|&pair| candidates.find(pair)));
    let mut is_asserted = vec![false; candidates.pairs.len()];
    places.iter().for_each(|&index| is_asserted[index] = true);
    let (mut reliability, mut probabilities) = (MAX_RELIABILITY, Vec::new());
    for _ in 0..ESTIMATES {
        let data = job.comparisons(&candidates, &learner.strangers);
        probabilities = learner.matcher.resolve_asserted(&data, &is_asserted, odds(reliability).ln()).probabilities;
        let right: f32 = places.iter().map(|&index| probabilities[index]).sum();
        reliability = (right / places.len().max(1) as f32).clamp(0.5, MAX_RELIABILITY);
    }
    for (&pair, probability) in candidates.pairs.iter().zip(&mut probabilities) {
        if let Some(ruling) = ranking.candidates.find(pair).and_then(|index| ranking.ruling(index)) {
            *probability = sigmoid(ruling.applied_to(logit(*probability)) + ranking.lesson(ruling.index as usize));
        }
    }
    (candidates, probabilities)
}

impl Update {
    /// `found` are the links that today's data gives by itself.
    pub fn new(
        job: &Job,
        learner: &Learner,
        ranking: &Ranking,
        earlier: Vec<EarlierLink>,
        found: &[(Pair, f32)],
    ) -> Self {
        let pair = |link: Link| Some((pair_of(&job.description, job.orientation, &link)?, link));
        let old: FxHashMap<Pair, Link> = earlier.iter().filter_map(EarlierLink::today).filter_map(pair).collect();
        let is_open = |&pair: &Pair| {
            let is_live = |side: usize| !job.description.sides[side].deprecated.contains_key(&pair[side]);
            job.verdict(pair).is_none() && job.rules.allow(&job.description, pair) && SIDES.into_iter().all(is_live)
        };
        let mut open = Vec::from_iter(old.keys().copied().filter(is_open).map(|pair| job.originals(pair)));
        open.sort_unstable();
        open.dedup();
        let (candidates, probabilities) = probabilities(job, learner, ranking, &open);
        let weighed = |pair: Pair| candidates.find(job.originals(pair)).map_or(0.0, |index| probabilities[index]);
        let alone: FxHashMap<Pair, f32> = found.iter().copied().collect();
        let probability = |pair: Pair| match job.verdict(pair) {
            Some(is_link) => f32::from(is_link),
            None if is_open(&pair) => weighed(pair).max(alone.get(&pair).copied().unwrap_or(0.0)),
            None => 0.0,
        };
        let asserted: FxHashMap<Pair, f32> = old.keys().map(|&pair| (pair, probability(pair))).collect();

        // A link must not grow surer from one run to the next merely by being repeated.
        let confidence = |pair: Pair| {
            let stated =
                Some(&old[&pair]).filter(|link| link.origin == Origin::Matcher).map(|link| link.confidence as f32);
            alone.get(&pair).copied().unwrap_or(asserted[&pair].min(stated.unwrap_or(1.0)))
        };
        let kept = old.keys().map(|&pair| (pair, confidence(pair))).filter(|link| link.1 > job.threshold);
        let covered = found.iter().filter(|link| old.contains_key(&link.0)).count() as f32 / found.len().max(1) as f32;
        let least_odds = odds(job.threshold).max((1.0 / (1.0 - covered)).min(MARGIN));
        let replaced = replaced_nodes(job, &earlier);
        let is_added = |&(pair, confidence): &(Pair, f32)| {
            let is_clear =
                odds(confidence.min(weighed(pair))) > least_odds || (covered == 0.0 && weighed(pair) > job.threshold);
            let is_live = SIDES.into_iter().all(|side| !replaced.contains(&(side, pair[side])));
            !old.contains_key(&pair) && (job.verdict(pair).is_some() || (is_clear && is_live))
        };
        let mut links = Vec::from_iter(kept.chain(found.iter().copied().filter(is_added)));
        links.sort_by_key(|link| link.0);
        job.constraints.keep_to_cardinality(&mut links);
        Self { earlier, asserted, links }
    }
}

/// The records that were left behind when their links moved on. They get no new ones.
fn replaced_nodes(job: &Job, earlier: &[EarlierLink]) -> FxHashSet<(usize, u32)> {
    let mut replaced = FxHashSet::default();
    for EarlierLink { link, fates } in earlier {
        let (iris, fates) =
            (job.orientation.turn([&link.source, &link.target]), job.orientation.turn(fates.each_ref()));
        let moved = SIDES.into_iter().filter(|&side| matches!(fates[side], super::earlier::Fate::Moved(_)));
        replaced.extend(moved.filter_map(|side| Some((side, job.description.sides[side].find(iris[side])?))));
    }
    replaced
}
