//! Reads each row of a table as an entity, and each filled cell as a literal.

use std::cmp::Reverse;

use oxrdf::{LiteralRef, NamedNodeRef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::header::is_iri;
use super::sheets::check_rows;
use super::{Book, Found, ID_COLUMNS, Row, Table};
use crate::load::document::Document;
use crate::load::sink::Target;
use crate::store::minted::{self, Cells};
use crate::store::{Batch, GraphFile, iri};
use crate::{Error, Graph, Input, Remedy, Result};

/// As the name of the id column, this says that there is none.
const NO_ID_COLUMN: &str = "none";
/// This many rows are read to see which column names them.
const SAMPLE: usize = 1000;

/// The column that the user named, or one with a usual name, or a first one such as `customer_id` with unique values.
pub(super) fn id_column(file: &str, table: &Table, chosen: Option<&str>) -> Result<Option<usize>> {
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

impl Input {
    /// [`Input::id_column`] as a table spells its columns.
    pub(super) fn id_header(&self) -> Option<String> {
        self.id_column.as_ref().map(|name| name.trim().trim_start_matches('#').to_lowercase())
    }
}

impl Table {
    /// Each column's property. Two headers that differ never share one.
    pub fn properties(&self, namespace: Option<&str>) -> Vec<String> {
        let mut headers_by_name: FxHashMap<String, &String> = FxHashMap::default();
        let mut properties = Vec::new();
        for (number, header) in (1..).zip(&self.columns) {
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
    pub fn naming_columns(&self) -> Vec<usize> {
        let distinct_texts = |column: usize| {
            let cells = self.rows.iter().take(SAMPLE).map(|row| row.cell(Some(column)));
            cells.filter(|cell| cell.contains(char::is_alphabetic)).collect::<FxHashSet<_>>().len()
        };
        let mut columns: Vec<usize> = (0..self.columns.len()).collect();
        columns.sort_by_cached_key(|&column| Reverse(distinct_texts(column)));
        columns
    }
}

fn row_hash(row: &Row) -> u64 {
    let mut cells: Vec<&str> = row.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty()).collect();
    cells.sort_unstable();
    minted::hash(&cells.join("\0"))
}

/// Gives the namespace of the rows of each table.
pub(crate) fn read_graph(document: &Document, target: &mut Target<'_>) -> Result<Vec<String>> {
    let input = target.input;
    let book = Book::for_graph(document, input, &mut target.skipped)?;
    if book.tables.len() > 1 && input.base.is_some() {
        let cause = format!("{}: under one base, the ids of its sheets could name one another's rows", document.name);
        return Err(Error::Input(cause).avoided_by(Remedy::NameSheet));
    }
    let mut namespaces = Vec::new();
    for Found { name, mut table, .. } in book.tables {
        let id_column = id_column(&name, &table, input.id_header().as_deref())?;
        check_rows(&name, &mut table, id_column, input, &mut target.skipped)?;
        let mut batch = Batch::new(target.builder.next_document());
        namespaces.push(insert_rows(&table, id_column, input.base.as_deref(), document.is_frame(), &mut batch).0);
        target.builder.append(batch);
    }
    Ok(namespaces)
}

/// A table as a graph, and the IRI of each row. Ids that do not tell the rows apart are ignored.
pub(crate) fn row_graph(table: &Table, input: &Input) -> (Graph, Vec<String>) {
    let strict = Input::default();
    let are_sound = |&at: &usize| check_rows("", &mut table.clone(), Some(at), &strict, &mut Vec::new()).is_ok();
    let id_column = id_column("", table, input.id_header().as_deref()).ok().flatten().filter(are_sound);
    let mut batch = Batch::new(1);
    let (namespace, iris) = insert_rows(table, id_column, input.base.as_deref(), false, &mut batch);
    (batch.finish().with_files(vec![GraphFile { url: String::new(), namespace, prefixes: Default::default() }]), iris)
}

/// Gives the namespace of the rows, and the IRI of each.
fn insert_rows(
    table: &Table,
    id_column: Option<usize>,
    base: Option<&str>,
    is_frame: bool,
    batch: &mut Batch,
) -> (String, Vec<String>) {
    let base = base.map(|base| format!("{base}{}", if base.ends_with(['/', '#', ':']) { "" } else { "#" }));
    let hashes: Vec<u64> = table.rows.iter().map(row_hash).collect();
    let namespace = format!("{}{}/", minted::TABLE, minted::key(hashes.iter().copied()));
    let (properties, naming_columns) = (table.properties(base.as_deref()), table.naming_columns());
    // The rows of one id are one entity, with the check of one of them, whatever their order.
    let mut checked: FxHashMap<&str, (u64, &Row)> = FxHashMap::default();
    for (row, &hash) in table.rows.iter().zip(&hashes).filter(|_| id_column.is_some()) {
        let known = checked.entry(row.cell(id_column)).or_insert((hash, row));
        *known = if hash < known.0 { (hash, row) } else { *known };
    }
    let mut iris = Vec::new();
    let mut repeats: FxHashMap<u64, usize> = FxHashMap::default();
    for (row, hash) in table.rows.iter().zip(hashes) {
        // A row of a file with no id is known by its cells, and by how many equal rows came before it.
        let id = match (id_column, *repeats.entry(hash).and_modify(|count| *count += 1).or_insert(1)) {
            (Some(_), _) => iri::escape(row.cell(id_column)).to_string(),
            (None, _) if is_frame => (row.line - 2).to_string(),
            (None, 1) => minted::key([hash].into_iter()),
            (None, count) => format!("{}-{count}", minted::key([hash].into_iter())),
        };
        let has_iri = is_iri(row.cell(id_column));
        let subject = match &base {
            _ if has_iri => row.cell(id_column).replace(['\t', '\r', '\n'], " "),
            Some(base) => format!("{base}{id}"),
            None => {
                let row = checked.get(row.cell(id_column)).map_or(row, |known| known.1);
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
        iris.push(subject);
    }
    (base.unwrap_or(namespace), iris)
}
