//! The scorer `transe`. TransE embeds authors, works and topics. Matrix factorisation then starts from the authors'
//! vectors, and learns who writes with whom.

use candle_core::Var;
use fastrand::Rng;

use super::network::{Literature, Network};
use crate::Silent;
use crate::store::Rows;
use crate::training::graph_embedding::{Model, embed};
use crate::training::{self, Result, Schedule, contrastive_loss, filled, numbers, random_vectors, tensor, unit};
use crate::vectors::{Vectors, dot};

const WIDTH: usize = 64;
const EMBEDDING: Schedule = Schedule { steps: 200, rate: 2e-2 };
const FACTORISING: Schedule = Schedule { steps: 100, rate: 1e-2 };
const TEMPERATURE: f64 = 0.2;
const BATCH: usize = 2048;
const NEGATIVES: usize = 256;

/// Each person has a unit vector, and a bias for how sought after they are.
pub(super) struct Factors {
    vectors: Vectors,
    biases: Vec<f32>,
}

/// The people come first, then the works, then the topics.
fn knowledge_graph(literature: &Literature, network: &Network) -> Rows<(u32, u32)> {
    let (first_work, topics) = (literature.people.len() as u32, network.topics_of_works(literature));
    let first_topic = first_work + literature.works.len() as u32;
    let wrote = network.works_of.entries().map(|(person, work)| [person, 0, first_work + work]);
    let is_about = topics.entries().map(|(work, topic)| [first_work + work, 2, first_topic + topic]);
    let both_ways = |[head, relation, tail]: [u32; 3]| [(head, (relation, tail)), (tail, (relation + 1, head))];
    let wrote_with = network.ties.entries().map(|(person, (other, _))| (person, (4, other)));
    Rows::group(
        first_topic as usize + literature.words.len(),
        wrote.chain(is_about).flat_map(both_ways).chain(wrote_with),
    )
}

impl Factors {
    pub fn new(literature: &Literature, network: &Network, is_trained: bool) -> Result<Self> {
        let (people, edges, random) =
            (literature.people.len(), knowledge_graph(literature, network), &mut Rng::with_seed(0));
        let start = random_vectors(edges.len(), WIDTH, random);
        let embedded = embed(Model::TransE, &edges, start, EMBEDDING.or_none(is_trained), &Silent)?;
        let (vectors, biases) =
            (Var::from_tensor(&tensor(embedded.select(0..people as u32))?)?, filled(people, 1, 0.0)?);

        // A tie is drawn as often as it is strong.
        let ties = Vec::from_iter(network.ties.entries());
        let totals = Vec::from_iter(ties.iter().scan(0.0, |total, (_, tie)| {
            *total += f64::from(tie.1);
            Some(*total)
        }));
        let loss = |_| {
            let tie_at = |share: f64| ties[totals.partition_point(|&total| total < share * totals[ties.len() - 1])];
            let drawn = Vec::from_iter((0..BATCH).map(|_| tie_at(random.f64())));
            let own = numbers(drawn.iter().map(|(person, _)| *person))?;
            let partners = numbers(drawn.iter().map(|(_, tie)| tie.0))?;
            let strangers = numbers((0..NEGATIVES).map(|_| random.u32(..people as u32)))?;
            let select = |people| unit(&vectors.index_select(people, 0)?);
            let queries = (select(&own)? / TEMPERATURE)?;
            let bias = |people| biases.index_select(people, 0)? / TEMPERATURE;
            let right = ((&queries * select(&partners)?)?.sum_keepdim(1)? + bias(&partners)?)?;
            contrastive_loss(
                &right,
                &queries.matmul(&select(&strangers)?.t()?)?.broadcast_add(&bias(&strangers)?.t()?)?,
            )
        };
        FACTORISING.or_none(is_trained && !ties.is_empty()).train(
            vec![vectors.clone(), biases.clone()],
            &Silent,
            loss,
        )?;
        Ok(Self { vectors: training::vectors(&unit(&vectors)?)?, biases: biases.flatten_all()?.to_vec1()? })
    }

    pub fn score(&self, person: u32, other: u32) -> f32 {
        dot(self.vectors.row(person), self.vectors.row(other)) + self.biases[other as usize]
    }
}
