//! Which properties of the two graphs say the same thing, learnt from the sure links.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Partners;
use crate::describe::value::Form;
use crate::describe::{Description, LEFT, Pair, RIGHT, Role, SIDES};
use crate::store::Rows;

/// Of an entity's claims, only this many are read: the rarest.
const MAX_CLAIMS: usize = 200;
const SAMPLE: usize = 6000;
const MAX_RATE: f32 = 0.98;
/// The rate of a property pair that has not agreed twice.
const UNKNOWN_RATE: f32 = 0.02;
/// A shared identifier is no accident, whichever properties hold it.
const UNKNOWN_IDENTIFIER_RATE: f32 = 0.6;
/// Row numbers and timestamps count only where they agree on this share of the links.
const MIN_SUSPECT_RATE: f32 = 0.8;

/// Within one graph, a path is known to mean itself. It starts as if it had agreed in this many links.
const OWN_PATH_LINKS: u32 = 20;

/// A fact or an edge.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Claim {
    /// A value, or past the values a node.
    pub key: u32,
    pub path: u32,
    /// One over the root of how many entities make this claim.
    pub rarity: f32,
}

pub(crate) struct Claims {
    /// Sorted by key.
    pub of_node: [Rows<Claim>; 2],
    values: u32,
    /// For each key of the right side, whether it is an identifier or an outside IRI that both graphs point to.
    pub is_identifier: Vec<bool>,
}

impl Claims {
    pub fn new(description: &Description) -> Self {
        let values = description.lexicon.keys.len() as u32;
        let of_node = crate::describe::on_both_sides(|side| {
            let side = &description.sides[side];
            let claims = |node: u32| {
                let edges = side.edges[node].iter().map(move |edge| (values + edge.node, edge.path));
                side.facts[node].iter().map(|fact| (fact.value, fact.path)).chain(edges)
            };
            let mut counts: FxHashMap<(u32, u32), u32> = FxHashMap::default();
            (0..side.len() as u32).flat_map(claims).for_each(|claim| *counts.entry(claim).or_default() += 1);
            Rows::build(side.len(), |node, row| {
                row.extend(claims(node).map(|(key, path)| Claim {
                    key,
                    path,
                    rarity: (counts[&(key, path)] as f32).sqrt().recip(),
                }));
                if row.len() > MAX_CLAIMS {
                    row.sort_by(|a, b| b.rarity.total_cmp(&a.rarity));
                    row.truncate(MAX_CLAIMS);
                }
                row.sort_unstable_by_key(|claim| (claim.key, claim.path));
            })
        });
        let mut is_identifier: Vec<bool> =
            description.lexicon.forms.iter().map(|&form| form == Form::Identifier).collect();
        let right = &description.sides[RIGHT];
        is_identifier.resize(is_identifier.len() + right.len(), false);
        for &[_, node] in &description.identical {
            is_identifier[(values + node) as usize] = right.graph.about(right.nodes[node as usize]).is_empty();
        }
        Self { of_node, values, is_identifier }
    }

    pub fn share_identifiers(&self) -> bool {
        let identifiers = |side: usize| {
            self.of_node[side]
                .items()
                .iter()
                .map(|claim| claim.key)
                .filter(|&key| key < self.values && self.is_identifier[key as usize])
        };
        let left: rustc_hash::FxHashSet<u32> = identifiers(LEFT).collect();
        identifiers(RIGHT).any(|key| left.contains(&key))
    }

    pub fn node(&self, claim: &Claim) -> Option<u32> {
        claim.key.checked_sub(self.values)
    }

