//! RDF terms as strings that sort literals first, then IRIs, then blank nodes.

use oxrdf::vocab::xsd;
use oxrdf::{BaseDirection, BlankNodeRef, LiteralRef, NamedNodeRef, TermRef};

/// A term's rank in its graph's sorted terms, so it does not depend on the order of the triples.
pub(crate) type TermId = u32;

pub(super) const IRI_MARK: &str = "<";
pub(super) const BLANK_MARK: &str = "_";
const LITERAL_MARK: &str = "\"";
const DIRECTIONS: [(BaseDirection, &str); 2] = [(BaseDirection::Ltr, "--ltr"), (BaseDirection::Rtl, "--rtl")];

/// Many strings in one allocation.
#[derive(Debug, Default, Clone)]
pub(crate) struct Strings {
    text: String,
    ends: Vec<usize>,
}

impl Strings {
    pub fn with_capacity(count: usize, bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ends: Vec::with_capacity(count) }
    }

    pub fn push(&mut self, string: &str) {
        self.push_with(|text| text.push_str(string));
    }

    pub fn push_with(&mut self, write: impl FnOnce(&mut String)) {
        write(&mut self.text);
        self.ends.push(self.text.len());
    }

    #[inline]
    pub fn get(&self, index: u32) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.text[start..self.ends[index as usize]]
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len() as u32).map(|index| self.get(index))
    }

    /// In sorted strings, the index of the first that is not less than `string`.
    pub fn lower_bound(&self, string: &str) -> u32 {
        let (mut low, mut high) = (0, self.len() as u32);
        while low < high {
            let middle = low + (high - low) / 2;
            if self.get(middle) < string { low = middle + 1 } else { high = middle }
        }
        low
    }
}

/// `scope` keeps apart the blank nodes of different documents.
pub(super) fn encode(term: TermRef<'_>, scope: &str, out: &mut String) {
    match term {
        TermRef::NamedNode(node) => out.extend([IRI_MARK, node.as_str()]),
        TermRef::BlankNode(node) => out.extend([BLANK_MARK, scope, node.as_str()]),
        TermRef::Literal(literal) => {
            out.push_str(LITERAL_MARK);
            match literal.language() {
                Some(language) => {
                    let direction = DIRECTIONS.iter().find(|known| Some(known.0) == literal.direction());
                    out.extend(["@", language, direction.map_or("", |known| known.1)]);
                }
                None if literal.datatype() == xsd::STRING => {}
                None => out.extend(["^", literal.datatype().as_str()]),
            }
            out.extend(["\0", literal.value()]);
        }
        TermRef::Triple(_) => unreachable!("a triple term is stored as a blank node"),
    }
}

pub(crate) fn encoded_iri(iri: &str) -> String {
    format!("{IRI_MARK}{iri}")
}

/// Whether [`decode`] can read a string.
pub(crate) fn is_encoded(text: &str) -> bool {
    [IRI_MARK, BLANK_MARK, LITERAL_MARK].iter().any(|mark| text.starts_with(mark))
}

/// An IRI, a blank node's label or a literal's lexical form.
#[inline]
pub(super) fn text_of(encoded: &str) -> &str {
    let end_of_tag = encoded.starts_with(LITERAL_MARK).then(|| encoded.bytes().position(|byte| byte == 0));
    &encoded[end_of_tag.flatten().unwrap_or(0) + 1..]
}

/// A literal's language without its region. Empty for a term that has none.
pub(super) fn language_of(encoded: &str) -> &str {
    let tag = encoded.strip_prefix(LITERAL_MARK).and_then(|rest| rest.strip_prefix('@')).unwrap_or_default();
    &tag[..tag.bytes().position(|byte| byte == b'-' || byte == 0).unwrap_or(0)]
}

pub(crate) fn decode(encoded: &str) -> TermRef<'_> {
    let (mark, rest) = encoded.split_at(1);
    match mark {
        IRI_MARK => NamedNodeRef::new_unchecked(rest).into(),
        BLANK_MARK => BlankNodeRef::new_unchecked(rest).into(),
        _ => {
            let (tag, value) = rest.split_once('\0').unwrap_or(("", rest));
            match tag.split_at_checked(1) {
                Some(("@", tag)) => {
                    match DIRECTIONS.iter().find_map(|known| Some((tag.strip_suffix(known.1)?, known.0))) {
                        Some((language, direction)) => {
                            LiteralRef::new_directional_language_tagged_literal_unchecked(value, language, direction)
                        }
                        None => LiteralRef::new_language_tagged_literal_unchecked(value, tag),
                    }
                }
                Some((_, datatype)) => LiteralRef::new_typed_literal(value, NamedNodeRef::new_unchecked(datatype)),
                None => LiteralRef::new_simple_literal(value),
            }
            .into()
        }
    }
}
