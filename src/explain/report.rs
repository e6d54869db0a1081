//! One HTML file with what became of every entity, and why. `web/report.js` reads what is written here.

use std::collections::BTreeMap;
use std::io::{self, Write};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::answer::WORTH_SHOWING;
use super::overview::{End, Links, Overview};
use super::{Explanation, Status, page, shortened};
use crate::records::Role;
use crate::{Clustering, Link, LinkSet, Linking, Settings, Summary, grouped};

/// The page parses the evidence only for the block that is opened.
const PAIRS_PER_BLOCK: usize = 250;
/// Each graph lists this many of its entities with no link, and the report says why for this many in all.
const MAX_UNLINKED: usize = 200_000;
const MAX_NEAR_MISSES: usize = 20_000;
/// The records of this many pairs are shown side by side: of the most doubtful.
pub(crate) const MAX_CARDS: usize = 2000;
const MAX_NAME_CHARACTERS: usize = 300;

/// An entity that the report lists.
struct Listed {
    end: End,
    status: Status,
    /// For one with no link, its best candidate.
    nearest: Option<(End, f32)>,
}

struct ClassCounts<'a> {
    iri: Option<&'a str>,
    name: String,
    /// How many entities have each status.
    counts: [usize; 3],
}

struct ReportedPair {
    ends: [End; 2],
    confidence: f32,
    is_link: bool,
}

impl Explanation {
    /// As `reasonView` in `web/cards.js` reads it. Arrays, because field names would double a large report.
    pub(crate) fn compact(&self) -> Value {
        let points = self.points().into_iter().map(|(points, text, _)| json!([(points * 100.0).round() / 100.0, text]));
        json!([self.reason, self.verdict, Vec::from_iter(points)])
    }
}

