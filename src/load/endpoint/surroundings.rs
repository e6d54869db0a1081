//! The neighbours of the chosen entities, within a budget. On a large endpoint two steps would lead to most of it.

use std::collections::BTreeSet;

use super::client::{Client, among};
use super::describe::{Describer, MAX_BATCH};
use crate::Result;
use crate::grouped;
use crate::index::hints::{Hint, covered_by};
use crate::store::iri;

/// Where more triples point to an entity, as to a city, their subjects are left out.
const MAX_INCOMING: usize = 50;
/// Of a neighbour with more triples, such as a country, only the names and classes are fetched.
const MAX_OUTGOING: usize = 1000;
const NEIGHBOURS_PER_ENTITY: usize = 10;
const MIN_NEIGHBOURS: usize = 2000;
const STEPS: usize = 2;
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

/// Fetches what points to the `chosen` entities and what they lead to, and says what it left out.
pub(super) fn fetch(
    client: &Client<'_>,
    describer: &mut Describer<'_>,
    chosen: &BTreeSet<String>,
    is_a: &str,
) -> Result<Vec<String>> {
    let incoming = "?other ?p ?e";
    let popular = hubs(client, chosen, incoming, MAX_INCOMING)?;
    let mut pointing = BTreeSet::new();
    for batch in Vec::from_iter(chosen.difference(&popular).filter(|iri| iri::is_valid(iri))).chunks(MAX_BATCH) {
        pointing.extend(client.list("?other", &format!("{} {incoming} .", among("?e", batch)))?);
    }
    let names: Vec<String> =
        covered_by(Hint::Name).chain([is_a.to_owned()]).map(|property| format!("<{property}>")).collect();
    let only_names = format!("FILTER(?p IN ({}))", names.join(", "));
    let budget = MIN_NEIGHBOURS + NEIGHBOURS_PER_ENTITY * chosen.len();
    let (mut room, mut large, mut undescribed) = (budget, 0, BTreeSet::new());
    for _ in 0..STEPS {
        let mentioned = std::mem::take(&mut describer.mentioned);
        let mut next = BTreeSet::new();
        for neighbour in mentioned.into_iter().chain(std::mem::take(&mut pointing)) {
            if !describer.described.contains(&neighbour) && !next.contains(&neighbour) {
                if next.len() < room { &mut next } else { &mut undescribed }.insert(neighbour);
            }
        }
        room -= next.len();
        let hubs = hubs(client, &next, "?e ?p ?other", MAX_OUTGOING)?;
        large += hubs.len();
        describer.describe(&hubs, &only_names)?;
        describer.describe(&next, "")?;
    }
    let left_out = [
        (popular.len(), format!("what points to chosen entities with over {MAX_INCOMING} such triples")),
        (large, format!("all but the names and classes of neighbours with over {} triples", grouped(MAX_OUTGOING))),
        (undescribed.len(), format!("the triples of neighbours past the first {}", grouped(budget))),
    ];
    Ok(left_out
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("left out {what} (entities: {})", grouped(count)))
        .collect())
}
