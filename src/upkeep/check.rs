//! Judges each link of a set, without believing it first.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, Write};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use strum::IntoEnumIterator;

use crate::explain::reason::percent;
use crate::links::{spreadsheet, spreadsheet_text};
use crate::pipeline::earlier::{EarlierLink, Fate, none_binds};
use crate::records::{Pair, SIDES};
use crate::resolve::clusters::{Clusters, Joined};
use crate::{Dataset, Error, Link, LinkSet, Linking, Origin, Progress, Result, Settings, grouped};

/// A link is right from this probability up, and wrong up to one less this.
const CLEAR: f32 = 0.9;

/// What a check makes of a link.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::EnumIter,
    strum::EnumMessage,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum LinkStatus {
    /// The data bears it out
    Right,
    /// A person should look at it
    Doubtful,
    /// The data speaks against it
    Wrong,
    /// An end was replaced, merged or redirected
    Moved,
    /// An end no longer exists
    Gone,
}

/// A link, and what the data says of it.
#[derive(Debug, Clone, Serialize)]
pub struct CheckedLink {
    /// Its end in the source, as it was given.
    pub source: String,
    /// Its end in the target.
    pub target: String,
    /// The probability that the two are the same. For a moved link, that is of the entities that they have become.
    pub confidence: f64,
    /// The verdict.
    pub status: LinkStatus,
    /// Why, in plain words.
    pub reason: String,
    /// The IRI to put in place of one end: its successor, or a better partner for the other end.
    pub suggestion: Option<String>,
    /// What the graphs call the two. It is empty for what is gone.
    pub labels: [String; 2],
    #[serde(skip)]
    pub(super) pair: Option<Pair>,
}

/// Two different things that some links would make one.
#[derive(Debug, Clone, Serialize)]
pub struct Merge {
    /// Their IRIs.
    pub entities: [String; 2],
    /// The source and the target of the least likely link between them.
    pub weakest: [String; 2],
}

/// A check in figures. It prints as a short report.
#[derive(Debug, Clone, Serialize)]
pub struct CheckSummary {
    /// How many links have each status.
    pub counts: BTreeMap<LinkStatus, usize>,
    /// The links that were not judged: those with other datasets, outside the chosen classes, or between vocabulary.
    pub left_out: usize,
    /// The different things that links would merge.
    pub merges: Vec<Merge>,
}

/// The verdicts on a set of links.
pub struct Check {
    /// One for each link that was judged, sorted by source and target.
    pub links: Vec<CheckedLink>,
    /// All of it in figures.
    pub summary: CheckSummary,
    pub(super) linking: Linking,
}

/// Judges the `links` between two graphs. None of them is believed, not even where the graphs state it themselves.
/// The seeds of the `settings` bind.
///
/// # Errors
/// As for [`link`](crate::link), or if none of the links is between these graphs.
pub fn check(datasets: [&Dataset; 2], links: &LinkSet, settings: &Settings, progress: &dyn Progress) -> Result<Check> {
    let first = links.links.first().ok_or_else(|| Error::Input("there are no links to check".into()))?;
    let unbelieved = links.links.iter().map(|link| Link { origin: Origin::Stated, ..link.clone() }).collect();
    let previous = LinkSet { links: unbelieved, labels: links.labels.clone(), ..LinkSet::default() };
    let linking = crate::link_datasets(datasets, &Settings { previous, ..settings.clone() }, progress)?;
    let mut checked = linking.judged();
    if checked.is_empty() {
        return Err(none_binds(links.links.len(), first));
    }
    let merges = linking.mark_merges(&mut checked);
    let count = |status| (status, checked.iter().filter(|link| link.status == status).count());
    let left_out = linking.update.as_ref().map_or(0, |update| update.earlier.len()) - checked.len();
    let summary = CheckSummary { counts: LinkStatus::iter().map(count).collect(), left_out, merges };
    Ok(Check { links: checked, summary, linking })
}

/// For each end of a link of today, by its side and node, the likeliest such link.
type Partners = FxHashMap<(usize, u32), (Pair, f32)>;

