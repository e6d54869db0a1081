//! The baseline: two entities are linked if they have one name, apart from letter case, accents and punctuation.

use std::collections::BTreeMap;

use super::{Problem, Ranked};
use crate::records::{Role, SIDES};
use crate::value::text::normalise;

/// A name that would make more links than this is left out, so that the output stays in proportion to the input.
const MAX_LINKS_PER_NAME: usize = 100;

pub(super) fn align(problem: &Problem<'_>) -> Vec<Ranked> {
    let mut bearers: BTreeMap<String, [Vec<u32>; 2]> = BTreeMap::new();
    for at in SIDES {
        let side = &problem.description.sides[at];
        for node in side.candidates().filter(|&node| side.is_selected(node)) {
            for name in side.facts[node].iter().filter(|fact| side.role(fact.path) == Role::Name) {
                bearers.entry(normalise(&side.written(name))).or_default()[at].push(node);
            }
        }
    }
    let shared = bearers.values().filter(|[lefts, rights]| lefts.len() * rights.len() <= MAX_LINKS_PER_NAME);
    let mut pairs = Vec::from_iter(
        shared
            .flat_map(|[lefts, rights]| lefts.iter().flat_map(|&left| rights.iter().map(move |&right| [left, right]))),
    );
    pairs.sort_unstable();
    pairs.dedup();
    pairs.into_iter().map(|pair| Ranked { pair, score: 1.0, confidence: 0.75 }).collect()
}
