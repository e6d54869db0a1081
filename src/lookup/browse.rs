//! Reads single entities of an index, for the reconciliation service.

use oxrdf::TermRef;
use oxrdf::vocab::rdfs;

use super::blocks::u32_at;
use super::ranking::{Filter, best};
use super::search::POSTINGS_BUDGET;
use super::{Excerpt, Index, Property};
use crate::best::by_score;
use crate::records::layout::Layout;
use crate::records::{Description, JobKind, Request};
use crate::statistics::{Counted, Key};
use crate::store::{TermId, decode};
use crate::value::text::normalise;
use crate::{Graph, Result, Selection};

impl Index {
    pub(crate) fn layout(&self) -> &Layout {
        &self.0.layout
    }

    pub(crate) fn properties(&self) -> &[Property] {
        &self.0.searchable.properties
    }

    pub(crate) fn is_iri(&self, id: TermId) -> bool {
        self.0.graph.iris.contains(&id)
    }

    /// An IRI, or a literal's lexical form.
    pub(crate) fn text(&self, id: TermId) -> Result<String> {
        Ok(match decode(&self.0.graph.term(&self.0.blocks, id)?) {
            TermRef::NamedNode(node) => node.as_str().to_owned(),
            TermRef::Literal(literal) => literal.value().to_owned(),
            other => other.to_string(),
        })
    }

    /// The language and the text of each of a term's `rdfs:label`s.
    pub(crate) fn labels(&self, iri: &str) -> Result<Vec<(String, String)>> {
        let Some(id) = self.find_iri(iri)? else { return Ok(Vec::new()) };
        let mut labels = Vec::new();
        for label in self.objects(id, self.find_iri(rdfs::LABEL.as_str())?)? {
            if let TermRef::Literal(label) = decode(&self.0.graph.term(&self.0.blocks, label)?) {
                labels.push((label.language().unwrap_or_default().to_owned(), label.value().to_owned()));
            }
        }
        Ok(labels)
    }

    /// Whether some of its IRIs were minted from a file's content, and so change when the file does.
    pub(crate) fn has_minted_iris(&self) -> bool {
        self.0.graph.files.iter().any(|file| file.namespace.starts_with(crate::store::minted::PREFIX))
    }

    pub(crate) fn objects(&self, subject: TermId, predicate: Option<TermId>) -> Result<Vec<TermId>> {
        let about = self.0.graph.about(&self.0.blocks, subject)?;
        Ok(about.into_iter().filter(|&[own, _]| Some(own) == predicate).map(|[_, object]| object).collect())
    }

    /// Up to `count` entities for a text that someone is typing: those with a name that starts with it, and then
    /// those that share its words.
    pub(crate) fn suggest(&self, text: &str, count: usize, filter: Filter<'_>) -> Result<Vec<TermId>> {
        /// So many names are read at most, where the filter refuses most of them.
        const MAX_READ: usize = 5000;
        let (stored, prefix) = (&self.0, normalise(text));
        let mut found: Vec<TermId> = Vec::from_iter(self.find_entity(text.trim())?);
        if prefix.is_empty() {
            return Ok(found);
        }
        let names = stored.searchable.names;
        for number in (names.lower_bound(&stored.blocks, prefix.as_bytes())?..names.count).take(MAX_READ) {
            let entry = names.get(&stored.blocks, number)?;
            if found.len() >= count || !entry.starts_with(prefix.as_bytes()) {
                break;
            }
            let entity = u32_at(&entry, entry.len().saturating_sub(4)).swap_bytes();
            if !found.contains(&entity) && filter(entity)? {
                found.push(entity);
            }
        }
        let words: Vec<(Key, f32)> = prefix.split(' ').map(|word| (Counted::Word.key(word), 1.0)).collect();
        let mut by_words = best(vec![(stored.weighted(&words, POSTINGS_BUDGET)?, count)], 0, filter)?;
        by_words.sort_by(by_score);
        by_words.retain(|entry| !found.contains(&entry.0));
        Ok(found.into_iter().chain(by_words.into_iter().map(|entry| entry.0)).take(count).collect())
    }
}

impl Excerpt {
    /// Its entities, read as in the whole graph, on the right side.
    pub fn describe(&self) -> Result<Description> {
        let (nothing, selection) = (Graph::from_iter([]), Selection::default());
        let requests = [Request::of(&nothing, &selection), self.request(&selection)];
        Description::new(requests, &[], &[], JobKind::Query(self.whole.clone()))
    }
}
