//! Evidence in plain words: what agrees, what differs and what competes.

use super::explanation::Finding;
use super::words::{isolated, shortened_at_difference};
use super::{Evidence, Explanation, Rival, shortened};
use crate::Linking;
use crate::compare::Detail;
use crate::hints::enrich::{GIVEN_SYNONYM, hint_behind};
use crate::matcher::Scale;
use crate::matcher::levels::{CodeLevel, DateLevel, GRADES, Given, NameLevel, WordsLevel};
use crate::records::{Pair, SIDES, View};
use crate::value::heading;

const MAX_VALUE_CHARACTERS: usize = 40;
/// A reason names this many findings of each kind.
const MAX_FINDINGS: usize = 4;
/// A rival is worth naming from this probability up.
const SERIOUS: f64 = 0.05;

const CLOSER_WORDING: &str = "Their wording is closer than that of other candidates";
const CLOSER_MEANING: &str = "Their meaning is closer than that of other candidates";
const BARE: &str = "They have no other detail to compare";

/// In the order of [`NameLevel`].
const NAMES: [(Finding, &str); 22] = [
    (Finding::Agrees, "Same name in several languages"),
    (Finding::Agrees, "Same label"),
    (Finding::Agrees, "Same label, by a synonym"),
    (Finding::Agrees, "Same name"),
    (Finding::Agrees, "Same name, which others have too"),
    (Finding::Agrees, "Same name, as an alternative name or in another order"),
    (Finding::Near, "Nearly the same name"),
    (Finding::Near, "Another form of the name"),
    (Finding::Near, "Names that are only spelt alike"),
    (Finding::Near, "Loosely the same name"),
    (Finding::Near, "One name adds a little to the other"),
    (Finding::Near, "The names share most words"),
    (Finding::Near, "One name adds much to the other"),
    (Finding::Differs, "One term is narrower than the other"),
    (Finding::Differs, "One name adds a number, or a mark such as Jr."),
    (Finding::Differs, "The names differ in a word"),
    (Finding::Differs, "The names differ in a number"),
    (Finding::Differs, "The names share only some words"),
    (Finding::Differs, "The names differ in a word"),
    (Finding::Differs, "The names differ in a number, a sign or a negation"),
    (Finding::Differs, "Different names"),
    (Finding::Differs, "One has only a placeholder for a name"),
];
const _: () = assert!(NAMES.len() == NameLevel::Nameless as usize + 1);

/// What a level of a scale shows. On a scale of grades, that is whether the pair stands out.
pub(super) fn level_finding(scale: Scale, level: usize) -> Finding {
    let by_level = |last_equal: usize, last_near: usize| match level {
        _ if level <= last_equal => Finding::Agrees,
        _ if level <= last_near => Finding::Near,
        _ => Finding::Differs,
    };
    match scale {
        Scale::Name => NAMES[level].0,
        Scale::Words => by_level(WordsLevel::Equal as usize, WordsLevel::MostlyShared as usize),
        Scale::Date => by_level(DateLevel::Agree as usize, DateLevel::NearYear as usize),
        Scale::Measure => by_level(0, 2),
        Scale::Interval => by_level(0, 3),
        Scale::Point => by_level(2, 5),
        Scale::Codes(_) => by_level(CodeLevel::Unique as usize, CodeLevel::Common as usize),
        Scale::Identifier | Scale::Usage | Scale::Completeness => by_level(0, 0),
        Scale::Text(_) | Scale::Meaning(_) | Scale::Neighbours(_) if level >= usize::from(GRADES / 2) => {
            Finding::Agrees
        }
        Scale::Text(_) | Scale::Meaning(_) | Scale::Neighbours(_) => Finding::Differs,
    }
}

