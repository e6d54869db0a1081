//! The steps of a transformer layer between its matrix products, in SIMD.
//!
//! They are inlined into the forward pass, and so compiled for each kind of SIMD that `pulp` can choose at run time.

use pulp::Simd;

use super::recipe::{LANES, MAX_TOKENS};

/// The offset from one token to another is counted from [`MAX_TOKENS`], so that none is negative.
pub(super) const OFFSETS: usize = 2 * MAX_TOKENS;

/// A whole number of registers on any processor.
pub(super) type Lanes = [f32; LANES];

/// The weights of a layer normalisation.
pub(super) struct Norm {
    pub scale: Vec<f32>,
    pub shift: Vec<f32>,
}

/// Adds `values` times `weight` to the `sums`.
#[inline(always)]
fn add_scaled<S: Simd>(simd: S, sums: &mut [f32], values: &[f32], weight: f32) {
    for (sum, &value) in S::as_mut_simd_f32s(sums).0.iter_mut().zip(S::as_simd_f32s(values).0) {
        *sum = simd.mul_add_e_f32s(simd.splat_f32s(weight), value, *sum);
    }
}

/// Folds a whole number of [`Lanes`] into one register.
#[inline(always)]
fn fold<S: Simd>(simd: S, values: &[f32], first: f32, step: impl Fn(S::f32s, S::f32s) -> S::f32s) -> S::f32s {
    let mut folded = simd.splat_f32s(first);
    for &value in S::as_simd_f32s(values).0 {
        folded = step(folded, value);
    }
    folded
}

#[inline(always)]
fn sum<S: Simd>(simd: S, values: &[f32]) -> f32 {
    simd.reduce_sum_f32s(fold(
        simd,
        values,
        0.0,
        #[inline(always)]
        |sum, value| simd.add_f32s(sum, value),
    ))
}

#[inline(always)]
pub(super) fn add_and_normalise<S: Simd>(simd: S, state: &mut [f32], update: &[f32], norm: &Norm, epsilon: f32) {
    let width = norm.scale.len();
    for (row, update) in state.chunks_mut(width).zip(update.chunks(width)) {
        add_scaled(simd, row, update, 1.0);
        let mean = sum(simd, row) / width as f32;
        let squares = fold(
            simd,
            row,
            0.0,
            #[inline(always)]
            |sum, value| {
                let deviation = simd.sub_f32s(value, simd.splat_f32s(mean));
                simd.mul_add_e_f32s(deviation, deviation, sum)
            },
        );
        let factor = (simd.reduce_sum_f32s(squares) / width as f32 + epsilon).sqrt().recip();
        for ((value, scale), shift) in row.iter_mut().zip(&norm.scale).zip(&norm.shift) {
            *value = (*value - mean) * factor * scale + shift;
        }
    }
}

/// Self-attention within one text. Each row of `projected` is a token's query, key and value.
///
/// `keys` is space for the keys with one token in each lane, so that a query meets 16 of them at once.
#[inline(always)]
pub(super) fn attend<S: Simd>(
    simd: S,
    projected: &[f32],
    mixed: &mut [f32],
    keys: &mut Vec<Lanes>,
    width: usize,
    offset_biases: &[[f32; OFFSETS]],
) {
    let (size, tokens) = (width / offset_biases.len(), mixed.len() / width);
    let (scale, groups) = ((size as f32).sqrt().recip(), tokens.div_ceil(LANES));
    keys.resize(keys.len().max(groups * width), [0.0; LANES]);
    for (token, row) in projected.chunks(3 * width).enumerate() {
        for (lanes, key) in keys[token / LANES * width..].iter_mut().zip(&row[width..2 * width]) {
            lanes[token % LANES] = *key;
        }
    }
    // The lanes past the last token get no weight.
    let mut masks = [f32::MIN; MAX_TOKENS];
    masks[..tokens].fill(0.0);
    let mut weights = [[0.0; LANES]; MAX_TOKENS / LANES];
    for (head, biases) in offset_biases.iter().enumerate() {
        let part = |token: usize, which: usize| &projected[(3 * token + which) * width + head * size..][..size];
        for own in 0..tokens {
            for (group, scores) in weights[..groups].iter_mut().enumerate() {
                let products = weighted_sum(simd, part(own, 0), &keys[group * width + head * size..][..size]);
                *scores = masks.as_chunks().0[group];
                add_scaled(simd, scores, &biases[MAX_TOKENS - own + group * LANES..][..LANES], 1.0);
                add_scaled(simd, scores, &products, scale);
            }
            let weights = weights[..groups].as_flattened_mut();
            let share = exponentiate(simd, weights).recip();
            for (chunk, out) in
                mixed[own * width + head * size..][..size].as_chunks_mut::<LANES>().0.iter_mut().enumerate()
            {
                let mut sums = [0.0; LANES];
                let values = projected[2 * width + head * size + chunk * LANES..].chunks(3 * width);
                for (weight, values) in weights.iter().zip(values) {
                    add_scaled(simd, &mut sums, &values[..LANES], *weight);
                }
                *out = [0.0; LANES];
                add_scaled(simd, out, &sums, share);
            }
        }
    }
}

