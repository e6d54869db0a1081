//! Makes a graph searchable.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::counting;
use super::lists::Lists;
use super::postings::{KeyTable, KeyTableWriter};
use super::searches::{SEARCHES, mentions};
use crate::compare::columns::Column;
use crate::compare::names::Names;
use crate::matcher::Scale;
#[cfg(feature = "reconciliation-server")]
use crate::records::Route;
use crate::records::layout::Layout;
use crate::records::route::flat_property;
use crate::records::{Alone, Description, Outline, PathName, RIGHT, Request, Role, Side, View};
use crate::search::Entry;
use crate::statistics::Key;
use crate::store::{Rows, TermId, iri};
use crate::{Graph, Result, Selection};

/// This many entities are drawn at random, to show what strangers are like.
const SAMPLE: usize = 1500;
/// So is one entity for each property, up to this many, so that the user can name any.
const MAX_EXAMPLES: usize = 1500;

/// The bits that say what a term is. [`IS_CANDIDATE`] is an entity that may get a link.
pub(super) const IS_ENTITY: u8 = 1;
pub(super) const IS_CANDIDATE: u8 = 2;
pub(super) const IS_PART: u8 = 4;
pub(super) const FLAGS_PER_LIST: usize = 256;

/// The part of an index that follows from its graph.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Searchable {
    pub layout: Layout,
    pub keys: KeyTable,
    /// A byte for each term.
    pub flags: Lists,
    /// `None` for a graph with no parts.
    pub nested: Option<Nested>,
    /// The normal spelling of each name, a zero byte and its entity. Sorted.
    pub names: Lists,
    pub sample: Vec<TermId>,
    /// Entities that fill each property, and what describes the graph itself.
    pub examples: Vec<TermId>,
    pub properties: Vec<Property>,
}

/// The statements that lie on parts.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Nested {
    /// For each route, the one property that stands for it.
    pub properties: Vec<String>,
    /// For each IRI, the route and the object of each statement that it has through its parts.
    pub statements: Lists,
}

impl Nested {
    fn append(outline: &Outline, body: &mut Vec<u8>) -> Option<Self> {
        let graph = &outline.graph;
        let nested = |id: TermId| {
            let is_written = move |&(route, object): &(u32, TermId)| {
                let property = outline.routes[route as usize].direct();
                property.is_some_and(|property| {
                    graph.about(id).iter().any(|triple| triple[2] == object && graph.text(triple[1]) == property)
                })
            };
            outline
                .node(id)
                .into_iter()
                .flat_map(|node| &outline.statements[node])
                .filter(move |statement| !is_written(statement))
        };
        outline.is_part.contains(&true).then(|| Self {
            properties: outline.routes.iter().map(|route| flat_property(&route.steps)).collect(),
            statements: Lists::append(body, graph.iris(), |id, body| {
                body.extend(nested(id).flat_map(|&(route, object)| [route, object]).flat_map(u32::to_le_bytes));
            }),
        })
    }
}

/// Something that the entities can be asked for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Property {
    pub path: PathName,
    /// In the graph's own words.
    pub label: String,
    /// See [`Route::terms`].
    pub terms: Vec<String>,
    /// The classes whose members fill it, with how many do.
    pub classes: BTreeMap<String, usize>,
    pub role: Role,
    pub scale: Scale,
}

impl Property {
    /// How well a `name` that a user typed fits it. Lower is better, and `None` is no fit.
    #[cfg(feature = "reconciliation-server")]
    pub fn fit(&self, name: &str) -> Option<u8> {
        let route = Route { steps: self.path.steps.clone(), terms: self.terms.clone(), ..Route::default() };
        crate::records::fit(&route, self.path.view, &self.label, name)
    }
}

impl Searchable {
    pub fn append(graph: &Graph, selection: &Selection, body: &mut Vec<u8>) -> Result<Self> {
        let Alone { description, layout, outline } = Alone::new(Request::of(graph, selection), &[])?;
        let (side, names) = (&description.sides[RIGHT], counting::names(&description));
        let layout = counting::counted_layout(side, &names, layout);

        let mut flags: Vec<u8> = outline.is_part.iter().map(|&is_part| IS_PART * u8::from(is_part)).collect();
        let nested = Nested::append(&outline, body);
        drop(outline);
        for (&id, &is_candidate) in side.nodes.iter().zip(&side.is_candidate) {
            flags[id as usize] = IS_ENTITY | (IS_CANDIDATE * u8::from(is_candidate));
        }
        let mut sample: Vec<TermId> = side.candidates().map(|node| side.nodes[node as usize]).collect();
        fastrand::Rng::with_seed(0).shuffle(&mut sample);
        sample.truncate(SAMPLE);
        Ok(Self {
            layout,
            nested,
            keys: key_table(&description, &names, body),
            flags: Lists::append(body, flags.chunks(FLAGS_PER_LIST), |flags, body| body.extend(flags)),
            names: sorted_names(&description, body),
            sample,
            examples: examples(side),
            properties: properties(&description),
        })
    }
}

/// From each node's terms to each term's entities.
fn inverted(side: &Side, terms: usize, vectors: &Rows<Entry>) -> Rows<Entry> {
    let entries = vectors.entries().filter(|&(node, _)| side.is_candidate[node as usize]);
    Rows::group(terms, entries.map(|(node, (term, weight))| (term, (side.nodes[node as usize], weight))))
}

