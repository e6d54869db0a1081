//! Where the language model can pay: on entities with no link yet, whose names are foreign to the other graph or unclear.

use rayon::prelude::*;

use super::job::Job;
use super::ranking::Ranking;
use crate::records::{Description, LEFT, Pair, RIGHT, SIDES, on_both_sides};
use crate::statistics::Counted;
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
/// Beyond a few, the model reads no more than this many entities for each open one of the other side.
const MAX_READ_PER_OPEN: usize = 5;
/// The model reads triples in place of names only for this many entities, as that takes several times as long.
const MAX_VERBALISED: usize = 20_000;
/// So few texts go through all the layers at once, which takes about two seconds.
const FEW_TEXTS: usize = 3000;
/// Otherwise they do only if the token vectors gained a link for every so many entities that they left open.
const MAX_OPEN_PER_GAINED_LINK: usize = 20;

/// The entities for the model to read.
pub(super) struct ToEmbed {
    pub nodes: [Vec<u32>; 2],
    /// Whether triples are read beside a name that is unclear.
    pub is_verbalised: bool,
}

impl ToEmbed {
    pub fn is_small(&self) -> bool {
        self.nodes[LEFT].len() + self.nodes[RIGHT].len() <= FEW_TEXTS
    }
}

/// The share of the words in these entities' names that the other graph has nowhere.
fn foreign_share(description: &Description, side: usize, nodes: &[u32]) -> f32 {
    let (lexicon, there) = (&description.lexicon, &description.sides[1 - side]);
    let mut is_known = vec![false; lexicon.spellings.len()];
    for fact in there.facts.items().iter().filter(|fact| there.role(fact.path).is_text()) {
        lexicon.words[fact.value].iter().for_each(|&word| is_known[word as usize] = true);
    }
    let words: Vec<u32> = nodes
        .par_iter()
        .filter_map(|&node| description.sides[side].label_fact(node))
        .flat_map_iter(|name| lexicon.words[name.value].iter().copied())
        .filter(|&word| !is_number(lexicon.spellings.get(word)))
        .collect();
    let is_elsewhere = |word: u32| {
        description.is_partition()
            && description.frequencies(Counted::Word.key(lexicon.spellings.get(word)))[1 - side] > 0
    };
    words.iter().filter(|&&word| !is_known[word as usize] && !is_elsewhere(word)).count() as f32
        / words.len().max(1) as f32
}

/// The entities that have text, and no link yet.
pub(super) struct Open<'a> {
    job: &'a Job,
    ranking: &'a Ranking,
    /// For each node, whether its name is missing or others have it too.
    is_unclear: &'a [Vec<bool>; 2],
    links: Vec<(Pair, f32)>,
    is_open: [Vec<bool>; 2],
    nodes: [Vec<u32>; 2],
}

impl<'a> Open<'a> {
    pub fn new(job: &'a Job, ranking: &'a Ranking, is_unclear: &'a [Vec<bool>; 2]) -> Self {
        let (sides, links) = (&job.description.sides, ranking.links(job, RESOLVED));
        let mut is_open = sides.each_ref().map(|side| side.is_candidate.clone());
        for (pair, _) in &links {
            SIDES.into_iter().for_each(|side| is_open[side][pair[side] as usize] = false);
        }
        for &(node, probability) in &job.constraints.taken_elsewhere {
            is_open[RIGHT][node as usize] &= probability <= RESOLVED;
        }
        let nodes = SIDES.map(|side| {
            let has_text = |&node: &u32| is_open[side][node as usize] && sides[side].texts(node).next().is_some();
            job.scope.nodes(side).filter(has_text).collect()
        });
        Self { job, ranking, is_unclear, links, is_open, nodes }
    }

    fn fewest(&self) -> usize {
        self.nodes[LEFT].len().min(self.nodes[RIGHT].len())
    }

    fn are_most(&self) -> bool {
        self.links.len() < MOSTLY_OPEN * self.fewest()
    }

    /// A small graph lacks most words of a large one, whatever their languages. So a share counts by the other's size.
    fn are_foreign(&self) -> bool {
        let (description, sides) = (&self.job.description, &self.job.description.sides);
        if description.is_partition() {
            // Its right entities were chosen for the words that they share with the left.
            return foreign_share(description, LEFT, &self.nodes[LEFT]) >= MIN_FOREIGN_SHARE;
        }
        let weighted =
            on_both_sides(|side| foreign_share(description, side, &self.nodes[side]) * sides[1 - side].len() as f32);
        weighted[LEFT] + weighted[RIGHT] >= MIN_FOREIGN_SHARE * (sides[LEFT].len() + sides[RIGHT].len()) as f32
    }

    fn unclear_among(&self, nodes: &[Vec<u32>; 2]) -> usize {
        let unclear = |side: usize| nodes[side].iter().filter(|&&node| self.is_unclear[side][node as usize]).count();
        unclear(LEFT) + unclear(RIGHT)
    }

    pub fn is_worth_reading(&self) -> bool {
        let count = self.nodes[LEFT].len() + self.nodes[RIGHT].len();
        let are_few_and_unclear =
            count <= FEW_OPEN && self.unclear_among(&self.nodes) as f32 >= MIN_UNCLEAR_SHARE * count as f32;
        // A partition is given the model only if the sample read it.
        let was_decided = self.job.sampled_priors().is_some();
        self.fewest() > 0 && (was_decided || are_few_and_unclear || self.are_foreign())
    }

    /// Whether most entities are still open, and their words foreign to the other graph.
    pub fn is_translation(&self) -> bool {
        self.are_most() && self.are_foreign()
    }

    /// Whether the layers are likely to find more, now that the token vectors have `gained` this many links.
    pub fn is_worth_the_layers(&self, gained: usize) -> bool {
        (1..=MAX_OPEN_PER_GAINED_LINK * gained).contains(&self.fewest())
    }

    /// The open entities, those with the best candidates first, and the ends of a sample of the links.
    pub fn to_embed(&self) -> ToEmbed {
        // A partition reads its share of the sample. With more, having been read would speak for a link.
        let stands_for = self.job.partition.as_ref().map_or(1.0, |part| part.stands_for);
        let sampled_links =
            if self.are_most() { usize::MAX } else { (SAMPLED_LINKS as f64 / stands_for).ceil() as usize };
        let Ranking { candidates, resolution, .. } = self.ranking;
        let nodes = SIDES.map(|side| {
            let mut best = vec![f32::MIN; self.is_open[side].len()];
            for (pair, &log_odds) in candidates.pairs.iter().zip(&resolution.log_odds) {
                if self.is_open[1 - side][pair[1 - side] as usize] {
                    best[pair[side] as usize] = best[pair[side] as usize].max(log_odds);
                }
            }
            let mut nodes = self.nodes[side].clone();
            nodes.sort_by(|&a, &b| best[b as usize].total_cmp(&best[a as usize]));
            nodes.truncate((MAX_READ_PER_OPEN * self.nodes[1 - side].len()).max(FEW_OPEN));
            let stride = self.links.len().div_ceil(sampled_links).max(1);
            nodes.extend(self.links.iter().step_by(stride).map(|(pair, _)| pair[side]));
            nodes.sort_unstable();
            nodes.dedup();
            nodes
        });
        ToEmbed { is_verbalised: self.unclear_among(&nodes) <= MAX_VERBALISED, nodes }
    }
}
