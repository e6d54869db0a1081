//! Compares two entities field by field.
//!
//! A [`Scorer`] gives a pair one [`Outcome`] for each field. What an outcome is worth is for the matcher to say.

mod added_words;
pub(crate) mod attributes;
mod candidates;
mod codes;
pub(crate) mod columns;
pub(crate) mod linked;
pub(crate) mod meaning;
pub(crate) mod names;
mod neighbours;
pub(crate) mod pairing;
pub(crate) mod relations;
pub(crate) mod signal;
pub(crate) mod spelling;
pub(crate) mod substring;
mod synonyms;
mod text;
pub(crate) mod usage;
mod values;
pub(crate) mod words;

use rayon::prelude::*;

use self::attributes::AttributeField;
pub(crate) use self::candidates::Candidates;
use self::codes::Codes;
use self::linked::Linked;
use self::meaning::Meaning;
use self::names::Names;
use self::neighbours::{Neighbours, Searched};
use self::pairing::{Anchors, GivenPairing, Pairing, Schemas};
use self::relations::Edges;
use self::signal::{Signal, Signals};
use self::text::TextField;
use self::usage::Usage;
use crate::matcher::levels::{Given, NameLevel, OVERLAP_NEUTRAL_GRADE};
use crate::matcher::{Outcome, Scale};
use crate::records::scripts::distant_scripts;
use crate::records::{Copies, Description, Fact, LEFT, Pair, RIGHT, SIDES};
use crate::resolve::linkage::components;
use crate::search::{Scope, Space, terms};
use crate::store::Rows;

/// The first fields. Text, meaning, codes and neighbours have one field for each of [`Given::ALL`]. The attributes follow.
pub(crate) const NAME: usize = 0;
const TEXT: usize = 1;
const MEANING: usize = TEXT + Given::ALL.len();
const CODES: usize = MEANING + Given::ALL.len();
const NEIGHBOURS: usize = CODES + Given::ALL.len();
const USAGE: usize = NEIGHBOURS + Given::ALL.len();
const COMPLETENESS: usize = USAGE + 1;
const ATTRIBUTES: usize = COMPLETENESS + 1;

/// Within one graph, records whose texts have this cosine count as one at first.
const NEARLY_EQUAL: f32 = 0.8;

/// A space of terms to search in.
struct Search {
    signal: Signal,
    space: fn(&Description) -> Space,
    /// How many partners each entity proposes.
    offers: usize,
    /// Whether its cosine is part of the text field.
    is_text: bool,
    applies: fn(&Description) -> bool,
}

const SEARCHES: [Search; 6] = [
    Search {
        signal: Signal::Context,
        space: terms::context,
        offers: 4,
        is_text: true,
        applies: Description::has_edges,
    },
    Search {
        signal: Signal::Words,
        space: |graphs| terms::WORDS.space(graphs),
        offers: 6,
        is_text: true,
        applies: |_| true,
    },
    Search {
        signal: Signal::Codes,
        space: |graphs| terms::CODES.space(graphs),
        offers: 2,
        is_text: false,
        applies: |_| true,
    },
    Search {
        signal: Signal::Spelling,
        space: |graphs| terms::SPELLING.space(graphs),
        offers: 4,
        is_text: true,
        applies: |_| true,
    },
    Search {
        signal: Signal::Values,
        space: |graphs| terms::VALUES.space(graphs),
        offers: 3,
        is_text: false,
        applies: |_| true,
    },
    Search {
        signal: Signal::Spelling,
        space: terms::sounds,
        offers: 3,
        is_text: false,
        applies: |graphs| distant_scripts(graphs).is_some(),
    },
];

/// All that comparing a pair needs, beside the two graphs.
pub(crate) struct Scorer {
    signals: Signals,
    schemas: Schemas,
    given: GivenPairing,
    pub pairing: Pairing,
    pub names: Names,
    text: TextField,
    codes: Codes,
    attributes: Vec<AttributeField>,
    pub meaning: Meaning,
    edges: Edges,
    pub neighbours: Option<Neighbours>,
    searched: Searched,
    pub usage: Usage,
}

