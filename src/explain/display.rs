//! An explanation as text.

use std::fmt::{Display, Formatter, Result};

use super::explanation::STRANGERS;
use super::reason::percent;
use super::words::shortened_at_difference;
use super::{Card, Entity, Explanation, Finding, shortened};

const MAX_VALUE_CHARACTERS: usize = 70;
const MAX_VALUES: usize = 3;
const KEY: &str = "The points are log-odds: 0 is 50%, +2.2 is 90%, +4.6 is 99%, and −2.2 is 10%.";

impl Display for Entity {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let class = self.class_label.as_ref().map(|class| format!(" ({class})")).unwrap_or_default();
        write!(out, "{}{class}  <{}>", shortened(&self.label, 2 * MAX_VALUE_CHARACTERS), self.iri)
    }
}

impl Display for Card {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        for row in &self.rows {
            let mut mark = match row.finding {
                Finding::Agrees => "same",
                Finding::Near => "partly",
                Finding::Differs => "differs",
                Finding::Neutral => "",
            };
            for (side, values) in row.values.iter().enumerate().filter(|(_, values)| !values.is_empty()) {
                let other = row.values[1 - side].first().map_or("", |value| &value.text);
                let shown = values
                    .iter()
                    .take(MAX_VALUES)
                    .map(|value| shortened_at_difference(&value.text, other, MAX_VALUE_CHARACTERS));
                write!(
                    out,
                    "{:>8}  {}  {}: {}",
                    std::mem::take(&mut mark),
                    side + 1,
                    row.properties[side],
                    Vec::from_iter(shown).join(" | ")
                )?;
                let differing =
                    values.iter().skip(MAX_VALUES).filter(|value| !value.is_shared && !other.is_empty()).count();
                match (values.len().saturating_sub(MAX_VALUES) + row.more_values[side], differing) {
                    (0, _) => writeln!(out)?,
                    (more, 0) => writeln!(out, " | and {more} more")?,
                    (more, _) => writeln!(out, " | and {more} more, of which the other lacks {differing}")?,
                }
            }
        }
        if self.more_rows > 0 { writeln!(out, "{:10}and {} more properties", "", self.more_rows) } else { Ok(()) }
    }
}

impl Explanation {
    /// The terms of the confidence's log-odds, each with what it stands for and the signals that saw it.
    pub(crate) fn points(&self) -> Vec<(f64, &str, String)> {
        let rivals = if self.is_of_clusters {
            "The other members of their clusters"
        } else {
            "Other candidates compete for one of the two"
        };
        let evidence = self.evidence.iter().map(|evidence| {
            let is_surprising = evidence.finding == Finding::Agrees && evidence.weight < 0.0;
            let remark = if is_surprising { ": look-alikes agree in this more often than links do" } else { "" };
            (evidence.weight, evidence.sentence.as_str(), evidence.signals.join(", ") + remark)
        });
        let others = [
            (self.rivals_take, rivals),
            (self.twins_take, "It could be a twin, such as a relative or another edition, so no link is certain"),
        ];
        let start = if self.evidence.iter().any(|evidence| evidence.signals == [STRANGERS]) {
            "The start for any two that look alike, before their details count"
        } else {
            "The start for any two of these classes, before they are compared"
        };
        let start = [(self.start, start, String::new())];
        start.into_iter().chain(evidence).chain(others.map(|(points, text)| (points, text, String::new()))).collect()
    }
}

impl Display for Explanation {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        writeln!(out, "1  {}\n2  {}\n", self.source, self.target)?;
        writeln!(out, "{}\n{} Confidence {:.3}.\n", self.reason, self.verdict, self.confidence)?;
        self.card.iter().try_for_each(|card| writeln!(out, "{card}"))?;
        let points = self.points();
        for (points, text, signals) in points.iter().filter(|term| term.0.abs() >= 0.005) {
            writeln!(
                out,
                "{points:>+8.2}  {text}{}",
                if signals.is_empty() { String::new() } else { format!("  [{signals}]") }
            )?;
        }
        let total: f64 = points.iter().map(|term| term.0).sum();
        writeln!(out, "{total:>+8.2}  = {}. {KEY}", percent(1.0 / (1.0 + (-total).exp())))?;
        if !self.rivals.is_empty() {
            writeln!(out, "\n{}", if self.is_of_clusters { "Other candidates" } else { "Nearest rivals" })?;
        }
        self.rivals.iter().try_for_each(|rival| {
            let (side, entity) =
                if rival.source.iri == self.source.iri { (2, &rival.target) } else { (1, &rival.source) };
            writeln!(out, "{:>8}  in place of {side}: {entity}", percent(rival.confidence))
        })
    }
}
