//! `link`, `dedupe` and `cluster`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use sameas::{
    ChangeKind, Clustering, Consultation, Error, LanguageModel, LinkFormat, LinkSet, LinkWriter, Linking, Progress,
    Result, Settings, Skipped, Summary,
};

use super::inputs::Inputs;
use super::options::{Graphs, Matching, Source};
use super::outputs::{Delivery, Outcome, Outputs};
use super::plan::{Plan, SidePlan};
use super::reading::{Reading, secret};
use super::terminal::Bar;

#[derive(Args, Debug)]
pub struct LinkCommand {
    #[command(flatten)]
    outputs: Outputs,
    /// Give each term of the source with no equal its nearest skos:broadMatch or skos:narrowMatch
    #[arg(long, help_heading = "Output")]
    broader: bool,
    /// With --previous, write each addition, removal and move: as .csv or .tsv with its reason, or as SPARQL Update in .ru
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    changes: Vec<PathBuf>,
    /// Write what was learnt, for --matcher
    #[arg(long, value_name = "FILE.json", help_heading = "Output")]
    save_matcher: Option<PathBuf>,
    #[command(flatten)]
    pairs: Pairs,
    #[command(flatten)]
    matching: Matching,
    #[command(flatten)]
    pub graphs: Graphs,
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
    pub reading: Reading,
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
    pub reading: Reading,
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

/// What a command found, with all that its outputs need.
pub struct Found<T> {
    pub value: T,
    pub inputs: Inputs,
    settings: Settings,
    llm: Option<Consultation>,
    load_seconds: f64,
    skipped: Vec<Skipped>,
}

impl<T> Found<T> {
    fn outcome(&self, mut summary: Summary, writing: Instant) -> Outcome {
        let seconds = [("load", self.load_seconds), ("write", writing.elapsed().as_secs_f64())];
        summary.seconds.extend(seconds.map(|(stage, seconds)| (stage.to_owned(), seconds)));
        Outcome { summary, skipped: self.skipped.clone(), llm: self.llm.clone(), changes: None, published: None }
    }
}

/// A command that links, in steps. The Python package keeps what was found, and may deliver it several times.
pub trait Linker {
    type Value;

    fn inputs(&self) -> Result<Inputs>;
    /// Checks the outputs, before any work.
    fn delivery(&self, inputs: &Inputs) -> Result<Delivery<'_>>;
    fn find(&self, inputs: Inputs, bar: &Bar) -> Result<Found<Self::Value>>;
    fn deliver(&self, found: &Found<Self::Value>, delivery: &mut Delivery<'_>, bar: &Bar) -> Result<Outcome>;

    fn run(&self) -> Result<()> {
        let inputs = self.inputs()?;
        let (mut delivery, bar) = (self.delivery(&inputs)?, Bar::new());
        let found = self.find(inputs, &bar)?;
        let outcome = self.deliver(&found, &mut delivery, &bar)?;
        // The process is about to end, and freeing large graphs piece by piece takes time.
        std::mem::forget(found);
        delivery.summarise(&outcome)
    }
}

impl Linker for LinkCommand {
    type Value = Linking;

    fn inputs(&self) -> Result<Inputs> {
        let plan = self.graphs.plan()?;
        plan.check_distinct().map(|()| Inputs::new(plan, &self.graphs.reading, &self.matching))
    }

    fn delivery(&self, inputs: &Inputs) -> Result<Delivery<'_>> {
        if !self.changes.is_empty() && inputs.linkset.previous.is_none() {
            return Err(Error::Usage("changes are those since earlier links. Name them with --previous".into()));
        }
        let changes = Vec::from_iter(self.changes.iter().cloned().map(Some));
        let more = Vec::from_iter([&self.pairs.candidates, &self.save_matcher].into_iter().chain(&changes));
        let delivery = self.outputs.check(inputs, (&self.graphs.reading, &self.matching.linkset), &more)?;
        for path in self.changes.iter().filter(|path| !is_update(path)) {
            let unknown = |_| Error::Usage(format!("{}: changes are written as .csv, .tsv or .ru", path.display()));
            super::fuse::separator(path).map_err(unknown)?;
        }
        if self.broader && matches!(delivery.format, LinkFormat::Tsv | LinkFormat::Csv) {
            return Err(Error::Usage(
                "in TSV and CSV a broader term would pass for a link. Write .sssom.tsv, .ttl, .nt or .rdf".into(),
            ));
        }
        Ok(delivery)
    }

