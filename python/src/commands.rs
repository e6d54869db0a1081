//! Runs commands on data that may be in memory.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::Arc;

use clap::Parser;
use clap::error::{ContextKind, ErrorKind};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use sameas::{Content, Input, SheetFormat, Syntax};

use crate::cli::link::{Found, Linker};
use crate::cli::outputs::Outcome;
use crate::cli::terminal::{Bar, json};
use crate::cli::{self, Cli, Command};
use crate::errors::{exception, raised};
use crate::results::{Index, Kept, Run};
use crate::watching::watched;

/// An index, or bytes with the extension of their syntax. Those of a frame have none.
#[derive(FromPyObject)]
pub enum Given<'py> {
    Index(Bound<'py, Index>),
    Bytes(Option<String>, PyBackedBytes),
}

impl Given<'_> {
    fn content(self) -> Content {
        match self {
            Self::Index(index) => Content::Index(index.get().0.clone()),
            Self::Bytes(extension, bytes) => match extension.as_deref().and_then(Syntax::from_extension) {
                Some(syntax) => Content::File(syntax, bytes[..].into()),
                None => Content::Frame(bytes[..].into()),
            },
        }
    }
}

type Contents<'py> = BTreeMap<String, Given<'py>>;

pub fn parsed(arguments: Vec<String>, contents: Contents<'_>) -> PyResult<Cli> {
    let mut cli = Cli::try_parse_from(["sameas".to_owned()].into_iter().chain(arguments)).map_err(refusal)?;
    let reading = match &mut cli.command {
        Command::Link(command) => &mut command.graphs.reading,
        Command::Check(command) => &mut command.graphs.reading,
        Command::Dedupe(command) => &mut command.reading,
        Command::Cluster(command) => &mut command.reading,
        Command::Match(command) => &mut command.reading,
        Command::Index(command) => &mut command.reading,
        Command::Eval(command) => &mut command.reading,
        _ => return Err(wrong_command()),
    };
    reading.contents = contents.into_iter().map(|(name, given)| (name, given.content())).collect();
    Ok(cli)
}

fn refusal(error: clap::Error) -> PyErr {
    if error.kind() != ErrorKind::UnknownArgument {
        let message = error.to_string();
        return exception("UsageError", message.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default());
    }
    let keyword = |kind| error.get(kind).map(|flag| flag.to_string().trim_start_matches('-').replace('-', "_"));
    let hint = keyword(ContextKind::SuggestedArg).map(|known| format!(". Did you mean {known}?")).unwrap_or_default();
    PyTypeError::new_err(format!("unknown keyword {}{hint}", keyword(ContextKind::InvalidArg).unwrap_or_default()))
}

pub fn wrong_command() -> PyErr {
    PyTypeError::new_err("this function does not run that command")
}

/// Writes what the command's flags ask for, and prints nothing.
pub fn deliver<L: Linker>(command: &L, found: &Found<L::Value>, bar: &Bar) -> sameas::Result<Outcome> {
    let mut delivery = command.delivery(&found.inputs)?;
    delivery.prints_links = false;
    command.deliver(found, &mut delivery, bar)
}

fn run<L: Linker>(command: &L, keep: fn(Found<L::Value>) -> Kept, bar: &Bar) -> sameas::Result<Run> {
    let inputs = command.inputs()?;
    command.delivery(&inputs)?;
    let found = command.find(inputs, bar)?;
    let outcome = deliver(command, &found, bar)?;
    Ok(Run { kept: Arc::new(keep(found)), figures: json(&outcome), text: outcome.to_string() })
}

/// The `sameas` command.
#[pyfunction]
pub fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| cli::main(arguments))
}

/// `link`, `dedupe` or `cluster`.
#[pyfunction]
pub fn link(arguments: Vec<String>, contents: Contents<'_>, display: &Bound<'_, PyAny>) -> PyResult<Run> {
    let Cli { command, threads } = parsed(arguments, contents)?;
    match command {
        Command::Link(command) => watched(display, threads, move |bar| run(&command, Kept::Links, bar)),
        Command::Dedupe(command) => watched(display, threads, move |bar| run(&command, Kept::Clusters, bar)),
        Command::Cluster(command) => watched(display, threads, move |bar| run(&command, Kept::Clusters, bar)),
        _ => Err(wrong_command()),
    }
}

#[pyfunction]
pub fn look_up(arguments: Vec<String>, contents: Contents<'_>, display: &Bound<'_, PyAny>) -> PyResult<Run> {
    let Cli { command: Command::Match(command), threads } = parsed(arguments, contents)? else {
        return Err(wrong_command());
    };
    watched(display, threads, move |bar| {
        let inputs = command.inputs()?;
        let format = command.check(&inputs)?.unwrap_or(SheetFormat::Xlsx);
        let matched = command.find(&inputs.plan, format, bar)?;
        command.write(&matched, &inputs.plan, format, bar)?;
        let sheets = matched.summary();
        Ok(Run {
            figures: json(&serde_json::json!({ "sheets": sheets, "skipped": bar.skipped() })),
            text: sheets.iter().map(ToString::to_string).collect(),
            kept: Arc::new(Kept::Sheet(matched, inputs)),
        })
    })
}

#[pyfunction]
pub fn check(arguments: Vec<String>, contents: Contents<'_>, display: &Bound<'_, PyAny>) -> PyResult<Run> {
    let Cli { command: Command::Check(command), threads } = parsed(arguments, contents)? else {
        return Err(wrong_command());
    };
    watched(display, threads, move |bar| {
        let inputs = command.inputs()?;
        command.check_outputs(&inputs)?;
        let check = command.find(&inputs, bar)?;
        command.write(&check, &inputs, bar)?;
        let (figures, text) = (json(&check.summary), check.summary.to_string());
        Ok(Run { figures, text, kept: Arc::new(Kept::Check(check, inputs)) })
    })
}

#[pyfunction]
pub fn index(arguments: Vec<String>, contents: Contents<'_>, display: &Bound<'_, PyAny>) -> PyResult<Index> {
    let Cli { command: Command::Index(command), threads } = parsed(arguments, contents)? else {
        return Err(wrong_command());
    };
    watched(display, threads, move |bar| command.build(bar).map(Index))
}

#[pyfunction]
pub fn open_index(py: Python<'_>, path: String) -> PyResult<Index> {
    py.detach(|| Input { syntax: Some(Syntax::Index), ..Input::new(path) }.open()?.index()).map(Index).map_err(raised)
}

/// The evaluation as JSON, and as text.
#[pyfunction]
pub fn evaluate(
    arguments: Vec<String>,
    contents: Contents<'_>,
    display: &Bound<'_, PyAny>,
) -> PyResult<(String, String)> {
    let Cli { command: Command::Eval(command), threads } = parsed(arguments, contents)? else {
        return Err(wrong_command());
    };
    watched(display, threads, move |bar| {
        let evaluation = command.evaluate(bar)?;
        Ok((json(&evaluation), command.text(&evaluation)))
    })
}
