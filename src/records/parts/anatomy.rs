//! The rules by which one graph's parts hang on its things.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::nodes::{NO_TERM, Nodes, Tie};
use crate::records::route::is_called;
use crate::store::TermId;

/// How a part stands to its owner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Bond {
    /// It only carries a value, as a name or a time-span does.
    Value,
    /// The owner has several of its kind, as a person has jobs.
    OneOfSeveral,
    /// The two stand and fall together, as a work and its creation do. So a link between owners links these too.
    Companion,
}

/// One way in which parts hang on their owners. It is written in IRIs, so it holds for any piece of the graph.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Attachment {
    pub property: String,
    /// Whether the part points to its owner.
    pub is_inverse: bool,
    /// The first of the part's classes in sorted order, or `None` for parts with no class.
    pub class: Option<String>,
    /// `None` where only the blank nodes there are parts, as all blank nodes are.
    pub bond: Option<Bond>,
    /// The property that says which kind each part is.
    pub kind: Option<String>,
    /// Whether the parts' labels only repeat their owners' names. Then they are left out of the record.
    pub has_derived_labels: bool,
}

impl Attachment {
    /// Whether `name` is that of the parts' class, or of the property by which they hang on their owners.
    pub fn is_called(&self, name: &str) -> bool {
        self.class.iter().chain([&self.property]).any(|term| is_called(term, name))
    }
}

/// Nodes with IRIs that were read as parts of other things, and not as things of their own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PartClass {
    /// The IRI of their class. For nodes with no class, that of the property by which they hang on their owners.
    pub iri: String,
    /// How many there are.
    pub nodes: usize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Anatomy {
    pub attachments: Vec<Attachment>,
}

/// An [`Anatomy`] in the terms of one graph.
pub(crate) struct Rules<'a> {
    /// For each tie, its attachment and the property that gives a part's kind.
    by_tie: FxHashMap<Tie, (&'a Attachment, Option<TermId>)>,
}

impl<'a> Rules<'a> {
    pub fn new(anatomy: &'a Anatomy, nodes: &Nodes<'_>) -> Self {
        let find = |iri: &String| nodes.graph.find_iri(iri);
        let bound = anatomy.attachments.iter().filter_map(|attachment| {
            let class = attachment.class.as_ref().map_or(Some(NO_TERM), find)?;
            let tie = Tie { property: find(&attachment.property)?, is_inverse: attachment.is_inverse, class };
            Some((tie, (attachment, attachment.kind.as_ref().and_then(find))))
        });
        Self { by_tie: bound.collect() }
    }

    pub fn get(&self, tie: Tie) -> Option<(&'a Attachment, Option<TermId>)> {
        self.by_tie.get(&tie).copied()
    }

    pub fn bond(&self, tie: Tie) -> Option<Bond> {
        self.get(tie)?.0.bond
    }

    pub fn has_bonds(&self) -> bool {
        self.by_tie.values().any(|(attachment, _)| attachment.bond.is_some())
    }
}
