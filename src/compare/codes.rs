//! Model numbers and identifiers that two entities share, whichever properties hold them.

use super::pairing::Pairing;
use crate::matcher::Outcome;
use crate::matcher::levels::CodeLevel;
use crate::records::{Copies, Description, Fact, LEFT, Pair, RIGHT, Role, SIDES, View};
use crate::search::terms::{CODES, MAX_CODE_BYTES, Terms};
use crate::statistics::Counted;
use crate::store::Rows;
use crate::value::Form;

/// A code of one entity.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Held {
    code: u32,
    /// Whether it stands only in an attribute, which is compared by itself as well.
    is_in_attribute: bool,
    /// The place of the fact that has it.
    place: u32,
}

/// The codes of two entities, side by side.
#[derive(Clone, Copy, Default)]
pub(crate) struct Overlap {
    /// How many entities of both graphs have the rarest code that the two share.
    pub fewest_holders: Option<u32>,
    /// The length of the longest code that only these two have.
    pub longest_unique: u8,
}

pub(crate) struct Codes {
    /// Each entity's codes, sorted.
    of_node: [Rows<Held>; 2],
    /// For each code, how many entities of each side have it.
    doc_freq: Vec<[u32; 2]>,
    /// The length of each code that is no identifier.
    lengths: Vec<u8>,
}

impl Codes {
    pub fn new(description: &Description, copies: &Copies, pairing: &Pairing) -> Self {
        let lexicon = &description.lexicon;
        let Terms { of_value, count, keys, lengths, .. } = (CODES.terms)(description, description.whole().is_some());
        let of_node = SIDES.map(|at| {
            let side = &description.sides[at];
            let is_attribute =
                |path: u32| pairing.attributes.iter().any(|attribute| attribute.paths[at].contains(&path));
            let is_attribute = Vec::from_iter((0..side.paths.len() as u32).map(is_attribute));
            Rows::build(side.len(), |node, row| {
                for (place, fact) in (0..).zip(&side.facts[node]).filter(|(_, fact)| !side.is_type(fact.path)) {
                    let held = |code: u32| Held { code, is_in_attribute: is_attribute[fact.path as usize], place };
                    let path = &side.paths[fact.path as usize];
                    match lexicon.form(fact.value) {
                        Form::Identifier
                            if path.role < Role::Key || (path.role == Role::Key && path.view != View::Value) =>
                        {
                            row.push(held(count as u32 + lexicon.folded(fact.value)))
                        }
                        Form::Number(year) if year < 1e4 => {}
                        _ if path.role.is_text() && path.view != View::NeighbourName => {
                            row.extend(of_value[fact.value].iter().copied().map(held))
                        }
                        _ => {}
                    }
                }
                row.sort_unstable();
                row.dedup_by_key(|held| held.code);
            })
        });
        let mut doc_freq = vec![[0; 2]; count + lexicon.keys.len()];
        for side in SIDES {
            of_node[side]
                .entries()
                .filter(|&(node, _)| copies.is_counted(side, node))
                .for_each(|(_, held)| doc_freq[held.code as usize][side] += 1);
        }
        for (code, [_, right]) in doc_freq.iter_mut().enumerate().filter(|(_, doc_freq)| !doc_freq.contains(&0)) {
            let value = || Counted::Value.key(lexicon.keys.get((code - count) as u32));
            if description.whole().is_some() {
                *right = description.frequencies(keys.get(code).copied().unwrap_or_else(value))[RIGHT].max(*right);
            }
        }
        Self { of_node, doc_freq, lengths }
    }

    /// The codes that two entities share, each with how many entities have it.
    fn shared(&self, pair: Pair) -> impl Iterator<Item = (u32, [Held; 2])> {
        let [left, right] = SIDES.map(|side| &self.of_node[side][pair[side]]);
        left.iter().filter_map(move |&held| {
            let other = right[right.binary_search_by_key(&held.code, |other| other.code).ok()?];
            let doc_freq = self.doc_freq[held.code as usize];
            Some((doc_freq[LEFT] + doc_freq[RIGHT], [held, other]))
        })
    }

    /// `None` if an entity has no code.
    pub fn overlap(&self, pair: Pair) -> Option<Overlap> {
        let length = |held: Held| self.lengths.get(held.code as usize).copied().unwrap_or(MAX_CODE_BYTES);
        let unique = self.shared(pair).filter(|shared| shared.0 <= 2);
        SIDES.into_iter().all(|side| !self.of_node[side][pair[side]].is_empty()).then(|| Overlap {
            fewest_holders: self.shared(pair).map(|shared| shared.0).min(),
            longest_unique: unique.map(|(_, [held, _])| length(held)).max().unwrap_or(0),
        })
    }

    /// Also gives the facts that hold the rarest shared code. `None` if an entity has no code beside its attributes.
    ///
    /// A code in one's attribute counts where the other has it elsewhere, as a model number does in a title.
    pub fn compare(&self, description: &Description, pair: Pair) -> Option<(Outcome, Option<[Fact; 2]>)> {
        let shared = self.shared(pair).filter(|(_, both)| !both.iter().all(|held| held.is_in_attribute));
        let rarest = shared.map(|(doc_freq, both)| (doc_freq, both.map(|held| held.place))).min();
        let has_none = |side: usize| self.of_node[side][pair[side]].iter().all(|held| held.is_in_attribute);
        if rarest.is_none() && SIDES.into_iter().any(has_none) {
            return None;
        }
        Some(rarest.map_or((Outcome::level(CodeLevel::NoneShared as u8), None), |(doc_freq, places)| {
            let facts = SIDES.map(|side| description.sides[side].facts[pair[side]][places[side] as usize]);
            let level =
                |doc_freq: u32| Outcome::level(if doc_freq <= 2 { CodeLevel::Unique } else { CodeLevel::Common } as u8);
            (level(doc_freq).with_unrivalled(level(doc_freq.saturating_sub(1))), Some(facts))
        }))
    }
}
