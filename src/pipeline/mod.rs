//! Runs the stages, and holds what they found.

mod broader;
pub(crate) mod clock;
mod cluster_summary;
pub(crate) mod clustering;
mod coherent;
mod duplicates;
pub(crate) mod earlier;
mod followers;
pub(crate) mod given;
mod given_fields;
mod hierarchy;
pub(crate) mod job;
mod keys;
mod lessons;
mod linking;
pub(crate) mod looking_up;
pub(crate) mod orientation;
mod pool_trial;
mod pools;
pub(crate) mod properties;
pub(crate) mod ranking;
mod retired;
pub(crate) mod rounds;
pub(crate) mod rules;
pub(crate) mod saved;
mod saving;
mod settings;
mod successors;
mod summary;
mod unresolved;
pub(crate) mod update;

pub use clustering::{Clustering, cluster};
pub use linking::Linking;
pub use properties::PropertyPair;
pub use saved::SavedMatcher;
pub use settings::Settings;
pub use summary::{ClassPair, SideSummary, Summary};

use self::clock::Clock;
use self::earlier::EarlierLink;
use self::job::Job;
use self::looking_up::{LookedUp, Narrowed};
pub(crate) use self::orientation::Orientation;
use self::ranking::Ranking;
use self::rules::Rules;
pub use self::summary::ClusterSummary;
use crate::compare::Candidates;
use crate::embed::Encoder;
use crate::hints::enrich;
use crate::methods::{Problem, Ranked};
use crate::records::{Description, JobKind, Request, naming};
use crate::resolve::linkage::{Edge, Linkage, SUPPORT};
use crate::resolve::{Constraints, Resolution};
use crate::vectors::Embedder;
use crate::{Cardinality, Dataset, Error, Graph, LinkSet, Origin, Progress, Result, Silent};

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
    link_datasets([source, target].map(|graph| Dataset::Graph(graph.clone())).each_ref(), settings, progress)
}

/// Like [`link_with_progress`], where the source or the target may be an index. It gives the same links as its graph.
///
/// # Errors
/// As for [`link`], or if an index is damaged.
pub fn link_datasets(datasets: [&Dataset; 2], settings: &Settings, progress: &dyn Progress) -> Result<Linking> {
    link_narrowed(datasets, settings, false, progress)
}

