//! Finds the header of a table, below any titles and notes.

use std::cmp::Reverse;

use super::{Row, Start, Table, column_names};
use crate::{Error, Result};

pub(crate) const ID_COLUMNS: [&str; 4] = ["id", "iri", "uri", "identifier"];
/// A column that the user named is sought in this many rows.
const MAX_TITLES: usize = 10;

/// What is known of the header beforehand.
pub(super) struct Clues<'a> {
    /// Whether a column of this name marks its row as the header.
    pub is_telling: &'a dyn Fn(&str) -> bool,
    /// Whether it is a list to look up, which may be one column with no header at all.
    pub is_list: bool,
}

impl Clues<'_> {
    fn mark(&self, row: &Row) -> bool {
        column_names(row).iter().any(|name| (self.is_telling)(name))
    }
}

pub(super) fn is_iri(id: &str) -> bool {
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    id.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme)) || id.starts_with("urn:")
}

/// The number of the header's row. Titles and notes above it fill few cells, or are no wider than one that the clues mark.
fn header(rows: &[Row], clues: &Clues<'_>) -> Option<usize> {
    let mut widths: Vec<usize> = rows.iter().map(Row::filled).collect();
    widths.sort_unstable();
    let width = *widths.get(widths.len() / 2)?;
    // pandas leaves the header of its first column empty.
    let is_wide = |row: &Row| 2 * (row.filled() + usize::from(row.cells[0].is_empty())) > width;
    let is_note = |row: &Row| ["# ", "sep="].iter().any(|start| row.cells[0].starts_with(start)) && !clues.mark(row);
    let first = rows.iter().position(|row| is_wide(row) && !is_note(row))?;
    let is_below_titles = |&at: &usize| {
        clues.mark(&rows[at]) && rows[..at].iter().all(|title| is_note(title) || title.filled() < rows[at].filled())
    };
    // Where most rows fill one cell, a title does too. Then a gap and a wider row give the header away.
    let is_title = |at: usize| {
        rows[at].filled() == 1
            && rows.get(at + 1).is_some_and(|next| next.filled() > 1 && !clues.mark(&rows[at]) && !is_data(next))
    };
    Some((0..rows.len()).find(is_below_titles).unwrap_or(first + usize::from(is_title(first))))
}

fn is_data(row: &Row) -> bool {
    row.cells.iter().any(|cell| cell.starts_with(|first: char| first.is_ascii_digit()) || is_iri(cell))
}

/// In a table of one column, the number of the header's row, and that of the first row of data.
fn single_header(rows: &[Row], clues: &Clues<'_>) -> (Option<usize>, usize) {
    if let Some(at) = rows.iter().take(MAX_TITLES).position(|row| clues.mark(row)) {
        return (Some(at), at + 1);
    }
    if !clues.is_list {
        return (Some(0), 1);
    }
    // A list may have no header. One word above names of several is taken for one.
    let words = |row: &Row| row.cells[0].split_whitespace().count();
    let are_longer = rows.iter().filter(|row| words(row) > 1).count() * 2 >= rows.len();
    let follows_gap = |at: usize| at > 0 && rows[at].line > rows[at - 1].line + 1;
    let is_header = |&at: &usize| are_longer && words(&rows[at]) == 1 && (at == 0 || follows_gap(at));
    (0..rows.len().min(3)).find(is_header).map_or((None, 0), |at| (Some(at), at + 1))
}

/// The table in rows that are split into cells already.
pub(super) fn of_rows(file: &str, mut rows: Vec<Row>, clues: &Clues<'_>) -> Result<Table> {
    let start = &rows[..rows.len().min(super::MAX_ROWS_BEFORE_HEADER)];
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let (at, first) = match header(start, clues) {
        Some(at) if start.iter().any(|row| row.filled() > 1) => (Some(at), at + 1),
        Some(_) => single_header(start, clues),
        None => (None, 0),
    };
    let header = at.map(|at| &rows[at]);
    header.iter().try_for_each(|header| refuse_data(file, header))?;
    let (mut columns, header) = (header.map(column_names).unwrap_or_default(), header.map(|header| header.line));
    columns.resize(width, String::new());
    Ok(Table { separator: None, columns, header, rows: rows.split_off(first) })
}

fn refuse_data(file: &str, header: &Row) -> Result<()> {
    if header.cells[0].parse::<f64>().is_ok() && header.cells.len() > 1 || is_iri(&header.cells[0]) {
        let message = "this row holds data. Put a row with the names of the columns above it";
        return Err(Error::syntax(file, (header.line, 1), message));
    }
    Ok(())
}

/// Takes the separator under which most rows are as wide as the header.
pub(super) fn of_text(file: &str, text: &str, clues: &Clues<'_>) -> Result<Table> {
    let fit = |start: &Start| {
        let at = header(&start.rows, clues)?;
        let (header, below) = (&start.rows[at], &start.rows[at + 1..]);
        let is_marked = clues.mark(header);
        // Under a header of one cell, "Lee, Ann" is a name and no header.
        let is_prose = (at > 0 || clues.is_list) && !is_marked && text.contains(&header.cells.join(", "));
        let fitting = below.iter().filter(|row| row.cells.len() == header.cells.len()).count();
        // So is "Picasso; Braque", where few other rows have as many cells.
        let is_stray = clues.is_list && !is_marked && at > 0 && 2 * fitting < below.len().max(1);
        (header.cells.len() > 1 && !is_prose && !is_stray).then_some(((is_marked, fitting, header.cells.len()), at))
    };
    let best =
        Start::all(text).filter_map(|start| Some((fit(&start)?, start))).min_by_key(|((rank, _), _)| Reverse(*rank));
    let Some(((_, at), start)) = best else {
        return of_rows(file, Start::new(text, None).table(file, text, None)?.rows, clues);
    };
    refuse_data(file, &start.rows[at])?;
    start.table(file, text, Some(at))
}
