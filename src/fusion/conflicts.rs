//! Where the graphs disagree about a merged entity.

use std::collections::BTreeMap;

use oxrdf::{LiteralRef, TermRef};
use serde::Serialize;

use super::identities::Identities;
use super::properties::{SharedProperties, SharedProperty};
use crate::Graph;
use crate::pair::SIDES;
use crate::store::iri::{escape, local_name};
use crate::value::{self, Conventions, Form, Reading, placeholder};

/// Fewer differing spellings than this are listed, even if they are most of the values.
const FEW: usize = 10;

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

/// For each merged entity and language, what the two graphs say.
type Values<'a> = BTreeMap<(&'a str, Option<&'a str>), [Vec<LiteralRef<'a>>; 2]>;

/// Empty unless both properties usually have one value for a language.
fn single_values<'a>(graphs: &[&'a Graph], identities: &Identities<'a>, shared: &SharedProperty) -> Values<'a> {
    let mut values = Values::new();
    for side in SIDES {
        let graph = graphs[shared.graphs[side]];
        let statements = graph.find_iri(&shared.iris[side]).map_or(&[][..], |id| graph.with_predicate(id));
        let literals = statements.iter().filter_map(|&[subject, _, object]| match graph.term(object) {
            TermRef::Literal(literal) => Some((graph.text(subject), literal)),
            _ => None,
        });
        // Each table has its own ids.
        let literals = Vec::from_iter(
            literals.filter(|(subject, literal)| local_name(subject) != escape(literal.value()).to_string()),
        );
        if literals.chunk_by(|a, b| (a.0, a.1.language()) == (b.0, b.1.language())).count() * 10 < literals.len() * 9 {
            return Values::new();
        }
        for (subject, literal) in literals {
            if let Some(&entity) = identities.canonical.get(subject) {
                values.entry((entity, literal.language())).or_default()[side].push(literal);
            }
        }
    }
    values
}

pub(super) fn find(graphs: &[&Graph], identities: &Identities<'_>, properties: &SharedProperties) -> Vec<Conflict> {
    let conventions = Vec::from_iter(
        graphs.iter().map(|graph| Conventions::of_all((0..graph.iris().start).map(|id| graph.text(id)))),
    );
    let mut conflicts = Vec::new();
    for shared in &properties.0 {
        let values = single_values(graphs, identities, shared);
        let worst = |literals: &[Vec<LiteralRef<'_>>; 2]| {
            let mut parsed = Vec::new();
            for (literals, graph) in literals.iter().zip(shared.graphs) {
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
                graphs: shared.graphs,
                properties: shared.iris.clone(),
                values: literals.map(|literals| literals.iter().map(|literal| literal.value().to_owned()).collect()),
            });
        }
    }
    conflicts.sort_by(|a, b| (&a.entity, a.graphs, &a.properties).cmp(&(&b.entity, b.graphs, &b.properties)));
    conflicts
}