impl Linking {
    /// The verdict on each earlier link that is between these graphs.
    pub(super) fn judged(&self) -> Vec<CheckedLink> {
        let Some(update) = &self.update else { return Vec::new() };
        let mut links = update.links.clone();
        links.sort_by(|a, b| a.1.total_cmp(&b.1));
        let partners: Partners =
            links.iter().flat_map(|&link| SIDES.map(|side| ((side, link.0[side]), link))).collect();
        update.earlier.par_iter().filter_map(|earlier| self.judge(earlier, &update.asserted, &partners)).collect()
    }

    /// The better partner for the source, or else for the target, and a sentence on it.
    fn better_partner(
        &self,
        earlier: &EarlierLink,
        own: Option<Pair>,
        partners: &Partners,
    ) -> Option<(String, String)> {
        SIDES.into_iter().find_map(|end| {
            let (side, graph) = (self.orientation.turn(SIDES)[end], self.sides()[end]);
            let node = graph.find(earlier.fates[end].iri()?)?;
            let &(pair, confidence) = partners.get(&(side, node)).filter(|link| Some(link.0) != own)?;
            let [kept, better] = [end, 1 - end].map(|at| self.entities(pair)[at].clone());
            Some((
                better.iri,
                format!(" “{:.80}” fits “{:.80}” ({}).", better.label, kept.label, percent(confidence.into())),
            ))
        })
    }

    fn judge(
        &self,
        earlier: &EarlierLink,
        asserted: &FxHashMap<Pair, f32>,
        partners: &Partners,
    ) -> Option<CheckedLink> {
        const ENDS: [&str; 2] = ["source", "target"];
        let (EarlierLink { link, fates }, sides, pair) = (earlier, self.sides(), self.weighed_pair(earlier));
        let is_gone = |end: usize| {
            let node = fates[end].iri().and_then(|iri| sides[end].find(iri));
            fates[end] == Fate::Gone || node.is_some_and(|node| sides[end].deprecated.contains_key(&node))
        };
        let gone = SIDES.into_iter().find(|&end| is_gone(end));
        if earlier.is_foreign() || (pair.is_none() && gone.is_none()) {
            return None;
        }
        let probability = pair.map_or(0.0, |pair| asserted[&pair]);
        let evidence = || {
            let Some((pair, learner)) = pair.zip(self.learner.as_ref()) else { return String::new() };
            let explanation = self.weigh(learner, pair, false);
            let is_ruled = self.job.verdict(pair).is_some() || self.forbidden_by(pair).is_some();
            let ruling =
                explanation.verdict.split_once(": ").filter(|_| is_ruled).map(|(_, why)| format!(" Also, {why}"));
            explanation.without_rivals() + &ruling.unwrap_or_default()
        };
        let moved = SIDES.into_iter().rev().find(|&end| matches!(fates[end], Fate::Moved(_)));
        let (status, reason) = match (gone, moved) {
            (Some(end), _) if fates[end] == Fate::Gone => {
                (LinkStatus::Gone, format!("The {} no longer describes it.", ENDS[end]))
            }
            (Some(end), _) => {
                (LinkStatus::Gone, format!("It is deprecated in the {}, with no one replacement.", ENDS[end]))
            }
            (_, Some(end)) if probability > 1.0 - CLEAR => {
                (LinkStatus::Moved, format!("The {} has replaced it. {}", ENDS[end], evidence()))
            }
            _ if probability >= CLEAR => (LinkStatus::Right, evidence()),
            _ if probability > 1.0 - CLEAR => (LinkStatus::Doubtful, evidence()),
            _ => (LinkStatus::Wrong, evidence()),
        };
        let (suggestion, advice) = match status {
            LinkStatus::Right => (None, None),
            LinkStatus::Moved => (moved.and_then(|end| fates[end].iri()).map(str::to_owned), None),
            _ => self.better_partner(earlier, pair, partners).unzip(),
        };
        Some(CheckedLink {
            source: link.source.clone(),
            target: link.target.clone(),
            confidence: probability.into(),
            status,
            reason: reason + &advice.unwrap_or_default(),
            suggestion,
            labels: SIDES.map(|end| fates[end].iri().map(|iri| sides[end].label_of(iri)).unwrap_or_default()),
            pair: pair.filter(|_| gone.is_none()),
        })
    }

