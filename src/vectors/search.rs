//! Nearest neighbours of dense vectors.
//!
//! Few targets are all compared. Many are sorted into cells by k-means, and a query reads only its nearest cells (an
//! inverted file). Those are found by this same search, so the time grows with n log n.

use rayon::prelude::*;

use super::quantised::{Bytes, Quantised};
use super::{Vectors, add_scaled, dot, normalise};
use crate::best::{by_score, keep_best, push_best};
use crate::store::Rows;

/// The mean number of targets in a cell. None has more than twice as many.
const CELL: usize = 512;
/// A query reads this many cells.
const PROBES: usize = 16;
/// Sorting a target into a cell needs no such care.
const PROBES_TO_SORT: usize = 4;
const K_MEANS_ITERATIONS: usize = 2;
const QUERIES_PER_TASK: usize = 2048;
const QUERIES_PER_PRODUCT: usize = 128;
/// This many more than the wanted number are found in 8 bits, and then ranked exactly.
const SPARE: usize = 4;
const LANES: usize = 16;

/// A target's row and its dot product with a query.
type Found = (u32, f32);
type Filter<'a> = &'a (dyn Fn(u32, u32) -> bool + Sync);

impl Vectors {
    /// For each of these vectors, the `count` of `targets` with the largest dot products that `admits` allows, best first.
    ///
    /// Among more than 16,384 targets, some can be missed.
    pub fn nearest(&self, targets: &Self, count: usize, admits: impl Fn(u32, u32) -> bool + Sync) -> Vec<Vec<Found>> {
        search(self, targets, count, PROBES, &admits)
    }
}

fn search(queries: &Vectors, targets: &Vectors, count: usize, probes: usize, admits: Filter<'_>) -> Vec<Vec<Found>> {
    let mut order = Vec::from_iter(0..queries.len() as u32);
    // Cells pay only where a query can leave half of them unread.
    let (cells, probed) = if targets.len() <= 2 * probes * CELL {
        (Vec::from_iter(0..targets.len() as u32).chunks(CELL).map(<[u32]>::to_vec).collect(), None)
    } else {
        let (cells, centroids) = k_means(targets);
        let probed = search(queries, &centroids, probes, PROBES, &|_, _| true);
        // Queries that read the same cells share a task.
        order.par_sort_by_key(|&query| probed[query as usize].first().map(|cell| cell.0));
        (cells, Some(probed))
    };
    let quantise = |rows: &Vec<u32>| Quantised::new(&targets.select(rows.iter().copied()).values, targets.width);
    let quantised: Vec<Quantised> = cells.par_iter().map(quantise).collect();

    let run = |task: &[u32]| {
        let reads = (0..).zip(task).flat_map(|(place, &query)| {
            let chosen = probed.as_ref().map(|probed| &probed[query as usize]);
            (0..chosen.map_or(cells.len(), Vec::len)).map(move |at| (chosen.map_or(at as u32, |all| all[at].0), place))
        });
        let readers: Rows<u32> = Rows::group(cells.len(), reads);
        let mut shortlists = vec![Shortlist { wanted: count + SPARE, floor: f32::MIN, found: Vec::new() }; task.len()];
        let all_inputs = Bytes::of(&queries.select(task.iter().copied()).values, queries.width);
        let (mut inputs, mut products, mut sums) = (Bytes::default(), Vec::new(), Vec::new());
        for ((rows, cell), readers) in cells.iter().zip(&quantised).zip(readers.iter()) {
            for places in readers.chunks(QUERIES_PER_PRODUCT) {
                inputs.select(&all_inputs, places);
                cell.multiply(&inputs, &mut products, &mut sums);
                for (&place, scores) in places.iter().zip(products.chunks(rows.len())) {
                    shortlists[place as usize].offer(rows, scores, |target| admits(task[place as usize], target));
                }
            }
        }
        let ranked = task.iter().zip(shortlists);
        Vec::from_iter(ranked.map(|(&query, shortlist)| (query, shortlist.ranked(queries.row(query), targets, count))))
    };
    let per_task = QUERIES_PER_TASK.min(order.len().div_ceil(4 * rayon::current_num_threads())).max(1);
    let mut found: Vec<_> = order.par_chunks(per_task).flat_map_iter(run).collect();
    found.par_sort_unstable_by_key(|entry| entry.0);
    found.into_iter().map(|entry| entry.1).collect()
}

