//! Asks an endpoint SELECT queries, and accepts only whole answers.

use std::collections::{BTreeMap, BTreeSet};

use oxrdf::vocab::xsd;
use oxrdf::{BaseDirection, BlankNode, Literal, LiteralRef, NamedNode, Term, Triple};
use serde::Deserialize;

use crate::http::{self, Failure, Fault, Request, Server};
use crate::store::iri;
use crate::{Input, Result};

/// A pasted address may carry a query of its own, and ask for HTML.
const DROPPED_PARAMETERS: [&str; 5] = ["query", "qtxt", "format", "output", "timeout"];
const PAGE_ROWS: usize = 10_000;
/// Virtuoso's labels for blank nodes last, and can be asked for like IRIs. Long chains of patterns would crash it.
pub(super) const LASTING_LABEL: &str = "nodeID://";

pub(super) type Row = BTreeMap<String, Binding>;

/// Read here, because Oxigraph's parser rejects Virtuoso's blank node labels and invalid IRIs.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(super) enum Binding {
    Uri {
        value: String,
    },
    Bnode {
        value: String,
    },
    #[serde(alias = "typed-literal")]
    Literal {
        value: String,
        #[serde(rename = "xml:lang")]
        language: Option<String>,
        #[serde(rename = "its:dir")]
        direction: Option<String>,
        datatype: Option<String>,
    },
    Triple {
        value: Row,
    },
}

impl Binding {
    /// An IRI, a label or a lexical form. It is empty for a triple term.
    pub fn value(&self) -> &str {
        match self {
            Self::Uri { value } | Self::Bnode { value } | Self::Literal { value, .. } => value,
            Self::Triple { .. } => "",
        }
    }

    /// `text` is the server's `STR` of it, which has all the digits that Virtuoso rounds away in a number.
    /// `None` for a malformed triple term.
    pub fn term(&self, text: Option<&str>) -> Option<Term> {
        Some(match self {
            Self::Uri { value } => NamedNode::new_unchecked(value).into(),
            Self::Bnode { value } => BlankNode::new_unchecked(value).into(),
            Self::Triple { value } => {
                let [subject, predicate, object] =
                    ["subject", "predicate", "object"].map(|part| value.get(part)?.term(None));
                Triple::from_terms(subject?, predicate?, object?).ok()?.into()
            }
            Self::Literal { value, language: Some(language), direction, .. } if !language.is_empty() => {
                let language = language.to_lowercase();
                match direction
                    .as_deref()
                    .map(|direction| if direction == "rtl" { BaseDirection::Rtl } else { BaseDirection::Ltr })
                {
                    Some(direction) => {
                        Literal::new_directional_language_tagged_literal_unchecked(value, language, direction)
                    }
                    None => Literal::new_language_tagged_literal_unchecked(value, language),
                }
                .into()
            }
            Self::Literal { value, datatype: Some(datatype), .. } => {
                let value = match text.filter(|text| !text.is_empty() && text != value) {
                    Some(text) if datatype == xsd::FLOAT.as_str() => {
                        text.parse::<f32>().map_or(text.into(), |number| number.to_string())
                    }
                    Some(text) => text.into(),
                    None => value.clone(),
                };
                Literal::new_typed_literal(value, NamedNode::new_unchecked(datatype)).into()
            }
            Self::Literal { value, .. } => Literal::new_simple_literal(value).into(),
        })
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

#[derive(Clone)]
pub(super) struct Client<'a> {
    server: &'a Server,
    /// The `FROM` clause.
    dataset: String,
    /// `BASE` and `PREFIX` declarations.
    prologue: &'a str,
    can_shrink: bool,
}

pub(super) fn server(address: &str, input: &Input) -> Result<Server> {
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
    Ok(Server::new(url, input.authorization.clone()))
}

/// Binds `variable` to these IRIs. An invalid one cannot be written as an IRI, and goes in as text.
pub(super) fn among(variable: &str, iris: &[&String]) -> String {
    if iris.iter().all(|iri| iri::is_valid(iri)) {
        let mut iris: Vec<&str> = iris.iter().map(|iri| iri.as_str()).collect();
        // Virtuoso finds nothing for one blank node alone.
        if matches!(iris[..], [only] if only.starts_with(LASTING_LABEL)) {
            iris.push(iris[0]);
        }
        return format!("VALUES {variable} {{ <{}> }}", iris.join("> <"));
    }
    let texts: Vec<String> = iris.iter().map(|iri| LiteralRef::new_simple_literal(iri).to_string()).collect();
    format!("FILTER(STR({variable}) IN ({}))", texts.join(", "))
}

impl<'a> Client<'a> {
    pub fn new(server: &'a Server, graph: Option<&String>) -> Self {
        Self {
            server,
            dataset: graph.iter().map(|name| format!("FROM <{name}>")).collect(),
            prologue: "",
            can_shrink: false,
        }
    }

