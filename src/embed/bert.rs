//! The forward pass of a sentence encoder of the BERT family.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::head::Head;
use super::linear::{Linear, Precision};
use super::recipe::{Family, MAX_TOKENS, Network, Recipe, TOKENIZER, failed};
use super::steps::{Lanes, Norm, OFFSETS, add_and_normalise, attend, gelu};
use super::vocabulary::{Tokenized, Vocabulary};
use super::weights::Weights;
use crate::store::Pool;
use crate::vectors::Vectors;
use crate::vectors::quantised::Scratch;
use crate::{Progress, Result, Silent};

/// Texts are packed into batches of about this many tokens, with no padding.
const BATCH_TOKENS: usize = 192;
/// Raise it whenever the forward pass rounds in another way, so that cached vectors equal fresh ones.
const ARITHMETIC: u32 = 2;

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
    let mut identity = format!("{ARITHMETIC} {poolings:?} {steps:?} {prompt:?} {lowers_case} {max_tokens}");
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
            let (mut matrix, mut bias) = (Vec::with_capacity(parts.len() * outputs * inputs), Vec::new());
            for part in parts {
                let tensor = weights.find(&format!("{layer}.{part}.weight"), outputs * inputs)?;
                weights.extend(&mut matrix, tensor, 0, outputs * inputs)?;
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
    keys: Vec<Lanes>,
    scratch: Scratch,
}

impl WithSimd for Forward<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f32> {
        let Self { encoder, texts, token_vectors, workspace: Workspace { projected, wide, keys, scratch } } = self;
        let Network { hidden_size: width, layer_norm_eps: epsilon, .. } = encoder.vocabulary.recipe.network;
        let (mut state, mut update) = (Vec::new(), Vec::new());
        for text in texts {
            state.extend_from_slice(&encoder.positions[..text.len() * width]);
            text.iter().for_each(|&token| update.extend_from_slice(token_vectors.row(token)));
        }
        add_and_normalise(simd, &mut state, &update, &encoder.input_norm, epsilon);
        let mut mixed = vec![0.0; state.len()];
        for layer in &encoder.layers {
            layer.attention_in.apply(&state, projected, scratch);
            let mut start = 0;
            for text in texts {
                attend(
                    simd,
                    &projected[3 * start..][..3 * text.len() * width],
                    &mut mixed[start..][..text.len() * width],
                    keys,
                    width,
                    &encoder.offset_biases,
                );
                start += text.len() * width;
            }
            layer.attention_out.apply(&mixed, &mut update, scratch);
            add_and_normalise(simd, &mut state, &update, &layer.attention_norm, epsilon);
            layer.expand.apply_then(&state, wide, scratch, gelu);
            layer.contract.apply(wide, &mut update, scratch);
            add_and_normalise(simd, &mut state, &update, &layer.output_norm, epsilon);
        }
        let mut rest = &state[..];
        texts
            .iter()
            .filter_map(|text| rest.split_off(..text.len() * width))
            .flat_map(|tokens| encoder.head.apply(tokens))
            .collect()
    }
}
