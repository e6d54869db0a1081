//! How two graphs differ in size, vocabulary and shape, and how hard their reference is.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::scores::{Reference, share};
use crate::compare::meaning::verbalise;
use crate::compare::spelling::edit_similarity;
use crate::embed::Encoder;
use crate::explain::page;
use crate::records::{SIDES, Side};
use crate::store::iri::{self, local_name};
use crate::value::text;
use crate::vectors::{Embedder, dot};
use crate::{Graph, Link, LinkSet, Progress, Result, Settings, grouped};

/// The similarity of linked entities is measured on at most this many links.
const SAMPLE: usize = 2000;
const SHOWN_ROWS: usize = 10;
/// The page lists this many entities of a class that have a partner, and as many that have none.
const MAX_LISTED: usize = 200_000;

/// Two graphs in figures. It prints as a short report.
#[derive(Debug, Clone, Serialize)]
pub struct Profile {
    /// The names of the source and the target, for the page. The caller sets them.
    pub inputs: Vec<String>,
    /// The source graph.
    pub source: GraphProfile,
    /// The target graph.
    pub target: GraphProfile,
    /// The smaller number of entities over the larger.
    pub size_similarity: f64,
    /// The Jensen–Shannon divergence of the degree distributions, in nats.
    pub degree_divergence: f64,
    /// Its square root, the Jensen–Shannon distance.
    pub degree_distance: f64,
    /// The largest difference between the shares of entities with one degree.
    pub largest_degree_difference: f64,
    /// With a reference.
    pub reference: Option<ReferenceProfile>,
}

/// One graph in figures.
#[derive(Debug, Clone, Serialize)]
pub struct GraphProfile {
    /// Distinct triples.
    pub triples: usize,
    /// The chosen entities.
    pub entities: usize,
    /// Each class with the share of the entities whose main class it is, largest first.
    pub classes: Vec<(String, f64)>,
    /// Each property with the share of the entities that fill it, largest first.
    pub properties: Vec<(String, f64)>,
    /// For each degree, the share of the entities with that many distinct neighbours.
    pub degrees: BTreeMap<usize, f64>,
}

/// How a reference relates to its graphs.
#[derive(Debug, Clone, Serialize)]
pub struct ReferenceProfile {
    /// Its links between different IRIs.
    pub links: usize,
    /// Those with an end that is no entity of its graph.
    pub links_outside_the_graphs: usize,
    /// How many links are `1:1`, `1:n`, `n:1` and `n:m`.
    pub cardinalities: BTreeMap<&'static str, usize>,
    /// The share of the source's entities, and of the target's, that have no partner.
    pub without_partner: [f64; 2],
    /// The mean Levenshtein similarity of linked entities' labels.
    pub levenshtein_similarity: Option<f64>,
    /// The mean cosine of their embeddings.
    pub embedding_similarity: Option<f64>,
    /// A leak: the share of the links whose two IRIs end alike.
    pub answers_in_iris: f64,
    /// A leak: the share of the links that the graphs already state as `owl:sameAs`.
    pub stated_in_graphs: f64,
    /// For the source and the target, which entities of each class have a partner. It is only for the page.
    #[serde(skip)]
    partners: [Vec<ClassPartners>; 2],
}

#[derive(Debug, Clone, Default, Serialize)]
struct ClassPartners {
    name: String,
    /// How many have a partner, and how many have none.
    counts: [usize; 2],
    /// The labels and IRIs of the first of those.
    listed: [Vec<[String; 2]>; 2],
}

impl ClassPartners {
    /// Largest first.
    fn all(side: &Side, partnered: &BTreeSet<u32>) -> Vec<Self> {
        let mut classes: BTreeMap<_, Self> = BTreeMap::new();
        for node in entities(side) {
            let name = || side.class_words(node).unwrap_or_else(|| "(no class)".into());
            let class =
                classes.entry(side.kinds[node as usize]).or_insert_with(|| Self { name: name(), ..Self::default() });
            let at = usize::from(!partnered.contains(&node));
            class.counts[at] += 1;
            class.listed[at]
                .extend((class.counts[at] <= MAX_LISTED).then(|| [side.title(node), side.iri(node).to_owned()]));
        }
        let mut classes = Vec::from_iter(classes.into_values());
        classes.sort_by_key(|class| std::cmp::Reverse(class.counts[0] + class.counts[1]));
        classes
    }
}

fn entities(side: &Side) -> impl Iterator<Item = u32> + Clone {
    (0..side.len() as u32).filter(|&node| side.is_selected(node))
}

