//! An immutable set of triples.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use oxrdf::{NamedNodeRef, TermRef};
use rayon::prelude::*;

use super::terms::{BLANK_MARK, IRI_MARK, decode, encode, language_of, text_of};
use super::{Strings, TermId, iri, minted};

/// An RDF graph in memory, with its literals kept as written. Clones share the data.
///
/// Read one with [`Input`](crate::Input), collect one from [`oxrdf::Triple`]s, or copy one with
/// [`Graph::from_sophia`].
#[derive(Debug, Clone)]
pub struct Graph(Arc<Data>, Arc<[GraphFile]>);

/// A file that a graph was read from.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct GraphFile {
    /// Its `file:` URL, which goes into no output.
    #[serde(skip)]
    pub url: String,
    /// The start of the IRIs that were minted for it.
    pub namespace: String,
    /// The prefixes that it declares.
    pub prefixes: std::collections::BTreeMap<String, String>,
}

pub(crate) const DEFAULT_GRAPH: u32 = u32::MAX;

/// Which graph of a dataset each triple is in. Both are empty where there is only the default graph.
#[derive(Debug)]
pub(crate) struct NamedGraphs {
    pub names: Strings,
    /// The number of a name, or [`DEFAULT_GRAPH`], and a triple. Sorted.
    pub quads: Vec<(u32, [TermId; 3])>,
}

#[derive(Debug)]
struct Data {
    terms: Strings,
    iris: Range<TermId>,
    /// Sorted by subject, predicate and object.
    triples: Vec<[TermId; 3]>,
    subject_starts: Vec<u32>,
    named: NamedGraphs,
    /// Built when a query first needs them.
    by_object: OnceLock<Vec<[TermId; 3]>>,
    by_predicate: OnceLock<Vec<[TermId; 3]>>,
    /// Invalid IRIs, sorted by the valid spelling that RDF output gives them.
    repaired: OnceLock<Vec<(String, TermId)>>,
}

impl Graph {
    pub(crate) fn new(terms: Strings, triples: Vec<[TermId; 3]>, named: NamedGraphs) -> Self {
        let mut subject_starts = vec![0; terms.len() + 1];
        triples.iter().for_each(|triple| subject_starts[triple[0] as usize + 1] += 1);
        (0..terms.len()).for_each(|term| subject_starts[term + 1] += subject_starts[term]);
        let data = Data {
            iris: terms.lower_bound(IRI_MARK)..terms.lower_bound(BLANK_MARK),
            terms,
            triples,
            subject_starts,
            named,
            by_object: OnceLock::new(),
            by_predicate: OnceLock::new(),
            repaired: OnceLock::new(),
        };
        Self(Arc::new(data), Arc::default())
    }

    pub(crate) fn with_files(self, files: Vec<GraphFile>) -> Self {
        Self(self.0, files.into())
    }

    pub(crate) fn files(&self) -> &[GraphFile] {
        &self.1
    }

    /// The number of distinct triples.
    pub fn len(&self) -> usize {
        self.0.triples.len()
    }

    /// Whether there is no triple.
    pub fn is_empty(&self) -> bool {
        self.0.triples.is_empty()
    }

    /// Subject, predicate and object of each triple, in sorted order.
    pub fn iter(&self) -> impl Iterator<Item = [TermRef<'_>; 3]> {
        self.0.triples.iter().map(|triple| triple.map(|id| self.term(id)))
    }

    /// How many distinct IRIs are invalid. They are linked like any other, and percent-encoded in RDF output.
    pub fn invalid_iris(&self) -> usize {
        self.repaired().len()
    }

    pub(crate) fn triples(&self) -> &[[TermId; 3]] {
        &self.0.triples
    }

    /// The terms as they are stored, in sorted order.
    pub(crate) fn encoded_terms(&self) -> &Strings {
        &self.0.terms
    }

    pub(crate) fn named_graphs(&self) -> &NamedGraphs {
        &self.0.named
    }

    /// Each triple with the name of a graph that it is in, or `None` for the default graph. Sorted by graph.
    pub(crate) fn quads(&self) -> impl Iterator<Item = ([TermId; 3], Option<TermRef<'_>>)> {
        let NamedGraphs { names, quads } = &self.0.named;
        let name = |graph: u32| (graph != DEFAULT_GRAPH).then(|| decode(names.get(graph)));
        let unnamed = if quads.is_empty() { self.triples() } else { &[] };
        quads
            .iter()
            .map(move |&(graph, triple)| (triple, name(graph)))
            .chain(unnamed.iter().map(|&triple| (triple, None)))
    }

