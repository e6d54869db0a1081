//! What `link`, `dedupe` and `cluster` write.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use sameas::{
    Consultation, Error, Link, LinkFormat, LinkSet, LinkWriter, MappingSet, Provenance, Result, Settings, Skipped,
    Staged, Summary,
};

use super::inputs::Inputs;
use super::plan::{Plan, real_path};
use super::reading::Reading;
use super::terminal;

#[derive(Args, Debug)]
#[command(next_help_heading = "Output")]
pub struct Outputs {
    /// Where the links go: .ttl, .nt, .tsv, .csv, .sssom.tsv or .rdf [default: Turtle on standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The format of the links, whatever the extension
    #[arg(long, value_parser = super::wording::choice::<LinkFormat>())]
    format: Option<LinkFormat>,
    /// The predicate of the links
    #[arg(long, value_name = "IRI", default_value = "owl:sameAs")]
    predicate: String,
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
}

/// The outputs of one run, checked before any work. No file is replaced until all are written.
pub struct Delivery<'a> {
    outputs: &'a Outputs,
    pub format: LinkFormat,
    pub about: MappingSet,
    predicate: String,
    staged: Vec<Staged>,
    uses_standard_output: bool,
    /// Whether links that go to no file are printed.
    pub prints_links: bool,
}

impl Outputs {
    /// `more` are the command's further outputs.
    pub fn check<'a>(&'a self, inputs: &Inputs, reading: &Reading, more: &[&Option<PathBuf>]) -> Result<Delivery<'a>> {
        let format = self.format.map_or_else(|| self.link_file().map_or(Ok(LinkFormat::Turtle), LinkFormat::of), Ok)?;
        let predicate = reading.expand(&self.predicate);
        if sameas::oxrdf::NamedNodeRef::new(&predicate).is_err() {
            return Err(Error::Usage(format!("the predicate {predicate} is not an absolute IRI")));
        }
        let paths = [&self.output, &self.report, &self.void].into_iter().chain(more.iter().copied()).flatten();
        inputs.plan.check_outputs(paths.clone(), &inputs.files)?;
        let uses_standard_output = paths.into_iter().any(|path| Staged::is_standard_output(path));
        let about = self.sssom.checked(format, reading)?;
        Ok(Delivery {
            outputs: self,
            format,
            about,
            predicate,
            staged: Vec::new(),
            uses_standard_output,
            prints_links: true,
        })
    }

    fn link_file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| !Staged::is_standard_output(path))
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
        links.map_or(Ok(()), |links| {
            self.stage(self.outputs.link_file(), |out| writer.write_with(links, &about, out))
        })?;
        self.staged.drain(..).try_for_each(Staged::commit)?;
        let Some(links) = links.filter(|_| self.prints_links && self.outputs.link_file().is_none()) else {
            return Ok(());
        };
        self.uses_standard_output = true;
        terminal::print(|out| writer.write_with(links, &about, out))
    }

    pub fn summarise(&self, outcome: &Outcome) -> Result<()> {
        match (self.outputs.json, self.uses_standard_output) {
            (true, false) => return terminal::report(true, outcome, ""),
            (true, true) => terminal::note(terminal::json(outcome)),
            (false, _) => terminal::note(format_args!(
                "{}{}",
                outcome.summary,
                outcome.llm.as_ref().map(ToString::to_string).unwrap_or_default()
            )),
        }
        Ok(())
    }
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
