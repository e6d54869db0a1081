//! The kinds of field, and their comparison levels.

use serde::{Deserialize, Serialize};

/// No scale has more levels.
pub(crate) const MAX_LEVELS: usize = 22;
/// The levels of text, meaning and neighbours, from least to most alike.
pub(crate) const GRADES: u8 = 10;
/// The grade of text or meaning that at first speaks neither for a pair nor against it.
pub(crate) const NEUTRAL_GRADE: f32 = 4.5;
/// The same where names overlap.
pub(crate) const OVERLAP_NEUTRAL_GRADE: f32 = 6.0;

/// The distance of the first level of [`Scale::Point`].
pub(crate) const NEAREST_KM: f32 = 0.3;

/// How two names compare, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) enum NameLevel {
    /// In several languages, in which the name is not spelt alike.
    Confirmed,
    /// Two terms have one label, or one has the other's as an exact synonym.
    SameLabel,
    SameSynonym,
    #[default]
    Equal,
    /// Other entities have the name too.
    EqualCommon,
    EqualAlias,
    Typo,
    Abbreviated,
    Respelt,
    /// Equal to a broader, narrower or related synonym, or but for words that the other's neighbours imply.
    EqualLoosely,
    MostlyWithin,
    MostlyShared,
    PartlyWithin,
    /// One adds words to the other, as a child term does to its parent, or a college to its town.
    Narrower,
    NumberAdded,
    WordReplaced,
    NumbersDiffer,
    PartlyShared,
    Contrast,
    Conflict,
    Unlike,
    /// One has a placeholder such as "Unknown" for a name. A name that is simply not there is missing, and has no level.
    Nameless,
}

/// How two values of a text property compare.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum WordsLevel {
    Equal,
    Near,
    Within,
    MostlyShared,
    PartlyShared,
    Unlike,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DateLevel {
    SameDay,
    /// As far as both go.
    Agree,
    /// Day and month are swapped, or one part is mistyped.
    NearDay,
    NearYear,
    Differ,
    FarApart,
}

/// Whether two entities share a model number or an identifier, wherever they give it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CodeLevel {
    Unique,
    Common,
    NoneShared,
}

/// What the names leave open. The fields that repeat a name, or matter more without one, are weighed given this.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Given {
    NamesAgree,
    NamesOverlap,
    NoNameInCommon,
}

impl Given {
    pub const ALL: [Self; 3] = [Self::NamesAgree, Self::NamesOverlap, Self::NoNameInCommon];

    /// By the number of a [`NameLevel`], or `None` where there are no names to compare.
    pub fn of(level: Option<usize>) -> Self {
        match level {
            Some(level) if level <= NameLevel::Abbreviated as usize => Self::NamesAgree,
            Some(level) if level < NameLevel::Unlike as usize => Self::NamesOverlap,
            _ => Self::NoNameInCommon,
        }
    }
}

/// A kind of field, with its levels. Saved matchers hold these names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scale {
    Name,
    Text(Given),
    Meaning(Given),
    Codes(Given),
    Neighbours(Given),
    Words,
    Date,
    Point,
    Measure,
    Interval,
    Identifier,
    /// Whether two properties hold the same values in linked instances.
    Usage,
    /// Whether any attribute could be compared. Where the links nearly all have one, a bare record is seldom a partner.
    Completeness,
}

impl Scale {
    /// Whether its levels are steps of one quantity.
    pub fn is_graded(self) -> bool {
        matches!(self, Self::Text(_) | Self::Meaning(_) | Self::Neighbours(_) | Self::Point)
    }

    /// Whether two entities that have nothing but names can be compared on it.
    pub fn reads_names(self) -> bool {
        matches!(self, Self::Name | Self::Text(_) | Self::Meaning(_) | Self::Codes(_) | Self::Completeness)
    }

    pub fn given(self) -> Option<Given> {
        match self {
            Self::Text(given) | Self::Meaning(given) | Self::Codes(given) | Self::Neighbours(given) => Some(given),
            _ => None,
        }
    }
}
