//! The axioms of two graphs as Horn clauses.
//!
//! Each clause follows from the axioms, so a contradiction among them is a real one. They do not say all that the axioms do:
//! universal restrictions, upper bounds on cardinality and reasoning by cases are left out.

use super::repair::{Clause, NOTHING};
use crate::Graph;
use crate::records::EntityKind;
use crate::store::TermId;
use crate::store::iri::{OWL, RDF_TYPE, SUBCLASS_OF};

pub(super) const DISJOINTNESS: [&str; 4] = ["disjointWith", "AllDisjointClasses", "disjointUnionOf", "complementOf"];
const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
const RDFS: &str = "http://www.w3.org/2000/01/rdf-schema#";
/// No list in an axiom is longer. This also ends one that runs in a circle.
const MAX_LIST: usize = 10_000;

pub(super) fn owl(name: &str) -> String {
    format!("{OWL}{name}")
}

/// What can be said of something, with regard to one term.
#[derive(Clone, Copy)]
enum Aspect {
    /// It is a member of this class.
    Class,
    /// It has this property.
    Subject,
    /// It is a value of this property. For a restriction, it is the value that the restriction demands.
    Value,
    /// It is this individual.
    Individual,
}

const ASPECTS: u32 = 4;

/// Numbers each aspect of each term. An IRI that both graphs have is one term.
pub(super) struct Atoms<'a> {
    graphs: [&'a Graph; 2],
}

impl<'a> Atoms<'a> {
    pub fn new(graphs: [&'a Graph; 2]) -> Self {
        Self { graphs }
    }

    pub fn count(&self) -> usize {
        ASPECTS as usize * self.graphs.iter().map(|graph| graph.term_count()).sum::<usize>()
    }

    fn of(&self, side: usize, id: TermId, aspect: Aspect) -> u32 {
        let [first, second] = self.graphs;
        let in_first = || first.find_iri(second.text(id)).filter(|_| second.iris().contains(&id));
        let term = if side == 0 { id } else { in_first().unwrap_or(first.term_count() as TermId + id) };
        ASPECTS * term + aspect as u32
    }

    /// The graph and the IRI that an atom is about. `None` for a blank node.
    pub fn iri_of(&self, atom: u32) -> Option<(usize, TermId)> {
        let term = atom / ASPECTS;
        let (side, id) = term.checked_sub(self.graphs[0].term_count() as TermId).map_or((0, term), |id| (1, id));
        self.graphs[side].iris().contains(&id).then_some((side, id))
    }

    /// The atoms that a link makes equivalent.
    pub fn equated_by(&self, ends: [TermId; 2], kind: EntityKind) -> impl Iterator<Item = [u32; 2]> {
        let aspects: &[Aspect] = match kind {
            EntityKind::Class => &[Aspect::Class],
            EntityKind::Property => &[Aspect::Subject, Aspect::Value],
            EntityKind::Instance => &[Aspect::Individual],
        };
        aspects.iter().map(move |&aspect| [0, 1].map(|side| self.of(side, ends[side], aspect)))
    }
}

/// Reads the axioms of one graph.
pub(super) struct Axioms<'a> {
    atoms: &'a Atoms<'a>,
    side: usize,
    graph: &'a Graph,
    clauses: Vec<Clause>,
}

impl<'a> Axioms<'a> {
    pub fn read(atoms: &'a Atoms<'a>) -> Vec<Clause> {
        let of_graph = |(side, graph)| {
            let mut axioms = Self { atoms, side, graph, clauses: Vec::new() };
            axioms.read_inclusions();
            axioms.read_restrictions();
            axioms.read_combinations();
            axioms.read_disjointness();
            axioms.clauses
        };
        atoms.graphs.into_iter().enumerate().flat_map(of_graph).collect()
    }

    fn class(&self, id: TermId) -> u32 {
        self.atoms.of(self.side, id, Aspect::Class)
    }

    fn imply(&mut self, (from, its_aspect): (TermId, Aspect), (to, aspect): (TermId, Aspect)) {
        let [from, to] = [self.atoms.of(self.side, from, its_aspect), self.atoms.of(self.side, to, aspect)];
        self.clauses.push(Clause::implication(from, to));
    }

    fn object(&self, subject: TermId, property: &str) -> Option<TermId> {
        self.graph.objects(subject, self.graph.find_iri(property)).next()
    }

