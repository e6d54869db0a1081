//! One graph as the matcher sees it: entities with facts and edges.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::lexicon::LexiconBuilder;
use super::outline::{NO_NODE, Outline};
use super::paths::{Habits, Path, Role, View};
use super::reading::{NO_VALUE, Reading};
use super::text::{readable, short_name};
use super::value::Form;
use crate::store::{Graph, Rows, TermId, iri};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) struct Fact {
    pub path: u32,
    pub value: u32,
    /// The literal or IRI that the value was read from.
    pub term: TermId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) struct Edge {
    pub path: u32,
    pub node: u32,
}

/// Stands in for a class where an entity has none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Class(TermId),
    Untyped,
}

pub(crate) struct Side {
    pub graph: Graph,
    /// The entities' IRIs, in sorted order. A node is an index into this.
    pub nodes: Vec<TermId>,
    pub kinds: Vec<Kind>,
    /// Whether a node may get a link. The others are evidence only.
    pub is_candidate: Vec<bool>,
    /// Whether the user chose a node, if they chose any.
    pub selected: Option<Vec<bool>>,
    pub paths: Vec<Path>,
    /// Sorted by path.
    pub facts: Rows<Fact>,
    /// In both directions, sorted by path.
    pub edges: Rows<Edge>,
}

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

#[derive(Default)]
struct PathTable {
    habits: Vec<Habits>,
    paths: Vec<Path>,
    ids: FxHashMap<(u32, View, Role), u32>,
}

impl PathTable {
    fn id(&mut self, outline: &Outline, steps: u32, view: View, role: Role) -> u32 {
        *self.ids.entry((steps, view, role)).or_insert_with(|| {
            let habits = match (view, role) {
                (View::Value, role) if role != Role::Key => self.habits[steps as usize],
                (View::Year, _) | (View::NeighbourName, Role::Text) => Habits::default(),
                _ => Habits { uniqueness: 1.0, naming: 0.0 },
            };
            self.paths.push(Path { steps: outline.paths[steps as usize].clone(), view, role, habits });
            self.paths.len() as u32 - 1
        })
    }
}

impl Side {
    pub(super) fn new(outline: &Outline, reading: &Reading, shared: &Shared<'_>, lexicon: &mut LexiconBuilder) -> Self {
        let mut table = PathTable { habits: reading.habits.clone(), ..PathTable::default() };
        let edges = edges(outline, &mut table);
        let (facts, is_candidate) = facts(outline, reading, shared, lexicon, &mut table);
        let kinds =
            outline.nodes.iter().map(|&id| outline.classes.main(id).map_or(Kind::Untyped, Kind::Class)).collect();
        Self {
            graph: outline.graph.clone(),
            nodes: outline.nodes.clone(),
            kinds,
            is_candidate,
            selected: None,
            paths: table.paths,
            facts,
            edges,
        }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn iri(&self, node: u32) -> &str {
        self.graph.text(self.nodes[node as usize])
    }

    pub fn find(&self, iri: &str) -> Option<u32> {
        self.nodes.binary_search(&self.graph.find_iri(iri)?).ok().map(|node| node as u32)
    }

    pub fn candidates(&self) -> impl Iterator<Item = u32> + Clone {
        (0..self.len() as u32).filter(|&node| self.is_candidate[node as usize])
    }

    /// Each node's distinct neighbours.
    pub fn neighbours(&self) -> Rows<u32> {
        Rows::build(self.len(), |node, row| {
            row.extend(self.edges[node].iter().map(|edge| edge.node));
            row.sort_unstable();
            row.dedup();
        })
    }

    pub fn is_selected(&self, node: u32) -> bool {
        self.selected.as_ref().is_none_or(|selected| selected[node as usize])
    }

    pub fn role(&self, path: u32) -> Role {
        self.paths[path as usize].role
    }

    /// Whether a path gives the entity's own classes. Those have a signal of their own.
    pub fn is_type(&self, path: u32) -> bool {
        matches!(self.paths[path as usize].steps[..], [step] if self.graph.text(step) == iri::RDF_TYPE)
    }

    pub fn path_label(&self, path: u32) -> String {
        self.paths[path as usize].label(&self.graph)
    }

    pub fn kind_iri(&self, kind: Kind) -> Option<&str> {
        if let Kind::Class(class) = kind { Some(self.graph.text(class)) } else { None }
    }

    pub fn texts(&self, node: u32) -> impl Iterator<Item = &Fact> + Clone {
        self.facts[node].iter().filter(|fact| self.role(fact.path).is_text())
    }

    pub fn facts_on(&self, node: u32, path: u32) -> &[Fact] {
        let facts = &self.facts[node];
        let rest = &facts[facts.partition_point(|fact| fact.path < path)..];
        &rest[..rest.partition_point(|fact| fact.path == path)]
    }

    /// A fact's value as the graph wrote it.
    pub fn written(&self, fact: &Fact) -> Cow<'_, str> {
        let text = self.graph.text(fact.term);
        if !self.graph.is_literal(fact.term) && self.role(fact.path) <= Role::Text {
            readable(iri::local_name(text)).into()
        } else {
            text.into()
        }
    }

    pub fn label_fact(&self, node: u32) -> Option<&Fact> {
        self.texts(node).min_by_key(|fact| self.paths[fact.path as usize].naming_rank())
    }

    /// Empty if `iri` is no entity.
    pub fn label_of(&self, iri: &str) -> String {
        self.find(iri).map(|node| self.label(node).into_owned()).unwrap_or_default()
    }

