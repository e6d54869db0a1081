//! The names of months and eras in the world's languages, from Unicode's CLDR.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use icu_calendar::cal::{Buddhist, Japanese, Roc};
use icu_calendar::{Date, Gregorian, Iso};
use icu_datetime::fieldsets::enums::DateFieldSet;
use icu_datetime::pattern::{DateTimePattern, FixedCalendarDateTimeNames};
use icu_locale_core::{Locale, locale};
use rustc_hash::FxHashMap;

use super::text::normalise;

/// Where languages disagree on a month's name, the reading of this many times as many languages is taken.
const OVERWHELMING: usize = 4;
/// The patterns of a month's name within a date and by itself: in full, and then cut short.
const MONTH_PATTERNS: [&str; 4] = ["MMMM", "LLLL", "MMM", "LLL"];

/// What a word for a month means in one language.
struct Meaning {
    language: String,
    month: i16,
    is_abbreviated: bool,
}

/// How the years of an era are counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Era {
    BeforeCommon,
    /// Its year 1 follows this year of the common era.
    After(i16),
}

impl Era {
    pub const COMMON: Self = Self::After(0);

    pub fn year(self, number: i16) -> i16 {
        match self {
            Self::BeforeCommon => -number,
            Self::After(start) => start + number,
        }
    }
}

/// What a locale writes for each ISO date, in one calendar and by one pattern. A macro, as the bounds of a generic
/// function would be longer than it.
macro_rules! written {
    ($calendar:ty, $instance:expr, $locale:expr, $pattern:expr, $dates:expr) => {
        (|| {
            let pattern = DateTimePattern::try_from_pattern_str($pattern).ok()?;
            let mut names = FixedCalendarDateTimeNames::<$calendar, DateFieldSet>::try_new($locale.into()).ok()?;
            let formatter = names.include_for_pattern(&pattern).ok()?;
            let write = |date: &Date<Iso>| {
                let date = date.to_calendar($instance);
                let text = writeable::TryWriteable::try_write_to_string(&formatter.format(&date)).ok()?.into_owned();
                Some((text, date.era_year().year))
            };
            $dates.iter().map(write).collect::<Option<Vec<(String, i32)>>>()
        })()
        .unwrap_or_default()
    };
}

fn iso(year: i32, month: u8) -> Date<Iso> {
    Date::try_new_iso(year, month, 15).expect("every month has a 15th")
}

/// The languages with a two-letter code that CLDR has names for. Any other falls back to "M01".
static LANGUAGES: LazyLock<Vec<Locale>> = LazyLock::new(|| {
    let codes = ('a'..='z').flat_map(|first| ('a'..='z').map(move |second| format!("{first}{second}")));
    let has_names = |locale: &Locale| {
        written!(Gregorian, Gregorian, locale, "MMMM", [iso(2000, 1)]).iter().any(|name| name.0 != "M01")
    };
    codes.filter_map(|code| code.parse().ok()).filter(has_names).collect()
});

/// By the name in normal spelling.
static MONTHS: LazyLock<FxHashMap<String, Vec<Meaning>>> = LazyLock::new(|| {
    let mut months: FxHashMap<String, Vec<Meaning>> = FxHashMap::default();
    let dates = Vec::from_iter((1..=12).map(|month| iso(2000, month)));
    // Some regions have names of their own, such as Jänner and Sept.
    for locale in LANGUAGES.iter().chain(&[locale!("de-AT"), locale!("en-GB"), locale!("ar-SY"), locale!("sr-Latn")]) {
        let language = locale.id.language.as_str();
        for pattern in MONTH_PATTERNS {
            for (month, (name, _)) in (1..).zip(written!(Gregorian, Gregorian, locale, pattern, dates)) {
                // Catalan writes "de març" and "d’abril".
                let name = normalise(&name);
                let name = name.strip_prefix("de ").or_else(|| name.strip_prefix("d ")).unwrap_or(&name);
                let meanings = months.entry(name.to_owned()).or_default();
                if meanings.iter().all(|known| known.language != language) {
                    meanings.push(Meaning { language: language.to_owned(), month, is_abbreviated: pattern.len() == 3 });
                }
            }
        }
    }
    months.retain(|name, _| name.len() >= 3 && !name.contains(|character: char| character.is_ascii_digit()));
    months
});

