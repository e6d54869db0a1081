//! A run in figures, for a person or a program.

use std::collections::BTreeMap;
use std::fmt;

use rayon::prelude::*;
use serde::Serialize;

use super::Linking;
use super::properties::{PropertyPair, property_pairs};
use crate::grouped;
use crate::records::scripts::distant_scripts;
use crate::records::unread::{UnreadField, unread_fields};
use crate::records::{Kind, PartClass, SIDES};
use crate::store::iri::local_name;

const MAX_PROPERTY_PAIRS: usize = 50;
const SHOWN_ROWS: usize = 12;
const SHOWN_PARTS: usize = 30;
/// The figures are those of `docs/results.md`.
const STRONGER_MODEL: &str = "The model sentence-transformers/LaBSE (1.9 GB) does better across scripts: \
    on Chinese against English it raised F1 from .90 to .94, in 2.4 times the time.";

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
    /// The links between parts, such as the creations of two works, which follow from those of their owners.
    pub links_of_parts: usize,
    /// The broader and narrower terms that were written beside the links.
    pub broader_and_narrower: usize,
    /// The links that were given, or that the graphs state.
    pub seeds: usize,
    /// The seeds that are among the links although their entities are not both in the graphs.
    pub stray_seeds: usize,
    /// The seeds and bans that did not bind as they were written.
    pub unbound: crate::Unbound,
    /// The links that were given up because they contradict the graphs' axioms: the source, the target and the contradiction.
    pub incoherent: Vec<[String; 3]>,
    /// The mean confidence of the links that were found.
    pub estimated_precision: Option<f64>,
    /// The precision that a person measured, if the seeds hold an audit.
    pub audit: Option<crate::Audit>,
    /// How often the links were revised.
    pub rounds: usize,
    /// How many distinct texts the language model read.
    pub texts_embedded: usize,
    /// How many more had their vector in the cache.
    pub texts_cached: usize,
    /// How many texts were read as the mean of their token vectors, without the model's layers.
    pub texts_as_token_vectors: usize,
    /// The scripts of the source's and the target's names, where they differ and the default model read them.
    pub distant_scripts: Option<[&'static str; 2]>,
    /// The fields of the source and of the target that look like dates or points, and are compared only as text.
    pub unread_fields: [Vec<UnreadField>; 2],
    /// Largest first.
    pub class_pairs: Vec<ClassPair>,
    /// Those that most links bear out come first.
    pub property_pairs: Vec<PropertyPair>,
    /// For `dedupe` and `cluster`. Their source and target are the first and the last graph.
    pub clusters: Option<super::ClusterSummary>,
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
    /// The nodes that were read as parts of entities, by class. Largest first.
    pub parts: Vec<PartClass>,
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

impl Linking {
    /// The run in figures. It prints as a short report.
    pub fn summary(&self) -> Summary {
        let job = &self.job;
        let mut sides = job.description.sides.each_ref().map(|side| SideSummary {
            triples: side.graph.len(),
            entities: side.candidates().filter(|&node| side.is_selected(node)).count(),
            invalid_iris: side.graph.invalid_iris(),
            parts: side.parts.classes(),
        });
        if let Some(index) = &self.index {
            let entities = self.chosen_in_index.unwrap_or(index.entities());
            sides[1] = SideSummary {
                triples: index.triples(),
                entities,
                invalid_iris: index.invalid_iris(),
                parts: index.parts(),
            };
        }
        let [source, target] = self.orientation.turn(sides);
        let pairs = self.fewest_pairs();
        let written = Vec::from_iter(pairs.iter().filter(|link| self.is_written(link.0)));
        let of_parts = self.links_of_parts(&pairs);
        let found = written.iter().filter(|(pair, _)| job.verdict(*pair).is_none()).map(|link| f64::from(link.1));
        let found = Vec::from_iter(found.chain(of_parts.iter().map(|link| link.confidence)));
        let links = written.len() + of_parts.len() + self.strays.len() + self.carried_over().len();
        let is_known = |iri: &String| self.sides().iter().any(|side| side.find_part(iri).is_some());
        let mut summary = Summary {
            source,
            target,
            shared_iris: job.description.shared_iris(),
            candidates: self.ranking.candidates.pairs.par_iter().filter(|&&pair| self.is_wanted(pair)).count(),
            links,
            seeds: links - found.len(),
            stray_seeds: self.strays.iter().filter(|link| !is_known(&link.source) || !is_known(&link.target)).count(),
            links_of_parts: of_parts.len(),
            broader_and_narrower: 0,
            unbound: self.unbound,
            incoherent: Vec::from_iter(self.incoherent.iter().map(|(&pair, contradiction)| {
                let link = self.link(pair, 0.0);
                [link.source, link.target, contradiction.clone()]
            })),
            estimated_precision: (!found.is_empty() && self.learner.is_some())
                .then(|| found.iter().sum::<f64>() / found.len() as f64),
            audit: crate::Audit::of(self.settings.seeds.audited.iter().map(|verdict| verdict.2)),
            rounds: self.learner.as_ref().map_or(0, |learner| learner.rounds),
            texts_embedded: self.texts.embedded,
            texts_cached: self.texts.cached,
            texts_as_token_vectors: self.texts.as_token_vectors,
            distant_scripts: distant_scripts(&job.description)
                .filter(|_| self.settings.model.is_default() && self.texts.embedded + self.texts.cached > 0)
                .map(|scripts| self.orientation.turn(scripts)),
            unread_fields: self
                .orientation
                .turn(job.description.sides.each_ref().map(|side| unread_fields(side, &job.description.lexicon))),
            class_pairs: self.class_pairs(&pairs),
            property_pairs: property_pairs(&job.description, self.orientation, self.path_pairs())
                .into_iter()
                .take(MAX_PROPERTY_PAIRS)
                .collect(),
            clusters: None,
            why_empty: None,
            seconds: self.seconds.clone(),
        };
        if job.description.is_one_graph() {
            summary.count_clusters(self.sides()[0].len(), &pairs, vec![summary.source.clone()], vec![pairs.len()]);
        }
        summary.why_empty = (links == 0).then(|| self.why_empty(&summary));
        summary
    }

    fn class_pairs(&self, links: &[([u32; 2], f32)]) -> Vec<ClassPair> {
        let mut by_kinds: BTreeMap<[Kind; 2], [Vec<u32>; 2]> = BTreeMap::new();
        for &(pair, _) in links {
            let ends = by_kinds.entry(self.orientation.turn(self.job.description.kinds(pair))).or_default();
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
                cardinality: crate::resolve::cardinality_name(several_sources, several_targets),
            }
        };
        let mut pairs: Vec<ClassPair> = by_kinds.into_iter().map(class_pair).collect();
        pairs.sort_by_key(|pair| std::cmp::Reverse(pair.links));
        pairs
    }

    fn why_empty(&self, summary: &Summary) -> String {
        let names = if summary.clusters.is_some() { ["graph"; 2] } else { ["source", "target"] };
        let sides = [(names[0], &summary.source), (names[1], &summary.target)];
        if let Some((name, _)) = sides.iter().find(|(_, side)| side.triples == 0) {
            return format!("load: the {name} has no triples");
        }
        if let Some((name, _)) = sides.iter().find(|(_, side)| side.entities == 0) {
            let is_shared = self.job.description.identical.iter().any(|pair| {
                let side = &self.job.description.sides[0];
                summary.shared_iris > 0 && side.is_described[pair[0] as usize]
            });
            let cause = if is_shared {
                "its IRIs are in the other graph too. For duplicates within one graph, dedupe it"
            } else {
                "none was chosen, or it has only vocabulary, and blank nodes with no name"
            };
            return format!("describe: the {name} has no entity to link: {cause}");
        }
        let wanted = self
            .ranking
            .candidates
            .pairs
            .iter()
            .zip(&self.ranking.resolution.probabilities)
            .filter(|(pair, _)| self.is_wanted(**pair));
        match wanted.map(|(_, &probability)| probability).reduce(f32::max) {
            None if !self.settings.must_match.is_empty() => {
                "propose: no two entities share a word, a value or a neighbour and also agree where they must match".into()
            }
            None => {
                "propose: no two entities share a word, a value or a neighbour. Graphs with no text need known links as seeds".into()
            }
            Some(best) => format!(
                "decide: the best candidate has a confidence of {:.4}, and a link needs over {}. Explaining that pair shows why",
                (f64::from(best) * 1e4).floor() / 1e4,
                self.settings.min_confidence
            ),
        }
    }
}

