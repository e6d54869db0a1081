//! How alike two values are, as the kind of value that they are.

use crate::describe::Lexicon;
use crate::describe::text::is_number;
use crate::describe::value::Form;

/// Longer texts are compared by equal words only.
const MAX_SOFT_WORDS: usize = 32;
const MIN_TYPO_LENGTH: usize = 4;
const INITIAL: f32 = 0.5;
const PART_OF_WORD: f32 = 0.8;
/// Dates that agree as far as both go.
const LESS_PRECISE: f32 = 0.8;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Alike {
    /// How much of each value the other covers: the lesser and the greater, from 0 to 1.
    pub both: f32,
    pub either: f32,
    /// Whether each value has a number that the other lacks.
    pub numbers_differ: bool,
}

impl Alike {
    fn evenly(cover: f32) -> Self {
        Self { both: cover, either: cover, numbers_differ: false }
    }

    pub fn mean(self) -> f32 {
        f32::midpoint(self.both, self.either)
    }
}

#[derive(Clone, Copy)]
struct Word {
    rarity: f32,
    /// A bit for each letter that it has, or 0 for a number.
    letters: u32,
}

pub(crate) struct Likeness {
    words: Vec<Word>,
}

impl Likeness {
    pub fn new(lexicon: &Lexicon) -> Self {
        let mut counts = vec![0_u32; lexicon.spellings.len()];
        lexicon.words.items().iter().for_each(|&word| counts[word as usize] += 1);
        let word = |(count, spelling): (u32, &str)| Word {
            rarity: (lexicon.keys.len() as f32 / count as f32).ln_1p(),
            letters: if is_number(spelling) {
                0
            } else {
                spelling.bytes().fold(0, |letters, byte| letters | 1 << (byte & 31))
            },
        };
        Self { words: counts.into_iter().zip(lexicon.spellings.iter()).map(word).collect() }
    }

    pub fn of(&self, lexicon: &Lexicon, a: u32, b: u32) -> Alike {
        match (lexicon.form(a), lexicon.form(b)) {
            _ if a == b => Alike::evenly(1.0),
            (Form::Number(a), Form::Number(b)) => Alike::evenly(closeness(a, b)),
            (Form::Date { parts: a, .. }, Form::Date { parts: b, .. }) => Alike::evenly(date_closeness(a, b)),
            (a @ Form::Date { .. }, b @ Form::Number(_)) | (a @ Form::Number(_), b @ Form::Date { .. }) => {
                Alike::evenly(LESS_PRECISE * f32::from(a.is_same_date(b)))
            }
            (Form::Identifier, Form::Identifier) => Alike::default(),
            _ => self.of_words(lexicon, [&lexicon.words[a], &lexicon.words[b]]),
        }
    }

    /// Each word against its best counterpart, weighted by its rarity.
    fn of_words(&self, lexicon: &Lexicon, texts: [&[u32]; 2]) -> Alike {
        let is_short = texts.iter().all(|words| words.len() <= MAX_SOFT_WORDS);
        let mut best = [[0.0_f32; MAX_SOFT_WORDS]; 2];
        if is_short {
            for (at, &word) in texts[0].iter().enumerate().filter(|(_, word)| !texts[1].contains(word)) {
                for (other_at, &other) in texts[1].iter().enumerate() {
                    let near = self.nearness(lexicon, word, other);
                    if near > 0.0 && !texts[0].contains(&other) {
                        best[0][at] = best[0][at].max(near);
                        best[1][other_at] = best[1][other_at].max(near);
                    }
                }
            }
        }
        let [a, b] = [0, 1].map(|side| {
            let (mut covered, mut total, mut has_own_number) = (0.0, 1e-6, false);
            for (at, &id) in texts[side].iter().enumerate() {
                let (word, is_shared) = (self.words[id as usize], texts[1 - side].contains(&id));
                covered += word.rarity * if is_shared { 1.0 } else { best[side].get(at).copied().unwrap_or(0.0) };
                total += word.rarity;
                has_own_number |= word.letters == 0 && !is_shared;
            }
            (covered / total, has_own_number)
        });
        Alike { both: a.0.min(b.0), either: a.0.max(b.0), numbers_differ: a.1 && b.1 }
    }

    /// For two different words: an initial, a part of a compound, an inflection or a typing error.
    fn nearness(&self, lexicon: &Lexicon, a: u32, b: u32) -> f32 {
        let (a_letters, b_letters) = (self.words[a as usize].letters, self.words[b as usize].letters);
        let strange = (a_letters & !b_letters).count_ones().min((b_letters & !a_letters).count_ones());
        if a_letters == 0 || b_letters == 0 || strange > 1 {
            return 0.0;
        }
        let (a, b) = (lexicon.spellings.get(a).as_bytes(), lexicon.spellings.get(b).as_bytes());
        let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
        if long.starts_with(short) || (short.len() >= MIN_TYPO_LENGTH && long.ends_with(short)) {
            return if short.len() < 3 { INITIAL } else { PART_OF_WORD };
        }
        if short.len() < MIN_TYPO_LENGTH
            || long.len() > (short.len() + 3).min(64)
            || (a_letters ^ b_letters).count_ones() > 4
        {
            return 0.0;
        }
        Some(edit_similarity(short, long)).filter(|&similarity| similarity >= 0.65).unwrap_or(0.0)
    }
}

/// One less the edit distance's share of the longer text.
pub(crate) fn edit_similarity(a: &[u8], b: &[u8]) -> f32 {
    let longer = a.len().max(b.len()).max(1);
    // A shared start and end cost nothing, and the table's size is the product of what is left.
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[start..], &b[start..]);
    let end = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    1.0 - strsim::generic_levenshtein(&Bytes(&a[..a.len() - end]), &Bytes(&b[..b.len() - end])) as f32 / longer as f32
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

/// Measures are close by their ratio. Whole numbers count or name, and are close only when adjacent.
fn closeness(a: f32, b: f32) -> f32 {
    if a.fract() == 0.0 && b.fract() == 0.0 {
        return 0.5 / (a - b).abs().max(1.0);
    }
    if a * b > 0.0 { (a.abs().min(b.abs()) / a.abs().max(b.abs())).powi(2) } else { 0.0 }
}

fn date_closeness(a: [i16; 3], b: [i16; 3]) -> f32 {
    match a.iter().zip(b).filter(|&(&a, b)| a != b && a != 0 && b != 0).count() {
        0 => LESS_PRECISE,
        1 if a[2] != 0 && b[2] != 0 => 0.4,
        _ => 0.0,
    }
}
