//! Turns a graph's statements into the facts and edges of its entities.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::composite::Composite;
use super::interpretation::{Interpretation, NO_VALUE};
use super::lexicon::LexiconBuilder;
use super::outline::{NO_NODE, Outline};
use super::paths::{Path, Profile, Role, View};
use super::side::{Edge, Fact, Kind, Side};
use super::terms;
use crate::store::{Rows, Strings, TermId, iri};
use crate::value::text::{items, readable, short_name};
use crate::value::{Form, Script, placeholder};

/// The path with no steps, which leads to the entity's own IRI.
const OWN_IRI: u32 = 0;

/// What the other graph says that bears on how this one is read.
pub(super) struct Shared<'a> {
    /// For each value, whether the other graph has it as a literal that is not the name of an entity.
    pub literal_there: &'a [bool],
    /// For each node, its IRI as a value, if the other graph uses that identifier in another way.
    pub iri_values: Vec<u32>,
    /// For each node, the opaque end of its IRI as a value, if the other graph has that too.
    pub code_values: Vec<u32>,
    pub compare_initials: bool,
    /// Whether the other graph has next to no edges, so that what this one points to has no counterpart.
    pub is_flat_there: bool,
}

/// Facts are written for this many entities in one task, and this many tasks are merged at a time.
const NODES_PER_TASK: usize = 512;
const TASKS_PER_MERGE: usize = 32;

/// A path of the outline, how it is viewed, and its role.
type PathKey = (u32, View, Role);

/// Numbers paths as they are met.
#[derive(Default)]
struct PathTable {
    keys: Vec<PathKey>,
    ids: FxHashMap<PathKey, u32>,
}

impl PathTable {
    fn id(&mut self, key: PathKey) -> u32 {
        *self.ids.entry(key).or_insert_with(|| {
            self.keys.push(key);
            self.keys.len() as u32 - 1
        })
    }
}

fn path(outline: &Outline, interpretation: &Interpretation, (steps, view, role): PathKey) -> Path {
    let profile = match (view, role) {
        (View::Value, role) if role != Role::Key => interpretation.profiles[steps as usize],
        (View::Year | View::Start | View::End | View::FullDate | View::Unqualified | View::FormerName, _)
        | (View::NeighbourName, Role::Text) => Profile::default(),
        _ => Profile { uniqueness: 1.0, naming: 0.0 },
    };
    let composite = interpretation.composites.iter().find(|composite| key_of(composite) == (steps, view, role));
    let later_parts = composite.into_iter().flat_map(|composite| composite.parts().skip(1));
    let route = |path: u32| outline.routes[path as usize].clone();
    Path { route: route(steps), view, role, profile, other_pieces: later_parts.map(route).collect() }
}

fn key_of(composite: &Composite) -> PathKey {
    (composite.parts().next().unwrap_or_default(), composite.view, composite.role)
}

/// The facts of some entities. Their paths, new values and joined values are numbered within it.
#[derive(Default)]
struct Draft {
    facts: Rows<Fact>,
    table: PathTable,
    /// The values that the lexicon lacked. Their numbers follow its own.
    new_values: Vec<(String, Form)>,
    composed: Strings,
}

impl Draft {
    /// Appends a later draft, which was written when the `lexicon` had `known` values.
    fn append(&mut self, later: &Self, lexicon: &mut LexiconBuilder, known: u32, terms: TermId) {
        let paths = Vec::from_iter(later.table.keys.iter().map(|&key| self.table.id(key)));
        let values = Vec::from_iter(later.new_values.iter().map(|(key, form)| lexicon.intern(key, *form)));
        let shift = self.composed.len() as TermId;
        later.composed.iter().for_each(|written| self.composed.push(written));
        for facts in later.facts.iter() {
            self.facts.push(facts.iter().map(|&Fact { path, value, term }| Fact {
                path: paths[path as usize],
                value: value.checked_sub(known).map_or(value, |new| values[new as usize]),
                term: if term < terms { term } else { term + shift },
            }));
        }
    }
}

