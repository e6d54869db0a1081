//! `link`, `dedupe` and `cluster`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use sameas::{
    Clustering, Consultation, Error, LanguageModel, LinkFormat, LinkWriter, Linking, Progress, Result, Settings,
    Summary,
};

use super::options::{Graphs, Matching, Reading, Source, secret};
use super::outputs::{Delivery, Outcome, Outputs};
use super::plan::{Plan, SidePlan};
use super::terminal::Bar;

#[derive(Args, Debug)]
pub struct LinkCommand {
    #[command(flatten)]
    outputs: Outputs,
    /// Give each term of the source with no equal its nearest skos:broadMatch or skos:narrowMatch
    #[arg(long, help_heading = "Output")]
    broader: bool,
    /// Write what was learnt, for --matcher
    #[arg(long, value_name = "FILE.json", help_heading = "Output")]
    save_matcher: Option<PathBuf>,
    #[command(flatten)]
    pairs: Pairs,
    #[command(flatten)]
    matching: Matching,
    #[command(flatten)]
    graphs: Graphs,
}

#[derive(Args, Debug)]
pub struct DedupeCommand {
    /// A file, a folder, the URL of a file or a SPARQL endpoint, or - for standard input
    graph: String,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    members: Members,
    #[command(flatten)]
    pairs: Pairs,
    #[command(flatten)]
    matching: Matching,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args, Debug)]
pub struct ClusterCommand {
    /// Files, folders, or the URLs of files or SPARQL endpoints. Each is one graph
    #[arg(required = true, value_name = "GRAPH")]
    graphs: Vec<String>,
    /// Link only members of this class or its subclasses. Give it once for each name that the graphs have for it
    #[arg(long, value_name = "IRI")]
    class: Vec<String>,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    members: Members,
    #[command(flatten)]
    matching: Matching,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Output")]
struct Members {
    /// Write a row for each entity, with its cluster, graph, label and confidence. Then the pairs need -o
    #[arg(long, value_name = "FILE.tsv|csv")]
    clusters: Option<PathBuf>,
}

/// What is done with the pairs of one source and one target.
#[derive(Args, Debug)]
#[command(next_help_heading = "Output")]
struct Pairs {
    /// Write the ten best targets of each source, linked or not
    #[arg(long, value_name = "FILE.tsv")]
    candidates: Option<PathBuf>,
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

impl Pairs {
    fn chat(&self, settings: &Settings) -> Result<Option<LanguageModel>> {
        let Some(address) = self.llm.clone() else { return Ok(None) };
        let chat = LanguageModel {
            address,
            name: self.llm_name.clone(),
            key: secret("SAMEAS_LLM_KEY"),
            budget: self.llm_budget,
        };
        settings.method.require_evidence().and(chat.check()).map(|()| Some(chat))
    }

    fn stage_candidates(&self, linking: &Linking, delivery: &mut Delivery<'_>) -> Result<()> {
        delivery.stage(self.candidates.as_deref(), |out| {
            LinkWriter::write_ranking(linking.candidates(), "confidence", None, out)
        })
    }
}

/// Shows the progress of a run, and times what the library does not.
struct Watch {
    bar: Bar,
    since: Instant,
    load_seconds: f64,
}

impl Watch {
    fn new() -> Self {
        Self { bar: Bar::new(), since: Instant::now(), load_seconds: 0.0 }
    }

    fn loaded(&mut self) -> &Bar {
        self.load_seconds = self.since.elapsed().as_secs_f64();
        &self.bar
    }

    fn start_writing(&mut self) {
        self.bar.begin("write", None);
        self.since = Instant::now();
    }

