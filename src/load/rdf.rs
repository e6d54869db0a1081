//! Reads one RDF document.

use oxigraph::io::RdfFormat;

use super::sink::{Sink, Target, parser};
use super::{Document, json_ld, lines, statements, xml};
use crate::Result;

pub(super) fn read(document: &Document, format: RdfFormat, target: &mut Target<'_>) -> Result<()> {
    if matches!(format, RdfFormat::JsonLd { .. }) {
        return json_ld::read(document, format, target);
    }
    let (number, graph) = (target.builder.next_document(), target.input.graph.as_deref());
    let mut sink = Sink::new(number, graph);
    if format == RdfFormat::RdfXml && !xml::is_turtle(document)? {
        xml::read_rdf(document, &mut sink)?;
        target.take(sink);
        return Ok(());
    }
    // The quick readers give up at the first doubt. The careful one accepts more, and locates errors.
    if matches!(format, RdfFormat::NTriples | RdfFormat::NQuads) && lines::read(document, format, number, target)? {
        return Ok(());
    }
    let format = if format == RdfFormat::NQuads { format } else { RdfFormat::TriG };
    if !read_valid(document, format, &mut sink)? {
        sink = Sink::new(number, graph);
        statements::read(document, format, &mut sink, target)?;
    }
    target.take(sink);
    Ok(())
}

/// Whether the document follows its standard to the letter.
fn read_valid(document: &Document, format: RdfFormat, sink: &mut Sink<'_>) -> Result<bool> {
    let mut quads = parser(format, &document.base)?.for_reader(document.open()?);
    let is_valid = quads.all(|quad| quad.is_ok_and(|quad| sink.insert(quad).is_ok()));
    sink.declare(quads.prefixes());
    Ok(is_valid)
}
