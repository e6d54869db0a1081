//! The judge's ruling on a pair, in plain words.

use super::explanation::{Evidence, Finding};
use super::words::isolated;
use crate::Linking;
use crate::judge::{Ruling, Topic};
use crate::pipeline::rounds::Learner;
use crate::records::Pair;

/// A reason quotes up to this many words.
const MAX_WORDS: usize = 3;

impl Linking {
    /// What the judge adds to the log-odds `by_matcher`. It is a finding of its own where it turns the decision.
    pub(super) fn second_opinion(&self, learner: &Learner, pair: Pair, ruling: &Ruling, by_matcher: f64) -> Evidence {
        let points = ruling.after - by_matcher as f32;
        let [in_favour, against] = ruling.grounds;
        let (finding, sentence) = match (ruling.before > 0.0, ruling.after > 0.0) {
            (false, true) => (Finding::Near, self.in_favour(learner, pair, in_favour)),
            (true, false) => (Finding::Differs, self.against(learner, pair, against)),
            _ => (Finding::Neutral, "How pairs like this one have turned out in other data".into()),
        };
        Evidence { finding, ..Evidence::remark("judge", "a second opinion, learnt from other data", &sentence, points) }
    }

    fn in_favour(&self, learner: &Learner, pair: Pair, topic: Topic) -> String {
        match (topic, self.differing_words(learner, pair)) {
            (Topic::Words, Some(words)) => format!("What only one name has ({words}) seldom tells things apart here"),
            (Topic::Rivals, _) => "No other candidate comes as close".into(),
            (Topic::Names | Topic::Words, _) => "Names that are this alike mostly mean one thing".into(),
            (Topic::Hierarchy, _) => "They lie in matching places of the two hierarchies".into(),
            (Topic::Fields, _) => "They agree in enough to outweigh their differences".into(),
            (Topic::Job | Topic::Matcher, _) => "Pairs this alike are mostly partners in data like this".into(),
        }
    }

    fn against(&self, learner: &Learner, pair: Pair, topic: Topic) -> String {
        match (topic, self.differing_words(learner, pair)) {
            (Topic::Words, Some(words)) => format!("What only one name has ({words}) tells things apart here"),
            (Topic::Rivals, _) => "Other candidates come nearly as close".into(),
            (Topic::Names | Topic::Words, _) => "Names that are only this alike often mean different things".into(),
            (Topic::Hierarchy, _) => "The link would join terms that the hierarchies keep apart".into(),
            (Topic::Fields, _) => "The other links seldom differ as these two do".into(),
            (Topic::Job | Topic::Matcher, _) => "Pairs this alike are often different things in data like this".into(),
        }
    }

    /// The first few words that only one of the names has.
    fn differing_words(&self, learner: &Learner, pair: Pair) -> Option<String> {
        let description = &self.job.description;
        let left_over = learner.scorer.names.left_over(description, &learner.scorer.compare_names(description, pair)?);
        let words = self.orientation.turn(left_over).concat();
        let words = words.iter().take(MAX_WORDS).map(|&word| description.lexicon.spellings.get(word));
        Some(Vec::from_iter(words).join(", "))
            .filter(|words| !words.is_empty())
            .map(|words| isolated(&words).to_string())
    }
}
