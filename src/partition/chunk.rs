//! Some entities of one graph, read without the other graph.

use rustc_hash::FxHashMap;

use super::{Described, Shape};
use crate::lookup::{counting, mentions};
use crate::records::layout::Layout;
use crate::records::{Alone, Description, RIGHT, Request, Role, Side};
use crate::search::terms::{self, Analysis};
use crate::statistics::{Counted, Key};
use crate::store::Rows;
use crate::{Result, Selection};

/// A longer word is also found by this many of its first letters, in place of the trigrams that are too common.
const STEM_LETTERS: usize = 5;
const STEM_WEIGHT: f32 = 0.5;

/// Entities of one graph. They should be a random sample of it, as the roles of its properties are told from them.
pub struct Chunk {
    pub(super) description: Description,
    layout: Layout,
    /// For each of the described IRIs that can get a link, its place among them and its node.
    pub(super) entities: Vec<(usize, u32)>,
}

/// What a [`Chunk`] adds to the [`Totals`](super::Totals).
pub struct Counts {
    /// How its graph is read, and how many entities it has.
    pub shape: Shape,
    /// The hash of a word, a name or a value; for a value on a path, the hash of that path; and how many entities have it.
    pub keys: Vec<(u64, Option<u64>, u32)>,
}

impl Chunk {
    /// Reads the descriptions.
    ///
    /// # Errors
    /// If they are no N-Triples.
    pub fn new(described: &Described) -> Result<Self> {
        let (graph, all) = (described.graph(std::iter::empty())?, Selection::default());
        let Alone { mut description, layout, .. } = Alone::new(Request::flattened(&graph, &all), &[])?;
        let side = &mut description.sides[RIGHT];
        described.keep_as_candidates(side);
        for (is_candidate, sort) in side.is_candidate.iter_mut().zip(&side.sorts) {
            *is_candidate &= !sort.is_schema();
        }
        let nodes = described.iris.iter().enumerate().filter_map(|(place, iri)| Some((place, side.find(iri)?)));
        let entities = nodes.filter(|&(_, node)| side.is_candidate[node as usize]).collect();
        Ok(Self { description, layout, entities })
    }

    pub(super) fn side(&self) -> &Side {
        &self.description.sides[RIGHT]
    }

    /// Each node's terms, by their keys.
    fn keys_of(&self, analysis: &Analysis) -> Rows<(Key, f32)> {
        let terms = (analysis.terms)(&self.description, true);
        let [_, vectors] = analysis.of_entities(&self.description, &terms);
        Rows::build(vectors.len(), |node, row| {
            row.extend(vectors[node].iter().map(|&(term, weight)| (terms.keys[term as usize], weight)));
        })
    }

    /// For each node, the keys that the other graph could find it by, each once and with its weight.
    pub(super) fn search_keys(&self) -> Rows<(Key, f32)> {
        let (side, lexicon) = (self.side(), &self.description.lexicon);
        let analysed = [terms::WORDS, terms::CODES, terms::VALUES].map(|analysis| self.keys_of(&analysis));
        Rows::build(side.len(), |node, keys| {
            keys.extend(analysed.iter().flat_map(|keys| &keys[node]));
            // One graph may give as a literal what the other points to.
            keys.extend(mentions(&self.description, node).into_iter().map(|key| (key, 1.0)));
            for fact in side.facts[node].iter().filter(|fact| side.role(fact.path) <= Role::Key) {
                if side.role(fact.path) > Role::Alias {
                    keys.push((Counted::Mention.key(lexicon.keys.get(fact.value)), 1.0));
                    continue;
                }
                let words = lexicon.words[fact.value].iter().map(|&word| lexicon.spellings.get(word));
                let stems = words.filter_map(|word| word.get(..STEM_LETTERS));
                keys.extend(stems.map(|stem| (Counted::Stem.key(stem), STEM_WEIGHT)));
            }
            keys.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
            keys.dedup_by_key(|key| key.0);
        })
    }

    /// Counts what the entities have.
    pub fn counts(&self) -> Counts {
        let names = counting::names(&self.description);
        let (searched, spelt) = (self.search_keys(), self.keys_of(&terms::SPELLING));
        let facts = counting::fact_keys(&self.description, &names, |key, path| (key, path));
        let mut doc_freq: FxHashMap<(Key, Option<Key>), u32> = FxHashMap::default();
        let (side, paths, neighbours) = (self.side(), self.side().path_keys(), self.side().neighbours());
        for &(_, node) in &self.entities {
            let edges = side.edges[node].iter().map(|&edge| side.edge_key(&paths, edge));
            let around = neighbours[node].iter().map(|&other| Counted::Neighbour.key(side.iri(other)));
            let terms = searched[node].iter().chain(&spelt[node]).map(|term| term.0).chain(edges).chain(around);
            let terms = terms.map(|key| (key, None));
            terms.chain(facts[node].iter().copied()).for_each(|key| *doc_freq.entry(key).or_default() += 1);
        }
        Counts {
            shape: Shape(counting::counted_layout(self.side(), &names, self.layout.clone())),
            keys: doc_freq.into_iter().map(|((key, path), doc_freq)| (key, path, doc_freq)).collect(),
        }
    }
}
