//! How alike are the two entities of a pair?
//!
//! A [`Signal`] gives each pair a few numbers, its columns. More is always better for the pair, so evidence against
//! a link is negative, and all weights are positive. The code that computes a column also explains it.

mod agreement;
mod classes;
mod crowding;
mod fields;
pub(crate) mod likeness;
pub(crate) mod meaning;
mod names;
mod neighbours;
mod partners;
pub(crate) mod schema;
pub(crate) mod substring;
mod table;
mod terms;

pub(crate) use agreement::Agreement;
pub(crate) use classes::ClassPairs;
pub(crate) use crowding::Crowding;
pub(crate) use fields::{Field, Fields};
pub(crate) use likeness::Likeness;
pub(crate) use names::Names;
pub(crate) use neighbours::Neighbours;
pub(crate) use partners::Partners;
pub(crate) use table::Table;
pub(crate) use terms::Terms;

use crate::describe::{Description, Fact, LEFT, Pair};
use crate::propose::{Scope, Space};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Column {
    /// The signal's name, as users see it.
    pub signal: &'static str,
    /// Tells the column from the signal's others, in every round.
    pub aspect: String,
    /// Its weight in the log-odds before anything is learnt.
    pub prior: f32,
    /// How much more firmly than the others it is held to that, as one over a variance.
    pub firmness: f32,
}

impl Column {
    fn new(signal: &'static str, aspect: &str, prior: f32) -> Self {
        Self { signal, aspect: aspect.to_owned(), prior, firmness: 0.0 }
    }
}

/// Fills in the columns of one left node's pairs with these right nodes, pair after pair. They start at 0.
pub(crate) type Scorer<'a> = Box<dyn FnMut(u32, &[u32], &mut [f32]) + Send + 'a>;

fn cosine_scorer(space: &Space) -> Scorer<'_> {
    let mut scratch = space.scratch();
    Box::new(move |left, rights, scores| space.score(&mut scratch, LEFT, left, rights.iter().copied().zip(scores)))
}

pub(crate) trait Signal: Send + Sync {
    fn columns(&self) -> Vec<Column>;

    /// Each thread gets its own scorer, which can keep scratch space.
    fn scorer<'a>(&'a self, description: &'a Description) -> Scorer<'a>;

    fn propose(&self, _description: &Description, _scope: &Scope) -> Vec<Pair> {
        Vec::new()
    }

    /// What a pair's value in `column` consists of.
    fn details(&self, description: &Description, pair: Pair, column: usize) -> Vec<Detail>;
}

/// One thing that the two entities share or differ in.
#[derive(Debug, Clone, Default)]
pub(crate) struct Detail {
    /// The property and the value on each side, in the data's own words.
    pub sides: [(String, String); 2],
    /// Its part of the column, relative to the other details.
    pub share: f32,
}

impl Detail {
    fn of_facts(description: &Description, facts: [&Fact; 2], share: f32) -> Self {
        let sides = [0, 1].map(|at| {
            (description.sides[at].path_label(facts[at].path), description.sides[at].written(facts[at]).into_owned())
        });
        Self { sides, share }
    }
}
