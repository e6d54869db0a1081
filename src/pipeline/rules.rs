//! The user's settings, in the matcher's terms.

use super::Orientation;
use super::job::Job;
use crate::compare::signal::Signals;
use crate::links::binding::Binder;
use crate::records::{Bond, Description, LEFT, Pair, RIGHT, SIDES, Side, Step, View};
use crate::store::iri;
use crate::store::{Rows, minted};
use crate::{Error, Graph, Link, LinkSet, PropertySetting, Result, Selection, Settings};

/// The values and the neighbours that each entity has on one property.
struct Filled {
    values: Rows<u32>,
    neighbours: Rows<u32>,
}

pub(crate) struct Rules {
    pub signals: Signals,
    /// Each pair of properties that must match, as the user wrote it.
    must_match: Vec<(String, [Filled; 2])>,
}

impl Rules {
    pub fn new(description: &Description, settings: &Settings, orientation: Orientation) -> Result<Self> {
        let must_match = settings.must_match.iter().map(|(source, target)| {
            let [left, right] = orientation.turn([(source, "source"), (target, "target")]);
            Ok((
                format!("{source}={target}"),
                [Filled::of(&description.sides[LEFT], left)?, Filled::of(&description.sides[RIGHT], right)?],
            ))
        });
        Ok(Self { signals: Signals::without(&settings.without), must_match: must_match.collect::<Result<_>>()? })
    }

    /// Before anything is linked, any two neighbours may yet be, unless both graphs use their IRIs.
    pub fn allow(&self, description: &Description, pair: Pair) -> bool {
        let may_link = |neighbours: Pair| {
            SIDES.into_iter().all(|side| description.sides[side].is_candidate[neighbours[side] as usize])
        };
        self.broken_by(description, pair, may_link).is_none()
    }

    /// What a left and a right node of one graph have on the properties that must match. `None` if that is nothing.
    pub fn values_to_match(&self, node: u32) -> Option<Vec<&[u32]>> {
        let filled = self.must_match.iter().flat_map(|(_, filled)| filled);
        let values: Vec<&[u32]> = filled.flat_map(|filled| [&filled.values[node], &filled.neighbours[node]]).collect();
        values.iter().any(|values| !values.is_empty()).then_some(values)
    }

    /// The first rule whose properties both entities fill, with nothing in common.
    pub fn broken_by(&self, description: &Description, pair: Pair, is_link: impl Fn(Pair) -> bool) -> Option<&str> {
        let is_broken = |filled: &[Filled; 2]| {
            let [values, neighbours] = [
                SIDES.map(|side| &filled[side].values[pair[side]]),
                SIDES.map(|side| &filled[side].neighbours[pair[side]]),
            ];
            let is_filled = SIDES.into_iter().all(|side| values[side].len() + neighbours[side].len() > 0);
            let any = |[left, right]: [&[u32]; 2], test: &dyn Fn(u32, u32) -> bool| {
                left.iter().any(|&a| right.iter().any(|&b| test(a, b)))
            };
            is_filled
                && !any(values, &|a, b| a == b || description.lexicon.form(a).is_same_date(description.lexicon.form(b)))
                && !any(neighbours, &|a, b| {
                    description.identical.binary_search_by_key(&(b, a), |pair| (pair[RIGHT], pair[LEFT])).is_ok()
                        || is_link([a, b])
                })
        };
        self.must_match.iter().find(|(_, filled)| is_broken(filled)).map(|(rule, _)| rule.as_str())
    }
}

impl Filled {
    /// `property` is an IRI, its last part, or a path as the summary shows it.
    fn of(side: &Side, (property, name): (&String, &'static str)) -> Result<Self> {
        let called = side.paths_called(property).into_iter().map(|path| &side.paths[path as usize]);
        let routes = Vec::from_iter(called.map(|path| (&path.route.steps, path.view)));
        // A property that leads to parts stands for all that lies on them.
        let is_named = |path: &crate::records::Path| {
            let is_plain = matches!(path.view, View::Value | View::Forward | View::NeighbourName);
            let is_meant = |&(steps, view): &(&Vec<Step>, View)| {
                *steps == path.route.steps && (view == path.view || (view == View::Forward && is_plain))
            };
            let starts_so = path.route.steps.first().is_some_and(|first| minted::is_called(&first.property, property));
            routes.iter().any(is_meant) || (is_plain && starts_so && path.role != crate::records::Role::Constant)
        };
        let named: Vec<bool> = side.paths.iter().map(is_named).collect();
        if !named.contains(&true) {
            let known = side.paths.iter().filter(|path| matches!(path.view, View::Value | View::Forward));
            let known = known.map(|path| path.label());
            return Err(Error::unknown_among(PropertySetting::MustMatch, name, property, known));
        }
        let neighbours = Rows::build(side.len(), |node, row| {
            row.extend(side.edges[node].iter().filter(|edge| named[edge.path as usize]).map(|edge| edge.node))
        });
        let values = Rows::build(side.len(), |node, row| {
            row.extend(side.facts[node].iter().filter(|fact| named[fact.path as usize]).map(|fact| fact.value));
            // Two graphs call one taxon by different IRIs, so a neighbour also stands for its names and identifiers.
            let names = neighbours[node].iter().flat_map(|&neighbour| side.facts[neighbour].iter());
            row.extend(
                names
                    .filter(|fact| {
                        side.role(fact.path) <= crate::records::Role::Alias
                            || side.paths[fact.path as usize].view == View::Iri
                    })
                    .map(|fact| fact.value),
            );
        });
        Ok(Self { values, neighbours })
    }
}

/// The seeds, with the `owl:sameAs` and `owl:differentFrom` that the graphs state between their own entities.
pub(crate) fn known_links(graphs: [&Graph; 2], seeds: &LinkSet) -> LinkSet {
    let is_described =
        |side: usize, iri: &str| graphs[side].find_iri(iri).is_some_and(|id| !graphs[side].about(id).is_empty());
    let stated = |predicate: &str| -> Vec<Link> {
        let statements = SIDES.into_iter().flat_map(|side| {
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
        statements.map(|[source, target]| Link::given(source, target)).collect()
    };
    let mut known = LinkSet { links: stated(iri::SAME_AS), bans: stated(iri::DIFFERENT_FROM), ..LinkSet::default() };
    // The user's word stands above the data's.
    let seeded: std::collections::BTreeSet<_> = seeds.links.iter().map(Link::key).collect();
    known.bans.retain(|ban| !seeded.contains(&ban.key()));
    known.merge(seeds.clone());
    known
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
