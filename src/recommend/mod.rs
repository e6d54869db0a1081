//! Suggests collaborators from two linked graphs of people and their works.

#[cfg(feature = "training")]
mod attention;
#[cfg(feature = "training")]
mod factors;
mod network;
mod recommender;
mod regression;
mod scorers;

pub use recommender::{RecommendOptions, Recommender, Suggestion, Validation};
pub use scorers::Scorer;
