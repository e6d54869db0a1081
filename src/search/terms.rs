//! TF-IDF vectors of an entity's text: its words, spelling, codes, whole values and context.

use rustc_hash::FxHashMap;

use super::packed::{Entry, SparseVectors};
use super::sparse::{Space, merge_terms};
use crate::best::keep_best;
use crate::records::{Description, Path, Role, Side, on_both_sides};
use crate::statistics::{Counted, Key, extended};
use crate::store::Rows;
use crate::value::text::is_number;
use crate::value::{Form, Script, sound};

pub(crate) const MAX_CODE_BYTES: u8 = 16;
const MAX_SPELT_BYTES: usize = 100;
/// Letters, digits and the end of the text.
const ALPHABET: u32 = 37;
const ONE_HOP: f32 = 0.7;
const TWO_HOPS: f32 = 0.4;
/// The second hop passes only through nodes with at most this many edges.
const MAX_BRIDGE_DEGREE: usize = 8;
/// A neighbour with more edges than this says less about each of them.
const PLAIN_DEGREE: f32 = 6.0;
const MAX_CONTEXT_EDGES: usize = 32;
const MAX_CONTEXT_TERMS: usize = 40;

/// The terms of each value.
pub(crate) struct Terms {
    pub of_value: Rows<u32>,
    /// What the terms of each value weigh. Empty if all weigh 1.
    weights: Vec<f32>,
    pub count: usize,
    /// Each term's key. Empty unless they were asked for.
    pub keys: Vec<Key>,
    /// The length of each term, if they are codes.
    pub lengths: Vec<u8>,
}

/// One way to split an entity's values into terms.
pub(crate) struct Analysis {
    /// Its second argument asks for [`Terms::keys`].
    pub terms: fn(&Description, bool) -> Terms,
    /// The last role that is read.
    last_role: Role,
    slack: f32,
}

/// Words and pairs of words.
pub(crate) const WORDS: Analysis = Analysis { terms: word_terms, last_role: Role::Text, slack: 0.0 };
/// Character trigrams.
pub(crate) const SPELLING: Analysis = Analysis { terms: trigram_terms, last_role: Role::Text, slack: 0.0 };
/// Model and catalogue numbers.
pub(crate) const CODES: Analysis = Analysis { terms: code_terms, last_role: Role::Code, slack: 1.0 };
/// Whole values, with dates, identifiers, classes and the other keys.
pub(crate) const VALUES: Analysis = Analysis { terms: value_terms, last_role: Role::Key, slack: 0.5 };

impl Analysis {
    /// Each entity's terms, before they are weighed by how rare they are.
    pub fn of_entities(&self, description: &Description, terms: &Terms) -> [Rows<Entry>; 2] {
        description.sides.each_ref().map(|side| Rows::build(side.len(), own_terms(side, terms, self.last_role)))
    }

    pub fn space(&self, description: &Description) -> Space {
        let terms = (self.terms)(description, description.whole().is_some());
        let doc_freq = Vec::from_iter(terms.keys.iter().map(|&key| description.frequencies(key)));
        let of_side = |side: &Side| SparseVectors::build(side.len(), own_terms(side, &terms, self.last_role));
        let (vectors, count) = (description.sides.each_ref().map(of_side), terms.count);
        drop(terms);
        Space::tf_idf_within(vectors, count, self.slack, description.left_out(), &doc_freq)
    }
}

/// Numbers terms as they are met.
struct Numbering<K>(FxHashMap<K, u32>, u32);

impl<K: std::hash::Hash + Eq> Numbering<K> {
    fn number(&mut self, key: K) -> u32 {
        let next = self.end() as u32;
        *self.0.entry(key).or_insert(next)
    }

    fn end(&self) -> usize {
        self.1 as usize + self.0.len()
    }

    /// Adds the key of each term, in the order of their numbers.
    fn add_keys(&self, keys: &mut Vec<Key>, key: impl Fn(&K) -> Key) {
        keys.resize(self.end(), 0);
        self.0.iter().for_each(|(term, &number)| keys[number as usize] = key(term));
    }
}

/// Fills a row with the terms of an entity's own values.
fn own_terms(side: &Side, terms: &Terms, last_role: Role) -> impl Fn(u32, &mut Vec<Entry>) + Sync {
    let of_path: Vec<f32> = side.paths.iter().map(Path::weight).collect();
    move |node, row| {
        for fact in side.facts[node].iter().filter(|fact| side.role(fact.path) <= last_role) {
            let weight = terms.weights.get(fact.value as usize).unwrap_or(&1.0) * of_path[fact.path as usize];
            row.extend(terms.of_value[fact.value].iter().map(|&term| (term, weight)));
        }
        merge_terms(row, f32::max);
    }
}

