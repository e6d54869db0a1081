//! One query of the API, as a graph with one entity.

use std::collections::BTreeMap;

use oxrdf::vocab::rdfs;
use oxrdf::{Literal, NamedNode, Triple};
use serde::Deserialize;
use serde_json::Value;

use super::catalogue::Catalogue;
use super::languages::Languages;
use crate::hints::Thesaurus;
use crate::lookup::Property;
use crate::matcher::Scale;
use crate::pipeline::saved::{Field, Paths};
use crate::records::layout::Layout;
use crate::records::{PathName, Role, Step, View};
use crate::store::minted;
use crate::value::text::normalise;
use crate::{Error, Graph, Result};

pub(super) const IRI: &str = "urn:sameas:query/0000000000000000";
const ALIAS: &str = "http://www.w3.org/2004/02/skos/core#altLabel";
const MAX_VALUES: usize = 100;
const MAX_TEXT_BYTES: usize = 2000;

#[derive(Deserialize)]
pub(super) struct Query {
    #[serde(default)]
    query: Value,
    /// One type, or a list.
    #[serde(default, rename = "type")]
    types: Value,
    pub type_strict: Option<String>,
    pub limit: Option<f64>,
    properties: Option<Vec<QueryProperty>>,
}

#[derive(Deserialize)]
struct QueryProperty {
    pid: String,
    #[serde(default)]
    v: Value,
}

/// A text, a number, an entity by its id and its name, or a list of those.
fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => Vec::from_iter((!text.trim().is_empty()).then(|| text.trim().to_owned())),
        Value::Array(values) => values.iter().flat_map(texts).collect(),
        Value::Object(entity) => ["name", "id"].iter().filter_map(|key| entity.get(*key)).flat_map(texts).collect(),
        other => vec![other.to_string()],
    }
}

/// The statements of a query, and the fields that compare them.
#[derive(Default)]
struct Statements {
    values: Vec<(String, String)>,
    fields: Vec<Field>,
}

impl Statements {
    fn add(&mut self, name: &str, target: &Property, values: Vec<String>) {
        let property = format!("{}query/{}/{}", minted::PREFIX, self.fields.len(), minted::column_name(name));
        self.values.extend(values.into_iter().map(|value| (property.clone(), value)));
        let mut paths = vec![target.path.clone()];
        if matches!(target.path.view, View::Value | View::Forward) {
            paths = Vec::from([View::Value, View::NeighbourName].map(|view| PathName { view, ..target.path.clone() }));
        }
        let source = vec![PathName { steps: vec![Step::along(&property)], view: View::Value }];
        let scale = if target.role == Role::Bookkeeping { Scale::Identifier } else { target.scale };
        self.fields.push(Field { scale, properties: Some(Paths { source, target: paths }) });
    }
}

impl Query {
    pub fn types(&self) -> Vec<String> {
        texts(&self.types)
    }

    pub fn graph(
        &self,
        catalogue: &Catalogue,
        layout: &Layout,
        thesauri: &[(Thesaurus, &str)],
    ) -> Result<(Graph, Vec<Field>)> {
        let mut name = texts(&self.query).join(" ");
        let mut given: BTreeMap<&PathName, Vec<String>> = BTreeMap::new();
        for property in self.properties.iter().flatten().take(MAX_VALUES + 1) {
            given.entry(&catalogue.find_property(&property.pid)?.1.path).or_default().extend(texts(&property.v));
        }
        let values = || given.values().flatten().chain([&name]);
        let count = values().count().max(self.properties.as_ref().map_or(0, Vec::len));
        if count > MAX_VALUES || values().any(|text| text.len() > MAX_TEXT_BYTES) {
            return Err(Error::Usage(format!(
                "a query may have up to {MAX_VALUES} values, of up to {MAX_TEXT_BYTES} bytes"
            )));
        }

        let mut statements = Statements::default();
        // The parts of a name, a date or a point are compared as one value.
        for composite in layout.composites.iter().filter(|composite| composite.view != View::Interval) {
            let mut take = |steps: &Vec<Step>| {
                given.remove(&PathName { steps: steps.clone(), view: View::Value })?.into_iter().next()
            };
            let parts: Vec<Option<String>> = composite.parts.iter().map(&mut take).collect();
            let whole = PathName { steps: composite.parts[0].clone(), view: composite.view };
            let joined = |separator: &str| Vec::from_iter(parts.iter().map_while(Clone::clone)).join(separator);
            let value = match composite.view {
                View::FullName if composite.role == Role::Name => {
                    let is_new =
                        |part: &&String| !format!(" {} ", normalise(&name)).contains(&format!(" {} ", normalise(part)));
                    name = Vec::from_iter(parts.iter().flatten().filter(is_new).chain([&name]).map(String::as_str))
                        .join(" ");
                    continue;
                }
                View::FullName => Vec::from_iter(parts.iter().flatten().map(String::as_str)).join(" "),
                View::Point => joined(", "),
                _ => joined("-"),
            };
            if let Some((_, property)) =
                catalogue.properties.iter().find(|(_, own)| own.path == whole && !value.is_empty())
            {
                given.entry(&property.path).or_default().push(value);
            }
        }
        for (named, property) in &catalogue.properties {
            match given.remove(&property.path) {
                Some(names) if property.role <= Role::Alias => {
                    statements.values.extend(names.into_iter().map(|name| (ALIAS.into(), name)))
                }
                Some(values) => statements.add(named.name(&Languages::default()), property, values),
                None => {}
            }
        }
        let variants = |(property, value): &(String, String)| {
            thesauri[0].0.variants(value).into_iter().map(|variant| (property.clone(), variant)).collect::<Vec<_>>()
        };
        let of_values = Vec::from_iter(statements.values.iter().flat_map(variants));
        statements.values.extend(of_values);
        for (thesaurus, property) in thesauri {
            statements
                .values
                .extend(thesaurus.variants(&name).into_iter().map(|variant| (property.to_string(), variant)));
        }
        statements.values.extend((!name.trim().is_empty()).then(|| (rdfs::LABEL.as_str().to_owned(), name)));
        let triple = |(property, value): (String, String)| {
            Triple::new(
                NamedNode::new_unchecked(IRI),
                NamedNode::new_unchecked(property),
                Literal::new_simple_literal(value),
            )
        };
        Ok((statements.values.into_iter().map(triple).collect(), statements.fields))
    }
}
