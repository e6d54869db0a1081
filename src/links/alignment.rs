//! The Alignment format of the OAEI. It is read as XML by local names, because real files disagree on its namespace.

use std::io::{self, Write};

use quick_xml::Reader;
use quick_xml::escape::escape;
use quick_xml::events::{BytesStart, Event};

use super::{Link, LinkSet, Origin};
use crate::Result;
use crate::load::Document;
use crate::load::xml::{Xml, resolve};
use crate::store::iri;

#[derive(Default)]
struct Cell {
    entities: [Option<String>; 2],
    relation: String,
    measure: String,
}

/// `None` if the document has no `Alignment` element.
pub(super) fn read(document: &Document, xml: &Xml) -> Result<Option<LinkSet>> {
    let mut reader = Reader::from_str(&xml.text);
    reader.config_mut().expand_empty_elements = true;
    let (mut set, mut cell, mut field) = (None, Cell::default(), Vec::new());
    loop {
        let at = reader.buffer_position() as usize;
        let fail = |message: String| document.error_at(xml.text.as_bytes(), at, message);
        match reader.read_event().map_err(|error| fail(error.to_string()))? {
            Event::Start(element) => match element.local_name().as_ref() {
                b"Alignment" => set = set.or_else(|| Some(LinkSet::default())),
                b"Cell" => cell = Cell::default(),
                name => {
                    if !field.starts_with(b"entity") {
                        field = name.to_vec();
                    }
                    if let Some(side) = [b"entity1", b"entity2"].iter().position(|entity| field == **entity) {
                        cell.entities[side] = cell.entities[side].take().or(resource(&element, xml).map_err(fail)?);
                    }
                }
            },
            Event::Text(text) if field == b"relation" || field == b"measure" => {
                let text =
                    text.unescape_with(|name| resolve(&xml.entities, name)).map_err(|error| fail(error.to_string()))?;
                if field == b"relation" { &mut cell.relation } else { &mut cell.measure }.push_str(text.trim());
            }
            Event::End(element) if element.local_name().as_ref() == b"Cell" => {
                let Some(set) = &mut set else { continue };
                let Cell { entities: [Some(source), Some(target)], relation, measure } = std::mem::take(&mut cell)
                else {
                    return Err(fail("this Cell does not name two entities".into()));
                };
                // Some matchers write unbounded scores.
                let confidence = measure
                    .parse()
                    .ok()
                    .filter(|value: &f64| !value.is_nan())
                    .map_or(1.0, |value| value.clamp(0.0, 1.0));
                let link = Link { source, target, confidence, origin: Origin::Matcher };
                set.add(if relation.is_empty() { "=" } else { &relation }, false, link);
            }
            Event::End(element) if element.local_name().as_ref() == field => field.clear(),
            Event::Eof => return Ok(set),
            _ => {}
        }
    }
}

fn resource(element: &BytesStart<'_>, xml: &Xml) -> Result<Option<String>, String> {
    for attribute in element.attributes() {
        let attribute = attribute.map_err(|error| error.to_string())?;
        if matches!(attribute.key.local_name().as_ref(), b"resource" | b"about") {
            let value = String::from_utf8_lossy(&attribute.value);
            let value = quick_xml::escape::unescape_with(&value, |name| resolve(&xml.entities, name));
            return Ok(Some(value.map_err(|error| error.to_string())?.trim().to_owned()));
        }
    }
    Ok(None)
}

/// Writes the plain shape that MELT reads. MELT joins lines with nothing between them, so no tag spans two.
pub(super) fn write(links: &[Link], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="utf-8"?>"#)?;
    writeln!(
        out,
        r#"<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">"#
    )?;
    writeln!(out, "<Alignment>\n  <xml>yes</xml>\n  <level>0</level>\n  <type>??</type>")?;
    for link in links {
        let [source, target] = [&link.source, &link.target].map(|entity| escape(iri::repair(entity)).into_owned());
        writeln!(out, "  <map>\n    <Cell>")?;
        writeln!(out, r#"      <entity1 rdf:resource="{source}"/>"#)?;
        writeln!(out, r#"      <entity2 rdf:resource="{target}"/>"#)?;
        writeln!(out, "      <relation>=</relation>")?;
        writeln!(
            out,
            r#"      <measure rdf:datatype="http://www.w3.org/2001/XMLSchema#float">{:.4}</measure>"#,
            link.confidence
        )?;
        writeln!(out, "    </Cell>\n  </map>")?;
    }
    writeln!(out, "</Alignment>\n</rdf:RDF>")
}
