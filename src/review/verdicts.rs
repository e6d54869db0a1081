//! Which pairs of a run are in doubt, and how a verdict on one is recorded.

use crate::pipeline::rounds::Learner;
use crate::records::Pair;
use crate::{Link, Linking, Origin};

/// Pairs with a probability this far from 0 and from 1 count as doubtful.
const DOUBT: f32 = 0.1;
/// A pair less likely than this is never asked about.
pub(super) const MIN_ASKED: f32 = 0.01;
/// Unless fewer than this many are that likely, links included.
const MIN_OPEN: usize = 10;

/// What an answer teaches is weighed for this many of the most doubtful pairs.
const MAX_WEIGHED: usize = 2000;

pub(super) fn is_doubtful(probability: f32) -> bool {
    (DOUBT..1.0 - DOUBT).contains(&probability)
}

impl Linking {
    /// The undecided pairs that are worth asking about, with their probabilities, least certain first.
    pub(super) fn open_pairs(&self) -> Vec<(Pair, f32)> {
        let pairs =
            self.ranking.candidates.pairs.iter().copied().zip(self.ranking.resolution.probabilities.iter().copied());
        // A fit that found next to nothing may be wrong about that. Only answers on its best pairs can show it.
        let mut best = Vec::from_iter(self.ranking.resolution.probabilities.iter().copied().filter(|&own| own > 0.0));
        best.sort_by(|a, b| b.total_cmp(a));
        let least =
            best.get(MIN_OPEN + self.job.constraints.verdicts.len()).map_or(MIN_ASKED, |own| own.min(MIN_ASKED));
        // An earlier link is in doubt by what is known with it. Even a wrong one is shown before it goes.
        let asserted = self.update.iter().flat_map(|update| &update.asserted);
        let mut asserted = Vec::from_iter(asserted.map(|(&pair, &probability)| (pair, probability.max(DOUBT))));
        asserted.sort_by_key(|link| link.0);
        let pairs = pairs
            .filter(|link| asserted.binary_search_by_key(&link.0, |link| link.0).is_err())
            .chain(asserted.iter().copied());
        let is_open = |&(pair, probability): &(Pair, f32)| {
            probability >= least
                && self.is_wanted(pair)
                && !self.job.is_mirror(pair)
                && self.job.verdict(pair).is_none()
        };
        let mut open: Vec<_> = pairs.filter(is_open).collect();
        open.sort_by(|a, b| (a.1 - 0.5).abs().total_cmp(&(b.1 - 0.5).abs()));
        open
    }

    /// For each of the `open` pairs, how much an answer on it teaches about the others. The usual figure is 1.
    pub(super) fn teaching(&self, open: &[(Pair, f32)]) -> Vec<f32> {
        let weighed = &open[..open.len().min(MAX_WEIGHED)];
        let of_learner = |learner: &Learner| learner.teaching(&self.job, &self.ranking, weighed, &self.answers_given());
        let mut teaching = self.learner.as_ref().map(of_learner).unwrap_or_default();
        teaching.resize(open.len(), 1.0);
        teaching
    }

    pub(super) fn doubtful_pairs(&self) -> impl Iterator<Item = Pair> + use<> {
        self.open_pairs().into_iter().filter(|(_, probability)| is_doubtful(*probability)).map(|(pair, _)| pair)
    }

    /// Records a verdict, or with `None` takes it back. The matcher must then be revised.
    pub(super) fn record(&mut self, pair: Pair, verdict: Option<bool>, origin: Origin, confidence: f64) -> Link {
        let link = Link { origin, confidence, ..self.link(pair, confidence) };
        for links in [&mut self.known.links, &mut self.known.bans] {
            links.retain(|known| known.source != link.source || known.target != link.target);
        }
        self.job.set_verdict(pair, verdict);
        verdict
            .into_iter()
            .for_each(|is_same| if is_same { &mut self.known.links } else { &mut self.known.bans }.push(link.clone()));
        self.known.tidy();
        link
    }
}