    pub fn with_prologue(&self, prologue: &'a str) -> Self {
        Self { prologue, ..self.clone() }
    }

    /// For queries whose caller asks for less if they overload the server.
    pub fn shrinking(&self, can_shrink: bool) -> Self {
        Self { can_shrink, ..self.clone() }
    }

    /// Asking for less may work.
    pub fn overload(&self, message: impl std::fmt::Display) -> Failure {
        self.server.failure(Fault::Overload, format!("{message}. A part of a graph is never linked"))
    }

    fn web_page(&self) -> Failure {
        let likely =
            self.server.url().join("/sparql").map(|url| http::public_address(url.as_str())).unwrap_or_default();
        let message = format!(
            "it answers with a web page. Give the endpoint's address, such as {likely}, not that of its query form"
        );
        self.server.failure(Fault::WebPage, message)
    }

    /// A server may cut the rows short in silence, so the caller must hold them against [`Client::count`].
    pub fn select(&self, projection: &str, pattern: &str, modifiers: &str) -> Result<Vec<Row>, Failure> {
        let query = format!("{}SELECT {projection} {} WHERE {{ {pattern} }} {modifiers}", self.prologue, self.dataset);
        let request = Request {
            content_type: "application/x-www-form-urlencoded",
            accept: "application/sparql-results+json",
            body: &url::form_urlencoded::Serializer::new(String::new()).append_pair("query", &query).finish(),
            can_shrink: self.can_shrink,
            ..Request::default()
        };
        let reply = self.server.ask(&request);
        let reply = reply.map_err(|failure| if failure.fault == Fault::WebPage { self.web_page() } else { failure })?;
        if reply.head.status == 206 || reply.header("X-SQL-State").is_some() {
            return Err(self.overload("it ran out of time and gave a partial answer"));
        }
        if reply.body.trim_ascii_start().starts_with(b"<") {
            let is_page = reply.header("Content-Type").is_some_and(|kind| kind.contains("html"))
                || !reply.body.starts_with(b"<?xml");
            return Err(if is_page {
                self.web_page()
            } else {
                self.server.failure(Fault::Other, "it answers in XML, and JSON results are needed")
            });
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
            .and_then(|row| row.get("count")?.value().parse().ok())
            .ok_or_else(|| self.overload("it does not count its rows"))
    }

    /// Some of the IRIs that `?s` takes, for a message or a guess. There may be more.
    pub fn sample(&self, pattern: &str, limit: usize) -> Result<BTreeSet<String>, Failure> {
        let rows = self.select("DISTINCT ?s", pattern, &format!("LIMIT {limit}"))?;
        Ok(rows.iter().filter_map(|row| row.get("s")).map(|iri| iri.value().to_owned()).collect())
    }

    /// Every IRI that `variable` takes. A short page is not the end: only the count says when that is reached.
    pub fn list(&self, variable: &str, pattern: &str) -> Result<BTreeSet<String>, Failure> {
        let pattern = format!("{pattern} FILTER(isIRI({variable}))");
        let count = self.count(variable, &pattern)?;
        // In ASCII, because Virtuoso sorts other letters in one way and compares them in another.
        let key = format!("ENCODE_FOR_URI(STR({variable}))");
        let (mut iris, mut after, mut pages) = (BTreeSet::new(), String::new(), 0);
        while iris.len() < count {
            let projection = format!("DISTINCT {variable} ({key} AS ?sameasKey)");
            let rows =
                self.select(&projection, &format!("{pattern} {after}"), &format!("ORDER BY {key} LIMIT {PAGE_ROWS}"))?;
            let last = rows.last().and_then(|row| row.get("sameasKey")).map_or("", Binding::value);
            after = format!("FILTER({key} > {})", LiteralRef::new_simple_literal(last));
            let known = iris.len();
            iris.extend(rows.iter().filter_map(|row| Some(row.get(&variable[1..])?.value().to_owned())));
            if iris.len() == known {
                return Err(self.overload(format!("it counts {count} entities, and lists {known}")));
            }
            pages += 1;
        }
        // New entities may have filled the pages in place of the last ones.
        if pages > 0 && (iris.len() != count || self.count(variable, &pattern)? != count) {
            return Err(self.changed());
        }
        Ok(iris)
    }

    pub fn changed(&self) -> Failure {
        self.server.failure(
            Fault::Other,
            "its data changed while it was read. A part of a graph is never linked, so try again later",
        )
    }
}
