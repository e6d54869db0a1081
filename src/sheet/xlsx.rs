//! Sets cells within an xlsx file, and copies all else as it is: formulas, styles, comments, charts and other sheets.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Write};

use quick_xml::events::{BytesEnd, BytesStart, BytesText, Event};
use quick_xml::{Reader, Writer};
use rust_xlsxwriter::utility::column_number_to_name;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::added_sheet::{SheetLists, empty_sheet};
use super::ranges::Headers;
use super::xml::{attribute, attribute_map, position, with_attribute, without_attribute, without_mentions};
use crate::load::table::{Cell, Grid, cell_text};

const WORKBOOK: &str = "xl/workbook.xml";
const RELATIONSHIPS: &str = "xl/_rels/workbook.xml.rels";
const CONTENT_TYPES: &str = "[Content_Types].xml";
const CALCULATION_CHAIN: &str = "calcChain.xml";
/// Excel's limits.
const MAX_COLUMNS: usize = 16_384;
const MAX_CELL_CHARACTERS: usize = 32_000;

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub(super) fn is_xlsx(bytes: &[u8]) -> bool {
    ZipArchive::new(Cursor::new(bytes)).is_ok_and(|archive| archive.index_for_name(WORKBOOK).is_some())
}

fn part(archive: &mut Archive<'_>, name: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    archive.by_name(name)?.read_to_end(&mut bytes).map(|_| bytes)
}

/// The name of the part that `target` means in the relationships of a part in `folder`.
fn resolved(folder: &str, target: &str) -> String {
    match (target.strip_prefix('/'), target.strip_prefix("../")) {
        (Some(absolute), _) => absolute.to_owned(),
        (_, Some(rest)) => resolved(folder.rsplit_once('/').map_or("", |(parent, _)| parent), rest),
        _ => format!("{folder}/{target}"),
    }
}

/// The names of the parts that a part refers to, by the ids of its relationships.
fn related(archive: &mut Archive<'_>, name: &str) -> io::Result<BTreeMap<String, String>> {
    let (folder, file) = name.rsplit_once('/').unwrap_or_default();
    let xml = part(archive, &format!("{folder}/_rels/{file}.rels")).unwrap_or_default();
    let targets = attribute_map(&xml, "Relationship", ["Id", "Target"])?;
    Ok(targets.into_iter().map(|(id, target)| (id, resolved(folder, &target))).collect())
}

/// The file with the changes to these of its sheets.
pub(super) fn with_changes<'a>(
    bytes: &[u8],
    sheets: impl Iterator<Item = (&'a Grid, &'a Changes)>,
) -> io::Result<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    // The chain may name a formula that an answer has replaced. A spreadsheet makes it anew.
    let mut lists = SheetLists {
        workbook: part(&mut archive, WORKBOOK)?,
        relationships: without_mentions(&part(&mut archive, RELATIONSHIPS)?, CALCULATION_CHAIN)?,
        content_types: without_mentions(&part(&mut archive, CONTENT_TYPES)?, CALCULATION_CHAIN)?,
    };
    let (ids, parts) = (attribute_map(&lists.workbook, "sheet", ["name", "id"])?, related(&mut archive, WORKBOOK)?);
    let mut changed = BTreeMap::new();
    for (grid, changes) in sheets {
        let Some((&line, cells)) = changes.first_key_value() else { continue };
        if line == 0 {
            changed.insert(lists.add_sheet(&grid.name)?, copy_with_header(grid, changes)?);
            continue;
        }
        let name = ids.get(&grid.name).and_then(|id| parts.get(id));
        let name = name
            .ok_or_else(|| io::Error::other(format!("the workbook does not say where the sheet {} is", grid.name)))?;
        let headers = Headers { line, cells };
        changed.insert(name.clone(), SheetWriter::new(changes, headers).rewrite(&part(&mut archive, name)?)?);
        lists.workbook = headers.grow_filter_name(&lists.workbook, &grid.name)?;
        let header_row = grid.rows.iter().find(|row| row.0 == line);
        let header_of = |column: usize| header_row.and_then(|row| row.1.get(column)).map(cell_text).unwrap_or_default();
        for table in related(&mut archive, name)?.into_values().filter(|name| name.contains("/tables/")) {
            changed.insert(table.clone(), headers.grow_table(&part(&mut archive, &table)?, header_of)?);
        }
    }
    changed.insert(WORKBOOK.to_owned(), lists.workbook);
    changed.insert(RELATIONSHIPS.to_owned(), lists.relationships);
    changed.insert(CONTENT_TYPES.to_owned(), lists.content_types);
    let mut out = ZipWriter::new(Cursor::new(Vec::new()));
    for number in 0..archive.len() {
        let file = archive.by_index_raw(number)?;
        let name = file.name()?.to_string();
        match changed.remove(&name) {
            Some(xml) => out.start_file(name, SimpleFileOptions::default()).map(|()| out.write_all(&xml))??,
            None if name.ends_with(CALCULATION_CHAIN) => {}
            None => out.raw_copy_file(file)?,
        }
    }
    for (name, xml) in changed {
        out.start_file(name, SimpleFileOptions::default()).map(|()| out.write_all(&xml))??;
    }
    Ok(out.finish()?.into_inner())
}

