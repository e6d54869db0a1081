//! Oxigraph's SPARQL engine on our store.

use std::collections::BTreeMap;
use std::convert::Infallible;

use oxigraph::sparql::{PreparedSparqlQuery, QueryResults, SparqlEvaluator};
use oxrdf::Term;
use spareval::{InternalQuad, QueryableDataset};

use super::graph::equal_range;
use super::{Graph, TermId};
use crate::{Error, Result};

/// The parser recurses once for each open bracket.
const MAX_QUERY_NESTING: usize = 64;
/// The engine recurses once for each pattern or operator in a chain, and takes quadratic time on it, so length is bounded.
const MAX_QUERY_BYTES: usize = 1 << 16;

/// The parser reads the arguments of these functions twice, so each level of nesting doubles its work.
const REREAD_FUNCTIONS: [&str; 4] = ["REPLACE", "SUBSTR", "REGEX", "GROUP_CONCAT"];
const MAX_BYTES_READ: usize = 1 << 19;

/// Prefix names and the namespaces that they stand for.
pub type Prefixes = BTreeMap<String, String>;

/// The prefixes that need no declaration.
pub(crate) const COMMON_PREFIXES: [(&str, &str); 8] = [
    ("dcterms", "http://purl.org/dc/terms/"),
    ("foaf", "http://xmlns.com/foaf/0.1/"),
    ("owl", "http://www.w3.org/2002/07/owl#"),
    ("rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
    ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
    ("schema", "https://schema.org/"),
    ("skos", "http://www.w3.org/2004/02/skos/core#"),
    ("xsd", "http://www.w3.org/2001/XMLSchema#"),
];

/// The IRI that `name` stands for: with angle brackets taken off, or with a declared or common prefix spelt out.
pub fn expand_iri(name: &str, prefixes: &Prefixes) -> String {
    let name = name.trim().trim_start_matches('<').trim_end_matches('>');
    let expanded = name.split_once(':').and_then(|(prefix, local)| {
        let common = || COMMON_PREFIXES.iter().find(|common| common.0 == prefix).map(|common| common.1);
        Some(format!("{}{local}", prefixes.get(prefix).map(String::as_str).or_else(common)?))
    });
    expanded.unwrap_or_else(|| name.to_owned())
}

/// A SPARQL query that has been checked for syntax. It is serialised as its text.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Query {
    algebra: spargebra::Query,
    /// The `BASE` and `PREFIX` declarations that it needs, and the rest as the user wrote it.
    prologue: String,
    body: String,
}

impl TryFrom<String> for Query {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text, &Prefixes::new())
    }
}

impl From<Query> for String {
    fn from(query: Query) -> Self {
        query.prologue + &query.body
    }
}

impl Query {
    /// Parses `text`. The usual prefixes (`rdf`, `rdfs`, `owl`, `xsd`, `skos`, `dcterms`, `foaf`, `schema`)
    /// and those in `prefixes` need no declaration.
    ///
    /// # Errors
    /// If the text is not SPARQL, or is too long or too deeply nested.
    pub fn parse(text: &str, prefixes: &Prefixes) -> Result<Self> {
        check_size(text)?;
        let (own_prologue, body) = split_prologue(text);
        let (mut parser, mut prologue) = (spargebra::SparqlParser::new(), String::new());
        for (name, namespace) in COMMON_PREFIXES.into_iter().chain(prefixes.iter().map(|(k, v)| (&**k, &**v))) {
            parser = parser
                .with_prefix(name, namespace)
                .map_err(|error| Error::Usage(format!("the prefix {name}: is not an IRI: {error}")))?;
            let mention = format!("{name}:");
            if body.contains(&mention) && !own_prologue.contains(&format!(" {mention}")) {
                prologue.push_str(&format!("PREFIX {mention} <{namespace}>\n"));
            }
        }
        let algebra = parser
            .parse_query(text)
            .map_err(|error| Error::Usage(format!("the query is not valid SPARQL: {error}")))?;
        Ok(Self { algebra, prologue: prologue + own_prologue, body: body.to_owned() })
    }

    /// Whether this is a SELECT query.
    pub fn is_select(&self) -> bool {
        matches!(self.algebra, spargebra::Query::Select { .. })
    }

    /// Whether this is a CONSTRUCT query.
    pub fn is_construct(&self) -> bool {
        matches!(self.algebra, spargebra::Query::Construct { .. })
    }

    pub(crate) fn algebra(&self) -> &spargebra::Query {
        &self.algebra
    }

    /// The declarations, and the rest of the text. Some servers fail on what the algebra would print in its place.
    pub(crate) fn text(&self) -> (&str, &str) {
        (&self.prologue, &self.body)
    }

    fn prepared(&self) -> PreparedSparqlQuery {
        SparqlEvaluator::new().for_query(self.algebra.clone())
    }
}

