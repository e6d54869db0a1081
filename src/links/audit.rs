//! What a person found when they checked links that were drawn at random.

use serde::Serialize;

/// In the column `comment` of SSSOM, this marks a verdict on a link that was drawn at random.
pub(crate) const AUDIT_COMMENT: &str = "random audit";
/// Of a normal distribution, for 95%.
const Z: f64 = 1.96;

/// The precision of the links that no one had decided, as measured on a sample.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Audit {
    /// How many links were checked.
    pub checked: usize,
    /// How many of them were right.
    pub right: usize,
    /// The ends of Wilson's 95% interval for the share that is right.
    pub interval: [f64; 2],
}

impl Audit {
    /// `None` if nothing was checked.
    pub(crate) fn of(verdicts: impl Iterator<Item = bool>) -> Option<Self> {
        let (checked, right) =
            verdicts.fold((0, 0), |(checked, right), is_right| (checked + 1, right + usize::from(is_right)));
        (checked > 0).then(|| Self { checked, right, interval: wilson_interval(right, checked) })
    }
}

/// Wilson's 95% interval for a share. Of nothing, it is 0 to 1.
pub(crate) fn wilson_interval(part: usize, whole: usize) -> [f64; 2] {
    let (count, hits) = (whole as f64, part as f64);
    let (centre, spread) = (hits + Z * Z / 2.0, Z * (hits * (count - hits) / count.max(1.0) + Z * Z / 4.0).sqrt());
    [centre - spread, centre + spread].map(|end| (end / (count + Z * Z)).clamp(0.0, 1.0))
}

impl std::fmt::Display for Audit {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self { checked, right, .. }, [low, high]) = (self, self.interval.map(|end| 100.0 * end));
        write!(out, "In a random audit, {right} of {checked} links were right: a precision of {low:.0}% to {high:.0}%")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ends are where the observed share is 1.96 standard errors away.
    #[test]
    fn the_interval_is_wilsons() {
        for (right, checked) in [(81, 263), (3, 20), (49, 50)] {
            for end in Audit::of((0..checked).map(|at| at < right)).unwrap().interval {
                let error = (end * (1.0 - end) / f64::from(checked)).sqrt();
                assert!(((f64::from(right) / f64::from(checked) - end).abs() / error - 1.96).abs() < 1e-9);
            }
        }
    }
}
