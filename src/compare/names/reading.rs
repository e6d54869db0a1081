//! Gathers each entity's names from its facts.

use crate::matcher::levels::NameLevel;
use crate::records::hints::Hint;
use crate::records::{Copies, Description, Fact, Lexicon, Path, Role, Side, View};
use crate::search::terms::trigrams;
use crate::store::Rows;
use crate::value::text::normalise;

const MAX_NAMES: usize = 24;
const MAX_NAME_BYTES: usize = 300;

#[derive(Clone, Copy, Default)]
pub(super) struct Name {
    pub fact: Fact,
    /// The best that an equal name can be: `Equal`, `EqualAlias` or `EqualLoosely`.
    pub standing: NameLevel,
    pub is_unqualified: bool,
    /// How many of its words stand before a qualifier in brackets. 0 if it has none.
    pub head: u8,
    /// A bit for each language in which this is the entity's own name, by [`Side::languages`].
    pub languages: u32,
    /// A bit for each trigram, to pick the closest pair of names cheaply.
    sketch: [u64; 2],
}

impl Name {
    pub fn before_qualifier<'a>(&self, lexicon: &'a Lexicon) -> &'a str {
        let key = lexicon.keys.get(self.fact.value);
        let end = self.head.checked_sub(1).and_then(|last| key.match_indices(' ').nth(last.into()));
        end.map_or(key, |(end, _)| &key[..end])
    }

    pub fn is_alias(&self) -> bool {
        self.standing > NameLevel::Equal
    }

    pub fn overlap(&self, other: &Self) -> f32 {
        let count = |combine: fn(u64, u64) -> u64| {
            self.sketch.iter().zip(other.sketch).map(|(&a, b)| combine(a, b).count_ones()).sum::<u32>() as f32
        };
        let is_equal = self.fact.value == other.fact.value;
        count(|a, b| a & b) / (count(|a, b| a | b) + 1.0) + f32::from(is_equal)
            - 0.01 * f32::from(self.is_alias() || other.is_alias())
    }
}

/// The names on these `paths` of each entity of the side `at`, with its own name first.
pub(super) fn names_of(description: &Description, copies: &Copies, at: usize, paths: &[u32]) -> Rows<Name> {
    let keys = &description.lexicon.keys;
    let side = &description.sides[at];
    let is_loose = |path: &Path| path.route.has_hint(Hint::LooseSynonym);
    let is_loose: Vec<bool> = side.paths.iter().map(is_loose).collect();
    let is_own_name = own_names(side, keys.len());
    Rows::build(side.len(), |node, names: &mut Vec<Name>| {
        let facts = paths.iter().filter(|_| copies.is_original(at, node)).flat_map(|&path| side.facts_on(node, path));
        let mut facts: Vec<Fact> = facts.filter(|fact| keys.get(fact.value).len() <= MAX_NAME_BYTES).copied().collect();
        facts.sort_by_key(|fact| (side.role(fact.path), is_loose[fact.path as usize], side.naming_rank(fact)));
        for &fact in &facts {
            let is_alias = side.role(fact.path) != Role::Name && fact.path != facts[0].path;
            // A field that only seems to hold names may name other things, such as the town that a street is in.
            if is_alias && side.role(fact.path) == Role::Text && is_own_name[fact.value as usize] {
                continue;
            }
            let rank = side.language_rank(&fact).filter(|_| !is_alias);
            let languages = rank.and_then(|rank| 1_u32.checked_shl(rank as u32)).unwrap_or(0);
            let standing = match (is_alias, is_loose[fact.path as usize]) {
                (false, _) => NameLevel::Equal,
                (true, false) => NameLevel::EqualAlias,
                (true, true) => NameLevel::EqualLoosely,
            };
            if let Some(known) = names.iter_mut().find(|name| name.fact.value == fact.value) {
                known.languages |= languages;
            } else if names.len() < MAX_NAMES {
                let is_unqualified = side.paths[fact.path as usize].view == View::Unqualified;
                let sketch = sketch(keys.get(fact.value));
                names.push(Name {
                    fact,
                    standing,
                    is_unqualified,
                    head: head(&side.written(&fact)),
                    languages,
                    sketch,
                });
            }
        }
    })
}

/// For each of the lexicon's `values`, whether an entity of this side is called so in a field that is known to hold names.
fn own_names(side: &Side, values: usize) -> Vec<bool> {
    let mut is_name = vec![false; values];
    side.facts.items().iter().for_each(|fact| is_name[fact.value as usize] |= side.role(fact.path) == Role::Name);
    is_name
}

/// See [`Name::head`].
fn head(written: &str) -> u8 {
    let head = written.split_once(" (").filter(|_| written.ends_with(')'));
    head.map_or(0, |(head, _)| u8::try_from(normalise(head).split(' ').count()).unwrap_or(0))
}

fn sketch(key: &str) -> [u64; 2] {
    let mut sketch = [0; 2];
    for bit in trigrams(key).map(|trigram| trigram.wrapping_mul(0x9E37_79B1) >> 25) {
        sketch[bit as usize / 64] |= 1 << (bit % 64);
    }
    sketch
}