/// A sheet for a list with no header. A header above the list itself would move the cells that formulas, comments and
/// charts refer to. So the list stays as it is, and its values are copied, one line lower, beside their answers.
fn copy_with_header(grid: &Grid, changes: &Changes) -> io::Result<Vec<u8>> {
    let value = |cell: &Cell| {
        if let Cell::Float(_) | Cell::Empty = cell { cell.clone() } else { Cell::String(cell_text(cell)) }
    };
    let values = |cells: &[Cell]| cells.iter().map(value).enumerate().collect();
    let mut copy: Changes = grid.rows.iter().map(|(line, cells)| (line + 1, values(cells))).collect();
    changes.iter().for_each(|(line, cells)| copy.entry(line + 1).or_default().extend(cells.clone()));
    let headers = Headers { line: 1, cells: &changes[&0] };
    SheetWriter::new(&copy, headers).rewrite(empty_sheet(copy.keys().copied()).as_bytes())
}

struct SheetWriter<'a> {
    changes: &'a Changes,
    headers: Headers<'a>,
    out: Writer<Vec<u8>>,
    line: u64,
    /// That of the next cell, unless it says otherwise.
    column: usize,
    /// The cells of this row that are still to be set.
    pending: BTreeMap<usize, Cell>,
    /// The prefix of the elements' names, with its colon.
    prefix: String,
    /// In the header, new cells look like the one before them.
    style: Option<String>,
}

fn reference(column: usize, line: u64) -> io::Result<String> {
    if column >= MAX_COLUMNS {
        return Err(io::Error::other("the sheet has no room for the columns of answers"));
    }
    Ok(format!("{}{line}", column_number_to_name(column as u16)))
}

impl<'a> SheetWriter<'a> {
    fn new(changes: &'a Changes, headers: Headers<'a>) -> Self {
        let (out, pending) = (Writer::new(Vec::new()), BTreeMap::new());
        Self { changes, headers, out, line: 0, column: 0, pending, prefix: String::new(), style: None }
    }

    fn rewrite(mut self, xml: &[u8]) -> io::Result<Vec<u8>> {
        let mut reader = Reader::from_reader(xml);
        reader.config_mut().expand_empty_elements = true;
        loop {
            match reader.read_event().map_err(io::Error::other)? {
                Event::Start(element) => match element.local_name().as_ref() {
                    b"dimension" => self.widen(&element)?,
                    b"autoFilter" => self.out.write_event(Event::Start(self.headers.with_grown_range(&element)))?,
                    b"col" => {
                        reader.read_to_end(element.name()).map_err(io::Error::other)?;
                        let mut pieces = self.headers.unhidden(&element).into_iter();
                        pieces.try_for_each(|piece| self.out.write_event(Event::Empty(piece)))?;
                    }
                    b"row" => self.start_row(&element)?,
                    b"c" if self.is_replaced(&element)? => {
                        _ = reader.read_to_end(element.name()).map_err(io::Error::other)?
                    }
                    _ => self.out.write_event(Event::Start(element))?,
                },
                Event::End(element) if element.local_name().as_ref() == b"row" => {
                    self.write_cells_before(usize::MAX)?;
                    self.out.write_event(Event::End(element))?;
                }
                Event::Eof => return Ok(self.out.into_inner()),
                event => self.out.write_event(event)?,
            }
        }
    }

