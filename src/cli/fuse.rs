//! `fuse`.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use clap::Args;
use sameas::apply::{FuseOptions, Fusion, fuse_all};
use sameas::oxigraph::io::RdfFormat;
use sameas::{Error, LinkSet, Progress, Result, Staged};

use super::options::Graphs;
use super::plan::graph_format;
use super::terminal::{self, Bar};

const SHOWN_CONFLICTS: usize = 20;

#[derive(Args, Debug)]
pub struct FuseCommand {
    #[command(flatten)]
    graphs: Graphs,
    /// Any further graphs. Then the links, in any format that `link` writes
    #[arg(required = true, value_name = "[GRAPH]... LINKS", help_heading = None)]
    arguments: Vec<String>,
    /// The merged graph: .ttl, .nt, .rdf, .jsonld, or .trig and .nq, which keep who said what. Or the table: .csv, .tsv
    /// [default: Turtle on standard output]
    #[arg(short, long, value_name = "FILE", help_heading = None)]
    output: Option<PathBuf>,
    /// Also write a row for each thing, with every graph's ids and values, and its conflicts
    #[arg(long, value_name = "FILE.csv", help_heading = None)]
    table: Option<PathBuf>,
    /// A further file of links and bans, such as a review's decisions
    #[arg(long, value_name = "FILE", help_heading = None)]
    seeds: Vec<String>,
    /// Rename properties to those of an earlier graph that say the same
    #[arg(long, help_heading = None)]
    unify_properties: bool,
    /// Print every conflict and cut as JSON
    #[arg(long, requires = "output", help_heading = None)]
    json: bool,
}

/// The separator that a table's extension stands for.
pub fn separator(path: &Path) -> Result<u8> {
    match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
        Some("csv") => Ok(b','),
        Some("tsv") => Ok(b'\t'),
        _ if path.extension().is_none() => Ok(b'\t'),
        _ => Err(Error::Usage(format!("{}: a table is written as .csv or .tsv", path.display()))),
    }
}

impl FuseCommand {
    pub fn run(&self) -> Result<()> {
        let (more, links_file) = self.arguments.split_at(self.arguments.len() - 1);
        let is_table = |path: &&PathBuf| path.extension().is_some() && separator(path).is_ok();
        let graph_file = self.output.as_ref().filter(|path| !is_table(path) && !Staged::is_standard_output(path));
        let format = graph_file.map_or(Ok(RdfFormat::Turtle), |path| graph_format(path))?;
        let tables = self.output.iter().filter(is_table).chain(&self.table);
        let tables: Vec<(&PathBuf, u8)> = tables.map(|path| Ok((path, separator(path)?))).collect::<Result<_>>()?;
        let plan = self.graphs.plan_with(more)?;
        plan.check_outputs(self.output.iter().chain(&self.table), self.seeds.iter().chain(links_file))?;
        let mut links = LinkSet::default();
        links_file.iter().chain(&self.seeds).try_for_each(|file| LinkSet::read(file).map(|more| links.merge(more)))?;

        let bar = Bar::new();
        let graphs = plan.load_whole(&bar)?;
        bar.begin("fuse", None);
        let options = FuseOptions { unify_properties: self.unify_properties };
        let fusion = fuse_all(&Vec::from_iter(&graphs), &links, &options)?;
        drop(bar);
        let (iris, names) = (plan.iris(), plan.names());
        let [iris, names] = [&iris, &names].map(|texts| Vec::from_iter(texts.iter().map(String::as_str)));
        let mut staged = Vec::new();
        for (path, separator) in tables {
            staged.push(Staged::new(path, |out| fusion.write_table(separator, &names, out))?);
        }
        staged.extend(graph_file.map(|path| Staged::new(path, |out| fusion.write(format, &iris, out))).transpose()?);
        staged.into_iter().try_for_each(Staged::commit)?;
        if self.output.as_deref().is_none_or(Staged::is_standard_output) {
            terminal::print_escaped(terminal::backslash_u, |out| fusion.write(format, &iris, out))?;
        }
        if self.json {
            return terminal::report(true, &fusion, "");
        }
        terminal::note(describe(&fusion, if more.is_empty() { &["source", "target"] } else { &names }));
        Ok(())
    }
}

fn describe(fusion: &Fusion, names: &[&str]) -> String {
    let Fusion { merged, unbound, cuts, conflicts, unified, .. } = fusion;
    let mut text = format!("Merged entities: {merged}\n{unbound}Links cut because of a ban: {}\n", cuts.len());
    for cut in cuts {
        let (link, ban) = (&cut.link, cut.ban.join(" and "));
        let _ = writeln!(text, "  {} = {} ({:.3}) would have joined {ban}", link.source, link.target, link.confidence);
    }
    let _ = writeln!(text, "Conflicts, with all values kept: {}", conflicts.len());
    for conflict in conflicts.iter().take(SHOWN_CONFLICTS) {
        let said = [0, 1].map(|side| format!("{} {:?}", names[conflict.graphs[side]], conflict.values[side]));
        let _ = writeln!(text, "  {}  {}  {}", conflict.entity, conflict.properties[0], said.join(", "));
    }
    if conflicts.len() > SHOWN_CONFLICTS {
        text.push_str("  --json lists them all.\n");
    }
    for (old, new) in unified {
        let _ = writeln!(text, "Renamed {old} to {new}");
    }
    text
}
