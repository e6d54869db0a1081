//! The report of `match`: each row with its answer.

use std::io::{self, Write};

use super::MatchedSheet;
use super::answers::{Candidate, RowAnswer};
use crate::explain::listing::{Entry, Listing, Tone};
use crate::explain::overview::Overview;
use crate::explain::shortened;
use crate::{Status, grouped};

const MAX_CELL_CHARACTERS: usize = 300;

impl RowAnswer {
    /// Its match, its best possible one, or else the nearest.
    fn shown(&self) -> &[Candidate] {
        if self.chosen.is_empty() { self.runners_up.get(..1).unwrap_or_default() } else { &self.chosen }
    }
}

impl MatchedSheet {
    /// Writes a self-contained page with each row, its answer and the evidence. `inputs` name the sheet and the target.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_report(&self, inputs: &[String], out: &mut dyn Write) -> io::Result<()> {
        let [file, target] =
            [(0, "the sheet"), (1, "the target")].map(|(at, plain)| inputs.get(at).map_or(plain, String::as_str));
        let (book, mut entries) = (&self.sheet.book, Vec::new());
        for (found, matched) in book.tables.iter().zip(&self.tables) {
            let (table, overview) = (&found.table, Overview::from(&matched.linking));
            let sheet = if book.is_workbook { &book.grids[found.grid].name } else { file };
            let is_detail =
                |column: &usize| !table.is_about_answers(*column) && !matched.naming_columns.contains(column);
            let details = Vec::from_iter((0..table.columns.len()).filter(is_detail));
            for (row, answer) in table.rows.iter().zip(&matched.answers) {
                let joined = |columns: &[usize], separator: &str| {
                    let cells = columns.iter().map(|&column| shortened(row.cell(Some(column)), MAX_CELL_CHARACTERS));
                    Vec::from_iter(cells.filter(|cell| !cell.is_empty())).join(separator)
                };
                let place = if answer.status == Status::None { "the nearest in" } else { "in" };
                let ends =
                    |other: &Candidate| Some([overview.find(0, other.query.as_ref()?)?, overview.find(1, &other.iri)?]);
                entries.push(Entry {
                    subject: [
                        joined(&matched.naming_columns, " "),
                        format!("row {} of {sheet}", row.line),
                        joined(&details, " · "),
                    ],
                    status: answer.status.into(),
                    is_decided: answer.is_decided,
                    others: answer
                        .shown()
                        .iter()
                        .map(|other| [other.label.clone(), format!("{place} {target}"), other.id()])
                        .collect(),
                    confidence: answer
                        .shown()
                        .iter()
                        .map(|other| other.confidence.min(0.999))
                        .reduce(f64::min)
                        .unwrap_or(0.0),
                    reason: &answer.reason,
                    pairs: answer.shown().iter().filter_map(ends).map(|ends| (&matched.linking, ends)).collect(),
                });
            }
        }
        let unused = Some(self.unused_seeds()).filter(|&count| count > 0);
        let listing = Listing {
            title: format!("The rows of \u{2068}{file}\u{2069}, looked up in \u{2068}{target}\u{2069}"),
            noun: "row",
            statuses: vec![
                ("match", "They have a match", Tone::Linked),
                ("possible", "A person should look at their candidates", Tone::Possible),
                ("none", "Nothing in the target is like them", Tone::Unlinked),
            ],
            notes: Vec::from_iter(
                unused.map(|count| format!("Given links and corrections that are for no row: {}", grouped(count))),
            ),
        };
        listing.write(self.linking(), &entries, |entry| (entry.confidence - 0.5).abs(), out)
    }
}