impl Overview<'_> {
    /// Linked entities first, and then by how near they came.
    fn listed(&self, graph: usize, links: &Links) -> Vec<Listed> {
        let mut ends: Vec<End> =
            self.entities(graph).chain(links.all.iter().flat_map(|link| link.0).filter(|end| end.0 == graph)).collect();
        ends.sort_unstable();
        ends.dedup();
        ends.retain(|&end| self.runs.len() == 1 || self.find(graph, self.iri(end)) == Some(end));
        let list = |end: End| {
            let options = if links.has_partner(end) { Vec::new() } else { self.options(end) };
            let status = self.status(end, &options, links);
            let is_near = |&(other, probability): &(End, f32)| {
                status == Status::Possible
                    || f64::from(probability) >= WORTH_SHOWING
                    || self.pair([end, other]).is_some_and(|(linking, pair)| linking.names_agree(pair))
            };
            Listed { end, status, nearest: options.first().copied().filter(is_near) }
        };
        let mut listed: Vec<Listed> = ends.into_par_iter().map(list).collect();
        listed.sort_by_key(|entity| {
            (entity.status, std::cmp::Reverse(entity.nearest.map(|nearest| nearest.1.to_bits())))
        });
        listed
    }

    /// Its label, its IRI, its class, its status, its other names, and the number of the pair that it nearly was in.
    fn entity_row(&self, entity: &Listed, class: usize, near_miss: Option<usize>) -> Value {
        let (side, node) = (self.sides[entity.end.0], entity.end.1);
        let label = shortened(&side.title(node), MAX_NAME_CHARACTERS);
        let own = side.label_fact(node).map(|fact| fact.path);
        let names = side.texts(node).filter(|fact| side.role(fact.path) <= Role::Alias || Some(fact.path) == own);
        let mut names: Vec<String> = names
            .map(|fact| shortened(&side.written(fact), MAX_NAME_CHARACTERS))
            .filter(|name| *name != label)
            .collect();
        names.dedup();
        json!([label, side.iri(node), class, entity.status as u8, names, near_miss])
    }

    /// Why counts that a reader would expect to be equal are not.
    fn notes(&self, summary: &Summary, links: &Links) -> Vec<String> {
        let with_several = |end: &End| links.partners(*end).nth(1).is_some();
        let several: FxHashSet<End> = links
            .all
            .iter()
            .flat_map(|link| link.0)
            .filter(|end| !self.is_of_clusters() && with_several(end))
            .collect();
        let unread = self.runs[0].1.job.description.left_out();
        let notes = [
            (
                summary.seeds - summary.stray_seeds,
                "Links that a person, a seed or the data itself gave. They are left out of the estimate",
            ),
            (
                summary.stray_seeds,
                "Given links whose entities are not both in the inputs. They are written and counted, but not listed here",
            ),
            (
                summary.unbound.links.saturating_sub(summary.stray_seeds),
                "Given links that name rows which are gone. They are not written",
            ),
            (
                summary.links_of_parts,
                "Links between parts, which follow those of their owners. They are counted, but not listed",
            ),
            (summary.shared_iris, "IRIs that both inputs use. They need no link, and are in no count here"),
            (several.len(), "Entities with several links. So there are more links than linked entities"),
            (unread, "Entities of the larger input that no search found. They count as unlinked, but are not listed"),
        ];
        notes.iter().filter(|note| note.0 > 0).map(|(count, note)| format!("{note}: {}.", grouped(*count))).collect()
    }

    /// Each confidence in the output, with how many links have it. Those that were given have 1.
    fn written_confidences(&self, links: &Links, written: &LinkSet) -> Vec<(f64, usize)> {
        let mut counts: BTreeMap<u64, usize> = BTreeMap::new();
        let mut add =
            |confidence: f64, count: usize| *counts.entry(rounded_up(confidence).to_bits()).or_default() += count;
        if self.is_of_clusters() {
            links.all.iter().zip(&links.written_pairs).for_each(|(link, &pairs)| add(link.1.into(), pairs));
        } else {
            let known = &self.runs[0].1.known.links;
            let given: FxHashSet<_> =
                known.iter().flat_map(|link| [[&link.source, &link.target], [&link.target, &link.source]]).collect();
            for Link { source, target, confidence, .. } in &written.links {
                add(if given.contains(&[source, target]) { 1.0 } else { confidence.min(0.9999) }, 1);
            }
        }
        counts.into_iter().map(|(confidence, count)| (f64::from_bits(confidence), count)).collect()
    }

    /// For each source with a broader or a narrower term, which of the two it is, and what that term is called.
    fn placements<'a>(&self, written: &'a LinkSet) -> BTreeMap<&'a str, [String; 2]> {
        let kinds = [("broader", &written.broader), ("narrower", &written.narrower)];
        let all = kinds.into_iter().flat_map(|(kind, links)| links.iter().map(move |link| (kind, link)));
        all.map(|(kind, link)| (&*link.source, [kind.to_owned(), self.sides[1].label_of(&link.target)])).collect()
    }

    /// Those with the most links come first.
    fn class_counts(&self, graph: usize, listed: &[Listed]) -> Vec<ClassCounts<'_>> {
        let (side, mut counts) = (self.sides[graph], BTreeMap::new());
        for Listed { end: (_, node), status, .. } in listed {
            let class = counts.entry(side.kind_iri(side.kinds[*node as usize])).or_insert_with(|| (*node, [0; 3]));
            class.1[*status as usize] += 1;
        }
        let linking = self.runs[0].1;
        let whole = linking
            .job
            .description
            .whole()
            .filter(|_| linking.orientation.turn([0, 1])[1] == graph && side.selected.is_none());
        let mut classes = Vec::new();
        for (class, (member, mut counts)) in counts {
            let size = whole.and_then(|whole| whole.layout.class_sizes.get(class.unwrap_or_default()));
            counts[2] += size.map_or(0, |&size| (size as usize).saturating_sub(counts.iter().sum()));
            classes.push(ClassCounts {
                iri: class,
                name: side.class_words(member).unwrap_or_else(|| "(no class)".into()),
                counts,
            });
        }
        classes.sort_by_key(|class| std::cmp::Reverse(class.counts));
        classes
    }

    fn write_report(
        &self,
        mut summary: Summary,
        settings: &Settings,
        written: &LinkSet,
        inputs: &[String],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        summary.broader_and_narrower = written.broader.len() + written.narrower.len();
        // The same job gives the same file.
        (summary.seconds, summary.texts_embedded, summary.texts_cached) = Default::default();
        let links = self.links();
        let mut listed: Vec<Vec<Listed>> = (0..self.sides.len()).map(|graph| self.listed(graph, &links)).collect();
        let classes: Vec<_> =
            listed.iter().enumerate().map(|(graph, listed)| self.class_counts(graph, listed)).collect();
        listed.iter_mut().for_each(|listed| {
            listed.truncate(listed.partition_point(|entity| entity.status == Status::Match) + MAX_UNLINKED)
        });
        let places: FxHashMap<End, usize> =
            listed.iter().flat_map(|listed| listed.iter().enumerate().map(|(at, entity)| (entity.end, at))).collect();
        let pairs = reported_pairs(&links, &listed, &places);
        let numbers: FxHashMap<[End; 2], usize> =
            pairs.iter().enumerate().filter(|(_, pair)| !pair.is_link).map(|(at, pair)| (pair.ends, at)).collect();

        let mut weights: Vec<_> = self.runs.iter().flat_map(|run| run.1.weights()).collect();
        weights.sort_by_key(|weights| std::cmp::Reverse(weights.links));
        let graph = |(number, classes): (usize, &Vec<ClassCounts<'_>>)| {
            let name = inputs.get(number).cloned().unwrap_or_else(|| format!("graph {}", number + 1));
            json!({ "name": name, "classes": Vec::from_iter(classes.iter().map(|class| json!([class.name, class.counts]))) })
        };
        let about = json!({
            "graphs": Vec::from_iter(classes.iter().enumerate().map(graph)),
            "notes": self.notes(&summary, &links),
            "properties": self.runs.iter().filter(|run| self.sides.len() == 1 || run.0[0] != run.0[1] || run.0[0].len() > 1).flat_map(|run| run.1.properties_in_words()).collect::<Vec<_>>(),
            "summary": summary,
            "settings": settings.to_string(),
            "weights": weights,
            "block": PAIRS_PER_BLOCK,
            "min_confidence": settings.min_confidence,
            "confidences": self.written_confidences(&links, written),
            "placements": self.placements(written),
        });
        let entity_row = |entity: &Listed| {
            let side = self.sides[entity.end.0];
            let class = classes[entity.end.0]
                .iter()
                .position(|class| class.iri == side.kind_iri(side.kinds[entity.end.1 as usize]));
            let near_miss =
                entity.nearest.and_then(|(other, _)| numbers.get(&[entity.end.min(other), entity.end.max(other)]));
            self.entity_row(entity, class.unwrap_or(0), near_miss.copied())
        };
        let entities: Vec<Vec<Value>> =
            listed.iter().map(|listed| listed.par_iter().map(entity_row).collect()).collect();
        let pair_row = |pair: &ReportedPair| {
            let [a, b] = pair.ends.map(|end| (end.0, places[&end]));
            let is_given = self.pair(pair.ends).is_some_and(|(linking, pair)| linking.job.verdict(pair).is_some());
            json!([
                rounded_up(pair.confidence.into()),
                a.0,
                a.1,
                b.0,
                b.1,
                u8::from(pair.is_link) * (1 + u8::from(is_given))
            ])
        };
        let [head, tail] = page::frame("sameas report", &page::REPORT);
        write!(out, "{head}{}{}", page::data("report", &about), page::data("entities", &entities))?;
        out.write_all(page::data("pairs", &pairs.par_iter().map(pair_row).collect::<Vec<_>>()).as_bytes())?;
        for (block, pairs) in pairs.chunks(PAIRS_PER_BLOCK).enumerate() {
            let evidence = |pair: &ReportedPair| {
                let card = (block * PAIRS_PER_BLOCK < MAX_CARDS).then(|| self.card(pair.ends)).flatten();
                json!([
                    self.explain(pair.ends, pair.is_link.then_some(pair.confidence)).map(|found| found.compact()),
                    card
                ])
            };
            out.write_all(
                page::data(&format!("evidence-{block}"), &pairs.par_iter().map(evidence).collect::<Vec<_>>())
                    .as_bytes(),
            )?;
        }
        out.write_all(tail.as_bytes())
    }
}

