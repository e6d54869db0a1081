//! CSV, TSV and workbooks, as people keep them.

mod cells;
mod entities;
mod header;
mod sheets;
mod workbook;

use std::cmp::Reverse;

pub(crate) use self::cells::Row;
use self::cells::Rows;
pub(super) use self::entities::read_graph;
pub(crate) use self::entities::row_graph;
pub(crate) use self::header::ID_COLUMNS;
pub(crate) use self::sheets::{Book, Found, holds_names};
pub(crate) use self::workbook::{Cell, Grid, cell_text};
use super::document::Document;
use super::syntax::Syntax;
use crate::{Error, Result};

const SEPARATORS: [char; 4] = ['\t', ',', ';', '|'];
/// Title rows and notes may come before the header.
const MAX_ROWS_BEFORE_HEADER: usize = 50;

#[derive(Clone)]
pub(crate) struct Table {
    /// `None` for a table of one column.
    pub separator: Option<char>,
    /// Trimmed and lower-cased.
    pub columns: Vec<String>,
    /// The line of the header, if there is one.
    pub header: Option<u64>,
    pub rows: Vec<Row>,
}

/// The first rows of a text under one separator.
pub(crate) struct Start {
    separator: Option<char>,
    pub rows: Vec<Row>,
}

/// A row as the names of columns. A header may start with `#`.
fn column_names(row: &Row) -> Vec<String> {
    let mut names: Vec<String> = row.cells.iter().map(|cell| cell.to_lowercase()).collect();
    if names[0].len() > 1 {
        names[0] = names[0].trim_start_matches('#').trim_start().to_owned();
    }
    names
}

impl Start {
    pub fn new(text: &str, separator: Option<char>) -> Self {
        Self {
            separator,
            rows: Rows::new(text, separator).map_while(Result::ok).take(MAX_ROWS_BEFORE_HEADER).collect(),
        }
    }

    /// One for each separator.
    pub fn all(text: &str) -> impl Iterator<Item = Self> {
        SEPARATORS.into_iter().map(|separator| Self::new(text, Some(separator)))
    }

    /// The table under the row with this number, or with `None` all the rows, with no names for their columns.
    pub fn table(&self, file: &str, text: &str, header: Option<usize>) -> Result<Table> {
        let rows = Rows::new(text, self.separator).skip(header.map_or(0, |header| header + 1));
        Ok(Table {
            separator: self.separator,
            columns: header.map(|header| column_names(&self.rows[header])).unwrap_or_default(),
            header: header.map(|header| self.rows[header].line),
            rows: rows
                .collect::<Result<_, _>>()
                .map_err(|line| Error::syntax(file, (line, 1), "a quote is not closed"))?,
        })
    }
}

/// The cells of each row of a file that may have no header. Of a workbook, it is the rows of all its sheets.
pub(crate) fn plain_rows(document: &Document) -> Result<Vec<Vec<String>>> {
    let file = &document.name;
    let rows = if document.syntax == Syntax::Workbook {
        workbook::read(file, &document.unpacked()?)?.iter().flat_map(|grid| grid.filled_rows().1).collect()
    } else {
        let text = document.text_as(None)?;
        let with_several = |start: &Start| Reverse(start.rows.iter().filter(|row| row.filled() > 1).count());
        Start::all(&text)
            .min_by_key(with_several)
            .map_or(Ok(Vec::new()), |start| start.table(file, &text, None).map(|table| table.rows))?
    };
    Ok(rows.into_iter().map(|row| row.cells).collect())
}

impl Table {
    /// The table under the first row that `is_header`, with the separator that makes it one.
    pub fn find(file: &str, text: &str, is_header: impl Fn(&[String]) -> bool) -> Result<Option<Self>> {
        let headers = Start::all(text).filter_map(|start| {
            let header = start.rows.iter().position(|row| is_header(&column_names(row)))?;
            Some((start, header))
        });
        let first =
            headers.min_by_key(|(start, header)| (start.rows[*header].line, Reverse(start.rows[*header].cells.len())));
        first.map(|(start, header)| start.table(file, text, Some(header))).transpose()
    }

    /// The first of `names` that is a column.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.columns.iter().position(|column| column == name))
    }
}
