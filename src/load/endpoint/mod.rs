//! Fetches a graph, or chosen entities with their surroundings, from a SPARQL endpoint.
//!
//! Servers cut results short and fail on large offsets. So entities are listed by key and described in batches, and
//! every answer is held against a count.

mod choose;
mod client;
mod describe;
mod surroundings;

use self::client::Client;
use self::describe::Describer;
use super::input::LISTED_GRAPHS;
use super::{Loaded, Skipped};
use crate::http::public_address;
use crate::{Graph, Input, Progress, Result, Selection, grouped};

/// The whole graph of an endpoint, which may be empty or not exist.
pub(crate) fn fetch_or_empty(input: &Input) -> Result<Graph> {
    let server = client::server(&input.locations[0], input)?;
    if Client::new(&server, input.graph.as_ref()).select("?s", "?s ?p ?o", "LIMIT 1")?.is_empty() {
        return Ok(Graph::from_iter([]));
    }
    fetch(&input.locations[0], input, &Selection::default(), &crate::Silent).map(|loaded| loaded.graph)
}

pub(super) fn fetch(address: &str, input: &Input, selection: &Selection, progress: &dyn Progress) -> Result<Loaded> {
    let (server, name) = (client::server(address, input)?, public_address(address));
    let client = Client::new(&server, input.graph.as_ref());
    if client.select("?s", "?s ?p ?o", "LIMIT 1")?.is_empty() {
        let graphs = Client::new(&server, None).sample("GRAPH ?s { ?a ?b ?c }", LISTED_GRAPHS).unwrap_or_default();
        return Err(super::input::no_such_graph(&name, input.graph.as_ref(), graphs));
    }
    let mut describer = Describer::new(client.clone(), progress);
    let chosen = choose::entities(&client, selection)?;
    let left_out = match &chosen {
        Some(chosen) => {
            describer.describe(chosen, "")?;
            surroundings::fetch(&client, &mut describer, chosen, selection)?
        }
        None => fetch_all(&client, &mut describer)?,
    };
    Ok(Loaded {
        graph: describer.builder.finish(),
        skipped: left_out.into_iter().map(|reason| Skipped { file: name.clone(), line: 0, reason }).collect(),
        selection: Selection {
            entities: chosen.map(Vec::from_iter),
            classes: Vec::new(),
            query: None,
            ..selection.clone()
        },
    })
}

/// Says what it left out.
fn fetch_all(client: &Client<'_>, describer: &mut Describer<'_>) -> Result<Vec<String>> {
    let about_iris = || client.count("?s ?p ?o", "?s ?p ?o FILTER(isIRI(?s))");
    let before = about_iris()?;
    // A label holds for one answer, so a blank node can be asked for only through its owner.
    let ownerless = client.count("?s", "?s ?p ?o FILTER(isBlank(?s)) FILTER NOT EXISTS { ?owner ?q ?s }")?;
    describer.describe(&client.list("?s", "?s ?p ?o .")?, "")?;
    if before + ownerless == 0 || describer.triples != before || about_iris()? != before {
        return Err(client.changed().error);
    }
    Ok(Vec::from_iter(
        (ownerless > 0).then(|| format!("left out blank nodes that nothing points to: {}", grouped(ownerless))),
    ))
}
