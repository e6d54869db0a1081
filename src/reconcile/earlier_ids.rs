//! Finds the entities for ids that were served before a table was edited, and for a table's own ids.

use std::collections::BTreeMap;

use crate::Graph;
use crate::links::binding::Binder;

static NO_LABELS: BTreeMap<String, String> = BTreeMap::new();

self_cell::self_cell!(
    /// The whole graph, with what binds names to it.
    pub(super) struct EarlierIds {
        owner: Graph,
        #[not_covariant]
        dependent: Binder,
    }
);

impl EarlierIds {
    pub fn of(graph: Graph) -> Self {
        Self::new(graph, |graph| Binder::new(&[graph], &NO_LABELS).assuming_renumbering())
    }

    /// The IRI that the entity has now.
    pub fn find(&self, id: &str) -> Option<String> {
        self.with_dependent(|_, binder| Some(binder.find(0, id)?.0.to_owned()))
    }
}
