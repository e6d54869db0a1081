//! Model numbers and identifiers that two entities share, whichever properties hold them.

use super::pairing::Pairing;
use crate::matcher::Outcome;
use crate::matcher::levels::CodeLevel;
use crate::records::{Copies, Description, Fact, LEFT, Pair, RIGHT, Role, SIDES, View};
use crate::search::terms::{CODES, Terms};
use crate::statistics::Counted;
use crate::store::Rows;
use crate::value::Form;

pub(crate) struct Codes {
    /// Each entity's codes, sorted, with the place of the fact that has each.
    of_node: [Rows<(u32, u32)>; 2],
    /// For each code, how many entities of each side have it.
    doc_freq: Vec<[u32; 2]>,
}

impl Codes {
    /// Leaves out the attributes, which are compared already.
    pub fn new(description: &Description, copies: &Copies, pairing: &Pairing) -> Self {
        let lexicon = &description.lexicon;
        let Terms { of_value, count, keys, .. } = (CODES.terms)(description, description.whole().is_some());
        let of_node = SIDES.map(|at| {
            let side = &description.sides[at];
            let is_read: Vec<bool> = (0..side.paths.len() as u32)
                .map(|path| {
                    !side.is_type(path)
                        && pairing.attributes.iter().all(|attribute| !attribute.paths[at].contains(&path))
                })
                .collect();
            Rows::build(side.len(), |node, row| {
                for (place, fact) in (0..).zip(&side.facts[node]).filter(|(_, fact)| is_read[fact.path as usize]) {
                    let path = &side.paths[fact.path as usize];
                    match lexicon.form(fact.value) {
                        Form::Identifier
                            if path.role < Role::Key || (path.role == Role::Key && path.view != View::Value) =>
                        {
                            row.push((count as u32 + lexicon.folded(fact.value), place))
                        }
                        Form::Number(year) if year < 1e4 => {}
                        _ if path.role.is_text() && path.view != View::NeighbourName => {
                            row.extend(of_value[fact.value].iter().map(|&code| (code, place)))
                        }
                        _ => {}
                    }
                }
                row.sort_unstable();
                row.dedup_by_key(|code| code.0);
            })
        });
        let mut doc_freq = vec![[0; 2]; count + lexicon.keys.len()];
        for side in SIDES {
            of_node[side]
                .entries()
                .filter(|&(node, _)| copies.is_counted(side, node))
                .for_each(|(_, code)| doc_freq[code.0 as usize][side] += 1);
        }
        for (code, [_, right]) in doc_freq.iter_mut().enumerate().filter(|(_, doc_freq)| !doc_freq.contains(&0)) {
            let value = || Counted::Value.key(lexicon.keys.get((code - count) as u32));
            if description.whole().is_some() {
                *right = description.frequencies(keys.get(code).copied().unwrap_or_else(value))[RIGHT].max(*right);
            }
        }
        Self { of_node, doc_freq }
    }

    /// Also gives the facts that hold the rarest shared code. `None` if an entity has no code.
    pub fn compare(&self, description: &Description, pair: Pair) -> Option<(Outcome, Option<[Fact; 2]>)> {
        let [left, right] = SIDES.map(|side| &self.of_node[side][pair[side]]);
        if left.is_empty() || right.is_empty() {
            return None;
        }
        let shared = left.iter().filter_map(|&(code, place)| {
            let other = right[right.binary_search_by_key(&code, |other| other.0).ok()?];
            let doc_freq = self.doc_freq[code as usize];
            Some((doc_freq[LEFT] + doc_freq[RIGHT], [place, other.1]))
        });
        Some(shared.min().map_or((Outcome::level(CodeLevel::NoneShared as u8), None), |(doc_freq, places)| {
            let facts = SIDES.map(|side| description.sides[side].facts[pair[side]][places[side] as usize]);
            let level =
                |doc_freq: u32| Outcome::level(if doc_freq <= 2 { CodeLevel::Unique } else { CodeLevel::Common } as u8);
            (level(doc_freq).with_unrivalled(level(doc_freq.saturating_sub(1))), Some(facts))
        }))
    }
}
