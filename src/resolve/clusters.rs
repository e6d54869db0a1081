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

    pub fn members(&self, node: u32) -> &[u32] {
        &self.members[self.cluster_of[node as usize] as usize]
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

/// Every pair within each cluster, once, at the confidence of the weakest link on the best chain between them.
pub(crate) fn all_pairs(count: usize, links: &[(Pair, f32)], bans: impl Iterator<Item = Pair>) -> Vec<(Pair, f32)> {
    let mut strongest_first = links.to_vec();
    strongest_first.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (mut clusters, mut pairs) = (Clusters::new(count, bans), Vec::new());
    for (link, confidence) in strongest_first {
        if let Joined::Now(added) = clusters.join(link) {
            let members = clusters.members(link[0]);
            let (old, new) = members.split_at(members.len() - added);
            pairs.extend(old.iter().flat_map(|&a| new.iter().map(move |&b| ([a.min(b), a.max(b)], confidence))));
        }
    }
    pairs.sort_by_key(|link| link.0);
    pairs
}
