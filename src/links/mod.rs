//! Links, and the files that hold them.

mod alignment;
pub(crate) mod audit;
pub(crate) mod binding;
pub(crate) mod curies;
mod mapping_set;
pub(crate) mod matched;
mod read;
pub(crate) mod relation;
mod rows;
pub(crate) mod sssom;
pub(crate) mod statements;
mod table;
mod void;
pub(crate) mod write;

use std::collections::{BTreeMap, BTreeSet};

pub use audit::Audit;
pub use binding::Unbound;
pub use mapping_set::MappingSet;
use serde::{Deserialize, Serialize};
#[cfg(any(test, fuzzing))]
pub(crate) use table::Scores;
pub use void::Provenance;
pub use write::{LinkFormat, LinkWriter, Publication};
pub(crate) use write::{spreadsheet, spreadsheet_text};

use self::relation::Relation;
use crate::EntityKind;
use crate::store::iri;

/// A claim about two entities.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// An IRI of the source graph.
    pub source: String,
    /// An IRI of the target graph.
    pub target: String,
    /// The probability that the claim holds, from 0 to 1. It is 1 where a file gives none.
    pub confidence: f64,
    /// Who made the claim.
    pub origin: Origin,
}

/// Who says that two entities are the same, or are not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// A matcher.
    Matcher,
    /// A person.
    Given,
    /// A file of links or the data itself, which does not say who made the claim.
    Stated,
    /// A language model.
    Model,
}

impl Link {
    /// What the data calls the source and the target: a row's own id, and else the IRI.
    pub fn ids(&self) -> [String; 2] {
        [&self.source, &self.target].map(|iri| crate::store::minted::id(iri))
    }

    /// A link that a person has decided on. It is certain.
    pub fn given(source: impl Into<String>, target: impl Into<String>) -> Self {
        Self { source: source.into(), target: target.into(), confidence: 1.0, origin: Origin::Given }
    }

    /// A link of which nothing is known but that it stands in a file or a graph.
    pub(crate) fn stated(source: impl Into<String>, target: impl Into<String>) -> Self {
        Self { origin: Origin::Stated, ..Self::given(source, target) }
    }

    /// The two IRIs as RDF output spells them, so that a link is one link in every format.
    pub(crate) fn key(&self) -> (String, String) {
        (iri::repair(&self.source).into_owned(), iri::repair(&self.target).into_owned())
    }
}

/// An entity, and the cluster that it is in.
#[derive(Debug, Clone, Serialize)]
pub struct Member {
    /// Counted from 1. An entity with no partner has a cluster of its own.
    pub cluster: usize,
    /// The number of its graph, from 0.
    pub graph: usize,
    /// Its IRI.
    pub iri: String,
    /// What its graph calls it.
    pub label: String,
    /// The probability that it belongs to the others of its cluster, or where it is alone, that it has no partner.
    pub confidence: f64,
}

impl Member {
    /// What its graph calls it: a row's own id, and else the IRI.
    pub fn id(&self) -> String {
        crate::store::minted::id(&self.iri)
    }
}

/// What a link file says.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LinkSet {
    /// Pairs that are the same.
    pub links: Vec<Link>,
    /// Pairs that are known to differ.
    pub bans: Vec<Link>,
    /// Pairs that count neither way.
    pub unsure: Vec<Link>,
    /// What a file calls the entities that it names. A `file:` IRI binds only to a row with that label.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// The properties and the classes among the sources and targets. In place of `owl:sameAs`, their
    /// links are written as `owl:equivalentProperty` and `owl:equivalentClass`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub terms: BTreeMap<String, EntityKind>,
    /// The SKOS concepts among them. Their links are written as `skos:exactMatch`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub concepts: BTreeSet<String>,
    /// Pairs whose target is broader than their source. They are written as `skos:broadMatch`, and never read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub broader: Vec<Link>,
    /// The same for `skos:narrowMatch`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub narrower: Vec<Link>,
    /// The source and the target of each link that was checked in a random audit, and whether it was right.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub audited: BTreeSet<(String, String, bool)>,
    /// Rows of a matched sheet that only refer to their match, as a painting does to its artist, by the property of the
    /// column that was matched. They are not the same as their match.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub references: BTreeMap<String, Vec<Link>>,
}

/// How a later set of links differs from an earlier one.
#[derive(Debug, Serialize)]
pub struct Difference {
    /// In the later set only.
    pub gained: Vec<Link>,
    /// In the earlier set only.
    pub lost: Vec<Link>,
    /// How many are in both.
    pub kept: usize,
    /// What the ends of the gained and the lost links are called, where that is known.
    pub labels: BTreeMap<String, String>,
}

