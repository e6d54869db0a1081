//! The help of the commands that link: examples first, then the few flags that most jobs need, then the rest.

use clap::{Arg, Command};

use super::job::VERBS;

pub const EXAMPLES: &str = "\
Examples:
  sameas match names.xlsx authority.ttl -o matched.xlsx
  sameas link a.ttl b.ttl -o links.ttl
  sameas eval links.ttl reference.rdf
  sameas explain a.ttl b.ttl http://example.org/a/42
  sameas fuse a.ttl b.ttl links.ttl -o merged.ttl";

pub const LINK_EXAMPLES: &str = "\
Examples:
  sameas link a.ttl b.rdf.gz -o links.ttl --report report.html
  sameas link list.csv authority.nt --target-class foaf:Person -o links.csv --model none
  sameas link https://example.org/sparql b.ttl --source-class schema:Book -o links.sssom.tsv
  sameas link a.ttl b.ttl --seeds decisions.sssom.tsv --must-match birthYear=born -o links.tsv

To look up the rows of a spreadsheet, see `sameas match`.";

pub const CHECK_EXAMPLES: &str = "\
Examples:
  sameas check a.ttl b.ttl links.ttl -o verdicts.csv --report verdicts.html
  sameas check a.ttl b.ttl https://example.org/sparql --graph https://example.org/links --fail-on wrong,gone
  sameas review a.ttl b.ttl --previous links.ttl --decisions decisions.sssom.tsv";

pub const CLUSTER_EXAMPLES: &str = "\
Examples:
  sameas cluster a.ttl b.csv c.rdf -o links.tsv --clusters clusters.csv
  sameas fuse a.ttl b.csv c.rdf links.tsv -o merged.csv

The credentials of the third graph's endpoint come from SAMEAS_GRAPH3_TOKEN, and so on.";

pub const EXPLAIN_EXAMPLES: &str = "\
Examples:
  sameas explain a.ttl b.ttl http://example.org/a/42 http://example.org/b/7    as `link` does
  sameas explain a.ttl http://example.org/a/42                                 as `dedupe` does
  sameas explain a.ttl b.csv c.rdf http://example.org/a/42                     as `cluster` does

Where an address could be a graph or an entity, --graphs says how many of the arguments are graphs.";

pub const MATCH_EXAMPLES: &str = "\
Examples:
  sameas match people.xlsx authority.ttl -o matched.xlsx
  sameas match objects.csv artists.index --column artist --bring birthDate -o matched.csv
  sameas match february.xlsx artists.index --seeds january-corrected.xlsx -o matched.xlsx

To correct an answer, change its match_status to match or none, or put another id into match_id.";

pub const RUN_EXAMPLES: &str = "\
Its keys are the flags of `link`:
  source = \"a.ttl\"
  target = [\"b1.ttl\", \"b2.ttl\"]
  output = \"links.ttl\"
  source-class = [\"foaf:Person\"]

With the key `graphs` they are those of `dedupe` for one graph, and of `cluster` for more.
The key `command` names any other command that links, such as `match`.";

/// In this order. Only these are shown by `-h`.
const COMMON_FLAGS: [&str; 19] = [
    "output",
    "decisions",
    "clusters",
    "column",
    "bring",
    "reference",
    "report",
    "port",
    "class",
    "source-class",
    "target-class",
    "min-confidence",
    "seeds",
    "previous",
    "graph",
    "fail-on",
    "model",
    "job",
    "lenient",
];
const CREDENTIALS: &str = "An endpoint's credentials come from SAMEAS_SOURCE_TOKEN, or from SAMEAS_SOURCE_USER and \
    SAMEAS_SOURCE_PASSWORD. Likewise with TARGET, and with STORE for the store of the links.";
const TEMPLATE: &str = "{about}\n\n{usage-heading} {usage}\n\n{before-help}{all-args}{after-help}";

/// Gives each command that links the flag `--job`.
pub fn with_jobs(commands: Command) -> Command {
    let job = Arg::new("job")
        .long("job")
        .value_name("JOB.toml")
        .help("Take the graphs and the flags from a job file. Those given here stand above it");
    VERBS.iter().fold(commands, |commands, verb| commands.mut_subcommand(verb, |command| command.arg(job.clone())))
}

pub fn arranged(commands: Command) -> Command {
    let arrange = |argument: Arg| match COMMON_FLAGS.iter().position(|&name| argument.get_long() == Some(name)) {
        _ if argument.is_positional() => argument.help_heading(None),
        Some(place) => argument.help_heading(None).display_order(place),
        None => argument.hide_short_help(true),
    };
    let lead = |command: Command| {
        let examples = command.get_after_help().cloned().unwrap_or_default();
        let command = command.before_help(examples).after_help("--help lists every flag.").after_long_help(CREDENTIALS);
        command.help_template(TEMPLATE).mut_args(arrange)
    };
    VERBS.iter().fold(commands, |commands, verb| commands.mut_subcommand(verb, lead))
}