/// The sum of `rows`, each times its weight. Their number is even.
#[inline(always)]
fn weighted_sum<S: Simd>(simd: S, weights: &[f32], rows: &[Lanes]) -> Lanes {
    // Two sums, so that one need not wait for the other.
    let (mut even, mut odd) = ([0.0; LANES], [0.0; LANES]);
    for (weights, rows) in weights.as_chunks::<2>().0.iter().zip(rows.as_chunks::<2>().0) {
        add_scaled(simd, &mut even, &rows[0], weights[0]);
        add_scaled(simd, &mut odd, &rows[1], weights[1]);
    }
    add_scaled(simd, &mut even, &odd, 1.0);
    even
}

/// A softmax, but for the division. Gives the total to divide by.
#[inline(always)]
fn exponentiate<S: Simd>(simd: S, scores: &mut [f32]) -> f32 {
    let largest = simd.reduce_max_f32s(fold(
        simd,
        scores,
        f32::MIN,
        #[inline(always)]
        |a, b| simd.max_f32s(a, b),
    ));
    for lanes in S::as_mut_simd_f32s(scores).0 {
        *lanes = exp_of_negative(simd, simd.sub_f32s(*lanes, simd.splat_f32s(largest)));
    }
    sum(simd, scores)
}

/// Within a millionth of e to the power of `x`, which is at most 0.
#[inline(always)]
fn exp_of_negative<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    /// Adding it leaves the nearest integer in a float's last bits.
    const ROUNDING: f32 = 12_582_912.0;
    const SERIES: [f32; 7] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let power = simd.mul_f32s(simd.max_f32s(x, simd.splat_f32s(-40.0)), simd.splat_f32s(std::f32::consts::LOG2_E));
    let whole = simd.add_f32s(power, simd.splat_f32s(ROUNDING));
    let rest = simd.sub_f32s(power, simd.sub_f32s(whole, simd.splat_f32s(ROUNDING)));
    let rest = simd.mul_f32s(rest, simd.splat_f32s(std::f32::consts::LN_2));
    let mut of_rest = simd.splat_f32s(0.0);
    for coefficient in SERIES {
        of_rest = simd.mul_add_e_f32s(of_rest, rest, simd.splat_f32s(coefficient));
    }
    let exponent = simd.wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(whole), simd.splat_u32s(23));
    simd.transmute_f32s_u32s(simd.add_u32s(simd.transmute_u32s_f32s(of_rest), exponent))
}

/// With the error function by Abramowitz and Stegun's formula 7.1.28, which needs no exponential.
#[inline(always)]
pub(super) fn gelu(x: f32) -> f32 {
    let z = x.abs() * std::f32::consts::FRAC_1_SQRT_2;
    let base = 1.0
        + z * (0.070_523_08
            + z * (0.042_282_01
                + z * (0.009_270_527 + z * (0.000_152_014_3 + z * (0.000_276_567_2 + z * 0.000_043_063_8)))));
    let fourth = (base * base) * (base * base);
    let complement = 1.0 / ((fourth * fourth) * (fourth * fourth));
    0.5 * (x + x.abs() * (1.0 - complement))
}
