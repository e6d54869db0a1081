//! How common a word, a name or a value is in a whole graph.
//!
//! A shared value says more the fewer entities have it. That number is its document frequency. A job that holds both
//! graphs counts as it goes. A job that holds only an excerpt asks [`Statistics`], which an index file or the totals of
//! a Spark run provide.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The document frequencies of the graphs that a job sees only a part of.
pub(crate) trait Statistics: Send + Sync {
    /// How many entities of the whole left graph and of the whole right graph have this.
    ///
    /// It is 0 for a graph that the job holds in full, and may be 0 where only one or two entities have it.
    fn frequencies(&self, key: Key) -> [u32; 2];
}

/// A hash of something that entities have, such as a word. It does not depend on the graph.
pub(crate) type Key = u64;

/// What a [`Key`] stands for. Saved indexes hold these numbers.
#[derive(Clone, Copy)]
pub(crate) enum Counted {
    Word = 1,
    Trigram = 2,
    Code = 3,
    Value = 4,
    /// The entity's own IRI, or the IRI or the name of a neighbour.
    Mention = 5,
    NameOrAlias = 6,
    Name = 7,
    Path = 8,
    /// The first letters of a long word.
    Stem = 9,
    /// The IRI of a neighbour, whichever way the edge runs.
    Neighbour = 10,
}

impl Counted {
    pub fn key(self, text: impl AsRef<[u8]>) -> Key {
        extended(self as Key, text)
    }
}

/// The key of a word after another, or of a value on a path.
pub(crate) fn extended(key: Key, text: impl AsRef<[u8]>) -> Key {
    xxh3_64_with_seed(text.as_ref(), key)
}
