//! The forward pass of a BERT sentence encoder.

use std::fs::{self, File};
use std::path::Path;

use memmap2::Mmap;
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use tokenizers::{EncodeOptions, Override, Tokenizer};

use super::hub::{FILES, POOLING_FILE};
use super::linear::Linear;
use crate::vectors::Vectors;
use crate::{Error, Progress, Result, Silent};

/// Only the start of a longer text is read.
const MAX_TOKENS: usize = 48;
/// Texts are packed into batches of about this many tokens, with no padding.
const BATCH_TOKENS: usize = 256;
const LANES: usize = 16;

/// How exactly the encoder computes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// 32-bit floats, on any processor.
    Exact,
    /// 8-bit integers where the processor has AVX2, and floats elsewhere.
    Fastest,
}

#[derive(Deserialize)]
struct Config {
    model_type: String,
    hidden_act: String,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    max_position_embeddings: usize,
    vocab_size: usize,
    type_vocab_size: usize,
    layer_norm_eps: f32,
}

struct Norm {
    scale: Vec<f32>,
    shift: Vec<f32>,
}

struct Layer {
    /// Queries, keys and values in one product.
    attention_in: Linear,
    attention_out: Linear,
    attention_norm: Norm,
    expand: Linear,
    contract: Linear,
    output_norm: Norm,
}

/// A pretrained BERT model that turns texts into vectors.
pub struct SentenceEncoder {
    config: Config,
    tokenizer: Tokenizer,
    /// The table of word vectors is most of the file, and stays on disk but for the rows that are used.
    file: Mmap,
    words_start: usize,
    /// With the vector of the first segment added.
    positions: Vec<f32>,
    input_norm: Norm,
    layers: Vec<Layer>,
    pools_first_token: bool,
}

fn failed<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> Error {
    move |error| Error::Model(format!("{}: {error}", path.display()))
}

/// Changes whenever the vectors of the model in `folder` may.
pub(super) fn identity(folder: &Path) -> Result<Vec<u8>> {
    let files = FILES.map(|file| folder.join(file));
    let stamps = files.iter().map(|path| {
        let metadata = fs::metadata(path).map_err(failed(path))?;
        Ok(format!("{:?} {} {:?} {MAX_TOKENS}", path.canonicalize().ok(), metadata.len(), metadata.modified().ok()))
    });
    Ok(stamps.collect::<Result<String>>()?.into_bytes())
}

fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes))
}

impl SentenceEncoder {
    /// Loads `config.json`, `tokenizer.json` and `model.safetensors` from `folder`.
    ///
    /// # Errors
    /// If they are missing or damaged, or are no BERT model in 32-bit floats.
    pub fn load(folder: &Path, precision: Precision) -> Result<Self> {
        let [config_path, tokenizer_path, weights_path] = FILES.map(|file| folder.join(file));
        let config: Config = serde_json::from_slice(&fs::read(&config_path).map_err(failed(&config_path))?)
            .map_err(failed(&config_path))?;
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let has_whole_heads = width > 0
            && inner > 0
            && width.is_multiple_of(config.num_attention_heads * LANES)
            && config.type_vocab_size > 0;
        if config.model_type != "bert"
            || config.hidden_act != "gelu"
            || !has_whole_heads
            || config.max_position_embeddings < MAX_TOKENS
        {
            return Err(
                failed(&config_path)("only BERT models with GELU run here").avoided_by(crate::Remedy::ServeModel)
            );
        }
        let file = File::open(&weights_path).map_err(failed(&weights_path))?;
        // SAFETY: model files are replaced by renaming, and never changed in place.
        #[allow(unsafe_code)]
        let file = unsafe { Mmap::map(&file) }.map_err(failed(&weights_path))?;
        let tensors = SafeTensors::deserialize(&file).map_err(failed(&weights_path))?;
        let bytes = |name: &str, length: usize| {
            let tensor = tensors
                .tensor(name)
                .or_else(|_| tensors.tensor(&format!("bert.{name}")))
                .map_err(failed(&weights_path))?;
            let fits = tensor.dtype() == Dtype::F32 && tensor.data().len() == 4 * length;
            fits.then(|| tensor.data())
                .ok_or_else(|| failed(&weights_path)(format!("{name} is not {length} 32-bit floats")))
        };
        let read = |names: &[String], part: &str, length: usize| -> Result<Vec<f32>> {
            let parts: Result<Vec<_>> = names.iter().map(|name| bytes(&format!("{name}.{part}"), length)).collect();
            Ok(parts?.into_iter().flat_map(floats).collect())
        };
        let norm = |name: String| -> Result<Norm> {
            Ok(Norm {
                scale: read(std::slice::from_ref(&name), "weight", width)?,
                shift: read(&[name], "bias", width)?,
            })
        };
        let layer = |number: usize| -> Result<Layer> {
            let name = |part: &str| format!("encoder.layer.{number}.{part}");
            let linear = |parts: &[&str], outputs: usize, inputs: usize| -> Result<Linear> {
                let names: Vec<String> = parts.iter().map(|part| name(part)).collect();
                Ok(Linear::new(read(&names, "weight", outputs * inputs)?, read(&names, "bias", outputs)?, precision))
            };
            Ok(Layer {
                attention_in: linear(
                    &["attention.self.query", "attention.self.key", "attention.self.value"],
                    width,
                    width,
                )?,
                attention_out: linear(&["attention.output.dense"], width, width)?,
                attention_norm: norm(name("attention.output.LayerNorm"))?,
                expand: linear(&["intermediate.dense"], inner, width)?,
                contract: linear(&["output.dense"], width, inner)?,
                output_norm: norm(name("output.LayerNorm"))?,
            })
        };
        let (tokenizer, layers) = rayon::join(
            || tokenizers::from_file(&tokenizer_path),
            || (0..config.num_hidden_layers).map(layer).collect::<Result<_>>(),
        );
        let segment: Vec<f32> =
            floats(bytes("embeddings.token_type_embeddings.weight", config.type_vocab_size * width)?)
                .take(width)
                .collect();
        let positions = floats(bytes("embeddings.position_embeddings.weight", config.max_position_embeddings * width)?);
        let pooling: Option<serde_json::Value> =
            fs::read(folder.join(POOLING_FILE)).ok().and_then(|json| serde_json::from_slice(&json).ok());
        Ok(Self {
            tokenizer: tokenizer.map_err(failed(&tokenizer_path))?,
            words_start: bytes("embeddings.word_embeddings.weight", config.vocab_size * width)?.as_ptr().addr()
                - file.as_ptr().addr(),
            positions: positions.zip(segment.iter().cycle()).map(|(position, segment)| position + segment).collect(),
            input_norm: norm("embeddings.LayerNorm".into())?,
            layers: layers?,
            pools_first_token: pooling.is_some_and(|pooling| pooling["pooling_mode_cls_token"] == true),
            config,
            file,
        })
    }

