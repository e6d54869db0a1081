//! Numbers and sums of money, in the spellings of several locales and the digits of any script.

use std::borrow::Cow;

use iso_currency::Currency;

use super::text::is_number;

/// With ASCII digits, signs and spaces in place of those of other scripts and of fine print.
pub(super) fn in_ascii_digits(text: &str) -> Cow<'_, str> {
    let ascii = |character: char| match (character, any_ascii::any_ascii_char(character).as_bytes()) {
        ('−' | '－', _) => '-',
        ('٫' | '．', _) => '.',
        ('٬' | '，', _) => ',',
        ('\u{a0}' | '\u{2009}' | '\u{202f}', _) => ' ',
        // 10² is not 102.
        ('²' | '³' | '¹' | '\u{2070}'..='\u{209f}', _) => character,
        (_, &[digit]) if character.is_numeric() && digit.is_ascii_digit() => digit.into(),
        _ => character,
    };
    if text.is_ascii() { text.into() } else { text.chars().map(ascii).collect::<String>().into() }
}

/// Whether a number shows that its decimal mark is a comma, as "1,5" does, or a point. "1,500" shows neither.
pub(super) fn shows_decimal_comma(text: &str) -> Option<bool> {
    let text = without_currency(text).0;
    let (whole, fraction) = text.split_at(text.rfind(['.', ','])?);
    let is_clear = fraction.len() != 4 || whole == "0" || whole.contains(['.', ',']);
    parse(text, false).filter(|key| is_clear && (key.contains('.') || fraction.len() != 4))?;
    Some(fraction.starts_with(','))
}

/// A number's shortest decimal spelling. The digits stay text, so that long identifiers lose none.
///
/// With `has_decimal_comma`, "1,500" is one and a half, and "1.500" fifteen hundred.
pub(super) fn parse(text: &str, has_decimal_comma: bool) -> Option<String> {
    let (sign, text) = text.strip_prefix('-').map_or(("", text.trim_start_matches('+')), |rest| ("-", rest));
    if !text.ends_with(|last: char| last.is_ascii_digit()) || text.len() > 40 {
        return None;
    }
    if !text.bytes().all(|byte| byte.is_ascii_digit() || b"., '".contains(&byte)) {
        // With no point, a longer one is more likely a code, such as 2310009E13.
        let scientific = is_number(text) && (text.contains('.') || text.len() <= 5);
        let value = text.parse::<f64>().ok().filter(|value| scientific && *value < 1e30);
        return value.map(|value| format!("{sign}{value}"));
    }
    let (whole, fraction) = match text.rfind(['.', ',']).map(|at| (&text[..at], &text[at..=at], &text[at + 1..])) {
        Some((whole, mark, last)) if last.len() == 3 && !matches!(whole, "" | "0") => {
            let is_grouping = whole.find(['.', ',', ' ', '\'']).map_or((mark == ",") != has_decimal_comma, |at| {
                // Points that only group, as in 1.234.567, are also how versions and codes are written.
                whole[at..].starts_with(mark) && (mark == "," || has_decimal_comma)
            });
            if is_grouping { (text, "") } else { (whole, last) }
        }
        Some((whole, _, fraction)) => (whole, fraction),
        None => (text, ""),
    };
    let whole = match whole.find(['.', ',', ' ', '\'']) {
        Some(at) if !fraction.is_empty() && text[whole.len()..].starts_with(&whole[at..=at]) => return None,
        Some(at) => Cow::Owned(ungrouped(whole, &whole[at..=at])?),
        None => Cow::Borrowed(whole),
    };
    let whole = Some(whole.trim_start_matches('0')).filter(|digits| !digits.is_empty()).unwrap_or("0");
    let fraction = Some(fraction.trim_end_matches('0')).filter(|digits| digits.bytes().all(|b| b.is_ascii_digit()))?;
    Some([sign, whole, if fraction.is_empty() { "" } else { "." }, fraction].concat())
}

/// The digits of "1,234,567", or of India's "12,34,567".
fn ungrouped(whole: &str, separator: &str) -> Option<String> {
    let groups = Vec::from_iter(whole.split(separator));
    let [first, middle @ .., last] = &groups[..] else { return None };
    let has_size = |size: usize| middle.iter().all(|group| group.len() == size);
    let is_grouped =
        (1..=3).contains(&first.len()) && last.len() == 3 && (has_size(3) || separator == "," && has_size(2));
    Some(groups.concat()).filter(|digits| is_grouped && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

/// A sum without its currency, and the sign or the ISO 4217 code of that. It is empty if there is none.
pub(super) fn without_currency(text: &str) -> (&str, &str) {
    let is_sign = |sign: char| "$£¥¢".contains(sign) || ('\u{20a0}'..='\u{20cf}').contains(&sign);
    let is_currency = |name: &str| {
        name.chars().count() == 1 && name.starts_with(is_sign) || name.len() == 3 && Currency::from_code(name).is_some()
    };
    let is_of_name = |character: char| is_sign(character) || character.is_ascii_uppercase();
    let (after, before) = (text.trim_start_matches(is_of_name), text.trim_end_matches(is_of_name));
    let splits = [(after, &text[..text.len() - after.len()]), (before, &text[before.len()..])];
    // "ALL5" is a code, and "ALL 5" a sum.
    let is_apart = |sum: &str, name: &str| name.starts_with(is_sign) || sum.trim().len() < sum.len();
    let found = splits.into_iter().find(|&(sum, name)| is_currency(name) && is_apart(sum, name));
    found.map_or((text, ""), |(sum, name)| (sum.trim(), name))
}

/// Whether two of what [`without_currency`] gives may be one currency.
pub(super) fn may_be_one_currency(a: &str, b: &str) -> bool {
    let is_sign_of =
        |sign: &str, code: &str| Currency::from_code(code).is_some_and(|own| own.symbol().symbol.ends_with(sign));
    a.is_empty() || b.is_empty() || a == b || is_sign_of(a, b) || is_sign_of(b, a)
}