/// What a field's outcome came from.
#[derive(Debug, Clone)]
pub(crate) struct Detail {
    pub signal: Signal,
    /// The property and the value on each side, in the data's own words.
    pub sides: [(String, String); 2],
    /// The comparison level, in words.
    pub level: String,
    pub is_conflict: bool,
    /// The paths of those properties.
    pub paths: Option<[u32; 2]>,
    /// For neighbours, the two that are shown, and how many more are linked.
    pub neighbours: Option<(Pair, usize)>,
}

/// The pairs that share words, spelling, codes, values or context.
struct Found {
    text: TextField,
    /// Sorted. Within one graph, each has its lower node first.
    pairs: Vec<Pair>,
    cosines: Vec<f32>,
}

impl Found {
    fn search(description: &Description, scope: &Scope, signals: Signals) -> Self {
        let is_used = |search: &&Search| signals.uses(search.signal) && (search.applies)(description);
        let run = |search: &Search| {
            let space = (search.space)(description);
            let pairs = space.propose(scope, search.offers);
            (search.is_text.then_some(space), pairs)
        };
        let (spaces, pairs): (Vec<_>, Vec<_>) = if scope.is_large() {
            SEARCHES.iter().filter(is_used).map(run).unzip()
        } else {
            SEARCHES.par_iter().with_max_len(1).filter(is_used).map(run).unzip()
        };
        let mut pairs: Vec<Pair> = pairs.into_iter().flatten().collect();
        pairs.iter_mut().filter(|_| description.is_one_graph()).for_each(|pair| pair.sort_unstable());
        pairs.par_sort_unstable();
        pairs.dedup();
        pairs.shrink_to_fit();
        let text = TextField::new(description, spaces.into_iter().flatten().collect(), signals);
        let rights = Rows::group(description.sides[LEFT].len(), pairs.iter().map(|&[left, right]| (left, right)));
        let cosines = Rows::build_with(
            rights.len(),
            || text.scratch(),
            |scratch, left, row| row.extend(text.cosines(scratch, left, &rights[left])),
        );
        Self { text, pairs, cosines: cosines.into_items() }
    }
}

/// The pairs that are the best of both their ends, and lead their rivals by most.
fn standing_out(description: &Description, pairs: &[Pair], scores: &[f32]) -> Vec<Pair> {
    let mut tops = description.sides.each_ref().map(|side| vec![[0.0_f32; 2]; side.len()]);
    for (pair, &score) in pairs.iter().zip(scores) {
        for side in SIDES {
            let [best, second] = &mut tops[side][pair[side] as usize];
            (*best, *second) = (best.max(score), second.max(best.min(score)));
        }
    }
    let lead =
        |pair: &Pair, score: f32| score - tops[LEFT][pair[LEFT] as usize][1].max(tops[RIGHT][pair[RIGHT] as usize][1]);
    let mut ranked: Vec<(f32, Pair)> = pairs
        .iter()
        .zip(scores)
        .map(|(pair, &score)| (score * lead(pair, score), *pair))
        .filter(|entry| entry.0 > 0.0)
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.truncate((ranked.len() / 2).max(30));
    ranked.into_iter().map(|entry| entry.1).collect()
}

impl Scorer {
    /// Also gives the pairs that the search found. What is `given` stands above the pairing that the values suggest.
    pub fn new(
        description: &Description,
        copies: &Copies,
        scope: &Scope,
        signals: Signals,
        given: GivenPairing,
    ) -> (Self, Vec<Pair>) {
        Self::of_found(description, copies, signals, given, Found::search(description, scope, signals))
    }

    /// Like [`Scorer::new`]. Records that are nearly equal count once, until there are clusters to count by.
    pub fn within_one_graph(
        description: &Description,
        copies: &mut Copies,
        scope: &Scope,
        signals: Signals,
    ) -> (Self, Vec<Pair>) {
        let found = Found::search(description, scope, signals);
        let nearly_equal = found.pairs.iter().zip(&found.cosines).filter(|(_, cosine)| **cosine >= NEARLY_EQUAL);
        copies.count_once(&components(description.sides[LEFT].len(), nearly_equal.map(|(&pair, _)| pair)));
        Self::of_found(description, copies, signals, GivenPairing::default(), found)
    }

