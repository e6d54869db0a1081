//! An entity as a catalogue record. What hangs on nameless nodes around it, such as the event of its creation, is its own.

use rustc_hash::{FxHashMap, FxHashSet};

use super::words::{heading, inverse, property_words};
use crate::index::{Fact, Role, Side, View};
use crate::store::{TermId, iri};
use crate::value::text::readable;

/// How far nameless nodes are followed, how many of them, and up to how many edges one may have.
const MAX_DEPTH: usize = 2;
const MAX_NAMELESS: usize = 16;
const MAX_DEGREE: usize = 12;
const MAX_STEPS: usize = 6;
/// Of one entity's statements, and of the entities that point to it by one property, so many are read.
const MAX_STATEMENTS: usize = 2000;
const MAX_POINTING: usize = 200;

/// What a row is about, in the order in which rows are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    Name,
    Own,
    Nested,
    /// Row numbers and timestamps, which two graphs do not share.
    Bookkeeping,
}

pub(super) struct Row {
    pub heading: String,
    pub topic: Topic,
    /// The entity's own paths that it shows.
    pub paths: Vec<u32>,
    pub values: Vec<Value>,
    /// How many more values there are.
    pub unread: usize,
}

pub(super) struct Value {
    pub text: String,
    /// In the lexicon. That of an entity is its name.
    pub value: Option<u32>,
    pub node: Option<u32>,
}

/// The entity, or a nameless node near it, whose statements are being read.
struct Owner {
    node: u32,
    depth: usize,
    facts: FxHashMap<TermId, Fact>,
}

struct Reader<'a> {
    side: &'a Side,
    entity: u32,
    /// Whether named neighbours are followed too.
    is_wide: bool,
    seen: FxHashSet<TermId>,
    nameless: usize,
    rows: Vec<Row>,
}

pub(super) fn record(side: &Side, entity: u32, is_wide: bool) -> Vec<Row> {
    let seen = FxHashSet::from_iter([side.nodes[entity as usize]]);
    let mut reader = Reader { side, entity, is_wide, seen, nameless: 0, rows: Vec::new() };
    reader.read_entity(entity, &[], 0);
    reader.rows
}