/// By [`era_key`]. `None` for a name that languages disagree on.
static ERAS: LazyLock<FxHashMap<String, Option<Era>>> = LazyLock::new(|| {
    let mut eras: FxHashMap<String, Option<Era>> = FxHashMap::default();
    let mut add = |name: &str, era: Era| {
        let known = eras.entry(era_key(name)).or_insert(Some(era));
        *known = known.filter(|&known| known == era);
    };
    for locale in LANGUAGES.iter() {
        for pattern in ["G", "GGGG"] {
            let names = written!(Gregorian, Gregorian, locale, pattern, [iso(-100, 1), iso(100, 1)]);
            names.iter().zip([Era::BeforeCommon, Era::COMMON]).for_each(|(name, era)| add(&name.0, era));
        }
    }
    // A year in each of the modern eras of Japan. The last also falls in those of Taiwan and Thailand.
    let years = [1900, 1920, 1950, 2000, 2020];
    let dates = years.map(|year| iso(year, 6));
    for locale in [locale!("ja"), locale!("zh-Hant"), locale!("th"), locale!("en")] {
        let calendars = [
            written!(Japanese, Japanese::new(), &locale, "G", dates),
            written!(Roc, Roc, &locale, "G", dates),
            written!(Buddhist, Buddhist, &locale, "G", dates),
        ];
        for ((name, number), year) in calendars.iter().flat_map(|names| names.iter().zip(years)) {
            add(name, Era::After((year - number) as i16));
        }
    }
    eras.retain(|name, _| name.chars().count() >= 2);
    // Catalogues in any language use these.
    eras.extend(["bc", "bce"].map(|name| (name.to_owned(), Some(Era::BeforeCommon))));
    eras.extend(["ad", "ce"].map(|name| (name.to_owned(), Some(Era::COMMON))));
    eras
});

/// In lower case, without stops, hyphens and spaces.
fn era_key(name: &str) -> String {
    name.chars().filter(|character| !" .-\u{a0}\u{202f}".contains(*character)).flat_map(char::to_lowercase).collect()
}

/// The era of this name. Two bare letters, as in "12 DC" and "500 ms", are one only in English.
pub(super) fn era(name: &str) -> Option<Era> {
    let key = era_key(name);
    let is_clear = name.contains('.') || key.len() > 2 || ["bc", "ad", "ce"].contains(&key.as_str());
    is_clear.then(|| *ERAS.get(&key)?).flatten()
}

/// What a word says of the month.
pub(super) enum Month {
    Known(i16),
    /// It names different months in different languages, as "listopad" does in Polish and Croatian.
    Ambiguous,
}

/// `name` is in normal spelling. An abbreviation counts beside a day, or in English: "Pro 2007" is no date.
pub(super) fn month(name: &str, language: Option<&str>, has_day: bool) -> Option<Month> {
    let meanings = MONTHS.get(name)?;
    if let Some(own) = meanings.iter().find(|meaning| Some(meaning.language.as_str()) == language) {
        return Some(Month::Known(own.month));
    }
    let counts = |meaning: &&Meaning| has_day || !meaning.is_abbreviated || meaning.language == "en";
    let months = Vec::from_iter(meanings.iter().filter(counts).map(|meaning| meaning.month));
    let votes = |month: &i16| months.iter().filter(|other| *other == month).count();
    let usual = months.iter().copied().max_by_key(votes)?;
    let is_clear = votes(&usual) >= OVERWHELMING * (months.len() - votes(&usual));
    Some(if is_clear { Month::Known(usual) } else { Month::Ambiguous })
}

/// The language whose months are most of these different `words`, if it has at least two and no rival reads them otherwise.
pub(super) fn language_of_months<'a>(words: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut readings: BTreeMap<&str, Vec<(&str, i16)>> = BTreeMap::new();
    for word in words {
        for meaning in MONTHS.get(word).into_iter().flatten() {
            readings.entry(&meaning.language).or_default().push((word, meaning.month));
        }
    }
    let (language, best) = readings.iter().max_by_key(|reading| reading.1.len())?;
    let is_undisputed = readings.values().all(|other| other.len() < best.len() || other == best);
    (best.len() >= 2 && is_undisputed).then(|| (*language).to_owned())
}
