//! What a literal means: a date, a number, a point, an identifier or text, under one key for its spellings.

mod agreement;
mod calendar;
pub(crate) mod code;
mod conventions;
pub(crate) mod date;
mod form;
pub(crate) mod heading;
pub(crate) mod identifier;
mod number;
pub(crate) mod placeholder;
pub(crate) mod point;
pub(crate) mod quantity;
mod script;
pub(crate) mod sound;
pub(crate) mod text;
pub(crate) mod tolerance;

use oxrdf::LiteralRef;
use oxrdf::vocab::xsd;

pub(crate) use self::conventions::Conventions;
use self::date::{Date, Span};
pub(crate) use self::form::{Form, Reading, whole_key};
use self::point::Point;
pub(crate) use self::script::Script;
use self::text::{in_natural_order, normalise};

/// Like [`parse`], but a datatype or a language tag settles what a spelling means.
pub(crate) fn of_literal(literal: LiteralRef<'_>, conventions: &Conventions) -> Option<(String, Form)> {
    let text = literal.value().trim();
    match literal.datatype() {
        xsd::BOOLEAN if text == "1" => of_text("true"),
        xsd::BOOLEAN if text == "0" => of_text("false"),
        xsd::G_YEAR => {
            date::typed_year(text).map_or_else(|| parse(text, conventions), |year| of_date([year, 0, 0], ""))
        }
        xsd::DOUBLE | xsd::FLOAT if text.contains(['e', 'E']) => {
            let number = text.parse().ok().filter(|number: &f64| number.abs() < 1e30);
            parse(&number.map_or(text.to_owned(), |number| number.to_string()), &Conventions::default())
        }
        _ => read(text, conventions, literal.language().and_then(|tag| tag.split('-').next())),
    }
}

/// The key and form of a literal. `None` for one that says nothing: empty is missing, not equal.
pub(crate) fn parse(text: &str, conventions: &Conventions) -> Option<(String, Form)> {
    read(text.trim(), conventions, None)
}

fn read(text: &str, conventions: &Conventions, language: Option<&str>) -> Option<(String, Form)> {
    // Han numerals count as letters, and "XIXe siècle" has no digit either.
    let may_count = text.contains(|character: char| character.is_numeric() || "年IVX".contains(character));
    if may_count {
        let text = &*number::in_ascii_digits(text);
        if let Some(key) = identifier::isbn(text) {
            return Some((key, Form::Identifier)).filter(|(key, _)| !key.is_empty());
        }
        if let Some(amount) = of_amount(text, conventions) {
            return Some(amount);
        }
        if let Some((span, time)) =
            date::parse(text, conventions.date_order, language.or(conventions.language.as_deref()))
        {
            return of_span(span, time);
        }
        if let Some([Some(first), Some(last)]) =
            Some(text).filter(|text| text.len() <= date::MAX_BYTES).and_then(heading::years)
        {
            return of_span([[first, 0, 0], [last, 0, 0]], "");
        }
        if let Some(point) = Point::parse(text) {
            return of_point(point);
        }
        if let Some(degrees) = point::coordinate(text) {
            return Some((degrees.to_string(), Form::Number(degrees.into())));
        }
    }
    identifier::parse(text).map(|key| (key, Form::Identifier)).or_else(|| of_text(text))
}

/// A number, a sum of money or a quantity, perhaps after a bound such as "<".
fn of_amount(text: &str, conventions: &Conventions) -> Option<(String, Form)> {
    let (bound, text) = quantity::split_bound(text).unwrap_or(("", text));
    let (sum, currency) = number::without_currency(text);
    let (key, form) = match number::parse(sum, conventions.has_decimal_comma) {
        Some(key) => {
            let number = key.parse().ok()?;
            match date::basic(number).filter(|_| conventions.has_basic_dates) {
                Some(day) => of_date(day, "")?,
                None => (whole_key(key, currency), Form::Number(number)),
            }
        }
        None => (quantity::parse(text, conventions.has_decimal_comma)?, Form::Text(Script::LATIN)),
    };
    Some(if bound.is_empty() { (key, form) } else { (format!("{bound} {key}"), Form::Text(Script::LATIN)) })
}

