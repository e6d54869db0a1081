//! The scorer `gnn`: a graph neural network over authors, works and topics, trained to predict new co-authors.
//!
//! As in NBFNet (Zhu et al. 2021), messages start at the person in question, so another's state describes the paths between
//! the two. Each node shares its message among its edges by attention. No weight belongs to one person, so what is
//! learnt from an earlier year applies to the last.

use std::collections::BTreeSet;

use candle_core::{DType, Device, Tensor, Var};
use fastrand::Rng;

use super::network::{Literature, Network};
use crate::Silent;
use crate::records::LEFT;
use crate::search::Space;
use crate::training::{Perceptron, Result, Schedule, matrix, numbers};

const SCHEDULE: Schedule = Schedule { steps: 100, rate: 1.5e-2 };
const BATCH: usize = 48;
const HEADS: usize = 2;
/// Messages reach co-authors who are this many steps away.
const DEPTH: usize = 3;
const EDGE_FEATURES: usize = 5;
const PERSON_FEATURES: usize = 3;
/// A person's state: what each head brought at each step past the first, and what came by way of topics.
const CHANNELS: usize = HEADS * (DEPTH - 1) + 1;
/// A score is made of the channels, the features of both people, and the cosine of their topics.
const INPUTS: usize = CHANNELS + 2 * PERSON_FEATURES + 1;
const COSINE_GAIN: f32 = 5.0;
const HIDDEN: usize = 8;
/// Messages are shares of 1. They are read as the logarithm of one plus so many times that.
const GAIN: f64 = 3000.0;

/// A person, and the co-authors that they found later.
type Example = (u32, BTreeSet<u32>);

/// The edges between two kinds of node.
struct Relation {
    ends: [Tensor; 2],
    sizes: [usize; 2],
    features: Tensor,
}

impl Relation {
    /// `None` if there are no edges.
    fn new(
        sizes: [usize; 2],
        edges: &[(u32, u32)],
        features: impl Fn(u32, u32) -> [f32; EDGE_FEATURES],
    ) -> Result<Option<Self>> {
        if edges.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            ends: [numbers(edges.iter().map(|edge| edge.0))?, numbers(edges.iter().map(|edge| edge.1))?],
            features: matrix(edges.iter().flat_map(|&(a, b)| features(a, b)).collect(), EDGE_FEATURES)?,
            sizes,
        }))
    }

    /// For each node at this end, the sum over its edges.
    fn sums(&self, end: usize, of_edges: &Tensor) -> Result<Tensor> {
        Tensor::zeros((self.sizes[end], of_edges.dim(1)?), DType::F32, &Device::Cpu)?.index_add(
            &self.ends[end],
            of_edges,
            0,
        )
    }

    /// The way `from` one end to the other, with a softmax over each node's edges.
    fn attended(&self, from: usize, attention: &Perceptron) -> Result<Hop<'_>> {
        let weights = attention.apply(&self.features)?.clamp(-10.0, 10.0)?.exp()?;
        let shares = (&weights / self.sums(from, &weights)?.index_select(&self.ends[from], 0)?)?;
        Ok(Hop { relation: self, from, shares })
    }
}

struct Hop<'a> {
    relation: &'a Relation,
    from: usize,
    shares: Tensor,
}

impl Hop<'_> {
    /// A state has a row for each node, and a column for each person in question.
    fn pass(&self, state: &Tensor) -> Result<Tensor> {
        let messages = state.index_select(&self.relation.ends[self.from], 0)?.broadcast_mul(&self.shares)?;
        self.relation.sums(1 - self.from, &messages)
    }
}

/// The network of one year.
pub(super) struct Graph {
    /// From people to works, and from works to topics.
    authorship: Option<Relation>,
    subjects: Option<Relation>,
    people: Tensor,
    topics: Space,
}

impl Graph {
    pub fn new(literature: &Literature, network: &Network) -> Result<Self> {
        let (people, works, words) = (literature.people.len(), literature.works.len(), literature.words.len());
        let of_person = |person: u32| -> [f32; PERSON_FEATURES] {
            let [activity, last] = network.activity[person as usize];
            [activity.ln_1p(), last, (network.ties[person].len() as f32).ln_1p() / 2.0]
        };
        let of_work =
            |work: u32| [network.recencies[work as usize], (literature.works[work as usize].authors.len() as f32).ln()];
        let topics = network.topics_of_works(literature);
        let mut uses = vec![0.0_f32; words];
        topics.items().iter().for_each(|&topic| uses[topic as usize] += 1.0);
        let of_authorship = |person: u32, work: u32| {
            let ([activity, last, ties], [recency, team]) = (of_person(person), of_work(work));
            [activity, last, ties, recency, team]
        };
        let of_subject = |work: u32, topic: u32| {
            let ([recency, team], uses) = (of_work(work), uses[topic as usize]);
            [uses.ln() / 2.0, uses.recip(), (topics[work].len() as f32).ln(), recency, team]
        };
        Ok(Self {
            authorship: Relation::new([people, works], &Vec::from_iter(network.works_of.entries()), of_authorship)?,
            subjects: Relation::new([works, words], &Vec::from_iter(topics.entries()), of_subject)?,
            topics: network.topics.clone(),
            people: matrix((0..people as u32).flat_map(of_person).collect(), PERSON_FEATURES)?,
        })
    }

