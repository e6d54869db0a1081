//! Compares a pair in every field.

use std::sync::Arc;

use rayon::prelude::*;

use super::attributes::AttributeField;
use super::candidates::{Basis, Candidates, Texts};
use super::codes::Codes;
use super::detail::Detail;
use super::found::{Found, mutual_best, standing_out};
use super::linked::Linked;
use super::meaning::Meaning;
use super::names::{NameComparison, Names};
use super::neighbours::{Neighbours, Searched};
use super::pairing::{Anchors, GivenPairing, Pairing, Schemas};
use super::relations::Edges;
use super::text::TextField;
use super::usage::Usage;
use super::words::Glossary;
use super::{pairing, text};
use crate::matcher::levels::{Given, NameLevel, OVERLAP_NEUTRAL_GRADE};
use crate::matcher::{Outcome, Scale};
use crate::records::{Copies, Description, Fact, LEFT, Pair, RIGHT, Role, SIDES, Side};
use crate::resolve::linkage::components;
use crate::search::{Proposed, Scope};
use crate::signal::{Signal, Signals};

/// The first fields. Text, meaning, codes and neighbours have one field for each of [`Given::ALL`]. The attributes follow.
pub(crate) const NAME: usize = 0;

pub(super) const TEXT: usize = 1;

pub(super) const MEANING: usize = TEXT + Given::ALL.len();

pub(super) const CODES: usize = MEANING + Given::ALL.len();

pub(super) const NEIGHBOURS: usize = CODES + Given::ALL.len();

pub(super) const USAGE: usize = NEIGHBOURS + Given::ALL.len();

pub(super) const COMPLETENESS: usize = USAGE + 1;

pub(super) const ATTRIBUTES: usize = COMPLETENESS + 1;

/// Within one graph, records whose texts have this cosine count as one at first.
pub(super) const NEARLY_EQUAL: f32 = 0.8;

/// All that comparing a pair needs, beside the two graphs.
pub(crate) struct Scorer {
    signals: Signals,
    schemas: Schemas,
    given: GivenPairing,
    pub pairing: Pairing,
    pub names: Names,
    pub(super) text: TextField,
    pub codes: Codes,
    attributes: Vec<AttributeField>,
    pub meaning: Meaning,
    pub edges: Edges,
    pub neighbours: Option<Neighbours>,
    searched: Searched,
    pub usage: Usage,
    /// How often the values have been counted again.
    recounts: u32,
}

impl Scorer {
    /// Also gives the `proposed` pairs back, with only their texts compared.
    /// What is `given` stands above the pairing that the values suggest.
    pub fn new(
        description: &Description,
        copies: &Copies,
        proposed: Proposed,
        signals: Signals,
        given: GivenPairing,
    ) -> (Self, Candidates) {
        Self::of_found(description, copies, signals, given, Found::new(description, proposed, signals))
    }

    /// Like [`Scorer::new`]. Records that are nearly equal count once, until there are clusters to count by.
    pub fn within_one_graph(
        description: &Description,
        copies: &mut Copies,
        proposed: Proposed,
        signals: Signals,
        given: GivenPairing,
    ) -> (Self, Candidates) {
        let found = Found::new(description, proposed, signals);
        let nearly_equal = found.pairs.iter().zip(&found.cosines).filter(|(_, cosine)| **cosine >= NEARLY_EQUAL);
        copies.count_once(&components(description.sides[LEFT].len(), nearly_equal.map(|(&pair, _)| pair)));
        Self::of_found(description, copies, signals, given, found)
    }

