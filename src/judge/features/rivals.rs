//! How a pair stands among the other candidates of its ends. A lead is how far it is ahead of the best of them.

use super::{Features, Topic, log_ratio};
use crate::judge::case::Entry;
use crate::judge::hearing::{Hearing, LOWEST_LOG_ODDS, similarity_if_free};
use crate::records::{LEFT, RIGHT, SIDES};

impl Features {
    pub(super) fn of_rivals(&mut self, hearing: &Hearing<'_>, entry: &Entry) {
        self.topic = Topic::Rivals;
        let (case, index, pair, similarity) = (hearing.case, entry.index as usize, entry.pair, entry.similarity);
        let leads = hearing.by_similarity.leads(pair, similarity);
        self.put("similarity", similarity);
        self.put_both(["left_lead", "right_lead"], leads);
        self.put("lesser_lead", leads[LEFT].min(leads[RIGHT]));
        self.put_both(
            ["left_relative_lead", "right_relative_lead"],
            leads.map(|lead| lead / (1.01 - similarity + lead.max(0.0))),
        );
        let over_third = SIDES.map(|side| similarity - hearing.by_similarity.of(side, pair[side])[2]);
        self.put_both(["left_lead_over_third", "right_lead_over_third"], over_third);
        let if_free = hearing.by_similarity_if_free.leads(pair, similarity_if_free(case, entry));
        self.put_both(["left_lead_among_free", "right_lead_among_free"], if_free);
        self.put_both(["left_free", "right_free"], case.resolution.free[index]);
        let by_matcher = hearing.by_own_log_odds.leads(pair, case.resolution.log_odds[index].max(LOWEST_LOG_ODDS));
        self.put_both(["left_lead_in_log_odds", "right_lead_in_log_odds"], by_matcher);
        // An entity's second candidate is a decoy. Where few are as alike as this pair, few of such firsts are wrong.
        let [firsts, seconds] = hearing
            .similarities_by_rank
            .each_ref()
            .map(|sorted| (sorted.len() - sorted.partition_point(|&other| other < similarity)) as f32);
        self.put("decoys_as_alike", log_ratio(seconds, firsts));
        self.put("firsts_as_alike", firsts / hearing.similarities_by_rank[0].len().max(1) as f32);
        self.put("meaning", entry.meaning);
        let by_meaning = entry.meaning.map(|cosine| hearing.by_meaning.leads(pair, cosine));
        self.put_both(["left_lead_in_meaning", "right_lead_in_meaning"], by_meaning);
        let lesser_lead = by_meaning.map(|leads| leads[LEFT].min(leads[RIGHT]));
        self.put("lesser_lead_in_meaning", lesser_lead);
        self.put("meaning_if_mutual", entry.meaning.filter(|_| lesser_lead > Some(0.0)));
    }
}