pub(super) fn side(
    outline: &Outline,
    interpretation: &Interpretation,
    shared: &Shared<'_>,
    lexicon: &mut LexiconBuilder,
) -> Side {
    let mut all = Draft::default();
    let (edges, names) =
        rayon::join(|| edges(outline, interpretation, &mut all.table), || names(outline, interpretation));
    let is_textual = textual_paths(outline, &names, shared);
    let is_described = Vec::from_iter((0..outline.nodes.len() as u32).map(|node| outline.is_described(node)));
    // An IRI that only says which kind a part is has no record and no edges, and so nothing to be linked by.
    let mut is_candidate =
        Vec::from_iter(is_described.iter().zip(edges.iter()).map(|(&is, edges)| is || !edges.is_empty()));
    let is_bare = |node: u32| {
        let is_said = |object: TermId| outline.graph.is_literal(object) || outline.node(object).is_some();
        !outline.statements[node].iter().any(|&(_, object)| is_said(object))
    };
    let deprecated: FxHashMap<u32, Option<u32>> = (terms::deprecated(&outline.graph).into_iter())
        .filter_map(|(old, new)| Some((outline.node(old)?, new.and_then(|new| outline.node(new)))))
        .collect();
    deprecated.keys().for_each(|&node| is_candidate[node as usize] = false);
    let mut replaced = Rows::group(outline.nodes.len(), deprecated.iter().filter_map(|(&old, &new)| Some((new?, old))));
    replaced.for_each_mut(<[u32]>::sort_unstable);
    for &(steps, object) in outline.statements.items().iter().filter(|_| shared.is_flat_there) {
        // A node that is only a name, where the other graph has a literal, is a value and no entity.
        if let Some(neighbour) = outline.node(object).filter(|&node| is_textual[steps as usize] && is_bare(node)) {
            is_candidate[neighbour as usize] = false;
        }
    }
    let nodes = Vec::from_iter(0..outline.nodes.len() as u32);
    all.facts.reserve(nodes.len(), outline.statements.items().len() * 3 / 2 + nodes.len());
    for nodes in nodes.chunks(NODES_PER_TASK * TASKS_PER_MERGE) {
        let write = |nodes: &[u32]| {
            let mut writer =
                FactWriter { outline, interpretation, shared, lexicon, draft: Draft::default(), row: Vec::new() };
            nodes.iter().for_each(|&node| writer.add_entity(node, &replaced[node], &names, &is_textual));
            writer.draft
        };
        let (drafts, known) = (nodes.par_chunks(NODES_PER_TASK).map(write).collect::<Vec<_>>(), lexicon.len() as u32);
        drafts.iter().for_each(|draft| all.append(draft, lexicon, known, outline.graph.term_count() as TermId));
    }
    all.facts.shorten(|facts| {
        facts.sort_unstable();
        let mut kept = 0;
        for at in 0..facts.len() {
            if kept == 0 || (facts[kept - 1].path, facts[kept - 1].value) != (facts[at].path, facts[at].value) {
                facts[kept] = facts[at];
                kept += 1;
            }
        }
        kept
    });
    Side {
        graph: outline.graph.clone(),
        nodes: outline.nodes.clone(),
        kinds: outline
            .nodes
            .par_iter()
            .map(|&id| outline.classes.main(id).map_or(Kind::Untyped, Kind::Class))
            .collect(),
        sorts: outline.sorts.clone(),
        deprecated,
        languages: Vec::new(),
        is_candidate,
        is_described,
        anonymous: interpretation.anonymous(outline),
        parts: outline.parts.clone(),
        chosen: None,
        selected: None,
        paths: all.table.keys.iter().map(|&key| path(outline, interpretation, key)).collect(),
        facts: all.facts,
        edges,
        composed: all.composed,
    }
}

impl Shared<'_> {
    fn is_literal(&self, value: u32) -> bool {
        self.literal_there.get(value as usize) == Some(&true)
    }
}

fn edges(outline: &Outline, interpretation: &Interpretation, table: &mut PathTable) -> Rows<Edge> {
    let mut entries = Vec::new();
    let mut last = (NO_NODE, NO_NODE, NO_NODE);
    for (node, (steps, object)) in outline.statements.entries() {
        let Some(other) = interpretation.neighbour(outline, (steps, object)) else { continue };
        if other != node && std::mem::replace(&mut last, (node, steps, other)) != last {
            entries.push((node, Edge { path: table.id((steps, View::Forward, Role::Relation)), node: other }));
            entries.push((other, Edge { path: table.id((steps, View::Backward, Role::Relation)), node }));
        }
    }
    let mut edges = Rows::group(outline.nodes.len(), entries.iter().copied());
    edges.for_each_mut(<[Edge]>::sort_unstable);
    edges
}

