//! The outcome of a run.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Orientation;
use super::matcher::Matcher;
use crate::describe::{Pair, SIDES, Side};
use crate::embed::TextCounts;
use crate::store::Rows;
use crate::{Link, LinkSet, Origin, Settings};

const CANDIDATES_PER_SOURCE: usize = 10;
const RETIRED: f32 = 130.0;
/// The confidence of a tie, with rounding. A tie is never a link.
const TIE: f64 = 0.5005;

/// The links between two graphs, with all that is needed to explain and to revise them.
pub struct Linking {
    pub(crate) matcher: Matcher,
    pub(crate) orientation: Orientation,
    pub(crate) settings: Settings,
    /// The seeds, what the graphs themselves state, and later decisions.
    pub(crate) known: LinkSet,
    /// Seeds whose entities are not both in the graphs.
    pub(crate) strays: Vec<Link>,
    pub(crate) texts: TextCounts,
    pub(crate) seconds: BTreeMap<String, f64>,
}

impl Linking {
    /// The links, sorted by source and target. They include the seeds.
    pub fn links(&self) -> Vec<Link> {
        let links = self.pairs().into_iter().map(|(pair, confidence)| self.link(pair, f64::from(confidence)));
        let mut set = LinkSet::from(links.chain(self.strays.iter().cloned()).collect::<Vec<_>>());
        set.tidy();
        set.links
    }

    /// The links, with the bans that were given or decided.
    pub fn link_set(&self) -> LinkSet {
        LinkSet { links: self.links(), bans: self.known.bans.clone(), unsure: Vec::new() }
    }

    /// The ten best targets of each source, linked or not, best first. Their `confidence` only ranks them.
    pub fn candidates(&self) -> impl Iterator<Item = Link> {
        let matcher = &self.matcher;
        let found =
            (0..matcher.table.pairs.len()).map(|index| (matcher.table.pairs[index], matcher.final_log_odds(index)));
        // A pair that left the table ranks below those that stayed.
        let mut retired: Vec<(Pair, f32)> = matcher
            .retired
            .iter()
            .rev()
            .filter(|(pair, _)| matcher.table.find(*pair).is_none())
            .map(|&(pair, log_odds)| (pair, log_odds.min(0.0) - RETIRED))
            .collect();
        retired.par_sort_by_key(|retired| retired.0);
        retired.dedup_by_key(|retired| retired.0);
        let found = found.chain(retired);
        let given = matcher.given.links().into_iter().map(|pair| (pair, f32::MAX));
        let all: Vec<(Pair, f32)> = found
            .filter(|(pair, _)| !matcher.given.verdicts.contains_key(pair))
            .chain(given)
            .filter(|&(pair, _)| self.is_wanted(pair))
            .collect();
        let mut ranked = Rows::group(
            self.sides()[0].len(),
            all.iter().map(|&(pair, score)| (self.orientation.turn(pair)[0], (pair, score))),
        );
        ranked.shorten(|row| {
            row.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            row.len().min(CANDIDATES_PER_SOURCE)
        });
        (0..ranked.items().len()).map(move |at| {
            let (pair, log_odds) = ranked.items()[at];
            self.link(pair, 1.0 / (1.0 + (-f64::from(log_odds)).exp()))
        })
    }

    /// What the graphs call a link's source and target.
    pub fn labels(&self, link: &Link) -> [String; 2] {
        let [source, target] = self.sides();
        [source.label_of(&link.source), target.label_of(&link.target)]
    }

    /// The source and the target.
    pub(crate) fn sides(&self) -> [&Side; 2] {
        self.orientation.turn(self.matcher.description.sides.each_ref())
    }

    /// Whether the user asked for links of this pair's kind.
    pub(crate) fn is_wanted(&self, pair: Pair) -> bool {
        let sides = &self.matcher.description.sides;
        SIDES.into_iter().all(|side| sides[side].is_selected(pair[side]))
            && sides[0].iri(pair[0]) != sides[1].iri(pair[1])
    }

    /// The links as pairs, with their confidences.
    pub(crate) fn pairs(&self) -> Vec<(Pair, f32)> {
        let minimum = self.settings.min_confidence;
        let threshold = if (0.5..TIE).contains(&minimum) { TIE } else { (minimum - 1e-7).max(0.0) };
        let mut links = self.matcher.links(threshold as f32);
        links.iter_mut().for_each(|(pair, probability)| *probability = self.matcher.confidence(*pair, *probability));
        links.retain(|&(pair, confidence)| {
            (self.is_wanted(pair) && confidence > threshold as f32) || self.matcher.given.verdicts.contains_key(&pair)
        });
        if self.matcher.description.is_reflexive {
            let bans = self.matcher.given.verdicts.iter().filter(|(_, is_link)| !**is_link).map(|(&pair, _)| pair);
            links = crate::clusters::all_pairs(self.matcher.description.sides[0].len(), &links, bans);
        }
        links.retain(|&(pair, _)| {
            self.matcher.forbidden_by(pair).is_none() || self.matcher.given.verdicts.contains_key(&pair)
        });
        links
    }

    pub(crate) fn link(&self, pair: Pair, confidence: f64) -> Link {
        let [source, target] =
            self.orientation.turn(SIDES.map(|side| self.matcher.description.sides[side].iri(pair[side]).to_owned()));
        if !self.matcher.given.verdicts.contains_key(&pair) {
            return Link { source, target, confidence, origin: Origin::Matcher };
        }
        match self.known.links.binary_search_by(|known| (&known.source, &known.target).cmp(&(&source, &target))) {
            Ok(at) if self.known.links[at].origin != Origin::Given => self.known.links[at].clone(),
            _ => Link::given(source, target),
        }
    }
}
