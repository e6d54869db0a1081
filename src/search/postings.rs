//! An inverted index that keeps only the heaviest postings of each term.
//!
//! A search never reads more of a common term, and the rest would be most of a large job's memory.

use std::ops::Index;

use super::packed::Entry;
use crate::best::by_score;

/// The place of one term's postings.
#[derive(Clone, Copy, Default)]
struct List {
    start: u32,
    length: u32,
    /// While the index is built, the weight that a posting must exceed.
    floor: f32,
}

pub(super) struct Postings {
    lists: Vec<List>,
    entries: Vec<Entry>,
}

impl Postings {
    /// `entries` has each node, in rising order, with each of its terms. A term keeps at most `limit` nodes.
    pub fn new(terms: usize, entries: impl Iterator<Item = (u32, Entry)> + Clone, limit: usize) -> Self {
        // A list has room for twice its limit, and is cut back whenever that is full.
        let (mut lists, room, mut end) = (vec![List::default(); terms], 2 * limit as u32, 0);
        entries.clone().for_each(|(_, (term, _))| lists[term as usize].length += 1);
        for list in &mut lists {
            (list.start, end) = (end, end + std::mem::take(&mut list.length).min(room));
        }
        let mut kept = vec![Entry::default(); end as usize];
        entries.for_each(|(node, (term, weight))| {
            let list = &mut lists[term as usize];
            if weight > list.floor {
                kept[(list.start + list.length) as usize] = (node, weight);
                list.length += 1;
                if list.length == room {
                    list.cut(&mut kept, limit);
                }
            }
        });
        lists.iter_mut().filter(|list| list.length as usize > limit).for_each(|list| list.cut(&mut kept, limit));
        Self { lists, entries: kept }
    }

    /// Brings the start of these terms' postings into the cache, all at once.
    pub fn fetch(&self, terms: impl Iterator<Item = u32>) {
        terms.for_each(|term| _ = std::hint::black_box(self[term].first().copied()));
    }
}

impl List {
    fn cut(&mut self, entries: &mut [Entry], limit: usize) {
        let own = &mut entries[self.start as usize..][..self.length as usize];
        (self.floor, self.length) = (own.select_nth_unstable_by(limit - 1, by_score).1.1, limit as u32);
    }
}

impl Index<u32> for Postings {
    type Output = [Entry];

    fn index(&self, term: u32) -> &[Entry] {
        let list = self.lists[term as usize];
        &self.entries[list.start as usize..][..list.length as usize]
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;

    use super::*;

    #[test]
    fn each_term_keeps_its_heaviest_nodes() {
        crate::testing::check((vec((0..3_u32, 1..6_u8), 0..60), 1..8_usize), |(drawn, limit)| {
            let entries = (0..).zip(&drawn).map(|(node, &(term, weight))| (node, (term, f32::from(weight))));
            let postings = Postings::new(3, entries.clone(), limit);
            for term in 0..3 {
                let all = entries.clone().filter(|entry| entry.1.0 == term).map(|(node, (_, weight))| (node, weight));
                let [mut expected, mut kept] = [all.collect(), postings[term].to_vec()];
                [&mut expected, &mut kept].into_iter().for_each(|list| list.sort_by(by_score));
                expected.truncate(limit);
                assert_eq!(kept, expected);
            }
        });
    }
}
