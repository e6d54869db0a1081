//! One HTML file with the summary, and the evidence for every link.

use std::io::{self, Write};

use rayon::prelude::*;
use serde_json::{Value, json};

use super::{Explanation, page, shortened};
use crate::Linking;

/// The page parses the evidence only for the block that is opened.
const LINKS_PER_BLOCK: usize = 500;
const MAX_VALUE_CHARACTERS: usize = 100;

fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

impl Explanation {
    /// As `evidenceTable` in `web/dom.js` reads it. Arrays, because field names would double a large report.
    pub(crate) fn compact(&self) -> Value {
        let row = |evidence: &super::Evidence| {
            let [source, target] =
                [&evidence.source.1, &evidence.target.1].map(|value| shortened(value, MAX_VALUE_CHARACTERS));
            json!([rounded(evidence.weight), evidence.source.0, source, evidence.target.0, target, evidence.level])
        };
        let sums = [self.start, self.log_odds, self.rivals_take, self.twins_take];
        json!([self.verdict, sums.map(rounded), self.evidence.iter().map(row).collect::<Vec<_>>()])
    }
}

impl Linking {
    /// Writes a self-contained page: the funnel, confidences, classes, properties, and each link with its evidence.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_report(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut links = self.pairs();
        links.sort_by(|a, b| a.1.total_cmp(&b.1).then(self.orientation.turn(a.0).cmp(&self.orientation.turn(b.0))));
        let mut summary = self.summary();
        // The same job gives the same file.
        (summary.seconds, summary.texts_embedded, summary.texts_cached) = Default::default();
        let row = |&(pair, confidence): &(_, f32)| {
            let [source, target] = self.entities(pair);
            let [source_label, target_label] =
                [&source.label, &target.label].map(|label| shortened(label, MAX_VALUE_CHARACTERS));
            (
                (f64::from(confidence) * 1e4).round() / 1e4,
                source_label,
                source.iri,
                target_label,
                target.iri,
                source.class.unwrap_or_default(),
            )
        };
        let [head, tail] = page::frame("sameas report", include_str!("../../web/report.js"));
        out.write_all(head.as_bytes())?;
        out.write_all(
            page::data(
                "report",
                &json!({ "summary": summary, "settings": self.settings.to_string(), "block": LINKS_PER_BLOCK }),
            )
            .as_bytes(),
        )?;
        out.write_all(page::data("links", &links.par_iter().map(row).collect::<Vec<_>>()).as_bytes())?;
        for (block, links) in links.chunks(LINKS_PER_BLOCK).enumerate() {
            let Some(learner) = &self.learner else { break };
            let evidence: Vec<Value> =
                links.par_iter().map(|&(pair, _)| self.weigh(learner, pair, true).compact()).collect();
            out.write_all(page::data(&format!("evidence-{block}"), &evidence).as_bytes())?;
        }
        out.write_all(tail.as_bytes())
    }
}
