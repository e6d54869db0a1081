//! What is to be linked, and under which constraints.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::rules::Rules;
use super::saved::{self, Field};
use super::{Orientation, SavedMatcher};
use crate::Result;
use crate::compare::Candidates;
use crate::compare::pairing::{GivenPairing, Pairing};
use crate::matcher::weights::Priors;
use crate::matcher::{Classes, Comparisons};
use crate::records::route::satisfy;
use crate::records::{Copies, Description, Distinctions, Kind, Pair, RIGHT, Role, SIDES, Side, is_informative};
use crate::resolve::{Constraints, Partners};
use crate::search::Scope;
use crate::signal::Signal;
use crate::store::iri::local_name;

/// The confidence that two equal records of one graph are one thing.
const COPY_CONFIDENCE: f32 = 0.999;

/// Only so many classes of a graph get weights of their own. The smaller ones count as entities with no class.
const MAX_CLASSES: usize = 64;

pub(crate) struct Job {
    pub description: Description,
    pub orientation: Orientation,
    pub rules: Rules,
    /// The weights to use in place of learning any.
    pub matcher: Option<SavedMatcher>,
    pub given_pairing: GivenPairing,
    pub constraints: Constraints,
    pub copies: Copies,
    pub scope: Scope,
    /// A link's confidence must be above this.
    pub threshold: f32,
    pub partition: Option<PartitionState>,
    /// For each side, clusters that are known to be one thing each.
    duplicates: [Vec<Vec<u32>>; 2],
    /// The entities that the user chose are classes apart.
    classes: [Classes; 2],
    /// What each of those classes stands for.
    class_kinds: [Vec<Kind>; 2],
}

/// Where a job is one partition of a larger one, what it knows of the others.
pub(crate) struct PartitionState {
    /// How many left entities of the whole job each of its own stands for.
    pub stands_for: f64,
    /// The links of the last round. They are the only evidence for neighbours.
    pub links: Vec<(Pair, f32)>,
    /// Those of the sample that the matcher was fitted on. Under fixed weights, a partition's own would run away.
    pub priors: Option<Priors>,
}

/// The confidence of a tie, with rounding. A tie is never a link.
const TIE: f64 = 0.5005;

/// What a confidence must exceed.
pub(crate) fn threshold(min_confidence: f64) -> f32 {
    (if (0.5..TIE).contains(&min_confidence) { TIE } else { (min_confidence - 1e-7).max(0.0) }) as f32
}

/// The classes that are large enough to get weights of their own.
fn largest_classes(side: &Side) -> FxHashSet<Kind> {
    let mut sizes: FxHashMap<Kind, usize> = FxHashMap::default();
    side.kinds.iter().for_each(|&kind| *sizes.entry(kind).or_default() += 1);
    let mut ranked = Vec::from_iter(sizes);
    ranked.sort_unstable_by_key(|class| Reverse(class.1));
    // Classes of one size are all in or all out, so that their IRIs do not matter.
    let too_small = ranked.get(MAX_CLASSES).map_or(0, |class| class.1);
    ranked.into_iter().filter(|class| class.1 > too_small).map(|class| class.0).collect()
}

/// Numbers the classes of both graphs, and gives what each number stands for. Their sizes are left to count.
fn classes(description: &Description, are_used: bool) -> ([Classes; 2], [Vec<Kind>; 2]) {
    let numbered = description.sides.each_ref().map(|side| {
        let (mut numbers, mut names) = (FxHashMap::default(), Vec::new());
        let largest = if are_used { largest_classes(side) } else { FxHashSet::default() };
        let own_kind = |node: u32| Some(side.kinds[node as usize]).filter(|kind| largest.contains(kind));
        let mut kinds = Vec::new();
        let number = |node: u32| {
            let kind = own_kind(node).unwrap_or(Kind::Untyped);
            *numbers.entry((kind, side.sorts[node as usize].kind() as u8, side.is_selected(node))).or_insert_with(
                || {
                    let class = side.kind_iri(kind).filter(|&class| is_informative(class));
                    names.push(class.map(|class| (local_name(class).to_lowercase(), side.is_selected(node))));
                    kinds.push(kind);
                    names.len() as u32 - 1
                },
            )
        };
        ((0..side.len() as u32).map(number).collect::<Vec<_>>(), names, kinds)
    });
    let kinds = numbered.each_ref().map(|numbered| numbered.2.clone());
    let classes = SIDES.map(|side| {
        let (of_node, names, _) = &numbered[side];
        let others: FxHashMap<_, u32> = numbered[1 - side].1.iter().zip(0..).collect();
        let namesakes = names.iter().map(|name| others.get(name).copied().filter(|_| name.is_some()));
        let mut first_members = vec![0; names.len()];
        of_node.iter().enumerate().rev().for_each(|(node, &class)| first_members[class as usize] = node as u32);
        Classes { of_node: of_node.clone(), first_members, sizes: vec![0; names.len()], namesakes: namesakes.collect() }
    });
    (classes, kinds)
}

