//! The one error type of the library.

use std::fmt::Display;
use std::io;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job stopped. Each message names the cause and, where there is one, the fix.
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
    /// The data is well formed but cannot serve the job.
    #[error("{0}")]
    Input(String),
    /// The embedding model cannot be had or used.
    #[error("{0}\nTo link without a model, pass --model none.")]
    Model(String),
    /// A server failed, or its answer cannot be trusted.
    #[error("{0}")]
    Remote(String),
}

impl Error {
    /// Adds the file's name to an I/O error, for `map_err`.
    pub fn io(file: impl Display) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { file: file.to_string(), source }
    }

    pub(crate) fn syntax(file: impl Display, (line, column): (u64, u64), message: impl Display) -> Self {
        Self::Syntax { file: file.to_string(), line, column, message: message.to_string() }
    }
}
