//! Merges two graphs along their links.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use oxigraph::io::RdfFormat;
use oxrdf::{NamedNodeRef, TermRef};
use serde::Serialize;

use super::conflicts::{self, Conflict};
use crate::resolve::clusters::{Clusters, Joined};
use crate::store::write::write_quads;
use crate::store::{Batch, GraphBuilder, iri};
use crate::{Graph, Link, LinkSet, Result};

const EQUIVALENT_PROPERTY: &str = "http://www.w3.org/2002/07/owl#equivalentProperty";

/// How to fuse.
#[derive(Debug, Clone, Default)]
pub struct FuseOptions {
    /// Rename each target property to the source property that says the same, and state `owl:equivalentProperty`.
    pub unify_properties: bool,
}

/// A link that was left out, because through it two entities that are known to differ would have become one.
#[derive(Debug, Clone, Serialize)]
pub struct Cut {
    /// The weakest link of the chain.
    pub link: Link,
    /// The two that differ.
    pub ban: [String; 2],
}

/// Two graphs as one, and what was noticed on the way.
#[derive(Debug, Clone, Serialize)]
pub struct Fusion {
    /// How many entities have more than one IRI.
    pub merged: usize,
    /// The links that would have broken a ban.
    pub cuts: Vec<Cut>,
    /// Values that disagree. All of them are kept.
    pub conflicts: Vec<Conflict>,
    /// Each renamed target property, and its new name.
    pub unified: BTreeMap<String, String>,
    /// What the source said, what the target said, and what fusing adds.
    #[serde(skip)]
    parts: [Graph; 3],
}

/// IRIs in clusters. Each is spelt as its graph spells it.
pub(super) struct Identities<'a> {
    /// For each IRI that a link names, the one that stands for its cluster: the source's first.
    pub canonical: BTreeMap<&'a str, &'a str>,
    pub cuts: Vec<Cut>,
}

impl<'a> Identities<'a> {
    pub fn new(graphs: [&'a Graph; 2], links: &'a LinkSet) -> Self {
        let spelt =
            |iri: &'a String| graphs.iter().find_map(|graph| Some(graph.text(graph.find_iri(iri)?))).unwrap_or(iri);
        let ends = |link: &'a Link| [spelt(&link.source), spelt(&link.target)];
        let iris: Vec<&str> = links.links.iter().flat_map(ends).collect::<BTreeSet<_>>().into_iter().collect();
        let numbers = |ends: [&str; 2]| {
            Some([iris.binary_search(&ends[0]).ok()? as u32, iris.binary_search(&ends[1]).ok()? as u32])
        };
        let stated = graphs
            .iter()
            .flat_map(|graph| graph.scan(iri::DIFFERENT_FROM).map(|ids| <[_; 2]>::from(ids).map(|id| graph.text(id))));
        let mut clusters = Clusters::new(iris.len(), links.bans.iter().map(ends).chain(stated).filter_map(numbers));
        let mut strongest_first: Vec<&Link> = links.links.iter().collect();
        strongest_first.sort_by(|a, b| {
            b.confidence.total_cmp(&a.confidence).then_with(|| (&a.source, &a.target).cmp(&(&b.source, &b.target)))
        });
        let cuts = strongest_first.into_iter().filter_map(|link| match clusters.join(numbers(ends(link))?) {
            Joined::Cut(ban) => {
                Some(Cut { link: link.clone(), ban: ban.map(|number| iris[number as usize].to_owned()) })
            }
            Joined::Already | Joined::Now(_) => None,
        });
        let cuts = cuts.collect();
        let is_undescribed = |graph: &Graph, iri: &str| graph.find_iri(iri).is_none_or(|id| graph.about(id).is_empty());
        let mut canonical = BTreeMap::new();
        for members in (0..iris.len() as u32)
            .map(|number| (number, clusters.members(number)))
            .filter(|(number, members)| members[0] == *number)
            .map(|cluster| cluster.1)
        {
            let members = members.iter().map(|&member| iris[member as usize]);
            let first = members
                .clone()
                .min_by_key(|&iri| (is_undescribed(graphs[0], iri), graphs[0].find_iri(iri).is_none(), iri));
            canonical.extend(members.zip(first.into_iter().cycle()));
        }
        Self { canonical, cuts }
    }

    pub fn of<'b>(&self, iri: &'b str) -> &'b str
    where
        'a: 'b,
    {
        self.canonical.get(iri).copied().unwrap_or(iri)
    }
}

/// Gives linked entities one IRI, with `owl:sameAs` to their others. No statement and no spelling is lost.
///
/// # Errors
/// Only if the graphs cannot be described.
pub fn fuse(source: &Graph, target: &Graph, links: &LinkSet, options: &FuseOptions) -> Result<Fusion> {
    let graphs = [source, target];
    let identities = Identities::new(graphs, links);
    let properties = conflicts::property_pairs(graphs, links)?;
    let unified: BTreeMap<String, String> = properties
        .iter()
        .filter(|[source, target]| options.unify_properties && source != target)
        .map(|[source, target]| (target.clone(), source.clone()))
        .collect();
    let node = |iri| TermRef::from(NamedNodeRef::new_unchecked(iri));
    let mut documents = 1..;
    let mut part = |triples: &mut dyn Iterator<Item = [TermRef<'_>; 3]>| {
        let (mut builder, mut batch) = (GraphBuilder::default(), Batch::new(documents.next().unwrap_or_default()));
        triples.for_each(|terms| batch.insert_terms(terms));
        builder.append(batch);
        builder.finish()
    };
    let [source, target] = [(source, &BTreeMap::new()), (target, &unified)].map(|(graph, renamed)| {
        let entity = |id: u32| {
            if graph.iris().contains(&id) {
                NamedNodeRef::new_unchecked(identities.of(graph.text(id))).into()
            } else {
                graph.term(id)
            }
        };
        let property = |id: u32| {
            renamed.get(graph.text(id)).map_or(graph.term(id), |name: &String| NamedNodeRef::new_unchecked(name).into())
        };
        part(
            &mut graph
                .triples()
                .iter()
                .map(|&[subject, predicate, object]| [entity(subject), property(predicate), entity(object)]),
        )
    });
    let aliases = || identities.canonical.iter().filter(|(old, new)| old != new);
    let same = aliases().map(|(old, new)| [*new, iri::SAME_AS, *old].map(node));
    let added = part(&mut same.chain(unified.iter().map(|(old, new)| [new, EQUIVALENT_PROPERTY, old].map(node))));
    Ok(Fusion {
        merged: aliases().map(|(_, new)| new).collect::<BTreeSet<_>>().len(),
        conflicts: conflicts::find(graphs, &identities, &properties),
        cuts: identities.cuts,
        unified,
        parts: [source, target, added],
    })
}

impl Fusion {
    /// The merged graph.
    pub fn graph(&self) -> Graph {
        Graph::union(&self.parts)
    }

    /// Writes the merged graph. In N-Quads and TriG, what the source and the target said is in the graphs with these
    /// `names`, and what fusing adds is in the default graph.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, format: RdfFormat, names: [&str; 2], out: &mut dyn Write) -> io::Result<()> {
        if !matches!(format, RdfFormat::NQuads | RdfFormat::TriG) {
            return self.graph().write(format, out);
        }
        let parts = self.parts.iter().zip([Some(names[0]), Some(names[1]), None]);
        write_quads(parts.flat_map(|(part, name)| part.iter().map(move |terms| (terms, name))), format, out)
    }
}