    fn of_found(
        description: &Description,
        copies: &Copies,
        signals: Signals,
        given: GivenPairing,
        Found { text, pairs, cosines }: Found,
    ) -> (Self, Vec<Pair>) {
        let schemas = Schemas::new(description, copies, signals, false);
        let pairing = schemas.pair(description, Anchors::Guesses(&standing_out(description, &pairs, &cosines)), &given);
        let (names, codes) = rayon::join(
            || Names::new(description, copies, signals, &pairing.names),
            || Codes::new(description, copies, &pairing),
        );
        let attributes = attribute_fields(description, copies, &pairing, signals);
        let mut scorer = Self {
            signals,
            schemas,
            given,
            pairing,
            names,
            text,
            codes,
            attributes,
            meaning: Meaning::default(),
            edges: Edges::new(description),
            neighbours: None,
            searched: Searched::default(),
            usage: Usage::default(),
        };
        let mut similarities = cosines;
        pairs.par_iter().zip(&mut similarities).for_each(|(&pair, cosine)| {
            *cosine = scorer.text.similarity(*cosine, scorer.names.compare(description, pair).as_ref());
        });
        let own_clusters = Vec::from_iter(0..description.sides[LEFT].len() as u32);
        scorer.text.measure_crowds(&pairs, &similarities, description.is_one_graph().then_some(&own_clusters));
        (scorer, pairs)
    }

    /// The pairs of a narrower `scope` whose texts are most alike.
    pub fn search_again(&self, scope: &Scope) -> Vec<Pair> {
        self.text.propose(scope)
    }

    /// Within one graph, weighs each candidate's text against the other clusters. Its own is no crowd.
    pub fn measure_crowds_between(
        &mut self,
        description: &Description,
        candidates: &mut Candidates,
        cluster_of: &[u32],
    ) {
        self.text.measure_crowds(&candidates.pairs, &candidates.similarities, Some(cluster_of));
        candidates.revise(|pair, similarity, outcomes| {
            for outcome in outcomes[TEXT..MEANING].iter_mut().filter(|outcome| outcome.split().is_some()) {
                *outcome = self.text.outcome(description, pair, similarity, false);
            }
        });
    }

    /// The properties that these links show to say the same.
    pub fn pairing_by(&self, description: &Description, links: &[Pair]) -> Pairing {
        self.schemas.pair(description, Anchors::Links(links), &self.given)
    }

    pub fn compare_by(&mut self, description: &Description, copies: &Copies, pairing: Pairing) {
        let others = || {
            (Codes::new(description, copies, &pairing), attribute_fields(description, copies, &pairing, self.signals))
        };
        (self.names, (self.codes, self.attributes)) =
            rayon::join(|| Names::new(description, copies, self.signals, &pairing.names), others);
        self.pairing = pairing;
    }

    /// The pairs that alone share a row number which the links bore out.
    pub fn pairs_by_identifier(&self, description: &Description) -> Vec<Pair> {
        self.attributes
            .iter()
            .filter(|field| field.was_suspect(description))
            .flat_map(|field| field.sole_holders(description))
            .collect()
    }

    /// Makes `links` the evidence for their neighbours, and gives the pairs that they suggest.
    pub fn follow_links(
        &mut self,
        description: &Description,
        scope: &Scope,
        links: &[(Pair, f32)],
        sure: &[Pair],
    ) -> Vec<Pair> {
        let linked = Linked::new(description, links.iter().copied());
        let has_neighbours = description.has_edges() && !linked.links.is_empty();
        // The old ones go first, to make room.
        self.neighbours = None;
        self.neighbours = has_neighbours.then(|| Neighbours::new(description, &self.edges, linked, sure, self.signals));
        self.neighbours.as_ref().map(|neighbours| neighbours.propose(scope, &mut self.searched)).unwrap_or_default()
    }

