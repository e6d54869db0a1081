//! Finds the entities that stored links name.
//!
//! An IRI that a graph has is that entity. Any other name binds only where one entity alone fits it:
//!
//! | name | it fits |
//! |---|---|
//! | a minted row | the row with its cells, or else an edited one with its id: see [`Rows`] |
//! | another minted IRI | the same but for the graph's key |
//! | a `file:` IRI of a row, as version 0.1.0 wrote them | a row with its id and its label, or else with its file's name |
//! | a `file:` IRI that a relative IRI gave | the same relative IRI |
//! | a bare id | an IRI that ends in it |

use std::collections::BTreeMap;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::rows::Rows;
use super::{Link, LinkSet, spreadsheet_text};
use crate::pair::SIDES;
use crate::store::iri::{self, local_name};
use crate::store::minted;
use crate::store::{Graph, Homes, TermId};
use crate::{Error, Input, Result};

/// How many of the given links and bans did not bind as they were written.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Unbound {
    /// Links whose entities are not both in the graphs.
    pub links: usize,
    /// Such bans.
    pub bans: usize,
    /// Links and bans that name the rows of a file that is gone, and bound by their ids alone.
    pub by_id_alone: usize,
    /// Rows of a matched sheet that only [refer](LinkSet::references) to their match, and so are not the same as it.
    pub references: usize,
}

impl std::fmt::Display for Unbound {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let notes = [
            (self.links, "Given links whose entities are not both in the graphs"),
            (self.bans, "Bans whose entities are not both in the graphs"),
            (self.by_id_alone, "Given links and bans that name another file, and were bound by their ids alone"),
            (self.references, "Rows of a sheet that refer to their match, and are not the same as it"),
        ];
        notes.into_iter().filter(|note| note.0 > 0).try_for_each(|(count, note)| writeln!(out, "{note}: {count}"))
    }
}

/// How well a name fits an entity. More is better.
type Fit = usize;
const BY_ID_ALONE: Fit = 0;
const BY_ID: Fit = 1;
const RENUMBERED: Fit = 999;
const CHECKED: Fit = 1000;
const EXACT: Fit = 1_000_000;

/// Whether a name means something only beside the user's own files, and so must go into no output as it is.
pub(crate) fn is_local(name: &str) -> bool {
    name.starts_with("file:") || name.starts_with(minted::PREFIX) || !name.contains(':')
}

/// The last part of the IRIs that a name may stand for.
fn last_part(name: &str) -> String {
    if name.starts_with("file:") || name.starts_with(minted::PREFIX) {
        local_name(name).to_owned()
    } else {
        iri::escape(name).to_string()
    }
}

/// Whether two names can be one row's or one entity's, as far as they show that without the graphs.
fn are_compatible(a: &str, b: &str) -> bool {
    match [a, b].map(minted::split) {
        [Some((_, a)), Some((_, b))] => a == b,
        [None, None] if a.contains(':') && b.contains(':') => false,
        _ => true,
    }
}

pub(crate) struct Binder<'a> {
    graphs: Vec<&'a Graph>,
    homes: Homes<'a>,
    labels: &'a BTreeMap<String, String>,
    by_last_part: Vec<OnceLock<FxHashMap<&'a str, Vec<TermId>>>>,
    rows: Vec<Rows<'a>>,
}

