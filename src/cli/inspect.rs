//! `eval`, `profile`, `diff` and `query`: commands that only read.

use std::fmt::Write as _;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use sameas::evaluate::{Evaluation, EvaluationOptions, Judge, Profile, evaluate, profile, read_scope};
use sameas::oxigraph::io::RdfFormat;
use sameas::oxigraph::sparql::QueryResults;
use sameas::oxigraph::sparql::results::{QueryResultsFormat, QueryResultsSerializer};
use sameas::{Error, Graph, LinkSet, Result, Selection, Staged};

use super::options::{Graphs, Matching};
use super::plan::{self};
use super::reading::{Reading, share};
use super::terminal::{self, Bar};

#[derive(Args, Debug)]
pub struct EvalCommand {
    /// The links to judge, in any format that `link` writes
    links: String,
    /// The right links: an OAEI Alignment, RDF, SSSOM, or a table
    reference: String,
    /// Which links to judge. Use `either` for a partial reference
    #[arg(long, value_parser = super::wording::choice::<Judge>(), default_value = "all")]
    judge: Judge,
    /// Judge only links from these sources: a file with an IRI on each line
    #[arg(long, value_name = "FILE")]
    scope: Option<String>,
    /// Judge only links from the members of this class
    #[arg(long, value_name = "CLASS", requires = "graphs")]
    scope_class: Vec<String>,
    /// Links whose ends --judge takes to be in the reference too, such as those that were cut from it
    #[arg(long, value_name = "FILE")]
    known: Option<String>,
    /// Leave out the links with a lower confidence
    #[arg(long, value_name = "P", default_value_t = 0.0, value_parser = share)]
    threshold: f64,
    /// The file from `link --candidates`, for Hits@k and MRR
    #[arg(long, value_name = "FILE.tsv")]
    candidates: Option<String>,
    /// Links that were given, and count on neither side
    #[arg(long, value_name = "FILE")]
    seeds: Option<String>,
    /// Add the precision-recall curve, calibration, results by kind, and each false and missed link
    #[arg(long)]
    details: bool,
    /// The two graphs, for labels and results by class
    #[arg(long, num_args = 2, value_names = ["SOURCE", "TARGET"])]
    graphs: Vec<String>,
    /// Print everything as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub reading: Reading,
}

impl EvalCommand {
    pub fn evaluate(&self, bar: &Bar) -> Result<Evaluation> {
        let read = |file: &str| self.reading.links(file).map(LinkSet::with_references_as_links);
        let (links, reference) = (read(&self.links)?, read(&self.reference)?);
        let seeds = self.seeds.as_deref().map(read).transpose()?.unwrap_or_default();
        let candidates = self.candidates.as_deref().map(LinkSet::read_candidates).transpose()?;
        let load = |(location, side): (&String, &str)| {
            plan::load(&self.reading.input(vec![location.clone()], side), &mut Selection::default(), bar)
        };
        let graphs: Vec<Graph> = self.graphs.iter().zip(["source", "target"]).map(load).collect::<Result<_>>()?;
        let scope = self.scope.as_deref().map(read_scope).transpose()?;
        let scope_classes = Vec::from_iter(self.scope_class.iter().map(|class| self.reading.expand(class)));
        let known = self.known.as_deref().map(read).transpose()?.unwrap_or_default();
        let options = EvaluationOptions {
            scope: scope.as_deref(),
            scope_classes: &scope_classes,
            known: &known.links,
            threshold: self.threshold,
            judge: self.judge,
            seeds: &seeds.links,
            candidates: candidates.as_deref(),
            graphs: graphs.first_chunk().map(<[Graph; 2]>::each_ref),
        };
        evaluate(&links, &reference, options)
    }

    pub fn text(&self, evaluation: &Evaluation) -> String {
        let hint = if evaluation.reference_may_be_partial() { "--judge either leaves those links out.\n" } else { "" };
        if self.details { format!("{evaluation:#}{hint}") } else { format!("{evaluation}{hint}") }
    }

    pub fn run(&self) -> Result<()> {
        let evaluation = self.evaluate(&Bar::new())?;
        if self.json {
            evaluation.warnings.iter().for_each(terminal::note);
        }
        terminal::report(self.json, &evaluation, self.text(&evaluation))
    }
}

#[derive(Args, Debug)]
pub struct ProfileCommand {
    /// The right links, for their cardinalities, similarity and leaks
    #[arg(long, value_name = "FILE")]
    reference: Option<String>,
    /// Also write a page with plots
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    matching: Matching,
    #[command(flatten)]
    graphs: Graphs,
}

impl ProfileCommand {
    pub fn run(&self) -> Result<()> {
        let plan = self.graphs.plan()?;
        plan.check_outputs(&self.report, self.matching.files().chain(&self.reference))?;
        let mut settings = self.matching.settings(&self.graphs.reading, &plan)?;
        let reference = self.reference.as_deref().map(LinkSet::read).transpose()?;
        let bar = Bar::new();
        let [source, target] = plan.load_pair(&mut settings, &bar)?;
        let profile =
            Profile { inputs: plan.titles(), ..profile(&source, &target, reference.as_ref(), &settings, &bar)? };
        drop(bar);
        self.report
            .iter()
            .try_for_each(|path| Staged::new(path, |out| out.write_all(profile.to_html().as_bytes()))?.commit())?;
        terminal::report(self.json, &profile, &profile)
    }
}

