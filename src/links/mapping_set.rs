//! What an SSSOM file says of itself.

use super::curies::Curies;
use crate::store::iri::{self, OWL, RDF_TYPE};
use crate::{Error, Graph, Result};

const ORCID: &str = "https://orcid.org/";

/// The metadata of an SSSOM file. All of it is optional.
#[derive(Debug, Clone, Default)]
pub struct MappingSet {
    /// The IRI of the set. The default follows from its rows.
    pub id: Option<String>,
    /// The IRI of its licence.
    pub license: Option<String>,
    /// The IRIs of its creators. `orcid:` stands for `https://orcid.org/`.
    pub creators: Vec<String>,
    /// The versions of the source and of the target.
    pub versions: [Option<String>; 2],
    /// Names and namespaces for the CURIEs. Of two names for one namespace, the first is used.
    pub prefixes: Vec<(String, String)>,
}

/// The version of a graph that holds one ontology.
fn version(graph: &Graph) -> Option<String> {
    let class = graph.find_iri(&format!("{OWL}Ontology"))?;
    let ontologies: Vec<_> = graph.scan(RDF_TYPE).filter(|entry| entry.1 == class).map(|entry| entry.0).collect();
    let [ontology] = ontologies[..] else { return None };
    let stated = |property: &str| graph.objects(ontology, graph.find_iri(&format!("{OWL}{property}"))).next();
    stated("versionIRI").or_else(|| stated("versionInfo")).map(|id| graph.text(id).to_owned())
}

impl MappingSet {
    /// Adds the prefixes that the graphs declare and, for a source and a target, the versions that are not set.
    pub fn complete_from(&mut self, graphs: &[&Graph]) {
        self.prefixes.extend(graphs.iter().flat_map(|graph| graph.files()).flat_map(|file| file.prefixes.clone()));
        for (known, graph) in self.versions.iter_mut().zip(graphs).filter(|_| graphs.len() == 2) {
            *known = known.take().or_else(|| version(graph));
        }
    }

    /// # Errors
    /// If what must be an IRI is none.
    pub fn check(&self) -> Result<()> {
        let named = [("mapping set id", &self.id), ("licence", &self.license)];
        let named = named.into_iter().filter_map(|(what, value)| Some((what, value.as_ref()?)));
        match named
            .chain(self.creators.iter().map(|creator| ("creator", creator)))
            .find(|(_, value)| !iri::is_valid(value))
        {
            Some((what, value)) => Err(Error::Usage(format!("the {what} {value} is not an absolute IRI"))),
            None => Ok(()),
        }
    }

    pub(super) fn curies(&self) -> Curies {
        let mut curies = Curies::new(super::curies::built_in());
        self.prefixes.iter().for_each(|(name, namespace)| curies.offer(name, namespace));
        curies.offer("orcid", ORCID);
        curies
    }

    /// The lines of the header beside the prefixes. `digest` names a set with no id.
    pub(crate) fn lines(&self, digest: &str, curies: &mut Curies) -> String {
        // JSON is YAML, and keeps any text on one line.
        let line = |key: &str, value: serde_json::Value| format!("#{key}: {value}\n");
        let creator =
            |name: &String| curies.of(&name.strip_prefix("orcid:").map_or(name.clone(), |id| format!("{ORCID}{id}")));
        let creators: Vec<String> = self.creators.iter().map(creator).collect();
        let [source, target] = self.versions.clone();
        let lines = [
            (!creators.is_empty()).then(|| line("creator_id", creators.into())),
            Some(line(
                "license",
                self.license.as_deref().unwrap_or("https://w3id.org/sssom/license/unspecified").into(),
            )),
            Some(line(
                "mapping_set_id",
                self.id.clone().unwrap_or_else(|| format!("https://w3id.org/sssom/mappings/{digest}")).into(),
            )),
            Some("#mapping_tool: sameas\n".into()),
            source.map(|version| line("subject_source_version", version.into())),
            target.map(|version| line("object_source_version", version.into())),
        ];
        lines.into_iter().flatten().collect()
    }
}
