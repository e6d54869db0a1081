//! Writes a sheet with its answers.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

use super::answers::{RowAnswer, headers};
use super::book::Matched;
use super::xlsx::Changes;
use super::{MatchedSheet, Sheet, xlsx};
use crate::load::table::{Cell, Found, Grid, Row, cell_text};
use crate::{Error, Remedy, Result};

const BYTE_ORDER_MARKS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];
/// The header that a list with none gets.
const ADDED_HEADER: &str = "name";

/// How a matched sheet is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SheetFormat {
    /// With semicolons if the input has them, and else with commas.
    Csv,
    /// With tabs.
    Tsv,
    /// An xlsx input keeps all that it has. Of any other, the values are copied.
    Xlsx,
}

impl SheetFormat {
    /// By the file's extension.
    ///
    /// # Errors
    /// If it is none of ours.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "csv" => Ok(Self::Csv),
            "tsv" | "tab" => Ok(Self::Tsv),
            "xlsx" | "xlsm" => Ok(Self::Xlsx),
            _ => Err(Error::Usage(format!("{}: a sheet is written as .xlsx, .csv or .tsv", path.display()))),
        }
    }
}

impl Sheet {
    /// Checks that a format can hold all that is to be matched.
    ///
    /// # Errors
    /// If there are several sheets, and the format holds one.
    pub fn check_format(&self, format: SheetFormat) -> Result<()> {
        let names: Vec<&str> = self.book.tables.iter().map(|found| self.book.grids[found.grid].name.as_str()).collect();
        if names.len() > 1 && format != SheetFormat::Xlsx {
            let cause =
                format!("the sheets {} all have names to match, and only .xlsx holds several", names.join(", "));
            return Err(Error::Usage(cause).avoided_by(Remedy::NameSheet));
        }
        Ok(())
    }
}

/// Earlier answers are replaced where they stand. New columns go to the right of everything else.
fn changes(grid: &Grid, found: &Found, matched: &Matched) -> Changes {
    let (table, headers) = (&found.table, headers(&matched.brought));
    let below = || grid.rows.iter().filter(|row| Some(row.0) >= table.header);
    let is_filled = |cell: &Cell| !shown(cell).trim().is_empty();
    let widest = below().filter_map(|row| row.1.iter().rposition(is_filled)).max().map_or(0, |last| last + 1);
    let taken = grid.taken.iter().filter(|(line, _)| Some(*line) >= table.header).map(|(_, column)| column + 1);
    let mut unused = taken.fold(widest.max(found.margin + table.columns.len()), usize::max)..;
    let earlier = |header: &String| table.answer_column(header).filter(|&at| table.is_about_answers(at));
    let columns: Vec<usize> = headers
        .iter()
        .filter_map(|header| earlier(header).map(|at| found.margin + at).or_else(|| unused.next()))
        .collect();
    // What was brought along before, and is not now, would stand beside another match.
    let stale: Vec<usize> =
        (0..table.columns.len()).filter(|&at| table.is_answer(at)).map(|at| found.margin + at).collect();
    let cells = |answer: &RowAnswer, names: &[&str]| {
        let cleared = stale.iter().map(|&column| (column, Cell::Empty));
        cleared.chain(columns.iter().copied().zip(answer.cells(names, &matched.linking, &matched.brought))).collect()
    };
    let names = |row| Vec::from_iter(matched.naming_columns.iter().map(|&at| Row::cell(row, Some(at))));
    let mut changes: Changes =
        table.rows.iter().zip(&matched.answers).map(|(row, answer)| (row.line, cells(answer, &names(row)))).collect();
    for &line in &found.broken {
        changes.insert(
            line,
            cells(&RowAnswer::unanswered("This row has more cells than the header, and was not read."), &[]),
        );
    }
    let mut header: BTreeMap<usize, Cell> = columns.into_iter().zip(headers.into_iter().map(Cell::String)).collect();
    header.extend(table.header.is_none().then(|| (found.margin, Cell::String(ADDED_HEADER.into()))));
    changes.insert(table.header.unwrap_or(0), header);
    changes
}

/// The rows of a sheet after the changes, each with its number from 0. Changes to line 0 are a row above all others.
fn changed_rows(grid: &Grid, changes: &Changes, is_workbook: bool) -> Vec<(u32, Vec<Cell>)> {
    let added = changes.contains_key(&0).then_some((0, Vec::new()));
    let shift = u64::from(added.is_some());
    let mut rows = Vec::new();
    for (count, (line, mut cells)) in (0..).zip(added.into_iter().chain(grid.rows.iter().cloned())) {
        for (&column, cell) in changes.get(&line).into_iter().flatten() {
            cells.resize(cells.len().max(column + 1), Cell::Empty);
            cells[column] = cell.clone();
        }
        rows.push((if is_workbook { (line + shift - 1) as u32 } else { count }, cells));
    }
    rows
}

impl MatchedSheet {
    /// Writes the same rows in the same order, with the answers beside them.
    ///
    /// # Errors
    /// If `out` fails, or the format cannot hold the sheet.
    pub fn write(&self, format: SheetFormat, out: &mut dyn Write) -> io::Result<()> {
        let Sheet { book, bytes, .. } = &self.sheet;
        self.sheet.check_format(format).map_err(io::Error::other)?;
        let mut all = vec![Changes::new(); book.grids.len()];
        for (found, matched) in book.tables.iter().zip(&self.tables) {
            all[found.grid] = changes(&book.grids[found.grid], found, matched);
        }
        if format != SheetFormat::Xlsx {
            return self.write_text(format, &all[book.tables[0].grid], out);
        }
        if book.is_workbook && xlsx::is_xlsx(bytes) {
            let changed = book.grids.iter().zip(&all).filter(|sheet| !sheet.1.is_empty());
            return out.write_all(&xlsx::with_changes(bytes, changed)?);
        }
        out.write_all(&self.new_workbook(&all).map_err(io::Error::other)?)
    }

