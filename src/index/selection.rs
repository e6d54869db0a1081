//! The user's choice of which entities to link.

use std::fmt::Write;

use super::classes::Classes;
use crate::store::{Graph, TermId};
use crate::{Error, Query, Result};

const MAX_LISTED_CLASSES: usize = 30;

/// Which entities of a graph to link. The rest of the graph still serves as evidence.
///
/// The default is all of them. Where several fields are set, an entity must satisfy each.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    /// Members of any of these classes or of their subclasses. A class is an IRI, or the last part of one.
    pub classes: Vec<String>,
    /// The IRIs in the first column of this SELECT query's answer.
    pub query: Option<Query>,
    /// These IRIs.
    pub entities: Option<Vec<String>>,
}

impl Selection {
    /// The chosen IRIs, or `None` for all.
    pub(super) fn resolve(&self, graph: &Graph, classes: &Classes, side: &str) -> Result<Option<Vec<TermId>>> {
        let mut choices = Vec::new();
        if !self.classes.is_empty() {
            let members: Result<Vec<_>> =
                self.classes.iter().map(|class| members(graph, classes, class, side)).collect();
            choices.push(members?.concat());
        }
        if let Some(query) = &self.query {
            choices.push(graph.select(query)?);
        }
        if let Some(entities) = &self.entities {
            choices.push(entities.iter().filter_map(|iri| graph.find_iri(iri)).collect());
        }
        Ok(choices.into_iter().reduce(|mut chosen, mut also| {
            also.sort_unstable();
            chosen.retain(|id| also.binary_search(id).is_ok());
            chosen
        }))
    }
}

fn members(graph: &Graph, classes: &Classes, class: &str, side: &str) -> Result<Vec<TermId>> {
    let members: Vec<TermId> = graph.find_named(class).into_iter().flat_map(|id| classes.members(id)).collect();
    if !members.is_empty() {
        return Ok(members);
    }
    let mut sizes: Vec<(usize, &str)> = classes.sizes.iter().map(|(&id, &size)| (size, graph.text(id))).collect();
    sizes.sort_unstable_by_key(|&(size, iri)| (std::cmp::Reverse(size), iri));
    let mut message = format!("the {side} has no entity of the class {class}. ");
    message.push_str(if sizes.is_empty() { "It has no classes at all." } else { "Its classes are:" });
    for (size, iri) in sizes.iter().take(MAX_LISTED_CLASSES) {
        let _ = write!(message, "\n{size:>10}  {iri}");
    }
    if sizes.len() > MAX_LISTED_CLASSES {
        let _ = write!(message, "\nand {} smaller ones", sizes.len() - MAX_LISTED_CLASSES);
    }
    Err(Error::Input(message))
}
