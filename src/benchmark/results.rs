//! The figures of a benchmark, with their means, as a table and as a page.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::evaluate::{Band, CurvePoint, Evaluation, Profile, Ranking, Scores};
use crate::explain::page;
use crate::links::write::spreadsheet_text;

const COLUMNS: [&str; 19] = [
    "pair",
    "method",
    "setting",
    "precision",
    "recall",
    "f1",
    "f1_low",
    "f1_high",
    "hits_at_1",
    "hits_at_10",
    "mrr",
    "correct",
    "links",
    "reference",
    "seeds",
    "seconds",
    "cpu_seconds",
    "megabytes",
    "error",
];
/// Those of them that are shown to a person, with their headings.
const SHOWN: [(usize, &str); 11] = [
    (0, "pair"),
    (1, "method"),
    (2, "setting"),
    (3, "P"),
    (4, "R"),
    (5, "F1"),
    (8, "Hits@1"),
    (9, "Hits@10"),
    (15, "s"),
    (17, "MB"),
    (18, "error"),
];
/// A longer cell does not widen its column.
const MAX_PADDED: usize = 30;

/// Which entities a method chooses among.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::EnumIter, strum::EnumMessage, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Setting {
    /// All entities of both graphs
    Extended,
    /// Only those of the reference, as in most papers
    Limited,
}

/// What a run took.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Cost {
    /// By the clock.
    pub seconds: f64,
    /// On all cores together.
    pub cpu_seconds: f64,
    /// The most memory at any time.
    pub megabytes: f64,
}

/// One method on one pair, or its mean over all.
#[derive(Debug, Clone, Serialize)]
pub struct Row {
    /// The pair's name, or `micro mean` or `macro mean`.
    pub pair: String,
    /// The method's name.
    pub method: String,
    /// Which entities it chose among.
    pub setting: Setting,
    /// After a failure, they are those of no links.
    #[serde(flatten)]
    pub scores: Scores,
    /// The 95% interval of F1. Means have none.
    pub f1_interval: Option<[f64; 2]>,
    /// Where the method ranks candidates.
    pub ranking: Option<Ranking>,
    /// How many links it was given. They are not scored.
    pub seeds: usize,
    /// Where it was run here.
    pub cost: Option<Cost>,
    /// Why it failed.
    pub error: Option<String>,
    curve: Vec<CurvePoint>,
    calibration: Vec<Band>,
}

impl Row {
    /// With no seeds, cost or error.
    pub fn new(pair: &str, method: &str, setting: Setting, evaluation: Option<Evaluation>) -> Self {
        let (scores, f1_interval, ranking, curve, calibration) = match evaluation {
            Some(own) => (own.scores, Some(own.intervals.f1), own.ranking, own.curve, own.calibration),
            None => Default::default(),
        };
        Self {
            pair: pair.into(),
            method: method.into(),
            setting,
            scores,
            f1_interval,
            ranking,
            seeds: 0,
            cost: None,
            error: None,
            curve,
            calibration,
        }
    }

    /// In the order of [`COLUMNS`].
    fn cells(&self, decimals: usize) -> Vec<String> {
        let figure = |value: Option<f64>, decimals: usize| {
            value.filter(|_| self.error.is_none()).map(|value| format!("{value:.decimals$}")).unwrap_or_default()
        };
        let Scores { precision, recall, f1, correct, links, reference } = self.scores;
        let [low, high] = [0, 1].map(|end| self.f1_interval.map(|interval| interval[end]));
        let ranks = [|own: Ranking| own.hits_at_1, |own: Ranking| own.hits_at_10, |own: Ranking| own.mrr]
            .map(|read| self.ranking.map(read));
        let mut cells = vec![self.pair.clone(), self.method.clone(), <&str>::from(self.setting).into()];
        cells.extend(
            [Some(precision), Some(recall), Some(f1), low, high]
                .into_iter()
                .chain(ranks)
                .map(|share| figure(share, decimals)),
        );
        cells.extend([correct, links, reference, self.seeds].map(|count| figure(Some(count as f64), 0)));
        cells
            .extend([figure(self.cost.map(|cost| cost.seconds), 1), figure(self.cost.map(|cost| cost.cpu_seconds), 1)]);
        cells.extend([figure(self.cost.map(|cost| cost.megabytes), 0), self.error.clone().unwrap_or_default()]);
        cells
    }
}