    /// The header and the rows below it, with the answers, of the sheet with the most rows.
    pub fn rows(&self) -> Vec<Vec<String>> {
        let (book, longest) = (&self.sheet.book, self.longest());
        let (found, grid) = (&book.tables[longest], &book.grids[book.tables[longest].grid]);
        let titles = grid.rows.iter().take_while(|row| Some(row.0) < found.table.header).count();
        let rows = changed_rows(grid, &changes(grid, found, &self.tables[longest]), book.is_workbook);
        let width = rows.iter().skip(titles).map(|row| row.1.len()).max().unwrap_or(0);
        let texts =
            |cells: &[Cell]| (found.margin..width).map(|at| cells.get(at).map(shown).unwrap_or_default()).collect();
        rows.iter().skip(titles).map(|row| texts(&row.1)).collect()
    }

    fn write_text(&self, format: SheetFormat, changes: &Changes, out: &mut dyn Write) -> io::Result<()> {
        let Sheet { book, bytes, .. } = &self.sheet;
        let (found, grid) = (&book.tables[0], &book.grids[book.tables[0].grid]);
        let separator = match (format, found.table.separator) {
            (SheetFormat::Tsv, _) => b'\t',
            (_, Some(';')) => b';',
            _ => b',',
        };
        // Excel reads UTF-8 as such only after this mark.
        if (book.is_workbook && format == SheetFormat::Csv)
            || BYTE_ORDER_MARKS.iter().any(|mark| bytes.starts_with(mark))
        {
            out.write_all(BYTE_ORDER_MARKS[0])?;
        }
        // The cells of a CSV file mean in the output what they meant in the input. Any other text must stay text.
        let as_text = |cell: &Cell| match cell {
            Cell::String(text) if text.trim_start().starts_with(['=', '+', '-', '@']) && !is_amount(text) => {
                Cell::String(format!("'{text}"))
            }
            cell => cell.clone(),
        };
        let mut grid = grid.as_shown();
        let own = grid.rows.iter_mut().filter(|_| book.is_workbook).flat_map(|row| &mut row.1);
        own.for_each(|cell| *cell = as_text(cell));
        let mut changes = changes.clone();
        changes.values_mut().flat_map(BTreeMap::values_mut).for_each(|cell| *cell = as_text(cell));

        let rows = changed_rows(&grid, &changes, book.is_workbook);
        let (width, mut next) = (rows.iter().map(|row| row.1.len()).max().unwrap_or(0), 0);
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(out);
        for (number, mut cells) in rows {
            (next..number).try_for_each(|_| writer.write_record(vec![""; width]))?;
            cells.resize(width, Cell::Empty);
            writer.write_record(cells.iter().map(shown))?;
            next = number + 1;
        }
        writer.flush()
    }

    fn new_workbook(&self, changes: &[Changes]) -> Result<Vec<u8>, XlsxError> {
        let (book, mut workbook) = (&self.sheet.book, Workbook::new());
        // The same job gives the same file.
        workbook.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
        for (grid, changes) in book.grids.iter().zip(changes) {
            let sheet = workbook.add_worksheet();
            // Other formats allow names that xlsx does not. Such a sheet keeps its number for a name.
            let _ = sheet.set_name(&grid.name);
            sheet.set_hidden(grid.is_hidden && changes.is_empty());
            for (row, cells) in changed_rows(grid, changes, book.is_workbook) {
                for (column, cell) in cells.iter().enumerate() {
                    write_cell(sheet, row, column.try_into().map_err(|_| XlsxError::RowColumnLimitError)?, cell)?;
                }
            }
            sheet.set_autofit_max_width(300).autofit();
        }
        workbook.save_to_buffer()
    }
}

/// Such as -1,250.50 or +5%.
fn is_amount(text: &str) -> bool {
    text.replace([',', '%', '$', '€', '£', ' '], "").parse::<f64>().is_ok()
}

fn shown(cell: &Cell) -> String {
    if let Cell::Error(error) = cell { error.to_string() } else { cell_text(cell) }
}

fn write_cell(sheet: &mut Worksheet, row: u32, column: u16, cell: &Cell) -> Result<(), XlsxError> {
    let text = shown(cell);
    let is_date = matches!(cell, Cell::DateTime(_) | Cell::DateTimeIso(_));
    // Excel has no dates before 1900.
    let date = is_date.then(|| ExcelDateTime::parse_from_str(&text).ok()).flatten().filter(|_| text.contains('-'));
    match (cell, date) {
        (_, Some(date)) => {
            let format =
                Format::new().set_num_format(if text.contains('T') { "yyyy-mm-dd hh:mm:ss" } else { "yyyy-mm-dd" });
            sheet.write_datetime_with_format(row, column, date, &format)
        }
        (Cell::Float(number), _) => sheet.write_number(row, column, *number),
        (Cell::Int(number), _) => sheet.write_number(row, column, *number as f64),
        (Cell::Bool(truth), _) => sheet.write_boolean(row, column, *truth),
        _ => sheet.write_string(row, column, text),
    }
    .map(drop)
}
