//! Which properties of the two graphs say the same.
//!
//! They are paired before there is any link, by their names, their kinds and their values, so that they can conflict
//! where nothing is a link. Pairs of entities that are likely the same, the anchors, then refine that.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::columns::Column;
use super::values::Closest;
use super::words::{Aligner, Glossary};
use crate::matcher::Scale;
use crate::records::property_names::{END, START};
use crate::records::{Copies, Description, LEFT, Pair, RIGHT, Role, SIDES, View};
use crate::signal::Signals;
use crate::value::tolerance::Tolerance;

/// This many anchors are read.
const SAMPLE: usize = 400;
const MAX_ATTRIBUTES: usize = 24;
/// Anchors must agree this much more in two properties than strangers do.
const MIN_GAIN: f32 = 0.15;
/// With this many links that fill two properties, their names and values no longer speak for them.
const ENOUGH_LINKS: f32 = 30.0;
/// Row numbers and timestamps count only where they agree in this share of the links that were found without them.
const MIN_BOOKKEEPING_AGREEMENT: f32 = 0.8;
/// Two properties with unique codes are a key if this many links fill both, and this share of those have one code.
const MIN_KEYED_LINKS: f32 = 100.0;
const MIN_KEY_AGREEMENT: f32 = 0.95;
/// A property holds names if it equals the other graph's names in this share of the anchors.
const MIN_NAME_EQUALITY: f32 = 0.25;
/// In a graph with no known names, a property that is at least this like one stands in.
const MIN_NAMING: f32 = 0.2;

/// Properties of the two graphs that are compared with each other, as one field.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Attribute {
    pub paths: [Vec<u32>; 2],
    pub scale: Scale,
    /// With one, two numbers agree or are far apart, and nothing lies between.
    pub tolerance: Option<Tolerance>,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct Pairing {
    /// The paths that hold names, on each side.
    pub names: [Vec<u32>; 2],
    pub attributes: Vec<Attribute>,
}

/// A part of the pairing that is known before the run.
#[derive(Debug, Clone, Default)]
pub(crate) struct GivenPairing {
    pub pairing: Pairing,
    /// The paths of each side that are compared as given, or not at all.
    pub settled: [Vec<u32>; 2],
    /// Whether a side that has names has no others. Else a book's author could pass for its name.
    pub knows_names: [bool; 2],
    /// Left and right paths that are never compared with each other.
    pub forbidden: Vec<[Vec<u32>; 2]>,
}

impl GivenPairing {
    /// This, and what was `found` for the other paths.
    fn over(&self, mut found: Pairing) -> Pairing {
        let given = &self.pairing;
        let is_taken = |side: usize, path: &u32| {
            self.settled[side].contains(path) || given.attributes.iter().any(|field| field.paths[side].contains(path))
        };
        for side in SIDES {
            found.attributes.retain(|field| !field.paths[side].iter().any(|path| is_taken(side, path)));
            found.names[side].retain(|path| !is_taken(side, path));
            found.names[side].extend(&given.names[side]);
            found.names[side].sort_unstable();
            found.names[side].dedup();
        }
        found.attributes.extend(given.attributes.iter().cloned());
        found.attributes.sort_by(|a, b| a.paths.cmp(&b.paths));
        found
    }
}

/// Pairs of entities to learn from.
#[derive(Clone, Copy)]
pub(crate) enum Anchors<'a> {
    /// The most alike, which may all be look-alikes.
    Guesses(&'a [Pair]),
    Links(&'a [Pair]),
}

/// How two columns compare in the anchors that fill both.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Survey {
    filled: f32,
    /// The share of the anchors that fill both.
    pub coverage: f32,
    /// The means, from 0 to 1.
    pub agreement: f32,
    /// Less that of strangers.
    equality: f32,
    /// How far the agreement exceeds that of strangers.
    pub gain: f32,
}

/// Both graphs' columns.
pub(crate) struct Schemas {
    pub columns: [Vec<Column>; 2],
    pub aligner: Aligner,
}

fn common_scale(columns: [&Column; 2]) -> Option<Scale> {
    scale_for(columns.map(|column| column.scale))
}

