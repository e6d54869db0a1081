//! What a property's own name says about its values, for vocabularies and column headers that no hint covers.

use super::hints::{Hint, hint};
use crate::store::iri::local_name;
use crate::value::text::{normalise, readable};

const NAMES: [&str; 7] = ["name", "label", "appellation", "nom", "nombre", "nome", "naam"];
const TITLES: [&str; 5] = ["title", "titre", "titel", "titulo", "titolo"];
/// These leave a name the entity's own. Any other word may make it another thing's, as in "street name".
const OWN_QUALIFIERS: [&str; 12] =
    ["has", "display", "full", "forward", "preferred", "pref", "primary", "official", "main", "sort", "en", "s"];
const ALIAS_QUALIFIERS: [&str; 7] = ["alternative", "alternate", "alt", "other", "variant", "short", "former"];
const ALIASES: [&str; 5] = ["alias", "aliases", "synonym", "synonyms", "aka"];
const KIND_WORDS: [&str; 3] = ["type", "role", "function"];

const STARTS: [&str; 7] = ["birth", "born", "dob", "begin", "start", "naissance", "geburt"];
const ENDS: [&str; 7] = ["death", "died", "dod", "end", "deces", "mort", "tod"];
/// Words that only give the type of a value.
const TYPE_WORDS: [&str; 7] = ["date", "year", "of", "has", "no", "number", "id"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    Name,
    /// The name of a work, but the form of address or the job of someone who has a name as well.
    Title,
    Alias,
}

/// A part of a value that some graphs spread over several properties.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Piece {
    GivenName,
    FamilyName,
    Year,
    Month,
    Day,
    Latitude,
    Longitude,
}

/// For each part, the words that are a whole property name, and those that may stand within a longer one.
const PIECES: [(Piece, &[&str], &[&str]); 7] = [
    (
        Piece::GivenName,
        &["first", "given", "fname", "nombre", "nome"],
        &["firstname", "namefirst", "givenname", "namegiven", "forename", "prenom", "vorname", "voornaam"],
    ),
    (
        Piece::FamilyName,
        &["last", "family", "lname", "nom", "name"],
        &[
            "lastname",
            "namelast",
            "familyname",
            "namefamily",
            "surname",
            "nachname",
            "achternaam",
            "apellido",
            "cognome",
        ],
    ),
    (Piece::Year, &[], &["year", "annee", "jahr"]),
    (Piece::Month, &[], &["month", "mois", "monat"]),
    (Piece::Day, &[], &["day", "jour", "tag"]),
    (Piece::Latitude, &[], &["latitude", "lat"]),
    (Piece::Longitude, &[], &["longitude", "long", "lng", "lon"]),
];

fn words(property: &str) -> String {
    normalise(&readable(local_name(property)))
}

/// Headers are often run together, as in "lastname", so words are sought without their spaces.
fn run_together(property: &str) -> String {
    words(property).replace(' ', "")
}

pub(crate) fn naming(property: &str) -> Option<Naming> {
    let name = normalise(plain_words(&readable(local_name(property)))).replace(' ', "");
    if ALIASES.contains(&name.as_str()) {
        return Some(Naming::Alias);
    }
    let (head, before, after) = NAMES.iter().chain(&TITLES).find_map(|head| {
        let (before, after) = name.split_once(head)?;
        Some((head, without_own_qualifiers(before), without_own_qualifiers(after)))
    })?;
    match [before, after].concat().as_str() {
        "" if TITLES.contains(head) => Some(Naming::Title),
        "" => Some(Naming::Name),
        qualifier => ALIAS_QUALIFIERS.contains(&qualifier).then_some(Naming::Alias),
    }
}

fn without_own_qualifiers(mut text: &str) -> &str {
    let is_kept = |text: &str| ALIAS_QUALIFIERS.contains(&text);
    while let Some(rest) = OWN_QUALIFIERS.iter().find_map(|word| text.strip_prefix(word)).filter(|_| !is_kept(text)) {
        text = rest;
    }
    text
}

/// Whether any word of a property or a class is one for names, as in `nameEntry` or `TitleNode`.
pub(crate) fn mentions_names(term: &str) -> bool {
    words(term).split(' ').any(|word| NAMES.contains(&word) || TITLES.contains(&word))
}

