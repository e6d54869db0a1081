//! A file of a model's weights, in 32 or 16 bits.

use std::fs::File;
use std::path::{Path, PathBuf};

use half::{bf16, f16};
use memmap2::Mmap;
use safetensors::tensor::Metadata;
use safetensors::{Dtype, SafeTensors};

use super::recipe::failed;
use crate::Result;

pub(super) struct Weights {
    path: PathBuf,
    /// It stays on disk but for the parts that are read.
    file: Mmap,
    data_start: usize,
    metadata: Metadata,
}

/// Where a tensor's numbers are in its file.
#[derive(Clone, Copy)]
pub(super) struct Tensor {
    start: usize,
    dtype: Dtype,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(failed(path))?;
        // SAFETY: model files are replaced by renaming, and never changed in place.
        #[allow(unsafe_code)]
        let file = unsafe { Mmap::map(&file) }.map_err(failed(path))?;
        let (header_bytes, metadata) = SafeTensors::read_metadata(&file).map_err(failed(path))?;
        Ok(Self { path: path.to_owned(), file, data_start: size_of::<u64>() + header_bytes, metadata })
    }

    /// The tensor with this name and this many numbers. Early checkpoints call a norm's parts gamma and beta.
    pub fn find(&self, name: &str, length: usize) -> Result<Tensor> {
        let early = name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta");
        let names = [
            name.to_owned(),
            format!("bert.{name}"),
            format!("roberta.{name}"),
            format!("mpnet.{name}"),
            format!("bert.{early}"),
            early,
        ];
        let info = names.iter().find_map(|name| self.metadata.info(name)).filter(|info| {
            matches!(info.dtype, Dtype::F32 | Dtype::F16 | Dtype::BF16)
                && info.shape.iter().product::<usize>() == length
        });
        let info = info.ok_or_else(|| failed(&self.path)(format!("it has no {name} of {length} floats")))?;
        Ok(Tensor { start: self.data_start + info.data_offsets.0, dtype: info.dtype })
    }

    /// Appends `count` numbers of a tensor, from its number `first`.
    pub fn extend(&self, out: &mut Vec<f32>, tensor: Tensor, first: usize, count: usize) {
        let size = if tensor.dtype == Dtype::F32 { 4 } else { 2 };
        let bytes = &self.file[tensor.start + size * first..][..size * count];
        match tensor.dtype {
            Dtype::F32 => out.extend(bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes))),
            Dtype::F16 => out.extend(bytes.as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes).to_f32())),
            _ => out.extend(bytes.as_chunks().0.iter().map(|&bytes| bf16::from_le_bytes(bytes).to_f32())),
        }
    }

    pub fn read(&self, name: &str, length: usize) -> Result<Vec<f32>> {
        let mut numbers = Vec::new();
        self.extend(&mut numbers, self.find(name, length)?, 0, length);
        Ok(numbers)
    }
}
