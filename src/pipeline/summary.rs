//! A run in figures, for a person or a program.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::{Linking, Orientation};
use crate::compare::Field;
use crate::compare::schema::Schema;
use crate::describe::{Description, Kind, Path, SIDES, View};
use crate::store::iri::local_name;

const MAX_PROPERTY_PAIRS: usize = 50;
const SHOWN_ROWS: usize = 12;

/// What a run read, learnt and found.
#[derive(Debug, Clone, Serialize)]
pub struct Summary {
    /// The source graph.
    pub source: SideSummary,
    /// The target graph.
    pub target: SideSummary,
    /// IRIs that both graphs use. They need no link.
    pub shared_iris: usize,
    /// The pairs that were weighed in the last round.
    pub candidates: usize,
    /// All links, with the seeds.
    pub links: usize,
    /// The links that were given, or that the graphs state.
    pub seeds: usize,
    /// The seeds whose entities are not both in the graphs.
    pub stray_seeds: usize,
    /// The mean confidence of the links that were found.
    pub estimated_precision: Option<f64>,
    /// How often the links were revised.
    pub rounds: usize,
    /// How many distinct texts the language model read.
    pub texts_embedded: usize,
    /// How many more had their vector in the cache.
    pub texts_cached: usize,
    /// Largest first.
    pub class_pairs: Vec<ClassPair>,
    /// Those that most links bear out come first.
    pub property_pairs: Vec<PropertyPair>,
    /// With no links, the first stage that came up empty.
    pub why_empty: Option<String>,
    /// The wall time of each stage.
    pub seconds: BTreeMap<String, f64>,
}

/// The size of one graph.
#[derive(Debug, Clone, Serialize)]
pub struct SideSummary {
    /// Distinct triples.
    pub triples: usize,
    /// The entities that could get a link.
    pub entities: usize,
    /// IRIs that break the standard. RDF output percent-encodes them.
    pub invalid_iris: usize,
}

/// The links between two classes.
#[derive(Debug, Clone, Serialize)]
pub struct ClassPair {
    /// The source's class, or `None` for entities with no class.
    pub source: Option<String>,
    /// The target's class.
    pub target: Option<String>,
    /// How many links there are.
    pub links: usize,
    /// `1:1`, `1:n`, `n:1` or `n:m`.
    pub cardinality: &'static str,
}

/// Two properties that say the same thing.
#[derive(Debug, Clone, Serialize)]
pub struct PropertyPair {
    /// The source's property path, by its last parts.
    pub source: String,
    /// The target's property path.
    pub target: String,
    /// The source's and the target's IRIs, where each path is one property.
    pub iris: Option<[String; 2]>,
    /// How far they agree, from 0 to 1, in the links that fill both.
    pub agreement: f32,
    /// The share of the links that fill both.
    pub coverage: f32,
}

impl Linking {
    /// The run in figures. It prints as a short report.
    pub fn summary(&self) -> Summary {
        let matcher = &self.matcher;
        let [source, target] = self.sides().map(|side| SideSummary {
            triples: side.graph.len(),
            entities: side.candidates().filter(|&node| side.is_selected(node)).count(),
            invalid_iris: side.graph.invalid_iris(),
        });
        let pairs = self.pairs();
        let found: Vec<f64> = pairs
            .iter()
            .filter(|(pair, _)| !matcher.given.verdicts.contains_key(pair))
            .map(|link| f64::from(link.1))
            .collect();
        let links = pairs.len() + self.strays.len();
        let mut summary = Summary {
            source,
            target,
            shared_iris: if matcher.description.is_reflexive { 0 } else { matcher.description.identical.len() },
            candidates: matcher.table.pairs.iter().filter(|&&pair| self.is_wanted(pair)).count(),
            links,
            seeds: links - found.len(),
            stray_seeds: self.strays.len(),
            estimated_precision: (!found.is_empty() && matcher.schema.is_some())
                .then(|| found.iter().sum::<f64>() / found.len() as f64),
            rounds: matcher.rounds,
            texts_embedded: self.texts.embedded,
            texts_cached: self.texts.cached,
            class_pairs: self.class_pairs(&pairs),
            property_pairs: matcher
                .schema
                .iter()
                .flat_map(|schema| property_pairs(&matcher.description, self.orientation, schema, &matcher.fields))
                .take(MAX_PROPERTY_PAIRS)
                .collect(),
            why_empty: None,
            seconds: self.seconds.clone(),
        };
        summary.why_empty = (links == 0).then(|| self.why_empty(&summary));
        summary
    }

