//! Shows entities: as suggestions, as previews, and by the values of their properties.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};

use super::catalogue::{Named, Type};
use super::earlier_ids::EarlierIds;
use super::{Reconciler, SUGGESTIONS, parsed};
use crate::explain::shortened;
use crate::links::binding::is_local;
use crate::lookup::Property;
use crate::matcher::Scale;
use crate::records::{self, Description, RIGHT, Role, Step, View};
use crate::store::{TermId, iri};
use crate::{Error, Graph, Result};

const MAX_EXTENDED_IDS: usize = 1000;
const MAX_EXTENDED_PROPERTIES: usize = 50;
const MAX_CURSOR: usize = 200;
/// A suggestion is described by this many properties, and a preview by this many.
const DESCRIBING: usize = 4;
const PREVIEWED: usize = 20;

#[derive(Deserialize)]
struct Extension {
    ids: Vec<String>,
    properties: Vec<Wanted>,
}

#[derive(Deserialize)]
struct Wanted {
    id: String,
}

/// An entity's label, and some of its properties with their values.
struct Record {
    label: String,
    rows: Vec<(String, String)>,
}

impl Reconciler {
    fn record(&self, description: &Description, iri: &str, rows: usize) -> Option<Record> {
        let side = &description.sides[RIGHT];
        let (node, label) = (side.find(iri)?, side.label_of(iri));
        let mut shown: Vec<_> = self
            .catalogue
            .properties
            .iter()
            .filter(|(_, property)| property.role != Role::Piece && property.path.steps != [Step::along(iri::RDF_TYPE)])
            .collect();
        // Dates tell namesakes apart best.
        shown.sort_by_key(|(_, property)| (property.scale != Scale::Date, property.path.view == View::Value));
        let row = |(named, property): &(Named, Property)| {
            let values = side.values(&description.lexicon, node, &property.path).into_iter();
            let text = |value: records::Value| {
                if value.iri.as_ref() == Some(&value.text) {
                    iri::local_name(&value.text).to_owned()
                } else {
                    value.text
                }
            };
            let values: Vec<String> = values.map(text).filter(|text| *text != label).collect();
            (!values.is_empty()).then(|| (named.name(&self.languages).to_owned(), shortened(&values.join("; "), 200)))
        };
        let rows = shown.into_iter().filter_map(row).take(rows).collect();
        Some(Record { label, rows })
    }

    fn describe(&self, entities: &[TermId]) -> Result<Description> {
        let mut description = self.index.excerpt(entities, false)?.describe()?;
        self.languages.apply_to(&mut description.sides[RIGHT]);
        Ok(description)
    }

    /// The IRI that an entity has now. That of a table's row changes with any edit of the table.
    pub(super) fn current_iri(&self, id: &str) -> Result<String> {
        if !is_local(id) || !self.index.has_minted_iris() || self.index.find_entity(id)?.is_some() {
            return Ok(id.to_owned());
        }
        let unread = if self.earlier_ids.get().is_none() { Some(self.index.graph()?) } else { None };
        let earlier = self.earlier_ids.get_or_init(|| EarlierIds::of(unread.unwrap_or_else(|| Graph::from_iter([]))));
        Ok(earlier.find(id).unwrap_or_else(|| id.to_owned()))
    }

    /// What to call the things with these IRIs, which an excerpt points to but does not describe.
    fn names_of(&self, iris: BTreeSet<&String>) -> Result<BTreeMap<String, String>> {
        let entities = iris.iter().filter_map(|iri| self.index.find_entity(iri).transpose());
        let description = self.describe(&entities.collect::<Result<Vec<_>>>()?)?;
        let side = &description.sides[RIGHT];
        let name = |iri: &String| match self.catalogue.find_type(iri) {
            Some(class) => Some(class.named.name(&self.languages).to_owned()),
            None => side.find(iri).filter(|&node| side.label_fact(node).is_some()).map(|_| side.label_of(iri)),
        };
        Ok(iris.into_iter().filter_map(|iri| Some((iri.clone(), name(iri)?))).collect())
    }

