//! A model's tokenizer and its table of token vectors: all that comes before the layers.

use std::path::Path;

use rayon::prelude::*;
use tokenizers::{EncodeOptions, Override, Tokenizer};

use super::recipe::{Recipe, TOKENIZER, WEIGHTS, failed};
use super::weights::{Tensor, Weights};
use crate::vectors::{Vectors, add_scaled, normalise};
use crate::{Error, Result};

pub(super) struct Vocabulary {
    pub recipe: Recipe,
    pub weights: Weights,
    tokenizer: Tokenizer,
    /// It is most of the file, and only the rows that are used are read.
    table: Tensor,
}

/// Some texts, ready for the layers.
pub(super) struct Tokenized {
    /// The tokens of each text, as rows of `vectors`.
    pub texts: Vec<Vec<u32>>,
    pub vectors: Vectors,
}

impl Vocabulary {
    pub fn load(folder: &Path) -> Result<Self> {
        let (recipe, weights) = (Recipe::read(folder)?, Weights::open(&folder.join(WEIGHTS))?);
        let length = recipe.network.vocab_size * recipe.network.hidden_size;
        let tokenizer_path = folder.join(TOKENIZER);
        Ok(Self {
            tokenizer: tokenizers::from_file(&tokenizer_path).map_err(failed(&tokenizer_path))?,
            table: weights.find("embeddings.word_embeddings.weight", length)?,
            recipe,
            weights,
        })
    }

    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let Recipe { prompt, lowers_case, max_tokens, .. } = &self.recipe;
        let text = format!("{prompt}{text}");
        let text = if *lowers_case { text.to_lowercase() } else { text };
        let mut options = EncodeOptions::default();
        (options.padding, options.truncation) = (Override::Off, Override::Off);
        let encodings = self
            .tokenizer
            .encode(text.as_str(), &options)
            .wait()
            .map_err(|error| Error::Model(format!("the tokenizer failed: {error}")))?;
        let mut tokens: Vec<u32> = encodings.iter().flat_map(|encoding| encoding.ids().iter().copied()).collect();
        if tokens.len() > *max_tokens {
            tokens.drain(max_tokens - 1..tokens.len() - 1);
        }
        let fits = !tokens.is_empty() && tokens.iter().all(|&token| (token as usize) < self.recipe.network.vocab_size);
        fits.then_some(tokens).ok_or_else(|| Error::Model("the tokenizer does not fit the model".into()))
    }

    /// Splits the texts into tokens, and reads the vector of each token that occurs.
    pub fn read(&self, texts: &[impl AsRef<str> + Sync]) -> Result<Tokenized> {
        let texts: Vec<Vec<u32>> = texts.par_iter().map(|text| self.tokens(text.as_ref())).collect::<Result<_>>()?;
        let mut tokens = texts.concat();
        tokens.sort_unstable();
        tokens.dedup();
        let width = self.recipe.network.hidden_size;
        let mut vectors = Vectors { width, values: Vec::with_capacity(tokens.len() * width) };
        for &token in &tokens {
            self.weights.extend(&mut vectors.values, self.table, width * token as usize, width)?;
        }
        let row = |token: u32| tokens.partition_point(|&other| other < token) as u32;
        Ok(Tokenized { texts: texts.into_iter().map(|text| text.into_iter().map(row).collect()).collect(), vectors })
    }

    /// For each text, the mean direction of its tokens.
    pub fn mean_vectors(&self, texts: &[String]) -> Result<Vectors> {
        let tokenized = self.read(texts)?;
        let mut vectors = Vectors::zeros(texts.len(), self.recipe.network.hidden_size);
        vectors.par_rows_mut().for_each(|(row, sum)| {
            tokenized.texts[row].iter().for_each(|&token| add_scaled(sum, tokenized.vectors.row(token), 1.0));
            normalise(sum);
        });
        Ok(vectors)
    }
}
