//! Which entities of an endpoint the user chose. No query here reads more than those, or a sample of fixed size.

use std::collections::BTreeSet;

use spargebra::algebra::GraphPattern;

use super::client::{Client, among};
use super::describe::MAX_BATCH;
use crate::store::iri;
use crate::{Error, Query, Remedy, Result, Selection};

/// A class that is named by its last part is sought among this many typed entities and declared classes.
const SAMPLED_TYPES: usize = 100_000;
const MAX_SAMPLED_CLASSES: usize = 10_000;
const LISTED_CLASSES: usize = 30;

/// The entities of the selection, or `None` for all.
pub(super) fn entities(client: &Client<'_>, selection: &Selection) -> Result<Option<BTreeSet<String>>> {
    let mut choices: Vec<BTreeSet<String>> =
        selection.entities.iter().map(|iris| iris.iter().cloned().collect()).collect();
    if !selection.classes.is_empty() {
        let mut all = BTreeSet::new();
        for class in &selection.classes {
            all.extend(members(client, selection, class)?);
        }
        if all.is_empty() {
            return Err(nothing_chosen(
                client,
                selection,
                &format!("has no entity of the class {}", selection.classes.join(" or ")),
            ));
        }
        choices.push(all);
    }
    if let Some(query) = &selection.query {
        let selected = first_column(client, query)?;
        if selected.is_empty() {
            return Err(nothing_chosen(client, selection, "gives no IRI in the first column of the query"));
        }
        choices.push(selected);
    }
    Ok(choices.into_iter().reduce(|chosen, also| &chosen & &also))
}

fn first_column(client: &Client<'_>, query: &Query) -> Result<BTreeSet<String>> {
    let spargebra::Query::Select { pattern, dataset: None, .. } = query.algebra() else {
        return Err(
            Error::Usage("a query for an endpoint is a SELECT without FROM".into()).avoided_by(Remedy::NameGraph)
        );
    };
    let mut first = None;
    GraphPattern::on_in_scope_variable(pattern, |variable| _ = first.get_or_insert_with(|| variable.to_string()));
    let (prologue, body) = query.text();
    Ok(client.with_prologue(prologue).list(first.as_deref().unwrap_or("?s"), &format!("{{ {body}\n}}"))?)
}

fn sampled_classes(client: &Client<'_>, selection: &Selection) -> Result<BTreeSet<String>> {
    let [is_a, _] = selection.class_properties();
    let pattern = format!("{{ SELECT ?s WHERE {{ ?member <{is_a}> ?s }} LIMIT {SAMPLED_TYPES} }}");
    Ok(client.sample(&pattern, MAX_SAMPLED_CLASSES)?)
}

fn nothing_chosen(client: &Client<'_>, selection: &Selection, cause: &str) -> Error {
    let classes =
        Vec::from_iter(sampled_classes(client, selection).unwrap_or_default().into_iter().take(LISTED_CLASSES));
    let message = format!("the endpoint {cause}. A rare class needs its whole IRI. A sample of its entities has");
    if classes.is_empty() {
        Error::Input(format!("{message} no class")).avoided_by(Remedy::NameTypeProperty)
    } else {
        Error::Input(format!("{message} the classes:\n  {}", classes.join("\n  ")))
    }
}

/// The members of a class and of its subclasses. These are found level by level, as servers differ on `*` paths.
fn members(client: &Client<'_>, selection: &Selection, class: &str) -> Result<BTreeSet<String>> {
    let [is_a, subclass_of] = selection.class_properties();
    let mut level = BTreeSet::from([class.to_owned()]);
    if !iri::is_valid(class) {
        level = sampled_classes(client, selection)?;
        level.extend(client.sample(&format!("?s a <{}>", iri::OWL_CLASS), MAX_SAMPLED_CLASSES)?);
        level.retain(|known| iri::local_name(known) == class);
    }
    let (mut seen, mut members) = (level.clone(), BTreeSet::new());
    while !level.is_empty() {
        let mut next = BTreeSet::new();
        for batch in Vec::from_iter(&level).chunks(MAX_BATCH) {
            let of_class = |rest: &str| client.list("?s", &format!("{} {rest}", among("?class", batch)));
            members.extend(of_class(&format!("?s <{is_a}> ?class ."))?);
            let below = of_class(&format!("?s <{subclass_of}> ?class ."))?;
            if !below.is_empty() {
                // As in a file, a declared subclass with no instances is a member itself.
                members.extend(of_class(&format!(
                    "?s <{subclass_of}> ?class ; a ?meta . FILTER NOT EXISTS {{ ?instance <{is_a}> ?s }}"
                ))?);
            }
            next.extend(below.into_iter().filter(|below| seen.insert(below.clone())));
        }
        level = next;
    }
    Ok(members)
}
