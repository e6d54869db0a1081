//! What each comparison level is worth before anything is learnt.

use super::fitted::FITTED;
use super::levels::{GRADES, Given, NEAREST_KM, NEUTRAL_GRADE, NameLevel, OVERLAP_NEUTRAL_GRADE, Scale, WordsLevel};

/// A comparison level, in the order of its enum in [`super::levels`].
#[derive(Debug, Clone, Copy)]
pub(crate) struct Level {
    /// What it means, for explanations. Empty on a graded scale.
    pub label: &'static str,
    /// m and u, up to a factor for the whole scale: its chance for the same thing, and for a stranger.
    pub same: f32,
    pub stranger: f32,
    /// ln(m/s): how far it speaks for the same thing against a look-alike.
    pub weight: f32,
    /// Whether it tells twins apart, so that no agreement elsewhere outweighs it.
    pub is_conflict: bool,
    /// Whether the conflict is between two things said, and cannot be one thing in other words.
    pub is_contradiction: bool,
}

/// The weight of a decisive conflict.
pub(super) const DECISIVE: f32 = -5.0;

const fn level(label: &'static str, same: f32, stranger: f32, weight: f32) -> Level {
    Level { label, same, stranger, weight, is_conflict: false, is_contradiction: false }
}

const fn conflict(label: &'static str, same: f32, stranger: f32, weight: f32) -> Level {
    Level { is_conflict: true, ..level(label, same, stranger, weight) }
}

const fn contradiction(label: &'static str, same: f32, stranger: f32) -> Level {
    Level { is_contradiction: true, ..conflict(label, same, stranger, DECISIVE) }
}

/// In this and the next tables, [`Scale::levels`] replaces the weights that are fitted.
const NAME: [Level; 22] = [
    level("equal in several languages", 0.02, 1e-7, 6.0),
    level("the same label", 0.1, 1e-6, 5.0),
    level("the same, by a synonym", 0.02, 1e-6, 3.0),
    level("equal", 0.45, 1e-5, 3.0),
    level("equal, and others have it too", 0.1, 1e-5, 2.0),
    level("equal to an alias", 0.08, 1e-5, 1.0),
    level("a typing error apart", 0.07, 1e-5, 1.0),
    level("a short form, another ending or a transliteration", 0.04, 1e-4, 1.0),
    conflict("spelt alike", 0.01, 1e-4, -3.0),
    level("loosely equal", 0.02, 1e-5, 0.0),
    level("one adds a little", 0.05, 1e-3, -2.0),
    level("mostly shared", 0.04, 1e-3, -2.0),
    level("one adds much", 0.04, 1e-3, -2.0),
    conflict("one term is narrower by its words", 0.01, 1e-3, DECISIVE),
    level("one adds a number", 0.01, 1e-3, -2.5),
    conflict("each has a word that the other lacks", 0.01, 1e-2, DECISIVE),
    level("numbers differ", 0.01, 1e-3, -2.5),
    level("partly shared", 0.03, 3e-2, -2.0),
    contradiction("contrasting words", 0.002, 1e-3),
    contradiction("a number, sign or negation differs", 0.001, 1e-3),
    conflict("nothing shared", 0.02, 0.9, -2.5),
    conflict("one is called unknown", 0.03, 0.03, -3.0),
];

const WORDS: [Level; 6] = [
    level("equal", 0.7, 1e-3, 0.5),
    level("nearly equal", 0.08, 1e-3, 0.5),
    level("one within the other", 0.07, 1e-2, 0.0),
    level("mostly shared", 0.05, 1e-2, -0.5),
    level("partly shared", 0.05, 0.1, -1.0),
    conflict("nothing shared", 0.05, 0.9, -1.5),
];

const DATE: [Level; 6] = [
    level("the same day", 0.45, 1e-4, 4.0),
    level("agree as far as both go", 0.45, 2e-2, 2.5),
    level("a slip of the day apart", 0.04, 2e-3, 1.0),
    conflict("a year or two apart", 0.04, 6e-2, -3.0),
    contradiction("years apart", 0.01, 0.3),
    contradiction("decades apart", 0.001, 0.6),
];

/// From 300 m to 10,000 km, in steps of half a power of ten.
const POINT: [Level; 10] = [
    level("", 0.25, 1e-5, 1.5),
    level("", 0.2, 1e-5, 1.5),
    level("", 0.2, 1e-4, 1.0),
    level("", 0.15, 1e-3, 0.5),
    level("", 0.1, 3e-3, 0.0),
    level("", 0.06, 1e-2, -1.0),
    conflict("", 0.02, 0.05, -3.0),
    contradiction("", 0.002, 0.2),
    contradiction("", 0.001, 0.35),
    contradiction("", 0.001, 0.4),
];

