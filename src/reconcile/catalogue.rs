//! The types and the properties that a service offers.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::languages::Languages;
use crate::lookup::Property;
use crate::records::property_names::spoken;
use crate::records::{PathName, Step, View};
use crate::store::{TermId, iri};
use crate::value::text::{normalise, readable};
use crate::{Error, Index, PropertySetting, Result};

/// A type or a property.
pub(super) struct Named {
    pub id: String,
    /// What its IRI or its path says, for where the graph has no label.
    plain_name: String,
    /// Each with its language.
    labels: Vec<(String, String)>,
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

/// Whether what was typed starts a word of a name, or is long enough to count within one: "year" in "endyear".
fn fits(name: &str, typed: &str) -> bool {
    let (name, words) = (normalise(name), normalise(&readable(typed)));
    format!(" {name}").contains(&format!(" {words}")) || (words.len() > 3 && name.contains(&words))
}

impl Named {
    pub fn name(&self, languages: &Languages) -> &str {
        self.labels.iter().min_by_key(|label| languages.rank(&label.0)).map_or(&self.plain_name, |label| &label.1)
    }

    /// As the API shows it.
    pub fn shown(&self, languages: &Languages) -> Value {
        json!({ "id": self.id, "name": self.name(languages) })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.labels.iter().map(|label| label.1.as_str()).chain([self.plain_name.as_str()])
    }

    pub fn fits(&self, typed: &str) -> bool {
        self.id == typed || self.names().any(|name| fits(name, typed))
    }
}

fn types(index: &Index) -> Result<Vec<Type>> {
    let (subclass_of, mut types) =
        (index.find_iri(iri::SUBCLASS_OF)?, BTreeMap::<TermId, (usize, FxHashSet<TermId>)>::new());
    for (class, &members) in &index.layout().members {
        if index.layout().parts.iter().any(|parts| parts.iri == *class && parts.nodes * 2 > members) {
            continue;
        }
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
        let named = Named { plain_name: readable(iri::local_name(&id)), labels: index.labels(&id)?, id };
        all.push(Type { named, members, classes });
    }
    all.sort_by_key(|class| std::cmp::Reverse(class.members));
    Ok(all)
}

/// The IRI of a plain property. A longer path has its steps with spaces between them, and a value that is made from
/// others has a word for how. Unless `with_kinds`, it leaves out which parts the steps lead to.
fn property_id(path: &PathName, with_kinds: bool) -> String {
    let view = match path.view {
        View::Value | View::Forward => None,
        view => serde_json::to_value(view).ok().and_then(|name| name.as_str().map(str::to_owned)),
    };
    let step = |step: &Step| {
        let kinds = step.vocabulary().skip(1).filter(|_| with_kinds).map(|kind| format!("[{kind}]"));
        format!("{}{}{}", if step.is_inverse { "^" } else { "" }, step.property, String::from_iter(kinds))
    };
    Vec::from_iter(path.steps.iter().map(step).chain(view)).join(" ")
}

impl Catalogue {
    pub fn of(index: &Index) -> Result<Self> {
        let mut properties: Vec<(Named, Property)> = Vec::new();
        let mut places: BTreeMap<String, usize> = BTreeMap::new();
        for property in index.properties() {
            let id = property_id(&property.path, true);
            // A property with both literals and entities as its values is two paths of the index.
            if let Some(&at) = places.get(&id) {
                let known = &mut properties[at].1;
                property
                    .classes
                    .iter()
                    .for_each(|(class, count)| *known.classes.entry(class.clone()).or_default() += count);
                continue;
            }
            places.insert(id.clone(), properties.len());
            let named = Named { plain_name: spoken(&property.label), labels: index.labels(&id)?, id };
            properties.push((named, property.clone()));
        }
        Ok(Self { types: types(index)?, properties })
    }

    /// The properties that members of a type fill, or with no such type all. Those that most fill come first.
    pub fn properties_of(&self, index: &Index, type_name: Option<&str>) -> Result<Vec<&Named>> {
        let Some(wanted) = type_name.and_then(|name| self.find_type(name)) else {
            return Ok(self.properties.iter().map(|(named, _)| named).collect());
        };
        let classes: Vec<String> = wanted.classes.iter().map(|&class| index.text(class)).collect::<Result<_>>()?;
        let filled =
            |property: &Property| classes.iter().filter_map(|class| property.classes.get(class)).sum::<usize>();
        let mut own = Vec::from_iter(self.properties.iter().filter(|(_, property)| filled(property) > 0));
        own.sort_by_key(|(_, property)| std::cmp::Reverse(filled(property)));
        Ok(own.into_iter().map(|(named, _)| named).collect())
    }

    /// The types that fit what was typed. Then come those with such a part, as an expression has its work.
    pub fn suggest_types(&self, typed: &str) -> Vec<&Named> {
        let has_fitting_part = |property: &&Property| {
            let part = property.path.steps.first().and_then(|step| step.class.as_ref());
            part.is_some_and(|class| fits(&readable(iri::local_name(class)), typed))
        };
        let through_parts = self.properties.iter().map(|(_, property)| property).filter(has_fitting_part);
        let owners: FxHashSet<&String> = through_parts.flat_map(|property| property.classes.keys()).collect();
        let (fitting, others): (Vec<&Named>, Vec<&Named>) =
            self.types.iter().map(|class| &class.named).partition(|named| named.fits(typed));
        fitting.into_iter().chain(others.into_iter().filter(|named| owners.contains(&named.id))).collect()
    }

    /// By its IRI or its name.
    pub fn find_type(&self, name: &str) -> Option<&Type> {
        let is_called =
            |class: &&Type| iri::local_name(&class.named.id) == name || class.named.names().any(|own| own == name);
        self.types.iter().find(|class| class.named.id == name).or_else(|| self.types.iter().find(is_called))
    }

    /// By its id, the last part of its IRI, or its name.
    pub fn find_property(&self, name: &str) -> Result<&(Named, Property)> {
        let by_path = || {
            let fit =
                |property: &Property| (property_id(&property.path, false) == name).then_some(0).or(property.fit(name));
            self.properties
                .iter()
                .filter_map(|entry| Some((fit(&entry.1)?, entry)))
                .min_by_key(|found| found.0)
                .map(|found| found.1)
        };
        let known = self.properties.iter().map(|(named, _)| named.name(&Languages::default()).to_owned());
        let found = self
            .properties
            .iter()
            .find(|(named, _)| named.id == name || named.names().any(|own| own == name))
            .or_else(by_path);
        found.ok_or_else(|| Error::unknown_among(PropertySetting::Queried, "target", &format!("{name:.200}"), known))
    }
}