/// The scale on which values of these two are compared, if there is one.
pub(crate) fn scale_for(scales: [Scale; 2]) -> Option<Scale> {
    match scales {
        [left, right] if left == right => Some(left),
        [Scale::Point | Scale::Interval, _] | [_, Scale::Point | Scale::Interval] => None,
        [Scale::Date, Scale::Measure] | [Scale::Measure, Scale::Date] => Some(Scale::Date),
        [Scale::Identifier, _] | [_, Scale::Identifier] => Some(Scale::Identifier),
        _ => Some(Scale::Words),
    }
}

/// How alike two columns are by themselves, from 0 to 1. It is 0 unless that is reason enough to pair them.
fn affinity([left, right]: [&Column; 2]) -> f32 {
    let is_about = |column: &Column, word: &str| column.topic.contains(word);
    let are_opposite = [[left, right], [right, left]]
        .iter()
        .any(|[a, b]| is_about(a, START) && !is_about(b, START) && is_about(b, END));
    if left.scale != right.scale || are_opposite {
        return 0.0;
    }
    let topic =
        left.topic.intersection(&right.topic).count() as f32 / left.topic.union(&right.topic).count().max(1) as f32;
    let overlap = left.overlap(right);
    let is_enough = match left.scale {
        Scale::Point | Scale::Interval => true,
        Scale::Date => topic >= 0.5 || overlap >= 0.6,
        Scale::Words => overlap >= if topic >= 0.5 { 0.2 } else { 0.6 },
        _ => topic >= 0.5 && overlap >= 0.2,
    };
    if is_enough { f32::midpoint(topic, overlap) } else { 0.0 }
}

impl Schemas {
    pub fn new(
        description: &Description,
        glossary: Arc<Glossary>,
        copies: &Copies,
        signals: Signals,
        keeps_parts: bool,
    ) -> Self {
        let (columns, aligner) = rayon::join(
            || SIDES.map(|side| Column::all(description, side, keeps_parts)),
            || {
                let is_text = |side: usize, path: u32| description.sides[side].role(path).is_text();
                Aligner::new(description, glossary, copies, signals, is_text)
            },
        );
        Self { columns, aligner }
    }

    pub fn pair_of(&self, [left, right]: [usize; 2]) -> [&Column; 2] {
        [&self.columns[LEFT][left], &self.columns[RIGHT][right]]
    }

    /// For each pair of columns that some of the anchors fill, by their numbers.
    pub fn survey(&self, description: &Description, anchors: &[Pair]) -> FxHashMap<[usize; 2], Survey> {
        let anchors: Vec<Pair> = anchors.iter().copied().step_by(anchors.len().div_ceil(SAMPLE).max(1)).collect();
        let shifted = anchors.iter().cycle().skip(anchors.len().div_ceil(2));
        let strangers: Vec<Pair> = anchors
            .iter()
            .zip(shifted)
            .filter(|(own, other)| own != other)
            .map(|(own, other)| [own[LEFT], other[RIGHT]])
            .collect();
        let count = anchors.len() as f32;
        let [mut surveys, by_chance] = [anchors, strangers].map(|pairs| {
            let mut surveys: FxHashMap<[usize; 2], Survey> = FxHashMap::default();
            for (columns, agreement) in
                pairs.par_iter().flat_map_iter(|&pair| self.agreements(description, pair)).collect::<Vec<_>>()
            {
                let survey = surveys.entry(columns).or_default();
                survey.filled += 1.0;
                survey.agreement += (agreement - survey.agreement) / survey.filled;
                survey.equality += (f32::from(agreement >= 0.9) - survey.equality) / survey.filled;
            }
            surveys
        });
        for (columns, survey) in &mut surveys {
            let chance = by_chance.get(columns).copied().unwrap_or_default();
            survey.equality -= chance.equality;
            survey.coverage = survey.filled / count;
            survey.gain = (survey.agreement - chance.agreement) * (survey.filled - 1.0) / (survey.filled + 1.0);
        }
        surveys
    }

