//! Finds the entities that the links of an earlier run name, as the graphs have them today.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::successors::Successors;
use crate::links::binding::{Binder, is_local};
use crate::links::relation::Relation;
use crate::pair::SIDES;
use crate::store::{iri, minted};
use crate::{Error, Graph, Link, LinkSet, Result};

/// What has become of one end of a link.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Fate {
    /// The graph describes it under this IRI. That of a table's row changes with any edit of the table.
    Stays(String),
    /// It was replaced, merged or redirected, and this is its successor.
    Moved(String),
    Gone,
    /// It is of another dataset, or of a part of the graph that was not fetched.
    Foreign,
}

impl Fate {
    pub fn iri(&self) -> Option<&str> {
        match self {
            Self::Stays(iri) | Self::Moved(iri) => Some(iri),
            Self::Gone | Self::Foreign => None,
        }
    }
}

#[derive(Clone)]
pub(crate) struct EarlierLink {
    /// As its file has it, but with the source first.
    pub link: Link,
    pub fates: [Fate; 2],
}

impl EarlierLink {
    /// The link between the two entities that it stands for today.
    pub fn today(&self) -> Option<Link> {
        let [source, target] = self.fates.each_ref().map(Fate::iri);
        Some(Link { source: source?.into(), target: target?.into(), ..self.link })
    }

    pub fn is_foreign(&self) -> bool {
        self.fates.contains(&Fate::Foreign)
    }
}

/// What the IRIs of one dataset have in common: `http://x.org/person/` for `http://x.org/person/42/about`.
fn stem(name: &str) -> &str {
    if is_local(name) {
        return minted::PREFIX;
    }
    let host_end = name.find("://").and_then(|at| Some(at + 3 + name[at + 3..].find('/')?)).unwrap_or(0);
    let namespace = iri::split(name).0;
    let first_digit = namespace.get(host_end..).and_then(|path| path.find(|own: char| own.is_ascii_digit()));
    first_digit
        .map_or(namespace, |at| &namespace[..namespace[..host_end + at].rfind(['/', ':']).map_or(0, |end| end + 1)])
}

/// Tells what has become of the ends of links between two graphs.
pub(crate) struct Fates<'a> {
    graphs: [&'a Graph; 2],
    binder: Binder<'a>,
    successors: [Successors; 2],
    stems: [FxHashSet<&'a str>; 2],
    /// Whether each graph is whole. What a part of one lacks may still exist.
    are_whole: [bool; 2],
}

impl<'a> Fates<'a> {
    pub fn new(graphs: [&'a Graph; 2], are_whole: [bool; 2], links: &'a LinkSet) -> Self {
        let stems = |graph: &'a Graph| {
            graph.iris().filter(|&id| !graph.about(id).is_empty()).map(|id| stem(graph.text(id))).collect()
        };
        Self {
            graphs,
            binder: Binder::for_links(&graphs, links),
            successors: graphs.map(Successors::of),
            stems: graphs.map(stems),
            are_whole,
        }
    }

    fn of_end(&self, side: usize, name: &str) -> Fate {
        let graph = self.graphs[side];
        let found = self.binder.find(side, name).map(|found| found.0);
        let is_own = self.stems[side].contains(stem(name)) || !name.contains(':');
        // A graph cites the entities of others, and goes on citing its own after they were deleted.
        let is_described = |iri: &str| graph.find_iri(iri).is_some_and(|id| !graph.about(id).is_empty());
        match (self.successors[side].last(found.unwrap_or(name)), found) {
            (Some(successor), _) if is_own && is_described(successor) => Fate::Moved(successor.into()),
            (_, Some(iri)) if is_described(iri) => Fate::Stays(iri.into()),
            _ if is_own && self.are_whole[side] => Fate::Gone,
            _ => Fate::Foreign,
        }
    }

    pub fn of(&self, link: &Link) -> EarlierLink {
        let with_fates = |link: Link| EarlierLink {
            fates: SIDES.map(|side| self.of_end(side, [&link.source, &link.target][side])),
            link,
        };
        let fit = |found: &EarlierLink| {
            (
                found.fates.iter().filter_map(Fate::iri).count(),
                found.fates.iter().filter(|fate| **fate == Fate::Gone).count(),
            )
        };
        let straight = with_fates(link.clone());
        // Bare ids are in both tables, so only their order says which is which.
        if straight.today().is_some() || !(link.source.contains(':') || link.target.contains(':')) {
            return straight;
        }
        let turned = with_fates(Link { source: link.target.clone(), target: link.source.clone(), ..*link });
        if fit(&turned) > fit(&straight) { turned } else { straight }
    }

    /// # Errors
    /// If there are `links`, and none of them has both its ends in the graphs.
    pub fn of_all(&self, links: &[Link]) -> Result<Vec<EarlierLink>> {
        let mut all = Vec::from_iter(links.iter().map(|link| self.of(link)));
        all.sort_by_cached_key(|earlier| earlier.link.key());
        all.dedup_by_key(|earlier| earlier.link.key());
        let ours = Vec::from_iter(all.iter().filter(|earlier| !earlier.is_foreign()));
        match ours.first() {
            // That every entity is gone is less likely than a wrong file, and to go on would delete all the links.
            Some(first) if ours.len() > 1 && ours.iter().all(|earlier| earlier.today().is_none()) => {
                Err(none_binds(ours.len(), &first.link))
            }
            _ => Ok(all),
        }
    }
}

pub(crate) fn none_binds(count: usize, first: &Link) -> Error {
    Error::Input(format!(
        "none of the {count} earlier links is between entities of these graphs. The first is between {} and {}. \
         Check that they were made for these graphs, with the same base and id column",
        first.source, first.target
    ))
}

/// The graph without its own statements of these `links`. They are to be weighed, and so must not be believed.
pub(super) fn without_statements(graph: &Graph, links: &[Link]) -> Graph {
    let ends = |link: &Link| Some([graph.find_iri(&link.source)?, graph.find_iri(&link.target)?]);
    let pairs: BTreeSet<_> = links.iter().filter_map(ends).flat_map(|[a, b]| [[a, b], [b, a]]).collect();
    graph.filtered(|[subject, predicate, object]| {
        !pairs.contains(&[subject, object]) || Relation::of_predicate(graph.text(predicate)) != Relation::Same
    })
}
