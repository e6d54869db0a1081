//! Whether a pool found what linking its graphs in pairs would.
//!
//! A search for duplicates has no language model, and takes records with only a name for namesakes. So on some data it
//! finds far less. A few of the pool's graphs are linked in pairs, and the two results are compared.

use rustc_hash::FxHashSet;

use super::Linking;
use super::ranking::SURE;
use crate::Result;
use crate::records::{SIDES, Side};
use crate::resolve::clusters::Clusters;

/// The trial links at least this many pairs of graphs, and goes on until it has seen this many links.
const MIN_RUNS: usize = 2;
const ENOUGH_LINKS: usize = 500;
/// Agreement in fewer links shows nothing about the graphs that were not tried.
const MIN_AGREED: usize = 100;
/// The results may differ in this share of the links, which is .005 of F1.
const MAX_DIFFERENCE: f32 = 0.01;

/// `pooled` is the search in the union of the `graphs`. `link` links two of them, by their places in that list.
pub(super) fn passes(pooled: &Linking, graphs: &[&Side], link: impl Fn([usize; 2]) -> Result<Linking>) -> Result<bool> {
    let union = pooled.sides()[0];
    let clusters = Clusters::of(union.len(), pooled.joins().into_iter().map(|join| join.0));
    let cluster_of = |node: u32| clusters.members(node)[0];
    let in_union = |graph: &&Side| graph.candidates().filter_map(|node| union.find(graph.iri(node))).collect();
    let nodes: Vec<FxHashSet<u32>> = graphs.iter().map(in_union).collect();

    let (mut agreed, mut differing) = (0, 0);
    for (runs, [a, b]) in (1..).zip(most_doubtful_first(&nodes, &clusters)) {
        let linking = link([a, b])?;
        let (sides, mut confirmed) = (&linking.job.description.sides, FxHashSet::default());
        for (pair, confidence) in linking.pairs() {
            match SIDES.map(|side| union.find(sides[side].iri(pair[side])).map(cluster_of)) {
                [Some(left), Some(right)] if left == right => _ = confirmed.insert(left),
                _ => differing += usize::from(confidence >= SURE),
            }
        }
        // An IRI that both graphs have needs no link.
        let [of_a, of_b] = [[a, b], [b, a]]
            .map(|[own, other]| FxHashSet::from_iter(nodes[own].difference(&nodes[other]).copied().map(cluster_of)));
        differing += of_a.intersection(&of_b).filter(|cluster| !confirmed.contains(cluster)).count();
        agreed += confirmed.len();
        if runs >= MIN_RUNS && agreed + differing >= ENOUGH_LINKS {
            break;
        }
    }
    Ok(agreed >= MIN_AGREED && differing as f32 <= MAX_DIFFERENCE * (agreed + differing) as f32)
}

/// The graphs two by two. The one with the fewest partners for each entity goes with the one that has the most.
fn most_doubtful_first(nodes: &[FxHashSet<u32>], clusters: &Clusters) -> Vec<[usize; 2]> {
    let partners = |own: &FxHashSet<u32>| {
        let partners: usize = own.iter().map(|&node| clusters.members(node).len() - 1).sum();
        partners as f64 / own.len().max(1) as f64
    };
    // The first entity breaks a tie, so that the order of the graphs does not.
    let mut ranked = Vec::from_iter(nodes.iter().zip(0..).map(|(own, graph)| (partners(own), own.iter().min(), graph)));
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    ranked.iter().zip(ranked.iter().rev()).take(nodes.len() / 2).map(|(few, many)| [few.2, many.2]).collect()
}
