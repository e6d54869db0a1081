//! The links of an outcome, as each entity's partners or cluster.

use rustc_hash::FxHashMap;

use crate::resolve::clusters::{Clusters, pairs_added_by};

/// The number of a graph, and one of its entities.
pub(crate) type End = (usize, u32);

/// The links of an outcome. Of clusters, the fewest that hold them together.
pub(crate) struct Links {
    pub all: Vec<([End; 2], f32)>,
    /// Each entity's partners, or the others of its cluster, by the number of their group.
    groups: Vec<Vec<(End, f32)>>,
    group_of: FxHashMap<End, usize>,
    /// For each of `all`, how many pairs are written because of it. A link that joins clusters of 3 and 4 makes 12.
    pub written_pairs: Vec<usize>,
}

impl Links {
    pub fn between_two(all: Vec<([End; 2], f32)>) -> Self {
        let (mut groups, mut group_of) = (Vec::<Vec<_>>::new(), FxHashMap::default());
        for (own, other, confidence) in
            all.iter().flat_map(|&([a, b], confidence)| [(a, b, confidence), (b, a, confidence)])
        {
            let group = *group_of.entry(own).or_insert(groups.len());
            groups.resize_with(groups.len().max(group + 1), Vec::new);
            groups[group].push((other, confidence));
        }
        Self { written_pairs: vec![1; all.len()], all, groups, group_of }
    }

    /// Each member has the confidence of its best link.
    pub fn of_clusters(all: Vec<([End; 2], f32)>) -> Self {
        let mut members: Vec<(End, f32)> =
            all.iter().flat_map(|&(ends, confidence)| ends.map(|end| (end, confidence))).collect();
        members.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        members.dedup_by_key(|member| member.0);
        let number = |end: End| members.partition_point(|member| member.0 < end) as u32;
        let clusters = Clusters::of(members.len(), all.iter().map(|link| link.0.map(number)));
        let groups: Vec<Vec<_>> =
            clusters.all().map(|cluster| cluster.iter().map(|&at| members[at as usize]).collect()).collect();
        let group_of =
            groups.iter().enumerate().flat_map(|(group, members)| members.iter().map(move |member| (member.0, group)));
        let numbered = Vec::from_iter(all.iter().map(|&(ends, confidence)| (ends.map(number), confidence)));
        Self { all, group_of: group_of.collect(), groups, written_pairs: pairs_added_by(members.len(), &numbered) }
    }

    pub fn partners(&self, end: End) -> impl Iterator<Item = (End, f32)> + Clone {
        self.group_of
            .get(&end)
            .into_iter()
            .flat_map(|&group| &self.groups[group])
            .copied()
            .filter(move |other| other.0 != end)
    }

    pub fn has_partner(&self, end: End) -> bool {
        self.group_of.contains_key(&end)
    }

    /// `None` if the two are not linked.
    pub fn confidence(&self, [a, b]: [End; 2]) -> Option<f32> {
        let of = |own: End, other: End| self.partners(own).find(|partner| partner.0 == other).map(|partner| partner.1);
        Some(of(a, b)?.min(of(b, a)?))
    }

    /// Among clusters, the members of each.
    #[cfg(feature = "review-server")]
    pub fn clusters(&self) -> impl Iterator<Item = impl Iterator<Item = End>> {
        self.groups.iter().map(|members| members.iter().map(|member| member.0))
    }

    /// Among clusters, the members that hold to an entity more firmly than the `other` does, and the confidence of the
    /// weakest link on the way to that other. It is the whole cluster and `None` if the other is not in it.
    #[cfg(feature = "review-server")]
    pub fn side_of(&self, end: End, other: Option<End>) -> (Vec<End>, Option<f32>) {
        let mut members = Vec::from_iter(self.partners(end).map(|partner| partner.0).chain([end]));
        members.sort_unstable();
        let number = |end: End| members.binary_search(&end).ok().map(|number| number as u32);
        let within = self.all.iter().filter_map(|&([a, b], confidence)| Some(([number(a)?, number(b)?], confidence)));
        let within = Vec::from_iter(within);
        let own = number(end).unwrap_or_default();
        let weakest = other
            .and_then(number)
            .and_then(|other| crate::resolve::clusters::weakest_on_chain(members.len(), &within, [own, other]));
        let firmer = within.iter().filter(|link| Some(link.1) > weakest).map(|link| link.0);
        let mut side =
            Vec::from_iter(Clusters::of(members.len(), firmer).members(own).iter().map(|&at| members[at as usize]));
        side.sort_unstable();
        (side, weakest)
    }

    /// Among clusters, one member that stands for the cluster of an entity.
    pub fn representative(&self, end: End) -> End {
        self.group_of.get(&end).map_or(end, |&group| self.groups[group][0].0)
    }
}
