//! What `link`, `dedupe` and `cluster` write.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use sameas::{
    Consultation, Error, Link, LinkFormat, LinkSet, LinkWriter, MappingSet, Provenance, Publication, Result, Settings,
    Skipped, Staged, Store, Summary,
};

use super::inputs::Inputs;
use super::linkset::Linkset;
use super::plan::{Plan, real_path};
use super::reading::Reading;
use super::terminal;

#[derive(Args, Debug)]
#[command(next_help_heading = "Output")]
pub struct Outputs {
    /// Where the links go: .ttl, .nt, .nq, .trig, .tsv, .csv, .sssom.tsv, .rdf or a store's address [default: Turtle on standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The format of the links, whatever the extension
    #[arg(long, value_parser = super::wording::choice::<LinkFormat>())]
    format: Option<LinkFormat>,
    /// The predicate of all links [default: owl:sameAs, or what suits a class, a property or a SKOS concept]
    #[arg(long, value_name = "IRI")]
    predicate: Option<String>,
    /// In RDF, state each link's confidence, its justification and today's date
    #[arg(long)]
    annotate: bool,
    /// Write a page with the evidence for every link
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Describe the links and their provenance in VoID, as Turtle
    #[arg(long, value_name = "FILE.ttl")]
    void: Option<PathBuf>,
    /// Give the summary as JSON: on standard output, or on standard error if the links are there
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sssom: Sssom,
}

#[derive(Args, Debug, Default, PartialEq)]
#[command(next_help_heading = "SSSOM")]
struct Sssom {
    /// The IRI of the mapping set [default: one that follows from its rows]
    #[arg(long, value_name = "IRI")]
    mapping_set_id: Option<String>,
    /// The IRI of its licence
    #[arg(long, value_name = "IRI")]
    license: Option<String>,
    /// One of its creators: an IRI, or orcid: and a number
    #[arg(long, value_name = "IRI")]
    creator: Vec<String>,
    /// The version of the source [default: what its ontology states]
    #[arg(long, value_name = "TEXT")]
    source_version: Option<String>,
    /// The version of the target [default: what its ontology states]
    #[arg(long, value_name = "TEXT")]
    target_version: Option<String>,
}

impl Sssom {
    fn checked(&self, format: LinkFormat, reading: &Reading) -> Result<MappingSet> {
        if format != LinkFormat::Sssom && *self != Self::default() {
            return Err(Error::Usage(
                "only SSSOM has an id, a licence, creators and versions. Write to a .sssom.tsv file".into(),
            ));
        }
        let expand = |name: &String| reading.expand(name);
        let about = MappingSet {
            id: self.mapping_set_id.as_ref().map(expand),
            license: self.license.as_ref().map(expand),
            creators: self.creator.iter().map(expand).collect(),
            versions: [self.source_version.clone(), self.target_version.clone()],
            prefixes: reading.prefixes().into_iter().collect(),
        };
        about.check().map(|()| about)
    }
}

#[derive(serde::Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub summary: Summary,
    pub skipped: Vec<Skipped>,
    pub llm: Option<Consultation>,
    /// With earlier links, how many were added, removed, moved and kept.
    pub changes: Option<BTreeMap<&'static str, usize>>,
    /// How many triples were inserted into a store, and deleted from it.
    pub published: Option<BTreeMap<&'static str, usize>>,
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}", self.summary)?;
        self.llm.iter().try_for_each(|llm| write!(out, "{llm}"))?;
        for (title, counts) in [("Since the earlier links", &self.changes), ("Triples in the store", &self.published)] {
            let Some(counts) = counts else { continue };
            writeln!(
                out,
                "{title}: {}",
                Vec::from_iter(counts.iter().map(|(what, count)| format!("{count} {what}"))).join(", ")
            )?;
        }
        Ok(())
    }
}

