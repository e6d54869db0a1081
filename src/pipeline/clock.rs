//! Reports stages as they begin, and adds up their time.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use crate::Progress;

pub(crate) struct Clock<'a> {
    pub progress: &'a dyn Progress,
    starts: Mutex<Vec<(&'static str, Instant)>>,
}

impl<'a> Clock<'a> {
    pub fn new(progress: &'a dyn Progress) -> Self {
        Self { progress, starts: Mutex::default() }
    }

    pub fn begin(&self, stage: &'static str) {
        self.progress.begin(stage, None);
        self.starts.lock().unwrap_or_else(PoisonError::into_inner).push((stage, Instant::now()));
    }

    /// The wall time of each stage, over all rounds.
    pub fn seconds(self) -> BTreeMap<String, f64> {
        let (mut seconds, mut end) = (BTreeMap::new(), Instant::now());
        for (stage, start) in self.starts.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().rev() {
            *seconds.entry(stage.to_owned()).or_default() += (std::mem::replace(&mut end, start) - start).as_secs_f64();
        }
        seconds
    }
}