impl Linking {
    /// What a pair's outcome in one field shows, and that in a sentence. `weight` is what it adds to the log-odds.
    pub(super) fn finding(&self, scale: Scale, level: usize, weight: f32, detail: &Detail) -> (Finding, String) {
        let (sides, source) = (&self.job.description.sides, self.orientation.turn(SIDES)[0]);
        let texts = match detail.neighbours {
            Some((nodes, _)) => SIDES.map(|at| sides[at].title(nodes[at])),
            None => SIDES.map(|at| detail.sides[at].1.clone()),
        };
        let [own, other] = [source, 1 - source]
            .map(|at| isolated(&shortened_at_difference(&texts[at], &texts[1 - at], MAX_VALUE_CHARACTERS)));
        let values = if own == other { format!("({own})") } else { format!("({own} / {other})") };
        let property = match detail.paths.map(|paths| sides[source].path_words(paths[source])).unwrap_or_default() {
            word if scale == Scale::Date && ["born", "dob"].contains(&word.as_str()) => "birth date".into(),
            word if scale == Scale::Date && ["died", "dod"].contains(&word.as_str()) => "death date".into(),
            words => words,
        };
        let finding = level_finding(scale, level);
        let neutral = |text: &str| (Finding::Neutral, text.to_owned());
        let hint = detail.paths.and_then(|paths| {
            let behind = |at: usize| {
                hint_behind(&sides[at].graph, sides[at].paths[paths[at] as usize].route.direct()?, &texts[at])
            };
            SIDES.into_iter().find_map(behind)
        });
        let sentence = match (scale, finding) {
            (Scale::Name | Scale::Words, Finding::Agrees | Finding::Near) if hint.is_some() => {
                let how = if finding == Finding::Agrees { "Same" } else { "Similar" };
                let what = if scale == Scale::Name { "name" } else { &property };
                let origin = if hint == Some(GIVEN_SYNONYM) { "that was given" } else { "in the background" };
                format!("{how} {what}, by a synonym {origin} {values}")
            }
            (Scale::Name, _) if level <= NameLevel::EqualCommon as usize || own.is_empty() => NAMES[level].1.to_owned(),
            (Scale::Name, _) => format!("{} {values}", NAMES[level].1),
            (Scale::Point, _) => format!("They lie {}", detail.level),
            (Scale::Usage, Finding::Agrees) => "Their linked instances have the same values in the two".into(),
            (Scale::Usage, _) => "Their linked instances have other values in the two".into(),
            (Scale::Completeness, Finding::Agrees) => return neutral("More than the names could be compared"),
            (Scale::Completeness, _) => return neutral(BARE),
            (Scale::Codes(given), Finding::Agrees) if given != Given::NamesAgree => {
                format!("They share a number or code that no other has {values}")
            }
            (Scale::Codes(_), Finding::Differs) => return neutral("No number or code in common"),
            (Scale::Codes(_), _) => return neutral("A number or code in common"),
            (Scale::Neighbours(_), _) => return self.neighbours_finding(detail, &property, &values),
            (Scale::Text(_), Finding::Differs) => {
                return neutral("Their wording is hardly closer than that of other candidates");
            }
            (Scale::Meaning(_), Finding::Differs) => {
                return neutral("Their meaning is hardly closer than that of other candidates");
            }
            (Scale::Text(_), _) if weight < 0.0 => return neutral("Their wording is close, but most links are closer"),
            (Scale::Meaning(_), _) if weight < 0.0 => {
                return neutral("Their meaning is close, but most links are closer");
            }
            // These mostly repeat the names, and are a reason only where those leave the question open.
            (Scale::Text(Given::NoNameInCommon), _) => CLOSER_WORDING.into(),
            (Scale::Text(_), _) => return neutral(CLOSER_WORDING),
            (Scale::Meaning(Given::NamesAgree), _) => return neutral(CLOSER_MEANING),
            (Scale::Meaning(_), _) => CLOSER_MEANING.into(),
            (Scale::Words, Finding::Agrees) if heading::years_differ([&texts[0], &texts[1]]) => {
                format!("Same {property}, apart from the years {values}")
            }
            (_, Finding::Agrees) => format!("Same {property} {values}"),
            (_, Finding::Near) => format!("Similar {property} {values}"),
            _ => format!("Different {property} {values}"),
        };
        (finding, sentence)
    }

    /// A sentence on the user's key in which a pair differs, or else agrees. Empty if there is none.
    pub(super) fn key_in_words(&self, pair: Pair) -> String {
        let keys = || self.job.rules.keys.iter();
        let differing = keys().find(|key| key.differs(pair)).map(|key| format!("Different key ({}). ", key.text));
        differing
            .or_else(|| keys().find(|key| key.is_equal(pair)).map(|key| format!("Same key ({}). ", key.text)))
            .unwrap_or_default()
    }

