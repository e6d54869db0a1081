//! Reads links in every format that we write.

use std::collections::BTreeSet;

use oxigraph::io::RdfFormat;

use super::relation::Relation;
use super::statements::is_description;
use super::table::{self, Scores};
use super::{Link, LinkSet, alignment, matched, sssom};
use crate::load::table::{Book, ID_COLUMNS, Table};
use crate::load::xml::{self, Xml};
use crate::load::{Document, Syntax, syntax_of};
use crate::store::iri;
use crate::{Error, Graph, Input, Result};

impl LinkSet {
    /// Reads RDF, an OAEI Alignment, SSSOM, a sheet that was matched, or a table with the columns `source` and `target` or with no header.
    /// `-` is standard input.
    ///
    /// # Errors
    /// If the file cannot be read whole.
    pub fn read(location: &str) -> Result<Self> {
        Self::read_from(&Input::new(location))
    }

    /// Like [`LinkSet::read`], for the first location of an input, which may be in memory. Of N-Quads and TriG, it
    /// reads the input's named graph if it has one.
    ///
    /// # Errors
    /// If it cannot be read whole.
    pub fn read_from(input: &Input) -> Result<Self> {
        let document = open(input)?;
        match document.syntax {
            Syntax::Rdf(format) if input.graph.is_some() && format.supports_datasets() => {
                from_graph(&input.read(std::slice::from_ref(&document))?.graph, &document.name)
            }
            _ => Self::from_document(&document, Scores::Probabilities),
        }
    }

    /// The links and bans that a graph states, by `owl:sameAs` and its like or by this `predicate`.
    pub fn stated_in(graph: &Graph, predicate: &str) -> Self {
        let mut set = Self::default();
        for &[subject, property, object] in graph.triples() {
            if graph.iris().contains(&subject) && graph.iris().contains(&object) && subject != object {
                let relation = if graph.text(property) == predicate {
                    Relation::Same
                } else {
                    Relation::of_predicate(graph.text(property))
                };
                if relation != Relation::Other {
                    set.add(relation, Link::stated(graph.text(subject), graph.text(object)));
                }
            }
        }
        set.read_descriptions(graph);
        set
    }

    /// Reads a candidates file, whose third column only ranks, and need not be a probability.
    ///
    /// # Errors
    /// If the file cannot be read whole.
    pub fn read_candidates(location: &str) -> Result<Vec<Link>> {
        Ok(Self::from_document(&open(&Input::new(location))?, Scores::Ranks)?.links)
    }

    /// Whether a file holds links in a form that is no RDF graph: an Alignment, SSSOM, or a table of IRIs with no id column.
    pub fn is_in(location: &str) -> bool {
        let Some(document) = Input::path_of(location).is_file().then(|| open(&Input::new(location)).ok()).flatten()
        else {
            return false;
        };
        match document.syntax {
            Syntax::Table => {
                let Ok(text) = document.text_as(None) else { return false };
                let has_id = |columns: &[String]| columns.iter().any(|column| ID_COLUMNS.contains(&column.as_str()));
                let has_iris =
                    |set: Self| set.links.iter().all(|link| link.source.contains(':') && link.target.contains(':'));
                matches!(Table::find(location, &text, has_id), Ok(None))
                    && !is_matched(&document)
                    && Self::from_document(&document, Scores::Probabilities).is_ok_and(has_iris)
            }
            Syntax::Rdf(RdfFormat::RdfXml) => {
                Xml::read(&document).is_ok_and(|xml| !matches!(alignment::read(&document, &xml), Ok(None)))
            }
            Syntax::Rdf(_) | Syntax::Obo | Syntax::Workbook | Syntax::Index => false,
        }
    }

    /// The links alone, as [`LinkWriter`](crate::LinkWriter) states them with this `predicate`.
    pub fn to_triples(&self, predicate: &str) -> Graph {
        self.triples(predicate, None).map(|(link, _)| link).collect()
    }

    /// The links as `owl:sameAs`, the bans as `owl:differentFrom`, and the references by their properties.
    pub fn to_graph(&self) -> Graph {
        let statements = self
            .links
            .iter()
            .map(|link| (link, iri::SAME_AS))
            .chain(self.bans.iter().map(|ban| (ban, iri::DIFFERENT_FROM)))
            .chain(
                self.references.iter().flat_map(|(property, links)| links.iter().map(move |link| (link, &**property))),
            );
        let node = |iri: &str| oxrdf::NamedNode::new_unchecked(iri);
        statements
            .map(|(link, predicate)| oxrdf::Triple::new(node(&link.source), node(predicate), node(&link.target)))
            .collect()
    }

