//! The distinct values of both graphs, and their words.

use lasso::{Key, Rodeo, Spur};
use rustc_hash::FxBuildHasher;

use crate::store::{Rows, Strings};
use crate::value::Form;

/// Only the start of a long text is read.
const MAX_WORDS: usize = 200;

pub(super) struct LexiconBuilder {
    keys: Rodeo<Spur, FxBuildHasher>,
    forms: Vec<Form>,
}

impl LexiconBuilder {
    pub fn new() -> Self {
        Self { keys: Rodeo::with_hasher(FxBuildHasher), forms: Vec::new() }
    }

    pub fn intern(&mut self, key: &str, form: Form) -> u32 {
        let value = self.keys.get_or_intern(key).into_usize();
        if value == self.forms.len() {
            self.forms.push(form);
        }
        value as u32
    }

    pub fn get(&self, key: &str) -> Option<u32> {
        self.keys.get(key).map(|value| value.into_usize() as u32)
    }

    pub fn key(&self, value: u32) -> &str {
        Spur::try_from_usize(value as usize).map_or("", |key| self.keys.resolve(&key))
    }

    pub fn form(&self, value: u32) -> Form {
        self.forms[value as usize]
    }

    pub fn len(&self) -> usize {
        self.forms.len()
    }

    pub fn finish(self) -> Lexicon {
        let mut vocabulary: Rodeo<Spur, FxBuildHasher> = Rodeo::with_hasher(FxBuildHasher);
        let (mut keys, mut words, mut spellings) = (Strings::default(), Rows::default(), Strings::default());
        for key in self.keys.strings() {
            keys.push(key);
            words.push(key.split(' ').take(MAX_WORDS).map(|word| vocabulary.get_or_intern(word).into_usize() as u32));
        }
        vocabulary.strings().for_each(|word| spellings.push(word));
        Lexicon { keys, forms: self.forms, words, spellings }
    }
}

pub(crate) struct Lexicon {
    /// Each value in its normal spelling.
    pub keys: Strings,
    pub forms: Vec<Form>,
    /// Each value's words, in order.
    pub words: Rows<u32>,
    /// Each word's text.
    pub spellings: Strings,
}

impl Lexicon {
    pub fn form(&self, value: u32) -> Form {
        self.forms[value as usize]
    }
}
