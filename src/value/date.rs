//! Dates: XML Schema, ISO 8601 and EDTF, numeric and written in any language, exact and vague.

use super::calendar::{self, Era, Month};
use super::script::han_numerals_as_digits;
use super::text::normalise;

/// Year, month and day, with 0 for a part that is not given. -1 is the year 1 BC, and there is no year 0.
pub(crate) type Date = [i16; 3];
/// The first and the last date that a value may mean.
pub(crate) type Span = [Date; 2];

/// A larger number is not read as a year.
pub(super) const LAST_YEAR: i16 = 2200;
/// A longer text is no date.
pub(super) const MAX_BYTES: usize = 60;
/// The words of catalogues for "about" and for "century", which CLDR lacks.
const CIRCA: [&str; 9] = ["approximately", "circa", "about", "vers", "ca.", "um", "ca", "c.", "~"];
const CENTURY: [&str; 11] =
    ["century", "siecle", "jahrhundert", "jh", "siglo", "secolo", "seculo", "eeuw", "wiek", "vek", "shi ji"];

/// Whether 01/02/2024 is in February or in January.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Serialize, serde::Deserialize)]
pub(crate) enum DateOrder {
    DayFirst,
    MonthFirst,
    /// The other dates do not settle it. Only the year of such a date is compared.
    #[default]
    Unknown,
}

