//! Entities as N-Triples.

use oxigraph::io::{RdfFormat, RdfParser};
use oxrdf::Quad;
use rustc_hash::FxHashSet;

use crate::load::lines::has_whole_iris;
use crate::records::Side;
use crate::store::Batch;
use crate::{Error, Graph, Result};

/// Some entities of one graph.
#[derive(Debug, Clone, Default)]
pub struct Described {
    /// Their IRIs.
    pub iris: Vec<String>,
    /// N-Triples about them and their neighbours, in any order and with any repeats.
    pub triples: Vec<String>,
}

fn statements(text: &str) -> impl Iterator<Item = Result<Quad>> {
    RdfParser::from_format(RdfFormat::NTriples).lenient().for_slice(text).map(|quad| match quad {
        Ok(quad) if has_whole_iris(&quad) => Ok(quad),
        Ok(_) => Err(Error::Input("an IRI is relative, or is not closed".into())),
        Err(error) => Err(Error::Input(error.to_string())),
    })
}

/// The subject, predicate and object of a line of N-Triples, each in one spelling. `None` for a comment or an empty line.
///
/// # Errors
/// If the line holds anything but one triple.
pub fn terms(line: &str) -> Result<Option<[String; 3]>> {
    let mut statements = statements(line.trim_start_matches('\u{feff}'));
    let Some(quad) = statements.next().transpose()? else { return Ok(None) };
    let terms = [quad.subject.to_string(), quad.predicate.to_string(), quad.object.to_string()];
    let is_cut_short = |term: &String| term.strip_prefix('<').is_some_and(|iri| iri.matches(['>', '\\']).count() > 1);
    if statements.next().is_some() || terms.iter().any(is_cut_short) {
        return Err(Error::Input("this is not one triple of IRIs, blank nodes and literals".into()));
    }
    Ok(Some(terms))
}

impl Described {
    /// It also has the `further` IRIs, about which it may say nothing.
    pub(super) fn graph<'a>(&self, further: impl Iterator<Item = &'a str>) -> Result<Graph> {
        let mut batch = Batch::unscoped();
        // Neighbours repeat each other's lines many times, and parsing is dearer than looking a line up.
        let mut seen = FxHashSet::default();
        let lines = self.triples.iter().flat_map(|text| text.lines()).filter(|&line| seen.insert(line));
        for quad in statements(&Vec::from_iter(lines).join("\n")) {
            batch.insert(quad?.as_ref().into());
        }
        further.for_each(|iri| batch.mention(iri));
        Ok(batch.finish())
    }

    /// The neighbours are described only in part, so they are evidence and get no links.
    pub(super) fn keep_as_candidates(&self, side: &mut Side) {
        let own: FxHashSet<&str> = self.iris.iter().map(String::as_str).collect();
        side.is_candidate =
            (0..).zip(&side.is_candidate).map(|(node, &is)| is && own.contains(side.iri(node))).collect();
    }
}
