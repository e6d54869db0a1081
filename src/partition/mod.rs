//! The steps of linking graphs that are too large for one machine. Each works on a part, and the caller moves the data.
//!
//! 1. [`terms`] splits N-Triples, and an [`Anatomy`] flattens nested ones. They are then gathered into a description of each entity.
//! 2. [`Chunk::counts`] counts words and values, to be summed into [`Totals`].
//! 3. [`Chunk::blocking_keys`] gives the keys under which entities meet their candidates.
//! 4. [`Partition::fit`] learns a matcher from some left entities with their candidates, and [`Partition::score`] uses it.
//! 5. [`resolve`] weighs the scored pairs of whole components against their rivals.
//!
//! Steps 4 and 5 repeat, with each round's links as evidence. The left graph is the one with fewer entities.

mod blocking;
mod chunk;
mod descriptions;
mod flattening;
mod scoring;
mod totals;

pub use blocking::{BlockingKeys, MAX_BLOCK};
pub use chunk::{Chunk, Counts};
pub use descriptions::{Described, terms};
pub use flattening::Anatomy;
pub use scoring::{Fitted, Partition, ScoredPair, Weighed, resolve, threshold};
pub use totals::{Shape, Totals};
