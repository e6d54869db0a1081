//! The flags that several commands share, and their translation into the library's settings.

use std::path::{Path, PathBuf};

use clap::Args;
use rayon::prelude::*;
use sameas::oxigraph::io::RdfFormat;
use sameas::{
    Cardinality, EmbeddingModel, Error, Graph, Input, LinkSet, Method, Prefixes, Query, Remedy, Result, Secret,
    Selection, Settings, Syntax,
};

use super::terminal::Bar;
use super::wording::choice;

/// How to read graphs.
#[derive(Args, Debug, Clone, Default)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Skip and list broken statements, instead of stopping
    #[arg(long)]
    lenient: bool,
    /// The encoding of the files, such as latin1
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The syntax of files with no telling extension, named by one: ttl, nt, nq, trig, rdf, jsonld, obo or csv
    #[arg(long, value_name = "EXTENSION", value_parser = syntax)]
    syntax: Option<Syntax>,
    /// The column that identifies a table's rows, or none [default: id, iri, uri or identifier]
    #[arg(long, value_name = "NAME")]
    id_column: Option<String>,
    /// A prefix for queries, classes, properties and SSSOM
    #[arg(long, value_name = "NAME=IRI", value_parser = assignment)]
    prefix: Vec<(String, String)>,
}

/// Declares one side's flags, which differ from the other's only in their names.
macro_rules! side {
    ($name:ident, $heading:literal, $side:literal) => {
        #[derive(Args, Debug, Clone, Default)]
        #[command(next_help_heading = $heading)]
        pub struct $name {
            /// Link only members of this class or its subclasses: an IRI, or its last part
            #[arg(long = concat!($side, "-class"), id = concat!($side, "-class"), value_name = "IRI")]
            class: Vec<String>,
            /// Link only the first column of this SELECT query: its text, or a .rq file
            #[arg(long = concat!($side, "-select"), id = concat!($side, "-select"), value_name = "SPARQL")]
            select: Option<String>,
            /// The property that gives an entity's class [default: rdf:type]
            #[arg(long = concat!($side, "-type-property"), id = concat!($side, "-type-property"), value_name = "IRI")]
            type_property: Option<String>,
            /// The property that gives a class's superclass [default: rdfs:subClassOf]
            #[arg(long = concat!($side, "-subclass-property"), id = concat!($side, "-subclass-property"), value_name = "IRI")]
            subclass_property: Option<String>,
            /// A further file or folder of this graph
            #[arg(long = concat!($side, "-also"), id = concat!($side, "-also"), value_name = "FILE")]
            also: Vec<String>,
            /// Read only this named graph
            #[arg(long = concat!($side, "-graph"), id = concat!($side, "-graph"), value_name = "IRI")]
            graph: Option<String>,
            /// Like --encoding, for this side
            #[arg(long = concat!($side, "-encoding"), id = concat!($side, "-encoding"), value_name = "NAME")]
            encoding: Option<String>,
            /// Like --syntax, for this side
            #[arg(long = concat!($side, "-syntax"), id = concat!($side, "-syntax"), value_name = "EXTENSION", value_parser = syntax)]
            syntax: Option<Syntax>,
            /// Like --id-column, for this side
            #[arg(long = concat!($side, "-id-column"), id = concat!($side, "-id-column"), value_name = "NAME")]
            id_column: Option<String>,
            /// The base of relative IRIs and of a table's ids [default: IRIs that follow from the data]
            #[arg(long = concat!($side, "-base"), id = concat!($side, "-base"), value_name = "IRI")]
            base: Option<String>,
            /// Replace the graph by what this CONSTRUCT query builds from it
            #[arg(long = concat!($side, "-construct"), id = concat!($side, "-construct"), value_name = "SPARQL")]
            construct: Vec<String>,
            /// Then add what this CONSTRUCT query builds
            #[arg(long = concat!($side, "-extend"), id = concat!($side, "-extend"), value_name = "SPARQL")]
            extend: Vec<String>,
            /// Save the graph as it was read or fetched (.nt, .ttl, .rdf, .jsonld)
            #[arg(long = concat!($side, "-save"), id = concat!($side, "-save"), value_name = "FILE")]
            save: Option<PathBuf>,
        }

        impl $name {
            pub fn plan(&self, location: &str, reading: &Reading) -> Result<SidePlan> {
                let mut input = reading.input([location.to_owned()].into_iter().chain(self.also.clone()).collect(), $side);
                input.graph = self.graph.as_ref().map(|name| reading.expand(name));
                input.base.clone_from(&self.base);
                input.encoding = self.encoding.clone().or(input.encoding);
                input.syntax = self.syntax.or(input.syntax);
                input.id_column = self.id_column.clone().or(input.id_column);
                let steps = self.construct.iter().map(|text| (text, false)).chain(self.extend.iter().map(|text| (text, true)));
                let selection = Selection {
                    classes: self.class.iter().map(|class| reading.expand(class)).collect(),
                    query: self.select.as_ref().map(|text| reading.query(text)).transpose()?,
                    type_property: self.type_property.as_ref().map(|name| reading.expand(name)),
                    subclass_property: self.subclass_property.as_ref().map(|name| reading.expand(name)),
                    ..Selection::default()
                };
                let steps = steps.map(|(text, keep)| Ok((reading.query(text)?, keep))).collect::<Result<_>>()?;
                SidePlan { input, selection, steps, save: self.save.clone() }.checked()
            }
        }
    };
}