    pub(crate) fn from_document(document: &Document, scores: Scores) -> Result<Self> {
        let as_graph = || from_graph(&Input::default().read(std::slice::from_ref(document))?.graph, &document.name);
        let mut set = match document.syntax {
            Syntax::Workbook => from_sheets(document)?,
            Syntax::Table if is_matched(document) => from_sheets(document)?,
            Syntax::Table => {
                let text = document.text_as(None)?;
                sssom::read(&document.name, &text)?.map_or_else(|| table::read(&document.name, &text, scores), Ok)?
            }
            Syntax::Rdf(RdfFormat::RdfXml) if !xml::is_turtle(document)? => {
                alignment::read(document, &Xml::read(document)?)?.map_or_else(as_graph, Ok)?
            }
            Syntax::Rdf(_) | Syntax::Obo | Syntax::Index => as_graph()?,
        };
        set.tidy();
        Ok(set)
    }
}

/// Whether a table has the columns of a sheet that was matched.
fn is_matched(document: &Document) -> bool {
    let has_status =
        |columns: &[String]| [matched::STATUS, matched::ID].iter().all(|name| columns.iter().any(|own| own == name));
    document.text_as(None).is_ok_and(|text| matches!(Table::find(&document.name, &text, has_status), Ok(Some(_))))
}

/// The links in the sheets that were matched, or else those in a table of links.
fn from_sheets(document: &Document) -> Result<LinkSet> {
    let mut set = LinkSet::default();
    for found in Book::for_list(document, &Input::default(), Some(matched::STATUS), &mut Vec::new())?.tables {
        let (file, table) = (&found.name, &found.table);
        set.merge(if table.is_matched() { table.matched_links(file)? } else { table::of_sheet(file, table)? });
    }
    Ok(set)
}

/// Links come through pipes, and are often published with no extension or as `.txt`. Then their start gives the syntax.
fn open(input: &Input) -> Result<Document> {
    let known = syntax_of(&Input::path_of(input.location()));
    let mut document = input.document_as(known.unwrap_or(Syntax::Table))?;
    if known.is_none() && document.content().is_none() {
        let head = document.head()?;
        let first =
            head.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default();
        let starts = |marks: &[&str]| marks.iter().any(|mark| first.starts_with(mark));
        if starts(&["<?xml", "<!DOCTYPE", "<rdf:RDF", "<Alignment"]) {
            document.syntax = Syntax::Rdf(RdfFormat::RdfXml);
        } else if starts(&["@prefix", "@base", "PREFIX "]) || (starts(&["<"]) && first.ends_with('.')) {
            document.syntax = Syntax::Rdf(RdfFormat::Turtle);
        }
    }
    Ok(document)
}

/// Whether a predicate is known to relate two different things.
fn is_no_identity(predicate: &str) -> bool {
    let others =
        ["type", "subClassOf", "broadMatch", "narrowMatch", "relatedMatch", "broader", "narrower", "disjointWith"];
    others.contains(&iri::local_name(predicate))
}

fn from_graph(graph: &Graph, file: &str) -> Result<LinkSet> {
    let said = || graph.triples().iter().filter(|triple| !is_description(graph, triple[0]));
    let between_iris = || said().filter(|triple| triple.iter().all(|id| graph.iris().contains(id)));
    let link = |&[subject, _, object]: &[u32; 3]| Link::stated(graph.text(subject), graph.text(object));
    let mut set = LinkSet::default();
    let mut others = BTreeSet::new();
    for triple in between_iris() {
        match Relation::of_predicate(graph.text(triple[1])) {
            Relation::Other => _ = others.insert(graph.text(triple[1])),
            relation => set.add(relation, link(triple)),
        }
    }
    if set == LinkSet::default() && !graph.is_empty() {
        // Links may be written with a predicate of the user's choice, and nothing else.
        if others.len() != 1
            || others.iter().any(|other| is_no_identity(other))
            || between_iris().count() != said().count()
        {
            return Err(Error::Input(format!(
                "{file}: this is a graph with no owl:sameAs or skos:exactMatch, not a file of links"
            )));
        }
        set.links = between_iris().map(link).collect();
    }
    set.read_descriptions(graph);
    Ok(set)
}
