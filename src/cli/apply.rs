//! `fuse` and `recommend`: commands that put links to work.

use std::fmt::Write as _;
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use sameas::apply::{FuseOptions, Fusion, RecommendOptions, Recommender, Scorer, fuse};
use sameas::oxigraph::io::RdfFormat;
use sameas::{Link, LinkSet, LinkWriter, Progress, Result, Settings, Staged};

use super::options::{Graphs, graph_format};
use super::terminal::{self, Bar};

const SHOWN_CONFLICTS: usize = 20;

#[derive(Args, Debug)]
pub struct FuseCommand {
    #[command(flatten)]
    graphs: Graphs,
    /// The links, in any format that `link` writes
    #[arg(help_heading = None)]
    links: String,
    /// The merged graph: .ttl, .nt, .rdf, .jsonld, or .trig and .nq, which keep who said what [default: Turtle on standard output]
    #[arg(short, long, value_name = "FILE", help_heading = None)]
    output: Option<PathBuf>,
    /// A further file of links and bans, such as a review's decisions
    #[arg(long, value_name = "FILE", help_heading = None)]
    seeds: Vec<String>,
    /// Rename the target's properties to the source's that say the same
    #[arg(long, help_heading = None)]
    unify_properties: bool,
    /// Print every conflict and cut as JSON
    #[arg(long, requires = "output", help_heading = None)]
    json: bool,
}

impl FuseCommand {
    pub fn run(&self) -> Result<()> {
        let format = self.output.as_deref().map_or(Ok(RdfFormat::Turtle), graph_format)?;
        let plan = self.graphs.plan()?;
        plan.check_outputs(&self.output, self.seeds.iter().chain([&self.links]))?;
        let mut links = LinkSet::read(&self.links)?;
        self.seeds.iter().try_for_each(|file| LinkSet::read(file).map(|more| links.merge(more)))?;
        let bar = Bar::new();
        let [source, target] = plan.load(&mut Settings::default(), &bar)?;
        bar.begin("fuse", None);
        let fusion = fuse(&source, &target, &links, &FuseOptions { unify_properties: self.unify_properties })?;
        drop(bar);
        let [source, mut target] =
            plan.0.each_ref().map(|side| side.input.graph.clone().unwrap_or_else(|| side.input.iri()));
        if source == target {
            target.push_str("#target");
        }
        match &self.output {
            Some(path) => Staged::new(path, |out| fusion.write(format, [&source, &target], out))?.commit()?,
            None => terminal::print(|out| fusion.write(format, [&source, &target], out))?,
        }
        if self.json {
            return terminal::report(true, &fusion, "");
        }
        terminal::note(describe(&fusion));
        Ok(())
    }
}

fn describe(fusion: &Fusion) -> String {
    let mut text = format!("Merged entities: {}\nLinks cut because of a ban: {}\n", fusion.merged, fusion.cuts.len());
    for cut in &fusion.cuts {
        let _ = writeln!(
            text,
            "  {} = {} ({:.3}) would have joined {}",
            cut.link.source,
            cut.link.target,
            cut.link.confidence,
            cut.ban.join(" and ")
        );
    }
    let _ = writeln!(text, "Conflicts, with all values kept: {}", fusion.conflicts.len());
    for conflict in fusion.conflicts.iter().take(SHOWN_CONFLICTS) {
        let _ = writeln!(
            text,
            "  {}  {}  source {:?}, target {:?}",
            conflict.entity, conflict.properties[0], conflict.values[0], conflict.values[1]
        );
    }
    if fusion.conflicts.len() > SHOWN_CONFLICTS {
        text.push_str("  --json lists them all.\n");
    }
    for (old, new) in &fusion.unified {
        let _ = writeln!(text, "Renamed {old} to {new}");
    }
    text
}

#[derive(Args, Debug)]
#[command(group = ArgGroup::new("whom").required(true))]
pub struct RecommendCommand {
    #[command(flatten)]
    graphs: Graphs,
    /// The links between the two graphs' people
    #[arg(help_heading = None)]
    links: String,
    /// Suggest collaborators for this person of the source
    #[arg(long = "for", value_name = "IRI", group = "whom", help_heading = None)]
    person: Option<String>,
    /// Suggest ten for every person of the source
    #[arg(long, group = "whom", help_heading = None)]
    all: bool,
    /// Hide the last three years, and say how often the suggestions foresee them
    #[arg(long, group = "whom", conflicts_with = "output", help_heading = None)]
    validate: bool,
    /// Write the columns source, target and score
    #[arg(short, long, value_name = "FILE.tsv", help_heading = None)]
    output: Option<PathBuf>,
    /// How suggestions are ranked
    #[arg(long, value_parser = super::wording::choice::<Scorer>(), default_value = "blend", help_heading = None)]
    scorer: Scorer,
    /// A further property from a work to its author, or with ^ before it from an author to their work
    #[arg(long, value_name = "IRI", help_heading = None)]
    authorship: Vec<String>,
    /// Print JSON, with the reasons
    #[arg(long, help_heading = None)]
    json: bool,
}

impl RecommendCommand {
    pub fn run(&self) -> Result<()> {
        let (plan, reading) = (self.graphs.plan()?, &self.graphs.reading);
        plan.check_outputs(&self.output, [&self.links])?;
        let links = LinkSet::read(&self.links)?;
        let bar = Bar::new();
        let [source, target] = plan.load(&mut Settings::default(), &bar)?;
        bar.begin("recommend", None);
        let property = |name: &String| {
            name.strip_prefix('^').map_or_else(|| reading.expand(name), |name| format!("^{}", reading.expand(name)))
        };
        let options =
            RecommendOptions { scorer: self.scorer, authorship: self.authorship.iter().map(property).collect() };
        let recommender = Recommender::new(&source, &target, &links, &options)?;
        if self.validate {
            let validation = recommender.validate()?;
            drop(bar);
            return terminal::report(
                self.json,
                &validation,
                format!(
                    "HR@10 {:.3} for the {} people with a new co-author after {}",
                    validation.hit_rate, validation.people, validation.until
                ),
            );
        }
        let suggestions = self
            .person
            .as_ref()
            .map_or_else(|| Ok(recommender.suggest_for_all()), |iri| recommender.suggest(&reading.expand(iri)))?;
        drop(bar);
        let rows = || {
            suggestions.iter().map(|suggestion| Link {
                confidence: suggestion.score,
                ..Link::given(&suggestion.source, &suggestion.target)
            })
        };
        match &self.output {
            Some(path) => Staged::new(path, |out| LinkWriter::write_ranking(rows(), "score", None, out))?.commit()?,
            None if self.all && !self.json => {
                terminal::print(|out| LinkWriter::write_ranking(rows(), "score", None, out))?
            }
            None => {}
        }
        if self.all && !self.json {
            return Ok(());
        }
        let lines: Vec<String> = (1..)
            .zip(&suggestions)
            .map(|(rank, suggestion)| {
                format!("{rank:>2}. {}  <{}>\n    {}", suggestion.label, suggestion.target, suggestion.reason)
            })
            .collect();
        terminal::report(
            self.json,
            &suggestions,
            if lines.is_empty() { "They have worked with everyone in the target.".into() } else { lines.join("\n") },
        )
    }
}
