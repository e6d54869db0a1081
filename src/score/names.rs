//! The closest names of two entities, compared word by word.

use rustc_hash::{FxHashMap, FxHashSet};

use super::signal::Signals;
use super::words::{Aligner, Alignment};
use crate::index::{Copies, Description, Fact, Kind, LEFT, Pair, RIGHT, Role, SIDES};
use crate::matcher::Outcome;
use crate::matcher::levels::NameLevel;
use crate::search::terms::trigrams;
use crate::store::Rows;
use crate::value::Form;

const MAX_NAMES: usize = 24;
const MAX_NAME_BYTES: usize = 300;
/// Of all the pairs of two entities' names, this many are aligned: those with the most trigrams in common.
const ALIGNED: usize = 2;
/// About this many names are read to see how often they have a namesake.
const SAMPLE: usize = 4000;

#[derive(Clone, Copy, Default)]
struct Name {
    fact: Fact,
    is_alias: bool,
    /// A bit for each trigram, to pick the closest pair of names cheaply.
    sketch: [u64; 2],
}

pub(crate) struct Names {
    /// Each entity's own name comes first. Copies have none, as their originals stand for them.
    names: [Rows<Name>; 2],
    aligner: Aligner,
    /// For each value, how many entities have it as a name.
    holders: Vec<u32>,
    /// How many entities have a name.
    named: f32,
    /// From 0 to 1, see [`Names::measure_randomness`].
    randomness: f32,
    /// The classes in which most entities have a name.
    named_classes: [FxHashSet<Kind>; 2],
}

pub(crate) struct NameComparison {
    pub facts: [Fact; 2],
    /// `None` for names in two scripts with nothing in common, which may well be translations.
    pub level: Option<NameLevel>,
    /// The chance that a stranger's name has the shared words too.
    chance: f32,
    /// From 0 to 1: the share of the words that agree.
    pub cover: f32,
}

impl Name {
    fn overlap(&self, other: &Self) -> f32 {
        let count = |combine: fn(u64, u64) -> u64| {
            self.sketch.iter().zip(other.sketch).map(|(&a, b)| combine(a, b).count_ones()).sum::<u32>() as f32
        };
        let is_equal = self.fact.value == other.fact.value;
        count(|a, b| a & b) / (count(|a, b| a | b) + 1.0) + f32::from(is_equal)
            - 0.01 * f32::from(self.is_alias || other.is_alias)
    }
}

impl Names {
    /// `paths` are those that hold names, on each side.
    pub fn new(description: &Description, copies: &Copies, signals: Signals, paths: &[Vec<u32>; 2]) -> Self {
        let keys = &description.lexicon.keys;
        let names = SIDES.map(|at| {
            let side = &description.sides[at];
            Rows::build(side.len(), |node, names: &mut Vec<Name>| {
                let facts = paths[at]
                    .iter()
                    .filter(|_| copies.is_original(at, node))
                    .flat_map(|&path| side.facts_on(node, path));
                let mut facts: Vec<Fact> =
                    facts.filter(|fact| keys.get(fact.value).len() <= MAX_NAME_BYTES).copied().collect();
                facts.sort_by_key(|fact| side.paths[fact.path as usize].naming_rank());
                for &fact in &facts {
                    if names.len() < MAX_NAMES && names.iter().all(|name| name.fact.value != fact.value) {
                        let is_alias = side.role(fact.path) != Role::Name && fact.path != facts[0].path;
                        names.push(Name { fact, is_alias, sketch: sketch(keys.get(fact.value)) });
                    }
                }
            })
        });
        let mut holders = vec![0_u32; keys.len()];
        let mut named = 0.0;
        for side in SIDES {
            for (_, names) in (0..)
                .zip(names[side].iter())
                .filter(|&(node, names)| !names.is_empty() && copies.is_counted(side, node))
            {
                names.iter().for_each(|name| holders[name.fact.value as usize] += 1);
                named += 1.0;
            }
        }
        let aligner = Aligner::new(description, copies, signals, |side, path| paths[side].contains(&path));
        let named_classes = SIDES.map(|side| {
            let mut majorities: FxHashMap<Kind, i32> = FxHashMap::default();
            for (&kind, names) in description.sides[side].kinds.iter().zip(names[side].iter()) {
                *majorities.entry(kind).or_default() += if names.is_empty() { -1 } else { 1 };
            }
            majorities.into_iter().filter(|class| class.1 > 0).map(|class| class.0).collect()
        });
        let mut names = Self { named_classes, names, aligner, holders, named, randomness: 1.0 };
        names.measure_randomness(description);
        names
    }

    /// Whether an entity has no name, or shares its name with other entities of its graph.
    pub fn unclear(&self, side: usize) -> Vec<bool> {
        let mut holders: FxHashMap<u32, u32> = FxHashMap::default();
        self.names[side]
            .iter()
            .filter_map(<[Name]>::first)
            .for_each(|name| *holders.entry(name.fact.value).or_default() += 1);
        self.names[side].iter().map(|names| names.first().is_none_or(|name| holders[&name.fact.value] > 1)).collect()
    }

