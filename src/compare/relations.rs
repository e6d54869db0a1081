//! Which relations of the two graphs say the same, and how far two entities agree or conflict in them.

use rustc_hash::FxHashMap;

use super::linked::Linked;
use crate::records::{Description, Edge, LEFT, Pair, RIGHT, on_both_sides};
use crate::search::merge_terms;
use crate::store::Rows;

/// Of an entity's edges, only this many are read: those to the least shared neighbours.
const MAX_EDGES: usize = 200;
/// This many links are learnt from.
const SAMPLE: usize = 6000;
/// The rate of two relations that have not agreed twice.
const UNKNOWN_RATE: f32 = 0.02;
/// Pointing to one outside IRI is no accident, whichever relations do it.
const OUTSIDE_IRI_RATE: f32 = 0.6;
/// Two relations that agree less often than this cannot be in conflict.
const MIN_CONFLICT_RATE: f32 = 0.3;
const RESIDUES: usize = 1024;

/// An edge, and one over the root of how many entities have it.
#[derive(Debug, Clone, Copy, Default)]
struct WeightedEdge {
    edge: Edge,
    rarity: f32,
}

/// Each entity's most telling edges, sorted by neighbour.
pub(crate) struct Edges([Rows<WeightedEdge>; 2]);

impl Edges {
    pub fn new(description: &Description) -> Self {
        Self(on_both_sides(|at| {
            let side = &description.sides[at];
            let mut counts: FxHashMap<Edge, u32> = FxHashMap::default();
            side.edges.items().iter().for_each(|&edge| *counts.entry(edge).or_default() += 1);
            if description.is_partition() {
                let paths = side.path_keys();
                for (&edge, count) in &mut counts {
                    *count = description.frequencies(side.edge_key(&paths, edge))[at].max(*count);
                }
            }
            Rows::build(side.len(), |node, row| {
                row.extend(
                    side.edges[node]
                        .iter()
                        .map(|&edge| WeightedEdge { edge, rarity: (counts[&edge] as f32).sqrt().recip() }),
                );
                if row.len() > MAX_EDGES {
                    row.sort_by(|a, b| b.rarity.total_cmp(&a.rarity));
                    row.truncate(MAX_EDGES);
                }
                row.sort_unstable_by_key(|weighted| (weighted.edge.node, weighted.edge.path));
            })
        }))
    }

    /// The edges of a left node as they would be on the right, sorted by their neighbour there.
    fn translate(&self, linked: &Linked, left: u32) -> Translation {
        let translated = self.0[LEFT][left].iter().flat_map(|&own| {
            linked.of(LEFT, own.edge.node).map(move |(link, probability)| Translated {
                own,
                neighbour: link[RIGHT],
                probability,
            })
        });
        let mut translated: Vec<Translated> = translated.collect();
        translated.sort_by_key(|edge| edge.neighbour);
        let mut residues = [false; RESIDUES];
        translated.iter().for_each(|edge| residues[edge.neighbour as usize % RESIDUES] = true);
        Translation { edges: translated, residues }
    }