    /// The entities that the service offers, of those with these IRIs.
    pub(super) fn find_all<'a>(&self, iris: impl IntoIterator<Item = &'a String>) -> Result<Vec<TermId>> {
        let mut entities = Vec::new();
        for iri in iris {
            entities.extend(
                self.index
                    .find_entity(iri)?
                    .filter(|entity| self.chosen.as_ref().is_none_or(|chosen| chosen.contains(entity))),
            );
        }
        Ok(entities)
    }

    /// A page about one entity. `None` if there is none with this IRI.
    pub(super) fn preview(&self, id: &str) -> Result<Option<String>> {
        let iri = &self.current_iri(id)?;
        let Some(Record { label, rows }) = self.record(&self.describe(&self.find_all([iri])?)?, iri, PREVIEWED) else {
            return Ok(None);
        };
        let text = html_escape::encode_text;
        let rows: String = rows
            .iter()
            .map(|(name, values)| format!("<tr><th>{}<td dir=\"auto\">{}", text(name), text(values)))
            .collect();
        Ok(Some(format!(
            "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\"><title>{label}</title>\
             <style>body{{font:13px sans-serif;margin:6px;overflow-wrap:anywhere}}h1{{font-size:15px;margin:0}}\
             th{{text-align:left;vertical-align:top;font-weight:normal;color:#555;padding-right:1em}}</style>\
             <h1 dir=\"auto\">{label}</h1><small>{}</small><table>{rows}</table>",
            text(iri),
            label = text(&label),
        )))
    }

    pub(super) fn suggest_entities(&self, typed: &str, names: &[String], cursor: usize) -> Result<Value> {
        let types: Vec<Option<&Type>> = names.iter().map(|name| self.catalogue.find_type(name)).collect();
        let mut found = self
            .index
            .suggest(typed, cursor.min(MAX_CURSOR) + SUGGESTIONS, &|entity| self.admits(entity, &types, false))?;
        if found.is_empty() {
            // A misspelt name, or the start of a later word, is found as a query's is.
            let candidates =
                self.candidates(&parsed("prefix", &json!({ "query": typed, "type": names }).to_string())?)?;
            let iris = Vec::from_iter(candidates.iter().filter_map(|found| found["id"].as_str().map(str::to_owned)));
            found = self.find_all(&iris)?;
        }
        let found = found.get(cursor..).unwrap_or_default();
        let (description, mut result) = (self.describe(found)?, Vec::new());
        for &entity in found {
            let id = self.index.text(entity)?;
            let Some(Record { label, rows }) = self.record(&description, &id, DESCRIBING) else { continue };
            let rows: Vec<String> =
                rows.iter().map(|(name, values)| format!("{name}: {}", shortened(values, 40))).collect();
            result.push(
                json!({ "id": id, "name": label, "description": rows.join(", "), "notable": self.types_of(entity)? }),
            );
        }
        Ok(json!({ "result": result }))
    }

    /// Gives the values of some properties, for the JSON of the API's `extend`.
    ///
    /// # Errors
    /// As for [`Reconciler::reconcile`].
    pub fn extend(&self, extension: &str) -> Result<Value> {
        let Extension { ids, properties } = parsed("extend", extension)?;
        if ids.len() > MAX_EXTENDED_IDS || properties.len() > MAX_EXTENDED_PROPERTIES {
            return Err(Error::Usage(format!(
                "up to {MAX_EXTENDED_PROPERTIES} properties of {MAX_EXTENDED_IDS} entities are given at once"
            )));
        }
        let found = properties.iter().map(|wanted| self.catalogue.find_property(&wanted.id));
        let found: Vec<&(Named, Property)> = found.collect::<Result<_>>()?;
        let iris: Vec<String> = ids.iter().map(|id| self.current_iri(id)).collect::<Result<_>>()?;
        let description = self.describe(&self.find_all(&iris)?)?;
        let side = &description.sides[RIGHT];
        let values = |iri: &String, property: &Property| {
            side.find(iri).map(|node| side.values(&description.lexicon, node, &property.path)).unwrap_or_default()
        };
        let rows =
            Vec::from_iter(iris.iter().map(|iri| Vec::from_iter(found.iter().map(|found| values(iri, &found.1)))));
        let unnamed = rows.iter().flatten().flatten().filter(|value| value.iri.as_ref() == Some(&value.text));
        let names = self.names_of(unnamed.map(|value| &value.text).collect())?;
        let cell = |value: &records::Value| match &value.iri {
            Some(id) => json!({ "id": id, "name": names.get(id).unwrap_or(&value.text) }),
            None => json!({ "str": value.text }),
        };
        let row = |row: &Vec<Vec<records::Value>>| -> Value {
            let cells = row.iter().map(|values| Value::from_iter(values.iter().map(cell)));
            properties.iter().map(|wanted| &wanted.id).zip(cells).collect()
        };
        let meta = properties.iter().zip(&found);
        let meta = meta.map(|(wanted, (named, _))| json!({ "id": wanted.id, "name": named.name(&self.languages) }));
        Ok(json!({ "meta": Vec::from_iter(meta), "rows": Value::from_iter(ids.iter().zip(rows.iter().map(row))) }))
    }
}
