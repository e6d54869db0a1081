//! Writes what synonyms and background graphs say of an entity into its record, where the matcher weighs it like any value.
//!
//! A synonym of a name becomes an alternative name. A link to a third graph's entity becomes an identifier, which two
//! entities share if they have the same such partner.

use std::collections::BTreeSet;

use oxrdf::{LiteralRef, NamedNodeRef};
use rustc_hash::FxHashMap;

use super::synonyms::Thesaurus;
use super::{CompareAs, Comparison, Hints, Synonyms};
use crate::links::relation::Relation;
use crate::records::{Description, JobKind, LEFT, Request, Role, Side, View};
use crate::store::{Batch, TermId, iri};
use crate::value::text::normalise;
use crate::{Error, Graph, Result, Selection};

/// `ontologies/hints.ttl` has the first two as alternative names, and the last as an identifier.
pub(crate) const GIVEN_SYNONYM: &str = "urn:sameas:hint/givenSynonym";
const BACKGROUND_SYNONYM: &str = "urn:sameas:hint/backgroundSynonym";
const BACKGROUND_LINK: &str = "urn:sameas:hint/backgroundLink";
/// Beside `owl:sameAs` and its like, these say what an entity is in another graph.
const CROSS_REFERENCES: [&str; 2] = ["hasDbXref", "closeMatch"];
/// A longer value is prose, and is not rewritten.
const MAX_VALUE_BYTES: usize = 150;
/// So many namesakes may be different things by chance.
const TOLERATED_CONTRADICTIONS: usize = 4;
const SHOWN_EXAMPLES: usize = 5;

/// What a hint says of an entity.
#[derive(Clone)]
struct Statement {
    entity: TermId,
    property: String,
    text: String,
    /// It becomes the literal's datatype, so that a reason can name it.
    hint: &'static str,
}