    pub(crate) fn graph_names(&self) -> impl Iterator<Item = TermRef<'_>> {
        self.0.named.names.iter().map(decode)
    }

    pub(crate) fn term_count(&self) -> usize {
        self.0.terms.len()
    }

    pub(crate) fn term(&self, id: TermId) -> TermRef<'_> {
        decode(self.0.terms.get(id))
    }

    /// An IRI, a blank node's label or a literal's lexical form.
    pub(crate) fn text(&self, id: TermId) -> &str {
        text_of(self.0.terms.get(id))
    }

    /// A literal's language without its region. Empty for a term that has none.
    pub(crate) fn language(&self, id: TermId) -> &str {
        language_of(self.0.terms.get(id))
    }

    pub(crate) fn iris(&self) -> Range<TermId> {
        self.0.iris.clone()
    }

    /// The IRIs that start with `namespace`.
    pub(crate) fn iris_in(&self, namespace: &str) -> Range<TermId> {
        let start = format!("{IRI_MARK}{namespace}");
        self.0.terms.lower_bound(&start)..self.0.terms.lower_bound(&format!("{start}{}", char::MAX))
    }

    pub(crate) fn is_literal(&self, id: TermId) -> bool {
        id < self.0.iris.start
    }

    pub(crate) fn is_blank(&self, id: TermId) -> bool {
        id >= self.0.iris.end
    }

    pub(crate) fn find(&self, term: TermRef<'_>) -> Option<TermId> {
        if matches!(term, TermRef::Triple(_)) {
            return None;
        }
        let mut encoded = String::new();
        encode(term, "", &mut encoded);
        let id = self.0.terms.lower_bound(&encoded);
        ((id as usize) < self.term_count() && self.0.terms.get(id) == encoded).then_some(id)
    }

    /// Finds an IRI as the graph spells it, or as our RDF output does.
    pub(crate) fn find_iri(&self, iri: &str) -> Option<TermId> {
        self.find(NamedNodeRef::new_unchecked(iri).into()).or_else(|| {
            let repaired = self.repaired();
            repaired.binary_search_by(|(valid, _)| valid.as_str().cmp(iri)).ok().map(|at| repaired[at].1)
        })
    }

    /// The IRI `name` with `http` or `https`, or else the IRIs whose last part or whose column it is.
    pub(crate) fn find_named(&self, name: &str) -> Vec<TermId> {
        if let Some((_, rest)) = name.split_once("://") {
            let spellings = [name.to_owned(), format!("http://{rest}"), format!("https://{rest}")];
            return Vec::from_iter(spellings.iter().find_map(|iri| self.find(NamedNodeRef::new_unchecked(iri).into())));
        }
        let called = || self.iris().filter(|&id| minted::is_called(self.text(id), name)).collect();
        self.find(NamedNodeRef::new_unchecked(name).into()).map_or_else(called, |id| vec![id])
    }

    fn repaired(&self) -> &[(String, TermId)] {
        self.0.repaired.get_or_init(|| {
            let invalid = self.iris().into_par_iter().filter(|&id| !iri::is_valid(self.text(id)));
            let mut repaired: Vec<_> = invalid.map(|id| (iri::repair(self.text(id)).into_owned(), id)).collect();
            repaired.sort_unstable();
            repaired
        })
    }

    pub(crate) fn about(&self, subject: TermId) -> &[[TermId; 3]] {
        let starts = &self.0.subject_starts;
        &self.0.triples[starts[subject as usize] as usize..starts[subject as usize + 1] as usize]
    }

    pub(crate) fn objects(&self, subject: TermId, predicate: Option<TermId>) -> impl Iterator<Item = TermId> {
        predicate.map_or(&[][..], |p| equal_range(self.about(subject), 1, p)).iter().map(|triple| triple[2])
    }

    pub(crate) fn with_object(&self, object: TermId) -> &[[TermId; 3]] {
        equal_range(self.0.by_object.get_or_init(|| self.sorted_by([2, 1, 0])), 2, object)
    }

    pub(crate) fn with_predicate(&self, predicate: TermId) -> &[[TermId; 3]] {
        equal_range(self.0.by_predicate.get_or_init(|| self.sorted_by([1, 0, 2])), 1, predicate)
    }

    /// Subject and object of each triple with this predicate, by one scan and without an index.
    pub(crate) fn scan(&self, predicate: &str) -> impl Iterator<Item = (TermId, TermId)> + use<'_> {
        let predicate = self.find(NamedNodeRef::new_unchecked(predicate).into());
        let triples = if predicate.is_some() { self.triples() } else { &[] };
        triples.iter().filter(move |triple| Some(triple[1]) == predicate).map(|&[s, _, o]| (s, o))
    }

    fn sorted_by(&self, positions: [usize; 3]) -> Vec<[TermId; 3]> {
        let mut triples = self.0.triples.clone();
        triples.sort_unstable_by_key(|triple| positions.map(|position| triple[position]));
        triples
    }
}

/// The triples with `id` at `position`, in triples that are sorted by that position.
pub(super) fn equal_range(triples: &[[TermId; 3]], position: usize, id: TermId) -> &[[TermId; 3]] {
    let rest = &triples[triples.partition_point(|triple| triple[position] < id)..];
    &rest[..rest.partition_point(|triple| triple[position] == id)]
}
