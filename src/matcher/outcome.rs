//! What comparing two entities in one field gave.

use super::levels::MAX_LEVELS;

/// A comparison level, and how common the shared value is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Outcome {
    /// In steps of a fraction of a level. A graded scale falls between two levels, and counts for both in proportion.
    position: u8,
    /// The position that the pair would have if its best rival were gone. It differs where the field measures a lead.
    unrivalled: u8,
    /// The chance that a stranger shares the value, as its negative logarithm in quarters of a bit.
    surprise: u8,
}

impl Default for Outcome {
    fn default() -> Self {
        Self::MISSING
    }
}

impl Outcome {
    /// One of the entities has no value. That is no evidence either way.
    pub const MISSING: Self = Self { position: u8::MAX, unrivalled: u8::MAX, surprise: u8::MAX };
    const STEPS: u8 = ((u8::MAX as usize - 1) / (MAX_LEVELS - 1)) as u8;

    pub fn level(level: u8) -> Self {
        Self::graded(level.into())
    }

    pub fn graded(position: f32) -> Self {
        let position = (position * f32::from(Self::STEPS)).round() as u8;
        Self { position, unrivalled: position, ..Self::MISSING }
    }

    pub fn with_chance(self, chance: f32) -> Self {
        Self { surprise: (-4.0 * chance.log2()).round() as u8, ..self }
    }

    pub fn with_unrivalled(self, other: Self) -> Self {
        Self { unrivalled: other.position, ..self }
    }

    /// Holds a graded outcome to this grade or below.
    pub fn at_most(self, grade: f32) -> Self {
        let highest = if self.split().is_none() { u8::MAX } else { Self::graded(grade).position };
        Self { position: self.position.min(highest), unrivalled: self.unrivalled.min(highest), ..self }
    }

    /// Moves the outcome by this `share` of the way to what it would be without the pair's best rival.
    pub fn toward_unrivalled(self, share: f32) -> Self {
        if self.position == self.unrivalled {
            return self;
        }
        let (own, unrivalled) = (f32::from(self.position), f32::from(self.unrivalled));
        Self { position: (own + share * (unrivalled - own)).round() as u8, ..self }
    }

    /// The level at or below the outcome, and the share that goes to the next. `None` if it is missing.
    pub fn split(self) -> Option<(usize, f32)> {
        let (level, steps) = (self.position / Self::STEPS, self.position % Self::STEPS);
        (self.position != u8::MAX).then(|| (usize::from(level), f32::from(steps) / f32::from(Self::STEPS)))
    }

    pub fn nearest_level(self) -> Option<usize> {
        self.split().map(|(level, upper)| level + usize::from(upper >= 0.5))
    }

    pub fn chance(self) -> f32 {
        CHANCES[usize::from(self.surprise)]
    }
}

/// The chance that each surprise stands for.
static CHANCES: [f32; 256] = {
    const QUARTER_BITS: [f32; 4] = [1.0, 0.840_896_4, std::f32::consts::FRAC_1_SQRT_2, 0.594_603_55];
    let (mut chances, mut surprise) = ([0.0; 256], 0);
    while surprise < u8::MAX as usize {
        chances[surprise] = QUARTER_BITS[surprise % 4] / (1_u64 << (surprise / 4)) as f32;
        surprise += 1;
    }
    chances
};
