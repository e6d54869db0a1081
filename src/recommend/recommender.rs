//! For a person in the source, people in the target whom they have not yet worked with.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Serialize;

use super::network::{Literature, Network};
use super::regression::{Examples, Prior};
use super::scorers::{self, ADAMIC_ADAR, FEATURES, PRIOR, Scorer};
#[cfg(feature = "training")]
use super::{
    attention::{self, Gnn},
    factors::Factors,
};
use crate::best::{by_score, keep_best};
use crate::search::{Entry, Scope};
use crate::store::Rows;
use crate::vectors::{Vectors, dot};
use crate::{Error, Graph, LinkSet, Result};

const SUGGESTIONS: usize = 10;
/// Weights are learnt, and scorers validated, on the collaborations that began in this many last years.
const HELD_OUT_YEARS: i16 = 3;
const MAX_TRAINING_PEOPLE: usize = 1500;
const TOPIC_CANDIDATES: usize = 20;
const ACTIVE_CANDIDATES: usize = 40;
/// A network scores this many people at once.
const PEOPLE_PER_TASK: usize = 32;

/// How to recommend.
#[derive(Debug, Clone, Default)]
pub struct RecommendOptions {
    /// How suggestions are ranked.
    pub scorer: Scorer,
    /// Skips the scorer's training, to measure what it adds.
    pub untrained: bool,
    /// Further properties from a work to its author, or with `^` before them from an author to their work.
    pub authorship: Vec<String>,
}

/// Someone to work with.
#[derive(Debug, Clone, Serialize)]
pub struct Suggestion {
    /// The IRI of the person in the source.
    pub source: String,
    /// The IRI of the suggested person in the target.
    pub target: String,
    /// That person's name.
    pub label: String,
    /// Higher is better. It only ranks.
    pub score: f64,
    /// Why, in words.
    pub reason: String,
}

/// How well a scorer foresees the graphs' own last years.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Validation {
    /// The last year that the scorer saw.
    pub until: i16,
    /// The source's people who found a new co-author in the target after it.
    pub people: usize,
    /// The share of them who have one in their ten suggestions.
    pub hit_rate: f64,
}

/// Ranks collaborators on the fused graph.
pub struct Recommender {
    literature: Literature,
    options: RecommendOptions,
    ranker: Ranker,
}

/// What a scorer has learnt.
enum Learnt {
    /// Those of the features.
    Weights([f32; FEATURES]),
    #[cfg(feature = "training")]
    Factors(Factors),
    #[cfg(feature = "training")]
    Gnn(Box<(Gnn, attention::Graph)>),
}

struct Ranker {
    network: Network,
    /// For each person, some with like topics. And the target's most active people.
    like_minded: Rows<u32>,
    active: Vec<u32>,
    learnt: Learnt,
}

impl Ranker {
    fn new(literature: &Literature, now: Option<i16>, is_cut: bool) -> Self {
        let network = Network::new(literature, now, is_cut);
        let scope = Scope::new(
            [0, 1].map(|side| literature.people.iter().map(|person| u8::from(!person.iris[side].is_empty())).collect()),
            true,
        );
        let like_minded = Rows::group(
            literature.people.len(),
            network.topics.propose(&scope, TOPIC_CANDIDATES).iter().map(|&[person, other]| (person, other)),
        );
        let mut active: Vec<Entry> = (0..)
            .zip(&network.activity)
            .filter(|&(person, _)| scope.includes(1, person))
            .map(|(person, activity)| (person, activity[0]))
            .collect();
        active.sort_by(by_score);
        Self {
            network,
            like_minded,
            active: active.into_iter().map(|entry| entry.0).collect(),
            learnt: Learnt::Weights(PRIOR),
        }
    }

    /// What foresees new co-authors is learnt from the years just before `now`.
    fn trained(literature: &Literature, options: &RecommendOptions, now: Option<i16>, is_cut: bool) -> Result<Self> {
        let mut ranker = Self::new(literature, now, is_cut);
        let past = || {
            let before = Self::new(literature, Some(now.filter(|_| !options.untrained)? - HELD_OUT_YEARS), true);
            let people = before.new_collaborators(literature, &ranker.network, options.scorer == Scorer::Gnn);
            Some((before, people))
        };
        ranker.learnt = match options.scorer {
            Scorer::AdamicAdar => Learnt::Weights(ADAMIC_ADAR),
            Scorer::Blend => {
                Learnt::Weights(past().map_or(PRIOR, |(before, people)| before.blend(literature, &people)))
            }
            #[cfg(feature = "training")]
            Scorer::Transe => Learnt::Factors(Factors::new(literature, &ranker.network, !options.untrained)?),
            #[cfg(feature = "training")]
            Scorer::Gnn => {
                let gnn = Gnn::new()?;
                if let Some((before, people)) = past() {
                    let is_open = |person: u32, other: u32| before.is_open(literature, person, other);
                    gnn.train(
                        &attention::Graph::new(literature, &before.network)?,
                        &people,
                        &before.suggestible(),
                        is_open,
                    )?;
                }
                Learnt::Gnn(Box::new((gnn, attention::Graph::new(literature, &ranker.network)?)))
            }
            #[cfg(not(feature = "training"))]
            Scorer::Transe | Scorer::Gnn => return Err(Error::without_training()),
        };
        Ok(ranker)
    }

