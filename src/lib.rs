#![doc = include_str!("../docs/library.md")]

pub mod apply;
mod clusters;
mod compare;
mod decide;
mod describe;
mod embed;
mod error;
pub mod evaluate;
mod explain;
mod http;
mod learn;
mod links;
mod load;
mod methods;
mod output;
mod pipeline;
mod progress;
mod propose;
mod review;
mod store;
#[cfg(test)]
mod testing;

pub use decide::Cardinality;
pub use describe::Selection;
pub use embed::{EmbeddingModel, Precision, SentenceEncoder};
pub use error::{Error, Result};
pub use explain::{Card, CardRow, CardValue, Entity, Evidence, Explanation, Rival};
pub use links::{Difference, Link, LinkFormat, LinkSet, LinkWriter, Origin, Provenance};
pub use load::{Input, Loaded, Secret, Skipped, Syntax, read_text};
pub use methods::Method;
pub use output::Staged;
pub use pipeline::{
    ClassPair, Linking, PropertyPair, SIGNALS, Settings, SideSummary, Summary, dedupe, link, link_with_progress,
};
pub use progress::{Progress, Silent};
pub use review::{Consultation, LanguageModel, Question, Reply, Review, ReviewServer, Verdict};
pub use store::Graph;
pub use store::sparql::{Prefixes, Query, expand_iri};
pub use {oxigraph, oxrdf};

fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}
