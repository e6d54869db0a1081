//! Shortens IRIs to CURIEs.

use std::collections::BTreeMap;

use crate::Prefixes;
use crate::store::{iri, minted};

/// Makes CURIEs, and declares the prefixes that they need.
pub(crate) struct Curies {
    pub prefixes: Prefixes,
    /// The name of each namespace that is declared, or on offer.
    names: BTreeMap<String, String>,
}

/// A CURIE's local part takes fewer characters than an IRI does.
fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-.,()%'~!*+;=@&$".contains(character)
}

fn is_name(name: &str) -> bool {
    // YAML would read these as no text.
    let is_keyword = ["true", "false", "yes", "no", "on", "off", "null"].contains(&name.to_lowercase().as_str());
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        && !is_keyword
}

/// `TO` for `http://purl.obolibrary.org/obo/TO_0000734`.
fn obo_prefix(iri: &str) -> Option<&str> {
    let id = iri.strip_prefix(iri::OBO).filter(|id| id.chars().all(is_plain))?;
    // Prefix and local part may both have underscores, as in CO_320:Abiotic_stress.
    let mut prefixes = id.match_indices('_').map(|(at, _)| &id[..at]);
    let numbered =
        id.rsplit_once('_').filter(|(_, local)| local.chars().all(|c| c.is_ascii_digit())).map(|parts| parts.0);
    let prefix = numbered.or_else(|| prefixes.clone().find(|prefix| prefix.ends_with(|c: char| c.is_ascii_digit())));
    prefix.or_else(|| prefixes.next()).filter(|prefix| is_name(prefix))
}

impl Curies {
    pub fn new(prefixes: Prefixes) -> Self {
        Self { names: prefixes.iter().map(|(name, namespace)| (namespace.clone(), name.clone())).collect(), prefixes }
    }

    /// Uses this prefix if an IRI needs it, unless its namespace has a name already.
    pub fn offer(&mut self, name: &str, namespace: &str) {
        if is_name(name) && iri::is_valid(namespace) {
            self.names.entry(namespace.to_owned()).or_insert_with(|| name.to_owned());
        }
    }

    pub fn of(&mut self, iri: &str) -> String {
        if let Some(prefix) = obo_prefix(iri) {
            self.offer(prefix, &format!("{}{prefix}_", iri::OBO));
        }
        if let Some((ontology, _)) = iri.strip_prefix(iri::OBO).and_then(|id| id.split_once('#')) {
            self.offer(ontology, &format!("{}{ontology}#", iri::OBO));
        }
        let (namespace, local) = minted::split(iri).filter(|_| iri.starts_with(minted::TABLE)).unwrap_or_else(|| {
            let shortest = iri.trim_end_matches(is_plain).len();
            let longest_known = (shortest..iri.len()).rev().find(|&end| self.names.contains_key(&iri[..end]));
            iri.split_at(longest_known.unwrap_or(shortest))
        });
        let is_free = |name: &String| self.prefixes.get(name).is_none_or(|declared| declared == namespace);
        let name = self.names.get(namespace).cloned().filter(is_free).unwrap_or_else(|| {
            let first = self.prefixes.len().saturating_sub(BUILT_IN.len()) + 1;
            (first..).map(|number| format!("ns{number}")).find(is_free).unwrap_or_default()
        });
        self.prefixes.insert(name.clone(), namespace.to_owned());
        self.names.insert(namespace.to_owned(), name.clone());
        format!("{name}:{local}")
    }
}

/// The standard declares these itself.
pub(super) const BUILT_IN: [(&str, &str); 6] = [
    ("owl", "http://www.w3.org/2002/07/owl#"),
    ("rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
    ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
    ("semapv", "https://w3id.org/semapv/vocab/"),
    ("skos", "http://www.w3.org/2004/02/skos/core#"),
    ("sssom", "https://w3id.org/sssom/"),
];

pub(crate) fn built_in() -> Prefixes {
    BUILT_IN.into_iter().map(|(name, namespace)| (name.to_owned(), namespace.to_owned())).collect()
}
