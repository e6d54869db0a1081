//! The one error type of the library.

use std::fmt::{self, Display};
use std::io;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job stopped. Each message names the cause, and [`Error::remedy`] the way out where a setting gives one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is wrong, whatever the data holds.
    #[error("{0}")]
    Usage(String),
    /// A file could not be read or written.
    #[error("{file}: {source}")]
    Io {
        /// The file, as the user named it.
        file: String,
        /// What the system said.
        source: io::Error,
    },
    /// A file breaks the rules of its format.
    #[error("{file}:{line}:{column}: {message}")]
    Syntax {
        /// The file, as the user named it.
        file: String,
        /// Counted from 1.
        line: u64,
        /// Counted from 1.
        column: u64,
        /// What is wrong there.
        message: String,
    },
    /// A setting names a property that the data lacks.
    #[error("{}", unknown_property(*.side, .name, .nearest))]
    UnknownProperty {
        /// What the property was named for.
        setting: PropertySetting,
        /// "source" or "target", or `None` where either graph would do.
        side: Option<&'static str>,
        /// As the user gave it.
        name: String,
        /// The most alike of the properties that exist.
        nearest: Vec<String>,
    },
    /// The data is well formed but cannot serve the job.
    #[error("{0}")]
    Input(String),
    /// The embedding model cannot be had or used.
    #[error("{0}")]
    Model(String),
    /// A server failed, or its answer cannot be trusted.
    #[error("{0}")]
    Remote(String),
    /// Another of these errors, which a change of settings avoids.
    #[error("{cause}")]
    Avoidable {
        /// What went wrong.
        cause: Box<Error>,
        /// What to change.
        remedy: Remedy,
    },
}

/// A setting that names a property.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum PropertySetting {
    /// A property to leave out.
    Ignored,
    /// A property that must match.
    MustMatch,
    /// A part of a key.
    Key,
    /// A property that is to be compared, or is not, or that holds the names.
    Compared,
    /// The property between a work and its author.
    Authorship,
    /// A property whose values are written into a sheet.
    Brought,
    /// A property in a query to the service.
    Queried,
}

/// The change of settings that avoids an error. A program words it in its own terms.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Name the file's encoding.
    NameEncoding,
    /// Name the file's syntax.
    NameSyntax,
    /// Name the column that identifies a table's rows.
    NameIdColumn,
    /// Name the sheet of a workbook.
    NameSheet,
    /// Name the column of a sheet that is to be matched.
    NameColumn,
    /// Read a table without its ids.
    IgnoreIds,
    /// Name the property that gives an entity's class.
    NameTypeProperty,
    /// Name the graph in the input, not in the query.
    NameGraph,
    /// Name the property between a work and its author.
    NameAuthorship,
    /// Read the file as seeds, and keep new decisions in another.
    UseAsSeeds,
    /// Look for duplicates within the one graph.
    Dedupe,
    /// List the members of the clusters, and not their pairs.
    ListMembers,
    /// Link with an embedding model.
    UseModel,
    /// Run the model on a server, and give its address.
    ServeModel,
    /// Link without an embedding model.
    NoModel,
    /// Link without a chat model.
    NoChatModel,
    /// Link with the default method.
    DefaultMethod,
    /// Give some links that are known.
    GiveSeeds,
}

/// The message for bytes that are not UTF-8.
pub(crate) const NOT_UTF_8: &str = "these bytes are not UTF-8";

fn unknown_property(side: Option<&str>, name: &str, nearest: &[String]) -> impl Display {
    fmt::from_fn(move |out| match side {
        Some(side) => write!(out, "the {side} has no property {name}. It has: {}", nearest.join(", ")),
        None if nearest.is_empty() => write!(out, "neither graph has the property {name}"),
        None => write!(out, "no graph has the property {name}. They have: {}", nearest.join(", ")),
    })
}

impl Error {
    /// Adds the file's name to an I/O error, for `map_err`.
    pub fn io(file: impl Display) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { file: file.to_string(), source }
    }

    /// The error itself, without its remedy.
    pub fn cause(&self) -> &Self {
        if let Self::Avoidable { cause, .. } = self { cause.cause() } else { self }
    }

    /// The change of settings that avoids it, if there is one.
    pub fn remedy(&self) -> Option<Remedy> {
        match self {
            Self::Avoidable { remedy, .. } => Some(*remedy),
            Self::Model(_) => Some(Remedy::NoModel),
            _ => None,
        }
    }

    pub(crate) fn without_training() -> Self {
        Self::Usage("this build lacks the cargo feature `training`".into())
    }

    pub(crate) fn avoided_by(self, remedy: Remedy) -> Self {
        Self::Avoidable { cause: Box::new(self), remedy }
    }

    pub(crate) fn syntax(file: impl Display, (line, column): (u64, u64), message: impl Display) -> Self {
        let message = message.to_string();
        let is_undecodable = message.starts_with(NOT_UTF_8);
        let error = Self::Syntax { file: file.to_string(), line, column, message };
        if is_undecodable { error.avoided_by(Remedy::NameEncoding) } else { error }
    }

    /// For a setting that names none of the `known` properties of one side.
    pub(crate) fn unknown_among(
        setting: PropertySetting,
        side: impl Into<Option<&'static str>>,
        name: &str,
        known: impl Iterator<Item = String>,
    ) -> Self {
        let last_part = name.rsplit(['/', '#']).next().unwrap_or_default();
        let mut nearest = Vec::from_iter(known);
        nearest.sort_by_cached_key(|known| (strsim::levenshtein(known, last_part), known.clone()));
        nearest.dedup();
        nearest.truncate(10);
        Self::UnknownProperty { setting, side: side.into(), name: name.to_owned(), nearest }
    }

    /// For a setting that either graph could satisfy.
    pub(crate) fn unknown_property(setting: PropertySetting, name: &str) -> Self {
        Self::UnknownProperty { setting, side: None, name: name.to_owned(), nearest: Vec::new() }
    }
}
