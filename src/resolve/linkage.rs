//! Average linkage: clusters join, likeliest first, by all the pairs between them.
//!
//! So members support each other and do not compete, and one bad pair is outvoted by the others.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::pair::Pair;
use crate::vectors::sigmoid;

/// What the evidence of several pairs gains in log-odds, for each factor of e in their number. It is below 1, as the
/// members of a cluster largely repeat each other.
pub(crate) const SUPPORT: f32 = 0.5;
/// Two clusters are judged on this many pairs at least, if they have as many. One that was not compared counts against.
const QUORUM: usize = 6;
/// Clusters with no likelier pair than this between them never join.
const NEGLIGIBLE: f32 = 0.02;

/// A compared pair.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Edge {
    pub pair: Pair,
    /// The probability that the two are the same thing, or twins.
    pub likeness: f32,
    /// The log-odds that they are no twins, which a conflict lowers.
    pub no_twins: f32,
}

impl Edge {
    /// [`Edge::no_twins`] where the likeness allows for twins already.
    pub const NO_CONFLICT: f32 = 20.0;
}

/// What no cluster may break.
pub(crate) struct Limits<'a> {
    /// Pairs that are one thing, with their confidences, likeliest first.
    pub given: &'a [(Pair, f32)],
    /// For a node that some pair is forbidden for, one that stands for all with the same forbidden partners.
    pub witness: &'a dyn Fn(u32) -> Option<u32>,
    pub is_forbidden: &'a dyn Fn(Pair) -> bool,
    pub max_size: usize,
    /// A join needs a confidence above this.
    pub threshold: f32,
    /// [`SUPPORT`], or 0 where each pair's likeness has taken the other pairs into account already.
    pub support: f32,
}

/// The pairs between two clusters.
#[derive(Clone, Copy)]
struct Between {
    count: u32,
    likeness: f32,
    no_twins: f32,
    /// How many of them have a decisive conflict, and the sum of `no_twins` over those.
    conflicts: (u32, f32),
    best: (f32, Pair),
}

impl Between {
    fn of(edge: &Edge) -> Self {
        Self {
            count: 1,
            likeness: edge.likeness,
            no_twins: edge.no_twins,
            conflicts: (u32::from(edge.no_twins < 0.0), edge.no_twins.min(0.0)),
            best: (edge.likeness * sigmoid(edge.no_twins), edge.pair),
        }
    }

    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.likeness += other.likeness;
        self.no_twins += other.no_twins;
        self.conflicts = (self.conflicts.0 + other.conflicts.0, self.conflicts.1 + other.conflicts.1);
        self.best = if other.best > self.best { other.best } else { self.best };
    }

    /// `possible` is the number of all pairs between the two, compared or not.
    fn confidence(self, possible: usize, support: f32) -> f32 {
        let count = self.count as f32;
        let mean = self.likeness / count.max(possible.min(QUORUM) as f32);
        let supported = if self.count == 1 { mean } else { mean * count.powf(support) };
        // A vague record conflicts with nothing, and must not outvote a conflict that half of the pairs have.
        let (voters, no_twins) =
            if 2 * self.conflicts.0 >= self.count { self.conflicts } else { (self.count, self.no_twins) };
        supported / (supported + (1.0 - mean).max(0.0)) * sigmoid(no_twins / voters as f32)
    }
}

/// A partition, and how it came about. A cluster's number is that of one of its members.
#[derive(Default, Clone)]
pub(crate) struct Linkage {
    pub cluster_of: Vec<u32>,
    pub members: Vec<Vec<u32>>,
    /// For each join, the likeliest pair between the two clusters, and the confidence.
    pub joins: Vec<(Pair, f32)>,
    /// For each edge, the confidence of the join that took it in, or that its two clusters have now.
    pub confidences: Vec<f32>,
    /// Pairs that are worth comparing, as their clusters might join but for the quorum.
    pub wanted: Vec<Pair>,
}

/// Two clusters that could join, after the bits of their confidence, which sort as it does.
type Offer = (u32, Pair);

