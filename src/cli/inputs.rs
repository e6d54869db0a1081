//! What a command reads: its graphs, and the files beside them.

use super::linkset::Linkset;
use super::options::Matching;
use super::plan::Plan;
use super::reading::Reading;

/// What a command reads.
pub struct Inputs {
    pub plan: Plan,
    pub reading: Reading,
    /// Those beside the graphs.
    pub files: Vec<String>,
    pub linkset: Linkset,
}

impl Inputs {
    pub fn new(plan: Plan, reading: &Reading, matching: &Matching) -> Self {
        Self {
            plan,
            reading: reading.clone(),
            files: matching.files().cloned().collect(),
            linkset: matching.linkset.clone(),
        }
    }
}
