//! A second opinion on each entity's best candidates, learnt from other data.
//!
//! The [`Matcher`](crate::matcher::Matcher) learns from the job alone, with its own links as labels. So it can talk
//! itself into too few links or too many. The judge was trained on jobs whose true links are known. It reads the
//! matcher's result beside evidence that does not depend on that fit, and corrects the log-odds.
//!
//! `benches/judge.py` trains it, and writes `two_graphs.txt`, or `one_graph.txt` for duplicates.

mod case;
mod features;
mod hearing;
mod lineages;
mod standings;
mod surroundings;
mod training;
mod trees;
mod word_habits;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) use self::case::Case;
use self::case::starting_point;
use self::features::Features;
pub(crate) use self::features::Topic;
use self::hearing::Hearing;
pub(crate) use self::standings::Standings;
use self::trees::Trees;
use crate::pair::SIDES;
use crate::resolve::Partners;
use crate::vectors::{logit, sigmoid};

/// The judge may be wrong about data that is unlike all that it was trained on. So this much doubt stays with a link,
/// unless the matcher has less. A confidence of .99 then takes both of them.
const LEAST_DOUBT: f32 = 0.012;

/// Between these log-odds the judge comes to agree with a link. The trees are too coarse to tell .98 from .995.
const AGREEING: [f32; 2] = [2.5, 4.0];

/// The judge decides whether a pair is a link, and the matcher how sure a link is. All three figures are log-odds.
fn combined(by_matcher: f32, by_judge: f32) -> f32 {
    let kept_doubt = sigmoid(-by_matcher).min(LEAST_DOUBT);
    let doubting = by_judge.min(0.0) - ((-by_judge.max(0.0)).exp() + kept_doubt * by_judge.min(0.0).exp()).ln();
    let agreement = ((by_judge - AGREEING[0]) / (AGREEING[1] - AGREEING[0])).clamp(0.0, 1.0);
    doubting + agreement * (by_matcher - doubting).max(0.0)
}

/// What the judge makes of one candidate.
#[derive(Clone, Copy)]
pub(crate) struct Ruling {
    /// The candidate's number.
    pub index: u32,
    /// The log-odds of a link by the matcher, and by the judge.
    pub before: f32,
    pub after: f32,
    /// Where the judge turns the decision: what speaks most for the pair, and what most against it.
    pub grounds: [Topic; 2],
    /// Whether a rival is just as good. What speaks for such pairs in general cannot make links of both.
    pub is_tied: bool,
}

impl Ruling {
    /// The log-odds after this ruling, had the matcher's been `log_odds` for a reason that the judge does not see.
    pub fn applied_to(&self, log_odds: f32) -> f32 {
        self.after + starting_point(log_odds) - starting_point(self.before)
    }
}

/// The rulings on the candidates that could be links, in the order of their numbers.
pub(crate) fn judge(case: &Case<'_>) -> Vec<Ruling> {
    let hearing = Hearing::new(case);
    if hearing.shortlist.is_empty() {
        return Vec::new();
    }
    training::write_features_if_asked(&hearing);
    let trees = Trees::shipped(hearing.is_one_graph(), || Features::labels(&hearing));
    let rule = |features: &mut Features, place: usize| {
        let entry = &hearing.shortlist[place];
        let features = features.of(&hearing, place);
        let points = trees.points(features);
        let correction = points * hearing.trust(entry)[usize::from(points < 0.0)];
        let after = combined(entry.log_odds, starting_point(entry.log_odds) + correction);
        let is_turned = (entry.log_odds > 0.0) != (after > 0.0);
        let grounds = if is_turned { trees.grounds(features) } else { Default::default() };
        Ruling { index: entry.index, before: entry.log_odds, after, grounds, is_tied: hearing.is_tied(entry) }
    };
    let places = (0..hearing.shortlist.len()).into_par_iter().with_min_len(256);
    let mut rulings: Vec<Ruling> =
        places.filter(|&place| hearing.is_ruled_on(place)).map_init(Features::default, rule).collect();
    let has_one_partner =
        |side: usize| case.data.constraints.partners[side] == Partners::One && !hearing.is_one_graph();
    for side in SIDES.into_iter().filter(|&side| has_one_partner(side)) {
        share_out(&mut rulings, |ruling| case.candidates.pairs[ruling.index as usize][side]);
    }
    rulings
}

/// The trees judge each pair by itself. Where an entity may have only one partner, the probabilities of its pairs
/// must not add up to more than 1. `entity` gives that end of a ruling's pair.
fn share_out(rulings: &mut [Ruling], entity: impl Fn(&Ruling) -> u32) {
    let mut sums: FxHashMap<u32, f32> = FxHashMap::default();
    rulings.iter().for_each(|ruling| *sums.entry(entity(ruling)).or_default() += sigmoid(ruling.after));
    for ruling in rulings.iter_mut().filter(|ruling| sums[&entity(ruling)] > 1.0) {
        ruling.after = logit(sigmoid(ruling.after) / sums[&entity(ruling)]);
    }
}
