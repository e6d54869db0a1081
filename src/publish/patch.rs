//! The triples to insert and to delete, so that a graph holds today's links in place of the earlier ones.

use std::collections::HashSet;
use std::fmt::Write as _;

use oxrdf::{NamedNodeRef, Term, TermRef, Triple};

use crate::links::relation::Relation;
use crate::links::statements::{describes_link, description_iri};
use crate::pipeline::given::fates;
use crate::store::iri::{self, BROAD_MATCH, NARROW_MATCH};
use crate::{Graph, Link, LinkSet, Linking, Publication};

/// Virtuoso compiles each operation, and refuses one with a few thousand triples.
const TRIPLES_PER_OPERATION: usize = 500;

/// A change to one graph.
#[derive(Debug, Clone, Default)]
pub struct Patch {
    /// The IRI of the graph, or `None` for the default graph.
    pub graph: Option<String>,
    /// The triples to add.
    pub insertions: Vec<Triple>,
    /// The triples to take out.
    pub deletions: Vec<Triple>,
}

fn triple(graph: &Graph, ids: [u32; 3]) -> Option<Triple> {
    let [subject, predicate, object] = ids.map(|id| match graph.term(id) {
        TermRef::NamedNode(node) => Term::from(NamedNodeRef::new_unchecked(&iri::repair(node.as_str())).into_owned()),
        term => term.into_owned(),
    });
    Triple::from_terms(subject, predicate, object).ok()
}

/// The triples by which we have described a link in a graph. What others have added to them is not among these.
fn description(graph: &Graph, link: &Triple) -> Vec<Triple> {
    let about = graph.find_iri(description_iri(link).as_str()).map_or(&[][..], |id| graph.about(id));
    about.iter().filter(|ids| describes_link(graph.text(ids[1]))).filter_map(|&ids| triple(graph, ids)).collect()
}

impl Linking {
    /// What turns the graph `published` into one with these `links`, which are this run's.
    ///
    /// It deletes only links between the entities that this run was asked about, or that are gone from its graphs. Links with
    /// other datasets and all other triples stay. A link that stays keeps its description, and so its date, unless a person has
    /// decided it since.
    pub fn patch(&self, published: &Graph, links: &LinkSet, predicate: &str, publication: &Publication) -> Patch {
        let stated = LinkSet::stated_in(published, predicate);
        let fates = fates(self.graphs(), &self.settings, &stated);
        let has_hierarchy = !links.broader.is_empty() || !links.narrower.is_empty();
        let is_link = |property: &str| {
            property == predicate
                || [iri::EQUIVALENT_CLASS, iri::EQUIVALENT_PROPERTY].contains(&property)
                || (!links.concepts.is_empty() && property == iri::EXACT_MATCH)
                || (has_hierarchy && [BROAD_MATCH, NARROW_MATCH].contains(&property))
                || (self.update.is_some() && Relation::of_predicate(property) == Relation::Same)
        };
        let wanted = Vec::from_iter(links.triples(predicate, publication.date.as_deref()));
        let ends = |link: &Triple| [link.subject.to_string(), link.object.to_string()];
        let wanted_ends: HashSet<_> = wanted.iter().map(|(link, _)| ends(link)).collect();
        let mut patch = Patch { graph: publication.graph.clone(), ..Patch::default() };
        let (mut present, mut theirs) = (HashSet::new(), HashSet::new());
        let between_iris = published.triples().iter().filter(|ids| ids.iter().all(|id| published.iris().contains(id)));
        for &ids in between_iris.filter(|ids| is_link(published.text(ids[1]))) {
            let Some(link) = triple(published, ids) else { continue };
            let [subject, object] = ends(&link);
            let earlier = fates.of(&Link::stated(published.text(ids[0]), published.text(ids[2])));
            let is_ours = !earlier.is_foreign() && (earlier.today().is_none() || self.weighed_pair(&earlier).is_some());
            // Identity holds both ways, so a link may stay as it was written.
            match [[subject.clone(), object.clone()], [object, subject]]
                .into_iter()
                .find(|ends| wanted_ends.contains(ends))
            {
                Some(ends) if earlier.is_foreign() => _ = theirs.insert(ends),
                Some(ends) => _ = present.insert(ends),
                None if is_ours => patch.deletions.extend(description(published, &link).into_iter().chain([link])),
                None => {}
            }
        }
        for (link, new) in wanted.into_iter().filter(|(link, _)| !theirs.contains(&ends(link))) {
            let old = description(published, &link);
            let justification = |triples: &[Triple]| {
                triples.iter().find(|own| own.predicate.as_str().ends_with("justification")).cloned()
            };
            let (is_present, is_stated) = (present.contains(&ends(&link)), has(published, &link));
            if !new.is_empty() && justification(&old) != justification(&new) && (is_stated || !is_present) {
                patch.deletions.extend(old.iter().filter(|own| !new.contains(own)).cloned());
                patch.insertions.extend(new.into_iter().filter(|own| !old.contains(own)));
            }
            patch.insertions.extend((!is_present).then_some(link));
        }
        patch
    }
}

pub(super) fn has(graph: &Graph, triple: &Triple) -> bool {
    let Some(subject) = graph.find(triple.subject.as_ref().into()) else { return false };
    graph
        .objects(subject, graph.find_iri(triple.predicate.as_str()))
        .any(|object| graph.term(object) == triple.object.as_ref())
}

impl Patch {
    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.insertions.is_empty() && self.deletions.is_empty()
    }

    /// The operations of SPARQL Update. Insertions come first, so that stopping halfway loses no link.
    pub(super) fn operations(&self) -> Vec<String> {
        let operation = |verb: &str, triples: &[Triple]| {
            let lines = triples.iter().fold(String::new(), |mut lines, triple| {
                let _ = writeln!(lines, "  {triple} .");
                lines
            });
            match &self.graph {
                Some(graph) => format!("{verb} DATA {{ GRAPH <{}> {{\n{lines}}} }}", iri::repair(graph)),
                None => format!("{verb} DATA {{\n{lines}}}"),
            }
        };
        let insertions = self.insertions.chunks(TRIPLES_PER_OPERATION).map(|triples| operation("INSERT", triples));
        insertions
            .chain(self.deletions.chunks(TRIPLES_PER_OPERATION).map(|triples| operation("DELETE", triples)))
            .collect()
    }

    /// As one request of SPARQL Update.
    pub fn to_update(&self) -> String {
        if self.is_empty() { "# Nothing has changed.\n".into() } else { self.operations().join(" ;\n") + "\n" }
    }

    /// The patch that takes this one back.
    pub(super) fn reversed(&self) -> Self {
        Self { graph: self.graph.clone(), insertions: self.deletions.clone(), deletions: self.insertions.clone() }
    }
}
