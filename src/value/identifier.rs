//! Identifiers, under one key for all their spellings.

use isbn::{Isbn, Isbn10};

/// One key for the spellings of an identifier: `http` or `https`, a CURIE, a resolver's or an OBO IRI.
pub(crate) fn parse(text: &str) -> Option<String> {
    const PREFIXED: [(&str, &str); 10] = [
        ("doi.org/", "doi:"),
        ("dx.doi.org/", "doi:"),
        ("wikidata.org/entity/", "wikidata:"),
        ("wikidata.org/wiki/", "wikidata:"),
        ("viaf.org/viaf/", "viaf:"),
        ("orcid.org/", "orcid:"),
        ("isni.org/isni/", "isni:"),
        ("d-nb.info/gnd/", "gnd:"),
        ("purl.uniprot.org/uniprot/", "uniprot:"),
        ("pubmed.ncbi.nlm.nih.gov/", "pubmed:"),
    ];
    if text.contains(char::is_whitespace) {
        return None;
    }
    let Some(address) = text.strip_prefix("http://").or_else(|| text.strip_prefix("https://")) else {
        if text.starts_with("10.") && text.find('/').is_some_and(|slash| slash >= 7) {
            return Some(format!("doi:{}", text.to_lowercase()));
        }
        let (prefix, local) = text.split_once(':')?;
        let curie = prefix.starts_with(|first: char| first.is_ascii_alphabetic())
            && prefix.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._".contains(&byte))
            && local.contains(|character: char| character.is_ascii_digit());
        return curie.then(|| text.to_lowercase().replacen("wd:q", "wikidata:q", 1).replacen("pmid:", "pubmed:", 1));
    };
    let address = address.trim_start_matches("www.").trim_end_matches('/');
    let curie = if let Some(term) = address.strip_prefix("purl.obolibrary.org/obo/") {
        term.replacen('_', ":", 1)
    } else if let Some(term) =
        ["identifiers.org/", "bioregistry.io/", "n2t.net/"].iter().find_map(|host| address.strip_prefix(host))
    {
        match term.split_once('/') {
            Some((prefix, local)) if !prefix.contains(':') && local.contains(':') => local.to_owned(),
            Some((prefix, local)) if !prefix.contains(':') => format!("{prefix}:{local}"),
            _ => term.to_owned(),
        }
    } else if let Some((rest, prefix)) =
        PREFIXED.iter().find_map(|(host, prefix)| Some((address.strip_prefix(host)?, prefix)))
    {
        format!("{prefix}{rest}")
    } else {
        return Some(format!("//{address}"));
    };
    Some(curie.to_lowercase())
}

/// An ISBN in its ten-digit form where it has one, so that it also equals a bare ISBN-10 that was read as a number.
pub(super) fn isbn(text: &str) -> Option<String> {
    let text = text.to_uppercase();
    let digits = text.trim_start_matches("URN:").trim_start_matches("ISBN").trim_start_matches([':', ' ']);
    if !digits.bytes().all(|byte| byte.is_ascii_digit() || b"- X".contains(&byte)) {
        return None;
    }
    let shortest = match digits.parse().ok()? {
        Isbn::_10(isbn) => isbn.to_string(),
        Isbn::_13(isbn) => Isbn10::try_from(isbn).map_or_else(|_| isbn.to_string(), |isbn| isbn.to_string()),
    };
    Some(shortest.trim_start_matches('0').to_lowercase())
}