impl GraphProfile {
    fn of(side: &Side) -> Self {
        let count = entities(side).count();
        let shares = |names: &mut dyn Iterator<Item = &str>| {
            let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
            names.for_each(|name| *counts.entry(name).or_default() += 1);
            let mut shares: Vec<(String, f64)> =
                counts.into_iter().map(|(name, part)| (name.to_owned(), share(part, count))).collect();
            shares.sort_by(|a, b| b.1.total_cmp(&a.1));
            shares
        };
        let filled = |node: u32| {
            side.graph
                .about(side.nodes[node as usize])
                .chunk_by(|a, b| a[1] == b[1])
                .map(|triples| side.graph.text(triples[0][1]))
        };
        let mut degrees = BTreeMap::new();
        let neighbours = side.neighbours();
        entities(side).for_each(|node| *degrees.entry(neighbours[node].len()).or_default() += share(1, count));
        Self {
            triples: side.graph.len(),
            entities: count,
            classes: shares(&mut entities(side).filter_map(|node| side.kind_iri(side.kinds[node as usize]))),
            properties: shares(&mut entities(side).flat_map(filled)),
            degrees,
        }
    }
}

/// Profiles the entities that `settings` choose. Its model measures the similarity of the `reference`'s links.
///
/// # Errors
/// If a setting is invalid, or the model cannot be had.
pub fn profile(
    source: &Graph,
    target: &Graph,
    reference: Option<&LinkSet>,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<Profile> {
    settings.check()?;
    let graphs = crate::records::naming::named_pair([source, target]);
    let bound =
        reference.and_then(|reference| reference.bound_to(&graphs.each_ref()).ok()).filter(|bound| bound.1.links == 0);
    let reference = bound.as_ref().map(|bound| &bound.0).or(reference);
    let (description, orientation) = crate::pipeline::describe(graphs.each_ref(), settings, &LinkSet::default())?;
    let sides = orientation.turn(description.sides.each_ref());
    let [source, target] = sides.map(GraphProfile::of);
    let degrees: BTreeSet<&usize> = source.degrees.keys().chain(target.degrees.keys()).collect();
    let shares =
        || degrees.iter().map(|degree| [&source, &target].map(|side| side.degrees.get(degree).copied().unwrap_or(0.0)));
    let towards_mean =
        |own: f64, other: f64| if own > 0.0 { own * (own / own.midpoint(other)).ln() / 2.0 } else { 0.0 };
    let degree_divergence = shares().map(|[a, b]| towards_mean(a, b) + towards_mean(b, a)).sum::<f64>().abs();
    let encoder = Encoder::new(&settings.model, progress);
    Ok(Profile {
        inputs: Vec::new(),
        size_similarity: share(source.entities.min(target.entities), source.entities.max(target.entities)),
        degree_divergence,
        degree_distance: degree_divergence.sqrt(),
        largest_degree_difference: shares().map(|[a, b]| (a - b).abs()).fold(0.0, f64::max),
        reference: reference.map(|reference| ReferenceProfile::of(sides, reference, encoder.as_ref())).transpose()?,
        source,
        target,
    })
}

impl ReferenceProfile {
    fn of(sides: [&Side; 2], reference: &LinkSet, encoder: Option<&Encoder<'_>>) -> Result<Self> {
        let reference = Reference::new(reference.links.iter().map(Link::key).filter(|key| key.0 != key.1).collect());
        let links = &reference.links;
        let pairs: Vec<[u32; 2]> = links
            .iter()
            .filter_map(|(source, target)| Some([sides[0].find(source)?, sides[1].find(target)?]))
            .collect();
        let mut cardinalities = BTreeMap::new();
        links.iter().for_each(|key| *cardinalities.entry(reference.cardinality(key)).or_default() += 1);
        let sample = pairs.iter().step_by(pairs.len().div_ceil(SAMPLE).max(1));
        let (sample, texts): (Vec<&[u32; 2]>, Vec<[String; 2]>) = sample
            .map(|pair| (pair, SIDES.map(|side| verbalise(sides[side], pair[side], false))))
            .filter(|(_, texts)| texts.iter().all(|text| !text.is_empty()))
            .unzip();
        let mean = |values: &mut dyn Iterator<Item = f32>| {
            (!sample.is_empty()).then(|| values.map(f64::from).sum::<f64>() / sample.len() as f64)
        };
        let vectors =
            encoder.filter(|_| !texts.is_empty()).map(|encoder| encoder.embed(texts.as_flattened())).transpose()?;
        let labels = |pair: &[u32; 2]| {
            SIDES.map(|side| text::normalise(&crate::explain::shortened(&sides[side].label(pair[side]), 500)))
        };
        let stated: BTreeSet<[&str; 2]> = sides
            .iter()
            .flat_map(|side| side.graph.scan(iri::SAME_AS).map(|ids| <[_; 2]>::from(ids).map(|id| side.graph.text(id))))
            .collect();
        let share_of_links = |test: &dyn Fn(&str, &str) -> bool| {
            share(links.iter().filter(|(source, target)| test(source, target)).count(), links.len())
        };
        let partnered = SIDES.map(|side| pairs.iter().map(|pair| pair[side]).collect::<BTreeSet<u32>>());
        Ok(Self {
            partners: SIDES.map(|side| ClassPartners::all(sides[side], &partnered[side])),
            links: links.len(),
            links_outside_the_graphs: links.len() - pairs.len(),
            cardinalities,
            without_partner: SIDES.map(|side| {
                share(
                    entities(sides[side]).filter(|node| !partnered[side].contains(node)).count(),
                    entities(sides[side]).count(),
                )
            }),
            levenshtein_similarity: mean(
                &mut sample.iter().map(|pair| labels(pair)).map(|[a, b]| edit_similarity(a.as_bytes(), b.as_bytes())),
            ),
            embedding_similarity: vectors.and_then(|vectors| {
                mean(&mut (0..sample.len() as u32).map(|at| dot(vectors.row(2 * at), vectors.row(2 * at + 1))))
            }),
            answers_in_iris: share_of_links(&|source, target| {
                text::unescape(local_name(source)).to_lowercase() == text::unescape(local_name(target)).to_lowercase()
            }),
            stated_in_graphs: share_of_links(&|source, target| {
                stated.contains(&[source, target]) || stated.contains(&[target, source])
            }),
        })
    }
}

impl Profile {
    /// A self-contained page with plots.
    pub fn to_html(&self) -> String {
        let partners = page::data("partners", &self.reference.as_ref().map(|reference| &reference.partners));
        let data = [page::data("profile", self), page::data("figures", &self.figures()), partners];
        page::frame("sameas profile", &page::PROFILE).join(&data.concat())
    }

    pub(crate) fn figures(&self) -> Vec<(String, String)> {
        let percent = |share: f64| format!("{:.2}%", share * 100.0);
        let mut figures = vec![
            ("triples", format!("{} and {}", grouped(self.source.triples), grouped(self.target.triples))),
            ("entities", format!("{} and {}", grouped(self.source.entities), grouped(self.target.entities))),
            ("size similarity", percent(self.size_similarity)),
            ("degrees: Jensen-Shannon divergence", format!("{:.5}", self.degree_divergence)),
            ("degrees: Jensen-Shannon distance", format!("{:.5}", self.degree_distance)),
            ("degrees: largest difference", percent(self.largest_degree_difference)),
        ];
        if let Some(reference) = &self.reference {
            let cardinalities: Vec<String> =
                reference.cardinalities.iter().map(|(name, count)| format!("{} are {name}", grouped(*count))).collect();
            let measured = |mean: Option<f64>| mean.map_or_else(|| "not measured".into(), percent);
            figures.extend([
                ("reference links", format!("{} ({})", grouped(reference.links), cardinalities.join(", "))),
                ("with an end outside the graphs", grouped(reference.links_outside_the_graphs)),
                ("entities with no partner", reference.without_partner.map(percent).join(" and ")),
                ("Levenshtein similarity of links", measured(reference.levenshtein_similarity)),
                ("embedding similarity of links", measured(reference.embedding_similarity)),
                ("leak: IRIs that end alike", percent(reference.answers_in_iris)),
                ("leak: owl:sameAs in the input", percent(reference.stated_in_graphs)),
            ]);
        }
        figures.into_iter().map(|(name, figure)| (name.to_owned(), figure)).collect()
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.figures().into_iter().try_for_each(|(name, figure)| writeln!(out, "{name:36}{figure}"))?;
        for (side, graph) in [("Source", &self.source), ("Target", &self.target)] {
            for (name, rows) in [("classes", &graph.classes), ("properties", &graph.properties)]
                .into_iter()
                .filter(|(_, rows)| !rows.is_empty())
            {
                writeln!(out, "\n{side} {name}: {}, with their share of the entities", rows.len())?;
                rows.iter()
                    .take(SHOWN_ROWS)
                    .try_for_each(|(iri, share)| writeln!(out, "{:>7.1}%  {iri}", share * 100.0))?;
            }
            let degrees: Vec<String> = graph
                .degrees
                .iter()
                .take(SHOWN_ROWS)
                .map(|(degree, share)| format!("{degree}: {:.1}%", share * 100.0))
                .collect();
            writeln!(out, "\n{side} degrees: {}", degrees.join(", "))?;
        }
        Ok(())
    }
}