    fn find(&self, inputs: Inputs, bar: &Bar) -> Result<Found<Linking>> {
        let predicate = self.outputs.predicate(&inputs.reading);
        let mut settings = self.matching.settings_for(&inputs.reading, &inputs.plan, &predicate)?;
        self.save_matcher.iter().try_for_each(|_| settings.method.require_evidence())?;
        let (chat, loading) = (self.pairs.chat(&settings)?, Instant::now());
        let datasets = inputs.plan.open(&mut settings, bar)?;
        let load_seconds = loading.elapsed().as_secs_f64();
        let mut linking = sameas::link_datasets(datasets.each_ref(), &settings, bar)?;
        let llm = chat.map(|chat| linking.consult(&chat, bar)).transpose()?;
        Ok(Found { value: linking, inputs, settings, llm, load_seconds, skipped: bar.skipped() })
    }

    fn deliver(&self, found: &Found<Linking>, delivery: &mut Delivery<'_>, bar: &Bar) -> Result<Outcome> {
        let (linking, plan, writing) = (&found.value, &found.inputs.plan, Instant::now());
        bar.begin("write", None);
        delivery.about.complete_from(&linking.graphs());
        let links = if self.broader { linking.link_set_with_broader() } else { linking.link_set() };
        let links = delivery.as_named(links);
        self.pairs.stage_candidates(linking, delivery)?;
        delivery.stage_report(|out| linking.write_report_on(&links, &plan.titles(), out))?;
        if let Some(path) = &self.save_matcher {
            let matcher = linking.matcher()?;
            delivery.stage(Some(path), |out| matcher.write(out))?;
        }
        delivery.stage_void(plan, &found.settings, &links)?;
        let broader_and_narrower = links.broader.len() + links.narrower.len();
        let changes = self.stage_changes(found, &links, delivery)?;
        // Last of all, so that a file that cannot be written leaves the store as it was.
        let published = publish(linking, &links, delivery, bar)?;
        let outcome = Outcome {
            changes,
            published,
            ..found.outcome(Summary { broader_and_narrower, ..linking.summary() }, writing)
        };
        bar.clear();
        delivery.commit(Some(&links), &|link| linking.labels(link)).map(|()| outcome)
    }
}

type Counts = Option<BTreeMap<&'static str, usize>>;

fn is_update(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ru"))
}

impl LinkCommand {
    /// Gives how many changes there are of each kind, if there are earlier links.
    fn stage_changes(&self, found: &Found<Linking>, links: &LinkSet, delivery: &mut Delivery<'_>) -> Result<Counts> {
        let (linking, Inputs { linkset, reading, .. }) = (&found.value, &found.inputs);
        if linkset.previous.is_none() {
            return Ok(None);
        }
        let changes = linking.changes();
        for path in &self.changes {
            if is_update(path) {
                let published = linkset.published(reading, &delivery.predicate)?;
                let patch = linking.patch(&published, links, &delivery.predicate, &delivery.publication);
                delivery.stage(Some(path), |out| out.write_all(patch.to_update().as_bytes()))?;
            } else {
                let separator = super::fuse::separator(path)?;
                delivery.stage(Some(path), |out| changes.write(separator, out))?;
            }
        }
        let counts =
            [ChangeKind::Added, ChangeKind::Removed, ChangeKind::Moved].map(|kind| (kind.into(), changes.count(kind)));
        Ok(Some(counts.into_iter().chain([("kept", changes.kept)]).collect()))
    }
}

/// Writes the links to a store, if that is where they go. Gives how many triples that changed.
fn publish(linking: &Linking, links: &LinkSet, delivery: &Delivery<'_>, bar: &Bar) -> Result<Counts> {
    let Some(store) = &delivery.store else { return Ok(None) };
    bar.begin("publish", None);
    let patch = linking.patch(&store.read()?, links, &delivery.predicate, &delivery.publication);
    store.apply(&patch)?;
    Ok(Some([("inserted", patch.insertions.len()), ("deleted", patch.deletions.len())].into()))
}

/// Refuses a store, which could not tell the links of clusters from those of others.
fn to_files(delivery: Delivery<'_>) -> Result<Delivery<'_>> {
    let refusal =
        || Error::Usage("only link writes to a store. Write the clusters to a .nq file, and load that".into());
    if delivery.store.is_some() { Err(refusal()) } else { Ok(delivery) }
}

impl Linker for DedupeCommand {
    type Value = Clustering;

    fn inputs(&self) -> Result<Inputs> {
        Ok(Inputs::new(Plan::new(vec![self.source.plan(&self.graph, &self.reading)?])?, &self.reading, &self.matching))
    }

    fn delivery(&self, inputs: &Inputs) -> Result<Delivery<'_>> {
        self.outputs
            .check(inputs, (&self.reading, &self.matching.linkset), &[&self.pairs.candidates, self.members.checked()?])
            .and_then(to_files)
    }

    fn find(&self, inputs: Inputs, bar: &Bar) -> Result<Found<Clustering>> {
        let mut settings = self.matching.settings(&inputs.reading, &inputs.plan)?;
        let (chat, loading) = (self.pairs.chat(&settings)?, Instant::now());
        let graph = inputs.plan.0[0].load(&mut settings.source, bar)?;
        let load_seconds = loading.elapsed().as_secs_f64();
        let mut linking = sameas::dedupe(&graph, &settings, bar)?;
        let llm = chat.map(|chat| linking.consult(&chat, bar)).transpose()?;
        Ok(Found { value: linking.into_clustering(), inputs, settings, llm, load_seconds, skipped: bar.skipped() })
    }

    fn deliver(&self, found: &Found<Clustering>, delivery: &mut Delivery<'_>, bar: &Bar) -> Result<Outcome> {
        found.value.within_graphs().try_for_each(|linking| self.pairs.stage_candidates(linking, delivery))?;
        self.members.deliver(found, &self.outputs, delivery, bar)
    }
}

impl Linker for ClusterCommand {
    type Value = Clustering;

