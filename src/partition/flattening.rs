//! Reads things with their parts as flat records, so that each can be sent to a task as a few plain triples.

use oxrdf::NamedNodeRef;
use serde::{Deserialize, Serialize};

use super::descriptions::Described;
use crate::records::hints::{Hint, covered_by};
use crate::records::route::flat_property;
use crate::records::{self, METACLASSES, Request};
use crate::{Result, Selection};

/// The rules by which one graph's parts hang on its things.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Anatomy(records::Anatomy);

impl Anatomy {
    /// Learns them from a graph. Where the triples are only a sample of it, `is_sample` says so, and the IRIs are those
    /// whose own triples and whose neighbours' triples are all there.
    ///
    /// # Errors
    /// If the triples are no N-Triples.
    pub fn learn(described: &Described, is_sample: bool) -> Result<Self> {
        let (graph, all) = (described.graph(std::iter::empty())?, Selection::default());
        let complete = Vec::from_iter(described.iris.iter().filter_map(|iri| graph.find_iri(iri)));
        Request::of(&graph, &all).anatomy(is_sample.then_some(&complete)).map(Self)
    }

    /// For each way in which a part hangs on its owner: the property, whether the part is its subject, and the part's class.
    ///
    /// A node's class is the first of its classes in sorted order, leaving out the [`Anatomy::generic_classes`].
    pub fn ties(&self) -> impl Iterator<Item = (&str, bool, Option<&str>)> {
        let bonded = self.0.attachments.iter().filter(|attachment| attachment.bond.is_some());
        bonded.map(|attachment| (attachment.property.as_str(), attachment.is_inverse, attachment.class.as_deref()))
    }

    /// The classes that say nothing about their members, such as `owl:Thing`.
    pub fn generic_classes() -> Vec<String> {
        covered_by(Hint::Generic).chain(covered_by(Hint::Concept)).chain(METACLASSES.map(str::to_owned)).collect()
    }

    /// The records of some things, given their triples and those of their parts. Each term is spelt as in N-Triples.
    ///
    /// # Errors
    /// If the triples are no N-Triples.
    pub fn flatten(&self, things: &Described) -> Result<Vec<[String; 3]>> {
        let (graph, all) = (things.graph(std::iter::empty())?, Selection::default());
        let entities = things.iris.iter().map(String::as_str).collect();
        let outline = Request { anatomy: Some(&self.0), entities, ..Request::of(&graph, &all) }.outline()?;
        let spelt = |iri: &str| NamedNodeRef::new_unchecked(iri).to_string();
        let properties = Vec::from_iter(outline.routes.iter().map(|route| spelt(&flat_property(&route.steps))));
        let mut triples = Vec::new();
        for node in things.iris.iter().filter_map(|iri| outline.node(graph.find_iri(iri)?)) {
            let statements = outline.statements[node].iter().filter(|statement| !graph.is_blank(statement.1));
            triples.extend(statements.map(|&(route, object)| {
                [spelt(outline.iri(node)), properties[route as usize].clone(), graph.term(object).to_string()]
            }));
        }
        Ok(triples)
    }
}
