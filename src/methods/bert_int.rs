//! BERT-INT (Tang et al. 2020): no message passes between entities. Two are compared by their names, by all their
//! neighbours' names against each other, and by all their attributes' values against each other. Each of those matrices
//! is pooled by rows and by columns through Gaussian kernels, and a perceptron scores the result. Seeds train it all.
//!
//! Departures: the language model is frozen, and only the layer on top of it is trained, by cross-entropy. Values are read
//! as token vectors where the model has them. Relations do not mask the neighbours. CSLS reranks the nearest names.

use candle_core::{Tensor, Var};
use fastrand::Rng;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::problem::mutual_best;
use super::{Problem, Ranked};
use crate::records::{LEFT, Pair, RIGHT, Role, SIDES, Side, View};
use crate::store::Rows;
use crate::training::{self, Perceptron, Result, Schedule, identity, matrix, numbers, tensor, unit};
use crate::vectors::{Vectors, dot};
use crate::{Error, Remedy};

const CANDIDATES: usize = 50;
const MAX_NEIGHBOURS: usize = 20;
const MAX_VALUES: usize = 20;
const MAX_VALUE_CHARACTERS: usize = 200;
const KERNELS: usize = 11;
const KERNEL_WIDTH: f32 = 0.1;
/// The names' score, and the kernels of two views in two directions.
const FEATURES: usize = 1 + 4 * KERNELS;
const HIDDEN: usize = 11;
const NAMES: Schedule = Schedule { steps: 60, rate: 3e-4 };
const TEMPERATURE: f64 = 0.05;
const INTERACTIONS: Schedule = Schedule { steps: 500, rate: 5e-3 };
const MARGIN: f64 = 0.3;
const BATCH: usize = 512;

/// A set of vectors for each entity.
struct Sets {
    members: Rows<u32>,
    vectors: Vectors,
}

/// Trains a layer under which each seed's ends are nearer to each other than to the other seeds'.
fn tuned_names(problem: &Problem<'_>, names: [Vectors; 2]) -> Result<[Vectors; 2]> {
    let (layer, random): (Var, _) = (identity(names[LEFT].width)?, &mut Rng::with_seed(0));
    let apply = |rows: Vectors| unit(&tensor(rows)?.matmul(&layer)?);
    NAMES.or_none(problem.is_trained).train(vec![layer.clone()], problem.progress, |_| {
        let seeds = random.choose_multiple(problem.seeds.iter(), BATCH);
        let [left, right] = SIDES.map(|side| apply(names[side].select(seeds.iter().map(|seed| seed[side]))));
        candle_nn::loss::cross_entropy(&(left?.matmul(&right?.t()?)? / TEMPERATURE)?, &numbers(0..seeds.len() as u32)?)
    })?;
    let [left, right] = names.map(|names| training::vectors(&apply(names)?));
    Ok([left?, right?])
}

fn neighbours(side: &Side, vectors: Vectors) -> Sets {
    let all = side.neighbours();
    let members = Rows::build(all.len(), |node, row| {
        row.extend(&all[node]);
        row.sort_by_key(|&other| all[other].len());
        row.truncate(MAX_NEIGHBOURS);
    });
    Sets { members, vectors }
}

fn values(problem: &Problem<'_>, side: &Side) -> crate::Result<Sets> {
    let (mut members, mut rows, mut texts) = (Rows::default(), FxHashMap::default(), Vec::new());
    for facts in side.facts.iter() {
        let is_value = |path: u32| side.paths[path as usize].view == View::Value && side.role(path) <= Role::Key;
        members.push(facts.iter().filter(|fact| is_value(fact.path)).take(MAX_VALUES).map(|fact| {
            *rows.entry(fact.value).or_insert_with(|| {
                texts.push(side.written(fact).chars().take(MAX_VALUE_CHARACTERS).collect());
                texts.len() as u32 - 1
            })
        }));
    }
    let mut vectors = match problem.embedder.filter(|_| !texts.is_empty()) {
        Some(model) if model.has_token_vectors() => model.embed_tokens(&texts)?,
        Some(model) => model.embed(&texts)?,
        None => Vectors::default(),
    };
    vectors.normalise_rows();
    Ok(Sets { members, vectors })
}

/// The dual aggregation: how the best match of each row, and of each column, falls into the kernels.
fn pooled(view: &[Sets; 2], pair: Pair) -> [[f32; KERNELS]; 2] {
    let members = SIDES.map(|side| &view[side].members[pair[side]]);
    let mut best = members.map(|members| vec![f32::MIN; members.len()]);
    for (row, &left) in members[LEFT].iter().enumerate() {
        for (column, &right) in members[RIGHT].iter().enumerate() {
            let cosine = dot(view[LEFT].vectors.row(left), view[RIGHT].vectors.row(right));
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
    if problem.is_trained && problem.seeds.is_empty() {
        return Err(Error::Usage("this method is trained on links that are known".into()).avoided_by(Remedy::GiveSeeds));
    }
    let (sides, Some(names)) = (&problem.description.sides, problem.text_vectors()?) else { return Ok(Vec::new()) };
    let [left, right] = tuned_names(problem, names)?;
    let mut scored = problem.nearest_pairs([&left, &right], CANDIDATES);
    if scored.is_empty() {
        return Ok(Vec::new());
    }
    let views = [
        [neighbours(&sides[LEFT], left), neighbours(&sides[RIGHT], right)],
        [values(problem, &sides[LEFT])?, values(problem, &sides[RIGHT])?],
    ];
    problem.progress.begin("compare", None);
    let features = |&(pair, names): &(Pair, f32)| {
        [names].into_iter().chain(views.iter().flat_map(move |view| pooled(view, pair)).flatten())
    };
    let scores = scores(problem, &scored, scored.par_iter().flat_map_iter(features).collect())?;
    scored.iter_mut().zip(scores).for_each(|(scored, score)| scored.1 = score);
    Ok(mutual_best(problem.description, &scored))
}
