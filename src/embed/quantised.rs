//! A dense layer in 8-bit integers, for processors with AVX2.
//!
//! Weights are scaled per output and inputs per token, so a text's vector does not depend on its batch.

use std::arch::x86_64::*;

use pulp::cast;

const LANES: usize = 8;
/// A tile is this many tokens by this many registers of outputs.
const TILE_TOKENS: usize = 4;
const TILE_REGISTERS: usize = 2;
const PANEL: usize = LANES * TILE_REGISTERS;
/// A step takes four inputs. This many steps are summed in 16 bits before they are widened, which saves a third of the
/// multiplications.
const NARROW_STEPS: usize = 4;
/// The weights of one such sum that have one sign add up to no more than this, before rounding. Inputs go up to 255,
/// so the sum cannot overflow.
const MAX_NARROW_WEIGHT: f32 = 124.0;

type Registers = [__m256i; TILE_REGISTERS];
/// For each of a few steps, four bytes of each of a tile's tokens.
type TileInputs = [[i32; NARROW_STEPS]; TILE_TOKENS];

pub(super) struct Quantised {
    inputs: usize,
    /// Panel after panel. Each lane holds one output's weights for one step.
    weights: Vec<[Registers; NARROW_STEPS]>,
    /// For each output: the scale of its weights, their sum, and its bias.
    scales: Vec<[f32; LANES]>,
    sums: Vec<[f32; LANES]>,
    bias: Vec<[f32; LANES]>,
}

/// The largest sum of positive, or of negative, weights that meet in 16 bits: those of two inputs of each step.
fn largest_narrow_weight(row: &[f32]) -> f32 {
    let mut largest = 1e-12_f32;
    for steps in row.chunks(4 * NARROW_STEPS) {
        let mut sums = [[0.0; 2]; 2];
        for (input, weight) in steps.iter().enumerate() {
            sums[input % 4 / 2][usize::from(*weight < 0.0)] += weight.abs();
        }
        largest = sums.as_flattened().iter().fold(largest, |largest, &sum| largest.max(sum));
    }
    largest
}

impl Quantised {
    /// `None` if the processor or the layer's shape does not suit.
    pub fn new(weights: &[f32], bias: &[f32]) -> Option<Self> {
        let inputs = weights.len() / bias.len();
        let is_supported = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
        if !is_supported || !bias.len().is_multiple_of(PANEL) || !inputs.is_multiple_of(4 * NARROW_STEPS) {
            return None;
        }
        let (mut bytes, mut scales, mut sums) = (vec![0_i8; weights.len()], Vec::new(), Vec::new());
        for (output, row) in weights.chunks(inputs).enumerate() {
            let scale = largest_narrow_weight(row) / MAX_NARROW_WEIGHT;
            let mut sum = 0;
            for (input, weight) in row.iter().enumerate() {
                let byte = (weight / scale + 0.5_f32.copysign(*weight)) as i8;
                bytes[(output / PANEL * inputs + input / 4 * 4) * PANEL + output % PANEL * 4 + input % 4] = byte;
                sum += i32::from(byte);
            }
            scales.push(scale);
            sums.push(scale * sum as f32);
        }
        let lanes = |values: &[f32]| values.as_chunks::<LANES>().0.to_vec();
        let weights = bytes.as_chunks::<{ 4 * PANEL * NARROW_STEPS }>().0.iter().map(|&steps| cast(steps)).collect();
        Some(Self { inputs, weights, scales: lanes(&scales), sums: lanes(&sums), bias: lanes(bias) })
    }

    #[allow(unsafe_code)]
    pub fn apply(&self, input: &[f32], output: &mut Vec<f32>) {
        output.resize(input.len() / self.inputs * self.bias.len() * LANES, 0.0);
        // SAFETY: `new` makes a layer only where the processor has these features.
        unsafe { self.multiply(input, output.as_chunks_mut().0) }
    }

