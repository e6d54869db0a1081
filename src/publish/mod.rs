//! How do links get into a triple store, beside all else that its graph holds?

mod patch;
mod store;

pub use self::patch::Patch;
pub use self::store::{Protocol, Store};
