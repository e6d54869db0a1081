//! `explain` and `review`: commands for looking at single pairs.

use std::path::PathBuf;

use clap::Args;
use sameas::{Clustering, Error, Input, Linking, Result, Review, ReviewServer, Settings};

use super::options::{Graphs, Matching};
use super::plan::Plan;
use super::terminal::{self, Bar};

#[derive(Args, Debug)]
pub struct ExplainCommand {
    #[command(flatten)]
    graphs: Graphs,
    /// Any further graphs, an entity, and perhaps another [default: each that the first is linked to, or else its best candidate]
    #[arg(value_name = "IRI", help_heading = None)]
    rest: Vec<String>,
    /// How many of the arguments are graphs [default: one before entities of one namespace, and else two, or as many as are files]
    #[arg(long = "graphs", value_name = "N", help_heading = None, value_parser = clap::value_parser!(u16).range(1..))]
    graph_count: Option<u16>,
    /// With three or more graphs, as for `cluster`
    #[arg(long, value_name = "IRI", help_heading = None)]
    class: Vec<String>,
    /// Print JSON
    #[arg(long, help_heading = None)]
    json: bool,
    #[command(flatten)]
    matching: Matching,
}

#[derive(Args, Debug)]
#[command(mut_arg("target", |target| target.required(false).help("The same for the other graph. With none, the duplicates of the first are reviewed")))]
pub struct ReviewCommand {
    #[command(flatten)]
    graphs: Graphs,
    /// Further graphs. Then the clusters of all are reviewed
    #[arg(value_name = "GRAPH", help_heading = None)]
    rest: Vec<String>,
    /// Where decisions are saved. Those that it holds already are kept, and bind
    #[arg(long, value_name = "FILE.sssom.tsv", help_heading = "Review")]
    decisions: PathBuf,
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long, default_value_t = 0, hide_default_value = true, help_heading = "Review")]
    port: u16,
    /// Review two graphs as `cluster` joins them
    #[arg(long, help_heading = "Review")]
    as_clusters: bool,
    /// For clusters, as for `cluster`
    #[arg(long, value_name = "IRI", help_heading = "Matching")]
    class: Vec<String>,
    /// Write what has been learnt after each decision, for --matcher
    #[arg(long, value_name = "FILE.json", help_heading = "Output")]
    save_matcher: Option<PathBuf>,
    #[command(flatten)]
    matching: Matching,
}

/// The duplicates of one graph, or the clusters of several.
fn cluster(plan: &Plan, mut settings: Settings) -> Result<Clustering> {
    settings.method.require_evidence()?;
    let bar = Bar::new();
    match &plan.0[..] {
        [only] => Ok(sameas::dedupe(&only.load(&mut settings.source, &bar)?, &settings, &bar)?.into_clustering()),
        _ => sameas::cluster(&plan.load_to_cluster(&settings, &bar)?, &settings, &bar),
    }
}

fn link(plan: &Plan, mut settings: Settings) -> Result<Linking> {
    settings.method.require_evidence()?;
    plan.check_distinct()?;
    let bar = Bar::new();
    let datasets = plan.open(&mut settings, &bar)?;
    sameas::link_datasets(datasets.each_ref(), &settings, &bar)
}

impl ExplainCommand {
    /// The graphs, and the one or two entities.
    fn arguments(&self) -> Result<(Vec<String>, Vec<String>)> {
        let mut graphs =
            [&[self.graphs.source.clone(), self.graphs.target.clone().unwrap_or_default()], &self.rest[..]].concat();
        let is_file = |argument: &&String| Input::path_of(argument).exists();
        let is_bare_id =
            !is_file(&&graphs[1]) && graphs[1] != "-" && !graphs[1].contains("://") && !graphs[1].contains('.');
        // The second argument could be a graph's address or an entity. Two entities of one graph share a namespace.
        let namespace =
            |iri: &str| iri.rfind(['/', '#']).filter(|_| iri.contains("://")).map(|end| iri[..end].to_owned());
        let usual = match &self.rest[..] {
            [] => 1,
            [last] if is_bare_id || (namespace(last).is_some() && namespace(last) == namespace(&graphs[1])) => 1,
            [others @ .., _] => 2 + others.iter().take_while(is_file).count().max(others.len().saturating_sub(1)),
        };
        let entities = graphs.split_off(self.graph_count.map_or(usual, usize::from).min(graphs.len()));
        if !(1..=2).contains(&entities.len()) {
            return Err(Error::Usage("name the graphs, and then one or two entities".into()));
        }
        // One graph as both source and target is searched for duplicates.
        graphs.dedup_by(|a, b| a == b && self.graphs.plan().is_ok_and(|plan| plan.check_distinct().is_err()));
        Ok((graphs, entities))
    }

    pub fn run(&self) -> Result<()> {
        let ((graphs, entities), reading) = (self.arguments()?, &self.graphs.reading);
        let plan = if graphs.len() == 1 { self.graphs.plan_source()? } else { self.graphs.plan_with(&graphs[2..])? }
            .with_classes(&self.class, reading);
        plan.check_outputs([], self.matching.files())?;
        let mut settings = self.matching.settings(reading, &plan)?;
        settings.method.require_evidence()?;
        let iris: Vec<String> = entities.iter().map(|name| reading.expand(name)).collect();
        settings.examined.clone_from(&iris);
        let (iri, other) = (&iris[0], iris.get(1).map(String::as_str));
        let explanations = match &plan.0[..] {
            [_, _] => link(&plan, settings)?.explain(iri, other)?,
            _ => cluster(&plan, settings)?.explain(iri, other)?,
        };
        let mut text = explanations.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n\n");
        if explanations.is_empty() {
            text = format!(
                "{} has no candidate: it is in both graphs, or shares no word, value or neighbour with any other entity.",
                entities[0]
            );
        }
        terminal::report(self.json, &explanations, text)
    }
}

impl ReviewCommand {
    pub fn run(&self) -> Result<()> {
        let reading = &self.graphs.reading;
        let plan = if self.graphs.target.is_none() {
            self.graphs.plan_source()?
        } else {
            self.graphs.plan_with(&self.rest)?
        }
        .with_classes(&self.class, reading);
        plan.check_distinct()?;
        plan.check_outputs([&self.decisions].into_iter().chain(&self.save_matcher), [])?;
        let mut settings = self.matching.settings(reading, &plan)?;
        let earlier = Review::earlier_decisions(&self.decisions)?;
        let server = ReviewServer::bind(self.port)?;
        let mut review = if plan.0.len() == 2 && !self.as_clusters {
            settings.seeds.merge(earlier);
            Review::new(link(&plan, settings)?, &self.decisions)?
        } else {
            Review::of_clusters(cluster(&plan, settings)?, &self.decisions)?
        };
        if let Some(path) = &self.save_matcher {
            review = review.saving_matcher(path)?;
        }
        terminal::note("Open this address. Each decision is saved at once; press Ctrl+C when you are done.");
        terminal::print(|out| writeln!(out, "{}", server.url()))?;
        server.serve(review.with_inputs(plan.titles()))
    }
}
