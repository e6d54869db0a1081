//! The inverted index: for each key, how many entities have it, and which.

use std::borrow::Cow;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::blocks::{Blocks, u32_at, u64_at};
use super::lists::Lists;
use crate::Result;
use crate::search::Entry;
use crate::statistics::Key;
use crate::store::Rows;

/// A key with a higher document frequency than this is too common to search by, and is only counted.
const MAX_POSTINGS: usize = 50_000;
const KEYS_PER_BUCKET: usize = 8;
/// A key (8 bytes), its document frequency (4), and the offset of its postings in the body (8).
const RECORD_BYTES: usize = 20;
const NO_POSTINGS: u64 = u64::MAX;
/// An entity (4 bytes), and its weight in 255ths.
const POSTING_BYTES: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Record {
    key: Key,
    pub doc_freq: u32,
    offset: u64,
}

/// A hash table of records.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct KeyTable(Lists);

pub(super) struct KeyTableWriter<'a> {
    body: &'a mut Vec<u8>,
    records: Vec<Record>,
}

/// Buckets follow the order of the keys.
fn bucket(key: Key, buckets: u32) -> u32 {
    (((key >> 32) * u64::from(buckets)) >> 32) as u32
}

impl<'a> KeyTableWriter<'a> {
    pub fn new(body: &'a mut Vec<u8>) -> Self {
        Self { body, records: Vec::new() }
    }

    /// `doc_freq` has a row for each of the `keys`, with entities and their weights from 0 to 1.
    pub fn add_postings(&mut self, keys: &[Key], doc_freq: &Rows<Entry>) {
        for (&key, doc_freq) in keys.iter().zip(doc_freq.iter()).filter(|(_, doc_freq)| !doc_freq.is_empty()) {
            let is_listed = doc_freq.len() <= MAX_POSTINGS;
            let offset = if is_listed { self.body.len() as u64 } else { NO_POSTINGS };
            self.records.push(Record { key, doc_freq: doc_freq.len() as u32, offset });
            for &(entity, weight) in doc_freq.iter().filter(|_| is_listed) {
                self.body.extend(entity.to_le_bytes());
                self.body.push((weight * 255.0).ceil() as u8);
            }
        }
    }

    /// `keys` has one entry for each entity that has it. A key with only one is left out.
    pub fn add_counts(&mut self, mut keys: Vec<Key>) {
        keys.par_sort_unstable();
        let repeated = keys.chunk_by(|a, b| a == b).filter(|run| run.len() > 1);
        self.records.extend(repeated.map(|run| Record {
            key: run[0],
            doc_freq: run.len() as u32,
            offset: NO_POSTINGS,
        }));
    }

    pub fn finish(mut self) -> KeyTable {
        self.records.par_sort_unstable_by_key(|record| (record.key, record.offset));
        let buckets = (self.records.len() / KEYS_PER_BUCKET + 1) as u32;
        let mut records = self.records.iter().peekable();
        KeyTable(Lists::append(self.body, 0..buckets, |number, body| {
            while let Some(record) = records.next_if(|record| bucket(record.key, buckets) == number) {
                body.extend(record.key.to_le_bytes());
                body.extend(record.doc_freq.to_le_bytes());
                body.extend(record.offset.to_le_bytes());
            }
        }))
    }
}

impl KeyTable {
    pub fn find(self, blocks: &Blocks, key: Key) -> Result<Option<Record>> {
        let records = self.0.get(blocks, bucket(key, self.0.count))?;
        let found = records.chunks_exact(RECORD_BYTES).find(|record| u64_at(record, 0) == key);
        Ok(found.map(|record| Record { key, doc_freq: u32_at(record, 8), offset: u64_at(record, 12) }))
    }
}

/// The entities that have a key, in ascending order, and how many of them have been read.
pub(super) struct Postings<'a> {
    bytes: Cow<'a, [u8]>,
    read: usize,
}

impl Record {
    /// Empty for a key that is only counted.
    pub fn postings(self, blocks: &Blocks) -> Result<Postings<'_>> {
        let (start, length) = (self.offset as usize, POSTING_BYTES * self.doc_freq as usize);
        let bytes = blocks.read(if self.offset == NO_POSTINGS { 0..0 } else { start..start.saturating_add(length) })?;
        Ok(Postings { bytes, read: 0 })
    }
}

impl Postings<'_> {
    fn first(&self) -> Option<Entry> {
        let &[a, b, c, d, weight] = self.bytes.as_chunks::<POSTING_BYTES>().0.get(self.read)?;
        Some((u32::from_le_bytes([a, b, c, d]), f32::from(weight) * (1.0 / 255.0)))
    }

    /// The next entity.
    pub fn peek(&self) -> Option<u32> {
        self.first().map(|entry| entry.0)
    }

    /// Takes the next entity and its weight, if it is one of the `count` from `start` on.
    pub fn next_within(&mut self, start: u32, count: u32) -> Option<Entry> {
        self.first()
            .filter(|entry| entry.0.checked_sub(start).is_some_and(|place| place < count))
            .inspect(|_| self.read += 1)
    }
}
