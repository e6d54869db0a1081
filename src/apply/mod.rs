//! What are the links good for? One merged graph, and suggestions that need both.

mod conflicts;
mod fuse;
mod network;
mod recommend;
mod regression;
mod scorers;

pub use conflicts::Conflict;
pub use fuse::{Cut, FuseOptions, Fusion, fuse};
pub use recommend::{RecommendOptions, Recommender, Suggestion, Validation};
pub use scorers::Scorer;