/// To four digits, so that it stays above any cut-off that it was above. Only a certain link gets 1.
fn rounded_up(confidence: f64) -> f64 {
    if confidence == 1.0 { 1.0 } else { (confidence * 1e4).ceil().min(9999.0) / 1e4 }
}

/// The links and the near misses, most doubtful first.
fn reported_pairs(links: &Links, listed: &[Vec<Listed>], places: &FxHashMap<End, usize>) -> Vec<ReportedPair> {
    let near_miss = |entity: &Listed| {
        let (other, confidence) = entity.nearest.filter(|nearest| places.contains_key(&nearest.0))?;
        Some(ReportedPair { ends: [entity.end.min(other), entity.end.max(other)], confidence, is_link: false })
    };
    let mut seen = FxHashSet::default();
    let mut pairs: Vec<ReportedPair> =
        listed.iter().flatten().filter_map(near_miss).filter(|pair| seen.insert(pair.ends)).collect();
    pairs.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    pairs.truncate(MAX_NEAR_MISSES);
    pairs.extend(links.all.iter().map(|&(ends, confidence)| ReportedPair { ends, confidence, is_link: true }));
    // The least sure links and the nearest misses take turns, so that both get cards.
    pairs.sort_by_key(|pair| (pair.is_link, (pair.confidence - 0.5).abs().to_bits(), pair.ends));
    let misses = pairs.partition_point(|pair| !pair.is_link);
    let mut turns: Vec<(usize, ReportedPair)> =
        pairs.into_iter().enumerate().map(|(at, pair)| (if pair.is_link { at - misses } else { at }, pair)).collect();
    turns.sort_by_key(|turn| turn.0);
    turns.into_iter().map(|turn| turn.1).collect()
}

