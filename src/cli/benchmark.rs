//! `benchmark`: several methods on a folder of pairs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;
use sameas::benchmark::{Cost, Results, Row, Setting, Task};
use sameas::evaluate::{Judge, Profile, profile};
use sameas::{EmbeddingModel, Error, Input, Link, LinkSet, Method, Result, Settings, Staged};

use super::fuse::separator;
use super::reading::{assignment, share};
use super::runs::Run;
use super::terminal::{self, Bar};
use super::wording::{choice, message};

#[derive(Args, Debug)]
pub struct BenchmarkCommand {
    /// A folder with a subfolder for each pair, which holds source.*, target.* and reference.*
    #[arg(required = true)]
    folder: Vec<PathBuf>,
    /// The methods, as for `link`. One in quotes may have further flags: 'rdgcn --untrained' [default: sameas equal-names]
    #[arg(long, num_args = 1.., value_name = "NAME", value_parser = contender)]
    method: Vec<Contender>,
    /// Another system, and a folder with its links for each pair as PAIR.* or NAME-PAIR.*
    #[arg(long, value_name = "NAME=FOLDER", value_parser = assignment)]
    system: Vec<(String, String)>,
    /// Which entities a method chooses among. You may name both
    #[arg(long, num_args = 1.., value_parser = choice::<Setting>(), default_value = "extended")]
    setting: Vec<Setting>,
    /// Which links to judge, for a pair that does not say
    #[arg(long, value_parser = choice::<Judge>(), default_value = "all")]
    judge: Judge,
    /// The share of the reference that supervised methods get as seeds
    #[arg(long, value_name = "SHARE", default_value_t = 0.3, value_parser = share)]
    train_share: f64,
    /// Another number draws other seeds
    #[arg(long, value_name = "N", default_value_t = 0)]
    split: u64,
    /// The language model, as for `link`
    #[arg(long, value_name = "none|NAME|DIR|URL")]
    model: Option<String>,
    /// Write all figures as a table (.csv or .tsv)
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a page with the table, plots and each pair's profile
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Where each run's links are kept. A finished run is not repeated
    #[arg(long, value_name = "FOLDER", default_value = "sameas-runs")]
    runs: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// A method with its further flags.
#[derive(Debug, Clone)]
struct Contender {
    method: Method,
    words: Vec<String>,
}

fn contender(text: &str) -> Result<Contender, String> {
    let words = Vec::from_iter(text.split_whitespace().map(str::to_owned));
    let known = || Vec::from_iter(<Method as strum::IntoEnumIterator>::iter().map(<&str>::from)).join(", ");
    let method =
        words.first().and_then(|name| name.parse().ok()).ok_or_else(|| format!("the methods are: {}", known()))?;
    Ok(Contender { method, words })
}

/// A row whose links have been made, or could not be.
struct Entry<'a> {
    task: &'a Task,
    method: String,
    setting: Setting,
    train_share: f64,
    outcome: Result<Made>,
}

enum Made {
    Here(Run, Cost),
    /// The file of another system.
    Elsewhere(String),
}

