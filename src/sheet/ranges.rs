//! Grows a workbook's tables and filters over the columns of answers, so that sorting keeps those with their rows.

use std::collections::BTreeMap;
use std::io;

use quick_xml::events::{BytesStart, BytesText, Event};
use rust_xlsxwriter::utility::column_number_to_name;

use super::xml::{attribute, position, rewritten, with_attribute};
use crate::load::table::{Cell, cell_text};

/// The headers of the answers on one sheet.
#[derive(Clone, Copy)]
pub(super) struct Headers<'a> {
    pub line: u64,
    /// By column, counted from 0.
    pub cells: &'a BTreeMap<usize, Cell>,
}

impl Headers<'_> {
    /// A range such as `A1:B5` or `Sheet1!$A$1:$B$5` with the answers in it, and the columns that it gains. `None` if it
    /// starts on another line than the headers, or has them all.
    fn grown(self, range: &str) -> Option<(String, std::ops::RangeInclusive<usize>)> {
        let (start, end) = range.rsplit_once(':')?;
        let (_, top) = position(&start.rsplit('!').next()?.replace('$', ""))?;
        let ((right, bottom), last) = (position(&end.replace('$', ""))?, *self.cells.keys().next_back()?);
        let (fixed, column) = (if end.contains('$') { "$" } else { "" }, column_number_to_name(last as u16));
        (top == self.line && right < last)
            .then(|| (format!("{start}:{fixed}{column}{fixed}{bottom}"), right + 1..=last))
    }

    /// An element with its `ref` grown.
    pub fn with_grown_range(self, element: &BytesStart<'_>) -> BytesStart<'static> {
        match attribute(element, "ref").and_then(|range| self.grown(&range)) {
            Some((range, _)) => with_attribute(element, "ref", &range),
            None => element.to_owned(),
        }
    }

    /// The part that defines a table. `header_of` gives the text of any cell on the line of the headers.
    pub fn grow_table(self, xml: &[u8], header_of: impl Fn(usize) -> String) -> io::Result<Vec<u8>> {
        let (mut gained, mut names, mut last_id) = (Vec::new(), Vec::new(), 0);
        rewritten(xml, |event| match event {
            Event::Start(element) => vec![Event::Start(match element.local_name().as_ref() {
                b"table" => {
                    let grown = attribute(&element, "ref").and_then(|range| self.grown(&range));
                    gained.extend(grown.into_iter().flat_map(|(_, columns)| columns));
                    self.with_grown_range(&element)
                }
                b"autoFilter" => self.with_grown_range(&element),
                b"tableColumns" => {
                    let count = attribute(&element, "count").and_then(|count| count.parse().ok()).unwrap_or(0);
                    with_attribute(&element, "count", &(count + gained.len()).to_string())
                }
                b"tableColumn" => {
                    names.extend(attribute(&element, "name").map(|name| name.to_lowercase()));
                    last_id = attribute(&element, "id").and_then(|id| id.parse().ok()).unwrap_or(0_usize).max(last_id);
                    element
                }
                _ => element,
            })],
            Event::End(end) if end.local_name().as_ref() == b"tableColumns" => {
                let tag = String::from_utf8_lossy(end.name().as_ref()).trim_end_matches('s').to_owned();
                let added = (last_id + 1..).zip(&gained).map(|(id, &column)| {
                    // A table's columns must have names, and no two the same.
                    let name = self.cells.get(&column).map_or_else(|| header_of(column), cell_text);
                    let is_taken = name.is_empty() || names.contains(&name.to_lowercase());
                    let name = if is_taken { format!("{name}{id}") } else { name };
                    names.push(name.to_lowercase());
                    let attributes = [("id", &*id.to_string()), ("name", &name)];
                    Event::Empty(BytesStart::new(tag.clone()).with_attributes(attributes))
                });
                added.chain([Event::End(end)]).collect()
            }
            event => vec![event],
        })
    }

    /// The workbook's own part, with the hidden name that repeats the range of this `sheet`'s filter.
    pub fn grow_filter_name(self, xml: &[u8], sheet: &str) -> io::Result<Vec<u8>> {
        let mut is_filter = false;
        rewritten(xml, |event| {
            if let Event::Start(element) = &event {
                is_filter = attribute(element, "name").is_some_and(|name| name == "_xlnm._FilterDatabase");
            }
            let Event::Text(text) = &event else { return vec![event] };
            let range = text.unescape().unwrap_or_default();
            let is_on_sheet =
                range.rsplit_once('!').is_some_and(|(own, _)| own.trim_matches('\'').replace("''", "'") == sheet);
            let grown = self.grown(&range).filter(|_| is_filter && is_on_sheet);
            vec![grown.map_or(event, |(range, _)| Event::Text(BytesText::new(&range).into_owned()))]
        })
    }

    /// A `col` element as up to three, so that none of them hides the answers.
    pub fn unhidden(self, columns: &BytesStart<'_>) -> Vec<BytesStart<'static>> {
        let number = |name: &str| attribute(columns, name).and_then(|number| number.parse::<usize>().ok());
        let ends = self.cells.keys().next().copied().zip(self.cells.keys().next_back().copied());
        let is_hidden = attribute(columns, "hidden").is_some_and(|hidden| hidden == "1" || hidden == "true");
        // A user may well hide some answers of an earlier run, but not all.
        let hiding_all = number("min")
            .zip(number("max"))
            .zip(ends)
            .filter(|&((min, max), (first, last))| is_hidden && min <= first + 1 && last < max);
        let Some(((min, max), (first, last))) = hiding_all else { return vec![columns.to_owned()] };
        let piece = |(min, max, hidden): (usize, usize, &str)| {
            let attributes = [("min", &*min.to_string()), ("max", &max.to_string()), ("hidden", hidden)];
            attributes.iter().fold(columns.to_owned(), |element, (name, value)| with_attribute(&element, name, value))
        };
        let pieces = [(min, first, "1"), (first + 1, last + 1, "0"), (last + 2, max, "1")];
        pieces.into_iter().filter(|(min, max, _)| min <= max).map(piece).collect()
    }
}
