//! What was learnt: how far each comparison level speaks for the same thing, against each way to be different.
//!
//! This is the model of Fellegi and Sunter, with look-alikes and twins beside their strangers. `docs/method.md` has the
//! formulas. It knows nothing of graphs: only classes, fields and levels, by number.

mod chances;
mod comparisons;
mod duplicates;
mod fit;
pub(crate) mod fitted;
pub(crate) mod levels;
mod look_alikes;
mod outcome;
mod overlap;
mod priors;
#[cfg(test)]
mod recovery;
pub(crate) mod regression;
pub(crate) mod weights;

use rustc_hash::FxHashMap;

pub(crate) use self::comparisons::{ClassPair, Classes, Comparisons};
pub(crate) use self::fit::UNTEACHABLE;
use self::levels::MAX_LEVELS;
pub(crate) use self::levels::Scale;
pub(crate) use self::outcome::Outcome;
pub(crate) use self::priors::Level;
use crate::resolve::Resolution;
use crate::vectors::{logit, sigmoid};

/// Where there is a conflict, agreement that a twin could share counts for no more than this.
const MAX_TWIN_AGREEMENT: f32 = 1.0;

/// A conflict that the links have weakened beyond this is no longer decisive.
const STILL_DECISIVE: f32 = 0.9 * priors::DECISIVE;

/// What is known of one level of one field.
#[derive(Debug, Clone, Copy, Default)]
struct LevelModel {
    /// m: its chance for the same thing.
    same: f32,
    /// u: its chance for a stranger, beside what a common value explains.
    stranger: f32,
    /// ln(m/s): how far it speaks for the same thing against a look-alike.
    against_look_alike: f32,
    /// Against a twin: agreement that twins often have too, agreement that they do not, and a conflict.
    shared_by_twins: f32,
    not_shared_by_twins: f32,
    conflict: f32,
    is_contradiction: bool,
}

impl LevelModel {
    /// This `share` of the way to the level `above`.
    fn toward(&self, above: &Self, share: f32) -> Self {
        let between = |value: fn(&Self) -> f32| value(self) + share * (value(above) - value(self));
        Self {
            same: between(|level| level.same),
            stranger: between(|level| level.stranger),
            against_look_alike: between(|level| level.against_look_alike),
            shared_by_twins: between(|level| level.shared_by_twins),
            not_shared_by_twins: between(|level| level.not_shared_by_twins),
            conflict: between(|level| level.conflict),
            is_contradiction: self.is_contradiction,
        }
    }
}

/// One level more than any scale has, to interpolate to.
type FieldModel = [LevelModel; MAX_LEVELS + 1];

/// Log-odds of the same thing, against each way to be different.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct LogOdds {
    pub stranger: f32,
    pub look_alike: f32,
    pub twin: f32,
}

impl LogOdds {
    /// The log-odds of the same thing or its twin, if neither entity has another partner.
    fn total(self) -> f32 {
        self.stranger.min(self.look_alike) - (1.0 + (-(self.stranger - self.look_alike).abs()).exp()).ln()
    }

    /// The probability that an entity which passes for the partner is no twin.
    fn is_no_twin(self) -> f32 {
        sigmoid(self.twin)
    }
}

/// What holds for the pairs of two classes.
#[derive(Debug, Clone, Default)]
struct ClassPairModel {
    /// For two entities with no other partner, before they are compared.
    prior: LogOdds,
    fields: Vec<FieldModel>,
    /// The coefficients that the weights against look-alikes were made from.
    coefficients: Vec<f32>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Matcher {
    scales: Vec<Scale>,
    class_pairs: FxHashMap<ClassPair, ClassPairModel>,
    /// What all class pairs have in common. It serves those that had no candidates.
    shared: ClassPairModel,
    /// For each class, the odds of a further partner relative to those of a first.
    further_partners: [Vec<f32>; 2],
    /// Whether the weights were learnt in another run.
    is_fixed: bool,
}

/// A pair's log-odds, term by term, against the likelier of a stranger and a look-alike.
pub(crate) struct Weights {
    pub prior: f32,
    /// The match weight of each field.
    pub fields: Vec<f32>,
    pub is_against_stranger: bool,
    /// What the less likely of the two takes away.
    pub rest: f32,
    pub is_no_twin: f32,
}

impl ClassPairModel {
    /// `None` where a value is missing.
    #[inline(always)]
    fn level(&self, field: usize, outcome: Outcome) -> Option<LevelModel> {
        let (level, upper) = outcome.split()?;
        let (below, above) = (&self.fields[field][level], &self.fields[field][level + 1]);
        let level = if upper == 0.0 { *below } else { below.toward(above, upper) };
        // To share a value that very many have, such as the title "Sonata", says little. It never says "different".
        let most = if outcome.chance() > 0.0 && level.against_look_alike > 0.0 { level.same } else { f32::MAX };
        Some(LevelModel { stranger: (level.stranger + outcome.chance()).min(most), ..level })
    }

