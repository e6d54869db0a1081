//! Which pairs are links, given that most entities have one partner or none?
//!
//! A pair's evidence gives its odds among all candidates. But the ends of a true pair are free of better partners,
//! while those of a chance pair are free only at some base rate. So the odds are divided by that rate, and multiplied
//! by how free this pair's ends are. The result labels the pairs for the next round of learning.

mod caution;
mod further;
mod propagation;

use rustc_hash::FxHashMap;
use serde::Deserialize;

pub(crate) use self::caution::Caution;
pub(crate) use self::further::Further;
use crate::describe::{Description, LEFT, Pair, RIGHT, SIDES, Side};
use crate::learn::{Group, Groups, sigmoid};

/// A base rate starts from this many pairs: free ones overall, and ones like the overall for a group.
const PSEUDO_PAIRS: f64 = 10.0;
const SMALL_GRAPH: f64 = 100.0;
/// How much a pair that is clearly no link counts in a base rate.
const CLEAR_PAIR: f32 = 0.005;
/// A class pair with this share of both its classes' links is borne out.
const FULL_STANDING: f32 = 0.1;
const MIN_BASE_RATE: f32 = 0.002;

/// How many partners an entity may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum, Deserialize)]
pub enum Cardinality {
    /// Detected from the data, for each class
    #[default]
    #[serde(rename = "auto")]
    Auto,
    /// One at most
    #[value(name = "1:1")]
    #[serde(rename = "1:1")]
    OneToOne,
    /// A source may have several targets
    #[value(name = "1:n")]
    #[serde(rename = "1:n")]
    OneToMany,
    /// A target may have several sources
    #[value(name = "n:1")]
    #[serde(rename = "n:1")]
    ManyToOne,
    /// Both may have several
    #[value(name = "n:m")]
    #[serde(rename = "n:m")]
    ManyToMany,
}

impl Cardinality {
    /// Whether a source, and a target, may have several partners. `None` leaves that to the data.
    pub(crate) fn several(self) -> Option<[bool; 2]> {
        let allows = |one_way: Self| self == one_way || self == Self::ManyToMany;
        (self != Self::Auto).then(|| [allows(Self::OneToMany), allows(Self::ManyToOne)])
    }
}

/// What is known for certain.
#[derive(Default)]
pub(crate) struct Given {
    /// Whether each of these pairs is a link.
    pub verdicts: FxHashMap<Pair, bool>,
}

impl Given {
    /// Within one graph, a verdict holds for the mirrored pair too.
    pub fn set(&mut self, [left, right]: Pair, verdict: Option<bool>, is_reflexive: bool) {
        for pair in [[left, right]].into_iter().chain(is_reflexive.then_some([right, left])) {
            self.verdicts.remove(&pair);
            self.verdicts.extend(verdict.map(|is_link| (pair, is_link)));
        }
    }

    pub fn links(&self) -> Vec<Pair> {
        let mut links: Vec<Pair> =
            self.verdicts.iter().filter(|(_, is_link)| **is_link).map(|(&pair, _)| pair).collect();
        links.sort_unstable();
        links
    }
}

/// The candidates, with all that deciding needs.
pub(crate) struct Contest<'a> {
    pub description: &'a Description,
    pub pairs: &'a [Pair],
    pub groups: &'a Groups,
    pub log_odds: &'a [f32],
    pub given: &'a Given,
    /// The given verdicts on candidates, by number.
    pub verdicts: Vec<(usize, bool)>,
}

#[derive(Default)]
pub(crate) struct Decision {
    /// For each pair, the probability of a link.
    pub probabilities: Vec<f32>,
    /// For each pair, the probability that each end has no other partner.
    pub free: Vec<[f32; 2]>,
}

/// What deciding has learnt about the two graphs.
#[derive(Clone)]
pub(crate) struct Decider {
    /// For each group, how available the ends of its chance pairs are.
    base_rates: FxHashMap<Group, f32>,
    overall_rate: f32,
    pub further: Further,
}

impl Decider {
    pub fn new(several: Option<[bool; 2]>) -> Self {
        Self { base_rates: FxHashMap::default(), overall_rate: 1.0, further: Further::new(several) }
    }

    pub fn base_rate(&self, group: Group) -> f32 {
        self.base_rates.get(&group).copied().unwrap_or(self.overall_rate)
    }

    /// How available each end of a pair is: free, or open to a further partner.
    pub fn availability(&self, group: Group, free: [f32; 2]) -> [f32; 2] {
        available(self.further.openness(group.kinds), free)
    }

