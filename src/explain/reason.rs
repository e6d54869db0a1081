//! Evidence in plain words: what agrees, what differs and what competes.

use serde::Serialize;

use super::{Evidence, Explanation, shortened};
use crate::index::property_names::spoken;
use crate::matcher::Scale;
use crate::matcher::levels::{CodeLevel, DateLevel, GRADES, Given, NameLevel, WordsLevel};
use crate::score::Detail;

const MAX_VALUE_CHARACTERS: usize = 40;
/// A reason names this many findings of each kind.
const MAX_FINDINGS: usize = 4;
/// A rival is worth naming from this probability up.
const SERIOUS: f64 = 0.05;

/// What a piece of evidence shows, whatever its weight.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Finding {
    /// The two entities agree in this.
    Agrees,
    /// They are close in this, but not equal.
    Near,
    /// They differ in this.
    Differs,
    /// It only repeats other evidence, or corrects the sum.
    Neutral,
}

/// In the order of [`NameLevel`].
const NAMES: [(Finding, &str); 22] = [
    (Finding::Agrees, "Same name in several languages"),
    (Finding::Agrees, "Same label"),
    (Finding::Agrees, "Same label, by a synonym"),
    (Finding::Agrees, "Same name"),
    (Finding::Agrees, "Same name, which others have too"),
    (Finding::Agrees, "Same name, as an alternative name"),
    (Finding::Near, "Nearly the same name"),
    (Finding::Near, "Another form of the name"),
    (Finding::Near, "Names that are only spelt alike"),
    (Finding::Near, "Same name, but only as a related term"),
    (Finding::Near, "One name adds a little to the other"),
    (Finding::Near, "The names share most words"),
    (Finding::Near, "One name adds much to the other"),
    (Finding::Differs, "One term is narrower than the other"),
    (Finding::Differs, "One name adds a number"),
    (Finding::Differs, "The names differ in a word"),
    (Finding::Differs, "The names differ in a number"),
    (Finding::Differs, "The names share only some words"),
    (Finding::Differs, "The names differ in a word"),
    (Finding::Differs, "The names differ in a number, a sign or a negation"),
    (Finding::Differs, "Different names"),
    (Finding::Differs, "One has no name"),
];
const _: () = assert!(NAMES.len() == NameLevel::Nameless as usize + 1);

/// What a field's outcome at this `position` shows. `detail` is turned so that the source comes first.
pub(super) fn finding(scale: Scale, position: f32, detail: &Detail) -> (Finding, String) {
    let [(source_property, source), (target_property, target)] = &detail.sides;
    let [source, target] = [source, target].map(|value| shortened(value, MAX_VALUE_CHARACTERS));
    let property = spoken(if source_property.is_empty() { target_property } else { source_property });
    let values = if source == target { format!("({source})") } else { format!("({source} / {target})") };
    let level = position.round() as usize;
    let by_level = |last_equal: usize, last_near: usize| match level {
        _ if level <= last_equal => (Finding::Agrees, format!("Same {property} {values}")),
        _ if level <= last_near => (Finding::Near, format!("Similar {property} {values}")),
        _ => (Finding::Differs, format!("Different {property} {values}")),
    };
    let stands_out = position > f32::from(GRADES - 1) / 2.0;
    let said = |finding: Finding, text: &str| (finding, text.to_owned());
    match scale {
        Scale::Name if level <= NameLevel::EqualCommon as usize || source.is_empty() => {
            said(NAMES[level].0, NAMES[level].1)
        }
        Scale::Name => (NAMES[level].0, format!("{} {values}", NAMES[level].1)),
        Scale::Words => by_level(WordsLevel::Equal as usize, WordsLevel::MostlyShared as usize),
        Scale::Date => by_level(DateLevel::Agree as usize, DateLevel::NearYear as usize),
        Scale::Measure => by_level(0, 2),
        Scale::Identifier => by_level(0, 0),
        Scale::Point => (by_level(2, 5).0, format!("They lie {}", detail.level)),
        Scale::Usage if level == 0 => said(Finding::Agrees, "Linked entities have the same values in both"),
        Scale::Usage => said(Finding::Differs, "Linked entities have other values in the two"),
        Scale::Codes(given) if level == CodeLevel::Unique as usize && given != Given::NamesAgree => {
            (Finding::Agrees, format!("They share a number or code that no other has {values}"))
        }
        Scale::Codes(_) if level == CodeLevel::NoneShared as usize => {
            said(Finding::Neutral, "No number or code in common")
        }
        Scale::Codes(_) => said(Finding::Neutral, "A number or code in common"),
        Scale::Neighbours(_) if source.is_empty() => {
            said(Finding::Neutral, "Nothing that they are connected to is linked")
        }
        Scale::Neighbours(_) if detail.is_conflict => {
            (Finding::Differs, format!("Connected to different things {values}"))
        }
        Scale::Neighbours(_) => (Finding::Agrees, format!("Connected to the same thing {values}")),
        Scale::Text(given) | Scale::Meaning(given) => {
            let finding = if stands_out && given != Given::NamesAgree { Finding::Agrees } else { Finding::Neutral };
            let what = if matches!(scale, Scale::Text(_)) { "wording" } else { "meaning" };
            (
                finding,
                format!("{} in {what} than other candidates", if stands_out { "Closer" } else { "Hardly closer" }),
            )
        }
    }
}

