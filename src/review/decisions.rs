//! The decisions in an SSSOM file. It is edited as text, so that its other rows, columns and metadata stay as they are.
//!
//! Several reviews may share a file. Each change is made under a lock, to what the file holds at that moment.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::links::audit::AUDIT_COMMENT;
use crate::links::curies::Curies;
use crate::links::relation::Relation;
use crate::links::sssom::{self, COLUMNS, Mapping, Sheet};
use crate::load::table::Row;
use crate::store::iri::SAME_AS;
use crate::{Error, Link, Origin, Result, Staged};

/// Without these, a decision could not be told from a match or from its opposite.
const NEEDED_COLUMNS: [&str; 5] =
    ["subject_id", "predicate_id", "predicate_modifier", "object_id", "mapping_justification"];
/// A change of mind sets these, and leaves the rest of the row.
const VERDICT_COLUMNS: [&str; 4] = ["predicate_id", "predicate_modifier", "mapping_justification", "confidence"];
/// The predicate of a pair that was skipped. It claims nothing, and no run reads it.
const SKIPPED: &str = "http://www.w3.org/2000/01/rdf-schema#seeAlso";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Decision {
    Same,
    Different,
    Skipped,
}

/// A row of the file that holds a decision.
pub(super) struct Entry {
    /// Its source and its target, as the file has them.
    pub names: [String; 2],
    pub labels: [String; 2],
    pub decision: Decision,
    #[cfg_attr(not(feature = "review-server"), expect(dead_code))]
    pub is_audited: bool,
    line: u64,
}

/// A new decision on a pair, or with `None` the end of one.
pub(super) struct Edit {
    pub link: Link,
    pub labels: [String; 2],
    pub decision: Option<Decision>,
    pub is_audited: bool,
    /// The numbers of the entries that are about this pair.
    pub replaces: Vec<usize>,
}

pub(super) struct DecisionFile {
    path: PathBuf,
    /// What was last read or written.
    on_disk: Vec<u8>,
    text: String,
    /// Oldest first.
    pub entries: Vec<Entry>,
    /// Whether the file was moved or deleted since. Its decisions are kept, and the next change writes them again.
    pub is_missing: bool,
    /// The cells of the rows that were taken back, by their two IRIs and by column. A row that returns has them again,
    /// and so keeps its notes and its place in an audit.
    withdrawn: BTreeMap<(String, String), BTreeMap<String, String>>,
}

impl Decision {
    pub fn verdict(self) -> Option<bool> {
        (self != Self::Skipped).then_some(self == Self::Same)
    }
}

impl Entry {
    fn of(mapping: Mapping<'_>) -> Option<Self> {
        let decision = match mapping.relation {
            Relation::Same => Decision::Same,
            Relation::Different => Decision::Different,
            _ if mapping.predicate == SKIPPED && mapping.link.origin == Origin::Given => Decision::Skipped,
            _ => return None,
        };
        let (names, labels) = ([mapping.link.source, mapping.link.target], mapping.labels.map(str::to_owned));
        Some(Self { names, labels, decision, is_audited: mapping.is_audited, line: mapping.row.line })
    }
}

impl DecisionFile {
    pub fn open(path: &Path) -> Result<Self> {
        if !path.to_string_lossy().to_lowercase().ends_with(".sssom.tsv") {
            return Err(Error::Usage(format!(
                "{}: decisions go to a file whose name ends in .sssom.tsv",
                path.display()
            )));
        }
        let mut file = Self {
            path: path.to_owned(),
            on_disk: Vec::new(),
            text: String::new(),
            entries: Vec::new(),
            is_missing: false,
            withdrawn: BTreeMap::new(),
        };
        file.reload().map(|_| file)
    }

