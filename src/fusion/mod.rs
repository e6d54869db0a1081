//! Merges linked graphs into one graph, or one table.

mod conflicts;
mod fuse;
pub(crate) mod identities;
mod properties;
mod table;

pub use conflicts::Conflict;
pub use fuse::{FuseOptions, Fusion, fuse, fuse_all};
pub use identities::Cut;
