//! Puts the rows of two records side by side, by one rule after another.

use rustc_hash::FxHashMap;

use super::record::Row;
use crate::records::{LEFT, RIGHT};

/// A rule that tries every row with every other reads only this many of each record.
const MAX_TRIED: usize = 200;

/// A row of each side's record, or of one.
pub(super) type Paired = [Option<Row>; 2];

pub(super) struct RowPairing {
    /// One for each left row.
    paired: Vec<Paired>,
    /// `None` for a row that has been paired.
    rights: Vec<Option<Row>>,
}

impl RowPairing {
    pub fn new(lefts: Vec<Row>, rights: Vec<Row>) -> Self {
        Self {
            paired: lefts.into_iter().map(|row| [Some(row), None]).collect(),
            rights: rights.into_iter().map(Some).collect(),
        }
    }

    fn open_rights(&self) -> impl Iterator<Item = (usize, &Row)> {
        self.rights.iter().enumerate().filter_map(|(at, row)| Some((at, row.as_ref()?)))
    }

    /// Gives each open left row the first open right row among those whose positions `fitting` gives.
    fn pair(&mut self, mut fitting: impl FnMut(&Row, &[Option<Row>]) -> Vec<usize>) {
        for [left, right] in self.paired.iter_mut().filter(|rows| rows[RIGHT].is_none()) {
            let positions = left.iter().flat_map(|left| fitting(left, &self.rights));
            *right = positions.filter(|&at| self.rights[at].is_some()).min().and_then(|at| self.rights[at].take());
        }
    }

    /// `pairs` are a left and a right path that say the same.
    pub fn pair_by_paths(&mut self, pairs: impl Iterator<Item = [u32; 2]>) {
        let mut by_right_path: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
        for (at, row) in self.open_rights() {
            row.paths.iter().for_each(|&path| by_right_path.entry(path).or_default().push(at));
        }
        let mut by_left_path: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
        for paths in pairs {
            by_left_path.entry(paths[LEFT]).or_default().extend(by_right_path.get(&paths[RIGHT]).into_iter().flatten());
        }
        self.pair(|left, _| left.paths.iter().filter_map(|path| by_left_path.get(path)).flatten().copied().collect());
    }

    pub fn pair_by_headings(&mut self) {
        let mut by_heading: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        self.open_rights().for_each(|(at, row)| by_heading.entry(row.heading.clone()).or_default().push(at));
        self.pair(|left, _| by_heading.get(&left.heading).cloned().unwrap_or_default());
    }

    /// `go_together` takes a left and a right row.
    pub fn pair_where(&mut self, go_together: impl Fn([&Row; 2]) -> bool) {
        let open: Vec<usize> = self.open_rights().take(MAX_TRIED).map(|(at, _)| at).collect();
        let mut tried = 0;
        self.pair(|left, rights| {
            tried += 1;
            let fits = |&at: &usize| rights[at].as_ref().is_some_and(|right| go_together([left, right]));
            Vec::from_iter(if tried <= MAX_TRIED { open.iter().copied().find(fits) } else { None })
        });
    }

    pub fn into_rows(self) -> Vec<Paired> {
        self.paired.into_iter().chain(self.rights.into_iter().flatten().map(|row| [None, Some(row)])).collect()
    }
}
