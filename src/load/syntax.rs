//! The syntaxes that a graph can have.

use oxigraph::io::{JsonLdProfileSet, RdfFormat};

/// The syntax of a file that holds a graph.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Turtle, N-Triples, N-Quads, TriG, RDF/XML or JSON-LD.
    Rdf(RdfFormat),
    /// CSV or TSV, with a header.
    Table,
    /// The OBO format of biomedical ontologies.
    Obo,
    /// A spreadsheet: xlsx, xls or ods.
    Workbook,
    /// A saved [`Index`](crate::Index).
    Index,
}

impl Syntax {
    /// The syntax that files with this extension have, in any letter case.
    pub fn from_extension(extension: &str) -> Option<Self> {
        Some(Self::Rdf(match extension.to_lowercase().as_str() {
            "csv" | "tsv" | "tab" => return Some(Self::Table),
            "xlsx" | "xlsm" | "xls" | "ods" => return Some(Self::Workbook),
            "index" => return Some(Self::Index),
            "obo" => return Some(Self::Obo),
            "ttl" | "turtle" | "n3" => RdfFormat::Turtle,
            "nt" | "ntriples" => RdfFormat::NTriples,
            "nq" | "nquads" => RdfFormat::NQuads,
            "trig" => RdfFormat::TriG,
            "rdf" | "owl" | "xml" | "rdfs" | "rdfxml" => RdfFormat::RdfXml,
            "jsonld" | "json" | "jsonl" | "ndjson" | "ndjsonld" => {
                RdfFormat::JsonLd { profile: JsonLdProfileSet::empty() }
            }
            _ => return None,
        }))
    }
}
