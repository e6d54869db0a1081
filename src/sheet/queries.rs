//! Turns the rows of a sheet into entities to look up. Rows that say the same are one entity.

use std::collections::BTreeMap;

use oxrdf::{LiteralRef, NamedNodeRef};

use crate::load::table::{ID_COLUMNS, Row, Table};
use crate::records::property_names::{Naming, is_name_part, naming};
use crate::store::{Batch, minted};
use crate::value::{self, Conventions};
use crate::{Error, Graph, Remedy, Result};

const NAME: &str = "https://schema.org/name";
/// A cell with more parts than this, or with longer ones, is prose and no list.
const MAX_VALUES: usize = 12;
const MAX_VALUE_BYTES: usize = 100;

/// Which columns of a table are looked up, and as what.
#[derive(Clone)]
pub(super) struct Columns {
    /// The one that holds the names, if any is known to.
    pub name: Option<usize>,
    /// Whether that is not the row's own name, as with the artist in a list of objects.
    pub is_of_another: bool,
    /// The others that describe what is named.
    pub details: Vec<usize>,
    /// The property of each column of the table.
    properties: Vec<String>,
}

/// The IRIs that one row is looked up as.
pub(super) struct RowQueries {
    /// `None` for a row with nothing to look up.
    pub whole: Option<String>,
    /// One for each name, where its cell has several.
    pub parts: Vec<String>,
}

/// For each IRI, its properties and values.
#[derive(Default)]
pub(super) struct Queries(BTreeMap<String, Vec<(String, String)>>);

/// The values of a cell such as "Picasso; Braque".
pub(super) fn values(cell: &str) -> Vec<&str> {
    let parts: Vec<&str> = cell.split([';', '|', '\n']).map(str::trim).filter(|part| !part.is_empty()).collect();
    let is_list = parts.len() <= MAX_VALUES
        && parts.iter().all(|part| part.len() <= MAX_VALUE_BYTES)
        && (parts.len() < 2
            || value::parse(cell, &Conventions::default())
                .is_none_or(|(_, form)| !matches!(form, value::Form::Point(_))));
    if is_list { parts } else { vec![cell] }
}

pub(super) fn find_column(file: &str, table: &Table, header: &str) -> Result<usize> {
    let position = table.columns.iter().position(|own| minted::column_name(own) == minted::column_name(header));
    position.ok_or_else(|| {
        let columns = table.columns.join(", ");
        Error::Input(format!("{file}: there is no column {header}. Its columns are: {columns:.300}"))
            .avoided_by(Remedy::NameColumn)
    })
}

impl Columns {
    /// All the columns, with the `chosen` one for the names.
    pub fn of(file: &str, table: &Table, chosen: Option<&str>) -> Result<Self> {
        let mut properties = table.properties(None);
        let called = |wanted: Naming| properties.iter().position(|property| naming(property) == Some(wanted));
        let parts: Vec<usize> = (0..properties.len()).filter(|&at| is_name_part(&properties[at])).collect();
        let has_text = |&at: &usize| {
            table.rows.iter().any(|row| {
                value::parse(row.cell(Some(at)), &Conventions::default()).is_some_and(|value| value.1.is_text())
            })
        };
        let mut texts =
            (0..properties.len()).filter(|&at| !ID_COLUMNS.contains(&table.columns[at].as_str())).filter(has_text);
        let only_text = texts.next().filter(|_| texts.next().is_none());
        // The parts of a name are joined when the graph is read.
        let own = called(Naming::Name).or_else(|| called(Naming::Title)).or(only_text).filter(|_| parts.len() < 2);
        let chosen =
            chosen.filter(|_| table.header.is_some()).map(|header| find_column(file, table, header)).transpose()?;
        let name = chosen.filter(|at| parts.len() < 2 || !parts.contains(at)).or(own);
        let is_of_another = name != own;
        if let Some(at) = name.filter(|&at| is_of_another || naming(&properties[at]).is_none()) {
            properties[at] = NAME.to_owned();
        }
        let details = (0..properties.len()).filter(|&at| Some(at) != name).collect();
        Ok(Self { name, is_of_another, details, properties })
    }

