//! Who settles the doubtful links? A person, or a language model.

#[cfg(feature = "review-server")]
mod advice;
#[cfg(feature = "review-server")]
mod audit;
mod chat;
mod clusters;
mod conflicts;
mod decisions;
#[cfg(feature = "review-server")]
mod history;
mod llm;
#[cfg(feature = "review-server")]
mod question;
mod queue;
#[cfg(feature = "review-server")]
mod search;
#[cfg(feature = "review-server")]
mod server;
mod state;
mod verdicts;
#[cfg(feature = "review-server")]
mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub use llm::{Consultation, LanguageModel, Reply, Verdict};
use serde::Serialize;
#[cfg(feature = "review-server")]
pub use server::ReviewServer;

use self::decisions::{Decision, DecisionFile, Edit};
pub use self::state::Review;
use self::state::{Change, Reference, Subject, ordered};
use crate::explain::overview::{End, Overview};
use crate::links::binding::Binder;
use crate::{Card, Clustering, Error, Link, LinkSet, Linking, Origin, Result, Staged};

/// A pair to decide on.
#[derive(Debug, Clone, Serialize)]
pub struct Question {
    /// The two entities, side by side.
    pub card: Card,
    /// The matcher's probability that they are the same.
    pub confidence: f64,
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

    /// Decisions are added to the SSSOM `file`, and retrain the matcher. What else it holds stays as it is.
    ///
    /// # Errors
    /// If it is no SSSOM file that decisions can be added to, or a published method made the links.
    pub fn new(linking: Linking, file: &Path) -> Result<Self> {
        if linking.job.description.is_one_graph() {
            return Self::of_clusters(linking.into_clustering(), file);
        }
        let checkpoint = linking.checkpoint()?;
        Self::of(Subject::Links(linking, checkpoint), file)
    }

    /// Like [`Review::new`]. The decisions, earlier ones too, split and join the clusters as they are.
    ///
    /// # Errors
    /// As for [`Review::new`].
    pub fn of_clusters(clustering: Clustering, file: &Path) -> Result<Self> {
        clustering.runs[0].linking.learner()?;
        let found = Overview::from(&clustering).links();
        Self::of(Subject::Clusters(clustering, found), file)
    }

    fn of(subject: Subject, file: &Path) -> Result<Self> {
        let mut review = Self {
            links: subject.overview().links(),
            subject,
            file: DecisionFile::open(file)?,
            bound: Vec::new(),
            decided: BTreeMap::new(),
            seed_bans: Vec::new(),
            ripples: Vec::new(),
            queue: Vec::new(),
            answers: Vec::new(),
            again: None,
            inputs: Vec::new(),
            matcher_file: None,
        };
        review.seed_bans = review.find_seed_bans(&review.bind_entries());
        review.follow_file().map(|()| review)
    }

    /// Gives the page the names of the inputs.
    pub fn with_inputs(self, inputs: Vec<String>) -> Self {
        Self { inputs, ..self }
    }

    /// Writes [what has been learnt](Linking::matcher) to a file, now and after each decision.
    ///
    /// # Errors
    /// If the review is of clusters, or the file cannot be written.
    pub fn saving_matcher(self, file: &Path) -> Result<Self> {
        let review = Self { matcher_file: Some(file.to_owned()), ..self };
        review.save_matcher().map(|()| review)
    }

    fn save_matcher(&self) -> Result<()> {
        let Some(path) = &self.matcher_file else { return Ok(()) };
        let matcher = self.linking().matcher()?;
        Staged::new(path, |out| matcher.write(out))?.commit()
    }

    /// The links, as the decisions so far leave them. Of clusters, the duplicates that were found in the first graph.
    pub fn linking(&self) -> &Linking {
        self.subject.overview().runs[0].1
    }

    /// The pair that matters most among those in doubt. `None` when none is left.
    pub fn question(&self) -> Option<Question> {
        let ends = self
            .again
            .as_ref()
            .and_then(|again| self.find_both(again).ok())
            .or(self.queue.first().map(|next| next.ends))?;
        let overview = self.subject.overview();
        Some(Question {
            card: overview.card(ends)?,
            confidence: overview.explain(ends, self.links.confidence(ends))?.confidence,
        })
    }

    /// Says whether two entities are the same, or with `None` skips them.
    ///
    /// # Errors
    /// If the pair is unknown or decided already, the answer contradicts other decisions or a seed, or the file cannot be saved. Then nothing changes.
    pub fn answer(&mut self, source: &str, target: &str, is_same: Option<bool>) -> Result<()> {
        let last_graph = self.subject.overview().sides.len() - 1;
        let ends = [(0, source), (last_graph, target)].map(|(graph, iri)| Reference { graph, iri: iri.to_owned() });
        let now =
            is_same.map_or(Decision::Skipped, |is_same| if is_same { Decision::Same } else { Decision::Different });
        let was =
            self.find_both(&ends).ok().and_then(|ends| self.decision(ends)).filter(|&was| was == Decision::Skipped);
        let change = Change { ends, was, now: Some(now), is_audited: false };
        self.change(std::slice::from_ref(&change))?;
        self.answers.push(change);
        self.again = None;
        Ok(())
    }

    /// Takes back the last [answer](Review::answer), and asks that question again.
    ///
    /// # Errors
    /// If another review has changed that pair since, or the file cannot be saved. Then nothing changes.
    pub fn undo(&mut self) -> Result<()> {
        let Some(last) = self.answers.last().cloned() else { return Ok(()) };
        self.change(&[Change { was: last.now, now: last.was, ..last }])?;
        self.again = self.answers.pop().map(|last| last.ends);
        Ok(())
    }

    fn decision(&self, ends: [End; 2]) -> Option<Decision> {
        self.decided.get(&ordered(ends)).copied()
    }

