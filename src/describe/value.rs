//! What a literal means: a date, a number, an identifier or text, under one key for all its spellings.

use super::text::{is_number, normalise, normalise_name};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Text,
    Number(f32),
    /// Year, month and day, with 0 for a part that is not given. `timed` says that a time of day follows.
    Date {
        parts: [i16; 3],
        timed: bool,
    },
    Identifier,
}

impl Form {
    /// A date's parts, or a number that may be a year.
    pub fn date(self) -> Option<[i16; 3]> {
        match self {
            Self::Date { parts, .. } => Some(parts),
            Self::Number(year) if year.fract() == 0.0 && year > 0.0 && year < 1e4 => Some([year as i16, 0, 0]),
            _ => None,
        }
    }

    /// Whether both are dates that agree as far as both go.
    pub fn is_same_date(self, other: Self) -> bool {
        self.date()
            .zip(other.date())
            .is_some_and(|(a, b)| a.into_iter().zip(b).all(|(a, b)| a == b || a == 0 || b == 0))
    }
}

/// Whether a graph writes 01/02/2024 for February or for January.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DateOrder {
    DayFirst,
    MonthFirst,
    /// Its dates do not settle it. Only the year of such a date is compared.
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

/// The key and form of a literal. `None` for one that says nothing: empty is missing, not equal.
pub(crate) fn parse(text: &str, order: DateOrder) -> Option<(String, Form)> {
    let text = text.trim();
    if let Some(key) = number(text) {
        let value = key.parse().ok()?;
        return Some((key, Form::Number(value)));
    }
    if let Some((parts, time)) = date(text, order) {
        let given = parts.iter().filter(|&&part| part != 0).map(i16::to_string).collect::<Vec<_>>().join(" ");
        let key = format!("{given} {}", normalise(time)).trim_end().to_owned();
        return Some((key, Form::Date { parts, timed: !time.is_empty() }));
    }
    if let Some(key) = identifier(text) {
        return Some((key, Form::Identifier));
    }
    let placeholder = ["N/A", "n/a", "#N/A", "NULL", "null", "\\N", "NaN"].contains(&text);
    Some((normalise_name(text), Form::Text)).filter(|(key, _)| !key.is_empty() && !placeholder)
}

/// A number's shortest decimal spelling. The digits stay text, so that long identifiers lose none.
fn number(text: &str) -> Option<String> {
    let text = text.trim_matches(['$', '€', '£', '¥', ' ', '\u{a0}']);
    let (sign, text) = text.strip_prefix('-').map_or(("", text.trim_start_matches('+')), |rest| ("-", rest));
    if !text.ends_with(|last: char| last.is_ascii_digit()) || text.len() > 40 {
        return None;
    }
    if !text.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte)) {
        let scientific = is_number(text) && text.contains('.');
        return text
            .parse::<f64>()
            .ok()
            .filter(|value| scientific && *value < 1e30)
            .map(|value| format!("{sign}{value}"));
    }
    let (whole, fraction, thousands) =
        match text.rfind(['.', ',']).map(|at| (&text[..at], &text[at..=at], &text[at + 1..])) {
            Some((whole, ",", last)) if last.len() == 3 && !whole.contains('.') && whole != "0" => (text, "", ','),
            Some((whole, ",", fraction)) => (whole, fraction, '.'),
            Some((whole, _, fraction)) => (whole, fraction, ','),
            None => (text, "", ','),
        };
    let digits = whole.replace(thousands, "");
    if whole.split(thousands).skip(1).any(|group| group.len() != 3) || digits.contains(['.', ',']) {
        return None;
    }
    let whole = Some(digits.trim_start_matches('0')).filter(|digits| !digits.is_empty()).unwrap_or("0");
    Some(format!("{sign}{whole}.{}", fraction.trim_end_matches('0')).trim_end_matches('.').to_owned())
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

/// Year, month and day, and the time of day unless it is midnight.
fn date(text: &str, order: DateOrder) -> Option<([i16; 3], &str)> {
    if text.len() > 40 {
        return None;
    }
    let (day, time) = match text.split_once(['T', ' ']) {
        Some((day, time)) if time.get(2..3) == Some(":") => (day, if time.starts_with("00:00:00") { "" } else { time }),
        _ => (text.trim_end_matches('Z'), ""),
    };
    let parts = if let Some([first, second, year]) = year_last(day) {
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
            _ => written_date(day)?,
        }
    };
    (parts[0] > 0 && parts[1] <= 12 && parts[2] <= 31).then_some((parts, time))
}

