//! Text as words: transliterated, lower-cased and split.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

/// The words of `text`, joined by single spaces. A word is letters, a decimal number, or the signs of "C++" or "CD4-".
pub(crate) fn normalise(text: &str) -> String {
    let text = transliterate(unescape(text));
    let bytes = text.as_bytes();
    let run = |start: usize, test: fn(&u8) -> bool| start + bytes[start..].iter().take_while(|byte| test(byte)).count();
    let mut words = String::with_capacity(text.len());
    let mut at = 0;
    while at < bytes.len() {
        let start = at;
        let word = if bytes[at].is_ascii_alphabetic() {
            at = run(at, u8::is_ascii_alphabetic);
            &text[start..at]
        } else if bytes[at].is_ascii_digit() {
            at = run(at, u8::is_ascii_digit);
            let dotted = &text[start..run(at, |byte| byte.is_ascii_digit() || *byte == b'.')];
            // One point makes a decimal number. More make a version or a code.
            let is_decimal = dotted.trim_end_matches('.').matches('.').count() == 1 && !text[..start].ends_with('.');
            at = if is_decimal { start + dotted.trim_end_matches('.').len() } else { at };
            shortest_number(&text[start..at])
        } else {
            let signs = naming_signs(&text[..at], &text[at..]);
            at += signs.len().max(1);
            signs
        };
        if !word.is_empty() {
            words.extend([if words.is_empty() { "" } else { " " }, word]);
        }
    }
    words.make_ascii_lowercase();
    words
}

fn transliterate(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.is_ascii() {
        return text;
    }
    let mut ascii = String::with_capacity(text.len());
    for character in text.nfkc() {
        // Ideographs are written without spaces, and each is about a word.
        let space = if ('\u{3400}'..='\u{9fff}').contains(&character) { " " } else { "" };
        // Transliteration writes some letters, such as the soft sign, as punctuation.
        let is_kept = |written: &char| written.is_ascii_alphanumeric() || !character.is_alphabetic();
        ascii.push_str(space);
        ascii.extend(any_ascii::any_ascii_char(character).chars().filter(is_kept));
        ascii.push_str(space);
    }
    ascii.into()
}

/// 015 is 15, and 6.0 is 6.
fn shortest_number(number: &str) -> &str {
    let number = if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number };
    let whole_digits = number.find('.').unwrap_or(number.len());
    &number[(number.len() - number.trim_start_matches('0').len()).min(whole_digits.saturating_sub(1))..]
}

/// The signs at the start of `rest` that are part of a name. Hyphens and dashes are not.
fn naming_signs<'a>(before: &str, rest: &'a str) -> &'a str {
    const MAX_SIGNED_BYTES: usize = 4;
    let signs = &rest[..rest.len() - rest.trim_start_matches(['+', '#', '-']).len()];
    let word = &before[before.trim_end_matches(|last: char| last.is_ascii_alphanumeric()).len()..];
    let ends_word = !rest[signs.len()..].starts_with(|next: char| next.is_ascii_alphanumeric());
    let is_symbol = word.len() <= MAX_SIGNED_BYTES && word.starts_with(|first: char| first.is_ascii_alphabetic());
    let is_after_number = before.trim_end().ends_with(|last: char| last.is_ascii_digit());
    let is_minus = (before.is_empty() || before.ends_with(' ')) && !is_after_number && is_number(&rest[signs.len()..]);
    let is_naming = match signs {
        // The sense of rotation in "(+)-carvone".
        "+" | "-" | "+-" if before.ends_with('(') && rest[signs.len()..].starts_with(')') => true,
        "-" if is_minus => true,
        "++" => !word.is_empty(),
        "+" => !word.is_empty() && (ends_word || is_symbol),
        "#" => word.len() == 1 && is_symbol && ends_word,
        "-" => is_symbol && ends_word && (word.len() <= 2 || word.ends_with(|last: char| last.is_ascii_digit())),
        _ => false,
    };
    if is_naming { signs } else { "" }
}

/// "Ada Lovelace" for "Lovelace, Ada".
pub(crate) fn in_natural_order(text: &str) -> Cow<'_, str> {
    let is_part = |part: &str| {
        part.starts_with(char::is_uppercase)
            && part.split(' ').count() <= 3
            && !part.contains(|character: char| ",(".contains(character) || character.is_ascii_digit())
    };
    match text.split_once(", ") {
        Some((family, given)) if is_part(family) && is_part(given) => format!("{given} {family}").into(),
        _ => text.into(),
    }
}

/// One spelling for composed and decomposed accents, and single spaces.
pub(crate) fn compose(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").nfc().collect()
}

