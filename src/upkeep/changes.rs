//! What an update adds, removes and moves, and why.

use std::collections::BTreeSet;
use std::io::{self, Write};

use rayon::prelude::*;
use serde::Serialize;

use super::check::{CheckedLink, LinkStatus};
use crate::links::{spreadsheet, spreadsheet_text};
use crate::pipeline::update::pair_of;
use crate::{Difference, Graph, Link, LinkSet, Linking, Result, Settings};

/// What happened to a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ChangeKind {
    /// It is new.
    Added,
    /// It is gone.
    Removed,
    /// It has followed an end that was replaced, merged or redirected.
    Moved,
}

/// One difference between the earlier links and today's.
#[derive(Debug, Clone, Serialize)]
pub struct Change {
    /// What happened.
    pub change: ChangeKind,
    /// The link's source. For a move, it is that of today.
    pub source: String,
    /// Its target.
    pub target: String,
    /// Why, in plain words.
    pub reason: String,
    /// What the graphs call the two. It is empty for what is gone.
    pub labels: [String; 2],
    /// For a move, the source and the target that it had.
    pub earlier: Option<[String; 2]>,
}

/// How today's links differ from [those of an earlier run](crate::Settings::previous).
#[derive(Debug, Clone, Default, Serialize)]
pub struct Changes {
    /// Additions, removals and moves, each sorted by source and target.
    pub changes: Vec<Change>,
    /// How many of the earlier links stay as they were.
    pub kept: usize,
}

impl Linking {
    /// How the links differ from [`Settings::previous`](crate::Settings::previous).
    pub fn changes(&self) -> Changes {
        let links = self.links();
        let now: BTreeSet<_> = links.iter().map(Link::key).collect();
        let earlier = self.update.as_ref().map_or(&[][..], |update| &update.earlier);
        let today = |checked: &CheckedLink| {
            let at = earlier
                .binary_search_by_key(&Link::stated(&checked.source, &checked.target).key(), |own| own.link.key());
            earlier[at.ok()?].today().filter(|link| now.contains(&link.key()))
        };
        let of_earlier = |checked: CheckedLink| {
            let (staying, CheckedLink { source, target, status, reason, labels, .. }) = (today(&checked), checked);
            Some(match staying {
                Some(Link { source: new_source, target: new_target, .. }) if status == LinkStatus::Moved => Change {
                    change: ChangeKind::Moved,
                    source: new_source,
                    target: new_target,
                    reason,
                    labels,
                    earlier: Some([source, target]),
                },
                Some(_) => return None,
                None => Change { change: ChangeKind::Removed, source, target, reason, labels, earlier: None },
            })
        };
        let mut changes = Vec::from_iter(self.judged().into_iter().filter_map(of_earlier));
        let kept = earlier.len() - changes.len();
        let known: BTreeSet<_> = earlier.iter().map(|own| own.today().as_ref().unwrap_or(&own.link).key()).collect();
        let addition = |link: Link| {
            let reason = match (pair_of(&self.job.description, self.orientation, &link), &self.learner) {
                (Some(pair), Some(learner)) if self.job.verdict(pair).is_none() => {
                    self.weigh(learner, pair, true).reason
                }
                _ => "A seed, a decision or the data itself says so.".into(),
            };
            Change {
                change: ChangeKind::Added,
                labels: self.labels(&link),
                source: link.source,
                target: link.target,
                reason,
                earlier: None,
            }
        };
        changes.par_extend(links.into_par_iter().filter(|link| !known.contains(&link.key())).map(addition));
        changes.sort_by(|a, b| (a.change, &a.source, &a.target).cmp(&(b.change, &b.source, &b.target)));
        Changes { changes, kept }
    }
}

impl Changes {
    /// How many there are of one kind.
    pub fn count(&self, kind: ChangeKind) -> usize {
        self.changes.iter().filter(|own| own.change == kind).count()
    }

    /// Writes a row for each change, with commas or tabs as the `separator`.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, separator: u8, out: &mut dyn Write) -> io::Result<()> {
        let mut table = spreadsheet(separator, out)?;
        table.write_record([
            "change",
            "source",
            "target",
            "reason",
            "source_label",
            "target_label",
            "earlier_source",
            "earlier_target",
        ])?;
        for Change { change, source, target, reason, labels, earlier } in &self.changes {
            let [earlier_source, earlier_target] = earlier.clone().unwrap_or_default();
            let cells = [
                <&str>::from(change),
                source,
                target,
                reason,
                &labels[0],
                &labels[1],
                &earlier_source,
                &earlier_target,
            ];
            table.write_record(cells.map(spreadsheet_text))?;
        }
        table.flush()
    }
}

impl Difference {
    /// Takes the labels from the source and the target, where they have the entities.
    ///
    /// # Errors
    /// If the graphs cannot be described.
    pub fn label_from(&mut self, graphs: [&Graph; 2]) -> Result<()> {
        let (description, _) = crate::pipeline::describe(graphs, &Settings::default(), &LinkSet::default())?;
        for iri in self.gained.iter().chain(&self.lost).flat_map(|link| [&link.source, &link.target]) {
            let label = description.sides.iter().map(|side| side.label_of(iri)).find(|label| !label.is_empty());
            self.labels.extend(label.map(|label| (iri.clone(), label)));
        }
        Ok(())
    }
}
