//! Pairs that are candidates no longer. They fill up each source's list of its best ten.

use super::job::Job;
use crate::records::{Pair, SIDES};

pub(super) const CANDIDATES_PER_SOURCE: usize = 10;
const VACANT: (u32, f32) = (u32::MAX, f32::NEG_INFINITY);

/// For each source, its best few targets with their last log-odds, in no order.
#[derive(Default)]
pub(crate) struct Retired(Vec<[(u32, f32); CANDIDATES_PER_SOURCE]>);

impl Retired {
    pub fn add(&mut self, job: &Job, pair: Pair, log_odds: f32) {
        let sides = &job.description.sides;
        if !SIDES.into_iter().all(|side| sides[side].is_selected(pair[side])) {
            return;
        }
        let ([source, target], [sources, _]) = (job.orientation.turn(pair), job.orientation.turn(sides.each_ref()));
        self.0.resize(sources.len(), [VACANT; CANDIDATES_PER_SOURCE]);
        let kept = &mut self.0[source as usize];
        if let Some(earlier) = kept.iter_mut().find(|kept| kept.0 == target) {
            earlier.1 = log_odds;
        } else if let Some(worst) =
            kept.iter_mut().min_by(|a, b| a.1.total_cmp(&b.1)).filter(|worst| worst.1 < log_odds)
        {
            *worst = (target, log_odds);
        }
    }

    pub fn pairs(&self, job: &Job) -> impl Iterator<Item = (Pair, f32)> {
        (0..).zip(&self.0).flat_map(move |(source, kept)| {
            let kept = kept.iter().filter(|kept| kept.0 != VACANT.0);
            kept.map(move |&(target, log_odds)| (job.orientation.turn([source, target]), log_odds))
        })
    }
}
