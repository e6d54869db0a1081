//! What a language model makes of the entities' text.

use rayon::prelude::*;

use crate::Result;
use crate::matcher::Outcome;
use crate::matcher::levels::{GRADES, NEUTRAL_GRADE};
use crate::records::{Description, LEFT, Pair, RIGHT, Role, SIDES, Side, pair};
use crate::search::Scope;
use crate::value::text;
use crate::vectors::{Vectors, add_scaled, dot, normalise};

const NO_ROW: u32 = u32::MAX;
/// A name of up to this many bytes says too little alone.
const SHORT_NAME_BYTES: usize = 8;
/// Where the name is missing or ambiguous, triples are added up to about this length.
const DESCRIPTION_BYTES: usize = 100;
const MAX_VALUE_CHARACTERS: usize = 200;
const MAX_NEIGHBOURS: usize = 64;
/// An entity's crowding is its mean cosine with this many of the nearest on the other side.
const CROWD: usize = 8;
const OFFERS: usize = 6;
/// The grades that a cosine of 1 adds, a lead of 1 over the crowd, and a cosine of 1 between the neighbours.
const GRADES_PER_COSINE: f32 = 2.0;
const GRADES_PER_LEAD: f32 = 12.0;
const GRADES_PER_SURROUNDINGS: f32 = 4.0;
/// What the neighbours' neighbours count in an entity's surroundings.
const SECOND_STEP: f32 = 0.7;

/// An entity's triples as a text, such as "Emma; author: Austen". It is empty where there are no words.
///
/// A name that tells the entity from the others is read alone, as more would cost time and blur it.
pub(crate) fn verbalise(side: &Side, node: u32, is_unclear: bool) -> String {
    let mut facts: Vec<_> = side.texts(node).filter(|fact| side.role(fact.path) <= Role::Text).collect();
    facts.sort_by_key(|fact| side.naming_rank(fact));
    let own = facts.into_iter().map(|fact| (fact.path, side.written(fact)));
    let edges = side.edges[node].iter().take(if is_unclear { MAX_NEIGHBOURS } else { 0 });
    let neighbours = edges.filter_map(|edge| Some((edge.path, side.written(side.label_fact(edge.node)?))));
    let mut text = String::new();
    for (path, value) in own.chain(neighbours) {
        if text.len() > if is_unclear { DESCRIPTION_BYTES } else { SHORT_NAME_BYTES } {
            break;
        }
        if !text.is_empty() {
            text.push_str("; ");
            if side.role(path) >= Role::Text {
                text.extend([
                    text::readable(
                        side.path_label(path).trim_start_matches('^').rsplit('/').next().unwrap_or_default(),
                    )
                    .as_str(),
                    ": ",
                ]);
            }
        }
        text.extend(text::unescape(&value).replace('_', " ").chars().take(MAX_VALUE_CHARACTERS));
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
    pub fn both(
        description: &Description,
        nodes: [Vec<u32>; 2],
        is_unclear: impl Fn(usize, u32) -> bool + Sync,
        embed: impl FnOnce(&[String]) -> Result<Vectors>,
    ) -> Result<[Self; 2]> {
        let [(left_nodes, left_texts), (right_nodes, right_texts)] = SIDES.map(|side| {
            nodes[side]
                .par_iter()
                .map(|&node| (node, verbalise(&description.sides[side], node, is_unclear(side, node))))
                .filter(|(_, text)| !text.is_empty())
                .unzip::<_, _, Vec<_>, Vec<_>>()
        });
        let is_comparable = !left_nodes.is_empty() && !right_nodes.is_empty();
        let mut left = if is_comparable {
            embed(&Vec::from_iter(left_texts.into_iter().chain(right_texts)))?
        } else {
            Vectors::default()
        };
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

    /// For each of the entities, the mean of the vectors that are one or two steps away.
    fn surroundings(&self, side: &Side) -> Vectors {
        let mut near = self.mean_of_neighbours(side, &self.vectors);
        let far = self.mean_of_neighbours(side, &near);
        near.par_rows_mut().for_each(|(row, sum)| {
            add_scaled(sum, far.row(row as u32), SECOND_STEP);
            normalise(sum);
        });
        near
    }

    /// `vectors` has a row for each of the entities, and so has the result. Hubs count less.
    fn mean_of_neighbours(&self, side: &Side, vectors: &Vectors) -> Vectors {
        let mut sums = Vectors::zeros(self.nodes.len(), self.vectors.width);
        sums.par_rows_mut().for_each(|(row, sum)| {
            let edges = &side.edges[self.nodes[row]];
            for edge in edges.iter().step_by(edges.len() / MAX_NEIGHBOURS + 1) {
                let weight = (side.edges[edge.node].len() as f32).sqrt().recip();
                self.row(edge.node).into_iter().for_each(|other| add_scaled(sum, vectors.row(other), weight));
            }
            normalise(sum);
        });
        sums
    }
}

/// The vectors of both sides, from one depth of the model.
struct Space {
    sides: [Embedded; 2],
    /// For each embedded entity. Some are near to everything, and their cosines say less.
    crowding: [Vec<f32>; 2],
}

impl Space {
    /// Also gives the pairs that are nearest.
    fn new(scope: &Scope, sides: [Embedded; 2]) -> (Self, Vec<Pair>) {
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
            found.iter().map(|best| best.iter().map(|other| other.1).sum::<f32>() / best.len().max(1) as f32).collect()
        });
        (Self { sides, crowding }, nearest)
    }

    fn rows(&self, pair: Pair) -> Option<Pair> {
        Some([self.sides[LEFT].row(pair[LEFT])?, self.sides[RIGHT].row(pair[RIGHT])?])
    }

    fn cosine(&self, pair: Pair) -> Option<f32> {
        let [left, right] = self.rows(pair)?;
        Some(dot(self.sides[LEFT].vectors.row(left), self.sides[RIGHT].vectors.row(right)))
    }

    /// The grades that a pair earns by its cosine, and by its lead over the crowd.
    fn grades(&self, pair: Pair) -> Option<f32> {
        let ([left, right], cosine) = (self.rows(pair)?, self.cosine(pair)?);
        let crowding = f32::midpoint(self.crowding[LEFT][left as usize], self.crowding[RIGHT][right as usize]);
        Some(GRADES_PER_COSINE * cosine + GRADES_PER_LEAD * (cosine - crowding))
    }
}

