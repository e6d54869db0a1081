//! Two columns of numbers that are one value, whatever they are called: an interval or a point.

use rustc_hash::FxHashSet;

use super::outline::Outline;
use crate::value::Form;
use crate::value::point::Point;

/// About this many entities are read.
const SAMPLE: usize = 2000;
/// Only so many columns of numbers are tried against each other.
const MAX_COLUMNS: usize = 24;
/// Fewer entities than this show nothing.
const MIN_ROWS: usize = 8;
/// The starts of intervals lie at least this far apart, and so are no years or sizes.
const MIN_EXTENT: f64 = 1e5;
/// The line is at least this many times as long as the usual interval on it.
const MIN_INTERVALS_IN_EXTENT: f64 = 50.0;
/// Two graphs have their points in one region if they fall into the same squares of this many degrees.
const REGION_DEGREES: f32 = 5.0;

/// The numbers and the points of a sample of a graph's entities.
pub(super) struct Numbers {
    /// Each path of numbers, with the value of each sampled entity.
    columns: Vec<(u32, Vec<Option<f64>>)>,
    /// Those that are written as one literal.
    points: Vec<Point>,
}

impl Numbers {
    /// `form` gives that of an object on a path.
    pub fn sample(outline: &Outline, form: impl Fn(u32, u32) -> Option<Form>) -> Self {
        let nodes = Vec::from_iter((0..outline.nodes.len() as u32).step_by(outline.nodes.len() / SAMPLE + 1));
        let (mut columns, mut points) = (vec![Vec::new(); outline.routes.len()], Vec::new());
        for (row, &node) in nodes.iter().enumerate() {
            for &(path, object) in outline.statements[node].iter().filter(|own| outline.graph.is_literal(own.1)) {
                match form(path, object) {
                    Some(Form::Number(number)) => {
                        columns[path as usize].resize(nodes.len(), None);
                        columns[path as usize][row] = Some(number);
                    }
                    Some(Form::Point(point)) => points.push(point),
                    _ => {}
                }
            }
        }
        let is_filled = |(_, numbers): &(u32, Vec<Option<f64>>)| numbers.iter().flatten().count() >= MIN_ROWS;
        Self { columns: (0..).zip(columns).filter(is_filled).take(MAX_COLUMNS).collect(), points }
    }

    /// Each two columns that are filled together, in both orders, with their rows.
    fn pairs(&self) -> impl Iterator<Item = ([u32; 2], Vec<[f64; 2]>)> {
        let pairs = self.columns.iter().flat_map(|a| self.columns.iter().map(move |b| (a, b)));
        pairs.filter(|(a, b)| a.0 != b.0).filter_map(|((a, firsts), (b, seconds))| {
            let rows = Vec::from_iter(firsts.iter().zip(seconds).filter_map(|(&a, &b)| Some([a?, b?])));
            let filled = firsts.iter().zip(seconds).filter(|(a, b)| a.is_some() || b.is_some()).count();
            (rows.len() * 10 >= filled * 9).then_some(([*a, *b], rows))
        })
    }

    /// The paths of a start and an end: whole numbers that lie near each other, and far from those of other entities.
    pub fn interval(&self) -> Option<[u32; 2]> {
        let usual_length = |rows: &[[f64; 2]]| {
            let is_position = |number: &f64| number.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(number);
            let mut lengths = Vec::from_iter(rows.iter().map(|[start, end]| (end - start).abs() as u64));
            lengths.sort_unstable();
            let starts = || rows.iter().map(|row| row[0]);
            let extent = starts().fold(0.0, f64::max) - starts().fold(f64::MAX, f64::min);
            let length = *lengths.get(lengths.len() / 2)?;
            lengths.dedup();
            let is_interval = rows.iter().flatten().all(is_position)
                && extent >= MIN_EXTENT.max(MIN_INTERVALS_IN_EXTENT * length as f64)
                && lengths.len() * 4 > rows.len()
                && rows.iter().filter(|[start, end]| start < end).count() * 2 >= rows.len();
            is_interval.then_some(length)
        };
        // A gene's coding part lies within it, so the longest is the thing's own.
        self.pairs().filter_map(|(paths, rows)| Some((usual_length(&rows)?, paths))).max().map(|best| best.1)
    }

    /// The points of the sample: those written as one literal, and those on the paths of a latitude and a longitude.
    pub fn points(&self, paths: &[[u32; 2]]) -> Vec<Point> {
        let rows = self.pairs().filter(|pair| paths.contains(&pair.0)).flat_map(|pair| pair.1);
        rows.filter_map(point).chain(self.points.iter().copied()).collect()
    }

    /// The paths that may be a latitude and a longitude: their numbers are in range, and as precise as places are.
    pub fn possible_points(&self) -> Vec<[u32; 2]> {
        let is_precise = |number: &f64| ((number * 100.0).round() - number * 100.0).abs() > 1e-6;
        let is_place = |row: &&[f64; 2]| point(**row).is_some() && row.iter().any(is_precise);
        let are_places = |rows: &[[f64; 2]]| rows.iter().filter(is_place).count() * 10 >= rows.len() * 7;
        let is_in_range = |rows: &[[f64; 2]]| rows.iter().all(|&row| point(row).is_some());
        self.pairs().filter(|(_, rows)| are_places(rows) && is_in_range(rows)).map(|pair| pair.0).collect()
    }

    /// The paths whose numbers mostly lie where the `others` do, if read as a latitude and a longitude.
    pub fn points_among(&self, others: &[Point]) -> Option<[u32; 2]> {
        let square =
            |point: &Point| [point.latitude, point.longitude].map(|angle| (angle / REGION_DEGREES).floor() as i16);
        let region = FxHashSet::from_iter(others.iter().map(square));
        let share_within = |paths: [u32; 2]| {
            let own = self.points(&[paths]);
            (own.iter().filter(|point| region.contains(&square(point))).count() * 100 / own.len().max(1), paths)
        };
        self.possible_points().into_iter().map(share_within).max().filter(|best| best.0 >= 50).map(|best| best.1)
    }
}

fn point([latitude, longitude]: [f64; 2]) -> Option<Point> {
    Point::new(latitude as f32, longitude as f32)
}
