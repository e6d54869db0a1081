//! Numbers, in the spellings of several locales.

use super::text::is_number;

/// A number's shortest decimal spelling. The digits stay text, so that long identifiers lose none.
pub(super) fn parse(text: &str) -> Option<String> {
    let text = text.trim_matches(['$', '€', '£', '¥', ' ', '\u{a0}']);
    let (sign, text) = text.strip_prefix('-').map_or(("", text.trim_start_matches('+')), |rest| ("-", rest));
    if !text.ends_with(|last: char| last.is_ascii_digit()) || text.len() > 40 {
        return None;
    }
    if !text.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte)) {
        // With no point, a longer one is more likely a code, such as 2310009E13.
        let scientific = is_number(text) && (text.contains('.') || text.len() <= 5);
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
