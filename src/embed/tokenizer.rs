//! Splits texts into a model's tokens.
//!
//! A multilingual Unigram tokenizer has 250,000 pieces, and takes half a second and 300 MB to build. A job's texts
//! contain few of them. So each batch gets a tokenizer with only those, which splits it exactly as the whole one would.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokenizers::{EncodeOptions, Override};

use super::recipe::failed;
use crate::{Error, Result};

/// SentencePiece writes this before each word.
const WORD_START: char = '▁';
/// The space and the visible characters of ASCII.
const PLAIN: std::ops::RangeInclusive<u8> = b' '..=b'~';

pub(super) struct Tokenizer {
    path: PathBuf,
    whole: OnceLock<tokenizers::Tokenizer>,
    unigram: Option<Unigram>,
}

#[derive(Deserialize)]
struct Unigram {
    model: Pieces,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Deserialize)]
struct Pieces {
    /// Each piece with its score, in the order of their ids. Other kinds of tokenizer have a map here.
    vocab: Vec<(Box<str>, f64)>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

fn broken(error: impl std::fmt::Display) -> Error {
    Error::Model(format!("the tokenizer failed: {error}"))
}

fn encode(tokenizer: &tokenizers::Tokenizer, text: &str) -> Result<Vec<u32>> {
    let mut options = EncodeOptions::default();
    (options.padding, options.truncation) = (Override::Off, Override::Off);
    let encodings = tokenizer.encode(text, &options).wait().map_err(broken)?;
    Ok(encodings.iter().flat_map(|encoding| encoding.ids().iter().copied()).collect())
}

impl Tokenizer {
    pub fn open(path: &Path) -> Result<Self> {
        let file = std::fs::read(path).map_err(failed(path))?;
        let unigram = serde_json::from_slice(&file).ok().filter(Unigram::can_be_cut);
        Ok(Self { path: path.to_owned(), whole: OnceLock::new(), unigram })
    }

    fn whole(&self) -> Result<&tokenizers::Tokenizer> {
        if let Some(whole) = self.whole.get() {
            return Ok(whole);
        }
        let whole = tokenizers::from_file(&self.path).map_err(failed(&self.path))?;
        Ok(self.whole.get_or_init(|| whole))
    }

    /// By the whole tokenizer, which suits many calls with one text each.
    pub fn split_one(&self, text: &str) -> Result<Vec<u32>> {
        encode(self.whole()?, text)
    }

    pub fn split(&self, texts: &[String]) -> Result<Vec<Vec<u32>>> {
        let Some(unigram) = &self.unigram else {
            let whole = self.whole()?;
            return texts.par_iter().map(|text| encode(whole, text)).collect();
        };
        let normalised = unigram.normalised(texts)?;
        unigram.split_with(&unigram.pieces_within(&normalised), texts)
    }
}

impl Unigram {
    /// The special tokens, such as `<s>`, stand first and have no score.
    fn special_count(&self) -> usize {
        self.model.vocab.iter().take_while(|piece| piece.1 == 0.0).count()
    }

    /// Whether no piece spans two words, and the tokens that the file knows by number keep theirs when others go.
    fn can_be_cut(&self) -> bool {
        let (special, later) = self.model.vocab.split_at(self.special_count());
        let (settings, template) = (&self.model.rest, self.rest.get("post_processor").unwrap_or(&Value::Null));
        let is_special = |id: &Value| id.as_u64().is_some_and(|id| id < special.len() as u64);
        settings.get("unk_id").is_some_and(is_special)
            && settings.get("byte_fallback") != Some(&Value::Bool(true))
            && template["special_tokens"]
                .as_object()
                .is_some_and(|tokens| tokens.values().all(|token| is_special(&token["ids"][0])))
            && later.iter().all(|piece| piece.0.rfind(WORD_START).is_none_or(|at| at == 0))
    }

    /// The texts as the tokenizer normalises them, in any order. That shows when they are split into single characters.
    fn normalised(&self, texts: &[String]) -> Result<Vec<String>> {
        let (mut plain, mut others): (Vec<String>, Vec<String>) =
            texts.iter().cloned().partition(|text| text.bytes().all(|byte| PLAIN.contains(&byte)));
        others.push(PLAIN.map(char::from).collect());
        let singles = Vec::from_iter(self.ids_of(|piece| piece.chars().nth(1).is_none()));
        let characters = self.split_with(&singles, &others)?;
        let text = |ids: &Vec<u32>| String::from_iter(ids.iter().map(|&id| &*self.model.vocab[id as usize].0));
        let mut normalised = Vec::from_iter(characters.iter().map(text));
        // Most tokenizers leave plain ASCII as it is, and then it need not be split twice.
        if normalised.pop().is_some_and(|probe| probe.trim_start_matches(WORD_START).bytes().eq(PLAIN.skip(1))) {
            normalised.append(&mut plain);
        } else {
            normalised.extend(self.split_with(&singles, &plain)?.iter().map(text));
        }
        Ok(normalised)
    }

