//! Which class each IRI belongs to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::hints::{Hint, hint};
use crate::store::iri::OWL_CLASS;
use crate::store::{Graph, TermId};

pub(crate) const METACLASSES: [&str; 2] = [OWL_CLASS, "http://www.w3.org/2000/01/rdf-schema#Class"];
/// A root of the hierarchy with at least this many children, nearly all of them leaves, is their class.
const MIN_PUNNED_MEMBERS: usize = 5;
/// A class with fewer members says little about their share with a partner.
const MIN_LEARNABLE: usize = 50;

/// Whether a class says anything about its members, as `owl:Thing` and `owl:Class` do not.
pub(crate) fn is_informative(class: &str) -> bool {
    !matches!(hint(class), Some(Hint::Generic | Hint::Concept)) && !METACLASSES.contains(&class)
}

#[derive(Clone)]
pub(crate) struct Classes {
    /// `(member, class)`, sorted.
    memberships: Vec<(TermId, TermId)>,
    children: FxHashMap<TermId, Vec<TermId>>,
    pub sizes: FxHashMap<TermId, usize>,
    /// Members of a metaclass, whose `rdfs:subClassOf` may stand for `rdf:type`.
    declared: FxHashSet<TermId>,
    /// The classes with a member, be it a blank node.
    instantiated: FxHashSet<TermId>,
    uninformative: FxHashSet<TermId>,
    in_hierarchy: FxHashSet<TermId>,
}

impl Classes {
    pub fn of(graph: &Graph, [is_a, subclass_of]: [&str; 2]) -> Self {
        let is_iri = |id: TermId| graph.iris().contains(&id);
        let mut memberships: Vec<_> = graph.scan(is_a).filter(|&(_, class)| is_iri(class)).collect();
        let instantiated: FxHashSet<TermId> = memberships.iter().map(|&(_, class)| class).collect();
        memberships.retain(|&(member, _)| is_iri(member));
        let metaclasses: Vec<TermId> = METACLASSES.iter().filter_map(|iri| graph.find_iri(iri)).collect();
        let declared: FxHashSet<TermId> =
            memberships.iter().filter(|(_, class)| metaclasses.contains(class)).map(|&(member, _)| member).collect();
        let mut children: FxHashMap<TermId, Vec<TermId>> = FxHashMap::default();
        let mut has_parent = FxHashSet::default();
        for (child, parent) in graph.scan(subclass_of).filter(|&(child, parent)| is_iri(child) && is_iri(parent)) {
            children.entry(parent).or_default().push(child);
            has_parent.insert(child);
        }
        // Some graphs type every instance as a class, and give its real class as its superclass.
        for (&parent, below) in children.iter().filter(|(parent, _)| !has_parent.contains(parent)) {
            let leaves: Vec<TermId> = (below.iter().copied())
                .filter(|child| {
                    declared.contains(child) && !children.contains_key(child) && !instantiated.contains(child)
                })
                .collect();
            if leaves.len() >= MIN_PUNNED_MEMBERS && leaves.len() * 10 >= below.len() * 9 {
                memberships.extend(leaves.into_iter().map(|leaf| (leaf, parent)));
            }
        }
        memberships.sort_unstable();
        let mut sizes = FxHashMap::default();
        memberships.iter().for_each(|&(_, class)| *sizes.entry(class).or_default() += 1);
        let uninformative = sizes.keys().copied().filter(|&class| !is_informative(graph.text(class))).collect();
        let in_hierarchy = has_parent.into_iter().chain(children.keys().copied()).collect();
        Self { memberships, children, sizes, declared, instantiated, uninformative, in_hierarchy }
    }

    pub fn of_member(&self, member: TermId) -> impl Iterator<Item = TermId> {
        let from = self.memberships.partition_point(|&(other, _)| other < member);
        self.memberships[from..].iter().take_while(move |&&(other, _)| other == member).map(|&(_, class)| class)
    }

    /// The class that stands for `member` in statistics: its smallest that is large enough to learn from, or else
    /// its largest. Whether an entity has a partner depends more on its being a mint than a concept.
    pub fn main(&self, member: TermId) -> Option<TermId> {
        self.of_member(member).max_by_key(|class| {
            let size = self.sizes[class];
            let fitness = if size >= MIN_LEARNABLE { usize::MAX - size } else { size };
            (!self.uninformative.contains(class), fitness, *class)
        })
    }

    /// Whether `id` has instances, itself or in a direct subclass.
    pub fn is_class(&self, id: TermId) -> bool {
        let has_instances = |class: &TermId| self.sizes.contains_key(class) || self.instantiated.contains(class);
        has_instances(&id) || self.children.get(&id).is_some_and(|below| below.iter().any(has_instances))
    }

    /// Whether `id` is a class by its declaration or its place in the hierarchy, and no member of a class of its graph.
    pub fn is_bare_class(&self, id: TermId) -> bool {
        (self.declared.contains(&id) || self.in_hierarchy.contains(&id))
            && self.of_member(id).all(|class| self.uninformative.contains(&class))
    }

    /// The members of `class` and of its subclasses, with the subclasses that are declared and have no instances.
    pub fn members(&self, class: TermId) -> Vec<TermId> {
        let mut below = FxHashSet::from_iter([class]);
        let mut open = vec![class];
        while let Some(parent) = open.pop() {
            open.extend(self.children.get(&parent).into_iter().flatten().filter(|&&child| below.insert(child)));
        }
        let typed = self.memberships.iter().filter(|(_, class)| below.contains(class)).map(|&(member, _)| member);
        let punned =
            below.iter().copied().filter(|&id| id != class && self.declared.contains(&id) && !self.is_class(id));
        typed.chain(punned).collect()
    }
}