/// The outputs of one run, checked before any work. No file is replaced until all are written.
pub struct Delivery<'a> {
    outputs: &'a Outputs,
    pub format: LinkFormat,
    pub about: MappingSet,
    pub predicate: String,
    pub publication: Publication,
    /// Where the links go, if that is no file.
    pub store: Option<Store>,
    staged: Vec<Staged>,
    uses_standard_output: bool,
    /// Whether links that go to no file are printed.
    pub prints_links: bool,
}

impl Outputs {
    /// `more` are the command's further outputs.
    pub fn check<'a>(
        &'a self,
        inputs: &Inputs,
        (reading, linkset): (&Reading, &Linkset),
        more: &[&Option<PathBuf>],
    ) -> Result<Delivery<'a>> {
        // In Python, a result is written later, and perhaps to another graph.
        let linkset = linkset.or(&inputs.linkset);
        let format = self.format.map_or_else(|| self.link_file().map_or(Ok(LinkFormat::Turtle), LinkFormat::of), Ok)?;
        let store = self.address().map(|address| linkset.store(address, reading)).transpose()?;
        let publication = self.publication(&linkset, format, reading)?;
        let predicate = self.predicate(reading);
        if sameas::oxrdf::NamedNodeRef::new(&predicate).is_err() {
            return Err(Error::Usage(format!("the predicate {predicate} is not an absolute IRI")));
        }
        let paths = [&self.output, &self.report, &self.void].into_iter().chain(more.iter().copied()).flatten();
        let paths = paths.filter(|path| store.is_none() || Some(*path) != self.output.as_ref());
        // The earlier links may be updated in place, and must not be replaced by anything else.
        let others = paths.clone().filter(|path| !self.output.as_ref().is_some_and(|own| std::ptr::eq(own, *path)));
        inputs.plan.check_outputs(paths.clone(), &inputs.files)?;
        super::plan::check_outputs(others, &inputs.linkset.previous)?;
        let uses_standard_output = paths.into_iter().any(|path| Staged::is_standard_output(path));
        let about = self.sssom.checked(format, reading)?;
        Ok(Delivery {
            outputs: self,
            format,
            about,
            predicate,
            publication,
            store,
            staged: Vec::new(),
            uses_standard_output,
            prints_links: true,
        })
    }

    pub fn predicate(&self, reading: &Reading) -> String {
        reading.expand(self.predicate.as_deref().unwrap_or("owl:sameAs"))
    }

    fn publication(&self, linkset: &Linkset, format: LinkFormat, reading: &Reading) -> Result<Publication> {
        let mut publication = Publication::default();
        (publication.graph, publication.date) = (linkset.graph(reading), self.annotate.then(today).transpose()?);
        if let Some(graph) = publication.graph.as_ref().filter(|graph| sameas::oxrdf::NamedNodeRef::new(graph).is_err())
        {
            return Err(Error::Usage(format!("the graph name {graph} is not an absolute IRI")));
        }
        let has_graphs = matches!(format, LinkFormat::NQuads | LinkFormat::TriG) || self.address().is_some();
        if publication.graph.is_some() && !has_graphs && linkset.previous.is_none() {
            return Err(Error::Usage("only N-Quads, TriG and a store have named graphs. Write .nq or .trig".into()));
        }
        if self.annotate && !format.is_rdf() {
            return Err(Error::Usage(
                "only RDF is annotated. Write .ttl, .nt, .nq or .trig, or leave out --annotate".into(),
            ));
        }
        Ok(publication)
    }

    /// Where the links go, if that is a store.
    pub fn address(&self) -> Option<&str> {
        self.output
            .as_ref()?
            .to_str()
            .filter(|text| ["http://", "https://"].iter().any(|scheme| text.to_lowercase().starts_with(scheme)))
    }

    fn link_file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| !Staged::is_standard_output(path) && self.address().is_none())
    }

    /// Whether anything asks for the links.
    pub fn wants_links(&self) -> bool {
        self.output.is_some() || self.format.is_some() || self.void.is_some()
    }
}

