//! Where the language model can pay: on entities with no link yet, whose names are foreign to the other graph or unclear.

use super::job::Job;
use super::rounds::Ranking;
use crate::index::{Description, LEFT, RIGHT, SIDES};
use crate::value::text::is_number;

const RESOLVED: f32 = 0.9;
/// So few open entities are also read where this share of their names is unclear.
const FEW_OPEN: usize = 1500;
const MIN_UNCLEAR_SHARE: f32 = 0.25;
/// With a smaller share of foreign words, the graphs speak one language, and spelling finds what the model would.
const MIN_FOREIGN_SHARE: f32 = 0.25;
/// Where the links are fewer than this many times the open entities, all are read.
const MOSTLY_OPEN: usize = 2;
/// Otherwise this many links are read too, to learn the model's weight from.
const SAMPLED_LINKS: usize = 800;
/// The model reads no more entities of a side than this, as the search among their vectors is quadratic.
const MAX_READ: usize = 60_000;
/// Nor, beyond a few, more than this many for each open entity of the other side.
const MAX_READ_PER_OPEN: usize = 5;
/// The model reads triples in place of names only for this many entities, as that takes several times as long.
const MAX_VERBALISED: usize = 20_000;

pub(super) struct Reading {
    pub nodes: [Vec<u32>; 2],
    /// For each node, whether its triples are read beside its name.
    pub is_verbalised: [Vec<bool>; 2],
    /// Whether most entities are still open, and their words foreign to the other graph.
    pub is_translation: bool,
}

/// The share of the words in these entities' names that the other graph has nowhere.
fn foreign_share(description: &Description, side: usize, nodes: &[u32]) -> f32 {
    let (lexicon, there) = (&description.lexicon, &description.sides[1 - side]);
    let mut is_known = vec![false; lexicon.spellings.len()];
    for fact in there.facts.items().iter().filter(|fact| there.role(fact.path).is_text()) {
        lexicon.words[fact.value].iter().for_each(|&word| is_known[word as usize] = true);
    }
    let words = nodes
        .iter()
        .filter_map(|&node| description.sides[side].label_fact(node))
        .flat_map(|name| &lexicon.words[name.value]);
    let words = words.filter(|&&word| !is_number(lexicon.spellings.get(word)));
    words.clone().filter(|&&word| !is_known[word as usize]).count() as f32 / words.count().max(1) as f32
}

/// The entities to embed. Where there are too many, those with the best candidates go first.
pub(super) fn worth_embedding(job: &Job, ranking: &Ranking, is_unclear: [Vec<bool>; 2]) -> Option<Reading> {
    let (description, links) = (&job.description, ranking.links(job, RESOLVED));
    let sides = &description.sides;
    let mut is_open = sides.each_ref().map(|side| side.is_candidate.clone());
    links.iter().for_each(|(pair, _)| SIDES.into_iter().for_each(|side| is_open[side][pair[side] as usize] = false));
    let open = SIDES.map(|side| {
        let has_text = |&node: &u32| is_open[side][node as usize] && sides[side].texts(node).next().is_some();
        job.scope.nodes(side).filter(has_text).collect::<Vec<_>>()
    });
    let fewest = open[LEFT].len().min(open[RIGHT].len());
    // A small graph lacks most words of a large one, whatever their languages. So a share counts by the other's size.
    let is_foreign = || {
        let weighted = SIDES.map(|side| foreign_share(description, side, &open[side]) * sides[1 - side].len() as f32);
        weighted[LEFT] + weighted[RIGHT] >= MIN_FOREIGN_SHARE * (sides[LEFT].len() + sides[RIGHT].len()) as f32
    };
    let count = open[LEFT].len() + open[RIGHT].len();
    let unclear_among = |nodes: &[Vec<u32>; 2]| -> usize {
        SIDES.map(|side| nodes[side].iter().filter(|&&node| is_unclear[side][node as usize]).count()).iter().sum()
    };
    let are_few_and_unclear = count <= FEW_OPEN && unclear_among(&open) as f32 >= MIN_UNCLEAR_SHARE * count as f32;
    if fewest == 0 || !(are_few_and_unclear || is_foreign()) {
        return None;
    }
    let is_mostly_open = links.len() < MOSTLY_OPEN * fewest;
    let nodes = SIDES.map(|side| {
        let mut best = vec![f32::MIN; sides[side].len()];
        for (pair, &log_odds) in ranking
            .candidates
            .pairs
            .iter()
            .zip(&ranking.resolution.log_odds)
            .filter(|(pair, _)| is_open[1 - side][pair[1 - side] as usize])
        {
            best[pair[side] as usize] = best[pair[side] as usize].max(log_odds);
        }
        let mut nodes = open[side].clone();
        nodes.sort_by(|&a, &b| best[b as usize].total_cmp(&best[a as usize]));
        nodes.truncate((MAX_READ_PER_OPEN * open[1 - side].len()).clamp(FEW_OPEN, MAX_READ));
        let sampled = if is_mostly_open { MAX_READ } else { SAMPLED_LINKS };
        nodes.extend(links.iter().step_by(links.len().div_ceil(sampled).max(1)).map(|(pair, _)| pair[side]));
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    });
    let is_verbalised = if unclear_among(&nodes) <= MAX_VERBALISED {
        is_unclear
    } else {
        sides.each_ref().map(|side| vec![false; side.len()])
    };
    Some(Reading { nodes, is_verbalised, is_translation: is_mostly_open && is_foreign() })
}