/// The synonyms that were given and those of the background graphs, each with the property for what it yields.
pub(crate) fn thesauri(hints: &Hints) -> [(Thesaurus, &'static str); 2] {
    let mut of_background = Synonyms::default();
    hints.background.iter().for_each(|graph| of_background.extend(Synonyms::of_labels(graph)));
    [(Thesaurus::of_phrases(&hints.synonyms), GIVEN_SYNONYM), (Thesaurus::of_names(&of_background), BACKGROUND_SYNONYM)]
}

fn variants(side: &Side, (thesaurus, for_names): &(Thesaurus, &'static str)) -> Vec<Statement> {
    let mut statements = Vec::new();
    for (node, fact) in side.facts.entries().filter(|(_, fact)| side.role(fact.path).is_text()) {
        let (path, text) = (&side.paths[fact.path as usize], side.written(&fact));
        let property = match (path.role, path.route.direct()) {
            _ if text.len() > MAX_VALUE_BYTES || path.route.has_hint(crate::records::hints::Hint::LooseSynonym) => {
                continue;
            }
            (Role::Name | Role::Alias, _) => *for_names,
            // Any other value gets its variants beside it.
            (_, Some(property)) if path.view == View::Value => property,
            _ => continue,
        };
        let statement = |text| Statement {
            entity: side.nodes[node as usize],
            property: property.to_owned(),
            text,
            hint: for_names,
        };
        statements.extend(thesaurus.variants(&text).into_iter().map(statement));
    }
    statements
}

/// The pairs that a graph says are one thing, or cross-references. A literal end is an id such as `MA:0000001`.
fn references(graph: &Graph) -> impl Iterator<Item = [&str; 2]> {
    let is_reference = |property: &str| {
        Relation::of_predicate(property) == Relation::Same || CROSS_REFERENCES.contains(&iri::local_name(property))
    };
    let properties = BTreeSet::from_iter(graph.triples().iter().map(|triple| triple[1]));
    let triples =
        properties.into_iter().filter(move |&id| is_reference(graph.text(id))).flat_map(|id| graph.with_predicate(id));
    triples
        .filter(|triple| !graph.is_blank(triple[0]) && !graph.is_blank(triple[2]))
        .map(|triple| [graph.text(triple[0]), graph.text(triple[2])])
}

/// For each of the `graphs`, its entities' partners in the background.
fn background_links(graphs: &[&Graph], background: &[Graph]) -> Vec<Vec<Statement>> {
    let mut described: FxHashMap<&str, (usize, TermId)> = FxHashMap::default();
    let mut by_last_part = described.clone();
    for (number, graph) in graphs.iter().enumerate().filter(|_| !background.is_empty()) {
        for id in graph.iris().filter(|&id| !graph.about(id).is_empty()) {
            described.insert(graph.text(id), (number, id));
            by_last_part.insert(iri::local_name(graph.text(id)), (number, id));
        }
    }
    let by_id = |name: &str| by_last_part.get(&*name.replacen(':', "_", 1)).filter(|_| name.contains(':'));
    let find = |name: &str| described.get(name).or_else(|| by_id(name)).copied();
    let in_background =
        |name: &str| background.iter().find_map(|graph| Some(graph.text(graph.find_iri(&iri::of_obo_id(name))?)));
    // The graphs may cite the background themselves.
    let citations =
        graphs.iter().flat_map(|graph| references(graph)).filter_map(|[own, cited]| Some([own, in_background(cited)?]));
    let mut links = vec![Vec::new(); graphs.len()];
    for [a, b] in
        background.iter().flat_map(references).chain(citations.take(if background.is_empty() { 0 } else { usize::MAX }))
    {
        // Where both are entities of the job, the second stands for the two.
        let partner = if find(a).is_none() { a } else { b };
        for (number, entity) in [a, b].into_iter().filter_map(find) {
            links[number].push(Statement {
                entity,
                property: BACKGROUND_LINK.into(),
                text: partner.into(),
                hint: BACKGROUND_LINK,
            });
        }
    }
    links
}

/// Takes out the links that would part two entities with one name, which no other in their graphs has. If the background
/// parts most such pairs, all its links go.
///
/// The fit cannot do this: it would believe the identifiers, and doubt the names.
fn drop_contradicted(sides: &[&Side], links: &mut [Vec<Statement>]) {
    let by_name = |(side, links): (&&Side, &Vec<Statement>)| {
        let mut partners: FxHashMap<TermId, Vec<String>> = FxHashMap::default();
        links.iter().for_each(|link| partners.entry(link.entity).or_default().push(link.text.clone()));
        let mut by_name: FxHashMap<String, (TermId, Vec<String>)> = FxHashMap::default();
        for (node, entity) in side.candidates().map(|node| (node, side.nodes[node as usize])) {
            let own = partners.remove(&entity).unwrap_or_default();
            by_name
                .entry(normalise(&side.label(node)))
                .and_modify(|namesake| namesake.1.clear())
                .or_insert((entity, own));
        }
        by_name.retain(|_, (_, partners)| !partners.is_empty());
        by_name
    };
    let named = Vec::from_iter(sides.iter().zip(&*links).map(by_name));
    let (mut joined, mut parted) = (0, Vec::new());
    for (first, graphs) in named.windows(2).enumerate() {
        for (one, other) in graphs[0].iter().filter_map(|(name, one)| Some((one, graphs[1].get(name)?))) {
            if one.1.iter().any(|partner| other.1.contains(partner)) {
                joined += 1;
            } else {
                parted.push([(first, one.0), (first + 1, other.0)]);
            }
        }
    }
    let (is_reliable, doubted) =
        (parted.len() <= joined.max(TOLERATED_CONTRADICTIONS), BTreeSet::from_iter(parted.concat()));
    for (graph, links) in links.iter_mut().enumerate() {
        links.retain(|link| is_reliable && !doubted.contains(&(graph, link.entity)));
    }
}

/// The hint that gave a graph this value on this `property`, if the graph does not have it by itself.
pub(crate) fn hint_behind(graph: &Graph, property: &str, text: &str) -> Option<&'static str> {
    let has = |literal: LiteralRef<'_>| {
        graph
            .find(literal.into())
            .is_some_and(|id| graph.with_object(id).iter().any(|triple| graph.text(triple[1]) == property))
    };
    let is_behind = |hint: &&str| has(LiteralRef::new_typed_literal(text, NamedNodeRef::new_unchecked(hint)));
    [GIVEN_SYNONYM, BACKGROUND_SYNONYM]
        .into_iter()
        .find(is_behind)
        .filter(|_| !has(LiteralRef::new_simple_literal(text)))
}

