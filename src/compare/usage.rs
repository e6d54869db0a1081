//! Whether two properties hold the same values in the instances that are linked.

use rustc_hash::FxHashMap;

use crate::matcher::Outcome;
use crate::records::{Description, Pair, SIDES, Sort, View};

/// A property says something of itself once this many linked instances use it.
const MIN_USES: usize = 5;
const MIN_AGREEMENT: f32 = 0.7;

#[derive(Default)]
pub(crate) struct Usage {
    /// For each side, how many linked instances use a property's node.
    uses: [FxHashMap<u32, usize>; 2],
    /// The pairs of properties whose values agree, sorted.
    pub agreeing: Vec<Pair>,
}

impl Usage {
    /// `agreements` are those of pairs of paths, in these `links`.
    pub fn new(description: &Description, links: &[Pair], agreements: impl Iterator<Item = (Pair, f32)>) -> Self {
        // For each side and path, the node of the one property that it consists of.
        let properties = description.sides.each_ref().map(|side| {
            let property = |path: &crate::records::Path| match (path.route.direct(), path.view) {
                (Some(property), View::Value | View::Forward) => {
                    side.find(property).filter(|&node| side.sorts[node as usize] == Sort::Property)
                }
                _ => None,
            };
            side.paths.iter().map(property).collect::<Vec<_>>()
        });
        let uses = SIDES.map(|at| {
            let (side, mut uses) = (&description.sides[at], FxHashMap::default());
            for node in links.iter().map(|link| link[at]) {
                let paths =
                    side.facts[node].iter().map(|fact| fact.path).chain(side.edges[node].iter().map(|edge| edge.path));
                let mut used: Vec<u32> = paths.filter_map(|path| properties[at][path as usize]).collect();
                used.dedup();
                used.into_iter().for_each(|property| *uses.entry(property).or_default() += 1);
            }
            uses
        });
        let pair_of =
            |(paths, _): (Pair, f32)| Some([properties[0][paths[0] as usize]?, properties[1][paths[1] as usize]?]);
        let mut agreeing: Vec<Pair> = agreements.filter(|pair| pair.1 >= MIN_AGREEMENT).filter_map(pair_of).collect();
        agreeing.sort_unstable();
        Self { uses, agreeing }
    }

    pub(super) fn outcome(&self, pair: Pair) -> Outcome {
        let are_used =
            SIDES.into_iter().all(|side| self.uses[side].get(&pair[side]).is_some_and(|&uses| uses >= MIN_USES));
        if are_used { Outcome::level(u8::from(self.agreeing.binary_search(&pair).is_err())) } else { Outcome::MISSING }
    }
}
