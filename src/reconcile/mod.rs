//! The Reconciliation Service API 0.2, by which OpenRefine and others look names up.
//!
//! Each query is linked by itself, as a list of one row would be. So its answer does not depend on any other.

mod catalogue;
mod earlier_ids;
mod entities;
mod languages;
mod query;
mod server;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use self::catalogue::{Catalogue, Type};
use self::earlier_ids::EarlierIds;
use self::languages::Languages;
use self::query::Query;
pub use self::server::{Access, ReconciliationServer};
use crate::hints::{Thesaurus, enrich};
use crate::lookup::Filter;
use crate::pipeline::looking_up::LookedUp;
use crate::pipeline::saved::Field;
use crate::records::RIGHT;
use crate::records::route::flat_property;
use crate::store::{TermId, iri, minted};
use crate::{
    Cardinality, Dataset, EmbeddingModel, Error, Explanation, Graph, Hints, Index, Result, Selection, Settings,
    Synonyms,
};

const MAX_QUERIES: usize = 100;
const DEFAULT_CANDIDATES: usize = 5;
const MAX_CANDIDATES: usize = 25;
/// A list of suggestions, and of default types, is this long.
const SUGGESTIONS: usize = 10;

/// Answers the queries of the Reconciliation API from one graph. Clones share the data.
#[derive(Clone)]
pub struct Reconciler {
    name: String,
    index: Index,
    catalogue: Arc<Catalogue>,
    settings: Arc<Settings>,
    /// The entities that the user chose, if they chose any.
    chosen: Option<Arc<FxHashSet<TermId>>>,
    rdf_type: Option<TermId>,
    languages: Languages,
    /// Each with the property for the variants of a query's name.
    thesauri: Arc<[(Thesaurus, &'static str); 2]>,
    /// Made when first needed, as it reads the whole graph.
    earlier_ids: Arc<OnceLock<EarlierIds>>,
}

fn parsed<T: serde::de::DeserializeOwned>(what: &str, json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::Usage(format!("{what} is not as the API describes it: {error}")))
}

impl Reconciler {
    /// Of the `settings`, the target's selection, the minimum confidence, the matcher and the hints count. No embedding model runs.
    ///
    /// # Errors
    /// If a setting is invalid or does not fit the target, or an index is damaged.
    pub fn new(name: &str, target: &Dataset, settings: &Settings) -> Result<Self> {
        settings.check()?;
        if settings.target.class_properties() != Selection::default().class_properties() {
            return Err(Error::Usage(
                "a service takes its types from rdf:type and rdfs:subClassOf. Reshape the graph to use those".into(),
            ));
        }
        let mut selection = settings.target.clone();
        let mut index = target.index()?;
        // A class that the user serves is one of things, whatever its shape.
        let is_of_parts = |name: &&String| index.parts().iter().any(|class| minted::is_called(&class.iri, name));
        selection.things.extend(settings.target.classes.iter().filter(is_of_parts).cloned());
        if !selection.reads_as_default() {
            index = Index::reading(&target.graph()?, &selection)?;
        }
        settings
            .matcher
            .iter()
            .try_for_each(|matcher| matcher.check_target(|path| index.layout().has_path(&path.steps)))?;
        let chosen =
            if settings.target.is_narrowing() { settings.target.chosen(&index.graph()?, "target")? } else { None };
        let (catalogue, hints) = (Catalogue::of(&index)?, settings.with_saved_hints().hints);
        let keys = hints.keys.iter().flat_map(|key| &key.parts).chain(hints.comparisons.iter().map(|own| &own.fields));
        let mut named = keys.map(|fields| &fields[1]).chain(&hints.names[1]);
        named.try_for_each(|name| catalogue.find_property(name).map(drop))?;
        Ok(Self {
            name: name.to_owned(),
            thesauri: Arc::new(enrich::thesauri(&hints)),
            catalogue: Arc::new(catalogue),
            settings: Arc::new(Settings {
                model: EmbeddingModel::None,
                cardinality: Cardinality::ManyToOne,
                min_confidence: settings.min_confidence,
                matcher: settings.matcher.clone(),
                hints: Hints { synonyms: Synonyms::default(), background: Vec::new(), ..hints.clone() },
                ..Settings::default()
            }),
            chosen: chosen.map(|ids| Arc::new(FxHashSet::from_iter(ids))),
            languages: Languages::default(),
            earlier_ids: Arc::default(),
            rdf_type: index.find_iri(iri::RDF_TYPE)?,
            index,
        })
    }

    /// Shows labels in the first of these languages that the graph has them in, such as `de`. English comes after them,
    /// and languages that were set earlier come before.
    #[must_use]
    pub fn in_languages(&self, tags: &[impl AsRef<str>]) -> Self {
        Self { languages: self.languages.then(tags), ..self.clone() }
    }

    /// `url` is the service's own.
    fn manifest(&self, url: &str) -> Value {
        let at = |path: &str| json!({ "service_url": url, "service_path": path });
        json!({
            "versions": ["0.2"],
            "name": self.name,
            "serviceVersion": env!("CARGO_PKG_VERSION"),
            // Entities are known by their IRIs, and types and properties by those of RDF.
            "identifierSpace": "urn:ietf:rfc:3987",
            "schemaSpace": "http://www.w3.org/2000/01/rdf-schema#Resource",
            "defaultTypes": Vec::from_iter(self.catalogue.types.iter().take(SUGGESTIONS).map(|class| class.named.shown(&self.languages))),
            "view": { "url": format!("{url}/view?id={{{{id}}}}") },
            "preview": { "url": format!("{url}/preview?id={{{{id}}}}"), "width": 430, "height": 220 },
            "suggest": { "entity": at("/suggest/entity"), "type": at("/suggest/type"), "property": at("/suggest/property") },
            "extend": { "propose_properties": at("/properties") },
        })
    }

