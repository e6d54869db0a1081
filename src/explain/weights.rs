//! What agreeing and differing in each field is worth, for a chart.

use serde::Serialize;

use super::Finding;
use super::reason::level_finding;
use crate::Linking;
use crate::matcher::levels::Given;
use crate::matcher::weights::LevelWeights;
use crate::matcher::{ClassPair, Scale};
use crate::pipeline::rounds::Learner;
use crate::records::SIDES;

const MAX_CLASS_PAIRS: usize = 8;
/// A field is shown if this share of the likely pairs could be compared in it.
const MIN_USE: f32 = 0.05;
/// And only if agreeing and differing in it are this far apart, in log-odds.
const MIN_GAP: f32 = 1.0;
const LIKELY: f32 = 0.01;

#[derive(Serialize)]
pub(crate) struct ClassWeights {
    /// The source's and the target's class, in words.
    classes: [Option<String>; 2],
    pub links: usize,
    fields: Vec<FieldWeights>,
}

/// In log-odds, against a look-alike.
#[derive(Serialize)]
struct FieldWeights {
    name: String,
    agreeing: f32,
    differing: f32,
}

/// The mean weight of the levels with this finding, by how often each occurs: in links, or else among strangers.
fn mean_weight(scale: Scale, levels: &[LevelWeights], finding: Finding) -> f32 {
    let (mut sum, mut total) = (0.0, f32::MIN_POSITIVE);
    for (_, level) in levels.iter().enumerate().filter(|&(at, _)| level_finding(scale, at) == finding) {
        let share = if finding == Finding::Agrees { level.m } else { level.u };
        sum += share
            * if level.conflict < 0.0 {
                level.against_look_alike.min(level.conflict)
            } else {
                level.against_look_alike
            };
        total += share;
    }
    sum / total
}

impl Linking {
    /// For the class pairs with the most links.
    pub(crate) fn weights(&self) -> Vec<ClassWeights> {
        let Some(learner) = &self.learner else { return Vec::new() };
        let weights = |(classes, links): (ClassPair, usize)| {
            let members = self.job.class_members(classes);
            let words = SIDES.map(|at| self.job.description.sides[at].class_words(members[at]));
            let (words, iris) = (self.orientation.turn(words), self.job.class_iris(classes));
            ClassWeights {
                classes: SIDES.map(|at| iris[at].and(words[at].clone())),
                links,
                fields: self.field_weights(learner, classes),
            }
        };
        let mut class_pairs = self.linked_class_pairs();
        let is_named = |classes: ClassPair| self.job.description.sides[0].is_named(self.job.class_members(classes)[0]);
        class_pairs.sort_by_key(|&(classes, links)| std::cmp::Reverse((links, is_named(classes))));
        class_pairs.into_iter().take(MAX_CLASS_PAIRS).map(weights).collect()
    }

    fn field_weights(&self, learner: &Learner, classes: ClassPair) -> Vec<FieldWeights> {
        let (candidates, scales) = (&self.ranking.candidates, learner.scorer.scales());
        let (mut uses, mut pairs) = (vec![0.0; scales.len()], 0.0);
        for (index, &pair) in candidates.pairs.iter().enumerate() {
            if self.ranking.resolution.probabilities[index] >= LIKELY && self.job.class_pair(pair) == classes {
                uses.iter_mut()
                    .zip(candidates.outcomes_of(index))
                    .for_each(|(uses, outcome)| *uses += f32::from(outcome.split().is_some()));
                pairs += 1.0;
            }
        }
        let (_, levels) = learner.matcher.learnt(Some(classes));
        let weights = |field: usize| FieldWeights {
            name: self.field_name(learner, field, scales[field]),
            agreeing: mean_weight(scales[field], &levels[field], Finding::Agrees),
            differing: mean_weight(scales[field], &levels[field], Finding::Differs),
        };
        let is_telling = |field: &FieldWeights| (field.agreeing - field.differing).abs() >= MIN_GAP;
        (0..scales.len()).filter(|&field| uses[field] > MIN_USE * pairs).map(weights).filter(is_telling).collect()
    }

    fn field_name(&self, learner: &Learner, field: usize, scale: Scale) -> String {
        if let Some(attribute) = learner.scorer.attribute(field) {
            let words = SIDES.map(|at| self.job.description.sides[at].path_words(attribute.paths[at][0]));
            let [source, target] = self.orientation.turn(words);
            return if source == target { source } else { format!("{source} / {target}") };
        }
        let name = match scale {
            Scale::Text(_) => "wording",
            Scale::Meaning(_) => "meaning",
            Scale::Codes(_) => "numbers and codes",
            Scale::Neighbours(_) => "connections",
            Scale::Usage => "values in linked entities",
            Scale::Completeness => "having details to compare",
            _ => "name",
        };
        match scale.given() {
            Some(Given::NamesAgree) => format!("{name}, where the names agree"),
            Some(Given::NamesOverlap) => format!("{name}, where the names overlap"),
            Some(Given::NoNameInCommon) => format!("{name}, with no name in common"),
            None => name.to_owned(),
        }
    }
}