pub(crate) fn of_text(written: &str) -> Option<(String, Form)> {
    let (text, script) = (quantity::in_base_units(written), Script::of(written));
    let text = in_natural_order(&text);
    let key = normalise(&text);
    if key.is_empty() || placeholder::is_mark(written, &key) {
        return None;
    }
    Some((whole_key(key, &script.exact_words(&text).unwrap_or_default()), Form::Text(script)))
}

pub(crate) fn of_date(parts: Date, time: &str) -> Option<(String, Form)> {
    let form = match parts {
        [year, 0, 0] => Form::Number(year.into()),
        _ => Form::Date { parts, timed: !time.is_empty() },
    };
    let key = format!("{} {}", date::key(parts), normalise(time)).trim_end().to_owned();
    (parts[0] != 0).then_some((key, form))
}

fn of_span([first, last]: Span, time: &str) -> Option<(String, Form)> {
    if first == last {
        return of_date(first, time);
    }
    Some((format!("{} {}", date::key(first), date::key(last)), Form::Span([first, last])))
}

/// Latitude and longitude 0 is what geocoders give for a place that they do not know.
pub(crate) fn of_point(point: Point) -> Option<(String, Form)> {
    let key = format!("geo:{},{}", point.latitude, point.longitude);
    (point.latitude != 0.0 || point.longitude != 0.0).then_some((key, Form::Point(point)))
}

/// Whether a text has the shape of a date, read or not: "4 Brumaire 1994" or "03/04/94".
pub(crate) fn looks_like_date(text: &str) -> bool {
    let numbers = Vec::from_iter(text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).take(4));
    let is_year = |run: &&str| run.len() == 4 && run.parse().is_ok_and(|year| (1000..=date::LAST_YEAR).contains(&year));
    let is_short_numeric = text.len() <= 8 && text.matches('/').count() == 2 && numbers.len() == 3;
    let starts_with_day = numbers.len() > 1 && text.starts_with(numbers[0]) && text.split(' ').count() <= 4;
    is_short_numeric || (date::has_year(text) && numbers.iter().any(is_year) && starts_with_day)
}

#[cfg(test)]
mod tests {
    use super::date::DateOrder;
    use super::*;

    fn key(text: &str) -> String {
        parse(text, &Conventions::of_all(["31/01/2000"].into_iter())).unwrap().0
    }

    #[test]
    fn spellings_of_a_value_share_a_key() {
        let groups: [&[&str]; 15] = [
            &["1999.5", "1,999.50", "1.999,50", "1 999,5", "١٩٩٩٫٥", "+01999.500", "1.9995E3", "1999,5"],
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
    fn marks_for_no_value_are_missing_in_any_column() {
        for text in ["NULL", "[unknown]", "N/A", "\\N", "0000-00-00", "9999-12-31", "POINT(0 0)"] {
            assert_eq!(parse(text, &Conventions::default()), None, "{text}");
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
            assert_eq!(heading::split(text), expected, "{text}");
        }
    }

    #[test]
    fn an_ambiguous_date_gives_only_its_year() {
        assert_eq!(parse("01/02/2024", &Conventions::default()).unwrap().0, "2024");
        assert_eq!(DateOrder::of(["01/02/2024", "12/31/2020"].into_iter()), DateOrder::MonthFirst);
    }

    #[test]
    fn a_key_is_never_empty() {
        crate::testing::check("[0-9TZ:/., $éa+#(gXµ–-]{0,22}", |text| {
            assert!(parse(&text, &Conventions::default()).is_none_or(|(key, _)| !key.is_empty()));
            heading::split(&text);
        });
    }
}
