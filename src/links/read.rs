//! Reads links in every format that we write.

use std::collections::BTreeSet;

use oxigraph::io::RdfFormat;

use super::{Link, LinkSet, Origin, alignment, sssom};
use crate::load::table::Table;
use crate::load::xml::{self, Xml};
use crate::load::{Document, Syntax};
use crate::store::iri;
use crate::{Error, Graph, Input, Result};

const SOURCE_COLUMNS: [&str; 4] = ["source", "source_iri", "entity1", "subject"];
const TARGET_COLUMNS: [&str; 4] = ["target", "target_iri", "entity2", "object"];

impl LinkSet {
    /// Reads RDF, an OAEI Alignment, SSSOM, or a table with the columns `source` and `target` or with no header.
    ///
    /// # Errors
    /// If the file cannot be read whole.
    pub fn read(location: &str) -> Result<Self> {
        Self::read_table_or_graph(location, true)
    }

    /// Reads a candidates file, whose third column only ranks, and need not be a probability.
    ///
    /// # Errors
    /// If the file cannot be read whole.
    pub fn read_candidates(location: &str) -> Result<Vec<Link>> {
        Ok(Self::read_table_or_graph(location, false)?.links)
    }

    /// Whether a file holds links in a form that is no RDF graph: an Alignment, SSSOM, or a table with no id column.
    pub fn is_in(location: &str) -> bool {
        let input = Input::new(location);
        let Some(document) = Document::new(location, &input).ok().filter(|_| Input::path_of(location).is_file()) else {
            return false;
        };
        match document.syntax {
            Syntax::Table => input.load().is_err() && from_table(&document, true).is_ok(),
            Syntax::Rdf(RdfFormat::RdfXml) => {
                Xml::read(&document).is_ok_and(|xml| !matches!(alignment::read(&document, &xml), Ok(None)))
            }
            Syntax::Rdf(_) => false,
        }
    }

    /// The links as `owl:sameAs`, and the bans as `owl:differentFrom`.
    pub fn to_graph(&self) -> Graph {
        let statements = self
            .links
            .iter()
            .map(|link| (link, iri::SAME_AS))
            .chain(self.bans.iter().map(|ban| (ban, iri::DIFFERENT_FROM)));
        let node = |iri: &str| oxrdf::NamedNode::new_unchecked(iri);
        statements
            .map(|(link, predicate)| oxrdf::Triple::new(node(&link.source), node(predicate), node(&link.target)))
            .collect()
    }

    fn read_table_or_graph(location: &str, is_probability: bool) -> Result<Self> {
        // Reference links are often published with no extension, or as `.txt`.
        let is_plain =
            std::path::Path::new(location).extension().is_none_or(|extension| extension.eq_ignore_ascii_case("txt"));
        let input = Input { syntax: is_plain.then_some(Syntax::Table), ..Input::new(location) };
        let document = Document::new(location, &input)?;
        let mut set = match document.syntax {
            Syntax::Table => from_table(&document, is_probability)?,
            Syntax::Rdf(RdfFormat::RdfXml) if !xml::is_turtle(&document)? => {
                match alignment::read(&document, &Xml::read(&document)?)? {
                    Some(set) => set,
                    None => from_graph(&input.load()?.graph, location)?,
                }
            }
            Syntax::Rdf(_) => from_graph(&input.load()?.graph, location)?,
        };
        set.tidy();
        Ok(set)
    }
}

fn from_graph(graph: &Graph, file: &str) -> Result<LinkSet> {
    let between_iris = || graph.triples().iter().filter(|triple| triple.iter().all(|id| graph.iris().contains(id)));
    let link = |&[subject, _, object]: &[u32; 3]| Link::given(graph.text(subject), graph.text(object));
    let mut set = LinkSet::default();
    let mut others = BTreeSet::new();
    for triple in between_iris() {
        if !set.add(graph.text(triple[1]), false, link(triple)) {
            others.insert(graph.text(triple[1]));
        }
    }
    if set == LinkSet::default() && !graph.is_empty() {
        // Links may be written with a predicate of the user's choice, and nothing else.
        if others.len() != 1 || others.contains(iri::RDF_TYPE) || between_iris().count() != graph.len() {
            return Err(Error::Input(format!(
                "{file}: this is a graph with no owl:sameAs or skos:exactMatch, not a file of links"
            )));
        }
        set.links = between_iris().map(link).collect();
    }
    Ok(set)
}

fn from_table(document: &Document, is_probability: bool) -> Result<LinkSet> {
    let text = document.text_as(None)?;
    if let Some(set) = sssom::read(&document.name, &text)? {
        return Ok(set);
    }
    let has = |columns: &[String], names: &[&str]| columns.iter().any(|column| names.contains(&column.as_str()));
    let table = Table::find(&text, |columns| has(columns, &SOURCE_COLUMNS) && has(columns, &TARGET_COLUMNS))
        .or_else(|| {
            Table::headless(&text, &["source", "target", "confidence"], |row| {
                row.len() > 1 && row.iter().take(2).all(|cell| cell.contains(':'))
            })
        })
        .ok_or_else(|| {
            Error::syntax(&document.name, (1, 1), "expected two IRIs, or a header with the columns source and target")
        })?;
    table.check_quotes(&document.name)?;
    let columns = [&SOURCE_COLUMNS[..], &TARGET_COLUMNS, &["confidence", "score", "measure"], &["relation"]]
        .map(|names| table.column(names));
    let mut set = LinkSet::default();
    for (line, row) in &table.rows {
        let fail = |message: String| Error::syntax(&document.name, (*line, 1), message);
        let [source, target, score, relation] =
            columns.map(|column| column.and_then(|at| row.get(at)).unwrap_or_default());
        let [source, target] =
            [source, target].map(|iri| iri.strip_prefix('<').and_then(|iri| iri.strip_suffix('>')).unwrap_or(iri));
        if source.is_empty() || target.is_empty() {
            return Err(fail("this row does not have both a source and a target".into()));
        }
        let confidence = if is_probability { probability(score) } else { number(score) }.map_err(fail)?;
        let origin = if score.is_empty() { Origin::Given } else { Origin::Matcher };
        let link = Link { source: source.into(), target: target.into(), confidence, origin };
        set.add(if relation.is_empty() { "=" } else { relation }, false, link);
    }
    Ok(set)
}

fn number(text: &str) -> Result<f64, String> {
    let value = if text.is_empty() { Some(1.0) } else { text.replace(',', ".").parse().ok() };
    value.filter(|value: &f64| value.is_finite()).ok_or_else(|| format!("the confidence {text:.40} is not a number"))
}

pub(super) fn probability(text: &str) -> Result<f64, String> {
    Some(number(text)?)
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or_else(|| format!("the confidence {text} is not between 0 and 1"))
}