impl Job {
    pub fn new(
        description: Description,
        orientation: Orientation,
        rules: Rules,
        constraints: Constraints,
        min_confidence: f64,
    ) -> Self {
        let threshold = threshold(min_confidence);
        let ((classes, class_kinds), copies) =
            (classes(&description, rules.signals.uses(Signal::Classes)), Copies::default());
        Self {
            scope: Scope::of(&description, &copies),
            description,
            orientation,
            matcher: None,
            given_pairing: GivenPairing::default(),
            rules,
            constraints,
            copies,
            threshold,
            partition: None,
            duplicates: Default::default(),
            classes,
            class_kinds,
        }
    }

    /// Takes a saved `matcher`, and `fields` that are known beside it.
    pub fn take_given(&mut self, matcher: Option<SavedMatcher>, fields: &[Field]) -> Result<()> {
        let (description, target) = (&self.description, self.orientation.turn(SIDES)[1]);
        if let Some(matcher) = &matcher {
            let side = &description.sides[target];
            matcher.check_target(|path| match description.whole().filter(|_| target == RIGHT) {
                Some(whole) => whole.layout.has_path(&path.steps),
                None => side.paths.iter().any(|own| satisfy(&own.route.steps, &path.steps)),
            })?;
            self.given_pairing = matcher.pairing(description, self.orientation);
        }
        self.given_pairing.pairing.attributes.extend(saved::attributes(fields, description, self.orientation));
        self.matcher = matcher;
        Ok(())
    }

    pub fn set_duplicates(&mut self, iris: [&[Vec<String>]; 2]) {
        self.duplicates = SIDES.map(|at| {
            let side = &self.description.sides[at];
            let nodes = |iris: &Vec<String>| {
                let mut nodes: Vec<u32> = iris
                    .iter()
                    .filter_map(|iri| side.find(iri))
                    .filter(|&node| side.is_candidate[node as usize])
                    .collect();
                // The fullest record stands for the others.
                nodes.sort_by_key(|&node| (Reverse(side.facts[node].len()), node));
                nodes
            };
            iris[at].iter().map(nodes).collect()
        });
    }

    /// Lets one record stand for all that equal it. Row numbers tell records apart only where `pairing` compares them.
    /// Says whether that changed anything.
    pub fn merge_copies(&mut self, pairing: &Pairing) -> bool {
        let verdicts = &self.constraints.verdicts;
        let identifying_paths = SIDES.map(|side| {
            let paths = pairing.attributes.iter().flat_map(|attribute| attribute.paths[side].iter().copied());
            paths.filter(|&path| self.description.sides[side].role(path) == Role::Bookkeeping).collect()
        });
        let distinctions = Distinctions {
            allowed: SIDES.map(|side| self.constraints.partners[1 - side] != Partners::One),
            identifying_paths,
            duplicates: &self.duplicates,
            banned: SIDES.map(|side| {
                let mut banned: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
                for (pair, _) in verdicts.iter().filter(|verdict| !verdict.1) {
                    banned.entry(pair[side]).or_default().push(pair[1 - side]);
                }
                banned.values_mut().for_each(|others| others.sort_unstable());
                banned
            }),
            partners: SIDES
                .map(|side| self.constraints.links().into_iter().map(|link| (link[side], link[1 - side])).collect()),
        };
        let earlier = std::mem::replace(&mut self.copies, Copies::find(&self.description, &distinctions));
        self.count_classes();
        earlier != self.copies
    }

    fn count_classes(&mut self) {
        self.scope = Scope::of(&self.description, &self.copies);
        for (side, classes) in self.classes.iter_mut().enumerate() {
            classes.sizes.fill(0);
            self.scope.nodes(side).for_each(|node| classes.sizes[classes.of_node[node as usize] as usize] += 1);
        }
        // A class of an excerpt is as large as in its whole graph.
        let (Some(whole), right) = (self.description.whole(), &self.description.sides[RIGHT]) else { return };
        let Classes { of_node, sizes, .. } = &mut self.classes[RIGHT];
        for (&class, &kind) in of_node.iter().zip(&right.kinds) {
            let size = whole.layout.class_sizes.get(right.kind_iri(kind).unwrap_or_default());
            sizes[class as usize] = sizes[class as usize].max(size.copied().unwrap_or(0));
        }
    }

    /// An entity of each of two classes.
    pub fn class_members(&self, classes: [u32; 2]) -> Pair {
        SIDES.map(|side| self.classes[side].first_members[classes[side] as usize])
    }

