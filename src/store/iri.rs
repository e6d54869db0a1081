//! The parts of an IRI, and a valid spelling for an invalid one.

use std::borrow::Cow;
use std::fmt::Write;

pub(crate) const RDF_TYPE: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type";
pub(crate) const SUBCLASS_OF: &str = "http://www.w3.org/2000/01/rdf-schema#subClassOf";
pub(crate) const OWL: &str = "http://www.w3.org/2002/07/owl#";
pub(crate) const OWL_CLASS: &str = "http://www.w3.org/2002/07/owl#Class";
pub(crate) const SAME_AS: &str = "http://www.w3.org/2002/07/owl#sameAs";
pub(crate) const EQUIVALENT_CLASS: &str = "http://www.w3.org/2002/07/owl#equivalentClass";
pub(crate) const EQUIVALENT_PROPERTY: &str = "http://www.w3.org/2002/07/owl#equivalentProperty";
pub(crate) const EXACT_MATCH: &str = "http://www.w3.org/2004/02/skos/core#exactMatch";
pub(crate) const BROAD_MATCH: &str = "http://www.w3.org/2004/02/skos/core#broadMatch";
pub(crate) const NARROW_MATCH: &str = "http://www.w3.org/2004/02/skos/core#narrowMatch";
pub(crate) const DIFFERENT_FROM: &str = "http://www.w3.org/2002/07/owl#differentFrom";

/// The start of the valid spelling for what is no IRI at all.
pub(crate) const INVALID: &str = "urn:invalid-iri:";

pub(crate) fn is_valid(iri: &str) -> bool {
    oxiri::Iri::parse(iri).is_ok()
}

/// The namespace and the local name.
pub(crate) fn split(iri: &str) -> (&str, &str) {
    let trimmed = iri.trim_end_matches(['/', '#']);
    let at = trimmed.rfind(['/', '#']).or_else(|| trimmed.rfind(':')).map_or(0, |at| at + 1);
    trimmed.split_at(at)
}

pub(crate) fn local_name(iri: &str) -> &str {
    split(iri).1
}

/// Percent-encodes what makes `iri` invalid. A valid IRI comes back unchanged.
pub(crate) fn repair(iri: &str) -> Cow<'_, str> {
    if is_valid(iri) {
        return iri.into();
    }
    let mut repaired = String::new();
    let mut in_fragment = false;
    for (at, character) in iri.char_indices() {
        let allowed = match character {
            '%' => iri.as_bytes().get(at + 1..at + 3).is_some_and(|hex| hex.iter().all(u8::is_ascii_hexdigit)),
            '#' => !std::mem::replace(&mut in_fragment, true),
            _ => {
                character.is_ascii_alphanumeric()
                    || "-._~:/?@!$&'()*+,;=".contains(character)
                    || character.is_alphabetic()
            }
        };
        if allowed {
            repaired.push(character);
        } else {
            for byte in character.encode_utf8(&mut [0; 4]).bytes() {
                let _ = write!(repaired, "%{byte:02X}");
            }
        }
    }
    if is_valid(&repaired) {
        return repaired.into();
    }
    // The scheme or the authority is broken, which no escape can mend.
    format!("{INVALID}{}", escape(iri)).into()
}

/// Percent-encodes all but the unreserved characters, so that `text` is one segment of an IRI.
pub(crate) fn escape(text: &str) -> impl std::fmt::Display {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    percent_encoding::utf8_percent_encode(text, RESERVED)
}

/// The namespace of the OBO Foundry, where `TO:0000734` is `TO_0000734`.
pub(crate) const OBO: &str = "http://purl.obolibrary.org/obo/";

/// The IRI of an OBO identifier with a prefix.
pub(crate) fn of_obo_id(id: &str) -> String {
    if id.contains("://") { id.to_owned() } else { format!("{OBO}{}", id.trim().replacen(':', "_", 1)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_only_what_is_invalid() {
        assert_eq!(repair("http://e.org/é b#c#d%20%"), "http://e.org/é%20b#c%23d%20%25");
    }

    #[test]
    fn any_text_is_repaired_to_a_valid_iri() {
        crate::testing::check("(http://)?[a-z:/#%\\[\\] <>\"é\\x00-\\x1f]{0,16}\\PC{0,3}", |text| {
            assert!(is_valid(&repair(&text)), "{text}");
        });
    }
}