side!(Source, "Source", "source");
side!(Target, "Target", "target");

/// The two graphs.
#[derive(Args, Debug, Clone)]
pub struct Graphs {
    /// A file, a folder, the URL of a file or a SPARQL endpoint, or - for standard input
    pub source: String,
    /// The same for the other graph
    pub target: String,
    #[command(flatten)]
    source_options: Source,
    #[command(flatten)]
    target_options: Target,
    #[command(flatten)]
    pub reading: Reading,
}

/// How to match.
#[derive(Args, Debug, Clone)]
#[command(next_help_heading = "Matching")]
pub struct Matching {
    /// Links and bans that are known, in any format of -o. They bind
    #[arg(long, value_name = "FILE")]
    pub seeds: Vec<String>,
    /// The embedding model: none, a Hugging Face name, a folder, or an OpenAI-compatible server's URL
    #[arg(long, value_name = "none|NAME|DIR|URL")]
    model: Option<String>,
    /// The model to ask that server for. Its key comes from SAMEAS_MODEL_KEY
    #[arg(long, value_name = "NAME", requires = "model")]
    model_name: Option<String>,
    /// Link only entities of this kind [default: all]
    #[arg(long, value_parser = choice::<sameas::EntityKind>())]
    kind: Vec<sameas::EntityKind>,
    /// Leave this property out
    #[arg(long, value_name = "IRI")]
    ignore_property: Vec<String>,
    /// Forbid links where the source fills P, the target fills Q, and they disagree
    #[arg(long, value_name = "P=Q", value_parser = assignment)]
    must_match: Vec<(String, String)>,
    /// How many partners an entity may have
    #[arg(long, value_parser = choice::<Cardinality>(), default_value = "auto")]
    cardinality: Cardinality,
    /// Keep the links whose confidence is above this
    #[arg(long, value_name = "P", default_value_t = 0.5)]
    min_confidence: f64,
    /// Run a published aligner in place of ours
    #[arg(long, value_parser = choice::<Method>(), value_name = "NAME", default_value = "sameas")]
    method: Method,
    /// Link only the entities that this link file names, as in a benchmark's limited setting
    #[arg(long, value_name = "FILE")]
    entities: Option<String>,
    /// Do without this signal, to measure what it adds
    #[arg(long, value_name = "SIGNAL", value_parser = sameas::SIGNALS)]
    without: Vec<String>,
}

fn syntax(text: &str) -> Result<Syntax, &'static str> {
    Syntax::from_extension(text.trim_start_matches('.')).ok_or("expected ttl, nt, nq, trig, rdf, jsonld, obo or csv")
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once(">=").or_else(|| text.split_once('=')).ok_or("expected two parts with = between them")?;
    Ok((name.trim().trim_end_matches(':').to_owned(), value.trim().to_owned()))
}

pub fn secret(variable: &str) -> Option<Secret> {
    std::env::var(variable).ok().map(|value| Secret(value.trim().to_owned())).filter(|secret| !secret.0.is_empty())
}

impl Reading {
    pub fn input(&self, locations: Vec<String>, side: &str) -> Input {
        let variable = |name: &str| secret(&format!("SAMEAS_{}_{name}", side.to_uppercase()));
        let password = || {
            Secret::basic(&variable("USER")?.0, &variable("PASSWORD").map(|password| password.0).unwrap_or_default())
                .into()
        };
        Input {
            locations,
            syntax: self.syntax,
            encoding: self.encoding.clone(),
            lenient: self.lenient,
            id_column: self.id_column.clone(),
            authorization: variable("TOKEN").map(|token| Secret(format!("Bearer {}", token.0))).or_else(password),
            ..Input::default()
        }
    }

    pub fn prefixes(&self) -> Prefixes {
        self.prefix.iter().cloned().collect()
    }

    pub fn expand(&self, name: &str) -> String {
        sameas::expand_iri(name, &self.prefixes())
    }

    /// `text` is a query, or names a file with one.
    pub fn query(&self, text: &str) -> Result<Query> {
        let is_file = Path::new(text).extension().is_some_and(|extension| extension == "rq" || extension == "sparql")
            && !text.contains('{');
        Query::parse(&if is_file { sameas::read_text(text)? } else { text.to_owned() }, &self.prefixes())
    }
}