    fn inputs(&self) -> Result<Inputs> {
        let plain = |(number, location): (usize, &String)| SidePlan::plain(location, &self.reading, number);
        let plan = Plan::new((1..).zip(&self.graphs).map(plain).collect::<Result<_>>()?)?
            .with_classes(&self.class, &self.reading);
        plan.check_distinct().map(|()| Inputs::new(plan, &self.reading, &self.matching))
    }

    fn delivery(&self, inputs: &Inputs) -> Result<Delivery<'_>> {
        self.outputs
            .check(inputs, (&self.reading, &self.matching.linkset), &[self.members.checked()?])
            .and_then(to_files)
    }

    fn find(&self, inputs: Inputs, bar: &Bar) -> Result<Found<Clustering>> {
        let (settings, loading) = (self.matching.settings(&inputs.reading, &inputs.plan)?, Instant::now());
        let graphs = inputs.plan.load_to_cluster(&settings, bar)?;
        let load_seconds = loading.elapsed().as_secs_f64();
        let value = sameas::cluster(&graphs, &settings, bar)?;
        Ok(Found { value, inputs, settings, llm: None, load_seconds, skipped: bar.skipped() })
    }

    fn deliver(&self, found: &Found<Clustering>, delivery: &mut Delivery<'_>, bar: &Bar) -> Result<Outcome> {
        self.members.deliver(found, &self.outputs, delivery, bar)
    }
}

impl Members {
    fn checked(&self) -> Result<&Option<PathBuf>> {
        self.clusters.as_deref().map(super::fuse::separator).transpose().map(|_| &self.clusters)
    }

    fn deliver(
        &self,
        found: &Found<Clustering>,
        outputs: &Outputs,
        delivery: &mut Delivery<'_>,
        bar: &Bar,
    ) -> Result<Outcome> {
        let (clustering, plan, writing) = (&found.value, &found.inputs.plan, Instant::now());
        bar.begin("write", None);
        clustering.within_graphs().for_each(|linking| delivery.about.complete_from(&linking.graphs()[..1]));
        let wants_links = outputs.wants_links() || (self.clusters.is_none() && delivery.prints_links);
        let links = wants_links.then(|| clustering.link_set()).transpose()?;
        if let Some(path) = &self.clusters {
            let (separator, names) = (super::fuse::separator(path)?, plan.names());
            delivery
                .stage(Some(path), |out| LinkWriter::write_members(clustering.members(), &names, separator, out))?;
        }
        delivery.stage_report(|out| clustering.write_report_of(&plan.titles(), out))?;
        links.iter().try_for_each(|links| delivery.stage_void(plan, &found.settings, links))?;
        let outcome = found.outcome(clustering.summary(), writing);
        bar.clear();
        delivery.commit(links.as_ref(), &|link| clustering.labels(link)).map(|()| outcome)
    }
}
