//! Adds decisions to an SSSOM file as text, so that its other rows, columns and metadata stay as they are.

use std::path::{Path, PathBuf};

use crate::links::curies::Curies;
use crate::links::sssom::{self, COLUMNS, Sheet};
use crate::store::iri::SAME_AS;
use crate::{Error, Link, Result, Staged};

/// Without these, a decision could not be told from a match or from its opposite.
const NEEDED_COLUMNS: [&str; 5] =
    ["subject_id", "predicate_id", "predicate_modifier", "object_id", "mapping_justification"];

pub(super) struct DecisionFile {
    path: PathBuf,
    text: String,
    /// For each decision of this sitting: where prefixes were put in, how long they are, and where its row starts.
    edits: Vec<[usize; 3]>,
    /// What was last read or written, to notice another writer.
    on_disk: Vec<u8>,
}

impl DecisionFile {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.to_string_lossy();
        if !name.to_lowercase().ends_with(".sssom.tsv") {
            return Err(Error::Usage(format!("{name}: decisions go to a file whose name ends in .sssom.tsv")));
        }
        let on_disk = if path.exists() { std::fs::read(path).map_err(Error::io(&name))? } else { Vec::new() };
        let text = if on_disk.is_empty() {
            sssom::header(Curies::new(sssom::built_in()), &crate::MappingSet::default(), &super::random_token()?)
                + &COLUMNS.join("\t")
        } else {
            crate::read_text(&name)?
        };
        let file = Self {
            path: path.to_owned(),
            text: text.trim_end_matches(['\r', '\n']).to_owned() + "\n",
            edits: Vec::new(),
            on_disk,
        };
        file.layout()?;
        Ok(file)
    }

    /// The parsed file, where its `curie_map` starts, and what precedes each entry there.
    fn layout(&self) -> Result<(Sheet, usize, &str)> {
        let sheet = Sheet::read(&self.path.to_string_lossy(), &self.text)?;
        let has_columns = |sheet: &Sheet| {
            sheet.table.separator == Some('\t')
                && NEEDED_COLUMNS.iter().all(|name| sheet.table.column(&[name]).is_some())
        };
        let map = self.text.find("curie_map:").and_then(|at| {
            let (rest_of_line, entries) = self.text[at..].split_once('\n')?;
            let indent = &entries[..entries.find(|character| !"# ".contains(character))?];
            (rest_of_line.trim_end() == "curie_map:" && indent.starts_with("# "))
                .then(|| (self.text.len() - entries.len(), indent))
        });
        sheet.filter(has_columns).zip(map).map(|(sheet, (start, indent))| (sheet, start, indent)).ok_or_else(|| {
            Error::Input(format!(
                "{}: decisions are added only to SSSOM with tabs, a curie_map block and the columns {}",
                self.path.display(),
                NEEDED_COLUMNS.join(", ")
            ))
            .avoided_by(crate::Remedy::UseAsSeeds)
        })
    }

    pub fn add(&mut self, link: &Link, is_same: bool, labels: [String; 2]) -> Result<()> {
        let (Sheet { prefixes: known, table }, map_start, indent) = self.layout()?;
        let mut curies = Curies::new(known.clone());
        let cells =
            sssom::row(link, is_same, SAME_AS, labels.map(|label| crate::links::spreadsheet_text(&label)), &mut curies);
        let declared: String = curies
            .prefixes
            .iter()
            .filter(|(name, _)| !known.contains_key(*name))
            .map(|(name, namespace)| sssom::declaration(indent, name, namespace))
            .collect();
        let cell = |column: &String| COLUMNS.iter().position(|name| name == column).map_or("", |at| &cells[at]);
        let mut text = self.text.clone();
        text.insert_str(map_start, &declared);
        let edit = [map_start, declared.len(), text.len()];
        text.push_str(&sssom::line(table.columns.iter().map(cell)));
        self.save(text).map(|()| self.edits.push(edit))
    }

    pub fn remove_last(&mut self) -> Result<()> {
        let Some(&[map_start, declared, row_start]) = self.edits.last() else { return Ok(()) };
        self.save([&self.text[..map_start], &self.text[map_start + declared..row_start]].concat())?;
        self.edits.pop();
        Ok(())
    }

    fn save(&mut self, text: String) -> Result<()> {
        if std::fs::read(&self.path).is_ok_and(|bytes| bytes != self.on_disk) {
            return Err(Error::Input(format!(
                "{} was changed by another program. Start the review again",
                self.path.display()
            )));
        }
        Staged::new(&self.path, |out| out.write_all(text.as_bytes()))?.commit()?;
        (self.on_disk, self.text) = (text.clone().into_bytes(), text);
        Ok(())
    }
}
