//! Compares some left entities with their candidates, and resolves the links of all.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Described, Totals};
use crate::embed::Encoder;
use crate::matcher::weights::Priors;
use crate::pipeline::clock::Clock;
use crate::pipeline::job::{self, Job, PartitionState};
use crate::pipeline::ranking::Ranking;
use crate::pipeline::rounds::Learner;
use crate::pipeline::{Orientation, given, rounds, rules};
use crate::records::{Description, JobKind, LEFT, Pair, RIGHT, Request, SIDES};
use crate::resolve::{Constraints, LEAST_CONTENDING, Partners};
use crate::vectors::{Embedder, corrected};
use crate::{EmbeddingModel, LinkSet, Result, SavedMatcher, Selection, Settings, Silent};

/// The log-odds of a link that a graph states.
const STATED: f32 = 100.0;

/// A random sample of the left graph, with its candidates.
pub struct Partition {
    /// The left and the right entities.
    pub sides: [Described; 2],
    /// The IRIs of those right entities that were drawn at random, to show what strangers are like.
    pub strangers: Vec<String>,
    /// The last round's pairs, left IRI first, that touch these entities or their neighbours, with their probabilities.
    pub links: Vec<(String, String, f32)>,
    /// How many entities of the left graph each of these stands for. In the first round it is 1, as nothing says yet
    /// which right entities the others take.
    pub stands_for: f64,
    /// Whether the left graph is the target.
    pub is_swapped: bool,
    /// The counts of the whole graphs.
    pub totals: Totals,
    /// The model that compares meaning.
    pub model: EmbeddingModel,
}

/// What a fit found out about these two graphs, beside the matcher.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fitted {
    priors: Priors,
    has_read_model: bool,
}

/// The evidence for a pair, before its rivals have their say.
#[derive(Debug, Clone, Copy)]
pub struct Weighed {
    /// If neither end has another partner.
    pub log_odds: f32,
    /// The probability that an entity which passes for the partner is no twin.
    pub is_no_twin: f32,
    /// For each end, the odds of a further partner relative to those of a first.
    pub further: [f32; 2],
    /// What the judge adds to its log-odds, once the rivals have had their say.
    pub correction: f32,
}

/// A pair that could be a link.
pub struct ScoredPair {
    /// The IRI of each end, and then those of the records that equal it.
    pub ends: [Vec<String>; 2],
    /// Its evidence.
    pub weighed: Weighed,
}

impl Partition {
    /// Learns which properties say the same, and what each comparison is worth.
    ///
    /// # Errors
    /// If the descriptions are no N-Triples, or the model cannot be had.
    pub fn fit(&self) -> Result<(SavedMatcher, Fitted)> {
        let (job, learner, ranking) = self.run(None, None)?;
        let class_pairs = job.count_by_class_pair(&ranking.links(&job, 0.5));
        let fitted = Fitted {
            priors: learner.matcher.priors(&job.class_names()),
            has_read_model: learner.scorer.meaning.is_read(),
        };
        Ok((SavedMatcher::of(&job, &learner, class_pairs), fitted))
    }

    /// The pairs that could be links. Without what was `fitted`, it learns for itself how many entities have a partner.
    ///
    /// # Errors
    /// As for [`Partition::fit`], or if the matcher is for another target.
    pub fn score(&self, matcher: SavedMatcher, fitted: Option<Fitted>) -> Result<Vec<ScoredPair>> {
        let (job, learner, ranking) = self.run(Some(matcher), fitted)?;
        let Ranking { candidates, resolution, .. } = &ranking;
        let sides = &job.description.sides;
        let score = |(index, &pair): (usize, &Pair)| {
            let (classes, own) = (job.class_pair(pair), resolution.log_odds[index]);
            let (log_odds, is_no_twin) = match job.verdict(pair) {
                Some(true) if sides[LEFT].is_candidate[pair[LEFT] as usize] => (STATED, 1.0),
                None if own > LEAST_CONTENDING || resolution.probabilities[index] > 0.5 => {
                    (own, learner.matcher.weights(classes, candidates.outcomes_of(index)).is_no_twin)
                }
                _ => return None,
            };
            let iris = |side: usize| {
                job.copies.group(side, &pair[side]).iter().map(|&node| sides[side].iri(node).to_owned()).collect()
            };
            let further = SIDES.map(|side| learner.matcher.further_partner(side, classes[side]));
            // A pair that only the judge believes in must still contend, so some of its correction comes first.
            let raised = (LEAST_CONTENDING + 1.0 - log_odds).max(0.0).min(ranking.correction(index).max(0.0));
            let (log_odds, correction) = (log_odds + raised, ranking.correction(index) - raised);
            Some(ScoredPair { ends: SIDES.map(iris), weighed: Weighed { log_odds, is_no_twin, further, correction } })
        };
        Ok(candidates.pairs.iter().enumerate().filter_map(score).collect())
    }