    /// One vector for each text, from its first 48 tokens.
    ///
    /// # Errors
    /// If the tokenizer does not fit the model.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        Ok(self.vectors(texts, &Silent)?.values.chunks(self.config.hidden_size).map(<[f32]>::to_vec).collect())
    }

    /// The tokens that the model reads of `text`.
    ///
    /// # Errors
    /// If the tokenizer does not fit the model.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let mut options = EncodeOptions::default();
        (options.padding, options.truncation) = (Override::Off, Override::Off);
        let encodings = self
            .tokenizer
            .encode(text, &options)
            .wait()
            .map_err(|error| Error::Model(format!("the tokenizer failed: {error}")))?;
        let mut tokens: Vec<u32> = encodings.iter().flat_map(|encoding| encoding.ids().iter().copied()).collect();
        if tokens.len() > MAX_TOKENS {
            tokens.drain(MAX_TOKENS - 1..tokens.len() - 1);
        }
        let fits = !tokens.is_empty() && tokens.iter().all(|&token| (token as usize) < self.config.vocab_size);
        fits.then_some(tokens).ok_or_else(|| Error::Model("the tokenizer does not fit the model".into()))
    }

    pub(super) fn vectors(&self, texts: &[&str], progress: &dyn Progress) -> Result<Vectors> {
        let tokens: Vec<Vec<u32>> = texts.iter().map(|text| self.tokens(text)).collect::<Result<_>>()?;
        let (mut batches, mut rest) = (Vec::new(), &tokens[..]);
        while !rest.is_empty() {
            let totals = rest.iter().scan(0, |total, text| Some(std::mem::replace(total, *total + text.len())));
            batches.extend(rest.split_off(..totals.take_while(|&total| total < BATCH_TOKENS).count()));
        }
        let values = batches.into_par_iter().flat_map_iter(|texts| {
            let vectors = Arch::new().dispatch(Forward { encoder: self, texts });
            progress.advance(texts.len() as u64);
            vectors
        });
        Ok(Vectors { width: self.config.hidden_size, values: values.collect() })
    }
}

/// One batch. All that it calls is inlined, and so compiled for each kind of SIMD that `pulp` can choose at run time.
struct Forward<'a> {
    encoder: &'a SentenceEncoder,
    texts: &'a [Vec<u32>],
}

