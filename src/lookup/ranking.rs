//! Ranks the entities of an index by their cosines with a query.

use super::Stored;
use super::postings::Postings;
use super::searches::rarity;
use crate::Result;
use crate::best::{keep_best, push_best};
use crate::search::Entry;
use crate::statistics::Key;
use crate::store::TermId;

/// Scores are added up for this many entities at a time, so that they stay in the processor's cache.
const WINDOW: usize = 1 << 13;

/// Which entities a search may find.
pub(crate) type Filter<'a> = &'a (dyn Fn(TermId) -> Result<bool> + Sync);

/// One query: the postings of its keys, each with the key's weight.
pub(super) type Weighted<'a> = Vec<(Postings<'a>, f32)>;

impl Stored {
    /// Reads about `budget` postings, rarest keys first.
    pub(super) fn weighted(&self, query: &[(Key, f32)], budget: usize) -> Result<Weighted<'_>> {
        let (mut records, mut squared_length) = (Vec::new(), 0.0);
        for &(key, weight) in query {
            let record = self.searchable.keys.find(&self.blocks, key)?;
            let weight = weight * rarity(record.map_or(0, |record| record.doc_freq), self.layout.entities);
            squared_length += weight * weight;
            records.extend(record.map(|record| (record, weight)));
        }
        records.sort_by_key(|(record, _)| record.doc_freq);
        let (mut weighted, mut read) = (Vec::new(), 0);
        for (record, weight) in records {
            read += record.doc_freq as usize;
            if read > budget && !weighted.is_empty() {
                break;
            }
            weighted.push((record.postings(&self.blocks)?, weight / f32::sqrt(squared_length)));
        }
        Ok(weighted)
    }
}

struct Window {
    scores: Vec<f32>,
    /// The places whose score is not 0.
    touched: Vec<u32>,
}

impl Window {
    fn new() -> Self {
        Self { scores: vec![0.0; WINDOW], touched: Vec::new() }
    }

    fn add(&mut self, place: u32, score: f32) {
        let sum = &mut self.scores[place as usize];
        if *sum == 0.0 {
            self.touched.push(place);
        }
        *sum += score + f32::MIN_POSITIVE;
    }

    fn drain(&mut self) -> impl Iterator<Item = Entry> {
        self.touched.drain(..).map(|place| (place, std::mem::take(&mut self.scores[place as usize])))
    }
}

/// The best few entities so far.
struct TopScores {
    count: usize,
    best: Vec<Entry>,
    /// The score to beat.
    floor: f32,
}

impl TopScores {
    fn new(count: usize) -> Self {
        Self { count, best: Vec::new(), floor: 0.0 }
    }

    fn offer(&mut self, entry: Entry, filter: Filter<'_>) -> Result<()> {
        if entry.1 > self.floor && filter(entry.0)? {
            self.floor = push_best(&mut self.best, entry, self.count).unwrap_or(self.floor);
        }
        Ok(())
    }

    fn finish(mut self) -> Vec<Entry> {
        keep_best(&mut self.best, self.count);
        self.best
    }
}

/// The entities that are among the best of a query, by the count beside it, or among the best `by_all` of their sum.
pub(super) fn best(mut queries: Vec<(Weighted<'_>, usize)>, by_all: usize, filter: Filter<'_>) -> Result<Vec<Entry>> {
    let mut rankings: Vec<TopScores> =
        queries.iter().map(|query| query.1).chain([by_all]).map(TopScores::new).collect();
    let (mut own, mut all) = (Window::new(), Window::new());
    while let Some(start) = queries.iter().flat_map(|query| &query.0).filter_map(|(postings, _)| postings.peek()).min()
    {
        for ((query, _), ranking) in queries.iter_mut().zip(&mut rankings) {
            for (postings, weight) in query {
                while let Some((entity, score)) = postings.next_within(start, WINDOW as u32) {
                    own.add(entity - start, *weight * score);
                }
            }
            for (place, score) in own.drain() {
                all.add(place, score);
                ranking.offer((start + place, score), filter)?;
            }
        }
        let Some(sum) = rankings.last_mut() else { break };
        all.drain().try_for_each(|(place, score)| sum.offer((start + place, score), filter))?;
    }
    Ok(rankings.into_iter().flat_map(TopScores::finish).collect())
}
