#![doc = include_str!("../docs/library.md")]

pub mod apply;
pub mod benchmark;
mod best;
mod coherence;
mod compare;
mod embed;
mod error;
pub mod evaluate;
mod explain;
mod fusion;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod hints;
mod http;
mod judge;
mod links;
mod load;
mod lookup;
mod matcher;
#[cfg(feature = "melt-server")]
mod melt;
mod methods;
mod output;
mod pair;
pub mod partition;
mod pipeline;
mod progress;
mod publish;
mod recommend;
#[cfg(feature = "reconciliation-server")]
mod reconcile;
mod records;
mod resolve;
mod review;
mod search;
mod secret;
#[cfg(any(feature = "melt-server", feature = "reconciliation-server", feature = "review-server"))]
mod serving;
mod sheet;
mod signal;
mod statistics;
mod store;
#[cfg(test)]
mod testing;
#[cfg(feature = "training")]
mod training;
mod upkeep;
mod value;
mod vectors;

pub use embed::EmbeddingModel;
#[cfg(feature = "encoder")]
pub use embed::{Precision, SentenceEncoder};
pub use error::{Error, PropertySetting, Remedy, Result};
pub use explain::{Card, CardRow, CardValue, Entity, Evidence, Explanation, Finding, Rival, Status};
pub use hints::{CompareAs, Comparison, Hints, Key, Synonyms};
pub use links::{
    Audit, Difference, Link, LinkFormat, LinkSet, LinkWriter, MappingSet, Member, Origin, Provenance, Publication,
    Unbound,
};
pub use load::{Content, Input, Loaded, Skipped, Syntax, read_text};
pub use lookup::{Dataset, Index};
#[cfg(feature = "melt-server")]
pub use melt::MeltServer;
pub use methods::Method;
pub use output::Staged;
pub use oxigraph;
pub use oxrdf;
pub use pipeline::{
    ClassPair, ClusterSummary, Clustering, Linking, PropertyPair, SavedMatcher, Settings, SideSummary, Summary,
    cluster, dedupe, link, link_datasets, link_with_progress,
};
pub use progress::{Progress, Silent};
pub use publish::{Patch, Protocol, Store};
#[cfg(feature = "reconciliation-server")]
pub use reconcile::{Access, Reconciler, ReconciliationServer};
pub use records::{EntityKind, PartClass, Selection, UnreadField};
pub use resolve::Cardinality;
#[cfg(feature = "review-server")]
pub use review::ReviewServer;
pub use review::{Consultation, LanguageModel, Question, Reply, Review, Verdict};
pub use secret::Secret;
pub use sheet::{MatchedSheet, Sheet, SheetFormat, SheetOptions, SheetSummary};
pub use signal::SIGNALS;
pub use store::Graph;
pub use store::sparql::{Prefixes, Query, expand_iri};
pub use upkeep::{Change, ChangeKind, Changes, Check, CheckSummary, CheckedLink, LinkStatus, Merge, check};
pub use value::tolerance::Tolerance;

fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

/// 1234567 as 1,234,567.
fn grouped(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}
