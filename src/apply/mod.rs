//! What are the links good for? One merged graph, and suggestions that need both.

#[cfg(feature = "training")]
mod attention;
mod conflicts;
#[cfg(feature = "training")]
mod factors;
mod fuse;
mod identities;
mod network;
mod properties;
mod recommend;
mod regression;
mod scorers;
mod table;

pub use conflicts::Conflict;
pub use fuse::{FuseOptions, Fusion, fuse, fuse_all};
pub use identities::Cut;
pub use recommend::{RecommendOptions, Recommender, Suggestion, Validation};
pub use scorers::Scorer;