/// "3 March 1994", "Mar 3rd, 1994" or "mars 1994", in English, French, German, Spanish or Italian.
fn written_date(text: &str) -> Option<[i16; 3]> {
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

/// One key for the spellings of an identifier: `http` or `https`, a CURIE, a resolver's or an OBO IRI.
pub(crate) fn identifier(text: &str) -> Option<String> {
    const PREFIXED: [(&str, &str); 10] = [
        ("doi.org/", "doi:"),
        ("dx.doi.org/", "doi:"),
        ("wikidata.org/entity/", "wikidata:"),
        ("wikidata.org/wiki/", "wikidata:"),
        ("viaf.org/viaf/", "viaf:"),
        ("orcid.org/", "orcid:"),
        ("isni.org/isni/", "isni:"),
        ("d-nb.info/gnd/", "gnd:"),
        ("purl.uniprot.org/uniprot/", "uniprot:"),
        ("pubmed.ncbi.nlm.nih.gov/", "pubmed:"),
    ];
    if text.contains(char::is_whitespace) {
        return None;
    }
    let Some(address) = text.strip_prefix("http://").or_else(|| text.strip_prefix("https://")) else {
        if text.starts_with("10.") && text.find('/').is_some_and(|slash| slash >= 7) {
            return Some(format!("doi:{}", text.to_lowercase()));
        }
        let (prefix, local) = text.split_once(':')?;
        let curie = prefix.starts_with(|first: char| first.is_ascii_alphabetic())
            && prefix.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._".contains(&byte))
            && local.contains(|character: char| character.is_ascii_digit());
        return curie.then(|| text.to_lowercase().replacen("wd:q", "wikidata:q", 1).replacen("pmid:", "pubmed:", 1));
    };
    let address = address.trim_start_matches("www.").trim_end_matches('/');
    let curie = if let Some(term) = address.strip_prefix("purl.obolibrary.org/obo/") {
        term.replacen('_', ":", 1)
    } else if let Some(term) =
        ["identifiers.org/", "bioregistry.io/", "n2t.net/"].iter().find_map(|host| address.strip_prefix(host))
    {
        match term.split_once('/') {
            Some((prefix, local)) if !prefix.contains(':') && local.contains(':') => local.to_owned(),
            Some((prefix, local)) if !prefix.contains(':') => format!("{prefix}:{local}"),
            _ => term.to_owned(),
        }
    } else if let Some((rest, prefix)) =
        PREFIXED.iter().find_map(|(host, prefix)| Some((address.strip_prefix(host)?, prefix)))
    {
        format!("{prefix}{rest}")
    } else {
        return Some(format!("//{address}"));
    };
    Some(curie.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(text: &str) -> String {
        parse(text, DateOrder::DayFirst).unwrap().0
    }

    #[test]
    fn spellings_of_a_value_share_a_key() {
        let groups: [&[&str]; 6] = [
            &["1999.5", "$1,999.50", "1.999,50 €", "+01999.500", "1.9995E3", "1999,5"],
            &["1994-03-04", "4 March 1994", "Mar 4th, 1994", "04.03.1994", "4/3/1994", "1994-03-04T00:00:00Z"],
            &["1994-03", "mars 1994"],
            &["GO:0008150", "http://purl.obolibrary.org/obo/GO_0008150", "https://identifiers.org/go/GO:0008150"],
            &["10.1000/ABC", "doi:10.1000/abc", "https://doi.org/10.1000/abc"],
            &["http://example.org/a/", "https://www.example.org/a"],
        ];
        for group in groups {
            group.iter().for_each(|text| assert_eq!(key(text), key(group[0]), "{text}"));
        }
    }

    #[test]
    fn different_values_keep_different_keys() {
        assert_ne!(key("12345678901234567891"), key("12345678901234567892"));
        assert_ne!(key("-5"), key("5"));
        assert_ne!(key("100"), key("1.00"));
    }

    #[test]
    fn an_ambiguous_date_gives_only_its_year() {
        assert_eq!(parse("01/02/2024", DateOrder::Unknown).unwrap().0, "2024");
        assert_eq!(DateOrder::of(["01/02/2024", "12/31/2020"].into_iter()), DateOrder::MonthFirst);
    }

    #[test]
    fn a_key_is_never_empty() {
        crate::testing::check("[0-9TZ:/., $éa-]{0,22}", |text| {
            assert!(parse(&text, DateOrder::Unknown).is_none_or(|(key, _)| !key.is_empty()));
        });
    }
}
