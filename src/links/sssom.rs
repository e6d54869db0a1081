//! SSSOM/TSV: a table of CURIEs under a YAML header.

use std::io::{self, Write};

use sha2::{Digest, Sha256};

use super::audit::AUDIT_COMMENT;
use super::curies::{Curies, built_in};
use super::relation::Relation;
use super::table::probability;
use super::{Link, LinkSet, MappingSet, Origin};
use crate::load::table::{Row, Table};
use crate::store::iri;
use crate::{Error, Prefixes, Result};

const NO_TERM: &str = "https://w3id.org/sssom/NoTermFound";
const MANUAL: &str = "semapv:ManualMappingCuration";
const UNSPECIFIED: &str = "semapv:UnspecifiedMatching";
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

impl Origin {
    /// By the CURIE of a justification.
    pub(super) fn of(justification: &str) -> Self {
        match justification {
            MANUAL => Self::Given,
            UNSPECIFIED => Self::Stated,
            _ => Self::Matcher,
        }
    }

    /// The CURIE that SSSOM has for it.
    pub(crate) fn justification(self) -> &'static str {
        match self {
            Self::Given => MANUAL,
            Self::Stated => UNSPECIFIED,
            Self::Matcher | Self::Model => "semapv:CompositeMatching",
        }
    }
}

#[derive(serde::Deserialize, Default)]
struct Header {
    #[serde(default)]
    curie_map: Prefixes,
}

/// The table of an SSSOM file, and the prefixes that it may use.
pub(crate) struct Sheet {
    pub prefixes: Prefixes,
    pub table: Table,
}

impl Sheet {
    /// `None` if the text is some other table.
    pub fn read(file: &str, text: &str) -> Result<Option<Self>> {
        // A spreadsheet may have quoted or padded the header's lines. They are blanked so that the rows keep their numbers.
        let is_header = |line: &&str| line.trim().is_empty() || line.trim_start_matches('"').starts_with('#');
        let header: Vec<&str> = text.split_inclusive('\n').take_while(is_header).collect();
        let body = "\n".repeat(header.len()) + &text[header.iter().map(|line| line.len()).sum()..];
        let Some(table) = Table::find(file, &body, |columns| {
            // A literal mapping has a label in place of an entity.
            let has = |names: [&str; 2]| columns.iter().any(|column| names.contains(&column.as_str()));
            has(["predicate_id"; 2]) && has(["subject_id", "subject_label"]) && has(["object_id", "object_label"])
        })?
        else {
            return Ok(None);
        };
        let yaml_line = |line: &&str| {
            let line = line.trim_end_matches(['\r', '\n', '\t', ',', ';']);
            let unquoted =
                line.strip_prefix('"').and_then(|line| line.strip_suffix('"')).map(|line| line.replace("\"\"", "\""));
            unquoted.as_deref().unwrap_or(line).replacen('#', "", 1) + "\n"
        };
        let mut yaml: String = header.iter().map(yaml_line).collect();
        if let Some(beside) = header_file(file).filter(|_| yaml.trim().is_empty()) {
            yaml = crate::load::read_text(&beside)?;
        }
        let header: Option<Header> = serde_saphyr::from_str(&yaml).map_err(|error| {
            Error::syntax(
                file,
                (1, 1),
                format!("the SSSOM header is not YAML: {}", error.to_string().lines().next().unwrap_or_default()),
            )
        })?;
        Ok(Some(Self { prefixes: header.unwrap_or_default().curie_map.into_iter().chain(built_in()).collect(), table }))
    }
}

/// The standard allows the header in a file of its own: `x.sssom.yml` beside `x.sssom.tsv`.
fn header_file(file: &str) -> Option<String> {
    let path = crate::Input::path_of(file.trim_end_matches(".gz"));
    let stem = if file.ends_with(".sssom") { path } else { path.with_extension("") };
    ["yml", "yaml"]
        .map(|extension| stem.with_added_extension(extension))
        .into_iter()
        .find(|path| path.is_file())
        .map(|path| path.display().to_string())
}

/// What one row of the table says.
pub(crate) struct Mapping<'a> {
    pub row: &'a Row,
    pub link: Link,
    pub predicate: String,
    pub relation: Relation,
    pub labels: [&'a str; 2],
    pub is_audited: bool,
}

/// `None` if the text is some other table.
pub(super) fn read(file: &str, text: &str) -> Result<Option<LinkSet>> {
    let Some(sheet) = Sheet::read(file, text)? else { return Ok(None) };
    let mut set = LinkSet::default();
    for Mapping { link, relation, labels, is_audited, .. } in mappings(file, &sheet)? {
        set.note_label(&link.source, labels[0]);
        set.note_label(&link.target, labels[1]);
        if is_audited && [Relation::Same, Relation::Different].contains(&relation) {
            set.audited.insert((link.source.clone(), link.target.clone(), relation == Relation::Same));
        }
        set.add(relation, link);
    }
    Ok(Some(set))
}