    /// Lets every entity search by its neighbours again, as pairs that fell out may do better by new fields.
    pub fn forget_searches(&mut self) {
        self.searched = Searched::default();
    }

    pub fn scales(&self) -> Vec<Scale> {
        let given = [Scale::Text, Scale::Meaning, Scale::Codes, Scale::Neighbours]
            .into_iter()
            .flat_map(|scale| Given::ALL.map(scale));
        let attributes = self.attributes.iter().map(|field| field.attribute.scale);
        [Scale::Name].into_iter().chain(given).chain([Scale::Usage, Scale::Completeness]).chain(attributes).collect()
    }

    /// The properties that a field compares, if it is one of the attributes.
    pub fn attribute(&self, field: usize) -> Option<&pairing::Attribute> {
        Some(&self.attributes.get(field.checked_sub(ATTRIBUTES)?)?.attribute)
    }

    fn width(&self) -> usize {
        ATTRIBUTES + self.attributes.len()
    }

    /// Compares one pair in all the fields but the neighbours, which change with the links. Gives the similarity of its texts.
    fn compare_own(&self, description: &Description, pair: Pair, cosine: f32, outcomes: &mut [Outcome]) -> f32 {
        let names = self.names.compare(description, pair);
        let similarity = self.text.similarity(cosine, names.as_ref());
        let level = names.as_ref().and_then(|names| names.level).filter(|_| self.signals.uses(Signal::Names));
        if let Some(names) = names.as_ref().filter(|_| level.is_some()) {
            outcomes[NAME] = self.names.outcome(description, names);
        } else if names.is_none() && self.signals.uses(Signal::Names) && description.is_one_anonymous(pair) {
            outcomes[NAME] = Outcome::level(NameLevel::Nameless as u8);
        }
        let given = Given::of(level.map(|level| level as usize)) as usize;
        let is_translated = names.as_ref().is_some_and(|names| names.level.is_none());
        let by_words = self.text.outcome(description, pair, similarity, is_translated);
        // Where names conflict, their other words may speak against a link, but must not hide the conflict.
        if matches!(level, Some(NameLevel::Contrast | NameLevel::Conflict)) {
            outcomes[TEXT + given] = by_words.at_most(OVERLAP_NEUTRAL_GRADE);
        } else {
            let by_sound = names.as_ref().and_then(|names| text::by_sound(names.sound_chance?));
            let is_better =
                |by_sound: &Outcome| self.signals.uses(Signal::Spelling) && by_sound.split() > by_words.split();
            outcomes[TEXT + given] = by_sound.filter(is_better).unwrap_or(by_words);
            outcomes[MEANING + given] = self.meaning.outcome(pair, level == Some(NameLevel::Unlike));
        }
        let codes = self.codes.compare(description, pair).filter(|_| self.signals.uses(Signal::Codes));
        outcomes[CODES + given] = codes.map_or(Outcome::MISSING, |codes| codes.0);
        outcomes[USAGE] = self.usage.outcome(pair);
        for (outcome, field) in outcomes[ATTRIBUTES..].iter_mut().zip(&self.attributes) {
            *outcome = field
                .closest(description, &self.schemas.aligner, pair)
                .map_or(Outcome::MISSING, |closest| field.outcome(closest));
        }
        let is_bare = outcomes[ATTRIBUTES..].iter().all(|outcome| outcome.split().is_none());
        if !self.attributes.is_empty() && self.signals.uses(Signal::Completeness) {
            outcomes[COMPLETENESS] = Outcome::level(is_bare.into());
        }
        let has_neighbours = |side: usize| !description.sides[side].edges[pair[side]].is_empty();
        // Where no attribute says otherwise, a thing is not what qualifies its name, however much text that is.
        if let Some(names) = names.as_ref().filter(|names| names.is_qualifier && level.is_some() && is_bare) {
            outcomes[NAME] = names.at(NameLevel::Narrower);
            outcomes[TEXT..CODES].fill(Outcome::MISSING);
        }
        if let Some(names) = names.filter(|_| level.is_some() && is_bare && !SIDES.into_iter().all(has_neighbours)) {
            outcomes[NAME] = names.when_alone(description).unwrap_or(outcomes[NAME]);
        }
        similarity
    }