/// Undoes the percent and HTML escapes that exports leave in literals.
pub(crate) fn unescape(text: &str) -> Cow<'_, str> {
    if memchr::memchr2(b'%', b'&', text.as_bytes()).is_none() {
        return text.into();
    }
    match percent_decode_str(text).decode_utf8().unwrap_or(Cow::Borrowed(text)) {
        Cow::Borrowed(text) => html_escape::decode_html_entities(text),
        Cow::Owned(text) => html_escape::decode_html_entities(&text).into_owned().into(),
    }
}

/// An IRI's local name as a person would write it: `birthPlace` and `Birth_Place` are two words.
pub(crate) fn readable(local_name: &str) -> String {
    let name = unescape(local_name);
    // A wiki's namespace, as in `Category:Novels`, is no part of the name. `Alien:_Resurrection` has none.
    let is_namespaced = |(space, rest): &(&str, &str)| {
        space.chars().all(char::is_alphabetic) && rest.starts_with(char::is_alphanumeric)
    };
    let name = name.split_once(':').filter(is_namespaced).map_or(&*name, |(_, rest)| rest);
    if name.contains('_') {
        return name.replace('_', " ").trim().to_owned();
    }
    let mut spaced = String::new();
    for character in name.chars() {
        if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(character);
    }
    spaced
}

/// The items of a list such as "ERF12, DERF1; AP2". Prose has none.
pub(crate) fn items(text: &str) -> impl Iterator<Item = &str> + Clone {
    const MAX_ITEM_BYTES: usize = 100;
    let items = text.split([';', '|']).flat_map(|part| part.split(", ")).map(str::trim);
    let is_list = items.clone().all(|item| item.len() <= MAX_ITEM_BYTES);
    items.filter(move |item| is_list && !item.is_empty())
}

pub(crate) fn is_number(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit())
}

/// A personal name cut to its family name and first initial.
#[derive(Debug, PartialEq)]
pub(crate) struct ShortName {
    pub key: String,
    /// Whether the text itself gave no more than initials.
    pub abbreviated: bool,
}

/// Reads "Lovelace, A.", "Lovelace AK", "A. K. Lovelace" and "Ada Lovelace" alike.
pub(crate) fn short_name(text: &str) -> Option<ShortName> {
    const MAX_WORDS: usize = 5;
    if text.len() > 60 || text.contains(|character: char| character.is_ascii_digit()) {
        return None;
    }
    let is_initials = |word: &str| {
        let letters = || word.chars().filter(|character| character.is_alphabetic());
        (1..=3).contains(&letters().count()) && letters().all(char::is_uppercase)
    };
    let text = text.trim();
    let (given, family) = match text.split_once(',') {
        Some((_, given)) if given.contains(',') => return None,
        Some((family, given)) => (given.trim(), family),
        None => match text.rsplit_once(' ')? {
            (family, initials) if is_initials(initials) && family.contains(char::is_lowercase) => (initials, family),
            parts => parts,
        },
    };
    let abbreviated = given.split_whitespace().all(is_initials);
    let (given, family) = (normalise(given), normalise(family));
    let surname = family.rsplit(' ').next().filter(|surname| surname.len() > 1)?;
    let initial = given.get(..1)?;
    (text.split_whitespace().count() <= MAX_WORDS)
        .then(|| ShortName { key: format!("{surname} {initial}"), abbreviated })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_text_give_the_same_words() {
        for text in ["Dvořák Op.095", "Dvor\u{30c}a\u{301}k, op95", "DVO&#344;&Aacute;K op 95", "Dvo%C5%99ak_Op_95"] {
            assert_eq!(normalise(text), "dvorak op 95", "{text}");
        }
        assert_eq!(normalise("北京 100"), "bei jing 100");
        assert_eq!(normalise("C++ 6.0, CD4- and X-ray 00.50 1.2.3"), "c ++ 6 cd 4 - and x ray 0.5 1 2 3");
    }

    #[test]
    fn an_inverted_name_is_turned_round() {
        assert_eq!(normalise(&in_natural_order("Brontë, Emily J.")), "emily j bronte");
        assert_eq!(normalise(&in_natural_order("Sonata, op. 2")), "sonata op 2");
    }

    #[test]
    fn forms_of_a_personal_name_share_a_key() {
        for name in ["Lovelace, A.", "Lovelace AK", "A. K. Lovelace", "Ada King Lovelace", "LOVELACE, Ada"] {
            assert_eq!(short_name(name).unwrap().key, "lovelace a", "{name}");
        }
        assert_eq!(short_name("Lovelace"), None);
    }
}
