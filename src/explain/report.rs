//! One HTML file with the summary, and the evidence for every link.

use std::io::{self, Write};

use rayon::prelude::*;
use serde_json::{Value, json};

use super::{Entity, Explanation, page, shortened};
use crate::index::Pair;
use crate::{Linking, Settings, Summary};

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

pub(super) struct ReportedLink {
    pub pair: Pair,
    pub confidence: f32,
    pub entities: [Entity; 2],
}

/// `explain` gives nothing for a link with no evidence.
pub(super) fn write(
    mut summary: Summary,
    settings: &Settings,
    mut links: Vec<ReportedLink>,
    explain: impl Fn(&ReportedLink) -> Option<Explanation> + Sync,
    out: &mut dyn Write,
) -> io::Result<()> {
    let iris = |link: &'_ ReportedLink| link.entities.each_ref().map(|entity| entity.iri.clone());
    links.sort_by_cached_key(|link| (link.confidence.to_bits(), iris(link)));
    // The same job gives the same file.
    (summary.seconds, summary.texts_embedded, summary.texts_cached) = Default::default();
    let row = |ReportedLink { confidence, entities: [source, target], .. }: &ReportedLink| {
        let [source_label, target_label] =
            [&source.label, &target.label].map(|label| shortened(label, MAX_VALUE_CHARACTERS));
        let class = source.class.as_deref().unwrap_or_default();
        json!([(f64::from(*confidence) * 1e4).round() / 1e4, source_label, source.iri, target_label, target.iri, class])
    };
    let [head, tail] = page::frame("sameas report", include_str!("../../web/report.js"));
    let about = json!({ "summary": summary, "settings": settings.to_string(), "block": LINKS_PER_BLOCK });
    write!(
        out,
        "{head}{}{}",
        page::data("report", &about),
        page::data("links", &links.par_iter().map(row).collect::<Vec<_>>())
    )?;
    for (block, links) in links.chunks(LINKS_PER_BLOCK).enumerate() {
        let evidence: Vec<Option<Value>> = links.par_iter().map(|link| Some(explain(link)?.compact())).collect();
        out.write_all(page::data(&format!("evidence-{block}"), &evidence).as_bytes())?;
    }
    out.write_all(tail.as_bytes())
}

impl Linking {
    /// Writes a self-contained page: the funnel, confidences, classes, properties, and each link with its evidence.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_report(&self, out: &mut dyn Write) -> io::Result<()> {
        let links = if self.job.description.is_reflexive { self.joins() } else { self.pairs() };
        let links = links
            .into_par_iter()
            .map(|(pair, confidence)| ReportedLink { pair, confidence, entities: self.entities(pair) })
            .collect();
        write(
            self.summary(),
            &self.settings,
            links,
            |link| Some(self.weigh(self.learner.as_ref()?, link.pair, true)),
            out,
        )
    }
}
