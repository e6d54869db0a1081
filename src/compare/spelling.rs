//! Whether two different words are spellings of one.

use human_name::Name;

use super::substring;

/// Shorter words are too easily a letter apart.
const MIN_TYPO_LENGTH: usize = 4;
/// The least share of its letters that a word keeps in another language or transliteration.
const MIN_RESPELT: f32 = 0.65;
/// Two words that share a start of this length, and little else, differ only in their ending.
const MIN_STEM: usize = 6;
/// How much of two spellings of one word their common substrings cover.
const MIN_COVERED: f32 = 0.72;
const MAX_WORD_BYTES: usize = 64;

/// These make an adjective of a noun: larynx and laryngeal, alveolus and alveolar.
const ADJECTIVE_ENDINGS: [&str; 5] = ["al", "ar", "ary", "ic", "ous"];
/// Prefixes that turn a word into its opposite.
const NEGATING: [&str; 8] = ["non", "un", "in", "im", "ir", "dis", "anti", "fe"];
/// Latin and Greek prefixes that are opposites, in whichever language borrowed them. Without this list "abductor" would
/// pass for a typing error in "adductor". Whole words that are opposites show in the job itself: see `siblings.rs`.
const OPPOSITE_PREFIXES: [[&str; 2]; 9] = [
    ["hyper", "hypo"],
    ["micro", "macro"],
    ["inter", "intra"],
    ["intra", "extra"],
    ["endo", "exo"],
    ["pre", "post"],
    ["ab", "ad"],
    ["in", "ex"],
    ["im", "ex"],
];

/// Closest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Equal,
    Plural,
    /// The vocabularies themselves use one for the other.
    Synonym,
    Typo,
    /// An initial, a contraction, the start of the other, or its stem with another ending.
    Abbreviated,
    Respelt,
}

/// A word in a few bits. They rule out most of the words that are no spelling of it.
#[derive(Clone, Copy)]
pub(super) struct Sketch {
    /// A bit for each letter that it has, and one for a hash of each two letters in a row.
    letters: u32,
    bigrams: [u32; 2],
    pub initial: u8,
    /// In bytes, up to what substrings are sought in.
    length: u8,
}

impl Sketch {
    pub fn of(word: &str) -> Self {
        let letters = word.bytes().filter(u8::is_ascii_lowercase).fold(0, |letters, byte| letters | 1 << (byte & 31));
        let (start, mut bigrams) = (&word.as_bytes()[..word.len().min(substring::MAX_BYTES)], [0; 2]);
        for two in start.windows(2) {
            let bit = (u32::from(two[0]) << 8 | u32::from(two[1])).wrapping_mul(0x9E37_79B1) >> 26;
            bigrams[bit as usize / 32] |= 1 << (bit % 32);
        }
        Self { letters, bigrams, initial: start.first().copied().unwrap_or(0), length: start.len() as u8 }
    }

    pub fn length(self) -> usize {
        self.length.into()
    }

    /// A number may have zeros before its first part.
    pub fn may_start_with(self, part: Self) -> bool {
        (self.initial == part.initial || self.initial == b'0') && part.letters & !self.letters == 0
    }

    fn letters_beyond(self, other: Self) -> usize {
        (self.letters & !other.letters).count_ones() as usize
    }

    fn bigrams_beyond(self, other: Self) -> usize {
        let bits = |sketch: Self| u64::from(sketch.bigrams[0]) << 32 | u64::from(sketch.bigrams[1]);
        (bits(self) & !bits(other)).count_ones() as usize
    }

    /// Whether each has more than two letters that the other lacks.
    pub fn are_strangers([a, b]: [Self; 2]) -> bool {
        // Clearing two bits is faster than counting all, as not every processor has an instruction for that.
        let but_one = |letters: u32| letters & letters.wrapping_sub(1);
        (but_one(but_one(a.letters & !b.letters)) != 0) & (but_one(but_one(b.letters & !a.letters)) != 0)
    }

