//! What lies behind an outcome, for explanations.

use crate::records::Pair;
use crate::signal::Signal;

/// What a field's outcome came from.
#[derive(Debug, Clone)]
pub(crate) struct Detail {
    pub signal: Signal,
    /// The property and the value on each side, in the data's own words.
    pub sides: [(String, String); 2],
    /// The comparison level, in words.
    pub level: String,
    pub is_conflict: bool,
    /// The paths of those properties.
    pub paths: Option<[u32; 2]>,
    /// For neighbours, the two that are shown, and how many more are linked.
    pub neighbours: Option<(Pair, usize)>,
}
