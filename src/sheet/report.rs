//! The report of `match`: each row with its answer. `web/sheet-report.js` reads what is written here.

use std::io::{self, Write};

use rayon::prelude::*;
use serde_json::{Value, json};

use super::MatchedSheet;
use super::answers::{Candidate, RowAnswer};
use super::book::Matched;
use crate::Status;
use crate::explain::overview::Overview;
use crate::explain::report::MAX_CARDS;
use crate::explain::{page, shortened};
use crate::load::table::Row;

const MAX_CELL_CHARACTERS: usize = 300;

/// A row of the sheet with this number.
struct Answered<'a> {
    sheet: usize,
    matched: &'a Matched,
    row: &'a Row,
    answer: &'a RowAnswer,
}

impl Answered<'_> {
    /// Its match, its best possible one, or else the nearest.
    fn candidates(&self) -> &[Candidate] {
        let RowAnswer { chosen, runners_up, .. } = self.answer;
        if chosen.is_empty() { runners_up.get(..1).unwrap_or_default() } else { chosen }
    }

    fn confidence(&self) -> f64 {
        self.candidates().iter().map(|candidate| candidate.confidence).reduce(f64::min).unwrap_or(0.0)
    }

    /// The points and the two records, for each of its candidates that was weighed.
    fn evidence(&self) -> Vec<Value> {
        let overview = Overview::from(&self.matched.linking);
        let of_candidate = |candidate: &Candidate| {
            let ends = [overview.find(0, candidate.query.as_ref()?)?, overview.find(1, &candidate.iri)?];
            let linked = (self.answer.status == Status::Match).then_some(candidate.confidence as f32);
            Some(json!([candidate.label, overview.explain(ends, linked)?.compact(), overview.card(ends)?]))
        };
        self.candidates().iter().filter_map(of_candidate).collect()
    }
}

impl MatchedSheet {
    /// Writes a self-contained page with each row, its answer and the evidence. `inputs` name the sheet and the target.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_report(&self, inputs: &[String], out: &mut dyn Write) -> io::Result<()> {
        let book = &self.sheet.book;
        let mut rows = Vec::new();
        for (sheet, (found, matched)) in book.tables.iter().zip(&self.tables).enumerate() {
            let answered = found.table.rows.iter().zip(&matched.answers);
            rows.extend(answered.map(|(row, answer)| Answered { sheet, matched, row, answer }));
        }
        // The most doubtful come first, and get their evidence.
        rows.sort_by_key(|row| (row.confidence() - 0.5).abs().to_bits());
        let shown = |(rank, answered): (usize, &Answered<'_>)| {
            let &Answered { sheet, matched, row, answer } = answered;
            let cell = |column: usize| shortened(row.cell(Some(column)), MAX_CELL_CHARACTERS);
            let table = &book.tables[sheet].table;
            let own = (0..table.columns.len()).filter(|&column| !table.is_about_answers(column));
            json!({
                "sheet": sheet,
                "line": row.line,
                "name": Vec::from_iter(matched.naming_columns.iter().copied().map(cell)).join(" "),
                "cells": Vec::from_iter(own.map(cell).filter(|text| !text.is_empty())),
                "status": answer.status,
                "is_decided": answer.is_decided,
                "candidates": Vec::from_iter(answered.candidates().iter().map(|other| [other.label.clone(), other.id()])),
                "confidence": answered.confidence().min(0.999),
                "reason": answer.reason,
                "evidence": (rank < MAX_CARDS).then(|| answered.evidence()),
            })
        };
        let linking = self.linking();
        let about = json!({
            "inputs": inputs,
            "sheets": Vec::from_iter(book.tables.iter().map(|found| book.is_workbook.then(|| &book.grids[found.grid].name))),
            "unused_seeds": self.unused_seeds(),
            "settings": linking.settings.to_string(),
            "weights": linking.weights(),
            "properties": linking.properties_in_words(),
        });
        let rows: Vec<Value> = rows.par_iter().enumerate().map(shown).collect();
        let [head, tail] = page::frame("sameas report", &page::SHEET_REPORT);
        write!(out, "{head}{}{}{tail}", page::data("report", &about), page::data("rows", &rows))
    }
}
