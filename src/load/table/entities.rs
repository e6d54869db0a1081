//! Reads each row of a table as an entity, and each filled cell as a literal.

use std::cmp::Reverse;

use oxrdf::{LiteralRef, NamedNodeRef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Row, Start, Table, column_names};
use crate::load::{Document, MAX_TERM_BYTES, Target, xml};
use crate::store::minted::{self, Cells};
use crate::store::{Batch, iri};
use crate::{Error, Remedy, Result};

pub(crate) const ID_COLUMNS: [&str; 4] = ["id", "iri", "uri", "identifier"];
/// As the name of the id column, this says that there is none.
const NO_ID_COLUMN: &str = "none";
/// This many rows are read to see which column names them.
const SAMPLE: usize = 1000;

fn is_iri(id: &str) -> bool {
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    id.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme)) || id.starts_with("urn:")
}

/// The number of the header's row. Titles and notes above it fill few cells, or are no wider than one with `id_names`.
fn header(start: &Start, id_names: &[&str]) -> Option<usize> {
    let rows = &start.rows;
    let has_id = |row: &Row| column_names(row).iter().any(|name| id_names.contains(&name.as_str()));
    let mut widths: Vec<usize> = rows.iter().map(Row::filled).collect();
    widths.sort_unstable();
    let width = *widths.get(widths.len() / 2)?;
    // pandas leaves the header of its first column empty.
    let is_wide = |row: &Row| 2 * (row.filled() + usize::from(row.cells[0].is_empty())) > width;
    let is_note = |row: &Row| row.cells[0].starts_with("# ") && !has_id(row);
    let first = rows.iter().position(|row| is_wide(row) && !is_note(row))?;
    let is_below_titles = |&at: &usize| {
        has_id(&rows[at]) && rows[..at].iter().all(|title| is_note(title) || title.filled() < rows[at].filled())
    };
    Some((0..rows.len()).find(is_below_titles).unwrap_or(first))
}

/// Takes the separator under which most rows are as wide as the header.
fn find_table(file: &str, text: &str, id_names: &[&str]) -> Result<Table> {
    let fit = |start: &Start| {
        let at = header(start, id_names)?;
        let (header, below) = (&start.rows[at], &start.rows[at + 1..]);
        let has_id = column_names(header).iter().any(|name| id_names.contains(&name.as_str()));
        // Under a header of one cell, "Lee, Ann" is a name and no header.
        let is_prose = at > 0 && !has_id && text.contains(&header.cells.join(", "));
        let fitting = below.iter().filter(|row| row.cells.len() == header.cells.len()).count();
        (header.cells.len() > 1 && !is_prose).then_some(((has_id, fitting, header.cells.len()), at))
    };
    let best =
        Start::all(text).filter_map(|start| Some((fit(&start)?, start))).min_by_key(|((rank, _), _)| Reverse(*rank));
    let (start, at) = best.map_or_else(|| (Start::new(text, None), 0), |((_, at), start)| (start, at));
    let Some(header) = start.rows.get(at) else { return start.table(file, text, None) };
    if header.cells[0].parse::<f64>().is_ok() && header.cells.len() > 1 || is_iri(&header.cells[0]) {
        return Err(Error::syntax(
            file,
            (header.line, 1),
            "this row holds data. Put a row with the names of the columns above it",
        ));
    }
    start.table(file, text, Some(at))
}

/// The column that the user named, or one with a usual name, or a first one such as `customer_id` with unique values.
fn id_column(file: &str, table: &Table, chosen: Option<&str>) -> Result<Option<usize>> {
    let is_key = || {
        let ids: FxHashSet<&str> = table.rows.iter().map(|row| row.cell(Some(0))).filter(|id| !id.is_empty()).collect();
        table.columns.first().is_some_and(|first| minted::column_name(first).ends_with("_id"))
            && ids.len() == table.rows.len()
    };
    match chosen {
        None => Ok(table.column(&ID_COLUMNS).or_else(|| is_key().then_some(0))),
        Some(NO_ID_COLUMN) => Ok(None),
        Some(name) => table.column(&[name]).map(Some).ok_or_else(|| {
            let columns = table.columns.join(", ");
            Error::Input(format!("{file}: there is no column {name}. Its columns are: {columns:.300}"))
                .avoided_by(Remedy::NameIdColumn)
        }),
    }
}

