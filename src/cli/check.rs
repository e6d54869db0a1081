//! `explain` and `review`: commands for checking links.

use std::path::PathBuf;

use clap::Args;
use sameas::{Linking, Result, Review, ReviewServer, Settings};

use super::options::{Graphs, Matching, Plan};
use super::terminal::{self, Bar};

#[derive(Args, Debug)]
pub struct ExplainCommand {
    #[command(flatten)]
    graphs: Graphs,
    /// An entity of either graph
    #[arg(help_heading = None)]
    iri: String,
    /// An entity of the other graph [default: each that the first is linked to, or else its best candidate]
    #[arg(value_name = "IRI", help_heading = None)]
    other: Option<String>,
    /// Print JSON
    #[arg(long, help_heading = None)]
    json: bool,
    #[command(flatten)]
    matching: Matching,
}

#[derive(Args, Debug)]
pub struct ReviewCommand {
    /// Where decisions are saved. Those that it holds already are kept, and bind
    #[arg(long, value_name = "FILE.sssom.tsv")]
    decisions: PathBuf,
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    #[command(flatten)]
    matching: Matching,
    #[command(flatten)]
    graphs: Graphs,
}

fn link(plan: &Plan, mut settings: Settings) -> Result<Linking> {
    settings.method.require_evidence()?;
    let bar = Bar::new();
    let [source, target] = plan.load(&mut settings, &bar)?;
    sameas::link_with_progress(&source, &target, &settings, &bar)
}

impl ExplainCommand {
    pub fn run(&self) -> Result<()> {
        let (plan, reading) = (self.graphs.plan()?, &self.graphs.reading);
        plan.check_outputs([], self.matching.files())?;
        let linking = link(&plan, self.matching.settings(reading, plan.0.each_ref())?)?;
        let explanations = linking
            .explain(&reading.expand(&self.iri), self.other.as_ref().map(|iri| reading.expand(iri)).as_deref())?;
        let mut text = explanations.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n\n");
        if explanations.is_empty() {
            text = format!(
                "{} has no candidate: it is in both graphs, or shares no word, value or neighbour with any entity of the other.",
                self.iri
            );
        }
        terminal::report(self.json, &explanations, text)
    }
}

impl ReviewCommand {
    pub fn run(&self) -> Result<()> {
        let plan = self.graphs.plan()?;
        plan.check_outputs([&self.decisions], [])?;
        let mut settings = self.matching.settings(&self.graphs.reading, plan.0.each_ref())?;
        settings.seeds.merge(Review::earlier_decisions(&self.decisions)?);
        let server = ReviewServer::bind(self.port)?;
        let review = Review::new(link(&plan, settings)?, &self.decisions)?;
        terminal::note("Open this address. Each decision is saved at once; press Ctrl+C when you are done.");
        terminal::print(|out| writeln!(out, "{}", server.url()))?;
        server.serve(review);
        Ok(())
    }
}
