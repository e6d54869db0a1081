//! The answer for one row, and the cells that hold it.

use rustc_hash::FxHashMap;

use super::queries::RowQueries;
use crate::explain::answer::Answer;
use crate::links::matched::{
    self, Basis, CONFIDENCE, DECIDED, Decision, ID, LABEL, PREFIX, PROPOSED, REASON, RUNNER_UP_IDS, SEPARATOR, STATUS,
};
use crate::load::table::Cell;
use crate::records::property_names::spoken;
use crate::records::{PathName, View};
use crate::store::minted;
use crate::{Error, Explanation, Finding, Linking, PropertySetting, Result, Status};

#[derive(Clone)]
pub(super) struct Candidate {
    /// The IRI that the row was looked up as. `None` for a decision.
    pub query: Option<String>,
    pub iri: String,
    pub label: String,
    pub confidence: f64,
    reason: String,
}

pub(super) struct RowAnswer {
    pub status: Status,
    pub is_decided: bool,
    /// One for each name in the row's cell that has a match or a possible one.
    pub chosen: Vec<Candidate>,
    pub reason: String,
    pub runners_up: Vec<Candidate>,
}

/// A property of the target whose values are written beside each match.
pub(super) struct Brought {
    header: String,
    path: PathName,
}

impl From<&Explanation> for Candidate {
    fn from(found: &Explanation) -> Self {
        let (iri, label) = (found.target.iri.clone(), found.target.label.clone());
        Self {
            query: Some(found.source.iri.clone()),
            iri,
            label,
            confidence: found.confidence,
            reason: found.reason.clone(),
        }
    }
}

impl Candidate {
    /// A row of a table is known by its own id.
    pub fn id(&self) -> String {
        minted::id(&self.iri)
    }
}

impl RowAnswer {
    pub fn unanswered(reason: &str) -> Self {
        Self {
            status: Status::None,
            is_decided: false,
            chosen: Vec::new(),
            reason: reason.into(),
            runners_up: Vec::new(),
        }
    }

    fn of(answer: &Answer) -> Self {
        let mut shown =
            answer.candidates.iter().filter(|found| found.is_worth_showing()).map(Candidate::from).peekable();
        let reason = match (answer.status, shown.peek()) {
            (_, None) => return Self::unanswered("Nothing in the target is like it."),
            (Status::None, Some(nearest)) => format!("The nearest is “{}”. {}", nearest.label, nearest.reason),
            (_, Some(best)) => best.reason.clone(),
        };
        let chosen = shown.next_if(|_| answer.status != Status::None).into_iter().collect();
        Self { status: answer.status, is_decided: false, chosen, reason, runners_up: shown.collect() }
    }

    /// A cell that is one name with a semicolon in it finds that name. Otherwise each of its parts has an answer.
    pub fn found(queries: &RowQueries, answers: &FxHashMap<String, Answer>) -> Self {
        let Some(whole) = queries.whole.as_ref().map(|iri| &answers[iri]) else {
            return Self::unanswered("There is nothing to look up.");
        };
        let is_one_name = whole.candidates.first().is_some_and(|best| best.names() == Some(Finding::Agrees));
        if queries.parts.is_empty() || is_one_name {
            return Self::of(whole);
        }
        let parts: Vec<Self> = queries.parts.iter().map(|iri| Self::of(&answers[iri])).collect();
        let mut chosen: Vec<Candidate> = Vec::new();
        for candidate in parts.iter().flat_map(|part| &part.chosen) {
            if chosen.iter().all(|known| known.iri != candidate.iri) {
                chosen.push(candidate.clone());
            }
        }
        let reasons: Vec<String> =
            (1..).zip(&parts).map(|(number, part)| format!("{number}: {}", part.reason)).collect();
        Self {
            status: if parts.iter().all(|part| part.status == parts[0].status) {
                parts[0].status
            } else {
                Status::Possible
            },
            is_decided: false,
            chosen,
            reason: reasons.join(" "),
            runners_up: parts
                .into_iter()
                .filter(|part| part.status != Status::Match)
                .flat_map(|part| part.runners_up)
                .collect(),
        }
    }