/// One side, checked and ready to load.
pub struct SidePlan {
    pub input: Input,
    pub selection: Selection,
    /// CONSTRUCT queries, and whether each keeps what was there.
    steps: Vec<(Query, bool)>,
    pub save: Option<PathBuf>,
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
    /// A graph with no flags of its own. Its credentials come from `SAMEAS_GRAPH<number>_TOKEN` and the like.
    pub fn plain(location: &str, reading: &Reading, number: usize) -> Result<Self> {
        let input = reading.input(vec![location.to_owned()], &format!("graph{number}"));
        Self { input, selection: Selection::default(), steps: Vec::new(), save: None }.checked()
    }

    fn checked(self) -> Result<Self> {
        if self.steps.iter().any(|(query, _)| !query.is_construct()) {
            return Err(Error::Usage("a graph is reshaped with a CONSTRUCT query".into()));
        }
        self.save.as_deref().map(graph_format).transpose()?;
        self.input.check().map(|()| self)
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

impl Matching {
    pub fn settings(&self, reading: &Reading, plan: &Plan) -> Result<Settings> {
        let (source, target) = (&plan.0[0], &plan.0[plan.0.len() - 1]);
        let mut model = self.model.as_deref().map(EmbeddingModel::parse).unwrap_or_default();
        if let EmbeddingModel::Server { name, key, .. } = &mut model {
            (*name, *key) = (self.model_name.clone(), secret("SAMEAS_MODEL_KEY"));
        }
        let mut settings = Settings {
            source: source.selection.clone(),
            target: target.selection.clone(),
            kinds: self.kind.clone(),
            seeds: LinkSet::default(),
            model,
            ignored_properties: self.ignore_property.iter().map(|name| reading.expand(name)).collect(),
            must_match: self
                .must_match
                .iter()
                .map(|(source, target)| (reading.expand(source), reading.expand(target)))
                .collect(),
            cardinality: self.cardinality,
            min_confidence: self.min_confidence,
            method: self.method,
            without: self.without.clone(),
        };
        settings.check()?;
        self.seeds.iter().try_for_each(|file| LinkSet::read(file).map(|seeds| settings.seeds.merge(seeds)))?;
        if let Some(file) = &self.entities {
            // Two lists: which source goes with which target is dropped here.
            let (sources, targets) =
                LinkSet::read(file)?.links.into_iter().map(|link| (link.source, link.target)).unzip();
            (settings.source.entities, settings.target.entities) = (Some(sources), Some(targets));
        }
        Ok(settings)
    }

    /// The files that matching reads.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.seeds.iter().chain(&self.entities)
    }
}

/// The graphs, checked and ready to load.
pub struct Plan(pub Vec<SidePlan>);

impl Graphs {
    pub fn plan(&self) -> Result<Plan> {
        self.plan_with(&[])
    }

    /// The source alone.
    pub fn plan_source(&self) -> Result<Plan> {
        Plan::new(vec![self.source_options.plan(&self.source, &self.reading)?])
    }

    /// With `more` graphs after the two.
    pub fn plan_with(&self, more: &[String]) -> Result<Plan> {
        let mut sides = vec![
            self.source_options.plan(&self.source, &self.reading)?,
            self.target_options.plan(&self.target, &self.reading)?,
        ];
        for (number, location) in (3..).zip(more) {
            sides.push(SidePlan::plain(location, &self.reading, number)?);
        }
        Plan::new(sides)
    }
}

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
            let Input { locations, graph, base, .. } = &side.input;
            let real = |location: &String| {
                Input::path_of(location)
                    .canonicalize()
                    .ok()
                    .filter(|path| path.exists())
                    .unwrap_or_else(|| location.into())
            };
            (locations.iter().map(real).collect::<Vec<_>>(), graph.clone(), base.clone())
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
    pub fn load(&self, settings: &mut Settings, bar: &Bar) -> Result<[Graph; 2]> {
        sameas::Progress::begin(bar, "load", None);
        let (source, target) =
            rayon::join(|| self.0[0].load(&mut settings.source, bar), || self.0[1].load(&mut settings.target, bar));
        Ok([source?, target?])
    }

    /// Checks `outputs` and the files that the sides are saved to, before any work.
    pub fn check_outputs<'a>(
        &'a self,
        outputs: impl IntoIterator<Item = &'a PathBuf>,
        inputs: impl IntoIterator<Item = &'a String>,
    ) -> Result<()> {
        check_outputs(
            outputs.into_iter().chain(self.0.iter().flat_map(|side| &side.save)),
            self.locations().chain(inputs),
        )
    }
}

/// Checks that each output can be written, and would replace no input and no other output.
pub fn check_outputs<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = &'a String>,
) -> Result<()> {
    let real = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        path.canonicalize().ok().or_else(|| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
    };
    let mut used: Vec<PathBuf> = inputs.into_iter().filter_map(|location| real(&Input::path_of(location))).collect();
    for output in outputs {
        sameas::Staged::check(output)?;
        let path = real(output).filter(|path| path.is_file() || !path.exists());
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
