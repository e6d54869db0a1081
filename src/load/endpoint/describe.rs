//! Fetches what an endpoint says about entities, with their blank nodes, in batches that adapt to what it can bear.

use std::collections::{BTreeMap, BTreeSet};

use oxrdf::Term;
use oxrdf::vocab::rdf;

use super::client::{Binding, Client, LASTING_LABEL, Row, among};
use crate::http::{Failure, Fault};
use crate::store::{Batch, GraphBuilder, iri};
use crate::{Error, Progress, Result};

pub(super) const MAX_BATCH: usize = 400;
/// A list counts as one level, however long it is.
const MAX_BLANK_DEPTH: usize = 16;
/// An entity with more triples than one answer holds is fetched in parts, by this many digits of a hash at most.
const MAX_HASH_DIGITS: usize = 4;
/// After this many timeouts in a row, the endpoint is taken to hang.
const MAX_TIMEOUTS: usize = 3;
/// The exact spelling of a number or a truth value.
const EXACT_TEXT: &str = "(IF(isLiteral(?o) && (isNumeric(?o) || DATATYPE(?o) = <http://www.w3.org/2001/XMLSchema#boolean>), STR(?o), \"\") AS ?text)";

pub(super) struct Describer<'a> {
    client: Client<'a>,
    progress: &'a dyn Progress,
    pub builder: GraphBuilder,
    pub described: BTreeSet<String>,
    /// How many triples about IRIs have come.
    pub triples: usize,
    lasting_blanks: BTreeSet<String>,
    batch_size: usize,
    /// How far the blank nodes of the last batch went, as a guess for the next.
    reach: Reach,
}

/// How far a query follows blank nodes.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Reach {
    depth: usize,
    has_lists: bool,
}

impl Reach {
    /// The reach that these rows call for.
    fn of(rows: &[Row]) -> Self {
        let mut steps: BTreeMap<&str, Vec<&Row>> = BTreeMap::new();
        let mut level = Vec::new();
        for row in rows.iter().filter(|row| is_passing_blank(&row["o"])) {
            if is_passing_blank(&row["s"]) { steps.entry(row["s"].value()).or_default() } else { &mut level }.push(row);
        }
        let mut reach = Self::default();
        while !level.is_empty() {
            reach.depth += 1;
            let mut next = Vec::new();
            while let Some(row) = level.pop() {
                for step in steps.remove(row["o"].value()).unwrap_or_default() {
                    let is_rest = step["p"].value() == rdf::REST.as_str();
                    reach.has_lists |= is_rest;
                    if is_rest { &mut level } else { &mut next }.push(step);
                }
            }
            level = next;
        }
        reach
    }

    /// The patterns for what the blank nodes below these entities say.
    fn patterns(self, entities: &[&String]) -> String {
        let mut patterns = String::new();
        for depth in 1..=self.depth {
            patterns.extend([" UNION { ", &among("?n0", entities)]);
            for at in 1..=depth {
                let (from, to) = (at - 1, if at == depth { "?s".to_owned() } else { format!("?n{at}") });
                patterns.push_str(&if self.has_lists {
                    format!(" ?n{from} ?p{at} ?head{at} . FILTER(isBlank(?head{at}) && ?p{at} != {0}) ?head{at} {0}* {to} . FILTER(isBlank({to}))", rdf::REST)
                } else {
                    format!(" ?n{from} ?p{at} {to} . FILTER(isBlank({to}))")
                });
            }
            patterns.push_str(" ?s ?p ?o }");
        }
        patterns
    }
}

/// A blank node whose label holds for one answer only, so that it must come in the same one as its owner.
fn is_passing_blank(binding: &Binding) -> bool {
    matches!(binding, Binding::Bnode { value } if !value.starts_with(LASTING_LABEL))
}

impl<'a> Describer<'a> {
    pub fn new(client: Client<'a>, progress: &'a dyn Progress) -> Self {
        Self {
            client,
            progress,
            builder: GraphBuilder::default(),
            described: BTreeSet::new(),
            triples: 0,
            lasting_blanks: BTreeSet::new(),
            batch_size: MAX_BATCH / 4,
            reach: Reach::default(),
        }
    }

    /// Fetches the triples of these entities that pass `filter`, which speaks of `?p` and `?o`.
    pub fn describe(&mut self, entities: &BTreeSet<String>, filter: &str) -> Result<()> {
        self.progress.begin("fetch", Some(entities.len() as u64));
        self.in_batches(entities, filter)?;
        while !self.lasting_blanks.is_empty() {
            let blanks = std::mem::take(&mut self.lasting_blanks);
            self.in_batches(&blanks, "")?;
        }
        Ok(())
    }

