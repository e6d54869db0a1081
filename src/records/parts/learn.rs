//! Learns a graph's anatomy from its shape.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::anatomy::{Anatomy, Attachment, Bond};
use super::judge;
use super::nodes::{NO_TERM, Nodes, Purpose};
use super::owners::{Candidate, winners};
use super::survey::{Survey, Surveyor, ValueTies};
use super::ties::{Group, groups};
use crate::store::TermId;

/// The classes and properties whose nodes the user calls things, and those that they call parts.
#[derive(Default, Clone, Copy)]
pub(crate) struct Overruled<'a> {
    pub things: &'a [String],
    pub parts: &'a [String],
}

/// Only the nodes that `may_be_part` are considered. The terms of a vocabulary, for one, are always things.
pub(crate) fn learn(
    nodes: &Nodes<'_>,
    may_be_part: &(dyn Fn(TermId) -> bool + Sync),
    overruled: Overruled<'_>,
) -> Anatomy {
    let graph = nodes.graph;
    let groups = groups(nodes, may_be_part);
    let survey_all = |values: &ValueTies, is_known: &(dyn Fn(&Group) -> bool + Sync)| -> Vec<Option<Survey>> {
        groups.par_iter().map(|group| (!is_known(group)).then(|| Surveyor::new(nodes, values).survey(group))).collect()
    };
    // A graph with no literals has no values, so nothing in it is a mere part.
    let has_values = graph.iris().start > 0;

    // The nodes that carry one value come first, as they show which of the others have names.
    let first = survey_all(&ValueTies::default(), &|_| false);
    let value_ties = |value_classes: &FxHashSet<TermId>| -> ValueTies {
        let carries_value = |(group, survey): (&Group, &Option<Survey>)| {
            let is_value_class = value_classes.contains(&group.tie.class);
            let survey =
                survey.as_ref().filter(|survey| has_values && judge::is_value(group, survey, is_value_class))?;
            Some((group.tie, survey.kind))
        };
        groups.iter().zip(&first).filter_map(carries_value).collect()
    };
    let plain_values = value_ties(&FxHashSet::default());
    let values = value_ties(&plain_values.keys().map(|tie| tie.class).filter(|&class| class != NO_TERM).collect());
    let second = survey_all(&values, &|group| values.contains_key(&group.tie) || values.is_empty());
    let surveys: Vec<Survey> = second.into_iter().zip(first).filter_map(|(second, first)| second.or(first)).collect();

    let text = |id: TermId| graph.text(id).to_owned();
    let attachment = |(group, survey): (&Group, &Survey)| {
        let tie = group.tie;
        let mut attachment = Attachment {
            property: text(tie.property),
            is_inverse: tie.is_inverse,
            class: (tie.class != NO_TERM).then(|| text(tie.class)),
            bond: None,
            kind: survey.kind.map(text),
            has_derived_labels: survey.has_derived_labels && !survey.is_confirmed && !survey.has_one_value,
        };
        let is_among = |names: &[String]| names.iter().any(|name| attachment.is_called(name));
        // A statement belongs to its subject, and a record to the thing that it describes.
        let is_backwards = tie.is_inverse
            && matches!(
                nodes.purpose(tie.property),
                Purpose::Value | Purpose::Kind | Purpose::List | Purpose::Provenance
            );
        let by_shape = values.contains_key(&tie).then_some(Bond::Value).or_else(|| judge::as_part(group, survey));
        attachment.bond = match by_shape {
            _ if is_among(overruled.things) || is_backwards => None,
            None if is_among(overruled.parts) => Some(Bond::OneOfSeveral),
            bond => bond.filter(|_| has_values),
        };
        attachment
    };
    let mut attachments: Vec<Attachment> = groups.iter().zip(&surveys).map(attachment).collect();

    let bonded: Vec<usize> = (0..groups.len()).filter(|&at| attachments[at].bond.is_some()).collect();
    let candidate = |&at: &usize| {
        Some(Candidate {
            tie: groups[at].tie,
            bond: attachments[at].bond?,
            carries_value: values.contains_key(&groups[at].tie),
            survey: &surveys[at],
        })
    };
    if !bonded.is_empty() {
        let candidates = Vec::from_iter(bonded.iter().filter_map(candidate));
        for (&at, has_won) in bonded.iter().zip(winners(nodes, &candidates, may_be_part)) {
            let attachment = &mut attachments[at];
            let is_forced = !attachment.is_inverse && overruled.parts.iter().any(|name| attachment.is_called(name));
            attachment.bond = attachment.bond.filter(|_| has_won || is_forced);
        }
    }
    attachments.retain(|attachment| attachment.bond.is_some() || (attachment.kind.is_some() && !attachment.is_inverse));
    Anatomy { attachments }
}
