//! From scored pairs and constraints to the probability of each link, given its rivals.

pub(crate) mod clusters;
pub(crate) mod linkage;
mod propagation;
mod resolution;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use strum::{EnumIter, EnumMessage, IntoStaticStr};

use self::resolution::CERTAIN;
pub(crate) use self::resolution::{LEAST_CONTENDING, Resolution};
use crate::pair::{Pair, RIGHT, SIDES};

/// How many partners an entity may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize, EnumIter, EnumMessage, IntoStaticStr)]
pub enum Cardinality {
    /// Learnt from the data, for each class.
    #[default]
    #[serde(rename = "auto")]
    #[strum(serialize = "auto")]
    Auto,
    /// One at most.
    #[serde(rename = "1:1")]
    #[strum(serialize = "1:1")]
    OneToOne,
    /// A source may have several targets.
    #[serde(rename = "1:n")]
    #[strum(serialize = "1:n")]
    OneToMany,
    /// A target may have several sources.
    #[serde(rename = "n:1")]
    #[strum(serialize = "n:1")]
    ManyToOne,
    /// Both may have several.
    #[serde(rename = "n:m")]
    #[strum(serialize = "n:m")]
    ManyToMany,
}

impl Cardinality {
    /// How many partners a source, and a target, may have.
    pub(crate) fn partners(self) -> [Partners; 2] {
        [Self::OneToMany, Self::ManyToOne].map(|one_way| match self {
            Self::Auto => Partners::Learnt,
            _ if self == one_way || self == Self::ManyToMany => Partners::Several,
            _ => Partners::One,
        })
    }
}

pub(crate) fn cardinality_name(several_sources: bool, several_targets: bool) -> &'static str {
    [["1:1", "1:n"], ["n:1", "n:m"]][usize::from(several_sources)][usize::from(several_targets)]
}

/// How many partners the entities of one side may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Partners {
    One,
    Several,
    Learnt,
}

/// What the links must satisfy.
#[derive(Debug, Clone)]
pub(crate) struct Constraints {
    pub partners: [Partners; 2],
    /// Whether each of these pairs is a link.
    pub verdicts: FxHashMap<Pair, bool>,
    /// Right nodes, with the probability that each has a partner among entities that are not in this job.
    pub taken_elsewhere: Vec<(u32, f32)>,
}

impl Constraints {
    pub fn new(partners: [Partners; 2]) -> Self {
        Self { partners, verdicts: FxHashMap::default(), taken_elsewhere: Vec::new() }
    }

    /// For each node with a link that is no candidate's to win, the odds of that link.
    fn taken(&self) -> [Vec<(u32, f64)>; 2] {
        let given = self.links();
        let mut taken = SIDES.map(|side| Vec::from_iter(given.iter().map(|pair| (pair[side], CERTAIN))));
        let odds = |probability: f64| (probability / (1.0 - probability).max(0.0)).min(CERTAIN);
        taken[RIGHT].extend(self.taken_elsewhere.iter().map(|&(node, probability)| (node, odds(probability.into()))));
        taken
    }

    /// Where an entity may have one partner, keeps its likeliest link. Only links below one half can have rivals.
    pub fn keep_to_cardinality(&self, links: &mut Vec<(Pair, f32)>) {
        if !self.partners.contains(&Partners::One) {
            return;
        }
        links.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut taken = FxHashSet::default();
        links.retain(|(pair, _)| {
            let ends = || {
                SIDES.into_iter().filter(|&side| self.partners[side] == Partners::One).map(|side| (side, pair[side]))
            };
            let is_kept = self.verdicts.contains_key(pair) || ends().all(|end| !taken.contains(&end));
            taken.extend(ends().filter(|_| is_kept));
            is_kept
        });
        links.sort_by_key(|link| link.0);
    }

    /// The given links, sorted.
    pub fn links(&self) -> Vec<Pair> {
        let mut links: Vec<Pair> =
            self.verdicts.iter().filter(|(_, is_link)| **is_link).map(|(&pair, _)| pair).collect();
        links.sort_unstable();
        links
    }
}

/// `pairs` are sorted. `further` gives, for each node, the odds of a further partner relative to those of a first.
pub(crate) fn resolve(
    pairs: &[Pair],
    log_odds: Vec<f32>,
    further: &[Vec<f32>; 2],
    constraints: &Constraints,
) -> Resolution {
    let decided: Vec<(usize, bool)> = constraints
        .verdicts
        .iter()
        .filter_map(|(pair, &is_link)| Some((pairs.binary_search(pair).ok()?, is_link)))
        .collect();
    let mut open = log_odds.clone();
    decided.iter().for_each(|&(index, _)| open[index] = f32::NEG_INFINITY);
    let mut resolution = Resolution { log_odds, ..propagation::propagate(pairs, &open, further, &constraints.taken()) };
    for (index, _) in decided.into_iter().filter(|verdict| verdict.1) {
        (resolution.probabilities[index], resolution.free[index]) = (1.0, [1.0; 2]);
    }
    resolution
}