fn with_statements(graph: &Graph, statements: &[Statement]) -> Graph {
    if statements.is_empty() {
        return graph.clone();
    }
    let mut batch = Batch::unscoped();
    graph.quads().for_each(|(triple, name)| batch.insert_in(triple.map(|id| graph.term(id)), name));
    for Statement { entity, property, text, hint } in statements {
        batch.insert_terms([
            graph.term(*entity),
            NamedNodeRef::new_unchecked(property).into(),
            LiteralRef::new_typed_literal(text, NamedNodeRef::new_unchecked(hint)).into(),
        ]);
    }
    batch.finish().with_files(graph.files().to_vec())
}

/// The `graphs` with what the hints say of their entities, and the hints that are left to apply.
///
/// The names of the first `rewritten` graphs get their variants. Between two graphs, one is enough.
///
/// # Errors
/// If synonyms or a background have nothing to do with the graphs.
pub(crate) fn enriched(
    graphs: &[(&Graph, &Selection)],
    rewritten: usize,
    hints: &Hints,
) -> Result<(Vec<Graph>, Hints)> {
    let plain = Vec::from_iter(graphs.iter().map(|graph| graph.0));
    let mut left = Hints { synonyms: Synonyms::default(), background: Vec::new(), ..hints.clone() };
    if hints.synonyms.is_empty() && hints.background.is_empty() {
        return Ok((plain.into_iter().cloned().collect(), left));
    }
    let mut statements = background_links(&plain, &hints.background);
    let are_linked =
        |links: &[Vec<Statement>]| links.iter().filter(|links| !links.is_empty()).count() >= graphs.len().min(2);
    let has_links = are_linked(&statements);
    let (thesauri, nothing, all) = (thesauri(hints), Graph::from_iter([]), Selection::default());
    let describe = |&(graph, selection): &(&Graph, &Selection)| {
        let requests = [Request { with_schema: true, ..Request::of(graph, selection) }, Request::of(&nothing, &all)];
        Description::new(requests, &[], &[], JobKind::TwoGraphs)
    };
    let described: Vec<_> =
        graphs.iter().take(if has_links { graphs.len() } else { rewritten }).map(describe).collect::<Result<_>>()?;
    let sides = Vec::from_iter(described.iter().map(|description| &description.sides[LEFT]));
    drop_contradicted(&sides, &mut statements);
    if are_linked(&statements) {
        let fields = [BACKGROUND_LINK; 2].map(str::to_owned);
        left.comparisons.push(Comparison { fields, kind: Some(CompareAs::Identifier), tolerance: None });
    } else {
        statements.iter_mut().for_each(Vec::clear);
    }

    let mut unused = [!hints.synonyms.is_empty(), !hints.background.is_empty() && !has_links];
    for (side, statements) in sides.iter().zip(&mut statements).take(rewritten) {
        for (thesaurus, is_unused) in thesauri.iter().zip(&mut unused) {
            let found = variants(side, thesaurus);
            *is_unused &= found.is_empty();
            statements.extend(found);
        }
    }
    let cause = match unused {
        [true, _] => "none of the synonyms occurs in the source",
        [_, true] => "the background has no links to both sides, and no synonym for the source",
        _ => {
            return Ok((plain.iter().zip(&statements).map(|(graph, own)| with_statements(graph, own)).collect(), left));
        }
    };
    let examples = sides[0].candidates().take(SHOWN_EXAMPLES).map(|node| format!("{:.60}", sides[0].label(node)));
    Err(Error::Input(format!("{cause}. Its names are such as: {}", Vec::from_iter(examples).join(", "))))
}