impl Reader<'_> {
    /// `words` lead from the entity to this node.
    fn read_entity(&mut self, node: u32, words: &[String], depth: usize) {
        let side = self.side;
        let plain = side.facts[node].iter().filter(|fact| side.paths[fact.path as usize].view == View::Value);
        let owner = Owner { node, depth, facts: plain.map(|fact| (fact.term, *fact)).collect() };
        for fact in &side.facts[node] {
            if matches!(
                side.paths[fact.path as usize].view,
                View::FullName | View::FullDate | View::Point | View::IriName
            ) {
                let value = Value { text: side.written(fact).into_owned(), value: Some(fact.value), node: None };
                self.add(&owner, &[words, &[side.path_words(fact.path)]].concat(), &[fact.path], value);
            }
        }
        self.read_statements(&owner, side.nodes[node as usize], &[], words);
        for edges in side.edges[node].chunk_by(|a, b| a.path == b.path) {
            let path = &side.paths[edges[0].path as usize];
            let Some(&last) = path.steps.last().filter(|_| path.view == View::Backward) else { continue };
            let heading = [words, &[inverse(&property_words(&side.graph, last))]].concat();
            for edge in edges.iter().take(MAX_POINTING) {
                if self.follows(&owner, edge.node) {
                    let class =
                        side.class_words(edge.node).and_then(|class| Some(class.rsplit(' ').next()?.to_lowercase()));
                    self.read_entity(
                        edge.node,
                        &[class.unwrap_or_else(|| heading[heading.len() - 1].clone())],
                        depth + 1,
                    );
                }
                if depth == 0 && side.is_named(edge.node) {
                    self.add(&owner, &heading, &[edge.path], self.entity_value(edge.node));
                }
            }
            if let Some(row) = self.rows.iter_mut().find(|row| depth == 0 && row.paths == [edges[0].path]) {
                row.unread += edges.len().saturating_sub(MAX_POINTING);
            }
        }
    }

    /// Whether a neighbour is a part of the record. Each is, only once.
    fn follows(&mut self, owner: &Owner, node: u32) -> bool {
        let (side, id) = (self.side, self.side.nodes[node as usize]);
        let is_part = (!side.is_named(node) || (self.is_wide && owner.depth == 0))
            && !side.graph.about(id).is_empty()
            && side.edges[node].len() <= MAX_DEGREE;
        let follows = is_part && owner.depth < MAX_DEPTH && self.nameless < MAX_NAMELESS && self.seen.insert(id);
        self.nameless += usize::from(follows);
        follows
    }

    /// `subject` is the owner, or a node that folds into it by these `steps`.
    fn read_statements(&mut self, owner: &Owner, subject: TermId, steps: &[TermId], words: &[String]) {
        let (side, graph) = (self.side, &self.side.graph);
        for &[_, predicate, object] in graph.about(subject).iter().take(MAX_STATEMENTS) {
            if graph.text(predicate) == iri::RDF_TYPE || (owner.depth > 0 && self.is_constant(predicate)) {
                continue;
            }
            let (steps, words) =
                ([steps, &[predicate]].concat(), [words, &[property_words(graph, predicate)]].concat());
            let is_here = |path: &u32| {
                side.paths[*path as usize].steps == steps && side.paths[*path as usize].view != View::Backward
            };
            let paths = side.facts[owner.node]
                .iter()
                .map(|fact| fact.path)
                .chain(side.edges[owner.node].iter().map(|edge| edge.path));
            let mut paths: Vec<u32> = paths.take(MAX_STATEMENTS).filter(is_here).collect();
            paths.dedup();
            match side.node(object) {
                Some(node) if node == self.entity => {}
                Some(node) => {
                    if self.follows(owner, node) {
                        self.read_entity(node, &words, owner.depth + 1);
                    }
                    let is_code = graph.about(object).is_empty();
                    if side.is_named(node) || is_code || (owner.depth == 0 && !self.seen.contains(&object)) {
                        self.add(owner, &words, &paths, self.entity_value(node));
                    }
                }
                None if graph.is_literal(object) || graph.about(object).is_empty() => {
                    self.add_plain(owner, &words, &paths, object)
                }
                None if steps.len() < MAX_STEPS && self.seen.insert(object) => match self.role_and_agent(object) {
                    Some((role, agent)) => self.add(owner, &[role], &[], self.entity_value(agent)),
                    None => self.read_statements(owner, object, &steps, &words),
                },
                None => {}
            }
        }
    }

    /// Whether a property has one value throughout the graph, as the agency that made each record does.
    fn is_constant(&self, predicate: TermId) -> bool {
        let uses = self.side.graph.with_predicate(predicate);
        uses.len() >= 10 && uses.iter().step_by(uses.len() / 10).all(|triple| triple[2] == uses[0][2])
    }

    /// For a node that only says who took part and as what: "composer", and the composer.
    fn role_and_agent(&self, node: TermId) -> Option<(String, u32)> {
        let (side, graph) = (self.side, &self.side.graph);
        let is_role = |triple: &&[TermId; 3]| {
            ["role", "function"].iter().any(|word| property_words(graph, triple[1]).contains(word))
        };
        let said = graph.about(node).iter().filter(|triple| graph.text(triple[1]) != iri::RDF_TYPE);
        let (roles, agents): (Vec<&[TermId; 3]>, Vec<_>) = said.take(3).partition(is_role);
        let ([role], [agent]) = (&roles[..], &agents[..]) else { return None };
        let role =
            if graph.is_literal(role[2]) { graph.text(role[2]).to_lowercase() } else { property_words(graph, role[2]) };
        Some((super::shortened(&role, 40), side.node(agent[2])?))
    }

    fn entity_value(&self, node: u32) -> Value {
        let name = self.side.label_fact(node).filter(|_| self.side.is_named(node));
        Value { text: self.side.title(node, Some(self.entity)), value: name.map(|name| name.value), node: Some(node) }
    }

    fn add_plain(&mut self, owner: &Owner, words: &[String], paths: &[u32], object: TermId) {
        let (graph, value) = (&self.side.graph, owner.facts.get(&object).map(|fact| fact.value));
        let text = if graph.is_literal(object) {
            graph.text(object).to_owned()
        } else {
            readable(iri::local_name(graph.text(object)))
        };
        // The parts of a name, a date or a point are shown joined.
        if graph.is_blank(object)
            || text.trim().is_empty()
            || paths.iter().any(|&path| self.side.role(path) == Role::Part)
        {
            return;
        }
        self.add(owner, words, paths, Value { text, value, node: None });
    }

    fn add(&mut self, owner: &Owner, words: &[String], paths: &[u32], value: Value) {
        let (heading, paths) = (heading(words), if owner.depth == 0 { paths } else { &[] });
        let topic = match paths.iter().map(|&path| self.side.role(path)).min() {
            None if owner.depth > 0 => Topic::Nested,
            Some(Role::Name | Role::Alias) => Topic::Name,
            Some(Role::Suspect) => Topic::Bookkeeping,
            _ => Topic::Own,
        };
        let at = self.rows.iter().position(|row| row.heading == heading).unwrap_or(self.rows.len());
        if at == self.rows.len() {
            self.rows.push(Row { heading, topic, paths: Vec::new(), values: Vec::new(), unread: 0 });
        }
        let row = &mut self.rows[at];
        row.topic = row.topic.min(topic);
        row.paths.extend(Vec::from_iter(paths.iter().filter(|path| !row.paths.contains(path))));
        if row.values.iter().all(|known| known.text != value.text || known.node != value.node) {
            row.values.push(value);
        }
    }
}