/// The best targets of one query so far.
#[derive(Clone)]
struct Shortlist {
    wanted: usize,
    floor: f32,
    found: Vec<Found>,
}

impl Shortlist {
    fn offer(&mut self, rows: &[u32], scores: &[f32], admits: impl Fn(u32) -> bool) {
        let (chunks, rest) = scores.as_chunks::<LANES>();
        for (first, chunk) in (0..).step_by(LANES).zip(chunks) {
            // Most chunks hold nothing, which SIMD sees at once.
            if chunk.iter().fold(false, |any, &score| any | (score > self.floor)) {
                self.offer_each(&rows[first..], chunk, &admits);
            }
        }
        self.offer_each(&rows[scores.len() - rest.len()..], rest, &admits);
    }

    fn offer_each(&mut self, rows: &[u32], scores: &[f32], admits: impl Fn(u32) -> bool) {
        for (&row, &score) in rows.iter().zip(scores) {
            if score > self.floor && admits(row) {
                self.floor = push_best(&mut self.found, (row, score), self.wanted).unwrap_or(self.floor);
            }
        }
    }

    fn ranked(mut self, query: &[f32], targets: &Vectors, count: usize) -> Vec<Found> {
        keep_best(&mut self.found, self.wanted);
        self.found.iter_mut().for_each(|(row, score)| *score = dot(query, targets.row(*row)));
        self.found.sort_unstable_by(by_score);
        self.found.iter().take(count).copied().collect()
    }
}

/// The rows of each cell, and the cells' mean directions.
fn k_means(targets: &Vectors) -> (Vec<Vec<u32>>, Vectors) {
    let mut centroids = targets.select((0..targets.len() as u32).step_by(CELL));
    let mut cells: Vec<Vec<u32>> = Vec::new();
    for _ in 0..K_MEANS_ITERATIONS {
        let nearest = search(targets, &centroids, 1, PROBES_TO_SORT, &|_, _| true);
        let members = (0..).zip(&nearest).map(|(row, best)| (best.first().map_or(0, |cell| cell.0), row));
        let members: Rows<u32> = Rows::group(centroids.len(), members);
        // Equal vectors would all fall into one cell.
        cells = members.iter().flat_map(|rows| rows.chunks(2 * CELL)).map(<[u32]>::to_vec).collect();
        centroids = Vectors::zeros(cells.len(), targets.width);
        centroids.par_rows_mut().for_each(|(cell, centroid)| {
            cells[cell].iter().for_each(|&row| add_scaled(centroid, targets.row(row), 1.0));
            normalise(centroid);
        });
    }
    (cells, centroids)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_vectors(random: &mut fastrand::Rng, count: usize, width: usize) -> Vectors {
        Vectors { width, values: (0..count * width).map(|_| random.f32() - 0.5).collect() }
    }

    #[test]
    fn among_few_targets_the_search_equals_brute_force() {
        let random = &mut fastrand::Rng::with_seed(1);
        let (queries, targets) = (random_vectors(random, 300, 20), random_vectors(random, 1100, 20));
        for (query, found) in (0..).zip(queries.nearest(&targets, 4, |_, target| target % 5 != 0)) {
            let mut all: Vec<_> = (0..1100)
                .filter(|target| target % 5 != 0)
                .map(|target| (target, dot(queries.row(query), targets.row(target))))
                .collect();
            all.sort_unstable_by(by_score);
            assert_eq!(found.len(), 4);
            assert!(found.iter().zip(all).all(|(found, best)| (found.1 - best.1).abs() < 1e-5));
        }
    }

    #[test]
    fn among_many_targets_noisy_copies_find_their_originals() {
        let random = &mut fastrand::Rng::with_seed(2);
        let mut targets = random_vectors(random, 100_000, 32);
        targets.normalise_rows();
        let mut queries = targets.select((0..1000).map(|row| row * 97));
        add_scaled(&mut queries.values, &random_vectors(random, 1000, 32).values, 0.25);
        let found = queries.nearest(&targets, 1, |_, _| true);
        let right = (0..).zip(&found).filter(|(row, found)| found[0].0 == row * 97).count();
        assert!(right >= 980, "{right}");
    }

    #[test]
    fn equal_vectors_do_not_fill_one_cell() {
        let (cells, _) = k_means(&Vectors { width: 4, values: vec![0.5; 4 * 20_000] });
        assert!(cells.iter().all(|cell| cell.len() <= 2 * CELL));
        assert_eq!(cells.iter().map(Vec::len).sum::<usize>(), 20_000);
    }
}
