//! The tables of a file: that of a CSV file, or those on the sheets of a workbook that hold data.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cells::Rows;
use super::header::{self, Clues, is_iri};
use super::{Cell, Grid, ID_COLUMNS, Row, Table, workbook};
use crate::load::input::MAX_TERM_BYTES;
use crate::load::{Document, Syntax, xml};
use crate::records::property_names::{Naming, is_name_part, naming};
use crate::store::minted;
use crate::{Error, Input, Remedy, Result, Skipped};

pub(crate) struct Book {
    pub is_workbook: bool,
    /// Every sheet of a workbook. For a CSV file, it is empty unless the cells were asked for.
    pub grids: Vec<Grid>,
    pub tables: Vec<Found>,
}

/// A table, and where it stands.
pub(crate) struct Found {
    /// The file, with the sheet of a workbook, for messages.
    pub name: String,
    /// The number of its grid.
    pub grid: usize,
    /// How many empty columns are to its left.
    pub margin: usize,
    pub table: Table,
    /// In a list to look up, the lines of the rows that were skipped.
    pub broken: Vec<u64>,
}

/// Whether a column holds the names of its rows, or a part of them.
pub(crate) fn holds_names(header: &str) -> bool {
    let name = minted::column_name(header);
    matches!(naming(&name), Some(Naming::Name | Naming::Title)) || is_name_part(&name)
}

impl Book {
    pub(crate) fn for_graph(document: &Document, input: &Input, skipped: &mut Vec<Skipped>) -> Result<Self> {
        let chosen = input.id_header();
        let is_id = |name: &str| chosen.as_ref().map_or(ID_COLUMNS.contains(&name), |chosen| name == chosen);
        Self::read(
            document,
            input,
            &Clues { is_telling: &is_id, is_list: false },
            &|name| is_id(name) || holds_names(name),
            skipped,
        )
    }

    /// A list to look up, with its cells. `column` is the one that the user named.
    pub fn for_list(
        document: &Document,
        input: &Input,
        column: Option<&str>,
        skipped: &mut Vec<Skipped>,
    ) -> Result<Self> {
        let is_wanted = |name: &str| {
            column.map_or(holds_names(name), |column| minted::column_name(column) == minted::column_name(name))
        };
        let is_telling = |name: &str| is_wanted(name) || ID_COLUMNS.contains(&name) || name == "match_status";
        let mut book =
            Self::read(document, input, &Clues { is_telling: &is_telling, is_list: true }, &is_wanted, skipped)?;
        for found in &mut book.tables {
            let before = skipped.len();
            check_rows(&found.name, &mut found.table, None, input, skipped)?;
            found.broken = skipped[before..].iter().map(|row| row.line).collect();
        }
        if book.grids.is_empty() {
            let text = document.text_as(document.encoding)?;
            let rows = Rows::new(&text, book.tables[0].table.separator).verbatim().map_while(Result::ok);
            let rows = rows.map(|row| (row.line, row.cells.into_iter().map(Cell::String).collect())).collect();
            book.grids.push(Grid { name: "Sheet1".into(), rows, ..Grid::default() });
        }
        Ok(book)
    }

    /// A frame has no titles and no doubt about its header. Its lines are the numbers of its rows.
    fn of_frame(document: &Document, with_cells: bool) -> Result<Self> {
        let text = document.text_as(None)?;
        let rows = || (1..).zip(Rows::new(&text, Some(',')).verbatim().map_while(Result::ok));
        let mut trimmed = rows().map(|(line, row)| Row {
            line,
            cells: row.cells.iter().map(|cell| cell.trim().replace("\r\n", "\n")).collect(),
        });
        let columns = trimmed.next().as_ref().map(super::column_names).unwrap_or_default();
        let filled = trimmed.filter(|row| row.filled() > 0).collect();
        let table = Table { separator: Some(','), columns, header: Some(1), rows: filled };
        let grid = || {
            let rows = rows().map(|(line, row)| (line, row.cells.into_iter().map(Cell::String).collect())).collect();
            Grid { name: "Sheet1".into(), rows, ..Grid::default() }
        };
        Ok(Self {
            is_workbook: false,
            grids: Vec::from_iter(with_cells.then(grid)),
            tables: vec![Found { name: document.name.clone(), grid: 0, margin: 0, table, broken: Vec::new() }],
        })
    }

