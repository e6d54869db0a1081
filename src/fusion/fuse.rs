//! Merges graphs along their links.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use oxigraph::io::RdfFormat;
use oxrdf::{NamedNodeRef, TermRef};
use serde::Serialize;

use super::conflicts::{self, Conflict};
use super::identities::{Cut, Identities};
use super::properties::SharedProperties;
use crate::records::naming::Named;
use crate::store::write::{has_named_graphs, write_quads};
use crate::store::{Batch, TermId, iri, minted};
use crate::{Graph, Link, LinkSet, Result, Unbound};

const HAS_PART: &str = "http://purl.org/dc/terms/hasPart";
const DERIVED_FROM: &str = "http://www.w3.org/ns/prov#wasDerivedFrom";

/// How to fuse.
#[derive(Debug, Clone, Default)]
pub struct FuseOptions {
    /// Rename each property to that of an earlier graph which says the same, and state `owl:equivalentProperty`.
    pub unify_properties: bool,
}

/// Several graphs as one, and what was noticed on the way.
#[derive(Debug, Clone, Serialize)]
pub struct Fusion {
    /// How many entities have more than one IRI in the graphs.
    pub merged: usize,
    /// The links and bans that did not bind as they were written.
    pub unbound: Unbound,
    /// The links that would have broken a ban.
    pub cuts: Vec<Cut>,
    /// Values that disagree. All of them are kept.
    pub conflicts: Vec<Conflict>,
    /// Each renamed property, and its new name.
    pub unified: BTreeMap<String, String>,
    #[serde(skip)]
    pub(super) parts: Vec<FusedInput>,
    #[serde(skip)]
    added: Graph,
    /// For each IRI that was merged, the one that stands for it.
    #[serde(skip)]
    pub(super) canonical: BTreeMap<String, String>,
    #[serde(skip)]
    pub(super) properties: SharedProperties,
}

/// What one graph said.
#[derive(Debug, Clone)]
pub(super) struct FusedInput {
    pub original: Graph,
    merged: Graph,
    /// The statements about IRIs that merged with another of this graph, with the IRIs that they had.
    as_written: Graph,
}

fn node(iri: &str) -> TermRef<'_> {
    NamedNodeRef::new_unchecked(iri).into()
}

/// Gives linked entities one IRI, with `owl:sameAs` to their others. No statement and no spelling is lost.
///
/// # Errors
/// If none of the links is between entities of these graphs.
pub fn fuse(source: &Graph, target: &Graph, links: &LinkSet, options: &FuseOptions) -> Result<Fusion> {
    fuse_all(&[source, target], links, options)
}

/// Like [`fuse`], for any number of graphs. An entity keeps the IRI that the earliest of them gives it.
///
/// # Errors
/// As for [`fuse`].
pub fn fuse_all(graphs: &[&Graph], links: &LinkSet, options: &FuseOptions) -> Result<Fusion> {
    let (graphs, links, unbound) = bind(graphs, links)?;
    let graphs = Vec::from_iter(&graphs);
    let identities = Identities::new(&graphs, &links);
    let properties = SharedProperties::find(&graphs, &identities)?;
    let unified = if options.unify_properties { properties.renamings(&graphs) } else { BTreeMap::new() };
    let parts =
        (1..).zip(&graphs).map(|(number, graph)| FusedInput::new(number, graph, &identities, &unified)).collect();
    let aliases = || identities.canonical.iter().filter(|(old, new)| old != new);
    let mut added = Batch::new(0);
    aliases().for_each(|(old, new)| added.insert_terms([*new, iri::SAME_AS, *old].map(node)));
    unified
        .iter()
        .for_each(|(old, new)| added.insert_terms([new, crate::store::iri::EQUIVALENT_PROPERTY, old].map(node)));
    for (property, references) in &links.references {
        for Link { source, target, .. } in references {
            added.insert_terms([identities.of(source), property, identities.of(target)].map(node));
        }
    }
    Ok(Fusion {
        merged: identities.merged,
        unbound,
        conflicts: conflicts::find(&graphs, &identities, &properties),
        canonical: aliases().map(|(old, new)| (old.to_string(), new.to_string())).collect(),
        cuts: identities.cuts,
        unified,
        parts,
        added: added.finish(),
        properties,
    })
}

/// The graphs with IRIs for the blank nodes that the links name, and the links as those graphs spell them.
fn bind(graphs: &[&Graph], links: &LinkSet) -> Result<(Vec<Graph>, LinkSet, Unbound)> {
    let mut named = Named::all(graphs);
    let all_named: Vec<Graph> = named.iter().map(Named::with_blank_entities_named).collect();
    let (mut bound, unbound) = links.bound_to(&Vec::from_iter(&all_named))?;
    for (property, references) in &links.references {
        let (references, _) = LinkSet::from(references.clone()).bound_to(&Vec::from_iter(&all_named))?;
        bound.references.insert(property.clone(), references.links);
    }
    let all = bound.links.iter().chain(bound.references.values().flatten());
    let linked: BTreeSet<&String> = all.flat_map(|link| [&link.source, &link.target]).collect();
    named.iter_mut().for_each(|named| named.blank_entities.retain(|_, iri| linked.contains(iri)));
    Ok((named.iter().map(Named::with_blank_entities_named).collect(), bound, unbound))
}

