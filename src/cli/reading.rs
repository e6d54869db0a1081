//! The flags that say how graphs are read.

use std::collections::BTreeMap;
use std::path::Path;

use clap::Args;
use sameas::{Content, Input, LinkSet, Prefixes, Query, Result, Secret, Syntax};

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
    /// The syntax of files with no telling extension, named by one: ttl, nt, nq, trig, rdf, jsonld, obo, csv, xlsx or index
    #[arg(long, value_name = "EXTENSION", value_parser = syntax)]
    syntax: Option<Syntax>,
    /// The column that identifies a table's rows, or none [default: id, iri, uri or identifier]
    #[arg(long, value_name = "NAME")]
    id_column: Option<String>,
    /// The sheet of a workbook, by name or number [default: each with a column of names or ids]
    #[arg(long = "sheet", id = "sheet", value_name = "NAME")]
    sheet: Option<String>,
    /// A prefix for queries, classes, properties and SSSOM
    #[arg(long, value_name = "NAME=IRI", value_parser = assignment)]
    prefix: Vec<(String, String)>,
    /// The Python package passes data in memory, under names that stand where those of files do.
    #[arg(skip)]
    pub contents: BTreeMap<String, Content>,
}

impl Reading {
    pub fn input(&self, locations: Vec<String>, side: &str) -> Input {
        Input {
            locations,
            syntax: self.syntax,
            encoding: self.encoding.clone(),
            lenient: self.lenient,
            id_column: self.id_column.clone(),
            sheet: self.sheet.clone(),
            authorization: authorization(side),
            contents: self.contents.clone(),
            ..Input::default()
        }
    }

    /// An input that is no graph, and so is read with none of these flags.
    pub fn file(&self, location: &str) -> Input {
        Input { contents: self.contents.clone(), ..Input::new(location) }
    }

    pub fn links(&self, location: &str) -> Result<LinkSet> {
        LinkSet::read_from(&self.file(location))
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

pub(super) fn syntax(text: &str) -> Result<Syntax, &'static str> {
    Syntax::from_extension(text.trim_start_matches('.'))
        .ok_or("expected ttl, nt, nq, trig, rdf, jsonld, obo, csv, xlsx or index")
}

pub(super) fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once(">=").or_else(|| text.split_once('=')).ok_or("expected two parts with = between them")?;
    Ok((name.trim().trim_end_matches(':').to_owned(), value.trim().to_owned()))
}

/// The header for the credentials in `SAMEAS_<WHAT>_TOKEN`, or in `SAMEAS_<WHAT>_USER` and `SAMEAS_<WHAT>_PASSWORD`.
pub fn authorization(what: &str) -> Option<Secret> {
    let variable = |name: &str| secret(&format!("SAMEAS_{}_{name}", what.to_uppercase()));
    let password = variable("PASSWORD").map(|password| password.0).unwrap_or_default();
    let basic = || Some(Secret::basic(&variable("USER")?.0, &password));
    variable("TOKEN").map(|token| Secret(format!("Bearer {}", token.0))).or_else(basic)
}

pub fn secret(variable: &str) -> Option<Secret> {
    std::env::var(variable).ok().map(|value| Secret(value.trim().to_owned())).filter(|secret| !secret.0.is_empty())
}

pub(super) fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a number from 0 to 1")
}