impl Linking {
    /// The source's and the target's property, and how far they agree in the links.
    pub(crate) fn properties_in_words(&self) -> Vec<Value> {
        let mut seen = FxHashSet::default();
        let in_words = |pair: &crate::pipeline::properties::PathPair| {
            let paths = self.orientation.turn(pair.paths);
            let [source, target] = [0, 1].map(|at| self.sides()[at].path_words(paths[at]));
            let is_echo = self.sides()[0].paths[paths[0] as usize].view == crate::records::View::Backward;
            (!is_echo && seen.insert([source.clone(), target.clone()])).then(|| json!([source, target, pair.agreement]))
        };
        self.path_pairs().iter().filter_map(in_words).take(50).collect()
    }

    /// Writes a self-contained page: what became of each entity, the links and the near misses with their reasons,
    /// and what was learnt.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_report(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write_report_of(&[], out)
    }

    /// Like [`Linking::write_report`], with the names of the `inputs`.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_report_of(&self, inputs: &[String], out: &mut dyn Write) -> io::Result<()> {
        self.write_report_on(&self.link_set(), inputs, out)
    }

    /// Like [`Linking::write_report_of`], for what was `written`, which may have broader and narrower terms too.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_report_on(&self, written: &LinkSet, inputs: &[String], out: &mut dyn Write) -> io::Result<()> {
        Overview::from(self).write_report(self.summary(), &self.settings, written, inputs, out)
    }
}

impl Clustering {
    /// Like [`Linking::write_report`], with each cluster and the links that hold it together.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_report(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write_report_of(&[], out)
    }

    /// Like [`Clustering::write_report`], with the names of the `inputs`.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_report_of(&self, inputs: &[String], out: &mut dyn Write) -> io::Result<()> {
        Overview::from(self).write_report(self.summary(), &self.settings, &LinkSet::default(), inputs, out)
    }
}