    fn ids_of(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = usize> {
        (0..self.model.vocab.len()).filter(move |&id| is_wanted(&self.model.vocab[id].0))
    }

    /// The ids of the pieces that occur in these normalised texts.
    fn pieces_within(&self, texts: &[String]) -> Vec<usize> {
        let words = FxHashSet::from_iter(texts.iter().flat_map(|text| text.split([WORD_START, ' '])));
        let words = Vec::from_iter(words.into_iter().map(|word| format!("{WORD_START}{word}")));
        // Most pieces have two bytes in a row that no word has.
        let (mut occurs, bigram) = (vec![false; 1 << 16], |two: &[u8]| usize::from(two[0]) << 8 | usize::from(two[1]));
        words.iter().flat_map(|word| word.as_bytes().windows(2)).for_each(|two| occurs[bigram(two)] = true);
        let possible = self.ids_of(|piece| piece.as_bytes().windows(2).all(|two| occurs[bigram(two)]));
        let ids = FxHashMap::from_iter(possible.map(|id| (&*self.model.vocab[id].0, id)));
        let longest = ids.keys().map(|piece| piece.chars().count()).max().unwrap_or(0);
        let mut found = FxHashSet::default();
        for word in words {
            let bounds = Vec::from_iter(word.char_indices().map(|(at, _)| at).chain([word.len()]));
            for (at, &start) in bounds.iter().enumerate() {
                let pieces = bounds[at + 1..].iter().take(longest).map(|&end| &word[start..end]);
                found.extend(pieces.filter_map(|piece| ids.get(piece).copied()));
            }
        }
        Vec::from_iter(found)
    }

    /// Splits the texts with only the `wanted` pieces, and gives their ids in the whole vocabulary.
    fn split_with(&self, wanted: &[usize], texts: &[String]) -> Result<Vec<Vec<u32>>> {
        let (pieces, mut file) = (&self.model.vocab, Value::Object(self.rest.clone()));
        let mut added = Vec::from_iter(file["added_tokens"].as_array_mut().into_iter().flatten());
        let id_of = |token: &Value| token["id"].as_u64().unwrap_or_default() as usize;
        // The score of an unknown character follows from the lowest one.
        let lowest = (0..pieces.len()).min_by(|&a, &b| pieces[a].1.total_cmp(&pieces[b].1));
        let mut kept = BTreeSet::from_iter(wanted.iter().copied());
        kept.extend((0..self.special_count()).chain(lowest).chain(added.iter().map(|token| id_of(token))));
        let kept = Vec::from_iter(kept);
        let new_ids = FxHashMap::from_iter(kept.iter().copied().zip(0_usize..));
        added.iter_mut().for_each(|token| token["id"] = new_ids[&id_of(token)].into());
        file["model"] = Value::Object(self.model.rest.clone());
        file["model"]["vocab"] = json!(Vec::from_iter(kept.iter().filter_map(|&id| pieces.get(id))));
        let tokenizer = tokenizers::from_str(&file.to_string()).map_err(broken)?;
        let split =
            |text: &String| Ok(encode(&tokenizer, text)?.into_iter().map(|id| kept[id as usize] as u32).collect());
        texts.par_iter().map(split).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{EmbeddingModel, Silent};

    #[test]
    fn the_pieces_that_occur_split_texts_as_the_whole_vocabulary_does() {
        let folder = EmbeddingModel::default().folder(&Silent).unwrap();
        let tokenizer = Tokenizer::open(&folder.join("tokenizer.json")).unwrap();
        assert!(tokenizer.unigram.is_some());
        let odd = "ﬁnance Ｔｏｋｙｏ ½ zero\u{200b}width|e\u{301}te\u{301}\t tab|北京大学 한국어 ภาษาไทย|<s> a <mask> b|🦀𓀀 x||▁a▁";
        let lines = [include_str!("../../examples/bibliotheque.ttl"), include_str!("../../docs/values.md")];
        let texts = Vec::from_iter(lines.into_iter().flat_map(str::lines).chain(odd.split('|')).map(str::to_owned));
        for (text, tokens) in texts.iter().zip(tokenizer.split(&texts).unwrap()) {
            assert_eq!(tokens, tokenizer.split_one(text).unwrap(), "{text}");
        }
    }
}