    /// The source's and the target's class, with `None` for entities that have none.
    pub fn class_iris(&self, classes: [u32; 2]) -> [Option<&str>; 2] {
        let kinds = SIDES.map(|side| self.class_kinds[side][classes[side] as usize]);
        self.orientation.turn(SIDES.map(|side| self.description.sides[side].kind_iri(kinds[side])))
    }

    /// For each side's classes, names that hold in all partitions.
    pub fn class_names(&self) -> [Vec<String>; 2] {
        SIDES.map(|at| {
            let side = &self.description.sides[at];
            let name = |(&member, &kind): (&u32, &Kind)| {
                let sort = side.sorts[member as usize];
                format!("{} {}", <&str>::from(sort.kind()), side.kind_iri(kind).unwrap_or_default())
            };
            self.classes[at].first_members.iter().zip(&self.class_kinds[at]).map(name).collect()
        })
    }

    pub fn sampled_priors(&self) -> Option<&Priors> {
        self.partition.as_ref()?.priors.as_ref()
    }

    pub fn class_pair(&self, pair: Pair) -> [u32; 2] {
        SIDES.map(|side| self.classes[side].of_node[pair[side] as usize])
    }

    /// How many of the `links` each class pair has, most first.
    pub fn count_by_class_pair(&self, links: &[(Pair, f32)]) -> Vec<([u32; 2], usize)> {
        let mut counts = BTreeMap::new();
        links.iter().for_each(|&(pair, _)| *counts.entry(self.class_pair(pair)).or_default() += 1);
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|count| Reverse(count.1));
        counts
    }

    /// The pair that stands for this one.
    pub fn originals(&self, pair: Pair) -> Pair {
        let [left, right] = SIDES.map(|side| self.copies.original(side, pair[side]));
        if self.is_mirror([left, right]) { [right, left] } else { [left, right] }
    }

    /// A pair of originals, with all the pairs that it stands for.
    pub fn with_copies<'a>(&'a self, [left, right]: &'a Pair) -> impl Iterator<Item = Pair> + Clone {
        let rights = self.copies.group(1, right);
        self.copies.group(0, left).iter().flat_map(move |&left| rights.iter().map(move |&right| [left, right]))
    }

    /// The pairs that may be linked, and the given links, which are learnt from. Sorted, and each once.
    pub fn admitted(&self, mut pairs: Vec<Pair>) -> Vec<Pair> {
        let is_allowed = |&pair: &Pair| self.scope.admits(pair) && self.rules.allow(&self.description, pair);
        let mut are_allowed = pairs.par_iter().map(is_allowed).collect::<Vec<_>>().into_iter();
        pairs.retain(|_| are_allowed.next() == Some(true));
        pairs.extend(self.constraints.links());
        pairs.iter_mut().filter(|pair| self.is_mirror(**pair)).for_each(|pair| pair.reverse());
        pairs.par_sort_unstable();
        pairs.dedup();
        pairs
    }

    pub fn comparisons<'a>(&'a self, candidates: &'a Candidates, strangers: &'a Candidates) -> Comparisons<'a> {
        Comparisons {
            pairs: &candidates.pairs,
            outcomes: candidates.outcomes(),
            strangers: strangers.outcomes(),
            classes: &self.classes,
            constraints: &self.constraints,
            stands_for: self.partition.as_ref().map_or(1.0, |part| part.stands_for),
        }
    }

    /// Records whether a pair is a link, or with `None` takes that back.
    pub fn set_verdict(&mut self, [left, right]: Pair, verdict: Option<bool>) {
        for pair in [[left, right]].into_iter().chain(self.description.is_one_graph().then_some([right, left])) {
            self.constraints.verdicts.remove(&pair);
            self.constraints.verdicts.extend(verdict.map(|is_link| (pair, is_link)));
        }
    }

    pub fn verdict(&self, pair: Pair) -> Option<bool> {
        self.constraints.verdicts.get(&pair).copied()
    }

    /// Whether a pair is only another one the other way round, as happens within one graph.
    pub fn is_mirror(&self, [left, right]: Pair) -> bool {
        self.description.is_one_graph() && left > right
    }

    /// Within one graph, the links that hold each group of equal records together.
    pub fn links_to_copies(&self) -> impl Iterator<Item = (Pair, f32)> {
        self.copies.groups(0).flat_map(|group| group[1..].iter().map(|&copy| ([group[0], copy], COPY_CONFIDENCE)))
    }

    /// From links between originals to those of their copies too.
    pub fn implied_links(&self, links: Vec<(Pair, f32)>) -> Vec<(Pair, f32)> {
        let mut all: Vec<_> = links
            .iter()
            .flat_map(|(pair, confidence)| self.with_copies(pair).map(|pair| (pair, *confidence)))
            .collect();
        all.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        all.dedup_by_key(|link| link.0);
        all
    }
}
