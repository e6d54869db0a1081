//! How good are these links, and how hard is this pair of graphs?

mod details;
mod display;
mod profile;
mod scores;

use std::collections::{BTreeMap, BTreeSet};

pub use details::{Band, Breakdown, CurvePoint, Mistake, Ranking};
pub use profile::{GraphProfile, Profile, ReferenceProfile, profile};
use serde::Serialize;

pub use self::scores::{Intervals, Judge, Scores};
use self::scores::{Key, Reference, share};
use crate::links::binding::is_local;
use crate::records::Side;
use crate::store::iri;
use crate::{Error, Graph, Link, LinkSet, Result, Selection, Settings};

/// What an evaluation can draw on besides the links and the reference.
#[derive(Debug, Clone, Copy, Default)]
pub struct EvaluationOptions<'a> {
    /// Which links to judge.
    pub judge: Judge,
    /// Links that were given, and count on neither side.
    pub seeds: &'a [Link],
    /// The ranked targets of each source, for Hits@k and MRR.
    pub candidates: Option<&'a [Link]>,
    /// The source and the target, for labels and results by class.
    pub graphs: Option<[&'a Graph; 2]>,
    /// The sources that the reference covers. Links of others count on neither side.
    pub scope: Option<&'a [String]>,
    /// The same for the members of these classes of the source graph.
    pub scope_classes: &'a [String],
    /// Further links whose ends the judge takes to be in the reference, as after partners were removed from the graphs.
    pub known: &'a [Link],
    /// Links with a lower confidence are left out.
    pub threshold: f64,
}

/// Links held against a reference. It prints as a short report; `{:#}` adds the details.
#[derive(Debug, Clone, Serialize)]
pub struct Evaluation {
    /// For the judged links.
    #[serde(flatten)]
    pub scores: Scores,
    /// How far chance could move those scores.
    pub intervals: Intervals,
    /// Which links those are.
    pub judge: Judge,
    /// The scores for every link.
    pub all: Scores,
    /// The scores for the links whose source or target is in the reference.
    pub either: Scores,
    /// Signs that the two files do not belong together.
    pub warnings: Vec<String>,
    /// From the candidates.
    pub ranking: Option<Ranking>,
    /// The gap between confidence and precision, averaged over the bands by their size.
    pub calibration_error: f64,
    /// Ten bands of confidence, without the empty ones.
    pub calibration: Vec<Band>,
    /// The scores at each threshold of confidence.
    pub curve: Vec<CurvePoint>,
    /// By how many partners the reference gives a link's ends.
    pub by_cardinality: Vec<Breakdown>,
    /// By the source's class. Empty without the graphs.
    pub by_class: Vec<Breakdown>,
    /// Judged links that are not in the reference, most confident first.
    pub false_links: Vec<Mistake>,
    /// Links of the reference that were not found.
    pub missed_links: Vec<Mistake>,
}

