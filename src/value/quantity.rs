//! Quantities, such as "500 mg" and "−20 °C", in their base units.

use std::borrow::Cow;
use std::fmt::Write;

use super::number;

/// SI's prefixes. Case tells milli from mega.
const PREFIXES: [(&str, f64); 15] = [
    ("", 1.0),
    ("p", 1e-12),
    ("n", 1e-9),
    ("µ", 1e-6),
    ("μ", 1e-6),
    ("u", 1e-6),
    ("mc", 1e-6),
    ("m", 1e-3),
    ("c", 1e-2),
    ("d", 1e-1),
    ("h", 1e2),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
];

struct Unit {
    symbol: &'static str,
    /// What stands for it in a key, which has no capitals.
    key: &'static str,
    /// The prefixes that it is met with. The earlier of two is meant where a text has lost its case.
    prefixes: &'static str,
}

/// The first [`WITHIN_TEXT`] are also read within a longer text. There the others are more often part of a code.
const UNITS: [Unit; 19] = [
    Unit { symbol: "g", key: "g", prefixes: "p n µ μ u mc m k" },
    Unit { symbol: "m", key: "m", prefixes: "n µ μ m c k" },
    Unit { symbol: "l", key: "l", prefixes: "n µ μ u m c d h" },
    Unit { symbol: "L", key: "l", prefixes: "n µ μ u m c d h" },
    Unit { symbol: "Hz", key: "hz", prefixes: "k M G T m" },
    Unit { symbol: "W", key: "w", prefixes: "µ μ m k M G T" },
    Unit { symbol: "M", key: "molar", prefixes: "p n µ μ u m" },
    Unit { symbol: "mol", key: "mol", prefixes: "p n µ μ u m k" },
    Unit { symbol: "s", key: "s", prefixes: "p n µ μ m" },
    Unit { symbol: "V", key: "v", prefixes: "µ μ m k M" },
    Unit { symbol: "A", key: "a", prefixes: "n µ μ m k" },
    Unit { symbol: "Ah", key: "ah", prefixes: "m" },
    Unit { symbol: "Wh", key: "wh", prefixes: "m k M G T" },
    Unit { symbol: "J", key: "j", prefixes: "m k M G" },
    Unit { symbol: "N", key: "n", prefixes: "m k M" },
    Unit { symbol: "Pa", key: "pa", prefixes: "h k M G m" },
    Unit { symbol: "Ω", key: "ohm", prefixes: "m k M" },
    Unit { symbol: "eV", key: "ev", prefixes: "k M G T m" },
    Unit { symbol: "Da", key: "da", prefixes: "k M" },
];
const WITHIN_TEXT: usize = 7;
const CELSIUS: &str = "celsius";

/// Units that are spelt out or are not SI's, with their base unit and their size in it.
const OTHER_UNITS: [(&str, &str, f64); 11] = [
    ("microgram", "g", 1e-6),
    ("milligram", "g", 1e-3),
    ("gram", "g", 1.0),
    ("kilogram", "g", 1e3),
    ("oz", "g", 28.349_523_125),
    ("lb", "g", 453.592_37),
    ("metre meter", "m", 1.0),
    ("mi mile", "m", 1609.344),
    ("litre liter", "l", 1.0),
    ("watt", "w", 1.0),
    ("ohm", "ohm", 1.0),
];

pub(crate) fn is_base_unit(key: &str) -> bool {
    key == CELSIUS || UNITS.iter().any(|unit| unit.key == key)
}

/// The base unit of a symbol, and its size in that.
fn unit(symbol: &str, units: &[Unit]) -> Option<(&'static str, f64)> {
    let spelt = |are_equal: fn(&str, &str) -> bool| {
        units.iter().find_map(|unit| {
            let (prefix, rest) = symbol.split_at_checked(symbol.len().checked_sub(unit.symbol.len())?)?;
            let mut known = [""].into_iter().chain(unit.prefixes.split(' ')).filter(|_| are_equal(rest, unit.symbol));
            let prefix = known.find(|known| are_equal(known, prefix))?;
            Some((unit.key, PREFIXES.iter().find(|known| known.0 == prefix)?.1))
        })
    };
    let other = || {
        let is_name = |name: &str| name.eq_ignore_ascii_case(symbol.trim_end_matches(['s', 'S']));
        OTHER_UNITS.iter().find(|unit| unit.0.split(' ').any(is_name)).map(|unit| (unit.1, unit.2))
    };
    match symbol {
        "" => None,
        // 3M is more often a firm or three metres than a concentration.
        "M" => Some(("m", 1.0)),
        _ => spelt(|a, b| a == b).or_else(other).or_else(|| spelt(str::eq_ignore_ascii_case)),
    }
}

/// The number that a text starts with, and the rest.
fn split_number(text: &str, has_decimal_comma: bool) -> Option<(f64, &str)> {
    let is_of_number = |character: char| character.is_ascii_digit() || ".,".contains(character);
    let rest = text.trim_start_matches(['-', '+']).trim_start_matches(is_of_number);
    let amount = number::parse(&text[..text.len() - rest.len()], has_decimal_comma)?.parse().ok()?;
    Some((amount, rest.strip_prefix([' ', '\u{a0}']).unwrap_or(rest)))
}

/// The key of a text that is nothing but a quantity.
pub(super) fn parse(text: &str, has_decimal_comma: bool) -> Option<String> {
    let (amount, symbol) = split_number(text, has_decimal_comma)?;
    let (amount, unit) = match symbol {
        "°C" | "℃" | "° C" => (amount, CELSIUS),
        "°F" | "℉" | "° F" => ((amount - 32.0) / 1.8, CELSIUS),
        // Without a space, "1980s" and "12MA" are a decade and a code.
        _ => unit(symbol, if text.contains(' ') || !text.is_ascii() { &UNITS } else { &UNITS[..WITHIN_TEXT] })
            .or_else(|| unit(symbol, &UNITS).filter(|_| symbol.len() > 1 && symbol.contains(char::is_lowercase)))
            .map(|(unit, size)| (amount * size, unit))?,
    };
    // An `f32` rounds away what the multiplication adds in the last digits.
    Some(format!("{} {unit}", amount as f32))
}

/// Rewrites each quantity within a text: "500 mg" and "0.5g" both become "0.5 g".
pub(super) fn in_base_units(text: &str) -> Cow<'_, str> {
    let (mut rewritten, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(|character: char| character.is_ascii_digit()) {
        let starts_word = start == 0 || text[..start].ends_with([' ', '(', '/']);
        if starts_word
            && start >= copied
            && let Some((amount, with_symbol)) = split_number(&text[start..], false)
            && let rest = with_symbol.trim_start_matches(char::is_alphanumeric)
            && let Some((unit, size)) = unit(&with_symbol[..with_symbol.len() - rest.len()], &UNITS[..WITHIN_TEXT])
        {
            let _ = write!(rewritten, "{}{} {unit}", &text[copied..start], (amount * size) as f32);
            copied = text.len() - rest.len();
        }
    }
    if copied == 0 { text.into() } else { (rewritten + &text[copied..]).into() }
}

/// The bound that a text starts with, in one spelling, and the rest.
pub(super) fn split_bound(text: &str) -> Option<(&'static str, &str)> {
    const BOUNDS: [(&str, &str); 6] = [("<=", "<="), ("≤", "<="), (">=", ">="), ("≥", ">="), ("<", "<"), (">", ">")];
    BOUNDS.iter().find_map(|&(written, bound)| Some((bound, text.strip_prefix(written)?.trim_start())))
}