fn offer([a, b]: Pair, confidence: f32, limits: &Limits<'_>) -> Option<Offer> {
    (confidence > limits.threshold).then(|| (confidence.to_bits(), [a.min(b), a.max(b)]))
}

struct Builder<'a> {
    limits: &'a Limits<'a>,
    linkage: Linkage,
    /// For each cluster, the others that it has pairs with, and the place of those in `betweens`.
    /// Some of the others may have been taken in since.
    neighbours: Vec<FxHashMap<u32, u32>>,
    betweens: Vec<Between>,
    witnesses: Vec<Vec<u32>>,
    /// Those of the single pairs, sorted, and the later ones. An offer may be out of date.
    first_offers: Vec<Offer>,
    queue: BinaryHeap<Offer>,
    /// For each cluster that was taken in: by which, in which join, and with what confidence.
    taken: Vec<(u32, usize, f32)>,
}

/// For each node, a number that it shares with those that likely edges lead to.
pub(crate) fn components(count: usize, pairs: impl Iterator<Item = Pair>) -> Vec<u32> {
    let mut parents: Vec<u32> = (0..count as u32).collect();
    let root = |parents: &mut [u32], mut node: u32| {
        while parents[node as usize] != node {
            parents[node as usize] = parents[parents[node as usize] as usize];
            node = parents[node as usize];
        }
        node
    };
    for pair in pairs {
        let [a, b] = pair.map(|node| root(&mut parents, node));
        parents[a as usize] = b;
    }
    (0..count as u32).map(|node| root(&mut parents, node)).collect()
}

impl Linkage {
    /// `edges` have each pair once.
    pub fn new(count: usize, edges: &[Edge], limits: &Limits<'_>) -> Self {
        let least = NEGLIGIBLE.min(limits.threshold);
        let likely =
            edges.iter().filter(|edge| edge.likeness > least && Between::of(edge).best.0 > least).map(|edge| edge.pair);
        let component = components(count, likely.chain(limits.given.iter().map(|link| link.0)));
        let within = edges.iter().filter(|edge| component[edge.pair[0] as usize] == component[edge.pair[1] as usize]);
        let mut builder = Builder::new(count, within, limits);
        for &(pair, confidence) in limits.given {
            builder.join(pair.map(|node| builder.linkage.cluster_of[node as usize]), pair, confidence);
        }
        while let Some((offered, clusters)) = builder.best_offer() {
            match builder.between(clusters) {
                Some((between, confidence)) if confidence.to_bits() == offered => {
                    builder.join(clusters, between.best.1, confidence)
                }
                _ => builder.offer(clusters),
            }
        }
        builder.linkage.confidences = edges.iter().map(|edge| builder.confidence_of(edge)).collect();
        builder.linkage.wanted = builder.wanted();
        builder.linkage
    }

    pub fn are_joined(&self, pair: Pair) -> bool {
        self.cluster_of[pair[0] as usize] == self.cluster_of[pair[1] as usize]
    }
}

