//! How a pair compares in everything but its names.

use std::ops::Range;

use super::{Features, Topic, log_ratio};
use crate::compare::NAME;
use crate::judge::case::Entry;
use crate::judge::hearing::{Hearing, Tally, weight_as_leader};
use crate::matcher::levels::MAX_LEVELS;
use crate::matcher::{Level, Scale};
use crate::records::LEFT;

impl Features {
    pub(super) fn of_fields(&mut self, hearing: &Hearing<'_>, entry: &Entry, tally: &Tally) {
        self.topic = Topic::Fields;
        let (case, outcomes) = (hearing.case, hearing.case.data.row(entry.index as usize));
        let compared = || {
            let fields = case.matcher.scales().iter().zip(outcomes);
            fields.filter_map(|(&scale, outcome)| Some((scale, outcome.split()?)))
        };
        let position = |is_wanted: fn(Scale) -> bool| {
            compared().find(|field| is_wanted(field.0)).map(|(_, (level, upper))| level as f32 + upper)
        };
        self.put("text_grade", position(|scale| matches!(scale, Scale::Text(_))));
        self.put("meaning_grade", position(|scale| matches!(scale, Scale::Meaning(_))));
        self.put("neighbours_grade", position(|scale| matches!(scale, Scale::Neighbours(_))));
        let codes = case.scorer.codes.overlap(entry.pair);
        self.put("holders_of_rarest_code", codes.and_then(|codes| Some((codes.fewest_holders? as f32).ln())));
        self.put("longest_unique_code", codes.map(|codes| codes.longest_unique as f32));
        self.put("is_contradicted", f32::from(entry.is_contradicted));
        self.of_properties(hearing, entry, tally);
    }

    /// How the pair's paired properties compare, beside those of other pairs.
    fn of_properties(&mut self, hearing: &Hearing<'_>, entry: &Entry, tally: &Tally) {
        let (case, outcomes) = (hearing.case, hearing.case.data.row(entry.index as usize));
        let leads = hearing.by_similarity.leads(entry.pair, entry.similarity);
        // Each difference is how usual it is among the links, and how much more so among siblings.
        let (mut differences, mut equal, mut rarity, mut like_leaders) = (Vec::new(), 0.0, 0.0, 0.0);
        let (mut repeats, mut farthest): (Option<f32>, Option<f32>) = (None, None);
        for (field, outcome) in outcomes.iter().enumerate() {
            let has_levels = !case.matcher.scales()[field].is_graded() || case.scorer.attribute(field).is_some();
            let Some(level) = outcome.nearest_level().filter(|_| has_levels) else { continue };
            // The logarithm of the share of the other pairs of one kind that have one of these levels.
            let share = |counts: &[[f32; MAX_LEVELS]], levels: Range<usize>, own: f32| {
                log_ratio(counts[field][levels].iter().sum::<f32>() - own, counts[field].iter().sum::<f32>() - own)
            };
            if field != NAME {
                like_leaders += share(&tally.leaders_at, level..level + 1, weight_as_leader(leads))
                    - share(&tally.trailers_at, level..level + 1, f32::from(leads[LEFT] < 0.0));
            }
            let Some(coincidences) = case.scorer.coincidences(field) else { continue };
            let as_far = level.max(1)..MAX_LEVELS;
            if level == 0 {
                equal += 1.0;
                rarity -= outcome.chance().max(1e-5).ln();
                repeats = Some(repeats.map_or(coincidences, |least| least.min(coincidences)));
            } else {
                // A year that is off by one is as near as few strangers come. Another century is as near as all do.
                let levels = &hearing.priors[field];
                let strangers = |levels: &[Level]| levels.iter().map(|level| level.stranger).sum::<f32>();
                let as_near = (strangers(&levels[..=level]) / strangers(levels)).ln();
                farthest = Some(farthest.map_or(as_near, |known| known.max(as_near)));
                let siblings: f32 = tally.siblings_at[field][as_far.clone()].iter().sum();
                let links = tally.links_at[field][as_far.clone()].iter().sum::<f32>() - entry.probability;
                differences.push([share(&tally.links_at, as_far, entry.probability), log_ratio(siblings, links)]);
            }
        }
        let worst = differences.iter().min_by(|a, b| a[0].total_cmp(&b[0]));
        self.put("properties_compared", equal + differences.len() as f32);
        self.put("properties_equal", equal);
        self.put("rarity_of_equal_values", rarity);
        self.put("repeats_in_best_equal_property", repeats);
        self.put("fields_like_leaders", like_leaders);
        self.put("strangers_as_near_in_farthest", farthest);
        self.put("worst_property", worst.map_or(0.0, |difference| difference[0]));
        self.put("siblings_differing_in_worst", worst.map(|difference| difference[1]));
    }
}