/// The rows that relate two entities.
pub(crate) fn mappings<'a>(file: &str, Sheet { prefixes, table }: &'a Sheet) -> Result<Vec<Mapping<'a>>> {
    let (columns, mut mappings) = (COLUMNS.map(|name| table.column(&[name])), Vec::new());
    let types = ["subject_type", "object_type"].map(|name| table.column(&[name]));
    for row in &table.rows {
        let fail = |message: String| Error::syntax(file, (row.line, 1), message);
        let [subject, subject_label, predicate, modifier, object, object_label, justification, confidence, comment] =
            columns.map(|column| row.cell(column));
        let has_no_ids = columns[0].is_none() || columns[4].is_none();
        if has_no_ids || types.iter().any(|&column| row.cell(column).eq_ignore_ascii_case("rdfs literal")) {
            continue;
        }
        let expand = |curie: &str| match curie.split_once(':') {
            Some((prefix, local)) if prefixes.contains_key(prefix) => Ok(format!("{}{local}", prefixes[prefix])),
            Some((prefix, local)) if local.starts_with("//") || prefix == "urn" => Ok(curie.to_owned()),
            _ => Err(fail(format!("\"{curie}\" is no CURIE with a prefix from the header's curie_map"))),
        };
        let (source, target) = (expand(subject)?, expand(object)?);
        if !modifier.is_empty() && !modifier.eq_ignore_ascii_case("not") {
            return Err(fail(format!("the predicate_modifier {modifier} is unknown")));
        }
        let origin = match Origin::of(justification) {
            Origin::Matcher if comment == MODEL_COMMENT => Origin::Model,
            origin => origin,
        };
        if source != NO_TERM && target != NO_TERM {
            let (confidence, predicate) = (probability(confidence).map_err(fail)?, expand(predicate)?);
            let agreement: f64 = row.cell(table.column(&["reviewer_agreement"])).parse().unwrap_or(0.0);
            let relation = match Relation::of_predicate(&predicate) {
                _ if agreement < 0.0 && modifier.is_empty() => Relation::of_predicate(&predicate).negated(),
                _ if confidence == 0.0 || agreement < 0.0 => Relation::Other,
                relation if modifier.is_empty() => relation,
                relation => relation.negated(),
            };
            let (link, labels) = (Link { source, target, confidence, origin }, [subject_label, object_label]);
            mappings.push(Mapping {
                row,
                link,
                predicate,
                relation,
                labels,
                is_audited: comment.starts_with(AUDIT_COMMENT),
            });
        }
    }
    Ok(mappings)
}

/// In the order of [`COLUMNS`].
pub(crate) fn row(
    link: &Link,
    is_same: bool,
    predicate: &str,
    [source_label, target_label]: [String; 2],
    curies: &mut Curies,
) -> [String; 9] {
    let (source, target) = link.key();
    let [source, predicate, target] =
        [source.as_str(), if is_same { predicate } else { iri::SAME_AS }, &target].map(|iri| curies.of(iri));
    let modifier = if is_same { "" } else { "Not" };
    let justification = link.origin.justification();
    let comment = if link.origin == Origin::Model { MODEL_COMMENT } else { "" };
    [
        source,
        source_label,
        predicate,
        modifier.into(),
        target,
        target_label,
        justification.into(),
        format!("{:.4}", link.confidence),
        comment.into(),
    ]
}

pub(crate) fn line<'a>(cells: impl Iterator<Item = &'a str>) -> String {
    let mut writer = csv::WriterBuilder::new().delimiter(b'\t').buffer_capacity(512).from_writer(Vec::new());
    // Memory takes any write.
    let _ = writer.write_record(cells);
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

/// A valid IRI has no quote or backslash to escape.
pub(crate) fn declaration(indent: &str, name: &str, namespace: &str) -> String {
    format!("{indent}{name}: \"{namespace}\"\n")
}

/// `digest` names a set with no id.
pub(crate) fn header(mut curies: Curies, about: &MappingSet, digest: &str) -> String {
    let lines = about.lines(digest, &mut curies);
    let map: String = curies.prefixes.iter().map(|(name, namespace)| declaration("#  ", name, namespace)).collect();
    format!("#curie_map:\n{map}{lines}")
}

pub(super) fn write(
    set: &LinkSet,
    predicate: &str,
    labels: &dyn Fn(&Link) -> [String; 2],
    about: &MappingSet,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut curies = about.curies();
    let rows = set.statements(predicate).map(|(link, predicate)| (link, true, predicate));
    let rows = rows.chain(set.bans.iter().map(|link| (link, false, predicate)));
    let body: String = rows
        .map(|(link, holds, predicate)| {
            line(row(link, holds, predicate, labels(link), &mut curies).iter().map(String::as_str))
        })
        .collect();
    let header = header(curies, about, &crate::hex(&Sha256::digest(&body)[..16]));
    write!(out, "{header}{}{body}", line(COLUMNS.into_iter()))
}
