//! Fields that a user says are to be compared.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::key::two_sides;
use crate::value::tolerance::Tolerance;
use crate::{Error, Result};

/// A source's and a target's field that say the same.
///
/// ```
/// for text in ["born=birthYear", "heading=title as name", "height=h within 2%", "floors within 1"] {
///     text.parse::<sameas::Comparison>()?;
/// }
/// # Ok::<(), sameas::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Comparison {
    pub(crate) fields: [String; 2],
    /// `None` leaves it to their values.
    pub(crate) kind: Option<CompareAs>,
    pub(crate) tolerance: Option<Tolerance>,
}

/// What the values of two fields are compared as.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CompareAs {
    /// Names of the entities, beside any others that they have.
    Name,
    /// Dates, years or spans of them.
    Date,
    /// Places on the earth.
    Point,
    /// Numbers, or quantities with units.
    Number,
    /// Codes, which are equal or are not.
    Identifier,
    /// Words.
    Text,
}

impl FromStr for Comparison {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (rest, tolerance) =
            match text.rsplit_once(" within ").filter(|(_, amount)| amount.contains(char::is_numeric)) {
                Some((rest, amount)) => (
                    rest,
                    Some(
                        tolerance(amount.trim())
                            .ok_or_else(|| Error::Usage(format!("{amount} is no tolerance, such as 0.5 or 2%")))?,
                    ),
                ),
                None => (text, None),
            };
        let kinds = <CompareAs as strum::VariantNames>::VARIANTS.join(", ");
        let (rest, kind) = match rest.rsplit_once(" as ").filter(|(_, kind)| !kind.contains('=')) {
            Some((rest, kind)) => (
                rest,
                Some(kind.trim().parse().map_err(|_| Error::Usage(format!("fields are compared as one of: {kinds}")))?),
            ),
            None => (rest, tolerance.map(|_| CompareAs::Number)),
        };
        if tolerance.is_some() && kind != Some(CompareAs::Number) {
            return Err(Error::Usage("only numbers are compared within a tolerance".into()));
        }
        Ok(Self { fields: two_sides(rest)?.map(str::to_owned), kind, tolerance })
    }
}

fn tolerance(text: &str) -> Option<Tolerance> {
    let amount =
        text.trim_end_matches('%').trim().parse::<f32>().ok().filter(|amount| amount.is_finite() && *amount >= 0.0)?;
    Some(if text.ends_with('%') { Tolerance::Relative(amount / 100.0) } else { Tolerance::Absolute(amount) })
}
