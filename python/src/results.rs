//! What a run found, and what can be saved of it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use sameas::{Check, Clustering, Error, Link, Linking, MatchedSheet, SavedMatcher, SheetFormat, Staged};

use crate::cli::inputs::Inputs;
use crate::cli::link::Found;
use crate::cli::look_up::check_index_name;
use crate::cli::terminal::json;
use crate::cli::{Command, on_threads};
use crate::commands::{deliver, parsed, wrong_command};
use crate::errors::raised;
use crate::watching::watched;

#[allow(clippy::large_enum_variant, reason = "there is one for each run, behind an Arc")]
pub enum Kept {
    Links(Found<Linking>),
    Clusters(Found<Clustering>),
    Sheet(MatchedSheet, Inputs),
    Check(Check, Inputs),
}

#[pyclass(frozen)]
pub struct Run {
    pub kept: Arc<Kept>,
    /// The summary as JSON, and as the command prints it.
    #[pyo3(get)]
    pub figures: String,
    #[pyo3(get)]
    pub text: String,
}

/// Source, target and confidence, then the labels of both ends, then their ids.
type LinkRow = (String, String, f64, String, String, String, String);
/// Cluster, graph, IRI, label, confidence and id.
type MemberRow = (usize, String, String, String, f64, String);

fn link_row(link: Link, [source_label, target_label]: [String; 2]) -> LinkRow {
    let [source_id, target_id] = link.ids();
    (link.source, link.target, link.confidence, source_label, target_label, source_id, target_id)
}

impl Kept {
    fn linking(&self) -> sameas::Result<&Linking> {
        match self {
            Self::Links(found) => Ok(&found.value),
            Self::Sheet(matched, _) => Ok(matched.linking()),
            Self::Check(check, _) => Ok(check.linking()),
            Self::Clusters(_) => Err(Error::Usage("only link and match have this".into())),
        }
    }

    fn links(&self) -> sameas::Result<Vec<LinkRow>> {
        let rows = |links: Vec<Link>, labels: &dyn Fn(&Link) -> [String; 2]| {
            links.into_iter().map(|link| link_row(link.clone(), labels(&link))).collect()
        };
        if let Self::Clusters(Found { value, .. }) = self {
            return Ok(rows(value.link_set()?.links, &|link| value.labels(link)));
        }
        self.linking().map(|linking| rows(linking.links(), &|link| linking.labels(link)))
    }
}

impl Run {
    fn detached<T: Send>(&self, py: Python<'_>, read: impl FnOnce(&Kept) -> sameas::Result<T> + Send) -> PyResult<T> {
        py.detach(|| on_threads(None, || read(&self.kept))).map_err(raised)
    }
}

#[pymethods]
impl Run {
    fn links(&self, py: Python<'_>) -> PyResult<Vec<LinkRow>> {
        self.detached(py, Kept::links)
    }

    fn members(&self, py: Python<'_>) -> PyResult<Vec<MemberRow>> {
        let Kept::Clusters(found) = &*self.kept else { return Err(wrong_command()) };
        let names = found.inputs.plan.names();
        let row = |member: sameas::Member| {
            let id = member.id();
            (member.cluster, names[member.graph].clone(), member.iri, member.label, member.confidence, id)
        };
        Ok(py.detach(|| found.value.members().map(row).collect()))
    }

    /// The matched sheet, with its header first.
    fn rows(&self, py: Python<'_>) -> PyResult<Vec<Vec<String>>> {
        let Kept::Sheet(matched, _) = &*self.kept else { return Err(wrong_command()) };
        Ok(py.detach(|| matched.rows()))
    }

    /// The verdicts of a check, or the changes since the earlier links, as CSV.
    fn table(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.detached(py, |kept| {
            let mut table = Vec::new();
            let written = match kept {
                Kept::Check(check, _) => check.write(b',', &mut table),
                _ => kept.linking()?.changes().write(b',', &mut table),
            };
            written.map_err(Error::io("memory")).map(|()| table)
        })
    }

    /// Each explanation as JSON, and as text.
    fn explain(&self, py: Python<'_>, entity: &str, other: Option<&str>) -> PyResult<Vec<(String, String)>> {
        let explanations = self.detached(py, |kept| match kept {
            Kept::Clusters(found) => found.value.explain(entity, other),
            _ => kept.linking()?.explain(entity, other),
        });
        Ok(explanations?.iter().map(|explanation| (json(explanation), explanation.to_string())).collect())
    }

    fn matcher(&self, py: Python<'_>) -> PyResult<String> {
        self.detached(py, |kept| kept.linking()?.matcher().map(|matcher| json(&matcher)))
    }

    /// `arguments` are the command of this run, with the flags of the outputs. Its graphs are not read.
    fn write(&self, arguments: Vec<String>, display: &Bound<'_, PyAny>) -> PyResult<()> {
        let (cli, kept) = (parsed(arguments, BTreeMap::new())?, self.kept.clone());
        watched(display, cli.threads, move |bar| match (&cli.command, &*kept) {
            (Command::Link(command), Kept::Links(found)) => deliver(command, found, bar).map(drop),
            (Command::Dedupe(command), Kept::Clusters(found)) => deliver(command, found, bar).map(drop),
            (Command::Cluster(command), Kept::Clusters(found)) => deliver(command, found, bar).map(drop),
            (Command::Match(command), Kept::Sheet(matched, inputs)) => {
                command.write(matched, &inputs.plan, command.check(inputs)?.unwrap_or(SheetFormat::Xlsx), bar)
            }
            (Command::Check(command), Kept::Check(check, inputs)) => {
                command.check_outputs(inputs).and_then(|()| command.write(check, inputs, bar))
            }
            _ => Err(Error::Usage("this result is of another command".into())),
        })
    }
}

#[pyclass(frozen)]
pub struct Index(pub sameas::Index);

#[pymethods]
impl Index {
    #[getter]
    fn triples(&self) -> usize {
        self.0.triples()
    }

    #[getter]
    fn entities(&self) -> usize {
        self.0.entities()
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        check_index_name(&path).map_err(raised)?;
        py.detach(|| Staged::new(&path, |out| self.0.write(out))?.commit()).map_err(raised)
    }
}

/// A saved matcher as JSON, once it is checked.
#[pyfunction]
pub fn read_matcher(path: &str) -> PyResult<String> {
    SavedMatcher::read(path).map(|matcher| json(&matcher)).map_err(raised)
}

#[pyfunction]
pub fn write_matcher(matcher: &str, path: PathBuf) -> PyResult<()> {
    Staged::new(&path, |out| writeln!(out, "{matcher}")).and_then(Staged::commit).map_err(raised)
}