    fn find(&self, entity: &Reference) -> Result<End> {
        let unknown = || Error::Input(format!("{:.200} is no entity of these graphs", entity.iri));
        self.subject.overview().find(entity.graph, &entity.iri).ok_or_else(unknown)
    }

    fn find_both(&self, [a, b]: &[Reference; 2]) -> Result<[End; 2]> {
        let ends = [self.find(a)?, self.find(b)?];
        let are_a_pair = ends[0] != ends[1] && self.subject.overview().pair(ends).is_some();
        if are_a_pair { Ok(ends) } else { Err(Error::Input("these two cannot be linked with each other".into())) }
    }

    /// Takes in what other reviews have written to the file.
    fn catch_up(&mut self) -> Result<()> {
        if self.file.reload()? { self.follow_file() } else { Ok(()) }
    }

    /// Saves all the changes, or none.
    fn change(&mut self, changes: &[Change]) -> Result<()> {
        self.include(changes.iter().flat_map(|change| &change.ends).map(|end| end.iri.clone()).collect())?;
        let lock = self.file.lock()?;
        self.catch_up()?;
        let (overview, mut edits) = (self.subject.overview(), BTreeMap::new());
        for change in changes {
            let ends = ordered(self.find_both(&change.ends)?);
            let labels = ends.map(|end| overview.entity(end).label);
            if self.decision(ends) != change.was {
                return Err(Error::Input(format!(
                    "“{}” and “{}” have been decided elsewhere since they were shown here",
                    labels[0], labels[1]
                )));
            }
            let replaces = (0..self.bound.len()).filter(|&entry| self.bound[entry] == Some(ends)).collect();
            let link = Link::given(overview.iri(ends[0]), overview.iri(ends[1]));
            edits.insert(ends, Edit { link, labels, decision: change.now, is_audited: change.is_audited, replaces });
        }
        self.check_consistent(edits.iter().map(|(ends, edit)| (*ends, edit.decision)))?;
        self.file.save(&Vec::from_iter(edits.into_values()))?;
        drop(lock);
        let before = self.undecided_links();
        self.follow_file()?;
        let changed = before.symmetric_difference(&self.undecided_links()).copied().collect::<Vec<_>>();
        self.ripples.push(changed.iter().filter(|&&ends| self.decision(ends).is_none()).count());
        Ok(())
    }

    fn undecided_links(&self) -> BTreeSet<[End; 2]> {
        self.links.all.iter().map(|link| ordered(link.0)).filter(|&ends| self.decision(ends).is_none()).collect()
    }

    /// Where a list was looked up in an index, links again with these entities too, if any was not found then.
    fn include(&mut self, mut iris: Vec<String>) -> Result<()> {
        let Subject::Links(linking, checkpoint) = &mut self.subject else { return Ok(()) };
        iris.extend(self.file.entries.iter().flat_map(|entry| entry.names.clone()));
        let Some(wider) = linking.including(iris)? else { return Ok(()) };
        (*checkpoint, *linking) = (wider.checkpoint()?, wider);
        // Its entities have other numbers.
        self.decided.clear();
        self.follow_file()
    }

    /// Makes the links and the queue follow the decisions that the file holds.
    fn follow_file(&mut self) -> Result<()> {
        self.bound = self.bind_entries();
        let mut decided = BTreeMap::new();
        for (ends, entry) in
            self.bound.iter().zip(&self.file.entries).filter_map(|(ends, entry)| Some(((*ends)?, entry)))
        {
            // As in a run, a ban stands above a link.
            let known = decided.entry(ends).or_insert(entry.decision);
            *known = if *known == Decision::Different || entry.decision == Decision::Skipped {
                *known
            } else {
                entry.decision
            };
        }
        let before = std::mem::replace(&mut self.decided, decided);
        let with_seed_bans = self.with_seed_bans(&self.decided);
        self.links = match &mut self.subject {
            Subject::Links(linking, checkpoint) => {
                let mut is_changed = false;
                let with_verdict = |(ends, decision): (&[End; 2], &Decision)| decision.verdict().map(|_| *ends);
                for ends in before.iter().chain(&self.decided).filter_map(with_verdict) {
                    let (pair, verdict) = (
                        linking.orientation.turn(ends.map(|end| end.1)),
                        self.decided.get(&ends).and_then(|own| own.verdict()),
                    );
                    if linking.job.verdict(pair) != verdict {
                        linking.record(pair, verdict, Origin::Given, 1.0);
                        is_changed = true;
                    }
                }
                if is_changed {
                    linking.revise(checkpoint);
                }
                Overview::from(&*linking).links()
            }
            Subject::Clusters(clustering, found) => {
                clusters::rejoined(&Overview::from(&*clustering), found, &with_seed_bans)
            }
        };
        self.queue = self.make_queue();
        self.save_matcher()
    }

    fn bind_entries(&self) -> Vec<Option<[End; 2]>> {
        let (overview, entries) = (self.subject.overview(), &self.file.entries);
        let named = entries.iter().flat_map(|entry| entry.names.iter().cloned().zip(entry.labels.iter().cloned()));
        let labels = named.filter(|(name, label)| name.starts_with("file:") && !label.is_empty()).collect();
        let binder = Binder::new(&Vec::from_iter(overview.sides.iter().map(|side| &side.graph)), &labels);
        let bind = |[a, b]: &[String; 2]| {
            let [source, target] = match overview.clustering {
                Some(_) => [binder.find_anywhere(a)?.0, binder.find_anywhere(b)?.0],
                None => binder.pair([a, b])?.0,
            };
            Some(ordered([overview.find(0, source)?, overview.find(overview.sides.len() - 1, target)?]))
        };
        entries.iter().map(|entry| bind(&entry.names)).collect()
    }
}
