//! The properties that links show to say the same, for the summary, the cards and fusing.

use std::sync::Arc;

use serde::Serialize;

use super::Orientation;
use crate::compare::linked::Linked;
use crate::compare::pairing::Schemas;
use crate::compare::relations::{Edges, Relations};
use crate::compare::words::Glossary;
use crate::records::{Copies, Description, Pair, SIDES, View};
use crate::signal::Signals;

/// Two properties are listed from this agreement up, if that is well above chance.
const MIN_AGREEMENT: f32 = 0.3;

/// Two properties that say the same thing.
#[derive(Debug, Clone, Serialize)]
pub struct PropertyPair {
    /// The source's property path, by its last parts.
    pub source: String,
    /// The target's property path.
    pub target: String,
    /// The source's and the target's IRIs, where each path is one property.
    pub iris: Option<[String; 2]>,
    /// How far they agree, from 0 to 1, in the links that fill both.
    pub agreement: f32,
    /// The share of the links that fill both.
    pub coverage: f32,
}

/// A left and a right path, with the agreement and the coverage of a [`PropertyPair`].
#[derive(Debug, Clone, Copy)]
pub(crate) struct PathPair {
    pub paths: [u32; 2],
    pub agreement: f32,
    coverage: f32,
}

/// Those that most links bear out come first.
pub(crate) fn path_pairs(
    description: &Description,
    glossary: Arc<Glossary>,
    edges: &Edges,
    links: &[Pair],
) -> Vec<PathPair> {
    let schemas = Schemas::new(description, glossary, &Copies::default(), Signals::without(&[]), true);
    let surveys =
        schemas.survey(description, links).into_iter().filter(|(_, survey)| survey.gain >= MIN_AGREEMENT / 2.0);
    let mut pairs: Vec<PathPair> = surveys
        .map(|(columns, survey)| PathPair {
            paths: schemas.pair_of(columns).map(|column| column.paths[0]),
            agreement: survey.agreement,
            coverage: survey.coverage,
        })
        .collect();
    if description.has_edges() {
        let linked = Linked::new(description, links.iter().map(|&link| (link, 1.0)));
        let relations = Relations::learn(description, edges, &linked, links);
        pairs.extend(relations.rates.iter().map(|(&paths, rate)| PathPair {
            paths,
            agreement: (rate.agreed as f32 / rate.filled.max(1) as f32).min(1.0),
            coverage: rate.filled as f32 / relations.links as f32,
        }));
    }
    pairs.retain(|pair| pair.agreement >= MIN_AGREEMENT);
    pairs.sort_by(|a, b| (b.agreement * b.coverage).total_cmp(&(a.agreement * a.coverage)).then(a.paths.cmp(&b.paths)));
    pairs
}

pub(crate) fn property_pairs(
    description: &Description,
    orientation: Orientation,
    pairs: &[PathPair],
) -> Vec<PropertyPair> {
    let sides = orientation.turn(description.sides.each_ref());
    let describe = |pair: &PathPair| {
        let paths = SIDES.map(|side| &sides[side].paths[orientation.turn(pair.paths)[side] as usize]);
        let iri = |side: usize| match (paths[side].route.direct(), paths[side].view) {
            (Some(property), View::Value | View::Forward) => Some(property.to_owned()),
            _ => None,
        };
        let [source, target] = SIDES.map(|side| paths[side].label());
        // These only repeat a pair that is listed anyway.
        let is_echo =
            [View::Backward, View::NeighbourName].iter().any(|view| paths.iter().all(|path| path.view == *view));
        (!is_echo).then(|| PropertyPair {
            source,
            target,
            iris: iri(0).zip(iri(1)).map(Into::into),
            agreement: pair.agreement,
            coverage: pair.coverage,
        })
    };
    // A name's value and its label are two paths with one label.
    let mut seen = std::collections::BTreeSet::new();
    pairs
        .iter()
        .filter_map(describe)
        .filter(|pair| seen.insert((pair.source.clone(), pair.target.clone(), pair.iris.clone())))
        .collect()
}
