//! Describes a set of links in the VoID vocabulary.

use std::io::{self, Write};

use oxrdf::LiteralRef;

use crate::store::iri::repair;

/// Where a set of links came from. It has no date, so that the same job gives the same file.
#[derive(Debug, Clone)]
pub struct Provenance {
    /// The IRI of the source graph.
    pub source: String,
    /// The IRI of the target graph.
    pub target: String,
    /// The file with the links, relative to the description.
    pub dump: Option<String>,
    /// The IRI of the links' predicate.
    pub predicate: String,
    /// How many links there are.
    pub links: usize,
    /// The method and settings, in words.
    pub description: String,
}

impl Provenance {
    /// Writes a `void:Linkset` as Turtle.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write_with(&[], out)
    }

    /// Like [`Provenance::write`], for links among these `further` graphs too. No graph is their source then.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_with(&self, further: &[String], out: &mut dyn Write) -> io::Result<()> {
        let [source, target, predicate] = [&self.source, &self.target, &self.predicate].map(|iri| repair(iri));
        let further: String = further.iter().map(|iri| format!(", <{}>", repair(iri))).collect();
        let targets = if further.is_empty() {
            format!("void:subjectsTarget <{source}> ;\n    void:objectsTarget <{target}>")
        } else {
            format!("void:target <{source}>{further}, <{target}>")
        };
        let dump = self.dump.iter().map(|path| format!("\n    void:dataDump <{path}> ;")).collect::<String>();
        write!(
            out,
            "@prefix dcterms: <http://purl.org/dc/terms/> .
@prefix prov: <http://www.w3.org/ns/prov#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix void: <http://rdfs.org/ns/void#> .

<#linkset> a void:Linkset ;
    {targets} ;
    void:linkPredicate <{predicate}> ;
    void:triples {links} ;{dump}
    dcterms:description {description} ;
    prov:wasGeneratedBy [
        a prov:Activity ;
        prov:used <{source}>{further}, <{target}> ;
        prov:wasAssociatedWith [ a prov:SoftwareAgent ; rdfs:label \"sameas {version}\" ]
    ] .

<{source}> a void:Dataset .
<{target}> a void:Dataset .
",
            links = self.links,
            description = LiteralRef::new_simple_literal(&self.description),
            version = env!("CARGO_PKG_VERSION"),
        )
    }
}
