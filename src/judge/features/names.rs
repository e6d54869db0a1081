//! How a pair's closest names compare, and what the job shows of the words that only one of them has.

use super::{Features, Topic, log_ratio};
use crate::compare::NAME;
use crate::compare::names::NameComparison;
use crate::compare::spelling::edit_similarity;
use crate::judge::case::Entry;
use crate::judge::hearing::{Hearing, Tally};
use crate::matcher::levels::NameLevel;
use crate::records::{LEFT, RIGHT, SIDES};
use crate::value::text::is_number;

/// Only so much of a name is compared letter by letter.
const MAX_SPELT_BYTES: usize = 48;

impl Features {
    pub(super) fn of_names(&mut self, hearing: &Hearing<'_>, entry: &Entry, tally: &Tally) {
        self.topic = Topic::Names;
        let (description, names, level) = (hearing.case.description, entry.names.as_ref(), entry.name_level());
        let of_names = |feature: &dyn Fn(&NameComparison) -> f32| names.map(feature);
        let keys = |names: &NameComparison| {
            let keys = names.facts.map(|fact| description.lexicon.keys.get(fact.value).as_bytes());
            keys.map(|key| &key[..key.len().min(MAX_SPELT_BYTES)])
        };
        self.put("name_level", level.map(|level| f32::from(level as u8)));
        let is_at = |levels: &[NameLevel]| f32::from(level.is_some_and(|level| levels.contains(&level)));
        self.put("names_contradict", is_at(&[NameLevel::Contrast, NameLevel::Conflict]));
        self.put("name_cover", of_names(&|names| names.cover));
        self.put("lesser_name_cover", of_names(&|names| names.covers[LEFT].min(names.covers[RIGHT])));
        self.put("greater_name_cover", of_names(&|names| names.covers[LEFT].max(names.covers[RIGHT])));
        let leads = names.map(|names| hearing.by_name.leads(entry.pair, names.cover));
        self.put_both(["left_lead_in_name", "right_lead_in_name"], leads);
        self.put("name_rarity", of_names(&|names| hearing.case.scorer.names.rarity(names)));
        self.put("name_spelling", of_names(&|names| edit_similarity(keys(names)[LEFT], keys(names)[RIGHT])));
        self.put("shorter_name_bytes", of_names(&|names| keys(names)[LEFT].len().min(keys(names)[RIGHT].len()) as f32));
        self.put("name_is_alias", of_names(&|names| names.are_aliases.into_iter().map(f32::from).sum()));
        let others_at = |level: usize| tally.links_at[NAME][level] - entry.probability;
        let own_level = hearing.case.data.row(entry.index as usize)[NAME].nearest_level();
        self.put("links_with_such_names", own_level.map(|level| log_ratio(others_at(level), tally.links)));
        let siblings_at = |level: usize| log_ratio(tally.siblings_at[NAME][level], others_at(level));
        self.put("siblings_with_such_names", own_level.map(siblings_at));
        let firsts = level.map(|level| (tally.firsts_at[level as usize], tally.seconds_at[level as usize]));
        self.put("such_names_free_to_taken", firsts.map(|([free, taken], _)| log_ratio(free, taken)));
        self.put("such_names_first_to_second", firsts.map(|([free, taken], second)| log_ratio(free + taken, second)));
    }

    /// The words that only one of the names has.
    pub(super) fn of_words(&mut self, hearing: &Hearing<'_>, entry: &Entry) {
        self.topic = Topic::Words;
        let (description, habits, names) = (hearing.case.description, &hearing.habits, entry.names.as_ref());
        let vocabulary = &hearing.case.scorer.names;
        let left_over = names.map(|names| vocabulary.left_over(description, names)).unwrap_or_default();
        let words = || SIDES.into_iter().flat_map(|side| left_over[side].iter().map(move |&word| (side, word)));
        let counts = left_over.each_ref().map(|words| words.len() as f32);
        self.put("fewer_words_left", names.map(|_| counts[LEFT].min(counts[RIGHT])));
        let numbers = left_over.each_ref().map(|words| {
            words.iter().filter(|&&word| is_number(description.lexicon.spellings.get(word))).count() as f32
        });
        self.put("fewer_numbers_left", numbers[LEFT].min(numbers[RIGHT]));
        let mut put_range = |names: [&'static str; 2], of_word: &dyn Fn(usize, u32) -> f32| {
            let values = words().map(|(side, word)| [of_word(side, word); 2]);
            let range = values.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
            [0, 1].into_iter().for_each(|at| self.put(names[at], range.map(|range| range[at])));
        };
        let habit = |word: u32| habits.elsewhere(word, entry);
        let dropping = |word: u32| log_ratio(habit(word).dropped, habit(word).kept);
        put_range(["least_dropped_word", "most_dropped_word"], &|_, word| dropping(word));
        put_range(["commonest_word_left", "rarest_word_left"], &|_, word| vocabulary.weight(word));
        put_range(["least_one_sided_word", "most_one_sided_word"], &|side, word| vocabulary.one_sidedness(side, word));
        let siblings = |word: u32| vocabulary.siblings.of_word(word);
        put_range(["least_added_by_siblings", "most_added_by_siblings"], &|_, word| {
            log_ratio(siblings(word).added, habit(word).dropped)
        });
        put_range(["least_swapped_by_siblings", "most_swapped_by_siblings"], &|_, word| {
            siblings(word).swapped / vocabulary.doc_freq_of_word(word).max(1.0)
        });
        put_range(["least_parting_word", "most_parting_word"], &|_, word| {
            log_ratio(habit(word).parting, habit(word).dropped)
        });
        // What is left of the difference, if each word counts only as far as partners keep it.
        let telling = left_over
            .each_ref()
            .map(|words| words.iter().map(|&word| vocabulary.weight(word) / (1.0 + dropping(word).exp())).sum::<f32>());
        self.put("lesser_telling_weight", names.map(|_| telling[LEFT].min(telling[RIGHT])));
        self.put("greater_telling_weight", names.map(|_| telling[LEFT].max(telling[RIGHT])));
        let swaps = left_over[LEFT].iter().flat_map(|&a| left_over[RIGHT].iter().map(move |&b| [a, b]));
        self.put("siblings_with_this_swap", swaps.map(|swap| vocabulary.siblings.contrasts(swap)).reduce(f32::max));
        let share = |count: f32| log_ratio(count - entry.weight_as_partners(), habits.partners);
        self.put("partners_reordered", names.filter(|names| names.is_reordered).map(|_| share(habits.reordered)));
        let ends = names.map(|names| names.differ_at_ends(description)).unwrap_or_default();
        self.put("partners_differing_first", ends[0].then(|| share(habits.differing_at[0])));
        self.put("partners_differing_last", ends[1].then(|| share(habits.differing_at[1])));
    }
}
