//! Asks an endpoint one SELECT query, and accepts only a whole answer.

use std::collections::BTreeMap;

use oxrdf::{BlankNode, Literal, NamedNode, Term};
use serde::Deserialize;

use crate::http::{self, Failure, Server};
use crate::{Input, Result};

/// A pasted address may carry a query of its own, and ask for HTML.
const DROPPED_PARAMETERS: [&str; 5] = ["query", "qtxt", "format", "output", "timeout"];

pub(super) type Row = BTreeMap<String, Binding>;

/// Read here, because Oxigraph's parser rejects Virtuoso's blank node labels and invalid IRIs.
#[derive(Deserialize)]
pub(super) struct Binding {
    #[serde(rename = "type")]
    kind: String,
    pub value: String,
    #[serde(rename = "xml:lang")]
    language: Option<String>,
    datatype: Option<String>,
}

impl Binding {
    pub fn is_blank(&self) -> bool {
        self.kind == "bnode"
    }

    pub fn is_iri(&self) -> bool {
        self.kind == "uri"
    }

    pub fn term(&self) -> Term {
        match (&self.language, &self.datatype) {
            _ if self.is_iri() => NamedNode::new_unchecked(&self.value).into(),
            _ if self.is_blank() => BlankNode::new_unchecked(&self.value).into(),
            (Some(language), _) if !language.is_empty() => {
                Literal::new_language_tagged_literal_unchecked(&self.value, language.to_lowercase()).into()
            }
            (_, Some(datatype)) => Literal::new_typed_literal(&self.value, NamedNode::new_unchecked(datatype)).into(),
            _ => Literal::new_simple_literal(&self.value).into(),
        }
    }
}

#[derive(Deserialize)]
struct Answer {
    results: Results,
}

#[derive(Deserialize)]
struct Results {
    bindings: Vec<Row>,
}

pub(super) struct Client {
    server: Server,
    /// The `FROM` clause.
    dataset: String,
}

impl Client {
    pub fn new(address: &str, input: &Input) -> Result<Self> {
        let mut url = http::parse_address(address)?;
        let kept: Vec<_> = url
            .query_pairs()
            .into_owned()
            .filter(|(name, value)| !value.is_empty() && !DROPPED_PARAMETERS.contains(&name.as_str()))
            .collect();
        url.set_query(None);
        url.set_fragment(None);
        if !kept.is_empty() {
            url.query_pairs_mut().extend_pairs(kept);
        }
        Ok(Self {
            server: Server::new(url, input.authorization.clone()),
            dataset: input.graph.iter().map(|name| format!("FROM <{name}>")).collect(),
        })
    }

    /// Asking for less may work.
    pub fn overload(&self, message: impl std::fmt::Display) -> Failure {
        Failure { is_overload: true, error: self.server.error(format!("{message}. A part of a graph is never linked")) }
    }

    /// A server may cut the rows short in silence, so the caller must hold them against [`Client::count`].
    pub fn select(&self, projection: &str, pattern: &str, modifiers: &str) -> Result<Vec<Row>, Failure> {
        let query = format!("SELECT {projection} {} WHERE {{ {pattern} }} {modifiers}", self.dataset);
        let form = url::form_urlencoded::Serializer::new(String::new()).append_pair("query", &query).finish();
        let reply = self.server.post("application/x-www-form-urlencoded", "application/sparql-results+json", &form)?;
        if reply.head.status == 206 || reply.header("X-SQL-State").is_some() {
            return Err(self.overload("it ran out of time and gave a partial answer"));
        }
        if reply.body.trim_ascii_start().starts_with(b"<") {
            let is_page = reply.header("Content-Type").is_some_and(|kind| kind.contains("html"))
                || !reply.body.starts_with(b"<?xml");
            let message = if is_page {
                "it answers with a web page. Give the endpoint's address, not that of its query form"
            } else {
                "it answers in XML, and JSON results are needed"
            };
            return Err(Failure { is_overload: false, error: self.server.error(message) });
        }
        let answer: Answer = serde_json::from_slice(&reply.body)
            .map_err(|error| self.overload(format!("its answer is broken or cut off ({error})")))?;
        Ok(answer.results.bindings)
    }

    /// How many distinct rows of these `variables` the pattern has.
    pub fn count(&self, variables: &str, pattern: &str) -> Result<usize, Failure> {
        let rows = self.select(
            "(COUNT(*) AS ?count)",
            &format!("{{ SELECT DISTINCT {variables} WHERE {{ {pattern} }} }}"),
            "",
        )?;
        rows.first()
            .and_then(|row| row.get("count")?.value.parse().ok())
            .ok_or_else(|| self.overload("it does not count its rows"))
    }
}