impl From<Vec<Link>> for LinkSet {
    fn from(links: Vec<Link>) -> Self {
        Self { links, ..Self::default() }
    }
}

impl LinkSet {
    /// Adds what `other` says. A ban in either set removes the link.
    pub fn merge(&mut self, other: Self) {
        self.links.extend(other.links);
        self.bans.extend(other.bans);
        self.unsure.extend(other.unsure);
        self.labels.extend(other.labels);
        self.terms.extend(other.terms);
        self.concepts.extend(other.concepts);
        self.broader.extend(other.broader);
        self.narrower.extend(other.narrower);
        self.audited.extend(other.audited);
        for (property, links) in other.references {
            self.references.entry(property).or_default().extend(links);
        }
        self.tidy();
    }

    /// With its [references](LinkSet::references) among its links, for comparing the answers of a sheet with others.
    #[must_use]
    pub fn with_references_as_links(mut self) -> Self {
        self.links.extend(std::mem::take(&mut self.references).into_values().flatten());
        self.tidy();
        self
    }

    /// Like [`LinkSet::with_references_as_links`], for only the references that a person decided. Given as seeds, a
    /// person's corrections bind.
    #[must_use]
    pub fn with_corrections_as_links(mut self) -> Self {
        for references in self.references.values_mut() {
            self.links.extend(references.extract_if(.., |link| link.origin == Origin::Given));
        }
        self.tidy();
        self
    }

    /// Sorts, and keeps each pair once: as a person gave it, or else at its highest confidence.
    pub(crate) fn tidy(&mut self) {
        for links in [&mut self.links, &mut self.bans, &mut self.unsure, &mut self.broader, &mut self.narrower] {
            links.sort_by(|a, b| {
                let [a_key, b_key] = [a, b].map(|link| (&link.source, &link.target, link.origin != Origin::Given));
                a_key.cmp(&b_key).then(b.confidence.total_cmp(&a.confidence))
            });
            links.dedup_by(|a, b| a.source == b.source && a.target == b.target);
        }
        if !self.bans.is_empty() {
            let banned: BTreeSet<_> = self.bans.iter().map(Link::key).collect();
            self.links.retain(|link| !banned.contains(&link.key()));
        }
    }

    /// The links gained and lost since `earlier`.
    pub fn since(&self, earlier: &Self) -> Difference {
        let only = |set: &Self, other: &Self| -> Vec<Link> {
            let others: BTreeSet<_> = other.links.iter().map(Link::key).collect();
            set.links.iter().filter(|link| !others.contains(&link.key())).cloned().collect()
        };
        let respelt = &earlier.spelt_like(&Vec::from_iter(&self.links));
        let (gained, lost) = (only(self, respelt), only(respelt, self));
        let ends = gained.iter().chain(&lost).flat_map(|link| [&link.source, &link.target]);
        let label =
            |iri: &String| Some((iri.clone(), self.labels.get(iri).or_else(|| earlier.labels.get(iri))?.clone()));
        Difference { kept: self.links.len() - gained.len(), labels: ends.filter_map(label).collect(), gained, lost }
    }

    /// Each link with its predicate, where `predicate` is what the user wants for identity. Broader and narrower follow.
    fn statements<'a>(&'a self, predicate: &'a str) -> impl Iterator<Item = (&'a Link, &'a str)> {
        let of_link = move |link: &Link| match self.terms.get(&link.source).or_else(|| self.terms.get(&link.target)) {
            Some(EntityKind::Class) if predicate == iri::SAME_AS => iri::EQUIVALENT_CLASS,
            Some(EntityKind::Property) if predicate == iri::SAME_AS => iri::EQUIVALENT_PROPERTY,
            _ if predicate == iri::SAME_AS
                && [&link.source, &link.target].iter().any(|&end| self.concepts.contains(end)) =>
            {
                iri::EXACT_MATCH
            }
            _ => predicate,
        };
        let broader = self.broader.iter().map(|link| (link, iri::BROAD_MATCH));
        let narrower = self.narrower.iter().map(|link| (link, iri::NARROW_MATCH));
        self.links.iter().map(move |link| (link, of_link(link))).chain(broader).chain(narrower)
    }

    /// Files `link` by its `relation`.
    fn add(&mut self, relation: Relation, link: Link) {
        match relation {
            Relation::Same => self.links.push(link),
            Relation::Different => self.bans.push(link),
            Relation::Unsure => self.unsure.push(link),
            Relation::Other => {}
        }
    }

    fn note_label(&mut self, iri: &str, label: &str) {
        if !label.is_empty() {
            self.labels.insert(iri.to_owned(), label.to_owned());
        }
    }
}
