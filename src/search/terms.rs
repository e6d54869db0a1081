//! TF-IDF vectors of an entity's text: its words, spelling, codes, whole values and context.

use rustc_hash::FxHashMap;

use super::sparse::{Entry, Space, merge_terms};
use crate::best::keep_best;
use crate::index::{Description, Lexicon, Path, Role, Side, on_both_sides};
use crate::store::Rows;
use crate::value::Form;
use crate::value::text::is_number;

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
const MAX_CONTEXT_TERMS: usize = 60;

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
}

fn own_terms(description: &Description, of_value: &Rows<Entry>, reads: fn(Role) -> bool) -> [Rows<Entry>; 2] {
    description.sides.each_ref().map(|side| {
        let weights: Vec<f32> = side.paths.iter().map(Path::weight).collect();
        Rows::build(side.len(), |node, row| {
            for fact in side.facts[node].iter().filter(|fact| reads(side.role(fact.path))) {
                row.extend(
                    of_value[fact.value].iter().map(|&(term, weight)| (term, weight * weights[fact.path as usize])),
                );
            }
            merge_terms(row, f32::max);
        })
    })
}

/// Words and pairs of words. Those of a long text weigh less. A value that is only ever a key is not split.
fn word_terms(description: &Description) -> (Rows<Entry>, usize) {
    let lexicon = &description.lexicon;
    let mut is_text = vec![false; lexicon.keys.len()];
    for side in &description.sides {
        side.facts
            .items()
            .iter()
            .filter(|fact| side.role(fact.path).is_text())
            .for_each(|fact| is_text[fact.value as usize] = true);
    }
    let mut pairs = Numbering(FxHashMap::default(), lexicon.spellings.len() as u32);
    let mut terms = Rows::default();
    for (words, is_text) in lexicon.words.iter().zip(is_text) {
        let weight = if is_text { (words.len() as f32).powf(-0.25) } else { 1.0 };
        let singles = words.iter().copied().filter(|_| is_text || words.len() == 1);
        terms.push(
            singles.chain(words.windows(2).map(|pair| pairs.number([pair[0], pair[1]]))).map(|term| (term, weight)),
        );
    }
    (terms, pairs.end())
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

/// Model and catalogue numbers, however they are split: runs of words with a number, joined.
pub(crate) fn code_terms(lexicon: &Lexicon) -> (Rows<Entry>, usize) {
    const MAX_WORDS: usize = 40;
    const LENGTHS: std::ops::RangeInclusive<usize> = 4..=16;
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
                    row.push((codes.number(code), 1.0));
                }
            }
        }
        terms.push(row.drain(..));
    }
    (terms, codes.end())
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

fn context_terms(side: &Side, own: &Rows<Entry>, terms: usize) -> Rows<Entry> {
    let edges = telling_edges(side);
    Rows::build_with(
        side.len(),
        || vec![0.0_f32; terms],
        |sums, node, row| {
            let mut add = |from: u32, scale: f32| {
                for &(term, weight) in own[from].iter().take(MAX_CONTEXT_TERMS * 4) {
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

/// The terms of the values whose role `reads` accepts.
fn space(
    description: &Description,
    (of_value, terms): (Rows<Entry>, usize),
    reads: fn(Role) -> bool,
    slack: f32,
) -> Space {
    Space::tf_idf(own_terms(description, &of_value, reads), terms, slack)
}

/// Words and pairs of words.
pub(crate) fn words(description: &Description) -> Space {
    space(description, word_terms(description), |role| role <= Role::Text, 0.0)
}

/// Character trigrams.
pub(crate) fn spelling(description: &Description) -> Space {
    let keys = &description.lexicon.keys;
    let of_value = Rows::build(keys.len(), |value, row| {
        let key = keys.get(value);
        row.extend(trigrams(if key.len() < MAX_SPELT_BYTES { key } else { "" }).map(|term| (term, 1.0)));
    });
    space(description, (of_value, ALPHABET.pow(3) as usize), |role| role <= Role::Text, 0.0)
}

/// Model and catalogue numbers.
pub(crate) fn codes(description: &Description) -> Space {
    space(description, code_terms(&description.lexicon), Role::is_text, 1.0)
}

/// Whole values, with dates, identifiers, classes and the other keys.
pub(crate) fn values(description: &Description) -> Space {
    let count = description.lexicon.keys.len();
    space(description, (Rows::build(count, |value, row| row.push((value, 1.0))), count), |role| role <= Role::Key, 0.5)
}

/// The words of an entity, of its neighbours and of theirs.
pub(crate) fn context(description: &Description) -> Space {
    let (of_value, terms) = word_terms(description);
    let own = own_terms(description, &of_value, |role| role <= Role::Key);
    Space::tf_idf(on_both_sides(|side| context_terms(&description.sides[side], &own[side], terms)), terms, 0.0)
}
