//! Identity is transitive: links form clusters, which no ban may lie within.

use crate::pair::Pair;

pub(crate) struct Clusters {
    cluster_of: Vec<u32>,
    /// A cluster's number is that of one of its members. The other numbers have no members.
    members: Vec<Vec<u32>>,
    /// For each cluster, the bans that one of its members is in.
    bans: Vec<Vec<Pair>>,
}

/// What became of a link.
pub(crate) enum Joined {
    Already,
    /// This many members, at the end of the list, came with it.
    Now(usize),
    /// It would have put the ends of this ban in one cluster.
    Cut(Pair),
}

impl Clusters {
    pub fn new(count: usize, bans: impl Iterator<Item = Pair>) -> Self {
        let mut clusters = Self {
            cluster_of: (0..count as u32).collect(),
            members: (0..count as u32).map(|node| vec![node]).collect(),
            bans: vec![Vec::new(); count],
        };
        bans.for_each(|ban| ban.into_iter().for_each(|node| clusters.bans[node as usize].push(ban)));
        clusters
    }

    /// The clusters that these links make.
    pub fn of(count: usize, links: impl Iterator<Item = Pair>) -> Self {
        let mut clusters = Self::new(count, std::iter::empty());
        links.for_each(|link| _ = clusters.join(link));
        clusters
    }

    pub fn members(&self, node: u32) -> &[u32] {
        &self.members[self.cluster_of[node as usize] as usize]
    }

    pub fn all(&self) -> impl Iterator<Item = &[u32]> {
        self.members.iter().map(Vec::as_slice).filter(|members| !members.is_empty())
    }

    /// Links must come strongest first, so that a chain is cut at its weakest.
    pub fn join(&mut self, link: Pair) -> Joined {
        let mut ends = link.map(|node| self.cluster_of[node as usize] as usize);
        ends.sort_by_key(|&cluster| self.members[cluster].len());
        let [small, large] = ends;
        if small == large {
            return Joined::Already;
        }
        let broken = self.bans[small]
            .iter()
            .filter(|ban| ban.iter().any(|&node| self.cluster_of[node as usize] as usize == large));
        if let Some(&ban) = broken.min() {
            return Joined::Cut(ban);
        }
        let (members, bans) = (std::mem::take(&mut self.members[small]), std::mem::take(&mut self.bans[small]));
        members.iter().for_each(|&node| self.cluster_of[node as usize] = large as u32);
        self.members[large].extend(&members);
        self.bans[large].extend(bans);
        Joined::Now(members.len())
    }
}

pub(crate) fn strongest_first(links: &[(Pair, f32)]) -> Vec<(Pair, f32)> {
    let mut links = links.to_vec();
    links.sort_by(|a, b| b.1.total_cmp(&a.1));
    links
}

/// The confidence of the weakest link on the best chain between two nodes, if there is a chain.
pub(crate) fn weakest_on_chain(count: usize, links: &[(Pair, f32)], [a, b]: Pair) -> Option<f32> {
    let mut clusters = Clusters::new(count, std::iter::empty());
    let joins_them = |&(link, _): &(Pair, f32)| {
        clusters.join(link);
        clusters.cluster_of[a as usize] == clusters.cluster_of[b as usize]
    };
    strongest_first(links).into_iter().find(joins_them).map(|link| link.1)
}

/// Every pair within each cluster, once, at the confidence of the weakest link on the best chain between them.
pub(crate) fn all_pairs(count: usize, links: &[(Pair, f32)]) -> Vec<(Pair, f32)> {
    let (mut clusters, mut pairs) = (Clusters::new(count, std::iter::empty()), Vec::new());
    for (link, confidence) in strongest_first(links) {
        if let Joined::Now(added) = clusters.join(link) {
            let members = clusters.members(link[0]);
            let (old, new) = members.split_at(members.len() - added);
            pairs.extend(old.iter().flat_map(|&a| new.iter().map(move |&b| ([a.min(b), a.max(b)], confidence))));
        }
    }
    pairs.sort_by_key(|link| link.0);
    pairs
}

/// For each link, how many pairs it adds to the clusters when the strongest links come first.
pub(crate) fn pairs_added_by(count: usize, links: &[(Pair, f32)]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..links.len());
    order.sort_by(|&a, &b| links[b].1.total_cmp(&links[a].1));
    let (mut clusters, mut pairs) = (Clusters::new(count, std::iter::empty()), vec![0; links.len()]);
    for at in order {
        if let Joined::Now(added) = clusters.join(links[at].0) {
            pairs[at] = added * (clusters.members(links[at].0[0]).len() - added);
        }
    }
    pairs
}
