//! What a language model makes of the entities' text.

use rayon::prelude::*;

use super::{Column, Detail, Scorer, Signal};
use crate::Result;
use crate::describe::{Description, LEFT, Pair, RIGHT, Role, SIDES, Side, text};
use crate::propose::dense::{Vectors, add_scaled, dot, normalise};
use crate::propose::{Scope, pair};

const NO_ROW: u32 = u32::MAX;
/// A longer name is read alone. More triples cost time, and blur it.
const SHORT_TEXT_BYTES: usize = 8;
const MAX_TEXT_CHARACTERS: usize = 200;
const MAX_NEIGHBOURS: usize = 64;
/// An entity's crowding is its mean cosine with this many of the nearest on the other side.
const CROWD: usize = 8;
const OFFERS: usize = 6;

/// Turns texts into vectors.
pub(crate) trait Embedder: Sync {
    fn embed(&self, texts: &[String]) -> Result<Vectors>;
}

/// An entity's triples as a text: its name, and while the text is short, others as in "Emma; author: Austen".
/// It is empty where the entity has no words.
pub(crate) fn verbalise(side: &Side, node: u32) -> String {
    let mut facts: Vec<_> = side.texts(node).filter(|fact| side.role(fact.path) <= Role::Text).collect();
    facts.sort_by_key(|fact| side.paths[fact.path as usize].naming_rank());
    let mut text = String::new();
    for fact in facts {
        if text.len() > SHORT_TEXT_BYTES {
            break;
        }
        let value: String = text::unescape(&side.written(fact)).chars().take(MAX_TEXT_CHARACTERS).collect();
        if !text.is_empty() {
            text.push_str("; ");
            if side.role(fact.path) == Role::Text {
                text.extend([text::readable(&side.path_label(fact.path)).as_str(), ": "]);
            }
        }
        text.push_str(&value.replace('_', " "));
    }
    text::compose(&text)
}

/// The vectors of some entities of one side.
pub(crate) struct Embedded {
    pub nodes: Vec<u32>,
    pub vectors: Vectors,
    rows: Vec<u32>,
}

impl Embedded {
    /// Embeds those of `nodes` that have words, and centres each side on its own, which takes out its language.
    pub fn both(description: &Description, nodes: [Vec<u32>; 2], embedder: &dyn Embedder) -> Result<[Self; 2]> {
        let [(left_nodes, left_texts), (right_nodes, right_texts)] = SIDES.map(|side| {
            nodes[side]
                .par_iter()
                .map(|&node| (node, verbalise(&description.sides[side], node)))
                .filter(|(_, text)| !text.is_empty())
                .unzip::<_, _, Vec<_>, Vec<_>>()
        });
        let is_comparable = !left_nodes.is_empty() && !right_nodes.is_empty();
        let mut left =
            if is_comparable { embedder.embed(&[left_texts, right_texts].concat())? } else { Vectors::default() };
        let right = Vectors { width: left.width, values: left.values.split_off(left_nodes.len() * left.width) };
        left.values.shrink_to_fit();
        Ok([(LEFT, left_nodes, left), (RIGHT, right_nodes, right)].map(|(side, mut nodes, mut vectors)| {
            nodes.truncate(vectors.len());
            vectors.centre();
            let mut rows = vec![NO_ROW; description.sides[side].len()];
            (0..).zip(&nodes).for_each(|(row, &node)| rows[node as usize] = row);
            Self { nodes, vectors, rows }
        }))
    }

    pub fn row(&self, node: u32) -> Option<u32> {
        Some(self.rows[node as usize]).filter(|&row| row != NO_ROW)
    }

    /// For each of the entities, the mean of its neighbours' vectors. Hubs count less.
    fn surroundings(&self, side: &Side) -> Vectors {
        let mut sums = Vectors::zeros(self.nodes.len(), self.vectors.width);
        sums.par_rows_mut().for_each(|(row, sum)| {
            let edges = &side.edges[self.nodes[row]];
            for edge in edges.iter().step_by(edges.len() / MAX_NEIGHBOURS + 1) {
                let weight = (side.edges[edge.node].len() as f32).sqrt().recip();
                self.row(edge.node).into_iter().for_each(|other| add_scaled(sum, self.vectors.row(other), weight));
            }
            normalise(sum);
        });
        sums
    }
}

pub(crate) struct Meaning {
    pub sides: [Embedded; 2],
    surroundings: Option<[Vectors; 2]>,
    /// For each embedded entity. Some are near to everything, and their cosines say less.
    crowding: [Vec<f32>; 2],
    nearest: Vec<Pair>,
}

impl Meaning {
    pub fn new(description: &Description, scope: &Scope, sides: [Embedded; 2]) -> Self {
        let surroundings =
            description.has_edges().then(|| SIDES.map(|side| sides[side].surroundings(&description.sides[side])));
        let offers = scope.offers(OFFERS);
        let mut nearest = Vec::new();
        let crowding = SIDES.map(|side| {
            let pair_of = |row: u32, other: u32| {
                pair(side, sides[side].nodes[row as usize], sides[1 - side].nodes[other as usize])
            };
            let found = sides[side]
                .vectors
                .nearest(&sides[1 - side].vectors, CROWD, |row, other| scope.admits(pair_of(row, other)));
            nearest.extend(
                (0..)
                    .zip(&found)
                    .flat_map(|(row, best)| best.iter().take(offers[side]).map(move |other| pair_of(row, other.0))),
            );
            found.iter().map(|best| best.iter().map(|other| other.1).sum::<f32>() / CROWD as f32).collect()
        });
        Self { sides, surroundings, crowding, nearest }
    }
}

impl Signal for Meaning {
    fn columns(&self) -> Vec<Column> {
        vec![
            Column::new("meaning", "own", 2.0),
            Column::new("meaning", "lead", 12.0),
            Column::new("meaning", "neighbours", 4.0),
        ]
    }

    fn scorer<'a>(&'a self, _: &'a Description) -> Scorer<'a> {
        Box::new(move |left, rights, scores| {
            for (&right, scores) in rights.iter().zip(scores.as_chunks_mut::<3>().0) {
                let (Some(left), Some(right)) = (self.sides[LEFT].row(left), self.sides[RIGHT].row(right)) else {
                    continue;
                };
                let cosine = dot(self.sides[LEFT].vectors.row(left), self.sides[RIGHT].vectors.row(right));
                let crowding = f32::midpoint(self.crowding[LEFT][left as usize], self.crowding[RIGHT][right as usize]);
                let around = self
                    .surroundings
                    .as_ref()
                    .map_or(0.0, |around| dot(around[LEFT].row(left), around[RIGHT].row(right)));
                *scores = [cosine - 0.5, (cosine - crowding).max(-0.2), around];
            }
        })
    }

    fn propose(&self, _: &Description, _: &Scope) -> Vec<Pair> {
        self.nearest.clone()
    }

    fn details(&self, description: &Description, pair: Pair, column: usize) -> Vec<Detail> {
        let sides = SIDES.map(|at| {
            let side = &description.sides[at];
            let neighbours = || {
                side.edges[pair[at]]
                    .iter()
                    .filter(|edge| self.sides[at].row(edge.node).is_some())
                    .take(3)
                    .map(|edge| side.label(edge.node))
                    .collect::<Vec<_>>()
                    .join("; ")
            };
            if column == 2 {
                ("(neighbours)".into(), neighbours())
            } else {
                (
                    side.label_fact(pair[at]).map(|fact| side.path_label(fact.path)).unwrap_or_default(),
                    side.label(pair[at]).into_owned(),
                )
            }
        });
        vec![Detail { sides, share: 1.0 }]
    }
}
