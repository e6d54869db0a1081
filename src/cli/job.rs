//! A job file holds the flags of a command as TOML keys, so the two cannot drift apart.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use sameas::{Error, Input, Result, Sheet};
use toml::{Spanned, Value};

/// The commands that take `--job`.
pub(super) const VERBS: [&str; 9] =
    ["link", "check", "match", "dedupe", "cluster", "explain", "review", "profile", "serve"];
/// Version 2 adds the key `graphs`, version 3 `command`, version 4 the keys that overrule what is a part, and version 5
/// those for earlier links, stores and hints.
const FORMAT_VERSIONS: std::ops::RangeInclusive<i64> = 1..=5;
const OWN_KEYS: [&str; 7] = ["version", "command", "graphs", "source", "target", "prefixes", "threads"];
/// The flags under these headings do not shape the links. A command that lacks one leaves it to the others.
const HARMLESS_HEADINGS: [&str; 6] = ["Output", "SSSOM", "Chat model", "Sheet", "Service", "Review"];

struct Job {
    file: String,
    text: String,
    table: BTreeMap<Spanned<String>, Value>,
}

/// The arguments with those of their job file, if they name one. What they give themselves stands above the job.
///
/// Also gives the job's name.
pub(super) fn expanded(commands: &Command, mut arguments: Vec<OsString>) -> Result<(Vec<OsString>, Option<String>)> {
    let parsed = |arguments: &[OsString]| commands.clone().ignore_errors(true).try_get_matches_from(arguments).ok();
    let Some((mut verb, mut given)) = parsed(&arguments).and_then(|mut matches| matches.remove_subcommand()) else {
        return Ok((arguments, None));
    };
    let Some(file) = given.try_get_one::<String>("job").ok().flatten().cloned() else { return Ok((arguments, None)) };
    let job = Job::read(&file)?;
    let at = arguments.iter().position(|argument| *argument == *verb).unwrap_or(1);
    let is_run = verb == "run";
    if is_run {
        verb = job.verb()?.to_owned();
        arguments[at] = (&verb).into();
        let named =
            arguments.iter().skip(at).position(|argument| *argument == *file).map_or(at + 1, |offset| at + offset);
        arguments[named] = format!("--job={file}").into();
        given = parsed(&arguments).and_then(|mut matches| matches.remove_subcommand()).unwrap_or_default().1;
    }
    let command = commands.find_subcommand(&verb).unwrap_or(commands);
    let (flags, graphs) = job.arguments(commands, command, &given, is_run)?;
    job.check_outputs(command, &given, &flags)?;
    // The entities to explain come after the job's graphs. Any other command's own graphs come before them.
    let (before, after) = if verb == "explain" { (graphs, Vec::new()) } else { (Vec::new(), graphs) };
    arguments.splice(at + 1..at + 1, flags.into_iter().chain(before).map(OsString::from));
    arguments.extend(after.into_iter().map(OsString::from));
    Ok((arguments, Some(file)))
}

fn find_flag<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|flag| flag.get_long() == Some(name))
}

fn is_given(given: &ArgMatches, argument: &Arg) -> bool {
    let id = argument.get_id().as_str();
    given.ids().any(|own| own == id) && given.value_source(id) == Some(ValueSource::CommandLine)
}

impl Job {
    fn read(file: &str) -> Result<Self> {
        let mut job = Self { file: file.to_owned(), text: sameas::read_text(file)?, table: BTreeMap::new() };
        job.table = toml::from_str(&job.text)
            .map_err(|error| job.fail(error.span().map_or(0, |span| span.start), error.message()))?;
        match job.table.get_key_value("version") {
            Some((key, version)) if !version.as_integer().is_some_and(|version| FORMAT_VERSIONS.contains(&version)) => {
                Err(job.fail(
                    key.span().start,
                    &format!("this release reads jobs up to version {}", FORMAT_VERSIONS.end()),
                ))
            }
            _ => Ok(job),
        }
    }

    fn fail(&self, offset: usize, message: &str) -> Error {
        Error::Usage(format!("{}:{}: {message}", self.file, self.text[..offset].matches('\n').count() + 1))
    }

