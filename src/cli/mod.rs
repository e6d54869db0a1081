//! The command line. Each command checks its flags, calls the library and prints.

mod check;
mod fuse;
mod inspect;
mod job;
mod link;
mod options;
mod outputs;
mod recommend;
pub mod terminal;
pub mod wording;

use clap::{CommandFactory, Parser, Subcommand};
use sameas::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  sameas link a.ttl b.ttl -o links.ttl
  sameas eval links.ttl reference.rdf
  sameas explain a.ttl b.ttl http://example.org/a/42
  sameas fuse a.ttl b.ttl links.ttl -o merged.ttl";

const LINK_EXAMPLES: &str = "\
Examples:
  sameas link a.ttl b.rdf.gz -o links.ttl --report report.html
  sameas link list.csv authority.nt --target-class foaf:Person -o links.csv --model none
  sameas link https://example.org/sparql b.ttl --source-class schema:Book -o links.sssom.tsv
  sameas link a.ttl b.ttl --seeds decisions.sssom.tsv --must-match birthYear=born -o links.tsv

An endpoint's credentials come from SAMEAS_SOURCE_TOKEN, or SAMEAS_SOURCE_USER and SAMEAS_SOURCE_PASSWORD;
likewise with TARGET.";

const CLUSTER_EXAMPLES: &str = "\
Examples:
  sameas cluster a.ttl b.csv c.rdf -o links.tsv --clusters clusters.csv
  sameas fuse a.ttl b.csv c.rdf links.tsv -o merged.csv

The credentials of the third graph's endpoint come from SAMEAS_GRAPH3_TOKEN, and so on.";

const EXPLAIN_EXAMPLES: &str = "\
Examples:
  sameas explain a.ttl b.ttl http://example.org/a/42 http://example.org/b/7    as `link` does
  sameas explain a.ttl http://example.org/a/42                                 as `dedupe` does
  sameas explain a.ttl b.csv c.rdf http://example.org/a/42                     as `cluster` does

Where an address could be a graph or an entity, --graphs says how many of the arguments are graphs.";

/// The SPARQL engine recurses, as deep as a query is long.
const STACK_BYTES: usize = 256 << 20;

/// Finds the entities that two RDF graphs have in common, with no rules, labels or tuning
#[derive(Parser, Debug)]
#[command(name = "sameas", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How many threads to use [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand, Debug)]
#[allow(clippy::large_enum_variant)]
enum Command {
    /// Link the entities of two graphs
    #[command(after_help = LINK_EXAMPLES)]
    Link(link::LinkCommand),
    /// Link, dedupe or cluster with the settings of a job file
    #[command(
        after_help = "Its keys are the flags of `link`:\n  source = \"a.ttl\"\n  target = [\"b1.ttl\", \"b2.ttl\"]\n  output = \"links.ttl\"\n  source-class = [\"foaf:Person\"]\n\nWith the key `graphs` they are those of `dedupe` for one graph, and of `cluster` for more."
    )]
    Run {
        /// A TOML file. Paths in it are relative to it
        #[arg(value_name = "JOB.toml")]
        job: String,
    },
    /// Score links against a reference
    #[command(
        after_help = "Example:\n  sameas eval links.tsv reference.rdf --judge either --details --graphs a.ttl b.ttl"
    )]
    Eval(inspect::EvalCommand),
    /// Show why two entities were linked, or why not
    #[command(after_help = EXPLAIN_EXAMPLES, override_usage = "sameas explain [OPTIONS] <GRAPH>... <IRI> [IRI]")]
    Explain(check::ExplainCommand),
    /// Decide the doubtful pairs in a browser
    #[command(
        after_help = "Example:\n  sameas review a.ttl b.ttl --decisions decisions.sssom.tsv\n  sameas link a.ttl b.ttl --seeds decisions.sssom.tsv -o links.ttl"
    )]
    Review(check::ReviewCommand),
    /// Find duplicates within one graph
    #[command(after_help = "Example:\n  sameas dedupe catalogue.ttl --source-class foaf:Person -o duplicates.csv")]
    Dedupe(link::DedupeCommand),
    /// Link any number of graphs into clusters
    #[command(after_help = CLUSTER_EXAMPLES)]
    Cluster(link::ClusterCommand),
    /// Describe two graphs and their reference in figures
    #[command(after_help = "Example:\n  sameas profile a.ttl b.ttl --reference reference.rdf --report profile.html")]
    Profile(inspect::ProfileCommand),
    /// Merge two or more graphs along their links
    #[command(
        after_help = "Example:\n  sameas fuse a.ttl b.ttl links.tsv -o merged.trig --unify-properties\n  sameas fuse a.csv b.csv c.ttl links.tsv -o merged.csv"
    )]
    #[command(override_usage = "sameas fuse [OPTIONS] <SOURCE> <TARGET> [GRAPH]... <LINKS>")]
    Fuse(fuse::FuseCommand),
    /// Suggest collaborators across two linked bibliographies
    #[command(after_help = "Example:\n  sameas recommend a.ttl b.ttl links.ttl --for http://example.org/a/person/42")]
    Recommend(recommend::RecommendCommand),
    /// Run a SPARQL query over graphs and links
    #[command(
        after_help = "Example:\n  sameas query a.ttl links.tsv 'SELECT * { ?a owl:sameAs ?b ; rdfs:label ?name }'"
    )]
    #[command(override_usage = "sameas query [OPTIONS] <GRAPH>... <SPARQL>")]
    Query(inspect::QueryCommand),
    /// List the links gained and lost since an earlier run
    #[command(after_help = "Example:\n  sameas diff last-month.ttl links.tsv")]
    Diff(inspect::DiffCommand),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  sameas completions bash > ~/.local/share/bash-completion/completions/sameas")]
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    pub fn run(mut self) -> Result<()> {
        if let Command::Run { job } = &self.command {
            let (command, threads) = job::read(job)?;
            (self.command, self.threads) = (command, self.threads.or(threads));
        }
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.map_or(0, usize::from))
            .stack_size(STACK_BYTES)
            .build();
        pool.map_err(|error| Error::Usage(format!("the threads cannot start: {error}")))?.install(|| {
            match &self.command {
                Command::Link(command) => command.run(),
                Command::Run { .. } => unreachable!("a job has become another command"),
                Command::Eval(command) => command.run(),
                Command::Explain(command) => command.run(),
                Command::Review(command) => command.run(),
                Command::Profile(command) => command.run(),
                Command::Fuse(command) => command.run(),
                Command::Recommend(command) => command.run(),
                Command::Dedupe(command) => command.run(),
                Command::Cluster(command) => command.run(),
                Command::Query(command) => command.run(),
                Command::Diff(command) => command.run(),
                Command::Completions { shell } => {
                    let mut script = Vec::new();
                    clap_complete::generate(*shell, &mut Self::command(), "sameas", &mut script);
                    terminal::print(|out| out.write_all(&script))
                }
            }
        })
    }
}
