//! The flags that say where a standing set of links is kept: in a file, or in a named graph of a store.

use clap::Args;
use sameas::{Error, Graph, Input, LinkSet, Protocol, Result, Store};

use super::reading::{Reading, authorization};

#[derive(Args, Debug, Clone, Default)]
#[command(next_help_heading = "Linkset")]
pub struct Linkset {
    /// The links of an earlier run, to update: a file, or a store's address. Only a person's decisions among them bind
    #[arg(long, value_name = "FILE|URL")]
    pub previous: Option<String>,
    /// The named graph of the links, in N-Quads, TriG or a store
    #[arg(long, value_name = "IRI")]
    pub graph: Option<String>,
    /// How the store is asked [default: graph-store if its address ends in store, data, service or sparql-graph-crud]
    #[arg(long, value_parser = super::wording::choice::<Protocol>())]
    protocol: Option<Protocol>,
}

impl Linkset {
    /// With what it lacks taken from the `other`.
    pub fn or(&self, other: &Self) -> Self {
        let (previous, graph) =
            (self.previous.clone().or(other.previous.clone()), self.graph.clone().or(other.graph.clone()));
        Self { previous, graph, protocol: self.protocol.or(other.protocol) }
    }

    pub fn graph(&self, reading: &Reading) -> Option<String> {
        self.graph.as_ref().map(|name| reading.expand(name))
    }

    /// Its credentials come from `SAMEAS_STORE_TOKEN` and the like.
    pub fn store(&self, address: &str, reading: &Reading) -> Result<Store> {
        let no_graph = || Error::Usage("the links in a store need a graph of their own. Name it with --graph".into());
        Store::new(address, &self.graph(reading).ok_or_else(no_graph)?, self.protocol, authorization("store"))
    }

    /// The earlier links. `predicate` is one more that states a link.
    pub fn read(&self, reading: &Reading, predicate: &str) -> Result<LinkSet> {
        match &self.previous {
            None => Ok(LinkSet::default()),
            Some(address) if Store::is_address(address) => {
                Ok(LinkSet::stated_in(&self.store(address, reading)?.read()?, predicate))
            }
            Some(file) => LinkSet::read_from(&Input { graph: self.graph(reading), ..reading.file(file) }),
        }
    }

    /// The triples that the earlier links are, for a patch to change. A table's rows are taken to be stated by `predicate`.
    pub fn published(&self, reading: &Reading, predicate: &str) -> Result<Graph> {
        let location = self.previous.as_deref().unwrap_or_default();
        if Store::is_address(location) {
            return self.store(location, reading)?.read();
        }
        let file = reading.file(location);
        match sameas::LinkFormat::of(&Input::path_of(location.trim_end_matches(".gz"))) {
            Ok(sameas::LinkFormat::NQuads | sameas::LinkFormat::TriG) => {
                Ok(Input { graph: self.graph(reading), ..file }.load()?.graph)
            }
            Ok(format) if format.is_rdf() => Ok(file.load()?.graph),
            _ => Ok(LinkSet::read_from(&file)?.to_triples(predicate)),
        }
    }
}
