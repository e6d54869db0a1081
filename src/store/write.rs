//! Writes graphs, always as valid RDF.

use std::io::{self, Write};

use oxigraph::io::{RdfFormat, RdfSerializer};
use oxrdf::{BlankNode, GraphName, Literal, NamedNode, Quad, Term, TermRef, Triple};

use super::Graph;
use super::iri::repair;
use super::sparql::COMMON_PREFIXES;

impl Graph {
    /// Writes the triples in sorted order. Invalid IRIs, language tags and blank node labels get a valid spelling.
    ///
    /// # Errors
    /// If `out` fails, or RDF/XML cannot express a triple.
    pub fn write(&self, format: RdfFormat, out: &mut dyn Write) -> io::Result<()> {
        write_quads(self.iter().map(|terms| (terms, None)), format, out)
    }
}

pub(crate) fn write_quads<'a>(
    quads: impl Iterator<Item = ([TermRef<'a>; 3], Option<&'a str>)>,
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
            && literal.value().contains(|character: char| character < ' ' && !"\t\n\r".contains(character))
        {
            return Err(io::Error::other(format!(
                "XML cannot hold the control character in a value of {subject}. Choose another format"
            )));
        }
        let Triple { subject, predicate, object } =
            Triple::from_terms(subject, predicate, object).map_err(io::Error::other)?;
        let graph_name = graph.map_or(GraphName::DefaultGraph, |name| NamedNode::new_unchecked(repair(name)).into());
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
