//! Writes graphs, always as valid RDF.

use std::io::{self, Write};

use oxigraph::io::{RdfFormat, RdfSerializer};
use oxrdf::{BlankNode, GraphName, Literal, NamedNode, Quad, Term, TermRef, Triple};

use super::Graph;
use super::iri::repair;
use super::sparql::COMMON_PREFIXES;

impl Graph {
    /// Writes the triples in sorted order, and in N-Quads and TriG each in its named graph.
    /// Invalid IRIs, language tags and blank node labels get a valid spelling.
    ///
    /// # Errors
    /// If `out` fails, or RDF/XML cannot express a triple.
    pub fn write(&self, format: RdfFormat, out: &mut dyn Write) -> io::Result<()> {
        if !has_named_graphs(format) {
            return write_quads(self.iter().map(|terms| (terms, None)), format, out);
        }
        write_quads(self.quads().map(|(triple, graph)| (triple.map(|id| self.term(id)), graph)), format, out)
    }
}

pub(crate) fn has_named_graphs(format: RdfFormat) -> bool {
    matches!(format, RdfFormat::NQuads | RdfFormat::TriG)
}

/// RDF/XML writes a property as an element, so its IRI must end in an XML name.
fn ends_in_xml_name(iri: &str) -> bool {
    let starts_name = |character: char| {
        character == '_' || character.is_ascii_alphabetic() || (character >= 'À' && character.is_alphabetic())
    };
    let namespace =
        iri.trim_end_matches(|last: char| starts_name(last) || last.is_ascii_digit() || "-.".contains(last));
    iri[namespace.len()..].contains(starts_name)
}

pub(crate) fn write_quads<'a>(
    quads: impl Iterator<Item = ([TermRef<'a>; 3], Option<TermRef<'a>>)>,
    format: RdfFormat,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut serializer = RdfSerializer::from_format(format);
    for (name, namespace) in
        COMMON_PREFIXES.into_iter().filter(|_| matches!(format, RdfFormat::Turtle | RdfFormat::TriG))
    {
        serializer = serializer.with_prefix(name, namespace).map_err(io::Error::other)?;
    }
    let mut writer = serializer.for_writer(out);
    for (terms, graph) in quads {
        let [subject, predicate, object] = terms.map(valid);
        if format == RdfFormat::RdfXml
            && let Term::Literal(literal) = &object
            && literal.value().contains(|character: char| {
                (character < ' ' && !"\t\n\r".contains(character)) || "\u{fffe}\u{ffff}".contains(character)
            })
        {
            return Err(io::Error::other(format!(
                "XML cannot hold the control character in a value of {subject}. Choose another format"
            )));
        }
        let Triple { subject, predicate, object } =
            Triple::from_terms(subject, predicate, object).map_err(io::Error::other)?;
        if format == RdfFormat::RdfXml && !ends_in_xml_name(predicate.as_str()) {
            return Err(io::Error::other(format!(
                "XML has no name for the property {predicate}. Choose another format"
            )));
        }
        let graph_name = match graph.map(valid) {
            Some(Term::NamedNode(name)) => name.into(),
            Some(Term::BlankNode(name)) => name.into(),
            _ => GraphName::DefaultGraph,
        };
        writer.serialize_quad(&Quad { subject, predicate, object, graph_name })?;
    }
    writer.finish().map(drop)
}

fn valid(term: TermRef<'_>) -> Term {
    match term {
        TermRef::NamedNode(node) => NamedNode::new_unchecked(repair(node.as_str())).into(),
        TermRef::BlankNode(node) if node.as_str().bytes().all(|byte| byte.is_ascii_alphanumeric()) => node.into(),
        TermRef::BlankNode(node) => {
            BlankNode::new_unchecked(format!("x{}", crate::hex(node.as_str().as_bytes()))).into()
        }
        TermRef::Triple(_) => term.into(),
        TermRef::Literal(literal) => match literal.language() {
            Some(tag) if Literal::new_language_tagged_literal("", tag).is_ok() => literal.into(),
            Some(tag) => {
                // A private-use tag can hold any letters, eight at a time.
                let words = tag.split(|character: char| !character.is_ascii_alphanumeric());
                let parts: Vec<_> =
                    words.flat_map(|word| word.as_bytes().chunks(8)).map(String::from_utf8_lossy).collect();
                Literal::new_language_tagged_literal_unchecked(
                    literal.value(),
                    if parts.is_empty() { "und".into() } else { format!("x-{}", parts.join("-")) },
                )
                .into()
            }
            None => Literal::new_typed_literal(
                literal.value(),
                NamedNode::new_unchecked(repair(literal.datatype().as_str())),
            )
            .into(),
        },
    }
}
