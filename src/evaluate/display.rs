//! An evaluation as text.

use std::fmt::{Display, Formatter, Result};

use super::{Evaluation, Intervals, Judge, Scores};

/// Where judging all links and only those that the reference touches differ by this much, both are shown.
const NOTABLE_GAP: f64 = 0.03;
/// With fewer links in the reference, the intervals are shown.
const SMALL_REFERENCE: usize = 500;

fn row(out: &mut Formatter<'_>, scores: &Scores, name: impl Display) -> Result {
    let Scores { precision, recall, f1, correct, links, reference } = scores;
    writeln!(out, "{precision:>9.3}{recall:>8.3}{f1:>7.3}{correct:>9}{links:>9}{reference:>11}  {name}")
}

fn heading(out: &mut Formatter<'_>, name: &str) -> Result {
    writeln!(out, "precision  recall     F1  correct    links  reference  {name}")
}

impl Display for Judge {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        out.write_str(match self {
            Self::All => "all links",
            Self::Sources => "links whose source is in the reference",
            Self::Targets => "links whose target is in the reference",
            Self::Either => "links whose source or target is in the reference",
        })
    }
}

impl Display for Evaluation {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        heading(out, "judged")?;
        row(out, &self.scores, self.judge)?;
        if self.reference_may_be_partial() {
            let (other, judge) =
                if self.judge == Judge::All { (&self.either, Judge::Either) } else { (&self.all, Judge::All) };
            row(out, other, judge)?;
            writeln!(
                out,
                "\n{} links join entities that the reference never mentions. If it is complete, they are wrong.\n\
                 If it covers only some classes or entities, they may be right.",
                self.all.links - self.either.links
            )?;
        }
        if self.scores.reference < SMALL_REFERENCE {
            let Intervals { precision, recall, f1 } = self.intervals;
            let [precision, recall, f1] = [precision, recall, f1].map(|[low, high]| format!("{low:.2} to {high:.2}"));
            writeln!(
                out,
                "\nThe reference is small. With 95% confidence, precision is {precision}, recall {recall} and F1 {f1}."
            )?;
        }
        if let Some(ranking) = &self.ranking {
            writeln!(
                out,
                "\nHits@1 {:.3}  Hits@5 {:.3}  Hits@10 {:.3}  MRR {:.3}",
                ranking.hits_at_1, ranking.hits_at_5, ranking.hits_at_10, ranking.mrr
            )?;
        }
        if out.alternate() {
            self.details(out)?;
        }
        self.warnings.iter().try_for_each(|warning| writeln!(out, "\n{warning}"))
    }
}

impl Evaluation {
    fn details(&self, out: &mut Formatter<'_>) -> Result {
        for (name, rows) in [("cardinality", &self.by_cardinality), ("class", &self.by_class)]
            .into_iter()
            .filter(|(_, rows)| !rows.is_empty())
        {
            writeln!(out)?;
            heading(out, name)?;
            rows.iter().try_for_each(|kind| row(out, &kind.scores, kind.name.escape_debug()))?;
        }
        writeln!(out)?;
        heading(out, "from confidence")?;
        self.curve.iter().try_for_each(|point| row(out, &point.scores, point.threshold))?;
        writeln!(out, "\nCalibration error {:.3}\nprecision  confidence    links", self.calibration_error)?;
        self.calibration
            .iter()
            .try_for_each(|band| writeln!(out, "{:>9.3}{:>12.3}{:>9}", band.precision, band.confidence, band.links))?;
        for (name, mistakes) in [("False", &self.false_links), ("Missed", &self.missed_links)] {
            writeln!(out, "\n{name} links: {}", mistakes.len())?;
            for mistake in mistakes {
                mistake.confidence.iter().try_for_each(|confidence| write!(out, "  {confidence:.3}"))?;
                write!(out, "  {}  {}", mistake.source, mistake.target)?;
                mistake.labels.iter().try_for_each(|[source, target]| write!(out, "  {source:?} = {target:?}"))?;
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

impl Evaluation {
    /// Whether the precision is notably higher among the links that have an end in the reference.
    pub fn reference_may_be_partial(&self) -> bool {
        self.either.precision - self.all.precision >= NOTABLE_GAP
    }
}
