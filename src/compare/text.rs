//! How alike all the text of two entities is, and how far that stands out from their other candidates.

use super::names::NameComparison;
use crate::best::highest;
use crate::matcher::Outcome;
use crate::matcher::fitted::FITTED;
use crate::matcher::levels::{GRADES, NEUTRAL_GRADE};
use crate::records::{Description, LEFT, Pair, SIDES};
use crate::search::{Entry, Scope, Space};
use crate::signal::{Signal, Signals};
use crate::store::Rows;

/// This many candidates after the best are an entity's crowd.
const CROWD: usize = 3;
/// So many of its candidates show that crowd, with and without the best one.
pub(super) const RANKED: usize = CROWD + 2;
/// The grade of a pair with no lead over the crowd, and the grades that a lead of 1 adds.
const NO_LEAD: f32 = 2.5;
/// Names that sound no more alike than this share of strangers do say nothing. Each tenth of that is a grade more.
const SOUND_BY_CHANCE: f32 = 0.02;

pub(crate) struct TextField {
    spaces: Vec<Space>,
    signals: Signals,
    crowds: [Vec<Crowd>; 2],
}

/// How alike an entity's candidates are to it. In a crowd, being alike says less.
#[derive(Clone, Copy, Default)]
struct Crowd {
    best: f32,
    /// The mean of the next few.
    runners_up: f32,
    /// The same, were the best one gone.
    without_best: f32,
}

impl Crowd {
    /// From the similarities of an entity's candidates, highest first.
    fn of(ranked: &[f32]) -> Self {
        let mean = |skipped: usize| ranked.iter().skip(skipped).take(CROWD).sum::<f32>() / CROWD as f32;
        Self { best: ranked.first().copied().unwrap_or(0.0), runners_up: mean(1), without_best: mean(2) }
    }
}

/// The outcome of two names in different scripts, where a stranger's sounds as alike with this `chance`.
pub(super) fn by_sound(chance: f32) -> Option<Outcome> {
    let grade = NEUTRAL_GRADE + (SOUND_BY_CHANCE / chance).log10();
    (grade > NEUTRAL_GRADE).then(|| Outcome::graded(grade.min(f32::from(GRADES - 1))).with_chance(chance))
}

/// One for each space.
pub(super) type Scratch = Vec<Vec<Entry>>;

impl TextField {
    pub fn new(description: &Description, spaces: Vec<Space>, signals: Signals) -> Self {
        Self { spaces, signals, crowds: description.sides.each_ref().map(|side| vec![Crowd::default(); side.len()]) }
    }

    pub(super) fn scratch(&self) -> Scratch {
        self.spaces.iter().map(Space::scratch).collect()
    }

    /// The mean cosine of `left` with each of `rights`.
    pub(super) fn cosines(&self, scratch: &mut Scratch, left: u32, rights: &[u32]) -> Vec<f32> {
        let mut means = vec![0.0; rights.len()];
        for (space, scratch) in self.spaces.iter().zip(scratch) {
            let cosines = space.cosines(scratch, LEFT, left, rights);
            means.iter_mut().zip(&cosines).for_each(|(mean, cosine)| *mean += cosine / self.spaces.len() as f32);
        }
        means
    }

    /// The same for one pair.
    pub(super) fn cosine(&self, pair: Pair) -> f32 {
        self.spaces.iter().map(|space| space.cosine(pair) / self.spaces.len() as f32).sum()
    }

    /// Pools the cosine of all the text with the likeness of the closest names, from 0 to 1.
    pub(super) fn similarity(&self, cosine: f32, names: Option<&NameComparison>) -> f32 {
        let names = names.filter(|names| names.level.is_some() && self.signals.uses(Signal::Names));
        names.map_or(cosine, |names| cosine + FITTED.cover_share * (names.cover - cosine))
    }

    pub(super) fn propose(&self, scope: &Scope) -> Vec<Pair> {
        self.spaces.iter().flat_map(|space| space.propose(scope, CROWD + 1)).collect()
    }

    /// Within one graph, `clusters` has each node's. Then each of the others counts once, and its own not at all.
    pub(super) fn measure_crowds(&mut self, pairs: &[Pair], similarities: &[f32], clusters: Option<&[u32]>) {
        if !self.signals.uses(Signal::Crowding) {
            return;
        }
        let scored = || pairs.iter().copied().zip(similarities.iter().copied());
        let Some(cluster_of) = clusters else {
            self.crowds = SIDES.map(|side| {
                let ranked = highest::<RANKED>(self.crowds[side].len(), side, scored());
                ranked.iter().map(|ranked| Crowd::of(ranked)).collect()
            });
            return;
        };
        let between = scored()
            .map(|(pair, similarity)| (pair.map(|node| cluster_of[node as usize]), similarity))
            .filter(|([a, b], _)| a != b);
        let mut others = Rows::group(
            cluster_of.len(),
            between.flat_map(|([a, b], similarity)| [(a, (b, similarity)), (b, (a, similarity))]),
        );
        others.for_each_mut(|row| row.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0))));
        let crowd = |row: &[(u32, f32)]| {
            let mut best: Vec<(u32, f32)> = Vec::new();
            for &other in row {
                if best.len() < RANKED && best.iter().all(|known| known.0 != other.0) {
                    best.push(other);
                }
            }
            Crowd::of(&Vec::from_iter(best.iter().map(|other| other.1)))
        };
        let crowds: Vec<Crowd> = others.iter().map(crowd).collect();
        self.crowds = SIDES.map(|_| cluster_of.iter().map(|&cluster| crowds[cluster as usize]).collect());
    }

    /// Text that `is_translated` is expected to differ, and counts only where it stands out.
    pub(super) fn outcome(
        &self,
        description: &Description,
        pair: Pair,
        similarity: f32,
        is_translated: bool,
    ) -> Outcome {
        let grade = |[a, b]: [f32; 2]| {
            (NO_LEAD + FITTED.grades_per_lead * (similarity - a.midpoint(b))).clamp(0.0, f32::from(GRADES - 1))
        };
        let crowds = SIDES.map(|side| self.crowds[side][pair[side] as usize]);
        let own = grade(crowds.map(|crowd| crowd.runners_up));
        let has_text = |side: usize| description.sides[side].texts(pair[side]).next().is_some();
        let lacks_text = self.spaces.is_empty() || (similarity == 0.0 && !SIDES.into_iter().all(has_text));
        if lacks_text || (is_translated && own < f32::from(GRADES - 1) / 2.0) {
            return Outcome::MISSING;
        }
        let unrivalled =
            crowds.map(|crowd| if similarity < crowd.best { crowd.without_best } else { crowd.runners_up });
        Outcome::graded(own).with_unrivalled(Outcome::graded(grade(unrivalled)))
    }
}
