//! Writing systems, and what a text keeps of its own when its key is folded to ASCII.

use chinese_number::{from_chinese_to_u32_naive, from_chinese_to_u32_ten_thousand};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_script::{Script as Unicode, UnicodeScript};

use super::text::normalise;

/// The letters that German and the Nordic languages spell with two where they cannot be typed.
const DIGRAPHS: [(char, &str); 5] = [('ä', "ae"), ('ö', "oe"), ('ü', "ue"), ('ø', "oe"), ('å', "aa")];

/// The writing system of a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Script(Unicode);

impl Script {
    pub const LATIN: Self = Self(Unicode::Latin);
    /// Chinese, and Japanese with any kanji.
    pub const HAN: Self = Self(Unicode::Han);

    /// The script of the first letter that is not Latin. Greek does not count where it is only a symbol, as in "β cell".
    pub fn of(text: &str) -> Self {
        if text.is_ascii() {
            return Self::LATIN;
        }
        let has_latin = text.contains(|letter: char| letter.is_ascii_alphabetic());
        let counts = |script: &Unicode| match script {
            Unicode::Latin | Unicode::Common | Unicode::Inherited | Unicode::Unknown => false,
            script => *script != Unicode::Greek || !has_latin,
        };
        let letters = text.chars().filter(|letter| !letter.is_ascii() && letter.is_alphabetic());
        let mut scripts = letters.map(|letter| letter.script()).filter(counts);
        match scripts.next() {
            Some(Unicode::Hiragana | Unicode::Katakana) if scripts.any(|other| other == Unicode::Han) => Self::HAN,
            first => first.map_or(Self::LATIN, Self),
        }
    }

    /// The words of a text that folding would merge with another's. `None` if folding loses nothing that counts.
    ///
    /// Other scripts keep their letters, so 河兴 is not 和兴. Each ideograph is a word, in its simplified form.
    /// Latin is spelt with digraphs, so that Müller can equal Mueller as well as Muller.
    pub fn exact_words(self, text: &str) -> Option<String> {
        if text.is_ascii() {
            return None;
        }
        let text = text.nfkc().collect::<String>().to_lowercase();
        let text = match self.0 {
            Unicode::Latin => {
                let has_digraph = DIGRAPHS.iter().any(|&(letter, _)| text.contains(letter));
                let spell = |text: String, &(letter, digraph): &(char, &str)| text.replace(letter, digraph);
                return has_digraph.then(|| normalise(&DIGRAPHS.iter().fold(text, spell)));
            }
            Unicode::Han => han_numerals_as_digits(&fast2s::convert(&text)),
            // Writers of these scripts put in or leave out the marks as they please.
            Unicode::Greek | Unicode::Arabic | Unicode::Hebrew => {
                text.nfd().filter(|&c| !is_combining_mark(c)).collect()
            }
            Unicode::Cyrillic => text.replace('ё', "е").replace('\u{301}', ""),
            _ => text,
        };
        let is_own = |character: &char| {
            is_combining_mark(*character) || (character.is_alphabetic() && character.script() != Unicode::Latin)
        };
        let characters = Vec::from_iter(text.chars());
        let runs = characters.chunk_by(|a, b| is_own(a) == is_own(b) && !(self == Self::HAN && is_own(a)));
        let word = |run: &[char]| {
            let letters = String::from_iter(run);
            if is_own(&run[0]) { letters } else { normalise(&letters) }
        };
        Some(Vec::from_iter(runs.map(word).filter(|word| !word.is_empty())).join(" "))
    }
}

/// "3丁目" for "三丁目", and "1994年" for "一九九四年".
pub(super) fn han_numerals_as_digits(text: &str) -> String {
    let is_numeral = |character: &char| "〇零一二三四五六七八九十百千万".contains(*character);
    let write = |run: &[char]| {
        let written = String::from_iter(run);
        let number = || {
            let numerals = written.replace('〇', "零");
            from_chinese_to_u32_naive(&numerals).or_else(|_| from_chinese_to_u32_ten_thousand(&numerals)).ok()
        };
        is_numeral(&run[0]).then(number).flatten().map_or_else(|| written.clone(), |number| number.to_string())
    };
    Vec::from_iter(text.chars()).chunk_by(|a, b| is_numeral(a) == is_numeral(b)).map(write).collect()
}
