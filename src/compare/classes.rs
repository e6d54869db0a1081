//! Whether entities of these two classes are usually linked.

use rustc_hash::FxHashMap;

use super::{Column, Detail, Partners, Scorer, Signal};
use crate::describe::{Description, Kind, Pair, SIDES};
use crate::store::iri::local_name;

/// Each class pair starts with this many links.
const PSEUDO_LINKS: f32 = 0.5;

pub(crate) struct ClassPairs {
    of_pair: FxHashMap<[Kind; 2], f32>,
    of_class: [FxHashMap<Kind, f32>; 2],
}

impl ClassPairs {
    pub fn learn(description: &Description, partners: &Partners) -> Self {
        let mut links = Self { of_pair: FxHashMap::default(), of_class: Default::default() };
        for kinds in partners.sure(description, usize::MAX).into_iter().map(|pair| description.kinds(pair)) {
            *links.of_pair.entry(kinds).or_default() += 1.0;
            SIDES.into_iter().for_each(|side| *links.of_class[side].entry(kinds[side]).or_default() += 1.0);
        }
        links
    }

    /// The log of the share of each class's links that go to the other. One link is left out: it may be this pair.
    fn affinity(&self, kinds: [Kind; 2]) -> f32 {
        let others = |links: Option<&f32>| links.map_or(0.0, |links| links - 1.0) + PSEUDO_LINKS;
        SIDES
            .into_iter()
            .map(|side| (others(self.of_pair.get(&kinds)) / others(self.of_class[side].get(&kinds[side]))).ln() / 8.0)
            .sum()
    }
}

impl Signal for ClassPairs {
    fn columns(&self) -> Vec<Column> {
        vec![Column::new("classes", "", 4.0)]
    }

    fn scorer<'a>(&'a self, description: &'a Description) -> Scorer<'a> {
        let mut last = None;
        Box::new(move |left, rights, scores| {
            for (&right, score) in rights.iter().zip(scores) {
                let kinds = description.kinds([left, right]);
                last = last.filter(|&(known, _)| known == kinds).or_else(|| Some((kinds, self.affinity(kinds))));
                *score = last.map_or(0.0, |(_, affinity)| affinity);
            }
        })
    }

    fn details(&self, description: &Description, pair: Pair, _: usize) -> Vec<Detail> {
        let class =
            |side: usize| description.sides[side].kind_iri(description.kinds(pair)[side]).map_or("(none)", local_name);
        vec![Detail { sides: SIDES.map(|side| ("type".into(), class(side).into())), share: 1.0 }]
    }
}