    pub fn with_details(&self, details: Vec<usize>) -> Self {
        Self { details, ..self.clone() }
    }

    /// Rows that differ only in short cells that are `compared` with nothing, such as shelfmarks, are about one thing and
    /// no rivals. This is the table without those cells, if it has any.
    pub fn without_idle_differences(&self, table: &Table, compared: &[String]) -> Option<Table> {
        let is_idle = |&at: &usize| {
            !compared.contains(&self.properties[at])
                && table.rows.iter().all(|row| row.cell(Some(at)).len() <= MAX_VALUE_BYTES)
        };
        let (idle, mut telling): (Vec<usize>, Vec<usize>) = self.details.iter().copied().partition(is_idle);
        telling.extend(self.name);
        let mut groups: BTreeMap<Vec<&str>, Vec<usize>> = BTreeMap::new();
        for (number, row) in table.rows.iter().enumerate() {
            groups.entry(telling.iter().map(|&at| row.cell(Some(at))).collect()).or_default().push(number);
        }
        let mut alike = None;
        for (_, numbers) in groups.iter().filter(|(cells, _)| cells.iter().any(|cell| !cell.is_empty())) {
            let cell = |number: usize, at: usize| table.rows[number].cell(Some(at));
            for &at in idle.iter().filter(|&&at| numbers.iter().any(|&number| cell(number, at) != cell(numbers[0], at)))
            {
                let rows = &mut alike.get_or_insert_with(|| table.clone()).rows;
                numbers.iter().for_each(|&number| rows[number].cells[at].clear());
            }
        }
        alike
    }
}

impl Queries {
    pub fn add_row(&mut self, columns: &Columns, row: &Row) -> RowQueries {
        let name = row.cell(columns.name);
        if columns.is_of_another && name.is_empty() {
            return RowQueries { whole: None, parts: Vec::new() };
        }
        let names = Some(values(name)).filter(|names| names.len() > 1).unwrap_or_default();
        let mut add = |name: &str, part: Option<usize>| {
            let mut statements: Vec<(usize, &str)> =
                columns.name.filter(|_| !name.is_empty()).map(|at| (at, name)).into_iter().collect();
            for &at in &columns.details {
                // Beside two names, two dates are one for each.
                let all = values(row.cell(Some(at)));
                let own = part.filter(|_| all.len() == names.len()).map_or(&all[..], |part| &all[part..=part]);
                statements.extend(own.iter().map(|&value| (at, value)));
            }
            self.add(
                statements.into_iter().map(|(at, value)| (columns.properties[at].clone(), value.to_owned())).collect(),
            )
        };
        RowQueries {
            whole: add(name, None),
            parts: (0..names.len()).filter_map(|part| add(names[part], Some(part))).collect(),
        }
    }

    fn add(&mut self, mut statements: Vec<(String, String)>) -> Option<String> {
        statements.sort_unstable();
        let text: Vec<&str> = statements.iter().flat_map(|(property, value)| [property.as_str(), value]).collect();
        let iri =
            (!text.is_empty()).then(|| format!("{}query/{:016x}", minted::PREFIX, minted::hash(&text.join("\0"))))?;
        self.0.insert(iri.clone(), statements);
        Some(iri)
    }

    pub fn iris(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    pub fn graph(&self) -> Graph {
        let mut batch = Batch::new(1);
        for (iri, statements) in &self.0 {
            for (property, value) in statements {
                let [subject, property] = [iri, property].map(|iri| NamedNodeRef::new_unchecked(iri).into());
                batch.insert_terms([subject, property, LiteralRef::new_simple_literal(value).into()]);
            }
        }
        batch.finish()
    }
}