    fn describe(&self) -> Result<Description> {
        let linked = |side: usize| self.links.iter().map(move |link| [link.0.as_str(), &link.1][side]);
        let graphs = [self.sides[LEFT].graph(linked(LEFT))?, self.sides[RIGHT].graph(linked(RIGHT))?];
        let selection = Selection::default();
        let request = |side: usize| Request {
            entities: self.sides[side].iris.iter().map(String::as_str).chain(linked(side)).collect(),
            with_schema: false,
            ..Request::flattened(&graphs[side], &selection)
        };
        let kind = JobKind::Partition(self.totals.whole(self.strangers.clone()));
        let mut description = Description::new(SIDES.map(request), &[], &[], kind)?;
        self.sides.iter().zip(&mut description.sides).for_each(|(own, side)| own.keep_as_candidates(side));
        Ok(description)
    }

    fn run(&self, matcher: Option<SavedMatcher>, fitted: Option<Fitted>) -> Result<(Job, Learner, Ranking)> {
        let (description, orientation) = (self.describe()?, Orientation { is_swapped: self.is_swapped });
        let [left, right] = &description.sides;
        let find = |link: &(String, String, f32)| Some(([left.find(&link.0)?, right.find(&link.1)?], link.2));
        let mut links = Vec::from_iter(self.links.iter().filter_map(find));
        links.sort_by_key(|link| link.0);
        let mut taken_elsewhere: BTreeMap<u32, f32> = BTreeMap::new();
        for &([_, node], probability) in links.iter().filter(|link| !left.is_candidate[link.0[LEFT] as usize]) {
            *taken_elsewhere.entry(node).or_default() += probability;
        }
        links.retain(|link| link.1 > 0.5);

        let settings = Settings::default();
        let stated = given::known_links(orientation.turn([&left.graph, &right.graph]), &LinkSet::default(), &[]);
        let rules = rules::Rules::new(&description, &settings, orientation)?;
        let constraints =
            Constraints { taken_elsewhere: Vec::from_iter(taken_elsewhere), ..Constraints::new([Partners::Learnt; 2]) };
        let mut job = Job::new(description, orientation, rules, constraints, settings.min_confidence);
        let may_read = fitted.as_ref().is_none_or(|fitted| fitted.has_read_model);
        job.partition =
            Some(PartitionState { stands_for: self.stands_for, links, priors: fitted.map(|fitted| fitted.priors) });
        job.take_given(matcher, &[])?;
        given::bind(&mut job, orientation, &stated);
        let encoder = Encoder::new(&self.model, &Silent).filter(|_| may_read);
        let embedder = encoder.as_ref().map(|encoder| encoder as &dyn Embedder);
        let (learner, ranking) = rounds::run(&mut job, embedder, &Clock::new(&Silent))?;
        Ok((job, learner, ranking))
    }
}

/// What a link's probability must exceed. A tie is never a link.
pub fn threshold(min_confidence: f64) -> f32 {
    job::threshold(min_confidence)
}

/// The probability of each pair, given its rivals. The pairs are distinct, and with each come all that share an end.
pub fn resolve(scored: &[([&str; 2], Weighed)]) -> Vec<f32> {
    let mut order = Vec::from_iter(0..scored.len());
    order.sort_unstable_by_key(|&at| scored[at].0);
    let (mut nodes, mut further) = (<[FxHashMap<&str, u32>; 2]>::default(), <[Vec<f32>; 2]>::default());
    let mut numbered: Vec<(Pair, usize)> = Vec::new();
    for at in order {
        let (iris, weighed) = scored[at];
        let node = |side: usize| {
            *nodes[side].entry(iris[side]).or_insert_with(|| {
                further[side].push(weighed.further[side]);
                further[side].len() as u32 - 1
            })
        };
        numbered.push((SIDES.map(node), at));
    }
    numbered.sort_unstable();
    let (pairs, log_odds): (Vec<Pair>, _) = numbered.iter().map(|&(pair, at)| (pair, scored[at].1.log_odds)).unzip();
    let mut resolution = crate::resolve::resolve(&pairs, log_odds, &further, &Constraints::new([Partners::Learnt; 2]));
    for (probability, &(_, at)) in resolution.probabilities.iter_mut().zip(&numbered) {
        let Weighed { is_no_twin, correction, .. } = scored[at].1;
        *probability = corrected(*probability * is_no_twin, correction);
    }
    resolution.level_near_ties(&pairs);
    let mut probabilities = vec![0.0; scored.len()];
    numbered.iter().zip(resolution.probabilities).for_each(|(&(_, at), probability)| probabilities[at] = probability);
    probabilities
}
