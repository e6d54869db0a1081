//! Any number of graphs as clusters: each is searched for duplicates, each two are linked, and one linkage joins it all.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::job::threshold;
use super::ranking::SURE;
use super::{Linking, Task, pool_trial, pools};
use crate::hints::KeyPart;
use crate::records::naming::Named;
use crate::records::{LEFT, Pair, SIDES};
use crate::resolve::clusters::{Clusters, all_pairs};
use crate::resolve::linkage::{Edge, Limits, Linkage, SUPPORT};
use crate::{
    Cardinality, Error, Graph, Hints, Link, LinkSet, Member, Origin, Progress, PropertySetting, Result, Selection,
    Settings, Unbound,
};

/// More pairs than this are not listed. A cluster of 4,500 has as many.
const MAX_PAIRS: usize = 10_000_000;
/// A pair of two graphs that is less likely than this says no more than one that was not compared.
const NEGLIGIBLE: f32 = 1e-3;
/// A graph has duplicates of its own if more than this share of its entities are.
const MIN_DUPLICATES: f32 = 0.02;

/// The entities of one or more graphs, in clusters of those that are one thing.
pub struct Clustering {
    /// For each graph its duplicates, then those of each pool of graphs, and then the links between each two.
    pub(crate) runs: Vec<Run>,
    pub(crate) graphs: usize,
    /// Sorted by IRI.
    pub(crate) entities: Vec<ClusterEntity>,
    /// The fewest links that hold the clusters together, between entities by their numbers.
    pub(crate) joins: Vec<(Pair, f32)>,
    /// For each entity, the confidence of its likeliest pair.
    best: Vec<f32>,
    pub(crate) known: LinkSet,
    pub(crate) unbound: Unbound,
    pub(crate) settings: Settings,
}

pub(crate) struct Run {
    /// The numbers of the graphs in its source and in its target.
    pub graphs: [Vec<usize>; 2],
    pub linking: Linking,
}

impl Run {
    /// The number of the graph, if this is the search for one graph's own duplicates.
    fn within(&self) -> Option<usize> {
        (self.graphs[0].len() == 1 && self.graphs[0] == self.graphs[1]).then_some(self.graphs[0][0])
    }
}

pub(crate) struct ClusterEntity {
    pub iri: String,
    /// The graphs that have it. There are several where they share its IRI.
    pub graphs: Vec<usize>,
}

/// Finds the entities that any number of graphs have in common, and those that one of them describes twice.
///
/// Each graph comes with its own selection, in place of those of the `settings`. Their order does not matter.
///
/// # Errors
/// As for [`link`](crate::link).
pub fn cluster(graphs: &[(Graph, Selection)], settings: &Settings, progress: &dyn Progress) -> Result<Clustering> {
    settings.check()?;
    let named = Named::all(&Vec::from_iter(graphs.iter().map(|(graph, _)| graph)));
    let named: Vec<Graph> = named.iter().map(Named::with_blank_entities_named).collect();
    check_properties(&named, settings)?;
    let selected = Vec::from_iter(named.iter().zip(graphs).map(|(graph, (_, selection))| (graph, selection)));
    let (named, hints) = crate::hints::enrich::enriched(&selected, selected.len(), &settings.hints)?;
    let settings = &Settings { hints, ..settings.clone() };
    let (known, unbound) = settings.seeds.bound_to(&Vec::from_iter(&named))?;
    let singles = named.into_iter().zip(graphs).enumerate();
    let single = |(number, (graph, (_, selection))): (usize, (Graph, &(Graph, Selection)))| {
        Pool::searched(vec![number], graph, selection.clone(), settings, &known, progress)
    };
    let (singles, mut runs): (Vec<Pool>, Vec<Run>) = singles.map(single).collect::<Result<_>>()?;
    let is_clean = Vec::from_iter(singles.iter().map(|pool| pool.duplicates.is_empty()));

    let searched = Vec::from_iter(runs.iter().zip(&singles).map(|(run, pool)| (&run.linking, &pool.selection)));
    let numbers = pools::pools(&searched, settings);
    let mut pools = Vec::new();
    for numbers in numbers {
        let members = || numbers.iter().map(|&number| &singles[number]);
        if let [number] = numbers[..] {
            pools.push(singles[number].clone());
            continue;
        }
        let entities: Option<Vec<_>> = members().map(|pool| pool.selection.entities.as_deref()).collect();
        let selection =
            Selection { entities: entities.map(|lists| lists.concat()), ..singles[numbers[0]].selection.clone() };
        let union = pools::union(&Vec::from_iter(members().map(|pool| &pool.graph)), settings);
        let (pool, run) = Pool::searched(numbers.clone(), union, selection, settings, &known, progress)?;
        let sides = Vec::from_iter(numbers.iter().map(|&number| runs[number].linking.sides()[0]));
        let link = |places: [usize; 2]| {
            let [source, target] = places.map(|place| &singles[numbers[place]]);
            Ok(source.linked_with(target, settings, &known, progress)?.linking)
        };
        if pool_trial::passes(&run.linking, &sides, link)? {
            pools.push(pool);
            runs.push(run);
        } else {
            pools.extend(members().cloned());
        }
    }
    for (at, target) in pools.iter().enumerate() {
        for source in &pools[..at] {
            runs.push(source.linked_with(target, settings, &known, progress)?);
        }
    }
    let mut clustering = Clustering::unjoined(runs, singles.len(), known, unbound, settings.clone());
    clustering.join(&is_clean);
    Ok(clustering)
}

