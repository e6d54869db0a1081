//! The types and the properties that a service offers.

use std::collections::BTreeMap;

use oxrdf::vocab::rdfs;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::index::property_names::spoken;
use crate::index::{PathName, View};
use crate::lookup::Property;
use crate::store::{TermId, iri};
use crate::value::text::{normalise, readable};
use crate::{Error, Index, PropertySetting, Result};

/// A type or a property, as the API shows it.
#[derive(Clone, Serialize)]
pub(super) struct Named {
    pub id: String,
    pub name: String,
}

pub(super) struct Type {
    pub named: Named,
    members: usize,
    /// Itself and its subclasses.
    pub classes: FxHashSet<TermId>,
}

pub(super) struct Catalogue {
    /// Largest first.
    pub types: Vec<Type>,
    pub properties: Vec<(Named, Property)>,
}

impl Named {
    /// Whether a word of its name starts with what was typed, or that is its id.
    pub fn fits(&self, typed: &str) -> bool {
        self.id == typed || format!(" {}", normalise(&self.name)).contains(&format!(" {}", normalise(&readable(typed))))
    }
}

/// What the graph calls a class or a property.
fn label(index: &Index, iri: &str) -> Result<Option<String>> {
    let Some(id) = index.find_iri(iri)? else { return Ok(None) };
    let labels = index.objects(id, index.find_iri(rdfs::LABEL.as_str())?)?;
    labels.first().map(|&label| index.text(label)).transpose()
}

fn types(index: &Index) -> Result<Vec<Type>> {
    let (subclass_of, mut types) =
        (index.find_iri(iri::SUBCLASS_OF)?, BTreeMap::<TermId, (usize, FxHashSet<TermId>)>::new());
    for (class, &members) in &index.layout().members {
        let Some(class) = index.find_iri(class)? else { continue };
        let mut open = vec![class];
        while let Some(above) = open.pop() {
            let (size, classes) = types.entry(above).or_default();
            if classes.insert(class) {
                *size += members;
                open.extend(index.objects(above, subclass_of)?.into_iter().filter(|&parent| index.is_iri(parent)));
            }
        }
    }
    let mut all = Vec::new();
    for (class, (members, classes)) in types {
        let id = index.text(class)?;
        let name = label(index, &id)?.unwrap_or_else(|| readable(iri::local_name(&id)));
        all.push(Type { named: Named { id, name }, members, classes });
    }
    all.sort_by_key(|class| std::cmp::Reverse(class.members));
    Ok(all)
}

/// The IRI of a plain property. A longer path has its IRIs with spaces between them, and a value that is made from
/// others has a word for how.
fn property_id(path: &PathName) -> String {
    let view = match path.view {
        View::Value | View::Forward => None,
        view => serde_json::to_value(view).ok().and_then(|name| name.as_str().map(str::to_owned)),
    };
    Vec::from_iter(path.steps.iter().cloned().chain(view)).join(" ")
}

impl Catalogue {
    pub fn of(index: &Index) -> Result<Self> {
        let mut properties: Vec<(Named, Property)> = Vec::new();
        let mut ids = FxHashSet::default();
        for property in index.properties().iter().filter(|property| ids.insert(property_id(&property.path))) {
            let id = property_id(&property.path);
            let name = label(index, &id)?.unwrap_or_else(|| spoken(&property.label));
            properties.push((Named { id, name }, property.clone()));
        }
        Ok(Self { types: types(index)?, properties })
    }

    /// By its IRI or its name.
    pub fn find_type(&self, name: &str) -> Option<&Type> {
        let is_called = |class: &&Type| iri::local_name(&class.named.id) == name || class.named.name == name;
        self.types.iter().find(|class| class.named.id == name).or_else(|| self.types.iter().find(is_called))
    }

    /// By its id, the last part of its IRI, or its name.
    pub fn find_property(&self, name: &str) -> Result<&(Named, Property)> {
        let by_path = || {
            let paths = self.properties.iter().map(|(_, property)| (&property.path, property.label.as_str()));
            let (path, _) = PathName::best_called(name, paths)?;
            self.properties.iter().find(|(_, property)| property.path == *path)
        };
        let known = self.properties.iter().map(|(named, _)| named.name.clone());
        let found = self.properties.iter().find(|(named, _)| named.id == name || named.name == name).or_else(by_path);
        found.ok_or_else(|| Error::unknown_among(PropertySetting::Queried, "target", &format!("{name:.200}"), known))
    }
}
