//! A user's sheet, and the answers for it.

use super::answers::{Brought, RowAnswer};
use crate::load::table::Book;
use crate::{Input, Linking, Skipped};

/// A CSV, TSV, xlsx, xls or ods file whose rows are to be looked up.
pub struct Sheet {
    pub(super) input: Input,
    pub(super) book: Book,
    /// The file itself, unpacked.
    pub(super) bytes: Vec<u8>,
    /// The rows and the sheets that were not read.
    pub skipped: Vec<Skipped>,
}

/// What to look up in a sheet, and what to add to it.
#[derive(Default)]
pub struct SheetOptions {
    /// The header of the column to match. The default is the one with the rows' own names.
    pub column: Option<String>,
    /// The other columns that describe what it names. By default they are told from their values.
    pub with: Vec<String>,
    /// Properties of the target to write beside each match.
    pub bring: Vec<String>,
    /// Sheets that were matched and corrected before. A correction holds for each row that says the same.
    pub earlier: Vec<Sheet>,
}

/// For each seed, and each correction of an earlier sheet, whether it found a row.
pub(super) type SeedUse = Vec<bool>;

pub(super) struct Matched {
    pub(super) linking: Linking,
    /// One for each row.
    pub(super) answers: Vec<RowAnswer>,
    pub(super) brought: Vec<Brought>,
    /// The headers of the columns that were looked up.
    pub(super) name: Vec<String>,
    pub(super) details: Vec<String>,
    /// The columns whose cells name a row. An answer holds only while they stay.
    pub(super) naming_columns: Vec<usize>,
    pub(super) seed_use: SeedUse,
}
