//! Quantities within a text, such as "500 mg".

use std::borrow::Cow;
use std::fmt::Write;

/// A base unit, and the spellings of its multiples with their factors. Only symbols that are seldom anything else.
const UNITS: [(&str, &[(&str, f64)]); 5] = [
    (
        "g",
        &[
            ("ng", 1e-9),
            ("µg μg ug mcg microgram micrograms", 1e-6),
            ("mg milligram milligrams", 1e-3),
            ("g gram grams", 1.0),
            ("kg kilogram kilograms", 1e3),
            ("oz", 28.349_523_125),
            ("lb lbs", 453.592_37),
        ],
    ),
    (
        "m",
        &[
            ("nm", 1e-9),
            ("µm μm", 1e-6),
            ("mm", 1e-3),
            ("cm", 1e-2),
            ("m metre metres meter meters", 1.0),
            ("km", 1e3),
            ("mi mile miles", 1609.344),
        ],
    ),
    ("l", &[("µl μl", 1e-6), ("ml", 1e-3), ("cl", 1e-2), ("dl", 0.1), ("l litre litres liter liters", 1.0)]),
    ("hz", &[("hz", 1.0), ("khz", 1e3), ("mhz", 1e6), ("ghz", 1e9)]),
    ("w", &[("w watt watts", 1.0), ("kw", 1e3)]),
];

pub(crate) fn is_base_unit(symbol: &str) -> bool {
    UNITS.iter().any(|(unit, _)| *unit == symbol)
}

/// Rewrites each quantity in its base unit: "500 mg" and "0.5g" both become "0.5 g".
pub(super) fn in_base_units(text: &str) -> Cow<'_, str> {
    let (mut rewritten, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(|character: char| character.is_ascii_digit()) {
        let starts_word = start == 0 || text[..start].ends_with([' ', '(', '/']);
        if starts_word
            && start >= copied
            && let Some((amount, unit, length)) = quantity(&text[start..])
        {
            let _ = write!(rewritten, "{}{amount} {unit}", &text[copied..start]);
            copied = start + length;
        }
    }
    if copied == 0 { text.into() } else { (rewritten + &text[copied..]).into() }
}

/// The amount in base units, that unit, and the length of the quantity that `text` starts with.
fn quantity(text: &str) -> Option<(f32, &'static str, usize)> {
    let after_number =
        text.trim_start_matches(|character: char| character.is_ascii_digit() || ".,".contains(character));
    let with_symbol = after_number.strip_prefix([' ', '\u{a0}']).unwrap_or(after_number);
    let rest = with_symbol.trim_start_matches(char::is_alphanumeric);
    let symbol = &with_symbol[..with_symbol.len() - rest.len()];
    let (unit, factor) = UNITS.iter().find_map(|(unit, multiples)| {
        let is_spelt = |spellings: &str| spellings.split(' ').any(|spelling| spelling.eq_ignore_ascii_case(symbol));
        multiples.iter().find(|(spellings, _)| is_spelt(spellings)).map(|&(_, factor)| (*unit, factor))
    })?;
    let amount: f64 = super::number::parse(&text[..text.len() - after_number.len()])?.parse().ok()?;
    // An `f32` rounds away what the multiplication adds in the last digits.
    Some(((amount * factor) as f32, unit, text.len() - rest.len()))
}