/// Each column's property. Two headers that differ never share one.
fn properties(table: &Table, namespace: Option<&str>) -> Vec<String> {
    let mut headers_by_name: FxHashMap<String, &String> = FxHashMap::default();
    let mut properties = Vec::new();
    for (number, header) in (1..).zip(&table.columns) {
        let mut name = minted::column_name(header);
        while name == "_" || *headers_by_name.entry(name.clone()).or_insert(header) != header {
            name = format!("{}_{number}", name.trim_start_matches('_'));
            name = minted::column_name(&name);
        }
        properties.push(minted::column(namespace, &name));
    }
    properties
}

/// The columns in the order of how many distinct texts they hold. The first that a row fills names it.
fn naming_columns(table: &Table) -> Vec<usize> {
    let distinct_texts = |column: usize| {
        let cells = table.rows.iter().take(SAMPLE).map(|row| row.cell(Some(column)));
        cells.filter(|cell| cell.contains(char::is_alphabetic)).collect::<FxHashSet<_>>().len()
    };
    let mut columns: Vec<usize> = (0..table.columns.len()).collect();
    columns.sort_by_cached_key(|&column| Reverse(distinct_texts(column)));
    columns
}

fn row_hash(row: &Row) -> u64 {
    let mut cells: Vec<&str> = row.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty()).collect();
    cells.sort_unstable();
    minted::hash(&cells.join("\0"))
}

/// Takes out the rows that break the table's shape, if the user allows that.
fn check_rows(file: &str, table: &mut Table, id_column: Option<usize>, target: &mut Target<'_>) -> Result<()> {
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
            Some(column) if first.cells != row.cells && !is_iri(id) => {
                fail(format!("the {column} {id:.80} is in line {} too, with other cells", first.line))
                    .avoided_by(Remedy::IgnoreIds)
            }
            _ => continue,
        };
        target.tolerate(fault)?;
        broken.insert(row.line);
    }
    table.rows.retain(|row| !broken.contains(&row.line));
    Ok(())
}

/// Gives the namespace of the rows.
pub(in crate::load) fn read_graph(document: &Document, target: &mut Target<'_>) -> Result<String> {
    let (file, text) = (&document.name, document.text_as(document.encoding)?);
    xml::refuse_web_page(document, &text)?;
    let chosen = target.input.id_column.as_ref().map(|name| name.trim().trim_start_matches('#').to_lowercase());
    let mut table = find_table(file, &text, &chosen.as_deref().map_or(ID_COLUMNS.to_vec(), |name| vec![name]))?;
    let id_column = id_column(file, &table, chosen.as_deref())?;
    check_rows(file, &mut table, id_column, target)?;

    let base = target
        .input
        .base
        .as_ref()
        .map(|base| format!("{base}{}", if base.ends_with(['/', '#', ':']) { "" } else { "#" }));
    let hashes: Vec<u64> = table.rows.iter().map(row_hash).collect();
    let namespace = format!("{}{}/", minted::TABLE, minted::key(hashes.iter().copied()));
    let (properties, naming_columns) = (properties(&table, base.as_deref()), naming_columns(&table));
    let mut batch = Batch::new(target.builder.next_document());
    let mut repeats: FxHashMap<u64, usize> = FxHashMap::default();
    for (row, hash) in table.rows.iter().zip(hashes) {
        // A row with no id is known by its cells, and by how many equal rows came before it.
        let id = match (id_column, *repeats.entry(hash).and_modify(|count| *count += 1).or_insert(1)) {
            (Some(_), _) => iri::escape(row.cell(id_column)).to_string(),
            (None, 1) => minted::key([hash].into_iter()),
            (None, count) => format!("{}-{count}", minted::key([hash].into_iter())),
        };
        let has_iri = is_iri(row.cell(id_column));
        let subject = match &base {
            _ if has_iri => row.cell(id_column).replace(['\t', '\r', '\n'], " "),
            Some(base) => format!("{base}{id}"),
            None => {
                let cells = Cells::new(row.cells.iter().map(String::as_str), &id);
                let name = naming_columns.iter().map(|&at| row.cell(Some(at))).find(|cell| cells.contains(cell));
                format!("{namespace}{}/{id}", cells.check(name.unwrap_or_default()))
            }
        };
        for (at, (cell, property)) in row.cells.iter().zip(&properties).enumerate() {
            // An id that is no IRI stays a value too: the other graph may cite it.
            if !(cell.is_empty() || has_iri && Some(at) == id_column) {
                let [subject, property] = [&subject, property].map(|iri| NamedNodeRef::new_unchecked(iri).into());
                batch.insert_terms([subject, property, LiteralRef::new_simple_literal(cell).into()]);
            }
        }
    }
    target.builder.append(batch);
    Ok(base.unwrap_or(namespace))
}