    /// The command that `run` stands for.
    fn verb(&self) -> Result<&str> {
        if let Some((key, command)) = self.table.get_key_value("command") {
            let known = command.as_str().filter(|verb| VERBS.contains(verb));
            return known
                .ok_or_else(|| self.fail(key.span().start, &format!("command is one of {}", VERBS.join(", "))));
        }
        Ok(match self.texts("graphs")?.len() {
            0 => "link",
            1 => "dedupe",
            _ => "cluster",
        })
    }

    /// Refuses outputs that would replace the job itself, or what it writes as another command.
    fn check_outputs(&self, command: &Command, given: &ArgMatches, flags: &[String]) -> Result<()> {
        let real = |path: &str| Path::new(path).canonicalize().ok();
        let is_output = |flag: &&Arg| {
            let writes = flag.get_help_heading() == Some("Output")
                || flag.get_long().is_some_and(|name| name.ends_with("-save"));
            writes && flag.get_action().takes_values()
        };
        for flag in command.get_arguments().filter(is_output) {
            let name = flag.get_long().unwrap_or_default();
            let from_job = flags.iter().find_map(|own| own.strip_prefix(&format!("--{name}=")));
            let typed =
                is_given(given, flag).then(|| given.get_raw(flag.get_id().as_str())?.next()?.to_str()).flatten();
            let Some(path) = typed.or(from_job).filter(|path| real(path).is_some()) else { continue };
            if real(path) == real(&self.file) {
                return Err(Error::Usage(format!("{path}: this would replace the job. Choose another name")));
            }
            let (own, other) = (self.verb()?, command.get_name());
            if from_job.is_some() && own != other && self.is_of_another_command(other, name, path)? {
                return Err(Error::Usage(format!(
                    "{path}: {} writes this as {own}, and {other} would replace it. Give --{name} another name",
                    self.file
                )));
            }
        }
        Ok(())
    }

    /// Whether the file at `path`, which the key `name` gives, cannot be what `verb` wrote on an earlier run.
    fn is_of_another_command(&self, verb: &str, name: &str, path: &str) -> Result<bool> {
        let is_sheet = || Sheet::read(&Input::new(path), Some("match_status")).is_ok_and(|sheet| sheet.has_answers());
        // A job need not name its command. Then its graphs or its output show it.
        Ok(match verb {
            "link" | "cluster" | "dedupe" | "match" if self.table.contains_key("command") => true,
            "dedupe" => self.table.contains_key("target") || self.texts("graphs")?.len() > 1,
            "match" => name == "output" && !is_sheet(),
            _ => false,
        })
    }

    /// Empty if the job lacks the key.
    fn texts(&self, key: &str) -> Result<Vec<String>> {
        let Some((key, value)) = self.table.get_key_value(key) else { return Ok(Vec::new()) };
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let text = |value: &Value| {
            value
                .as_str()
                .map(str::to_owned)
                .or_else(|| (value.is_integer() || value.is_float()).then(|| value.to_string()))
        };
        let texts: Option<Vec<String>> = values.iter().map(text).collect();
        texts.ok_or_else(|| {
            self.fail(key.span().start, &format!("{} takes text, a number or a list of them", key.get_ref()))
        })
    }

    /// A path in the job is relative to it.
    fn located(&self, location: &str) -> String {
        if location == "-" || location.contains("://") || location.starts_with("file:") {
            return location.to_owned();
        }
        let folder = Path::new(&self.file).parent().map(PathBuf::from).unwrap_or_default();
        let path = folder.join(location).to_string_lossy().into_owned();
        if path.starts_with('-') { format!("./{path}") } else { path }
    }

    /// A flag's value, located if it is a path.
    fn value(&self, flag: &Arg, text: String) -> String {
        let kind = flag.get_value_names().and_then(<[_]>::first).map_or("", |name| name.as_str());
        let may_be_path = kind == "SPARQL" || kind.contains("DIR");
        let is_path = kind.starts_with("FILE") || (may_be_path && Path::new(&self.located(&text)).exists());
        if is_path { self.located(&text) } else { text }
    }

