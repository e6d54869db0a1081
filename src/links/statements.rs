//! Links as RDF statements, with what is known of each.
//!
//! That is stated as SSSOM does in OWL: an `owl:Axiom` names the link, and has its confidence, justification and date.

use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, NamedNode, Term, Triple};

use super::table::probability;
use super::{Link, LinkSet, Origin};
use crate::store::iri::{self, OWL};
use crate::store::{Graph, TermId, minted};

const SSSOM: &str = "https://w3id.org/sssom/";
const SEMAPV: &str = "https://w3id.org/semapv/vocab/";
const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
const OWL_PARTS: [&str; 3] = ["annotatedSource", "annotatedProperty", "annotatedTarget"];
const RDF_PARTS: [&str; 3] = ["subject", "predicate", "object"];

fn node(iri: &str) -> NamedNode {
    NamedNode::new_unchecked(iri::repair(iri))
}

/// The IRI of the node that describes a link. It follows from the link, so that an update can find it again.
pub(crate) fn description_iri(link: &Triple) -> NamedNode {
    node(&format!("{}link/{:016x}", minted::PREFIX, minted::hash(&link.to_string())))
}

/// Whether a property is one by which we describe a link.
pub(crate) fn describes_link(property: &str) -> bool {
    let is_among =
        |namespace: &str, names: &[&str]| property.strip_prefix(namespace).is_some_and(|name| names.contains(&name));
    property == rdf::TYPE.as_str()
        || is_among(OWL, &OWL_PARTS)
        || is_among(SSSOM, &["confidence", "mapping_justification", "mapping_date"])
}

fn description(link: &Link, statement: &Triple, date: &str) -> Vec<Triple> {
    let parts: [Term; 3] =
        [statement.subject.clone().into(), statement.predicate.clone().into(), statement.object.clone()];
    let justification = link.origin.justification().replace("semapv:", SEMAPV);
    let facts: [(String, Term); 4] = [
        (rdf::TYPE.as_str().into(), node(&format!("{OWL}Axiom")).into()),
        (
            format!("{SSSOM}confidence"),
            Literal::new_typed_literal(format!("{:.4}", link.confidence), xsd::DOUBLE).into(),
        ),
        (format!("{SSSOM}mapping_justification"), node(&justification).into()),
        (format!("{SSSOM}mapping_date"), Literal::new_typed_literal(date, xsd::DATE).into()),
    ];
    let (subject, parts) =
        (description_iri(statement), OWL_PARTS.map(|name| format!("{OWL}{name}")).into_iter().zip(parts));
    parts.chain(facts).map(|(property, value)| Triple::new(subject.clone(), node(&property), value)).collect()
}

impl LinkSet {
    /// Each link as a triple, and with a `date` the triples that describe it.
    pub(crate) fn triples<'a>(
        &'a self,
        predicate: &'a str,
        date: Option<&'a str>,
    ) -> impl Iterator<Item = (Triple, Vec<Triple>)> {
        self.statements(predicate).map(move |(link, predicate)| {
            let statement = Triple::new(node(&link.source), node(predicate), node(&link.target));
            let description = date.map(|date| description(link, &statement, date)).unwrap_or_default();
            (statement, description)
        })
    }

    /// Gives the links the confidences and origins that a graph states of them, as OWL axioms or as RDF statements.
    pub(super) fn read_descriptions(&mut self, graph: &Graph) {
        self.tidy();
        let value = |subject: TermId, property: &str| {
            Some(graph.text(graph.objects(subject, graph.find_iri(property)).next()?))
        };
        for (namespace, [source, _, target]) in [(OWL, OWL_PARTS), (RDF, RDF_PARTS)] {
            for (subject, source) in graph.scan(&format!("{namespace}{source}")) {
                let ends = (graph.text(source), value(subject, &format!("{namespace}{target}")).unwrap_or_default());
                let Ok(at) = self.links.binary_search_by(|link| (&*link.source, &*link.target).cmp(&ends)) else {
                    continue;
                };
                let confidence = value(subject, &format!("{SSSOM}confidence")).and_then(|text| probability(text).ok());
                let justification =
                    value(subject, &format!("{SSSOM}mapping_justification")).map(|iri| iri.replace(SEMAPV, "semapv:"));
                let link = &mut self.links[at];
                link.confidence = confidence.unwrap_or(link.confidence);
                link.origin = justification
                    .map_or(confidence.map_or(link.origin, |_| Origin::Matcher), |curie| Origin::of(&curie));
            }
        }
    }
}

/// Whether a node only describes a statement, and so is no part of what a file of links says.
pub(super) fn is_description(graph: &Graph, subject: TermId) -> bool {
    graph.objects(subject, graph.find_iri(&format!("{OWL}{}", OWL_PARTS[0]))).next().is_some()
}
