//! Vectors on disk, by model and text.
//!
//! Each save is a new file that is named after its checksum, so runs can share the folder and a damaged file is
//! ignored. A file holds the vectors' length, then for each text its key and one byte per dimension.

use std::fs;
use std::path::PathBuf;

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::vectors::{Vectors, normalise};
use crate::{Staged, hex};

type Key = [u8; 16];

pub(super) struct Cache<'a> {
    folder: Option<PathBuf>,
    texts: Vec<(Key, &'a str)>,
    /// Empty for a text that has no vector yet.
    vectors: FxHashMap<Key, Vec<u8>>,
}

fn key(text: &str) -> Key {
    let digest = Sha256::digest(text);
    std::array::from_fn(|at| digest[at])
}

/// The folder for one kind of cached data, readable by its owner alone. `None` if there can be none.
pub(crate) fn folder(kind: &str, identity: &[u8]) -> Option<PathBuf> {
    let root = std::env::var_os("XDG_CACHE_HOME")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
        .or_else(dirs::cache_dir)?;
    let folder = root.join("sameas").join(kind).join(hex(&Sha256::digest(identity)[..12]));
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&folder).ok().map(|()| folder)
}

impl<'a> Cache<'a> {
    pub fn open(identity: &[u8], texts: &'a [String]) -> Self {
        let texts: Vec<(Key, &str)> = texts.iter().map(|text| (key(text), text.as_str())).collect();
        let mut cache = Self {
            folder: folder("embeddings", identity),
            vectors: texts.iter().map(|&(key, _)| (key, Vec::new())).collect(),
            texts,
        };
        for file in cache.folder.iter().flat_map(fs::read_dir).flatten().flatten().collect::<Vec<_>>() {
            if let Ok(bytes) = fs::read(file.path())
                && file.file_name() == *hex(&Sha256::digest(&bytes))
            {
                cache.take(&bytes);
            }
        }
        cache
    }

    fn take(&mut self, bytes: &[u8]) {
        let Some((width, records)) = bytes.split_first_chunk() else { return };
        for (key, vector) in records
            .chunks_exact(size_of::<Key>() + u32::from_le_bytes(*width) as usize)
            .filter_map(<[u8]>::split_first_chunk)
        {
            self.vectors.get_mut::<Key>(key).into_iter().for_each(|wanted| *wanted = vector.to_vec());
        }
    }

    pub fn distinct(&self) -> usize {
        self.vectors.len()
    }

    /// The distinct texts that have no vector, in sorted order.
    pub fn missing(&self) -> Vec<&'a str> {
        let mut missing: Vec<&str> =
            self.texts.iter().filter(|(key, _)| self.vectors[key].is_empty()).map(|&(_, text)| text).collect();
        missing.sort_unstable();
        missing.dedup();
        missing
    }

    /// Fresh vectors are rounded like stored ones, so that a rerun gives the same links.
    pub fn save(&mut self, texts: &[&str], vectors: &Vectors) {
        let mut bytes = (vectors.width as u32).to_le_bytes().to_vec();
        for (text, vector) in texts.iter().zip(vectors.values.chunks(vectors.width)) {
            let scale = 127.0 / vector.iter().fold(1e-12, |largest, value| value.abs().max(largest));
            bytes.extend(
                key(text).into_iter().chain(vector.iter().map(|value| ((value * scale).round() as i8).cast_unsigned())),
            );
        }
        self.take(&bytes);
        if let Some(folder) = &self.folder {
            // A cache that cannot be written only costs time.
            let _ = Staged::new(&folder.join(hex(&Sha256::digest(&bytes))), |out| out.write_all(&bytes))
                .and_then(Staged::commit);
        }
    }

    /// A unit vector for each text. `None` if their lengths differ.
    pub fn vectors(&self) -> Option<Vectors> {
        let width = self.vectors.values().next().map_or(0, Vec::len);
        self.vectors.values().all(|vector| vector.len() == width).then(|| {
            let mut vectors = Vectors::zeros(self.texts.len(), width);
            for ((key, _), row) in self.texts.iter().zip(vectors.values.chunks_mut(width.max(1))) {
                row.iter_mut().zip(&self.vectors[key]).for_each(|(value, byte)| *value = f32::from(byte.cast_signed()));
                normalise(row);
            }
            vectors
        })
    }
}
