//! BERT-INT (Tang et al. 2020): no message passes between entities. Two are compared by their names, by all their
//! neighbours' names against each other, and by all their attributes' values against each other. Each of those matrices
//! is pooled by rows and by columns through Gaussian kernels, and a perceptron scores the result. Seeds train it all.
//!
//! Departures: the language model is frozen, and only the layer on top of it is trained, by cross-entropy. Values are read
//! as token vectors where the model has them. Relations do not mask the neighbours. CSLS reranks the nearest names.

use candle_core::Tensor;
use fastrand::Rng;
use rayon::prelude::*;

use super::problem::mutual_best;
use super::surroundings::Surroundings;
use super::{Problem, Ranked};
use crate::records::{LEFT, Pair, RIGHT, SIDES};
use crate::training::{self, Perceptron, Result, Schedule, identity, matrix, numbers, tensor, unit};
use crate::vectors::{Vectors, dot};

const CANDIDATES: usize = 50;
const MAX_NEIGHBOURS: usize = 20;
const MAX_VALUES: usize = 20;
const KERNELS: usize = 11;
const KERNEL_WIDTH: f32 = 0.1;
/// The names' score, and the kernels of two views in two directions.
const FEATURES: usize = 1 + 4 * KERNELS;
const HIDDEN: usize = 11;
const NAMES: Schedule = Schedule { steps: 60, rate: 3e-4 };
const INTERACTIONS: Schedule = Schedule { steps: 500, rate: 5e-3 };
const MARGIN: f64 = 0.3;
const BATCH: usize = 512;

/// Each entity's neighbours or values, and their vectors.
type View = (Surroundings, Vectors);

/// Trains a layer on top of the names' vectors.
fn tuned_names(problem: &Problem<'_>, names: [Vectors; 2]) -> Result<[Vectors; 2]> {
    let layer = identity(names[LEFT].width)?;
    let apply = |rows: Vectors| tensor(rows)?.matmul(&layer);
    problem.train_on_seeds(NAMES, BATCH, vec![layer.clone()], |_, side, nodes| {
        apply(names[side].select(nodes.iter().copied()))
    })?;
    let [left, right] = names.map(|names| training::vectors(&unit(&apply(names)?)?));
    Ok([left?, right?])
}

/// The dual aggregation: how the best match of each row, and of each column, falls into the kernels.
fn pooled(view: &[View; 2], pair: Pair) -> [[f32; KERNELS]; 2] {
    let members = SIDES.map(|side| &view[side].0.members[pair[side]]);
    let mut best = members.map(|members| vec![f32::MIN; members.len()]);
    for (row, &left) in members[LEFT].iter().enumerate() {
        for (column, &right) in members[RIGHT].iter().enumerate() {
            let cosine = dot(view[LEFT].1.row(left.row), view[RIGHT].1.row(right.row));
            (best[LEFT][row], best[RIGHT][column]) = (best[LEFT][row].max(cosine), best[RIGHT][column].max(cosine));
        }
    }
    best.map(|best| {
        std::array::from_fn(|kernel| {
            let centre = kernel as f32 / (KERNELS - 1) as f32;
            let response = |cosine: &f32| (-0.5 * ((cosine - centre) / KERNEL_WIDTH).powi(2)).exp();
            best.iter().map(response).sum::<f32>() / best.len().max(1) as f32
        })
    })
}

/// The perceptron corrects the names' score, so that is all there is without training.
fn scores(problem: &Problem<'_>, scored: &[(Pair, f32)], features: Vec<f32>) -> Result<Vec<f32>> {
    let (features, random) = (matrix(features, FEATURES)?, &mut Rng::with_seed(0));
    let network = Perceptron::new(FEATURES, HIDDEN, random)?;
    let score = |rows: &Tensor| rows.narrow(1, 0, 1)? + network.apply(rows)?;
    let mut contests: Vec<[u32; 2]> = Vec::new();
    for seed in &problem.seeds {
        let Ok(link) = scored.binary_search_by_key(seed, |scored| scored.0) else { continue };
        let first = scored.partition_point(|scored| scored.0[LEFT] < seed[LEFT]);
        let rivals = (first..scored.len()).take_while(|&at| scored[at].0[LEFT] == seed[LEFT]);
        let rivals = rivals.filter(|&at| problem.seeds.binary_search(&scored[at].0).is_err());
        contests.extend(rivals.map(|rival| [link as u32, rival as u32]));
    }
    INTERACTIONS.or_none(problem.is_trained && !contests.is_empty()).train(
        network.weights(),
        problem.progress,
        |_| {
            let drawn = Vec::from_iter((0..BATCH).filter_map(|_| random.choice(&contests)));
            let [links, rivals] =
                [0, 1].map(|at| score(&features.index_select(&numbers(drawn.iter().map(|pair| pair[at]))?, 0)?));
            ((rivals? - links?)? + MARGIN)?.relu()?.mean_all()
        },
    )?;
    score(&features)?.flatten_all()?.to_vec1()
}

pub(super) fn align(problem: &Problem<'_>) -> crate::Result<Vec<Ranked>> {
    let (sides, Some(names)) = (&problem.description.sides, problem.text_vectors()?) else { return Ok(Vec::new()) };
    let [left, right] = tuned_names(problem, names)?;
    let mut scored = problem.nearest_pairs([&left, &right], CANDIDATES);
    if scored.is_empty() {
        return Ok(Vec::new());
    }
    let [left_values, right_values] =
        sides.each_ref().map(|side| Surroundings::values(problem, side, MAX_VALUES, left.width));
    let neighbours = |side: usize, vectors| (Surroundings::neighbours(&sides[side], MAX_NEIGHBOURS), vectors);
    let views = [[neighbours(LEFT, left), neighbours(RIGHT, right)], [left_values?, right_values?]];
    problem.progress.begin("compare", None);
    let features = |&(pair, names): &(Pair, f32)| {
        [names].into_iter().chain(views.iter().flat_map(move |view| pooled(view, pair)).flatten())
    };
    let scores = scores(problem, &scored, scored.par_iter().flat_map_iter(features).collect())?;
    scored.iter_mut().zip(scores).for_each(|(scored, score)| scored.1 = score);
    Ok(mutual_best(problem.description, &scored))
}
