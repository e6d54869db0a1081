//! How much does each signal count, here, with no labels?

mod first_links;
mod model;
pub(crate) mod regression;

pub(crate) use first_links::FirstLinks;
pub(crate) use model::{Group, Groups, Label, Model};

pub(crate) fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}