    /// The flags and the graphs that the job adds to those that are `given`.
    fn arguments(
        &self,
        commands: &Command,
        command: &Command,
        given: &ArgMatches,
        is_run: bool,
    ) -> Result<(Vec<String>, Vec<String>)> {
        let (mut flags, graphs) = self.graphs(command, given)?;
        for (key, value) in &self.table {
            let fail = |message: String| self.fail(key.span().start, &message);
            let name = key.get_ref().replace('_', "-");
            let flag = find_flag(command, &name).or_else(|| find_flag(commands, &name)).filter(|_| name != "job");
            // `profile` and `check` write other things than `link` does, and must not replace those.
            let is_of_another = match command.get_name() {
                "profile" => !is_run && name == "report",
                "check" => self.verb()? != "check" && ["output", "report"].contains(&name.as_str()),
                _ => false,
            };
            match (name.as_str(), flag) {
                ("version" | "command" | "graphs" | "source" | "target", _) => {}
                ("prefixes", _) => {
                    for (prefix, namespace) in
                        value.as_table().ok_or_else(|| fail("prefixes is a table of names and IRIs".into()))?
                    {
                        let misplaced =
                            || fail(format!("{prefix} in [prefixes] is no IRI. Settings go above that table"));
                        flags.push(format!(
                            "--prefix={prefix}={}",
                            namespace.as_str().filter(|iri| iri.contains(':')).ok_or_else(misplaced)?
                        ));
                    }
                }
                (_, Some(flag)) if is_given(given, flag) || is_of_another => {}
                (_, Some(flag)) if flag.get_action().takes_values() => {
                    flags.extend(
                        self.texts(key.get_ref())?
                            .into_iter()
                            .map(|text| format!("--{name}={}", self.value(flag, text))),
                    );
                }
                (_, Some(_)) => {
                    let is_set = value.as_bool().ok_or_else(|| fail(format!("{name} is true or false")))?;
                    flags.extend(is_set.then(|| format!("--{name}")));
                }
                (_, None) => {
                    let others = VERBS.iter().filter_map(|verb| find_flag(commands.find_subcommand(verb)?, &name));
                    let headings: Vec<&str> = others.map(|flag| flag.get_help_heading().unwrap_or_default()).collect();
                    // A service has no source, and so needs little of a job.
                    let is_harmless =
                        |heading: &&str| HARMLESS_HEADINGS.contains(heading) || command.get_name() == "serve";
                    if is_run || !headings.iter().any(is_harmless) {
                        return Err(fail(unknown_key(command, &name, !headings.is_empty())));
                    }
                }
            }
        }
        Ok((flags, graphs))
    }

    /// The graphs that are not `given`, and the flags that go with them.
    fn graphs(&self, command: &Command, given: &ArgMatches) -> Result<(Vec<String>, Vec<String>)> {
        let (verb, listed) = (command.get_name(), self.texts("graphs")?);
        let sides = [("source", self.texts("source")?), ("target", self.texts("target")?)];
        if let Some((key, _)) =
            self.table.get_key_value("graphs").filter(|_| sides.iter().any(|side| !side.1.is_empty()))
        {
            return Err(self.fail(key.span().start, "a job has either graphs, or a source and a target"));
        }
        let (wanted, least) = match verb {
            "dedupe" => (&sides[..1], 1),
            "serve" => (&sides[1..], 1),
            "cluster" | "explain" | "review" => (&sides[..], 1),
            _ => (&sides[..], 2),
        };
        let own = if verb == "explain" {
            0
        } else {
            command.get_positionals().filter(|graph| is_given(given, graph)).count()
        };
        let (mut flags, mut graphs) =
            (Vec::new(), Vec::from_iter(listed.iter().skip(own).map(|graph| self.located(graph))));
        for (side, locations) in wanted.iter().skip(own) {
            graphs.extend(locations.first().map(|location| self.located(location)));
            flags.extend(locations.iter().skip(1).map(|location| format!("--{side}-also={}", self.located(location))));
        }
        if verb == "cluster" && own > 0 {
            return Ok(Default::default());
        }
        if own + graphs.len() < least {
            return Err(Error::Usage(format!("{}: a job needs the keys source and target, or graphs", self.file)));
        }
        flags.extend((verb == "explain").then(|| format!("--graphs={}", graphs.len())));
        Ok((flags, graphs))
    }
}

fn unknown_key(command: &Command, name: &str, is_of_another_command: bool) -> String {
    if is_of_another_command {
        return format!("the key {name} is not for {}", command.get_name());
    }
    let known = command.get_arguments().filter_map(Arg::get_long).chain(OWN_KEYS).filter(|known| *known != "job");
    let nearest = known.min_by_key(|known| strsim::damerau_levenshtein(known, &name.to_lowercase()));
    format!("unknown key {name}. Did you mean {}?", nearest.unwrap_or_default())
}
