//! A file of a model's weights, in 32 or 16 bits.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::Metadata;

use super::recipe::failed;
use crate::Result;

pub(super) struct Weights {
    path: PathBuf,
    /// It is read piece by piece. Were it mapped, a few scattered tokens would pull hundreds of megabytes into memory.
    file: Mutex<File>,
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
        let read_header = || -> io::Result<_> {
            let (mut file, mut length) = (File::open(path)?, [0; size_of::<u64>()]);
            file.read_exact(&mut length)?;
            let header_bytes = u64::from_le_bytes(length);
            let metadata: Metadata = serde_json::from_reader(io::BufReader::new((&file).take(header_bytes)))?;
            let data_start = size_of::<u64>() + header_bytes as usize;
            if file.metadata()?.len() != (data_start + metadata.data_len()) as u64 {
                return Err(io::Error::other("it is not as long as its header says"));
            }
            Ok(Self { path: path.to_owned(), file: Mutex::new(file), data_start, metadata })
        };
        read_header().map_err(failed(path))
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
    pub fn extend(&self, out: &mut Vec<f32>, tensor: Tensor, first: usize, count: usize) -> Result<()> {
        let size = if tensor.dtype == Dtype::F32 { 4 } else { 2 };
        let (mut bytes, mut file) = (vec![0; size * count], self.file.lock().unwrap_or_else(PoisonError::into_inner));
        let start = SeekFrom::Start((tensor.start + size * first) as u64);
        file.seek(start).and_then(|_| file.read_exact(&mut bytes)).map_err(failed(&self.path))?;
        drop(file);
        match tensor.dtype {
            Dtype::F32 => out.extend(bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes))),
            Dtype::F16 => out.extend(bytes.as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes).to_f32())),
            _ => out.extend(bytes.as_chunks().0.iter().map(|&bytes| bf16::from_le_bytes(bytes).to_f32())),
        }
        Ok(())
    }

    pub fn read(&self, name: &str, length: usize) -> Result<Vec<f32>> {
        let mut numbers = Vec::new();
        self.extend(&mut numbers, self.find(name, length)?, 0, length)?;
        Ok(numbers)
    }
}