/// For each path, whether it mostly leads to entities whose names the other graph gives as literals.
fn textual_paths(outline: &Outline, names: &Rows<(u32, TermId)>, shared: &Shared<'_>) -> Vec<bool> {
    let mut uses = vec![[0_usize; 2]; outline.routes.len()];
    for &(steps, object) in outline.statements.items() {
        if let Some(neighbour) = outline.node(object) {
            uses[steps as usize][usize::from(names[neighbour].iter().any(|name| shared.is_literal(name.0)))] += 1;
        }
    }
    uses.into_iter().map(|[other, literal]| literal * 2 > other).collect()
}

/// Collects the facts of one entity at a time in `row`.
struct FactWriter<'a> {
    outline: &'a Outline,
    interpretation: &'a Interpretation,
    shared: &'a Shared<'a>,
    lexicon: &'a LexiconBuilder,
    draft: Draft,
    row: Vec<Fact>,
}

/// For each node, the values of its names and their terms.
fn names(outline: &Outline, interpretation: &Interpretation) -> Rows<(u32, TermId)> {
    Rows::build(outline.nodes.len(), |node, names| {
        for &(steps, object) in &outline.statements[node] {
            if outline.graph.is_literal(object) && interpretation.roles[steps as usize] == Role::Name {
                names.push((interpretation.value(steps, object), object));
            }
        }
        names.push((interpretation.iri_names[node as usize], outline.nodes[node as usize]));
    })
}

