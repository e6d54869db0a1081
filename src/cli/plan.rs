//! The graphs of a command, checked before any work, and then loaded.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sameas::oxigraph::io::RdfFormat;
use sameas::{Dataset, Error, Graph, Input, Query, Remedy, Result, Selection, Settings, Syntax};

use super::reading::Reading;
use super::terminal::Bar;

/// One side, checked and ready to load.
pub struct SidePlan {
    pub input: Input,
    pub selection: Selection,
    /// CONSTRUCT queries, and whether each keeps what was there.
    pub steps: Vec<(Query, bool)>,
    pub save: Option<PathBuf>,
    /// The arguments that gave its queries. Those that name files are inputs too.
    pub queries: Vec<String>,
}

/// A name that came before gets its number.
fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut distinct: Vec<String> = Vec::new();
    for (number, name) in (1..).zip(names) {
        distinct.push(if distinct.contains(&name) { format!("{name}-{number}") } else { name });
    }
    distinct
}

impl SidePlan {
    /// An input with no selection, that is not reshaped.
    pub fn of(input: Input) -> Result<Self> {
        Self { input, selection: Selection::default(), steps: Vec::new(), save: None, queries: Vec::new() }.checked()
    }

    /// A graph with no flags of its own. Its credentials come from `SAMEAS_GRAPH<number>_TOKEN` and the like.
    pub fn plain(location: &str, reading: &Reading, number: usize) -> Result<Self> {
        Self::of(reading.input(vec![location.to_owned()], &format!("graph{number}")))
    }

    pub fn checked(self) -> Result<Self> {
        if self.steps.iter().any(|(query, _)| !query.is_construct()) {
            return Err(Error::Usage("a graph is reshaped with a CONSTRUCT query".into()));
        }
        self.save.as_deref().map(graph_format).transpose()?;
        self.input.check().map(|()| self)
    }

    /// Like [`SidePlan::load`], but an index that is used as it is stays on disk.
    pub fn open(&self, selection: &mut Selection, bar: &Bar) -> Result<Dataset> {
        if self.input.is_index() && self.steps.is_empty() && self.save.is_none() {
            return self.input.open();
        }
        self.load(selection, bar).map(Dataset::Graph)
    }

    pub fn load(&self, selection: &mut Selection, bar: &Bar) -> Result<Graph> {
        // A selection speaks of the reshaped graph, which an endpoint does not have.
        let graph = if self.steps.is_empty() {
            load(&self.input, selection, bar)?
        } else {
            load(&self.input, &mut Selection::default(), bar)?
        };
        if let Some(path) = &self.save {
            let format = graph_format(path)?;
            sameas::Staged::new(path, |out| graph.write(format, out))?.commit()?;
        }
        self.steps.iter().try_fold(graph, |graph, (query, keep)| graph.construct(query, *keep))
    }
}

pub fn load(input: &Input, selection: &mut Selection, bar: &Bar) -> Result<Graph> {
    let loaded = input.load_for(selection, bar)?;
    let location = if input.is_endpoint() { input.iri() } else { input.locations.join(", ") };
    bar.note_skipped(location.split('?').next().unwrap_or_default(), loaded.skipped);
    *selection = loaded.selection;
    Ok(loaded.graph)
}

pub fn graph_format(path: &Path) -> Result<RdfFormat> {
    if sameas::Staged::is_standard_output(path) {
        return Ok(RdfFormat::Turtle);
    }
    match Syntax::from_extension(&path.extension().unwrap_or_default().to_string_lossy()) {
        Some(Syntax::Rdf(format)) => Ok(format),
        _ => Err(Error::Usage(format!(
            "{}: a graph is written as .ttl, .nt, .nq, .trig, .rdf or .jsonld",
            path.display()
        ))),
    }
}

/// The graphs, checked and ready to load.
pub struct Plan(pub Vec<SidePlan>);

impl Plan {
    pub fn new(sides: Vec<SidePlan>) -> Result<Self> {
        let plan = Self(sides);
        if plan.locations().filter(|location| *location == "-").count() > 1 {
            return Err(Error::Usage("only one graph can come from standard input".into()));
        }
        Ok(plan)
    }

    /// Refuses to link a graph with itself.
    pub fn check_distinct(&self) -> Result<()> {
        let identity = |side: &SidePlan| {
            let Input { locations, graph, base, sheet, .. } = &side.input;
            let real = |location: &String| {
                Input::path_of(location)
                    .canonicalize()
                    .ok()
                    .filter(|path| path.exists())
                    .unwrap_or_else(|| location.into())
            };
            (locations.iter().map(real).collect::<Vec<_>>(), graph.clone(), base.clone(), sheet.clone())
        };
        let is_whole = |side: &&SidePlan| side.steps.is_empty();
        let mut seen = std::collections::BTreeSet::new();
        match self.0.iter().filter(is_whole).find(|side| !seen.insert(identity(side))) {
            Some(_) => Err(Error::Avoidable {
                cause: Box::new(Error::Usage("one graph is named twice, and no entity needs a link to itself".into())),
                remedy: Remedy::Dedupe,
            }),
            None => Ok(()),
        }
    }

