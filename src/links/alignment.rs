//! The Alignment format of the OAEI. It is read as XML by local names, because real files disagree on its namespace.

use std::io::{self, Write};

use quick_xml::Reader;
use quick_xml::escape::escape;
use quick_xml::events::{BytesStart, Event};

use super::relation::Relation;
use super::{Link, LinkSet, Origin};
use crate::Result;
use crate::load::Document;
use crate::load::xml::{Xml, resolve};
use crate::store::iri;

#[derive(Default)]
struct Cell {
    entities: [Option<String>; 2],
    /// Whether an end is an expression of EDOAL, such as the intersection of two classes.
    is_complex: bool,
    relation: String,
    measure: String,
}

impl Cell {
    /// `path` has the local names of the open elements within the cell, with that of `element`.
    fn open(&mut self, path: &[Vec<u8>], element: &BytesStart<'_>, xml: &Xml) -> Result<(), String> {
        let resource = resource(element, xml)?;
        match ([b"entity1", b"entity2"].iter().position(|entity| path[0] == **entity), path.len()) {
            (Some(side), 1 | 2) if resource.is_some() => self.entities[side] = resource,
            (Some(side), 2..) => self.is_complex |= self.entities[side].is_none(),
            (None, _) if path[0] == b"relation" => self.relation.extend(resource),
            _ => {}
        }
        Ok(())
    }

    fn add_text(&mut self, path: &[Vec<u8>], text: &str) {
        match path.first().map(Vec::as_slice) {
            Some(b"relation") => self.relation.push_str(text.trim()),
            Some(b"measure") => self.measure.push_str(text.trim()),
            _ => {}
        }
    }

    fn add_to(self, set: &mut LinkSet) -> Result<(), String> {
        if self.is_complex {
            return Ok(());
        }
        let [Some(source), Some(target)] = self.entities else {
            return Err("this Cell does not name two entities".into());
        };
        // Some matchers write unbounded scores.
        let measure = self.measure.parse().ok().filter(|value: &f64| !value.is_nan());
        let confidence = measure.map_or(1.0, |value| value.clamp(0.0, 1.0));
        let relation = if self.relation.is_empty() { Some(Relation::Same) } else { Relation::parse(&self.relation) };
        set.add(relation.unwrap_or(Relation::Other), Link { source, target, confidence, origin: Origin::Matcher });
        Ok(())
    }
}

/// `None` if the document has no `Alignment` element.
pub(super) fn read(document: &Document, xml: &Xml) -> Result<Option<LinkSet>> {
    let mut reader = Reader::from_str(&xml.text);
    reader.config_mut().expand_empty_elements = true;
    let (mut set, mut cell, mut path) = (None, None::<Cell>, Vec::new());
    loop {
        let at = reader.buffer_position() as usize;
        let fail = |message: String| document.error_at(xml.text.as_bytes(), at, message);
        match (reader.read_event().map_err(|error| fail(error.to_string()))?, &mut cell) {
            (Event::Start(element), None) => match element.local_name().as_ref() {
                b"Alignment" => set = set.or_else(|| Some(LinkSet::default())),
                b"Cell" if set.is_some() => cell = Some(Cell::default()),
                _ => {}
            },
            (Event::Start(element), Some(cell)) => {
                path.push(element.local_name().as_ref().to_vec());
                cell.open(&path, &element, xml).map_err(fail)?;
            }
            (Event::Text(text), Some(cell)) => {
                let text =
                    text.unescape_with(|name| resolve(&xml.entities, name)).map_err(|error| fail(error.to_string()))?;
                cell.add_text(&path, &text);
            }
            (Event::CData(text), Some(cell)) => cell.add_text(&path, &String::from_utf8_lossy(&text)),
            (Event::End(_), Some(_)) if !path.is_empty() => _ = path.pop(),
            (Event::End(_), Some(_)) => {
                cell.take().zip(set.as_mut()).map_or(Ok(()), |(cell, set)| cell.add_to(set)).map_err(fail)?
            }
            (Event::Eof, _) => return Ok(set),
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
pub(super) fn write(set: &LinkSet, predicate: &str, out: &mut dyn Write) -> io::Result<()> {
    let relation = |predicate: &str| {
        escape(match iri::local_name(predicate) {
            _ if Relation::of_predicate(predicate) == Relation::Same => "=",
            "broadMatch" | "subClassOf" => "<",
            "narrowMatch" => ">",
            _ => predicate,
        })
        .into_owned()
    };
    writeln!(out, r#"<?xml version="1.0" encoding="utf-8"?>"#)?;
    writeln!(
        out,
        r#"<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">"#
    )?;
    writeln!(out, "<Alignment>\n  <xml>yes</xml>\n  <level>0</level>\n  <type>??</type>")?;
    for (link, predicate) in set.statements(predicate) {
        let [source, target] = [&link.source, &link.target].map(|entity| escape(iri::repair(entity)).into_owned());
        writeln!(out, "  <map>\n    <Cell>")?;
        writeln!(out, r#"      <entity1 rdf:resource="{source}"/>"#)?;
        writeln!(out, r#"      <entity2 rdf:resource="{target}"/>"#)?;
        writeln!(out, "      <relation>{}</relation>", relation(predicate))?;
        writeln!(
            out,
            r#"      <measure rdf:datatype="http://www.w3.org/2001/XMLSchema#float">{:.4}</measure>"#,
            link.confidence
        )?;
        writeln!(out, "    </Cell>\n  </map>")?;
    }
    writeln!(out, "</Alignment>\n</rdf:RDF>")
}