    /// Whether most entities of both classes have a name, so that one without is a record with little to go by.
    pub fn are_usual(&self, description: &Description, pair: Pair) -> bool {
        SIDES
            .into_iter()
            .all(|side| self.named_classes[side].contains(&description.sides[side].kinds[pair[side] as usize]))
    }

    /// How many other entities have a name, beside two.
    fn namesakes(&self, facts: [Fact; 2]) -> u32 {
        facts.iter().map(|fact| self.holders[fact.value as usize].saturating_sub(2)).max().unwrap_or(0)
    }

    /// Compares the larger graph's namesakes with those that it would have if the words of names combined at random.
    /// Among people they nearly do. A vocabulary combines few words, and yet gives no two terms one name.
    fn measure_randomness(&mut self, description: &Description) {
        let own = || self.names[RIGHT].iter().filter_map(|names| Some(names.first()?.fact.value));
        let mut holders = vec![0_u32; self.holders.len()];
        own().for_each(|value| holders[value as usize] += 1);
        let (count, mut observed, mut expected) = (own().count(), 1.0, 3.0);
        for value in own().step_by(count / SAMPLE + 1).filter(|&value| description.lexicon.words[value].len() > 1) {
            observed += f32::from(holders[value as usize] > 1);
            expected -= (-self.aligner.align(&description.lexicon, [value; 2]).chance * count as f32).exp_m1();
        }
        self.randomness = (observed / expected).min(1.0);
    }

    pub fn outcome(&self, description: &Description, names: &NameComparison) -> Outcome {
        let Some(level) = names.level else { return Outcome::MISSING };
        if level > NameLevel::Typo {
            return Outcome::level(level as u8).with_chance(names.chance);
        }
        // Its words suggest how many strangers have this very name, and the count of its holders corrects that.
        let is_one_word = description.lexicon.words[names.facts[LEFT].value].len() == 1;
        let by_words = if is_one_word { 0.0 } else { names.chance * self.named * self.randomness };
        let namesakes = self.namesakes(names.facts);
        let with = |namesakes: u32| {
            Outcome::level(if level == NameLevel::Equal && namesakes > 0 { NameLevel::EqualCommon } else { level } as u8)
        };
        let chance = (namesakes as f32 + by_words / (1.0 + by_words)) / self.named;
        with(namesakes).with_unrivalled(with(namesakes.saturating_sub(1))).with_chance(chance)
    }

    pub fn compare(&self, description: &Description, [left, right]: Pair) -> Option<NameComparison> {
        let (lefts, rights) = (&self.names[LEFT][left], &self.names[RIGHT][right]);
        let own = [lefts.first()?, rights.first()?];
        let mut closest: [Option<(f32, [&Name; 2])>; ALIGNED] = [None; ALIGNED];
        for names in lefts.iter().flat_map(|a| rights.iter().map(move |b| [a, b])).skip(1) {
            let mut entry = Some((names[LEFT].overlap(names[RIGHT]), names));
            for kept in &mut closest {
                if entry.map(|entry| entry.0) > kept.map(|kept| kept.0) {
                    std::mem::swap(kept, &mut entry);
                }
            }
        }
        let align = |names: [&Name; 2]| {
            let alignment = self.aligner.align(&description.lexicon, names.map(|name| name.fact.value));
            let is_alias = alignment.level == NameLevel::Equal && names.iter().any(|name| name.is_alias);
            (
                names.map(|name| name.fact),
                Alignment { level: if is_alias { NameLevel::EqualAlias } else { alignment.level }, ..alignment },
            )
        };
        let mut best = align(own);
        // A vaguer alias does not undo a conflict between the names themselves.
        let bound = if best.1.level == NameLevel::Conflict { NameLevel::Abbreviated } else { NameLevel::Unlike };
        let cover = |alignment: &Alignment| f32::midpoint(alignment.cover[0], alignment.cover[1]);
        let rank = |alignment: &Alignment| (alignment.level.min(NameLevel::MostlyWithin), -cover(alignment));
        for (_, names) in closest.into_iter().flatten() {
            if best.1.level != NameLevel::Equal {
                best = Some(align(names))
                    .filter(|other| other.1.level < bound && rank(&other.1) < rank(&best.1))
                    .unwrap_or(best);
            }
        }
        let (facts, alignment) = best;
        let scripts_differ =
            matches!(facts.map(|fact| description.lexicon.form(fact.value)), [Form::Text(a), Form::Text(b)] if a != b);
        Some(NameComparison {
            facts,
            level: Some(alignment.level).filter(|&level| !(scripts_differ && level == NameLevel::Unlike)),
            chance: alignment.chance,
            cover: cover(&alignment),
        })
    }
}

fn sketch(key: &str) -> [u64; 2] {
    let mut sketch = [0; 2];
    for bit in trigrams(key).map(|trigram| trigram.wrapping_mul(0x9E37_79B1) >> 25) {
        sketch[bit as usize / 64] |= 1 << (bit % 64);
    }
    sketch
}
