//! For a term with no equal, the nearest term of the target that is broader or narrower.

use rustc_hash::FxHashMap;

use super::Linking;
use super::hierarchy::{Hierarchy, Trials, Wider};
use crate::{Link, LinkSet, Origin};

/// The hierarchy is followed for this many steps.
const MAX_STEPS: usize = 3;

/// What a suggestion rests on. The better sorts first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Ground {
    /// The link of a term above or below, or a name that only has fewer or more modifiers.
    Firm,
    /// A name that shares less, or adds generic words.
    Name,
    /// The parent of the best look-alike.
    LookAlike,
}

/// A term of the target, for one of the source. The nearest sorts first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Near {
    ground: Ground,
    is_narrower: bool,
    /// In steps of the hierarchy, or in words.
    distance: usize,
    doubt: f32,
    target: u32,
}

/// For each source that is linked, its target and the link's confidence.
type Partners = FxHashMap<u32, (u32, f32)>;

/// What the links of the terms above and below each unlinked term suggest. That is as sure as the link that it rests on.
fn by_links(source: &Hierarchy, partners: &Partners) -> Vec<(u32, Near)> {
    let mut offers = Vec::new();
    for (&linked, &(target, confidence)) in partners {
        for (is_narrower, steps) in [(false, &source.children), (true, &source.parents)] {
            let mut level = vec![linked];
            for distance in 1..=MAX_STEPS {
                let next = level.iter().flat_map(|&node| &steps[node]).copied();
                level = next.filter(|node| !partners.contains_key(node)).collect();
                level.sort_unstable();
                level.dedup();
                let near = Near { ground: Ground::Firm, is_narrower, distance, doubt: 1.0 - confidence, target };
                offers.extend(level.iter().map(|&node| (node, near)));
            }
        }
    }
    offers
}

impl Linking {
    fn may_suggest(&self, source: u32, target: u32) -> bool {
        let pair = self.orientation.turn([source, target]);
        self.is_wanted(pair) && self.job.scope.admits(self.job.originals(pair))
    }

    /// What the names suggest. That is as sure as the same guess is within the target's own hierarchy.
    fn by_names(&self, source: &Hierarchy, target: &Hierarchy) -> Vec<(u32, Near)> {
        let trials = target.trials();
        let near = |wider: &Wider, is_narrower: bool, target: u32| {
            let ground = if wider.fit.has_noun && !wider.fit.adds_generic_words { Ground::Firm } else { Ground::Name };
            let doubt = 1.0 - trials.get(&wider.fit).copied().unwrap_or_default().confidence();
            Near { ground, is_narrower, distance: wider.distance, doubt, target }
        };
        let broader = source.phrases.iter().filter_map(|own| {
            let wider = target.wider(own, |other| self.may_suggest(own.term, other))?;
            Some((own.term, near(&wider, false, wider.term)))
        });
        let narrower = target.phrases.iter().filter_map(|other| {
            let wider = source.wider(other, |own| self.may_suggest(own, other.term))?;
            Some((wider.term, near(&wider, true, other.term)))
        });
        broader.chain(narrower.filter(|offer| offer.1.ground == Ground::Firm)).collect()
    }

    /// The parent of each term's best look-alike. That is as sure as it is for the linked terms, without their partners.
    fn by_look_alikes(&self, target: &Hierarchy, partners: &Partners) -> Vec<(u32, Near)> {
        let (sides, lexicon) = (self.sides(), &self.job.description.lexicon);
        let mut best: FxHashMap<u32, (f32, u32)> = FxHashMap::default();
        for (&pair, &log_odds) in self.ranking.candidates.pairs.iter().zip(&self.ranking.resolution.log_odds) {
            let [own, other] = self.orientation.turn(pair);
            if sides[0].sorts[own as usize].is_term() && partners.get(&own).is_none_or(|partner| partner.0 != other) {
                let known = best.entry(own).or_insert((log_odds, other));
                *known = if log_odds > known.0 { (log_odds, other) } else { *known };
            }
        }
        let words =
            |side: usize, node: u32| sides[side].label_fact(node).map_or(&[][..], |fact| &lexicon.words[fact.value]);
        let guess = |(own, (_, look_alike)): (u32, (f32, u32))| {
            let shared = |other: u32| words(1, other).iter().filter(|word| words(0, own).contains(word)).count();
            let parent = target.parents[look_alike].iter().copied().max_by_key(|&parent| (shared(parent), parent))?;
            (shared(look_alike) > 0).then_some((own, parent))
        };
        let (guesses, mut trials) = (Vec::from_iter(best.into_iter().filter_map(guess)), Trials::default());
        for (own, parent) in &guesses {
            partners.get(own).into_iter().for_each(|partner| trials.add(target.is_ancestor(*parent, partner.0)));
        }
        let doubt = 1.0 - trials.confidence();
        let near = |target: u32| Near { ground: Ground::LookAlike, is_narrower: false, distance: 1, doubt, target };
        guesses.into_iter().map(|(own, parent)| (own, near(parent))).collect()
    }

    /// Like [`Linking::link_set`]. Each term of the source with no link also gets the nearest that is broader, or else
    /// narrower: the partner of a term above or below it, a term whose name says less or more, or at last
    /// the parent of its best look-alike.
    pub fn link_set_with_broader(&self) -> LinkSet {
        let sides = self.sides();
        let [source, target] = sides.map(|side| Hierarchy::of(side, &self.job.description.lexicon));
        let pairs = self.pairs().into_iter().map(|(pair, confidence)| (self.orientation.turn(pair), confidence));
        let partners: Partners = pairs.map(|([own, other], confidence)| (own, (other, confidence))).collect();
        let offers =
            [by_links(&source, &partners), self.by_names(&source, &target), self.by_look_alikes(&target, &partners)];
        let mut nearest: FxHashMap<u32, Near> = FxHashMap::default();
        for (node, near) in offers.into_iter().flatten() {
            if !partners.contains_key(&node) && self.may_suggest(node, near.target) {
                nearest.entry(node).and_modify(|best| *best = if near < *best { near } else { *best }).or_insert(near);
            }
        }
        let mut set = self.link_set();
        for (node, near) in nearest {
            let (source, target) = (sides[0].iri(node).to_owned(), sides[1].iri(near.target).to_owned());
            let link = Link { source, target, confidence: f64::from(1.0 - near.doubt), origin: Origin::Matcher };
            if near.is_narrower { &mut set.narrower } else { &mut set.broader }.push(link);
        }
        set.tidy();
        set
    }
}
