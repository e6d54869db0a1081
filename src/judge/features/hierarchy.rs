//! What a link would do to the two hierarchies.

use super::{Features, Topic};
use crate::judge::lineages::Lineages;
use crate::pair::{LEFT, Pair, RIGHT, SIDES};

/// Of an entity's other partners, only so many are read.
const MAX_PARTNERS: usize = 8;

impl Features {
    pub(super) fn of_hierarchy(&mut self, lineages: Option<&Lineages>, pair: Pair) {
        self.topic = Topic::Hierarchy;
        let mut put = |name: &'static str, feature: &dyn Fn(&Lineages) -> Option<f32>| {
            self.put(name, lineages.and_then(feature));
        };
        let sum = |count: &dyn Fn(usize) -> usize| Some((count(LEFT) + count(RIGHT)) as f32);
        put("ancestors_shared", &|lineages| {
            sum(&|side| lineages.above(pair, side).filter(|own| own.is_above_other).count())
        });
        put("ancestors_not_shared", &|lineages| {
            sum(&|side| lineages.above(pair, side).filter(|own| !own.is_above_other).count())
        });
        put("nearest_ancestors_shared", &|lineages| {
            let nearest = SIDES.into_iter().filter_map(|side| lineages.above(pair, side).next());
            nearest.map(|own| if own.is_above_other { 1.0 } else { -1.0 }).reduce(|a, b| a + b)
        });
        put("ancestors_turned_round", &|lineages| {
            sum(&|side| lineages.above(pair, side).filter(|own| own.is_below_other).count())
        });
        // A second partner of one end would become one term with the other end.
        let merged = |lineages: &Lineages, test: &dyn Fn(usize, [u32; 2]) -> bool| {
            let merged = SIDES.into_iter().flat_map(|side| {
                let others = lineages.partners[1 - side][pair[1 - side]].iter().take(MAX_PARTNERS);
                others.filter(move |&&other| other != pair[side]).map(move |&other| test(side, [pair[side], other]))
            });
            merged.reduce(|a, b| a || b).map(f32::from)
        };
        put("merges_unrelated", &|lineages| merged(lineages, &|side, nodes| !lineages.are_related(side, nodes)));
        put("merges_with_ancestor", &|lineages| {
            merged(lineages, &|side, [own, other]| lineages.ancestors[side][own].contains(&other))
        });
        put("merges_with_descendant", &|lineages| {
            merged(lineages, &|side, [own, other]| lineages.ancestors[side][other].contains(&own))
        });
    }
}

/// Where the partner of one end's ancestor lies, as seen from the other end.
struct Placed {
    is_above_other: bool,
    is_below_other: bool,
}

impl Lineages {
    /// The linked ancestors of the pair's end on this `side`, nearest first.
    fn above(&self, pair: Pair, side: usize) -> impl Iterator<Item = Placed> {
        let (other, there) = (pair[1 - side], &self.ancestors[1 - side]);
        let partners =
            self.ancestors[side][pair[side]].iter().filter_map(move |&above| self.partners[side][above].first());
        partners.map(move |&partner| Placed {
            is_above_other: there[other].contains(&partner),
            is_below_other: there[partner].contains(&other),
        })
    }
}
