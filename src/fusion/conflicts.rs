//! Where the graphs disagree about a merged entity.

use std::collections::BTreeMap;

use oxrdf::{LiteralRef, TermRef};
use serde::Serialize;

use super::identities::Identities;
use super::properties::SharedProperties;
use crate::Graph;
use crate::store::iri::{escape, local_name};
use crate::value::{self, Conventions, Form, Reading, placeholder};

/// Fewer differing spellings than this are listed, even if they are most of the values.
const FEW: usize = 10;
/// A value is compared with those of the first so many graphs that have one, so that the work grows as the graphs do.
const GRAPHS_COMPARED: usize = 2;

/// Values that cannot all be right: the property takes one value, and the merged entity has several.
#[derive(Debug, Clone, Serialize)]
pub struct Conflict {
    /// The merged entity.
    pub entity: String,
    /// The numbers of the two graphs, from 0.
    pub graphs: [usize; 2],
    /// The property in each.
    pub properties: [String; 2],
    /// What each says.
    pub values: [Vec<String>; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Difference {
    None,
    /// Two texts with a word in common, as "Smith, J." and "John Smith".
    Spelling,
    Value,
}

fn difference(a: &(String, Form), b: &(String, Form)) -> Difference {
    let [a, b] = [a, b].map(|(key, form)| Reading::new(key, *form));
    let share_a_word = || a.key.split(' ').any(|word| word.len() > 1 && b.key.split(' ').any(|other| other == word));
    if a.agrees_with(b) {
        Difference::None
    } else if a.form.is_text() && b.form.is_text() && share_a_word() {
        Difference::Spelling
    } else {
        Difference::Value
    }
}

/// A merged entity, and a language.
type Subject<'a> = (&'a str, Option<&'a str>);
/// A property of the graph with this number.
type Column<'a> = (usize, &'a str);
/// What two columns say of each subject.
type Values<'a> = BTreeMap<Subject<'a>, [Vec<LiteralRef<'a>>; 2]>;

/// What a property says of the merged entities. `None` unless it usually has one value for a language.
fn single_values<'a>(
    graph: &'a Graph,
    property: &str,
    identities: &Identities<'a>,
) -> Option<BTreeMap<Subject<'a>, Vec<LiteralRef<'a>>>> {
    let statements = graph.find_iri(property).map_or(&[][..], |id| graph.with_predicate(id));
    let literals = statements.iter().filter_map(|&[subject, _, object]| match graph.term(object) {
        TermRef::Literal(literal) => Some((graph.text(subject), literal)),
        _ => None,
    });
    // Each table has its own ids.
    let literals = Vec::from_iter(
        literals.filter(|(subject, literal)| local_name(subject) != escape(literal.value()).to_string()),
    );
    if literals.chunk_by(|a, b| (a.0, a.1.language()) == (b.0, b.1.language())).count() * 10 < literals.len() * 9 {
        return None;
    }
    let mut values: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (subject, literal) in literals {
        if let Some(&entity) = identities.canonical.get(subject) {
            values.entry((entity, literal.language())).or_default().push(literal);
        }
    }
    Some(values)
}

/// The values to compare among a `group` of columns that say the same.
fn to_compare<'a>(
    graphs: &[&'a Graph],
    identities: &Identities<'a>,
    group: Vec<Column<'a>>,
) -> BTreeMap<[Column<'a>; 2], Values<'a>> {
    let (mut columns, mut said) = (Vec::new(), BTreeMap::<Subject<'a>, Vec<_>>::new());
    for column in group {
        let Some(values) = single_values(graphs[column.0], column.1, identities) else { continue };
        columns.push(column);
        values.into_iter().for_each(|(subject, literals)| said.entry(subject).or_default().push((column, literals)));
    }
    let mut pairs: BTreeMap<_, Values<'a>> = BTreeMap::new();
    for (subject, mut said) in said {
        // Two records of one graph may disagree although no other graph says anything.
        if let [(only, _)] = said[..] {
            said.extend(columns.iter().find(|&&column| column != only).map(|&column| (column, Vec::new())));
            said.sort_by_key(|own| own.0);
        }
        for (at, later) in said.iter().enumerate() {
            for earlier in said[..at].iter().take(GRAPHS_COMPARED) {
                pairs.entry([earlier.0, later.0]).or_default().insert(subject, [earlier.1.clone(), later.1.clone()]);
            }
        }
    }
    pairs
}

pub(super) fn find<'a>(
    graphs: &[&'a Graph],
    identities: &Identities<'a>,
    properties: &'a SharedProperties,
) -> Vec<Conflict> {
    let conventions = Vec::from_iter(
        graphs.iter().map(|graph| Conventions::of_all((0..graph.iris().start).map(|id| graph.text(id)))),
    );
    let mut conflicts = Vec::new();
    for (columns, values) in properties.groups().flat_map(|group| to_compare(graphs, identities, group)) {
        let worst = |literals: &[Vec<LiteralRef<'_>>; 2]| {
            let mut parsed = Vec::new();
            for (literals, (graph, _)) in literals.iter().zip(columns) {
                parsed.extend(literals.iter().filter_map(|&literal| value::of_literal(literal, &conventions[graph])));
            }
            parsed.retain(|value| !placeholder::CUSTOMARY.contains(&value.0.as_str()));
            parsed.iter().map(|other| difference(&parsed[0], other)).max().unwrap_or(Difference::None)
        };
        let differences: Vec<Difference> = values.values().map(worst).collect();
        let compared = values.values().filter(|literals| literals.iter().all(|side| !side.is_empty())).count();
        let respelt = differences.iter().filter(|&&difference| difference == Difference::Spelling).count();
        // Where most texts are spelt in another way, that is the graphs' style and no conflict.
        let least = if respelt >= FEW && respelt * 2 > compared { Difference::Value } else { Difference::Spelling };
        for (((entity, _), literals), _) in
            values.into_iter().zip(differences).filter(|(_, difference)| *difference >= least)
        {
            conflicts.push(Conflict {
                entity: entity.to_owned(),
                graphs: columns.map(|column| column.0),
                properties: columns.map(|column| column.1.to_owned()),
                values: literals.map(|literals| literals.iter().map(|literal| literal.value().to_owned()).collect()),
            });
        }
    }
    conflicts.sort_by(|a, b| (&a.entity, a.graphs, &a.properties).cmp(&(&b.entity, b.graphs, &b.properties)));
    conflicts
}
