//! `link` and `dedupe`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use sameas::{Error, LanguageModel, Link, LinkFormat, LinkWriter, Linking, Progress, Provenance, Result, Staged};

use super::options::{Graphs, Matching, Plan, Reading, Source, secret};
use super::terminal::{self, Bar};

#[derive(Args, Debug)]
pub struct LinkCommand {
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    matching: Matching,
    #[command(flatten)]
    graphs: Graphs,
}

#[derive(Args, Debug)]
pub struct DedupeCommand {
    /// A file, a folder, a SPARQL endpoint's URL, or - for standard input
    graph: String,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    matching: Matching,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Output")]
struct Outputs {
    /// Where the links go: .ttl, .nt, .tsv, .csv, .sssom.tsv or .rdf [default: Turtle on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The format of the links, whatever the extension
    #[arg(long, value_parser = super::wording::choice::<LinkFormat>())]
    format: Option<LinkFormat>,
    /// The predicate of the links
    #[arg(long, value_name = "IRI", default_value = "owl:sameAs")]
    predicate: String,
    /// Write the ten best targets of each source, linked or not
    #[arg(long, value_name = "FILE.tsv")]
    candidates: Option<PathBuf>,
    /// Write a page with the evidence for every link
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Describe the links and their provenance in VoID, as Turtle
    #[arg(long, value_name = "FILE.ttl")]
    void: Option<PathBuf>,
    /// Give the summary as JSON: on standard output, or on standard error if the links are there
    #[arg(long)]
    json: bool,
    /// Let the chat model at this OpenAI-compatible URL settle doubtful pairs. Its key comes from SAMEAS_LLM_KEY
    #[arg(long, value_name = "URL", help_heading = "Chat model")]
    llm: Option<String>,
    /// The model to ask that server for
    #[arg(long, value_name = "NAME", requires = "llm", help_heading = "Chat model")]
    llm_name: Option<String>,
    /// Send at most this many doubtful pairs
    #[arg(long, value_name = "N", default_value_t = 100, help_heading = "Chat model")]
    llm_budget: usize,
}

#[derive(serde::Serialize)]
struct Outcome {
    #[serde(flatten)]
    summary: sameas::Summary,
    llm: Option<sameas::Consultation>,
}

impl LinkCommand {
    pub fn run(&self) -> Result<()> {
        run(&self.graphs.plan()?, false, &self.graphs.reading, &self.matching, &self.outputs)
    }
}

impl DedupeCommand {
    pub fn run(&self) -> Result<()> {
        let side = || self.source.plan(&self.graph, &self.reading);
        let mut plan = Plan([side()?, side()?]);
        plan.0[1].save = None;
        run(&plan, true, &self.reading, &self.matching, &self.outputs)
    }
}

fn run(plan: &Plan, is_dedupe: bool, reading: &Reading, matching: &Matching, outputs: &Outputs) -> Result<()> {
    let by_extension = || outputs.output.as_deref().map_or(Ok(LinkFormat::Turtle), LinkFormat::of);
    let format = outputs.format.map_or_else(by_extension, Ok)?;
    let predicate = reading.expand(&outputs.predicate);
    if sameas::oxrdf::NamedNodeRef::new(&predicate).is_err() {
        return Err(Error::Usage(format!("the predicate {predicate} is not an absolute IRI")));
    }
    plan.check_outputs(
        [&outputs.output, &outputs.candidates, &outputs.report, &outputs.void].into_iter().flatten(),
        matching.files(),
    )?;
    let mut settings = matching.settings(reading, plan.0.each_ref())?;
    let chat = outputs.llm.clone().map(|address| LanguageModel {
        address,
        name: outputs.llm_name.clone(),
        key: secret("SAMEAS_LLM_KEY"),
        budget: outputs.llm_budget,
    });
    chat.iter().try_for_each(|chat| settings.method.require_evidence().and(chat.check()))?;

    let (bar, start) = (Bar::new(), Instant::now());
    let (source, target) = if is_dedupe {
        (plan.0[0].load(&mut settings.source, &bar)?, None)
    } else {
        plan.load(&mut settings, &bar).map(|[source, target]| (source, Some(target)))?
    };
    let load_seconds = start.elapsed().as_secs_f64();
    let mut linking = match &target {
        Some(target) => sameas::link_with_progress(&source, target, &settings, &bar)?,
        None => sameas::dedupe(&source, &settings, &bar)?,
    };
    let llm = chat.map(|chat| linking.consult(&chat, &bar)).transpose()?;

    bar.begin("write", None);
    let start = Instant::now();
    let (links, mut summary) = (linking.link_set(), linking.summary());
    let labels = |link: &Link| linking.labels(link);
    let writer = LinkWriter { format, predicate: &predicate, labels: Some(&labels) };
    let mut staged = side_files(&linking, outputs)?;
    if let Some(path) = &outputs.void {
        let [source, target] = plan.0.each_ref().map(|side| side.input.iri());
        let dump = outputs.output.as_ref().and_then(|output| relative_url(path, output));
        let provenance = Provenance {
            source,
            target,
            dump,
            predicate: predicate.clone(),
            links: links.links.len(),
            description: settings.to_string(),
        };
        staged.push(Staged::new(path, |out| provenance.write(out))?);
    }
    staged.extend(outputs.output.as_ref().map(|path| Staged::new(path, |out| writer.write(&links, out))).transpose()?);
    // Only now that all are written does any replace an earlier file.
    staged.into_iter().try_for_each(Staged::commit)?;
    drop(bar);
    if outputs.output.is_none() {
        terminal::print(|out| writer.write(&links, out))?;
    }
    summary.seconds.extend([("load".to_owned(), load_seconds), ("write".to_owned(), start.elapsed().as_secs_f64())]);
    let text = format!("{summary}{}", llm.as_ref().map(ToString::to_string).unwrap_or_default());
    let outcome = Outcome { summary, llm };
    match (outputs.json, &outputs.output) {
        (true, Some(_)) => terminal::report(true, &outcome, "")?,
        (true, None) => terminal::note(terminal::json(&outcome)),
        (false, _) => terminal::note(text),
    }
    // The process is about to end, and freeing large graphs piece by piece takes time.
    std::mem::forget(linking);
    Ok(())
}

fn side_files(linking: &Linking, outputs: &Outputs) -> Result<Vec<Staged>> {
    let candidates = outputs
        .candidates
        .iter()
        .map(|path| Staged::new(path, |out| LinkWriter::write_ranking(linking.candidates(), "confidence", None, out)));
    candidates.chain(outputs.report.iter().map(|path| Staged::new(path, |out| linking.write_report(out)))).collect()
}

fn relative_url(from: &PathBuf, to: &PathBuf) -> Option<String> {
    let [from, to] = [from, to].map(|path| url::Url::from_file_path(std::path::absolute(path).ok()?).ok());
    from?.make_relative(&to?).map(|url| {
        url.replace('|', "%7C").replace('^', "%5E").replace('[', "%5B").replace(']', "%5D").replace('\\', "%5C")
    })
}