    fn log_odds(&self, outcomes: &[Outcome]) -> LogOdds {
        let (mut against_stranger, mut sum, mut worst) = (1.0, LevelModel::default(), 0.0_f32);
        let mut is_ruled_out = false;
        for level in outcomes.iter().enumerate().filter_map(|(field, &outcome)| self.level(field, outcome)) {
            against_stranger *= f64::from(level.same / level.stranger);
            sum.against_look_alike += level.against_look_alike;
            sum.shared_by_twins += level.shared_by_twins;
            sum.not_shared_by_twins += level.not_shared_by_twins;
            sum.conflict += level.conflict;
            worst = worst.min(level.conflict);
            // A conflict that more links have than there are twins marks a value that is out of date in one graph.
            is_ruled_out |=
                level.is_contradiction && level.conflict <= STILL_DECISIVE && level.same.ln() <= -self.prior.twin;
        }
        // Conflicts often have one cause, such as another catalogue's name and number. So all but the worst count half.
        let conflict = f32::midpoint(worst, sum.conflict);
        let shared = if sum.conflict < 0.0 { sum.shared_by_twins.min(MAX_TWIN_AGREEMENT) } else { sum.shared_by_twins };
        // That few entities are left over makes twins rare, but not so rare that it outweighs a contradiction.
        let no_twin = if is_ruled_out { self.prior.twin.min(-priors::TWINS.ln()) } else { self.prior.twin };
        LogOdds {
            stranger: self.prior.stranger + against_stranger.ln() as f32,
            look_alike: self.prior.look_alike + sum.against_look_alike,
            twin: no_twin + shared + sum.not_shared_by_twins + conflict,
        }
    }
}

impl Matcher {
    fn model(&self, classes: ClassPair) -> &ClassPairModel {
        self.class_pairs.get(&classes).unwrap_or(&self.shared)
    }

    pub fn scales(&self) -> &[Scale] {
        &self.scales
    }

    /// For two entities of these classes with no other partner, before they are compared.
    pub fn prior(&self, classes: ClassPair) -> LogOdds {
        self.model(classes).prior
    }

    pub fn of_candidate(&self, data: &Comparisons<'_>, index: usize) -> LogOdds {
        self.model(data.class_pair(index)).log_odds(data.row(index))
    }

    /// A candidate's log-odds after its rivals and twins have had their say, also where its probability rounds to 0.
    pub fn resolved_log_odds(&self, data: &Comparisons<'_>, resolution: &Resolution, index: usize) -> f32 {
        let probability = resolution.probabilities[index];
        if probability > chances::NEGLIGIBLE {
            return logit(probability);
        }
        let (own, classes, free) = (self.of_candidate(data, index), data.class_pair(index), resolution.free[index]);
        let available = |side: usize| free[side] + (1.0 - free[side]) * self.further_partner(side, classes[side]);
        let contested = own.total() + (available(0) * available(1)).max(f32::MIN_POSITIVE).ln();
        (contested.min(0.0) + own.twin.min(0.0)).min(logit(chances::NEGLIGIBLE))
    }

    pub fn weights(&self, classes: ClassPair, outcomes: &[Outcome]) -> Weights {
        let model = self.model(classes);
        let log_odds = model.log_odds(outcomes);
        let is_against_stranger = log_odds.stranger < log_odds.look_alike;
        let weight = |level: LevelModel| {
            if is_against_stranger { (level.same / level.stranger).ln() } else { level.against_look_alike }
        };
        Weights {
            prior: if is_against_stranger { model.prior.stranger } else { model.prior.look_alike },
            fields: outcomes
                .iter()
                .enumerate()
                .map(|(field, &outcome)| model.level(field, outcome).map_or(0.0, weight))
                .collect(),
            is_against_stranger,
            rest: log_odds.total() - log_odds.stranger.min(log_odds.look_alike),
            is_no_twin: log_odds.is_no_twin(),
        }
    }

    /// The odds of a further partner relative to those of a first, for an entity of this class.
    pub fn further_partner(&self, side: usize, class: u32) -> f32 {
        self.further_partners[side][class as usize]
    }
}
