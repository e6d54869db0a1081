//! Dot products in 8-bit integers. `rten-gemm` has the kernels, for AVX2, AVX-512 VNNI and Arm.
//!
//! Each vector has a scale of its own, so a product does not depend on the batch that it is in.

use pulp::{Arch, Simd, WithSimd};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::NdTensorView;

/// AVX2 adds two products of a byte and a weight in 16 bits. With seven bits they fit, and all kernels agree.
const MAX_WEIGHT: f32 = 63.0;

thread_local! {
    /// Choosing it asks the processor for its features, which is slow in a virtual machine.
    static KERNEL: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

/// Vectors that are ready to be multiplied with many others.
pub(crate) struct Quantised {
    width: usize,
    weights: PackedBMatrix<i8>,
    /// For each vector, the scale of its weights, and their scaled sum.
    scales: Vec<f32>,
    sums: Vec<f32>,
}

/// Vectors as bytes, each with a scale of its own.
#[derive(Default)]
pub(crate) struct Bytes {
    bytes: Vec<u8>,
    /// A value is about `low + byte * step`.
    ranges: Vec<(f32, f32)>,
}

impl Bytes {
    pub fn of(vectors: &[f32], width: usize) -> Self {
        let mut bytes = Self::default();
        Arch::new().dispatch(ToBytes { vectors, width, out: &mut bytes });
        bytes
    }

    /// Makes these the `rows` of `all`.
    pub fn select(&mut self, all: &Self, rows: &[u32]) {
        let width = all.bytes.len() / all.ranges.len();
        self.bytes.clear();
        self.ranges.clear();
        for &row in rows {
            self.bytes.extend_from_slice(&all.bytes[row as usize * width..][..width]);
            self.ranges.push(all.ranges[row as usize]);
        }
    }
}

/// Space for the integers of a product.
#[cfg(feature = "encoder")]
#[derive(Default)]
pub(crate) struct Scratch {
    inputs: Bytes,
    sums: Vec<i32>,
}

impl Quantised {
    /// `vectors` lie one after another.
    pub fn new(vectors: &[f32], width: usize) -> Self {
        let (mut weights, mut scales, mut sums) = (vec![0; vectors.len()], Vec::new(), Vec::new());
        for (vector, weights) in vectors.chunks(width).zip(weights.chunks_mut(width)) {
            let largest = vector.iter().map(|value| value.abs().to_bits()).max().map_or(0.0, f32::from_bits);
            let scale = largest.max(1e-12) / MAX_WEIGHT;
            weights.iter_mut().zip(vector).for_each(|(weight, value)| *weight = rounded(value / scale).cast_signed());
            scales.push(scale);
            sums.push(scale * weights.iter().map(|&weight| i32::from(weight)).sum::<i32>() as f32);
        }
        let matrix = NdTensorView::from_data([scales.len(), width], &weights[..]);
        Self { width, weights: KERNEL.with(|kernel| kernel.prepack_b(matrix.transposed())), scales, sums }
    }

    /// Sets `products` to one row for each of the `inputs`, with its dot product with each of these vectors.
    pub fn multiply(&self, inputs: &Bytes, products: &mut Vec<f32>, sums: &mut Vec<i32>) {
        Arch::new().dispatch(Product { vectors: self, inputs, products, sums, finish: |_: &mut [f32]| {} });
    }

    /// The same for floats, and lets `finish` change each row while it is still in the cache.
    #[cfg(feature = "encoder")]
    pub fn multiply_then(
        &self,
        inputs: &[f32],
        products: &mut Vec<f32>,
        scratch: &mut Scratch,
        finish: impl Fn(&mut [f32]),
    ) {
        Arch::new().dispatch(ToBytes { vectors: inputs, width: self.width, out: &mut scratch.inputs });
        Arch::new().dispatch(Product {
            vectors: self,
            inputs: &scratch.inputs,
            products,
            sums: &mut scratch.sums,
            finish,
        });
    }
}

/// This and [`Product`] are compiled for each kind of SIMD that `pulp` can choose at run time.
struct ToBytes<'a> {
    vectors: &'a [f32],
    width: usize,
    out: &'a mut Bytes,
}

impl WithSimd for ToBytes<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { vectors, width, out: Bytes { bytes, ranges } } = self;
        bytes.resize(bytes.len().max(vectors.len()), 0);
        ranges.clear();
        for (vector, bytes) in vectors.chunks(width).zip(bytes.chunks_mut(width)) {
            let (low, high) = range(simd, vector);
            let step = ((high - low) / 255.0).max(1e-12);
            for (byte, value) in bytes.iter_mut().zip(vector) {
                *byte = rounded((value - low) * step.recip());
            }
            ranges.push((low, step));
        }
    }
}

struct Product<'a, F> {
    vectors: &'a Quantised,
    inputs: &'a Bytes,
    products: &'a mut Vec<f32>,
    sums: &'a mut Vec<i32>,
    finish: F,
}

impl<F: Fn(&mut [f32])> WithSimd for Product<'_, F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { vectors, inputs: Bytes { bytes, ranges }, products, sums, finish } = self;
        let (rows, width, count) = (ranges.len(), vectors.width, vectors.scales.len());
        sums.resize(sums.len().max(rows * count), 0);
        let (matrix, sums) =
            (NdTensorView::from_data([rows, width], &bytes[..rows * width]), &mut sums[..rows * count]);
        let (inputs, weights) = (GemmInputA::Unpacked(matrix), GemmInputB::Packed(&vectors.weights));
        KERNEL.with(|kernel| kernel.gemm(sums, inputs, weights, GemmOptions::default())).expect("the shapes agree");
        products.resize(rows * count, 0.0);
        for ((products, sums), &(low, step)) in products.chunks_mut(count).zip(sums.chunks(count)).zip(ranges) {
            let terms = sums.iter().zip(&vectors.scales).zip(&vectors.sums);
            for (product, ((&sum, scale), weight_sum)) in products.iter_mut().zip(terms) {
                *product = sum as f32 * scale * step + weight_sum * low;
            }
            finish(products);
        }
    }
}

/// The lowest and the highest of 0 and the values.
#[inline(always)]
fn range<S: Simd>(simd: S, values: &[f32]) -> (f32, f32) {
    let (mut lows, mut highs) = (simd.splat_f32s(0.0), simd.splat_f32s(0.0));
    let (registers, rest) = S::as_simd_f32s(values);
    for &register in registers {
        (lows, highs) = (simd.min_f32s(lows, register), simd.max_f32s(highs, register));
    }
    let (low, high) = (simd.reduce_min_f32s(lows), simd.reduce_max_f32s(highs));
    (rest.iter().fold(low, |low, &value| value.min(low)), rest.iter().fold(high, |high, &value| value.max(high)))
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
        quantised.multiply(&Bytes::of(&inputs, width), &mut together, &mut Vec::new());
        quantised.multiply(&Bytes::of(&inputs[..width], width), &mut alone, &mut Vec::new());
        assert_eq!(together[..count], alone);

        assert_eq!(together.len(), 7 * count);
        for (at, found) in together.iter().enumerate() {
            let exact =
                super::super::dot(&inputs[at / count * width..][..width], &vectors[at % count * width..][..width]);
            assert!((found - exact).abs() < 0.05, "{found} is not {exact}");
        }
    }
}