    /// Answers a batch of queries, given as the JSON of the API's `queries`. A bad query among good ones gets no
    /// candidates, and an `error` that says why.
    ///
    /// # Errors
    /// [`Error::Usage`] or [`Error::UnknownProperty`] if the batch is malformed or past a limit. Others if the index is damaged.
    pub fn reconcile(&self, queries: &str) -> Result<Value> {
        let queries: BTreeMap<String, Query> = parsed("queries", queries)?;
        if queries.len() > MAX_QUERIES {
            return Err(Error::Usage(format!("a batch may have up to {MAX_QUERIES} queries")));
        }
        let mut answers = Vec::from_iter(queries.into_iter().map(|(key, query)| (key, self.candidates(&query))));
        if answers.iter().all(|(_, answer)| answer.is_err()) {
            answers.pop().map(|(_, answer)| answer).transpose()?;
        }
        let answer = |(key, candidates): (String, Result<Vec<Value>>)| match candidates {
            Ok(candidates) => Ok((key, json!({ "result": candidates }))),
            Err(error @ (Error::Usage(_) | Error::UnknownProperty { .. })) => {
                Ok((key, json!({ "result": [], "error": error.to_string() })))
            }
            Err(error) => Err(error),
        };
        answers.into_iter().map(answer).collect()
    }

    /// Whether an entity was chosen, and is of any of the `types` or of all. With no types, any entity is.
    fn admits(&self, entity: TermId, types: &[Option<&Type>], needs_all: bool) -> Result<bool> {
        let is_chosen = self.chosen.as_ref().is_none_or(|chosen| chosen.contains(&entity));
        if types.is_empty() || !is_chosen {
            return Ok(is_chosen);
        }
        let own = self.index.objects(entity, self.rdf_type)?;
        let has = |wanted: &Option<&Type>| {
            wanted.is_some_and(|wanted| own.iter().any(|class| wanted.classes.contains(class)))
        };
        Ok(if needs_all { types.iter().all(has) } else { types.iter().any(has) })
    }

    fn types_of(&self, entity: TermId) -> Result<Vec<Value>> {
        let own: Vec<String> = self
            .index
            .objects(entity, self.rdf_type)?
            .into_iter()
            .map(|class| self.index.text(class))
            .collect::<Result<_>>()?;
        Ok(own.iter().filter_map(|class| Some(self.catalogue.find_type(class)?.named.shown(&self.languages))).collect())
    }

    fn candidates(&self, query: &Query) -> Result<Vec<Value>> {
        let (graph, fields) = query.graph(&self.catalogue, self.index.layout(), &*self.thesauri)?;
        let types: Vec<Option<&Type>> = query.types().iter().map(|name| self.catalogue.find_type(name)).collect();
        let filter: Filter<'_> = &|entity| self.admits(entity, &types, query.type_strict.as_deref() == Some("all"));
        let count = query.limit.map_or(DEFAULT_CANDIDATES, |limit| limit as usize).min(MAX_CANDIDATES);
        let found = self.index.search(&graph, &[], 1, filter)?;
        if found.is_empty() {
            return Ok(Vec::new());
        }
        let excerpt = self.index.excerpt(&found, false)?;
        let entities = excerpt.entities.clone();
        let looked_up = LookedUp { side: 1, index: self.index.clone(), excerpt, is_query: true };
        let settings = Settings {
            hints: self.hints_for(&fields, &graph, &looked_up.excerpt.graph),
            ..Settings::clone(&self.settings)
        };
        let mut linking = crate::pipeline::link_query(&graph, looked_up, &fields, &settings)?;
        self.languages.apply_to(&mut linking.job.description.sides[RIGHT]);
        let mut candidates = Vec::new();
        for found in linking.answers(&[query::IRI.to_owned()], count)?.iter().flat_map(|answer| &answer.candidates) {
            // A neighbour of what was found is a rival, but need not be of the wanted type.
            let Some(&entity) = entities.get(&found.target.iri) else { continue };
            if filter(entity)? {
                candidates.push(self.candidate(entity, found)?);
            }
        }
        Ok(candidates)
    }

    /// The hints on the target's properties that a query gives, and that some of the entities `found` for it fill.
    fn hints_for(&self, fields: &[Field], query: &Graph, found: &Graph) -> Hints {
        let is_filled = |name: &str| {
            let property = self.catalogue.find_property(name).ok().map(|found| &found.1);
            property.filter(|property| found.find_iri(&flat_property(&property.path.steps)).is_some())
        };
        let in_query = |[_, target]: [&str; 2]| {
            let wanted = is_filled(target)?;
            let mut given = fields.iter().filter_map(|field| field.properties.as_ref());
            let source = &given.find(|paths| paths.target.iter().any(|path| path.steps == wanted.path.steps))?.source
                [0]
            .steps[0]
                .property;
            query.find_iri(source).map(|_| [source.clone(), target.to_owned()])
        };
        let name = self.settings.hints.names[1].clone().filter(|name| is_filled(name).is_some());
        Hints { names: [None, name], ..self.settings.hints.renamed(in_query) }
    }

    fn candidate(&self, entity: TermId, found: &Explanation) -> Result<Value> {
        let features = found.evidence.iter().filter(|evidence| !evidence.source.0.is_empty());
        let features = features.map(|evidence| json!({ "id": evidence.target.0, "value": evidence.weight }));
        Ok(json!({
            "id": found.target.iri,
            "name": found.target.label,
            "description": found.reason,
            "type": self.types_of(entity)?,
            "score": (found.confidence * 1e4).floor().min(9999.0) / 100.0,
            "match": found.is_linked,
            "features": Vec::from_iter(features),
        }))
    }
}