    /// Ends the bar, so that standard output is free.
    fn outcome(self, mut summary: Summary, llm: Option<Consultation>) -> Outcome {
        summary
            .seconds
            .extend([("load".to_owned(), self.load_seconds), ("write".to_owned(), self.since.elapsed().as_secs_f64())]);
        Outcome { summary, skipped: self.bar.skipped(), llm }
    }
}

impl LinkCommand {
    pub fn run(&self) -> Result<()> {
        let (plan, reading) = (self.graphs.plan()?, &self.graphs.reading);
        plan.check_distinct()?;
        let mut delivery = self.outputs.check(
            &plan,
            reading,
            &[&self.pairs.candidates, &self.save_matcher],
            self.matching.files().collect(),
        )?;
        if self.broader && matches!(delivery.format, LinkFormat::Tsv | LinkFormat::Csv) {
            return Err(Error::Usage(
                "in TSV and CSV a broader term would pass for a link. Write .sssom.tsv, .ttl, .nt or .rdf".into(),
            ));
        }
        let mut settings = self.matching.settings(reading, &plan)?;
        self.save_matcher.iter().try_for_each(|_| settings.method.require_evidence())?;
        let (chat, mut watch) = (self.pairs.chat(&settings)?, Watch::new());
        let datasets = plan.open(&mut settings, &watch.bar)?;
        let mut linking = sameas::link_datasets(datasets.each_ref(), &settings, watch.loaded())?;
        delivery.about.complete_from(&linking.graphs());
        let llm = chat.map(|chat| linking.consult(&chat, &watch.bar)).transpose()?;

        watch.start_writing();
        let links = if self.broader { linking.link_set_with_broader() } else { linking.link_set() };
        self.pairs.stage_candidates(&linking, &mut delivery)?;
        delivery.stage_report(|out| linking.write_report_of(&plan.titles(), out))?;
        if let Some(path) = &self.save_matcher {
            let matcher = linking.matcher()?;
            delivery.stage(Some(path), |out| matcher.write(out))?;
        }
        delivery.stage_void(&plan, &settings, &links)?;
        let outcome = watch.outcome(linking.summary(), llm);
        delivery.commit(Some(&links), &|link| linking.labels(link))?;
        // The process is about to end, and freeing large graphs piece by piece takes time.
        std::mem::forget(linking);
        delivery.summarise(&outcome)
    }
}

impl DedupeCommand {
    pub fn run(&self) -> Result<()> {
        let plan = Plan::new(vec![self.source.plan(&self.graph, &self.reading)?])?;
        let more = [&self.pairs.candidates, self.members.checked()?];
        let mut delivery = self.outputs.check(&plan, &self.reading, &more, self.matching.files().collect())?;
        let mut settings = self.matching.settings(&self.reading, &plan)?;
        let (chat, mut watch) = (self.pairs.chat(&settings)?, Watch::new());
        let graph = plan.0[0].load(&mut settings.source, &watch.bar)?;
        delivery.about.complete_from(&[&graph]);
        let mut linking = sameas::dedupe(&graph, &settings, watch.loaded())?;
        let llm = chat.map(|chat| linking.consult(&chat, &watch.bar)).transpose()?;

        watch.start_writing();
        self.pairs.stage_candidates(&linking, &mut delivery)?;
        let finished = Finished { clustering: linking.into_clustering(), plan: &plan, settings: &settings, llm };
        self.members.deliver(finished, &self.outputs, delivery, watch)
    }
}

impl ClusterCommand {
    pub fn run(&self) -> Result<()> {
        let plain = |(number, location): (usize, &String)| SidePlan::plain(location, &self.reading, number);
        let plan = Plan::new((1..).zip(&self.graphs).map(plain).collect::<Result<_>>()?)?
            .with_classes(&self.class, &self.reading);
        plan.check_distinct()?;
        let mut delivery =
            self.outputs.check(&plan, &self.reading, &[self.members.checked()?], self.matching.files().collect())?;
        let (settings, mut watch) = (self.matching.settings(&self.reading, &plan)?, Watch::new());
        let graphs = plan.load_to_cluster(&settings, &watch.bar)?;
        graphs.iter().for_each(|(graph, _)| delivery.about.complete_from(&[graph]));
        let clustering = sameas::cluster(&graphs, &settings, watch.loaded())?;

        watch.start_writing();
        self.members.deliver(
            Finished { clustering, plan: &plan, settings: &settings, llm: None },
            &self.outputs,
            delivery,
            watch,
        )
    }
}

struct Finished<'a> {
    clustering: Clustering,
    plan: &'a Plan,
    settings: &'a Settings,
    llm: Option<Consultation>,
}

impl Members {
    fn checked(&self) -> Result<&Option<PathBuf>> {
        self.clusters.as_deref().map(super::fuse::separator).transpose().map(|_| &self.clusters)
    }

    fn deliver(
        &self,
        finished: Finished<'_>,
        outputs: &Outputs,
        mut delivery: Delivery<'_>,
        watch: Watch,
    ) -> Result<()> {
        let Finished { clustering, plan, settings, llm } = finished;
        let links = (outputs.wants_links() || self.clusters.is_none()).then(|| clustering.link_set()).transpose()?;
        if let Some(path) = &self.clusters {
            let (separator, names) = (super::fuse::separator(path)?, plan.names());
            delivery
                .stage(Some(path), |out| LinkWriter::write_members(clustering.members(), &names, separator, out))?;
        }
        delivery.stage_report(|out| clustering.write_report_of(&plan.titles(), out))?;
        links.iter().try_for_each(|links| delivery.stage_void(plan, settings, links))?;
        let outcome = watch.outcome(clustering.summary(), llm);
        delivery.commit(links.as_ref(), &|link| clustering.labels(link))?;
        std::mem::forget(clustering);
        delivery.summarise(&outcome)
    }
}
