//! `check`: judges links that exist already.

use std::path::{Path, PathBuf};

use clap::Args;
use sameas::{Check, Dataset, Error, LinkSet, LinkStatus, Result, Staged};

use super::fuse::separator;
use super::inputs::Inputs;
use super::options::{Graphs, Matching};
use super::terminal::{self, Bar};

/// The exit status where a link has a status of `--fail-on`.
const GATE_CLOSED: u8 = 3;

#[derive(Args, Debug)]
pub struct CheckCommand {
    #[command(flatten)]
    pub graphs: Graphs,
    /// A file of links, or the address of a store, with --graph [default: the links that the two graphs state]
    #[arg(help_heading = None)]
    links: Option<String>,
    /// Where the verdicts go: .csv or .tsv [default: TSV on standard output]
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
    /// Write a page with the evidence for every link
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    report: Option<PathBuf>,
    /// Exit with status 3 if any link has one of these statuses
    #[arg(long, value_name = "STATUS", value_delimiter = ',', value_parser = super::wording::choice::<LinkStatus>(), help_heading = "Output")]
    fail_on: Vec<LinkStatus>,
    /// Give the summary as JSON: on standard output, or on standard error if the verdicts are there
    #[arg(long, help_heading = "Output")]
    json: bool,
    #[command(flatten)]
    matching: Matching,
}

impl CheckCommand {
    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| !Staged::is_standard_output(path))
    }

    pub fn inputs(&self) -> Result<Inputs> {
        let plan = self.graphs.plan()?;
        plan.check_distinct()?;
        let mut inputs = Inputs::new(plan, &self.graphs.reading, &self.matching);
        inputs.files.extend(self.links.iter().chain(&self.matching.linkset.previous).cloned());
        Ok(inputs)
    }

    /// Before any work.
    pub fn check_outputs(&self, inputs: &Inputs) -> Result<()> {
        self.file().map(separator).transpose()?;
        inputs.plan.check_outputs(self.output.iter().chain(&self.report), &inputs.files)
    }

    pub fn find(&self, inputs: &Inputs, bar: &Bar) -> Result<Check> {
        let mut matching = self.matching.clone();
        matching.linkset.previous = self.links.clone().or(matching.linkset.previous);
        let mut settings = matching.settings(&inputs.reading, &inputs.plan)?;
        settings.method.require_evidence()?;
        let (mut links, graphs) = (std::mem::take(&mut settings.previous), inputs.plan.load_pair(&mut settings, bar)?);
        if matching.linkset.previous.is_none() {
            graphs.iter().for_each(|graph| links.merge(LinkSet::stated_in(graph, "")));
            if links.links.is_empty() {
                return Err(Error::Usage(
                    "the graphs state no links themselves. Name a file of links after them".into(),
                ));
            }
        }
        sameas::check(graphs.map(Dataset::Graph).each_ref(), &links, &settings, bar)
    }

    pub fn write(&self, check: &Check, inputs: &Inputs, bar: &Bar) -> Result<()> {
        let mut staged = Vec::new();
        if let Some(path) = self.file() {
            let separator = separator(path)?;
            staged.push(Staged::new(path, |out| check.write(separator, out))?);
        }
        if let Some(path) = &self.report {
            staged.push(Staged::new(path, |out| check.write_report(&inputs.plan.titles(), out))?);
        }
        bar.clear();
        staged.into_iter().try_for_each(Staged::commit)
    }

    /// Gives the exit status.
    pub fn run(&self) -> Result<u8> {
        let (inputs, bar) = (self.inputs()?, Bar::new());
        self.check_outputs(&inputs)?;
        let check = self.find(&inputs, &bar)?;
        self.write(&check, &inputs, &bar)?;
        if self.file().is_none() {
            terminal::print(|out| check.write(b'\t', out))?;
        }
        match (self.json, self.file()) {
            (true, Some(_)) => terminal::report(true, &check.summary, "")?,
            (true, None) => terminal::note(terminal::json(&check.summary)),
            (false, _) => terminal::note(&check.summary),
        }
        Ok(if self.fail_on.iter().any(|status| check.summary.counts[status] > 0) { GATE_CLOSED } else { 0 })
    }
}