impl BenchmarkCommand {
    fn run_method<'a>(&self, task: &'a Task, contender: &Contender, setting: Setting) -> Entry<'a> {
        let (method, setting_name) = (contender.words.join(" "), <&str>::from(setting));
        let train_share = if contender.method.is_supervised() { self.train_share } else { 0.0 };
        let folder_name: String = url::form_urlencoded::byte_serialize(method.as_bytes()).collect();
        let run = Run { folder: self.runs.join(&task.name).join(setting_name).join(folder_name) };
        let finish = || {
            let [source, target, reference] = task.files()?;
            let mut arguments = [&[source, target, "--method".into()], &contender.words[..]].concat();
            if let Some(model) = self.model.as_ref().filter(|_| !method.contains("--model")) {
                arguments.extend(["--model".into(), model.clone()]);
            }
            if setting == Setting::Limited {
                arguments.extend(["--entities".into(), reference]);
            }
            let announce = || terminal::note(format_args!("Running {method} on {}, {setting_name}", task.name));
            run.finish(&arguments, &task.seeds(train_share, self.split)?, announce)
        };
        let outcome = finish().map(|cost| Made::Here(run, cost));
        Entry { task, method, setting, train_share, outcome }
    }

    fn score(&self, Entry { task, method, setting, train_share, outcome }: Entry<'_>) -> Row {
        let seeds = task.seeds(train_share, self.split).unwrap_or_default();
        let row = |links: &LinkSet, candidates: Option<&[Link]>, cost| {
            let mut row =
                Row::new(&task.name, &method, setting, Some(task.score(links, candidates, &seeds, self.judge)?));
            (row.seeds, row.cost) = (seeds.len(), cost);
            Ok(row)
        };
        let scored = outcome.and_then(|made| match made {
            Made::Here(run, cost) => {
                let candidates = LinkSet::read_candidates(&run.file("candidates.tsv"))?;
                row(&LinkSet::read(&run.file("links.tsv"))?, Some(&candidates), Some(cost))
            }
            Made::Elsewhere(file) => row(&LinkSet::read(&file)?, None, None),
        });
        scored.unwrap_or_else(|error: Error| {
            let mut failed =
                row(&LinkSet::default(), None, None).unwrap_or_else(|_| Row::new(&task.name, &method, setting, None));
            failed.error = Some(message(&error));
            failed
        })
    }

    fn profile(&self, task: &Task) -> Result<Profile> {
        let [source, target, reference] = task.files()?;
        let settings = Settings {
            model: self.model.as_deref().map(EmbeddingModel::parse).unwrap_or_default(),
            ..Settings::default()
        };
        let (source, target) = (Input::new(source).load()?.graph, Input::new(target).load()?.graph);
        profile(&source, &target, Some(&LinkSet::read(&reference)?), &settings, &Bar::new())
    }

    fn tasks(&self) -> Result<Vec<Task>> {
        let tasks = self.folder.iter().map(|folder| Task::all_in(folder)).collect::<Result<Vec<_>>>()?.concat();
        match tasks.iter().enumerate().find(|&(at, task)| tasks[..at].iter().any(|other| other.name == task.name)) {
            Some((_, task)) => Err(Error::Usage(format!("two pairs are called {}", task.name))),
            None => Ok(tasks),
        }
    }

    pub fn run(&self) -> Result<()> {
        let tasks = self.tasks()?;
        let inputs = Vec::from_iter(tasks.iter().filter_map(|task| task.files().ok()).flatten());
        super::plan::check_outputs(self.output.iter().chain(&self.report), &inputs)?;
        let separator = self.output.as_deref().map(separator).transpose()?;
        let defaults = [Method::Sameas, Method::EqualNames]
            .map(|method| Contender { method, words: vec![<&str>::from(method).into()] });
        let contenders = if self.method.is_empty() { &defaults[..] } else { &self.method };

        // A process starts out with its parent's peak of memory. So all run before this one reads their output.
        let mut entries = Vec::new();
        for task in &tasks {
            for &setting in &self.setting {
                entries.extend(contenders.iter().map(|contender| self.run_method(task, contender, setting)));
            }
            entries.extend(self.system.iter().map(|(name, folder)| Entry {
                task,
                method: name.clone(),
                setting: Setting::Extended,
                train_share: 0.0,
                outcome: task.links_of(name, Path::new(folder)).map(Made::Elsewhere),
            }));
        }
        let results = Results::new(entries.into_iter().map(|entry| self.score(entry)).collect());

        let mut staged = Vec::new();
        if let Some((path, separator)) = self.output.as_ref().zip(separator) {
            staged.push(Staged::new(path, |out| results.write(separator, out))?);
        }
        if let Some(path) = &self.report {
            // A pair that cannot be read has that error in its rows.
            let profiles = BTreeMap::from_iter(
                tasks.iter().filter_map(|task| Some((task.name.clone(), self.profile(task).ok()?))),
            );
            staged.push(Staged::new(path, |out| out.write_all(results.to_html(&profiles).as_bytes()))?);
        }
        staged.into_iter().try_for_each(Staged::commit)?;
        terminal::report(self.json, &results, &results)?;
        if results.rows.iter().all(|row| row.error.is_some()) {
            Err(Error::Input("every run failed".into()))
        } else {
            Ok(())
        }
    }
}
