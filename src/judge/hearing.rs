//! The candidates that the judge looks at, and what it needs to know of the job as a whole.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::case::{Case, Entry};
use super::lineages::Lineages;
use super::standings::Standings;
use super::surroundings::Surroundings;
use super::word_habits::WordHabits;
use crate::compare::NAME;
use crate::compare::names::NameComparison;
use crate::matcher::levels::{MAX_LEVELS, NameLevel};
use crate::matcher::{ClassPair, Level};
use crate::records::{LEFT, Pair, RIGHT, SIDES};

/// A pair is always judged from these log-odds up.
const LIKELY_ENOUGH: f32 = -4.5;
/// Otherwise it is not once both its ends are this surely taken by others, unless it is close enough for a sibling.
const TAKEN: f32 = 0.02;
/// Below these log-odds only an entity's first candidates get a ruling. The trees all but never lift the others to a link.
const FAR_FROM_A_LINK: f32 = -10.0;
/// A right end's best pair is not judged where another candidate of its left end is this much more alike.
const OUTRUN: f32 = 0.25;
/// Within one graph, a pair with this similarity is judged unless it is outrun.
const ALIKE: f32 = 0.5;
/// Where the matcher links next to nothing, the trees' objections count this much. From this share linked, in full.
const LEAST_TRUST: f32 = 0.4;
const TRUSTED_SHARE: f32 = 0.2;
/// In a job where so many entities have a candidate, the trees count half.
const FEW_ENTITIES: f32 = 5.0;
/// Of a hub, only so many edges are read.
const MAX_EDGES: usize = 200;
/// A smaller lead, in log-odds or in similarity, is none.
const NO_LEAD: f32 = 0.01;
/// Lower log-odds say nothing more.
pub(super) const LOWEST_LOG_ODDS: f32 = -30.0;

/// Sums over the entries of one class pair.
#[derive(Default)]
pub(super) struct Tally {
    pub links: f32,
    pub mutual: f32,
    pub equal_names: f32,
    pub similarity_of_links: f32,
    pub similarity_of_mutual: f32,
    pub lead_of_mutual: f32,
    /// For each field and level, the links that have it, and the siblings.
    pub links_at: Vec<[f32; MAX_LEVELS]>,
    pub siblings_at: Vec<[f32; MAX_LEVELS]>,
    /// The same for the pairs that lead at both ends, each by its lead, and for those that trail at the left end.
    pub leaders_at: Vec<[f32; MAX_LEVELS]>,
    pub trailers_at: Vec<[f32; MAX_LEVELS]>,
    /// For each level of names, the pairs that are their left end's best, by whether the right end is free or taken.
    pub firsts_at: [[f32; 2]; MAX_LEVELS],
    /// For each level of names, the pairs that are second at their left end.
    pub seconds_at: [f32; MAX_LEVELS],
}

pub(super) struct Hearing<'a> {
    pub case: &'a Case<'a>,
    pub shortlist: Vec<Entry>,
    /// For each field, its levels before anything is learnt.
    pub priors: Vec<Vec<Level>>,
    pub by_similarity: Standings,
    /// The same, where a pair counts only as far as its ends are free.
    pub by_similarity_if_free: Standings,
    pub by_own_log_odds: Standings,
    pub by_name: Standings,
    pub by_meaning: Standings,
    pub by_untaught_evidence: Standings,
    /// The similarities of the left entities' best candidates, and of their second best. Sorted.
    pub similarities_by_rank: [Vec<f32>; 2],
    pub tallies: FxHashMap<ClassPair, Tally>,
    pub habits: WordHabits,
    pub lineages: Option<Lineages>,
    /// Only within one graph.
    pub surroundings: Option<Surroundings>,
}

