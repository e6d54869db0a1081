//! `run`: a job file holds the flags of a command as TOML keys, so the two cannot drift apart.

use std::path::Path;

use clap::{FromArgMatches, Subcommand};
use sameas::{Error, Result};
use toml::{Spanned, Value};

use super::Command;

/// Version 2 adds the key `graphs`.
const FORMAT_VERSIONS: std::ops::RangeInclusive<i64> = 1..=2;
const OWN_KEYS: [&str; 6] = ["version", "graphs", "source", "target", "prefixes", "threads"];

/// Also gives the number of threads. Paths in the job are relative to it, so this changes the working directory.
pub(super) fn read(file: &str) -> Result<(Command, Option<u16>)> {
    let text = sameas::read_text(file)?;
    let fail = |offset: usize, message: &str| {
        Error::Usage(format!("{file}:{}: {message}", text[..offset].matches('\n').count() + 1))
    };
    let table: std::collections::BTreeMap<Spanned<String>, Value> =
        toml::from_str(&text).map_err(|error| fail(error.span().map_or(0, |span| span.start), error.message()))?;
    let verb = match table.get("graphs").map(|graphs| graphs.as_array().map_or(1, Vec::len)) {
        None => "link",
        Some(1) => "dedupe",
        Some(_) => "cluster",
    };
    let commands =
        Command::augment_subcommands(clap::Command::new("sameas").no_binary_name(true).disable_help_flag(true));
    let command = commands.find_subcommand(verb).unwrap_or(&commands);
    let mut graphs = Vec::new();
    let (mut flags, mut sides, mut threads) = (Vec::new(), [None, None], None);
    for (key, value) in &table {
        let fail = |message: String| fail(key.span().start, &message);
        let name = key.get_ref().replace('_', "-");
        let texts = || {
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let text = |value: &Value| {
                value
                    .as_str()
                    .map(str::to_owned)
                    .or_else(|| (value.is_integer() || value.is_float()).then(|| value.to_string()))
            };
            values
                .iter()
                .map(text)
                .collect::<Option<Vec<_>>>()
                .ok_or_else(|| fail(format!("{name} takes text, a number or a list of them")))
        };
        let takes_value = command
            .get_arguments()
            .find(|flag| flag.get_long() == Some(&name))
            .map(|flag| flag.get_action().takes_values());
        match (name.as_str(), takes_value) {
            ("version", _) if value.as_integer().is_some_and(|version| FORMAT_VERSIONS.contains(&version)) => {}
            ("version", _) => {
                return Err(fail(format!("this release reads jobs up to version {}", FORMAT_VERSIONS.end())));
            }
            ("threads", _) => {
                threads = Some(
                    value
                        .as_integer()
                        .and_then(|count| count.try_into().ok())
                        .ok_or_else(|| fail("threads takes a whole number".into()))?,
                )
            }
            ("graphs", _) => graphs = texts()?,
            ("source" | "target", _) if verb != "link" => {
                return Err(fail("a job has either graphs, or a source and a target".into()));
            }
            ("source" | "target", _) => {
                let mut locations = texts()?.into_iter();
                sides[usize::from(name == "target")] = locations.next();
                flags.extend(locations.map(|location| format!("--{name}-also={location}")));
            }
            ("prefixes", _) => {
                for (prefix, namespace) in
                    value.as_table().ok_or_else(|| fail("prefixes is a table of names and IRIs".into()))?
                {
                    let misplaced = || fail(format!("{prefix} in [prefixes] is no IRI. Settings go above that table"));
                    flags.push(format!(
                        "--prefix={prefix}={}",
                        namespace.as_str().filter(|iri| iri.contains(':')).ok_or_else(misplaced)?
                    ));
                }
            }
            (_, Some(true)) => flags.extend(texts()?.into_iter().map(|text| format!("--{name}={text}"))),
            (_, Some(false)) => flags.extend(
                value.as_bool().ok_or_else(|| fail(format!("{name} is true or false")))?.then(|| format!("--{name}")),
            ),
            (_, None) => {
                let known = command.get_arguments().filter_map(clap::Arg::get_long).chain(OWN_KEYS);
                let nearest = known
                    .min_by_key(|known| strsim::damerau_levenshtein(known, &name.to_lowercase()))
                    .unwrap_or_default();
                return Err(fail(format!("unknown key {name}. Did you mean {nearest}?")));
            }
        }
    }
    graphs.extend(sides.into_iter().flatten());
    if graphs.len() < if verb == "link" { 2 } else { 1 } {
        return Err(Error::Usage(format!("{file}: a job needs the keys source and target, or graphs")));
    }
    let invalid = |error: clap::Error| {
        Error::Usage(format!(
            "{file}: {}",
            error.to_string().trim_start_matches("error: ").split("\n\nUsage").next().unwrap_or_default().trim_end()
        ))
    };
    let matches = commands
        .try_get_matches_from([vec![verb.to_owned()], flags, vec!["--".to_owned()], graphs].concat())
        .map_err(invalid)?;
    if let Some(folder) = Path::new(file).parent().filter(|folder| !folder.as_os_str().is_empty()) {
        std::env::set_current_dir(folder).map_err(Error::io(folder.display()))?;
    }
    Ok((Command::from_arg_matches(&matches).map_err(invalid)?, threads))
}
