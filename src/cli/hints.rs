//! The flags by which users say what they know.

use clap::Args;
use sameas::{Comparison, Hints, Key, LinkSet, Result, Synonyms};

use super::reading::{Reading, assignment};

#[derive(Args, Debug, Clone, Default)]
#[command(next_help_heading = "Hints")]
pub struct HintFlags {
    /// Equal values make a link, and different ones forbid it. Join parts with +. @id is the end of the IRI, and @id(PATTERN) a piece of it
    #[arg(long, value_name = "P=Q")]
    key: Vec<Key>,
    /// These fields say the same. Add "as name", date, point, number, identifier or text, or "within 0.5" or "within 2%"
    #[arg(long, value_name = "P=Q")]
    compare: Vec<Comparison>,
    /// These fields do not say the same
    #[arg(long, value_name = "P=Q", value_parser = assignment)]
    never_compare: Vec<(String, String)>,
    /// The field that holds the source's names
    #[arg(long, value_name = "P")]
    source_name: Option<String>,
    /// The field that holds the target's names
    #[arg(long, value_name = "Q")]
    target_name: Option<String>,
    /// Words or phrases that mean the same: a table with a set in each row, or SKOS
    #[arg(long, value_name = "FILE")]
    synonyms: Vec<String>,
    /// A third graph, or mappings to one. Its synonyms and its links to both sides are evidence
    #[arg(long, value_name = "FILE")]
    background: Vec<String>,
}

impl HintFlags {
    pub fn read(&self, reading: &Reading) -> Result<Hints> {
        let mut synonyms = Synonyms::default();
        self.synonyms
            .iter()
            .try_for_each(|file| Synonyms::read_from(&reading.file(file)).map(|more| synonyms.extend(more)))?;
        let background = |location: &String| {
            let is_frame = matches!(reading.contents.get(location), Some(sameas::Content::Frame(_)));
            if is_frame || LinkSet::is_in(location) {
                return Ok(reading.links(location)?.to_graph());
            }
            let input =
                sameas::Input { authorization: super::reading::authorization("background"), ..reading.file(location) };
            Ok(input.load()?.graph)
        };
        let hints = Hints {
            keys: self.key.clone(),
            comparisons: self.compare.clone(),
            never_compared: self.never_compare.clone(),
            names: [self.source_name.clone(), self.target_name.clone()],
            synonyms,
            background: self.background.iter().map(background).collect::<Result<_>>()?,
        };
        Ok(hints.expanded(|name| reading.expand(name)))
    }

    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.synonyms.iter().chain(&self.background)
    }
}