    fn class_pairs(&self, links: &[([u32; 2], f32)]) -> Vec<ClassPair> {
        let mut by_kinds: BTreeMap<[Kind; 2], [Vec<u32>; 2]> = BTreeMap::new();
        for &(pair, _) in links {
            let ends = by_kinds.entry(self.orientation.turn(self.matcher.description.kinds(pair))).or_default();
            ends.iter_mut().zip(self.orientation.turn(pair)).for_each(|(nodes, node)| nodes.push(node));
        }
        let class_pair = |(kinds, ends): ([Kind; 2], [Vec<u32>; 2])| {
            let [source, target] = SIDES.map(|side| self.sides()[side].kind_iri(kinds[side]).map(str::to_owned));
            let links = ends[0].len();
            let [several_targets, several_sources] =
                ends.map(|nodes| std::collections::BTreeSet::from_iter(nodes).len() < links);
            ClassPair {
                source,
                target,
                links,
                cardinality: crate::evaluate::cardinality_name(several_sources, several_targets),
            }
        };
        let mut pairs: Vec<ClassPair> = by_kinds.into_iter().map(class_pair).collect();
        pairs.sort_by_key(|pair| std::cmp::Reverse(pair.links));
        pairs
    }

    fn why_empty(&self, summary: &Summary) -> String {
        let sides = [("source", &summary.source), ("target", &summary.target)];
        if let Some((name, _)) = sides.iter().find(|(_, side)| side.triples == 0) {
            return format!("load: the {name} has no triples");
        }
        if let Some((name, _)) = sides.iter().find(|(_, side)| side.entities == 0) {
            let cause = if summary.shared_iris > 0 {
                "its IRIs are in the other graph too, or none was chosen"
            } else {
                "none was chosen, or it has only blank nodes and vocabulary"
            };
            return format!("describe: the {name} has no entity to link: {cause}");
        }
        let wanted = self
            .matcher
            .table
            .pairs
            .iter()
            .zip(&self.matcher.decision.probabilities)
            .filter(|(pair, _)| self.is_wanted(**pair));
        match wanted.map(|(_, &probability)| probability).reduce(f32::max) {
            None if !self.settings.must_match.is_empty() => {
                "propose: no two entities share a word, a value or a neighbour and also pass --must-match".into()
            }
            None => {
                "propose: no two entities share a word, a value or a neighbour. Graphs with no text need --seeds".into()
            }
            Some(best) => format!(
                "decide: the best candidate has a confidence of {best:.2}, and a link needs over {}. `sameas explain` shows why",
                self.settings.min_confidence
            ),
        }
    }
}

