//! One pair of graphs with its reference, as it lies in a folder.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::evaluate::{Evaluation, EvaluationOptions, Judge, evaluate, read_scope};
use crate::{Error, Link, LinkSet, Result};

/// The files of one pair.
#[derive(Debug, Clone)]
pub struct Task {
    /// That of its folder.
    pub name: String,
    folder: PathBuf,
}

/// What `pair.json` says. It may hold anything else too.
#[derive(Deserialize)]
struct About {
    scoring: Option<Scoring>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Scoring {
    Complete,
    Scoped,
    Partial,
}

/// The entries of a folder that are not hidden, sorted.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let mut paths = Vec::from_iter(entries.map_err(Error::io(folder.display()))?.iter().map(std::fs::DirEntry::path));
    paths.retain(|path| !name_of(path).starts_with('.'));
    paths.sort();
    Ok(paths)
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The files in a folder that are called `stem` and any extension, in any letter case.
fn files_called(folder: &Path, stem: &str) -> Result<Vec<String>> {
    let start = format!("{}.", stem.to_lowercase());
    let is_called = |path: &PathBuf| name_of(path).to_lowercase().starts_with(&start);
    Ok(entries(folder)?.into_iter().filter(is_called).map(|path| path.display().to_string()).collect())
}

impl Task {
    /// The `folder` itself if it has a source, and else each folder in it that has one.
    ///
    /// # Errors
    /// If there is none.
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let is_pair = |folder: &PathBuf| files_called(folder, "source").is_ok_and(|files| !files.is_empty());
        let own = folder.canonicalize().map_err(Error::io(folder.display()))?;
        if is_pair(&own) {
            return Ok(vec![Self { name: name_of(&own), folder: folder.into() }]);
        }
        let tasks = Vec::from_iter(
            entries(folder)?.into_iter().filter(is_pair).map(|folder| Self { name: name_of(&folder), folder }),
        );
        if tasks.is_empty() {
            let layout = "Each pair needs a folder with source.*, target.* and reference.*";
            return Err(Error::Input(format!("{}: there is no pair in it. {layout}", folder.display())));
        }
        Ok(tasks)
    }

    /// Where several files have that name, they are taken to be one thing in several formats.
    fn file(&self, stem: &str) -> Result<Option<String>> {
        Ok(files_called(&self.folder, stem)?.pop())
    }

    fn needed(&self, stem: &str) -> Result<String> {
        self.file(stem)?.ok_or_else(|| Error::Input(format!("{}: there is no {stem}.* in it", self.folder.display())))
    }

    fn links(&self, stem: &str) -> Result<LinkSet> {
        Ok(self.file(stem)?.as_deref().map(LinkSet::read).transpose()?.unwrap_or_default())
    }

    /// The files of the source, the target and the reference.
    ///
    /// # Errors
    /// If one is missing.
    pub fn files(&self) -> Result<[String; 3]> {
        Ok([self.needed("source")?, self.needed("target")?, self.needed("reference")?])
    }

    /// The links that a method is given: the pair's own seeds, or else this `share` of the reference, drawn by the number `draw`.
    ///
    /// # Errors
    /// If they cannot be read.
    pub fn seeds(&self, share: f64, draw: u64) -> Result<Vec<Link>> {
        let own = self.links("seeds")?.links;
        if !own.is_empty() || share == 0.0 {
            return Ok(own);
        }
        let mut links = LinkSet::read(&self.needed("reference")?)?.links;
        links.retain(|link| link.source != link.target);
        links.sort_by_cached_key(|link| Sha256::digest(format!("{draw} {} {}", link.source, link.target)).to_vec());
        links.truncate((share * links.len() as f64).round() as usize);
        Ok(links)
    }

    /// The file in which another `system` has its links for this pair: `PAIR.*` in its `folder`, or `SYSTEM-PAIR.*`.
    ///
    /// # Errors
    /// If there is none.
    pub fn links_of(&self, system: &str, folder: &Path) -> Result<String> {
        let files = [files_called(folder, &format!("{system}-{}", self.name))?, files_called(folder, &self.name)?];
        files
            .concat()
            .pop()
            .ok_or_else(|| Error::Input(format!("{}: there is no {}.* in it", folder.display(), self.name)))
    }

    /// Holds `links` against the reference. `judge` serves where the pair does not say which links to judge.
    ///
    /// # Errors
    /// If a file of the pair cannot be read.
    pub fn score(
        &self,
        links: &LinkSet,
        candidates: Option<&[Link]>,
        seeds: &[Link],
        judge: Judge,
    ) -> Result<Evaluation> {
        let about = |file: String| {
            serde_json::from_str::<About>(&crate::read_text(&file)?)
                .map_err(|error| Error::Input(format!("{file}: {error}")))
        };
        let scoring = self.file("pair")?.map(about).transpose()?.and_then(|about| about.scoring);
        let scope = match scoring {
            Some(Scoring::Scoped) => Some(self.needed("scope")?),
            Some(_) => None,
            None => self.file("scope")?,
        };
        let judge = match scoring {
            Some(Scoring::Partial) => Judge::Either,
            None if scope.is_none() => judge,
            _ => Judge::All,
        };
        let (scope, known) = (scope.as_deref().map(read_scope).transpose()?, self.links("known")?.links);
        let options = EvaluationOptions {
            judge,
            seeds,
            candidates,
            scope: scope.as_deref(),
            known: &known,
            ..EvaluationOptions::default()
        };
        evaluate(links, &LinkSet::read(&self.needed("reference")?)?, options)
    }
}
