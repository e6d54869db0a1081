//! What an entity has on a property, as the graph wrote it.

use super::paths::{PathName, View};
use super::{Lexicon, Side};
use crate::store::TermId;

/// A literal, or something that has an IRI.
pub(crate) struct Value {
    /// The literal, or the label or else the IRI of the thing.
    pub text: String,
    #[cfg_attr(not(feature = "reconciliation-server"), expect(dead_code))]
    pub iri: Option<String>,
}

impl Side {
    pub fn values(&self, lexicon: &Lexicon, node: u32, path: &PathName) -> Vec<Value> {
        if !matches!(path.view, View::Value | View::Forward) {
            let facts = self.facts[node].iter().filter(|fact| self.path_name(fact.path) == *path);
            let text = |fact: &super::Fact| match path.view {
                View::Start | View::End => lexicon.keys.get(fact.value).to_owned(),
                _ => self.written(fact).into_owned(),
            };
            return facts.map(|fact| Value { text: text(fact), iri: None }).collect();
        }
        let graph = &self.graph;
        let mut reached = vec![self.nodes[node as usize]];
        for step in &path.steps {
            reached = reached.iter().flat_map(|&id| graph.objects(id, graph.find_iri(step))).collect();
            reached.sort_unstable();
            reached.dedup();
        }
        let value = |id: TermId| {
            let named = self.node(id).filter(|&node| !graph.about(id).is_empty() && self.label_fact(node).is_some());
            let text = named.map_or_else(|| graph.text(id).to_owned(), |node| self.label(node).into_owned());
            Value { text, iri: (!graph.is_literal(id)).then(|| graph.text(id).to_owned()) }
        };
        reached.into_iter().filter(|&id| !graph.is_blank(id)).map(value).collect()
    }
}