/// One graph, or the union of many that are alike.
#[derive(Clone)]
struct Pool {
    numbers: Vec<usize>,
    graph: Graph,
    selection: Selection,
    /// The IRIs of each of its own clusters. Empty if it has next to none.
    duplicates: Vec<Vec<String>>,
}

impl Pool {
    /// Also gives the search for its duplicates.
    fn searched(
        numbers: Vec<usize>,
        graph: Graph,
        selection: Selection,
        settings: &Settings,
        known: &LinkSet,
        progress: &dyn Progress,
    ) -> Result<(Self, Run)> {
        let mut pool = Self { numbers, graph, selection, duplicates: Vec::new() };
        let linking = super::dedupe(&pool.graph, &pool.settings_with(&pool, settings, known), progress)?;
        let has_duplicates =
            settings.cardinality != Cardinality::OneToOne && linking.share_of_duplicates() > MIN_DUPLICATES;
        if has_duplicates || pool.numbers.len() > 1 {
            pool.duplicates = linking.sure_clusters();
        }
        let run = Run { graphs: [pool.numbers.clone(), pool.numbers.clone()], linking };
        Ok((pool, run))
    }

    fn linked_with(&self, target: &Self, settings: &Settings, known: &LinkSet, progress: &dyn Progress) -> Result<Run> {
        let task = Task::Cluster { duplicates: [&self.duplicates, &target.duplicates] };
        let settings = self.settings_with(target, settings, known);
        let linking = super::run([&self.graph, &target.graph], &settings, task, progress)?;
        Ok(Run { graphs: [self.numbers.clone(), target.numbers.clone()], linking })
    }

    fn settings_with(&self, target: &Self, settings: &Settings, known: &LinkSet) -> Settings {
        let between = settings_between([&self.graph, &target.graph], settings, known);
        Settings { source: self.selection.clone(), target: target.selection.clone(), ..between }
    }
}

/// A property that the settings name must be in some graph.
fn check_properties(graphs: &[Graph], settings: &Settings) -> Result<()> {
    let ignored = settings.ignored_properties.iter().map(|name| (PropertySetting::Ignored, name));
    let matched = settings.must_match.iter().flat_map(|(a, b)| [a, b]).map(|name| (PropertySetting::MustMatch, name));
    let hinted = settings.hints.fields().map(|name| (PropertySetting::Compared, name));
    let unknown =
        ignored.chain(matched).chain(hinted).find(|(_, name)| graphs.iter().all(|graph| !has_property(graph, name)));
    let known = || {
        let properties = graphs.iter().flat_map(|graph| graph.triples().iter().map(|triple| graph.text(triple[1])));
        std::collections::BTreeSet::from_iter(properties)
            .into_iter()
            .map(|iri| crate::store::iri::local_name(iri).to_owned())
    };
    unknown.map_or(Ok(()), |(setting, name)| Err(Error::unknown_among(setting, None, name, known())))
}

/// `name` may be a path, such as `birthPlace/name`.
fn has_property(graph: &Graph, name: &str) -> bool {
    [name, name.split('/').next().unwrap_or(name)].iter().any(|name| !graph.find_named(name).is_empty())
}