impl Summary {
    /// The classes that each graph's parts have.
    fn write_parts(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let graphs: Vec<(String, &SideSummary)> = match &self.clusters {
            None => vec![("the source".into(), &self.source), ("the target".into(), &self.target)],
            Some(clusters) => (1..).map(|number| format!("graph {number}")).zip(&clusters.graphs).collect(),
        };
        for (name, graph) in graphs.into_iter().filter(|(_, graph)| !graph.parts.is_empty()) {
            writeln!(out, "\nRead as parts of other things in {name}")?;
            for class in graph.parts.iter().take(SHOWN_PARTS) {
                writeln!(out, "{:>9}  {}", grouped(class.nodes), local_name(&class.iri).escape_debug())?;
            }
            if let Some(more @ 1..) = graph.parts.len().checked_sub(SHOWN_PARTS) {
                writeln!(out, "{:>9}  and {more} smaller classes", "")?;
            }
        }
        Ok(())
    }

    /// A column for each graph, in blocks that fit a terminal.
    fn write_graphs(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const COLUMNS: usize = 7;
        let graphs = self
            .clusters
            .as_ref()
            .map_or(vec![&self.source, &self.target], |clusters| clusters.graphs.iter().collect());
        let mut rows: Vec<(&str, Vec<String>)> = match &self.clusters {
            None => vec![("", vec!["source".into(), "target".into()])],
            Some(_) if graphs.len() > 1 => vec![("graph", (1..=graphs.len()).map(grouped).collect())],
            Some(_) => Vec::new(),
        };
        rows.push(("triples", graphs.iter().map(|graph| grouped(graph.triples)).collect()));
        rows.push(("entities", graphs.iter().map(|graph| grouped(graph.entities)).collect()));
        let duplicates = |clusters: &ClusterSummary| clusters.duplicates.iter().copied().map(grouped).collect();
        rows.extend(self.clusters.iter().map(|clusters| ("duplicates", duplicates(clusters))));
        for first in (0..graphs.len()).step_by(COLUMNS) {
            for (name, cells) in &rows {
                let cells = cells.iter().skip(first).take(COLUMNS).map(|cell| format!("{cell:>12}"));
                writeln!(out, "{name:12}{}", String::from_iter(cells))?;
            }
            if graphs.len() > COLUMNS {
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_graphs(out)?;
        writeln!(out, "{:12}{:>12}", "candidates", grouped(self.candidates))?;
        if let Some(clusters) = &self.clusters {
            let [count, members, largest] = [clusters.count, clusters.members, clusters.largest].map(grouped);
            writeln!(out, "{:12}{count:>12}   with {members} members, and {largest} in the largest", "clusters")?;
        }
        write!(out, "{:12}{:>12}", "links", grouped(self.links))?;
        self.estimated_precision
            .iter()
            .try_for_each(|precision| write!(out, "   estimated precision {:.1}%", precision * 100.0))?;
        writeln!(out)?;
        self.audit.iter().try_for_each(|audit| writeln!(out, "{audit}."))?;
        let class_pairs = if self.clusters.is_some() { &[] } else { &self.class_pairs[..] };
        if !class_pairs.is_empty() {
            writeln!(out, "\nLinks by class")?;
        }
        for pair in class_pairs.iter().take(SHOWN_ROWS) {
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
        self.write_parts(out)?;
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
        let invalid_iris = match &self.clusters {
            Some(clusters) => clusters.graphs.iter().map(|graph| graph.invalid_iris).sum(),
            None => self.source.invalid_iris + self.target.invalid_iris,
        };
        let notes = [
            (self.links_of_parts, "Links between parts, which follow from those of their owners"),
            (self.broader_and_narrower, "Broader and narrower terms, which are written beside the links"),
            (self.seeds, "Links that were given, or that the graphs state"),
            (self.stray_seeds, "Seeds kept although their entities are not both in the graphs"),
            (self.shared_iris, "IRIs in both graphs, which need no link"),
            (invalid_iris, "Invalid IRIs, which RDF output percent-encodes"),
            (self.texts_as_token_vectors, "Texts that were read as token vectors"),
            (self.texts_cached, "Texts whose vectors were in the cache"),
        ];
        notes
            .into_iter()
            .filter(|note| note.0 > 0)
            .try_for_each(|(count, note)| writeln!(out, "{note}: {}", grouped(count)))?;
        write!(out, "{}", self.unbound)?;
        if !self.incoherent.is_empty() {
            writeln!(out, "Links given up, as they would contradict the axioms: {}", grouped(self.incoherent.len()))?;
        }
        for [source, target, contradiction] in self.incoherent.iter().take(SHOWN_ROWS) {
            writeln!(out, "  {} = {}: {contradiction}", local_name(source), local_name(target))?;
        }
        for (graph, fields) in ["source", "target"].into_iter().zip(&self.unread_fields) {
            for UnreadField { field, looks_like, example } in fields {
                writeln!(
                    out,
                    "The {graph}'s {field} looks like {looks_like}, but {example:?} could not be read. It is compared as text."
                )?;
            }
        }
        writeln!(out, "Texts that the language model read: {}", grouped(self.texts_embedded))?;
        if let Some([source, target]) = self.distant_scripts {
            writeln!(out, "The names are in two scripts, {source} and {target}. {STRONGER_MODEL}")?;
        }
        self.why_empty
            .iter()
            .try_for_each(|why| writeln!(out, "No links. The first stage that came up empty was {why}."))
    }
}

/// What only `dedupe` and `cluster` have to say.
#[derive(Debug, Clone, Serialize)]
pub struct ClusterSummary {
    /// Each graph.
    pub graphs: Vec<SideSummary>,
    /// For each graph, how many of its entities repeat another of its own.
    pub duplicates: Vec<usize>,
    /// How many clusters have two or more members.
    pub count: usize,
    /// How many members those have.
    pub members: usize,
    /// How many the largest has.
    pub largest: usize,
}
