//! In which language the service shows what has labels in several.

use crate::records::Side;

pub(super) const FALLBACK: &str = "en";

/// Language tags, the most wanted first. Only the part before a hyphen counts, so `de-CH` takes a label in `de`.
#[derive(Clone, Default)]
pub(super) struct Languages(Vec<String>);

fn primary(tag: &str) -> String {
    tag.trim().split(['-', '_', ';']).next().unwrap_or_default().to_lowercase()
}

impl Languages {
    /// These, and after them the `tags`. A tag may have a weight, as in the header `Accept-Language`.
    pub fn then(&self, tags: &[impl AsRef<str>]) -> Self {
        Self(self.0.iter().cloned().chain(tags.iter().map(|tag| primary(tag.as_ref()))).collect())
    }

    /// The best sorts first: a wanted language, English, no language, and then any other by its tag.
    pub fn rank(&self, tag: &str) -> (usize, String) {
        let mut wanted = self.0.iter().map(String::as_str).chain([FALLBACK, ""]);
        (wanted.position(|own| own == primary(tag)).unwrap_or(usize::MAX), tag.to_owned())
    }

    /// Makes a side call its entities in these languages.
    pub fn apply_to(&self, side: &mut Side) {
        let tags = side.facts.items().iter().map(|fact| side.language(fact));
        let mut tags = Vec::from_iter(std::collections::BTreeSet::from_iter(tags).into_iter().map(str::to_owned));
        tags.sort_by_key(|tag| self.rank(tag));
        side.languages = tags;
    }
}
