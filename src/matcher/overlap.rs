//! How many entities of two classes have a partner, and the odds that follow before a pair is compared.

use super::LogOdds;
use super::fitted::FITTED;
use super::priors::TWINS;

/// Twins are fewer in proportion where less than this share of a class is left without a partner.
const FEW_LEFT: f32 = 0.1;
/// Each class pair has this many links more than were found, so that a share of 0 can recover.
pub(super) const PSEUDO_LINKS: f64 = 0.3;
/// The factor on the odds of a class pair where one of the classes has the name of a third.
pub(super) const UNLIKE_CLASSES: f64 = 0.2;

/// How far two classes overlap.
#[derive(Clone, Copy)]
pub(super) struct Overlap {
    pub sizes: [f64; 2],
    /// The expected number of links between them, and of each one's entities with no partner anywhere.
    pub links: f64,
    pub free: [f64; 2],
    pub are_unlike: bool,
}

impl Overlap {
    /// The hopeful start: each entity of the smaller class is as likely to have a partner as not.
    pub fn at_first(sizes: [f64; 2], are_unlike: bool) -> Self {
        let links = sizes[0].min(sizes[1]) / 2.0 * if are_unlike { UNLIKE_CLASSES } else { 1.0 };
        Self { sizes, links, free: sizes.map(|size| size + 1.0 - links), are_unlike }
    }

    /// π: the share of the smaller class that has a partner in the other.
    pub fn share(self) -> f64 {
        ((self.links + PSEUDO_LINKS) / (self.sizes[0].min(self.sizes[1]) + 1.0)).min(1.0)
    }

    /// Entities with no partner have twins too. Where links are few, those may be most of what passes for one.
    pub fn twins_per_link(self) -> f64 {
        f64::from(TWINS) * (1.0 - self.share()) / self.share()
    }

    pub fn prior(self, intercept: f32) -> LogOdds {
        let classes = if self.are_unlike { UNLIKE_CLASSES } else { 1.0 };
        // Both ends of a link are free of other partners. Those of most other pairs are not.
        let both_free = self.free[0] / (self.sizes[0] + 1.0) * self.free[1] / (self.sizes[1] + 1.0);
        let left_over = (self.free[0] / self.sizes[0]).min(self.free[1] / self.sizes[1]) as f32;
        let both_linked = (self.links / self.sizes[0] * self.links / self.sizes[1]).min(1.0) as f32;
        LogOdds {
            stranger: ((self.links + PSEUDO_LINKS) / (self.free[0] * self.free[1])).ln() as f32,
            look_alike: (classes * self.share() / FITTED.look_alikes / both_free).ln() as f32
                + intercept
                + FITTED.left_over * both_linked,
            twin: -(TWINS * (left_over / FEW_LEFT).clamp(0.2, 1.0)).ln(),
        }
    }
}
