//! The life dates at the end of a library's heading, and bare ranges of years.

use super::date::{MAX_BYTES, Year};

const BORN: [&str; 4] = ["born ", "b. ", "geb. ", "*"];
const DIED: [&str; 4] = ["died ", "d. ", "gest. ", "†"];
const DASHES: [char; 3] = ['-', '–', '—'];

/// The first and the last year of "1626-1663", "250-190 B.C.", "1936-", "born 1936" or "d. 1663".
pub(super) fn years(text: &str) -> Option<[Option<i16>; 2]> {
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
        start.era = start.era.or(end.era);
        if start.value() > end.value() {
            return None;
        }
    }
    start.iter().chain(&end).any(Year::is_plain_year).then(|| [start, end].map(|year| year.map(|year| year.value())))
}

/// Splits "Norton, Susan, ca. 1626-1663" or "Susan Norton (1626-1663)" into its text and its first and last year.
/// The text of a bare range is empty.
pub(crate) fn split(text: &str) -> Option<(&str, [Option<i16>; 2])> {
    let text = text.trim().trim_end_matches(')');
    let (name, dates) = text.rsplit_once([',', '(']).unwrap_or(("", text));
    // "-0180" is a year before the common era, and no year of death.
    if text.starts_with('-') || dates.len() > MAX_BYTES || !dates.contains(|digit: char| digit.is_ascii_digit()) {
        return None;
    }
    // MARC ends a heading with a full stop.
    Some((name.trim_end(), years(dates).or_else(|| years(dates.strip_suffix('.')?))?))
}

/// Whether two headings give different first years, or different last years.
pub(crate) fn years_differ(texts: [&str; 2]) -> bool {
    let [Some((_, own)), Some((_, other))] = texts.map(split) else { return false };
    own.iter().zip(&other).any(|years| matches!(years, (Some(a), Some(b)) if a != b))
}
