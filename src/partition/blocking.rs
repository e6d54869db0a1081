//! The keys under which entities of two graphs meet. None is so common that its block would be large.

use super::{Chunk, Totals};
use crate::lookup::rarity;
use crate::records::{LEFT, RIGHT, Role, Side};
use crate::statistics::{Key, extended};

/// A key that more entities of one graph have is too common to meet under.
pub const MAX_BLOCK: u32 = 100;
/// A left entity takes its rarest keys, until it would meet about this many right ones.
const MEETINGS: u32 = 200;
/// Each two of this many of an entity's common keys, such as a name and a birthday, make a rarer one.
const COMBINED: usize = 5;

/// The keys of one entity.
pub struct BlockingKeys {
    /// Its place among the described IRIs.
    pub entity: usize,
    /// Equal records have one hash. They are one thing, and no rivals.
    pub record: u64,
    /// With weights whose products, summed over the keys that two entities share, rank the candidates.
    pub keys: Vec<(u64, f32)>,
}

impl Chunk {
    /// The keys of each entity that can get a link.
    pub fn blocking_keys(&self, totals: &Totals, is_left: bool) -> Vec<BlockingKeys> {
        let (side, searched) = (self.side(), self.search_keys());
        let paths = side.path_keys();
        let of_entity = |&(entity, node): &(usize, u32)| BlockingKeys {
            entity,
            record: self.record(side, &paths, node),
            keys: chosen(&searched[node], totals, is_left),
        };
        self.entities.iter().map(of_entity).collect()
    }

    /// A hash of the facts and the edges, but for row numbers and timestamps. With no text, it is one of the IRI.
    fn record(&self, side: &Side, paths: &[Key], node: u32) -> u64 {
        if side.texts(node).next().is_none() {
            return extended(0, side.iri(node));
        }
        let facts = side.facts[node].iter().filter(|fact| side.role(fact.path) != Role::Bookkeeping);
        let facts =
            facts.map(|fact| extended(paths[fact.path as usize], self.description.lexicon.keys.get(fact.value)));
        let edges = side.edges[node].iter().map(|&edge| side.edge_key(paths, edge));
        facts.chain(edges).fold(0, u64::wrapping_add)
    }
}

fn chosen(keys: &[(Key, f32)], totals: &Totals, is_left: bool) -> Vec<(Key, f32)> {
    let weigh = |&(key, weight): &(Key, f32)| {
        let doc_freq = totals.doc_freq(key);
        (doc_freq, key, weight * rarity(doc_freq[LEFT] + doc_freq[RIGHT], 2 * totals.right_entities()))
    };
    let mut weighed = Vec::from_iter(keys.iter().map(weigh));
    let length = weighed.iter().map(|key| key.2 * key.2).sum::<f32>().sqrt();
    weighed.retain(|(doc_freq, ..)| !doc_freq.contains(&0));
    weighed.sort_unstable_by_key(|&(doc_freq, key, _)| (doc_freq[LEFT].max(doc_freq[RIGHT]), key));
    let (rare, common) = weighed.split_at(weighed.partition_point(|key| key.0.iter().all(|&count| count <= MAX_BLOCK)));

    let (mut chosen, mut meetings) = (Vec::new(), 0);
    for &(doc_freq, key, weight) in rare {
        meetings += doc_freq[RIGHT];
        if is_left && meetings > MEETINGS {
            break;
        }
        chosen.push((key, weight / length));
    }
    let common = &common[..common.len().min(COMBINED)];
    for (at, &(_, first, weight)) in common.iter().enumerate() {
        let combined = |&(_, second, other): &(_, Key, f32)| {
            (extended(first, second.to_le_bytes()), weight.hypot(other) / length / (common.len() as f32 - 1.0).sqrt())
        };
        chosen.extend(common[at + 1..].iter().map(combined));
    }
    chosen
}
