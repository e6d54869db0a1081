//! What a literal means: a date, a number, a point, an identifier or text, under one key for all its spellings.

pub(crate) mod date;
pub(crate) mod identifier;
mod number;
pub(crate) mod point;
pub(crate) mod quantity;
pub(crate) mod sound;
pub(crate) mod text;

use oxrdf::LiteralRef;
use oxrdf::vocab::xsd;

pub(crate) use self::date::DateOrder;
use self::date::{Date, LAST_YEAR};
use self::point::Point;
use self::text::{Script, normalise, normalise_name};

/// What people and programs write for a missing value, in normal spelling.
const PLACEHOLDERS: [&str; 22] = [
    "n a",
    "null",
    "nan",
    "none",
    "unknown",
    "not known",
    "not available",
    "not applicable",
    "not specified",
    "unspecified",
    "undefined",
    "missing",
    "no data",
    "tbd",
    "unbekannt",
    "inconnu",
    "inconnue",
    "desconocido",
    "sconosciuto",
    "onbekend",
    "desconhecido",
    "0 0 0",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Text(Script),
    Number(f32),
    /// `timed` says that a time of day follows.
    Date {
        parts: Date,
        timed: bool,
    },
    Point(Point),
    Identifier,
}

impl Form {
    pub fn is_text(self) -> bool {
        matches!(self, Self::Text(_))
    }

    /// A date's parts, or a number that may be a year.
    pub fn date(self) -> Option<Date> {
        match self {
            Self::Date { parts, .. } => Some(parts),
            Self::Number(year) if year.fract() == 0.0 && year != 0.0 && year.abs() <= f32::from(LAST_YEAR) => {
                Some([year as i16, 0, 0])
            }
            _ => None,
        }
    }

    /// Whether both are dates that agree as far as both go.
    pub fn is_same_date(self, other: Self) -> bool {
        self.date().zip(other.date()).is_some_and(|(a, b)| date::agree(a, b))
    }
}

/// Like [`parse`], but a datatype settles what a spelling means.
pub(crate) fn of_literal(literal: LiteralRef<'_>, order: DateOrder) -> Option<(String, Form)> {
    let text = literal.value().trim();
    match literal.datatype() {
        xsd::BOOLEAN if text == "1" => of_text("true"),
        xsd::BOOLEAN if text == "0" => of_text("false"),
        xsd::DOUBLE | xsd::FLOAT if text.contains(['e', 'E']) => {
            let number = text.parse().ok().filter(|number: &f64| number.abs() < 1e30);
            parse(&number.map_or(text.to_owned(), |number| number.to_string()), order)
        }
        _ => parse(text, order),
    }
}

/// The key and form of a literal. `None` for one that says nothing: empty is missing, not equal.
pub(crate) fn parse(text: &str, order: DateOrder) -> Option<(String, Form)> {
    let text = text.trim();
    if let Some(key) = identifier::isbn(text) {
        return Some((key, Form::Identifier)).filter(|(key, _)| !key.is_empty());
    }
    if let Some(key) = number::parse(text) {
        let value = key.parse().ok()?;
        return Some((key, Form::Number(value)));
    }
    if let Some((parts, time)) = date::parse(text, order) {
        return of_date(parts, time);
    }
    if let Some(point) = Point::parse(text) {
        return of_point(point);
    }
    if let Some(key) = identifier::parse(text) {
        return Some((key, Form::Identifier));
    }
    of_text(text).filter(|_| text != "\\N")
}

pub(crate) fn of_text(text: &str) -> Option<(String, Form)> {
    let key = normalise_name(&quantity::in_base_units(text));
    (!key.is_empty() && !PLACEHOLDERS.contains(&key.as_str())).then(|| (key, Form::Text(Script::of(text))))
}

pub(crate) fn of_date(parts: Date, time: &str) -> Option<(String, Form)> {
    let form = match parts {
        [year, 0, 0] => Form::Number(year.into()),
        _ => Form::Date { parts, timed: !time.is_empty() },
    };
    let key = format!("{} {}", date::key(parts), normalise(time)).trim_end().to_owned();
    (!date::is_placeholder(parts)).then_some((key, form))
}

