//! `match`, `index` and `serve`: commands for looking things up.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use clap::Args;
use sameas::{
    Access, Error, Index, LinkSet, MatchedSheet, Progress, Reconciler, ReconciliationServer, Result, SavedMatcher,
    Settings, Sheet, SheetFormat, SheetOptions, Staged, Syntax,
};

use super::hints::HintFlags;
use super::inputs::Inputs;
use super::options::{Matching, Target};
use super::plan::{Plan, SidePlan};
use super::reading::Reading;
use super::terminal::{self, Bar};

#[derive(Args, Debug)]
pub struct MatchCommand {
    /// A .xlsx, .ods, .csv or .tsv file. Corrections in one that was matched before are kept
    #[arg(id = "source", value_name = "SHEET")]
    source: String,
    /// What to look its rows up in: a file, an index, a folder or a SPARQL endpoint
    target: String,
    /// The same sheet with the answers: .xlsx, .csv or .tsv [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
    /// The header of the column to match [default: the one with the rows' names]
    #[arg(long, value_name = "HEADER", help_heading = "Sheet")]
    column: Option<String>,
    /// Another column that describes what is matched, such as its birth date [default: all that seem to]
    #[arg(long, value_name = "HEADER", help_heading = "Sheet")]
    with: Vec<String>,
    /// A property of the target to write beside each match
    #[arg(long, value_name = "PROPERTY", help_heading = "Sheet")]
    bring: Vec<String>,
    /// Write a page with the evidence for every row
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    report: Option<PathBuf>,
    /// Write what was learnt, for --matcher
    #[arg(long, value_name = "FILE.json", help_heading = "Output")]
    save_matcher: Option<PathBuf>,
    /// Give the summary as JSON: on standard output, or on standard error if the sheet is there
    #[arg(long, help_heading = "Output")]
    json: bool,
    #[command(flatten)]
    matching: Matching,
    #[command(flatten)]
    target_options: Target,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args, Debug)]
pub struct IndexCommand {
    /// A file, a folder, the URL of a file or a SPARQL endpoint, or - for standard input
    #[arg(value_name = "GRAPH")]
    target: String,
    /// Where the index goes
    #[arg(short, long, value_name = "FILE.index")]
    output: PathBuf,
    #[command(flatten)]
    target_options: Target,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args, Debug)]
pub struct ServeCommand {
    /// A file, an index, a folder or a SPARQL endpoint. An index starts at once
    target: String,
    /// The port, or 0 for a free one
    #[arg(long, default_value_t = 8000, help_heading = "Service")]
    port: u16,
    /// What clients call the service [default: the target's name]
    #[arg(long, value_name = "TEXT", help_heading = "Service")]
    name: Option<String>,
    /// The language of labels, such as de. Give it again for a second choice [default: the browser's, or else en]
    #[arg(long, value_name = "TAG", help_heading = "Service")]
    language: Vec<String>,
    /// The address to listen on. Any but loopback opens the graph to the network, with no password
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", help_heading = "Service")]
    host: IpAddr,
    /// Let pages of this origin read the answers, as those on loopback can: https://refine.example.org, or * for all
    #[arg(long, value_name = "ORIGIN", help_heading = "Service")]
    allow_origin: Vec<String>,
    /// Answer under this host name too
    #[arg(long, value_name = "NAME", help_heading = "Service")]
    allow_host: Vec<String>,
    /// A candidate is a match if its confidence is above this
    #[arg(long, value_name = "P", default_value_t = 0.5, help_heading = "Matching")]
    min_confidence: f64,
    /// Use the weights that --save-matcher wrote
    #[arg(long, value_name = "FILE.json", help_heading = "Matching")]
    matcher: Option<String>,
    #[command(flatten)]
    hints: HintFlags,
    #[command(flatten)]
    target_options: Target,
    #[command(flatten)]
    pub reading: Reading,
}

