//! Saves what a run learnt, and gives saved weights to a new run.

use super::Linking;
use super::job::Job;
use super::rounds::Learner;
use super::saved::{ClassWeights, FORMAT, Field, Paths, SavedMatcher, VERSION, needs_two_graphs};
use crate::compare::Scorer;
use crate::compare::pairing::Attribute;
use crate::matcher::weights::Learnt;
use crate::matcher::{ClassPair, Matcher, Scale};
use crate::records::route::satisfy;
use crate::records::{PathName, Role};
use crate::{Hints, Result};

/// Only the class pairs with the most links keep weights of their own.
pub(super) const MAX_CLASS_PAIRS: usize = 50;

impl SavedMatcher {
    /// Gives the `matcher` these weights. A field is known by its scale and the target's properties.
    pub(super) fn fix(&self, matcher: &mut Matcher, job: &Job, scorer: &Scorer) {
        let own = fields(job, scorer);
        let is_same = |a: &Field, b: &Field| {
            let shares_target = |(a, b): (&Paths, &Paths)| {
                a.target
                    .iter()
                    .any(|own| b.target.iter().any(|saved| own.view == saved.view && satisfy(&own.steps, &saved.steps)))
            };
            a.scale == b.scale && a.properties.as_ref().zip(b.properties.as_ref()).is_none_or(shares_target)
        };
        let places: Vec<Option<usize>> =
            own.iter().map(|own| self.fields.iter().position(|saved| is_same(own, saved))).collect();
        matcher.fix(|classes| {
            let weights = classes.map_or(&self.other_classes, |classes| self.weights_of(job.class_iris(classes)));
            let fields = places.iter().map(|place| place.map(|at| &weights.fields[at][..])).collect();
            Learnt { intercept: weights.intercept, fields }
        });
    }

    /// The rows of a sheet have no class, and take the weights of whatever was linked to the target's.
    fn weights_of(&self, [source, target]: [Option<&str>; 2]) -> &ClassWeights {
        let mut with_target = self.class_pairs.iter().filter(|weights| weights.target.as_deref() == target);
        let exact = with_target.clone().find(|weights| weights.source.as_deref() == source);
        exact.or_else(|| with_target.next().filter(|_| source.is_none())).unwrap_or(&self.other_classes)
    }
}

pub(super) fn fields(job: &Job, scorer: &Scorer) -> Vec<Field> {
    let paths = |attribute: &Attribute| Paths::of(&job.description, job.orientation, &attribute.paths);
    let field = |(at, scale): (usize, Scale)| Field { scale, properties: scorer.attribute(at).map(paths) };
    scorer.scales().into_iter().enumerate().map(field).collect()
}

impl Linking {
    /// How many links each class pair has, most first.
    pub(crate) fn linked_class_pairs(&self) -> Vec<(ClassPair, usize)> {
        self.job.count_by_class_pair(&self.fewest_pairs())
    }

    /// What was learnt from the data and from the decisions so far.
    ///
    /// # Errors
    /// If the links are those within one graph, or a published method made them.
    pub fn matcher(&self) -> Result<SavedMatcher> {
        let learner = self.learner()?;
        if self.job.description.is_one_graph() {
            return Err(needs_two_graphs());
        }
        let hints = Hints { background: Vec::new(), ..self.settings.hints.clone() };
        Ok(SavedMatcher { hints, ..SavedMatcher::of(&self.job, learner, self.linked_class_pairs()) })
    }
}

impl SavedMatcher {
    /// The `class_pairs` come with their numbers of links, most first.
    pub(crate) fn of(job: &Job, learner: &Learner, class_pairs: Vec<(ClassPair, usize)>) -> Self {
        let weights = |classes: Option<ClassPair>, links: usize| {
            let [source, target] = classes.map(|classes| job.class_iris(classes)).unwrap_or_default();
            let (intercept, fields) = learner.matcher.learnt(classes);
            ClassWeights {
                source: source.map(str::to_owned),
                target: target.map(str::to_owned),
                links,
                intercept,
                fields,
            }
        };
        let class_pairs = class_pairs.into_iter().take(MAX_CLASS_PAIRS);
        let (names, fields) =
            (Paths::of(&job.description, job.orientation, &learner.scorer.pairing.names), fields(job, &learner.scorer));
        let source = job.orientation.turn(job.description.sides.each_ref())[0];
        let paths = (0..source.paths.len() as u32).filter(|&path| source.role(path) != Role::Relation);
        let is_paired = |path: &PathName| {
            fields.iter().flat_map(|field| &field.properties).chain([&names]).any(|paths| paths.source.contains(path))
        };
        let mut unpaired: Vec<PathName> =
            paths.map(|path| source.path_name(path)).filter(|path| !is_paired(path)).collect();
        unpaired.sort_unstable();
        unpaired.dedup();
        Self {
            format: FORMAT.into(),
            version: VERSION,
            class_pairs: class_pairs.map(|(classes, links)| weights(Some(classes), links)).collect(),
            other_classes: weights(None, 0),
            names,
            fields,
            unpaired,
            hints: Hints::default(),
        }
    }
}