impl<'a> Hearing<'a> {
    pub fn new(case: &'a Case<'a>) -> Self {
        let Case { description, candidates, resolution, .. } = case;
        let pairs = || candidates.pairs.iter().copied();
        let by_similarity = Standings::new(description, 0.0, pairs().zip(candidates.similarities.iter().copied()));
        let own_log_odds = resolution.log_odds.iter().map(|own| own.max(LOWEST_LOG_ODDS));
        let by_own_log_odds = Standings::new(description, LOWEST_LOG_ODDS, pairs().zip(own_log_odds));
        let read = if case.scorer.meaning.is_read() { &candidates.pairs[..] } else { &[] };
        let cosines: Vec<Option<f32>> = read.par_iter().map(|&pair| case.scorer.meaning.cosine(pair)).collect();
        let by_meaning =
            Standings::new(description, 0.0, pairs().zip(&cosines).filter_map(|(pair, &own)| Some((pair, own?))));
        let priors = Vec::from_iter(case.matcher.scales().iter().map(|scale| scale.levels()));
        let shortlist = shortlist(case, &priors, [&by_similarity, &by_own_log_odds, &by_meaning], &cosines);
        let among_entries = |score: &dyn Fn(&Entry) -> f32| {
            Standings::new(description, 0.0, shortlist.iter().map(|entry| (entry.pair, score(entry))))
        };
        let similarities_by_rank = [0, 1].map(|rank| {
            let of_nodes = (0..description.sides[LEFT].len() as u32).map(|node| by_similarity.of(LEFT, node)[rank]);
            let mut similarities = Vec::from_iter(of_nodes.filter(|&similarity| similarity > 0.0));
            similarities.par_sort_unstable_by(f32::total_cmp);
            similarities
        });
        Self {
            by_similarity_if_free: among_entries(&|entry| similarity_if_free(case, entry)),
            by_name: among_entries(&|entry| entry.names.as_ref().map_or(0.0, |names| names.cover)),
            by_untaught_evidence: Standings::new(
                description,
                LOWEST_LOG_ODDS,
                shortlist.iter().map(|entry| (entry.pair, entry.untaught_evidence)),
            ),
            by_meaning,
            tallies: tallies(case, &shortlist, &by_similarity),
            habits: WordHabits::new(case, &shortlist),
            lineages: Lineages::new(description, &shortlist),
            surroundings: description.is_one_graph().then(|| Surroundings::new(case)),
            case,
            shortlist,
            priors,
            by_similarity,
            by_own_log_odds,
            similarities_by_rank,
        }
    }

    pub fn is_one_graph(&self) -> bool {
        self.case.description.is_one_graph()
    }

    /// How many entities the smaller of an entry's two classes has here.
    pub fn smaller_class(&self, entry: &Entry) -> f32 {
        let data = &self.case.data;
        let [left, right] = data.sizes(data.class_pair(entry.index as usize)).map(|size| size as f32);
        (left / data.stands_for as f32).min(right)
    }

    /// The share of that class that the matcher links with the other.
    pub fn share_linked(&self, entry: &Entry) -> f32 {
        self.tallies[&self.case.data.class_pair(entry.index as usize)].links / (self.smaller_class(entry) + 1.0)
    }

    /// Whether the pair could be a link, but nothing tells it from a rival.
    pub fn is_tied(&self, entry: &Entry) -> bool {
        let own = self.case.resolution.log_odds[entry.index as usize];
        let leads =
            [self.by_own_log_odds.leads(entry.pair, own), self.by_similarity.leads(entry.pair, entry.similarity)];
        let has_no_lead = |side: usize| leads.iter().all(|leads| leads[side].abs() < NO_LEAD);
        own > 0.0 && !self.is_one_graph() && SIDES.into_iter().any(has_no_lead)
    }

