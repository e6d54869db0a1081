//! Numbers that need not be equal to agree.

use serde::{Deserialize, Serialize};

/// How far two numbers may differ, and still agree.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tolerance {
    /// By this much. For quantities it is in metres, kilograms and so on.
    Absolute(f32),
    /// By this share of the larger.
    Relative(f32),
}

impl Tolerance {
    pub(crate) fn admits(self, [a, b]: [f32; 2]) -> bool {
        let larger = a.abs().max(b.abs());
        let allowed = match self {
            Self::Absolute(amount) => amount,
            Self::Relative(share) => share * larger,
        };
        // 1.1 and 1.0 are within 0.1, whatever rounding makes of them.
        (a - b).abs() <= allowed + larger * f32::EPSILON
    }
}
