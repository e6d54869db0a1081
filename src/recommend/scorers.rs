//! How likely two people are to write together.

use super::network::Network;
use crate::best::keep_best;
use crate::records::LEFT;
use crate::search::{Entry, merge_terms};

/// A walk goes on from this many people at each step.
const FRONTIER: usize = 60;

/// How suggestions are ranked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, strum::EnumIter, strum::EnumMessage, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Scorer {
    /// Shared collaborators, topics and track record, weighed by what predicted the graphs' own last years
    #[default]
    Blend,
    /// Shared collaborators alone
    AdamicAdar,
    /// Matrix factorisation that starts from TransE embeddings of authors, works and topics
    Transe,
    /// A graph neural network with attention over authors, works and topics
    Gnn,
}

pub(super) const FEATURES: usize = 8;
/// The weights where the graphs have too few years to learn from. The last is the intercept.
pub(super) const PRIOR: [f32; FEATURES] = [0.5, 0.5, 0.5, 3.0, 0.5, 1.0, 0.5, -9.0];
pub(super) const ADAMIC_ADAR: [f32; FEATURES] = [1.0, 0.0, 0.0, 0.0, 1e-5, 0.0, 0.0, 0.0];

/// One step of a random walk along the ties.
fn step(network: &Network, from: &[Entry]) -> Vec<Entry> {
    let mut frontier = from.to_vec();
    keep_best(&mut frontier, FRONTIER);
    let mut reached = Vec::new();
    for (person, share) in frontier {
        let total: f32 = network.ties[person].iter().map(|tie| tie.1).sum();
        reached.extend(network.ties[person].iter().map(|&(other, strength)| (other, share * strength / total)));
    }
    merge_terms(&mut reached, |a, b| a + b);
    reached
}

/// Each co-author of a co-author, with the co-author between them and the weight that Adamic and Adar give that one.
pub(super) fn paths(network: &Network, person: u32) -> impl Iterator<Item = (u32, u32, f32)> {
    network.ties[person].iter().flat_map(|&(between, _)| {
        let weight = (network.ties[between].len().max(2) as f32).ln().recip();
        network.ties[between].iter().take(2000).map(move |&(other, _)| (other, between, weight))
    })
}

/// The features of those who are near `person` in the network, and of the `further` people, as far as `is_open` allows.
pub(super) fn features(
    network: &Network,
    person: u32,
    further: impl Iterator<Item = u32>,
    is_open: impl Fn(u32) -> bool,
    scratch: &mut [Entry],
) -> Vec<(u32, [f32; FEATURES])> {
    let mut shared: Vec<Entry> = paths(network, person).map(|(other, _, weight)| (other, weight)).collect();
    merge_terms(&mut shared, |a, b| a + b);
    let two_steps = step(network, &step(network, &[(person, 1.0)]));
    let three_steps = step(network, &two_steps);
    let mut far = three_steps.clone();
    keep_best(&mut far, 4 * FRONTIER);
    let mut others: Vec<u32> = shared.iter().chain(&far).map(|entry| entry.0).chain(further).collect();
    others.sort_unstable();
    others.dedup();
    others.retain(|&other| is_open(other));
    let topics = network.topics.cosines(scratch, LEFT, person, &others);
    let features = |(other, topic): (u32, f32)| {
        let of =
            |entries: &[Entry]| entries.binary_search_by_key(&other, |entry| entry.0).map_or(0.0, |at| entries[at].1);
        let [works, last] = network.activity[other as usize];
        let walks = [(300.0 * of(&two_steps)).ln_1p(), (300.0 * of(&three_steps)).ln_1p()];
        (
            other,
            [
                of(&shared).ln_1p(),
                walks[0],
                walks[1],
                topic,
                works.ln_1p(),
                last,
                (network.ties[other].len() as f32).ln_1p() / 4.0,
                1.0,
            ],
        )
    };
    others.into_iter().zip(topics).map(features).collect()
}