    /// The pairs of edges that lead to linked neighbours, grouped by the right neighbour.
    fn shared<'a>(
        &'a self,
        translated: &'a Translation,
        right: u32,
    ) -> impl Iterator<Item = (&'a Translated, &'a WeightedEdge)> {
        let mut rest = &translated.edges[..];
        let may_be_shared = |other: &&WeightedEdge| translated.residues[other.edge.node as usize % RESIDUES];
        self.0[RIGHT][right].iter().filter(may_be_shared).flat_map(move |other| {
            rest = &rest[rest.partition_point(|own| own.neighbour < other.edge.node)..];
            rest.iter().take_while(move |own| own.neighbour == other.edge.node).map(move |own| (own, other))
        })
    }

    /// The pairs of edges that would be shared if the left entity and its neighbour swapped their partners.
    ///
    /// Two neighbours with each other's partners vouch for each other just as they would with their own. Without
    /// these edges, whichever way the first round paired them would become certain.
    fn shared_after_swap<'a>(
        &'a self,
        left: &'a Prepared,
        right: u32,
    ) -> impl Iterator<Item = (&'a Translated, &'a WeightedEdge)> {
        let may_swap = left.translation.residues[right as usize % RESIDUES] && !left.partners.contains(&right);
        let edges = if may_swap { &left.translation.edges[..] } else { &[] };
        let to_partner = self.0[RIGHT][right].iter().filter(|other| left.partners.contains(&other.edge.node));
        let to_rival = edges.iter().filter(move |own| own.neighbour == right);
        to_rival.flat_map(move |own| to_partner.clone().map(move |other| (own, other)))
    }

    /// For each node, its relations that can agree or conflict, sorted, with how far they can.
    ///
    /// A linked neighbour can. One with no link may only be a link not yet found, unless most of its kind have one.
    /// Then it half can, if it has text by which its partner would have been found.
    fn filled(&self, description: &Description, linked: &Linked, side: usize) -> Rows<(u32, f32)> {
        let mut shares = vec![[0.0_f32, 1.0]; description.sides[side].paths.len()];
        for WeightedEdge { edge, .. } in self.0[side].items() {
            let [with_link, all] = &mut shares[edge.path as usize];
            (*with_link, *all) = (*with_link + linked.probability(side, edge.node), *all + 1.0);
        }
        Rows::build(self.0[side].len(), |node, row| {
            for WeightedEdge { edge, .. } in &self.0[side][node] {
                let [with_link, all] = shares[edge.path as usize];
                let has_text = description.sides[side].texts(edge.node).next().is_some();
                let filled =
                    linked.probability(side, edge.node).max(if has_text { with_link / all - 0.5 } else { 0.0 });
                row.extend((filled > 0.0).then_some((edge.path, filled)));
            }
            merge_terms(row, f32::max);
        })
    }
}

struct Translation {
    edges: Vec<Translated>,
    /// Which remainders their neighbours' numbers leave. That rules out most other nodes without a search.
    residues: [bool; RESIDUES],
}

/// All of a left entity that is the same for each of its candidates.
pub(super) struct Prepared {
    translation: Translation,
    partners: Vec<u32>,
    /// Sorted by the right relation.
    expected: Vec<Expected>,
}

/// A right relation that should agree with one that the left entity fills.
struct Expected {
    paths: [u32; 2],
    filled: f32,
    cost: f32,
}

#[derive(Clone, Copy)]
struct Translated {
    own: WeightedEdge,
    neighbour: u32,
    probability: f32,
}

/// How often two relations agree among the links that fill both.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Rate {
    pub agreed: u32,
    pub filled: u32,
}

impl Rate {
    pub fn smoothed(self) -> f32 {
        (self.agreed as f32 / (self.filled + 2) as f32).min(1.0 - UNKNOWN_RATE)
    }
}

pub(crate) struct Relations {
    pub rates: FxHashMap<[u32; 2], Rate>,
    /// How many links that was learnt from.
    pub links: usize,
    /// For each node, see [`Edges::filled`].
    filled: [Rows<(u32, f32)>; 2],
    /// For each left relation, the right ones that should agree with it, and the cost if they do not.
    expected: Rows<(u32, f32)>,
    /// For each right node, whether it is an outside IRI that both graphs point to.
    is_outside: Vec<bool>,
}

/// What comparing the edges of two entities turns up.
#[derive(Default)]
pub(super) struct Findings {
    /// Each shared neighbour, once: the two edges, their rarity, and the rate at which their relations agree.
    pub shared: Vec<([Edge; 2], f32, f32)>,
    /// The relations that usually agree and here do not, with their costs.
    pub conflicts: Vec<([u32; 2], f32)>,
    /// Whether a neighbour is shared only after a swap, see [`Edges::shared_after_swap`].
    pub is_swap: bool,
}

