//! `TransE` (Bordes et al. 2013): head plus relation lies nearer to the tail than to a random entity.

use super::training::{Adam, Objective};
use crate::Progress;
use crate::vectors::{Vectors, add_scaled, dot, normalise};

/// The parameters are the entities' vectors, then the relations'.
struct TransE<'a> {
    /// Head, relation and tail.
    triples: &'a [[u32; 3]],
    entities: u32,
    width: usize,
    margin: f32,
}

impl Objective for TransE<'_> {
    fn loss(&self, parameters: &[f32], step: u64, gradient: &mut [f32]) -> f32 {
        let mut random = fastrand::Rng::with_seed(step);
        let span = |row: u32| row as usize * self.width..(row as usize + 1) * self.width;
        let mut total = 0.0;
        for &[head, relation, tail] in self.triples {
            let (right, other) = ([head, self.entities + relation, tail], random.u32(..self.entities));
            let wrong = if random.bool() { [other, right[1], tail] } else { [head, right[1], other] };
            let errors = [right, wrong].map(|rows| {
                let [head, relation, tail] = rows.map(|row| &parameters[span(row)]);
                head.iter()
                    .zip(relation)
                    .zip(tail)
                    .map(|((head, relation), tail)| head + relation - tail)
                    .collect::<Vec<_>>()
            });
            let loss = self.margin + dot(&errors[0], &errors[0]) - dot(&errors[1], &errors[1]);
            for ((rows, error), sign) in [right, wrong].into_iter().zip(&errors).zip([2.0, -2.0]).filter(|_| loss > 0.0)
            {
                rows.into_iter()
                    .zip([sign, sign, -sign])
                    .for_each(|(row, scale)| add_scaled(&mut gradient[span(row)], error, scale));
            }
            total += loss.max(0.0);
        }
        total
    }
}

/// Trains from the `entities`' first vectors, for this many epochs at this rate, and gives their unit vectors.
pub(crate) fn embed(
    triples: &[[u32; 3]],
    entities: Vectors,
    (epochs, rate): (u64, f32),
    margin: f32,
    progress: &dyn Progress,
) -> Vectors {
    let (count, Vectors { width, values: mut parameters }) = (entities.len(), entities);
    let relations = triples.iter().map(|triple| triple[1] as usize + 1).max().unwrap_or(0);
    parameters.resize((count + relations) * width, 0.0);
    let mut adam = Adam::new(parameters.len(), rate);
    progress.begin("train", Some(epochs));
    for _ in 0..epochs {
        adam.step(&TransE { triples, entities: count as u32, width, margin }, &mut parameters);
        parameters.chunks_mut(width).take(count).for_each(|entity| _ = normalise(entity));
        progress.advance(1);
    }
    parameters.truncate(count * width);
    Vectors { width, values: parameters }
}

#[cfg(test)]
mod tests {
    use super::super::training::{assert_gradient, random_vectors};

    #[test]
    fn the_gradient_is_right() {
        let triples = [[0, 0, 1], [1, 1, 2], [3, 0, 4], [4, 1, 0]];
        assert_gradient(
            &super::TransE { triples: &triples, entities: 5, width: 4, margin: 1.0 },
            &random_vectors(7, 4, 1).values,
        );
    }
}
