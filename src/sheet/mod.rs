//! A sheet in, and the same sheet out, with an answer beside each row.

mod added_sheet;
mod answers;
mod book;
mod matching;
mod queries;
mod ranges;
mod report;
mod write;
mod xlsx;
mod xml;

use std::fmt;

use serde::Serialize;

use self::book::Matched;
pub use self::book::{Sheet, SheetOptions};
use self::matching::TableJob;
pub use self::write::SheetFormat;
use crate::load::table::Book;
use crate::load::{Document, Syntax};
use crate::pipeline::looking_up::is_worth_looking_up;
use crate::{Cardinality, Dataset, Error, Input, Linking, Progress, Result, Settings, Skipped, Status, grouped};

/// A sheet with its answers.
pub struct MatchedSheet {
    sheet: Sheet,
    /// One for each of the sheet's tables.
    tables: Vec<Matched>,
}

/// What became of the rows of one sheet.
#[derive(Debug, Clone, Serialize)]
pub struct SheetSummary {
    /// The file, with the sheet of a workbook.
    pub sheet: String,
    /// The column that holds the names, if one is known to.
    pub column: Option<String>,
    /// The other columns that were read.
    pub with: Vec<String>,
    /// How many rows have a partner.
    pub matched: usize,
    /// How many should be looked at.
    pub possible: usize,
    /// How many have none.
    pub none: usize,
    /// How many of all these a person decided.
    pub decided: usize,
    /// As [`MatchedSheet::unused_seeds`] counts them.
    pub unused_seeds: usize,
}

impl Sheet {
    /// `column` is as in [`SheetOptions::column`]. It helps to find the header, and the right sheets.
    ///
    /// # Errors
    /// If the input is not one table or workbook, or cannot be read whole.
    pub fn read(input: &Input, column: Option<&str>) -> Result<Self> {
        input.check()?;
        let piped = Input { syntax: input.syntax.or(Some(Syntax::Table)), ..input.clone() };
        let document = match &input.locations[..] {
            [location] if location == "-" => Document::new(location, &piped)?,
            [location] if !Input::path_of(location).is_dir() => Document::new(location, input)?,
            _ => return Err(Error::Usage("a sheet is one file".into())),
        };
        if !matches!(document.syntax, Syntax::Table | Syntax::Workbook) {
            return Err(Error::Usage(format!("{}: a sheet is a .csv, .tsv, .xlsx, .xls or .ods file", document.name)));
        }
        let mut skipped = Vec::new();
        let book = Book::for_list(&document, input, column, &mut skipped)?;
        for found in &book.tables {
            found.table.decisions(&found.name)?;
            skipped.extend(found.table.stale_decisions().map(|row| Skipped {
                file: found.name.clone(),
                line: row.line,
                reason: "this correction was made for a row with another name, so the row is matched anew".into(),
            }));
        }
        if book.tables.iter().all(|found| found.table.rows.is_empty()) {
            return Err(Error::Input(format!("{}: there are no rows to look up", document.name)));
        }
        Ok(Self { input: input.clone(), book, bytes: document.unpacked()?, skipped })
    }

    /// Whether it has been matched before.
    pub fn has_answers(&self) -> bool {
        self.book.tables.iter().any(|found| found.table.is_matched())
    }

    /// How many rows a person has changed since it was matched.
    pub fn corrections(&self) -> usize {
        self.book.tables.iter().map(|found| found.table.corrected_rows().count()).sum()
    }

    /// Looks up every row. Unless the settings say otherwise, a row has one partner at most, which other rows may share.
    ///
    /// # Errors
    /// As for [`link`](crate::link), or if a column or a property is unknown, or a correction names no entity of the target.
    pub fn matched(
        self,
        target: &Dataset,
        settings: &Settings,
        options: &SheetOptions,
        progress: &dyn Progress,
    ) -> Result<MatchedSheet> {
        settings.method.require_evidence()?;
        if !settings.previous.links.is_empty() {
            return Err(Error::Usage("a sheet has no earlier links to update. Give an earlier sheet as seeds".into()));
        }
        let mut settings = settings.clone();
        if settings.cardinality == Cardinality::Auto {
            settings.cardinality = Cardinality::ManyToOne;
        }
        // The target may be searched several times, and is made searchable once.
        let is_large =
            self.book.tables.iter().all(|found| is_worth_looking_up(found.table.rows.len(), target.iri_count()));
        let target = if is_large { &Dataset::Index(target.index()?) } else { target };
        let job = |found| TableJob { sheet: &self, found, target, settings: &settings, options, progress }.run();
        let tables = self.book.tables.iter().map(job).collect::<Result<_>>()?;
        let matched = MatchedSheet { sheet: self, tables };
        let seeds = matched.tables[0].seed_use.len();
        if seeds > 0 && matched.unused_seeds() == seeds {
            return Err(Error::Input(format!(
                "none of the {seeds} given links and corrections is for a row of {}. Check that they were made for this list",
                matched.sheet.book.tables[0].name
            )));
        }
        Ok(matched)
    }
}

impl MatchedSheet {
    /// The run behind the sheet with the most rows.
    pub fn linking(&self) -> &Linking {
        &self.tables[self.longest()].linking
    }

    fn longest(&self) -> usize {
        (0..self.tables.len()).rev().max_by_key(|&table| self.tables[table].answers.len()).unwrap_or(0)
    }

    /// How many of the seeds, and of the corrections in earlier sheets, are for no row of any sheet.
    pub fn unused_seeds(&self) -> usize {
        let seeds = 0..self.tables[0].seed_use.len();
        seeds.filter(|&seed| self.tables.iter().all(|table| !table.seed_use[seed])).count()
    }

    /// One for each sheet that was matched.
    pub fn summary(&self) -> Vec<SheetSummary> {
        let summary = |(table, found): (&Matched, &crate::load::table::Found)| {
            let count = |status: Status| table.answers.iter().filter(|answer| answer.status == status).count();
            SheetSummary {
                sheet: found.name.clone(),
                column: table.name.first().filter(|header| !header.is_empty()).cloned(),
                with: table.details.iter().filter(|header| !header.is_empty()).cloned().collect(),
                matched: count(Status::Match),
                possible: count(Status::Possible),
                none: count(Status::None),
                decided: table.answers.iter().filter(|answer| answer.is_decided).count(),
                unused_seeds: self.unused_seeds(),
            }
        };
        self.tables.iter().zip(&self.sheet.book.tables).map(summary).collect()
    }
}

impl fmt::Display for SheetSummary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.column, self.with.join(", ")) {
            (None, with) if with.is_empty() => writeln!(out, "{}", self.sheet)?,
            (None, with) => writeln!(out, "{}: looked up by the columns {with}", self.sheet)?,
            (Some(column), with) if with.is_empty() => writeln!(out, "{}: looked up the column {column}", self.sheet)?,
            (Some(column), with) => writeln!(out, "{}: looked up the column {column}, with {with}", self.sheet)?,
        }
        for (count, status) in [(self.matched, "match"), (self.possible, "possible"), (self.none, "none")] {
            writeln!(out, "{:>9}  {status}", grouped(count))?;
        }
        if self.decided > 0 {
            writeln!(out, "Rows that a person decided: {}", grouped(self.decided))?;
        }
        if self.unused_seeds > 0 {
            writeln!(out, "Given links and corrections that are for no row: {}", grouped(self.unused_seeds))?;
        }
        Ok(())
    }
}
