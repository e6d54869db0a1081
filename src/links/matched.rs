//! The answers in a sheet that was matched, and the corrections that a person has made to them.
//!
//! The column `match_proposed` keeps what was written, so that a change can be seen: a version, the status and the ids.

use super::relation::Relation;
use super::{Link, LinkSet, Origin};
use crate::load::table::{Row, Table, row_graph};
use crate::{Error, Input, Result};

/// Every column of answers starts with this.
pub(crate) const PREFIX: &str = "match_";
pub(crate) const STATUS: &str = "match_status";
pub(crate) const ID: &str = "match_id";
pub(crate) const CONFIDENCE: &str = "match_confidence";
pub(crate) const PROPOSED: &str = "match_proposed";
pub(crate) const RUNNER_UP_IDS: [&str; 2] = ["match_2_id", "match_3_id"];
const VERSION: &str = "v1";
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
}

pub(crate) fn proposed(status: &str, ids: &[String]) -> String {
    format!("{VERSION} {status} {}", ids.join(SEPARATOR)).trim_end().to_owned()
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
        self.is_matched() && self.columns[column].starts_with(PREFIX)
    }

    /// The table as it was before it was matched.
    pub(crate) fn without_answers(&self) -> Self {
        let own: Vec<usize> = (0..self.columns.len()).filter(|&column| !self.is_answer(column)).collect();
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
        let decision = |row: &Row| self.decision(row).map_err(|message| Error::syntax(file, (row.line, 1), message));
        self.rows.iter().map(decision).collect()
    }

    fn decision(&self, row: &Row) -> Result<Option<Decision>, String> {
        let cell = |name: &str| row.cell(self.column(&[name]));
        let mut written = cell(PROPOSED).splitn(3, ' ');
        if let Some(version) = written.next().filter(|version| !["", VERSION].contains(version)) {
            return Err(format!("{PROPOSED} starts with {version:.20}, and this release reads {VERSION}"));
        }
        let (old_status, old_ids) = (written.next().unwrap_or_default(), ids(written.next().unwrap_or_default()));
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
        let accepted = if is_same { new_ids.clone() } else { Vec::new() };
        let mut rejected: Vec<String> = [old_ids, new_ids].concat();
        rejected.extend(RUNNER_UP_IDS.iter().flat_map(|name| ids(cell(name))).filter(|_| !is_same));
        rejected.retain(|id| !accepted.contains(id));
        rejected.sort_unstable();
        rejected.dedup();
        Ok(Some(Decision { accepted, rejected, is_final: true }))
    }

    /// The matches and the decisions, between the IRIs that the rows have in a graph and the ids of their partners.
    pub(super) fn matched_links(&self, file: &str) -> Result<LinkSet> {
        let (_, iris) = row_graph(&self.without_answers(), &Input::default());
        let mut set = LinkSet::default();
        for ((row, iri), decision) in self.rows.iter().zip(iris).zip(self.decisions(file)?) {
            let cell = |name: &str| row.cell(self.column(&[name]));
            let given = |id: String| Link::given(&iri, id);
            if let Some(Decision { accepted, rejected, .. }) = decision {
                set.links.extend(accepted.into_iter().map(given));
                set.bans.extend(rejected.into_iter().map(given));
            } else if cell(STATUS) == "match" {
                let confidence = super::table::probability(cell(CONFIDENCE))
                    .map_err(|message| Error::syntax(file, (row.line, 1), message))?;
                set.links.extend(ids(cell(ID)).into_iter().map(|id| Link {
                    confidence,
                    origin: Origin::Matcher,
                    ..given(id)
                }));
            }
        }
        Ok(set)
    }
}