impl<'a> Binder<'a> {
    pub fn new(graphs: &[&'a Graph], labels: &'a BTreeMap<String, String>) -> Self {
        let rows = graphs.iter().map(|graph| Rows::of(graph)).collect();
        let by_last_part = vec![OnceLock::new(); graphs.len()];
        Self { graphs: graphs.to_vec(), homes: Homes::new(graphs), labels, rows, by_last_part }
    }

    /// For binding all of a set, whose links together show whether a table was renumbered.
    pub fn for_links(graphs: &[&'a Graph], set: &'a LinkSet) -> Self {
        let mut binder = Self::new(graphs, &set.labels);
        let ends = || set.links.iter().chain(&set.bans).flat_map(|link| [&link.source, &link.target]);
        for side in 0..graphs.len() {
            let has_moved = |name: &String| {
                let is_stored_table =
                    name.starts_with(minted::TABLE) && graphs.iter().all(|graph| graph.find_iri(name).is_none());
                is_stored_table && binder.find(side, name).is_some_and(|(iri, _)| local_name(iri) != local_name(name))
            };
            binder.rows[side].is_renumbered = ends().any(has_moved);
        }
        binder
    }

    /// For binding names one at a time. One name cannot show whether a table was renumbered, so any may have been.
    #[cfg(feature = "reconciliation-server")]
    pub fn assuming_renumbering(mut self) -> Self {
        self.rows.iter_mut().for_each(|rows| rows.is_renumbered = true);
        self
    }

    /// The IRI of the one entity of a side that fits `name` best.
    pub fn find(&self, side: usize, name: &str) -> Option<(&'a str, Fit)> {
        let graph = self.graphs[side];
        if let Some(id) = graph.find_iri(name) {
            return Some((graph.text(id), EXACT));
        }
        if name.contains("://") && !name.starts_with("file:") {
            return None;
        }
        let by_last_part = self.by_last_part[side].get_or_init(|| {
            let mut index: FxHashMap<&str, Vec<TermId>> = FxHashMap::default();
            for id in graph.iris().filter(|&id| !graph.about(id).is_empty()) {
                index.entry(local_name(graph.text(id))).or_default().push(id);
            }
            index
        });
        let candidates = by_last_part.get(last_part(name).as_str()).map_or(&[][..], Vec::as_slice);
        if let Some((_, rest)) = minted::split(name).filter(|_| name.starts_with(minted::TABLE)) {
            let row = self.rows[side].find(rest.split_once('/')?.0, candidates)?;
            // Two tables may have an equal row. The one that also has the id is meant.
            return Some((graph.text(row), if candidates.contains(&row) { CHECKED } else { RENUMBERED }));
        }
        let mut fits: Vec<(Fit, TermId)> =
            candidates.iter().filter_map(|&id| Some((self.fit(side, name, id)?, id))).collect();
        fits.sort_unstable();
        let (fit, id) = fits.pop()?;
        fits.last().is_none_or(|second| second.0 < fit).then(|| (graph.text(id), fit))
    }

    /// How well `name` fits an entity with the same last part.
    fn fit(&self, side: usize, name: &str, id: TermId) -> Option<Fit> {
        let (graph, iri) = (self.graphs[side], self.graphs[side].text(id));
        let literals =
            || graph.about(id).iter().filter(|triple| graph.is_literal(triple[2])).map(|triple| graph.text(triple[2]));
        let relative = minted::split(iri).filter(|_| iri.starts_with(minted::GRAPH)).map(|(_, rest)| rest);
        match (minted::split(name), name.starts_with("file:")) {
            (Some((_, rest)), _) => (relative == Some(rest)).then_some(CHECKED),
            (None, false) => Some(BY_ID),
            (None, true) if relative.is_some() => name.strip_suffix(relative?)?.ends_with('/').then_some(CHECKED),
            (None, true) => {
                let (url, _) = name.split_once('#').filter(|_| iri.starts_with(minted::TABLE))?;
                let shared_parts =
                    |other: &str| url.rsplit('/').zip(other.rsplit('/')).take_while(|(a, b)| a == b).count();
                let own = shared_parts(&graph.files().iter().find(|file| iri.starts_with(&file.namespace))?.url);
                if let Some(label) = self.labels.get(name) {
                    let is_in_label = |cell: &str| {
                        let cell = spreadsheet_text(cell);
                        *label == cell
                            || (cell.contains(char::is_alphabetic)
                                && label.split(' ').next_back() == cell.split(' ').next_back()
                                && label.ends_with(&cell))
                    };
                    return literals().any(is_in_label).then_some(CHECKED + own);
                }
                let is_another_file = || {
                    let mut files = self.graphs.iter().flat_map(|graph| graph.files());
                    files.any(|file| shared_parts(&file.url) > 0) || Input::path_of(url).exists()
                };
                if own > 0 { Some(BY_ID + own) } else { (!is_another_file()).then_some(BY_ID_ALONE) }
            }
        }
    }

    /// The source's and the target's IRI of two names in either order, and whether ids alone bound them.
    pub fn pair(&self, names: [&str; 2]) -> Option<([&'a str; 2], bool)> {
        let in_order = |[source, target]: [&str; 2]| Some([self.find(0, source)?, self.find(1, target)?]);
        // Bare ids are in both tables, so only their order says which is which.
        let is_turnable = names.iter().any(|name| name.contains(':'));
        let turned = in_order([names[1], names[0]]).filter(|_| is_turnable);
        // Of equals, the last is taken.
        let best = turned.into_iter().chain(in_order(names)).max_by_key(|ends| ends[0].1 + ends[1].1)?;
        Some((best.map(|end| end.0), best.iter().any(|end| end.1 == BY_ID_ALONE)))
    }

    /// The IRI of the one entity of any graph that fits `name` best.
    pub fn find_anywhere(&self, name: &str) -> Option<(&'a str, Fit)> {
        if let Some((_, iri)) = self.homes.find(name) {
            return Some((iri, EXACT));
        }
        let mut found: Vec<_> = (0..self.graphs.len()).filter_map(|side| self.find(side, name)).collect();
        found.sort_by_key(|found| found.1);
        found.pop().filter(|best| found.iter().all(|other| other.1 < best.1 || other.0 == best.0))
    }

    /// Like [`Binder::pair`], but the two may be in any of the graphs, or both in one.
    fn anywhere(&self, names: [&str; 2]) -> Option<([&'a str; 2], bool)> {
        let each_alone = || {
            let ends = [self.find_anywhere(names[0])?, self.find_anywhere(names[1])?];
            ends.iter().all(|end| end.1 >= CHECKED || self.graphs.len() != 2).then(|| (ends.map(|end| end.0), false))
        };
        let across = (self.graphs.len() == 2).then(|| self.pair(names)).flatten();
        let is_exact = |ends: &([&str; 2], bool)| ends.0 == names;
        each_alone()
            .filter(|ends| is_exact(ends) && across.is_none_or(|across| across.0 != [names[1], names[0]]))
            .or(across)
            .or_else(each_alone)
    }
}

impl LinkSet {
    /// These links and bans with their entities as the `graphs` spell them. Those with a local name that fits
    /// nothing are left out.
    ///
    /// # Errors
    /// If there are some, and none binds.
    pub(crate) fn bound_to(&self, graphs: &[&Graph]) -> Result<(Self, Unbound)> {
        let references = self.references.values().map(Vec::len).sum();
        let (binder, mut unbound) = (Binder::for_links(graphs, self), Unbound { references, ..Unbound::default() });
        let mut bound = Self::default();
        for (given, kept, strays) in
            [(&self.links, &mut bound.links, &mut unbound.links), (&self.bans, &mut bound.bans, &mut unbound.bans)]
        {
            for link in given {
                if let Some(([source, target], is_by_id_alone)) = binder.anywhere([&link.source, &link.target]) {
                    kept.push(Link { source: source.into(), target: target.into(), ..*link });
                    unbound.by_id_alone += usize::from(is_by_id_alone);
                } else {
                    kept.extend((!is_local(&link.source) && !is_local(&link.target)).then(|| link.clone()));
                    *strays += 1;
                }
            }
        }
        let count = self.links.len() + self.bans.len();
        if let Some(first) =
            self.links.iter().chain(&self.bans).next().filter(|_| unbound.links + unbound.bans == count)
        {
            return Err(Error::Input(format!(
                "none of the {count} given links and bans is between entities of these graphs. The first is between {} and {}. \
                 Check that they were made for these graphs, with the same base and id column",
                first.source, first.target
            )));
        }
        bound.tidy();
        Ok((bound, unbound))
    }

    /// These links with their rows spelt as `other` spells them, so that two files of links can be compared.
    pub(crate) fn spelt_like(&self, other: &[&Link]) -> Self {
        let spellings = SIDES.map(|side| {
            let mut by_last_part: FxHashMap<String, Vec<&String>> = FxHashMap::default();
            for name in other.iter().map(|link| [&link.source, &link.target][side]) {
                let part = if is_local(name) { last_part(name) } else { local_name(name).to_owned() };
                let names = by_last_part.entry(part).or_default();
                // Two spellings are enough to show that a name is ambiguous.
                if names.len() < 8 && !names.contains(&name) {
                    names.push(name);
                }
            }
            by_last_part
        });
        let spelt = |side: usize, name: &String| {
            let names = spellings[side].get(&last_part(name)).filter(|_| is_local(name)).into_iter().flatten();
            let is_compatible =
                |other: &&&String| are_compatible(name, other) && (is_local(other) || !name.contains(':'));
            match Vec::from_iter(names.filter(is_compatible))[..] {
                [only] => (*only).clone(),
                _ => name.clone(),
            }
        };
        let respelt = |links: &[Link]| -> Vec<Link> {
            links
                .iter()
                .map(|link| Link { source: spelt(0, &link.source), target: spelt(1, &link.target), ..*link })
                .collect()
        };
        Self {
            links: respelt(&self.links),
            bans: respelt(&self.bans),
            unsure: respelt(&self.unsure),
            ..Self::default()
        }
    }
}
