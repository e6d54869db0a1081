//! The answers in a sheet that was matched, and the corrections that a person has made to them.
//!
//! The column `match_proposed` keeps what was written, so that a change can be seen: a version, a check of the row's
//! name, the status and the ids. Version 1 has no check.

use super::relation::Relation;
use super::{Link, LinkSet, Origin};
use crate::load::table::{Row, Table, holds_names, row_graph};
use crate::store::minted;
use crate::value::text::normalise;
use crate::{Error, Input, Result};

/// Every column of answers starts with this.
pub(crate) const PREFIX: &str = "match_";
pub(crate) const STATUS: &str = "match_status";
pub(crate) const ID: &str = "match_id";
pub(crate) const CONFIDENCE: &str = "match_confidence";
pub(crate) const PROPOSED: &str = "match_proposed";
pub(crate) const RUNNER_UP_IDS: [&str; 2] = ["match_2_id", "match_3_id"];
pub(crate) const LABEL: &str = "match_label";
pub(crate) const REASON: &str = "match_reason";
const VERSION: &str = "v2";
const VERSION_WITHOUT_CHECK: &str = "v1";
/// In place of a status, for an answer that was a person's already.
pub(crate) const DECIDED: &str = "decided";
/// Between the answers for the several values of one cell.
pub(crate) const SEPARATOR: &str = " | ";

/// A person's word on one row.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Decision {
    /// Empty if the row has no partner.
    pub accepted: Vec<String>,
    pub rejected: Vec<String>,
    /// Whether it settles the row. A ban alone leaves the other candidates open.
    pub is_final: bool,
    /// What the accepted entities were called, where that is known.
    pub labels: Vec<String>,
    pub basis: Basis,
}

/// Why a decision holds for a row.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Basis {
    /// A person made it for this row.
    #[default]
    Person,
    /// A person corrected the row in this line, which says the same.
    Follows(u64),
    /// A seed has it, and does not say that a person made it.
    Seed,
}

/// What [`PROPOSED`] holds.
struct Proposed<'a> {
    checks: &'a str,
    status: &'a str,
    ids: Vec<String>,
}

impl<'a> Proposed<'a> {
    fn parse(cell: &'a str) -> Result<Self, String> {
        let word = |text: &'a str| text.split_once(' ').unwrap_or((text, ""));
        let (checks, rest) = match word(cell) {
            ("" | VERSION_WITHOUT_CHECK, rest) => ("", rest),
            (VERSION, rest) => word(rest),
            (version, _) => {
                return Err(format!("{PROPOSED} starts with {version:.20}, and this release reads up to {VERSION}"));
            }
        };
        Ok(Self { checks, status: word(rest).0, ids: ids(word(rest).1) })
    }
}

/// A short hash of a cell, whatever its case and punctuation.
///
/// Users' sheets store it, so a change to [`normalise`] needs a new version of [`PROPOSED`].
fn check(cell: &str) -> String {
    format!("{:08x}", minted::hash(&normalise(cell)) >> 32)
}

/// `names` are the cells that name the row.
pub(crate) fn proposed(names: &[&str], status: &str, ids: &[String]) -> String {
    let checks = Vec::from_iter(names.iter().filter(|name| !name.is_empty()).map(|name| check(name)));
    format!("{VERSION} #{} {status} {}", checks.join("#"), ids.join(SEPARATOR)).trim_end().to_owned()
}

/// An id as it is shown: without the `'` that keeps a CSV cell from being a formula.
fn ids(cell: &str) -> Vec<String> {
    let ids = cell.split(SEPARATOR).map(|id| id.trim().trim_start_matches(['<', '\'']).trim_end_matches('>'));
    ids.filter(|id| !id.is_empty()).map(str::to_owned).collect()
}

impl Table {
    pub(crate) fn is_matched(&self) -> bool {
        self.column(&[STATUS]).is_some() && self.column(&[ID]).is_some()
    }

