//! What a run learnt, by the IRIs of its properties and classes, to be used on other data.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::Orientation;
use crate::compare::pairing::{Attribute, GivenPairing};
use crate::matcher::Scale;
use crate::matcher::weights::LevelWeights;
use crate::records::route::satisfy;
use crate::records::{Description, PathName, SIDES, Side};
use crate::{Error, Hints, Input, Result};

pub(super) const FORMAT: &str = "sameas matcher";
/// Version 2 adds steps that run backwards, or name the class and the kind of a part. Version 3 adds hints.
/// From version 4 a level is known by its name, so levels may be left out or stand in any order.
pub(super) const VERSION: u32 = 4;

/// The names of levels in earlier versions, each with the level that takes its weights today.
const REPLACED_LEVELS: [[&str; 2]; 2] =
    [["equal to a related synonym", "loosely equal"], ["one has no name", "one is called unknown"]];

/// Which properties say the same, and what agreeing and differing in each is worth.
///
/// It holds none of the data but the IRIs of properties and classes, and the hints that were given. Get one from [`Linking::matcher`], and use it
/// through [`Settings::matcher`](crate::Settings::matcher).
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedMatcher {
    pub(super) format: String,
    pub(super) version: u32,
    /// The properties that hold names.
    pub(super) names: Paths,
    pub(super) fields: Vec<Field>,
    /// The source's properties that were compared with nothing.
    pub(super) unpaired: Vec<PathName>,
    /// Most links first.
    pub(super) class_pairs: Vec<ClassWeights>,
    pub(super) other_classes: ClassWeights,
    #[serde(default, skip_serializing_if = "Hints::is_empty")]
    pub(crate) hints: Hints,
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
pub(super) struct ClassWeights {
    /// `None` for entities with no class.
    pub(super) source: Option<String>,
    pub(super) target: Option<String>,
    pub(super) links: usize,
    pub(super) intercept: f32,
    /// The levels of each of [`SavedMatcher::fields`].
    pub(super) fields: Vec<Vec<LevelWeights>>,
}

impl Paths {
    pub(super) fn of(description: &Description, orientation: Orientation, paths: &[Vec<u32>; 2]) -> Self {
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
        paths.iter().all(|paths| !paths.is_empty()).then_some(Attribute { paths, scale: field.scale, tolerance: None })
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
        let matcher = serde_json::from_str::<Self>(&text).map_err(malformed)?.migrated();
        matcher.check().map_err(|error| Error::Input(format!("{location}: {error}"))).map(|()| matcher)
    }

    fn migrated(mut self) -> Self {
        let all_weights = self.class_pairs.iter_mut().chain([&mut self.other_classes]);
        for saved in all_weights.flat_map(|weights| &mut weights.fields).flatten() {
            if let Some([_, today]) = REPLACED_LEVELS.iter().find(|[earlier, _]| *earlier == saved.level) {
                saved.level = (*today).to_owned();
            }
        }
        Self { version: VERSION, ..self }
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
            let names = field.scale.level_names();
            field.properties.is_some() == is_for_values(field.scale)
                && levels.iter().all(|level| level.is_valid() && names.contains(&level.level))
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
}

pub(super) fn needs_two_graphs() -> Error {
    Error::Usage("a saved matcher is for linking one source to one target with the default method".into())
}