    pub fn decide(&self, contest: &Contest<'_>) -> Decision {
        let rates: Vec<f32> = contest.groups.all.iter().map(|&group| self.base_rate(group).ln()).collect();
        let mut log_odds: Vec<f32> = contest
            .log_odds
            .iter()
            .zip(&contest.groups.of_pair)
            .map(|(log_odds, &group)| log_odds - rates[group as usize])
            .collect();
        contest.verdicts.iter().for_each(|&(index, _)| log_odds[index] = f32::NEG_INFINITY);
        let openness = SIDES.map(|side| {
            contest.description.sides[side].kinds.iter().map(|&kind| self.further.of_kind(side, kind)).collect()
        });
        let mut decision = propagation::propagate(contest.pairs, &log_odds, &openness, &contest.given.links());
        for &(index, is_link) in &contest.verdicts {
            decision.probabilities[index] = f32::from(is_link);
            decision.free[index] = if is_link { [1.0; 2] } else { decision.free[index] };
        }
        decision
    }

    /// With the base rates, and the classes that have several partners, as this decision shows them.
    pub fn learnt(&self, contest: &Contest<'_>, decision: &Decision) -> Self {
        let mut further = self.further.clone();
        further.learn(contest, decision);
        let groups = contest.groups;
        let openness: Vec<[f32; 2]> = groups.all.iter().map(|group| further.openness(group.kinds)).collect();
        let mut sums = vec![[0.0_f64; 2]; groups.all.len()];
        for (((&group, &probability), &free), &log_odds) in
            groups.of_pair.iter().zip(&decision.probabilities).zip(&decision.free).zip(contest.log_odds)
        {
            let ends = available(openness[group as usize], free);
            // Borderline pairs count most: it is against those that a link must stand out.
            let chance =
                f64::from((1.0 - probability).powi(2) * (CLEAR_PAIR + (sigmoid(log_odds) * sigmoid(-log_odds)).sqrt()));
            let [available, all] = &mut sums[group as usize];
            (*available, *all) = (*available + chance * f64::from(ends[LEFT] * ends[RIGHT]), *all + chance);
        }
        // The few entities that a small graph has left over need not be each other's partners.
        let entities = contest.description.sides.iter().map(Side::len).min().unwrap_or(0) as f64;
        let free_pairs = PSEUDO_PAIRS * SMALL_GRAPH / (SMALL_GRAPH + entities);
        let [available, all] = [0, 1].map(|at| sums.iter().map(|sum| sum[at]).sum::<f64>() + free_pairs);
        let overall = available / all;
        let rate = |[available, all]: [f64; 2]| {
            (((available + PSEUDO_PAIRS * overall) / (all + PSEUDO_PAIRS)) as f32).max(MIN_BASE_RATE)
        };
        // Where a class has its partners elsewhere, it is no surprise that its leftovers find free look-alikes here.
        let base_rates =
            sums.iter().zip(standing(contest, decision)).map(|(&sums, standing)| rate(sums).powf(standing));
        Self { base_rates: groups.all.iter().copied().zip(base_rates).collect(), overall_rate: rate([0.0; 2]), further }
    }
}

/// For each group, how far the links bear its class pair out, from 0 to 1.
fn standing(contest: &Contest<'_>, decision: &Decision) -> Vec<f32> {
    let groups = contest.groups;
    let mut links = vec![0.0; groups.all.len()];
    groups
        .of_pair
        .iter()
        .zip(&decision.probabilities)
        .for_each(|(&group, probability)| links[group as usize] += probability);
    // By class pair, and by each class alone.
    let keys = |Group { kinds: [left, right], .. }: Group| {
        [[Some(left), Some(right)], [Some(left), None], [None, Some(right)]]
    };
    let mut totals: FxHashMap<_, f32> = FxHashMap::default();
    groups
        .all
        .iter()
        .zip(links)
        .for_each(|(&group, links)| keys(group).into_iter().for_each(|key| *totals.entry(key).or_insert(1.0) += links));
    let standing = |&group: &Group| {
        let [own, left, right] = keys(group).map(|key| totals[&key]);
        (own / left.max(right) / FULL_STANDING).min(1.0)
    };
    groups.all.iter().map(standing).collect()
}

fn available(openness: [f32; 2], free: [f32; 2]) -> [f32; 2] {
    SIDES.map(|side| free[side] + openness[side] * (1.0 - free[side]))
}