/// Weighs each term by how rare it is, and scales each vector to length 1.
fn normalise(vectors: &mut Rows<Entry>, terms: usize) {
    let mut doc_freq = vec![0_u32; terms];
    vectors.items().iter().for_each(|&(term, _)| doc_freq[term as usize] += 1);
    let weights: Vec<f32> =
        doc_freq.into_iter().map(|doc_freq| super::searches::rarity(doc_freq, vectors.len())).collect();
    vectors.for_each_mut(|row| {
        row.iter_mut().for_each(|(term, weight)| *weight *= weights[*term as usize]);
        let length = row.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        row.iter_mut().for_each(|(_, weight)| *weight /= length);
    });
}

fn key_table(description: &Description, names: &Names, body: &mut Vec<u8>) -> KeyTable {
    let side = &description.sides[RIGHT];
    let mut table = KeyTableWriter::new(body);
    for search in &SEARCHES {
        let terms = (search.analysis.terms)(description, true);
        let [_, mut vectors] = search.analysis.of_entities(description, &terms);
        normalise(&mut vectors, terms.count);
        table.add_postings(&terms.keys, &inverted(side, terms.count, &vectors));
    }
    let keys_of_node = Rows::build(side.len(), |node, keys| {
        keys.extend(mentions(description, node));
        keys.sort_unstable();
        keys.dedup();
    });
    let mut numbers: FxHashMap<Key, u32> = FxHashMap::default();
    let (mut keys, mut vectors) = (Vec::new(), Rows::default());
    for own in keys_of_node.iter() {
        let mut number = |key: Key| {
            *numbers.entry(key).or_insert_with(|| {
                keys.push(key);
                keys.len() as u32 - 1
            })
        };
        vectors.push(own.iter().map(|&key| (number(key), 1.0)));
    }
    table.add_postings(&keys, &inverted(side, keys.len(), &vectors));
    table.add_counts(counting::fact_keys(description, names, |key, _| key).into_items());
    table.finish()
}

fn sorted_names(description: &Description, body: &mut Vec<u8>) -> Lists {
    let (side, values) = (&description.sides[RIGHT], &description.lexicon.keys);
    let mut names: Vec<(&str, TermId)> = Vec::new();
    for node in side.candidates() {
        let own = side.texts(node).filter(|fact| side.role(fact.path) <= Role::Alias).chain(side.label_fact(node));
        names.extend(own.map(|fact| (values.get(fact.value), side.nodes[node as usize])));
    }
    names.par_sort_unstable();
    names.dedup();
    Lists::append(body, names, |(name, entity), body| {
        body.extend(name.bytes().chain([0]).chain(entity.to_be_bytes()));
    })
}

fn examples(side: &Side) -> Vec<TermId> {
    let graph = &side.graph;
    let ontology = graph.find_iri("http://www.w3.org/2002/07/owl#Ontology");
    let ontologies = graph.scan(iri::RDF_TYPE).filter(|&(_, class)| Some(class) == ontology).take(2);
    let mut examples: Vec<TermId> = ontologies.map(|(subject, _)| subject).collect();
    let mut is_shown = vec![false; side.paths.len()];
    for node in 0..side.len() as u32 {
        let forward = side.edges[node]
            .iter()
            .map(|edge| edge.path)
            .filter(|&path| side.paths[path as usize].view == View::Forward);
        let paths = side.facts[node].iter().map(|fact| fact.path).chain(forward);
        if paths.filter(|&path| !std::mem::replace(&mut is_shown[path as usize], true)).count() > 0 {
            examples.push(side.nodes[node as usize]);
        }
    }
    examples.truncate(MAX_EXAMPLES);
    examples
}

/// Those that most entities fill come first.
fn properties(description: &Description) -> Vec<Property> {
    let side = &description.sides[RIGHT];
    let scales: FxHashMap<u32, Scale> =
        Column::all(description, RIGHT, true).iter().map(|column| (column.paths[0], column.scale)).collect();
    let mut uses = vec![0_usize; side.paths.len()];
    side.facts.items().iter().for_each(|fact| uses[fact.path as usize] += 1);
    side.edges.items().iter().for_each(|edge| uses[edge.path as usize] += 1);
    let mut by_class = vec![FxHashMap::<TermId, usize>::default(); side.paths.len()];
    let is_a = side.graph.find_iri(iri::RDF_TYPE);
    for (node, &id) in (0..).zip(&side.nodes) {
        let mut paths = Vec::from_iter(
            side.facts[node].iter().map(|fact| fact.path).chain(side.edges[node].iter().map(|edge| edge.path)),
        );
        paths.dedup();
        for class in side.graph.objects(id, is_a) {
            paths.iter().for_each(|&path| *by_class[path as usize].entry(class).or_default() += 1);
        }
    }
    let is_property = |&path: &u32| side.paths[path as usize].view.is_property() && side.role(path) != Role::Constant;
    let mut paths: Vec<u32> = (0..side.paths.len() as u32).filter(is_property).collect();
    paths.sort_by_key(|&path| std::cmp::Reverse(uses[path as usize]));
    let property = |path: u32| Property {
        path: side.path_name(path),
        label: side.path_label(path),
        terms: side.paths[path as usize].route.terms.clone(),
        classes: by_class[path as usize]
            .iter()
            .map(|(&class, &count)| (side.graph.text(class).to_owned(), count))
            .collect(),
        role: side.role(path),
        scale: scales.get(&path).copied().unwrap_or(Scale::Words),
    };
    paths.into_iter().map(property).collect()
}