/// Refuses what would overflow the parser's stack, or take it seconds.
fn check_size(text: &str) -> Result<()> {
    // For each open bracket, how often the bytes within it are read.
    let (mut readings, mut work) = (vec![1], 0_usize);
    for (at, byte) in text.bytes().enumerate().take(MAX_QUERY_BYTES) {
        let current = readings[readings.len() - 1];
        if b"({[".contains(&byte) {
            let before = text[..at].trim_end().as_bytes();
            let is_called =
                |name: &&str| before[before.len().saturating_sub(name.len())..].eq_ignore_ascii_case(name.as_bytes());
            readings.push(if REREAD_FUNCTIONS.iter().any(is_called) { 2 * current } else { current });
        } else if b")}]".contains(&byte) && readings.len() > 1 {
            readings.pop();
        }
        work += current;
        if work > MAX_BYTES_READ {
            let functions = REREAD_FUNCTIONS.join(", ");
            return Err(Error::Usage(format!(
                "the query is past the limit of nesting for {functions}. Take it in steps, with BIND"
            )));
        }
        if readings.len() > MAX_QUERY_NESTING + 1 {
            return Err(Error::Usage(format!("the query is past the limit of {MAX_QUERY_NESTING} levels of nesting")));
        }
    }
    if text.len() > MAX_QUERY_BYTES {
        return Err(Error::Usage(format!("the query is past the limit of {MAX_QUERY_BYTES} bytes")));
    }
    Ok(())
}

/// Splits a query after its `BASE` and `PREFIX` declarations.
fn split_prologue(text: &str) -> (&str, &str) {
    let mut rest = text.trim_start();
    loop {
        let starts_with = |word: &str| rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        if !["#", "PREFIX", "BASE"].into_iter().any(starts_with) {
            return text.split_at(text.len() - rest.len());
        }
        let end = if rest.starts_with('#') { '\n' } else { '>' };
        rest = rest.split_once(end).map_or("", |(_, after)| after.trim_start());
    }
}

pub(crate) fn query_failed(error: impl std::fmt::Display) -> Error {
    Error::Input(format!("the query failed: {error}"))
}

impl Graph {
    /// Runs a SPARQL query with this graph as the default graph.
    ///
    /// # Errors
    /// If the engine cannot evaluate it, as with `SERVICE`.
    pub fn query(&self, query: &Query) -> Result<QueryResults<'_>> {
        query.prepared().on_queryable_dataset(Dataset(self)).execute().map_err(query_failed)
    }

    /// The IRIs in the first column of a SELECT query's answer.
    pub(crate) fn select(&self, query: &Query) -> Result<Vec<TermId>> {
        let QueryResults::Solutions(solutions) = self.query(query)? else {
            return Err(Error::Usage("entities are chosen with a SELECT query".into()));
        };
        let mut selected = Vec::new();
        for solution in solutions {
            if let Some(term @ Term::NamedNode(_)) = solution.map_err(query_failed)?.get(0) {
                selected.extend(self.find(term.as_ref()));
            }
        }
        Ok(selected)
    }

    /// The graph that a CONSTRUCT query builds from this one. With `keep`, this graph's triples are in it too.
    ///
    /// # Errors
    /// If the query is no CONSTRUCT or fails.
    pub fn construct(&self, query: &Query, keep: bool) -> Result<Graph> {
        let QueryResults::Graph(triples) = self.query(query)? else {
            return Err(Error::Usage("a graph is reshaped with a CONSTRUCT query".into()));
        };
        let kept = self.iter().filter(|_| keep).filter_map(|[s, p, o]| oxrdf::Triple::from_terms(s, p, o).ok());
        triples
            .map(|triple| triple.map_err(query_failed))
            .chain(kept.map(Ok))
            .collect::<Result<Graph>>()
            .map(|graph| graph.with_files(self.files().to_vec()))
    }
}

struct Dataset<'a>(&'a Graph);

#[derive(Clone, PartialEq, Eq, Hash)]
enum QueryTerm {
    Stored(TermId),
    /// Written in the query or computed by it.
    Other(Term),
}

impl<'a> QueryableDataset<'a> for Dataset<'a> {
    type InternalTerm = QueryTerm;
    type Error = Infallible;

    fn internal_quads_for_pattern(
        &self,
        subject: Option<&QueryTerm>,
        predicate: Option<&QueryTerm>,
        object: Option<&QueryTerm>,
        graph_name: Option<Option<&QueryTerm>>,
    ) -> impl Iterator<Item = Result<InternalQuad<QueryTerm>, Infallible>> + use<'a> {
        let graph = self.0;
        let terms = [subject, predicate, object];
        let possible = graph_name == Some(None) && !terms.iter().any(|term| matches!(term, Some(QueryTerm::Other(_))));
        let pattern = terms.map(|term| if let Some(&QueryTerm::Stored(id)) = term { Some(id) } else { None });
        let triples = match pattern {
            _ if !possible => &[],
            [Some(s), Some(p), Some(o)] => equal_range(equal_range(graph.about(s), 1, p), 2, o),
            [Some(s), Some(p), None] => equal_range(graph.about(s), 1, p),
            [Some(s), None, _] => graph.about(s),
            [None, Some(p), Some(o)] => equal_range(graph.with_object(o), 1, p),
            [None, None, Some(o)] => graph.with_object(o),
            [None, Some(p), None] => graph.with_predicate(p),
            [None, None, None] => graph.triples(),
        };
        triples.iter().filter(move |triple| pattern[2].is_none_or(|object| object == triple[2])).map(|triple| {
            let [subject, predicate, object] = triple.map(QueryTerm::Stored);
            Ok(InternalQuad { subject, predicate, object, graph_name: None })
        })
    }

    fn internalize_term(&self, term: Term) -> Result<QueryTerm, Infallible> {
        Ok(self.0.find(term.as_ref()).map_or(QueryTerm::Other(term), QueryTerm::Stored))
    }

    fn externalize_term(&self, term: QueryTerm) -> Result<Term, Infallible> {
        Ok(match term {
            QueryTerm::Stored(id) => self.0.term(id).into_owned(),
            QueryTerm::Other(term) => term,
        })
    }
}
