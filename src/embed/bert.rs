//! The forward pass of a sentence encoder of the BERT family.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::head::Head;
use super::linear::{Linear, Precision};
use super::recipe::{Family, LANES, MAX_TOKENS, Network, Recipe, TOKENIZER, failed};
use super::vocabulary::{Tokenized, Vocabulary};
use super::weights::Weights;
use crate::store::Pool;
use crate::vectors::Vectors;
use crate::vectors::quantised::Scratch;
use crate::{Progress, Result, Silent};

/// Texts are packed into batches of about this many tokens, with no padding.
const BATCH_TOKENS: usize = 192;
/// The offset from one token to another is counted from [`MAX_TOKENS`], so that none is negative.
const OFFSETS: usize = 2 * MAX_TOKENS;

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

/// A pretrained BERT, RoBERTa, XLM-RoBERTa or MPNet model that turns texts into vectors.
pub struct SentenceEncoder {
    vocabulary: Arc<Vocabulary>,
    /// With the vector of the first segment added.
    positions: Vec<f32>,
    /// For each head, what its attention adds for each offset from one token to another. All but MPNet have zeros.
    offset_biases: Vec<[f32; OFFSETS]>,
    input_norm: Norm,
    layers: Vec<Layer>,
    head: Head,
}

/// Changes whenever the vectors of the model in `folder` may.
pub(super) fn identity(folder: &Path) -> Result<Vec<u8>> {
    let recipe = Recipe::read(folder)?;
    let Recipe { poolings, steps, prompt, lowers_case, max_tokens, .. } = &recipe;
    let mut identity = format!("7-bit weights {poolings:?} {steps:?} {prompt:?} {lowers_case} {max_tokens}");
    for path in recipe.weights(folder).iter().chain(&[TOKENIZER, super::recipe::CONFIG].map(|file| folder.join(file))) {
        let metadata = fs::metadata(path).map_err(failed(path))?;
        identity.push_str(&format!("{:?} {} {:?}", path.canonicalize().ok(), metadata.len(), metadata.modified().ok()));
    }
    Ok(identity.into_bytes())
}

impl Norm {
    fn load(weights: &Weights, name: &str, width: usize) -> Result<Self> {
        let read = |part: &str| weights.read(&format!("{name}.LayerNorm.{part}"), width);
        Ok(Self { scale: read("weight")?, shift: read("bias")? })
    }
}

impl Layer {
    fn load(weights: &Weights, number: usize, network: &Network, precision: Precision) -> Result<Self> {
        let (width, inner, layer) = (network.hidden_size, network.intermediate_size, format!("encoder.layer.{number}"));
        let linear = |parts: &[&str], outputs: usize, inputs: usize| -> Result<Linear> {
            let (mut matrix, mut bias) = (Vec::new(), Vec::new());
            for part in parts {
                matrix.extend(weights.read(&format!("{layer}.{part}.weight"), outputs * inputs)?);
                bias.extend(weights.read(&format!("{layer}.{part}.bias"), outputs)?);
            }
            Ok(Linear::new(matrix, bias, precision))
        };
        let (projections, output, norm) = match network.model_type {
            Family::Mpnet => {
                (["attention.attn.q", "attention.attn.k", "attention.attn.v"], "attention.attn.o", "attention")
            }
            _ => (
                ["attention.self.query", "attention.self.key", "attention.self.value"],
                "attention.output.dense",
                "attention.output",
            ),
        };
        Ok(Self {
            attention_in: linear(&projections, width, width)?,
            attention_out: linear(&[output], width, width)?,
            attention_norm: Norm::load(weights, &format!("{layer}.{norm}"), width)?,
            expand: linear(&["intermediate.dense"], inner, width)?,
            contract: linear(&["output.dense"], width, inner)?,
            output_norm: Norm::load(weights, &format!("{layer}.output"), width)?,
        })
    }
}

/// MPNet has 16 buckets of distance in each direction. The first 8 are exact, and the others grow up to a distance of 128.
fn offset_biases(weights: &Weights, network: &Network) -> Result<Vec<[f32; OFFSETS]>> {
    let heads = network.num_attention_heads;
    if network.model_type != Family::Mpnet {
        return Ok(vec![[0.0; OFFSETS]; heads]);
    }
    let table = weights.read("encoder.relative_attention_bias.weight", 32 * heads)?;
    let bucket = |offset: usize| {
        let distance = offset.abs_diff(MAX_TOKENS);
        // Two buckets for each doubling.
        let within = if distance < 8 { distance } else { (2 + (distance * distance).ilog2() as usize).min(15) };
        within + if offset > MAX_TOKENS { 16 } else { 0 }
    };
    Ok((0..heads).map(|head| std::array::from_fn(|offset| table[bucket(offset) * heads + head])).collect())
}

impl SentenceEncoder {
    /// Loads a model as sentence-transformers saves it, or a bare `config.json`, `tokenizer.json` and `model.safetensors`.
    ///
    /// # Errors
    /// If files are missing or damaged, or the folder declares what this encoder cannot follow.
    pub fn load(folder: &Path, precision: Precision) -> Result<Self> {
        Self::of(Arc::new(Vocabulary::load(folder)?), precision)
    }