/// Whether a property gives the value that its subject stands for, as `rdf:value` does.
pub(crate) fn is_value_property(property: &str) -> bool {
    hint(property).map_or_else(
        || plain_words(&readable(local_name(property))).eq_ignore_ascii_case("value"),
        |hint| hint == Hint::Value,
    )
}

/// Whether a property says which kind its subject is, as `P2_has_type` and `hadRole` do.
pub(crate) fn is_kind_property(property: &str) -> bool {
    let says_so = || words(property).split(' ').any(|word| KIND_WORDS.contains(&word));
    hint(property).map_or_else(says_so, |hint| hint == Hint::Kind)
}

/// Whether a property holds the entity's own given name or family name.
pub(crate) fn is_name_part(property: &str) -> bool {
    let is_part = |part: Piece| context_of(part, property).is_some_and(|context| context.is_empty());
    is_part(Piece::GivenName) || is_part(Piece::FamilyName)
}

/// What is left of the property's name without the word for `part`. Parts of one value leave the same.
pub(super) fn context_of(part: Piece, property: &str) -> Option<String> {
    let name = run_together(property);
    let (_, whole, within) = PIECES.iter().find(|known| known.0 == part)?;
    if whole.contains(&name.as_str()) {
        return Some(String::new());
    }
    let (before, after) = within.iter().find_map(|word| name.split_once(word))?;
    Some([before, after.trim_start_matches('s')].concat())
}

/// The words that say what a property is about, with one word for all ways to say "born" and one for "died".
pub(crate) fn topic(property: &str) -> Vec<String> {
    let canonical = |word: &str| {
        let is_one_of = |list: &[&str]| {
            list.iter()
                .any(|known| word.strip_prefix(known).is_some_and(|rest| rest.is_empty() || TYPE_WORDS.contains(&rest)))
        };
        [START, END, word][if is_one_of(&STARTS) {
            0
        } else if is_one_of(&ENDS) {
            1
        } else {
            2
        }]
        .to_owned()
    };
    words(property).split(' ').filter(|word| word.len() > 1 && !TYPE_WORDS.contains(word)).map(canonical).collect()
}

pub(crate) const START: &str = STARTS[0];
pub(crate) const END: &str = ENDS[0];

/// The name of a class or a property without its number and its leading "has": "title" for "P102 has title".
pub(crate) fn plain_words(name: &str) -> &str {
    let is_number = |word: &str| {
        let digits = word.trim_start_matches(|first: char| first.is_ascii_uppercase()).trim_end_matches('i');
        (1..=3).contains(&(word.len() - digits.len()))
            && !digits.is_empty()
            && digits.bytes().all(|byte| byte.is_ascii_digit())
    };
    let name = name.split_once(' ').filter(|(first, _)| is_number(first)).map_or(name, |(_, rest)| rest);
    ["has ", "had ", "is "].iter().find_map(|verb| name.strip_prefix(verb)).unwrap_or(name)
}

/// A property as a reader would say it: "birth date" for `birthDate`.
pub(crate) fn spoken(property: &str) -> String {
    let first = property.split('+').next().unwrap_or_default();
    let words = first.split('/').map(|step| plain_words(&readable(step)).to_lowercase());
    let words = words.collect::<Vec<_>>().join(" ");
    // The parts of a date or a name are called by the whole.
    match words.trim().rsplit_once(' ').unwrap_or(("", words.trim())) {
        (context, "year") if property.contains('+') => format!("{context} date").trim().to_owned(),
        _ if property.contains('+') && is_name_part(first) => "full name".into(),
        (_, "lat" | "latitude") if property.contains('+') => "place".into(),
        _ => words.trim().to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_entitys_own_name_is_a_name() {
        for property in ["x:/Name", "x:/forwarddisplayname", "x:/Full%20Name", "x:/label_en"] {
            assert_eq!(naming(property), Some(Naming::Name), "{property}");
        }
        for property in ["x:/street_name", "x:/leaderName", "x:/lastname", "x:/job_title", "x:/nominee"] {
            assert_eq!(naming(property), None, "{property}");
        }
        assert_eq!(naming("x:/altLabels"), Some(Naming::Alias));
        assert_eq!(naming("x:/short_name"), Some(Naming::Alias));
    }
}
