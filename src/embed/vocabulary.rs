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

    /// Appends the vector of a token.
    #[inline(always)]
    pub fn extend(&self, out: &mut Vec<f32>, token: u32) {
        let width = self.recipe.network.hidden_size;
        self.weights.extend(out, self.table, width * token as usize, width);
    }

    /// For each text, the mean direction of its tokens.
    pub fn mean_vectors(&self, texts: &[String]) -> Result<Vectors> {
        let mut vectors = Vectors::zeros(texts.len(), self.recipe.network.hidden_size);
        vectors.par_rows_mut().try_for_each_init(Vec::new, |vector, (row, sum)| {
            for token in self.tokens(&texts[row])? {
                vector.clear();
                self.extend(vector, token);
                add_scaled(sum, vector, 1.0);
            }
            normalise(sum);
            Ok::<_, Error>(())
        })?;
        Ok(vectors)
    }
}