    #[target_feature(enable = "avx2,fma")]
    fn multiply(&self, input: &[f32], output: &mut [[f32; LANES]]) {
        let (tokens, groups) = (input.len() / self.inputs, self.inputs / (4 * NARROW_STEPS));
        let mut tiles = vec![TileInputs::default(); tokens.div_ceil(TILE_TOKENS) * groups];
        let mut ranges = Vec::with_capacity(tokens);
        for (token, row) in input.chunks(self.inputs).enumerate() {
            ranges.push(quantise(row, &mut tiles[token / TILE_TOKENS * groups..][..groups], token % TILE_TOKENS));
        }
        for (panel, weights) in self.weights.chunks(groups).enumerate() {
            for (tile, inputs) in tiles.chunks(groups).enumerate() {
                let sums = tile_product(inputs, weights);
                for token in tile * TILE_TOKENS..tokens.min((tile + 1) * TILE_TOKENS) {
                    let (low, step) = ranges[token];
                    for (at, sum) in (panel * TILE_REGISTERS..).zip(sums[token % TILE_TOKENS]) {
                        let shift = _mm256_fmadd_ps(cast(self.sums[at]), _mm256_set1_ps(low), cast(self.bias[at]));
                        let scale = _mm256_mul_ps(cast(self.scales[at]), _mm256_set1_ps(step));
                        output[token * self.bias.len() + at] =
                            cast(_mm256_fmadd_ps(_mm256_cvtepi32_ps(sum), scale, shift));
                    }
                }
            }
        }
    }
}

#[target_feature(enable = "avx2")]
#[allow(clippy::needless_range_loop)]
fn tile_product(inputs: &[TileInputs], weights: &[[Registers; NARROW_STEPS]]) -> [Registers; TILE_TOKENS] {
    let mut sums = [[_mm256_setzero_si256(); TILE_REGISTERS]; TILE_TOKENS];
    for (inputs, weights) in inputs.iter().zip(weights) {
        for token in 0..TILE_TOKENS {
            let mut narrow = [_mm256_setzero_si256(); TILE_REGISTERS];
            for step in 0..NARROW_STEPS {
                let bytes = _mm256_set1_epi32(inputs[token][step]);
                for register in 0..TILE_REGISTERS {
                    let products = _mm256_maddubs_epi16(bytes, weights[step][register]);
                    narrow[register] = if step == 0 { products } else { _mm256_adds_epi16(narrow[register], products) };
                }
            }
            for register in 0..TILE_REGISTERS {
                sums[token][register] =
                    _mm256_add_epi32(sums[token][register], _mm256_madd_epi16(narrow[register], _mm256_set1_epi16(1)));
            }
        }
    }
    sums
}

/// Writes each value as a byte `b`, and gives `low` and `step` such that the value is about `low + b * step`.
#[target_feature(enable = "avx2,fma")]
fn quantise(values: &[f32], tile: &mut [TileInputs], token: usize) -> (f32, f32) {
    let (mut lows, mut highs) = (_mm256_setzero_ps(), _mm256_setzero_ps());
    for &lanes in values.as_chunks::<LANES>().0 {
        (lows, highs) = (_mm256_min_ps(lows, cast(lanes)), _mm256_max_ps(highs, cast(lanes)));
    }
    let low = cast::<_, [f32; LANES]>(lows).into_iter().fold(0.0, f32::min);
    let step = ((cast::<_, [f32; LANES]>(highs).into_iter().fold(0.0, f32::max) - low) / 255.0).max(1e-12);
    let (scale, shift) = (_mm256_set1_ps(step.recip()), _mm256_set1_ps(-low / step));
    for (halves, group) in values.as_chunks::<LANES>().0.as_chunks::<2>().0.iter().zip(tile) {
        let first = _mm256_cvtps_epi32(_mm256_fmadd_ps(cast(halves[0]), scale, shift));
        let second = _mm256_cvtps_epi32(_mm256_fmadd_ps(cast(halves[1]), scale, shift));
        // Packing works within each half of a register, so the quarters are put back in order.
        let words = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi32(first, second));
        group[token] = cast(_mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256::<1>(words)));
    }
    (low, step)
}
