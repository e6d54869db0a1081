//! What it means that one name only adds words to another, judged by the things that each entity points to.

use crate::matcher::levels::NameLevel;
use crate::records::{Description, Pair, Side, View};

/// Only this many of an entity's edges are read, and this many of those two steps away.
const MAX_EDGES: usize = 200;

/// Two names, of which one has all the words of the other and more.
pub(super) struct AddedWords<Words> {
    pub pair: Pair,
    /// The side of the longer name.
    pub longer: usize,
    /// The value of the shorter name.
    pub shorter_name: u32,
    pub words: Words,
    /// Whether they all stand in a qualifier in brackets.
    pub are_bracketed: bool,
}

fn pointed_to(side: &Side, node: u32) -> impl Iterator<Item = u32> + Clone {
    let edges = side.edges[node].iter().take(MAX_EDGES);
    edges.filter(|edge| side.paths[edge.path as usize].view == View::Forward).map(|edge| edge.node)
}

impl<Words: Iterator<Item = u32>> AddedWords<Words> {
    /// `name_of` gives the name of a side's node. `None` if the neighbours say nothing about the words.
    pub fn level(self, description: &Description, name_of: impl Fn(usize, u32) -> Option<u32>) -> Option<NameLevel> {
        if self.are_named_after_a_neighbour(description, &name_of) {
            return Some(NameLevel::Narrower);
        }
        self.are_implied(description, &name_of).then_some(NameLevel::EqualLoosely)
    }

    /// Dudley College is in a Dudley, and so is not that Dudley. But "The Clash (album)" is called what its band is.
    fn are_named_after_a_neighbour(
        &self,
        description: &Description,
        name_of: &impl Fn(usize, u32) -> Option<u32>,
    ) -> bool {
        let mut neighbours = pointed_to(&description.sides[self.longer], self.pair[self.longer]);
        !self.are_bracketed && neighbours.any(|node| name_of(self.longer, node) == Some(self.shorter_name))
    }

    /// "Van, Texas" says no more than a Van that lies in Texas, or "trapezius muscle" than a trapezius under "muscle".
    fn are_implied(mut self, description: &Description, name_of: &impl Fn(usize, u32) -> Option<u32>) -> bool {
        let (shorter, words_of) = (1 - self.longer, &description.lexicon.words);
        let near = pointed_to(&description.sides[shorter], self.pair[shorter]);
        // A term is all that its parent's parent is.
        let far = near.clone().flat_map(|node| pointed_to(&description.sides[shorter], node));
        let far = far.take(if description.are_terms(self.pair) { MAX_EDGES } else { 0 });
        // A neighbour that has the shorter name within its own may be the very thing that the longer name means.
        let is_namesake = |name: &[u32]| words_of[self.shorter_name].iter().all(|word| name.contains(word));
        let names = near.chain(far).filter_map(|node| name_of(shorter, node)).map(|name| &words_of[name]);
        self.words.all(|word| names.clone().any(|name| name.contains(&word) && !is_namesake(name)))
    }
}
