//! The fused graphs as one table: a row for each thing, with every graph's ids and values.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use rustc_hash::FxHashSet;

use super::fuse::Fusion;
use crate::Graph;
use crate::links::{spreadsheet, spreadsheet_text};
use crate::store::TermId;
use crate::store::iri::local_name;

const BETWEEN_VALUES: &str = " | ";

/// What one graph says of one thing.
#[derive(Default)]
struct Record<'a> {
    iris: Vec<&'a str>,
    /// By the properties that lead to them.
    values: BTreeMap<Vec<&'a str>, Vec<&'a str>>,
}

impl<'a> Record<'a> {
    /// Adds what a graph says of `subject`, and of the blank nodes below it.
    fn add(&mut self, graph: &'a Graph, subject: TermId) {
        self.iris.push(graph.text(subject));
        let (mut open, mut seen) = (vec![(Vec::new(), subject)], FxHashSet::default());
        while let Some((path, node)) = open.pop() {
            for &[_, predicate, object] in graph.about(node) {
                let property = graph.text(predicate);
                let is_list_step =
                    [oxrdf::vocab::rdf::FIRST, oxrdf::vocab::rdf::REST].iter().any(|step| step.as_str() == property);
                let path =
                    Vec::from_iter(path.iter().copied().chain((!is_list_step || path.is_empty()).then_some(property)));
                if graph.is_blank(object) {
                    open.extend(seen.insert(object).then_some((path, object)));
                } else if graph.text(object) != oxrdf::vocab::rdf::NIL.as_str() {
                    self.values.entry(path).or_default().push(graph.text(object));
                }
            }
        }
    }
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
        let mut things: BTreeMap<&str, Vec<Record<'_>>> = BTreeMap::new();
        for (at, graph) in self.parts.iter().map(|part| &part.original).enumerate() {
            for subject in graph.iris().filter(|&id| !graph.about(id).is_empty()) {
                let iri = graph.text(subject);
                let records = things.entry(self.canonical.get(iri).map_or(iri, String::as_str)).or_default();
                records.resize_with(self.parts.len(), Record::default);
                records[at].add(graph, subject);
            }
        }
        let filled = things.values().flat_map(|records| records.iter().enumerate());
        let filled: BTreeSet<_> =
            filled.flat_map(|(at, record)| record.values.keys().map(move |path| (at, path))).collect();
        let mut columns = Vec::from_iter(filled);
        columns.sort_by_cached_key(|&(at, path)| (self.properties.earliest(at, path[0]), at));
        let mut conflicts: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for conflict in &self.conflicts {
            let (_, property) = self.properties.earliest(conflict.graphs[0], &conflict.properties[0]);
            conflicts.entry(&conflict.entity).or_default().push(local_name(property));
        }

        let mut table = spreadsheet(separator, out)?;
        let heading = |&(at, path): &(usize, &Vec<&str>)| {
            format!("{}: {}", names[at], Vec::from_iter(path.iter().map(|step| local_name(step))).join("/"))
        };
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