    fn topic_cosines(&self, people: &[u32], others: &[u32]) -> Result<Tensor> {
        let (mut cosines, mut scratch) = (Vec::new(), self.topics.scratch());
        for &person in people {
            cosines.extend(self.topics.cosines(&mut scratch, LEFT, person, others));
        }
        matrix(cosines, others.len())? * f64::from(COSINE_GAIN)
    }
}

pub(super) struct Gnn {
    /// The attention in both directions: on authorship for each head, and on subjects.
    heads: Vec<[Perceptron; 2]>,
    subjects: [Perceptron; 2],
    /// A score is a weighted sum of the inputs, which a perceptron corrects.
    channels: Var,
    correction: Perceptron,
}

impl Gnn {
    pub fn new() -> Result<Self> {
        let random = &mut Rng::with_seed(0);
        let mut both_ways = || -> Result<_> {
            Ok([Perceptron::new(EDGE_FEATURES, HIDDEN, random)?, Perceptron::new(EDGE_FEATURES, HIDDEN, random)?])
        };
        let mut weights = vec![0.25; CHANNELS];
        weights.resize(INPUTS, 0.0);
        Ok(Self {
            heads: (0..HEADS).map(|_| both_ways()).collect::<Result<_>>()?,
            subjects: both_ways()?,
            channels: Var::from_tensor(&matrix(weights, 1)?)?,
            correction: Perceptron::new(INPUTS, HIDDEN, random)?,
        })
    }

    /// A row for each of the `people`, with a score for each of the `others`.
    pub fn scores(&self, graph: &Graph, people: &[u32], others: &[u32]) -> Result<Tensor> {
        let (count, shape) = (people.len(), (others.len(), people.len()));
        let Some(authorship) = &graph.authorship else { return Tensor::zeros(shape, DType::F32, &Device::Cpu)?.t() };
        let cosines = graph.topic_cosines(people, others)?;
        let mut start = vec![0.0; authorship.sizes[0] * count];
        people.iter().enumerate().for_each(|(column, &person)| start[person as usize * count + column] = 1.0);
        let (start, others, mut states) = (matrix(start, count)?, numbers(others.iter().copied())?, Vec::new());
        for (head, attention) in self.heads.iter().enumerate() {
            let (to_works, to_people) =
                (authorship.attended(0, &attention[0])?, authorship.attended(1, &attention[1])?);
            let works = to_works.pass(&start)?;
            let mut state = to_people.pass(&works)?;
            for _ in 1..DEPTH {
                state = to_people.pass(&to_works.pass(&state)?)?;
                states.push(state.clone());
            }
            if head == 0 {
                states.push(to_people.pass(&self.by_topics(graph, &works)?)?);
            }
        }
        let mut columns = Vec::new();
        for state in states {
            columns.push(state.index_select(&others, 0)?.affine(GAIN, 1.0)?.log()?.unsqueeze(2)?);
        }
        columns.push(graph.people.index_select(&others, 0)?.unsqueeze(1)?.repeat((1, count, 1))?);
        let own = graph.people.index_select(&numbers(people.iter().copied())?, 0)?;
        columns.extend([own.unsqueeze(0)?.repeat((shape.0, 1, 1))?, cosines.t()?.unsqueeze(2)?.contiguous()?]);
        let rows = Tensor::cat(&columns, 2)?.reshape(((), INPUTS))?;
        (rows.matmul(&self.channels)? + self.correction.apply(&rows)?)?.reshape(shape)?.t()
    }

    /// From works to their topics, and back to works.
    fn by_topics(&self, graph: &Graph, works: &Tensor) -> Result<Tensor> {
        let Some(subjects) = &graph.subjects else { return works.zeros_like() };
        subjects.attended(1, &self.subjects[1])?.pass(&subjects.attended(0, &self.subjects[0])?.pass(works)?)
    }

    /// Learns to foresee which of the `others` the `examples` found after the year of that `graph`.
    pub fn train(
        &self,
        graph: &Graph,
        examples: &[Example],
        others: &[u32],
        is_open: impl Fn(u32, u32) -> bool,
    ) -> Result<()> {
        let networks = self.heads.iter().chain([&self.subjects]).flatten().chain([&self.correction]);
        let weights = networks.flat_map(Perceptron::weights).chain([self.channels.clone()]).collect();
        let random = &mut Rng::with_seed(0);
        SCHEDULE.or_none(!examples.is_empty()).train(weights, &Silent, |_| {
            let drawn = random.choose_multiple(examples.iter(), BATCH);
            let scores = self.scores(graph, &Vec::from_iter(drawn.iter().map(|example| example.0)), others)?;
            let among = |is_counted: &dyn Fn(&Example, u32) -> bool| {
                let cells = drawn.iter().flat_map(|example| others.iter().map(|&other| is_counted(example, other)));
                let mask = matrix(cells.map(|is_counted| if is_counted { 0.0 } else { -1e4 }).collect(), others.len())?;
                (&scores + mask)?.log_sum_exp(1)
            };
            // Minus the logarithm of the chance that one suggestion is any of the person's new co-authors.
            (among(&|example, other| is_open(example.0, other))?
                - among(&|example, other| example.1.contains(&other))?)?
            .mean_all()
        })
    }
}
