//! How many look-alikes an entity has. In a crowd, being alike says less.

use super::{Column, Detail, Scorer, Signal};
use crate::describe::{Description, Pair, SIDES};
use crate::store::Rows;

pub(crate) struct Crowding {
    /// For each node, the mean score of its candidates after the best few.
    levels: [Vec<f32>; 2],
}

impl Crowding {
    /// `scores` are those of the text signals alone.
    pub fn new(description: &Description, pairs: &[Pair], scores: &[f32]) -> Self {
        let (skip, take) = (crate::knob("CR_SKIP", 2.0) as usize, crate::knob("CR_TAKE", 3.0) as usize);
        let levels = SIDES.map(|side| {
            let mut ranked = Rows::group(description.sides[side].len(), pairs.iter().map(|pair| pair[side]).zip(scores.iter().copied()));
            ranked.for_each_mut(|row| row.sort_unstable_by(|a, b| b.total_cmp(a)));
            let levels: Vec<Option<f32>> = ranked.iter().map(|row| (row.len() > skip).then(|| row.iter().skip(skip).take(take).sum::<f32>() / take.min(row.len() - skip) as f32)).collect();
            let mean = levels.iter().flatten().sum::<f32>() / levels.iter().flatten().count().max(1) as f32;
            levels.into_iter().map(|level| level.map_or(0.0, |level| (level - mean) / 8.0)).collect()
        });
        Self { levels }
    }
}

impl Signal for Crowding {
    fn columns(&self) -> Vec<Column> {
        vec![Column::new("crowding", "left", 2.0), Column::new("crowding", "right", 2.0)]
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