    /// The target's people who have written something.
    #[cfg(feature = "training")]
    fn suggestible(&self) -> Vec<u32> {
        self.active.iter().copied().filter(|&person| !self.network.works_of[person].is_empty()).collect()
    }

    /// The weights that best foresee the new co-authors of these `people`.
    fn blend(&self, literature: &Literature, people: &[(u32, BTreeSet<u32>)]) -> [f32; FEATURES] {
        let mut examples = Examples { rows: Vectors::zeros(0, FEATURES), labels: Vec::new() };
        let mut scratch = self.network.topics.scratch();
        for (person, found) in people.iter().step_by(people.len().div_ceil(MAX_TRAINING_PEOPLE).max(1)) {
            for (other, features) in self.features(literature, *person, &mut scratch) {
                examples.rows.values.extend(features);
                // Each person counts alike, however many co-authors they found.
                examples.labels.push(if found.contains(&other) {
                    (1.0, (found.len() as f32).recip())
                } else {
                    (0.0, 0.3)
                });
            }
        }
        let mut weights = PRIOR;
        if !examples.labels.is_empty() {
            examples.fit(&Prior { mean: &PRIOR, precision: &[1.0; FEATURES] }, &mut weights, 20);
        }
        weights
    }

    fn is_open(&self, literature: &Literature, person: u32, other: u32) -> bool {
        other != person
            && !literature.people[other as usize].iris[1].is_empty()
            && !self.network.works_of[other].is_empty()
            && !self.network.have_worked_together(person, other)
    }

    /// The people who have new co-authors from the target in the `later` network, with those. Unless the examples
    /// `are_everyone`, they are the source's people.
    fn new_collaborators(
        &self,
        literature: &Literature,
        later: &Network,
        are_everyone: bool,
    ) -> Vec<(u32, BTreeSet<u32>)> {
        let known = (0..).zip(&literature.people).filter(|&(person, about)| {
            (are_everyone || !about.iris[0].is_empty()) && !self.network.works_of[person].is_empty()
        });
        let found = known.map(|(person, _)| {
            (
                person,
                later.ties[person]
                    .iter()
                    .map(|tie| tie.0)
                    .filter(|&other| self.is_open(literature, person, other))
                    .collect::<BTreeSet<_>>(),
            )
        });
        found.filter(|(_, found)| !found.is_empty()).collect()
    }

    fn features(&self, literature: &Literature, person: u32, scratch: &mut [Entry]) -> Vec<(u32, [f32; FEATURES])> {
        let is_open = |other: u32| self.is_open(literature, person, other);
        let further = self
            .active
            .iter()
            .copied()
            .filter(|&other| is_open(other))
            .take(ACTIVE_CANDIDATES)
            .chain(self.like_minded[person].iter().copied());
        scorers::features(&self.network, person, further, is_open, scratch)
    }

    /// For each of `people`, some others with their scores.
    fn scores(&self, literature: &Literature, people: &[u32]) -> Vec<Vec<Entry>> {
        match &self.learnt {
            Learnt::Weights(weights) => {
                let mut scratch = self.network.topics.scratch();
                let score = |(other, features): (u32, [f32; FEATURES])| (other, dot(&features, weights));
                let of_person =
                    |&person: &u32| self.features(literature, person, &mut scratch).into_iter().map(score).collect();
                people.iter().map(of_person).collect()
            }
            #[cfg(feature = "training")]
            Learnt::Factors(factors) => {
                let others = self.suggestible();
                let of_person =
                    |&person: &u32| others.iter().map(|&other| (other, factors.score(person, other))).collect();
                people.iter().map(of_person).collect()
            }
            #[cfg(feature = "training")]
            Learnt::Gnn(learnt) => {
                let others = self.suggestible();
                if others.is_empty() {
                    return vec![Vec::new(); people.len()];
                }
                let scores = learnt.0.scores(&learnt.1, people, &others).and_then(|scores| scores.to_vec2());
                let rows = scores.expect("the shapes agree").into_iter();
                rows.map(|scores| others.iter().copied().zip(scores).collect()).collect()
            }
        }
    }

    /// The best for each of `people`, best first.
    fn rank(&self, literature: &Literature, people: &[u32]) -> Vec<Vec<Entry>> {
        let best = |(&person, mut scored): (&u32, Vec<Entry>)| {
            scored.retain(|&(other, _)| self.is_open(literature, person, other));
            keep_best(&mut scored, SUGGESTIONS);
            scored.sort_by(by_score);
            scored.shrink_to_fit();
            scored
        };
        let tasks = people.par_chunks(PEOPLE_PER_TASK);
        tasks.flat_map_iter(|people| people.iter().zip(self.scores(literature, people)).map(&best)).collect()
    }
}

