//! The report of `check`: each link with its verdict.

use std::io::{self, Write};

use strum::{EnumMessage, IntoEnumIterator};

use super::check::{Check, CheckedLink, LinkStatus};
use crate::explain::listing::{Entry, Listing, Tone};

impl Check {
    /// Writes a self-contained page with each link, its verdict and the evidence. `inputs` name the source and the target.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_report(&self, inputs: &[String], out: &mut dyn Write) -> io::Result<()> {
        let [source, target] =
            [(0, "the source"), (1, "the target")].map(|(at, plain)| inputs.get(at).map_or(plain, String::as_str));
        let named = |label: &String, graph: &str, iri: &String| {
            [if label.is_empty() { "(gone)".into() } else { label.clone() }, format!("in {graph}"), iri.clone()]
        };
        let mut links: Vec<&CheckedLink> = self.links.iter().collect();
        links.sort_by_key(|link| (link.status == LinkStatus::Right, link.status));
        let ends = |pair| {
            let [source, target] = self.linking.orientation.turn(pair);
            (&self.linking, [(0, source), (1, target)])
        };
        let entries = links.into_iter().map(|link| Entry {
            subject: named(&link.labels[0], source, &link.source),
            status: link.status.into(),
            is_decided: link.pair.is_some_and(|pair| self.linking.job.verdict(pair).is_some()),
            others: vec![named(&link.labels[1], target, &link.target)],
            confidence: link.confidence.min(0.9999),
            reason: &link.reason,
            pairs: link.pair.into_iter().map(ends).collect(),
        });
        let tone = |status: LinkStatus| match status {
            LinkStatus::Right => Tone::Linked,
            LinkStatus::Doubtful | LinkStatus::Moved => Tone::Possible,
            LinkStatus::Wrong | LinkStatus::Gone => Tone::Unlinked,
        };
        let how = "A probability takes in that someone made the link. The numbers that a link opens into are those of the data alone";
        let listing = Listing {
            title: format!("Check of the links between \u{2068}{source}\u{2069} and \u{2068}{target}\u{2069}"),
            noun: "link",
            statuses: LinkStatus::iter()
                .map(|status| (status.into(), status.get_documentation().unwrap_or_default(), tone(status)))
                .collect(),
            notes: self.summary.notes().chain([how.to_owned()]).collect(),
        };
        listing.write(&self.linking, &Vec::from_iter(entries), |entry| entry.confidence, out)
    }
}