/// Latitude and longitude 0 is what geocoders give for a place that they do not know.
pub(crate) fn of_point(point: Point) -> Option<(String, Form)> {
    let key = format!("geo:{},{}", point.latitude, point.longitude);
    (point.latitude != 0.0 || point.longitude != 0.0).then_some((key, Form::Point(point)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(text: &str) -> String {
        parse(text, DateOrder::DayFirst).unwrap().0
    }

    #[test]
    fn spellings_of_a_value_share_a_key() {
        let groups: [&[&str]; 15] = [
            &["1999.5", "$1,999.50", "1.999,50 €", "+01999.500", "1.9995E3", "1999,5"],
            &["1994-03-04", "4 March 1994", "Mar 4th, 1994", "04.03.1994", "4/3/1994", "1994-03-04T00:00:00Z"],
            &["1994-03", "mars 1994"],
            &["1994-03-04", "1994-03-04+01:00", "1994-03-04Z"],
            &["1626", "ca. 1626", "c. 1626", "1626?", "1626Z", "1626 AD"],
            &["-0250", "250 B.C.", "250 BCE", "ca. 250 v. Chr."],
            &["-0044-03-15", "-0044-03-15T00:00:00Z"],
            &["0306406152", "0-306-40615-2", "9780306406157", "ISBN 978-0-306-40615-7", "urn:isbn:0306406152"],
            &["080442957X", "978-0-8044-2957-3"],
            &["Aspirin 500 mg", "aspirin 0.5g", "ASPIRIN 500000 µg", "Aspirin 0,5 g"],
            &["2 km", "2000 m"],
            &["POINT(13.405 52.52)", "Point (13.4050 52.5200)", "52.52, 13.405", "geo:52.52,13.405"],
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
        let pairs = [
            ["-0044-03-15", "0044-03-15"],
            ["A+", "A-"],
            ["C", "C++"],
            ["C++", "C#"],
            ["CD4+ T cell", "CD4- T cell"],
            ["500 mg", "500 mcg"],
            ["version 1.5", "version 5.1"],
        ];
        for [a, b] in pairs {
            assert_ne!(key(a), key(b));
        }
    }

    #[test]
    fn placeholders_are_missing_values() {
        for text in ["Unknown", "[unknown]", "N/A", "inconnu", "1900-01-01", "0000-00-00", "9999-12-31", "POINT(0 0)"] {
            assert_eq!(parse(text, DateOrder::DayFirst), None, "{text}");
        }
    }

    #[test]
    fn a_heading_gives_its_name_and_its_years() {
        let headings = [
            ("Norton, Susan, ca. 1626-1663.", Some(("Norton, Susan", [Some(1626), Some(1663)]))),
            ("Susan Norton (1936–)", Some(("Susan Norton", [Some(1936), None]))),
            ("Plautus, 254-184 B.C.", Some(("Plautus", [Some(-254), Some(-184)]))),
            ("Ovid, 43 B.C.-17 A.D.", Some(("Ovid", [Some(-43), Some(17)]))),
            ("Irish, d. 1663", Some(("Irish", [None, Some(1663)]))),
            ("1850-1900", Some(("", [Some(1850), Some(1900)]))),
            ("Pages, 504-512", None),
            ("1994-03", None),
        ];
        for (text, expected) in headings {
            assert_eq!(date::split_heading(text), expected, "{text}");
        }
    }

    #[test]
    fn an_ambiguous_date_gives_only_its_year() {
        assert_eq!(parse("01/02/2024", DateOrder::Unknown).unwrap().0, "2024");
        assert_eq!(DateOrder::of(["01/02/2024", "12/31/2020"].into_iter()), DateOrder::MonthFirst);
    }

    #[test]
    fn a_key_is_never_empty() {
        crate::testing::check("[0-9TZ:/., $éa+#(gXµ–-]{0,22}", |text| {
            assert!(parse(&text, DateOrder::Unknown).is_none_or(|(key, _)| !key.is_empty()));
            date::split_heading(&text);
        });
    }
}
