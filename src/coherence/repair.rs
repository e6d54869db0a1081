//! Gives up the least likely links until no atom implies a contradiction.
//!
//! The result is that of adding the links one by one, likeliest first, and skipping each that would contradict those before
//! it. But each atom is searched from just once, unless it does lead to a contradiction.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::store::Rows;

/// The head of a clause whose body is a contradiction.
pub(super) const NOTHING: u32 = u32::MAX;

/// Whatever is so many atoms of the body is the head too.
pub(super) struct Clause {
    pub body: Vec<u32>,
    pub needed: usize,
    pub head: u32,
    /// 0 for an axiom. The clauses of a link have its place among the links, from 1 for the likeliest.
    pub rank: u32,
}

impl Clause {
    pub fn implication(from: u32, to: u32) -> Self {
        Self { body: vec![from], needed: 1, head: to, rank: 0 }
    }
}

/// A contradiction that follows from one atom.
pub(super) struct Clash {
    /// That of the least likely link that it needs.
    pub rank: u32,
    /// How the atom implies each of two that exclude each other.
    pub chains: [Vec<u32>; 2],
    /// Those of all the links in the chains.
    pub ranks: BTreeSet<u32>,
}

struct Reasoner<'a> {
    clauses: &'a [Clause],
    /// For each atom, the clauses that have it in their body.
    uses: Rows<u32>,
    given_up: FxHashSet<u32>,
}

impl<'a> Reasoner<'a> {
    fn new(atoms: usize, clauses: &'a [Clause]) -> Self {
        let entries =
            (0..).zip(clauses).flat_map(|(number, clause)| clause.body.iter().map(move |&atom| (atom, number)));
        Self { clauses, uses: Rows::group(atoms, entries), given_up: FxHashSet::default() }
    }

    /// The contradiction that follows from the likeliest links. This is Dijkstra's search, with a path's highest rank as its length.
    fn first_clash(&self, start: u32) -> Option<Clash> {
        // For each atom, the one before it and the rank of the clause between them.
        let mut reached_from: FxHashMap<u32, (u32, u32)> = FxHashMap::default();
        let mut counts: FxHashMap<u32, usize> = FxHashMap::default();
        let mut open = BinaryHeap::from([Reverse((0, 0, start, (start, 0)))]);
        while let Some(Reverse((rank, steps, atom, from))) = open.pop() {
            if reached_from.contains_key(&atom) {
                continue;
            }
            reached_from.insert(atom, from);
            for &number in &self.uses[atom] {
                let clause = &self.clauses[number as usize];
                let count = if clause.needed == 1 {
                    1
                } else {
                    *counts.entry(number).and_modify(|count| *count += 1).or_insert(1)
                };
                if count != clause.needed || self.given_up.contains(&clause.rank) {
                    continue;
                }
                if clause.head == NOTHING {
                    let other =
                        clause.body.iter().find(|&&other| other != atom && reached_from.contains_key(&other))?;
                    let chain = |end: u32| {
                        let mut chain = Vec::from_iter(std::iter::successors(Some(end), |step| {
                            (*step != start).then(|| reached_from[step].0)
                        }));
                        chain.reverse();
                        chain
                    };
                    let chains = [*other, atom].map(chain);
                    let ranks =
                        chains.iter().flatten().map(|step| reached_from[step].1).filter(|&rank| rank > 0).collect();
                    return Some(Clash { rank, chains, ranks });
                }
                open.push(Reverse((rank.max(clause.rank), steps + 1, clause.head, (atom, clause.rank))));
            }
        }
        None
    }
}

/// The atoms that all the links together make unsatisfiable. One that the axioms alone contradict is no link's fault.
pub(super) fn suspects(atoms: usize, clauses: &[Clause]) -> Vec<u32> {
    let reasoner = Reasoner::new(atoms, clauses);
    // An atom with only one axiom about it is as satisfiable as what that implies. So a long chain is not searched from each step.
    let is_branching = |&atom: &u32| match reasoner.uses[atom] {
        [] => false,
        [only] => clauses[only as usize].rank > 0,
        _ => true,
    };
    let branching = (0..atoms as u32).into_par_iter().filter(is_branching);
    branching.filter(|&atom| reasoner.first_clash(atom).is_some_and(|clash| clash.rank > 0)).collect()
}

/// A clash for each link that is given up, likeliest first.
pub(super) fn repair(atoms: usize, clauses: &[Clause], suspects: &[u32]) -> Vec<Clash> {
    let mut reasoner = Reasoner::new(atoms, clauses);
    let clashing: Vec<_> =
        suspects.par_iter().filter_map(|&atom| Some(Reverse((reasoner.first_clash(atom)?.rank, atom)))).collect();
    let (mut open, mut clashes) = (BinaryHeap::from(clashing), Vec::new());
    while let Some(Reverse((rank, atom))) = open.pop() {
        let Some(clash) = reasoner.first_clash(atom).filter(|clash| clash.rank > 0) else { continue };
        open.push(Reverse((clash.rank, atom)));
        // If its rank has risen since it was queued, another atom may need a likelier link to go first.
        if clash.rank == rank {
            reasoner.given_up.insert(rank);
            clashes.push(clash);
        }
    }
    clashes
}

#[cfg(test)]
mod tests {
    use super::*;

    const ATOMS: u32 = 16;
    const LINKS: u32 = 6;

    fn unsatisfiable(clauses: &[Clause], kept: &[u32]) -> BTreeSet<u32> {
        let clashes = |&start: &u32| {
            let mut known = BTreeSet::from([start]);
            for clause in
                clauses.iter().filter(|clause| kept.contains(&clause.rank)).cycle().take(clauses.len() * ATOMS as usize)
            {
                if clause.body.iter().filter(|atom| known.contains(atom)).count() >= clause.needed {
                    known.insert(clause.head);
                }
            }
            known.contains(&NOTHING)
        };
        (0..ATOMS).filter(clashes).collect()
    }

    #[test]
    fn it_gives_up_what_adding_the_links_one_by_one_would() {
        let mut repaired = 0;
        for seed in 0..400 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut distinct = |count: usize| {
                let mut atoms = Vec::from_iter(0..ATOMS);
                random.shuffle(&mut atoms);
                atoms.split_off(ATOMS as usize - count)
            };
            let mut clauses =
                Vec::from_iter((0..10).map(|_| distinct(2)).map(|ends| Clause::implication(ends[0], ends[1])));
            clauses.extend([2, 3].map(|size| Clause { body: distinct(size), needed: 2, head: NOTHING, rank: 0 }));
            clauses.push(Clause { body: distinct(2), needed: 2, head: distinct(1)[0], rank: 0 });
            for (rank, ends) in (1..=LINKS).map(|rank| (rank, distinct(2))) {
                clauses.extend([0, 1].map(|from| Clause { rank, ..Clause::implication(ends[from], ends[1 - from]) }));
            }
            let (mut kept, mut expected, at_first) = (vec![0], Vec::new(), unsatisfiable(&clauses, &[0]));
            for rank in 1..=LINKS {
                kept.push(rank);
                if unsatisfiable(&clauses, &kept) != at_first {
                    expected.extend(kept.pop());
                }
            }
            assert_eq!(
                Vec::from_iter(
                    repair(ATOMS as usize, &clauses, &suspects(ATOMS as usize, &clauses))
                        .iter()
                        .map(|clash| clash.rank)
                ),
                expected,
                "seed {seed}"
            );
            repaired += usize::from(expected.len() > 1);
        }
        assert!(repaired > 100, "{repaired}");
    }
}