    /// Whether a column holds answers, and is none of the user's own.
    pub(crate) fn is_answer(&self, column: usize) -> bool {
        let header = self.columns[column].as_str();
        let is_of_runner_up = RUNNER_UP_IDS.iter().any(|id| header.starts_with(id.trim_end_matches("id")));
        let is_fixed = [STATUS, ID, LABEL, CONFIDENCE, REASON, PROPOSED].contains(&header) || is_of_runner_up;
        // What was brought along stands between the reason and the runners-up.
        let is_brought = self.answer_column(REASON).is_some_and(|reason| reason < column)
            && self.answer_column(RUNNER_UP_IDS[0]).is_some_and(|runner_up| column < runner_up);
        self.is_matched()
            && header.starts_with(PREFIX)
            && self.answer_column(header) == Some(column)
            && (is_fixed || is_brought)
    }

    /// Answers are added on the right, so of two columns with one header the first is the user's.
    pub(crate) fn answer_column(&self, header: &str) -> Option<usize> {
        self.columns.iter().rposition(|own| own == header)
    }

    /// Whether a column is an answer, or a note that was added beside them. Neither describes its row.
    pub(crate) fn is_about_answers(&self, column: usize) -> bool {
        let is_after = self.is_matched() && self.answer_column(STATUS).is_some_and(|status| status < column);
        self.is_answer(column) || (is_after && self.columns[column].starts_with(PREFIX))
    }

    /// Whether a row no longer has the name that its answer was given for.
    pub(crate) fn is_stale(&self, row: &Row) -> bool {
        let Ok(proposed) = Proposed::parse(row.cell(self.answer_column(PROPOSED))) else { return false };
        let own = || {
            row.cells
                .iter()
                .zip(&self.columns)
                .filter(|(_, header)| !(header.starts_with(PREFIX) && header.ends_with("_label")))
        };
        let is_gone = |wanted: &str| own().all(|(cell, _)| check(cell) != wanted);
        proposed.checks.split('#').filter(|wanted| !wanted.is_empty()).any(is_gone)
    }

