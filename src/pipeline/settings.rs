//! What users can ask of a run. The defaults suit every pair of graphs.

use serde::{Deserialize, Serialize};

use crate::{
    Cardinality, EmbeddingModel, EntityKind, Error, Hints, LinkSet, Method, Result, SIGNALS, SavedMatcher, Selection,
};

/// How to link. With serde, a missing field takes its default.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Which entities of the source to link.
    pub source: Selection,
    /// Which entities of the target to link.
    pub target: Selection,
    /// Which kinds of entity to link. The default, none, stands for all. The others still serve as evidence.
    pub kinds: Vec<EntityKind>,
    /// Links and bans that are known. They bind, and the links are part of the result.
    pub seeds: LinkSet,
    /// The links of an earlier run, to update. They are evidence, and only a person's decisions among them bind.
    pub previous: LinkSet,
    /// The model that compares meaning.
    pub model: EmbeddingModel,
    /// Properties to leave out, as IRIs or their last parts.
    pub ignored_properties: Vec<String>,
    /// Pairs of a source and a target property. Entities that fill both and share no value there are never linked.
    pub must_match: Vec<(String, String)>,
    /// What the user knows about the data.
    pub hints: Hints,
    /// How many partners an entity may have.
    pub cardinality: Cardinality,
    /// A link's confidence must be above this.
    pub min_confidence: f64,
    /// Our matcher, or a published one.
    pub method: Method,
    /// Skips a published method's training, to measure what it adds.
    pub untrained: bool,
    /// [`SIGNALS`] to do without, to measure what they add.
    pub without: Vec<String>,
    /// What an earlier run learnt. Then only the share of entities with a partner is learnt anew.
    pub matcher: Option<SavedMatcher>,
    /// IRIs that will be [explained](crate::Linking::explain). Where a list is looked up in a large graph, they are
    /// read even if no search finds them.
    pub examined: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            source: Selection::default(),
            target: Selection::default(),
            kinds: Vec::new(),
            seeds: LinkSet::default(),
            previous: LinkSet::default(),
            model: EmbeddingModel::default(),
            ignored_properties: Vec::new(),
            must_match: Vec::new(),
            hints: Hints::default(),
            cardinality: Cardinality::Auto,
            min_confidence: 0.5,
            method: Method::default(),
            untrained: false,
            without: Vec::new(),
            matcher: None,
            examined: Vec::new(),
        }
    }
}

impl Settings {
    /// With the hints of its saved matcher among its own.
    pub(crate) fn with_saved_hints(&self) -> Self {
        let hints = self.matcher.as_ref().map_or_else(|| self.hints.clone(), |matcher| self.hints.with(&matcher.hints));
        Self { hints, ..self.clone() }
    }

    /// Checks what can be checked without the graphs.
    ///
    /// # Errors
    /// If a setting is invalid.
    pub fn check(&self) -> Result<()> {
        if !(0.0..=1.0).contains(&self.min_confidence) {
            return Err(Error::Usage(format!("the minimum confidence {} is not between 0 and 1", self.min_confidence)));
        }
        if let Some(name) = self.without.iter().find(|name| !SIGNALS.contains(&name.as_str())) {
            return Err(Error::Usage(format!("there is no signal {name}. The signals are: {}", SIGNALS.join(", "))));
        }
        if let Some(matcher) = &self.matcher {
            if self.method.is_published() { Err(super::saved::needs_two_graphs()) } else { matcher.check() }?;
        }
        if !self.previous.links.is_empty() || !self.hints.is_empty() {
            self.method.require_evidence()?;
        }
        if self.untrained && !self.method.is_trained() {
            return Err(Error::Usage("this method has no training to skip".into()));
        }
        self.source.check()?;
        self.target.check()?;
        self.method.check(&self.model)?;
        self.model.check()
    }
}

/// The settings that shape the links, in words. It names no server and no path.
impl std::fmt::Display for Settings {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let model = match &self.model {
            EmbeddingModel::None => "none",
            EmbeddingModel::Hub(name) | EmbeddingModel::Server { name: Some(name), .. } => name,
            EmbeddingModel::Folder(_) | EmbeddingModel::Server { .. } => "the user's own",
        };
        let method: &str = self.method.into();
        write!(
            out,
            "Method: {method}. Embedding model: {model}. Minimum confidence: {}. Seeds: {}.",
            self.min_confidence,
            self.seeds.links.len()
        )?;
        if !self.previous.links.is_empty() {
            write!(out, " Earlier links: {}.", self.previous.links.len())?;
        }
        if self.matcher.is_some() {
            write!(out, " Weights: from a saved matcher.")?;
        }
        let must_match: Vec<String> =
            self.must_match.iter().map(|(source, target)| format!("{source}={target}")).collect();
        let kinds: Vec<String> = self.kinds.iter().map(|&kind| <&str>::from(kind).to_owned()).collect();
        let lists = [
            ("Kinds", &kinds),
            ("Source classes", &self.source.classes),
            ("Target classes", &self.target.classes),
            ("Ignored", &self.ignored_properties),
            ("Must match", &must_match),
            ("Keys", &self.hints.keys.iter().map(|key| key.text.clone()).collect()),
            ("Compared", &self.hints.comparisons.iter().map(|comparison| comparison.fields.join("=")).collect()),
        ];
        lists
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .try_for_each(|(name, list)| write!(out, " {name}: {}.", list.join(", ")))
    }
}
