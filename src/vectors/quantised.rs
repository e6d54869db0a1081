//! Dot products in 8-bit integers. `rten-gemm` has the kernels, for AVX2, AVX-512 VNNI and Arm.
//!
//! Each vector has a scale of its own, so a product does not depend on the batch that it is in.

use pulp::{Arch, Simd, WithSimd};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::NdTensorView;

/// AVX2 adds two products of a byte and a weight in 16 bits. With seven bits they fit, and all kernels agree.
const MAX_WEIGHT: f32 = 63.0;
const LANES: usize = 16;

type Kernel = GemmExecutor<u8, i8, i32>;

/// Vectors that are ready to be multiplied with many others.
pub(crate) struct Quantised {
    width: usize,
    weights: PackedBMatrix<i8>,
    /// For each vector, the scale of its weights, and their scaled sum.
    scales: Vec<f32>,
    sums: Vec<f32>,
}

/// Space for the integers of a product.
#[derive(Default)]
pub(crate) struct Scratch {
    bytes: Vec<u8>,
    sums: Vec<i32>,
}

impl Quantised {
    /// `vectors` lie one after another.
    pub fn new(vectors: &[f32], width: usize) -> Self {
        let (mut weights, mut scales, mut sums) = (Vec::with_capacity(vectors.len()), Vec::new(), Vec::new());
        for vector in vectors.chunks(width) {
            let (low, high) = range(vector);
            let (scale, start) = (high.max(-low).max(1e-12) / MAX_WEIGHT, weights.len());
            weights.extend(vector.iter().map(|value| rounded(value / scale).cast_signed()));
            scales.push(scale);
            sums.push(scale * weights[start..].iter().map(|&weight| i32::from(weight)).sum::<i32>() as f32);
        }
        let matrix = NdTensorView::from_data([scales.len(), width], &weights[..]);
        Self { width, weights: Kernel::new().prepack_b(matrix.transposed()), scales, sums }
    }

    /// Sets `products` to one row for each of the `inputs`, with its dot product with each of these vectors.
    pub fn multiply(&self, inputs: &[f32], products: &mut Vec<f32>, scratch: &mut Scratch) {
        self.multiply_then(inputs, products, scratch, |_| {});
    }

    /// The same, and lets `finish` change each row while it is still in the cache.
    pub fn multiply_then(
        &self,
        inputs: &[f32],
        products: &mut Vec<f32>,
        scratch: &mut Scratch,
        finish: impl Fn(&mut [f32]),
    ) {
        Arch::new().dispatch(Product { vectors: self, inputs, products, scratch, finish });
    }
}

/// The conversions around a product, compiled for each kind of SIMD that `pulp` can choose at run time.
struct Product<'a, F> {
    vectors: &'a Quantised,
    inputs: &'a [f32],
    products: &'a mut Vec<f32>,
    scratch: &'a mut Scratch,
    finish: F,
}

impl<F: Fn(&mut [f32])> WithSimd for Product<'_, F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { vectors, inputs, products, scratch: Scratch { bytes, sums }, finish } = self;
        let (width, count) = (vectors.width, vectors.scales.len());
        let rows = inputs.len() / width;
        bytes.resize(bytes.len().max(inputs.len()), 0);
        let bytes = &mut bytes[..inputs.len()];
        let mut ranges = Vec::with_capacity(rows);
        for (input, bytes) in inputs.chunks(width).zip(bytes.chunks_mut(width)) {
            // A value is about `low + byte * step`.
            let (low, high) = range(input);
            let step = ((high - low) / 255.0).max(1e-12);
            for (byte, value) in bytes.iter_mut().zip(input) {
                *byte = rounded((value - low) * step.recip());
            }
            ranges.push((low, step));
        }
        sums.resize(sums.len().max(rows * count), 0);
        let (matrix, sums) = (NdTensorView::from_data([rows, width], &bytes[..]), &mut sums[..rows * count]);
        Kernel::new()
            .gemm(sums, GemmInputA::Unpacked(matrix), GemmInputB::Packed(&vectors.weights), GemmOptions::default())
            .expect("the shapes agree");
        products.resize(rows * count, 0.0);
        for ((products, sums), (low, step)) in products.chunks_mut(count).zip(sums.chunks(count)).zip(ranges) {
            let (sums, scales, weight_sums) = (&sums[..count], &vectors.scales[..count], &vectors.sums[..count]);
            for (at, product) in products[..count].iter_mut().enumerate() {
                *product = sums[at] as f32 * scales[at] * step + weight_sums[at] * low;
            }
            finish(products);
        }
    }
}

/// The lowest and the highest of 0 and the values.
#[inline(always)]
fn range(values: &[f32]) -> (f32, f32) {
    let (mut lows, mut highs) = ([0.0; LANES], [0.0; LANES]);
    let (chunks, rest) = values.as_chunks::<LANES>();
    for chunk in chunks {
        for lane in 0..LANES {
            lows[lane] = if chunk[lane] < lows[lane] { chunk[lane] } else { lows[lane] };
            highs[lane] = if chunk[lane] > highs[lane] { chunk[lane] } else { highs[lane] };
        }
    }
    (lows.iter().chain(rest).fold(0.0, |a, &b| b.min(a)), highs.iter().chain(rest).fold(0.0, |a, &b| b.max(a)))
}

/// The low byte of the nearest integer. Adding 1.5 × 2²³ leaves that integer in the last bits, with no branch.
#[inline(always)]
fn rounded(value: f32) -> u8 {
    (value + 12_582_912.0).to_bits() as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_is_nearly_exact_and_does_not_depend_on_its_batch() {
        let (mut random, width, count) = (fastrand::Rng::with_seed(1), 99, 130);
        let mut values = |count: usize| Vec::from_iter((0..count).map(|_| random.f32() - 0.5));
        let (vectors, inputs) = (values(width * count), values(7 * width));
        let (quantised, mut together, mut alone) = (Quantised::new(&vectors, width), Vec::new(), Vec::new());
        quantised.multiply(&inputs, &mut together, &mut Scratch::default());
        quantised.multiply(&inputs[..width], &mut alone, &mut Scratch::default());
        assert_eq!(together[..count], alone);

        assert_eq!(together.len(), 7 * count);
        for (at, found) in together.iter().enumerate() {
            let exact =
                super::super::dot(&inputs[at / count * width..][..width], &vectors[at % count * width..][..width]);
            assert!((found - exact).abs() < 0.05, "{found} is not {exact}");
        }
    }
}
