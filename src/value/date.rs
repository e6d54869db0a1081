//! Dates: numeric and written, before the common era, approximate, and the life dates of a heading.

use super::text::normalise;

/// Year, month and day, with 0 for a part that is not given. Years before the common era are negative.
pub(crate) type Date = [i16; 3];

/// What databases write where a date is required and none is known.
const PLACEHOLDERS: [Date; 6] = [[1900, 1, 1], [1899, 12, 30], [1899, 12, 31], [1, 1, 1], [9999, 12, 31], [9999, 1, 1]];
const CIRCA: [&str; 9] = ["approximately", "circa", "about", "vers", "ca.", "um", "ca", "c.", "~"];
const BEFORE_ERA: [&str; 7] = ["b.c.e.", "b.c.", "bce", "bc", "av. j.-c.", "v. chr.", "a.c."];
const IN_ERA: [&str; 5] = ["a.d.", "c.e.", "ad", "ce", "n. chr."];
const BORN: [&str; 4] = ["born ", "b. ", "geb. ", "*"];
const DIED: [&str; 4] = ["died ", "d. ", "gest. ", "†"];
const DASHES: [char; 3] = ['-', '–', '—'];
const MAX_BYTES: usize = 40;

/// Whether a graph writes 01/02/2024 for February or for January.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Serialize, serde::Deserialize)]
pub(crate) enum DateOrder {
    DayFirst,
    MonthFirst,
    /// Its dates do not settle it. Only the year of such a date is compared.
    #[default]
    Unknown,
}

impl DateOrder {
    pub fn of<'a>(literals: impl Iterator<Item = &'a str>) -> Self {
        let (mut day_first, mut month_first) = (false, false);
        for [first, second, _] in literals.filter_map(year_last) {
            day_first |= first > 12 && second <= 12;
            month_first |= second > 12 && first <= 12;
        }
        match (day_first, month_first) {
            (true, false) => Self::DayFirst,
            (false, true) => Self::MonthFirst,
            _ => Self::Unknown,
        }
    }
}

pub(crate) fn is_placeholder(date: Date) -> bool {
    PLACEHOLDERS.contains(&date)
}

/// Whether two dates agree as far as both go.
pub(crate) fn agree(a: Date, b: Date) -> bool {
    a.into_iter().zip(b).all(|(a, b)| a == b || a == 0 || b == 0)
}

pub(crate) fn key(date: Date) -> String {
    date.iter().filter(|&&part| part != 0).map(i16::to_string).collect::<Vec<_>>().join(" ")
}

fn numeric_parts(text: &str) -> Option<Vec<&str>> {
    let numeric =
        (6..=10).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit() || b"-/.".contains(&byte));
    numeric.then(|| text.split(['-', '/', '.']).collect())
}

fn year_last(text: &str) -> Option<[i16; 3]> {
    match numeric_parts(text)?[..] {
        [first, second, year] if year.len() == 4 => {
            Some([first.parse().ok()?, second.parse().ok()?, year.parse().ok()?])
        }
        _ => None,
    }
}

/// The date, and the time of day unless it is midnight.
pub(super) fn parse(text: &str, order: DateOrder) -> Option<(Date, &str)> {
    if text.len() > MAX_BYTES || !text.contains(|character: char| character.is_ascii_digit()) {
        return None;
    }
    let (day, time) = match text.split_once(['T', ' ']) {
        Some((day, time)) if time.get(2..3) == Some(":") => (day, if time.starts_with("00:00:00") { "" } else { time }),
        _ => (without_zone(text), ""),
    };
    let (sign, day) = day.strip_prefix('-').map_or((1, day), |day| (-1, day));
    let [year, month, day] = if let Some([first, second, year]) = year_last(day) {
        match order {
            _ if second > 12 => [year, first, second],
            _ if first > 12 || first == second || day.contains('.') => [year, second, first],
            DateOrder::DayFirst => [year, second, first],
            DateOrder::MonthFirst => [year, first, second],
            DateOrder::Unknown => [year, 0, 0],
        }
    } else {
        match numeric_parts(day).as_deref() {
            Some(&[year, month]) if year.len() == 4 => [year.parse().ok()?, month.parse().ok()?, 0],
            Some(&[year, month, day]) if year.len() == 4 => {
                [year.parse().ok()?, month.parse().ok()?, day.parse().ok()?]
            }
            _ => written_date(day).or_else(|| Some([Year::parse(day).filter(Year::is_plain_year)?.value(), 0, 0]))?,
        }
    };
    // Wikidata writes a bare year as its first moment.
    let is_bare_year = [month, day] == [1, 1] && text.ends_with("T00:00:00Z") && !is_placeholder([year, 1, 1]);
    let [month, day] = if is_bare_year { [0, 0] } else { [month, day] };
    (year != 0 && month <= 12 && day <= 31).then_some(([sign * year, month, day], time))
}