/// For each value, whether some entity has it as text.
fn text_values(description: &Description) -> Vec<bool> {
    let mut is_text = vec![false; description.lexicon.keys.len()];
    for side in &description.sides {
        side.facts.items().iter().for_each(|fact| is_text[fact.value as usize] |= side.role(fact.path).is_text());
    }
    is_text
}

/// Words and pairs of words. Those of a long text weigh less. A value that is only ever a key is not split.
fn word_terms(description: &Description, with_keys: bool) -> Terms {
    let lexicon = &description.lexicon;
    let is_text = text_values(description);
    let mut pairs = Numbering(FxHashMap::default(), lexicon.spellings.len() as u32);
    let (mut terms, mut weights) = (Rows::default(), Vec::new());
    for (value, (words, is_text)) in (0..).zip(lexicon.words.iter().zip(is_text)) {
        weights.push(if is_text { (words.len() as f32).powf(-0.25) } else { 1.0 });
        let singles = words.iter().copied().filter(|_| is_text || words.len() == 1);
        // Müller also finds Mueller.
        let is_latin = is_text && lexicon.form(value) == Form::Text(Script::LATIN);
        let singles = singles.chain(lexicon.exact_words(value).iter().copied().filter(|_| is_latin));
        terms.push(singles.chain(words.windows(2).map(|pair| pairs.number([pair[0], pair[1]]))));
    }
    let mut keys = Vec::new();
    if with_keys {
        keys.extend(lexicon.spellings.iter().map(|word| Counted::Word.key(word)));
        let spelling = |word: u32| lexicon.spellings.get(word);
        pairs.add_keys(&mut keys, |&[first, second]| extended(Counted::Word.key(spelling(first)), spelling(second)));
    }
    Terms { of_value: terms, weights, count: pairs.end(), keys, lengths: Vec::new() }
}

/// Spaces are left out, because graphs disagree on where words end.
pub(crate) fn trigrams(key: &str) -> impl Iterator<Item = u32> {
    let symbols = key.bytes().filter_map(|byte| char::from(byte).to_digit(36)).map(|digit| digit + 1).chain([0]);
    symbols
        .scan(0, |window, symbol| {
            Some(std::mem::replace(window, (*window * ALPHABET + symbol) % ALPHABET.pow(2)) * ALPHABET + symbol)
        })
        .skip(1)
}

/// Only the trigrams that occur get a number, so that a small job has small arrays.
fn trigram_terms(description: &Description, with_keys: bool) -> Terms {
    let (values, is_text) = (&description.lexicon.keys, text_values(description));
    let mut of_value = Rows::build(values.len(), |value, row| {
        let key = values.get(value);
        row.extend(trigrams(if is_text[value as usize] && key.len() < MAX_SPELT_BYTES { key } else { "" }));
    });
    let mut numbers = vec![0_u16; ALPHABET.pow(3) as usize];
    let is_new = |&trigram: &u32| std::mem::replace(&mut numbers[trigram as usize], 1) == 0;
    let mut used: Vec<u32> = of_value.items().iter().copied().filter(is_new).collect();
    used.sort_unstable();
    (0..).zip(&used).for_each(|(number, &trigram)| numbers[trigram as usize] = number);
    of_value.for_each_mut(|row| row.iter_mut().for_each(|term| *term = numbers[*term as usize].into()));
    let keys = used.iter().filter(|_| with_keys).map(|trigram| Counted::Trigram.key(trigram.to_le_bytes()));
    Terms { of_value, weights: Vec::new(), count: used.len(), keys: keys.collect(), lengths: Vec::new() }
}

fn value_terms(description: &Description, with_keys: bool) -> Terms {
    let values = &description.lexicon.keys;
    Terms {
        of_value: Rows::build(values.len(), |value, row| row.push(description.lexicon.folded(value))),
        weights: Vec::new(),
        count: values.len(),
        lengths: Vec::new(),
        keys: if with_keys { values.iter().map(|value| Counted::Value.key(value)).collect() } else { Vec::new() },
    }
}