impl FusedInput {
    /// `number` keeps the blank nodes of the graphs apart.
    fn new(number: usize, graph: &Graph, identities: &Identities<'_>, unified: &BTreeMap<String, String>) -> Self {
        let mut members: BTreeMap<&str, Vec<TermId>> = BTreeMap::new();
        for id in graph.iris() {
            identities
                .canonical
                .get(graph.text(id))
                .into_iter()
                .for_each(|iri| members.entry(iri).or_default().push(id));
        }
        let twice: BTreeSet<TermId> = members.into_values().filter(|own| own.len() > 1).flatten().collect();
        let entity =
            |id: TermId| if graph.iris().contains(&id) { node(identities.of(graph.text(id))) } else { graph.term(id) };
        let property = |id: TermId| unified.get(graph.text(id)).map_or(graph.term(id), |name| node(name));
        let [mut merged, mut as_written] = [number; 2].map(Batch::new);
        for (triple @ [subject, predicate, object], name) in graph.quads() {
            merged.insert_in([entity(subject), property(predicate), entity(object)], name);
            if twice.contains(&subject) || twice.contains(&object) {
                as_written.insert_in(triple.map(|id| graph.term(id)), name);
            }
        }
        Self { original: graph.clone(), merged: merged.finish(), as_written: as_written.finish() }
    }
}

/// The names of one input's graphs in the output.
struct GraphNames<'a> {
    input: &'a str,
    /// The names that an earlier input uses too.
    taken: &'a BTreeSet<String>,
}

impl GraphNames<'_> {
    fn merged(&self, name: Option<TermRef<'_>>) -> String {
        match name {
            None => self.input.to_owned(),
            Some(TermRef::NamedNode(name)) if !self.taken.contains(name.as_str()) => name.as_str().to_owned(),
            Some(name) => format!("{}/{}", self.input, iri::escape(name.to_string().trim_matches(['<', '>']))),
        }
    }

    fn as_written(&self, name: Option<TermRef<'_>>) -> String {
        format!("{}as-written/{}", minted::PREFIX, iri::escape(&self.merged(name)))
    }
}

impl Fusion {
    /// The merged graph.
    pub fn graph(&self) -> Graph {
        Graph::union(self.parts.iter().map(|part| &part.merged).chain([&self.added]))
    }

    /// Writes the merged graph. N-Quads and TriG keep who said what: each input's named graphs stay, its default
    /// graph gets its name of `names`, and what fusing adds is in the default graph.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write<'a>(&self, format: RdfFormat, names: impl AsRef<[&'a str]>, out: &mut dyn Write) -> io::Result<()> {
        if !has_named_graphs(format) {
            return self.graph().write(format, out);
        }
        // Each graph of the output, with its name and its statements.
        let mut graphs: Vec<(Option<String>, Vec<[TermRef<'_>; 3]>)> = Vec::new();
        let (mut taken, mut about_graphs) = (BTreeSet::new(), BTreeSet::new());
        for (part, &input) in self.parts.iter().zip(names.as_ref()) {
            let names = GraphNames { input, taken: &taken };
            for (name, statements) in by_graph(&part.merged) {
                let name = names.merged(name);
                about_graphs.extend((name != input).then(|| [input.into(), HAS_PART.into(), name.clone()]));
                graphs.push((Some(name), statements));
            }
            for (name, statements) in by_graph(&part.as_written) {
                about_graphs.insert([names.merged(name), DERIVED_FROM.into(), names.as_written(name)]);
                graphs.push((Some(names.as_written(name)), statements));
            }
            taken.extend(part.merged.graph_names().map(|name| name.to_string().trim_matches(['<', '>']).to_owned()));
        }
        let about_graphs = about_graphs.iter().map(|triple: &[String; 3]| triple.each_ref().map(|iri| node(iri)));
        graphs.push((None, self.added.iter().chain(about_graphs).collect()));
        let quads = graphs
            .iter()
            .flat_map(|(name, statements)| statements.iter().map(|&terms| (terms, name.as_deref().map(node))));
        write_quads(quads, format, out)
    }
}

/// The statements of each graph of a dataset, with its name.
fn by_graph(dataset: &Graph) -> Vec<(Option<TermRef<'_>>, Vec<[TermRef<'_>; 3]>)> {
    let mut graphs: Vec<(_, Vec<_>)> = Vec::new();
    for (triple, name) in dataset.quads() {
        let terms = triple.map(|id| dataset.term(id));
        match graphs.last_mut().filter(|last| last.0 == name) {
            Some(last) => last.1.push(terms),
            None => graphs.push((name, vec![terms])),
        }
    }
    graphs
}