#[derive(Default)]
pub(crate) struct Meaning {
    /// The cheapest comes first, and holds the most entities.
    spaces: Vec<Space>,
    /// In the first space.
    surroundings: Option<[Vectors; 2]>,
}

impl Meaning {
    /// Adds the vectors of one depth of the model, and gives the pairs that are nearest by them.
    pub fn add(&mut self, description: &Description, scope: &Scope, sides: [Embedded; 2]) -> Vec<Pair> {
        if self.spaces.is_empty() && description.has_edges() {
            self.surroundings = Some(SIDES.map(|side| sides[side].surroundings(&description.sides[side])));
        }
        let (space, nearest) = Space::new(scope, sides);
        self.spaces.push(space);
        nearest
    }

    /// By the deepest reading that both entities have.
    pub fn cosine(&self, pair: Pair) -> Option<f32> {
        self.spaces.iter().rev().find_map(|space| space.cosine(pair))
    }

    pub fn is_read(&self) -> bool {
        !self.spaces.is_empty()
    }

    pub(super) fn outcome(&self, pair: Pair, are_names_unlike: bool) -> Outcome {
        let Some(grades) = self.spaces.iter().filter_map(|space| space.grades(pair)).reduce(f32::max) else {
            return Outcome::MISSING;
        };
        let around = match (&self.surroundings, self.spaces[0].rows(pair)) {
            (Some(around), Some([left, right])) => dot(around[LEFT].row(left), around[RIGHT].row(right)),
            _ => 0.0,
        };
        let position = 1.0 + grades + GRADES_PER_SURROUNDINGS * around;
        // That the names are unlike has been counted, so their meaning can only speak for them.
        let lowest = if are_names_unlike { NEUTRAL_GRADE } else { 0.0 };
        Outcome::graded(position.clamp(lowest, f32::from(GRADES - 1)))
    }
}
