//! A model's tokenizer and its table of token vectors: all that comes before the layers.

use std::path::Path;

use rayon::prelude::*;

use super::recipe::{Recipe, TOKENIZER, WEIGHTS};
use super::tokenizer::Tokenizer;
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
        Ok(Self {
            tokenizer: Tokenizer::open(&folder.join(TOKENIZER))?,
            table: weights.find("embeddings.word_embeddings.weight", length)?,
            recipe,
            weights,
        })
    }

    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        self.fitted(self.tokenizer.split_one(&self.prompted(text))?)
    }

    fn prompted(&self, text: &str) -> String {
        let text = format!("{}{text}", self.recipe.prompt);
        if self.recipe.lowers_case { text.to_lowercase() } else { text }
    }

    /// Cuts a text's tokens to the model's length. The last one, which marks the end, stays.
    fn fitted(&self, mut tokens: Vec<u32>) -> Result<Vec<u32>> {
        if tokens.len() > self.recipe.max_tokens {
            tokens.drain(self.recipe.max_tokens - 1..tokens.len() - 1);
        }
        let fits = !tokens.is_empty() && tokens.iter().all(|&token| (token as usize) < self.recipe.network.vocab_size);
        fits.then_some(tokens).ok_or_else(|| Error::Model("the tokenizer does not fit the model".into()))
    }

    /// Splits the texts into tokens, and reads the vector of each token that occurs.
    pub fn read(&self, texts: &[impl AsRef<str> + Sync]) -> Result<Tokenized> {
        let texts = Vec::from_iter(texts.iter().map(|text| self.prompted(text.as_ref())));
        let texts: Vec<Vec<u32>> =
            self.tokenizer.split(&texts)?.into_iter().map(|tokens| self.fitted(tokens)).collect::<Result<_>>()?;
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