    pub(super) fn of(vocabulary: Arc<Vocabulary>, precision: Precision) -> Result<Self> {
        let Vocabulary { recipe, weights, .. } = &*vocabulary;
        let (network, width) = (&recipe.network, recipe.network.hidden_size);
        let numbers = (0..network.num_hidden_layers).into_par_iter();
        let layers: Vec<_> = numbers.map(|number| Layer::load(weights, number, network, precision)).collect();
        let segments = match network.type_vocab_size {
            0 => vec![0.0; width],
            count => weights.read("embeddings.token_type_embeddings.weight", count * width)?,
        };
        let positions =
            weights.read("embeddings.position_embeddings.weight", network.max_position_embeddings * width)?;
        Ok(Self {
            positions: positions[network.model_type.first_position() * width..]
                .iter()
                .zip(segments[..width].iter().cycle())
                .map(|(position, segment)| position + segment)
                .collect(),
            offset_biases: offset_biases(weights, network)?,
            input_norm: Norm::load(weights, "embeddings", width)?,
            layers: layers.into_iter().collect::<Result<_>>()?,
            head: Head::load(recipe)?,
            vocabulary,
        })
    }

    /// One vector for each text, from its first 48 tokens.
    ///
    /// # Errors
    /// If the tokenizer does not fit the model.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        Ok(self.vectors(texts, &Silent)?.values.chunks(self.head.width).map(<[f32]>::to_vec).collect())
    }

    /// The tokens that the model reads of `text`.
    ///
    /// # Errors
    /// If the tokenizer does not fit the model.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        self.vocabulary.tokens(text)
    }

    pub(super) fn vectors(&self, texts: &[&str], progress: &dyn Progress) -> Result<Vectors> {
        let Tokenized { texts, vectors: token_vectors } = &self.vocabulary.read(texts)?;
        let (mut batches, mut rest) = (Vec::new(), &texts[..]);
        while !rest.is_empty() {
            let totals = rest.iter().scan(0, |total, text| Some(std::mem::replace(total, *total + text.len())));
            batches.extend(rest.split_off(..totals.take_while(|&total| total < BATCH_TOKENS).count()));
        }
        let pool = Pool::new(Workspace::default);
        let values = batches.into_par_iter().flat_map_iter(|texts| {
            let vectors =
                pool.with(|workspace| Arch::new().dispatch(Forward { encoder: self, texts, token_vectors, workspace }));
            progress.advance(texts.len() as u64);
            vectors
        });
        Ok(Vectors { width: self.head.width, values: values.collect() })
    }
}

/// One batch. All that it calls is inlined, and so compiled for each kind of SIMD that `pulp` can choose at run time.
/// The standard library's `map` and `from_fn` on arrays are not always inlined, so its inner loops are written out.
struct Forward<'a> {
    encoder: &'a SentenceEncoder,
    texts: &'a [Vec<u32>],
    token_vectors: &'a Vectors,
    workspace: &'a mut Workspace,
}

/// The large buffers of a batch, which the next one uses again.
#[derive(Default)]
struct Workspace {
    projected: Vec<f32>,
    wide: Vec<f32>,
    scratch: Scratch,
}

impl WithSimd for Forward<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Vec<f32> {
        let Self { encoder, texts, token_vectors, workspace: Workspace { projected, wide, scratch } } = self;
        let Network { hidden_size: width, layer_norm_eps: epsilon, .. } = encoder.vocabulary.recipe.network;
        let (mut state, mut update) = (Vec::new(), Vec::new());
        for text in texts {
            state.extend_from_slice(&encoder.positions[..text.len() * width]);
            text.iter().for_each(|&token| update.extend_from_slice(token_vectors.row(token)));
        }
        add_and_normalise(&mut state, &update, &encoder.input_norm, epsilon);
        let mut mixed = vec![0.0; state.len()];
        for layer in &encoder.layers {
            layer.attention_in.apply(&state, projected, scratch);
            let mut start = 0;
            for text in texts {
                attend(
                    &projected[3 * start..][..3 * text.len() * width],
                    &mut mixed[start..][..text.len() * width],
                    width,
                    &encoder.offset_biases,
                );
                start += text.len() * width;
            }
            layer.attention_out.apply(&mixed, &mut update, scratch);
            add_and_normalise(&mut state, &update, &layer.attention_norm, epsilon);
            layer.expand.apply_then(&state, wide, scratch, gelu);
            layer.contract.apply(wide, &mut update, scratch);
            add_and_normalise(&mut state, &update, &layer.output_norm, epsilon);
        }
        let mut rest = &state[..];
        texts
            .iter()
            .filter_map(|text| rest.split_off(..text.len() * width))
            .flat_map(|tokens| encoder.head.apply(tokens))
            .collect()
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
    let mut halves = [0.0; 4];
    for lane in 0..4 {
        halves[lane] = (sums[lane] + sums[lane + 8]) + (sums[lane + 4] + sums[lane + 12]);
    }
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
fn attend(projected: &[f32], mixed: &mut [f32], width: usize, offset_biases: &[[f32; OFFSETS]]) {
    let heads = offset_biases.len();
    let (size, tokens) = (width / heads, mixed.len() / width);
    let scale = (size as f32).sqrt().recip();
    let mut weights = [0.0; MAX_TOKENS];
    let weights = &mut weights[..tokens];
    for (at, out) in mixed.chunks_mut(size).enumerate() {
        let (own, head) = (at / heads, at % heads * size);
        let part = |token: usize, which: usize| &projected[(3 * token + which) * width + head..][..size];
        let (mut largest, biases) = (f32::MIN, &offset_biases[at % heads][MAX_TOKENS - own..]);
        for (token, weight) in weights.iter_mut().enumerate() {
            *weight = scale * sum_over(part(own, 0), part(token, 1), |a, b| a * b) + biases[token];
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
            for lane in 0..LANES {
                out[lane] = sums[lane] * total.recip();
            }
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
