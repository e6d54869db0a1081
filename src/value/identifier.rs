//! Identifiers, under one key for all their spellings.

use isbn::{Isbn, Isbn10};

use super::code::joins;
use super::text::normalise;

/// Digits in three or more groups are an identifier from this many on, as an ORCID or an ISNI is.
const MIN_GROUPED_DIGITS: usize = 12;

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
    if let Some(digits) = ungrouped(text) {
        return Some(digits);
    }
    // "ISNI 0000 0001 2103 2683" and "GND: 118540238".
    if let Some((prefix, local)) = text.split_once(' ').filter(|(prefix, _)| prefix.len() > 2) {
        let scheme = prefix.trim_end_matches(':');
        let is_code = |local: &&str| scheme != prefix && local.len() > 4 && local.bytes().all(|b| b.is_ascii_digit());
        let local = ungrouped(local).or_else(|| Some(local).filter(is_code).map(str::to_owned))?;
        return scheme
            .bytes()
            .all(|byte| byte.is_ascii_uppercase())
            .then(|| format!("{}:{local}", scheme.to_lowercase()));
    }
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

/// The digits of "0000-0002-1825-0097" or "0000 0001 8251 546X", without the leading zeros that a number would lose.
fn ungrouped(text: &str) -> Option<String> {
    let groups = text.strip_suffix(['X', 'x']).unwrap_or(text).split([' ', '-']);
    let is_group = |group: &str| (3..=6).contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit());
    let has_one_size = || text.split([' ', '-']).all(|group| Some(group.len()) == text.find([' ', '-']));
    // A list of years has the same shape, but no group that starts with a zero.
    let is_grouped = groups.clone().all(is_group) && groups.clone().count() >= 3 && has_one_size();
    let digits = is_grouped.then(|| text.replace([' ', '-'], "").to_lowercase())?;
    let is_identifier = digits.len() >= MIN_GROUPED_DIGITS && (text.contains('-') || text.starts_with('0'));
    Some(digits.trim_start_matches('0').to_owned()).filter(|digits| is_identifier && !digits.is_empty())
}

/// An identifier's key as what says its scheme, and its own part. That is the last piece with a digit.
fn split_scheme(key: &str) -> Option<(&str, &str)> {
    let end = key.rfind(|character: char| character.is_ascii_digit())?;
    let is_address = key.starts_with("//");
    let start = if is_address { key[..end].rfind(['/', '=', '#', ':']) } else { key[..end].find(':') };
    let (scheme, rest) = key.split_at(start.map_or(0, |start| start + 1));
    let local = if is_address { rest.split(['/', '&', '?']).next()?.trim_end_matches(".html") } else { rest };
    (scheme != "//").then_some((scheme, local))
}

/// The keys that an identifier's own part has when it stands bare, as a text and as one run of digits.
pub(crate) fn bare_keys(key: &str) -> Option<[String; 2]> {
    let (_, local) = split_scheme(key).filter(|(scheme, _)| !scheme.is_empty())?;
    Some([normalise(local), compact(local).map(char::from).collect()])
}

/// The letters and digits of an identifier's own part, without leading zeros.
fn compact(local: &str) -> impl Iterator<Item = u8> {
    let kept = local.bytes().filter(u8::is_ascii_alphanumeric).skip_while(|&byte| byte == b'0');
    kept.map(|byte| byte.to_ascii_lowercase())
}

/// Whether the value with the key `bare` is this identifier without its scheme.
pub(super) fn is_bare(bare: &str, identifier: &str) -> bool {
    split_scheme(identifier).is_some_and(|(scheme, local)| {
        // "GO_0008150" and "VIAF 12345" keep the name of their scheme.
        let bare = bare.split_once(' ').filter(|(name, _)| is_named_in(name, scheme)).map_or(bare, |(_, rest)| rest);
        let ends_alike = compact(bare).last() == compact(local).last();
        ends_alike && (compact(bare).eq(compact(local)) || joins(bare, &normalise(local)))
    })
}

/// Whether two keys are one identifier: one has no scheme, or has a prefix that the other's address names.
pub(super) fn are_one([a, b]: [&str; 2]) -> bool {
    let are_alike = |((a_scheme, a_local), (b_scheme, b_local)): ((&str, &str), (&str, &str))| {
        let may_be = |prefix: &str, other: &str| prefix.is_empty() || is_named_in(prefix.trim_end_matches(':'), other);
        compact(a_local).eq(compact(b_local)) && (may_be(a_scheme, b_scheme) || may_be(b_scheme, a_scheme))
    };
    a == b || split_scheme(a).zip(split_scheme(b)).is_some_and(are_alike)
}

fn is_named_in(name: &str, scheme: &str) -> bool {
    !name.is_empty() && scheme.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word.eq_ignore_ascii_case(name))
}
