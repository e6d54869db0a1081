//! How long jobs report what they are doing.

/// Receives the stage that a job has reached. Every method does nothing by default.
pub trait Progress: Sync {
    /// A stage begins. `steps` is its length, where that is known.
    fn begin(&self, _stage: &str, _steps: Option<u64>) {}
    /// The current stage has done this many further steps.
    fn advance(&self, _steps: u64) {}
}

/// Reports nothing.
#[derive(Debug, Clone, Copy)]
pub struct Silent;

impl Progress for Silent {}