/// Links the rows of a sheet. Their names are in the columns that are known to hold them, and in no other.
pub(crate) fn link_sheet(
    rows: &Dataset,
    target: &Dataset,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<Linking> {
    link_narrowed([rows, target], settings, true, progress)
}

fn link_narrowed(
    datasets: [&Dataset; 2],
    settings: &Settings,
    knows_names: bool,
    progress: &dyn Progress,
) -> Result<Linking> {
    settings.check()?;
    let clock = Clock::new(progress);
    clock.begin("describe");
    let Narrowed { graphs, settings: narrowed, looked_up, chosen } = looking_up::narrowed(datasets, settings)?;
    let mut linking =
        run_named(graphs.each_ref(), &narrowed, Task::Link { looked_up, fields: &[], knows_names }, clock)?;
    (linking.settings.source, linking.settings.target) = (settings.source.clone(), settings.target.clone());
    Ok(Linking { chosen_in_index: chosen, ..linking })
}

/// Links one query with what was found for it. Its properties are compared as the `fields` say.
#[cfg(feature = "reconciliation-server")]
pub(crate) fn link_query(
    query: &Graph,
    looked_up: LookedUp,
    fields: &[saved::Field],
    settings: &Settings,
) -> Result<Linking> {
    let target = looked_up.excerpt.graph.clone();
    run_named(
        [query, &target],
        settings,
        Task::Link { looked_up: Some(looked_up), fields, knows_names: true },
        Clock::new(&Silent),
    )
}

/// Finds the entities that one graph describes twice, among those of [`Settings::source`].
///
/// The links are every pair within each cluster, once. [`Linking::into_clustering`] gives the clusters themselves.
///
/// # Errors
/// As for [`link`].
pub fn dedupe(graph: &Graph, settings: &Settings, progress: &dyn Progress) -> Result<Linking> {
    let name = settings.hints.names.iter().flatten().next().cloned();
    let settings =
        &Settings { hints: crate::Hints { names: [name.clone(), name], ..settings.hints.clone() }, ..settings.clone() };
    // Clusters have any size, and both ends of a pair are in one graph.
    let cardinality =
        if settings.cardinality == Cardinality::OneToOne { Cardinality::OneToOne } else { Cardinality::ManyToMany };
    run(
        [graph, graph],
        &Settings { target: settings.source.clone(), cardinality, ..settings.clone() },
        Task::Dedupe,
        progress,
    )
}

/// The instances and bare classes of two graphs.
pub(crate) fn describe(
    graphs: [&Graph; 2],
    settings: &Settings,
    known: &LinkSet,
) -> Result<(Description, Orientation)> {
    describe_for(&Task::Cluster { duplicates: [&[], &[]] }, graphs, settings, known)
}

fn describe_for(
    task: &Task<'_>,
    graphs: [&Graph; 2],
    settings: &Settings,
    known: &LinkSet,
) -> Result<(Description, Orientation)> {
    let looked_up = if let Task::Link { looked_up, .. } = task { looked_up.as_ref() } else { None };
    let kind = match (task, looked_up) {
        (Task::Dedupe, _) => JobKind::OneGraph,
        (_, Some(large)) if large.is_query => JobKind::Query(large.excerpt.whole.clone()),
        (_, Some(large)) => JobKind::LookUp(large.excerpt.whole.clone()),
        (_, None) => JobKind::TwoGraphs,
    };
    // An excerpt goes right, as its whole graph would.
    let orientation = looked_up
        .map_or_else(|| Orientation::of(graphs[0], graphs[1]), |large| Orientation { is_swapped: large.side == 0 });
    let is_link = matches!(task, Task::Link { .. });
    let mut requests = orientation.turn([
        Request {
            name: "source",
            with_schema: is_link,
            do_parts_follow: is_link,
            ..Request::of(graphs[0], &settings.source)
        },
        Request {
            name: "target",
            with_schema: is_link,
            do_parts_follow: is_link,
            ..Request::of(graphs[1], &settings.target)
        },
    ]);
    if let Some(large) = looked_up {
        requests[1] = Request { name: requests[1].name, ..large.excerpt.request(requests[1].selection) };
    }
    let links = Vec::from_iter(known.links.iter().map(|link| [link.source.as_str(), &link.target]));
    Ok((Description::new(requests, &links, &settings.ignored_properties, kind)?, orientation))
}

enum Task<'a> {
    Link {
        /// The side that is only an excerpt.
        looked_up: Option<LookedUp>,
        /// Properties that are known to say the same.
        fields: &'a [saved::Field],
        /// Whether the source has no names beside those that its properties are called for.
        knows_names: bool,
    },
    /// With the IRIs of the clusters within the source and within the target. Each cluster counts as one entity.
    Cluster {
        duplicates: [&'a [Vec<String>]; 2],
    },
    Dedupe,
}

fn run(graphs: [&Graph; 2], settings: &Settings, task: Task<'_>, progress: &dyn Progress) -> Result<Linking> {
    settings.check()?;
    if settings.matcher.is_some() {
        return Err(saved::needs_two_graphs());
    }
    if !settings.previous.links.is_empty() {
        return Err(Error::Usage(
            "earlier links are updated between two graphs. For clusters, give them as seeds".into(),
        ));
    }
    let clock = Clock::new(progress);
    clock.begin("describe");
    let named = if matches!(task, Task::Dedupe) { naming::named_twice(graphs[0]) } else { naming::named_pair(graphs) };
    run_named(named.each_ref(), settings, task, clock)
}

/// Every entity of the `graphs` has an IRI of its own.
fn run_named(graphs: [&Graph; 2], settings: &Settings, task: Task<'_>, clock: Clock<'_>) -> Result<Linking> {
    let (progress, own_hints) = (clock.progress, settings.with_saved_hints().hints);
    let selected = [(graphs[0], &settings.source), (graphs[1], &settings.target)];
    let is_one_graph = matches!(task, Task::Dedupe);
    let (enriched, hints) = match task {
        // The service has done this to its query.
        Task::Link { looked_up: Some(LookedUp { is_query: true, .. }), .. } => {
            (graphs.map(Graph::clone).into(), settings.hints.clone())
        }
        _ => enrich::enriched(&selected, 1 + usize::from(is_one_graph), &own_hints)?,
    };
    let graphs = [&enriched[0], &enriched[1]];
    let (mut seeds, unbound) = settings.seeds.bound_to(&graphs)?;
    let (earlier, decided) = earlier_links(graphs, settings)?;
    seeds.merge(decided);
    let settings = &Settings {
        source: given::bound(&settings.source, graphs[0]),
        target: given::bound(&settings.target, graphs[1]),
        hints,
        ..settings.clone()
    };
    let known = given::known_links(graphs, &seeds, &settings.ignored_properties);
    let (description, orientation) = describe_for(&task, graphs, settings, &known)?;
    let rules = Rules::new(&description, settings, orientation)?;
    let constraints = Constraints::new(orientation.turn(settings.cardinality.partners()));
    let mut job = Job::new(description, orientation, rules, constraints, settings.min_confidence);
    let mut index = None;
    match task {
        Task::Cluster { duplicates } => job.set_duplicates(orientation.turn(duplicates)),
        Task::Link { looked_up, fields, knows_names } => {
            index = looked_up.map(|large| large.index);
            job.take_given(settings.matcher.clone(), fields)?;
            job.given_pairing.knows_names = orientation.turn([knows_names, false]);
        }
        Task::Dedupe => {}
    }
    given_fields::apply(&settings.hints, &job.description, orientation, &mut job.given_pairing)?;
    job.rules.links_by_keys(&job.description)?.into_iter().for_each(|pair| job.set_verdict(pair, Some(true)));
    let strays = given::bind(&mut job, orientation, &known);
    let encoder = Encoder::new(&settings.model, progress);
    let embedder = encoder.as_ref().map(|encoder| encoder as &dyn Embedder);
    let (learner, ranking) = if settings.method.is_published() {
        clock.begin("align");
        let (description, scope, seeds) = (&job.description, &job.scope, job.constraints.links());
        let problem = Problem { description, scope, seeds, embedder, is_trained: !settings.untrained, progress };
        (None, published_ranking(&job, settings.method.align(&problem)?))
    } else {
        let (learner, ranking) = if job.description.is_one_graph() {
            duplicates::run(&mut job, &clock)
        } else {
            rounds::run(&mut job, embedder, &clock)?
        };
        (Some(learner), ranking)
    };
    index.iter().try_for_each(crate::Index::check_counts)?;
    let texts = encoder.map(|encoder| encoder.counts()).unwrap_or_default();
    let seconds = clock.seconds();
    let mut linking = Linking {
        job,
        update: None,
        incoherent: Default::default(),
        learner,
        ranking,
        orientation,
        index,
        chosen_in_index: None,
        settings: Settings { hints: own_hints, ..settings.clone() },
        known,
        strays,
        unbound,
        path_pairs: Default::default(),
        texts,
        seconds,
    };
    linking.learn_from_answers();
    if !earlier.is_empty() {
        linking.weigh_earlier(earlier);
    }
    linking.keep_coherent();
    Ok(linking)
}

/// The links of [`Settings::previous`] with what has become of their ends, and the decisions of a person among them.
fn earlier_links(graphs: [&Graph; 2], settings: &Settings) -> Result<(Vec<EarlierLink>, LinkSet)> {
    let previous = &settings.previous;
    if previous.links.is_empty() && previous.bans.is_empty() {
        return Ok(Default::default());
    }
    let fates = given::fates(graphs, settings, previous);
    let earlier = fates.of_all(&previous.links)?;
    let links = earlier.iter().filter_map(EarlierLink::today).filter(|link| link.origin == Origin::Given).collect();
    let bans = previous.bans.iter().filter_map(|ban| fates.of(ban).today()).collect();
    Ok((earlier, LinkSet { links, bans, ..LinkSet::default() }))
}

/// Takes a published method's scores and confidences in place of our own.
fn published_ranking(job: &Job, mut ranked: Vec<Ranked>) -> Ranking {
    ranked.retain(|ranked| job.scope.admits(ranked.pair) && job.rules.allow(&job.description, ranked.pair));
    let (log_odds, probabilities) = ranked
        .iter()
        .map(|ranked| (ranked.score, job.verdict(ranked.pair).map_or(ranked.confidence, f32::from)))
        .unzip();
    let edge = |ranked: &Ranked| Edge { pair: ranked.pair, likeness: ranked.confidence, no_twins: Edge::NO_CONFLICT };
    let edges = || Vec::from_iter(ranked.iter().filter(|ranked| !job.is_mirror(ranked.pair)).map(edge));
    Ranking {
        linkage: if job.description.is_one_graph() {
            job.linkage(&edges(), SUPPORT, job.max_cluster_size())
        } else {
            Linkage::default()
        },
        candidates: Candidates::uncompared(ranked.iter().map(|ranked| ranked.pair).collect()),
        resolution: Resolution { log_odds, probabilities, ..Resolution::default() },
        ..Ranking::default()
    }
}

impl Linking {
    /// The same job with its verdicts so far, if some of these IRIs are entities of the index that were not read.
    pub(crate) fn including(&self, iris: Vec<String>) -> Result<Option<Self>> {
        let Some(index) = &self.index else { return Ok(None) };
        let [list, excerpt] = &self.job.description.sides;
        let mut examined = self.settings.examined.clone();
        for iri in iris
            .into_iter()
            .filter(|iri| excerpt.graph.find_iri(iri).is_none_or(|id| excerpt.graph.about(id).is_empty()))
        {
            if !examined.contains(&iri) && index.find_entity(&iri)?.is_some() {
                examined.push(iri);
            }
        }
        if examined.len() == self.settings.examined.len() {
            return Ok(None);
        }
        let settings = Settings { seeds: self.known.clone(), examined, ..self.settings.clone() };
        let datasets = self.orientation.turn([Dataset::Graph(list.graph.clone()), Dataset::Index(index.clone())]);
        super::link_datasets(datasets.each_ref(), &settings, &crate::Silent).map(Some)
    }
}
