//! The bytes of an index, read and checked one block at a time.
//!
//! A file is [`MAGIC`], the version (4 bytes), the length of the body (8), the XXH3 hash of the checksums (8), the
//! checksums, and the body. Each checksum is the XXH3 hash of one block of the body. All numbers are little-endian.

use std::borrow::Cow;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Result};

const MAGIC: &[u8; 12] = b"sameas index";
const VERSION: u32 = 1;
const PREAMBLE_BYTES: usize = 32;
const BLOCK_BYTES: usize = 4096;
/// A read of more blocks than this is not kept in memory.
const MAX_CACHED_RUN: usize = 64;

pub(crate) trait Source: Read + Seek + Send {}
impl<T: Read + Seek + Send> Source for T {}

pub(super) enum Blocks {
    /// A body that was built in this process.
    Built(Vec<u8>),
    Stored(Stored),
}

pub(super) struct Stored {
    name: String,
    source: Mutex<Box<dyn Source>>,
    length: usize,
    checksums: Vec<u8>,
    cache: Vec<OnceLock<Vec<u8>>>,
}

pub(super) fn u32_at(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(bytes[at..].first_chunk().copied().unwrap_or_default())
}

pub(super) fn u64_at(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(bytes[at..].first_chunk().copied().unwrap_or_default())
}

fn broken(name: &str, how: &str) -> Error {
    Error::Input(format!("{name}: this index is {how}. Build it again from its graph"))
}

impl Blocks {
    /// Reads the preamble and the checksums, and none of the body.
    pub fn open(name: &str, mut source: Box<dyn Source>) -> Result<Self> {
        let mut preamble = Vec::new();
        source.by_ref().take(PREAMBLE_BYTES as u64).read_to_end(&mut preamble).map_err(Error::io(name))?;
        if !preamble.starts_with(MAGIC) {
            return Err(Error::Input(format!("{name}: this is no index of sameas")));
        }
        if preamble.len() < PREAMBLE_BYTES {
            return Err(broken(name, "cut off"));
        }
        let (version, length) = (u32_at(&preamble, 12), u64_at(&preamble, 16));
        if version != VERSION {
            return Err(Error::Input(format!(
                "{name}: this index has version {version}, and this release reads version {VERSION}"
            )));
        }
        let blocks = length.div_ceil(BLOCK_BYTES as u64);
        let expected = length.saturating_add(PREAMBLE_BYTES as u64 + 8 * blocks);
        match source.seek(SeekFrom::End(0)).map_err(Error::io(name))? {
            actual if actual < expected => {
                return Err(broken(name, &format!("cut off at {actual} of {expected} bytes")));
            }
            actual if actual > expected => return Err(broken(name, "damaged")),
            _ => {}
        }
        let checksums = read_at(&mut source, PREAMBLE_BYTES, 8 * blocks as usize).map_err(Error::io(name))?;
        if xxh3_64(&checksums) != u64_at(&preamble, 24) {
            return Err(broken(name, "damaged"));
        }
        let (source, cache) = (Mutex::new(source), vec![OnceLock::new(); blocks as usize]);
        Ok(Self::Stored(Stored { name: name.to_owned(), source, length: length as usize, checksums, cache }))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Built(body) => body.len(),
            Self::Stored(stored) => stored.length,
        }
    }

    pub fn damaged(&self) -> Error {
        broken(if let Self::Stored(stored) = self { &stored.name } else { "memory" }, "damaged")
    }

    pub fn read(&self, range: Range<usize>) -> Result<Cow<'_, [u8]>> {
        match self {
            _ if range.start > range.end || range.end > self.len() => Err(self.damaged()),
            _ if range.is_empty() => Ok(Cow::Borrowed(&[])),
            Self::Built(body) => Ok(body[range].into()),
            Self::Stored(stored) => stored.read(range),
        }
    }

    /// Checks every block.
    pub fn verify(&self) -> Result<()> {
        let Self::Stored(stored) = self else { return Ok(()) };
        let blocks = stored.cache.len();
        let mut runs = (0..blocks).step_by(MAX_CACHED_RUN);
        runs.try_for_each(|first| stored.fetch(first..blocks.min(first + MAX_CACHED_RUN)).map(drop))
    }
}

/// Writes a whole file.
pub(super) fn write(body: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let checksums: Vec<u8> = body.chunks(BLOCK_BYTES).flat_map(|block| xxh3_64(block).to_le_bytes()).collect();
    let (length, checksum) = ((body.len() as u64).to_le_bytes(), xxh3_64(&checksums).to_le_bytes());
    [MAGIC, &VERSION.to_le_bytes()[..], &length, &checksum, &checksums, body]
        .iter()
        .try_for_each(|part| out.write_all(part))
}

fn read_at(source: &mut dyn Source, start: usize, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    source.seek(SeekFrom::Start(start as u64))?;
    source.read_exact(&mut bytes).map(|()| bytes)
}

impl Stored {
    fn read(&self, range: Range<usize>) -> Result<Cow<'_, [u8]>> {
        let blocks = range.start / BLOCK_BYTES..range.end.div_ceil(BLOCK_BYTES);
        let within = range.start % BLOCK_BYTES..range.end - blocks.start * BLOCK_BYTES;
        let mut bytes = match blocks.len() {
            1 => return Ok(self.block(blocks.start)?[within].into()),
            ..=MAX_CACHED_RUN => blocks.map(|block| self.block(block)).collect::<Result<Vec<_>>>()?.concat(),
            _ => self.fetch(blocks)?,
        };
        bytes.truncate(within.end);
        bytes.drain(..within.start);
        Ok(bytes.into())
    }

    fn block(&self, block: usize) -> Result<&[u8]> {
        if let Some(bytes) = self.cache[block].get() {
            return Ok(bytes);
        }
        let bytes = self.fetch(block..block + 1)?;
        Ok(self.cache[block].get_or_init(|| bytes))
    }

    fn fetch(&self, blocks: Range<usize>) -> Result<Vec<u8>> {
        let (start, end) = (blocks.start * BLOCK_BYTES, self.length.min(blocks.end * BLOCK_BYTES));
        let mut source = self.source.lock().unwrap_or_else(PoisonError::into_inner);
        let bytes = read_at(&mut *source, PREAMBLE_BYTES + self.checksums.len() + start, end - start);
        drop(source);
        let bytes = match bytes {
            // The length was right when the file was opened.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                return Err(Error::Input(format!(
                    "{}: this index was replaced or cut while in use. Start again",
                    self.name
                )));
            }
            bytes => bytes.map_err(Error::io(&self.name))?,
        };
        let is_sound = |(bytes, block): (&[u8], usize)| xxh3_64(bytes) == u64_at(&self.checksums, 8 * block);
        if bytes.chunks(BLOCK_BYTES).zip(blocks).all(is_sound) {
            Ok(bytes)
        } else {
            Err(broken(&self.name, "damaged, or was replaced while in use"))
        }
    }
}
