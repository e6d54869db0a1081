//! The command line. Each command checks its flags, calls the library and prints.

mod benchmark;
pub mod check;
mod examine;
mod fuse;
mod help;
mod hints;
pub mod inputs;
pub mod inspect;
mod job;
pub mod link;
pub mod linkset;
pub mod look_up;
mod melt;
pub mod options;
pub mod outputs;
pub mod plan;
mod reading;
mod recommend;
mod runs;
pub mod terminal;
pub mod wording;

use std::ffi::OsString;
use std::io::ErrorKind;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use sameas::{Error, Result};

use self::link::Linker;

/// The SPARQL engine recurses, as deep as a query is long.
const STACK_BYTES: usize = 256 << 20;

/// Finds the entities that two RDF graphs have in common, with no rules, labels or tuning
#[derive(Parser, Debug)]
#[command(name = "sameas", version, after_help = help::EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// How many threads to use [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Subcommand, Debug)]
#[allow(clippy::large_enum_variant)]
pub enum Command {
    /// Link the entities of two graphs
    #[command(after_help = help::LINK_EXAMPLES)]
    Link(link::LinkCommand),
    /// Look up the rows of a spreadsheet, and write the answers beside them
    #[command(after_help = help::MATCH_EXAMPLES)]
    Match(look_up::MatchCommand),
    /// Save a graph ready for searching. The index stands wherever a graph does
    #[command(after_help = "Example:\n  sameas index authority.nt.gz -o authority.index")]
    Index(look_up::IndexCommand),
    /// Answer OpenRefine and other clients of the Reconciliation API
    #[command(after_help = "Example:\n  sameas serve authority.index --port 8000")]
    Serve(look_up::ServeCommand),
    /// Run a job file
    #[command(after_help = help::RUN_EXAMPLES)]
    Run {
        /// A TOML file. Paths in it are relative to it
        #[arg(value_name = "JOB.toml")]
        job: String,
        /// Flags that stand above the job's
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<String>,
    },
    /// Judge links that exist already: right, doubtful, wrong, moved or gone
    #[command(after_help = help::CHECK_EXAMPLES)]
    Check(check::CheckCommand),
    /// Score links against a reference
    #[command(
        after_help = "Example:\n  sameas eval links.tsv reference.rdf --judge either --details --graphs a.ttl b.ttl"
    )]
    Eval(inspect::EvalCommand),
    /// Compare methods on a folder of pairs with references
    #[command(
        after_help = "Example:\n  sameas benchmark track --method sameas rdgcn equal-names -o results.csv --report results.html"
    )]
    Benchmark(benchmark::BenchmarkCommand),
    /// Answer MELT, the OAEI's evaluation toolkit, over HTTP
    #[command(
        after_help = "Example:\n  sameas melt --port 8080\n  curl -F source=@a.rdf -F target=@b.rdf http://127.0.0.1:8080/match"
    )]
    Melt(melt::MeltCommand),
    /// Show why two entities were linked, or why not
    #[command(after_help = help::EXPLAIN_EXAMPLES, override_usage = "sameas explain [OPTIONS] <GRAPH>... <IRI> [IRI]")]
    Explain(examine::ExplainCommand),
    /// Decide the doubtful pairs in a browser
    #[command(
        after_help = "Example:\n  sameas review a.ttl b.ttl --decisions decisions.sssom.tsv\n  sameas link a.ttl b.ttl --seeds decisions.sssom.tsv -o links.ttl"
    )]
    Review(examine::ReviewCommand),
    /// Find duplicates within one graph
    #[command(after_help = "Example:\n  sameas dedupe catalogue.ttl --source-class foaf:Person -o duplicates.csv")]
    Dedupe(link::DedupeCommand),
    /// Link any number of graphs into clusters
    #[command(after_help = help::CLUSTER_EXAMPLES)]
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

/// Runs a command line, and gives its exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    match Cli::read(arguments).and_then(Cli::run) {
        Ok(status) => status,
        // A reader such as `head` has what it wanted.
        Err(Error::Io { file, source })
            if file == terminal::STANDARD_OUTPUT && source.kind() == ErrorKind::BrokenPipe =>
        {
            0
        }
        Err(error) => {
            terminal::note(format_args!("error: {}", wording::message(&error)));
            if matches!(error.cause(), Error::Usage(_)) { 2 } else { 1 }
        }
    }
}

/// Works on this many threads, or on one for each core.
pub fn on_threads<T: Send>(threads: Option<u16>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from)).stack_size(STACK_BYTES);
    pool.build().map_err(|error| Error::Usage(format!("the threads cannot start: {error}")))?.install(work)
}

impl Cli {
    /// Adds the arguments of a job file. It ends the process for help and for a wrong flag.
    fn read(arguments: Vec<OsString>) -> Result<Self> {
        let commands = help::with_jobs(Self::command());
        let (arguments, job) = job::expanded(&commands, arguments)?;
        let parsed = help::arranged(commands)
            .try_get_matches_from(arguments)
            .and_then(|matches| Self::from_arg_matches(&matches));
        parsed.map_err(|error| {
            let Some(job) = job.filter(|_| error.use_stderr()) else { error.exit() };
            let message = error.to_string();
            let cause = message.trim_start_matches("error: ").split("\n\nUsage").next().unwrap_or_default();
            Error::Usage(format!("{job}: {}", cause.trim_end()))
        })
    }

    /// Gives the exit status.
    fn run(self) -> Result<u8> {
        on_threads(self.threads, || self.command.run())
    }
}

impl Command {
    fn run(&self) -> Result<u8> {
        let outcome = match self {
            Command::Check(command) => return command.run(),
            Command::Link(command) => command.run(),
            Command::Run { .. } => unreachable!("a job has become another command"),
            Command::Match(command) => command.run(),
            Command::Index(command) => command.run(),
            Command::Serve(command) => command.run(),
            Command::Eval(command) => command.run(),
            Command::Benchmark(command) => command.run(),
            Command::Melt(command) => command.run(),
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
                clap_complete::generate(*shell, &mut help::with_jobs(Cli::command()), "sameas", &mut script);
                terminal::print(|out| out.write_all(&script))
            }
        };
        outcome.map(|()| 0)
    }
}