/// The settings as far as they speak of these two graphs. Either name of a rule may be either graph's.
fn settings_between(graphs: [&Graph; 2], settings: &Settings, known: &LinkSet) -> Settings {
    let is_here = |link: &&Link| {
        let has = |side: usize, iri: &str| graphs[side].find_iri(iri).is_some();
        (has(0, &link.source) && has(1, &link.target)) || (has(1, &link.source) && has(0, &link.target))
    };
    let [links, bans] = [&known.links, &known.bans].map(|links| links.iter().filter(is_here).cloned().collect());
    let rule = |(a, b): &(String, String)| {
        let [source, target] = graphs.map(|graph| [a, b].into_iter().find(|name| has_property(graph, name)).cloned());
        source.zip(target)
    };
    let is_ignored = |name: &&String| graphs.iter().any(|graph| has_property(graph, name));
    let here = |graph: &Graph, names: [&str; 2]| {
        let is_field = |name: &&str| !KeyPart::is_of_iri(name) && has_property(graph, name);
        names
            .into_iter()
            .find(is_field)
            .or_else(|| names.into_iter().find(|name| KeyPart::is_of_iri(name)))
            .map(str::to_owned)
    };
    let name_of = |graph: &Graph| settings.hints.names.iter().flatten().find(|name| has_property(graph, name)).cloned();
    // Two tables that number their own rows have no key in common by that.
    let fields = |names: [&str; 2]| {
        Some([here(graphs[0], names)?, here(graphs[1], names)?])
            .filter(|found| names[0] == names[1] || !found.iter().all(|name| KeyPart::is_of_iri(name)))
    };
    Settings {
        hints: Hints { names: graphs.map(name_of), ..settings.hints.renamed(fields) },
        seeds: LinkSet { links, bans, ..LinkSet::default() },
        must_match: settings.must_match.iter().filter_map(rule).collect(),
        ignored_properties: settings.ignored_properties.iter().filter(is_ignored).cloned().collect(),
        ..settings.clone()
    }
}

impl Linking {
    fn share_of_duplicates(&self) -> f32 {
        self.joins().iter().map(|join| join.1).sum::<f32>() / self.sides()[0].candidates().count().max(1) as f32
    }

    /// Within one graph, the IRIs of each cluster that is sure.
    fn sure_clusters(&self) -> Vec<Vec<String>> {
        let side = self.sides()[0];
        let clusters =
            Clusters::of(side.len(), self.joins().into_iter().filter(|join| join.1 >= SURE).map(|join| join.0));
        let iris = |members: &[u32]| members.iter().map(|&node| side.iri(node).to_owned()).collect();
        clusters.all().filter(|members| members.len() > 1).map(iris).collect()
    }

    /// The duplicates that [`dedupe`](crate::dedupe) found, as clusters.
    pub fn into_clustering(self) -> Clustering {
        let (known, unbound, settings) = (self.known.clone(), self.unbound, self.settings.clone());
        let mut clustering =
            Clustering::unjoined(vec![Run { graphs: [vec![0], vec![0]], linking: self }], 1, known, unbound, settings);
        let linking = &clustering.runs[0].linking;
        let numbered = |(pair, confidence): (Pair, f32)| Some((clustering.numbers(linking, pair)?, confidence));
        let joins = linking.joins().into_iter().filter_map(numbered).collect();
        let likely = linking.ranking.links(&linking.job, NEGLIGIBLE).into_iter().filter_map(numbered).collect();
        clustering.keep(joins, likely);
        clustering
    }
}

impl Clustering {
    fn unjoined(runs: Vec<Run>, graphs: usize, known: LinkSet, unbound: Unbound, settings: Settings) -> Self {
        let mut homes: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (graph, run) in runs[..graphs].iter().enumerate() {
            let side = run.linking.sides()[0];
            side.candidates()
                .filter(|&node| side.is_selected(node))
                .for_each(|node| homes.entry(side.iri(node)).or_default().push(graph));
        }
        let entities = homes.into_iter().map(|(iri, graphs)| ClusterEntity { iri: iri.to_owned(), graphs }).collect();
        Self { runs, graphs, entities, joins: Vec::new(), best: Vec::new(), known, unbound, settings }
    }

    pub(crate) fn number(&self, iri: &str) -> Option<u32> {
        self.entities.binary_search_by(|entity| entity.iri.as_str().cmp(iri)).ok().map(|number| number as u32)
    }

    /// The numbers of a run's pair, lower first.
    fn numbers(&self, linking: &Linking, pair: Pair) -> Option<Pair> {
        let [a, b] = SIDES.map(|side| self.number(linking.job.description.sides[side].iri(pair[side])));
        Some([a?.min(b?), a?.max(b?)]).filter(|[a, b]| a != b)
    }

