//! Fetches entities with their blank nodes and neighbours from a SPARQL endpoint.
//!
//! Servers cut results short and fail on large offsets. So entities are listed by key and described in batches, and
//! every answer is held against a count.

mod client;

use std::collections::BTreeSet;

use oxrdf::LiteralRef;
use spargebra::algebra::GraphPattern;

use self::client::{Client, Row};
use super::Loaded;
use crate::http::Failure;
use crate::store::iri::{self, RDF_TYPE, SUBCLASS_OF};
use crate::store::{Batch, GraphBuilder};
use crate::{Error, Input, Progress, Result, Selection};

const PAGE_ROWS: usize = 10_000;
const MAX_BATCH: usize = 400;
/// Chosen entities come with what points to them, and with what these lead to in this many steps.
const NEIGHBOUR_HOPS: usize = 2;
const MAX_BLANK_DEPTH: usize = 32;
/// An entity with more triples than one answer holds is fetched in parts, by this many digits of a hash at most.
const MAX_HASH_DIGITS: usize = 4;

struct Fetcher<'a> {
    client: Client,
    progress: &'a dyn Progress,
    builder: GraphBuilder,
    described: BTreeSet<String>,
    /// The IRIs that the triples fetched so far point to.
    mentioned: BTreeSet<String>,
    batch_size: usize,
    blank_depth: usize,
}

pub(super) fn fetch(address: &str, input: &Input, selection: &Selection, progress: &dyn Progress) -> Result<Loaded> {
    let client = Client::new(address, input)?;
    let mut fetcher = Fetcher {
        client,
        progress,
        builder: GraphBuilder::default(),
        described: BTreeSet::new(),
        mentioned: BTreeSet::new(),
        batch_size: MAX_BATCH / 4,
        blank_depth: 1,
    };
    let chosen = fetcher.choose(selection)?;
    let mut next = match &chosen {
        Some(chosen) => chosen.clone(),
        None => fetcher.list("?s", "?s ?p ?o .")?,
    };
    for hop in 0..=if chosen.is_some() { NEIGHBOUR_HOPS } else { 0 } {
        fetcher.describe_all(&next)?;
        if hop == 0 && chosen.is_some() {
            for batch in Vec::from_iter(&next)
                .chunk_by(|a, b| iri::is_valid(a) == iri::is_valid(b))
                .flat_map(|run| run.chunks(MAX_BATCH))
            {
                let owners = fetcher.list("?s", &format!("{} ?s ?p ?e .", among("?e", batch)))?;
                fetcher.mentioned.extend(owners);
            }
        }
        next = std::mem::take(&mut fetcher.mentioned);
    }
    let selection = Selection { entities: chosen.map(Vec::from_iter), ..Selection::default() };
    Ok(Loaded { graph: fetcher.builder.finish(), skipped: Vec::new(), selection })
}

/// Binds `variable` to these IRIs. An invalid one cannot be written as an IRI, and goes in as text.
fn among(variable: &str, iris: &[&String]) -> String {
    if iris.iter().all(|iri| iri::is_valid(iri)) {
        return format!(
            "VALUES {variable} {{ <{}> }}",
            iris.iter().map(|iri| iri.as_str()).collect::<Vec<_>>().join("> <")
        );
    }
    let texts: Vec<String> = iris.iter().map(|iri| LiteralRef::new_simple_literal(iri).to_string()).collect();
    format!("FILTER(STR({variable}) IN ({}))", texts.join(", "))
}