    pub fn name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }

    /// Reads the file again if it has changed, and says whether it had.
    pub fn reload(&mut self) -> Result<bool> {
        let name = self.name();
        self.is_missing = !self.on_disk.is_empty() && !self.path.exists();
        if self.is_missing {
            return Ok(false);
        }
        let bytes = if self.path.exists() { std::fs::read(&self.path).map_err(Error::io(&name))? } else { Vec::new() };
        if bytes == self.on_disk && !self.text.is_empty() {
            return Ok(false);
        }
        let text = if bytes.is_empty() {
            sssom::header(
                Curies::new(crate::links::curies::built_in()),
                &crate::MappingSet::default(),
                &random_token()?,
            ) + &COLUMNS.join("\t")
        } else {
            crate::read_text(&name)?
        };
        let text = text.trim_end_matches(['\r', '\n']).to_owned() + "\n";
        let (sheet, ..) = layout(&name, &text)?;
        self.entries = sssom::mappings(&name, &sheet)?.into_iter().filter_map(Entry::of).collect();
        (self.on_disk, self.text) = (bytes, text);
        Ok(true)
    }

    /// Keeps other reviews from the file until the result is dropped. The file itself is replaced, and cannot hold a lock.
    pub fn lock(&self) -> Result<File> {
        let real = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        let path = real.with_file_name(format!(".{}.lock", real.file_name().unwrap_or_default().to_string_lossy()));
        let lock = File::options().create(true).append(true).open(&path).and_then(|lock| lock.lock().map(|()| lock));
        lock.map_err(Error::io(path.display()))
    }

    /// Makes all the edits, or none.
    pub fn save(&mut self, edits: &[Edit]) -> Result<()> {
        let (Sheet { prefixes: known, table }, map_start, indent) = layout(&self.name(), &self.text)?;
        if edits.iter().any(|edit| edit.is_audited) && table.column(&["comment"]).is_none() {
            return Err(Error::Input(format!(
                "{}: an audit needs the column comment. Add it to the file",
                self.name()
            )));
        }
        let mut curies = Curies::new(known.clone());
        let mut lines: Vec<String> = self.text.split_inclusive('\n').map(str::to_owned).collect();
        let mut added = String::new();
        for edit in edits {
            let mut earlier = None;
            for &number in &edit.replaces {
                let at = table.rows.partition_point(|row| row.line < self.entries[number].line);
                // A cell may run over several lines.
                let end = table.rows.get(at + 1).map_or(lines.len(), |next| next.line as usize - 1);
                lines[table.rows[at].line as usize - 1..end].iter_mut().for_each(String::clear);
                earlier = Some(&table.rows[at]);
            }
            let cells_of =
                |row: &Row| BTreeMap::from_iter(table.columns.iter().cloned().zip(row.cells.iter().cloned()));
            let Some(decision) = edit.decision else {
                self.withdrawn.extend(earlier.map(|row| (edit.link.key(), cells_of(row))));
                continue;
            };
            let kept = earlier.map(cells_of).or_else(|| self.withdrawn.get(&edit.link.key()).cloned());
            let predicate = if decision == Decision::Skipped { SKIPPED } else { SAME_AS };
            let labels = edit.labels.each_ref().map(|label| crate::links::spreadsheet_text(label));
            let new = sssom::row(&edit.link, decision != Decision::Different, predicate, labels, &mut curies);
            let cell = |column: &String| {
                let own = COLUMNS.iter().position(|name| name == column).map_or("", |at| &new[at]);
                let cell = kept
                    .as_ref()
                    .filter(|_| !VERDICT_COLUMNS.contains(&column.as_str()))
                    .map_or(own, |cells| cells.get(column).map_or("", String::as_str));
                let is_marked = column == "comment" && edit.is_audited && !cell.starts_with(AUDIT_COMMENT);
                if is_marked { format!("{AUDIT_COMMENT} {cell}").trim_end().to_owned() } else { cell.to_owned() }
            };
            let cells: Vec<String> = table.columns.iter().map(cell).collect();
            let line = sssom::line(cells.iter().map(String::as_str));
            match earlier {
                Some(row) => lines[row.line as usize - 1] = line,
                None => added.push_str(&line),
            }
        }
        let new_prefixes = curies.prefixes.iter().filter(|(name, _)| !known.contains_key(*name));
        let mut text = lines.concat() + &added;
        text.insert_str(
            map_start,
            &String::from_iter(new_prefixes.map(|(name, namespace)| sssom::declaration(indent, name, namespace))),
        );
        Staged::new(&self.path, |out| out.write_all(text.as_bytes()))?.commit()?;
        self.reload().map(drop)
    }
}

/// The parsed file, where its `curie_map` starts, and what precedes each entry there.
fn layout<'a>(name: &str, text: &'a str) -> Result<(Sheet, usize, &'a str)> {
    let has_columns = |sheet: &Sheet| {
        sheet.table.separator == Some('\t') && NEEDED_COLUMNS.iter().all(|name| sheet.table.column(&[name]).is_some())
    };
    let map = text.find("curie_map:").and_then(|at| {
        let (rest_of_line, entries) = text[at..].split_once('\n')?;
        let indent = &entries[..entries.find(|character| !"# ".contains(character))?];
        (rest_of_line.trim_end() == "curie_map:" && indent.starts_with("# "))
            .then(|| (text.len() - entries.len(), indent))
    });
    Sheet::read(name, text)?
        .filter(has_columns)
        .zip(map)
        .map(|(sheet, (start, indent))| (sheet, start, indent))
        .ok_or_else(|| {
            let columns = NEEDED_COLUMNS.join(", ");
            Error::Input(format!(
                "{name}: decisions are added only to SSSOM with tabs, a curie_map block and the columns {columns}"
            ))
            .avoided_by(crate::Remedy::UseAsSeeds)
        })
}

/// 128 bits from the operating system, in hexadecimal.
pub(super) fn random_token() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::Input(format!("the system gives no random numbers: {error}")))?;
    Ok(crate::hex(&bytes))
}
