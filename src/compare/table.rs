//! The candidate pairs, and their columns.

use rayon::prelude::*;

use super::{Column, Signal};
use crate::describe::{Description, LEFT, Pair};
use crate::store::Rows;

struct Block {
    signal: Box<dyn Signal>,
    columns: Vec<Column>,
    /// The columns that the user does without. They stay 0.
    unused: Vec<usize>,
    /// Pair after pair, one row per left node. Empty until the signal has been scored.
    values: Rows<f32>,
}

/// A pair's number is its place in [`Table::pairs`].
#[derive(Default)]
pub(crate) struct Table {
    /// For each left node, its sorted right nodes.
    rights: Rows<u32>,
    pub pairs: Vec<Pair>,
    blocks: Vec<Block>,
}

impl Table {
    /// Adds a signal, in place of an earlier one of its name. [`Table::rescore`] must follow.
    pub fn install(&mut self, signal: Box<dyn Signal>, is_used: impl Fn(&str) -> bool) {
        let columns = signal.columns();
        let unused = (0..columns.len()).filter(|&at| !is_used(columns[at].signal)).collect();
        let Some(name) = columns.first().map(|column| column.signal) else { return };
        let block = Block { signal, columns, unused, values: Rows::default() };
        match self.blocks.iter_mut().find(|earlier| earlier.columns[0].signal == name) {
            Some(earlier) => *earlier = block,
            None => self.blocks.push(block),
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.blocks.retain(|block| block.columns[0].signal != name);
    }

    /// Makes `pairs` the candidates. Scores only the pairs and signals that are new. Gives the earlier candidates.
    pub fn rescore(&mut self, description: &Description, pairs: &[Pair]) -> Vec<Pair> {
        let lefts = description.sides[LEFT].len();
        let mut rights = Rows::group(lefts, pairs.iter().map(|&[left, right]| (left, right)));
        rights.shorten(|row| {
            row.sort_unstable();
            let mut kept = 0;
            for at in 0..row.len() {
                row[kept] = row[at];
                kept += usize::from(kept == 0 || row[kept - 1] != row[at]);
            }
            kept
        });
        self.blocks.par_iter_mut().with_max_len(1).for_each(|block| {
            let width = block.columns.len();
            let is_scored = block.values.len() == lefts;
            let scratch = || (block.signal.scorer(description), Vec::new(), Vec::new(), Vec::new());
            block.values = Rows::build_with(lefts, scratch, |(scorer, missing, places, scores), left, row| {
                row.resize(rights[left].len() * width, 0.0);
                let known = if is_scored { &self.rights[left] } else { &[] };
                missing.clear();
                places.clear();
                let mut old = 0;
                for (place, &right) in rights[left].iter().enumerate() {
                    old += known[old..].iter().take_while(|&&other| other < right).count();
                    if known.get(old) == Some(&right) {
                        row[place * width..][..width].copy_from_slice(&block.values[left][old * width..][..width]);
                    } else {
                        missing.push(right);
                        places.push(place);
                    }
                }
                if !missing.is_empty() {
                    scores.clear();
                    scores.resize(missing.len() * width, 0.0);
                    scorer(left, missing, scores);
                    block.unused.iter().for_each(|&column| {
                        scores.iter_mut().skip(column).step_by(width).for_each(|score| *score = 0.0)
                    });
                    places
                        .iter()
                        .zip(scores.chunks(width))
                        .for_each(|(place, scores)| row[place * width..][..width].copy_from_slice(scores));
                }
            });
        });
        self.rights = rights;
        std::mem::replace(&mut self.pairs, self.rights.entries().map(|(left, right)| [left, right]).collect())
    }

    pub fn find(&self, [left, right]: Pair) -> Option<usize> {
        self.rights[left].binary_search(&right).ok().map(|place| self.rights.span(left).start + place)
    }

    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.blocks.iter().flat_map(|block| &block.columns)
    }

    /// A pair's columns, signal by signal.
    pub fn row(&self, index: usize) -> impl Iterator<Item = &[f32]> {
        self.blocks.iter().map(move |block| &block.values.items()[index * block.columns.len()..][..block.columns.len()])
    }

    pub fn signals(&self) -> impl Iterator<Item = (&dyn Signal, &[Column])> {
        self.blocks.iter().map(|block| (&*block.signal, &block.columns[..]))
    }
}
