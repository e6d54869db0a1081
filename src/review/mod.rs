//! Who settles the doubtful links? A person, or a language model.

mod chat;
mod decisions;
mod llm;
#[cfg(feature = "review-server")]
mod server;

use std::path::Path;

pub use llm::{Consultation, LanguageModel, Reply, Verdict};
use serde::Serialize;
#[cfg(feature = "review-server")]
pub use server::ReviewServer;

use self::decisions::DecisionFile;
use crate::index::Pair;
use crate::pipeline::rounds::Checkpoint;
use crate::{Card, Error, Link, LinkSet, Linking, Origin, Result};

/// Pairs with a probability this far from 0 and from 1 count as doubtful.
const DOUBT: f32 = 0.1;
/// A pair less likely than this is never asked about.
const MIN_ASKED: f32 = 0.01;

impl Linking {
    /// The undecided pairs that are worth asking about, with their probabilities, least certain first.
    fn open_pairs(&self) -> Vec<(Pair, f32)> {
        let pairs =
            self.ranking.candidates.pairs.iter().copied().zip(self.ranking.resolution.probabilities.iter().copied());
        let is_open = |&(pair, probability): &(Pair, f32)| {
            probability >= MIN_ASKED
                && self.is_wanted(pair)
                && !self.job.is_mirror(pair)
                && self.job.verdict(pair).is_none()
        };
        let mut open: Vec<_> = pairs.filter(is_open).collect();
        open.sort_by(|a, b| (a.1 - 0.5).abs().total_cmp(&(b.1 - 0.5).abs()));
        open
    }

    fn doubtful_pairs(&self) -> impl Iterator<Item = Pair> + use<> {
        self.open_pairs()
            .into_iter()
            .filter(|(_, probability)| (DOUBT..1.0 - DOUBT).contains(probability))
            .map(|(pair, _)| pair)
    }

    /// Records a verdict, or with `None` takes it back. The matcher must then be revised.
    fn record(&mut self, pair: Pair, verdict: Option<bool>, origin: Origin, confidence: f64) -> Link {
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

/// A pair to decide on.
#[derive(Debug, Clone, Serialize)]
pub struct Question {
    /// The two entities, side by side.
    pub card: Card,
    /// The matcher's probability that they are the same.
    pub confidence: f64,
    evidence: serde_json::Value,
}

/// A person's pass through the doubtful pairs. Each decision is saved at once, and retrains the matcher.
pub struct Review {
    linking: Linking,
    file: DecisionFile,
    checkpoint: Checkpoint,
    /// This sitting's answers in order, with `None` for a skip.
    history: Vec<(Pair, Option<bool>)>,
    /// The pair whose answer was just taken back.
    again: Option<Pair>,
}

impl Review {
    /// The decisions in `file`, which need not exist yet. Add them to the seeds of the [`Linking`] to review.
    ///
    /// # Errors
    /// If it is no SSSOM file that decisions can be added to.
    pub fn earlier_decisions(file: &Path) -> Result<LinkSet> {
        DecisionFile::open(file)?;
        if file.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            LinkSet::read(&file.to_string_lossy())
        } else {
            Ok(LinkSet::default())
        }
    }

    /// Decisions are added to the SSSOM `file`. What it holds already stays as it is.
    ///
    /// # Errors
    /// If it is no SSSOM file that decisions can be added to, or a published method made the links.
    pub fn new(linking: Linking, file: &Path) -> Result<Self> {
        Ok(Self {
            checkpoint: linking.checkpoint()?,
            linking,
            file: DecisionFile::open(file)?,
            history: Vec::new(),
            again: None,
        })
    }

    /// The links, as the decisions so far leave them.
    pub fn linking(&self) -> &Linking {
        &self.linking
    }

    /// The pair whose answer would teach most. `None` when none is left.
    pub fn question(&self) -> Option<Question> {
        let is_new = |pair: &Pair| self.history.iter().all(|(answered, _)| answered != pair);
        let pair = self.again.or_else(|| self.linking.open_pairs().into_iter().map(|(pair, _)| pair).find(is_new))?;
        let explanation = self.linking.weigh(self.linking.learner().ok()?, pair, false);
        Some(Question {
            card: self.linking.card(pair, false),
            confidence: explanation.confidence,
            evidence: explanation.compact(),
        })
    }

    /// Says whether two entities are the same, or with `None` skips them.
    ///
    /// # Errors
    /// If the pair is unknown or decided already, or the file cannot be saved. Then nothing changes.
    pub fn answer(&mut self, source: &str, target: &str, is_same: Option<bool>) -> Result<()> {
        let job = &self.linking.job;
        let pair =
            self.linking.orientation.find(&job.description, source, target).filter(|&pair| job.verdict(pair).is_none());
        let pair =
            pair.ok_or_else(|| Error::Input("this pair is unknown, or was decided already. Reload the page".into()))?;
        if let Some(is_same) = is_same {
            let link = Link::given(source, target);
            self.file.add(&link, is_same, self.linking.labels(&link))?;
            self.revise(pair, Some(is_same));
        }
        self.history.push((pair, is_same));
        self.again = None;
        Ok(())
    }

    /// Takes back this sitting's last answer, and asks that question again.
    ///
    /// # Errors
    /// If the file cannot be saved. Then nothing changes.
    pub fn undo(&mut self) -> Result<()> {
        let Some(&(pair, answer)) = self.history.last() else { return Ok(()) };
        if answer.is_some() {
            self.file.remove_last()?;
            self.revise(pair, None);
        }
        self.history.pop();
        self.again = Some(pair);
        Ok(())
    }

    fn revise(&mut self, pair: Pair, verdict: Option<bool>) {
        self.linking.record(pair, verdict, Origin::Given, 1.0);
        self.linking.revise(&self.checkpoint);
    }

    #[cfg(feature = "review-server")]
    fn state(&self) -> serde_json::Value {
        serde_json::json!({
            "question": self.question(),
            "decided": self.history.iter().filter(|(_, answer)| answer.is_some()).count(),
            "doubtful": self.linking.doubtful_pairs().count(),
            "links": self.linking.pairs().len(),
            "can_undo": !self.history.is_empty(),
        })
    }
}

/// 128 bits from the operating system, in hexadecimal.
fn random_token() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::Input(format!("the system gives no random numbers: {error}")))?;
    Ok(crate::hex(&bytes))
}
