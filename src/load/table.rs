//! CSV and TSV as spreadsheets save them.

use oxrdf::{LiteralRef, NamedNodeRef};

use super::{Document, Target, xml};
use crate::store::{Batch, iri};
use crate::{Error, Result};

const SEPARATORS: [u8; 4] = *b"\t,;|";
/// Title rows and notes may come before the header.
const MAX_ROWS_BEFORE_HEADER: usize = 50;
const ID_COLUMNS: [&str; 4] = ["id", "iri", "uri", "identifier"];

pub(crate) struct Table {
    pub separator: u8,
    /// Trimmed and lower-cased.
    pub columns: Vec<String>,
    /// Each row that is not empty, with its line. Cells are trimmed.
    pub rows: Vec<(u64, csv::StringRecord)>,
    /// The line of a quote that is never closed.
    pub open_quote: Option<u64>,
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = (u64, csv::StringRecord)> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let records = reader.from_reader(text.as_bytes()).into_records().flatten();
    records.filter(|record| record.iter().any(|cell| !cell.is_empty())).map(|record| {
        let start = record.position().map_or((0, 0), |position| (position.line(), position.byte() as usize));
        // The reader places a record at the blank lines before it.
        let blank = text[start.1..].bytes().take_while(|byte| b"\r\n".contains(byte)).filter(|&byte| byte == b'\n');
        (start.0 + blank.count() as u64, record)
    })
}

impl Table {
    /// The table under the first row that `is_header`, with the separator that makes it one.
    pub fn find(text: &str, is_header: impl Fn(&[String]) -> bool) -> Option<Self> {
        let headers = SEPARATORS.into_iter().filter_map(|separator| {
            let rows = records(text, separator)
                .filter(|(_, row)| !row[0].starts_with('#') || row[0].len() == 1)
                .take(MAX_ROWS_BEFORE_HEADER);
            let mut rows =
                rows.map(|(line, row)| (line, row.iter().map(str::to_lowercase).collect::<Vec<_>>(), separator));
            rows.find(|(_, columns, _)| is_header(columns))
        });
        let (line, columns, separator) =
            headers.min_by_key(|(line, columns, _)| (*line, std::cmp::Reverse(columns.len())))?;
        Some(Self::below(text, separator, line, columns))
    }

    /// A table with no header, with the separator under which its first row `is_data`.
    pub fn headless(text: &str, columns: &[&str], is_data: impl Fn(&csv::StringRecord) -> bool) -> Option<Self> {
        let fits = |&separator: &u8| records(text, separator).next().is_none_or(|(_, row)| is_data(&row));
        let separator = SEPARATORS.into_iter().chain([b' ']).find(fits)?;
        Some(Self::below(text, separator, 0, columns.iter().map(|&column| column.to_owned()).collect()))
    }

    fn below(text: &str, separator: u8, header_line: u64, columns: Vec<String>) -> Self {
        // An unclosed quote swallows the rest of the file, and with it this last row.
        const SENTINEL: &str = "\0";
        let text = format!("{text}\n{SENTINEL}");
        let mut rows: Vec<_> = records(&text, separator).filter(|(line, _)| *line > header_line).collect();
        let open_quote = rows.pop().filter(|(_, row)| &row[0] != SENTINEL).map(|(line, _)| line);
        Self { separator, columns, rows, open_quote }
    }

    /// The first of `names` that is a column.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.columns.iter().position(|column| column == name))
    }

    pub fn check_quotes(&self, file: &str) -> Result<()> {
        self.open_quote.map_or(Ok(()), |line| Err(Error::syntax(file, (line, 1), "a quote is not closed")))
    }
}

/// Reads each row as an entity, and each filled cell as a literal.
pub(super) fn read_graph(document: &Document, target: &mut Target<'_>) -> Result<()> {
    let text = document.text_as(document.encoding)?;
    xml::refuse_web_page(document, &text)?;
    let chosen = target.input.id_column.as_ref().map(|name| name.trim().to_lowercase());
    let names: Vec<&str> = chosen.as_deref().map_or(ID_COLUMNS.to_vec(), |name| vec![name]);
    let table = Table::find(&text, |columns| {
        columns.len() > 1 && columns.iter().any(|column| names.contains(&column.as_str()))
    });
    let Some((id_column, table)) = table.and_then(|table| Some((table.column(&names)?, table))) else {
        let first = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        return Err(Error::Input(format!(
            "{}: found no header with a column named {}, separated by commas, semicolons, tabs or bars. The first row is: {first:.200}",
            document.name,
            names.join(" or ")
        )).avoided_by(crate::Remedy::NameIdColumn));
    };
    table.check_quotes(&document.name)?;
    let namespace = format!("{}{}", document.base, if document.base.ends_with(['/', '#', ':']) { "" } else { "#" });
    let properties: Vec<String> = (table.columns.iter().enumerate())
        .map(|(at, column)| if column.is_empty() { (at + 1).to_string() } else { column.replace(' ', "_") })
        .map(|column| format!("{namespace}column/{}", iri::escape(&column)))
        .collect();
    let mut batch = Batch::new(target.builder.next_document());
    for (line, row) in &table.rows {
        let id = row.get(id_column).unwrap_or_default();
        let fault = if row.iter().skip(properties.len()).any(|cell| !cell.is_empty()) {
            Some(format!("this row has {} cells, and the header {}", row.len(), properties.len()))
        } else {
            id.is_empty().then(|| format!("this row has no {}", table.columns[id_column]))
        };
        if let Some(fault) = fault {
            target.tolerate(Error::syntax(&document.name, (*line, 1), fault))?;
            continue;
        }
        let is_iri = id.contains("://") || id.starts_with("urn:");
        let subject =
            if is_iri { id.replace(['\t', '\r', '\n'], " ") } else { format!("{namespace}{}", iri::escape(id)) };
        // An id that is no IRI stays a value too: the other graph may cite it.
        for (_, (cell, property)) in row
            .iter()
            .zip(&properties)
            .enumerate()
            .filter(|&(at, (cell, _))| !cell.is_empty() && (at != id_column || !is_iri))
        {
            let [subject, property] = [&subject, property].map(|iri| NamedNodeRef::new_unchecked(iri).into());
            batch.insert_terms([subject, property, LiteralRef::new_simple_literal(cell).into()]);
        }
    }
    target.builder.append(batch);
    Ok(())
}