impl DateOrder {
    pub fn of<'a>(literals: impl Iterator<Item = &'a str>) -> Self {
        let (mut day_first, mut month_first) = (false, false);
        for [first, second, _] in literals.filter_map(|text| year_last(split_time(text).0)) {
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

/// Whether two spans have a day in common.
pub(crate) fn overlap(a: Span, b: Span) -> bool {
    let end = |[year, month, day]: Date| [year, if month == 0 { 12 } else { month }, if day == 0 { 31 } else { day }];
    a[0] <= end(b[1]) && b[0] <= end(a[1])
}

pub(super) fn key(date: Date) -> String {
    date.iter().filter(|&&part| part != 0).map(i16::to_string).collect::<Vec<_>>().join(" ")
}

/// What a text may mean, and its time of day unless that is midnight. `language` is that of its month.
pub(super) fn parse<'a>(text: &'a str, order: DateOrder, language: Option<&str>) -> Option<(Span, &'a str)> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let (day, time) = split_time(text);
    let exact = |date: Date| [date; 2];
    let span = iso(day)
        .or_else(|| numeric(day, order).map(exact))
        .or_else(|| iso_interval(day))
        .or_else(|| with_ideographs(day).map(exact))
        .or_else(|| decade_or_century(day))
        .or_else(|| Some(exact([Year::parse(day).filter(Year::is_plain_year)?.value(), 0, 0])))
        .or_else(|| written(day, language).map(exact))?;
    let is_midnight = time.starts_with("00:00") && !time.starts_with("00:00:") || time.starts_with("00:00:00");
    let is_utc = time.ends_with('Z') || time.ends_with("+00:00");
    // Wikidata writes a bare year as its first moment.
    let span = if is_midnight && is_utc && span[0][1..] == [1, 1] { exact([span[0][0], 0, 0]) } else { span };
    let is_valid = |[year, month, day]: Date| year != 0 && (0..=12).contains(&month) && (0..=31).contains(&day);
    span.into_iter().all(is_valid).then_some((span, if is_midnight { "" } else { time }))
}

/// The day without the zone that XML Schema allows after it, and the time.
fn split_time(text: &str) -> (&str, &str) {
    if let Some((day, time)) = text.split_once(['T', ' ']).filter(|(_, time)| time.get(2..3) == Some(":")) {
        return (day, time);
    }
    match text.split_at_checked(text.len().saturating_sub(6)) {
        Some((day, zone)) if zone.starts_with(['+', '-']) && zone.get(3..4) == Some(":") => (day, ""),
        _ => (text.trim_end_matches('Z'), ""),
    }
}

/// ISO 8601 and XML Schema 1.1 count a year 0, which is 1 BC.
fn from_astronomical(year: i16) -> i16 {
    if year <= 0 { year.saturating_sub(1) } else { year }
}

/// The year of an `xsd:gYear`.
pub(super) fn typed_year(text: &str) -> Option<i16> {
    split_time(text).0.parse().ok().map(from_astronomical)
}

/// ISO 8601 with the additions of EDTF: `~`, `?` and `%` for doubt, `X` for an unknown digit, and seasons.
fn iso(text: &str) -> Option<Span> {
    let (is_negative, text) = text.strip_prefix('-').map_or((false, text.trim_start_matches('+')), |rest| (true, rest));
    let mut parts = text.split('-').map(|part| part.trim_matches(['~', '?', '%']));
    let (year, month, day) = (parts.next()?, parts.next(), parts.next());
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let known = year.trim_end_matches(['X', 'x', 'u']);
    if year.len() != 4 || known.len() < 2 || !is_digits(known) || parts.next().is_some() {
        return None;
    }
    let number = |part: Option<&str>| match part {
        None | Some("XX" | "xx" | "uu") => Some(0),
        Some(part) => part.parse().ok().filter(|_| part.len() <= 2 && is_digits(part)),
    };
    // Wikibase's JSON writes 00 for what it does not know, and counts no year 0.
    let is_wikibase = day == Some("00");
    let (month, day): (i16, i16) = (number(month)?, number(day)?);
    let [month, day] = if month == 0 || ((21..=24).contains(&month) && day == 0) { [0, 0] } else { [month, day] };
    let scale = 10_i16.pow(4 - known.len() as u32);
    let first = known.parse::<i16>().ok()? * scale;
    let years = if is_negative { [-(first + (scale - 1)), -first] } else { [first, first + (scale - 1)] };
    let is_year = is_negative || (1..=LAST_YEAR).contains(&first);
    is_year.then(|| years.map(|year| [if is_wikibase { year } else { from_astronomical(year) }, month, day]))
}

/// ISO 8601's basic form, as a number: 19940304.
pub(super) fn basic(number: f64) -> Option<Date> {
    let digits = Some(number as i32).filter(|digits| f64::from(*digits) == number && (1e7..1e8).contains(&number))?;
    let [year, month, day] = [digits / 10_000, digits / 100 % 100, digits % 100].map(|part| part as i16);
    (year <= LAST_YEAR && (1..=12).contains(&month) && (1..=31).contains(&day)).then_some([year, month, day])
}

/// "1964/2008", "19690101/19691231", "1985-04/.." or "[1667..1672]".
fn iso_interval(text: &str) -> Option<Span> {
    let (start, end) = text.split_once('/').or_else(|| text.strip_prefix('[')?.strip_suffix(']')?.split_once(".."))?;
    let end_of = |text: &str, open: i16| match text {
        "" | ".." => Some([[open, 0, 0]; 2]),
        _ => iso(text).or_else(|| Some([basic(text.parse().ok()?)?; 2])),
    };
    let span = [end_of(start, -LAST_YEAR)?[0], end_of(end, LAST_YEAR)?[1]];
    (span[0] <= span[1]).then_some(span)
}

/// The numbers of "04.03.1994", "1994/3/4" or "1994. 3. 4.", each with its length. The month may be Roman.
fn numeric_parts(text: &str) -> Option<Vec<(i16, usize)>> {
    let is_numeric = |byte: u8| byte.is_ascii_digit() || b"-/. IVX".contains(&byte);
    if !(6..=15).contains(&text.len()) || !text.bytes().all(is_numeric) {
        return None;
    }
    let number = |(at, part): (usize, &str)| {
        let roman = || roman::from(part).filter(|&month| at == 1 && month <= 12).map(|month| month as i16);
        Some((part.parse().ok().or_else(roman)?, part.len()))
    };
    let separators: &[char] = if text.contains(['I', 'V', 'X']) { &['-', '/', '.', ' '] } else { &['-', '/', '.'] };
    text.trim_end_matches('.').replace(". ", ".").split(separators).enumerate().map(number).collect()
}

fn year_last(text: &str) -> Option<[i16; 3]> {
    // Most literals of a graph are turned away here, before anything is allocated.
    text.get(text.len().checked_sub(5)?..).filter(|end| !end.starts_with(|first: char| first.is_ascii_digit()))?;
    match numeric_parts(text)?[..] {
        [(first, _), (second, _), (year, 4)] => Some([first, second, year]),
        _ => None,
    }
}

fn numeric(text: &str, order: DateOrder) -> Option<Date> {
    let date = match numeric_parts(text)?[..] {
        [(year, 4), (month, ..=2)] | [(month, 2), (year, 4)] => [year, month, 0],
        [(year, 4), (month, _), (day, ..=2)] => [year, month, day],
        [(first, ..=2), (second, _), (year, 4)] => match order {
            _ if second > 12 => [year, first, second],
            _ if first > 12 || first == second || text.contains(['.', 'I', 'V', 'X']) => [year, second, first],
            DateOrder::DayFirst => [year, second, first],
            DateOrder::MonthFirst => [year, first, second],
            DateOrder::Unknown => [year, 0, 0],
        },
        _ => return None,
    };
    (date[0] <= LAST_YEAR).then_some(date)
}

/// "1994年3月4日", "平成六年三月四日" or "1994년 3월 4일".
fn with_ideographs(text: &str) -> Option<Date> {
    if !text.ends_with(['年', '月', '日', '년', '월', '일']) {
        return None;
    }
    // An era's first year is called its origin.
    let text = han_numerals_as_digits(&text.replace("元年", "1年"));
    let (year, rest) = text.split_once(['年', '년'])?;
    let (month, rest) = rest.split_once(['月', '월']).unwrap_or(("0", rest));
    let day = if rest.is_empty() { "0" } else { rest.strip_suffix(['日', '일'])? };
    Some([Year::parse(year).filter(Year::is_plain_year)?.value(), month.trim().parse().ok()?, day.trim().parse().ok()?])
}

/// "1980s", "19th century" or "XIXe siècle".
fn decade_or_century(text: &str) -> Option<Span> {
    let years = |first: i16, last: i16| Some([[first, 0, 0], [last, 0, 0]]);
    if let Some(decade) = text.strip_suffix("0s").or_else(|| text.strip_suffix("0er")).filter(|start| start.len() == 3)
    {
        let first = decade.parse().ok().filter(|decade| (100..=LAST_YEAR / 10).contains(decade))? * 10;
        // "1900s" is a decade to some, and a century to others.
        return years(first, first + if first % 100 == 0 { 99 } else { 9 });
    }
    let words = Some(text).filter(|text| text.len() <= 20).map(normalise)?;
    let ordinal = CENTURY.iter().find_map(|word| words.strip_suffix(word).or_else(|| words.strip_prefix(word)))?.trim();
    let (number, ending) = ordinal.split_once(' ').unwrap_or((ordinal, ""));
    let number = number.parse().ok().or_else(|| roman::from_lower(number.trim_end_matches('e')));
    let century = number.filter(|century| (1..=21).contains(century) && ending.len() <= 3)? as i16;
    years((century * 100 - 100).max(1), century * 100)
}

/// A year as catalogues write it: "1626", "ca. 1626", "1626?", "250 B.C." or "平成6".
pub(super) struct Year {
    number: i16,
    digits: usize,
    pub era: Option<Era>,
}

impl Year {
    pub fn parse(text: &str) -> Option<Self> {
        let is_digit = |character: char| character.is_ascii_digit();
        let (before, rest) = text.split_at(text.find(is_digit)?);
        let (digits, after) = rest.split_at(rest.len() - rest.trim_start_matches(is_digit).len());
        let number: i16 = digits.parse().ok().filter(|&number| number > 0 && digits.len() <= 4)?;
        let before = before.trim().trim_start_matches('[').to_lowercase();
        let before = CIRCA.iter().find_map(|circa| before.strip_prefix(circa)).unwrap_or(&before).trim();
        let era = match [before, after.trim_matches(['?', ']', ' '])] {
            ["", ""] => None,
            [name, ""] | ["", name] if !name.contains(is_digit) => Some(calendar::era(name)?),
            _ => return None,
        };
        Some(Self { number, digits: digits.len(), era }).filter(|year| year.value() <= LAST_YEAR && year.value() != 0)
    }

    /// Whether it could hardly be a page or a size.
    pub fn is_plain_year(&self) -> bool {
        self.digits == 4 || self.era.is_some()
    }

    pub fn value(&self) -> i16 {
        self.era.unwrap_or(Era::COMMON).year(self.number)
    }
}

/// Whether a text is short, and has one run of four digits and at most two shorter ones.
pub(super) fn has_year(text: &str) -> bool {
    let runs = || text.split(|character: char| !character.is_ascii_digit()).filter(|run| !run.is_empty());
    text.len() <= MAX_BYTES && runs().filter(|run| run.len() > 2).map(str::len).eq([4]) && runs().count() <= 3
}

/// "3 March 1994", "Mar 3rd, 1994", "mars 1994" or "4 октября 1994 г.".
fn written(text: &str, language: Option<&str>) -> Option<Date> {
    let text = Some(text).filter(|text| has_year(text)).map(normalise)?;
    let (numbers, words): (Vec<&str>, Vec<&str>) = text.split(' ').partition(|word| word.parse::<i16>().is_ok());
    let [year, day] = match numbers[..] {
        [year] => [year, "0"],
        [day, year] | [year, day] if year.len() == 4 => [year, day],
        // Vietnamese numbers its months.
        [day, month, year] if words.contains(&"thang") => {
            return Some([year, month, day].map(|n| n.parse().unwrap_or(0)));
        }
        _ => return None,
    };
    let (year, day) = (year.parse().ok().filter(|year| (1000..=LAST_YEAR).contains(year))?, day.parse().ok()?);
    let month = |name: &str| calendar::month(name, language, day != 0);
    // Beside the month stand only endings and short words: "3rd", "de", "Mon", "года".
    let is_small = |word: &&str| word.len() <= if day == 0 { 2 } else { 4 };
    let by_one_word = || {
        let mut named = (0..words.len()).rev().filter_map(|at| Some((at, month(words[at])?)));
        let (_, found) = named.find(|&(at, _)| words[..at].iter().chain(&words[at + 1..]).all(is_small))?;
        Some(found)
    };
    Some(match month(&words.join(" ")).or_else(by_one_word)? {
        Month::Known(month) => [year, month, day],
        Month::Ambiguous => [year, 0, 0],
    })
}
