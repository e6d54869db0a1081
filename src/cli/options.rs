//! The flags that several commands share, and their translation into the library's settings.

use std::path::PathBuf;

use clap::Args;
use sameas::{Cardinality, EmbeddingModel, LinkSet, Method, Result, SavedMatcher, Selection, Settings, Syntax};

use super::hints::HintFlags;
use super::linkset::Linkset;
use super::plan::{Plan, SidePlan};
use super::reading::{Reading, assignment, secret, syntax};
use super::wording::choice;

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
            /// Read this class's members as things, although they look like parts of others
            #[arg(long = concat!($side, "-thing"), id = concat!($side, "-thing"), value_name = "CLASS")]
            thing: Vec<String>,
            /// Read this class's members as parts of the things that they hang on
            #[arg(long = concat!($side, "-part"), id = concat!($side, "-part"), value_name = "CLASS")]
            part: Vec<String>,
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
            /// Like --sheet, for this side
            #[arg(long = concat!($side, "-sheet"), id = concat!($side, "-sheet"), value_name = "NAME")]
            pub sheet: Option<String>,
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
                input.sheet = self.sheet.clone().or(input.sheet);
                let steps = self.construct.iter().map(|text| (text, false)).chain(self.extend.iter().map(|text| (text, true)));
                let selection = Selection {
                    classes: self.class.iter().map(|class| reading.expand(class)).collect(),
                    query: self.select.as_ref().map(|text| reading.query(text)).transpose()?,
                    type_property: self.type_property.as_ref().map(|name| reading.expand(name)),
                    subclass_property: self.subclass_property.as_ref().map(|name| reading.expand(name)),
                    things: self.thing.iter().map(|class| reading.expand(class)).collect(),
                    parts: self.part.iter().map(|class| reading.expand(class)).collect(),
                    ..Selection::default()
                };
                let steps = Vec::from_iter(steps);
                let queries = self.select.iter().chain(steps.iter().map(|step| step.0)).cloned().collect();
                let steps = steps.into_iter().map(|(text, keep)| Ok((reading.query(text)?, keep))).collect::<Result<_>>()?;
                SidePlan { input, selection, steps, save: self.save.clone(), queries }.checked()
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
    #[arg(required = true)]
    pub target: Option<String>,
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
    /// Use the weights that --save-matcher wrote, in place of learning them
    #[arg(long, value_name = "FILE.json")]
    matcher: Option<String>,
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
    /// Skip that aligner's training, to measure what it adds
    #[arg(long)]
    untrained: bool,
    /// Link only the entities that this link file names, as in a benchmark's limited setting
    #[arg(long, value_name = "FILE")]
    entities: Option<String>,
    /// Do without this signal, to measure what it adds
    #[arg(long, value_name = "SIGNAL", value_parser = sameas::SIGNALS)]
    without: Vec<String>,
    #[command(flatten)]
    hints: HintFlags,
    #[command(flatten)]
    pub linkset: Linkset,
}

impl Matching {
    pub fn settings(&self, reading: &Reading, plan: &Plan) -> Result<Settings> {
        self.settings_for(reading, plan, "")
    }

    /// `predicate` is one by which a store may state the earlier links, beside `owl:sameAs` and its like.
    pub fn settings_for(&self, reading: &Reading, plan: &Plan, predicate: &str) -> Result<Settings> {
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
            previous: self.linkset.read(reading, predicate)?,
            model,
            ignored_properties: self.ignore_property.iter().map(|name| reading.expand(name)).collect(),
            must_match: self
                .must_match
                .iter()
                .map(|(source, target)| (reading.expand(source), reading.expand(target)))
                .collect(),
            hints: self.hints.read(reading)?,
            cardinality: self.cardinality,
            min_confidence: self.min_confidence,
            method: self.method,
            untrained: self.untrained,
            without: self.without.clone(),
            matcher: self.matcher.as_deref().map(|file| SavedMatcher::read_from(&reading.file(file))).transpose()?,
            examined: Vec::new(),
        };
        settings.check()?;
        self.seeds.iter().try_for_each(|file| {
            reading.links(file).map(|seeds| settings.seeds.merge(seeds.with_corrections_as_links()))
        })?;
        if let Some(file) = &self.entities {
            // Two lists: which source goes with which target is dropped here.
            let (sources, targets) =
                reading.links(file)?.links.into_iter().map(|link| (link.source, link.target)).unzip();
            (settings.source.entities, settings.target.entities) = (Some(sources), Some(targets));
        }
        Ok(settings)
    }

    /// The files that matching reads.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.seeds.iter().chain(&self.entities).chain(&self.matcher).chain(self.hints.files())
    }
}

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
            self.target_options.plan(self.target.as_deref().unwrap_or_default(), &self.reading)?,
        ];
        for (number, location) in (3..).zip(more) {
            sides.push(SidePlan::plain(location, &self.reading, number)?);
        }
        Plan::new(sides)
    }
}
