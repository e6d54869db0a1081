//! Compares many pairs, and takes over from earlier candidates all that still holds.

use rayon::prelude::*;

use super::candidates::Texts;
use super::scorer::{ATTRIBUTES, MEANING, TEXT, neighbours_field};
use super::{Candidates, Scorer, text};
use crate::matcher::Outcome;
use crate::records::{Description, LEFT, Pair, RIGHT};
use crate::search::Entry;
use crate::store::Pool;

/// This many pairs are compared in one task.
const PAIRS_PER_TASK: usize = 2048;

pub(crate) struct Comparing<'a> {
    description: &'a Description,
    scorer: &'a Scorer,
    earlier: &'a Candidates,
    /// Whether all the earlier outcomes hold, but for the neighbours.
    holds_whole: bool,
    /// Otherwise, whether their names do, and for each attribute the earlier field that was the same.
    holds_names: bool,
    earlier_fields: Vec<Option<usize>>,
}

/// Where the results for one pair go.
type Row<'a> = ((&'a mut [Outcome], &'a mut Texts), &'a mut f32);

impl<'a> Comparing<'a> {
    /// `are_fields_new` says that the scorer has learnt more than links since it compared the `earlier` candidates.
    pub fn new(
        description: &'a Description,
        scorer: &'a Scorer,
        earlier: &'a Candidates,
        are_fields_new: bool,
    ) -> Self {
        let (basis, was) = (scorer.basis(), &earlier.basis);
        let counts_hold = basis.recounts == was.recounts;
        let earlier_field =
            |attribute| Some(ATTRIBUTES + was.attributes.iter().position(|known| counts_hold && known == attribute)?);
        Self {
            description,
            scorer,
            earlier,
            holds_whole: !are_fields_new,
            holds_names: counts_hold && basis.names == was.names,
            earlier_fields: basis.attributes.iter().map(earlier_field).collect(),
        }
    }

    /// `pairs` are sorted.
    pub fn candidates(&self, pairs: Vec<Pair>) -> Candidates {
        let (scorer, width) = (self.scorer, self.scorer.width());
        let mut outcomes = vec![Outcome::MISSING; pairs.len() * width];
        let (mut texts, mut similarities) = (vec![Texts::default(); pairs.len()], vec![0.0; pairs.len()]);
        let pool = Pool::new(|| {
            let for_neighbours = scorer.neighbours.as_ref().map(|neighbours| neighbours.scratch());
            (scorer.text.scratch(), for_neighbours.unwrap_or_default())
        });
        let tasks = (
            pairs.par_chunks(PAIRS_PER_TASK),
            outcomes.par_chunks_mut(PAIRS_PER_TASK * width),
            texts.par_chunks_mut(PAIRS_PER_TASK),
            similarities.par_chunks_mut(PAIRS_PER_TASK),
        );
        tasks.into_par_iter().for_each(|(pairs, outcomes, texts, similarities)| {
            let mut rows = outcomes.chunks_mut(width).zip(texts).zip(similarities);
            pool.with(|scratch| {
                for pairs in pairs.chunk_by(|a, b| a[LEFT] == b[LEFT]) {
                    self.compare_one_left(scratch, pairs, rows.by_ref().take(pairs.len()).collect());
                }
            });
        });
        Candidates::by_texts(scorer.basis(), pairs, texts, similarities).with_outcomes(scorer.basis(), outcomes)
    }

    /// Fills the `rows` of pairs with one left node.
    fn compare_one_left(
        &self,
        (text_scratch, neighbour_scratch): &mut (text::Scratch, Vec<Entry>),
        pairs: &[Pair],
        mut rows: Vec<Row<'_>>,
    ) {
        let (scorer, left) = (self.scorer, pairs[0][LEFT]);
        let known = self.earlier.span(left);
        let place = |pair: &Pair| Some(known.start + self.earlier.pairs[known.clone()].binary_search(pair).ok()?);
        let places = Vec::from_iter(pairs.iter().map(place));
        let new = Vec::from_iter(pairs.iter().zip(&places).filter(|(_, at)| at.is_none()).map(|(pair, _)| pair[RIGHT]));
        let cosines = if new.is_empty() { Vec::new() } else { scorer.text.cosines(text_scratch, left, &new) };
        let mut cosines = cosines.into_iter();
        for ((&pair, place), ((outcomes, texts), similarity)) in pairs.iter().zip(places).zip(&mut rows) {
            (**texts, **similarity) = match place.map(|at| (self.earlier.texts[at], self.earlier.similarities[at])) {
                Some(known) if self.holds_names => known,
                Some((known, _)) => scorer.compare_texts(self.description, pair, known.cosine),
                None => scorer.compare_texts(self.description, pair, cosines.next().unwrap_or_default()),
            };
            self.fill(pair, place, (**texts, **similarity), outcomes);
        }
        if let Some(neighbours) = &scorer.neighbours {
            let rights: Vec<u32> = pairs.iter().map(|pair| pair[RIGHT]).collect();
            let compared = neighbours.compare(&scorer.edges, neighbour_scratch, left, &rights);
            for (((outcomes, _), _), outcome) in rows.into_iter().zip(compared) {
                outcomes[neighbours_field(outcomes)] = outcome;
            }
        }
    }

    /// Sets all the `outcomes` but the neighbours'. `place` is the pair's number among the earlier candidates.
    fn fill(&self, pair: Pair, place: Option<usize>, texts: (Texts, f32), outcomes: &mut [Outcome]) {
        let earlier = place.map(|at| self.earlier.outcomes_of(at));
        if let Some(earlier) = earlier.filter(|_| self.holds_whole) {
            return outcomes.copy_from_slice(earlier);
        }
        for (attribute, &field) in self.earlier_fields.iter().enumerate() {
            outcomes[ATTRIBUTES + attribute] = match earlier.zip(field) {
                Some((earlier, field)) => earlier[field],
                None => self.scorer.compare_attribute(self.description, pair, attribute),
            };
        }
        self.scorer.complete(self.description, pair, texts, outcomes);
    }
}

impl Scorer {
    /// Within one graph, weighs each candidate's text against the other clusters. Its own is no crowd.
    pub fn measure_crowds_between(
        &mut self,
        description: &Description,
        candidates: &mut Candidates,
        cluster_of: &[u32],
    ) {
        self.text.measure_crowds(&candidates.pairs, &candidates.similarities, Some(cluster_of));
        candidates.revise(|pair, similarity, outcomes| {
            for outcome in outcomes[TEXT..MEANING].iter_mut().filter(|outcome| outcome.split().is_some()) {
                *outcome = self.text.outcome(description, pair, similarity, false);
            }
        });
    }
}