    /// What to call a node when showing it to a person.
    pub fn label(&self, node: u32) -> Cow<'_, str> {
        let local = iri::local_name(self.iri(node));
        match (self.label_fact(node), self.kind_iri(self.kinds[node as usize])) {
            (Some(fact), _) => self.written(fact),
            // A hash says nothing to a reader, so its class stands before its start.
            (None, Some(class)) if local.len() > 16 => {
                format!("{} {local:.8}…", readable(iri::local_name(class))).into()
            }
            (None, _) => local.into(),
        }
    }
}

fn edges(outline: &Outline, table: &mut PathTable) -> Rows<Edge> {
    let mut entries = Vec::new();
    let mut last = (NO_NODE, NO_NODE, NO_NODE);
    for (node, (steps, object)) in outline.statements.entries() {
        let Some(other) = outline.node(object) else { continue };
        if other != node && std::mem::replace(&mut last, (node, steps, other)) != last {
            entries.push((node, Edge { path: table.id(outline, steps, View::Forward, Role::Relation), node: other }));
            entries.push((other, Edge { path: table.id(outline, steps, View::Backward, Role::Relation), node }));
        }
    }
    let mut edges = Rows::group(outline.nodes.len(), entries.iter().copied());
    edges.for_each_mut(<[Edge]>::sort_unstable);
    edges
}

/// Also says which nodes are more than a value.
fn facts(
    outline: &Outline,
    reading: &Reading,
    shared: &Shared<'_>,
    lexicon: &mut LexiconBuilder,
    table: &mut PathTable,
) -> (Rows<Fact>, Vec<bool>) {
    const OWN_IRI: u32 = 0;
    let graph = &outline.graph;
    let names = Rows::build(outline.nodes.len(), |node, names| {
        let own = outline.statements[node]
            .iter()
            .filter(|&&(steps, object)| graph.is_literal(object) && reading.roles[steps as usize] == Role::Name);
        names.extend(own.map(|&(_, object)| (reading.value_of[object as usize], object)));
        names.push((reading.iri_names[node as usize], outline.nodes[node as usize]));
    });
    // One graph may give as a literal what the other gives as an entity: its name, or its IRI.
    let is_literal_there = |value: u32| shared.literal_there.get(value as usize) == Some(&true);
    let mut uses = vec![[0_usize; 2]; outline.paths.len()];
    for (steps, neighbour) in
        outline.statements.items().iter().filter_map(|&(steps, object)| Some((steps, outline.node(object)?)))
    {
        uses[steps as usize][usize::from(names[neighbour].iter().any(|name| is_literal_there(name.0)))] += 1;
    }
    let is_textual: Vec<bool> = uses.into_iter().map(|[other, literal]| literal * 2 > other).collect();
    let mut is_entity = vec![true; outline.nodes.len()];
    let is_bare = |node: u32| {
        outline.statements[node].iter().all(|&(_, object)| !graph.is_literal(object) && outline.node(object).is_none())
    };
    let mut facts = Rows::default();
    let mut row = Vec::new();
    for (node, &id) in (0..).zip(&outline.nodes) {
        let mut add = |steps: u32, view: View, role: Role, value: u32, term: TermId| {
            if value != NO_VALUE {
                row.push(Fact { path: table.id(outline, steps, view, role), value, term });
            }
        };
        let initials = |text: &str, lexicon: &mut LexiconBuilder| {
            short_name(text).map_or(NO_VALUE, |name| lexicon.intern(&name.key, Form::Text))
        };
        let iri_name = reading.iri_names[node as usize];
        add(OWN_IRI, View::IriName, Role::Name, iri_name, id);
        add(OWN_IRI, View::Iri, Role::Key, shared.iri_values[node as usize], id);
        add(OWN_IRI, View::IriCode, Role::Suspect, shared.code_values[node as usize], id);
        if shared.compare_initials && iri_name != NO_VALUE {
            add(OWN_IRI, View::Initials, Role::Key, initials(&readable(iri::local_name(graph.text(id))), lexicon), id);
        }
        for &(steps, object) in &outline.statements[node] {
            if let Some(neighbour) = outline.node(object) {
                let role = if is_textual[steps as usize] { Role::Text } else { Role::Key };
                is_entity[neighbour as usize] &= !(role == Role::Text && shared.is_flat_there && is_bare(neighbour));
                for &(value, term) in
                    names[neighbour].iter().filter(|name| role == Role::Text || is_literal_there(name.0))
                {
                    add(steps, View::NeighbourName, role, value, term);
                }
                add(steps, View::NeighbourName, Role::Key, shared.iri_values[neighbour as usize], object);
                continue;
            }
            let value = reading.value_of[object as usize];
            let role = if graph.is_literal(object) { reading.roles[steps as usize] } else { Role::Key };
            add(steps, View::Value, role, value, object);
            if value == NO_VALUE || !role.is_text() {
                continue;
            }
            match lexicon.form(value) {
                Form::Date { parts: [year, ..], .. } => {
                    add(
                        steps,
                        View::Year,
                        Role::Key,
                        lexicon.intern(&year.to_string(), Form::Number(year.into())),
                        object,
                    );
                }
                Form::Text if shared.compare_initials => {
                    add(steps, View::Initials, Role::Key, initials(graph.text(object), lexicon), object)
                }
                _ => {}
            }
        }
        row.sort_unstable();
        row.dedup_by_key(|fact| (fact.path, fact.value));
        facts.push(row.drain(..));
    }
    (facts, is_entity)
}