impl Recommender {
    /// Reads who wrote what from both graphs. People whom the `links` join are one person.
    ///
    /// # Errors
    /// If a graph has no authorship.
    pub fn new(source: &Graph, target: &Graph, links: &LinkSet, options: &RecommendOptions) -> Result<Self> {
        let literature = Literature::new([source, target], links, &options.authorship)?;
        Ok(Self {
            ranker: Ranker::trained(&literature, options, literature.latest_year(), false)?,
            options: options.clone(),
            literature,
        })
    }

    /// Ten suggestions for one person of the source, best first.
    ///
    /// # Errors
    /// If the IRI is no author in the source.
    pub fn suggest(&self, iri: &str) -> Result<Vec<Suggestion>> {
        let is_meant = |own: &String| own == iri || crate::store::iri::repair(own) == iri;
        let person = self.literature.people.iter().position(|person| person.iris[0].iter().any(is_meant));
        let person =
            person.ok_or_else(|| Error::Input(format!("{iri} is not the author of anything in the source")))? as u32;
        Ok(self
            .ranker
            .rank(&self.literature, &[person])
            .concat()
            .into_iter()
            .map(|ranked| self.suggestion(person, iri, ranked))
            .collect())
    }

    /// Ten suggestions for each person of the source, sorted by their IRI and then best first.
    pub fn suggest_for_all(&self) -> Vec<Suggestion> {
        let mut people: Vec<(&String, u32)> = (0..)
            .zip(&self.literature.people)
            .flat_map(|(number, person)| person.iris[0].iter().map(move |iri| (iri, number)))
            .collect();
        people.sort_unstable();
        let ranked = self.ranker.rank(&self.literature, &people.iter().map(|person| person.1).collect::<Vec<_>>());
        people
            .par_iter()
            .zip(ranked)
            .flat_map_iter(|(&(iri, person), ranked)| {
                ranked.into_iter().map(move |ranked| self.suggestion(person, iri, ranked))
            })
            .collect()
    }

    /// Hides the last three years, recommends from the rest, and counts how often that comes true.
    ///
    /// # Errors
    /// If the works have no years.
    pub fn validate(&self) -> Result<Validation> {
        let until =
            self.literature.latest_year().ok_or_else(|| Error::Input("the works have no years to split by".into()))?
                - HELD_OUT_YEARS;
        let before = Ranker::trained(&self.literature, &self.options, Some(until), true)?;
        let (people, found): (Vec<u32>, Vec<_>) =
            before.new_collaborators(&self.literature, &self.ranker.network, false).into_iter().unzip();
        let hits = before
            .rank(&self.literature, &people)
            .iter()
            .zip(&found)
            .filter(|(ranked, found)| ranked.iter().any(|entry| found.contains(&entry.0)))
            .count();
        Ok(Validation { until, people: people.len(), hit_rate: hits as f64 / people.len().max(1) as f64 })
    }

    fn suggestion(&self, person: u32, iri: &str, (other, score): Entry) -> Suggestion {
        let (network, people) = (&self.ranker.network, &self.literature.people);
        let are_tied = |a: u32, b: u32| network.ties[a].binary_search_by_key(&b, |tie| tie.0).is_ok();
        let name = |person: u32| people[person as usize].label.as_str();
        let mut between: Vec<Entry> =
            network.ties[person].iter().copied().filter(|tie| are_tied(other, tie.0)).collect();
        between.sort_by(by_score);
        let mut reasons = Vec::new();
        match between[..] {
            [] => reasons.extend(scorers::paths(network, person).find(|path| are_tied(other, path.0)).map(
                |(second, first, _)| format!("co-author {} wrote with their co-author {}", name(first), name(second)),
            )),
            [(only, _)] => reasons.push(format!("both wrote with {}", name(only))),
            [(first, _), ref rest @ ..] => {
                reasons.push(format!("both wrote with {} and {} more", name(first), rest.len()))
            }
        }
        let mut topics = network.topics.shared([person, other]);
        topics.sort_by(by_score);
        let words: Vec<&str> = topics
            .iter()
            .map(|topic| self.literature.words[topic.0 as usize].as_str())
            .filter(|word| word.len() > 4)
            .take(3)
            .collect();
        reasons.extend((!words.is_empty()).then(|| format!("shared topics: {}", words.join(", "))));
        let works = &network.works_of[other];
        let last = works
            .iter()
            .filter_map(|&work| self.literature.works[work as usize].year)
            .max()
            .map(|year| format!(", the last in {year}"));
        reasons.push(format!("works: {}{}", works.len(), last.unwrap_or_default()));
        Suggestion {
            source: iri.to_owned(),
            target: people[other as usize].iris[1][0].clone(),
            label: name(other).to_owned(),
            score: f64::from(score),
            reason: reasons.join("; "),
        }
    }
}
