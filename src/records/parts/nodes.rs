//! What the search for parts needs to know of each node and each property.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::records::classes::is_informative;
use crate::records::hints::{Hint, hint};
use crate::records::property_names::{is_kind_property, is_name_part, is_value_property, naming};
use crate::store::{Graph, TermId, iri};

pub(crate) const NO_TERM: TermId = TermId::MAX;

const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";

/// A kind of edge, as seen from the node that may own what lies at its other end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Tie {
    pub property: TermId,
    /// Whether the part is the edge's subject, as an event that points to its person is.
    pub is_inverse: bool,
    /// The class of the part, or [`NO_TERM`].
    pub class: TermId,
}

/// What a property is for, as far as a hint or its own name tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Name,
    /// It gives the value that its subject stands for, as `rdf:value` does.
    Value,
    /// It says which kind of part its subject is.
    Kind,
    Identifier,
    Coordinate,
    /// It leads along a list or into a container.
    List,
    /// It gives a class or a place in a hierarchy, or states a link. Such an edge never ties a part to its owner.
    Schema,
    Provenance,
    Unknown,
}

impl Purpose {
    pub fn of(property: &str) -> Self {
        let is_list_step = |local: &str| local == "first" || local == "rest" || local.starts_with('_');
        match hint(property) {
            Some(Hint::Name | Hint::Alias | Hint::LooseSynonym) => Self::Name,
            Some(Hint::Identifier) => Self::Identifier,
            Some(Hint::Coordinate) => Self::Coordinate,
            Some(Hint::Provenance) => Self::Provenance,
            Some(Hint::Broader | Hint::Narrower | Hint::ReplacedBy) => Self::Schema,
            _ if [iri::RDF_TYPE, iri::SAME_AS, iri::DIFFERENT_FROM].contains(&property) => Self::Schema,
            _ if property.strip_prefix(RDF).is_some_and(is_list_step) => Self::List,
            _ if is_value_property(property) => Self::Value,
            _ if is_kind_property(property) => Self::Kind,
            None if naming(property).is_some() || is_name_part(property) => Self::Name,
            _ => Self::Unknown,
        }
    }
}

pub(crate) struct Nodes<'a> {
    pub graph: &'a Graph,
    /// The property that gives a node's class.
    pub is_a: Option<TermId>,
    /// For each term, how many triples point to it, up to 255.
    pub incoming: Vec<u8>,
    /// Where the graph is only a sample, the IRIs whose triples and whose neighbours' triples are all there.
    pub complete: Option<FxHashSet<TermId>>,
    /// For each term that is no literal, the first of its informative classes.
    classes: Vec<TermId>,
    class_sizes: FxHashMap<TermId, usize>,
    purposes: FxHashMap<TermId, Purpose>,
    lists: FxHashSet<TermId>,
}

impl<'a> Nodes<'a> {
    pub fn of(graph: &'a Graph, is_a: &str) -> Self {
        let (is_a, first) = (graph.find_iri(is_a), graph.iris().start);
        let mut incoming = vec![0_u8; graph.term_count()];
        let mut classes = vec![NO_TERM; graph.term_count() - first as usize];
        let (mut purposes, mut informative) = (FxHashMap::default(), FxHashMap::default());
        let mut lists = FxHashSet::default();
        for &[subject, property, object] in graph.triples() {
            incoming[object as usize] = incoming[object as usize].saturating_add(1);
            let purpose = *purposes.entry(property).or_insert_with(|| Purpose::of(graph.text(property)));
            lists.extend((purpose == Purpose::List).then_some(subject));
            if Some(property) == is_a
                && graph.iris().contains(&object)
                && *informative.entry(object).or_insert_with(|| is_informative(graph.text(object)))
            {
                let class = &mut classes[(subject - first) as usize];
                *class = object.min(*class);
            }
        }
        if let Some(purpose) = is_a.and_then(|is_a| purposes.get_mut(&is_a)) {
            *purpose = Purpose::Schema;
        }
        // A container with a name, such as a playlist, is a thing.
        lists.retain(|&node| {
            graph.is_blank(node) || graph.about(node).iter().all(|triple| purposes[&triple[1]] != Purpose::Name)
        });
        let mut class_sizes = FxHashMap::default();
        classes
            .iter()
            .filter(|&&class| class != NO_TERM)
            .for_each(|&class| *class_sizes.entry(class).or_default() += 1);
        Self { graph, is_a, incoming, complete: None, classes, class_sizes, purposes, lists }
    }

    pub fn class(&self, node: TermId) -> TermId {
        node.checked_sub(self.graph.iris().start).map_or(NO_TERM, |at| self.classes[at as usize])
    }

    pub fn class_size(&self, class: TermId) -> usize {
        self.class_sizes.get(&class).copied().unwrap_or(0)
    }

    /// Whether a node could belong to what it points to. A blank node that something points to belongs to that.
    pub fn may_point_to_owner(&self, node: TermId) -> bool {
        !self.graph.is_blank(node) || self.incoming[node as usize] == 0
    }

    pub fn purpose(&self, property: TermId) -> Purpose {
        self.purposes.get(&property).copied().unwrap_or(Purpose::Unknown)
    }

    /// Whether enough is known of a node to judge it.
    pub fn is_complete(&self, node: TermId) -> bool {
        self.complete.as_ref().is_none_or(|complete| complete.contains(&node) || self.graph.is_blank(node))
    }

    pub fn is_property(&self, id: TermId) -> bool {
        self.purposes.contains_key(&id)
    }

    /// The tie by which `part` hangs on an owner, if it is the object of the `property` or, inversely, its subject.
    pub fn tie(&self, property: TermId, is_inverse: bool, part: TermId) -> Tie {
        Tie { property, is_inverse, class: self.class(part) }
    }

    /// Whether a node is a cell of a list, or a container.
    pub fn is_list(&self, node: TermId) -> bool {
        self.lists.contains(&node)
    }

    /// Whether a node is a part of whatever points to it. A blank node cannot be linked, and a list is only syntax.
    pub fn is_always_part(&self, node: TermId) -> bool {
        self.graph.is_blank(node) || self.is_list(node)
    }
}
