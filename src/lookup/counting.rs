//! What is counted over all of a graph, so that an excerpt can be read as the whole would be.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::compare::attributes::coincidences;
use crate::compare::names::Names;
use crate::compare::words::Glossary;
use crate::records::layout::Layout;
use crate::records::{Copies, Description, RIGHT, Role, Side};
use crate::signal::Signals;
use crate::statistics::{Counted, Key, extended};
use crate::store::Rows;

/// The names of a graph that is described alone.
pub(crate) fn names(description: &Description) -> Names {
    let side = &description.sides[RIGHT];
    let name_paths = (0..side.paths.len() as u32).filter(|&path| side.role(path) <= Role::Alias).collect();
    let glossary = Glossary::of(description).into();
    Names::new(description, glossary, &Copies::default(), Signals::without(&[]), &[Vec::new(), name_paths])
}

/// The `layout` with its counts.
pub(crate) fn counted_layout(side: &Side, names: &Names, layout: Layout) -> Layout {
    Layout {
        entities: side.candidates().count(),
        named: side.candidates().filter(|&node| names.of_entity(RIGHT, node).next().is_some()).count(),
        randomness: names.randomness,
        class_sizes: class_sizes(side),
        coincidences: coincidences_by_path(side),
        ..layout
    }
}

fn class_sizes(side: &Side) -> BTreeMap<String, u32> {
    let mut sizes = FxHashMap::default();
    side.candidates().for_each(|node| *sizes.entry(side.kinds[node as usize]).or_default() += 1);
    sizes.into_iter().map(|(kind, size)| (side.kind_iri(kind).unwrap_or_default().to_owned(), size)).collect()
}

fn coincidences_by_path(side: &Side) -> BTreeMap<Key, f32> {
    let mut values = Rows::group(side.paths.len(), side.facts.items().iter().map(|fact| (fact.path, fact.value)));
    values.for_each_mut(<[u32]>::sort_unstable);
    let of_values = |values: &[u32]| coincidences(values.chunk_by(|a, b| a == b).map(|run| run.len() as u32));
    (0..).zip(values.iter()).map(|(path, values)| (side.path_name(path).key(), of_values(values))).collect()
}

/// For each node, the keys of its names, its paths and its values on them.
/// `entry` gets each key, and with that of a value its path's.
pub(crate) fn fact_keys<T: Copy + Send + Sync>(
    description: &Description,
    names: &Names,
    entry: fn(Key, Option<Key>) -> T,
) -> Rows<T> {
    let (side, values) = (&description.sides[RIGHT], &description.lexicon.keys);
    let paths = side.path_keys();
    Rows::build(side.len(), |node, keys| {
        for (value, is_alias) in names.of_entity(RIGHT, node) {
            keys.push(entry(Counted::NameOrAlias.key(values.get(value)), None));
            keys.extend((!is_alias).then(|| entry(Counted::Name.key(values.get(value)), None)));
        }
        for facts in side.facts[node].chunk_by(|a, b| a.path == b.path) {
            let path = paths[facts[0].path as usize];
            keys.push(entry(path, None));
            keys.extend(facts.iter().map(|fact| entry(extended(path, values.get(fact.value)), Some(path))));
        }
    })
}