    /// The outcomes of one pair, whether it is a candidate or not.
    pub fn compare(&self, description: &Description, pair: Pair) -> Vec<Outcome> {
        let mut outcomes = vec![Outcome::MISSING; self.width()];
        self.compare_own(description, pair, self.text.cosine(pair), &mut outcomes);
        if let Some(neighbours) = &self.neighbours {
            let field = neighbours_field(&outcomes);
            outcomes[field] = neighbours.compare(&self.edges, &mut neighbours.scratch(), pair[LEFT], &[pair[RIGHT]])[0];
        }
        outcomes
    }

    /// What lies behind a pair's `outcome` in a field.
    pub fn detail(&self, description: &Description, pair: Pair, field: usize, outcome: Outcome) -> Detail {
        let shown = |facts: Option<[Fact; 2]>| {
            let side = |at: usize, fact: Fact| {
                (description.sides[at].path_label(fact.path), description.sides[at].written(&fact).into_owned())
            };
            facts.map(|facts| SIDES.map(|at| side(at, facts[at]))).unwrap_or_default()
        };
        let scale = self.scales()[field];
        let (level, upper) = outcome.split().unwrap_or_default();
        let label = scale.levels()[level].label.to_owned();
        let is_conflict = scale.levels()[level].is_conflict;
        let grade = format!("{:.1} of {}", level as f32 + upper, scale.levels().len() - 1);
        let (signal, facts, level) = match (scale, &self.neighbours) {
            (Scale::Neighbours(_), Some(neighbours)) => return neighbours.detail(description, &self.edges, pair),
            (Scale::Name, _) => (Signal::Names, self.names.compare(description, pair).map(|names| names.facts), label),
            (Scale::Text(_), _) if outcome.chance() > 0.0 => {
                let facts = self.names.compare(description, pair).map(|names| names.facts);
                (Signal::Spelling, facts, format!("the names sound alike by {grade}"))
            }
            (Scale::Text(_), _) => {
                (Signal::Words, None, format!("all their text stands out from other candidates by {grade}"))
            }
            (Scale::Meaning(_), _) => {
                (Signal::Meaning, None, format!("their meaning stands out from other candidates by {grade}"))
            }
            (Scale::Completeness, _) => (Signal::Completeness, None, label),
            (Scale::Usage, _) => (Signal::Properties, None, label),
            (Scale::Codes(_), _) => {
                (Signal::Codes, self.codes.compare(description, pair).and_then(|codes| codes.1), label)
            }
            _ => {
                let closest = self.attributes[field - ATTRIBUTES].closest(description, &self.schemas.aligner, pair);
                let distance = closest
                    .and_then(|closest| closest.kilometres(&description.lexicon))
                    .map(|distance| format!("{distance:.1} km apart"));
                (Signal::Properties, closest.map(|closest| closest.facts), distance.unwrap_or(label))
            }
        };
        let paths = facts.map(|facts| facts.map(|fact| fact.path));
        Detail { signal, sides: shown(facts), level, is_conflict, paths, neighbours: None }
    }
}

/// The field for the neighbours of a pair, whose text has been compared.
fn neighbours_field(outcomes: &[Outcome]) -> usize {
    NEIGHBOURS + Given::of(outcomes[NAME].split().map(|(level, _)| level)) as usize
}

fn attribute_fields(
    description: &Description,
    copies: &Copies,
    pairing: &Pairing,
    signals: Signals,
) -> Vec<AttributeField> {
    let attributes = pairing.attributes.par_iter().filter(|_| signals.uses(Signal::Properties));
    attributes.map(|attribute| AttributeField::new(description, copies, attribute.clone())).collect()
}