impl MatchCommand {
    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| !Staged::is_standard_output(path))
    }

    pub fn inputs(&self) -> Result<Inputs> {
        let mut input = self.reading.input(vec![self.source.clone()], "source");
        let mut target = self.target_options.plan(&self.target, &self.reading)?;
        // Here the plain flag is for the sheet, and the target has its own.
        target.input.sheet = self.target_options.sheet.clone();
        input.syntax = input.syntax.or((self.source == "-").then_some(Syntax::Table));
        Ok(Inputs::new(Plan::new(vec![SidePlan::of(input)?, target])?, &self.reading, &self.matching))
    }

    /// Checks the outputs before any work, and gives the sheet's format if it goes to a file.
    pub fn check(&self, inputs: &Inputs) -> Result<Option<SheetFormat>> {
        let format = self.file().map(SheetFormat::of).transpose()?;
        let outputs = [&self.output, &self.report, &self.save_matcher].into_iter().flatten();
        inputs.plan.check_outputs(outputs, &inputs.files)?;
        let earlier = self.file().filter(|path| path.is_file()).map(|path| path.to_string_lossy());
        let sheet = earlier.as_ref().and_then(|file| Sheet::read(&self.reading.file(file), Some("match_status")).ok());
        if let Some((file, corrections @ 1..)) = earlier.zip(sheet.map(|sheet| sheet.corrections())) {
            return Err(Error::Usage(format!(
                "{file}: this would replace its corrected rows ({corrections}). To keep them, pass it as --seeds and write to another name"
            )));
        }
        Ok(format)
    }

    pub fn find(&self, plan: &Plan, format: SheetFormat, bar: &Bar) -> Result<MatchedSheet> {
        let mut options =
            SheetOptions { column: self.column.clone(), with: self.with.clone(), ..SheetOptions::default() };
        options.bring = self.bring.iter().map(|name| self.reading.expand(name)).collect();
        // Of an earlier sheet, only the corrections bind. Its other answers were ours.
        let mut matching = self.matching.clone();
        let mut seeds = LinkSet::default();
        for file in std::mem::take(&mut matching.seeds) {
            match Sheet::read(&self.reading.file(&file), Some("match_status")).ok().filter(Sheet::has_answers) {
                Some(sheet) => options.earlier.push(sheet),
                None => seeds.merge(self.reading.links(&file)?),
            }
        }
        let mut settings = Settings { seeds, ..matching.settings(&self.reading, plan)? };

        bar.begin("load", None);
        let sheet = Sheet::read(&plan.0[0].input, self.column.as_deref())?;
        sheet.check_format(format)?;
        bar.note_skipped(&self.source, sheet.skipped.clone());
        let target = plan.0[1].open(&mut settings.target, bar)?;
        sheet.matched(&target, &settings, &options, bar)
    }

    pub fn write(&self, matched: &MatchedSheet, plan: &Plan, format: SheetFormat, bar: &Bar) -> Result<()> {
        let sheet = self.file().map(|path| Staged::new(path, |out| matched.write(format, out)));
        let mut staged = Vec::from_iter(sheet.transpose()?);
        if let Some(path) = &self.report {
            staged.push(Staged::new(path, |out| matched.write_report(&plan.titles(), out))?);
        }
        if let Some(path) = &self.save_matcher {
            let matcher = matched.linking().matcher()?;
            staged.push(Staged::new(path, |out| matcher.write(out))?);
        }
        bar.clear();
        staged.into_iter().try_for_each(Staged::commit)
    }

    pub fn run(&self) -> Result<()> {
        let (inputs, file, bar) = (self.inputs()?, self.file(), Bar::new());
        let format = self.check(&inputs)?.unwrap_or(SheetFormat::Csv);
        let matched = self.find(&inputs.plan, format, &bar)?;
        self.write(&matched, &inputs.plan, format, &bar)?;
        if file.is_none() {
            terminal::print(|out| matched.write(format, out))?;
        }
        let sheets = matched.summary();
        let summary = serde_json::json!({ "sheets": sheets, "skipped": bar.skipped() });
        match (self.json, file) {
            (true, Some(_)) => return terminal::report(true, &summary, ""),
            (true, None) => terminal::note(terminal::json(&summary)),
            (false, _) => sheets.iter().for_each(terminal::note),
        }
        Ok(())
    }
}

/// Checks that an index would be known for one under this name.
pub fn check_index_name(path: &Path) -> Result<()> {
    if Syntax::from_extension(&path.extension().unwrap_or_default().to_string_lossy()) != Some(Syntax::Index) {
        return Err(Error::Usage(format!("{}: the name of an index ends in .index", path.display())));
    }
    Ok(())
}

impl IndexCommand {
    pub fn build(&self, bar: &Bar) -> Result<Index> {
        let plan = Plan::new(vec![self.target_options.plan(&self.target, &self.reading)?])?;
        plan.check_outputs([&self.output], [])?;
        let side = &plan.0[0];
        if !side.input.is_endpoint() && (!side.selection.classes.is_empty() || side.selection.query.is_some()) {
            return Err(Error::Usage("an index holds all of a file. Choose among its entities when you use it".into()));
        }
        bar.begin("load", None);
        let graph = side.load(&mut side.selection.clone(), bar)?;
        bar.begin("index", None);
        Index::new(&graph)
    }

    pub fn run(&self) -> Result<()> {
        check_index_name(&self.output)?;
        let bar = Bar::new();
        let index = self.build(&bar)?;
        Staged::new(&self.output, |out| index.write(out))?.commit()?;
        drop(bar);
        terminal::note(format_args!(
            "{}: {} triples, {} entities",
            self.output.display(),
            index.triples(),
            index.entities()
        ));
        Ok(())
    }
}

impl ServeCommand {
    pub fn run(&self) -> Result<()> {
        let plan = Plan::new(vec![self.target_options.plan(&self.target, &self.reading)?])?;
        plan.check_outputs([], &self.matcher)?;
        let mut settings = Settings {
            target: plan.0[0].selection.clone(),
            min_confidence: self.min_confidence,
            hints: self.hints.read(&self.reading)?,
            matcher: self.matcher.as_deref().map(SavedMatcher::read).transpose()?,
            ..Settings::default()
        };
        settings.check()?;
        let access = Access { host: self.host, origins: self.allow_origin.clone(), names: self.allow_host.clone() };
        let server = ReconciliationServer::bind(self.port, &access)?;
        let bar = Bar::new();
        bar.begin("load", None);
        let target = plan.0[0].open(&mut settings.target, &bar)?;
        bar.begin("index", None);
        let reconciler = Reconciler::new(self.name.as_ref().unwrap_or(&plan.names()[0]), &target, &settings)?;
        let reconciler = reconciler.in_languages(&self.language);
        drop((bar, target));
        terminal::note(
            "In OpenRefine, add this address under Reconcile > Start reconciling > Add standard service. Press Ctrl+C to stop.",
        );
        terminal::print(|out| writeln!(out, "{}", server.url()))?;
        server.serve(reconciler)
    }
}
