//! How many look-alikes an entity has. In a crowd, being alike says less.

use super::{Column, Detail, Scorer, Signal};
use crate::describe::{Description, Pair, SIDES};
use crate::store::Rows;

/// The best candidates may be true partners. The next few are the crowd.
const SKIPPED: usize = 2;
const AVERAGED: usize = 3;
/// Brings log-odds to the range of the other columns.
const SCALE: f32 = 8.0;

pub(crate) struct Crowding {
    /// For each node, the mean score of its candidates after the best few.
    levels: [Vec<f32>; 2],
}

impl Crowding {
    pub const NAME: &str = "crowding";

    /// `scores` are those of the text signals alone.
    pub fn new(description: &Description, pairs: &[Pair], scores: &[f32]) -> Self {
        let levels = SIDES.map(|side| {
            let mut ranked = Rows::group(
                description.sides[side].len(),
                pairs.iter().map(|pair| pair[side]).zip(scores.iter().copied()),
            );
            ranked.for_each_mut(|row| row.sort_unstable_by(|a, b| b.total_cmp(a)));
            let levels: Vec<Option<f32>> = ranked
                .iter()
                .map(|row| {
                    (row.len() > SKIPPED).then(|| {
                        row.iter().skip(SKIPPED).take(AVERAGED).sum::<f32>() / AVERAGED.min(row.len() - SKIPPED) as f32
                    })
                })
                .collect();
            let mean = levels.iter().flatten().sum::<f32>() / levels.iter().flatten().count().max(1) as f32;
            levels.into_iter().map(|level| level.map_or(0.0, |level| (level - mean) / SCALE)).collect()
        });
        Self { levels }
    }
}

impl Signal for Crowding {
    fn columns(&self) -> Vec<Column> {
        vec![Column::new(Self::NAME, "left", 2.0), Column::new(Self::NAME, "right", 2.0)]
    }

    fn scorer<'a>(&'a self, _: &'a Description) -> Scorer<'a> {
        Box::new(move |left, rights, scores| {
            for (&right, scores) in rights.iter().zip(scores.as_chunks_mut::<2>().0) {
                *scores = [-self.levels[0][left as usize], -self.levels[1][right as usize]];
            }
        })
    }

    fn details(&self, _: &Description, _: Pair, _: usize) -> Vec<Detail> {
        Vec::new()
    }
}