    /// Whether [`by_edits`] could find them alike.
    pub fn allow_edits([a, b]: [Self; 2]) -> bool {
        let by_letters = a.letters_beyond(b).max(b.letters_beyond(a)).max(a.length().abs_diff(b.length()));
        // An edit breaks two bigrams. A swap breaks three, and counts as one edit only by itself.
        let by_bigrams = match a.bigrams_beyond(b).max(b.bigrams_beyond(a)) {
            0..=3 => 0,
            broken => broken.div_ceil(2),
        };
        1.0 - by_letters.max(by_bigrams) as f32 / a.length.max(b.length) as f32 >= MIN_RESPELT
    }

    /// Whether [`by_substring`] could find them alike.
    pub fn allow_substrings([a, b]: [Self; 2]) -> bool {
        // Two common substrings have all but two of their letters at the start of a common bigram.
        let at_most = |own: Self, other: Self| own.length().min(own.length() + 1 - own.bigrams_beyond(other));
        let common = at_most(a, b).min(at_most(b, a));
        common >= MIN_STEM / 2 && substring::coverage(common, [a.length(), b.length()]) >= MIN_COVERED
    }
}

fn by_length([a, b]: [&str; 2]) -> [&str; 2] {
    if (a.len(), a) <= (b.len(), b) { [a, b] } else { [b, a] }
}

/// Whether one word is the start of the other, and the rest is more than an ending.
pub(super) fn is_start(words: [&str; 2]) -> bool {
    let [short, long] = by_length(words);
    long.starts_with(short) && short.len() * 4 < long.len() * 3
}

/// By their endings, and for a transliteration by their consonants.
pub(super) fn by_form(words: [&str; 2], is_transliterated: bool) -> Option<Likeness> {
    let [short, long] = by_length(words);
    if long.strip_prefix(short).is_some_and(|rest| short.len() != 2 && (rest.len() > 1 || short.len() == 1)) {
        return Some(Likeness::Abbreviated);
    }
    if is_contraction(short, long) {
        return Some(Likeness::Abbreviated);
    }
    let stem = short.bytes().zip(long.bytes()).take_while(|(a, b)| a == b).count();
    if stem >= MIN_STEM - 1
        && short.len() - stem <= 2
        && long.len() - stem <= 4
        && is_adjective(short) != is_adjective(long)
    {
        return Some(Likeness::Abbreviated);
    }
    if stem >= MIN_STEM && short.len() - stem <= 2 && long.len() - stem <= 3 && long.len() > short.len() {
        return Some(Likeness::Abbreviated);
    }
    (is_transliterated && consonants(short).count() > 2 && consonants(short).eq(consonants(long)))
        .then_some(Likeness::Respelt)
}

fn is_adjective(word: &str) -> bool {
    ADJECTIVE_ENDINGS.iter().any(|ending| word.ends_with(ending))
}

/// Whether a word is another's first and last letters with only consonants between: pt for part, blvd for boulevard.
fn is_contraction(short: &str, long: &str) -> bool {
    short.len() >= 2
        && long.len() >= short.len() + 2
        && short.bytes().last() == long.bytes().last()
        && !short.bytes().any(|letter| b"aeiouy".contains(&letter))
        && is_within([short, long])
}

/// By DLinker's common substrings, which find a word again within a compound or a longer derivation.
pub(super) fn by_substring(words: [&str; 2]) -> Option<Likeness> {
    let [short, long] = by_length(words);
    (short.len() >= MIN_STEM && substring::similarity(short, long, 2) >= MIN_COVERED && !are_opposites(words))
        .then_some(Likeness::Respelt)
}

