//! Narrows a large graph to what a short list could be linked with.

use rustc_hash::FxHashSet;

use super::earlier::without_statements;
use super::given;
use crate::lookup::Excerpt;
use crate::records::naming::named_pair;
use crate::store::TermId;
use crate::{Dataset, Graph, Index, LinkSet, Result, Selection, Settings};

/// A graph is looked up in from this many IRIs, and this many for each row of the list.
const MIN_IRIS: usize = 50_000;
const MIN_IRIS_PER_ROW: usize = 50;
/// A run can afford more candidates than one query of a service.
const BREADTH: usize = 3;

/// One side of a job, as an excerpt of its index.
pub(crate) struct LookedUp {
    /// 0 for the source, and 1 for the target.
    pub side: usize,
    pub index: Index,
    pub excerpt: Excerpt,
    /// Whether the other side is one query of the service, and not a list.
    pub is_query: bool,
}

/// The graphs and the settings that a job runs on.
pub(super) struct Narrowed {
    pub graphs: [Graph; 2],
    pub settings: Settings,
    pub looked_up: Option<LookedUp>,
    /// How many entities of the index the user chose, if they chose any.
    pub chosen: Option<usize>,
}

/// How many rows a graph has, if it is a list: none of its entities points to another.
fn rows(graph: &Graph) -> Option<usize> {
    let is_row = |id: TermId| graph.iris().contains(&id) && !graph.about(id).is_empty();
    let is_list = !graph.triples().iter().any(|triple| is_row(triple[2]));
    is_list.then(|| graph.iris().filter(|&id| is_row(id)).count())
}

/// Whether a list of so many rows is looked up in a graph with so many IRIs.
pub(crate) fn is_worth_looking_up(rows: usize, iris: usize) -> bool {
    iris >= MIN_IRIS.max(MIN_IRIS_PER_ROW * rows)
}

pub(super) fn narrowed(datasets: [&Dataset; 2], settings: &Settings) -> Result<Narrowed> {
    let large = usize::from(datasets[1].iri_count() >= datasets[0].iri_count());
    let (mut datasets, mut settings) = (datasets.map(Dataset::clone), settings.clone());
    datasets[1 - large] = Dataset::Graph(datasets[1 - large].graph()?);
    for dataset in datasets.iter_mut().filter(|_| !settings.previous.links.is_empty()) {
        *dataset = Dataset::Graph(without_statements(&dataset.graph()?, &settings.previous.links));
    }
    // Entities get their IRIs first, so that a graph counts as its index does.
    let graphs = named_pair(datasets.each_ref().map(Dataset::in_memory).each_ref());
    for (dataset, graph) in datasets.iter_mut().zip(&graphs) {
        if let Dataset::Graph(own) = dataset {
            own.clone_from(graph);
        }
    }
    let list = &graphs[1 - large];
    let selection = [&settings.source, &settings.target][large].clone();
    let is_looked_up = rows(list).is_some_and(|rows| is_worth_looking_up(rows, datasets[large].iri_count()))
        && !settings.method.is_published()
        && settings.previous.links.is_empty()
        && !settings.with_saved_hints().hints.widen_the_search()
        && selection.reads_as_default();
    let in_full = |settings: Settings| {
        Ok(Narrowed { graphs: [datasets[0].graph()?, datasets[1].graph()?], settings, looked_up: None, chosen: None })
    };
    if !is_looked_up {
        return in_full(settings);
    }

    let index = datasets[large].index()?;
    let ignored =
        Vec::from_iter(settings.ignored_properties.iter().filter(|name| !list.find_named(name).is_empty()).cloned());
    let mut found = index.search(list, &ignored, BREADTH, &|_| Ok(true))?;
    let mut chosen: Option<FxHashSet<TermId>> = None;
    // Names that are no IRIs of the graph, and selections, can only be resolved in the whole of it.
    if selection.is_narrowing() || !are_spelt_as_in(&index, &settings.seeds)? {
        let whole = datasets[large].graph()?;
        let both = if large == 1 { [list, &whole] } else { [&whole, list] };
        let (bound, _) = settings.seeds.bound_to(&both)?;
        found.extend(ends(&bound).filter_map(|iri| whole.find_iri(iri)));
        let ids = given::bound(&selection, &whole).chosen(&whole, ["source", "target"][large])?;
        // An index cannot search for what it read as parts.
        if index.has_part_among(ids.iter().flatten().copied())? {
            return in_full(settings);
        }
        chosen = ids.map(FxHashSet::from_iter);
    }
    if let Some(ids) = &chosen {
        found.extend(index.search(list, &ignored, BREADTH, &|id| Ok(ids.contains(&id)))?);
    }
    let shared = list.iris().map(|id| list.text(id));
    for iri in ends(&settings.seeds).chain(settings.examined.iter().map(String::as_str)).chain(shared) {
        found.extend(index.find_entity(iri)?);
    }
    let excerpt = index.excerpt(&found, true)?;
    if let Some(ids) = &chosen {
        let entities =
            Some(excerpt.entities.iter().filter(|(_, id)| ids.contains(id)).map(|(iri, _)| iri.clone()).collect());
        *[&mut settings.source, &mut settings.target][large] = Selection { entities, ..Selection::default() };
    }
    let mut graphs = graphs;
    graphs[large] = excerpt.graph.clone();
    Ok(Narrowed {
        graphs,
        settings,
        looked_up: Some(LookedUp { side: large, index, excerpt, is_query: false }),
        chosen: chosen.map(|ids| ids.len()),
    })
}

fn ends(links: &LinkSet) -> impl Iterator<Item = &str> {
    links.links.iter().chain(&links.bans).flat_map(|link| [link.source.as_str(), &link.target])
}

/// Whether an end of each link and ban is an IRI of the index.
fn are_spelt_as_in(index: &Index, links: &LinkSet) -> Result<bool> {
    for link in links.links.iter().chain(&links.bans) {
        if index.find_iri(&link.source)?.or(index.find_iri(&link.target)?).is_none() {
            return Ok(false);
        }
    }
    Ok(true)
}
