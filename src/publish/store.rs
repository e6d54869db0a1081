//! One named graph of a triple store, by SPARQL Update or by the Graph Store Protocol.

use std::collections::HashSet;

use oxigraph::io::{RdfFormat, RdfParser};
use oxrdf::{TermRef, Triple};
use url::Url;

use super::patch::Patch;
use crate::http::{self, Failure, Fault, Request, Server};
use crate::load::endpoint;
use crate::{Error, Graph, Input, Result, Secret};

/// The last parts of the addresses at which Oxigraph, Fuseki, Virtuoso, RDF4J and GraphDB speak the Graph Store Protocol.
const GRAPH_STORE_PATHS: [&str; 5] = ["store", "data", "sparql-graph-crud", "sparql-graph-crud-auth", "service"];
const VIRTUOSO_GRAPH_STORE: &str = "sparql-graph-crud";
/// N-Triples is Turtle too, and more servers know it by this name.
const TURTLE: &str = "text/turtle";

/// How a store is written to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumIter, strum::EnumMessage, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Protocol {
    /// SPARQL Update. Only what has changed is sent
    Update,
    /// The Graph Store Protocol. To delete a link, the whole graph is put back without it
    GraphStore,
}

/// A named graph in a triple store.
#[derive(Debug, Clone)]
pub struct Store {
    url: Url,
    graph: String,
    protocol: Protocol,
    authorization: Option<Secret>,
}

impl Store {
    /// Without a `protocol`, the end of the address says which it is. `authorization` is the value of that header.
    ///
    /// # Errors
    /// If the address or the graph's name is invalid.
    pub fn new(address: &str, graph: &str, protocol: Option<Protocol>, authorization: Option<Secret>) -> Result<Self> {
        let mut url = http::parse_address(address)?;
        if !crate::store::iri::is_valid(graph) {
            return Err(Error::Usage(format!("the graph name {graph} is not an absolute IRI")));
        }
        let is_graph_store = GRAPH_STORE_PATHS.contains(&last_part(&url));
        let protocol = protocol.unwrap_or(if is_graph_store { Protocol::GraphStore } else { Protocol::Update });
        if protocol == Protocol::GraphStore {
            let others =
                Vec::from_iter(url.query_pairs().into_owned().filter(|(name, _)| name != "graph" && name != "default"));
            url.query_pairs_mut().clear().extend_pairs(others).append_pair("graph", graph);
        }
        Ok(Self { url, graph: graph.to_owned(), protocol, authorization })
    }

    /// Whether a location is the address of a store, and not that of a file.
    pub fn is_address(location: &str) -> bool {
        Input::new(location).is_endpoint()
    }

    /// The address, without its credentials and parameters.
    pub fn address(&self) -> String {
        http::public_address(self.url.as_str())
    }

    fn server(&self) -> Server {
        Server::new(self.url.clone(), self.authorization.clone())
    }

    /// Virtuoso cuts a graph short at its cap on rows, without a word. Putting that back would lose the rest.
    fn can_be_downloaded(&self) -> bool {
        self.protocol == Protocol::GraphStore && !last_part(&self.url).starts_with(VIRTUOSO_GRAPH_STORE)
    }

    /// Oxigraph, Fuseki and Virtuoso answer queries beside the address for writing, and RDF4J above it. Others do at the same one.
    fn query_address(&self) -> String {
        let mut url = self.url.clone();
        let parent = url.path().trim_end_matches('/').trim_end_matches(last_part(&self.url)).to_owned();
        match last_part(&self.url) {
            "update" => url.set_path(&format!("{parent}query")),
            "statements" => url.set_path(parent.trim_end_matches('/')),
            last if last.starts_with(VIRTUOSO_GRAPH_STORE) => {
                url.set_path(&format!("{parent}{}", last.replace(VIRTUOSO_GRAPH_STORE, "sparql")));
                url.set_query(None);
            }
            _ => {}
        }
        url.into()
    }

    /// All that the graph holds. One that does not exist is empty.
    ///
    /// # Errors
    /// If it cannot be read whole.
    pub fn read(&self) -> Result<Graph> {
        if self.can_be_downloaded() {
            return Ok(self.download()?.0.into_iter().collect());
        }
        let input = Input {
            graph: Some(self.graph.clone()),
            authorization: self.authorization.clone(),
            ..Input::new(self.query_address())
        };
        endpoint::fetch_or_empty(&input)
    }

