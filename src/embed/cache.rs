//! Vectors on disk, by model and text.
//!
//! Each save is a new file that is named after its checksum, so runs can share the folder and a damaged file is
//! ignored. A file holds the number of its texts, their keys, and then their vectors with one byte per dimension.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::vectors::{Vectors, normalise};
use crate::{Staged, hex};

/// A new layout gets new folders, and the old files are pruned in time.
const LAYOUT: &[u8] = b"keys first";
/// For all models together. It holds about 2.7 million vectors of the default one.
const MAX_BYTES: u64 = 1 << 30;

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

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Deletes the files below `root` that were used longest ago, until the others fit in `max_bytes`.
fn prune(root: &Path, max_bytes: u64) {
    let described = |path: PathBuf| {
        let metadata = path.metadata().ok()?;
        Some((Reverse(metadata.modified().ok()?), metadata.len(), path))
    };
    let mut files: Vec<_> = entries(root).flat_map(|model| entries(&model)).filter_map(described).collect();
    files.sort_unstable();
    let mut total = 0;
    for (_, bytes, path) in files {
        total += bytes;
        if total > max_bytes {
            // Another run may have deleted it already.
            let _ = fs::remove_file(path);
        }
    }
}

impl<'a> Cache<'a> {
    pub fn open(identity: &[u8], texts: &'a [String]) -> Self {
        let texts: Vec<(Key, &str)> = texts.iter().map(|text| (key(text), text.as_str())).collect();
        let mut cache = Self {
            folder: folder("embeddings", &[LAYOUT, identity].concat()),
            vectors: texts.iter().map(|&(key, _)| (key, Vec::new())).collect(),
            texts,
        };
        for path in cache.folder.as_deref().map(entries).into_iter().flatten() {
            // A file that cannot be read only costs time.
            let _ = cache.read(&path);
        }
        cache
    }

    /// Reads a file's keys, and the rest only if one of them is wanted.
    fn read(&mut self, path: &Path) -> io::Result<()> {
        let (mut file, mut count) = (File::open(path)?, [0; 4]);
        file.read_exact(&mut count)?;
        let mut bytes = count.to_vec();
        (&mut file).take(u64::from(u32::from_le_bytes(count)) * size_of::<Key>() as u64).read_to_end(&mut bytes)?;
        let is_wanted = |key: &Key| self.vectors.get(key).is_some_and(Vec::is_empty);
        if bytes[count.len()..].as_chunks().0.iter().any(is_wanted) {
            file.read_to_end(&mut bytes)?;
            if path.ends_with(hex(&Sha256::digest(&bytes))) {
                self.take(&bytes);
                file.set_modified(SystemTime::now())?;
            }
        }
        Ok(())
    }

    fn take(&mut self, bytes: &[u8]) {
        let Some((count, rest)) = bytes.split_first_chunk() else { return };
        let count = u32::from_le_bytes(*count) as usize;
        let Some((keys, vectors)) = rest.split_at_checked(count * size_of::<Key>()) else { return };
        let width = (vectors.len() / count.max(1)).max(1);
        for (key, vector) in keys.as_chunks().0.iter().zip(vectors.chunks(width)) {
            self.vectors.get_mut::<Key>(key).into_iter().for_each(|wanted| *wanted = vector.to_vec());
        }
    }

    /// Keeps the cache within its size.
    pub fn prune(&self) {
        if let Some(root) = self.folder.as_deref().and_then(Path::parent) {
            prune(root, MAX_BYTES);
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
        let mut bytes = (texts.len() as u32).to_le_bytes().to_vec();
        bytes.extend(texts.iter().flat_map(|text| key(text)));
        for vector in vectors.values.chunks(vectors.width) {
            let scale = 127.0 / vector.iter().fold(1e-12, |largest, value| value.abs().max(largest));
            bytes.extend(vector.iter().map(|value| ((value * scale).round() as i8).cast_unsigned()));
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

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn pruning_keeps_the_files_that_were_used_last() -> io::Result<()> {
        let root = tempfile::tempdir()?;
        let paths = ["one/old", "two/recent", "two/older", "one/new"].map(|name| root.path().join(name));
        for (path, days_ago) in paths.iter().zip([20, 2, 30, 1]) {
            fs::create_dir_all(path.parent().unwrap())?;
            fs::write(path, [0; 100])?;
            File::open(path)?.set_modified(SystemTime::now() - Duration::from_hours(24 * days_ago))?;
        }
        prune(root.path(), 250);
        assert_eq!(paths.map(|path| path.exists()), [false, true, false, true]);
        Ok(())
    }
}