impl Fetcher<'_> {
    /// The entities of the selection, or `None` for all.
    fn choose(&self, selection: &Selection) -> Result<Option<BTreeSet<String>>> {
        let mut choices: Vec<BTreeSet<String>> =
            selection.entities.iter().map(|iris| iris.iter().cloned().collect()).collect();
        if !selection.classes.is_empty() {
            let members: Result<Vec<_>> = selection.classes.iter().map(|class| self.members(class)).collect();
            choices.push(members?.into_iter().flatten().collect());
        }
        if let Some(spargebra::Query::Select { pattern, dataset, .. }) =
            selection.query.as_ref().map(crate::Query::algebra)
        {
            if dataset.is_some() {
                return Err(Error::Usage("a query for an endpoint cannot have FROM".into())
                    .avoided_by(crate::Remedy::NameGraph));
            }
            let mut first = None;
            GraphPattern::on_in_scope_variable(pattern, |variable| {
                _ = first.get_or_insert_with(|| variable.to_string())
            });
            let query = spargebra::Query::Select { pattern: pattern.clone(), dataset: None, base_iri: None };
            choices.push(self.list(&first.unwrap_or_else(|| "?s".into()), &format!("{{ {query} }}"))?);
        }
        Ok(choices.into_iter().reduce(|chosen, also| &chosen & &also))
    }

    /// The members of a class and of its subclasses. These are found level by level, as servers differ on `*` paths.
    fn members(&self, class: &str) -> Result<BTreeSet<String>> {
        let in_use = || self.list("?class", &format!("?s <{RDF_TYPE}> ?class ."));
        let mut level: BTreeSet<String> = if iri::is_valid(class) {
            [class.to_owned()].into()
        } else {
            in_use()?.into_iter().filter(|known| iri::local_name(known) == class).collect()
        };
        let (mut seen, mut members) = (level.clone(), BTreeSet::new());
        while !level.is_empty() {
            let mut next = BTreeSet::new();
            for batch in Vec::from_iter(&level).chunks(MAX_BATCH) {
                let of_class = |rest: &str| self.list("?s", &format!("{} {rest}", among("?class", batch)));
                members.extend(of_class(&format!("?s <{RDF_TYPE}> ?class ."))?);
                // As in a file, a declared subclass with no instances is a member itself.
                members.extend(of_class(&format!(
                    "?s <{SUBCLASS_OF}> ?class ; a ?meta . FILTER NOT EXISTS {{ ?instance a ?s }}"
                ))?);
                next.extend(
                    of_class(&format!("?s <{SUBCLASS_OF}> ?class ."))?
                        .into_iter()
                        .filter(|below| seen.insert(below.clone())),
                );
            }
            level = next;
        }
        if members.is_empty() {
            let classes: Vec<String> = in_use()?.into_iter().take(100).collect();
            return Err(Error::Input(format!(
                "the endpoint has no entity of the class {class}. Its classes include:\n  {}",
                classes.join("\n  ")
            )));
        }
        Ok(members)
    }

    /// Every IRI that `variable` takes. A short page is not the end: only the count says when that is reached.
    fn list(&self, variable: &str, pattern: &str) -> Result<BTreeSet<String>> {
        let pattern = format!("{pattern} FILTER(isIRI({variable}))");
        let count = self.client.count(variable, &pattern)?;
        let (mut iris, mut after) = (BTreeSet::new(), String::new());
        while iris.len() < count {
            let rows = self.client.select(
                &format!("DISTINCT {variable}"),
                &format!("{pattern} {after}"),
                &format!("ORDER BY STR({variable}) LIMIT {PAGE_ROWS}"),
            )?;
            let page: Vec<String> = rows.into_iter().filter_map(|row| Some(row.into_values().next()?.value)).collect();
            after = page
                .last()
                .map(|last| format!("FILTER(STR({variable}) > {})", LiteralRef::new_simple_literal(last)))
                .unwrap_or_default();
            let known = iris.len();
            iris.extend(page);
            if iris.len() == known {
                return Err(self.client.overload(format!("it counts {count} entities, and lists {known}")).into());
            }
        }
        Ok(iris)
    }

    fn describe_all(&mut self, iris: &BTreeSet<String>) -> Result<()> {
        let mut wanted: Vec<&String> = iris.iter().filter(|iri| self.described.insert((*iri).clone())).collect();
        wanted.sort_by_cached_key(|iri| iri::is_valid(iri));
        self.progress.begin("fetch", Some(wanted.len() as u64));
        let mut rest = &wanted[..];
        while !rest.is_empty() {
            let batch = &rest[..self.batch_size.min(rest.len())];
            match self.describe(batch, "", true) {
                Ok(()) => self.batch_size = (self.batch_size + self.batch_size / 16 + 1).min(MAX_BATCH),
                Err(Failure { is_overload: true, .. }) if batch.len() > 1 => {
                    self.batch_size = batch.len().div_ceil(3);
                    continue;
                }
                Err(Failure { is_overload: true, .. }) => {
                    self.describe(batch, "FILTER(isBlank(?o))", true)?;
                    self.describe_in_parts(batch, "")?;
                }
                Err(failure) => return Err(failure.error),
            }
            self.progress.advance(batch.len() as u64);
            rest = &rest[batch.len()..];
        }
        Ok(())
    }

    fn describe_in_parts(&mut self, entity: &[&String], hash: &str) -> Result<()> {
        for hash in (0..16).map(|digit| format!("{hash}{digit:x}")) {
            match self.describe(entity, &format!("FILTER(!isBlank(?o) && STRSTARTS(MD5(STR(?o)), \"{hash}\"))"), false)
            {
                Err(Failure { is_overload: true, .. }) if hash.len() < MAX_HASH_DIGITS => {
                    self.describe_in_parts(entity, &hash)?
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    /// A blank node's label holds for one answer only, so it comes in the same one as its owner.
    fn describe(&mut self, entities: &[&String], filter: &str, with_blanks: bool) -> Result<(), Failure> {
        let rows = loop {
            let mut pattern = format!("{{ {} ?s ?p ?o . {filter} }}", among("?s", entities));
            for depth in (1..=self.blank_depth).filter(|_| with_blanks) {
                let node = |at: usize| if at == depth { "?s".to_owned() } else { format!("?n{at}") };
                let steps: Vec<String> = (1..=depth)
                    .map(|at| format!("{} ?p{at} {1} . FILTER(isBlank({1}))", node(at - 1), node(at)))
                    .collect();
                pattern.extend([" UNION { ", &among("?n0", entities), " ", &steps.join(" "), " ?s ?p ?o }"]);
            }
            let count = self.client.count("?s ?p ?o", &pattern)?;
            let rows = if count == 0 { Vec::new() } else { self.client.select("DISTINCT ?s ?p ?o", &pattern, "")? };
            if rows.len() < count || rows.iter().any(|row| ["s", "p", "o"].iter().any(|name| !row.contains_key(*name)))
            {
                return Err(self.client.overload(format!("it counts {count} triples, and gives {}", rows.len())));
            }
            match blank_depth(&rows) {
                depth if depth <= self.blank_depth => break rows,
                _ if self.blank_depth < MAX_BLANK_DEPTH => self.blank_depth += 1 + self.blank_depth / 4,
                _ => {
                    return Err(Failure {
                        is_overload: false,
                        error: Error::Remote(format!(
                            "the endpoint's blank nodes nest past the limit of {MAX_BLANK_DEPTH} levels. Link a dump instead"
                        )),
                    });
                }
            }
        };
        let mut batch = Batch::new(self.builder.next_document());
        for row in &rows {
            batch.insert_terms(["s", "p", "o"].map(|name| row[name].term()).each_ref().map(oxrdf::Term::as_ref));
            self.mentioned.extend(row["o"].is_iri().then(|| row["o"].value.clone()));
        }
        self.builder.append(batch);
        Ok(())
    }
}

/// How many steps the furthest blank node is from an entity.
fn blank_depth(rows: &[Row]) -> usize {
    let mut reached: BTreeSet<&String> = BTreeSet::new();
    let deeper = |_: &usize| {
        let rows = rows.iter().filter(|row| row["o"].is_blank() && !reached.contains(&row["o"].value));
        let next: Vec<&String> = rows
            .filter(|row| row["s"].is_iri() || reached.contains(&row["s"].value))
            .map(|row| &row["o"].value)
            .collect();
        reached.extend(&next);
        !next.is_empty()
    };
    (0..).take_while(deeper).count()
}