    /// The rows whose answer a person has changed since it was written.
    pub(crate) fn corrected_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| {
            let cell = |name: &str| row.cell(self.answer_column(name));
            Proposed::parse(cell(PROPOSED)).is_ok_and(|old| {
                let unchanged = if old.ids.is_empty() { "none" } else { "match" };
                let status = if old.status == DECIDED { unchanged } else { old.status };
                self.is_matched() && (!cell(STATUS).eq_ignore_ascii_case(status) || ids(cell(ID)) != old.ids)
            })
        })
    }

    /// The rows with a person's decision that no longer applies, because the row was overwritten or sorted away from it.
    pub(crate) fn stale_decisions(&self) -> impl Iterator<Item = &Row> {
        self.rows
            .iter()
            .filter(|row| self.is_matched() && matches!(self.decision(row), Ok(Some(_))) && self.is_stale(row))
    }

    /// The table as it was before it was matched.
    pub(crate) fn without_answers(&self) -> Self {
        let own: Vec<usize> = (0..self.columns.len()).filter(|&column| !self.is_about_answers(column)).collect();
        let row =
            |row: &Row| Row { line: row.line, cells: own.iter().map(|&at| row.cell(Some(at)).to_owned()).collect() };
        Self {
            columns: own.iter().map(|&at| self.columns[at].clone()).collect(),
            rows: self.rows.iter().map(row).collect(),
            ..*self
        }
    }

    /// For each row, what a person decided, if they changed its answer.
    pub(crate) fn decisions(&self, file: &str) -> Result<Vec<Option<Decision>>> {
        if !self.is_matched() {
            return Ok(vec![None; self.rows.len()]);
        }
        if self.column(&[PROPOSED]).is_none() {
            return Err(Error::Input(format!(
                "{file}: without the column {PROPOSED}, corrections cannot be told from earlier answers. \
                 Restore it, or remove the columns {STATUS} and {ID}"
            )));
        }
        let decision = |row: &Row| {
            let decision = self.decision(row).map_err(|message| Error::syntax(file, (row.line, 1), message))?;
            Ok(decision.filter(|_| !self.is_stale(row)))
        };
        self.rows.iter().map(decision).collect()
    }

    fn decision(&self, row: &Row) -> Result<Option<Decision>, String> {
        let cell = |name: &str| row.cell(self.answer_column(name));
        let Proposed { status: old_status, ids: old_ids, .. } = Proposed::parse(cell(PROPOSED))?;
        let (status, new_ids) = (cell(STATUS).to_lowercase(), ids(cell(ID)));
        let is_same = match (status.as_str(), Relation::parse(&status)) {
            _ if status == old_status && new_ids == old_ids => return Ok(None),
            // Where only the id was changed, that is the answer.
            _ if status == old_status || (status.is_empty() && new_ids != old_ids) => !new_ids.is_empty(),
            ("" | "possible", _) => return Ok(None),
            ("none", _) if old_status == DECIDED && old_ids.is_empty() => !new_ids.is_empty(),
            ("none", _) | (_, Some(Relation::Different)) => false,
            ("match", _) if old_status == DECIDED => !new_ids.is_empty(),
            ("match" | "ok", _) | (_, Some(Relation::Same)) => true,
            _ => return Err(format!("\"{status:.40}\" is no {STATUS}. Write match, possible or none")),
        };
        if is_same && new_ids.is_empty() {
            return Err(format!("this row is a match, but has no {ID}"));
        }
        let is_labelled = is_same && new_ids == old_ids;
        let accepted = if is_same { new_ids.clone() } else { Vec::new() };
        let mut rejected: Vec<String> = [old_ids, new_ids].concat();
        rejected.extend(RUNNER_UP_IDS.iter().flat_map(|name| ids(cell(name))).filter(|_| !is_same));
        rejected.retain(|id| !accepted.contains(id));
        rejected.sort_unstable();
        rejected.dedup();
        // Whoever types another id leaves the old label beside it.
        let labels = cell(LABEL).split(SEPARATOR).filter(|_| is_labelled).map(str::to_owned).collect();
        Ok(Some(Decision { accepted, rejected, is_final: true, labels, basis: Basis::Person }))
    }

    /// The matches and the decisions, between the IRIs that the rows have in a graph and the ids of their partners.
    pub(super) fn matched_links(&self, file: &str) -> Result<LinkSet> {
        let (_, iris) = row_graph(&self.without_answers(), &Input::default());
        let mut set = LinkSet::default();
        for ((row, iri), decision) in self.rows.iter().zip(iris).zip(self.decisions(file)?) {
            let cell = |name: &str| row.cell(self.answer_column(name));
            let given = |id: String| Link::given(&iri, id);
            if let Some(Decision { accepted, rejected, .. }) = decision {
                set.links.extend(accepted.into_iter().map(given));
                set.bans.extend(rejected.into_iter().map(given));
            } else if cell(STATUS) == "match" && !self.is_stale(row) {
                let confidence = super::table::probability(cell(CONFIDENCE))
                    .map_err(|message| Error::syntax(file, (row.line, 1), message))?;
                set.links.extend(ids(cell(ID)).into_iter().map(|id| Link {
                    confidence,
                    origin: Origin::Matcher,
                    ..given(id)
                }));
            }
        }
        if let Some(property) = self.referring_property() {
            set.references.insert(property, std::mem::take(&mut set.links));
        }
        Ok(set)
    }

    /// The property of the column that was matched, if that names something other than its row, as an artist's does in
    /// a list of paintings. It is the column in which most rows have a word of their match's label.
    fn referring_property(&self) -> Option<String> {
        let plain = self.without_answers();
        let rows_with_label = |&column: &usize| {
            let has_label = |(row, plain_row): &(&Row, &Row)| {
                let [label, cell] = [row.cell(self.answer_column(LABEL)), plain_row.cell(Some(column))].map(normalise);
                label.split_whitespace().any(|word| cell.split(' ').any(|own| own == word))
            };
            self.rows.iter().zip(&plain.rows).filter(has_label).count()
        };
        let by_distinct_texts = plain.naming_columns();
        let with_names = Vec::from_iter((0..plain.columns.len()).filter(|&at| holds_names(&plain.columns[at])));
        let own = if with_names.is_empty() { by_distinct_texts.get(..1)? } else { &with_names };
        let matched = by_distinct_texts.iter().rev().copied().max_by_key(rows_with_label)?;
        let is_of_another = own.iter().all(|column| rows_with_label(column) < rows_with_label(&matched));
        is_of_another.then(|| plain.properties(None).swap_remove(matched))
    }
}
