//! What is known of each word of a job, whichever fields it stands in.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::compare::spelling::Sketch;
use crate::compare::stems::Stems;
use crate::compare::word_classes::{Class, class, number};
use crate::records::Description;

#[derive(Clone, Copy)]
pub(super) struct Word {
    pub class: Class,
    /// One word for "2", "II" and "second".
    pub canonical: u32,
    pub sketch: Sketch,
}

pub(crate) struct Glossary {
    pub(super) words: Vec<Word>,
    pub(super) stems: Stems,
}

impl Glossary {
    pub fn of(description: &Description) -> Self {
        let spellings = &description.lexicon.spellings;
        let word = |id: u32| {
            let spelling = spellings.get(id);
            (Word { class: class(spelling), canonical: id, sketch: Sketch::of(spelling) }, number(spelling))
        };
        let (mut words, numbers): (Vec<Word>, Vec<Option<i32>>) =
            (0..spellings.len() as u32).into_par_iter().map(word).unzip();
        let mut canonical = FxHashMap::default();
        for (word, number) in words.iter_mut().zip(numbers) {
            if let Some(number) = number {
                word.canonical = *canonical.entry(number).or_insert(word.canonical);
                word.class = if word.class == Class::Letter { Class::Letter } else { Class::Number };
            }
        }
        Self { words, stems: Stems::of(description) }
    }
}
