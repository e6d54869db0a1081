//! The fused graphs as one table: a row for each thing, with every graph's ids and values.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use super::fuse::Fusion;
use crate::links::{spreadsheet, spreadsheet_text};
use crate::records::{Outline, Request};
use crate::store::iri::local_name;
use crate::{Graph, Selection};

const BETWEEN_VALUES: &str = " | ";

/// A column of one graph: the property that its field starts with, and the field's label.
type Field<'a> = (&'a str, &'a str);

/// What one graph says of one thing.
#[derive(Default)]
struct Record<'a> {
    iris: Vec<&'a str>,
    values: BTreeMap<Field<'a>, Vec<&'a str>>,
}

/// A graph's records. Whatever it describes is a thing or a part of one, even its vocabulary.
fn outline(graph: &Graph) -> io::Result<Outline> {
    let entities = graph.iris().filter(|&id| !graph.about(id).is_empty()).map(|id| graph.text(id)).collect();
    Request { entities, ..Request::of(graph, &Selection::default()) }.outline().map_err(io::Error::other)
}

/// A number stays one. Any other text that could start a formula gets `'` before it.
fn cell(values: &[&str]) -> String {
    let mut seen = BTreeSet::new();
    let text = Vec::from_iter(values.iter().copied().filter(|value| seen.insert(*value))).join(BETWEEN_VALUES);
    if text.parse::<f64>().is_ok_and(f64::is_finite) { text } else { spreadsheet_text(&text) }
}

impl Fusion {
    /// Writes a row for each thing: its IRI, the properties that are in conflict, and each graph's IRIs and values.
    /// Columns that say the same stand side by side. `names` are what to call the graphs.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_table(&self, separator: u8, names: &[&str], out: &mut dyn Write) -> io::Result<()> {
        let outlines: Vec<Outline> =
            self.parts.iter().map(|part| outline(&part.original)).collect::<io::Result<_>>()?;
        let labels = Vec::from_iter(
            outlines.iter().map(|outline| Vec::from_iter(outline.routes.iter().map(|route| route.label()))),
        );
        let mut things: BTreeMap<&str, Vec<Record<'_>>> = BTreeMap::new();
        for (at, outline) in outlines.iter().enumerate() {
            for node in (0..outline.nodes.len() as u32).filter(|&node| outline.is_described(node)) {
                let iri = outline.iri(node);
                let records = things.entry(self.canonical.get(iri).map_or(iri, String::as_str)).or_default();
                records.resize_with(self.parts.len(), Record::default);
                records[at].iris.push(iri);
                for &(route, object) in &outline.statements[node] {
                    let field = (
                        outline.routes[route as usize].steps[0].property.as_str(),
                        labels[at][route as usize].as_str(),
                    );
                    records[at].values.entry(field).or_default().push(outline.graph.text(object));
                }
            }
        }
        let filled = things.values().flat_map(|records| records.iter().enumerate());
        let filled: BTreeSet<_> =
            filled.flat_map(|(at, record)| record.values.keys().map(move |path| (at, path))).collect();
        let mut columns = Vec::from_iter(filled);
        columns.sort_by_cached_key(|&(at, path)| (self.properties.earliest(at, path.0), at));
        let mut conflicts: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for conflict in &self.conflicts {
            let (_, property) = self.properties.earliest(conflict.graphs[0], &conflict.properties[0]);
            conflicts.entry(&conflict.entity).or_default().push(local_name(property));
        }

        let mut table = spreadsheet(separator, out)?;
        let heading = |&(at, (_, label)): &(usize, &Field<'_>)| format!("{}: {label}", names[at]);
        let headings =
            ["iri".into(), "conflicts".into()].into_iter().chain(names.iter().map(|name| format!("{name}: IRI")));
        table.write_record(headings.chain(columns.iter().map(heading)).map(|heading| spreadsheet_text(&heading)))?;
        for (iri, records) in &things {
            let start = [cell(&[iri]), cell(conflicts.get(iri).map_or(&[], Vec::as_slice))];
            let values =
                columns.iter().map(|&(at, path)| cell(records[at].values.get(path).map_or(&[], Vec::as_slice)));
            table
                .write_record(start.into_iter().chain(records.iter().map(|record| cell(&record.iris))).chain(values))?;
        }
        table.flush()
    }
}