#[derive(Args, Debug)]
pub struct DiffCommand {
    /// The links of the earlier run
    old: String,
    /// The links of the later run, in the same or another format
    new: String,
    /// The two graphs, for the labels that the files of links lack
    #[arg(long, num_args = 2, value_names = ["SOURCE", "TARGET"])]
    graphs: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl DiffCommand {
    pub fn run(&self) -> Result<()> {
        let read = |file: &str| LinkSet::read(file).map(LinkSet::with_references_as_links);
        let (old, new) = (read(&self.old)?, read(&self.new)?);
        let mut difference = new.since(&old);
        let load = |(location, side): (&String, &str)| {
            plan::load(&Reading::default().input(vec![location.clone()], side), &mut Selection::default(), &Bar::new())
        };
        let graphs: Vec<Graph> = self.graphs.iter().zip(["source", "target"]).map(load).collect::<Result<_>>()?;
        graphs
            .first_chunk()
            .into_iter()
            .try_for_each(|graphs: &[Graph; 2]| difference.label_from(graphs.each_ref()))?;
        let label = |iri: &String| {
            difference.labels.get(iri).map_or(String::new(), |label| label.replace(char::is_control, " "))
        };
        let mut text = String::new();
        for (sign, links) in [("+", &difference.gained), ("-", &difference.lost)] {
            for link in links {
                let labels = format!("\t{}\t{}", label(&link.source), label(&link.target));
                let _ = writeln!(text, "{sign}\t{}\t{}{}", link.source, link.target, labels.trim_end());
            }
        }
        if self.json || !text.is_empty() {
            terminal::report(self.json, &difference, text)?;
        }
        terminal::note(format_args!(
            "{} gained, {} lost, {} kept",
            difference.gained.len(),
            difference.lost.len(),
            difference.kept
        ));
        Ok(())
    }
}

#[derive(Args, Debug)]
pub struct QueryCommand {
    /// Graphs and link files, which are queried as one graph. Then the query: its text, or a .rq file
    #[arg(required = true, value_name = "GRAPH... SPARQL")]
    arguments: Vec<String>,
    /// The format of a SELECT or ASK query's answer. A graph is printed as Turtle
    #[arg(long, value_enum, default_value = "tsv")]
    format: AnswerFormat,
    #[command(flatten)]
    reading: Reading,
}

#[derive(ValueEnum, Debug, Clone, Copy)]
enum AnswerFormat {
    Tsv,
    Json,
    Xml,
}

impl QueryCommand {
    pub fn run(&self) -> Result<()> {
        let Some((sparql, locations @ [_, ..])) = self.arguments.split_last() else {
            return Err(Error::Usage("name at least one graph, and then the query".into()));
        };
        let query = self.reading.query(sparql)?;
        let load = |location: &String| match LinkSet::is_in(location).then(|| LinkSet::read(location)) {
            Some(links) => Ok(links?.to_graph()),
            None => plan::load(
                &self.reading.input(vec![location.clone()], "source"),
                &mut Selection::default(),
                &Bar::new(),
            ),
        };
        let graphs: Vec<Graph> = locations.iter().map(load).collect::<Result<_>>()?;
        let graph = if let [graph] = &graphs[..] { graph.clone() } else { Graph::union(&graphs) };
        let serializer = QueryResultsSerializer::from_format(match self.format {
            AnswerFormat::Tsv => QueryResultsFormat::Tsv,
            AnswerFormat::Json => QueryResultsFormat::Json,
            AnswerFormat::Xml => QueryResultsFormat::Xml,
        });
        let escape: fn(u32) -> String = match self.format {
            AnswerFormat::Xml => |character| format!("&#x{character:X};"),
            AnswerFormat::Tsv | AnswerFormat::Json => terminal::backslash_u,
        };
        let failed = |error| Error::Input(format!("the query failed: {error}"));
        match graph.query(&query)? {
            QueryResults::Boolean(answer) => {
                terminal::print(|out| writeln!(serializer.serialize_boolean_to_writer(out, answer)?))
            }
            QueryResults::Graph(triples) => {
                let built: Graph = triples.collect::<Result<_, _>>().map_err(failed)?;
                terminal::print_escaped(terminal::backslash_u, |out| built.write(RdfFormat::Turtle, out))
            }
            QueryResults::Solutions(solutions) => terminal::print_escaped(escape, |out| {
                let mut writer = serializer.serialize_solutions_to_writer(out, solutions.variables().to_vec())?;
                for solution in solutions {
                    writer.serialize(&solution.map_err(|error| std::io::Error::other(failed(error)))?)?;
                }
                writer.finish().map(drop)
            }),
        }
    }
}