    /// The graph's triples, and the tag of that version if the server gives one.
    fn download(&self) -> Result<(Vec<Triple>, Option<String>)> {
        if !self.can_be_downloaded() {
            let graph = self.read()?;
            let triple =
                |[subject, predicate, object]: [TermRef<'_>; 3]| Triple::from_terms(subject, predicate, object).ok();
            return Ok((graph.iter().filter_map(triple).collect(), None));
        }
        let server = self.server();
        let reply = match server.ask(&Request { method: "GET", accept: TURTLE, ..Request::default() }) {
            Err(Failure { fault: Fault::NotFound | Fault::WebPage, .. }) => return Ok(Default::default()),
            reply => reply?,
        };
        let quads = RdfParser::from_format(RdfFormat::Turtle).for_slice(&reply.body);
        let triples = quads.map(|quad| quad.map(Triple::from)).collect::<Result<_, _>>();
        let triples = triples.map_err(|error| server.error(format!("its graph is broken or cut off ({error})")))?;
        Ok((triples, reply.header("ETag").map(str::to_owned)))
    }

    /// Changes the graph. After a failure it still has all its earlier links.
    ///
    /// # Errors
    /// If the store refuses, or does not hold the change afterwards.
    pub fn apply(&self, patch: &Patch) -> Result<()> {
        if patch.is_empty() {
            return Ok(());
        }
        match self.protocol {
            Protocol::Update => self.update(patch),
            Protocol::GraphStore => self.upload(patch),
        }?;
        // Some servers answer that all is well, and have done nothing or only a part.
        let stored = self.read()?;
        let links = |triples: &[Triple]| {
            Vec::from_iter(
                triples
                    .iter()
                    .filter(|triple| triple.object.is_named_node())
                    .map(|link| super::patch::has(&stored, link)),
            )
        };
        if links(&patch.insertions).contains(&false) || links(&patch.deletions).contains(&true) {
            return Err(self.server().error("it took the update, but its graph does not show all of it"));
        }
        Ok(())
    }

    /// One request, which a store makes one transaction of. Only if it refuses that much are the operations sent one by one.
    fn update(&self, patch: &Patch) -> Result<()> {
        let (server, operations) = (self.server(), patch.operations());
        let send = |update: &str| {
            let body = url::form_urlencoded::Serializer::new(String::new()).append_pair("update", update).finish();
            let content_type = "application/x-www-form-urlencoded";
            server.ask(&Request { content_type, body: &body, can_shrink: true, ..Request::default() }).map(drop)
        };
        let outcome = match send(&operations.join(" ;\n")) {
            Err(Failure { fault: Fault::Rejected | Fault::TooLarge, .. }) if operations.len() > 1 => {
                operations.iter().try_for_each(|operation| send(operation))
            }
            outcome => outcome,
        };
        outcome.map_err(|failure| {
            // A part may have gone through. Taking back what was never done does no harm.
            let is_restored = patch.reversed().operations().iter().all(|operation| send(operation).is_ok());
            let state = if is_restored {
                "The graph is as it was"
            } else {
                "No earlier link was deleted before all the new ones were in"
            };
            Error::Remote(format!("{}. {state}", failure.error))
        })
    }

    fn upload(&self, patch: &Patch) -> Result<()> {
        let (method, kept, version) = if patch.deletions.is_empty() {
            ("POST", Vec::new(), None)
        } else {
            let ((mut triples, version), deleted) = (self.download()?, HashSet::<_>::from_iter(&patch.deletions));
            triples.retain(|triple| !deleted.contains(triple));
            ("PUT", triples, version)
        };
        let lines: String = kept.iter().chain(&patch.insertions).map(|triple| format!("{triple} .\n")).collect();
        let request = Request {
            method,
            content_type: TURTLE,
            body: &lines,
            if_match: version.as_deref(),
            can_shrink: true,
            ..Request::default()
        };
        self.server().ask(&request).map(drop).map_err(Error::from)
    }
}

fn last_part(url: &Url) -> &str {
    url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}