    pub fn decided(linking: &Linking, decision: &Decision) -> Self {
        let candidates = |iris: &[String], confidence: f64| {
            let reason = String::from(if confidence > 0.0 { "" } else { "Rejected by a person." });
            let candidate = |iri: &String| Candidate {
                query: None,
                iri: iri.clone(),
                label: linking.sides()[1].label_of(iri),
                confidence,
                reason: reason.clone(),
            };
            iris.iter().map(candidate).collect()
        };
        Self {
            status: if decision.accepted.is_empty() { Status::None } else { Status::Match },
            is_decided: decision.basis == Basis::Person,
            chosen: candidates(&decision.accepted, 1.0),
            reason: match decision.basis {
                Basis::Person => "Decided by a person.".into(),
                Basis::Follows(line) => format!("Follows the correction in line {line}, which says the same."),
                Basis::Seed => "Given as a seed.".into(),
            },
            runners_up: candidates(&decision.rejected, 0.0),
        }
    }

    /// In the order of [`headers`]. `names` are the cells that name the row.
    pub fn cells(&self, names: &[&str], linking: &Linking, brought: &[Brought]) -> Vec<Cell> {
        let text = |text: String| if text.is_empty() { Cell::Empty } else { Cell::String(text) };
        // Rounded down, so that only a decision shows as certain.
        let number = |confidence: f64| {
            Cell::Float((confidence * 1e3).floor().min(if self.is_decided { 1e3 } else { 999.0 }) / 1e3)
        };
        let joined = |part: &dyn Fn(&Candidate) -> String| Vec::from_iter(self.chosen.iter().map(part));
        let (status, ids): (&str, _) = (self.status.into(), joined(&Candidate::id));
        let mut cells = vec![
            text(status.into()),
            text(ids.join(SEPARATOR)),
            text(joined(&|chosen| chosen.label.clone()).join(SEPARATOR)),
            self.chosen.iter().map(|chosen| chosen.confidence).reduce(f64::min).map_or(Cell::Empty, number),
            text(self.reason.clone()),
        ];
        for property in brought {
            let values = joined(&|chosen| property.values(linking, &chosen.iri));
            cells.push(text(if values.iter().all(String::is_empty) { String::new() } else { values.join(SEPARATOR) }));
        }
        for place in 0..RUNNER_UP_IDS.len() {
            cells.extend(self.runners_up.get(place).map_or([const { Cell::Empty }; 4], |other| {
                [text(other.id()), text(other.label.clone()), number(other.confidence), text(other.reason.clone())]
            }));
        }
        cells.push(text(matched::proposed(names, if self.is_decided { DECIDED } else { status }, &ids)));
        cells
    }
}

pub(super) fn headers(brought: &[Brought]) -> Vec<String> {
    let mut headers = Vec::from([STATUS, ID, LABEL, CONFIDENCE, REASON].map(String::from));
    let runners_up =
        RUNNER_UP_IDS.iter().flat_map(|id| ["id", "label", "confidence", "reason"].map(|part| id.replace("id", part)));
    let last: Vec<String> = runners_up.chain([PROPOSED.to_owned()]).collect();
    for property in brought {
        let mut header = property.header.clone();
        while headers.contains(&header) || last.contains(&header) {
            header += "_value";
        }
        headers.push(header);
    }
    [headers, last].concat()
}

impl Brought {
    /// A property is named by its IRI, its last part, or as reasons and summaries show it.
    pub fn find(linking: &Linking, names: &[String]) -> Result<Vec<Self>> {
        let side = linking.sides()[1];
        let find = |name: &String| {
            let uses = |&path: &u32| {
                let facts = side.facts.items().iter().map(|fact| fact.path);
                facts.chain(side.edges.items().iter().map(|edge| edge.path)).filter(|&own| own == path).count()
            };
            let Some(path) = side.paths_called(name).into_iter().rev().max_by_key(uses) else {
                let known = side.paths.iter().filter(|path| path.view.is_property()).map(|path| spoken(&path.label()));
                return Err(Error::unknown_among(PropertySetting::Brought, "target", name, known));
            };
            let (path, label) = (side.path_name(path), side.path_label(path));
            let words = if path.view == View::Value || path.view == View::Forward { label } else { spoken(&label) };
            Ok(Self { header: format!("{PREFIX}{}", minted::column_name(&words)), path })
        };
        names.iter().map(find).collect()
    }

    fn values(&self, linking: &Linking, iri: &str) -> String {
        let (side, lexicon) = (linking.sides()[1], &linking.job.description.lexicon);
        let values = side.find(iri).map(|node| side.values(lexicon, node, &self.path)).unwrap_or_default();
        Vec::from_iter(values.into_iter().map(|value| value.text)).join("; ")
    }
}
