//! How a name sounds, roughly enough to survive another script: Christoph Metzelder and ke li si tuo fu mei ce er de.
//!
//! Syllabic scripts add vowels, others leave them out, and many merge l with r or b with p. So only classes of consonants count.

const CLASSES: u32 = 8;
const RUN: usize = 4;
/// How many different [`runs`] there are.
pub(crate) const RUNS: usize = (CLASSES as usize + 1).pow(RUN as u32);
/// Only the start of a longer name is read.
const MAX_CONSONANTS: usize = 24;
/// About how often two consonants of unrelated names are of one class.
const CHANCE_OF_ONE: f32 = 0.2;

/// An edit could be at any place, and be a change, a gap or an addition. Some of those give one result.
const WAYS_PER_PLACE: f32 = 1.5;

const P: u8 = 1;
const F: u8 = 2;
const T: u8 = 3;
const K: u8 = 4;
const S: u8 = 5;
const L: u8 = 6;
const M: u8 = 7;
const N: u8 = 8;

/// The classes of the consonants of normalised text. Two neighbours of one class count once.
fn consonants(text: &str) -> Vec<u8> {
    let (mut classes, mut rest) = (Vec::new(), text.as_bytes());
    while !rest.is_empty() && classes.len() < MAX_CONSONANTS {
        let (class, letters) = match rest {
            [b'p', b'h', ..] => (Some(F), 2),
            [b'n', b'g', b' ', ..] | [b'n', b'g'] => (Some(N), 2),
            [b'c', b'h', b'r' | b'l', ..] => (Some(K), 2),
            [b't', b's' | b'z', ..] | [b'c', b'h' | b'e' | b'i' | b'y', ..] => (Some(S), 2),
            [b'b' | b'p', ..] => (Some(P), 1),
            [b'f' | b'v' | b'w', ..] => (Some(F), 1),
            [b'd' | b't', ..] => (Some(T), 1),
            [b'c' | b'g' | b'k', ..] => (Some(K), 1),
            [b'j' | b'q' | b's' | b'x' | b'z', ..] => (Some(S), 1),
            [b'l' | b'r', ..] => (Some(L), 1),
            [b'm', ..] => (Some(M), 1),
            [b'n', ..] => (Some(N), 1),
            _ => (None, 1),
        };
        classes.extend(class.filter(|class| classes.last() != Some(class)));
        rest = &rest[letters..];
    }
    classes
}

/// A number for each run of consonants, with those at the start and the end of the name.
pub(crate) fn runs(text: &str) -> Vec<u32> {
    let padded = [&[0], &consonants(text)[..], &[0]].concat();
    let number = |run: &[u8]| run.iter().fold(0, |number, &class| number * (CLASSES + 1) + u32::from(class));
    padded.windows(RUN).chain(padded.windows(RUN - 1)).map(number).collect()
}

/// About how often two unrelated names have as many consonants in the same order as these.
pub(crate) fn chance(texts: [&str; 2]) -> f32 {
    let [a, b] = texts.map(consonants);
    let (length, edits) = (a.len().max(b.len()), strsim::generic_levenshtein(&a, &b));
    let ways: f32 = (0..edits).map(|edit| WAYS_PER_PLACE * (length - edit) as f32 / (edit + 1) as f32).product();
    (ways * CHANCE_OF_ONE.powi((length - edits) as i32)).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::text::normalise;

    #[test]
    fn a_name_sounds_most_like_itself_in_another_script() {
        let names = [
            ["Christoph Metzelder", "克里斯托弗·梅策尔德"],
            ["Margaret Thatcher", "マーガレット・サッチャー"],
            ["Leonard Bernstein", "레너드 번스타인"],
            ["Abraham Lincoln", "أبراهام لينكون"],
        ]
        .map(|names| names.map(normalise));
        for [latin, own] in &names {
            let others = names.iter().filter(|names| names[0] != *latin).map(|names| chance([latin, &names[1]]));
            assert!(chance([latin, own]) < others.fold(1.0, f32::min) / 2.0, "{latin}");
        }
    }
}