    /// Some readers stop at the sheet's stated size.
    fn widen(&mut self, dimension: &BytesStart<'_>) -> io::Result<()> {
        let range = attribute(dimension, "ref").unwrap_or_default();
        let (column, line) = range.rsplit(':').next().and_then(position).unwrap_or_default();
        let column = self.changes.values().flat_map(BTreeMap::keys).copied().fold(column, usize::max);
        let range = format!("A1:{}", reference(column, self.changes.keys().copied().fold(line, u64::max))?);
        self.out.write_event(Event::Start(with_attribute(dimension, "ref", &range)))
    }

    fn start_row(&mut self, row: &BytesStart<'_>) -> io::Result<()> {
        self.line = attribute(row, "r").and_then(|line| line.parse().ok()).unwrap_or(self.line + 1);
        (self.column, self.style) = (0, None);
        self.pending = self.changes.get(&self.line).cloned().unwrap_or_default();
        self.prefix = String::from_utf8_lossy(row.name().as_ref()).trim_end_matches("row").to_owned();
        self.out.write_event(Event::Start(without_attribute(row, "spans")))
    }

    /// Writes the new cells up to this one, and says whether it is one of them.
    fn is_replaced(&mut self, cell: &BytesStart<'_>) -> io::Result<bool> {
        let column = attribute(cell, "r").as_deref().and_then(position).map_or(self.column, |position| position.0);
        let is_replaced = self.pending.contains_key(&column);
        self.write_cells_before(column + 1)?;
        self.column = column + 1;
        if self.headers.line == self.line && !is_replaced {
            self.style = attribute(cell, "s");
        }
        Ok(is_replaced)
    }

    fn write_cells_before(&mut self, end: usize) -> io::Result<()> {
        while let Some(entry) = self.pending.first_entry().filter(|entry| *entry.key() < end) {
            let (column, cell) = entry.remove_entry();
            let mut start = BytesStart::new(format!("{}c", self.prefix));
            start.push_attribute(("r", reference(column, self.line)?.as_str()));
            start.extend_attributes(self.style.as_deref().map(|style| ("s", style)));
            // An inline string is text, whatever it starts with.
            let (kind, inner): (_, &[&str]) = match cell {
                Cell::Empty => (None, &[]),
                Cell::String(_) => (Some(("t", "inlineStr")), &["is", "t"]),
                _ => (None, &["v"]),
            };
            self.out.write_event(Event::Start(start.with_attributes(kind)))?;
            for name in inner {
                self.out.write_event(Event::Start(BytesStart::new(format!("{}{name}", self.prefix))))?;
            }
            let is_allowed =
                |character: &char| !character.is_control() && !['\u{fffe}', '\u{ffff}'].contains(character);
            let text: String = cell_text(&cell)
                .replace(['\n', '\t'], " ")
                .chars()
                .filter(is_allowed)
                .take(MAX_CELL_CHARACTERS)
                .collect();
            self.out.write_event(Event::Text(BytesText::new(&text)))?;
            for name in inner.iter().rev().chain(&["c"]) {
                self.out.write_event(Event::End(BytesEnd::new(format!("{}{name}", self.prefix))))?;
            }
        }
        Ok(())
    }
}

/// The cells to set in one sheet: by line, counted from 1, and by column, counted from 0. Line 0 is an added header.
pub(super) type Changes = BTreeMap<u64, BTreeMap<usize, Cell>>;
