//! Where the language model can pay: on the entities that text and neighbours have left without a link.

use super::matcher::Matcher;
use crate::describe::{LEFT, RIGHT, SIDES};

const RESOLVED: f32 = 0.95;
/// This many links are read too, to learn the model's weight from.
const SAMPLED_LINKS: usize = 1000;
/// With fewer entities open than this share of the smaller side, the model has nothing to add.
const MIN_OPEN_SHARE: f32 = 0.01;
/// The model reads no more entities of a side than this, as the search among their vectors is quadratic.
const MAX_READ: usize = 40_000;
/// Nor more than this many for each open entity of the other side.
const MAX_READ_PER_OPEN: usize = 3;

/// The entities to embed. Where there are too many, those with the best candidates go first.
pub(super) fn worth_embedding(matcher: &Matcher) -> [Vec<u32>; 2] {
    let sides = &matcher.description.sides;
    let links = matcher.links(RESOLVED);
    let mut is_open = sides.each_ref().map(|side| side.is_candidate.clone());
    links.iter().for_each(|(pair, _)| SIDES.into_iter().for_each(|side| is_open[side][pair[side] as usize] = false));
    let open = SIDES.map(|side| sides[side].candidates().filter(|&node| is_open[side][node as usize]).collect::<Vec<_>>());
    if (open[LEFT].len().min(open[RIGHT].len()) as f32) < MIN_OPEN_SHARE * links.len() as f32 {
        return Default::default();
    }
    SIDES.map(|side| {
        let mut nodes = open[side].clone();
        let mut best = vec![f32::MIN; sides[side].len()];
        for (pair, &log_odds) in matcher.table.pairs.iter().zip(&matcher.log_odds).filter(|(pair, _)| is_open[1 - side][pair[1 - side] as usize]) {
            best[pair[side] as usize] = best[pair[side] as usize].max(log_odds);
        }
        nodes.sort_by(|&a, &b| best[b as usize].total_cmp(&best[a as usize]));
        nodes.truncate(MAX_READ.min(MAX_READ_PER_OPEN * open[1 - side].len()));
        // Where most entities are open, the rest cost little, and complete their neighbours' surroundings.
        let step = if links.len() < nodes.len() { 1 } else { links.len().div_ceil(SAMPLED_LINKS).max(1) };
        nodes.extend(links.iter().step_by(step).map(|(pair, _)| pair[side]));
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    })
}