    /// The classes in an RDF list.
    fn classes_in(&self, list: TermId) -> Vec<u32> {
        let (first, rest) = (format!("{RDF}first"), format!("{RDF}rest"));
        let cells = std::iter::successors(Some(list), |&cell| self.object(cell, &rest)).take(MAX_LIST);
        let mut classes = Vec::from_iter(cells.filter_map(|cell| self.object(cell, &first)).map(|id| self.class(id)));
        classes.sort_unstable();
        classes.dedup();
        classes
    }

    fn read_inclusions(&mut self) {
        use Aspect::{Class, Individual, Subject, Value};
        // For each property: what of its subject implies what of its object, and whether the reverse holds too.
        let meanings: [(_, &[_], _); 8] = [
            (SUBCLASS_OF.to_owned(), &[(Class, Class)], false),
            (RDF_TYPE.into(), &[(Individual, Class)], false),
            (format!("{RDFS}domain"), &[(Subject, Class)], false),
            (format!("{RDFS}range"), &[(Value, Class)], false),
            (format!("{RDFS}subPropertyOf"), &[(Subject, Subject), (Value, Value)], false),
            (owl("equivalentClass"), &[(Class, Class)], true),
            (owl("equivalentProperty"), &[(Subject, Subject), (Value, Value)], true),
            (owl("inverseOf"), &[(Subject, Value), (Value, Subject)], true),
        ];
        let graph = self.graph;
        for (property, aspects, is_mutual) in meanings {
            for (subject, object) in graph.scan(&property) {
                for &(of_subject, of_object) in aspects {
                    self.imply((subject, of_subject), (object, of_object));
                    if is_mutual {
                        self.imply((object, of_object), (subject, of_subject));
                    }
                }
            }
        }
    }

    /// What must have a value is in the property's domain, and that value is in its range.
    fn read_restrictions(&mut self) {
        let graph = self.graph;
        for (restriction, property) in graph.scan(&owl("onProperty")) {
            let value = |name: &str| self.object(restriction, &owl(name));
            let is_some = |count: TermId| graph.text(count).trim().parse::<u32>().is_ok_and(|count| count > 0);
            let counts = ["minCardinality", "cardinality", "minQualifiedCardinality", "qualifiedCardinality"];
            if value("someValuesFrom").or_else(|| value("hasValue")).is_none()
                && !counts.into_iter().filter_map(value).any(is_some)
            {
                continue;
            }
            if let Some(class) = value("someValuesFrom").or_else(|| value("onClass")) {
                self.imply((restriction, Aspect::Value), (class, Aspect::Class));
                self.imply((restriction, Aspect::Value), (property, Aspect::Value));
            }
            self.imply((restriction, Aspect::Class), (property, Aspect::Subject));
        }
    }

    fn read_combinations(&mut self) {
        let graph = self.graph;
        for (class, list) in graph.scan(&owl("intersectionOf")) {
            let (class, parts) = (self.class(class), self.classes_in(list));
            self.clauses.extend(parts.iter().map(|&part| Clause::implication(class, part)));
            self.clauses.push(Clause { needed: parts.len(), body: parts, head: class, rank: 0 });
        }
        for (class, list) in graph.scan(&owl("unionOf")).chain(graph.scan(&owl("disjointUnionOf"))) {
            let class = self.class(class);
            self.clauses.extend(self.classes_in(list).into_iter().map(|part| Clause::implication(part, class)));
        }
    }

    fn read_disjointness(&mut self) {
        let graph = self.graph;
        let pairs = graph.scan(&owl("disjointWith")).chain(graph.scan(&owl("complementOf")));
        let mut sets = Vec::from_iter(pairs.filter(|(a, b)| a != b).map(|(a, b)| vec![self.class(a), self.class(b)]));
        let is_of_classes = |axiom: TermId| self.object(axiom, RDF_TYPE) == graph.find_iri(&owl("AllDisjointClasses"));
        let lists = graph.scan(&owl("members")).filter(|&(axiom, _)| is_of_classes(axiom));
        sets.extend(lists.chain(graph.scan(&owl("disjointUnionOf"))).map(|(_, list)| self.classes_in(list)));
        self.clauses.extend(sets.into_iter().map(|body| Clause { body, needed: 2, head: NOTHING, rank: 0 }));
    }
}
