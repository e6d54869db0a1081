//! The searches that propose candidate pairs.

use rayon::prelude::*;

use super::scope::Scope;
use super::sparse::Space;
use super::terms;
use crate::records::scripts::distant_scripts;
use crate::records::{Description, Pair};
use crate::signal::{Signal, Signals};

/// A space of terms to search in.
struct Search {
    signal: Signal,
    space: fn(&Description) -> Space,
    /// How many partners each entity proposes.
    offers: usize,
    /// Whether its cosine is part of the text field.
    is_text: bool,
    applies: fn(&Description) -> bool,
}

const SEARCHES: [Search; 6] = [
    Search {
        signal: Signal::Context,
        space: terms::context,
        offers: 4,
        is_text: true,
        applies: Description::has_edges,
    },
    Search {
        signal: Signal::Words,
        space: |graphs| terms::WORDS.space(graphs),
        offers: 6,
        is_text: true,
        applies: |_| true,
    },
    Search {
        signal: Signal::Codes,
        space: |graphs| terms::CODES.space(graphs),
        offers: 2,
        is_text: false,
        applies: |_| true,
    },
    Search {
        signal: Signal::Spelling,
        space: |graphs| terms::SPELLING.space(graphs),
        offers: 4,
        is_text: true,
        applies: |_| true,
    },
    Search {
        signal: Signal::Values,
        space: |graphs| terms::VALUES.space(graphs),
        offers: 3,
        is_text: false,
        applies: |_| true,
    },
    Search {
        signal: Signal::Spelling,
        space: terms::sounds,
        offers: 3,
        is_text: false,
        applies: |graphs| distant_scripts(graphs).is_some(),
    },
];

/// The pairs that share words, spelling, codes, values or context.
pub(crate) struct Proposed {
    /// Sorted. Within one graph, each has its lower node first.
    pub pairs: Vec<Pair>,
    /// Those of them that a search by codes, whole values or sounds found. Sorted.
    pub by_keys: Vec<Pair>,
    /// The spaces in which two entities' texts are compared.
    pub text_spaces: Vec<Space>,
}

/// Runs each search that suits the job.
pub(crate) fn propose(description: &Description, scope: &Scope, signals: Signals) -> Proposed {
    let is_used = |search: &&Search| signals.uses(search.signal) && (search.applies)(description);
    let run = |search: &Search| {
        let space = (search.space)(description);
        let pairs = space.propose(scope, search.offers);
        (search.is_text.then_some(space), pairs)
    };
    let (spaces, pairs): (Vec<_>, Vec<_>) = if scope.is_large() {
        SEARCHES.iter().filter(is_used).map(run).unzip()
    } else {
        SEARCHES.par_iter().with_max_len(1).filter(is_used).map(run).unzip()
    };
    let joined = |lists: Vec<&Vec<Pair>>| {
        let mut pairs = Vec::from_iter(lists.into_iter().map(Vec::as_slice)).concat();
        pairs.iter_mut().filter(|_| description.is_one_graph()).for_each(|pair| pair.sort_unstable());
        pairs.par_sort_unstable();
        pairs.dedup();
        pairs.shrink_to_fit();
        pairs
    };
    let by_keys = joined(pairs.iter().zip(&spaces).filter(|(_, space)| space.is_none()).map(|found| found.0).collect());
    Proposed { pairs: joined(pairs.iter().collect()), by_keys, text_spaces: spaces.into_iter().flatten().collect() }
}