/// Those that most links bear out come first.
pub(crate) fn property_pairs(
    description: &Description,
    orientation: Orientation,
    schema: &Schema,
    fields: &[Field],
) -> Vec<PropertyPair> {
    let sides = orientation.turn(description.sides.each_ref());
    let exact = schema.rates.iter().map(|(&paths, rate)| {
        (paths, (rate.agreed as f32 / rate.filled.max(1) as f32, (rate.filled as f32 / schema.links as f32).min(1.0)))
    });
    let mut learnt: BTreeMap<[u32; 2], (f32, f32)> = exact.filter(|(_, (agreement, _))| *agreement >= 0.3).collect();
    learnt.extend(fields.iter().map(|field| (field.paths, (field.likeness, field.coverage))));
    // Where two dates are paired, so are their years.
    let steps = |paths: [&Path; 2]| paths.map(|path| path.steps.clone());
    let of = |paths: [u32; 2]| SIDES.map(|side| &sides[side].paths[orientation.turn(paths)[side] as usize]);
    let by_value: Vec<_> = learnt
        .keys()
        .map(|&paths| of(paths))
        .filter(|paths| paths.iter().all(|path| path.view == View::Value))
        .map(steps)
        .collect();
    let is_dated = |paths: [&Path; 2]| by_value.contains(&steps(paths));
    let pairs = learnt.into_iter().filter_map(|(paths, (agreement, coverage))| {
        let paths = of(paths);
        let iri = |side: usize| match (&paths[side].steps[..], paths[side].view) {
            (&[step], View::Value | View::Forward) => Some(sides[side].graph.text(step).to_owned()),
            _ => None,
        };
        let [source, target] = SIDES.map(|side| paths[side].label(&sides[side].graph));
        // These only repeat a pair that is listed anyway.
        let is_echo = paths.iter().all(|path| path.view == View::Backward)
            || (paths.iter().any(|path| path.view == View::Year) && is_dated(paths))
            || paths.iter().all(|path| path.view == View::NeighbourName);
        (!is_echo).then(|| PropertyPair {
            source,
            target,
            iris: iri(0).zip(iri(1)).map(Into::into),
            agreement: agreement.min(1.0),
            coverage,
        })
    });
    let mut pairs: Vec<PropertyPair> = pairs.collect();
    pairs.sort_by(|a, b| (b.agreement * b.coverage).total_cmp(&(a.agreement * a.coverage)));
    pairs
}

/// 1234567 as 1,234,567.
pub(crate) fn grouped(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{:12}{:>12}{:>12}", "", "source", "target")?;
        writeln!(out, "{:12}{:>12}{:>12}", "triples", grouped(self.source.triples), grouped(self.target.triples))?;
        writeln!(out, "{:12}{:>12}{:>12}", "entities", grouped(self.source.entities), grouped(self.target.entities))?;
        writeln!(out, "{:12}{:>12}", "candidates", grouped(self.candidates))?;
        write!(out, "{:12}{:>12}", "links", grouped(self.links))?;
        self.estimated_precision
            .iter()
            .try_for_each(|precision| write!(out, "   estimated precision {:.1}%", precision * 100.0))?;
        writeln!(out)?;
        if !self.class_pairs.is_empty() {
            writeln!(out, "\nLinks by class")?;
        }
        for pair in self.class_pairs.iter().take(SHOWN_ROWS) {
            let [source, target] =
                [&pair.source, &pair.target].map(|class| class.as_deref().map_or("(no class)", local_name));
            writeln!(
                out,
                "{:>9}  {}  {} = {}",
                grouped(pair.links),
                pair.cardinality,
                source.escape_debug(),
                target.escape_debug()
            )?;
        }
        if !self.property_pairs.is_empty() {
            writeln!(out, "\nProperties that say the same, and how far they agree")?;
        }
        for pair in self.property_pairs.iter().take(SHOWN_ROWS) {
            writeln!(
                out,
                "{:>8.0}%  {} = {}",
                pair.agreement * 100.0,
                pair.source.escape_debug(),
                pair.target.escape_debug()
            )?;
        }
        writeln!(out)?;
        let notes = [
            (self.seeds, "Links that were given, or that the graphs state"),
            (self.stray_seeds, "Seeds kept although their entities are not both in the graphs"),
            (self.shared_iris, "IRIs in both graphs, which need no link"),
            (self.source.invalid_iris + self.target.invalid_iris, "Invalid IRIs, which RDF output percent-encodes"),
            (self.texts_cached, "Texts whose vectors were in the cache"),
        ];
        notes
            .into_iter()
            .filter(|note| note.0 > 0)
            .try_for_each(|(count, note)| writeln!(out, "{note}: {}", grouped(count)))?;
        writeln!(out, "Texts that the language model read: {}", grouped(self.texts_embedded))?;
        self.why_empty
            .iter()
            .try_for_each(|why| writeln!(out, "No links. The first stage that came up empty was {why}."))
    }
}