impl<'a> Builder<'a> {
    fn new<'e>(count: usize, edges: impl Iterator<Item = &'e Edge> + Clone, limits: &'a Limits<'a>) -> Self {
        let mut degrees = vec![0; count];
        edges.clone().flat_map(|edge| edge.pair).for_each(|node| degrees[node as usize] += 1);
        let with_room = |degree: usize| FxHashMap::with_capacity_and_hasher(degree, Default::default());
        let (mut neighbours, mut first_offers) = (Vec::from_iter(degrees.into_iter().map(with_room)), Vec::new());
        let betweens = Vec::from_iter(edges.clone().map(Between::of));
        for ((place, edge), between) in (0..).zip(edges).zip(&betweens) {
            let [a, b] = edge.pair;
            neighbours[a as usize].insert(b, place);
            neighbours[b as usize].insert(a, place);
            first_offers.extend(offer(edge.pair, between.confidence(1, limits.support), limits));
        }
        first_offers.sort_unstable();
        let nodes = || 0..count as u32;
        Self {
            limits,
            linkage: Linkage {
                cluster_of: nodes().collect(),
                members: nodes().map(|node| vec![node]).collect(),
                ..Linkage::default()
            },
            neighbours,
            betweens,
            first_offers,
            witnesses: nodes().map(|node| Vec::from_iter((limits.witness)(node))).collect(),
            queue: BinaryHeap::new(),
            taken: nodes().map(|node| (node, usize::MAX, 0.0)).collect(),
        }
    }

    fn sizes(&self, clusters: Pair) -> [usize; 2] {
        clusters.map(|cluster| self.linkage.members[cluster as usize].len())
    }

    fn is_taken(&self, cluster: u32) -> bool {
        self.linkage.cluster_of[cluster as usize] != cluster
    }

    fn best_offer(&mut self) -> Option<Offer> {
        if self.first_offers.last() > self.queue.peek() { self.first_offers.pop() } else { self.queue.pop() }
    }

    fn between(&self, [a, b]: Pair) -> Option<(Between, f32)> {
        if self.is_taken(a) || self.is_taken(b) {
            return None;
        }
        let between = self.betweens[*self.neighbours[a as usize].get(&b)? as usize];
        Some((between, between.confidence(self.sizes([a, b]).iter().product(), self.limits.support)))
    }

    fn offer(&mut self, clusters: Pair) {
        self.queue.extend(self.between(clusters).and_then(|(_, confidence)| offer(clusters, confidence, self.limits)));
    }

    fn may_join(&self, [a, b]: Pair) -> bool {
        let is_forbidden =
            |&own: &u32| self.witnesses[b as usize].iter().any(|&other| (self.limits.is_forbidden)([own, other]));
        a != b
            && self.sizes([a, b]).iter().sum::<usize>() <= self.limits.max_size
            && !self.witnesses[a as usize].iter().any(is_forbidden)
    }

    /// Does nothing where that would break a limit.
    fn join(&mut self, mut clusters: Pair, pair: Pair, confidence: f32) {
        if !self.may_join(clusters) {
            return;
        }
        clusters.sort_by_key(|&cluster| self.linkage.members[cluster as usize].len());
        let [small, large] = clusters;
        let members = std::mem::take(&mut self.linkage.members[small as usize]);
        members.iter().for_each(|&node| self.linkage.cluster_of[node as usize] = large);
        self.linkage.members[large as usize].extend(members);
        for witness in std::mem::take(&mut self.witnesses[small as usize]) {
            if !self.witnesses[large as usize].contains(&witness) {
                self.witnesses[large as usize].push(witness);
            }
        }
        self.taken[small as usize] = (large, self.linkage.joins.len(), confidence);
        self.linkage.joins.push((pair, confidence));
        for (other, place) in std::mem::take(&mut self.neighbours[small as usize]) {
            if other == large || self.is_taken(other) {
                continue;
            }
            let known = *self.neighbours[large as usize].entry(other).or_insert(place);
            if known == place {
                self.neighbours[other as usize].insert(large, place);
            } else {
                let between = self.betweens[place as usize];
                self.betweens[known as usize].add(between);
            }
            self.offer([large, other]);
        }
    }

    fn confidence_of(&self, edge: &Edge) -> f32 {
        if !self.linkage.are_joined(edge.pair) {
            let clusters = edge.pair.map(|node| self.linkage.cluster_of[node as usize]);
            let confidence = self.between(clusters).map_or_else(|| Between::of(edge).best.0, |found| found.1);
            // Above the threshold, only a limit keeps them apart.
            return if confidence > self.limits.threshold { 0.0 } else { confidence };
        }
        let ([mut a, mut b], mut lowest) = (edge.pair, 1.0_f32);
        while a != b {
            let earlier = if self.taken[a as usize].1 < self.taken[b as usize].1 { &mut a } else { &mut b };
            let (by, _, confidence) = self.taken[*earlier as usize];
            (*earlier, lowest) = (by, lowest.min(confidence));
        }
        lowest
    }

    fn wanted(&self) -> Vec<Pair> {
        let mut wanted = Vec::new();
        for (a, neighbours) in (0..).zip(&self.neighbours) {
            for (&b, &place) in neighbours.iter().filter(|&(&b, _)| a < b && !self.is_taken(b)) {
                let between = self.betweens[place as usize];
                let [ones, others] = [a, b].map(|cluster| &self.linkage.members[cluster as usize]);
                let quorum = (ones.len() * others.len()).min(QUORUM);
                if (between.count as usize) < quorum
                    && between.confidence(0, self.limits.support) > self.limits.threshold / 2.0
                {
                    let mut random = fastrand::Rng::with_seed(u64::from(a) << 32 | u64::from(b));
                    let (first, second) = (random.usize(..ones.len()), random.usize(..others.len()));
                    // Steps along both lists, and shifts one of them each time that the pairs would repeat.
                    let period = (1..)
                        .map(|times| times * ones.len())
                        .find(|length| length % others.len() == 0 || *length > QUORUM)
                        .unwrap_or(1);
                    wanted.extend((0..quorum).map(|at| {
                        [ones[(first + at) % ones.len()], others[(second + at + at / period) % others.len()]]
                    }));
                }
            }
        }
        wanted
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;

    use super::*;

    const NODES: u32 = 9;

    fn linkage(edges: &[Edge], forbidden: Pair) -> Linkage {
        let is_forbidden = |[a, b]: Pair| [a, b] == forbidden || [b, a] == forbidden;
        Linkage::new(
            NODES as usize,
            edges,
            &Limits {
                given: &[],
                witness: &Some,
                is_forbidden: &is_forbidden,
                max_size: usize::MAX,
                threshold: 0.5,
                support: SUPPORT,
            },
        )
    }

    fn edges(likeness: impl FnMut(Pair) -> f32) -> Vec<Edge> {
        let pairs: Vec<Pair> = (0..NODES).flat_map(|b| (0..b).map(move |a| [a, b])).collect();
        pairs
            .iter()
            .zip(pairs.iter().copied().map(likeness))
            .map(|(&pair, likeness)| Edge { pair, likeness, no_twins: 9.0 })
            .collect()
    }

    #[test]
    fn one_bad_pair_welds_nothing_and_one_weak_pair_splits_nothing() {
        let found = linkage(
            &edges(|[a, b]| {
                if [a, b] == [0, 8] {
                    0.9
                } else if (a < 4) == (b < 4) && [a, b] != [1, 2] {
                    0.95
                } else {
                    0.01
                }
            }),
            [0, 0],
        );
        assert!(
            (0..NODES)
                .all(|node| found.are_joined([0, node]) == (node < 4) && found.are_joined([8, node]) == (node >= 4))
        );
    }

    #[test]
    fn it_equals_trying_every_two_clusters_at_each_step() {
        crate::testing::check(vec(0.15..1.0_f32, 36), |drawn| {
            let mut drawn = drawn.into_iter();
            let edges = edges(|_| drawn.next().unwrap().powi(2));
            let mut cluster_of: Vec<u32> = (0..NODES).collect();
            loop {
                let mut between: std::collections::BTreeMap<Pair, Between> = Default::default();
                for edge in &edges {
                    let [a, b] = edge.pair.map(|node| cluster_of[node as usize]);
                    between
                        .entry([a.min(b), a.max(b)])
                        .and_modify(|sum| sum.add(Between::of(edge)))
                        .or_insert(Between::of(edge));
                }
                between.retain(|&[a, b], _| {
                    a != b && [a, b] != [cluster_of[0].min(cluster_of[1]), cluster_of[0].max(cluster_of[1])]
                });
                let best = between
                    .iter()
                    .map(|(&pair, sum)| (sum.confidence(0, SUPPORT), pair))
                    .max_by(|a, b| a.0.total_cmp(&b.0));
                let Some((_, [a, b])) = best.filter(|best| best.0 > 0.5) else { break };
                cluster_of.iter_mut().filter(|cluster| **cluster == b).for_each(|cluster| *cluster = a);
            }
            let found = linkage(&edges, [0, 1]);
            assert!(edges.iter().all(|&Edge { pair: [a, b], .. }| found.are_joined([a, b])
                == (cluster_of[a as usize] == cluster_of[b as usize])));
        });
    }
}
