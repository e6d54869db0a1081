//! The links of parts, which follow from those of their owners.
//!
//! If two works are the same, so are their creations. Those are not compared again: the work's link decides for them.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::records::hints::{Hint, hint};
use crate::records::{Bond, Description, OwnedPart, Pair, SIDES, Side, Step};
use crate::store::TermId;
use crate::store::iri::{RDF_TYPE, local_name};
use crate::value::text::normalise;

/// Two kinds of companion are the same only if they share a word in this share of the links in which both say anything.
/// A museum's acquisition of a painting is not another museum's, although each has just one.
const MIN_AGREEMENT: f32 = 0.3;
/// Of one part, so many triples are read, so many steps deep.
const MAX_TRIPLES: usize = 32;
const DEPTH: usize = 2;

/// Two parts, and the confidence of their owners' link.
pub(crate) struct Follower {
    pub parts: [TermId; 2],
    pub confidence: f32,
}

/// Companions follow by default. Other parts do where the user chose them.
pub(crate) fn followers(description: &Description, links: &[(Pair, f32)]) -> Vec<Follower> {
    let sides = &description.sides;
    if sides.iter().any(|side| side.parts.all.is_empty()) {
        return Vec::new();
    }
    let same_things =
        FxHashSet::from_iter(links.iter().map(|link| link.0).chain(description.identical.iter().copied()));
    let has_choice = sides.iter().any(|side| side.chosen.is_some());
    let names = sides.each_ref().map(|side| Vec::from_iter(side.parts.routes.iter().map(|steps| RouteName::of(steps))));
    let mut found: FxHashMap<[u32; 2], (Agreement, Vec<Follower>)> = FxHashMap::default();
    for &(owners, confidence) in links {
        let parts = SIDES.map(|at| {
            let side = &sides[at];
            let is_wanted = |part: &&OwnedPart| side.is_chosen(part.id) && (has_choice || part.bond == Bond::Companion);
            let own = side.parts.of_owner(side.nodes[owners[at] as usize]).iter().filter(is_wanted);
            Vec::from_iter(own.map(|part| Described {
                part,
                name: &names[at][part.route as usize],
                said: Said::of(side, part),
            }))
        });
        for [left, right] in counterparts(&parts, sides.iter().all(|side| side.chosen.is_some())) {
            // One person's joining a party is not the same person's joining a union.
            let mut things =
                left.said.things.iter().flat_map(|&a| right.said.things.iter().map(move |&b| [a, b])).peekable();
            if things.peek().is_some() && !things.any(|pair| same_things.contains(&pair)) {
                continue;
            }
            let (agreement, followers) = found.entry([left.part.route, right.part.route]).or_default();
            agreement.count(&left.said.values, &right.said.values);
            followers.push(Follower { parts: [left.part.id, right.part.id], confidence });
        }
    }
    let mut followers = Vec::from_iter(found.into_values().filter(|found| found.0.holds()).flat_map(|found| found.1));
    followers.retain(|follower| sides[0].graph.text(follower.parts[0]) != sides[1].graph.text(follower.parts[1]));
    followers.sort_by_key(|follower| follower.parts);
    followers
}

/// What a part's place is called, in words that two graphs with different namespaces share.
struct RouteName {
    steps: Vec<String>,
    class: Option<String>,
}

impl RouteName {
    fn of(steps: &[Step]) -> Self {
        let words = |term: &str| normalise(local_name(term));
        let step = |step: &Step| {
            Vec::from_iter(step.vocabulary().map(words)).join("/") + if step.is_inverse { "^" } else { "" }
        };
        Self {
            steps: steps.iter().map(step).collect(),
            class: steps.last().and_then(|last| last.class.as_deref()).map(words),
        }
    }
}

struct Described<'a> {
    part: &'a OwnedPart,
    name: &'a RouteName,
    said: Said,
}

/// What a part says, itself and through the values below it.
#[derive(Default)]
struct Said {
    /// Its literals in their normal spelling, and the outside IRIs that it points to.
    values: BTreeSet<String>,
    /// The things that it points to, beside its owner.
    things: Vec<u32>,
}

impl Said {
    fn of(side: &Side, part: &OwnedPart) -> Self {
        let mut said = Self::default();
        said.add(side, part.id, DEPTH);
        said.things.retain(|&node| side.nodes[node as usize] != part.owner);
        said
    }

    fn add(&mut self, side: &Side, node: TermId, depth: usize) {
        let graph = &side.graph;
        let is_content = |triple: &&[TermId; 3]| {
            graph.text(triple[1]) != RDF_TYPE && hint(graph.text(triple[1])) != Some(Hint::Kind)
        };
        for &[_, _, object] in graph.about(node).iter().take(MAX_TRIPLES).filter(is_content) {
            if graph.is_literal(object) {
                self.values.insert(normalise(graph.text(object)));
            } else if graph.is_blank(object) || side.parts.find(object).is_some_and(|part| part.bond == Bond::Value) {
                depth.checked_sub(1).into_iter().for_each(|depth| self.add(side, object, depth));
            } else if graph.about(object).is_empty() {
                self.values.insert(graph.text(object).to_owned());
            } else {
                self.things.extend(side.node(object));
            }
        }
    }
}

/// Whether parts in these two places could be the same.
type Correspondence<'a> = &'a dyn Fn(&RouteName, &RouteName) -> bool;

/// The pairs of two linked things' parts in which each is the other's only counterpart.
///
/// Parts in the same place go first, and then those of one class. Where the user chose the parts of both graphs, any
/// two `may_correspond`. Unless both are companions, they must also have a value in common.
fn counterparts<'a>([lefts, rights]: &'a [Vec<Described<'a>>; 2], may_correspond: bool) -> Vec<[&'a Described<'a>; 2]> {
    let tests: [Correspondence<'_>; 3] =
        [&|a, b| a.steps == b.steps, &|a, b| a.class.is_some() && a.class == b.class, &|_, _| may_correspond];
    let mut pairs: Vec<[&Described<'_>; 2]> = Vec::new();
    for test in tests {
        let is_free = |part: &&Described<'_>| !pairs.iter().flatten().any(|taken| std::ptr::eq(*taken, *part));
        let fits = |[a, b]: &[&Described<'_>; 2]| {
            let are_companions = a.part.bond == Bond::Companion && b.part.bond == Bond::Companion;
            test(a.name, b.name) && (are_companions || !a.said.values.is_disjoint(&b.said.values))
        };
        let all =
            lefts.iter().filter(is_free).flat_map(|left| rights.iter().filter(is_free).map(move |right| [left, right]));
        let fitting = Vec::from_iter(all.filter(fits));
        let is_only = |pair: &&[&Described<'_>; 2]| {
            SIDES
                .into_iter()
                .all(|at| fitting.iter().filter(|other| other[at].part.id == pair[at].part.id).count() == 1)
        };
        pairs.extend(fitting.iter().filter(is_only));
    }
    pairs
}

/// How often the parts in two places agree.
#[derive(Default)]
struct Agreement {
    compared: usize,
    agreed: usize,
}

impl Agreement {
    fn count(&mut self, left: &BTreeSet<String>, right: &BTreeSet<String>) {
        let words = |values: &'_ BTreeSet<String>| {
            BTreeSet::from_iter(values.iter().flat_map(|value| value.split(' ')).map(str::to_owned))
        };
        if !left.is_empty() && !right.is_empty() {
            self.compared += 1;
            self.agreed += usize::from(!words(left).is_disjoint(&words(right)));
        }
    }

    fn holds(&self) -> bool {
        self.agreed as f32 >= MIN_AGREEMENT * self.compared as f32
    }
}