impl Relations {
    pub fn learn(description: &Description, edges: &Edges, linked: &Linked, sure: &[Pair]) -> Self {
        let links: Vec<Pair> = sure.iter().copied().step_by(sure.len().div_ceil(SAMPLE).max(1)).collect();
        let filled = on_both_sides(|side| edges.filled(description, linked, side));
        let agreeing = Rows::build(links.len(), |link, row| {
            let [left, right] = links[link as usize];
            let translated = edges.translate(linked, left);
            row.extend(
                edges
                    .shared(&translated, right)
                    .filter(|(own, _)| own.probability > 0.5)
                    .map(|(own, other)| [own.own.edge.path, other.edge.path]),
            );
            row.sort_unstable();
            row.dedup();
        });
        let mut rates: FxHashMap<[u32; 2], Rate> = FxHashMap::default();
        agreeing.items().iter().for_each(|&paths| rates.entry(paths).or_default().agreed += 1);
        rates.retain(|_, rate| rate.agreed >= 2);
        for link in &links {
            let paths = |side: usize| filled[side][link[side]].iter().filter(|path| path.1 > 0.5).map(|path| path.0);
            for paths in paths(LEFT).flat_map(|left| paths(RIGHT).map(move |right| [left, right])) {
                rates.entry(paths).and_modify(|rate| rate.filled += 1);
            }
        }
        let mut paired: Vec<_> = rates
            .iter()
            .map(|(&paths, rate)| (paths, rate.smoothed()))
            .filter(|pair| pair.1 >= MIN_CONFLICT_RATE)
            .collect();
        paired.sort_unstable_by_key(|pair| pair.0);
        let expected = paired.iter().map(|&(paths, rate)| (paths[LEFT], (paths[RIGHT], -(-rate).ln_1p())));
        let right = &description.sides[RIGHT];
        let mut is_outside = vec![false; right.len()];
        for &[_, node] in &description.identical {
            is_outside[node as usize] = !right.is_described[node as usize];
        }
        Self {
            expected: Rows::group(description.sides[LEFT].paths.len(), expected),
            rates,
            links: links.len(),
            filled,
            is_outside,
        }
    }

    pub(super) fn can_compare(&self, side: usize, node: u32) -> bool {
        !self.filled[side][node].is_empty()
    }

    pub(super) fn prepare(&self, edges: &Edges, linked: &Linked, left: u32) -> Prepared {
        let expected = self.filled[LEFT][left].iter().flat_map(|&(own, filled)| {
            self.expected[own].iter().map(move |&(other, cost)| Expected { paths: [own, other], filled, cost })
        });
        let mut expected = Vec::from_iter(expected);
        expected.sort_unstable_by_key(|expected| (expected.paths[RIGHT], expected.paths[LEFT]));
        let partners = linked.of(LEFT, left).map(|(link, _)| link[RIGHT]).collect();
        Prepared { translation: edges.translate(linked, left), partners, expected }
    }

    pub(super) fn compare(&self, edges: &Edges, left: &Prepared, right: u32) -> Findings {
        let mut findings = Findings::default();
        let mut agreed: Vec<([u32; 2], f32)> = Vec::new();
        let swapped = edges.shared_after_swap(left, right).filter(|(own, other)| {
            let rate = self.rates.get(&[own.own.edge.path, other.edge.path]);
            rate.is_some_and(|rate| rate.smoothed() >= MIN_CONFLICT_RATE)
        });
        for (own, other) in edges.shared(&left.translation, right).chain(swapped) {
            findings.is_swap |= own.neighbour == right;
            let paths = [own.own.edge.path, other.edge.path];
            let unknown = if self.is_outside[other.edge.node as usize] { OUTSIDE_IRI_RATE } else { UNKNOWN_RATE };
            let rate = self.rates.get(&paths).map_or(unknown, |rate| rate.smoothed());
            agreed.extend((rate >= MIN_CONFLICT_RATE / 3.0).then_some((paths, own.probability)));
            let shared = ([own.own.edge, other.edge], own.own.rarity * other.rarity, rate * own.probability);
            match findings.shared.last_mut().filter(|last| last.0[RIGHT].node == other.edge.node) {
                Some(last) if last.1 * last.2 < shared.1 * shared.2 => *last = shared,
                Some(_) => {}
                None => findings.shared.push(shared),
            }
        }
        let open = |side: usize, (path, filled): (u32, f32)| {
            filled - agreed.iter().filter(|agreed| agreed.0[side] == path).map(|agreed| agreed.1).fold(0.0, f32::max)
        };
        let mut rest = &left.expected[..];
        for &other in &self.filled[RIGHT][right] {
            rest = &rest[rest.iter().take_while(|own| own.paths[RIGHT] < other.0).count()..];
            let mut worst = ([0; 2], 0.0);
            for own in rest.iter().take_while(|own| own.paths[RIGHT] == other.0) {
                let cost = own.cost * open(LEFT, (own.paths[LEFT], own.filled)).min(open(RIGHT, other));
                worst = if cost > worst.1 { (own.paths, cost) } else { worst };
            }
            findings.conflicts.extend((worst.1 > 0.0).then_some(worst));
        }
        findings
    }
}