impl Delivery<'_> {
    pub fn stage(&mut self, path: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.staged.extend(path.map(|path| Staged::new(path, write)).transpose()?);
        Ok(())
    }

    pub fn stage_report(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.stage(self.outputs.report.as_deref(), write)
    }

    pub fn stage_void(&mut self, plan: &Plan, settings: &Settings, links: &LinkSet) -> Result<()> {
        let Some(path) = &self.outputs.void else { return Ok(()) };
        let iris = plan.iris();
        // A dump is RDF, and is found by its place beside the description.
        let has_dump = self.format.is_rdf() && !Staged::is_standard_output(path);
        let provenance = Provenance {
            source: iris[0].clone(),
            target: iris[iris.len() - 1].clone(),
            dump: self.outputs.link_file().filter(|_| has_dump).and_then(|links| relative_url(path, links)),
            predicate: self.predicate.clone(),
            links: links.links.len(),
            description: settings.to_string(),
        };
        self.stage(Some(path), |out| provenance.write_with(iris.get(1..iris.len() - 1).unwrap_or_default(), out))
    }

    /// Writes the links, if there are any to write, and puts all the files in place.
    pub fn commit(&mut self, links: Option<&LinkSet>, labels: &dyn Fn(&Link) -> [String; 2]) -> Result<()> {
        let (predicate, about) = (self.predicate.clone(), self.about.clone());
        let writer = LinkWriter { format: self.format, predicate: &predicate, labels: Some(labels) };
        let publication = self.publication.clone();
        let write = |links: &LinkSet, out: &mut dyn Write| match &publication {
            Publication { date: None, .. } if !matches!(writer.format, LinkFormat::NQuads | LinkFormat::TriG) => {
                writer.write_with(links, &about, out)
            }
            _ => writer.write_as(links, &publication, out),
        };
        let links = links.filter(|_| self.store.is_none());
        links.map_or(Ok(()), |links| self.stage(self.outputs.link_file(), |out| write(links, out)))?;
        self.staged.drain(..).try_for_each(Staged::commit)?;
        let Some(links) = links.filter(|_| self.prints_links && self.outputs.link_file().is_none()) else {
            return Ok(());
        };
        self.uses_standard_output = true;
        terminal::print(|out| write(links, out))
    }

    /// The `links` as they are to be written. A predicate that the user named holds for every kind of term.
    pub fn as_named(&self, links: LinkSet) -> LinkSet {
        if self.outputs.predicate.is_some() {
            LinkSet { terms: Default::default(), concepts: Default::default(), ..links }
        } else {
            links
        }
    }

    pub fn summarise(&self, outcome: &Outcome) -> Result<()> {
        match (self.outputs.json, self.uses_standard_output) {
            (true, false) => return terminal::report(true, outcome, ""),
            (true, true) => terminal::note(terminal::json(outcome)),
            (false, _) => terminal::note(outcome),
        }
        Ok(())
    }
}

/// In UTC. As is the custom for builds, `SOURCE_DATE_EPOCH` stands in for the clock.
fn today() -> Result<String> {
    let seconds = std::env::var("SOURCE_DATE_EPOCH").ok();
    let moment = seconds.map_or(Some(jiff::Timestamp::now()), |seconds| {
        jiff::Timestamp::from_second(seconds.trim().parse().ok()?).ok()
    });
    let moment = moment.ok_or_else(|| Error::Usage("SOURCE_DATE_EPOCH is no number of seconds".into()))?;
    Ok(moment.strftime("%F").to_string())
}

fn relative_url(from: &Path, to: &Path) -> Option<String> {
    let [from, to] = [from, to].map(|path| url::Url::from_file_path(real_path(path)?).ok());
    // A way far up and down again would give away the names of folders.
    let url = from?.make_relative(&to?).filter(|url| !url.starts_with("../../"))?;
    Some(
        url.replace(':', "%3A")
            .replace('|', "%7C")
            .replace('^', "%5E")
            .replace('[', "%5B")
            .replace(']', "%5D")
            .replace('\\', "%5C"),
    )
}
