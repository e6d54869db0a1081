//! The distinct values of both graphs, and their words.

use lasso::{Key, Rodeo, Spur};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::store::{Rows, Strings};
use crate::value::{Form, Reading, identifier};

/// Only the start of a long text is read.
const MAX_WORDS: usize = 200;
/// A shorter part of an identifier is too often another thing's number to find a candidate by.
const MIN_BARE_BYTES: usize = 5;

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
        self.reading(value).key
    }

    pub fn reading(&self, value: u32) -> Reading<'_> {
        Reading::new(self.whole_key(value), self.form(value))
    }

    /// What [`Self::get`] finds the value by.
    pub fn whole_key(&self, value: u32) -> &str {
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
        let mut number = |word: &str| vocabulary.get_or_intern(word).into_usize() as u32;
        let mut keys = Strings::with_capacity(self.len(), self.keys.strings().map(str::len).sum());
        let (mut words, mut spellings) = (Rows::default(), Strings::default());
        words.reserve(self.len(), 2 * self.len());
        let (mut exact, mut folded, mut first_with_key) =
            (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
        for (value, (whole_key, &form)) in (0..).zip(self.keys.strings().zip(&self.forms)) {
            let reading = Reading::new(whole_key, form);
            keys.push(reading.key);
            words.push(reading.key.split(' ').take(MAX_WORDS).map(&mut number));
            if !reading.exact.is_empty() {
                let words = reading.exact.split(' ').take(if form.is_text() { MAX_WORDS } else { 0 }).map(&mut number);
                exact.insert(value, Exact { text: reading.exact.into(), words: words.collect() });
                let first = *first_with_key.entry(reading.key).or_insert(value);
                folded.insert(value, self.get(reading.key).unwrap_or(first));
            } else if form == Form::Identifier {
                let bare = identifier::bare_keys(reading.key).into_iter().flatten();
                let found = bare.filter(|key| key.len() >= MIN_BARE_BYTES).find_map(|key| self.get(&key));
                folded.extend(found.map(|bare| (value, bare)));
            }
        }
        vocabulary.strings().for_each(|word| spellings.push(word));
        Lexicon { keys, forms: self.forms, words, spellings, exact, folded }
    }
}

/// See [`Reading::exact`].
struct Exact {
    text: Box<str>,
    words: Box<[u32]>,
}

pub(crate) struct Lexicon {
    /// Each value's [`Reading::key`].
    pub keys: Strings,
    pub forms: Vec<Form>,
    /// The words of each value's key, in order.
    pub words: Rows<u32>,
    /// Each word's text.
    pub spellings: Strings,
    exact: FxHashMap<u32, Exact>,
    folded: FxHashMap<u32, u32>,
}

impl Lexicon {
    pub fn form(&self, value: u32) -> Form {
        self.forms[value as usize]
    }

    pub fn reading(&self, value: u32) -> Reading<'_> {
        let exact = self.exact.get(&value).map_or("", |exact| &exact.text);
        Reading { key: self.keys.get(value), exact, form: self.form(value) }
    }

    /// The words of a text's [`Reading::exact`]. Most texts have none.
    pub fn exact_words(&self, value: u32) -> &[u32] {
        self.exact.get(&value).map_or(&[], |exact| &exact.words)
    }

    /// One value for all that have the same key, and for an identifier and its bare part. Searches go by it.
    pub fn folded(&self, value: u32) -> u32 {
        self.folded.get(&value).copied().unwrap_or(value)
    }

    /// See [`Reading::agrees_with`].
    pub fn agree(&self, [a, b]: [u32; 2]) -> bool {
        a == b || self.reading(a).agrees_with(self.reading(b))
    }

    /// See [`Reading::is_spelling_of`].
    pub fn are_spellings(&self, [a, b]: [u32; 2]) -> bool {
        a == b || self.reading(a).is_spelling_of(self.reading(b))
    }
}
