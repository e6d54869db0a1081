//! A small graph with some entities of an index, and all that is needed to compare them.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use oxrdf::NamedNodeRef;
use rustc_hash::FxHashMap;

use super::Index;
use super::build::{IS_ENTITY, IS_PART};
use super::triples::numbers;
use crate::records::Request;
use crate::records::layout::Whole;
use crate::store::{Batch, TermId, decode};
use crate::{Graph, Result, Selection};

/// Of a hub, only this many neighbours are described.
const MAX_NEIGHBOURS: usize = 50;

/// Its graph is flattened: what lies on a thing's parts is said of the thing itself, by one property for each route.
pub(crate) struct Excerpt {
    pub graph: Graph,
    pub whole: Whole,
    /// The IRIs that are entities in the whole graph, whatever they look like here.
    pub entities: BTreeMap<String, TermId>,
}

impl Excerpt {
    /// Asks for its entities to be read as they are in the whole graph.
    pub fn request<'a>(&'a self, selection: &'a Selection) -> Request<'a> {
        Request {
            entities: self.entities.keys().map(String::as_str).collect(),
            ..Request::flattened(&self.graph, selection)
        }
    }
}

struct Copier<'a> {
    index: &'a Index,
    described: BTreeSet<TermId>,
    triples: Vec<[TermId; 3]>,
    /// The statements that lie on parts: the thing, the property that stands for the route, and the object.
    nested: Vec<(TermId, &'a str, TermId)>,
}

impl Copier<'_> {
    /// Copies a thing's record. Gives the entities that it points to.
    fn describe(&mut self, thing: TermId) -> Result<Vec<TermId>> {
        let (graph, blocks) = (&self.index.0.graph, &self.index.0.blocks);
        if !self.described.insert(thing) {
            return Ok(Vec::new());
        }
        let flags = |id: TermId| if id < graph.iris.start { Ok(0) } else { self.index.flags(id) };
        let mut neighbours = Vec::new();
        for [predicate, object] in graph.about(blocks, thing)? {
            let flags = flags(object)?;
            self.triples.extend((flags & IS_PART == 0).then_some([thing, predicate, object]));
            neighbours.extend((flags & IS_ENTITY != 0).then_some(object));
        }
        if let Some(nested) = self.index.0.searchable.nested.as_ref().filter(|_| graph.iris.contains(&thing)) {
            for [route, object] in numbers(&nested.statements.get(blocks, thing - graph.iris.start)?) {
                self.nested.push((
                    thing,
                    nested.properties.get(route as usize).ok_or_else(|| blocks.damaged())?,
                    object,
                ));
                neighbours.extend((flags(object)? & IS_ENTITY != 0).then_some(object));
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
        let mut copier = Copier { index: self, described: BTreeSet::new(), triples: Vec::new(), nested: Vec::new() };
        let mut neighbours = BTreeSet::new();
        for &entity in &chosen {
            neighbours.extend(copier.describe(entity)?.into_iter().take(MAX_NEIGHBOURS));
        }
        neighbours.into_iter().try_for_each(|neighbour| copier.describe(neighbour).map(drop))?;

        let (mut terms, mut entities) = (FxHashMap::default(), BTreeMap::new());
        let of_nested = copier.nested.iter().flat_map(|(thing, _, object)| [thing, object]);
        for &id in copier.triples.iter().flatten().chain(of_nested).chain(&chosen) {
            if let Entry::Vacant(place) = terms.entry(id) {
                let term = place.insert(stored.graph.term(&stored.blocks, id)?);
                entities.extend((self.flags(id)? & IS_ENTITY != 0).then(|| (term[1..].to_owned(), id)));
            }
        }
        let term = |id: TermId| decode(&terms[&id]);
        let mut batch = Batch::unscoped();
        copier.triples.iter().for_each(|triple| batch.insert_terms(triple.map(term)));
        for &(thing, property, object) in &copier.nested {
            batch.insert_terms([term(thing), NamedNodeRef::new_unchecked(property).into(), term(object)]);
        }
        let iri = |id: &TermId| terms[id][1..].to_owned();
        Ok(Excerpt {
            graph: batch.finish().with_files(stored.graph.files.clone()),
            whole: Whole {
                layout: stored.layout.clone(),
                statistics: self.0.clone(),
                sample: sample.iter().map(iri).collect(),
            },
            entities,
        })
    }
}