    /// Finds the links that together would merge different things, and says so on the weakest of each chain.
    ///
    /// Two entities of one graph differ if it says so, or if a link that is not right is needed to join them.
    fn mark_merges(&self, checked: &mut [CheckedLink]) -> Vec<Merge> {
        let sides = &self.job.description.sides;
        let offset = sides[0].len() as u32;
        let numbered = |[left, right]: Pair| [left, offset + right];
        let entity = |number: u32| if number < offset { (&sides[0], number) } else { (&sides[1], number - offset) };
        let stated = SIDES.into_iter().flat_map(|side| {
            let (graph, number) = (&sides[side].graph, move |id| Some(sides[side].node(id)? + side as u32 * offset));
            graph.scan(crate::store::iri::DIFFERENT_FROM).filter_map(move |(a, b)| Some([number(a)?, number(b)?]))
        });
        let banned =
            self.job.constraints.verdicts.iter().filter(|verdict| !verdict.1).map(|verdict| numbered(*verdict.0));
        let mut clusters = Clusters::new(sides[0].len() + sides[1].len(), stated.chain(banned));
        let mut by_confidence = Vec::from_iter(checked.iter_mut().filter(|link| link.pair.is_some()));
        by_confidence.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        let (mut merges, mut seen) = (Vec::new(), BTreeSet::new());
        for link in by_confidence {
            let ends = numbered(link.pair.unwrap_or_default());
            let joined_with = |end: u32| {
                let others = clusters.members(ends[usize::from(end == ends[0])]);
                others
                    .iter()
                    .find(|&&other| other != end && (other < offset) == (end < offset))
                    .map(|&other| [other, end])
            };
            let unproven = ends.into_iter().filter(|_| link.confidence < CLEAR.into()).find_map(joined_with);
            let merged = unproven.or_else(|| if let Joined::Cut(ban) = clusters.join(ends) { Some(ban) } else { None });
            let Some(merged) = merged.filter(|&merged| merged != ends && seen.insert(ends)) else { continue };
            let [a, b] = merged.map(entity).map(|(side, node)| side.title(node));
            link.reason += &format!(" With the other links it would merge “{a:.80}” and “{b:.80}”.");
            link.status = link.status.max(LinkStatus::Doubtful);
            let entities = merged.map(entity).map(|(side, node)| side.iri(node).to_owned());
            merges.push(Merge { entities, weakest: [link.source.clone(), link.target.clone()] });
        }
        merges
    }
}

impl Check {
    /// The run behind it. Its links are those that an update would write.
    pub fn linking(&self) -> &Linking {
        &self.linking
    }

    /// Writes a row for each link, with commas or tabs as the `separator`.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, separator: u8, out: &mut dyn Write) -> io::Result<()> {
        let mut table = spreadsheet(separator, out)?;
        table.write_record([
            "source",
            "target",
            "confidence",
            "status",
            "reason",
            "suggestion",
            "source_label",
            "target_label",
        ])?;
        for CheckedLink { source, target, confidence, status, reason, suggestion, labels, .. } in &self.links {
            let confidence = format!("{confidence:.4}");
            let cells = [
                source,
                target,
                &confidence,
                <&str>::from(status),
                reason,
                suggestion.as_deref().unwrap_or(""),
                &labels[0],
                &labels[1],
            ];
            table.write_record(cells.map(spreadsheet_text))?;
        }
        table.flush()
    }
}

impl fmt::Display for CheckSummary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (status, &count) in &self.counts {
            writeln!(out, "{:>9}  {}", grouped(count), <&str>::from(status))?;
        }
        self.notes().try_for_each(|note| writeln!(out, "{note}"))
    }
}

impl CheckSummary {
    pub(super) fn notes(&self) -> impl Iterator<Item = String> {
        let notes = [
            (self.merges.len(), "Links that would merge different things"),
            (self.left_out, "Links that were not judged, as they are not between the entities of this job"),
        ];
        notes.into_iter().filter(|note| note.0 > 0).map(|(count, note)| format!("{note}: {}", grouped(count)))
    }
}
