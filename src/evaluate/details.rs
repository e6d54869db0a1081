//! Rankings, curves and breakdowns.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Scores;
use super::scores::{Key, Reference, share};
use crate::Link;
use crate::records::Side;

const BANDS: usize = 10;
const CURVE_STEPS: u32 = 20;

/// A link, its confidence, and whether it is right.
type Judged<'a> = (&'a Key, f64, bool);

/// How high the right target ranks, over the reference's sources. A pair that was never proposed is a miss.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Ranking {
    /// The share of the sources whose best candidate is right. A tie counts against the right answer.
    pub hits_at_1: f64,
    /// The share with a right one among their best five.
    pub hits_at_5: f64,
    /// The share with a right one among their best ten.
    pub hits_at_10: f64,
    /// The mean of one over the first right rank.
    pub mrr: f64,
}

/// The links within one band of confidence.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Band {
    /// The band's lower end.
    pub from: f64,
    /// How many links it has.
    pub links: usize,
    /// Their mean confidence.
    pub confidence: f64,
    /// The share of them that are right.
    pub precision: f64,
}

/// The scores of the links with at least some confidence.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct CurvePoint {
    /// That confidence.
    pub threshold: f64,
    /// The scores.
    #[serde(flatten)]
    pub scores: Scores,
}

/// The scores of one kind of link.
#[derive(Debug, Clone, Serialize)]
pub struct Breakdown {
    /// The kind.
    pub name: String,
    /// The scores.
    #[serde(flatten)]
    pub scores: Scores,
}

/// A false or a missed link.
#[derive(Debug, Clone, Serialize)]
pub struct Mistake {
    /// The source's IRI.
    pub source: String,
    /// The target's IRI.
    pub target: String,
    /// The confidence of a false link.
    pub confidence: Option<f64>,
    /// What the graphs call the source and the target, where they were given.
    pub labels: Option<[String; 2]>,
}

impl Mistake {
    pub(super) fn new((source, target): &Key, confidence: Option<f64>, sides: Option<[&Side; 2]>) -> Self {
        let labels = sides.map(|sides| [sides[0].label_of(source), sides[1].label_of(target)]);
        Self { source: source.clone(), target: target.clone(), confidence, labels }
    }
}

pub(super) fn ranking(candidates: &[Link], reference: &Reference) -> Ranking {
    let mut ranked: BTreeMap<String, Vec<(f64, bool)>> = BTreeMap::new();
    for (key, score) in
        candidates.iter().map(|link| (link.key(), link.confidence)).filter(|(key, _)| reference.counts(key)[0] > 0)
    {
        let is_right = reference.links.contains(&key);
        ranked.entry(key.0).or_default().push((score, is_right));
    }
    let rank = |mut targets: Vec<(f64, bool)>| {
        targets.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        targets.iter().position(|target| target.1).map(|place| place + 1)
    };
    let ranks: Vec<usize> = ranked.into_values().filter_map(rank).collect();
    let sources = reference.partners[0].len();
    let [hits_at_1, hits_at_5, hits_at_10] =
        [1, 5, 10].map(|k| share(ranks.iter().filter(|&&rank| rank <= k).count(), sources));
    Ranking {
        hits_at_1,
        hits_at_5,
        hits_at_10,
        mrr: ranks.iter().fold(0.0, |sum, &rank| sum + share(1, rank)) / sources.max(1) as f64,
    }
}

/// `links` are sorted by confidence.
pub(super) fn calibration(links: &[Judged<'_>]) -> Vec<Band> {
    let band = |link: &Judged<'_>| ((link.1 * BANDS as f64) as usize).min(BANDS - 1);
    let bands = links.chunk_by(|a, b| band(a) == band(b)).map(|links| Band {
        from: share(band(&links[0]), BANDS),
        links: links.len(),
        confidence: links.iter().map(|link| link.1).sum::<f64>() / links.len() as f64,
        precision: share(links.iter().filter(|link| link.2).count(), links.len()),
    });
    bands.collect()
}

/// `links` are sorted by confidence, highest first. Every curve has the same thresholds, so that two can be compared.
pub(super) fn curve(links: &[Judged<'_>], reference: usize) -> Vec<CurvePoint> {
    let thresholds =
        [0.999, 0.99].into_iter().chain((0..CURVE_STEPS).rev().map(|step| f64::from(step) / f64::from(CURVE_STEPS)));
    let point = |threshold: f64| {
        let kept = &links[..links.partition_point(|link| link.1 >= threshold)];
        CurvePoint { threshold, scores: Scores::new(kept.iter().filter(|link| link.2).count(), kept.len(), reference) }
    };
    thresholds.map(point).collect()
}

pub(super) fn breakdown(links: &[Judged<'_>], reference: &Reference, kind: impl Fn(&Key) -> String) -> Vec<Breakdown> {
    let mut counts: BTreeMap<String, [usize; 3]> = BTreeMap::new();
    for &(key, _, is_right) in links {
        let [correct, links, _] = counts.entry(kind(key)).or_default();
        (*correct, *links) = (*correct + usize::from(is_right), *links + 1);
    }
    reference.links.iter().for_each(|key| counts.entry(kind(key)).or_default()[2] += 1);
    counts
        .into_iter()
        .map(|(name, [correct, links, reference])| Breakdown { name, scores: Scores::new(correct, links, reference) })
        .collect()
}
