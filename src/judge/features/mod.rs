//! The numbers that the judge's trees test. None depends on a language, a vocabulary or a particular word.

mod clusters;
mod fields;
mod hierarchy;
mod names;
mod rivals;

use strum::{EnumCount, EnumIter};

use super::case::Entry;
use super::hearing::{Hearing, Tally};
use crate::records::{SIDES, Sort};

/// The value of a feature that does not apply. It is below all others.
const ABSENT: f32 = -9.0;

/// What a feature is about. An explanation names the topic that moved the judge most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, EnumCount, EnumIter)]
pub(crate) enum Topic {
    Matcher,
    Rivals,
    Names,
    Words,
    Fields,
    Hierarchy,
    #[default]
    Job,
}

pub(super) struct Label {
    pub name: &'static str,
    pub topic: Topic,
}

/// The features of one pair at a time.
#[derive(Default)]
pub(super) struct Features {
    values: Vec<f32>,
    topic: Topic,
    is_one_graph: bool,
    /// Gathered only where they are asked for.
    labels: Option<Vec<Label>>,
}

/// The logarithm of a ratio of counts, each with a half added.
fn log_ratio(count: f32, other: f32) -> f32 {
    ((count.max(0.0) + 0.5) / (other.max(0.0) + 0.5)).ln()
}

impl Features {
    pub fn labels(hearing: &Hearing<'_>) -> Vec<Label> {
        let mut features = Self { labels: Some(Vec::new()), ..Self::default() };
        features.of(hearing, 0);
        features.labels.unwrap_or_default()
    }

    /// The features of the entry at this `place` of the shortlist.
    pub fn of(&mut self, hearing: &Hearing<'_>, place: usize) -> &[f32] {
        let entry = &hearing.shortlist[place];
        let tally = &hearing.tallies[&hearing.case.data.class_pair(entry.index as usize)];
        self.values.clear();
        self.is_one_graph = hearing.is_one_graph();
        self.of_matcher(hearing, entry);
        self.of_rivals(hearing, entry);
        self.of_names(hearing, entry, tally);
        self.of_words(hearing, entry);
        self.of_fields(hearing, entry, tally);
        self.of_hierarchy(hearing.lineages.as_ref(), entry.pair);
        self.of_job(hearing, entry, tally);
        hearing.surroundings.iter().for_each(|surroundings| self.of_clusters(surroundings, entry));
        &self.values
    }

    fn put(&mut self, name: &'static str, value: impl Into<Option<f32>>) {
        self.values.push(value.into().unwrap_or(ABSENT));
        self.labels.iter_mut().for_each(|labels| labels.push(Label { name, topic: self.topic }));
    }

    /// Within one graph the two ends of a pair have no order, so the greater value comes first.
    fn put_both(&mut self, names: [&'static str; 2], values: impl Into<Option<[f32; 2]>>) {
        let values = values.into().map(|[a, b]| if self.is_one_graph && a < b { [b, a] } else { [a, b] });
        SIDES.into_iter().for_each(|side| self.put(names[side], values.map(|values| values[side])));
    }

    fn of_matcher(&mut self, hearing: &Hearing<'_>, entry: &Entry) {
        self.topic = Topic::Matcher;
        let (case, index) = (hearing.case, entry.index as usize);
        let classes = case.data.class_pair(index);
        let (own, prior) = (case.matcher.of_candidate(&case.data, index), case.matcher.prior(classes));
        self.put("log_odds", entry.log_odds);
        self.put("against_stranger", own.stranger);
        self.put("against_look_alike", own.look_alike);
        self.put("against_twin", own.twin);
        self.put("evidence_against_stranger", own.stranger - prior.stranger);
        self.put("evidence_against_look_alike", own.look_alike - prior.look_alike);
        self.put("untaught_evidence", entry.untaught_evidence);
        let untaught_leads = hearing.by_untaught_evidence.leads(entry.pair, entry.untaught_evidence);
        self.put_both(["left_lead_in_untaught_evidence", "right_lead_in_untaught_evidence"], untaught_leads);
        let further = SIDES.map(|side| case.matcher.further_partner(side, classes[side]));
        self.put_both(["left_further_partner", "right_further_partner"], further);
    }

    /// The pair's two classes as a whole.
    fn of_job(&mut self, hearing: &Hearing<'_>, entry: &Entry, tally: &Tally) {
        self.topic = Topic::Job;
        let (case, sides) = (hearing.case, &hearing.case.description.sides);
        let (classes, sorts) = (
            case.data.class_pair(entry.index as usize),
            SIDES.map(|side| sides[side].sorts[entry.pair[side] as usize]),
        );
        self.put("are_terms", f32::from(case.description.are_terms(entry.pair)));
        self.put("are_properties", f32::from(sorts.contains(&Sort::Property)));
        self.put("classes_are_unlike", f32::from(case.data.are_unlike(classes)));
        let [left, right] = case.data.sizes(classes).map(|size| size as f32);
        self.put("share_linked", hearing.share_linked(entry));
        self.put("share_mutual", tally.mutual / (hearing.smaller_class(entry) + 1.0));
        self.put("links_with_equal_names", (tally.equal_names + 0.5) / (tally.links + 1.0));
        self.put("similarity_of_mutual", tally.similarity_of_mutual / tally.mutual.max(1.0));
        self.put("lead_of_mutual", tally.lead_of_mutual / tally.mutual.max(1.0));
        self.put("similarity_beyond_links", entry.similarity - (tally.similarity_of_links + 0.8) / (tally.links + 1.0));
        self.put("links", tally.links.ln_1p());
        self.put("ratio_of_sizes", (right / left).ln());
    }
}
