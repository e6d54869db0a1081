//! Reads the sheets of an xlsx, xls or ods file.

use std::io::Cursor;

pub(crate) use calamine::Data as Cell;
use calamine::{Reader, SheetType, SheetVisible};

use super::Row;
use crate::{Error, Result};

/// A workbook is read whole, so it may unpack to no more than this.
const MAX_UNPACKED_BYTES: u128 = 2 << 30;

/// One sheet, or a whole CSV file, with its cells as they are.
#[derive(Clone)]
pub(crate) struct Grid {
    pub name: String,
    pub is_hidden: bool,
    /// Each row's line, counted from 1, and its cells from the first column. A workbook's empty rows are left out.
    pub rows: Vec<(u64, Vec<Cell>)>,
}

/// A cell as a CSV file would have it. Dates are written as in ISO 8601, and an error such as `#N/A` is empty.
pub(crate) fn cell_text(cell: &Cell) -> String {
    match cell {
        Cell::DateTime(time) if time.is_datetime() => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let (date, clock) =
                (format!("{year:04}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}"));
            match (hour, minute, second) {
                _ if (0.0..1.0).contains(&time.as_f64()) => clock,
                (0, 0, 0) => date,
                _ => format!("{date}T{clock}"),
            }
        }
        Cell::DateTimeIso(time) => time.trim_end_matches("T00:00:00").to_owned(),
        Cell::Error(_) => String::new(),
        cell => cell.to_string(),
    }
}

impl Grid {
    /// How many columns on the left are empty, and the rows that are not, without those columns.
    pub(super) fn filled_rows(&self) -> (usize, Vec<Row>) {
        let text = |cell: &Cell| cell_text(cell).trim().replace("\r\n", "\n");
        let rows = self.rows.iter().map(|(line, cells)| Row { line: *line, cells: cells.iter().map(text).collect() });
        let mut rows: Vec<Row> = rows.filter(|row| row.filled() > 0).collect();
        let first_filled = |row: &Row| row.cells.iter().position(|cell| !cell.is_empty());
        let margin = rows.iter().filter_map(first_filled).min().unwrap_or(0);
        rows.iter_mut().for_each(|row| _ = row.cells.drain(..margin));
        (margin, rows)
    }
}

pub(super) fn read(file: &str, bytes: &[u8]) -> Result<Vec<Grid>> {
    let unpacked = zip::ZipArchive::new(Cursor::new(bytes)).ok().and_then(|archive| archive.decompressed_size());
    if unpacked.is_some_and(|size| size > MAX_UNPACKED_BYTES) {
        return Err(Error::Input(format!(
            "{file}: unpacked, this is past the limit of {} GiB",
            MAX_UNPACKED_BYTES >> 30
        )));
    }
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| {
        Error::Input(format!(
            "{file}: this is no xlsx, xls or ods workbook, or it is cut off, damaged or has a password"
        ))
    })?;
    let mut grids = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec().into_iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let range = workbook
            .worksheet_range(&sheet.name)
            .map_err(|error| Error::Input(format!("{file}: the sheet {} cannot be read: {error}", sheet.name)))?;
        let (top, left) = range.start().unwrap_or_default();
        let mut rows = Vec::new();
        for (line, cells) in (u64::from(top) + 1..).zip(range.rows()) {
            if let Some(last) = cells.iter().rposition(|cell| *cell != Cell::Empty) {
                rows.push((
                    line,
                    std::iter::repeat_n(&Cell::Empty, left as usize).chain(&cells[..=last]).cloned().collect(),
                ));
            }
        }
        grids.push(Grid { name: sheet.name, is_hidden: sheet.visible != SheetVisible::Visible, rows });
    }
    Ok(grids)
}