    /// Each run that has both entities, with their pair in it.
    pub(crate) fn runs_with(&self, numbers: Pair) -> impl Iterator<Item = (&Run, Pair)> {
        let [a, b] = numbers.map(|number| &self.entities[number as usize]);
        self.runs.iter().filter_map(move |run| {
            let holds = |ends: &[&ClusterEntity; 2]| {
                SIDES.into_iter().all(|side| ends[side].graphs.iter().any(|graph| run.graphs[side].contains(graph)))
            };
            let [source, target] = [[a, b], [b, a]].into_iter().find(holds)?;
            Some((run, run.linking.orientation.find(&run.linking.job.description, &source.iri, &target.iri)?))
        })
    }

    /// Every likely pair of every run, once.
    fn edges(&self) -> Vec<Edge> {
        let mut likeness: BTreeMap<Pair, f32> = BTreeMap::new();
        for Run { linking, .. } in &self.runs {
            let job = &linking.job;
            let mut links = linking.ranking.links(job, NEGLIGIBLE);
            links = if job.description.is_one_graph() {
                links.into_iter().chain(job.links_to_copies()).collect()
            } else {
                job.implied_links(links)
            };
            for (pair, confidence) in
                links.into_iter().filter_map(|(pair, confidence)| Some((self.numbers(linking, pair)?, confidence)))
            {
                likeness.entry(pair).and_modify(|known| *known = known.max(confidence)).or_insert(confidence);
            }
        }
        likeness.into_iter().map(|(pair, likeness)| Edge { pair, likeness, no_twins: Edge::NO_CONFLICT }).collect()
    }

    /// `is_clean` says for each graph that it has next to no duplicates.
    fn join(&mut self, is_clean: &[bool]) {
        let edges = self.edges();
        let mut given: Vec<(Pair, f32)> = Vec::new();
        let mut banned: FxHashSet<Pair> = FxHashSet::default();
        for run @ Run { linking, .. } in &self.runs {
            for (pair, &is_link) in linking
                .job
                .constraints
                .verdicts
                .iter()
                .filter_map(|(&pair, is_link)| Some((self.numbers(linking, pair)?, is_link)))
            {
                if is_link { given.push((pair, 1.0)) } else { _ = banned.insert(pair) }
            }
            if linking.job.description.is_one_graph() && run.within().is_none_or(|graph| !is_clean[graph]) {
                given.extend(
                    linking
                        .joins()
                        .into_iter()
                        .filter(|join| join.1 >= SURE)
                        .filter_map(|(pair, confidence)| Some((self.numbers(linking, pair)?, confidence))),
                );
            }
        }
        given.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let is_one_each = self.settings.cardinality == Cardinality::OneToOne;
        let has_rules = !self.settings.must_match.is_empty() || !self.settings.hints.keys.is_empty();
        let is_forbidden = |[a, b]: Pair| {
            let (pair, homes) = ([a.min(b), a.max(b)], [a, b].map(|number| &self.entities[number as usize].graphs));
            let forbids = |(run @ Run { linking, .. }, pair): (&Run, Pair)| {
                let is_no_duplicate =
                    run.within().is_some_and(|graph| is_clean[graph]) && (is_one_each || !linking.is_link(pair));
                linking.job.verdict(pair).is_none() && (is_no_duplicate || linking.forbidden_by(pair).is_some())
            };
            let may_be_forbidden = has_rules || homes[0].iter().any(|graph| homes[1].contains(graph));
            banned.contains(&pair) || (may_be_forbidden && self.runs_with(pair).any(forbids))
        };
        let is_banned: FxHashSet<u32> = banned.iter().flatten().copied().collect();
        let is_limited = |number: &u32| {
            has_rules
                || is_banned.contains(number)
                || self.entities[*number as usize].graphs.iter().any(|&graph| is_clean[graph])
        };
        let limits = Limits {
            given: &given,
            witness: &|number| Some(number).filter(is_limited),
            is_forbidden: &is_forbidden,
            max_size: usize::MAX,
            threshold: threshold(self.settings.min_confidence).min(0.5),
            support: SUPPORT,
        };
        let linkage = Linkage::new(self.entities.len(), &edges, &limits);
        let is_kept = |join: &(Pair, f32)| join.1 > threshold(self.settings.min_confidence) || join.1 == 1.0;
        self.keep(
            linkage.joins.into_iter().filter(is_kept).collect(),
            edges.iter().map(|edge| edge.pair).zip(linkage.confidences).collect(),
        );
    }

