//! `recommend`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use sameas::apply::{RecommendOptions, Recommender, Scorer};
use sameas::{Link, LinkSet, LinkWriter, Progress, Result, Settings, Staged};

use super::options::Graphs;
use super::terminal::{self, Bar};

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
    /// Skip the scorer's training, to measure what it adds
    #[arg(long, help_heading = None)]
    untrained: bool,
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
        let [source, target] = plan.load_pair(&mut Settings::default(), &bar)?;
        bar.begin("recommend", None);
        let property = |name: &String| {
            name.strip_prefix('^').map_or_else(|| reading.expand(name), |name| format!("^{}", reading.expand(name)))
        };
        let options = RecommendOptions {
            scorer: self.scorer,
            untrained: self.untrained,
            authorship: self.authorship.iter().map(property).collect(),
        };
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
