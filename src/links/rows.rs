//! Finds the row of a table that a stored link was made for, through edits, sorting and renumbering.
//!
//! A row's IRI has its id and a check of its cells. The cells are trusted before the id.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::store::iri::local_name;
use crate::store::minted::{self, Cells};
use crate::store::{Graph, TermId};

/// The rows of one graph.
pub(super) struct Rows<'a> {
    graph: &'a Graph,
    /// Made when first needed, as most links find their row under its id.
    by_check: OnceLock<ByCheck>,
    /// Whether some stored link found its row under another id.
    pub is_renumbered: bool,
}

#[derive(Default)]
struct ByCheck {
    /// For every check that a row can have, that row. `None` if several can.
    rows: FxHashMap<String, Option<TermId>>,
    /// For the part of a check that stands for a name, how many rows have such a cell.
    names: FxHashMap<String, u32>,
    /// Whether the ids only count the rows, and so may be another row's tomorrow.
    are_numbered: bool,
}

impl<'a> Rows<'a> {
    pub fn of(graph: &'a Graph) -> Self {
        Self { graph, by_check: OnceLock::new(), is_renumbered: false }
    }

    fn cells(&self, row: TermId) -> Cells<'a> {
        let graph = self.graph;
        let literals = graph.about(row).iter().filter(|triple| graph.is_literal(triple[2]));
        Cells::new(literals.map(|triple| graph.text(triple[2])), local_name(graph.text(row)))
    }

    fn by_check(&self) -> &ByCheck {
        self.by_check.get_or_init(|| {
            let (mut found, mut numbers, mut count) = (ByCheck::default(), FxHashSet::default(), 0);
            for row in self.graph.iris().filter(|&id| self.graph.text(id).starts_with(minted::TABLE)) {
                count += 1;
                numbers.extend(local_name(self.graph.text(row)).parse::<usize>());
                for check in self.cells(row).checks() {
                    *found.names.entry(minted::name_part(&check).to_owned()).or_default() += 1;
                    found.rows.entry(check).and_modify(|known| *known = None).or_insert(Some(row));
                }
            }
            found.are_numbered = numbers.len() == count && numbers.iter().all(|&number| number <= count + 1);
            found
        })
    }

    /// The row with this `check`. `with_id` are the rows that have the stored id now.
    pub fn find(&self, check: &str, with_id: &[TermId]) -> Option<TermId> {
        let only = |test: &dyn Fn(&str) -> bool| {
            let mut rows = with_id.iter().copied().filter(|&row| self.cells(row).checks().any(|own| test(&own)));
            rows.next().filter(|_| rows.next().is_none())
        };
        if let Some(unchanged) = only(&|own| own == check) {
            return Some(unchanged);
        }
        let all = self.by_check();
        // The check of a row with one cell is too short to tell it among all the others.
        if let Some(&renumbered) = all.rows.get(check).filter(|_| minted::has_other_cells(check)) {
            return renumbered;
        }
        // Its cells were edited. With row numbers for ids, a namesake or a relative may have moved into its place.
        let namesakes = all.names.get(minted::name_part(check)).copied().unwrap_or(0);
        let with_name = only(&|own| minted::name_part(own) == minted::name_part(check));
        let with_part_of_name = || only(&|own| minted::shares_a_part(own, check));
        match namesakes {
            _ if !all.are_numbered => with_name.or_else(with_part_of_name),
            0 if !self.is_renumbered => with_part_of_name(),
            1 => with_name,
            _ => None,
        }
    }
}
