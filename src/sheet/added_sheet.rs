//! Adds an empty sheet to an xlsx file.

use std::io;

use quick_xml::events::{BytesStart, Event};

use super::xml::{attribute_map, rewritten};

const SPREADSHEET: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const CONTENT_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml";
/// Excel allows 31 characters, and this leaves room for what we add.
const MAX_STEM_CHARACTERS: usize = 19;

/// The XML of the three parts that list a workbook's sheets.
pub(super) struct SheetLists {
    pub workbook: Vec<u8>,
    pub relationships: Vec<u8>,
    pub content_types: Vec<u8>,
}

/// With one more element at the end of `parent`.
fn with_child(xml: &[u8], parent: &str, name: &str, attributes: &[(&str, &str)]) -> io::Result<Vec<u8>> {
    rewritten(xml, |event| match &event {
        Event::End(end) if end.local_name().as_ref() == parent.as_bytes() => {
            let tag = String::from_utf8_lossy(end.name().as_ref()).replace(parent, name);
            vec![Event::Empty(BytesStart::new(tag).with_attributes(attributes.iter().copied())), event]
        }
        _ => vec![event],
    })
}

/// The XML of a sheet that has these lines, and no cells.
pub(super) fn empty_sheet(lines: impl Iterator<Item = u64>) -> String {
    let rows: String = lines.map(|line| format!("<row r=\"{line}\"/>")).collect();
    format!("<worksheet xmlns=\"{SPREADSHEET}\"><dimension ref=\"A1\"/><sheetData>{rows}</sheetData></worksheet>")
}

impl SheetLists {
    /// Lists a last sheet, which is called after the `original`. Gives the name of its part.
    pub fn add_sheet(&mut self, original: &str) -> io::Result<String> {
        let sheets = attribute_map(&self.workbook, "sheet", ["name", "sheetId"])?;
        let number = sheets.values().filter_map(|id| id.parse::<u32>().ok()).max().unwrap_or(0) + 1;
        let mut name = format!("{original:.MAX_STEM_CHARACTERS$} matched");
        if sheets.keys().any(|known| known.to_lowercase() == name.to_lowercase()) {
            name = format!("{name} {number}");
        }
        let (id, target) = (format!("rIdMatched{number}"), format!("worksheets/matched{number}.xml"));
        let sheet = [("name", &*name), ("sheetId", &number.to_string()), ("xmlns:r", RELATIONSHIPS), ("r:id", &id)];
        let relationship = [("Id", &*id), ("Type", &format!("{RELATIONSHIPS}/worksheet")), ("Target", &target)];
        let content_type = [("PartName", &*format!("/xl/{target}")), ("ContentType", CONTENT_TYPE)];
        self.workbook = with_child(&self.workbook, "sheets", "sheet", &sheet)?;
        self.relationships = with_child(&self.relationships, "Relationships", "Relationship", &relationship)?;
        self.content_types = with_child(&self.content_types, "Types", "Override", &content_type)?;
        Ok(format!("xl/{target}"))
    }
}
