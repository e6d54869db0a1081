//! Which classes have several partners per entity.
//!
//! Take the rivals of entities that have a link. If they are chance, their other end is as often taken when they are
//! as good as a typical link as when they are not. If they are further partners, it is free.

use rustc_hash::FxHashMap;

use super::{Contest, Decision, MIN_BASE_RATE};
use crate::describe::{Kind, SIDES};

/// Further partners are accepted where the strong rivals with a free end exceed chance by this many standard
/// deviations, by this share of what they could, and by this share of the links.
const MIN_DEVIATIONS: f32 = 2.5;
const MIN_EXCESS: f32 = 0.3;
const MIN_SHARE: f32 = 0.02;
/// Most further partners are weaker than a typical link, and go uncounted.
const FURTHER_PER_STRONG: f32 = 4.0;
/// In log-odds below a typical link.
const SOMEWHAT_WEAKER: std::ops::Range<f32> = 1.0..4.0;
/// Where further partners are known to exist, this share of the links is added to those that were seen.
const FORCED_SHARE: f32 = 0.025;
/// With no competition at all, nothing would tell links from chance pairs.
const MAX_OPENNESS: f32 = 0.5;
const TYPICAL_QUANTILE: f32 = 0.35;
const MIN_TYPICAL: f32 = -1.0;

#[derive(Clone)]
pub(crate) struct Further {
    several: Option<[bool; 2]>,
    /// The odds of a pair whose end has a partner already, relative to one whose end has none.
    openness: [FxHashMap<Kind, f32>; 2],
}

/// Sums over the pairs of one group or class, seen from one end.
#[derive(Default, Debug, Clone, Copy)]
struct Tally {
    links: f32,
    chance: f32,
    /// Chance pairs whose other end is available, with this end wanted by another pair and not.
    half_free: f32,
    both_free: f32,
    /// Chance pairs with this end linked, and those of them whose other end is not.
    weak: f32,
    weak_free: f32,
    /// Rivals that are as good as a typical link; those with the other end free; and how many chance would make so.
    strong: f32,
    found: f32,
    expected: f32,
}

impl Tally {
    fn add(&mut self, other: &Self) {
        let sums = [
            &mut self.links,
            &mut self.chance,
            &mut self.half_free,
            &mut self.both_free,
            &mut self.strong,
            &mut self.found,
            &mut self.expected,
        ];
        let expected = other.strong * (other.weak_free + 1.0) / (other.weak + 2.0);
        sums.into_iter()
            .zip([other.links, other.chance, other.half_free, other.both_free, other.strong, other.found, expected])
            .for_each(|(sum, part)| *sum += part);
    }

    fn openness(&self, is_forced: bool) -> f32 {
        let surplus = self.found - self.expected;
        let deviations = surplus / (self.expected * (1.0 - self.expected / (self.strong + 1e-3)) + 0.25).sqrt();
        let excess = surplus / (self.strong - self.expected + 0.5);
        let further = if is_forced { self.found + 1.0 + FORCED_SHARE * self.links } else { excess * self.strong };
        let is_clear = deviations > MIN_DEVIATIONS && excess > MIN_EXCESS && further > MIN_SHARE * self.links;
        let odds = FURTHER_PER_STRONG * further / (self.links + 1.0)
            * (self.both_free + 1.0).max(MIN_BASE_RATE * self.chance)
            / (self.half_free + 1.0);
        if is_forced || is_clear { odds.min(MAX_OPENNESS) } else { 0.0 }
    }
}

impl Further {
    pub fn new(several: Option<[bool; 2]>) -> Self {
        Self { several, openness: Default::default() }
    }

    pub fn of_kind(&self, side: usize, kind: Kind) -> f32 {
        self.openness[side].get(&kind).copied().unwrap_or(0.0)
    }

    pub fn openness(&self, kinds: [Kind; 2]) -> [f32; 2] {
        SIDES.map(|side| self.of_kind(side, kinds[side]))
    }

    pub(super) fn learn(&mut self, contest: &Contest<'_>, decision: &Decision) {
        let groups = contest.groups;
        let typical = typical_links(contest, decision);
        let mut linked = SIDES.map(|side| vec![0.0_f32; contest.description.sides[side].len()]);
        let given = contest
            .given
            .links()
            .into_iter()
            .filter(|pair| contest.pairs.binary_search(pair).is_err())
            .map(|pair| (pair, 1.0));
        for (pair, probability) in
            contest.pairs.iter().copied().zip(decision.probabilities.iter().copied()).chain(given)
        {
            SIDES.into_iter().for_each(|side| linked[side][pair[side] as usize] += probability);
        }
        let mut tallies = vec![[Tally::default(); 2]; groups.all.len()];
        for (index, &group) in groups.of_pair.iter().enumerate() {
            let (free, probability) = (decision.free[index], decision.probabilities[index]);
            let others =
                SIDES.map(|side| (linked[side][contest.pairs[index][side] as usize] - probability).clamp(0.0, 1.0));
            for (side, tally) in tallies[group as usize].iter_mut().enumerate() {
                let (chance, taken) = (1.0 - probability, 1.0 - free[side]);
                tally.links += probability;
                tally.chance += chance;
                tally.half_free += chance * taken * free[1 - side];
                tally.both_free += chance * free[side] * free[1 - side];
                let (taken, free) = (others[side], 1.0 - others[1 - side]);
                // The fairest comparison is with rivals that are only somewhat weaker.
                let gap = typical[group as usize] - contest.log_odds[index];
                let weak = chance * taken * if SOMEWHAT_WEAKER.contains(&gap) { 1.0 } else { 0.01 };
                (tally.weak, tally.weak_free) = (tally.weak + weak, tally.weak_free + weak * free);
                if contest.log_odds[index] >= typical[group as usize] {
                    // Two links of one entity are one further partner.
                    let weight = taken * (1.0 - probability * taken / 2.0);
                    (tally.strong, tally.found) = (tally.strong + weight, tally.found + weight * free);
                }
            }
        }
        for side in SIDES.into_iter().filter(|&side| self.several.is_none_or(|several| several[side])) {
            let mut of_class: FxHashMap<Kind, Tally> = FxHashMap::default();
            groups
                .all
                .iter()
                .zip(&tallies)
                .for_each(|(group, tally)| of_class.entry(group.kinds[side]).or_default().add(&tally[side]));
            self.openness[side] =
                of_class.into_iter().map(|(kind, tally)| (kind, tally.openness(self.several.is_some()))).collect();
        }
    }
}

/// For each group, the log-odds of a typical link.
fn typical_links(contest: &Contest<'_>, decision: &Decision) -> Vec<f32> {
    let mut links = vec![Vec::new(); contest.groups.all.len()];
    // Two true partners split the probability between them, until further partners are accepted.
    for index in (0..contest.pairs.len()).filter(|&index| decision.probabilities[index] > 0.3) {
        links[contest.groups.of_pair[index] as usize].push(contest.log_odds[index]);
    }
    let typical = |mut links: Vec<f32>| {
        links.sort_unstable_by(f32::total_cmp);
        links
            .get((links.len() as f32 * TYPICAL_QUANTILE) as usize)
            .map_or(f32::MAX, |&typical| typical.max(MIN_TYPICAL))
    };
    links.into_iter().map(typical).collect()
}
