//! ln(m/s): what each level says against a look-alike, by logistic regression of links against their rivals.
//!
//! A regression, unlike a product of chances, lets fields that repeat each other count once.

use rayon::prelude::*;

use super::chances::NEGLIGIBLE;
use super::fitted::FITTED;
use super::levels::MAX_LEVELS;
use super::priors::Level;
use super::regression::{Curvature, Feature};
use super::{Outcome, Scale};

const PRECISION_PER_LINK: f64 = 0.002;
/// The intercept, and each coefficient of a graded scale, are held this many times more firmly.
const FIRMNESS: f64 = 3.0;
/// A rival whose log-odds are lower teaches nothing more.
const HOPELESS: f32 = -9.0;
const EXAMPLES_PER_PART: usize = 2000;
const MAX_PARTS: usize = 8;

/// Where the coefficients are. They are departures from the prior weights.
///
/// The first is the intercept. Each field then has one for each level. On a graded scale an offset and a slope come
/// before those, so that its levels learn from each other.
pub(super) struct Layout {
    pub scales: Vec<Scale>,
    pub levels: Vec<Vec<Level>>,
    starts: Vec<usize>,
    pub width: usize,
}

const OFFSET: usize = 0;
const SLOPE: usize = 1;
const LEVELS: usize = 2;

/// A position on a graded scale, about its middle.
fn centred(position: f32) -> f32 {
    (position - 4.0) / 2.0
}

impl Layout {
    pub fn new(scales: &[Scale]) -> Self {
        let levels: Vec<Vec<Level>> = scales.iter().map(|scale| scale.levels()).collect();
        let (mut starts, mut width) = (Vec::new(), 1);
        for levels in &levels {
            starts.push(width);
            width += LEVELS + levels.len();
        }
        Self { scales: scales.to_vec(), levels, starts, width }
    }

    fn features(&self, outcomes: &[Outcome], features: &mut Vec<Feature>) {
        features.clear();
        features.push((0, 1.0));
        for ((outcome, start), scale) in outcomes.iter().zip(&self.starts).zip(&self.scales) {
            let Some((level, upper)) = outcome.split() else { continue };
            // Nearly every pair is complete, so a weight for that would be a second intercept.
            if *scale == Scale::Completeness && level == 0 {
                continue;
            }
            features.push((start + LEVELS + level, 1.0 - upper));
            if upper > 0.0 {
                features.push((start + LEVELS + level + 1, upper));
            }
            if scale.is_graded() {
                features.extend([(start + OFFSET, 1.0), (start + SLOPE, centred(level as f32 + upper))]);
            }
        }
    }

    /// The weight of each level of a field.
    pub fn weights(&self, coefficients: &[f32], field: usize) -> [f32; MAX_LEVELS + 1] {
        let own = &coefficients[self.starts[field]..];
        let mut weights = [0.0; MAX_LEVELS + 1];
        for (at, level) in self.levels[field].iter().enumerate() {
            weights[at] = level.weight + own[LEVELS + at] + own[OFFSET] + own[SLOPE] * centred(at as f32);
        }
        weights
    }

    fn precisions(&self, links: f64) -> Vec<f64> {
        let precision = FITTED.precision + PRECISION_PER_LINK * links;
        let mut precisions = vec![precision * FIRMNESS];
        for (scale, levels) in self.scales.iter().zip(&self.levels) {
            let firmness = if scale.is_graded() { FIRMNESS } else { 1.0 };
            precisions.push(precision);
            precisions.extend(std::iter::repeat_n(precision * firmness, LEVELS - 1 + levels.len()));
        }
        precisions
    }
}

/// An example for the regression: a pair's outcomes, and how much it counts as a link and as a look-alike.
pub(super) struct Example {
    pub outcomes: Vec<Outcome>,
    pub as_link: f32,
    pub as_look_alike: f32,
}

/// The examples of one class pair.
pub(super) struct Examples {
    pub examples: Vec<Example>,
    /// The log-odds of a link among the examples, where all weights are 0.
    pub offset: f32,
    pub links: f64,
}

impl Examples {
    /// Adds one of so many `parts` of the examples.
    fn add_to(&self, curvature: &mut Curvature, layout: &Layout, coefficients: &[f32], part: usize, parts: usize) {
        let Some(examples) = self.examples.chunks(self.examples.len() / parts + 1).nth(part) else { return };
        let weights: Vec<_> = (0..layout.scales.len()).map(|field| layout.weights(coefficients, field)).collect();
        let mut features = Vec::new();
        for example in examples {
            let weight = |(outcome, weights): (&Outcome, &[f32; MAX_LEVELS + 1])| {
                outcome.split().map(|(level, upper)| weights[level] + upper * (weights[level + 1] - weights[level]))
            };
            let log_odds =
                self.offset + coefficients[0] + example.outcomes.iter().zip(&weights).filter_map(weight).sum::<f32>();
            if example.as_link > NEGLIGIBLE || log_odds > HOPELESS {
                layout.features(&example.outcomes, &mut features);
                curvature.add(&features, log_odds.into(), example.as_link.into(), example.as_look_alike.into());
            }
        }
    }
}

/// One Newton step from `coefficients` toward those that fit the `groups`, under a prior centred on `means`.
pub(super) fn improve(layout: &Layout, groups: &[Examples], coefficients: &[f32], means: &[f32]) -> Vec<f32> {
    // The parts do not depend on the number of threads, so neither do the sums.
    let parts =
        (groups.iter().map(|group| group.examples.len()).sum::<usize>() / EXAMPLES_PER_PART).clamp(1, MAX_PARTS);
    let of_part = |part: usize| {
        let mut curvature = Curvature::new(layout.width);
        groups.iter().for_each(|group| group.add_to(&mut curvature, layout, coefficients, part, parts));
        curvature
    };
    let mut curvatures: Vec<Curvature> = (0..parts).into_par_iter().map(of_part).collect();
    let curvature = curvatures.split_off(1).iter().fold(curvatures.remove(0), Curvature::joined);
    curvature.step(coefficients, means, &layout.precisions(groups.iter().map(|group| group.links).sum()))
}
