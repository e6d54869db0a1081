//! A dense layer in 8-bit integers, for processors with AVX-512 VNNI.
//!
//! Weights are scaled per output and inputs per token, so a text's vector does not depend on its batch.

use std::arch::x86_64::*;

use pulp::cast;

const LANES: usize = 16;
/// A tile of this many tokens by this many registers of outputs keeps 24 sums in registers.
const TILE_TOKENS: usize = 6;
const TILE_REGISTERS: usize = 4;
const PANEL: usize = LANES * TILE_REGISTERS;

type Tile = [__m512i; TILE_REGISTERS];

pub(super) struct Quantised {
    inputs: usize,
    /// Panel after panel. Each lane holds one output's weights for four inputs in a row.
    weights: Vec<Tile>,
    /// For each output: the scale of its weights, their sum, and its bias.
    scales: Vec<[f32; LANES]>,
    sums: Vec<[f32; LANES]>,
    bias: Vec<[f32; LANES]>,
}

impl Quantised {
    /// `None` if the processor or the layer's shape does not suit.
    pub fn new(weights: &[f32], bias: &[f32]) -> Option<Self> {
        let inputs = weights.len() / bias.len();
        let is_supported = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni");
        if !is_supported || !bias.len().is_multiple_of(PANEL) || !inputs.is_multiple_of(LANES) {
            return None;
        }
        let (mut bytes, mut scales, mut sums) = (vec![0_i8; weights.len()], Vec::new(), Vec::new());
        for (output, row) in weights.chunks(inputs).enumerate() {
            let scale = row.iter().fold(1e-12, |largest, weight| weight.abs().max(largest)) / 127.0;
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
        let weights = bytes.as_chunks::<{ 4 * PANEL }>().0.iter().map(|step| std::array::from_fn(|at| cast(step.as_chunks::<64>().0[at]))).collect();
        Some(Self { inputs, weights, scales: lanes(&scales), sums: lanes(&sums), bias: lanes(bias) })
    }

    #[allow(unsafe_code)]
    pub fn apply(&self, input: &[f32], output: &mut Vec<f32>) {
        output.resize(input.len() / self.inputs * self.bias.len() * LANES, 0.0);
        // SAFETY: `new` makes a layer only where the processor has these features.
        unsafe { self.multiply(input, output.as_chunks_mut().0) }
    }

    #[target_feature(enable = "avx512f,avx512vnni")]
    fn multiply(&self, input: &[f32], output: &mut [[f32; LANES]]) {
        let (tokens, steps) = (input.len() / self.inputs, self.inputs / 4);
        let mut bytes = vec![0_i32; tokens.next_multiple_of(TILE_TOKENS) * steps];
        let mut ranges = Vec::with_capacity(tokens);
        for (row, bytes) in input.chunks(self.inputs).zip(bytes.chunks_mut(steps)) {
            ranges.push(quantise(row.as_chunks().0, bytes.as_chunks_mut().0));
        }
        for (panel, weights) in self.weights.chunks(steps).enumerate() {
            for (first, tile) in (0..).step_by(TILE_TOKENS).zip(bytes.chunks(TILE_TOKENS * steps)) {
                let sums = tile_product(tile, weights);
                for ((token, sums), &(low, step)) in (first..).zip(&sums).zip(&ranges[first..]) {
                    for (at, &sum) in (panel * TILE_REGISTERS..).zip(sums) {
                        let shift = _mm512_fmadd_ps(cast(self.sums[at]), _mm512_set1_ps(low), cast(self.bias[at]));
                        let scale = _mm512_mul_ps(cast(self.scales[at]), _mm512_set1_ps(step));
                        output[token * self.bias.len() + at] = cast(_mm512_fmadd_ps(_mm512_cvtepi32_ps(sum), scale, shift));
                    }
                }
            }
        }
    }
}

#[target_feature(enable = "avx512f,avx512vnni")]
fn tile_product(tile: &[i32], weights: &[Tile]) -> [Tile; TILE_TOKENS] {
    let steps = weights.len();
    let rows: [&[i32]; TILE_TOKENS] = std::array::from_fn(|token| &tile[token * steps..][..steps]);
    let mut sums = [[_mm512_setzero_si512(); TILE_REGISTERS]; TILE_TOKENS];
    for (step, weights) in weights.iter().enumerate() {
        for (sums, row) in sums.iter_mut().zip(rows) {
            let inputs = _mm512_set1_epi32(row[step]);
            for (sum, &weights) in sums.iter_mut().zip(weights) {
                *sum = _mm512_dpbusd_epi32(*sum, inputs, weights);
            }
        }
    }
    sums
}

/// Writes each value as a byte `b`, and gives `low` and `step` such that the value is about `low + b * step`.
#[target_feature(enable = "avx512f")]
fn quantise(values: &[[f32; LANES]], bytes: &mut [[i32; 4]]) -> (f32, f32) {
    let (mut low, mut high) = (_mm512_setzero_ps(), _mm512_setzero_ps());
    for &lanes in values {
        (low, high) = (_mm512_min_ps(low, cast(lanes)), _mm512_max_ps(high, cast(lanes)));
    }
    let low = _mm512_reduce_min_ps(low);
    let step = ((_mm512_reduce_max_ps(high) - low) / 255.0).max(1e-12);
    for (&lanes, bytes) in values.iter().zip(bytes) {
        let levels = _mm512_mul_ps(_mm512_sub_ps(cast(lanes), _mm512_set1_ps(low)), _mm512_set1_ps(step.recip()));
        *bytes = cast(_mm512_cvtusepi32_epi8(_mm512_cvtps_epi32(levels)));
    }
    (low, step)
}
