//! Where the graphs disagree about a merged entity.

use std::collections::{BTreeMap, BTreeSet};

use oxrdf::TermRef;
use serde::Serialize;

use super::fuse::Identities;
use crate::index::SIDES;
use crate::pipeline::properties;
use crate::store::iri::local_name;
use crate::value::{self, DateOrder};
use crate::{Graph, LinkSet, Result, Settings};

/// Two properties say the same if they agree this far in the linked entities.
const MIN_AGREEMENT: f32 = 0.6;

/// Values that cannot all be right: the property takes one value, and the merged entity has several.
#[derive(Debug, Clone, Serialize)]
pub struct Conflict {
    /// The merged entity.
    pub entity: String,
    /// The source's and the target's property.
    pub properties: [String; 2],
    /// What the source and the target say.
    pub values: [Vec<String>; 2],
}

/// The source and target properties that say the same, one to one: by their IRI, by the links, or by their name.
pub(super) fn property_pairs(graphs: [&Graph; 2], links: &LinkSet) -> Result<Vec<[String; 2]>> {
    let (description, orientation) = crate::pipeline::describe(graphs, &Settings::default(), links, false)?;
    let mut pairs: Vec<_> =
        links.links.iter().filter_map(|link| orientation.find(&description, &link.source, &link.target)).collect();
    pairs.sort_unstable();
    let learnt = properties::property_pairs(&description, orientation, &properties::path_pairs(&description, &pairs))
        .into_iter()
        .filter(|pair| pair.agreement >= MIN_AGREEMENT);
    let [source, target] = graphs.map(|graph| {
        graph
            .triples()
            .iter()
            .map(|triple| triple[1])
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(|id| graph.text(id))
            .collect::<BTreeSet<_>>()
    });
    let identical = source.intersection(&target).map(|&iri| [iri.to_owned(), iri.to_owned()]);
    let mut used = [BTreeSet::new(), BTreeSet::new()];
    let mut is_new = |pair: &[String; 2]| {
        SIDES.into_iter().all(|side| !used[side].contains(&pair[side]))
            && SIDES.into_iter().all(|side| used[side].insert(pair[side].clone()))
    };
    let by_name: BTreeMap<&str, &str> = target.iter().map(|&iri| (local_name(iri), iri)).collect();
    // With few links nothing can be learnt, and a shared name is the best guide.
    let namesakes = source
        .iter()
        .filter(|_| links.links.len() < 10)
        .filter_map(|&iri| Some([iri.to_owned(), (*by_name.get(local_name(iri))?).to_owned()]));
    Ok(identical.chain(learnt.filter_map(|pair| pair.iris)).chain(namesakes).filter(|pair| is_new(pair)).collect())
}

pub(super) fn find(graphs: [&Graph; 2], identities: &Identities<'_>, properties: &[[String; 2]]) -> Vec<Conflict> {
    let orders = graphs.map(|graph| DateOrder::of((0..graph.iris().start).map(|id| graph.text(id))));
    let mut conflicts = Vec::new();
    for properties in properties {
        let mut values: BTreeMap<(&str, Option<&str>), [Vec<&str>; 2]> = BTreeMap::new();
        let is_single = SIDES.map(|side| {
            let graph = graphs[side];
            let statements = graph.find_iri(&properties[side]).map_or(&[][..], |id| graph.with_predicate(id));
            for &[subject, _, object] in statements {
                if let (Some(&entity), TermRef::Literal(literal)) =
                    (identities.canonical.get(graph.text(subject)), graph.term(object))
                {
                    values.entry((entity, literal.language())).or_default()[side].push(literal.value());
                }
            }
            statements.chunk_by(|a, b| a[0] == b[0]).count() * 10 >= statements.len() * 9
        });
        let disagrees = |texts: &[Vec<&str>; 2]| {
            let parsed: Vec<_> = SIDES
                .into_iter()
                .flat_map(|side| texts[side].iter().filter_map(move |text| value::parse(text, orders[side])))
                .collect();
            parsed
                .first()
                .is_some_and(|first| parsed.iter().any(|other| other.0 != first.0 && !first.1.is_same_date(other.1)))
        };
        let compared = values.values().filter(|texts| texts.iter().all(|texts| !texts.is_empty())).count();
        let found: Vec<_> =
            values.into_iter().filter(|(_, texts)| is_single == [true; 2] && disagrees(texts)).collect();
        // Where most values differ, as in "Smith, J." and "John Smith", they are spellings and no conflicts.
        if found.len() < 10 || found.len() * 2 <= compared {
            let conflict = |((entity, _), texts): ((&str, _), [Vec<&str>; 2])| Conflict {
                entity: entity.to_owned(),
                properties: properties.clone(),
                values: texts.map(|texts| texts.into_iter().map(str::to_owned).collect()),
            };
            conflicts.extend(found.into_iter().map(conflict));
        }
    }
    conflicts.sort_by(|a, b| (&a.entity, &a.properties).cmp(&(&b.entity, &b.properties)));
    conflicts
}
