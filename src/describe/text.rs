//! Text as words: transliterated, lower-cased and split.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

/// The words of `text`, joined by single spaces. They hold only `a-z` or only `0-9`.
pub(crate) fn normalise(text: &str) -> String {
    let text = unescape(text);
    let mut words = Words::default();
    if text.is_ascii() {
        text.bytes().for_each(|byte| words.push(byte));
    } else {
        for character in text.nfkc() {
            // Ideographs are written without spaces, and each is about a word.
            let ideograph = ('\u{3400}'..='\u{9fff}').contains(&character);
            words.broken |= ideograph;
            let ascii = any_ascii::any_ascii_char(character);
            // Transliteration writes some letters, such as the soft sign, as punctuation.
            let kept = ascii.bytes().filter(|byte| byte.is_ascii_alphanumeric() || !character.is_alphabetic());
            kept.for_each(|byte| words.push(byte));
            words.broken |= ideograph;
        }
    }
    words.text
}

/// Like [`normalise`], with "Lovelace, Ada" turned into "ada lovelace".
pub(crate) fn normalise_name(text: &str) -> String {
    let is_part = |part: &str| {
        part.starts_with(char::is_uppercase)
            && part.split(' ').count() <= 3
            && !part.contains(|character: char| ",(".contains(character) || character.is_ascii_digit())
    };
    match text.split_once(", ") {
        Some((family, given)) if is_part(family) && is_part(given) => normalise(&format!("{given} {family}")),
        _ => normalise(text),
    }
}

/// One spelling for composed and decomposed accents, and single spaces.
pub(crate) fn compose(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").nfc().collect()
}

/// Undoes the percent and HTML escapes that exports leave in literals.
pub(crate) fn unescape(text: &str) -> Cow<'_, str> {
    match percent_decode_str(text).decode_utf8().unwrap_or(Cow::Borrowed(text)) {
        Cow::Borrowed(text) => html_escape::decode_html_entities(text),
        Cow::Owned(text) => html_escape::decode_html_entities(&text).into_owned().into(),
    }
}

#[derive(Default)]
struct Words {
    text: String,
    broken: bool,
}

impl Words {
    fn push(&mut self, byte: u8) {
        if !byte.is_ascii_alphanumeric() {
            self.broken = true;
            return;
        }
        let last = self.text.bytes().last();
        if last.is_some_and(|last| self.broken || last.is_ascii_digit() != byte.is_ascii_digit()) {
            self.text.push(' ');
        } else if byte.is_ascii_digit() && (self.text == "0" || self.text.ends_with(" 0")) {
            self.text.pop(); // 015 is 15
        }
        self.broken = false;
        self.text.push(byte.to_ascii_lowercase().into());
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
    }

    #[test]
    fn an_inverted_name_is_turned_round() {
        assert_eq!(normalise_name("Brontë, Emily J."), "emily j bronte");
        assert_eq!(normalise_name("Sonata, op. 2"), "sonata op 2");
    }

    #[test]
    fn forms_of_a_personal_name_share_a_key() {
        for name in ["Lovelace, A.", "Lovelace AK", "A. K. Lovelace", "Ada King Lovelace", "LOVELACE, Ada"] {
            assert_eq!(short_name(name).unwrap().key, "lovelace a", "{name}");
        }
        assert_eq!(short_name("Lovelace"), None);
    }
}
