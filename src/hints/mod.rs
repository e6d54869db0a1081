//! What users know about their data, and can say: keys, fields to compare, synonyms and a third graph.

mod comparison;
pub(crate) mod enrich;
mod key;
mod synonyms;

use serde::{Deserialize, Serialize};

pub use self::comparison::{CompareAs, Comparison};
pub use self::key::Key;
pub(crate) use self::key::KeyPart;
pub use self::synonyms::Synonyms;
#[cfg(feature = "reconciliation-server")]
pub(crate) use self::synonyms::Thesaurus;
use crate::Graph;

/// What a user knows. All of it is optional. A field is named by an IRI, by its last part, or as a summary prints it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hints {
    /// Equal values make a link, and different ones forbid it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<Key>,
    /// Fields that say the same. What agreeing in them is worth is still learnt.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub comparisons: Vec<Comparison>,
    /// A source's and a target's field that must not be compared with each other.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub never_compared: Vec<(String, String)>,
    /// The field that holds the names: of the source, and of the target.
    pub names: [Option<String>; 2],
    /// Words and phrases that mean the same.
    #[serde(skip_serializing_if = "Synonyms::is_empty")]
    pub synonyms: Synonyms,
    /// Third graphs, or mappings to them. Their synonyms and their links to both sides are evidence. They are never serialised.
    #[serde(skip)]
    pub background: Vec<Graph>,
}

impl Hints {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        !self.widen_the_search()
            && self.comparisons.is_empty()
            && self.never_compared.is_empty()
            && self.names == [None, None]
    }

    /// Whether they can link entities that no search of an index would bring together.
    pub(crate) fn widen_the_search(&self) -> bool {
        !self.keys.is_empty() || !self.synonyms.is_empty() || !self.background.is_empty()
    }

    /// With the `others` too. Where the two name different fields for the names, these hold.
    pub(crate) fn with(&self, others: &Self) -> Self {
        fn both<T: Clone + PartialEq>(own: &[T], others: &[T]) -> Vec<T> {
            others.iter().filter(|other| !own.contains(other)).chain(own).cloned().collect()
        }
        Self {
            keys: both(&self.keys, &others.keys),
            comparisons: both(&self.comparisons, &others.comparisons),
            never_compared: both(&self.never_compared, &others.never_compared),
            names: [0, 1].map(|side| self.names[side].clone().or_else(|| others.names[side].clone())),
            synonyms: Synonyms::from(both(self.synonyms.sets(), others.synonyms.sets())),
            background: [&self.background[..], &others.background].concat(),
        }
    }

    /// Those of the keys and fields for which `find` gives a source's and a target's field, under those names.
    /// It gets the two names that the user gave.
    pub(crate) fn renamed(&self, find: impl Fn([&str; 2]) -> Option<[String; 2]>) -> Self {
        let key = |key: &Key| {
            Some(Key { parts: key.parts.iter().map(|[a, b]| find([a, b])).collect::<Option<_>>()?, ..key.clone() })
        };
        let comparison =
            |own: &Comparison| Some(Comparison { fields: find([&own.fields[0], &own.fields[1]])?, ..own.clone() });
        Self {
            keys: self.keys.iter().filter_map(key).collect(),
            comparisons: self.comparisons.iter().filter_map(comparison).collect(),
            never_compared: self.never_compared.iter().filter_map(|(a, b)| Some(find([a, b])?.into())).collect(),
            ..Self::default()
        }
    }

    /// Every field that they name.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &String> {
        let in_keys =
            self.keys.iter().flat_map(|key| key.parts.as_flattened()).filter(|part| !KeyPart::is_of_iri(part));
        let compared = self.comparisons.iter().flat_map(|comparison| &comparison.fields);
        in_keys
            .chain(compared)
            .chain(self.never_compared.iter().flat_map(|(a, b)| [a, b]))
            .chain(self.names.iter().flatten())
    }

    /// With `expand` applied to each field's name, as to turn prefixed names into IRIs.
    #[must_use]
    pub fn expanded(&self, expand: impl Fn(&str) -> String) -> Self {
        let Self { keys, comparisons, never_compared, .. } = self.renamed(|names| Some(names.map(&expand)));
        let names = self.names.each_ref().map(|name| name.as_deref().map(&expand));
        Self { keys, comparisons, never_compared, names, ..self.clone() }
    }
}