    fn neighbours_finding(&self, detail: &Detail, property: &str, values: &str) -> (Finding, String) {
        let Some((nodes, more)) = detail.neighbours else {
            return (Finding::Neutral, "Nothing that they are connected to is linked".into());
        };
        let source = self.orientation.turn(SIDES)[0];
        let (side, node) = (&self.job.description.sides[source], nodes[source]);
        let is_own = detail.paths.is_some_and(|paths| side.paths[paths[source] as usize].view == View::Forward);
        let thing = side.class_words(node).map_or("thing".into(), |class| class.to_lowercase());
        let is_nameless = !side.is_named(node) && side.is_described[node as usize];
        let values = if is_nameless { String::new() } else { format!(" {values}") };
        let more = match more {
            0 => String::new(),
            1 => ", and one more connection".into(),
            more => format!(", and {more} more connections"),
        };
        match (detail.is_conflict, is_own && !is_nameless) {
            (true, true) => (Finding::Differs, format!("Different {property}{values}")),
            (true, false) => (Finding::Differs, format!("Each is connected to another {thing}{values}")),
            (false, true) => (Finding::Agrees, format!("Same {property}{values}{more}")),
            (false, false) if detail.paths.is_none() => {
                (Finding::Near, format!("Both are near the same {thing}{values}"))
            }
            (false, false) => (Finding::Agrees, format!("Both are connected to the same {thing}{values}{more}")),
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
    /// What agrees and what differs, without what competes.
    pub(crate) fn without_rivals(self) -> String {
        Self { rivals: Vec::new(), ..self }.in_words(false)
    }

    /// Sentences on what agrees, what differs and what competes.
    ///
    /// Where sources may `share_targets`, another source competes only if it keeps this one from its link.
    pub(super) fn in_words(&self, share_targets: bool) -> String {
        let mut sentences: Vec<String> = Vec::new();
        for kinds in [&[Finding::Agrees, Finding::Near][..], &[Finding::Differs]] {
            let mut found: Vec<&Evidence> =
                self.evidence.iter().filter(|evidence| kinds.contains(&evidence.finding)).collect();
            found.sort_by_key(|evidence| !evidence.is_of_names);
            sentences.extend(found.iter().take(MAX_FINDINGS).map(|evidence| evidence.sentence.clone()));
            if let Some(more @ 1..) = found.len().checked_sub(MAX_FINDINGS) {
                sentences.push(format!(
                    "Further {}: {more}",
                    if kinds == [Finding::Differs] { "differences" } else { "agreements" }
                ));
            }
        }
        let bare = self.evidence.iter().find(|evidence| evidence.sentence == BARE);
        sentences.extend(
            bare.filter(|_| sentences.len() == 1 && self.names().is_some()).map(|evidence| evidence.sentence.clone()),
        );
        if sentences.is_empty() {
            sentences.push("They have little that can be compared".into());
        }
        let is_other_target = |rival: &Rival| rival.source.iri == self.source.iri;
        let is_serious = |rival: &&Rival| {
            rival.confidence >= SERIOUS.min(self.confidence / 2.0).max(1e-3)
                && (is_other_target(rival) || !share_targets || (!self.is_linked && self.log_odds > 0.0))
        };
        let strength = |rival: &&Rival| (share_targets && is_other_target(rival), rival.confidence.to_bits());
        if let Some(rival) = self.rivals.iter().filter(is_serious).max_by_key(strength).filter(|_| !self.is_of_clusters)
        {
            let fit = match rival.confidence / self.confidence {
                ratio if ratio > 1.25 => "better",
                ratio if ratio > 0.8 => "as well",
                _ => "too",
            };
            let is_other_target = is_other_target(rival);
            let (other, kept) =
                if is_other_target { (&rival.target, &self.source) } else { (&rival.source, &self.target) };
            let [other, kept] = [other, kept].map(|entity| shortened(&entity.label, MAX_VALUE_CHARACTERS));
            let another = if other == kept || [&self.source, &self.target].iter().any(|own| own.label == other) {
                "Another "
            } else {
                ""
            };
            let [other, kept] = [other, kept].map(|name| isolated(&name));
            let object = if is_other_target { String::new() } else { format!("“{kept}” ") };
            sentences.push(format!("{another}“{other}” fits {object}{fit} ({})", percent(rival.confidence)));
        }
        sentences.join(". ") + "."
    }
}
