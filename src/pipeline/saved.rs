//! What a run learnt, by the IRIs of its properties and classes, to be used on other data.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::job::Job;
use super::rounds::Learner;
use super::{Linking, Orientation};
use crate::compare::Scorer;
use crate::compare::pairing::{Attribute, GivenPairing};
use crate::matcher::weights::{Learnt, LevelWeights};
use crate::matcher::{ClassPair, Matcher, Scale};
use crate::records::route::satisfy;
use crate::records::{Description, PathName, Role, SIDES, Side};
use crate::{Error, Input, Result};

const FORMAT: &str = "sameas matcher";
/// Version 2 adds steps that run backwards, or name the class and the kind of a part. Version 1 is a subset of it.
const VERSION: u32 = 2;
/// Only the class pairs with the most links keep weights of their own.
const MAX_CLASS_PAIRS: usize = 50;

/// Which properties say the same, and what agreeing and differing in each is worth.
///
/// It holds none of the data but the IRIs of properties and classes. Get one from [`Linking::matcher`], and use it
/// through [`Settings::matcher`](crate::Settings::matcher).
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedMatcher {
    format: String,
    version: u32,
    /// The properties that hold names.
    names: Paths,
    fields: Vec<Field>,
    /// The source's properties that were compared with nothing.
    unpaired: Vec<PathName>,
    /// Most links first.
    class_pairs: Vec<ClassWeights>,
    other_classes: ClassWeights,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Paths {
    pub source: Vec<PathName>,
    pub target: Vec<PathName>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Field {
    pub scale: Scale,
    /// `None` for names, and for what compares two entities as a whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub properties: Option<Paths>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ClassWeights {
    /// `None` for entities with no class.
    source: Option<String>,
    target: Option<String>,
    links: usize,
    intercept: f32,
    /// The levels of each of [`SavedMatcher::fields`].
    fields: Vec<Vec<LevelWeights>>,
}

impl Paths {
    fn of(description: &Description, orientation: Orientation, paths: &[Vec<u32>; 2]) -> Self {
        let named = SIDES.map(|at| paths[at].iter().map(|&path| description.sides[at].path_name(path)).collect());
        let [source, target] = orientation.turn(named);
        Self { source, target }
    }

    /// Those that the graphs have, on the left and on the right.
    fn find(&self, description: &Description, orientation: Orientation) -> [Vec<u32>; 2] {
        let names = orientation.turn([&self.source, &self.target]);
        SIDES.map(|at| find_paths(&description.sides[at], names[at]))
    }
}

fn find_paths(side: &Side, names: &[PathName]) -> Vec<u32> {
    let is_named = |&path: &u32| {
        let own = &side.paths[path as usize];
        names.iter().any(|name| name.view == own.view && satisfy(&own.route.steps, &name.steps))
    };
    (0..side.paths.len() as u32).filter(is_named).collect()
}

/// The `fields` whose properties both graphs have.
pub(super) fn attributes(fields: &[Field], description: &Description, orientation: Orientation) -> Vec<Attribute> {
    let attribute = |field: &Field| {
        let paths = field.properties.as_ref()?.find(description, orientation);
        paths.iter().all(|paths| !paths.is_empty()).then_some(Attribute { paths, scale: field.scale })
    };
    fields.iter().filter_map(attribute).collect()
}

impl SavedMatcher {
    /// Reads a file that [`SavedMatcher::write`] wrote.
    ///
    /// # Errors
    /// If it cannot be read, is no matcher, or is from a later release.
    pub fn read(location: &str) -> Result<Self> {
        Self::read_from(&Input::new(location))
    }

    /// Like [`SavedMatcher::read`], for the first location of an input, which may be in memory.
    ///
    /// # Errors
    /// As for [`SavedMatcher::read`].
    pub fn read_from(input: &Input) -> Result<Self> {
        let (location, text) = (input.location(), input.text()?);
        let malformed = |error: serde_json::Error| {
            let (position, message) = ((error.line() as u64, error.column() as u64), error.to_string());
            Error::syntax(
                location,
                position,
                format!("this is no saved matcher: {}", message.split(" at line").next().unwrap_or_default()),
            )
        };
        let head: serde_json::Value = serde_json::from_str(&text).map_err(malformed)?;
        if head["format"] != FORMAT {
            return Err(Error::Input(format!("{location}: this is no saved matcher")));
        }
        if !(1..=VERSION).any(|version| head["version"] == version) {
            return Err(Error::Input(format!(
                "{location}: this matcher has version {}, and this release reads versions up to {VERSION}",
                head["version"]
            )));
        }
        let matcher: Self = serde_json::from_str(&text).map_err(malformed)?;
        matcher.check().map_err(|error| Error::Input(format!("{location}: {error}"))).map(|()| matcher)
    }

    /// Writes it as JSON.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        writeln!(out)
    }

    pub(super) fn check(&self) -> Result<()> {
        let is_for_values = |scale: Scale| {
            scale.given().is_none() && ![Scale::Name, Scale::Usage, Scale::Completeness].contains(&scale)
        };
        let fits = |(field, levels): (&Field, &Vec<LevelWeights>)| {
            field.properties.is_some() == is_for_values(field.scale)
                && levels.len() == field.scale.levels().len()
                && levels.iter().all(LevelWeights::is_valid)
        };
        for weights in self.class_pairs.iter().chain([&self.other_classes]) {
            let mut fields = self.fields.iter().zip(&weights.fields);
            let unfit = fields.position(|field| !fits(field));
            if let Some(at) = unfit.or((weights.fields.len() != self.fields.len()).then_some(weights.fields.len())) {
                return Err(Error::Usage(format!(
                    "field {} of the matcher does not have the levels of its scale, with m and u above 0 and up to 1",
                    at + 1
                )));
            }
        }
        Ok(())
    }

    /// Fails if the matcher was learnt for a target that has no property in common with this one.
    pub(crate) fn check_target(&self, has_path: impl Fn(&PathName) -> bool) -> Result<()> {
        let compared = self.fields.iter().flat_map(|field| &field.properties).flat_map(|paths| &paths.target);
        let mut wanted = self.names.target.iter().chain(compared).filter(|path| !path.steps.is_empty()).peekable();
        match wanted.peek().map(|path| Vec::from_iter(path.steps.iter().map(|step| step.property.as_str())).join(" ")) {
            Some(first) if !wanted.any(has_path) => Err(Error::Input(format!(
                "the matcher is for another target: this one has none of its properties, such as {first}"
            ))),
            _ => Ok(()),
        }
    }

    /// A property that is new to the matcher is left to be paired by its values.
    pub(super) fn pairing(&self, description: &Description, orientation: Orientation) -> GivenPairing {
        let unpaired = Paths { source: self.unpaired.clone(), target: Vec::new() };
        let mut given = GivenPairing { settled: unpaired.find(description, orientation), ..GivenPairing::default() };
        given.pairing.names = self.names.find(description, orientation);
        given.pairing.attributes = attributes(&self.fields, description, orientation);
        given
    }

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

fn fields(job: &Job, scorer: &Scorer) -> Vec<Field> {
    let paths = |attribute: &Attribute| Paths::of(&job.description, job.orientation, &attribute.paths);
    let field = |(at, scale): (usize, Scale)| Field { scale, properties: scorer.attribute(at).map(paths) };
    scorer.scales().into_iter().enumerate().map(field).collect()
}

impl Linking {
    /// How many links each class pair has, most first.
    pub(crate) fn linked_class_pairs(&self) -> Vec<(ClassPair, usize)> {
        self.job.count_by_class_pair(&if self.job.description.is_one_graph() { self.joins() } else { self.pairs() })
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
        Ok(SavedMatcher::of(&self.job, learner, self.linked_class_pairs()))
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
        }
    }
}

pub(super) fn needs_two_graphs() -> Error {
    Error::Usage("a saved matcher is for linking one source to one target with the default method".into())
}