    /// The keys that a left claim has on the right, with their probabilities.
    pub fn translate<'a>(
        &'a self,
        claim: &Claim,
        partners: &'a Partners,
    ) -> impl Iterator<Item = (u32, f32)> + use<'a> {
        let node = self.node(claim);
        let linked = node
            .into_iter()
            .flat_map(|node| partners.of(LEFT, node))
            .map(|(pair, probability)| (self.values + pair[RIGHT], probability));
        node.is_none().then_some((claim.key, 1.0)).into_iter().chain(linked)
    }

    /// How far a claim fills its path: a neighbour that is not linked yet fills nothing.
    pub fn filling(&self, side: usize, claim: &Claim, partners: &Partners) -> f32 {
        self.node(claim).map_or(1.0, |node| partners.linked(side, node))
    }

    /// The paths of a pair's claims that agree.
    fn agreeing<'a>(&'a self, [left, right]: Pair, partners: &'a Partners) -> impl Iterator<Item = [u32; 2]> {
        let others = &self.of_node[RIGHT][right];
        self.of_node[LEFT][left].iter().flat_map(move |claim| {
            self.translate(claim, partners).filter(|&(_, probability)| probability > 0.5).flat_map(move |(key, _)| {
                let equal = others[others.partition_point(|other| other.key < key)..]
                    .iter()
                    .take_while(move |other| other.key == key);
                equal.map(move |other| [claim.path, other.path])
            })
        })
    }
}

/// How often two paths agree among the sure links that fill both.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Rate {
    pub agreed: u32,
    pub filled: u32,
}

impl Rate {
    pub fn smoothed(self) -> f32 {
        (self.agreed as f32 / (self.filled + 2) as f32).min(MAX_RATE)
    }
}

pub(crate) struct Schema {
    pub rates: FxHashMap<[u32; 2], Rate>,
    /// How many links it was learnt from.
    pub links: usize,
    is_suspect: [Vec<bool>; 2],
}

impl Schema {
    pub fn learn(description: &Description, claims: &Claims, partners: &Partners) -> Self {
        let links = partners.sure(description, SAMPLE);
        let agreeing = Rows::build(links.len(), |link, row| {
            row.extend(claims.agreeing(links[link as usize], partners));
            row.sort_unstable();
            row.dedup();
        });
        let mut rates: FxHashMap<[u32; 2], Rate> = FxHashMap::default();
        agreeing.items().iter().for_each(|&paths| rates.entry(paths).or_default().agreed += 1);
        rates.retain(|_, rate| rate.agreed >= 2);

        // For each path, a bit for each link that fills it.
        let filled = SIDES.map(|side| {
            let mut filled: FxHashMap<u32, Vec<u64>> = rates.keys().map(|paths| (paths[side], Vec::new())).collect();
            filled.values_mut().for_each(|bits| bits.resize(links.len().div_ceil(64), 0));
            for (link, pair) in links.iter().enumerate() {
                for claim in
                    claims.of_node[side][pair[side]].iter().filter(|claim| claims.filling(side, claim, partners) > 0.5)
                {
                    filled.get_mut(&claim.path).into_iter().for_each(|bits| bits[link / 64] |= 1 << (link % 64));
                }
            }
            filled
        });
        rates.par_iter_mut().for_each(|(paths, rate)| {
            rate.filled = filled[LEFT][&paths[LEFT]]
                .iter()
                .zip(&filled[RIGHT][&paths[RIGHT]])
                .map(|(a, b)| (a & b).count_ones())
                .sum();
        });
        if description.is_reflexive {
            let side = &description.sides[LEFT];
            for path in (0..side.paths.len() as u32).filter(|&path| side.role(path).is_text()) {
                let rate = rates.entry([path, path]).or_default();
                (rate.agreed, rate.filled) = (rate.agreed + OWN_PATH_LINKS, rate.filled + OWN_PATH_LINKS);
            }
        }
        let is_suspect =
            description.sides.each_ref().map(|side| side.paths.iter().map(|path| path.role == Role::Suspect).collect());
        let mut schema = Self { rates: FxHashMap::default(), links: links.len(), is_suspect };
        // No signal reads a suspect path before this admits it, so the links that bear it out were found without it.
        rates.retain(|&paths, rate| !schema.is_suspect(paths) || rate.smoothed() >= MIN_SUSPECT_RATE);
        schema.rates = rates;
        schema
    }

    pub fn is_suspect(&self, paths: [u32; 2]) -> bool {
        SIDES.into_iter().any(|side| self.is_suspect[side][paths[side] as usize])
    }

    pub fn rate(&self, paths: [u32; 2], is_identifier: impl FnOnce() -> bool) -> f32 {
        match self.rates.get(&paths) {
            Some(rate) => rate.smoothed(),
            None if self.is_suspect(paths) => 0.0,
            None if is_identifier() => UNKNOWN_IDENTIFIER_RATE,
            None => UNKNOWN_RATE,
        }
    }
}