/// Model and catalogue numbers, however they are split: runs of words with a number, joined.
fn code_terms(description: &Description, with_keys: bool) -> Terms {
    const MAX_WORDS: usize = 40;
    const LENGTHS: std::ops::RangeInclusive<usize> = 4..=MAX_CODE_BYTES as usize;
    let lexicon = &description.lexicon;
    let mut codes = Numbering(FxHashMap::default(), 0);
    let mut terms = Rows::default();
    let mut row = Vec::new();
    for (words, form) in lexicon.words.iter().zip(&lexicon.forms) {
        let words =
            if words.len() > MAX_WORDS || matches!(form, Form::Date { .. } | Form::Point(_)) { &[] } else { words };
        for start in 0..words.len() {
            let (mut code, mut length, mut has_number) = (0_u128, 0, false);
            for word in words[start..].iter().take(5).map(|&word| lexicon.spellings.get(word)) {
                (length, has_number) = (length + word.len(), has_number || is_number(word));
                if length > *LENGTHS.end() {
                    break;
                }
                code = word.bytes().fold(code, |code, byte| code << 8 | u128::from(byte));
                if has_number && LENGTHS.contains(&length) {
                    row.push(codes.number(code));
                }
            }
        }
        terms.push(row.drain(..));
    }
    let mut keys = Vec::new();
    if with_keys {
        codes.add_keys(&mut keys, |code| Counted::Code.key(code.to_le_bytes()));
    }
    let mut lengths = vec![0; codes.end()];
    codes
        .0
        .iter()
        .for_each(|(code, &number)| lengths[number as usize] = MAX_CODE_BYTES - code.leading_zeros() as u8 / 8);
    Terms { of_value: terms, weights: Vec::new(), count: codes.end(), keys, lengths }
}

/// The edges that say most about a node, with their weights.
fn telling_edges(side: &Side) -> Rows<Entry> {
    Rows::build(side.len(), |node, row| {
        for edges in side.edges[node].chunk_by(|a, b| a.path == b.path) {
            let weight = |other: u32| {
                (edges.len() as f32).sqrt().recip() / (side.edges[other].len() as f32 / PLAIN_DEGREE).max(1.0)
            };
            row.extend(edges.iter().map(|edge| (edge.node, weight(edge.node))));
        }
        merge_terms(row, f32::max);
        keep_best(row, MAX_CONTEXT_EDGES);
    })
}

fn context_terms(side: &Side, own: &Rows<Entry>, terms: usize) -> SparseVectors {
    let edges = telling_edges(side);
    SparseVectors::build_with(
        side.len(),
        || vec![0.0_f32; terms],
        |sums, node, row| {
            let mut add = |from: u32, scale: f32| {
                for &(term, weight) in own[from].iter().take(MAX_CONTEXT_TERMS * 6) {
                    if sums[term as usize] == 0.0 {
                        row.push((term, 0.0));
                    }
                    sums[term as usize] += scale * weight;
                }
            };
            add(node, 1.0);
            for &(near, weight) in &edges[node] {
                add(near, ONE_HOP * weight);
                if side.edges[near].len() <= MAX_BRIDGE_DEGREE {
                    edges[near]
                        .iter()
                        .filter(|far| far.0 != node)
                        .for_each(|&(far, far_weight)| add(far, TWO_HOPS * weight * far_weight));
                }
            }
            row.iter_mut().for_each(|(term, weight)| *weight = std::mem::take(&mut sums[*term as usize]).sqrt());
            keep_best(row, MAX_CONTEXT_TERMS + own[node].len());
        },
    )
}

/// The words of an entity, of its neighbours and of theirs.
pub(crate) fn context(description: &Description) -> Space {
    let terms = word_terms(description, false);
    let own = description.sides.each_ref().map(|side| Rows::build(side.len(), own_terms(side, &terms, Role::Key)));
    let count = terms.count;
    drop(terms);
    Space::tf_idf(on_both_sides(|side| context_terms(&description.sides[side], &own[side], count)), count, 0.0)
}

/// Runs of the consonants of names. They find a name again in another script.
pub(crate) fn sounds(description: &Description) -> Space {
    let of_side = |side: &Side| {
        SparseVectors::build(side.len(), |node, row| {
            let name = side.label_fact(node).map_or("", |name| description.lexicon.keys.get(name.value));
            row.extend(sound::runs(name).into_iter().map(|run| (run, 1.0)));
            merge_terms(row, f32::max);
        })
    };
    Space::tf_idf(description.sides.each_ref().map(of_side), sound::RUNS, 1.0)
}