    fn in_batches(&mut self, nodes: &BTreeSet<String>, filter: &str) -> Result<()> {
        let mut wanted: Vec<&String> = nodes.iter().filter(|iri| self.described.insert((*iri).clone())).collect();
        wanted.sort_by_cached_key(|iri| !iri::is_valid(iri));
        let mut timeouts = 0;
        for mut rest in wanted.chunk_by(|a, b| iri::is_valid(a) == iri::is_valid(b)) {
            while !rest.is_empty() {
                let batch = &rest[..self.batch_size.min(rest.len())];
                let outcome = self.fetch(batch, filter, true);
                timeouts = if outcome.as_ref().is_err_and(|failure| failure.fault == Fault::Timeout) {
                    timeouts + 1
                } else {
                    0
                };
                match outcome {
                    Ok(()) => self.batch_size = (self.batch_size + self.batch_size / 16 + 1).min(MAX_BATCH),
                    Err(failure) if !failure.calls_for_less() || timeouts == MAX_TIMEOUTS => return Err(failure.error),
                    Err(_) if batch.len() > 1 => {
                        self.batch_size = batch.len().div_ceil(3);
                        continue;
                    }
                    Err(_) => {
                        self.fetch(batch, &format!("{filter} FILTER(isBlank(?o))"), true)?;
                        self.fetch_in_parts(batch, filter, "")?;
                    }
                }
                self.progress.advance(batch.len() as u64);
                rest = &rest[batch.len()..];
            }
        }
        Ok(())
    }

    fn fetch_in_parts(&mut self, entity: &[&String], filter: &str, hash: &str) -> Result<()> {
        for hash in (0..16).map(|digit| format!("{hash}{digit:x}")) {
            let part = format!("{filter} FILTER(!isBlank(?o) && STRSTARTS(MD5(COALESCE(STR(?o), \"\")), \"{hash}\"))");
            match self.fetch(entity, &part, false) {
                Err(Failure { fault: Fault::Overload, .. }) if hash.len() < MAX_HASH_DIGITS => {
                    self.fetch_in_parts(entity, filter, &hash)?
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn fetch(&mut self, entities: &[&String], filter: &str, with_blanks: bool) -> Result<(), Failure> {
        let client = self.client.shrinking(entities.len() > 1);
        let mut reach = if with_blanks && filter.is_empty() { self.reach } else { Reach::default() };
        let rows = loop {
            let pattern = format!("{{ {} ?s ?p ?o . {filter} }}{}", among("?s", entities), reach.patterns(entities));
            let count = client.count("?s ?p ?o", &pattern)?;
            let rows = if count == 0 {
                Vec::new()
            } else {
                client.select(&format!("DISTINCT ?s ?p ?o {EXACT_TEXT}"), &pattern, "")?
            };
            if rows.len() < count || rows.iter().any(|row| ["s", "p", "o"].iter().any(|name| !row.contains_key(*name)))
            {
                return Err(client.overload(format!("it counts {count} triples, and gives {}", rows.len())));
            }
            self.reach = Reach::of(&rows);
            let needed =
                Reach { depth: reach.depth.max(self.reach.depth), has_lists: reach.has_lists || self.reach.has_lists };
            if needed.depth > MAX_BLANK_DEPTH {
                let message = format!(
                    "the endpoint's blank nodes nest past the limit of {MAX_BLANK_DEPTH} levels. Link a dump instead"
                );
                return Err(Failure { fault: Fault::Other, error: Error::Remote(message) });
            }
            if std::mem::replace(&mut reach, needed) == needed {
                break rows;
            }
        };
        self.keep(&rows)
    }

    fn keep(&mut self, rows: &[Row]) -> Result<(), Failure> {
        let has_passing_blanks =
            rows.iter().any(|row| is_passing_blank(&row["o"]) || matches!(row["o"], Binding::Triple { .. }));
        let mut batch = Batch::new(if has_passing_blanks { self.builder.next_document() } else { 0 });
        for row in rows {
            let text = row.get("text").map(Binding::value);
            let [Some(subject), Some(predicate), Some(object)] =
                [row["s"].term(None), row["p"].term(None), row["o"].term(text)]
            else {
                return Err(self.client.overload("its answer has a broken triple term"));
            };
            if !(subject.is_named_node() || subject.is_blank_node()) || !predicate.is_named_node() {
                return Err(self.client.overload("its answer has a triple that RDF does not allow"));
            }
            batch.insert_terms([&subject, &predicate, &object].map(Term::as_ref));
            self.triples += usize::from(subject.is_named_node());
            if let Binding::Bnode { value } = &row["o"]
                && value.starts_with(LASTING_LABEL)
            {
                self.lasting_blanks.insert(value.clone());
            }
        }
        self.builder.append(batch);
        Ok(())
    }
}
