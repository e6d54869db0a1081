//! `DLinker` (Happi et al. 2022): properties are paired by name, and two entities are linked once enough of their
//! values are alike by recursive longest common substring. It uses no graph structure.
//!
//! Departures: only the pairs that share words or spelling are compared, not all with all. The values of blank nodes
//! count as their owner's. Of the pairs that pass, an entity keeps only its best, by the rarity of the shared values.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::problem::mutual_best;
use super::{Problem, Ranked};
use crate::compare::substring;
use crate::records::{Fact, LEFT, Pair, RIGHT, SIDES, View};
use crate::search::terms;
use crate::value::text::normalise;

/// The authors' φ, α and depth.
const MIN_ALIKE_VALUES: usize = 2;
const MIN_SIMILARITY: f32 = 0.88;
const DEPTH: usize = 2;
const OFFERS: usize = 6;
const MAX_VALUES: usize = 100;

pub(super) fn align(&Problem { description, scope, .. }: &Problem<'_>) -> Vec<Ranked> {
    let (sides, keys) = (&description.sides, &description.lexicon.keys);
    let mut pairs: Vec<Pair> = [terms::WORDS, terms::SPELLING]
        .into_iter()
        .flat_map(|analysis| analysis.space(description).propose(scope, OFFERS))
        .collect();
    pairs.sort_unstable();
    pairs.dedup();
    let names = sides
        .each_ref()
        .map(|side| (0..side.paths.len() as u32).map(|path| normalise(&side.path_label(path))).collect::<Vec<_>>());
    let mut uses: FxHashMap<u32, f32> = FxHashMap::default();
    sides.iter().flat_map(|side| side.facts.items()).for_each(|fact| *uses.entry(fact.value).or_default() += 1.0);
    let values = |at: usize, node: u32| {
        sides[at]
            .texts(node)
            .filter(move |fact| matches!(sides[at].paths[fact.path as usize].view, View::Value | View::IriName))
            .take(MAX_VALUES)
    };
    let compare = |pair: &Pair| {
        let [left, right] = SIDES.map(|side| values(side, pair[side]));
        let similarity = |own: &Fact| {
            let paired = right.clone().filter(|other| {
                substring::similarity(&names[LEFT][own.path as usize], &names[RIGHT][other.path as usize], DEPTH)
                    >= MIN_SIMILARITY
            });
            paired
                .map(|other| substring::similarity(keys.get(own.value), keys.get(other.value), DEPTH))
                .fold(0.0, f32::max)
        };
        let similarities: Vec<(f32, f32)> =
            left.map(|own| (similarity(own), uses[&own.value].sqrt().recip())).collect();
        let score = similarities.iter().map(|(similarity, rarity)| similarity.powi(4) * rarity).sum::<f32>();
        (
            (*pair, score),
            similarities.iter().filter(|(similarity, _)| *similarity >= MIN_SIMILARITY).count() >= MIN_ALIKE_VALUES,
        )
    };
    let (scored, passes): (Vec<_>, Vec<bool>) = pairs.par_iter().map(compare).unzip();
    let mut ranking = mutual_best(description, &scored);
    ranking.iter_mut().zip(passes).for_each(|(ranked, passes)| ranked.confidence *= f32::from(passes));
    ranking
}
