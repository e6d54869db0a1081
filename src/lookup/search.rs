//! Finds the entities of an index that are most like those of a small graph.

use rayon::prelude::*;

use super::Index;
use super::ranking::{Filter, best};
use super::searches::{SEARCHES, mentions};
use crate::records::{Alone, RIGHT, Request};
use crate::search::Entry;
use crate::statistics::{Counted, Key};
use crate::store::{Rows, TermId};
use crate::{Graph, Result, Selection};

/// How many entities are found by their IRIs or their neighbours, and how many by all the searches together.
const FOUND_BY_MENTIONS: usize = 3;
const FOUND_BY_ALL: usize = 10;
/// A search reads about this many postings, times its breadth.
pub(super) const POSTINGS_BUDGET: usize = 8000;

impl Index {
    /// For each entity of a small graph, the entities that are most like it. `breadth` multiplies how many those are.
    pub(crate) fn search(
        &self,
        list: &Graph,
        ignored: &[String],
        breadth: usize,
        filter: Filter<'_>,
    ) -> Result<Vec<TermId>> {
        let description = Alone::new(Request::of(list, &Selection::default()), ignored)?.description;
        let side = &description.sides[RIGHT];
        let mut queries: Vec<(Rows<(Key, f32)>, usize)> = Vec::new();
        for search in &SEARCHES {
            let terms = (search.analysis.terms)(&description, true);
            let [_, vectors] = search.analysis.of_entities(&description, &terms);
            let keyed = |&(term, weight): &Entry| (terms.keys[term as usize], weight);
            queries
                .push((Rows::build(side.len(), |node, row| row.extend(vectors[node].iter().map(keyed))), search.finds));
        }
        let mentioned = Rows::build(side.len(), |node, row| {
            let values = side.facts[node].iter().map(|fact| description.lexicon.keys.get(fact.value));
            let keys = values.map(|value| Counted::Mention.key(value)).chain(mentions(&description, node));
            row.extend(keys.map(|key| (key, 1.0)));
        });
        queries.push((mentioned, FOUND_BY_MENTIONS));

        let find = |node: u32| {
            let weighted = |(keys, finds): &(Rows<(Key, f32)>, usize)| {
                Ok((self.0.weighted(&keys[node], POSTINGS_BUDGET * breadth)?, finds * breadth))
            };
            let found = best(queries.iter().map(weighted).collect::<Result<_>>()?, FOUND_BY_ALL * breadth, filter)?;
            Ok(Vec::from_iter(found.into_iter().map(|entry| entry.0)))
        };
        Ok((0..side.len() as u32).into_par_iter().map(find).collect::<Result<Vec<_>>>()?.concat())
    }
}