    fn agreements(&self, description: &Description, pair: Pair) -> Vec<([usize; 2], f32)> {
        let facts = |side: usize, column: usize| self.columns[side][column].facts(&description.sides[side], pair[side]);
        let [lefts, rights] = SIDES.map(|side| {
            (0..self.columns[side].len()).filter(|&column| facts(side, column).next().is_some()).collect::<Vec<_>>()
        });
        let agreement = |numbers: [usize; 2]| {
            let scale = common_scale(self.pair_of(numbers))?;
            let closest = Closest::find(
                &description.lexicon,
                &self.aligner,
                scale,
                SIDES.map(|side| facts(side, numbers[side])),
            )?;
            Some((numbers, closest.agreement(scale)))
        };
        lefts.iter().flat_map(|&left| rights.iter().map(move |&right| [left, right])).filter_map(agreement).collect()
    }

    pub fn pair(&self, description: &Description, anchors: Anchors<'_>, given: &GivenPairing) -> Pairing {
        let (Anchors::Guesses(pairs) | Anchors::Links(pairs)) = anchors;
        let is_forbidden = |numbers: [usize; 2]| {
            let has = |paths: &[Vec<u32>; 2], side: usize| {
                self.pair_of(numbers)[side].paths.iter().any(|path| paths[side].contains(path))
            };
            given.forbidden.iter().any(|paths| has(paths, LEFT) && has(paths, RIGHT))
        };
        let mut surveys = self.survey(description, pairs);
        surveys.retain(|&numbers, _| !is_forbidden(numbers));
        let names = self.name_paths(description, &surveys, given.knows_names);
        let path = |side: usize, column: &Column| &description.sides[side].paths[column.paths[0] as usize];
        let is_name = |side: usize, column: &Column| names[side].contains(&column.paths[0]);
        let mut ranked: Vec<(f32, [usize; 2], Scale)> = Vec::new();
        for numbers in (0..self.columns[LEFT].len())
            .flat_map(|left| (0..self.columns[RIGHT].len()).map(move |right| [left, right]))
        {
            let (columns, survey) = (self.pair_of(numbers), surveys.get(&numbers).copied().unwrap_or_default());
            // A name is an attribute only for a graph that has no names, and so perhaps its parts.
            let is_compared_elsewhere =
                SIDES.into_iter().any(|side| {
                    columns[side].is_free_text
                        || path(side, columns[side]).view == View::Item
                        || (is_name(side, columns[side]) && !names[1 - side].is_empty())
                }) || SIDES.into_iter().all(|side| path(side, columns[side]).view == View::NeighbourName);
            let Some(scale) = common_scale(columns).filter(|_| !is_compared_elsewhere && !is_forbidden(numbers)) else {
                continue;
            };
            let are_links = matches!(anchors, Anchors::Links(_));
            let is_key = are_links
                && columns.iter().all(|column| column.has_unique_codes)
                && survey.filled >= MIN_KEYED_LINKS
                && survey.equality >= MIN_KEY_AGREEMENT;
            let scale = if is_key && scale == Scale::Words { Scale::Identifier } else { scale };
            if SIDES.into_iter().any(|side| path(side, columns[side]).role == Role::Bookkeeping) {
                let is_borne_out = are_links && survey.equality >= MIN_BOOKKEEPING_AGREEMENT && survey.filled >= 3.0;
                ranked.extend(is_borne_out.then_some((
                    survey.equality,
                    numbers,
                    if matches!(scale, Scale::Words | Scale::Date) { scale } else { Scale::Identifier },
                )));
                continue;
            }
            // Two graphs that number their own records have identifiers that look alike, and never agree.
            let is_refuted = (scale == Scale::Identifier && survey.gain <= 0.0)
                || (are_links && survey.filled >= ENOUGH_LINKS && survey.gain < MIN_GAIN / 3.0);
            let affinity = if is_refuted { 0.0 } else { affinity(columns) };
            // A value that only hints at a neighbour's name would count that neighbour twice.
            let is_neighbour = SIDES.into_iter().any(|side| path(side, columns[side]).view == View::NeighbourName);
            let gain = if is_neighbour { survey.gain.min(survey.equality) } else { survey.gain };
            if affinity > 0.0 || (gain >= MIN_GAIN && survey.filled >= 3.0) {
                ranked.push((survey.gain + 0.3 * affinity, numbers, scale));
            }
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut attributes = self.choose(&ranked, |side, column| is_name(side, column));
        attributes.sort_by(|a, b| a.paths.cmp(&b.paths));
        given.over(Pairing { names, attributes })
    }

    /// Takes the best pairs of columns first. A column is in one field, unless it `is_reusable`.
    fn choose(
        &self,
        ranked: &[(f32, [usize; 2], Scale)],
        is_reusable: impl Fn(usize, &Column) -> bool,
    ) -> Vec<Attribute> {
        let mut fields: Vec<([Vec<usize>; 2], Scale)> = Vec::new();
        for &(_, numbers, scale) in ranked {
            let columns = self.pair_of(numbers);
            let field_of = |side: usize| {
                fields
                    .iter()
                    .position(|field| field.0[side].contains(&numbers[side]))
                    .filter(|_| !is_reusable(side, columns[side]))
            };
            let (field, new_side) = match SIDES.map(field_of) {
                [None, None] if fields.len() < MAX_ATTRIBUTES => {
                    fields.push((numbers.map(|number| vec![number]), scale));
                    continue;
                }
                [Some(field), None] => (&mut fields[field], RIGHT),
                [None, Some(field)] => (&mut fields[field], LEFT),
                _ => continue,
            };
            if field.1 == scale
                && field.0[new_side]
                    .iter()
                    .all(|&other| columns[new_side].is_alternative_to(&self.columns[new_side][other]))
            {
                field.0[new_side].push(numbers[new_side]);
            }
        }
        let paths = |side: usize, numbers: &[usize]| {
            let mut paths: Vec<u32> =
                numbers.iter().flat_map(|&number| self.columns[side][number].paths.clone()).collect();
            paths.sort_unstable();
            paths
        };
        fields
            .into_iter()
            .map(|(numbers, scale)| Attribute {
                paths: SIDES.map(|side| paths(side, &numbers[side])),
                scale,
                tolerance: None,
            })
            .collect()
    }

    /// The paths that are known to hold names, and those that hold the other graph's names.
    fn name_paths(
        &self,
        description: &Description,
        surveys: &FxHashMap<[usize; 2], Survey>,
        knows_names: [bool; 2],
    ) -> [Vec<u32>; 2] {
        let sides = &description.sides;
        let mut names = sides.each_ref().map(|side| {
            (0..side.paths.len() as u32).filter(|&path| side.role(path) <= Role::Alias).collect::<Vec<_>>()
        });
        let naming = |side: usize, column: &Column| {
            let path = &sides[side].paths[column.paths[0] as usize];
            if path.role == Role::Text && path.view != View::NeighbourName { path.profile.naming } else { 0.0 }
        };
        let mut equal: Vec<[&Column; 2]> = surveys
            .iter()
            .filter(|(_, survey)| survey.equality.min(survey.gain) >= MIN_NAME_EQUALITY)
            .map(|(&numbers, _)| self.pair_of(numbers))
            .collect();
        equal.sort_by_key(|columns| columns.map(|column| column.paths[0]));
        if names.iter().all(Vec::is_empty) {
            let lesser = |columns: &&[&Column; 2]| naming(LEFT, columns[LEFT]).min(naming(RIGHT, columns[RIGHT]));
            let best = equal
                .iter()
                .max_by(|a, b| lesser(a).total_cmp(&lesser(b)))
                .filter(|columns| lesser(columns) >= MIN_NAMING);
            return best.map_or(names, |columns| columns.map(|column| column.paths.clone()));
        }
        // Twice, as a column of aliases may equal one that only the first pass took for names.
        for _ in 0..2 {
            let known = names.clone();
            for (columns, side) in equal.iter().flat_map(|columns| SIDES.map(|side| (columns, side))) {
                let is_item = sides[side].paths[columns[side].paths[0] as usize].view == View::Item;
                if known[1 - side].contains(&columns[1 - side].paths[0])
                    && (is_item || naming(side, columns[side]) > 0.0)
                    && (!knows_names[side] || known[side].is_empty())
                {
                    names[side].extend(&columns[side].paths);
                }
            }
        }
        for (side, names) in names.iter_mut().enumerate() {
            // A name in a single field has several words. Columns of single words are its parts.
            let candidates =
                self.columns[side].iter().filter(|column| names.is_empty() && naming(side, column) >= MIN_NAMING);
            let best = candidates.max_by(|a, b| naming(side, a).total_cmp(&naming(side, b)));
            names.extend(best.iter().flat_map(|column| &column.paths));
            names.sort_unstable();
            names.dedup();
        }
        names
    }
}
