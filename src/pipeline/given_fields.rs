//! The fields that a user says hold names, are to be compared or are not, in the terms of one job.

use super::Orientation;
use crate::compare::columns::Column;
use crate::compare::pairing::{Attribute, GivenPairing, scale_for};
use crate::compare::values::amount;
use crate::hints::{CompareAs, Comparison, Hints};
use crate::matcher::Scale;
use crate::records::{Description, Role, SIDES};
use crate::value::Form;
use crate::{Error, PropertySetting, Result};

const ROLES: [&str; 2] = ["source", "target"];

/// The left and the right paths of a source's and a target's field.
fn paths_of(description: &Description, orientation: Orientation, names: [&str; 2]) -> Result<[Vec<u32>; 2]> {
    let (names, roles) = (orientation.turn(names), orientation.turn(ROLES));
    let [left, right] =
        SIDES.map(|side| description.sides[side].field_called(names[side], PropertySetting::Compared, roles[side]));
    Ok([left?, right?])
}

/// # Errors
/// If no value of a field is of the kind that the user named, or the two have none in common.
fn scale_of(description: &Description, comparison: &Comparison, paths: &[Vec<u32>; 2]) -> Result<Scale> {
    let (lexicon, text) = (&description.lexicon, comparison.fields.join("="));
    let Some(kind) = comparison.kind else {
        let own = |side: usize| {
            let column = Column::all(description, side, true)
                .into_iter()
                .find(|column| column.paths.iter().any(|path| paths[side].contains(path)));
            column.map_or(Scale::Words, |column| column.scale)
        };
        return scale_for(SIDES.map(own)).ok_or_else(|| {
            Error::Input(format!("{text}: these hold different kinds of value, and cannot be compared"))
        });
    };
    let (scale, is_of_kind): (Scale, &dyn Fn(u32) -> bool) = match kind {
        CompareAs::Date => (Scale::Date, &|value| lexicon.form(value).span().is_some()),
        CompareAs::Point => (Scale::Point, &|value| matches!(lexicon.form(value), Form::Point(_))),
        CompareAs::Number => (Scale::Measure, &|value| amount(lexicon, value).is_some()),
        CompareAs::Identifier => (Scale::Identifier, &|_| true),
        CompareAs::Name | CompareAs::Text => (Scale::Words, &|_| true),
    };
    for (side, paths) in description.sides.iter().zip(paths) {
        let facts = || side.facts.items().iter().filter(|fact| paths.contains(&fact.path));
        if let Some(example) = facts().next().filter(|_| !facts().any(|fact| is_of_kind(fact.value))) {
            let (field, kind) = (side.path_label(example.path), <&str>::from(kind));
            return Err(Error::Input(format!(
                "{text}: no value of {field} reads as a {kind}. One of them is \"{:.80}\"",
                side.written(example)
            )));
        }
    }
    Ok(scale)
}

/// Adds the `hints` to what is `given` already. They stand above it.
pub(super) fn apply(
    hints: &Hints,
    description: &Description,
    orientation: Orientation,
    given: &mut GivenPairing,
) -> Result<()> {
    for (source, target) in &hints.never_compared {
        let paths = paths_of(description, orientation, [source, target])?;
        let overlaps = |field: &Attribute, side: usize| field.paths[side].iter().any(|path| paths[side].contains(path));
        given.pairing.attributes.retain(|field| !SIDES.into_iter().all(|side| overlaps(field, side)));
        given.forbidden.extend(
            description.is_one_graph().then(|| [paths[1].clone(), paths[0].clone()]).into_iter().chain([paths]),
        );
    }
    let (names, roles) = (orientation.turn(hints.names.each_ref()), orientation.turn(ROLES));
    for (at, name) in SIDES.into_iter().filter_map(|at| Some((at, names[at].as_ref()?))) {
        let side = &description.sides[at];
        given.pairing.names[at] = side.field_called(name, PropertySetting::Compared, roles[at])?;
        given.settled[at].extend((0..side.paths.len() as u32).filter(|&path| side.role(path) == Role::Name));
        given.settled[at].extend(given.pairing.names[at].clone());
        given.knows_names[at] = true;
    }
    for comparison in &hints.comparisons {
        let paths = paths_of(description, orientation, [&comparison.fields[0], &comparison.fields[1]])?;
        let scale = scale_of(description, comparison, &paths)?;
        given.pairing.attributes.retain(|field| {
            SIDES.into_iter().all(|side| field.paths[side].iter().all(|path| !paths[side].contains(path)))
        });
        let is_name = |side: usize| paths[side].iter().all(|&path| description.sides[side].role(path) <= Role::Alias);
        if comparison.kind.map_or(SIDES.into_iter().all(is_name), |kind| kind == CompareAs::Name) {
            for side in SIDES {
                given.pairing.names[side].extend(&paths[side]);
                given.settled[side].extend(&paths[side]);
            }
        } else {
            given.pairing.attributes.push(Attribute { paths, scale, tolerance: comparison.tolerance });
        }
    }
    Ok(())
}
