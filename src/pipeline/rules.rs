//! The user's settings, in the matcher's terms.

use super::Orientation;
use super::keys::BoundKey;
use crate::records::{Description, LEFT, Pair, RIGHT, SIDES, Side, Step, View};
use crate::signal::Signals;
use crate::store::{Rows, minted};
use crate::{Error, PropertySetting, Result, Settings};

/// The values and the neighbours that each entity has on one property.
struct Filled {
    values: Rows<u32>,
    neighbours: Rows<u32>,
}

pub(crate) struct Rules {
    pub signals: Signals,
    /// Each pair of properties that must match, as the user wrote it.
    must_match: Vec<(String, [Filled; 2])>,
    pub keys: Vec<BoundKey>,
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
        let keys = settings.hints.keys.iter().map(|key| BoundKey::new(description, orientation, key));
        Ok(Self {
            signals: Signals::without(&settings.without),
            must_match: must_match.collect::<Result<_>>()?,
            keys: keys.collect::<Result<_>>()?,
        })
    }

    /// The pairs that are equal in some key, and break no rule.
    pub fn links_by_keys(&self, description: &Description) -> Result<Vec<Pair>> {
        let links: Vec<Vec<Pair>> = self.keys.iter().map(|key| key.links(description)).collect::<Result<_>>()?;
        Ok(links.into_iter().flatten().filter(|&pair| self.allow(description, pair)).collect())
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
                && !any(values, &|a, b| description.lexicon.agree([a, b]))
                && !any(neighbours, &|a, b| {
                    description.identical.binary_search_by_key(&(b, a), |pair| (pair[RIGHT], pair[LEFT])).is_ok()
                        || is_link([a, b])
                })
        };
        let rule = self.must_match.iter().find(|(_, filled)| is_broken(filled)).map(|(rule, _)| rule.as_str());
        rule.or_else(|| self.keys.iter().find(|key| key.differs(pair)).map(|key| key.text.as_str()))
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
