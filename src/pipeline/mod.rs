//! Runs the stages, and holds what they found.

pub(crate) mod clock;
pub(crate) mod job;
mod linking;
pub(crate) mod properties;
pub(crate) mod rounds;
pub(crate) mod rules;
mod settings;
mod summary;
mod unresolved;

pub use linking::Linking;
pub use properties::PropertyPair;
pub use settings::Settings;
pub(crate) use summary::grouped;
pub use summary::{ClassPair, SideSummary, Summary};

use self::clock::Clock;
use self::job::Job;
use self::rounds::Ranking;
use self::rules::Rules;
use crate::embed::Encoder;
use crate::index::{Description, Pair, Request};
use crate::methods::Ranked;
use crate::resolve::{Constraints, Resolution};
use crate::score::Candidates;
use crate::vectors::Embedder;
use crate::{Cardinality, Graph, LinkSet, Progress, Result, Silent};

/// Whether the source is the matcher's right side. The smaller graph goes left, so swapping them changes nothing.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Orientation {
    is_swapped: bool,
}

impl Orientation {
    fn of(source: &Graph, target: &Graph) -> Self {
        let texts = |graph| Graph::iris(graph).map(move |id| Graph::text(graph, id));
        let by_size = source.iris().len().cmp(&target.iris().len()).then(source.len().cmp(&target.len()));
        Self { is_swapped: by_size.then_with(|| texts(source).cmp(texts(target))).is_gt() }
    }

    /// From source and target to left and right, or back.
    pub fn turn<T>(self, [a, b]: [T; 2]) -> [T; 2] {
        if self.is_swapped { [b, a] } else { [a, b] }
    }

    pub fn find(self, description: &Description, source: &str, target: &str) -> Option<Pair> {
        let [left, right] = self.turn([source, target]);
        Some([description.sides[0].find(left)?, description.sides[1].find(right)?])
    }
}

/// Finds the entities that two graphs have in common.
///
/// # Errors
/// If a setting is invalid or names what the graphs lack, or the model cannot be had.
pub fn link(source: &Graph, target: &Graph, settings: &Settings) -> Result<Linking> {
    link_with_progress(source, target, settings, &Silent)
}

/// Like [`link`], and reports each stage.
///
/// # Errors
/// As for [`link`].
pub fn link_with_progress(
    source: &Graph,
    target: &Graph,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<Linking> {
    run([source, target], settings, false, progress)
}

/// Finds the entities that one graph describes twice, among those of [`Settings::source`].
///
/// The links are every pair within each cluster, once.
///
/// # Errors
/// As for [`link`].
pub fn dedupe(graph: &Graph, settings: &Settings, progress: &dyn Progress) -> Result<Linking> {
    // Clusters have any size, and both ends of a pair are in one graph.
    let cardinality =
        if settings.cardinality == Cardinality::OneToOne { Cardinality::OneToOne } else { Cardinality::ManyToMany };
    run([graph, graph], &Settings { target: settings.source.clone(), cardinality, ..settings.clone() }, true, progress)
}

pub(crate) fn describe(
    graphs: [&Graph; 2],
    settings: &Settings,
    known: &LinkSet,
    is_reflexive: bool,
) -> Result<(Description, Orientation)> {
    let orientation = Orientation::of(graphs[0], graphs[1]);
    let named = || known.links.iter().flat_map(|link| [link.source.as_str(), &link.target]).collect();
    let requests = orientation.turn([
        Request { graph: graphs[0], selection: &settings.source, name: "source", named: named() },
        Request { graph: graphs[1], selection: &settings.target, name: "target", named: named() },
    ]);
    Ok((Description::new(requests, &settings.ignored_properties, is_reflexive)?, orientation))
}

fn run(graphs: [&Graph; 2], settings: &Settings, is_reflexive: bool, progress: &dyn Progress) -> Result<Linking> {
    settings.check()?;
    let clock = Clock::new(progress);
    clock.begin("describe");
    let known = rules::known_links(graphs, &settings.seeds);
    let (description, orientation) = describe(graphs, settings, &known, is_reflexive)?;
    let rules = Rules::new(&description, settings, orientation)?;
    let constraints =
        Constraints { partners: orientation.turn(settings.cardinality.partners()), verdicts: Default::default() };
    let mut job = Job::new(description, rules, constraints);
    let strays = rules::bind(&mut job, orientation, &known);
    let encoder = Encoder::new(&settings.model, progress);
    let embedder = encoder.as_ref().map(|encoder| encoder as &dyn Embedder);
    let (learner, ranking) = match settings.method.aligner() {
        None => rounds::run(&mut job, embedder, &clock).map(|(learner, ranking)| (Some(learner), ranking))?,
        Some(aligner) => {
            clock.begin("align");
            (None, published_ranking(&job, aligner.align(&job.description, &job.scope, embedder, progress)?))
        }
    };
    let texts = encoder.map(|encoder| encoder.counts()).unwrap_or_default();
    let seconds = clock.seconds();
    Ok(Linking {
        job,
        learner,
        ranking,
        orientation,
        settings: settings.clone(),
        known,
        strays,
        path_pairs: Default::default(),
        texts,
        seconds,
    })
}

/// Takes a published method's scores and confidences in place of our own.
fn published_ranking(job: &Job, mut ranked: Vec<Ranked>) -> Ranking {
    ranked.retain(|ranked| job.scope.admits(ranked.pair) && job.rules.allow(&job.description, ranked.pair));
    let (log_odds, probabilities) = ranked
        .iter()
        .map(|ranked| (ranked.score, job.verdict(ranked.pair).map_or(ranked.confidence, f32::from)))
        .unzip();
    Ranking {
        candidates: Candidates::uncompared(ranked.iter().map(|ranked| ranked.pair).collect()),
        resolution: Resolution { log_odds, probabilities, ..Resolution::default() },
        retired: Vec::new(),
    }
}
