//! Groups a graph's edges by their ties, and keeps the groups that could lead to parts.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::nodes::{Nodes, Purpose, Tie};
use crate::store::TermId;

/// A node that more triples point to is shared, and is not one thing's own.
const MAX_INCOMING: u8 = 16;
/// Of a large group, the parts of some owners are surveyed: about this many edges.
const SAMPLE: usize = 4000;

/// The edges of one tie.
pub(super) struct Group {
    pub tie: Tie,
    /// How many edges there are.
    pub edges: usize,
    /// The share of them whose part has no other edge of this tie.
    pub exclusive: f32,
    /// The owner and the part of some of the edges, sorted. An owner comes with all its parts.
    pub sample: Vec<[TermId; 2]>,
}

#[derive(Default)]
struct Counts {
    edges: usize,
    exclusive: usize,
    /// The edges whose far end could be a part at all.
    eligible: usize,
}

/// Calls `visit` with the tie, the owner and the part of each edge, once in each direction. Parts that a sample cuts short are left out.
pub(super) fn for_each_edge(nodes: &Nodes<'_>, mut visit: impl FnMut(Tie, TermId, TermId)) {
    for &[subject, property, object] in nodes.graph.triples() {
        if !nodes.graph.is_literal(object) && subject != object && nodes.purpose(property) != Purpose::Schema {
            for (is_inverse, owner, part) in [(false, subject, object), (true, object, subject)] {
                if nodes.is_complete(part) && (!is_inverse || nodes.may_point_to_owner(part)) {
                    visit(nodes.tie(property, is_inverse, part), owner, part);
                }
            }
        }
    }
}

/// The groups, sorted by tie, in which most far ends are nodes that `may_be_part`.
pub(super) fn groups(nodes: &Nodes<'_>, may_be_part: &(dyn Fn(TermId) -> bool + Sync)) -> Vec<Group> {
    let graph = nodes.graph;
    let is_few = |part: TermId| nodes.incoming[part as usize] <= MAX_INCOMING;
    // Only a node with several incoming triples can have two of one property.
    let has_several = |triple: &&[TermId; 3]| {
        !graph.is_literal(triple[2]) && nodes.incoming[triple[2] as usize] > 1 && is_few(triple[2])
    };
    let mut pointed_to: Vec<[TermId; 2]> =
        graph.triples().iter().filter(has_several).map(|&[_, property, object]| [object, property]).collect();
    pointed_to.par_sort_unstable();
    let shared: FxHashSet<[TermId; 2]> =
        pointed_to.windows(2).filter(|two| two[0] == two[1]).map(|two| two[0]).collect();
    drop(pointed_to);

    let mut counts: FxHashMap<Tie, Counts> = FxHashMap::default();
    for_each_edge(nodes, |tie, _, part| {
        let is_only_edge = if tie.is_inverse {
            graph.objects(part, Some(tie.property)).nth(1).is_none()
        } else {
            nodes.incoming[part as usize] == 1 || !shared.contains(&[part, tie.property])
        };
        let counts = counts.entry(tie).or_default();
        counts.edges += 1;
        counts.exclusive += usize::from(is_only_edge && is_few(part));
        counts.eligible += usize::from(may_be_part(part));
    });
    counts.retain(|tie, counts| {
        counts.eligible * 2 > counts.edges && (!tie.is_inverse || counts.exclusive * 2 > counts.edges)
    });

    let mut samples: FxHashMap<Tie, Vec<[TermId; 2]>> = FxHashMap::default();
    if !counts.is_empty() {
        for_each_edge(nodes, |tie, owner, part| {
            let Some(counts) = counts.get(&tie).filter(|_| may_be_part(part)) else { return };
            // The number of a blank node depends on the order of the triples, so it cannot decide what is sampled.
            let stride = if graph.is_blank(owner) { 1 } else { counts.edges.div_ceil(SAMPLE) as u32 };
            if (owner.wrapping_mul(0x9E37_79B1) >> 12).is_multiple_of(stride) {
                samples.entry(tie).or_default().push([owner, part]);
            }
        });
    }
    let group = |(tie, mut sample): (Tie, Vec<[TermId; 2]>)| {
        let Counts { edges, exclusive, .. } = counts[&tie];
        sample.sort_unstable();
        Group { tie, edges, exclusive: exclusive as f32 / edges as f32, sample }
    };
    let mut groups: Vec<Group> = samples.into_iter().map(group).collect();
    groups.sort_unstable_by_key(|group| group.tie);
    groups
}
