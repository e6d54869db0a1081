//! SSSOM/TSV: a table of CURIEs under a YAML header.

use std::collections::BTreeMap;
use std::io::{self, Write};

use sha2::{Digest, Sha256};

use super::read::probability;
use super::{Link, LinkSet, LinkWriter, Origin};
use crate::load::table::Table;
use crate::store::iri;
use crate::{Error, Prefixes, Result};

/// The standard declares these itself.
const BUILT_IN: [(&str, &str); 6] = [
    ("owl", "http://www.w3.org/2002/07/owl#"),
    ("rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
    ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
    ("semapv", "https://w3id.org/semapv/vocab/"),
    ("skos", "http://www.w3.org/2004/02/skos/core#"),
    ("sssom", "https://w3id.org/sssom/"),
];
const NO_TERM: &str = "https://w3id.org/sssom/NoTermFound";
const MANUAL: &str = "semapv:ManualMappingCuration";
const MODEL_COMMENT: &str = "verdict of a language model";
pub(crate) const COLUMNS: [&str; 9] = [
    "subject_id",
    "subject_label",
    "predicate_id",
    "predicate_modifier",
    "object_id",
    "object_label",
    "mapping_justification",
    "confidence",
    "comment",
];

#[derive(serde::Deserialize, Default)]
struct Header {
    #[serde(default)]
    curie_map: Prefixes,
}

/// `None` if the text is some other table.
pub(super) fn read(file: &str, text: &str) -> Result<Option<LinkSet>> {
    // A spreadsheet may have quoted or padded the header's lines. They are blanked so that the rows keep their numbers.
    let is_header = |line: &&str| line.trim().is_empty() || line.trim_start_matches('"').starts_with('#');
    let header: Vec<&str> = text.split_inclusive('\n').take_while(is_header).collect();
    let body = "\n".repeat(header.len()) + &text[header.iter().map(|line| line.len()).sum()..];
    let Some(table) = Table::find(&body, |columns| ["subject_id", "object_id"].iter().all(|name| columns.iter().any(|column| column == name))) else {
        return Ok(None);
    };
    table.check_quotes(file)?;
    let yaml_line = |line: &&str| {
        let line = line.trim_end_matches(['\r', '\n', '\t', ',', ';']);
        let unquoted = line.strip_prefix('"').and_then(|line| line.strip_suffix('"')).map(|line| line.replace("\"\"", "\""));
        unquoted.as_deref().unwrap_or(line).replacen('#', "", 1) + "\n"
    };
    let yaml: String = header.iter().map(yaml_line).collect();
    let header: Option<Header> = serde_saphyr::from_str(&yaml).map_err(|error| Error::syntax(file, (1, 1), format!("the SSSOM header is not YAML: {error}")))?;
    let mut prefixes = header.unwrap_or_default().curie_map;
    prefixes.extend(BUILT_IN.map(|(name, namespace)| (name.to_owned(), namespace.to_owned())));
    let columns = COLUMNS.map(|name| table.column(&[name]));
    let mut set = LinkSet::default();
    for (line, row) in &table.rows {
        let fail = |message: String| Error::syntax(file, (*line, 1), message);
        let [subject, _, predicate, modifier, object, _, justification, confidence, comment] =
            columns.map(|column| column.and_then(|at| row.get(at)).unwrap_or_default());
        let expand = |curie: &str| match curie.split_once(':') {
            Some((prefix, local)) if prefixes.contains_key(prefix) => Ok(format!("{}{local}", prefixes[prefix])),
            Some((prefix, local)) if local.starts_with("//") || prefix == "urn" => Ok(curie.to_owned()),
            _ => Err(fail(format!("\"{curie}\" is no CURIE with a prefix from the header's curie_map"))),
        };
        let (source, target) = (expand(subject)?, expand(object)?);
        if !modifier.is_empty() && !modifier.eq_ignore_ascii_case("not") {
            return Err(fail(format!("the predicate_modifier {modifier} is unknown")));
        }
        let origin = match (justification, comment) {
            (MANUAL, _) => Origin::Given,
            (_, MODEL_COMMENT) => Origin::Model,
            _ => Origin::Matcher,
        };
        if source != NO_TERM && target != NO_TERM {
            let link = Link { source, target, confidence: probability(confidence).map_err(fail)?, origin };
            set.add(&expand(predicate)?, !modifier.is_empty(), link);
        }
    }
    Ok(Some(set))
}

/// The local part of a CURIE takes fewer characters than an IRI does, so the namespace keeps the others.
fn split(iri: &str) -> (&str, &str) {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_-.".contains(character);
    let local = iri.len() - iri.trim_end_matches(is_plain).len();
    iri.split_at(iri.len() - local)
}

pub(super) fn write(writer: &LinkWriter<'_>, set: &LinkSet, out: &mut dyn Write) -> io::Result<()> {
    let rows = || set.links.iter().map(|link| (link, "")).chain(set.bans.iter().map(|link| (link, "Not")));
    let keys: Vec<(String, String)> = rows().map(|(link, _)| link.key()).collect();
    let mut names: BTreeMap<&str, String> = BUILT_IN.iter().map(|&(name, namespace)| (namespace, name.to_owned())).collect();
    let mut digest = Sha256::new();
    for iri in keys.iter().flat_map(|(source, target)| [source.as_str(), target]).chain([writer.predicate]) {
        let next = names.len() - BUILT_IN.len() + 1;
        names.entry(split(iri).0).or_insert_with(|| format!("ns{next}"));
        digest.update(iri);
    }
    writeln!(out, "#curie_map:")?;
    for (namespace, name) in &names {
        // A valid IRI has no quote or backslash to escape.
        writeln!(out, "#  {name}: \"{namespace}\"")?;
    }
    writeln!(out, "#license: https://w3id.org/sssom/license/unspecified")?;
    writeln!(out, "#mapping_set_id: https://w3id.org/sssom/mappings/{}", &crate::hex(&digest.finalize())[..32])?;
    writeln!(out, "#mapping_tool: sameas")?;
    let curie = |iri: &str| format!("{}:{}", names[split(iri).0], split(iri).1);
    let mut table = csv::WriterBuilder::new().delimiter(b'\t').from_writer(out);
    table.write_record(COLUMNS)?;
    for ((link, modifier), (source, target)) in rows().zip(&keys) {
        let [source_label, target_label] = writer.labels(link);
        let predicate = if modifier.is_empty() { writer.predicate } else { iri::SAME_AS };
        let justification = if link.origin == Origin::Given { MANUAL } else { "semapv:CompositeMatching" };
        let comment = if link.origin == Origin::Model { MODEL_COMMENT } else { "" };
        let confidence = format!("{:.4}", link.confidence);
        table.write_record([&curie(source), &source_label, &curie(predicate), modifier, &curie(target), &target_label, justification, &confidence, comment])?;
    }
    table.flush()
}
