//! Which pairs are worth comparing?
//!
//! Each space of terms offers its best few partners per entity, in both directions.

mod packed;
mod postings;
mod scope;
mod sparse;
mod table;
pub(crate) mod terms;

pub(crate) use packed::{Entry, SparseVectors};
pub(crate) use scope::Scope;
pub(crate) use sparse::{Space, merge_terms};
pub(crate) use table::{Proposed, propose};