    /// How far the trees count where they speak for a pair, and where they speak against it.
    pub fn trust(&self, entry: &Entry) -> [f32; 2] {
        // The matcher has shared the probability between tied rivals, and has weighed a contradiction in full.
        if self.is_tied(entry) || (entry.is_contradicted && entry.log_odds < 0.0 && entry.log_odds > LIKELY_ENOUGH) {
            return [0.0; 2];
        }
        // Most features compare a pair with the rest of its job, and a job of a few entities has no rest.
        let entities = self.similarities_by_rank[0].len() as f32;
        let by_size = entities / (entities + FEW_ENTITIES);
        // A job with few links looks like one with none, and on new data the trees would give up its links too readily.
        let by_share = LEAST_TRUST + (1.0 - LEAST_TRUST) * (self.share_linked(entry) / TRUSTED_SHARE).min(1.0);
        [if entry.is_contradicted { 0.0 } else { by_size }, by_size * by_share]
    }

    /// Whether the entry at this `place` could change. The others only show what links and siblings are like.
    pub fn is_ruled_on(&self, place: usize) -> bool {
        let entry = &self.shortlist[place];
        let is_open = self.case.resolution.free[entry.index as usize].iter().any(|&free| free > TAKEN);
        !entry.is_given
            && (is_open || entry.log_odds > LIKELY_ENOUGH || self.is_one_graph())
            && (entry.log_odds > FAR_FROM_A_LINK || self.is_first_in_anything(entry))
    }

    /// Whether a pair is its left end's best by text, by the matcher or by meaning.
    fn is_first_in_anything(&self, entry: &Entry) -> bool {
        let own = self.case.resolution.log_odds[entry.index as usize].max(LOWEST_LOG_ODDS);
        self.by_similarity.is_among_best(1, entry.pair, entry.similarity)
            || (own > LOWEST_LOG_ODDS && self.by_own_log_odds.is_among_best(1, entry.pair, own))
            || entry.meaning.is_some_and(|cosine| self.by_meaning.is_among_best(1, entry.pair, cosine))
    }
}

pub(super) fn similarity_if_free(case: &Case<'_>, entry: &Entry) -> f32 {
    let [left, right] = case.resolution.free[entry.index as usize];
    entry.similarity * left.min(right)
}

/// The likely pairs, and each entity's best few by their text, by the matcher and by their meaning.
fn shortlist(
    case: &Case<'_>,
    priors: &[Vec<Level>],
    standings: [&Standings; 3],
    cosines: &[Option<f32>],
) -> Vec<Entry> {
    let Case { description, scorer, matcher, candidates, data, resolution } = case;
    let [by_similarity, by_own_log_odds, by_meaning] = standings;
    let untaught_evidence = |index: usize| {
        let fields = data.row(index).iter().zip(priors);
        fields.filter_map(|(outcome, levels)| Some(levels[outcome.nearest_level()?].weight)).sum()
    };
    let is_contradicted = |index: usize, names: Option<&NameComparison>| {
        let (outcomes, [left, right]) = (data.row(index), candidates.pairs[index]);
        let contradicts = |field: usize| {
            let level = outcomes[field].split().filter(|_| scorer.attribute(field).is_some());
            level.is_some_and(|(level, _)| priors[field][level].is_contradiction)
        };
        let has_conflict = outcomes[NAME].nearest_level() == Some(NameLevel::Nameless as usize)
            || names.is_some_and(|names| names.is_qualifier)
            || (0..outcomes.len()).any(contradicts);
        // Within one graph, an author and their book share much text, and so do the sibling terms of a vocabulary.
        let are_set_apart = || {
            description.sides[LEFT].edges[left].iter().take(MAX_EDGES).any(|edge| edge.node == right)
                || description.are_terms([left, right])
                || data.are_unlike(data.class_pair(index))
        };
        (has_conflict && matcher.of_candidate(data, index).twin < 0.0)
            || (description.is_one_graph() && are_set_apart())
    };
    let entry = |(index, &pair): (usize, &Pair)| {
        let (similarity, own) = (candidates.similarities[index], resolution.log_odds[index]);
        let (probability, leads) = (resolution.probabilities[index], by_similarity.leads(pair, similarity));
        let (meaning, verdict) = (cosines.get(index).copied().flatten(), data.constraints.verdicts.get(&pair));
        let is_among_best = (own >= LOWEST_LOG_ODDS + 1.0 && by_own_log_odds.is_among_best(3, pair, own))
            || by_similarity.is_among_best(2, pair, similarity)
            || (leads[RIGHT] > 0.0 && leads[LEFT] > -OUTRUN)
            || meaning.is_some_and(|cosine| by_meaning.leads(pair, cosine).iter().any(|&lead| lead > 0.0));
        let is_open = resolution.free[index].iter().any(|&free| free > TAKEN) || leads[LEFT] > -OUTRUN * 2.0;
        // A cluster has more members than an entity has best pairs.
        let may_share_cluster =
            description.is_one_graph() && (own > LIKELY_ENOUGH || leads[RIGHT] > -OUTRUN && similarity > ALIKE);
        let is_judged = probability > LIKELY_ENOUGH.exp() || (is_among_best && is_open) || may_share_cluster;
        if !is_judged || verdict == Some(&false) {
            return None;
        }
        let names = scorer.compare_names(description, pair);
        Some(Entry {
            is_contradicted: is_contradicted(index, names.as_ref()),
            index: index as u32,
            pair,
            log_odds: matcher.resolved_log_odds(data, resolution, index).max(LOWEST_LOG_ODDS),
            probability,
            similarity,
            names,
            meaning,
            is_given: verdict.is_some(),
            untaught_evidence: untaught_evidence(index),
            is_mutual: SIDES.into_iter().all(|side| leads[side] > 0.0),
        })
    };
    candidates.pairs.par_iter().enumerate().filter_map(entry).collect()
}

