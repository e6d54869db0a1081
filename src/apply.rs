//! What links are good for: one merged graph, and suggestions that need both graphs.

pub use crate::fusion::{Conflict, Cut, FuseOptions, Fusion, fuse, fuse_all};
pub use crate::recommend::{RecommendOptions, Recommender, Scorer, Suggestion, Validation};
