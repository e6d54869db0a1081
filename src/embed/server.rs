//! Vectors from an OpenAI-compatible server.

use serde::Deserialize;

use crate::http::{Failure, Fault, Server};
use crate::vectors::Vectors;
use crate::{Error, Progress, Result, Secret};

const MAX_TEXTS_PER_REQUEST: usize = 64;

pub(super) struct EmbeddingServer<'a> {
    server: Server,
    name: Option<&'a str>,
    /// It shrinks when the server refuses a batch, and stays so.
    batch_size: usize,
}

#[derive(Deserialize)]
struct Item {
    /// Servers that are built on Protocol Buffers leave out an index of 0.
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl<'a> EmbeddingServer<'a> {
    pub fn new(address: &str, name: Option<&'a str>, key: Option<&Secret>) -> Result<Self> {
        Ok(Self { server: Server::openai(address, "embeddings", key)?, name, batch_size: MAX_TEXTS_PER_REQUEST })
    }

    pub fn embed(&mut self, mut texts: &[&str], progress: &dyn Progress) -> Result<Vectors> {
        let mut vectors = Vectors::default();
        while !texts.is_empty() {
            let batch = &texts[..self.batch_size.min(texts.len())];
            match self.request(batch) {
                Ok(part) if vectors.values.is_empty() || part.width == vectors.width => {
                    vectors.width = part.width;
                    vectors.values.extend(part.values);
                    progress.advance(batch.len() as u64);
                    texts = &texts[batch.len()..];
                }
                Ok(_) => return Err(Error::Model(self.server.error("its vectors differ in length").to_string())),
                Err(failure) if batch.len() > 1 && (failure.calls_for_less() || failure.fault == Fault::Rejected) => {
                    self.batch_size = batch.len() / 2;
                }
                Err(failure) => return Err(Error::Model(failure.error.to_string())),
            }
        }
        Ok(vectors)
    }

    fn request(&self, texts: &[&str]) -> Result<Vectors, Failure> {
        let fail = |message: String| self.server.failure(Fault::Other, message);
        let request = serde_json::json!({ "model": self.name.unwrap_or("default"), "input": texts });
        let reply = self.server.post_json(&request.to_string(), texts.len() > 1)?;
        let mut items = Vec::<Item>::deserialize(&reply["data"])
            .map_err(|error| fail(format!("the reply holds no embeddings ({error})")))?;
        items.sort_by_key(|item| item.index);
        let is_unnumbered = items.len() == texts.len() && items.iter().all(|item| item.index == 0);
        if !is_unnumbered && items.iter().map(|item| item.index).ne(0..texts.len()) {
            return Err(fail(format!("it did not give one vector for each of {} texts", texts.len())));
        }
        let width = items.first().map_or(0, |item| item.embedding.len());
        let is_whole =
            |item: &Item| item.embedding.len() == width && item.embedding.iter().all(|value| value.is_finite());
        if width == 0 || !items.iter().all(is_whole) {
            return Err(fail("its vectors are empty, differ in length or are not finite".into()));
        }
        Ok(Vectors { width, values: items.into_iter().flat_map(|item| item.embedding).collect() })
    }
}
