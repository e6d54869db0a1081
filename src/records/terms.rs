//! The terms of a vocabulary: their kinds, their languages, and which of them are deprecated.

use rustc_hash::FxHashMap;

use super::classes::Classes;
use super::hints::{Hint, covered_in, hint, statements};
use crate::store::iri::{self, SUBCLASS_OF};
use crate::store::{Graph, TermId};

/// The vocabularies that RDF and OWL themselves are written in.
const BUILT_IN: &str = "http://www.w3.org/";
/// A chain of replacements is followed this far, which ends any circle.
const MAX_REPLACEMENTS: usize = 8;

/// What an entity is. It is linked only with its own kind.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
    strum::EnumIter,
    strum::EnumMessage,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum EntityKind {
    /// Individuals, rows and SKOS concepts
    Instance,
    /// Classes of RDFS and OWL
    Class,
    /// Properties that a graph declares or describes
    Property,
}

/// An [`EntityKind`], with the distinctions that linking needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sort {
    Individual,
    Concept,
    /// It has no instances, and may just as well stand for a thing.
    BareClass,
    UsedClass,
    Property,
}

impl Sort {
    pub(super) fn of(graph: &Graph, classes: &Classes, id: TermId, is_predicate: bool) -> Self {
        let is_a = |wanted: Hint| classes.of_member(id).any(|class| hint(graph.text(class)) == Some(wanted));
        match () {
            () if is_predicate || is_a(Hint::Property) => Self::Property,
            () if classes.is_class(id) => Self::UsedClass,
            () if classes.is_bare_class(id) => Self::BareClass,
            () if is_a(Hint::Concept) => Self::Concept,
            () => Self::Individual,
        }
    }

    pub fn kind(self) -> EntityKind {
        match self {
            Self::Individual | Self::Concept => EntityKind::Instance,
            Self::BareClass | Self::UsedClass => EntityKind::Class,
            Self::Property => EntityKind::Property,
        }
    }

    /// Whether its name says what it means, as a person's name does not.
    pub fn is_term(self) -> bool {
        self != Self::Individual
    }

    /// Whether the graph's statements are written in it, so that its links are equivalences and not `owl:sameAs`.
    pub fn is_schema(self) -> bool {
        matches!(self, Self::UsedClass | Self::Property)
    }
}

/// Whether a class or a property is the graph's own to link: described there, and from no standard vocabulary.
pub(super) fn is_own_term(graph: &Graph, id: TermId) -> bool {
    !graph.about(id).is_empty() && hint(graph.text(id)).is_none() && !graph.text(id).starts_with(BUILT_IN)
}

/// Whether a class has its place in an ontology. Some graphs declare each gene a class, and put all of them under a class
/// that they do not describe. Those are data.
pub(crate) fn is_in_ontology(graph: &Graph, class: TermId) -> bool {
    let subclass_of = graph.find_iri(SUBCLASS_OF);
    let is_root = |parent: TermId| graph.text(parent).starts_with(BUILT_IN);
    let parents = Vec::from_iter(graph.objects(class, subclass_of).filter(|&parent| !is_root(parent)));
    let has_children = || graph.with_object(class).iter().any(|triple| Some(triple[1]) == subclass_of);
    parents.is_empty() || parents.iter().any(|&parent| !graph.about(parent).is_empty()) || has_children()
}

/// Each deprecated IRI, with the live one that replaces it, if there is just one.
pub(super) fn deprecated(graph: &Graph) -> FxHashMap<TermId, Option<TermId>> {
    let is_true = |id: TermId| graph.text(id).trim().eq_ignore_ascii_case("true") || graph.text(id) == "1";
    let flagged = statements(graph, Hint::Deprecated).filter(|&(_, value)| is_true(value)).map(|(term, _)| term);
    let filed = graph.scan(SUBCLASS_OF).chain(graph.scan(iri::RDF_TYPE));
    let obsolete = covered_in(graph, Hint::Obsolete);
    let filed = filed.filter(|(_, class)| obsolete.contains(class)).map(|(member, _)| member);
    let mut successors: FxHashMap<TermId, Vec<TermId>> = flagged.chain(filed).map(|id| (id, Vec::new())).collect();
    for (old, new) in statements(graph, Hint::ReplacedBy) {
        // OBO files converted to OWL often give the replacement as a literal CURIE.
        let new = if graph.is_literal(new) { graph.find_iri(&iri::of_obo_id(graph.text(new))) } else { Some(new) };
        successors.entry(old).and_modify(|successors| successors.extend(new));
    }
    let next = |id: &TermId| successors.get(id).filter(|found| found.len() == 1).map(|found| found[0]);
    let live = |id: TermId| {
        std::iter::successors(Some(id), next).take(MAX_REPLACEMENTS).find(|id| !successors.contains_key(id))
    };
    successors.keys().map(|&id| (id, live(id))).collect()
}

/// A deprecated term's name without the word that marks it so.
pub(super) fn former_name(name: &str) -> &str {
    let is_marker = |word: &str| ["obsolete", "deprecated"].iter().any(|marker| word.eq_ignore_ascii_case(marker));
    match name.trim().split_once([' ', '_', ':', '.']) {
        Some((first, rest)) if is_marker(first) => rest.trim(),
        _ => name,
    }
}

/// "bank" for "bank (of a river)".
pub(super) fn unqualified(name: &str) -> Option<&str> {
    let (start, _) = name.trim_end().strip_suffix([')', ']', '>'])?.rsplit_once(['(', '[', '<'])?;
    // Without a space the brackets are part of the name, as in "iron(III)".
    start.strip_suffix([' ', '_'])
}

/// The languages of the graphs' names. First come those that both use most, and English before its equals.
pub(super) fn common_languages<'a>(languages: [impl Iterator<Item = &'a str>; 2]) -> Vec<String> {
    let mut counts: FxHashMap<&str, [f64; 2]> = FxHashMap::default();
    for (side, languages) in languages.into_iter().enumerate() {
        languages
            .filter(|language| !language.is_empty())
            .for_each(|language| counts.entry(language).or_default()[side] += 1.0);
    }
    // A language model reads English best.
    let score = |language: &str| {
        counts[language].iter().map(|count| count + 1e-6).product::<f64>() * if language == "en" { 1.5 } else { 1.0 }
    };
    let mut ranked: Vec<&str> = counts.keys().copied().collect();
    ranked.sort_by(|a, b| score(b).total_cmp(&score(a)).then(a.cmp(b)));
    ranked.into_iter().map(str::to_owned).collect()
}