/// The micro and the macro mean of one method's rows. A run that failed counts as one that found nothing.
fn means(rows: &[&Row]) -> [Row; 2] {
    let total = |count: fn(&Row) -> usize| rows.iter().map(|row| count(row)).sum::<usize>();
    let pooled =
        Scores::new(total(|row| row.scores.correct), total(|row| row.scores.links), total(|row| row.scores.reference));
    let costs = || rows.iter().filter_map(|row| row.cost);
    [("micro mean", true), ("macro mean", false)].map(|(name, is_by_size)| {
        let weight = |row: &&Row| if is_by_size { row.scores.reference as f64 } else { 1.0 };
        let mean = |read: &dyn Fn(&Row) -> f64| {
            rows.iter().map(|row| weight(row) * read(row)).sum::<f64>() / rows.iter().map(weight).sum::<f64>().max(1.0)
        };
        let rank = |read: fn(Ranking) -> f64| mean(&|row| row.ranking.map_or(0.0, read));
        let averaged = Scores {
            precision: mean(&|row| row.scores.precision),
            recall: mean(&|row| row.scores.recall),
            f1: mean(&|row| row.scores.f1),
            ..pooled
        };
        let ranking = Ranking {
            hits_at_1: rank(|own| own.hits_at_1),
            hits_at_5: rank(|own| own.hits_at_5),
            hits_at_10: rank(|own| own.hits_at_10),
            mrr: rank(|own| own.mrr),
        };
        let cost = |read: fn(Cost) -> f64| costs().map(read).sum::<f64>() / costs().count() as f64;
        Row {
            scores: if is_by_size { pooled } else { averaged },
            ranking: rows.iter().any(|row| row.ranking.is_some()).then_some(ranking),
            seeds: total(|row| row.seeds),
            cost: costs().next().map(|_| Cost {
                seconds: cost(|own| own.seconds),
                cpu_seconds: cost(|own| own.cpu_seconds),
                megabytes: cost(|own| own.megabytes),
            }),
            ..Row::new(name, &rows[0].method, rows[0].setting, None)
        }
    })
}

/// The rows of a benchmark. It prints as a table in Markdown.
#[derive(Debug, Clone, Serialize)]
pub struct Results {
    /// One for each pair, setting and method.
    pub rows: Vec<Row>,
    /// Two for each setting and method.
    pub means: Vec<Row>,
}

impl Results {
    /// Adds the means.
    pub fn new(rows: Vec<Row>) -> Self {
        let mut groups: Vec<Vec<&Row>> = Vec::new();
        for row in &rows {
            match groups.iter_mut().find(|group| (&group[0].method, group[0].setting) == (&row.method, row.setting)) {
                Some(group) => group.push(row),
                None => groups.push(vec![row]),
            }
        }
        let (micro, r#macro): (Vec<Row>, Vec<Row>) = groups.iter().map(|group| means(group).into()).unzip();
        Self { means: [micro, r#macro].concat(), rows }
    }

    fn all(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().chain(&self.means)
    }

    /// Writes all columns, with this `separator`.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, separator: u8, out: &mut dyn Write) -> io::Result<()> {
        let mut table = csv::WriterBuilder::new().delimiter(separator).from_writer(out);
        table.write_record(COLUMNS)?;
        self.all().try_for_each(|row| table.write_record(row.cells(6).iter().map(|cell| spreadsheet_text(cell))))?;
        table.flush()
    }

    /// One page with the table, and each pair's plots and profile. `profiles` are by the pairs' names.
    pub fn to_html(&self, profiles: &BTreeMap<String, Profile>) -> String {
        let figures = BTreeMap::from_iter(profiles.iter().map(|(pair, profile)| (pair, profile.figures())));
        page::frame("sameas benchmark", &page::BENCHMARK)
            .join(&(page::data("results", self) + &page::data("profiles", &figures)))
    }
}

impl std::fmt::Display for Results {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let has_several_pairs = self.rows.iter().any(|row| row.pair != self.rows[0].pair);
        let rows = Vec::from_iter(
            self.rows.iter().chain(self.means.iter().filter(|_| has_several_pairs)).map(|row| row.cells(3)),
        );
        let column = |(at, heading): (usize, &str)| {
            let cells = rows.iter().map(|row| row[at].lines().next().unwrap_or_default().replace('|', "\\|"));
            Vec::from_iter([heading.to_owned(), "---".into()].into_iter().chain(cells))
        };
        let mut columns = Vec::from(SHOWN.map(column));
        columns.retain(|cells| cells[2..].iter().any(|cell| !cell.is_empty()));
        let widths = Vec::from_iter(columns.iter().map(|cells| {
            cells.iter().map(|cell| cell.chars().count()).filter(|&width| width <= MAX_PADDED).max().unwrap_or(0)
        }));
        for line in 0..rows.len() + 2 {
            columns.iter().zip(&widths).try_for_each(|(cells, width)| write!(out, "| {:width$} ", cells[line]))?;
            writeln!(out, "|")?;
        }
        Ok(())
    }
}