    fn of_found(
        description: &Description,
        copies: &Copies,
        signals: Signals,
        given: GivenPairing,
        Found { text, pairs, cosines }: Found,
    ) -> (Self, Candidates) {
        let schemas = Schemas::new(description, Glossary::of(description).into(), copies, signals, false);
        let guesses = mutual_best(description, &pairs, &cosines);
        let pairing = schemas.pair(description, Anchors::Guesses(standing_out(&guesses)), &given);
        let (mut names, codes) = rayon::join(
            || Names::new(description, schemas.aligner.glossary.clone(), copies, signals, &pairing.names),
            || Codes::new(description, copies, &pairing),
        );
        names.take_short_forms(names.short_forms(description, &guesses));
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
            recounts: 0,
        };
        let compared =
            pairs.par_iter().zip(cosines).map(|(&pair, cosine)| scorer.compare_texts(description, pair, cosine));
        let (texts, similarities): (Vec<Texts>, Vec<f32>) = compared.unzip();
        let own_clusters = Vec::from_iter(0..description.sides[LEFT].len() as u32);
        scorer.text.measure_crowds(&pairs, &similarities, description.is_one_graph().then_some(&own_clusters));
        let candidates = Candidates::by_texts(scorer.basis(), pairs, texts, similarities);
        (scorer, candidates)
    }

    pub fn glossary(&self) -> Arc<Glossary> {
        self.schemas.aligner.glossary.clone()
    }

    /// The pairs of a narrower `scope` whose texts are most alike.
    pub fn search_again(&self, scope: &Scope) -> Vec<Pair> {
        self.text.propose(scope)
    }

    /// The properties that these links show to say the same.
    pub fn pairing_by(&self, description: &Description, links: &[Pair]) -> Pairing {
        self.schemas.pair(description, Anchors::Links(links), &self.given)
    }

    /// Compares by another `pairing` from now on. `are_copies_new` says that values have to be counted again.
    pub fn compare_by(&mut self, description: &Description, copies: &Copies, are_copies_new: bool, pairing: Pairing) {
        self.recounts += u32::from(are_copies_new);
        let glossary = self.glossary();
        let names = || {
            let are_new = are_copies_new || pairing.names != self.pairing.names;
            are_new.then(|| Names::new(description, glossary, copies, self.signals, &pairing.names))
        };
        let others = || {
            (Codes::new(description, copies, &pairing), attribute_fields(description, copies, &pairing, self.signals))
        };
        let (names, (codes, attributes)) = rayon::join(names, others);
        if let Some(names) = names {
            let earlier = std::mem::replace(&mut self.names, names);
            self.names.take_short_forms(earlier.into_short_forms());
        }
        (self.codes, self.attributes, self.pairing) = (codes, attributes, pairing);
    }

    /// The pairs that alone share a row number which the links bore out.
    pub fn pairs_by_identifier(&self, description: &Description) -> Vec<Pair> {
        self.attributes
            .iter()
            .filter(|field| field.was_bookkeeping(description))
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

    /// How often the values of a field repeat by coincidence, if it is one of the attributes.
    pub fn coincidences(&self, field: usize) -> Option<f32> {
        Some(self.attributes.get(field.checked_sub(ATTRIBUTES)?)?.coincidences)
    }

    pub(super) fn width(&self) -> usize {
        ATTRIBUTES + self.attributes.len()
    }

    /// What the outcomes rest on now.
    pub(super) fn basis(&self) -> Basis {
        let attributes = self.attributes.iter().map(|field| field.attribute.clone()).collect();
        Basis { recounts: self.recounts, names: self.pairing.names.clone(), attributes }
    }

    /// Compares the names of a pair whose texts have this `cosine`. Also gives how alike all its text is.
    pub(super) fn compare_texts(&self, description: &Description, pair: Pair, cosine: f32) -> (Texts, f32) {
        let names = self.names.compare(description, pair);
        let similarity = self.text.similarity(cosine, names.as_ref());
        let mut texts = Texts {
            cosine,
            are_translated: names.as_ref().is_some_and(|names| names.level.is_none()),
            by_sound: names.as_ref().and_then(|names| text::by_sound(names.sound_chance?)).unwrap_or_default(),
            ..Texts::default()
        };
        match names {
            _ if !self.signals.uses(Signal::Names) => {}
            None if description.is_one_anonymous(pair) => {
                texts.names = Outcome::level(NameLevel::Nameless as u8);
                texts.bare_names = texts.names;
            }
            Some(names) if names.level.is_some() => {
                (texts.level, texts.is_qualifier) = (names.level, names.is_qualifier);
                texts.names = self.names.outcome(description, &names);
                let has_neighbours = |side: usize| !description.sides[side].edges[pair[side]].is_empty();
                let when_alone = names.when_alone(description).filter(|_| !SIDES.into_iter().all(has_neighbours));
                texts.bare_names =
                    if names.is_qualifier { names.at(NameLevel::Narrower) } else { when_alone.unwrap_or(texts.names) };
            }
            _ => {}
        }
        (texts, similarity)
    }

    /// Compares a pair in the attribute with this number.
    pub(super) fn compare_attribute(&self, description: &Description, pair: Pair, attribute: usize) -> Outcome {
        let field = &self.attributes[attribute];
        let closest = field.closest(description, &self.schemas.aligner, pair);
        closest.map_or(Outcome::MISSING, |closest| field.outcome(&description.lexicon, closest))
    }

    /// Given a pair's attributes, fills in its other `outcomes` but for the neighbours, which change with the links.
    pub(super) fn complete(
        &self,
        description: &Description,
        pair: Pair,
        (texts, similarity): (Texts, f32),
        outcomes: &mut [Outcome],
    ) {
        let (level, is_translated) = (texts.level, texts.are_translated);
        let given = Given::of(level.map(|level| level as usize)) as usize;
        let mut by_words = self.text.outcome(description, pair, similarity, is_translated);
        let has_only_names = |side: &Side, node: u32| side.texts(node).all(|fact| side.role(fact.path) <= Role::Alias);
        let [left, right] = &description.sides;
        if given == Given::NamesOverlap as usize
            && has_only_names(left, pair[LEFT]) != has_only_names(right, pair[RIGHT])
        {
            // A bare name shares only its words with a full record, and the name's field has their chance already.
            // Counted twice, "William Morris" would fit William Morris Hunt better than William Morris.
            by_words = by_words.with_chance(1.0);
        }
        // Where names conflict, their other words may speak against a link, but must not hide the conflict.
        if matches!(level, Some(NameLevel::Contrast | NameLevel::Conflict)) {
            outcomes[TEXT + given] = by_words.at_most(OVERLAP_NEUTRAL_GRADE);
        } else {
            let sounds_better = self.signals.uses(Signal::Spelling) && texts.by_sound.split() > by_words.split();
            outcomes[TEXT + given] = if sounds_better { texts.by_sound } else { by_words };
            outcomes[MEANING + given] = self.meaning.outcome(pair, level == Some(NameLevel::Unlike));
        }
        let codes = self.codes.compare(description, pair).filter(|_| self.signals.uses(Signal::Codes));
        outcomes[CODES + given] = codes.map_or(Outcome::MISSING, |codes| codes.0);
        outcomes[USAGE] = self.usage.outcome(pair);
        let is_bare = outcomes[ATTRIBUTES..].iter().all(|outcome| outcome.split().is_none());
        if !self.attributes.is_empty() && self.signals.uses(Signal::Completeness) {
            outcomes[COMPLETENESS] = Outcome::level(is_bare.into());
        }
        outcomes[NAME] = if is_bare { texts.bare_names } else { texts.names };
        // Where no attribute says otherwise, a thing is not what qualifies its name, however much text that is.
        if texts.is_qualifier && is_bare {
            outcomes[TEXT..CODES].fill(Outcome::MISSING);
        }
    }

    /// The closest names of a pair, unless the user has turned names off.
    pub fn compare_names(&self, description: &Description, pair: Pair) -> Option<NameComparison> {
        self.names.compare(description, pair).filter(|_| self.signals.uses(Signal::Names))
    }

    /// The outcomes of one pair, whether it is a candidate or not.
    pub fn compare(&self, description: &Description, pair: Pair) -> Vec<Outcome> {
        let mut outcomes = vec![Outcome::MISSING; ATTRIBUTES];
        outcomes.extend((0..self.attributes.len()).map(|at| self.compare_attribute(description, pair, at)));
        self.complete(description, pair, self.compare_texts(description, pair, self.text.cosine(pair)), &mut outcomes);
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
pub(super) fn neighbours_field(outcomes: &[Outcome]) -> usize {
    NEIGHBOURS + Given::of(outcomes[NAME].split().map(|(level, _)| level)) as usize
}

pub(super) fn attribute_fields(
    description: &Description,
    copies: &Copies,
    pairing: &Pairing,
    signals: Signals,
) -> Vec<AttributeField> {
    let attributes = pairing.attributes.par_iter().filter(|_| signals.uses(Signal::Properties));
    attributes.map(|attribute| AttributeField::new(description, copies, attribute.clone())).collect()
}