fn tallies(case: &Case<'_>, shortlist: &[Entry], by_similarity: &Standings) -> FxHashMap<ClassPair, Tally> {
    let mut tallies: FxHashMap<ClassPair, Tally> = FxHashMap::default();
    for entry in shortlist {
        let (index, link) = (entry.index as usize, entry.probability);
        let (tally, outcomes) = (tallies.entry(case.data.class_pair(index)).or_default(), case.data.row(index));
        let leads = by_similarity.leads(entry.pair, entry.similarity);
        tally.links += link;
        tally.similarity_of_links += link * entry.similarity;
        tally.equal_names += link * f32::from(entry.name_level().is_some_and(|level| level <= NameLevel::EqualAlias));
        if entry.is_mutual {
            tally.mutual += 1.0;
            tally.similarity_of_mutual += entry.similarity;
            tally.lead_of_mutual += leads[LEFT].min(leads[RIGHT]);
        }
        for (counts, weight) in [
            (&mut tally.links_at, link),
            (&mut tally.siblings_at, entry.weight_as_siblings(case)),
            (&mut tally.leaders_at, weight_as_leader(leads)),
            (&mut tally.trailers_at, f32::from(leads[LEFT] < 0.0)),
        ] {
            counts.resize(outcomes.len(), [0.0; MAX_LEVELS]);
            for (counts, outcome) in counts.iter_mut().zip(outcomes).take_while(|_| weight > 0.0) {
                outcome.nearest_level().into_iter().for_each(|level| counts[level] += weight);
            }
        }
        let Some(level) = entry.name_level() else { continue };
        if leads[LEFT] >= 0.0 {
            let free = case.resolution.free[index][RIGHT];
            tally.firsts_at[level as usize][0] += free;
            tally.firsts_at[level as usize][1] += 1.0 - free;
        } else {
            tally.seconds_at[level as usize] += 1.0;
        }
    }
    tallies
}

/// How far a pair with these leads in similarity is a likely link, whatever the matcher says.
pub(super) fn weight_as_leader(leads: [f32; 2]) -> f32 {
    (leads[LEFT].min(leads[RIGHT]) / OUTRUN).clamp(0.0, 1.0).powi(2)
}
