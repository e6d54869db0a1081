//! Which classes have several partners per entity.
//!
//! Take the rivals of entities that have a link. If they are chance, their other end is as often taken when they look
//! like a link as when they do not. If they are further partners, it is free.

use rustc_hash::FxHashMap;

use super::{Contest, Decision};
use crate::describe::{Kind, SIDES};
use crate::learn::sigmoid;

pub(crate) struct Further {
    several: Option<[bool; 2]>,
    /// The odds of a pair whose end has a partner already, relative to one whose end has none.
    openness: [FxHashMap<Kind, f32>; 2],
}

/// Sums over the pairs of one class.
#[derive(Default, Debug)]
struct Tally {
    /// Over rivals, then over those that look like links: how many, and how many have their other end free.
    rivals: [f32; 2],
    strong: [f32; 2],
    /// Over chance pairs, then over links: how many have this end free, and how many taken.
    chance: [f32; 2],
    links: [f32; 2],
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
        for side in SIDES.into_iter().filter(|&side| self.several.is_none_or(|several| several[side])) {
            let openness: Vec<f32> = groups.all.iter().map(|group| self.of_kind(side, group.kinds[side])).collect();
            let mut tallies: FxHashMap<Kind, usize> = FxHashMap::default();
            let slots: Vec<usize> = groups.all.iter().map(|group| { let next = tallies.len(); *tallies.entry(group.kinds[side]).or_insert(next) }).collect();
            let mut sums: Vec<Tally> = (0..tallies.len()).map(|_| Tally::default()).collect();
            let mut base = vec![[0.0_f32; 2]; groups.all.len()];
            for (index, &group) in groups.of_pair.iter().enumerate() {
                let (free, probability) = (decision.free[index], decision.probabilities[index]);
                let weight = (1.0 - free[side]) * (1.0 - probability);
                base[group as usize][0] += weight;
                base[group as usize][1] += weight * free[1 - side];
            }
            let cut = crate::knob("STRONG", 0.0);
            for (index, &group) in groups.of_pair.iter().enumerate() {
                let tally = &mut sums[slots[group as usize]];
                let (free, probability, taken) = (decision.free[index], decision.probabilities[index], 1.0 - decision.free[index][side]);
                if contest.log_odds[index] > cut && taken > 0.5 {
                    let weight = sigmoid(contest.log_odds[index]) * taken;
                    tally.strong[0] += weight;
                    tally.strong[1] += weight * free[1 - side];
                    tally.rivals[0] += weight;
                    tally.rivals[1] += weight * (base[group as usize][1] + 1.0) / (base[group as usize][0] + 2.0);
                }
                let open = openness[group as usize] * taken;
                let share = if open > 0.0 { open / (open + free[side]) } else { 0.0 };
                tally.links[0] += probability * (1.0 - share);
                tally.links[1] += probability * share;
                tally.chance[0] += (1.0 - probability) * free[side] * free[1 - side];
                tally.chance[1] += (1.0 - probability) * taken * free[1 - side];
            }
            for (kind, slot) in tallies {
                let tally = &sums[slot];
                let (count, found, expected) = (tally.strong[0], tally.strong[1], tally.rivals[1]);
                let excess = (found - expected) / (count - expected + 1.0);
                let z = (found - expected) / (expected * (1.0 - expected / (count + 1e-3)) + 1.0).sqrt();
                let further = (excess * count).max(0.0);
                let share = further / (tally.links[0] + tally.links[1] + 1.0);
                let is_on = self.several.is_some() || (z > crate::knob("RHO_Z", 4.0) && excess > crate::knob("RHO_EXCESS", 0.5) && share > crate::knob("RHO_SHARE", 0.03));
                let extra = if self.of_kind(side, kind) > 0.0 { tally.links[1] } else { further } + 1.0;
                let rho = (extra / (tally.links[0] + 1.0) * (tally.chance[0] + 1.0) / (tally.chance[1] + 1.0)).min(1.0) * crate::knob("RHO_X", 1.0);
                if crate::knob("TRACE", 0.0) > 1.0 && tally.links[0] > 30.0 {
                    eprintln!("   side {side} {kind:?} strong {count:.0} free {found:.0} exp {expected:.0} excess {excess:.2} z {z:.1} share {share:.3} links {:.0?} rho {rho:.4} {is_on}", tally.links);
                }
                self.openness[side].insert(kind, if is_on { rho } else { 0.0 });
            }
        }
    }
}