/// By edit distance.
pub(super) fn by_edits(words: [&str; 2]) -> Option<Likeness> {
    let [short, long] = by_length(words);
    if long.len() < MIN_TYPO_LENGTH
        || long.len() > MAX_WORD_BYTES
        || (short.len() as f32) < MIN_RESPELT * long.len() as f32
    {
        return None;
    }
    let distance = edit_distance(short.as_bytes(), long.as_bytes());
    let is_alike = 1.0 - distance as f32 / long.len() as f32 >= MIN_RESPELT;
    // A typing error seldom hits the first letter.
    let is_typo = distance == 1 && short.as_bytes()[0] == long.as_bytes()[0];
    (is_alike && !are_opposites(words)).then_some(if is_typo { Likeness::Typo } else { Likeness::Respelt })
}

/// Arabic and Hebrew write few vowels, and transliterations disagree on the rest.
fn consonants(word: &str) -> impl Iterator<Item = u8> {
    let mut last = 0;
    word.bytes().filter(move |&letter| std::mem::replace(&mut last, letter) != letter && !b"aeiouwy".contains(&letter))
}

/// Whether one of two different words rules out the other.
pub(super) fn are_opposites(words: [&str; 2]) -> bool {
    let [short, long] = by_length(words);
    let differ_by = |a: &str, b: &str| short.strip_prefix(a).is_some_and(|stem| long.strip_prefix(b) == Some(stem));
    long.strip_suffix(short).is_some_and(|prefix| NEGATING.contains(&prefix))
        // Anaerobic is not aerobic, but Andrew may be Drew.
        || (is_adjective(short) && matches!(long.strip_suffix(short), Some("a" | "an")))
        || OPPOSITE_PREFIXES.iter().any(|[a, b]| differ_by(a, b) || differ_by(b, a))
}

/// Whether two given names can be one person's, as Bill and William.
pub(super) fn is_nickname(given_names: [&str; 2]) -> bool {
    let person = |given: &str| given.is_ascii().then(|| Name::parse(&format!("{given} Doe")))?;
    person(given_names[0]).zip(person(given_names[1])).is_some_and(|(a, b)| a.consistent_with(&b))
}

/// Levenshtein's distance, but two swapped neighbours are one error if they are the only one.
fn edit_distance(a: &[u8], b: &[u8]) -> usize {
    // A shared start and end cost nothing, and the table's size is the product of what is left.
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[start..], &b[start..]);
    let end = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    match (&a[..a.len() - end], &b[..b.len() - end]) {
        ([a, b], [c, d]) if (a, b) == (d, c) => 1,
        (a, b) => strsim::generic_levenshtein(&Bytes(a), &Bytes(b)),
    }
}

/// One less the edit distance's share of the longer text.
pub(crate) fn edit_similarity(a: &[u8], b: &[u8]) -> f32 {
    1.0 - edit_distance(a, b) as f32 / a.len().max(b.len()).max(1) as f32
}

/// `strsim` takes only sized collections.
struct Bytes<'a>(&'a [u8]);

impl<'a> IntoIterator for &Bytes<'a> {
    type Item = u8;
    type IntoIter = std::iter::Copied<std::slice::Iter<'a, u8>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter().copied()
    }
}

/// Whether the letters of the shorter word stand in the longer in their order, from its first on: KG in Kommanditgesellschaft.
pub(super) fn is_within(words: [&str; 2]) -> bool {
    let [short, long] = by_length(words);
    let mut letters = long.bytes();
    short.bytes().next() == long.bytes().next() && short.bytes().all(|letter| letters.any(|other| other == letter))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sketch_rules_out_no_spelling() {
        crate::testing::check(("[a-e]{0,6}", "[a-h]{0,3}", "[a-h]{0,3}", "[a-e]{1,6}"), |(start, a, b, end)| {
            let word = format!("{start}{a}{end}");
            for other in [format!("{start}{b}{end}"), format!("{end}{b}{start}")] {
                let (words, sketches) = ([&*word, &other], [Sketch::of(&word), Sketch::of(&other)]);
                assert!(by_edits(words).is_none() || Sketch::allow_edits(sketches), "{words:?}");
                assert!(by_substring(words).is_none() || Sketch::allow_substrings(sketches), "{words:?}");
            }
        });
    }
}
