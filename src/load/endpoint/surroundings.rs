//! The neighbours of the chosen entities, within a budget. On a large endpoint two steps would lead to most of it.

use std::collections::BTreeSet;

use super::client::{Client, among};
use super::describe::{Describer, MAX_BATCH};
use crate::records::hints::{Hint, covered_by};
use crate::records::{Bond, MAX_DEPTH, Outline, Request};
use crate::store::iri;
use crate::{Result, Selection, grouped};

/// Where more triples point to an entity, as to a city, their subjects are left out.
const MAX_INCOMING: usize = 50;
/// Of a neighbour with more triples, such as a country, only the names and classes are fetched.
const MAX_OUTGOING: usize = 1000;
const NEIGHBOURS_PER_ENTITY: usize = 10;
const MIN_NEIGHBOURS: usize = 2000;
/// Each round goes one step further, or takes the neighbours that found no room while their number was unknown.
const MAX_ROUNDS: usize = 3 * MAX_DEPTH;
/// The parts of the chosen entities and of their neighbours have a budget of their own.
const PARTS_PER_ENTITY: usize = 200;
/// This many entities have their triples counted one by one in a query.
const COUNTED_PER_QUERY: usize = 50;

/// Those of `entities` that have more than `limit` triples of the `pattern`, in which `?e` is the entity.
/// Each count stops at its limit, so a hub costs no more than another entity.
fn hubs(client: &Client<'_>, entities: &BTreeSet<String>, pattern: &str, limit: usize) -> Result<BTreeSet<String>> {
    let mut hubs = BTreeSet::new();
    let valid: Vec<&String> = entities.iter().filter(|iri| iri::is_valid(iri)).collect();
    for batch in valid.chunks(COUNTED_PER_QUERY) {
        let counted = |(at, entity): (usize, &&String)| {
            format!(
                "{{ SELECT ({at} AS ?at) ?other WHERE {{ {} }} LIMIT {} }}",
                pattern.replace("?e", &format!("<{entity}>")),
                limit + 1
            )
        };
        let union = batch.iter().enumerate().map(counted).collect::<Vec<_>>().join(" UNION ");
        for row in client.select("?at", &union, &format!("GROUP BY ?at HAVING(COUNT(*) > {limit})"))? {
            hubs.extend(
                row.get("at").and_then(|at| batch.get(at.value().parse::<usize>().ok()?)).map(|&hub| hub.clone()),
            );
        }
    }
    Ok(hubs)
}

/// The subjects of the triples that point to these nodes, and how many of the nodes have too many such triples.
fn pointing_to(client: &Client<'_>, nodes: &BTreeSet<String>) -> Result<(BTreeSet<String>, usize)> {
    let incoming = "?other ?p ?e";
    let popular = hubs(client, nodes, incoming, MAX_INCOMING)?;
    let mut pointing = BTreeSet::new();
    for batch in Vec::from_iter(nodes.difference(&popular).filter(|iri| iri::is_valid(iri))).chunks(MAX_BATCH) {
        pointing.extend(client.list("?other", &format!("{} {incoming} .", among("?e", batch)))?);
    }
    Ok((pointing, popular.len()))
}

/// What the records of the chosen entities and of their neighbours still lack.
#[derive(Default)]
struct Frontier {
    /// The IRIs that the chosen entities' own records point to. They may be further parts.
    own: BTreeSet<String>,
    /// The same for their neighbours, whose names may lie on parts.
    of_neighbours: BTreeSet<String>,
    /// The chosen entities' parts to which further parts may point, as an event does to a work.
    parts: BTreeSet<String>,
}

