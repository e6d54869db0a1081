//! What an entity has on a property, as the graph wrote it.

use super::lexicon::Lexicon;
use super::paths::{Path, PathName, View};
use super::route::{flat_property, satisfy};
use super::side::{Fact, Side};
use crate::store::TermId;
use crate::{Error, PropertySetting, Result};

/// A literal, or something that has an IRI.
pub(crate) struct Value {
    /// The literal, or the label or else the IRI of the thing.
    pub text: String,
    #[cfg_attr(not(feature = "reconciliation-server"), expect(dead_code))]
    pub iri: Option<String>,
}

impl Side {
    /// The paths that a user could ask for, with those that fit a typed `name` best. Empty if none fits.
    pub fn paths_called(&self, name: &str) -> Vec<u32> {
        let fit = |path: &Path| path.fit(name).filter(|_| path.view.is_property());
        let fits = Vec::from_iter(self.paths.iter().map(fit));
        let best = fits.iter().flatten().min().copied();
        (0..).zip(fits).filter(|&(_, fit)| fit.is_some() && fit == best).map(|(path, _)| path).collect()
    }

    /// The paths of a field that a user named, in any way that a summary prints it. For what leads to another entity,
    /// they are those that hold that entity's name and IRI.
    ///
    /// # Errors
    /// If there is no such field. `side` is "source" or "target".
    pub fn field_called(&self, name: &str, setting: PropertySetting, side: &'static str) -> Result<Vec<u32>> {
        let all = || (0..).zip(&self.paths);
        let mut called = self.paths_called(name);
        if called.is_empty() {
            called.extend(all().filter(|(_, path)| path.label() == name).map(|(number, _)| number));
        }
        let leading_on = Vec::from_iter(
            called.iter().map(|&path| &self.paths[path as usize]).filter(|path| path.view == View::Forward),
        );
        let is_of_neighbour = |path: &Path| {
            path.view == View::NeighbourName && leading_on.iter().any(|own| own.route.steps == path.route.steps)
        };
        called.extend(all().filter(|(_, path)| is_of_neighbour(path)).map(|(number, _)| number));
        called.sort_unstable();
        if called.is_empty() {
            let known = self.paths.iter().filter(|path| path.view.is_property()).map(Path::label);
            return Err(Error::unknown_among(setting, side, name, known));
        }
        Ok(called)
    }

    pub fn values(&self, lexicon: &Lexicon, node: u32, path: &PathName) -> Vec<Value> {
        let graph = &self.graph;
        let is_plain = |view: View| matches!(view, View::Value | View::Forward);
        let is_wanted = |own: u32| {
            let own = &self.paths[own as usize];
            (own.view == path.view || (is_plain(own.view) && is_plain(path.view)))
                && satisfy(&own.route.steps, &path.steps)
        };
        let facts = self.facts[node].iter().filter(|fact| is_wanted(fact.path));
        if !is_plain(path.view) {
            let text = |fact: &Fact| match path.view {
                View::Start | View::End => lexicon.keys.get(fact.value).to_owned(),
                _ => self.written(fact).into_owned(),
            };
            return facts.map(|fact| Value { text: text(fact), iri: None }).collect();
        }
        let neighbours = self.edges[node].iter().filter(|edge| is_wanted(edge.path));
        let mut ids =
            Vec::from_iter(facts.map(|fact| fact.term).chain(neighbours.map(|edge| self.nodes[edge.node as usize])));
        // A record holds one spelling of each value, and no placeholder. The graph still has them all.
        let written = graph.objects(self.nodes[node as usize], graph.find_iri(&flat_property(&path.steps)));
        ids.extend(written.filter(|&id| graph.is_literal(id)));
        ids.sort_unstable();
        ids.dedup();
        let value = |id: TermId| {
            let named =
                self.node(id).filter(|&node| self.is_described[node as usize] && self.label_fact(node).is_some());
            let text = named.map_or_else(|| graph.text(id).to_owned(), |node| self.label(node).into_owned());
            Value { text, iri: (!graph.is_literal(id)).then(|| graph.text(id).to_owned()) }
        };
        ids.into_iter().map(value).collect()
    }
}
