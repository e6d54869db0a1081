//! What the review can tell its user about their own answers.

use std::collections::BTreeSet;

use super::state::{Review, Subject};
use crate::explain::overview::End;

/// More answers add little once this many in a row have together changed no more than this share of the other links.
const LAST_ANSWERS: usize = 20;
const FEW_CHANGES: f32 = 0.002;
/// The rest contradicts a decision if, without it, the log-odds would be this far on the other side. That is 2%.
const CONTRADICTED: f32 = 3.9;

impl Review {
    /// Whether answers have stopped teaching anything about other pairs.
    pub(super) fn has_learnt_enough(&self) -> bool {
        let is_little = |last: &[usize; LAST_ANSWERS]| {
            last.iter().sum::<usize>() as f32 <= FEW_CHANGES * self.links.all.len() as f32
        };
        matches!(self.subject, Subject::Links(..)) && self.ripples.last_chunk().is_some_and(is_little)
    }

    /// The decided pairs on which the data and the other answers clearly say the opposite.
    pub(super) fn contradicted(&self) -> BTreeSet<[End; 2]> {
        let Subject::Links(linking, _) = &self.subject else { return BTreeSet::new() };
        let Some(learner) = linking.learner.as_ref().filter(|_| !self.decided.is_empty()) else {
            return BTreeSet::new();
        };
        let (job, ranking) = (&linking.job, &linking.ranking);
        let log_odds = learner.undecided_log_odds(job, ranking);
        let is_contradicted = |ends: &[End; 2], is_same: bool| {
            let own = ranking
                .candidates
                .find(job.originals(linking.orientation.turn(ends.map(|end| end.1))))
                .map(|index| log_odds[index] + ranking.lesson(index));
            own.is_some_and(|own| if is_same { own < -CONTRADICTED } else { own > CONTRADICTED })
        };
        let verdicts = self.decided.iter().filter_map(|(ends, decision)| Some((ends, decision.verdict()?)));
        verdicts.filter(|&(ends, is_same)| is_contradicted(ends, is_same)).map(|(ends, _)| *ends).collect()
    }
}
