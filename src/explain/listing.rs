//! A page that lists verdicts: on the rows of a sheet, or on links that were checked. `web/listing.js` reads its data.

use std::io::{self, Write};

use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use super::overview::{End, Overview};
use super::page;
use super::report::MAX_CARDS;
use crate::Linking;

/// How a status is coloured.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tone {
    Linked,
    Possible,
    Unlinked,
}

/// What a page says of all its entries.
#[derive(Serialize)]
pub(crate) struct Listing {
    pub title: String,
    /// What an entry is, such as "row".
    pub noun: &'static str,
    /// Each status, with what it means.
    pub statuses: Vec<(&'static str, &'static str, Tone)>,
    pub notes: Vec<String>,
}

/// Something as a page names it: its label, where it is, and a line in small print.
pub(crate) type Named = [String; 3];

#[derive(Serialize)]
pub(crate) struct Entry<'a> {
    pub subject: Named,
    pub status: &'static str,
    pub is_decided: bool,
    /// What it was matched or linked with.
    pub others: Vec<Named>,
    pub confidence: f64,
    pub reason: &'a str,
    /// The pairs whose records and points it opens into, with the run that weighed them.
    #[serde(skip)]
    pub pairs: Vec<(&'a Linking, [End; 2])>,
}

impl Entry<'_> {
    fn evidence(&self) -> Vec<Value> {
        let of_pair = |&(linking, ends): &(&Linking, [End; 2])| {
            let overview = Overview::from(linking);
            Some(json!([overview.explain(ends, None)?.compact(), overview.card(ends)?]))
        };
        self.pairs.iter().filter_map(of_pair).collect()
    }
}

impl Listing {
    /// `linking` gives the settings, and what was learnt. The entries for which `rank` is lowest get their evidence.
    pub fn write(
        &self,
        linking: &Linking,
        entries: &[Entry<'_>],
        rank: impl Fn(&Entry<'_>) -> f64,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mut ranked = Vec::from_iter(0..entries.len());
        ranked.sort_by(|&a, &b| rank(&entries[a]).total_cmp(&rank(&entries[b])));
        ranked.truncate(MAX_CARDS);
        ranked.sort_unstable();
        let shown = |(number, entry): (usize, &Entry<'_>)| {
            json!([entry, ranked.binary_search(&number).ok().map(|_| entry.evidence())])
        };
        let entries: Vec<Value> = entries.par_iter().enumerate().map(shown).collect();
        let about = json!({
            "listing": self,
            "settings": linking.settings.to_string(),
            "weights": linking.weights(),
            "properties": linking.properties_in_words(),
        });
        let [head, tail] = page::frame("sameas report", &page::LISTING);
        write!(out, "{head}{}{}{tail}", page::data("report", &about), page::data("entries", &entries))
    }
}