/// Drops the `Z` or `+01:00` that XML Schema allows after a date.
fn without_zone(text: &str) -> &str {
    match text.split_at_checked(text.len().saturating_sub(6)) {
        Some((day, zone)) if zone.starts_with(['+', '-']) && zone.get(3..4) == Some(":") => day,
        _ => text.trim_end_matches('Z'),
    }
}

/// A year as catalogues write it: "1626", "ca. 1626", "1626?" or "250 B.C.".
struct Year {
    number: i16,
    digits: usize,
    /// Whether it is before the common era, if that is stated.
    is_before_era: Option<bool>,
}

impl Year {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        let text = CIRCA.iter().find_map(|circa| text.strip_prefix(circa)).unwrap_or(&text);
        let without = |eras: &[&str]| eras.iter().find_map(|era| text.strip_suffix(era));
        let (digits, is_before_era) = match (without(&BEFORE_ERA), without(&IN_ERA)) {
            (Some(digits), _) => (digits, Some(true)),
            (None, Some(digits)) => (digits, Some(false)),
            (None, None) => (text, None),
        };
        let digits = digits.trim().trim_end_matches('?');
        let is_year = digits.len() <= 4 && digits.bytes().all(|byte| byte.is_ascii_digit());
        let number = digits.parse().ok().filter(|number| is_year && (1..=LAST_YEAR).contains(number))?;
        Some(Self { number, digits: digits.len(), is_before_era })
    }

    /// Whether it could hardly be a page or a size.
    fn is_plain_year(&self) -> bool {
        self.digits == 4 || self.is_before_era.is_some()
    }

    fn value(&self) -> i16 {
        if self.is_before_era == Some(true) { -self.number } else { self.number }
    }
}

/// The first and the last year of "1626-1663", "250-190 B.C.", "1936-", "born 1936" or "d. 1663".
fn span(text: &str) -> Option<[Option<i16>; 2]> {
    let text = text.trim();
    let after = |words: &[&str]| Some(Year::parse(words.iter().find_map(|word| text.strip_prefix(word))?)?.value());
    if let years @ ([Some(_), _] | [_, Some(_)]) = [after(&BORN), after(&DIED)] {
        return Some(years);
    }
    let (start, end) = text.split_once(DASHES)?;
    let year =
        |text: &str| if ["", "?", "...."].contains(&text.trim()) { Some(None) } else { Year::parse(text).map(Some) };
    let (mut start, end) = (year(start)?, year(end)?);
    if let (Some(start), Some(end)) = (&mut start, &end) {
        start.is_before_era = start.is_before_era.or(end.is_before_era);
        if start.value() > end.value() {
            return None;
        }
    }
    start.iter().chain(&end).any(Year::is_plain_year).then(|| [start, end].map(|year| year.map(|year| year.value())))
}

/// Splits "Norton, Susan, ca. 1626-1663" or "Susan Norton (1626-1663)" into its text and its first and last year.
/// The text of a bare range is empty.
pub(crate) fn split_heading(text: &str) -> Option<(&str, [Option<i16>; 2])> {
    let text = text.trim().trim_end_matches(')');
    let (name, dates) = text.rsplit_once([',', '(']).unwrap_or(("", text));
    if dates.len() > MAX_BYTES || !dates.contains(|character: char| character.is_ascii_digit()) {
        return None;
    }
    // MARC ends a heading with a full stop.
    Some((name.trim_end(), span(dates).or_else(|| span(dates.strip_suffix('.')?))?))
}

/// "3 March 1994", "Mar 3rd, 1994" or "mars 1994", in English, French, German, Spanish or Italian.
fn written_date(text: &str) -> Option<Date> {
    const MONTHS: [&str; 12] = [
        "january jan janvier janv januar enero gennaio",
        "february feb fevrier fevr februar febrero febbraio",
        "march mar mars marz marzo",
        "april apr avril abril aprile",
        "may mai mayo maggio",
        "june jun juin juni junio giugno",
        "july jul juillet juil juli julio luglio",
        "august aug aout agosto",
        "september sep sept septembre septiembre settembre",
        "october oct octobre oktober octubre ottobre",
        "november nov novembre noviembre",
        "december dec decembre dezember diciembre dicembre",
    ];
    if text.bytes().filter(u8::is_ascii_digit).count() < 4 {
        return None;
    }
    let mut parts = [0; 3];
    for word in normalise(text).split(' ').filter(|word| !["st", "nd", "rd", "th", "er", "de", "of"].contains(word)) {
        let (slot, value) = match word.parse() {
            Ok(year) if word.len() == 4 => (0, year),
            Ok(day) => (2, day),
            Err(_) => (1, MONTHS.iter().position(|names| names.split(' ').any(|name| name == word))? as i16 + 1),
        };
        if std::mem::replace(&mut parts[slot], value) != 0 {
            return None;
        }
    }
    (parts[1] != 0).then_some(parts)
}

/// A larger number is not read as a year.
pub(super) const LAST_YEAR: i16 = 2200;