impl WithSimd for Forward<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Vec<f32> {
        let Self { encoder, texts } = self;
        let Config { hidden_size: width, num_attention_heads: heads, layer_norm_eps: epsilon, .. } = encoder.config;
        let (mut state, mut update, mut wide) = (Vec::new(), Vec::new(), Vec::new());
        for text in texts {
            state.extend_from_slice(&encoder.positions[..text.len() * width]);
            text.iter().for_each(|&token| {
                update.extend(floats(&encoder.file[encoder.words_start + 4 * width * token as usize..][..4 * width]))
            });
        }
        add_and_normalise(&mut state, &update, &encoder.input_norm, epsilon);
        let (mut projected, mut mixed) = (Vec::new(), vec![0.0; state.len()]);
        for layer in &encoder.layers {
            layer.attention_in.apply(&state, &mut projected);
            let mut start = 0;
            for text in texts {
                attend(
                    &projected[3 * start..][..3 * text.len() * width],
                    &mut mixed[start..][..text.len() * width],
                    width,
                    heads,
                );
                start += text.len() * width;
            }
            layer.attention_out.apply(&mixed, &mut update);
            add_and_normalise(&mut state, &update, &layer.attention_norm, epsilon);
            layer.expand.apply(&state, &mut wide);
            for value in &mut wide {
                *value = gelu(*value);
            }
            layer.contract.apply(&wide, &mut update);
            add_and_normalise(&mut state, &update, &layer.output_norm, epsilon);
        }
        let (mut pooled, mut rows) = (vec![0.0; texts.len() * width], state.chunks(width));
        for (text, mean) in texts.iter().zip(pooled.chunks_mut(width)) {
            let counted = if encoder.pools_first_token { 1 } else { text.len() };
            for (_, row) in rows.by_ref().take(text.len()).enumerate().filter(|&(at, _)| at < counted) {
                mean.iter_mut().zip(row).for_each(|(mean, value)| *mean += value / counted as f32);
            }
        }
        pooled
    }
}

/// The sum of `term` over two rows, in independent lanes.
#[inline(always)]
fn sum_over(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let mut sums = [0.0; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    let halves: [f32; 4] =
        std::array::from_fn(|lane| (sums[lane] + sums[lane + 8]) + (sums[lane + 4] + sums[lane + 12]));
    (halves[0] + halves[2]) + (halves[1] + halves[3])
}

#[inline(always)]
fn add_and_normalise(state: &mut [f32], update: &[f32], norm: &Norm, epsilon: f32) {
    let width = norm.scale.len();
    for (row, update) in state.chunks_mut(width).zip(update.chunks(width)) {
        let mean = sum_over(row, update, |a, b| a + b) / width as f32;
        let variance = sum_over(row, update, |a, b| (a + b - mean) * (a + b - mean)) / width as f32;
        let factor = (variance + epsilon).sqrt().recip();
        for (((value, update), scale), shift) in row.iter_mut().zip(update).zip(&norm.scale).zip(&norm.shift) {
            *value = (*value + update - mean) * factor * scale + shift;
        }
    }
}

/// Self-attention within one text. Each row of `projected` is a token's query, key and value.
#[inline(always)]
fn attend(projected: &[f32], mixed: &mut [f32], width: usize, heads: usize) {
    let (size, tokens) = (width / heads, mixed.len() / width);
    let scale = (size as f32).sqrt().recip();
    let mut weights = [0.0; MAX_TOKENS];
    let weights = &mut weights[..tokens];
    for (at, out) in mixed.chunks_mut(size).enumerate() {
        let part = |token: usize, which: usize| &projected[(3 * token + which) * width + at % heads * size..][..size];
        let mut largest = f32::MIN;
        for (token, weight) in weights.iter_mut().enumerate() {
            *weight = scale * sum_over(part(at / heads, 0), part(token, 1), |a, b| a * b);
            largest = largest.max(*weight);
        }
        let mut total = 0.0;
        for weight in weights.iter_mut() {
            *weight = (*weight - largest).exp();
            total += *weight;
        }
        for (chunk, out) in out.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            let mut sums = [0.0; LANES];
            for (token, weight) in weights.iter().enumerate() {
                let values = &part(token, 2).as_chunks::<LANES>().0[chunk];
                for lane in 0..LANES {
                    sums[lane] += weight * values[lane];
                }
            }
            *out = sums.map(|sum| sum / total);
        }
    }
}

/// With the error function by Abramowitz and Stegun's formula 7.1.28, which needs no exponential.
#[inline(always)]
fn gelu(x: f32) -> f32 {
    let z = x.abs() * std::f32::consts::FRAC_1_SQRT_2;
    let base = 1.0
        + z * (0.070_523_08
            + z * (0.042_282_01
                + z * (0.009_270_527 + z * (0.000_152_014_3 + z * (0.000_276_567_2 + z * 0.000_043_063_8)))));
    let fourth = (base * base) * (base * base);
    let complement = 1.0 / ((fourth * fourth) * (fourth * fourth));
    0.5 * (x + x.abs() * (1.0 - complement))
}
