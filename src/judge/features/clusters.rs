//! Within one graph, how a pair lies among the other entities that are like its ends.

use super::{Features, Topic};
use crate::judge::case::Entry;
use crate::judge::surroundings::{Near, Surroundings};

/// Two candidates are about as alike if their similarities differ by less than this.
const ABOUT_AS_ALIKE: f32 = 0.08;

impl Features {
    pub(super) fn of_clusters(&mut self, surroundings: &Surroundings, entry: &Entry) {
        self.topic = Topic::Rivals;
        let (pair, similarity) = (entry.pair, entry.similarity);
        let lists = pair.map(|node| &surroundings.nearest[node]);
        let others = |end: usize| lists[end].iter().filter(move |near| !pair.contains(&near.node));
        let count_above =
            |floor: f32| [0, 1].map(|end| others(end).filter(|near| near.similarity > floor).count() as f32);
        self.put_both(["greater_rank", "lesser_rank"], count_above(similarity));
        self.put_both(["more_about_as_alike", "fewer_about_as_alike"], count_above(similarity - ABOUT_AS_ALIKE));
        // A third entity that is like both ends, as each of them sees it.
        let in_both =
            Vec::from_iter(others(0).filter_map(|own| Some([*own, *others(1).find(|other| other.node == own.node)?])));
        let lead_over_unshared = [0, 1].map(|end| {
            let unshared = others(end).find(|near| in_both.iter().all(|shared| shared[0].node != near.node));
            similarity - unshared.map_or(0.0, |near| near.similarity)
        });
        self.put_both(["greater_lead_over_unshared", "lesser_lead_over_unshared"], lead_over_unshared);
        let lead_over_last = lists.map(|list| similarity - list.last().map_or(0.0, |near| near.similarity));
        self.put_both(["greater_lead_over_last", "lesser_lead_over_last"], lead_over_last);
        let drop = [0, 1].map(|end| {
            similarity - others(end).find(|near| near.similarity <= similarity).map_or(0.0, |near| near.similarity)
        });
        self.put_both(["greater_drop_to_next", "lesser_drop_to_next"], drop);
        let through = |of_near: fn(&Near) -> f32| in_both.iter().map(move |[a, b]| of_near(a).min(of_near(b)));
        self.put("best_way_round", through(|near| near.similarity).reduce(f32::max).map(|best| best - similarity));
        let weight = |near: &Near| near.similarity.powi(4);
        let (own, all) = (similarity.powi(4), others(0).chain(others(1)).map(weight).sum::<f32>());
        self.put("shared_surroundings", (own + through(weight).sum::<f32>()) / (own + all / 2.0).max(1e-6));
        let other_duplicates = pair.map(|node| (surroundings.duplicates[node as usize] - entry.probability).max(0.0));
        self.put_both(["more_duplicates", "fewer_duplicates"], other_duplicates);
        self.put("shared_duplicates", through(|near| near.probability).sum::<f32>());
    }
}
