//! Data that is in memory already.

use std::fmt;
use std::sync::Arc;

use super::Syntax;
use crate::Index;

/// What stands in for a file. See [`Input::contents`](crate::Input::contents).
#[derive(Clone)]
pub enum Content {
    /// The bytes of a file of this syntax.
    File(Syntax, Arc<[u8]>),
    /// A data frame as UTF-8 CSV, with commas and its header in the first row. With no column of ids, a row's id is
    /// its position from 0.
    Frame(Arc<[u8]>),
    /// An index.
    Index(Index),
}

impl Content {
    pub(super) fn syntax(&self) -> Syntax {
        match self {
            Self::File(syntax, _) => *syntax,
            Self::Frame(_) => Syntax::Table,
            Self::Index(_) => Syntax::Index,
        }
    }

    /// Empty for an index.
    pub(super) fn bytes(&self) -> &[u8] {
        match self {
            Self::File(_, bytes) | Self::Frame(bytes) => bytes,
            Self::Index(_) => &[],
        }
    }
}

impl fmt::Debug for Content {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?} in memory", self.syntax())
    }
}