/// Holds `links` against `reference`, as sets. Links from an IRI to itself count on neither side.
///
/// # Errors
/// If the graphs in `options` cannot be described, or no link of the reference is in the scope.
pub fn evaluate(links: &LinkSet, reference: &LinkSet, options: EvaluationOptions<'_>) -> Result<Evaluation> {
    let named = options.graphs.map(crate::records::naming::named_pair);
    let spellings: Vec<&Link> = links.links.iter().chain(options.candidates.unwrap_or_default()).collect();
    let respelt = |set: &LinkSet| {
        let bound = named.as_ref().and_then(|graphs| set.bound_to(&graphs.each_ref()).ok());
        let is_whole =
            |(_, unbound): &(LinkSet, crate::Unbound)| unbound.links + unbound.bans == 0 && set.unsure.is_empty();
        let has_local_names = set.links.iter().any(|link| is_local(&link.source) || is_local(&link.target));
        bound
            .filter(|bound| has_local_names && is_whole(bound))
            .map_or_else(|| set.clone(), |bound| bound.0)
            .spelt_like(&spellings)
    };
    let (reference, seeds) = (respelt(reference), respelt(&options.seeds.to_vec().into()).links);
    let uncounted: BTreeSet<Key> = seeds.iter().chain(&reference.unsure).map(Link::key).collect();
    let scope = scope_of(&options, named.as_ref().map(|graphs| &graphs[0]))?;
    let is_in_scope = |source: &String| scope.as_ref().is_none_or(|scope| scope.contains(source));
    if let Some(link) =
        reference.links.first().filter(|_| !reference.links.iter().any(|link| is_in_scope(&link.key().0)))
    {
        return Err(Error::Input(format!(
            "no source of the reference is in the scope. One of them is {}",
            link.source
        )));
    }
    // Two tables may both have the id 1.
    let counts = |key: &Key| {
        (key.0 != key.1 || key.0.starts_with(iri::INVALID)) && !uncounted.contains(key) && is_in_scope(&key.0)
    };
    let known = Reference::new(reference.links.iter().chain(options.known).map(Link::key).filter(counts).collect());
    let banned: BTreeSet<Key> = reference.bans.iter().map(Link::key).collect();
    let reference = Reference::new(reference.links.iter().map(Link::key).filter(counts).collect());
    let found: BTreeMap<Key, f64> = links
        .links
        .iter()
        .map(|link| (link.key(), link.confidence))
        .filter(|(key, confidence)| counts(key) && *confidence >= options.threshold)
        .collect();
    let judged = |judge: Judge| -> Vec<(&Key, f64, bool)> {
        let is_judged = |key: &Key| match (judge, known.counts(key)) {
            (Judge::All, _)
            | (Judge::Sources | Judge::Either, [(1..), _])
            | (Judge::Targets | Judge::Either, [_, (1..)]) => true,
            _ => banned.contains(key),
        };
        found
            .iter()
            .filter(|(key, _)| is_judged(key))
            .map(|(key, &confidence)| (key, confidence, reference.links.contains(key)))
            .collect()
    };
    let scores = |judged: &[(&Key, f64, bool)]| {
        Scores::new(judged.iter().filter(|link| link.2).count(), judged.len(), reference.links.len())
    };
    let described = named
        .as_ref()
        .map(|graphs| crate::pipeline::describe(graphs.each_ref(), &Settings::default(), &LinkSet::default()))
        .transpose()?;
    let sides: Option<[&Side; 2]> =
        described.as_ref().map(|(description, orientation)| orientation.turn(description.sides.each_ref()));
    let class = |key: &Key| {
        let class = sides.and_then(|[source, _]| source.kind_iri(source.kinds[source.find(&key.0)? as usize]));
        class.map_or("(no class)", iri::local_name).to_owned()
    };
    let mut links = judged(options.judge);
    links.sort_by(|a, b| b.1.total_cmp(&a.1));
    let calibration = details::calibration(&links);
    Ok(Evaluation {
        scores: scores(&links),
        intervals: scores(&links).intervals(),
        judge: options.judge,
        all: scores(&judged(Judge::All)),
        either: scores(&judged(Judge::Either)),
        warnings: warnings(&found, &reference),
        ranking: options.candidates.map(|candidates| details::ranking(candidates, &reference)),
        calibration_error: calibration
            .iter()
            .map(|band| (band.confidence - band.precision).abs() * share(band.links, links.len()))
            .sum::<f64>()
            .abs(),
        calibration,
        curve: details::curve(&links, reference.links.len()),
        by_cardinality: details::breakdown(&links, &reference, |key| reference.cardinality(key).to_owned()),
        by_class: if sides.is_some() { details::breakdown(&links, &reference, class) } else { Vec::new() },
        false_links: links
            .iter()
            .filter(|link| !link.2)
            .map(|link| Mistake::new(link.0, Some(link.1), sides))
            .collect(),
        missed_links: reference
            .links
            .iter()
            .filter(|key| !found.contains_key(key))
            .map(|key| Mistake::new(key, None, sides))
            .collect(),
    })
}

/// The sources in the scope, spelt as in a link's key. `None` stands for all.
fn scope_of(options: &EvaluationOptions<'_>, source: Option<&Graph>) -> Result<Option<BTreeSet<String>>> {
    let spelt = |name: &str| Link::stated(name, name).key().0;
    let listed = options.scope.map(|names| names.iter().map(|name| spelt(name)).collect::<BTreeSet<_>>());
    if options.scope_classes.is_empty() {
        return Ok(listed);
    }
    let source = source.ok_or_else(|| Error::Usage("a scope by class needs the graphs".into()))?;
    let members =
        Selection { classes: options.scope_classes.to_vec(), ..Selection::default() }.chosen(source, "source")?;
    let members = members.into_iter().flatten().map(|member| spelt(source.text(member)));
    Ok(Some(members.filter(|member| listed.as_ref().is_none_or(|listed| listed.contains(member))).collect()))
}

/// Reads a scope: a file with an IRI on each line.
///
/// # Errors
/// If it cannot be read.
pub fn read_scope(location: &str) -> Result<Vec<String>> {
    let text = crate::read_text(location)?;
    Ok(text
        .lines()
        .map(|line| line.trim().trim_matches(['<', '>', '"']).to_owned())
        .filter(|line| !line.is_empty())
        .collect())
}

fn warnings(found: &BTreeMap<Key, f64>, reference: &Reference) -> Vec<String> {
    let (Some(link), Some(expected)) = (found.keys().next(), reference.links.first()) else {
        return vec![format!(
            "The {} no links between different IRIs.",
            if found.is_empty() { "first file has" } else { "reference has" }
        )];
    };
    let right = found.keys().filter(|key| reference.links.contains(key)).count();
    let turned =
        found.keys().filter(|(source, target)| reference.links.contains(&(target.clone(), source.clone()))).count();
    if turned > right {
        return vec![format!(
            "The sides look swapped: {turned} links are in the reference the other way round, and {right} as they are."
        )];
    }
    let sides = [("source", &link.0, &expected.0), ("target", &link.1, &expected.1)].into_iter().enumerate();
    let strange = sides.filter(|(side, _)| found.keys().all(|key| reference.counts(key)[*side] == 0));
    strange.map(|(_, (name, found, expected))| format!("No {name} IRI of the reference occurs in the links. Check the namespaces: the reference has {expected}, the links {found}")).collect()
}
