//! Reads the sheets of an xlsx, xls or ods file.

use std::collections::BTreeMap;
use std::io::Cursor;

pub(crate) use calamine::Data as Cell;
use calamine::{ExcelDateTime, ExcelDateTimeType, Reader, SheetType, SheetVisible, Sheets, Xlsx, XlsxError};

use super::Row;
use crate::{Error, Result};

/// A workbook is read whole, so it may unpack to no more than this.
const MAX_UNPACKED_BYTES: u128 = 2 << 30;

/// One sheet, or a whole CSV file, with its cells as they are.
#[derive(Clone, Default)]
pub(crate) struct Grid {
    pub name: String,
    pub is_hidden: bool,
    /// Each row's line, counted from 1, and its cells from the first column. A workbook's empty rows are left out.
    pub rows: Vec<(u64, Vec<Cell>)>,
    /// The line and column of cells that are in use, with or without a value: formulas, and the ends of merged cells.
    pub taken: Vec<(u64, usize)>,
    /// The first line with a formula, if the file has no value for any of them.
    pub uncalculated: Option<u64>,
    /// By line and column, the numbers that their format shows as another text, such as 0.25 as "25%".
    pub formatted: BTreeMap<(u64, usize), String>,
}

/// A cell as a CSV file would have it. Dates are written as in ISO 8601, and an error such as `#N/A` is empty.
pub(crate) fn cell_text(cell: &Cell) -> String {
    match cell {
        Cell::DateTime(time) if time.is_datetime() => {
            let (year, month, day, hour, minute, second) = calendar_time(time);
            let (date, clock) =
                (format!("{year:04}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}"));
            match (hour, minute, second) {
                _ if (0.0..1.0).contains(&time.as_f64()) => clock,
                (0, 0, 0) => date,
                _ => format!("{date}T{clock}"),
            }
        }
        Cell::DateTime(duration) => {
            let (sign, seconds) =
                (if duration.as_f64() < 0.0 { "-" } else { "" }, (duration.as_f64().abs() * 86_400.0).round() as u64);
            format!("{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        Cell::DateTimeIso(time) => time.trim_end_matches("T00:00:00").to_owned(),
        Cell::Error(_) => String::new(),
        cell => cell.to_string(),
    }
}

/// The year, month, day, hour, minute and second. A date before the workbook's first day is a negative number.
fn calendar_time(time: &ExcelDateTime) -> (i32, u8, u8, u8, u8, u8) {
    // The calendar repeats every 400 years, so such a date is read 2,000 years later.
    const DAYS_IN_2000_YEARS: f64 = 730_485.0;
    let in_system = |days: f64, is_1904: bool| ExcelDateTime::new(days, ExcelDateTimeType::DateTime, is_1904);
    let is_1904 = *time == in_system(time.as_f64(), true);
    let (time, years) =
        if time.as_f64() < 0.0 { (in_system(time.as_f64() + DAYS_IN_2000_YEARS, is_1904), 2000) } else { (*time, 0) };
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    (i32::from(year) - years, month, day, hour, minute, second)
}

/// A number as the format `code` shows it, if that is not plain. A date is in ISO 8601, and as exact as it is shown.
fn formatted_text(cell: &Cell, code: &str) -> Option<String> {
    let has = |letter: char| code.to_lowercase().contains(letter);
    let text = match cell {
        Cell::Float(number) if !["General", "@", ""].contains(&code) => ssfmt::format_default(*number, code).ok()?,
        Cell::DateTime(time) if time.is_datetime() && has('y') && !has('d') => {
            cell_text(cell).get(..if has('m') { "1994-03".len() } else { "1994".len() })?.to_owned()
        }
        _ => return None,
    };
    Some(text.trim().to_owned()).filter(|text| !text.is_empty() && *text != cell_text(cell))
}

/// A sheet's filled cells, by row and column from 0.
type Cells = BTreeMap<(u32, u32), Cell>;

fn is_filled(cell: &Cell) -> bool {
    !matches!(cell, Cell::Empty) && !matches!(cell, Cell::String(text) if text.trim().is_empty())
}

/// Cell by cell, so that one stray cell far away costs nothing.
fn read_xlsx_sheet(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Result<Grid, XlsxError> {
    let (mut cells, mut formulas, mut formatted) = (Cells::new(), Vec::new(), BTreeMap::new());
    {
        let mut reader = workbook.worksheet_cells_reader(name)?;
        let code = |style: &calamine::Style| Some(style.number_format.as_ref()?.format_code.clone());
        let formats = Vec::from_iter(reader.styles().iter().map(code));
        while let Some((cell, style)) = reader.next_cell_with_style_id()? {
            let ((row, column), mut value) = (cell.get_position(), Cell::from(cell.get_value().clone()));
            if let Some(text) = formats.get(style).and_then(|code| formatted_text(&value, code.as_ref()?)) {
                // A postcode such as 02134 is a code, and its zero counts.
                if text.starts_with('0') && text.len() > 1 && text.chars().all(|own| own.is_ascii_digit() || own == '-')
                {
                    value = Cell::String(text.clone());
                }
                formatted.insert((u64::from(row) + 1, column as usize), text);
            }
            cells.extend(is_filled(&value).then_some(((row, column), value)));
        }
    }
    {
        let mut reader = workbook.worksheet_cells_reader(name)?;
        while let Some(cell) = reader.next_formula()? {
            formulas.extend((!cell.get_value().is_empty()).then(|| cell.get_position()));
        }
    }
    let uncalculated = formulas.first().filter(|_| formulas.iter().all(|place| !cells.contains_key(place)));
    let uncalculated = uncalculated.map(|(row, _)| u64::from(*row) + 1);
    let merges = workbook.merge_cells_by_sheet_name(name)?;
    for merge in &merges {
        // A cell that is merged over several rows belongs to each of them that has anything else.
        let Some(value) = cells.get(&merge.start).cloned().filter(|_| merge.start.0 < merge.end.0) else { continue };
        let rows =
            Vec::from_iter(cells.range((merge.start.0 + 1, 0)..=(merge.end.0, u32::MAX)).map(|(place, _)| place.0));
        cells.extend(rows.into_iter().map(|row| ((row, merge.start.1), value.clone())));
    }
    let taken = formulas.into_iter().chain(merges.iter().map(|merge| merge.end));
    let taken = taken.map(|(row, column)| (u64::from(row) + 1, column as usize)).collect();
    Ok(Grid { taken, uncalculated, formatted, ..Grid::of(cells) })
}

impl Grid {
    fn of(cells: Cells) -> Self {
        let mut rows: BTreeMap<u64, Vec<Cell>> = BTreeMap::new();
        for ((row, column), cell) in cells {
            let row = rows.entry(u64::from(row) + 1).or_default();
            row.resize(column as usize, Cell::Empty);
            row.push(cell);
        }
        Self { rows: rows.into_iter().collect(), ..Self::default() }
    }

    /// With each number as the text that a spreadsheet shows for it.
    pub fn as_shown(&self) -> Self {
        let mut shown = self.clone();
        for (line, cells) in &mut shown.rows {
            for (&(_, column), text) in self.formatted.range((*line, 0)..(*line + 1, 0)) {
                cells[column] = Cell::String(text.clone());
            }
        }
        shown
    }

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
        let grid = match &mut workbook {
            Sheets::Xlsx(workbook) => read_xlsx_sheet(workbook, &sheet.name).map_err(calamine::Error::from),
            workbook => workbook.worksheet_range(&sheet.name).map(|range| {
                let (top, left) = range.start().unwrap_or_default();
                let cells = range.used_cells().filter(|cell| is_filled(cell.2));
                Grid::of(
                    cells.map(|(row, column, cell)| ((top + row as u32, left + column as u32), cell.clone())).collect(),
                )
            }),
        };
        let grid =
            grid.map_err(|error| Error::Input(format!("{file}: the sheet {} cannot be read: {error}", sheet.name)))?;
        grids.push(Grid { name: sheet.name, is_hidden: sheet.visible != SheetVisible::Visible, ..grid });
    }
    Ok(grids)
}