    /// An IRI for each graph, to cite it by. No two are equal.
    pub fn iris(&self) -> Vec<String> {
        distinct(self.0.iter().map(|side| side.input.graph.clone().unwrap_or_else(|| side.input.iri())))
    }

    /// A short name for each graph: that of its file without the extension, or its host. No two are equal.
    pub fn names(&self) -> Vec<String> {
        distinct(self.0.iter().map(|side| {
            let location = &side.input.locations[0];
            let host = url::Url::parse(location).ok().and_then(|url| Some(url.host_str()?.to_owned()));
            let file = Input::path_of(location.split('?').next().unwrap_or_default());
            host.filter(|_| side.input.is_endpoint())
                .unwrap_or_else(|| file.file_prefix().unwrap_or_default().to_string_lossy().into_owned())
        }))
    }

    /// What a page calls each graph: its file without the folder, or its address without credentials.
    pub fn titles(&self) -> Vec<String> {
        distinct(self.0.iter().map(|side| match &side.input.locations[0] {
            location if location == "-" => "standard input".into(),
            location if location.starts_with("http") && location.contains("://") => side.input.iri(),
            location => {
                Input::path_of(location).file_name().map_or(location.into(), |name| name.to_string_lossy()).into_owned()
            }
        }))
    }

    /// Each graph with its selection. An endpoint has answered that, and it is a list of IRIs then.
    fn load_each(&self, selections: Vec<Selection>, bar: &Bar) -> Result<Vec<(Graph, Selection)>> {
        sameas::Progress::begin(bar, "load", None);
        let load = |(side, mut selection): (&SidePlan, Selection)| {
            side.load(&mut selection, bar).map(|graph| (graph, selection))
        };
        // Collected twice, so that the first graph's error is the one that is reported.
        self.0.par_iter().zip(selections).map(load).collect::<Vec<_>>().into_iter().collect()
    }

    /// This plan with these classes chosen in every graph.
    pub fn with_classes(mut self, classes: &[String], reading: &Reading) -> Self {
        for side in &mut self.0 {
            side.selection.classes.extend(classes.iter().map(|class| reading.expand(class)));
        }
        self
    }

    /// The entities that the `settings` list may be in any of the graphs.
    pub fn load_to_cluster(&self, settings: &Settings, bar: &Bar) -> Result<Vec<(Graph, Selection)>> {
        let entities = settings
            .source
            .entities
            .clone()
            .zip(settings.target.entities.clone())
            .map(|(sources, targets)| [sources, targets].concat());
        self.load_each(
            self.0.iter().map(|side| Selection { entities: entities.clone(), ..side.selection.clone() }).collect(),
            bar,
        )
    }

    pub fn load_whole(&self, bar: &Bar) -> Result<Vec<Graph>> {
        Ok(self.load_each(vec![Selection::default(); self.0.len()], bar)?.into_iter().map(|side| side.0).collect())
    }

    pub fn locations(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(|side| &side.input.locations)
    }

    /// An endpoint answers the selections of the `settings`, which then become lists of IRIs.
    pub fn open(&self, settings: &mut Settings, bar: &Bar) -> Result<[Dataset; 2]> {
        sameas::Progress::begin(bar, "load", None);
        let (source, target) =
            rayon::join(|| self.0[0].open(&mut settings.source, bar), || self.0[1].open(&mut settings.target, bar));
        Ok([source?, target?])
    }

    /// Like [`Plan::open`], but an index is read whole.
    pub fn load_pair(&self, settings: &mut Settings, bar: &Bar) -> Result<[Graph; 2]> {
        let [source, target] = self.open(settings, bar)?;
        Ok([source.graph()?, target.graph()?])
    }

    /// Checks `outputs` and the files that the sides are saved to, before any work.
    pub fn check_outputs<'a>(
        &'a self,
        outputs: impl IntoIterator<Item = &'a PathBuf>,
        inputs: impl IntoIterator<Item = &'a String>,
    ) -> Result<()> {
        check_outputs(
            outputs.into_iter().chain(self.0.iter().flat_map(|side| &side.save)),
            self.locations().chain(self.0.iter().flat_map(|side| &side.queries)).chain(inputs),
        )
    }
}

/// Without links and `..`. The file itself need not exist.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    path.canonicalize().ok().or_else(|| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
}

/// Checks that each output can be written, and would replace no input and no other output.
pub fn check_outputs<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = &'a String>,
) -> Result<()> {
    let mut used: Vec<PathBuf> =
        inputs.into_iter().filter_map(|location| real_path(&Input::path_of(location))).collect();
    for output in outputs {
        sameas::Staged::check(output)?;
        let path = real_path(output).filter(|path| path.is_file() || !path.exists());
        let Some(path) = (if sameas::Staged::is_standard_output(output) { Some("-".into()) } else { path }) else {
            continue;
        };
        if used.iter().any(|other| path.starts_with(other)) {
            return Err(Error::Usage(format!(
                "{}: this would replace or join an input or another output. Choose another name",
                output.display()
            )));
        }
        used.push(path);
    }
    Ok(())
}