impl Frontier {
    /// `outline` is that of what has been fetched so far.
    fn of(outline: &Outline, chosen: &BTreeSet<String>) -> Self {
        let (graph, mut frontier) = (&outline.graph, Self::default());
        let objects = |node: u32| {
            outline.statements[node].iter().map(|statement| statement.1).filter(|id| graph.iris().contains(id))
        };
        let is_chosen = Vec::from_iter((0..outline.nodes.len() as u32).map(|node| chosen.contains(outline.iri(node))));
        let mut is_neighbour = vec![false; is_chosen.len()];
        for node in 0..outline.nodes.len() as u32 {
            for other in objects(node).filter_map(|id| outline.node(id)) {
                is_neighbour[other as usize] |= is_chosen[node as usize];
                is_neighbour[node as usize] |= is_chosen[other as usize];
            }
        }
        for node in 0..outline.nodes.len() as u32 {
            let iris = objects(node).map(|id| graph.text(id).to_owned());
            if is_chosen[node as usize] {
                frontier.own.extend(iris);
                let parts = outline.parts.of_owner(outline.nodes[node as usize]).iter();
                frontier
                    .parts
                    .extend(parts.filter(|part| part.bond != Bond::Value).map(|part| graph.text(part.id).to_owned()));
            } else if is_neighbour[node as usize] {
                frontier.of_neighbours.extend(iris);
            }
        }
        frontier
    }
}

/// Fetches the records of the `chosen` entities and of their neighbours, and says what it left out.
///
/// Which nodes are parts shows only once they are fetched. So it goes step by step, and reads the graph anew after each.
pub(super) fn fetch(
    client: &Client<'_>,
    describer: &mut Describer<'_>,
    chosen: &BTreeSet<String>,
    selection: &Selection,
) -> Result<Vec<String>> {
    let is_a = selection.class_properties()[0];
    let selection = Selection {
        entities: Some(Vec::from_iter(chosen.iter().cloned())),
        type_property: selection.type_property.clone(),
        subclass_property: selection.subclass_property.clone(),
        ..Selection::default()
    };
    let names: Vec<String> =
        covered_by(Hint::Name).chain([is_a.to_owned()]).map(|property| format!("<{property}>")).collect();
    let only_names = format!("FILTER(?p IN ({}))", names.join(", "));
    let budget = MIN_NEIGHBOURS + NEIGHBOURS_PER_ENTITY * chosen.len();
    let (mut asked, mut pointing, mut neighbours) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::<String>::new());
    let (mut popular, mut large, mut undescribed) = (0, 0, BTreeSet::new());
    for _ in 0..MAX_ROUNDS {
        let graph = describer.builder.snapshot();
        let outline = Request::of(&graph, &selection).outline()?;
        let frontier = Frontier::of(&outline, chosen);
        let unasked =
            BTreeSet::from_iter(chosen.iter().chain(&frontier.parts).filter(|&iri| asked.insert(iri.clone())).cloned());
        let (more, too_many) = pointing_to(client, &unasked)?;
        pointing.extend(more);
        popular += too_many;

        let is_part = |iri: &&String| graph.find_iri(iri).is_some_and(|id| outline.is_part[id as usize]);
        let parts = neighbours.iter().filter(is_part).count().min(PARTS_PER_ENTITY * chosen.len());
        let room = (budget + parts).saturating_sub(neighbours.len());
        let mut next = BTreeSet::new();
        undescribed.clear();
        for neighbour in frontier.own.into_iter().chain(pointing.iter().cloned()).chain(frontier.of_neighbours) {
            if !describer.described.contains(&neighbour) && !next.contains(&neighbour) {
                if next.len() < room { &mut next } else { &mut undescribed }.insert(neighbour);
            }
        }
        if next.is_empty() {
            break;
        }
        let hubs = hubs(client, &next, "?e ?p ?other", MAX_OUTGOING)?;
        large += hubs.len();
        describer.describe(&hubs, &only_names)?;
        describer.describe(&next, "")?;
        neighbours.extend(next);
    }
    let left_out = [
        (popular, format!("what points to chosen entities with over {MAX_INCOMING} such triples")),
        (large, format!("all but the names and classes of neighbours with over {} triples", grouped(MAX_OUTGOING))),
        (undescribed.len(), format!("the triples of neighbours past the first {}", grouped(budget))),
    ];
    Ok(left_out
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("left out {what} (entities: {})", grouped(count)))
        .collect())
}
