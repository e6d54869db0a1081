//! One graph as the matcher sees it: entities with facts and edges.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fold::OwnedPart;
use super::hints::{Hint, statements};
use super::outline::Parts;
use super::paths::{Path, PathName, Role};
use super::property_names::plain_words;
use super::terms::Sort;
use crate::statistics::{Key, extended};
use crate::store::{Graph, Rows, Strings, TermId, iri};
use crate::value::text::readable;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) struct Fact {
    pub path: u32,
    pub value: u32,
    /// The literal or IRI that the value was read from. Past the graph's terms, one of [`Side::composed`].
    pub term: TermId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub(crate) struct Edge {
    pub path: u32,
    pub node: u32,
}

/// Stands in for a class where an entity has none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Class(TermId),
    Untyped,
}

pub(crate) struct Side {
    pub graph: Graph,
    /// The entities' IRIs, in sorted order. A node is an index into this.
    pub nodes: Vec<TermId>,
    pub kinds: Vec<Kind>,
    pub sorts: Vec<Sort>,
    /// The deprecated nodes, each with the node that replaces it.
    pub deprecated: FxHashMap<u32, Option<u32>>,
    /// The languages of both graphs' names, with the best to compare and to show first.
    pub languages: Vec<String>,
    /// Whether a node may get a link. The others are evidence only.
    pub is_candidate: Vec<bool>,
    /// Whether the graph says something about a node, and does not only point to it.
    pub is_described: Vec<bool>,
    /// The nodes with a placeholder such as "Unknown" for a name.
    pub anonymous: FxHashSet<u32>,
    pub parts: Parts,
    /// The things and parts that the user chose, in sorted order, if they chose any.
    pub chosen: Option<Vec<TermId>>,
    /// Whether the user chose a node or one of its parts, if they chose any.
    pub selected: Option<Vec<bool>>,
    pub paths: Vec<Path>,
    /// Sorted by path.
    pub facts: Rows<Fact>,
    /// In both directions, sorted by path.
    pub edges: Rows<Edge>,
    /// How the values that were joined from parts are shown.
    pub composed: Strings,
}

impl Side {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Each node with each of its broader terms or superclasses.
    pub fn steps_to_parents(&self) -> Vec<(u32, u32)> {
        let steps = |hint: Hint| {
            statements(&self.graph, hint).filter_map(|(subject, object)| self.node(subject).zip(self.node(object)))
        };
        steps(Hint::Broader).chain(steps(Hint::Narrower).map(|(above, below)| (below, above))).collect()
    }

    pub fn iri(&self, node: u32) -> &str {
        self.graph.text(self.nodes[node as usize])
    }

    pub fn find(&self, iri: &str) -> Option<u32> {
        self.node(self.graph.find_iri(iri)?)
    }

    pub fn node(&self, id: TermId) -> Option<u32> {
        self.nodes.binary_search(&id).ok().map(|node| node as u32)
    }

    pub fn candidates(&self) -> impl Iterator<Item = u32> + Clone {
        (0..self.len() as u32).filter(|&node| self.is_candidate[node as usize])
    }

    /// Each node's distinct neighbours.
    pub fn neighbours(&self) -> Rows<u32> {
        Rows::build(self.len(), |node, row| {
            row.extend(self.edges[node].iter().map(|edge| edge.node));
            row.sort_unstable();
            row.dedup();
        })
    }

    /// Takes the user's choice of IRIs. A part is linked through its owner.
    pub(super) fn choose(&mut self, ids: Option<Vec<TermId>>) {
        let Some(mut ids) = ids else { return };
        ids.sort_unstable();
        let owners = self.parts.all.iter().filter(|part| ids.binary_search(&part.id).is_ok()).map(|part| part.owner);
        let mut selected = vec![false; self.len()];
        ids.iter()
            .copied()
            .chain(owners)
            .filter_map(|id| self.node(id))
            .for_each(|node| selected[node as usize] = true);
        (self.selected, self.chosen) = (Some(selected), Some(ids));
    }

    /// Whether the user wants links for this very thing or part.
    pub fn is_chosen(&self, id: TermId) -> bool {
        self.chosen.as_ref().is_none_or(|ids| ids.binary_search(&id).is_ok())
    }

    pub fn find_part(&self, iri: &str) -> Option<&OwnedPart> {
        self.parts.find(self.graph.find_iri(iri)?)
    }

    /// The entity that an IRI names, or that it is a part of.
    pub fn find_owner(&self, iri: &str) -> Option<u32> {
        self.find(iri).or_else(|| self.node(self.find_part(iri)?.owner))
    }

