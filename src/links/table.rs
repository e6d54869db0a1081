//! Links in a table: two columns of entities, and perhaps a confidence, a relation or a verdict.

use super::relation::Relation;
use super::{Link, LinkSet, Origin};
use crate::load::table::{Row, Start, Table};
use crate::store::iri::local_name;
use crate::value::text::{normalise, readable};
use crate::{Error, Result};

/// The headers of the two ends, in normal spelling and without a word such as "id" or "URI".
const ENDS: [[&str; 2]; 9] = [
    ["source", "target"],
    ["subject", "object"],
    ["entity 1", "entity 2"],
    ["left", "right"],
    ["from", "to"],
    ["1", "2"],
    ["a", "b"],
    ["l", "r"],
    ["s", "o"],
];
const ID_WORDS: [&str; 5] = ["id", "iri", "uri", "url", "identifier"];
const CONFIDENCES: [&str; 6] = ["confidence", "score", "measure", "probability", "match probability", "similarity"];
/// A cell of these columns must be a relation or a verdict.
const RELATIONS: [&str; 13] = [
    "relation",
    "predicate",
    "property",
    "relationship",
    "p",
    "match",
    "is match",
    "matches",
    "same",
    "is same",
    "decision",
    "verdict",
    "correct",
];

/// What a table's third column holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scores {
    Probabilities,
    Ranks,
}

struct Columns {
    ends: [usize; 2],
    confidence: Option<usize>,
    relations: Vec<usize>,
}

/// Empty for what is no header, but an IRI or a number.
fn plain_header(header: &str) -> String {
    if header.contains(':') || !header.contains(char::is_alphabetic) {
        return String::new();
    }
    let words = normalise(&readable(header));
    let kept: Vec<&str> = words.split(' ').filter(|word| !ID_WORDS.contains(word)).collect();
    let header = kept.join(" ");
    let without_id = ID_WORDS.iter().find_map(|word| header.strip_suffix(word));
    without_id.filter(|rest| ENDS.as_flattened().contains(rest)).unwrap_or(&header).to_owned()
}

fn ends(headers: &[String]) -> Option<[usize; 2]> {
    let headers: Vec<String> = headers.iter().map(|header| plain_header(header)).collect();
    let position = |name: &str| headers.iter().position(|header| header == name);
    ENDS.iter().find_map(|[source, target]| Some([position(source)?, position(target)?]))
}

/// An IRI without its angle brackets, or the text of a typed literal, as the answer to a query has them.
fn plain_cell(cell: &str) -> &str {
    let literal = || Some(cell.strip_prefix('"')?.split_once("\"^^")?.0);
    cell.strip_prefix('<').and_then(|iri| iri.strip_suffix('>')).or_else(literal).unwrap_or(cell)
}

impl Columns {
    fn named(file: &str, table: &Table, ends: [usize; 2]) -> Result<Self> {
        let headers: Vec<String> = table.columns.iter().map(|header| plain_header(header)).collect();
        let confidence = CONFIDENCES.iter().find_map(|name| headers.iter().position(|header| header == name));
        let mut relations = Vec::new();
        for (at, header) in headers.iter().enumerate().filter(|(at, _)| !ends.contains(at) && confidence != Some(*at)) {
            let cells = || table.rows.iter().map(|row| plain_cell(row.cell(Some(at)))).filter(|cell| !cell.is_empty());
            let is_verdict = |cell: &str| {
                Relation::parse(cell).is_some_and(|found| {
                    found != Relation::Other || cell.contains("Match") || ["moved", "gone"].contains(&cell)
                })
            };
            let is_refusal = |cell: &str| cell.len() > 5 && Relation::parse(cell) == Some(Relation::Different);
            let denies = cells().all(is_verdict) && cells().any(|cell| Relation::parse(cell) != Some(Relation::Same));
            if RELATIONS.contains(&header.as_str()) || (denies && ["label", "status"].contains(&header.as_str())) {
                relations.push(at);
            } else if (denies || cells().any(is_refusal))
                && !header.is_empty()
                && !["source", "target"].iter().any(|end| header.starts_with(end))
            {
                return Err(Error::Input(format!(
                    "{file}: the column {} may say which rows are no links. Call it match if it does, or else remove it",
                    table.columns[at]
                )));
            }
        }
        Ok(Self { ends, confidence, relations })
    }

    /// By what the first row holds: `a b`, `a b 0.9`, `a b = 0.9` or `a owl:sameAs b`.
    fn unnamed(first: &Row) -> Self {
        let cell = |at: usize| plain_cell(first.cell(Some(at)));
        let is_relation = |at: usize| number(cell(at)).is_err() && Relation::parse(cell(at)).is_some();
        let is_predicate =
            |at: usize| is_relation(at) && !local_name(cell(at)).contains(|character: char| character.is_ascii_digit());
        if is_predicate(1)
            && cell(2).contains(':')
            && Relation::parse(cell(2)) == Some(Relation::Other)
            && !cell(2).contains("Match")
        {
            return Self { ends: [0, 2], confidence: Some(3).filter(|&at| cell(at) != "."), relations: vec![1] };
        }
        let relations: Vec<usize> = (2..4).filter(|&at| is_relation(at)).collect();
        Self { ends: [0, 1], confidence: (2..4).find(|at| !relations.contains(at)), relations }
    }
}

