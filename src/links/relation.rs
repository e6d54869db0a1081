//! What a file says of a pair.

use crate::store::iri::local_name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    Same,
    Different,
    Unsure,
    /// Broader, narrower, related and so on.
    Other,
}

/// The last parts of predicates, in lower case.
const SAME_PREDICATES: &str = "sameas exactmatch equivalentclass equivalentproperty equivalence equivrelation";
const DIFFERENT_PREDICATES: &str = "differentfrom incompatrelation";
/// What people and the Alignment format write, without spaces and hyphens.
const SAME: &str = "= == 1 1.0 true t yes y same match exact equal equivalent accept accepted correct ok approve approved confirmed verified valid right";
const DIFFERENT: &str = "!= <> ≠ % 0 0.0 -1 false f no n different nonmatch nomatch notmatch notsame distinct reject rejected wrong incorrect declined invalid";
const UNSURE: &str = "? unsure maybe unknown possible skip skipped pending doubtful";
const OTHER: &str = "< > <= >= ~ ~> <~ >< broader narrower related broadmatch narrowmatch closematch relatedmatch subclassof \
    moved gone hasinstance instanceof subsumerelation subsumedrelation";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

impl Relation {
    pub fn of_predicate(iri: &str) -> Self {
        let name = local_name(iri).rsplit('.').next().unwrap_or_default().to_lowercase();
        match name.as_str() {
            name if is_among(SAME_PREDICATES, name) => Self::Same,
            name if is_among(DIFFERENT_PREDICATES, name) => Self::Different,
            _ => Self::Other,
        }
    }

    /// Reads a predicate, a sign or a word. `None` for a word that is unknown.
    pub fn parse(text: &str) -> Option<Self> {
        let word = if text == "-1" { text.into() } else { text.to_lowercase().replace([' ', '-', '_'], "") };
        let lists = [(SAME, Self::Same), (DIFFERENT, Self::Different), (UNSURE, Self::Unsure), (OTHER, Self::Other)];
        let listed = lists.into_iter().find_map(|(words, relation)| is_among(words, &word).then_some(relation));
        let is_predicate = |relation: &Self| *relation != Self::Other || text.contains(':');
        listed.or_else(|| Some(Self::of_predicate(if text.contains(':') { text } else { &word })).filter(is_predicate))
    }

    /// With SSSOM's modifier `Not`.
    pub fn negated(self) -> Self {
        if self == Self::Same { Self::Different } else { Self::Other }
    }
}
