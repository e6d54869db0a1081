//! A small graph with some entities of an index, and all that is needed to compare them.

use std::collections::{BTreeMap, BTreeSet};

use oxrdf::{BlankNodeRef, TermRef};
use rustc_hash::FxHashMap;

use super::Index;
use super::build::{IS_ENTITY, IS_FOLDED};
use crate::index::whole::Whole;
use crate::store::{Batch, TermId, decode};
use crate::{Graph, Result};

/// Of a hub, only this many neighbours are described.
const MAX_NEIGHBOURS: usize = 50;
/// An entity reads this many of the nodes that fold into it, as a list can be of any length.
const MAX_FOLDED: usize = 1000;

pub(crate) struct Excerpt {
    pub graph: Graph,
    pub whole: Whole,
    /// The IRIs that are entities in the whole graph, whatever they look like here.
    pub entities: BTreeMap<String, TermId>,
}

struct Copier<'a> {
    index: &'a Index,
    described: BTreeSet<TermId>,
    triples: Vec<[TermId; 3]>,
}

impl Copier<'_> {
    /// Copies what is said about a term and the nodes that fold into it. Gives the other IRIs that they point to.
    fn describe(&mut self, owner: TermId) -> Result<Vec<TermId>> {
        let (graph, blocks) = (&self.index.0.graph, &self.index.0.blocks);
        let (mut open, mut neighbours, mut read) = (vec![owner], Vec::new(), 0);
        while let Some(subject) = open.pop().filter(|_| read <= MAX_FOLDED) {
            if !self.described.insert(subject) {
                continue;
            }
            read += 1;
            for [predicate, object] in graph.about(blocks, subject)? {
                self.triples.push([subject, predicate, object]);
                if object >= graph.iris.start {
                    let flags = self.index.flags(object)?;
                    open.extend((flags & IS_FOLDED != 0).then_some(object));
                    neighbours.extend((flags & IS_ENTITY != 0).then_some(object));
                }
            }
        }
        Ok(neighbours)
    }
}

impl Index {
    /// The `found` entities with their neighbours. A `sample` adds entities that show what the others are like.
    pub(crate) fn excerpt(&self, found: &[TermId], with_sample: bool) -> Result<Excerpt> {
        let (stored, searchable) = (&self.0, &self.0.searchable);
        let [sample, examples] =
            [&searchable.sample, &searchable.examples].map(|ids| if with_sample { &ids[..] } else { &[] });
        let chosen: BTreeSet<TermId> = found.iter().chain(sample).chain(examples).copied().collect();
        let mut copier = Copier { index: self, described: BTreeSet::new(), triples: Vec::new() };
        let mut neighbours = BTreeSet::new();
        for &entity in &chosen {
            neighbours.extend(copier.describe(entity)?.into_iter().take(MAX_NEIGHBOURS));
        }
        neighbours.into_iter().try_for_each(|neighbour| copier.describe(neighbour).map(drop))?;

        let (mut terms, mut entities) = (FxHashMap::default(), BTreeMap::new());
        for &id in copier.triples.iter().flatten().chain(&chosen) {
            if terms.contains_key(&id) {
                continue;
            }
            let (term, flags) = (stored.graph.term(&stored.blocks, id)?, self.flags(id)?);
            entities.extend((flags & IS_ENTITY != 0).then(|| (term[1..].to_owned(), id)));
            // Whether an IRI folds depends on the whole graph. A blank node always does.
            terms.insert(id, if flags & IS_FOLDED != 0 { Err(format!("n{id}")) } else { Ok(term) });
        }
        let term = |id: TermId| match &terms[&id] {
            Ok(encoded) => decode(encoded),
            Err(label) => TermRef::from(BlankNodeRef::new_unchecked(label)),
        };
        let mut batch = Batch::unscoped();
        copier.triples.iter().for_each(|triple| batch.insert_terms(triple.map(term)));
        let iri = |id: &TermId| Some(terms[id].as_ref().ok()?[1..].to_owned());
        Ok(Excerpt {
            graph: batch.finish().with_files(stored.graph.files.clone()),
            whole: Whole {
                layout: stored.layout.clone(),
                census: self.0.clone(),
                sample: sample.iter().filter_map(iri).collect(),
            },
            entities,
        })
    }
}