    /// Of several sheets, those with a column that `is_wanted` are taken, or else the longest.
    fn read(
        document: &Document,
        input: &Input,
        clues: &Clues<'_>,
        is_wanted: &dyn Fn(&str) -> bool,
        skipped: &mut Vec<Skipped>,
    ) -> Result<Self> {
        let file = &document.name;
        if document.is_frame() {
            return Self::of_frame(document, clues.is_list);
        }
        if document.syntax != Syntax::Workbook {
            let text = document.text_as(document.encoding)?;
            xml::refuse_web_page(document, &text)?;
            let table = header::of_text(file, &text, clues)?;
            return Ok(Self {
                is_workbook: false,
                grids: Vec::new(),
                tables: vec![Found { name: file.clone(), grid: 0, margin: 0, table, broken: Vec::new() }],
            });
        }
        let grids = workbook::read(file, &document.unpacked()?)?;
        skipped.extend(grids.iter().filter(|grid| !grid.is_hidden).filter_map(|grid| {
            let reason =
                "its formulas have no saved values, and are read as empty. Open and save it in a spreadsheet program";
            Some(Skipped { file: format!("{file}[{}]", grid.name), line: grid.uncalculated?, reason: reason.into() })
        }));
        let find = |grid: usize| {
            let (name, (margin, rows)) = (format!("{file}[{}]", grids[grid].name), grids[grid].filled_rows());
            header::of_rows(&name, rows, clues).map(|table| Found { name, grid, margin, table, broken: Vec::new() })
        };
        if let Some(sheet) = &input.sheet {
            let tables = vec![find(chosen_sheet(file, &grids, sheet)?)?];
            return Ok(Self { is_workbook: true, grids, tables });
        }
        let shown = || (0..grids.len()).filter(|&grid| !grids[grid].is_hidden && !grids[grid].rows.is_empty());
        let is_taken = |found: &Found| found.table.columns.iter().any(|name| is_wanted(name));
        let mut tables: Vec<Found> = shown().filter_map(|grid| find(grid).ok()).filter(is_taken).collect();
        if tables.is_empty() {
            let longest = shown().rev().max_by_key(|&grid| grids[grid].rows.len());
            tables.push(find(longest.ok_or_else(|| Error::Input(format!("{file}: this workbook is empty")))?)?);
        }
        for grid in shown().filter(|&grid| tables.iter().all(|found| found.grid != grid)) {
            let reason = "this sheet has no column of names, and is read only if it is named".into();
            skipped.push(Skipped { file: format!("{file}[{}]", grids[grid].name), line: 0, reason });
        }
        Ok(Self { is_workbook: true, grids, tables })
    }
}

/// By its name, or else by its number from 1.
fn chosen_sheet(file: &str, grids: &[Grid], sheet: &str) -> Result<usize> {
    let named = grids.iter().position(|grid| grid.name.trim().to_lowercase() == sheet.trim().to_lowercase());
    let numbered = || sheet.parse::<usize>().ok()?.checked_sub(1).filter(|&number| number < grids.len());
    named.or_else(numbered).ok_or_else(|| {
        let names: Vec<&str> = grids.iter().map(|grid| grid.name.as_str()).collect();
        Error::Input(format!("{file}: there is no sheet {sheet}. Its sheets are: {}", names.join(", ")))
            .avoided_by(Remedy::NameSheet)
    })
}

/// Takes out the rows that break the table's shape, if the user allows that.
pub(super) fn check_rows(
    file: &str,
    table: &mut Table,
    id_column: Option<usize>,
    input: &Input,
    skipped: &mut Vec<Skipped>,
) -> Result<()> {
    let mut first_rows: FxHashMap<&str, &Row> = FxHashMap::default();
    let mut broken = FxHashSet::default();
    for row in &table.rows {
        let fail = |message: String| Error::syntax(file, (row.line, 1), message);
        if row.cells.iter().any(|cell| cell.len() > MAX_TERM_BYTES) {
            return Err(fail(format!("a cell is past the limit of {} MiB", MAX_TERM_BYTES >> 20)));
        }
        let id = row.cell(id_column);
        let first = *first_rows.entry(id).or_insert(row);
        let fault = match id_column.map(|at| &table.columns[at]) {
            _ if row.cells.iter().skip(table.columns.len()).any(|cell| !cell.is_empty()) => {
                fail(format!("this row has {} cells, and the header {}", row.cells.len(), table.columns.len()))
            }
            Some(column) if id.is_empty() => fail(format!("this row has no {column}")).avoided_by(Remedy::IgnoreIds),
            // An IRI names one thing wherever it stands, and the answer to a query has a row for each of its values.
            // So does an id in a column that the user named.
            Some(column) if first.cells != row.cells && !is_iri(id) && input.id_column.is_none() => {
                fail(format!("the {column} {id:.80} is in line {} too, with other cells", first.line))
                    .avoided_by(Remedy::IgnoreIds)
            }
            _ => continue,
        };
        input.tolerate(fault, skipped)?;
        broken.insert(row.line);
    }
    table.rows.retain(|row| !broken.contains(&row.line));
    Ok(())
}