impl FactWriter<'_> {
    fn add_entity(&mut self, node: u32, replaces: &[u32], names: &Rows<(u32, TermId)>, is_textual: &[bool]) {
        let (outline, shared) = (self.outline, self.shared);
        self.add_own_iri(node);
        self.add_composites(node);
        self.add_name_variants(node, replaces);
        for &(steps, object) in &outline.statements[node] {
            let Some(neighbour) = self.interpretation.neighbour(outline, (steps, object)) else {
                self.add_value(steps, object);
                continue;
            };
            let role = if is_textual[steps as usize] { Role::Text } else { Role::Key };
            for &(value, term) in names[neighbour].iter().filter(|name| role == Role::Text || shared.is_literal(name.0))
            {
                self.add(steps, View::NeighbourName, role, value, term);
            }
            self.add(steps, View::NeighbourName, Role::Key, shared.iri_values[neighbour as usize], object);
        }
        self.draft.facts.push(self.row.drain(..));
    }

    fn intern(&mut self, key: String, form: Form) -> u32 {
        self.lexicon.get(&key).unwrap_or_else(|| {
            self.draft.new_values.push((key, form));
            (self.lexicon.len() + self.draft.new_values.len() - 1) as u32
        })
    }

    fn form(&self, value: u32) -> Form {
        let new = (value as usize).checked_sub(self.lexicon.len());
        new.map_or_else(|| self.lexicon.form(value), |new| self.draft.new_values[new].1)
    }

    fn add(&mut self, steps: u32, view: View, role: Role, value: u32, term: TermId) {
        if value != NO_VALUE {
            self.row.push(Fact { path: self.draft.table.id((steps, view, role)), value, term });
        }
    }

    fn add_own_iri(&mut self, node: u32) {
        let (id, name) = (self.outline.nodes[node as usize], self.interpretation.iri_names[node as usize]);
        self.add(OWN_IRI, View::IriName, Role::Name, name, id);
        self.add(OWN_IRI, View::Iri, Role::Key, self.shared.iri_values[node as usize], id);
        self.add(OWN_IRI, View::IriCode, Role::Bookkeeping, self.shared.code_values[node as usize], id);
        if self.shared.compare_initials && name != NO_VALUE {
            let graph = &self.outline.graph;
            self.add_search_keys(OWN_IRI, name, || readable(iri::local_name(graph.text(id))), id);
        }
    }

    fn add_value(&mut self, steps: u32, object: TermId) {
        let graph = &self.outline.graph;
        let role = self.interpretation.roles[steps as usize];
        let role = if graph.is_literal(object) || role == Role::Constant { role } else { Role::Key };
        let value = self.interpretation.value(steps, object);
        self.add(steps, View::Value, role, value, object);
        if !role.is_text() {
            return;
        }
        if let Some([_, start, end]) = self.interpretation.heading(steps, object) {
            self.add(steps, View::Start, Role::Code, start, object);
            self.add(steps, View::End, Role::Code, end, object);
            // A bare range is compared by its ends. As a whole it is there for `--must-match`.
            let whole = self.interpretation.value_of[object as usize];
            if value == NO_VALUE && whole != NO_VALUE && matches!(self.form(whole), Form::Span(_)) {
                self.add(steps, View::Value, Role::Piece, whole, object);
            }
        }
        if (Role::Alias..=Role::Text).contains(&role) && self.interpretation.has_lists[steps as usize] {
            let items = items(graph.text(object)).filter_map(crate::value::of_text);
            for (key, form) in items.filter(|item| !placeholder::CUSTOMARY.contains(&item.0.as_str())) {
                let item = self.intern(key, form);
                self.add(steps, View::Item, Role::Key, item, object);
            }
        }
        if value != NO_VALUE {
            self.add_search_keys(steps, value, || graph.text(object), object);
        }
    }

    /// A term also goes by its names without their qualifiers, and by those of the terms that it `replaces`.
    fn add_name_variants(&mut self, node: u32, replaces: &[u32]) {
        let (outline, interpretation) = (self.outline, self.interpretation);
        let names = |node: u32, last: Role| {
            let statements = outline.statements[node].iter().copied();
            statements.filter(move |&(steps, object)| {
                interpretation.roles[steps as usize] <= last && outline.graph.is_literal(object)
            })
        };
        let mut add = |(steps, object): (u32, TermId), view: View, text: Option<&str>| {
            if let Some((key, form)) = text.and_then(crate::value::of_text) {
                let value = self.intern(key, form);
                self.add(steps, view, Role::Alias, value, object);
            }
        };
        if outline.sorts[node as usize].is_term() {
            names(node, Role::Alias)
                .for_each(|name| add(name, View::Unqualified, terms::unqualified(outline.graph.text(name.1))));
        }
        for name in replaces.iter().flat_map(|&old| names(old, Role::Name)) {
            add(name, View::FormerName, Some(terms::former_name(outline.graph.text(name.1))));
        }
    }

    fn add_composites(&mut self, node: u32) {
        let (outline, interpretation) = (self.outline, self.interpretation);
        let values_on = |path: u32| {
            let objects = outline.statements[node]
                .iter()
                .filter(move |statement| statement.0 == path && outline.graph.is_literal(statement.1));
            objects
                .map(move |&(_, object)| (interpretation.value(path, object), object))
                .filter(|part| part.0 != NO_VALUE)
        };
        for composite in &interpretation.composites {
            for parts in composite.combinations(values_on) {
                let Some((key, form)) = composite.join(parts, self.lexicon) else { continue };
                let texts = parts.iter().flatten().map(|part| outline.graph.text(part.1).trim());
                let written = match form {
                    Form::Date { parts: [year, month, 0], .. } => format!("{year:04}-{month:02}"),
                    Form::Date { parts: [year, month, day], .. } => format!("{year:04}-{month:02}-{day:02}"),
                    _ => texts.collect::<Vec<_>>().join(composite.separator()),
                };
                let (value, (steps, view, role)) = (self.intern(key, form), key_of(composite));
                let term = (outline.graph.term_count() + self.draft.composed.len()) as TermId;
                self.draft.composed.push(&written);
                self.add(steps, view, role, value, term);
                self.add_search_keys(steps, value, || &written, term);
            }
        }
    }

    /// A date's year, a name's initials and an interval's stretches, by which the search finds a less precise form of the value.
    fn add_search_keys<T: AsRef<str>>(&mut self, steps: u32, value: u32, written: impl FnOnce() -> T, term: TermId) {
        match self.form(value) {
            Form::Date { parts: [year, ..], .. } => {
                let year = self.intern(year.to_string(), Form::Number(year.into()));
                self.add(steps, View::Year, Role::Key, year, term);
            }
            Form::Interval([start, end]) => {
                // Stretches of two sizes, so that intervals of unlike lengths still meet in one.
                let size = (end - start).max(1).ilog2();
                for size in [size, (size + 1).min(u32::BITS - 1)] {
                    for place in start >> size..=end >> size {
                        let stretch = self.intern(format!("{size}:{place}"), Form::Text(Script::LATIN));
                        self.add(steps, View::Stretch, Role::Key, stretch, term);
                    }
                }
            }
            Form::Text(_) if self.shared.compare_initials => {
                let initials =
                    short_name(written().as_ref()).map(|name| self.intern(name.key, Form::Text(Script::LATIN)));
                self.add(steps, View::Initials, Role::Key, initials.unwrap_or(NO_VALUE), term);
            }
            _ => {}
        }
    }
}