    pub fn is_selected(&self, node: u32) -> bool {
        self.selected.as_ref().is_none_or(|selected| selected[node as usize])
    }

    pub fn role(&self, path: u32) -> Role {
        self.paths[path as usize].role
    }

    /// Whether a path gives the entity's own classes. Those have a signal of their own.
    pub fn is_type(&self, path: u32) -> bool {
        self.paths[path as usize].route.direct() == Some(iri::RDF_TYPE)
    }

    pub fn path_label(&self, path: u32) -> String {
        self.paths[path as usize].label()
    }

    pub fn path_name(&self, path: u32) -> PathName {
        self.paths[path as usize].name()
    }

    /// Hashes of the paths that do not depend on the graph.
    pub fn path_keys(&self) -> Vec<Key> {
        (0..self.paths.len() as u32).map(|path| self.path_name(path).key()).collect()
    }

    /// `path_keys` are those of [`Side::path_keys`].
    pub fn edge_key(&self, path_keys: &[Key], edge: Edge) -> Key {
        extended(path_keys[edge.path as usize], self.iri(edge.node))
    }

    pub fn kind_iri(&self, kind: Kind) -> Option<&str> {
        if let Kind::Class(class) = kind { Some(self.graph.text(class)) } else { None }
    }

    pub fn texts(&self, node: u32) -> impl Iterator<Item = &Fact> + Clone {
        self.facts[node].iter().filter(|fact| self.role(fact.path).is_text())
    }

    pub fn facts_on(&self, node: u32, path: u32) -> &[Fact] {
        let facts = &self.facts[node];
        let rest = &facts[facts.partition_point(|fact| fact.path < path)..];
        let count = match rest {
            [first, ..] if first.path != path => 0,
            [_, second, ..] if second.path != path => 1,
            _ => rest.partition_point(|fact| fact.path == path),
        };
        &rest[..count]
    }

    /// A fact's value as the graph wrote it.
    pub fn written(&self, fact: &Fact) -> Cow<'_, str> {
        if let Some(composed) = fact.term.checked_sub(self.graph.term_count() as TermId) {
            return self.composed.get(composed).into();
        }
        let text = self.graph.text(fact.term);
        if !self.graph.is_literal(fact.term) && self.role(fact.path) <= Role::Text {
            readable(iri::local_name(text)).into()
        } else {
            text.into()
        }
    }

    pub fn label_fact(&self, node: u32) -> Option<&Fact> {
        self.texts(node).min_by_key(|fact| self.naming_rank(fact))
    }

    /// The best fact to call an entity by sorts first.
    pub fn naming_rank(&self, fact: &Fact) -> impl Ord + use<> {
        (self.paths[fact.path as usize].naming_rank(), self.language_rank(fact).unwrap_or(1))
    }

    pub fn language(&self, fact: &Fact) -> &str {
        if (fact.term as usize) < self.graph.term_count() { self.graph.language(fact.term) } else { "" }
    }

    /// The place of a fact's language in [`Side::languages`].
    pub fn language_rank(&self, fact: &Fact) -> Option<usize> {
        let language = self.languages.first().map(|_| self.language(fact))?;
        self.languages.iter().position(|known| known == language)
    }

    /// The language of each of the entities' names.
    pub(super) fn name_languages(&self) -> impl Iterator<Item = &str> {
        self.facts.items().iter().filter(|fact| self.role(fact.path) == Role::Name).map(|fact| self.language(fact))
    }

    /// A part is called after its owner, as in Birth of “Ada Lovelace”. Empty if `iri` is neither an entity nor a part.
    pub fn label_of(&self, iri: &str) -> String {
        let Some(node) = self.find_owner(iri) else { return String::new() };
        let Some(part) = self.find_part(iri) else { return self.label(node).into_owned() };
        let class = self.parts.routes[part.route as usize].last().and_then(|step| step.class.as_deref());
        format!("{} of “{}”", plain_words(&readable(iri::local_name(class.unwrap_or("Part")))), self.label(node))
    }

    /// What to call a node when showing it to a person.
    pub fn label(&self, node: u32) -> Cow<'_, str> {
        let local = iri::local_name(self.iri(node));
        match (self.label_fact(node), self.kind_iri(self.kinds[node as usize])) {
            (Some(fact), _) => self.written(fact),
            // A hash says nothing to a reader, so its class stands before its start.
            (None, Some(class)) if local.len() > 16 => {
                format!("{} {local:.8}…", readable(iri::local_name(class))).into()
            }
            (None, _) => local.into(),
        }
    }
}
