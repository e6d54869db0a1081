//! The user's choice of which entities to link.

use std::fmt::Write;

use super::classes::Classes;
use super::parts::PartClass;
use super::route::is_called;
use crate::store::iri::{RDF_TYPE, SUBCLASS_OF, is_valid, local_name};
use crate::store::{Graph, TermId};
use crate::{Error, Query, Remedy, Result};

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
    /// The IRI of the property that gives an entity's class, in place of `rdf:type`.
    pub type_property: Option<String>,
    /// The same for `rdfs:subClassOf`.
    pub subclass_property: Option<String>,
    /// Classes whose members are things, although their shape is that of parts. Nodes with no class are named by the
    /// property that ties them to their owners, as in [`SideSummary::parts`](crate::SideSummary::parts).
    pub things: Vec<String>,
    /// The reverse: classes whose members are parts of the things that they hang on.
    pub parts: Vec<String>,
}

impl Selection {
    /// The properties from an entity to its class, and from a class to its superclass.
    pub(crate) fn class_properties(&self) -> [&str; 2] {
        [self.type_property.as_deref().unwrap_or(RDF_TYPE), self.subclass_property.as_deref().unwrap_or(SUBCLASS_OF)]
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.query.as_ref().is_some_and(|query| !query.is_select()) {
            return Err(Error::Usage("entities are chosen with a SELECT query".into()));
        }
        match self.class_properties().into_iter().find(|property| !is_valid(property)) {
            Some(property) => Err(Error::Usage(format!("the property {property} is not an absolute IRI"))),
            None => Ok(()),
        }
    }

    /// Whether it chooses among the entities at all.
    pub(crate) fn is_narrowing(&self) -> bool {
        !self.classes.is_empty() || self.query.is_some() || self.entities.is_some()
    }

    /// Whether the graph is read as it is by default, and so as its index was.
    pub(crate) fn reads_as_default(&self) -> bool {
        self.class_properties() == Self::default().class_properties() && self.things.is_empty() && self.parts.is_empty()
    }

    /// Fails if the user's word on things and parts had no effect. `parts` are those that the graph was read with.
    pub(super) fn check_overruled(&self, graph: &Graph, parts: &[PartClass], side: &str) -> Result<()> {
        if let Some(name) = self.things.iter().chain(&self.parts).find(|name| graph.find_named(name).is_empty()) {
            let known = Vec::from_iter(parts.iter().take(MAX_LISTED_CLASSES).map(|class| local_name(&class.iri)));
            let known = if known.is_empty() {
                "It has no parts".into()
            } else {
                format!("Its parts are: {}", known.join(", "))
            };
            return Err(Error::Input(format!("the {side} has no class or property {name}. {known}")));
        }
        match self.parts.iter().find(|name| !parts.iter().any(|class| is_called(&class.iri, name))) {
            Some(name) => Err(Error::Input(format!(
                "{name} cannot be read as parts in the {side}: no thing points to its members, and they point to no one owner"
            ))),
            None => Ok(()),
        }
    }

    /// The chosen IRIs of a graph, or `None` for all.
    pub(crate) fn chosen(&self, graph: &Graph, side: &str) -> Result<Option<Vec<TermId>>> {
        self.resolve(graph, &Classes::of(graph, self.class_properties()), side)
    }

    pub(super) fn resolve(&self, graph: &Graph, classes: &Classes, side: &str) -> Result<Option<Vec<TermId>>> {
        let mut choices = Vec::new();
        if !self.classes.is_empty() {
            let named = self.classes.iter().flat_map(|class| graph.find_named(class));
            let members: Vec<TermId> = named.flat_map(|class| classes.members(class)).collect();
            if members.is_empty() {
                let cause = format!("the {side} has no entity of the class {}", self.classes.join(" or "));
                return Err(nothing_chosen(graph, classes, &cause));
            }
            choices.push(members);
        }
        if let Some(query) = &self.query {
            let selected = graph.select(query)?;
            if selected.is_empty() {
                return Err(nothing_chosen(
                    graph,
                    classes,
                    &format!("the query gives no IRI of the {side} in its first column"),
                ));
            }
            choices.push(selected);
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

/// An error that lists what there is to choose from.
fn nothing_chosen(graph: &Graph, classes: &Classes, cause: &str) -> Error {
    if classes.sizes.is_empty() {
        return Error::Input(format!("{cause}. It has no classes at all")).avoided_by(Remedy::NameTypeProperty);
    }
    let mut sizes: Vec<(usize, &str)> = classes.sizes.iter().map(|(&id, &size)| (size, graph.text(id))).collect();
    sizes.sort_unstable_by_key(|&(size, iri)| (std::cmp::Reverse(size), iri));
    let mut message = format!("{cause}. Its classes are:");
    for (size, iri) in sizes.iter().take(MAX_LISTED_CLASSES) {
        let _ = write!(message, "\n{size:>10}  {iri}");
    }
    if sizes.len() > MAX_LISTED_CLASSES {
        let _ = write!(message, "\nand {} smaller ones", sizes.len() - MAX_LISTED_CLASSES);
    }
    Error::Input(message)
}