    /// `others` are further pairs, which show how sure it is that an entity is alone.
    fn keep(&mut self, joins: Vec<(Pair, f32)>, others: Vec<(Pair, f32)>) {
        let is_joined: FxHashSet<u32> = joins.iter().flat_map(|join| join.0).collect();
        let ends = |&(pair, confidence): &(Pair, f32)| pair.map(|number| (number, confidence));
        self.best = vec![0.0; self.entities.len()];
        for (number, confidence) in
            joins.iter().flat_map(ends).chain(others.iter().flat_map(ends).filter(|end| !is_joined.contains(&end.0)))
        {
            self.best[number as usize] = self.best[number as usize].max(confidence);
        }
        self.joins = joins;
        self.joins.sort_by_key(|join| join.0);
    }

    pub(crate) fn clusters(&self) -> Clusters {
        Clusters::of(self.entities.len(), self.joins.iter().map(|join| join.0))
    }

    fn label(&self, graph: usize, iri: &str) -> String {
        self.runs[graph].linking.job.description.sides[LEFT].label_of(iri)
    }

    /// For each graph, the search for its own duplicates.
    pub fn within_graphs(&self) -> impl Iterator<Item = &Linking> {
        self.runs[..self.graphs].iter().map(|run| &run.linking)
    }

    /// What the graphs call a link's source and target.
    pub fn labels(&self, link: &Link) -> [String; 2] {
        [&link.source, &link.target].map(|iri| {
            self.number(iri).map(|number| self.label(self.entities[number as usize].graphs[0], iri)).unwrap_or_default()
        })
    }

    /// Every entity of every graph, cluster by cluster. The clusters of several come first.
    pub fn members(&self) -> impl Iterator<Item = Member> {
        let mut clusters: Vec<Vec<u32>> = self.clusters().all().map(<[u32]>::to_vec).collect();
        clusters.iter_mut().for_each(|members| members.sort_unstable());
        clusters.sort_by_key(|members| (members.len() == 1, members[0]));
        (1..).zip(clusters).flat_map(move |(cluster, members)| {
            let is_alone = members.len() == 1;
            members.into_iter().flat_map(move |number| {
                let (ClusterEntity { iri, graphs }, best) =
                    (&self.entities[number as usize], f64::from(self.best[number as usize]));
                let confidence = if is_alone { 1.0 - best } else { best };
                graphs.iter().map(move |&graph| Member {
                    cluster,
                    graph,
                    iri: iri.clone(),
                    label: self.label(graph, iri),
                    confidence,
                })
            })
        })
    }

    /// Every pair within each cluster, once and with the lower IRI first, and the bans that were given.
    ///
    /// # Errors
    /// If those are more than ten million. [`Clustering::members`] has no such limit.
    pub fn link_set(&self) -> Result<LinkSet> {
        let sizes = Vec::from_iter(self.clusters().all().map(<[u32]>::len));
        let pairs: usize = sizes.iter().map(|size| size * (size - 1) / 2).sum();
        if pairs > MAX_PAIRS {
            let [pairs, largest, limit] = [pairs, sizes.into_iter().max().unwrap_or(0), MAX_PAIRS].map(crate::grouped);
            let message = format!(
                "the clusters have {pairs} pairs, which is past the limit of {limit}. The largest has {largest} members"
            );
            return Err(Error::Input(message).avoided_by(crate::Remedy::ListMembers));
        }
        let given = self
            .known
            .links
            .iter()
            .filter_map(|link| Some(([self.number(&link.source)?, self.number(&link.target)?], link.origin)));
        let origins: FxHashMap<Pair, Origin> = given.map(|([a, b], origin)| ([a.min(b), a.max(b)], origin)).collect();
        let link = |(pair, confidence): (Pair, f32)| {
            let [source, target] = pair.map(|number| self.entities[number as usize].iri.clone());
            let origin = origins.get(&pair).copied().unwrap_or(Origin::Matcher);
            Link { source, target, confidence: confidence.into(), origin }
        };
        let mut links: Vec<Link> = all_pairs(self.entities.len(), &self.joins).into_iter().map(link).collect();
        links.extend(
            self.known
                .links
                .iter()
                .filter(|link| [&link.source, &link.target].iter().any(|iri| self.number(iri).is_none()))
                .cloned(),
        );
        Ok(LinkSet { links, bans: self.known.bans.clone(), ..LinkSet::default() })
    }
}
