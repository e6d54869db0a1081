//! A dense layer in 8-bit integers, for processors with AVX2. Those with AVX-512 VNNI compute the same sums faster.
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

/// With VNNI a panel is one register, and a tile has this many.
const VNNI_PANELS: usize = 4;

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
    uses_vnni: bool,
}

/// Inputs as bytes. The value of a token's byte `b` is about `low + b * step`.
struct Tokens {
    tiles: Vec<TileInputs>,
    /// `low` and `step`, for each token.
    ranges: Vec<(f32, f32)>,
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
        let uses_vnni = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512vnni")
            && bias.len().is_multiple_of(PANEL * VNNI_PANELS);
        Some(Self { inputs, weights, scales: lanes(&scales), sums: lanes(&sums), bias: lanes(bias), uses_vnni })
    }

    #[allow(unsafe_code)]
    pub fn apply(&self, input: &[f32], output: &mut Vec<f32>) {
        output.resize(input.len() / self.inputs * self.bias.len() * LANES, 0.0);
        let output = output.as_chunks_mut().0;
        // SAFETY: `new` makes a layer, and sets `uses_vnni`, only where the processor has these features.
        unsafe {
            let tokens = self.tokens(input);
            if self.uses_vnni { self.multiply_with_vnni(&tokens, output) } else { self.multiply(&tokens, output) }
        }
    }

    /// How many [`TileInputs`] a tile has, and how many groups of weights a panel.
    fn groups(&self) -> usize {
        self.inputs / (4 * NARROW_STEPS)
    }

    #[target_feature(enable = "avx2,fma")]
    fn tokens(&self, input: &[f32]) -> Tokens {
        let (count, groups) = (input.len() / self.inputs, self.groups());
        let mut tiles = vec![TileInputs::default(); count.div_ceil(TILE_TOKENS) * groups];
        let mut ranges = Vec::with_capacity(count);
        for (token, row) in input.chunks(self.inputs).enumerate() {
            ranges.push(quantise(row, &mut tiles[token / TILE_TOKENS * groups..][..groups], token % TILE_TOKENS));
        }
        Tokens { tiles, ranges }
    }

    #[target_feature(enable = "avx2,fma")]
    fn multiply(&self, tokens: &Tokens, output: &mut [[f32; LANES]]) {
        for (panel, weights) in self.weights.chunks(self.groups()).enumerate() {
            for (tile, inputs) in tokens.tiles.chunks(self.groups()).enumerate() {
                self.store(tokens, [tile, panel], &tile_product(inputs, weights), output);
            }
        }
    }

    #[target_feature(enable = "avx2,fma,avx512f,avx512vnni")]
    fn multiply_with_vnni(&self, tokens: &Tokens, output: &mut [[f32; LANES]]) {
        let groups = self.groups();
        for (block, weights) in self.weights.chunks(VNNI_PANELS * groups).enumerate() {
            for (tile, inputs) in tokens.tiles.chunks(groups).enumerate() {
                let sums = tile_product_with_vnni(inputs, weights);
                for (panel, &sums) in (block * VNNI_PANELS..).zip(&sums) {
                    self.store(tokens, [tile, panel], &cast(sums), output);
                }
            }
        }
    }

    /// Scales the integer sums of one tile and one panel back to floats.
    #[inline]
    #[target_feature(enable = "avx2,fma")]
    fn store(
        &self,
        tokens: &Tokens,
        [tile, panel]: [usize; 2],
        sums: &[Registers; TILE_TOKENS],
        output: &mut [[f32; LANES]],
    ) {
        let first = tile * TILE_TOKENS;
        for ((token, &(low, step)), sums) in (first..).zip(&tokens.ranges[first..]).zip(sums) {
            for (at, &sum) in (panel * TILE_REGISTERS..).zip(sums) {
                let shift = _mm256_fmadd_ps(cast(self.sums[at]), _mm256_set1_ps(low), cast(self.bias[at]));
                let scale = _mm256_mul_ps(cast(self.scales[at]), _mm256_set1_ps(step));
                output[token * self.bias.len() + at] = cast(_mm256_fmadd_ps(_mm256_cvtepi32_ps(sum), scale, shift));
            }
        }
    }
}

/// `weights` are those of [`VNNI_PANELS`] panels.
#[inline]
#[target_feature(enable = "avx512f,avx512vnni")]
#[allow(clippy::needless_range_loop)]
fn tile_product_with_vnni(
    inputs: &[TileInputs],
    weights: &[[Registers; NARROW_STEPS]],
) -> [[__m512i; TILE_TOKENS]; VNNI_PANELS] {
    let mut sums = [[_mm512_setzero_si512(); TILE_TOKENS]; VNNI_PANELS];
    let groups = inputs.len();
    for (group, inputs) in inputs.iter().enumerate() {
        for step in 0..NARROW_STEPS {
            for token in 0..TILE_TOKENS {
                let bytes = _mm512_set1_epi32(inputs[token][step]);
                for panel in 0..VNNI_PANELS {
                    let weights = cast(weights[panel * groups + group][step]);
                    sums[panel][token] = _mm512_dpbusd_epi32(sums[panel][token], bytes, weights);
                }
            }
        }
    }
    sums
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_kernels_give_the_same_bits_and_nearly_the_exact_product() {
        let (mut random, inputs, outputs) = (fastrand::Rng::with_seed(1), 96, 128);
        let mut values = |count: usize| Vec::from_iter((0..count).map(|_| random.f32() - 0.5));
        let (weights, bias, input) = (values(inputs * outputs), values(outputs), values(7 * inputs));
        // A processor with no AVX2 has no kernel.
        let Some(mut layer) = Quantised::new(&weights, &bias) else { return };
        let (mut fastest, mut with_avx2) = (Vec::new(), Vec::new());
        layer.apply(&input, &mut fastest);
        layer.uses_vnni = false;
        layer.apply(&input, &mut with_avx2);
        assert_eq!(fastest, with_avx2);

        assert_eq!(fastest.len(), 7 * outputs);
        for (at, found) in fastest.iter().enumerate() {
            let (token, row) = (&input[at / outputs * inputs..][..inputs], &weights[at % outputs * inputs..][..inputs]);
            let exact = bias[at % outputs] + token.iter().zip(row).map(|(a, b)| a * b).sum::<f32>();
            assert!((found - exact).abs() < 0.1, "{found} is not {exact}");
        }
    }
}
