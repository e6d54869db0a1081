//! The links and bans that the user or the data gives.

use super::Orientation;
use super::earlier::Fates;
use super::job::Job;
use crate::links::binding::Binder;
use crate::records::{Bond, SIDES, Side};
use crate::store::{iri, minted};
use crate::{Graph, Link, LinkSet, Selection, Settings};

/// The seeds, with the `owl:sameAs` and `owl:differentFrom` that the graphs state between their own entities.
pub(crate) fn known_links(graphs: [&Graph; 2], seeds: &LinkSet, ignored: &[String]) -> LinkSet {
    let is_described =
        |side: usize, iri: &str| graphs[side].find_iri(iri).is_some_and(|id| !graphs[side].about(id).is_empty());
    let stated = |predicate: &str| -> Vec<Link> {
        let is_ignored = ignored.iter().any(|name| minted::is_called(predicate, name));
        let statements = SIDES.into_iter().filter(|_| !is_ignored).flat_map(|side| {
            let graph = graphs[side];
            let between_iris = graph.scan(predicate).filter(move |(subject, object)| {
                subject != object && graph.iris().contains(subject) && graph.iris().contains(object)
            });
            let pairs = between_iris
                .flat_map(move |(subject, object)| [[subject, object], [object, subject]])
                .map(move |ids| ids.map(|id| graph.text(id)));
            // An IRI that a graph only points to is not its entity.
            pairs.filter(move |[source, target]| is_described(0, source) && is_described(1, target))
        });
        statements.map(|[source, target]| Link::stated(source, target)).collect()
    };
    let mut known = LinkSet { links: stated(iri::SAME_AS), bans: stated(iri::DIFFERENT_FROM), ..LinkSet::default() };
    // The user's word stands above the data's.
    let seeded: std::collections::BTreeSet<_> = seeds.links.iter().map(Link::key).collect();
    known.bans.retain(|ban| !seeded.contains(&ban.key()));
    known.merge(seeds.clone());
    known
}

/// What has become of the ends of these `links`. An endpoint that answers a selection gives only a part of its graph.
pub(crate) fn fates<'a>(graphs: [&'a Graph; 2], settings: &Settings, links: &'a LinkSet) -> Fates<'a> {
    Fates::new(graphs, [&settings.source, &settings.target].map(|selection| selection.entities.is_none()), links)
}

/// The selection with its entities as the graph spells them.
pub(super) fn bound(selection: &Selection, graph: &Graph) -> Selection {
    let labels = Default::default();
    let binder = Binder::new(&[graph], &labels);
    let found =
        |names: &Vec<String>| names.iter().filter_map(|name| Some(binder.find(0, name)?.0.to_owned())).collect();
    Selection { entities: selection.entities.as_ref().map(found), ..selection.clone() }
}

/// Makes `known` the job's verdicts. Gives the links that are not between two entities of the graphs.
pub(crate) fn bind(job: &mut Job, orientation: Orientation, known: &LinkSet) -> Vec<Link> {
    let mut strays = Vec::new();
    for (link, is_link) in known.links.iter().map(|link| (link, true)).chain(known.bans.iter().map(|ban| (ban, false)))
    {
        let find = |source: &str, target: &str| orientation.find(&job.description, source, target);
        // Identity is symmetric, so a seed holds whichever way round it was written.
        match find(&link.source, &link.target).or_else(|| find(&link.target, &link.source)) {
            Some(pair) => job.set_verdict(pair, Some(is_link)),
            None => {
                let [left, right] = &job.description.sides;
                // Companions are decided with their owners, so a link between them links those.
                let owner = |side: &Side, iri: &str| {
                    side.node(side.find_part(iri).filter(|part| part.bond == Bond::Companion)?.owner)
                };
                let owners = |[a, b]: [&str; 2]| Some([owner(left, a)?, owner(right, b)?]);
                let [a, b] = orientation.turn([link.source.as_str(), &link.target]);
                let pair =
                    owners([a, b]).or_else(|| owners([b, a])).filter(|&pair| is_link && job.verdict(pair).is_none());
                pair.into_iter().for_each(|pair| job.set_verdict(pair, Some(true)));
                strays.extend(is_link.then(|| link.clone()));
            }
        }
    }
    strays
}
