//! Keys: fields whose values identify an entity.

use std::str::FromStr;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::store::{iri, minted};
use crate::{Error, Result};

/// In place of a field, this stands for the last part of the IRI, or for a row's id.
const ID: &str = "@id";

/// Fields whose values together identify an entity.
///
/// ```
/// let key: sameas::Key = "surname+born=last+birthYear".parse()?;
/// let in_the_iri: sameas::Key = r"viaf=@id(viaf/(\d+))".parse()?;
/// # Ok::<(), sameas::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Key {
    /// As the user wrote it, for reasons.
    pub(crate) text: String,
    /// For each part, the source's and the target's field.
    pub(crate) parts: Vec<[String; 2]>,
}

/// One side of one part of a key.
pub(crate) enum KeyPart<'a> {
    Field(&'a str),
    /// With a pattern, its first group or else all that it matches in the IRI.
    OfIri(Option<Regex>),
}

impl<'a> KeyPart<'a> {
    pub fn is_of_iri(name: &str) -> bool {
        name.starts_with(ID)
    }

    pub fn parse(name: &'a str) -> Result<Self> {
        let Some(rest) = name.strip_prefix(ID) else { return Ok(Self::Field(name)) };
        let invalid = |why: String| Error::Usage(format!("{name} is neither {ID} nor {ID}(PATTERN): {why}"));
        if rest.is_empty() {
            return Ok(Self::OfIri(None));
        }
        let pattern = rest
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'))
            .ok_or_else(|| invalid("a bracket is missing".into()))?;
        Regex::new(pattern).map(|pattern| Self::OfIri(Some(pattern))).map_err(|error| invalid(error.to_string()))
    }

    pub fn piece_of(iri: &str, pattern: Option<&Regex>) -> Option<String> {
        let Some(pattern) = pattern else {
            return Some(if iri.starts_with(minted::TABLE) { minted::id(iri) } else { iri::local_name(iri).into() });
        };
        let found = pattern.captures(iri)?;
        Some(found.get(1).or_else(|| found.get(0))?.as_str().to_owned())
    }
}

/// Splits at each `separator` that is not within brackets.
pub(super) fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |character: char| {
        depth += i32::from("(<".contains(character)) - i32::from(")>".contains(character));
        character == separator && depth <= 0
    };
    text.split(is_separator).map(str::trim).collect()
}

/// The source's and the target's side of `P=Q`. One name stands for both.
pub(super) fn two_sides(text: &str) -> Result<[&str; 2]> {
    match split_outside_brackets(text, '=')[..] {
        [both] if !both.is_empty() => Ok([both; 2]),
        [source, target] if !source.is_empty() && !target.is_empty() => Ok([source, target]),
        _ => Err(Error::Usage(format!("{text}: expected a source's field, =, and a target's field"))),
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let sides = two_sides(text)?;
        let [sources, targets] = sides.map(|side| split_outside_brackets(side, '+'));
        // A field that was joined from several, such as a name from its parts, has a + in what it is called.
        let parts = if sources.len() == targets.len() {
            sources.into_iter().zip(targets).map(Into::into).collect()
        } else {
            vec![sides]
        };
        parts.as_flattened().iter().try_for_each(|name| KeyPart::parse(name).map(drop))?;
        Ok(Self {
            text: text.trim().to_owned(),
            parts: parts.into_iter().map(|names| names.map(str::to_owned)).collect(),
        })
    }
}