const MEASURE: [Level; 5] = [
    level("equal", 0.5, 1e-3, 0.5),
    level("within 3%", 0.15, 0.02, 0.5),
    level("within 15%", 0.15, 0.1, 0.0),
    level("within half", 0.15, 0.3, -0.5),
    level("far apart", 0.05, 0.6, -2.0),
];

const INTERVAL: [Level; 5] = [
    level("equal", 0.4, 1e-6, 4.0),
    level("nearly the same stretch", 0.35, 1e-6, 4.0),
    level("mostly overlap", 0.15, 1e-5, 2.5),
    level("overlap by half", 0.07, 1e-4, 0.0),
    conflict("little or no overlap", 0.03, 1.0, -3.0),
];

const IDENTIFIER: [Level; 2] = [level("equal", 0.99, 1e-6, -DECISIVE), contradiction("differ", 0.01, 1.0)];

const USAGE: [Level; 2] = [
    level("linked instances have the same values", 0.8, 1e-3, -DECISIVE),
    level("linked instances have other values", 0.2, 1.0, -1.0),
];

const COMPLETENESS: [Level; 2] =
    [level("more than names was compared", 0.5, 0.5, 0.0), level("one has none of the other's details", 0.5, 0.5, 0.0)];

const CODES: [Level; 3] = [
    level("a code that no other has", 0.6, 1e-4, 2.0),
    level("a common code", 0.2, 1e-2, -0.5),
    level("no code shared", 0.2, 1.0, -1.0),
];

impl Scale {
    pub fn levels(self) -> Vec<Level> {
        match self {
            Self::Name => {
                let weights = [
                    (NameLevel::MostlyWithin, FITTED.name_adds_words),
                    (NameLevel::PartlyWithin, FITTED.name_adds_words),
                    (NameLevel::MostlyShared, FITTED.name_partly_shared),
                    (NameLevel::PartlyShared, FITTED.name_partly_shared),
                    (NameLevel::WordReplaced, FITTED.name_word_replaced),
                ];
                with_weights(&NAME, weights.map(|(level, weight)| (level as usize, -weight)))
            }
            Self::Words => with_weights(&WORDS, [(WordsLevel::Unlike as usize, -FITTED.unlike_words)]),
            Self::Date => DATE.into(),
            Self::Point => POINT.into(),
            Self::Measure => MEASURE.into(),
            Self::Interval => INTERVAL.into(),
            Self::Completeness => COMPLETENESS.into(),
            Self::Usage => USAGE.into(),
            Self::Identifier => IDENTIFIER.into(),
            // Where the names agree these only repeat that, until the links show more.
            Self::Text(Given::NamesAgree) | Self::Meaning(Given::NamesAgree) => graded(0.0, 0.0),
            Self::Codes(Given::NamesAgree) => CODES.map(|code| level(code.label, 1.0, 1.0, 0.0)).into(),
            Self::Codes(_) => with_weights(&CODES, [(0, FITTED.unique_code)]),
            // A shared part of a name makes a look-alike stand out too, and its meaning mostly repeats its words.
            Self::Text(Given::NamesOverlap) => graded(FITTED.overlap_slope, FITTED.overlap_neutral),
            Self::Meaning(Given::NamesOverlap) => graded(0.6, OVERLAP_NEUTRAL_GRADE),
            Self::Text(_) | Self::Meaning(_) => graded(1.1, NEUTRAL_GRADE),
            Self::Neighbours(_) => graded(0.8, 2.5),
        }
    }

    pub fn level_names(self) -> Vec<String> {
        (0..self.levels().len()).map(|level| self.level_name(level)).collect()
    }

    /// A level in words. The steps of a graded scale have only numbers.
    ///
    /// Saved matchers know a level by this name. To reword or replace one, add it to `REPLACED_LEVELS` in `saved.rs`.
    pub fn level_name(self, level: usize) -> String {
        match (self, self.levels()[level].label) {
            (Self::Point, _) => format!("about {:.1} km apart", NEAREST_KM * 10_f32.powf(level as f32 / 2.0)),
            (_, "") => format!("{level} of {}", GRADES - 1),
            (_, label) => label.to_owned(),
        }
    }
}

fn with_weights<const COUNT: usize>(levels: &[Level], weights: [(usize, f32); COUNT]) -> Vec<Level> {
    let mut levels = levels.to_vec();
    weights.into_iter().for_each(|(at, weight)| levels[at].weight = weight);
    levels
}

/// Each grade is worth `slope` more than the one below it, and the `neutral` grade nothing.
fn graded(slope: f32, neutral: f32) -> Vec<Level> {
    let at = |grade: f32| level("", 1.0, (-slope * grade).exp(), slope * (grade - neutral));
    (0..GRADES).map(|grade| at(grade.into())).collect()
}

/// Twins for each link. A twin passes for the partner, and often only one conflict gives it away.
pub(super) const TWINS: f32 = 0.025;