/// A probability for a reader. It never rounds to certainty.
pub(crate) fn percent(probability: f64) -> String {
    match probability * 100.0 {
        percent if probability < 1.0 && percent >= 99.5 => "over 99%".into(),
        percent if probability > 0.0 && percent < 0.5 => "under 1%".into(),
        percent => format!("{percent:.0}%"),
    }
}

impl Explanation {
    /// Sentences on what agrees, what differs and what competes.
    pub(super) fn in_words(&self) -> String {
        let mut sentences: Vec<String> = Vec::new();
        for kinds in [&[Finding::Agrees, Finding::Near][..], &[Finding::Differs]] {
            let mut found: Vec<&Evidence> =
                self.evidence.iter().filter(|evidence| kinds.contains(&evidence.finding)).collect();
            found.sort_by_key(|evidence| !evidence.is_of_names);
            sentences.extend(found.iter().take(MAX_FINDINGS).map(|evidence| evidence.sentence.clone()));
            if let Some(more @ 1..) = found.len().checked_sub(MAX_FINDINGS) {
                sentences.push(format!("{more} more {}", if kinds == [Finding::Differs] { "differ" } else { "agree" }));
            }
        }
        if sentences.is_empty() {
            sentences.push("They have little that can be compared".into());
        }
        let serious =
            self.rivals.iter().filter(|rival| rival.confidence >= SERIOUS.min(self.confidence / 2.0).max(1e-3));
        if let Some(rival) =
            serious.max_by(|a, b| a.confidence.total_cmp(&b.confidence)).filter(|_| !self.is_of_clusters)
        {
            let fit = match rival.confidence / self.confidence {
                ratio if ratio > 1.25 => "better",
                ratio if ratio > 0.8 => "as well",
                _ => "too",
            };
            let is_other_target = rival.source.iri == self.source.iri;
            let (other, kept) =
                if is_other_target { (&rival.target, &self.source) } else { (&rival.source, &self.target) };
            let [other, kept] = [other, kept].map(|entity| shortened(&entity.label, MAX_VALUE_CHARACTERS));
            let another = if other == kept || [&self.source, &self.target].iter().any(|own| own.label == other) {
                "Another "
            } else {
                ""
            };
            let object = if is_other_target { String::new() } else { format!("“{kept}” ") };
            sentences.push(format!("{another}“{other}” fits {object}{fit} ({})", percent(rival.confidence)));
        }
        sentences.join(". ") + "."
    }
}
