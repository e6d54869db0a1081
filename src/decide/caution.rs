//! From the model's probability to a confidence.
//!
//! A model that was fitted to its own decisions is too sure of them, and the more so the harder the data. So a link's
//! lead over one half is cut by the mean doubt of the links of its class pair.

use rustc_hash::FxHashMap;

use crate::describe::Kind;

#[derive(Default)]
pub(crate) struct Caution {
    /// The summed doubt, and the number of links.
    doubts: FxHashMap<[Kind; 2], (f32, f32)>,
}

impl Caution {
    pub fn new(links: impl Iterator<Item = ([Kind; 2], f32)>) -> Self {
        let mut caution = Self::default();
        for (kinds, probability) in links.filter(|link| link.1 > 0.5) {
            let (doubt, count) = caution.doubts.entry(kinds).or_default();
            (*doubt, *count) = (*doubt + 1.0 - probability, *count + 1.0);
        }
        caution
    }

    pub fn confidence(&self, kinds: [Kind; 2], probability: f32) -> f32 {
        let doubt = self.doubts.get(&kinds).map_or(0.0, |(doubt, count)| doubt / count);
        probability - doubt * (probability - 0.5).max(0.0)
    }
}