fn find(file: &str, text: &str) -> Result<(Table, Columns)> {
    if let Some(table) = Table::find(file, text, |headers| ends(headers).is_some())? {
        let columns = Columns::named(file, &table, ends(&table.columns).unwrap_or([0, 1]))?;
        return Ok((table, columns));
    }
    let is_id = |cell: &String| cell.contains(|character: char| character == ':' || character.is_ascii_digit());
    let is_data = |row: &Row| row.cells.len() > 1 && row.cells.iter().take(2).all(is_id);
    let start =
        Start::all(text).chain([Start::new(text, Some(' '))]).find(|start| start.rows.first().is_none_or(is_data));
    let start = start.ok_or_else(|| {
        Error::syntax(file, (1, 1), "expected two IRIs, or a header with the columns source and target")
    })?;
    let columns =
        start.rows.first().map_or(Columns { ends: [0, 1], confidence: None, relations: Vec::new() }, Columns::unnamed);
    Ok((start.table(file, text, None)?, columns))
}

pub(super) fn read(file: &str, text: &str, scores: Scores) -> Result<LinkSet> {
    let (table, columns) = find(file, text)?;
    links(file, &table, &columns, scores)
}

/// The links on a sheet of a workbook.
pub(super) fn of_sheet(file: &str, table: &Table) -> Result<LinkSet> {
    let ends =
        ends(&table.columns).ok_or_else(|| Error::Input(format!("{file}: expected the columns source and target")))?;
    links(file, table, &Columns::named(file, table, ends)?, Scores::Probabilities)
}

fn links(file: &str, table: &Table, columns: &Columns, scores: Scores) -> Result<LinkSet> {
    let mut set = LinkSet::default();
    let is_verdict =
        |row: &Row| number(plain_cell(row.cell(columns.confidence))).is_ok_and(|score| score == 0.0 || score == 1.0);
    let are_verdicts = table.rows.iter().all(is_verdict);
    // A file of candidates offers several targets for a source, and most of them are improbable.
    let has_several =
        table.rows.windows(2).any(|rows| rows[0].cell(Some(columns.ends[0])) == rows[1].cell(Some(columns.ends[0])));
    let has_all_digits = table.rows.iter().any(|row| row.cell(columns.confidence).len() > "0.1234".len());
    let is_ranking = has_several && has_all_digits && table.columns == ["source", "target", "confidence"];
    // Whoever fills a column such as `decision` has decided. A column of predicates says nothing of the kind.
    let is_of_verdicts =
        |header: &String| !header.is_empty() && !RELATIONS[..5].contains(&plain_header(header).as_str());
    let has_verdicts = columns.relations.iter().filter_map(|&at| table.columns.get(at)).any(is_of_verdicts);
    for row in &table.rows {
        let fail = |message: String| Error::syntax(file, (row.line, 1), message);
        let [source, target] = columns.ends.map(|at| plain_cell(row.cell(Some(at))));
        if source.is_empty() || target.is_empty() {
            return Err(fail("this row does not have both a source and a target".into()));
        }
        let score = plain_cell(row.cell(columns.confidence));
        let confidence =
            if scores == Scores::Probabilities { probability(score) } else { number(score) }.map_err(fail)?;
        let mut relation = match scores {
            Scores::Probabilities if confidence == 0.0 && are_verdicts => Relation::Different,
            Scores::Probabilities if confidence == 0.0 || (is_ranking && confidence <= 0.5) => Relation::Other,
            _ => Relation::Same,
        };
        for &at in &columns.relations {
            let (cell, header) = (plain_cell(row.cell(Some(at))), table.columns.get(at).map_or("", String::as_str));
            // A relation that is left out is the usual one. A verdict that is left out has not been given.
            let stated = match cell {
                "" if header.is_empty() || RELATIONS[..5].contains(&plain_header(header).as_str()) => Relation::Same,
                "" => Relation::Other,
                _ => Relation::parse(cell).ok_or_else(|| {
                    let column = if header.is_empty() { (at + 1).to_string() } else { header.to_owned() };
                    fail(format!("\"{cell:.40}\" in the column {column} is no relation or verdict, such as owl:sameAs, different, 1 or 0"))
                })?,
            };
            relation = if stated == Relation::Same { relation } else { stated };
        }
        let is_unscored = score.is_empty() || (confidence == 0.0 && are_verdicts);
        let link = Link { source: source.into(), target: target.into(), confidence, origin: Origin::Matcher };
        let unscored = if has_verdicts { Link::given(source, target) } else { Link::stated(source, target) };
        set.add(relation, if is_unscored { unscored } else { link });
        for (end, name) in [(source, "source_label"), (target, "target_label")] {
            set.note_label(end, row.cell(table.column(&[name])));
        }
    }
    Ok(set)
}

fn number(text: &str) -> Result<f64, String> {
    let (digits, scale) = text.strip_suffix('%').map_or((text, 1.0), |digits| (digits.trim_end(), 100.0));
    let value = if text.is_empty() {
        Some(1.0)
    } else {
        digits.replace(',', ".").parse::<f64>().ok().map(|value| value / scale)
    };
    value.filter(|value| value.is_finite()).ok_or_else(|| format!("the confidence {text:.40} is not a number"))
}

pub(super) fn probability(text: &str) -> Result<f64, String> {
    Some(number(text)?)
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or_else(|| format!("the confidence {text} is not between 0 and 1"))
}
