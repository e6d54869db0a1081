//! What to ask next.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Review;
use super::decisions::Decision;
use super::state::{Queued, Subject, ordered};
use super::verdicts::{MIN_ASKED, is_doubtful};
use crate::explain::overview::{End, Overview};
use crate::records::Kind;

/// How much less a pair matters if an entity is only a code that its graph points to, and if its class has no names.
const ONLY_A_CODE: f32 = 0.01;
const NAMELESS: f32 = 0.2;
/// Where links are checked, the doubtful ones among them come before all else.
const EARLIER_LINK: f32 = 1e4;
/// Even a class with no links matters this much, beside the one with the most.
const LEAST_CLASS: f32 = 0.1;

fn class_of(overview: &Overview<'_>, (graph, node): End) -> (usize, Kind) {
    (graph, overview.sides[graph].kinds[node as usize])
}

impl Review {
    /// The entities in doubt. Those come first whose answer teaches most, and that are described, have names,
    /// and are of a class with many links.
    pub(super) fn make_queue(&self) -> Vec<Queued> {
        let overview = self.subject.overview();
        // For each class, how many links it has, and how many of those are of entities with a name.
        let mut classes: FxHashMap<(usize, Kind), [f32; 2]> = FxHashMap::default();
        for end in self.links.all.iter().flat_map(|link| link.0) {
            let [links, named] = classes.entry(class_of(&overview, end)).or_default();
            *links += 1.0;
            *named += f32::from(overview.sides[end.0].is_named(end.1));
        }
        let most = classes.values().map(|counts| counts[0]).fold(1.0, f32::max);
        let importance = |(graph, node): End| {
            let (side, [links, named]) =
                (overview.sides[graph], classes.get(&class_of(&overview, (graph, node))).copied().unwrap_or_default());
            let is_described = side.is_described[node as usize];
            let is_named = side.is_named(node) || named > links / 2.0;
            (links / most).sqrt().max(LEAST_CLASS)
                * if !is_described {
                    ONLY_A_CODE
                } else if is_named {
                    1.0
                } else {
                    NAMELESS
                }
        };

        let settled = self.settled();
        let skipped: FxHashSet<End> =
            self.decided.iter().filter(|(_, own)| **own == Decision::Skipped).flat_map(|(ends, _)| *ends).collect();
        let mut queue: Vec<(f32, Queued)> = Vec::new();
        for &run in &overview.runs {
            let open = Vec::from_iter(run.1.open_pairs().into_iter().filter(|open| open.1 <= 1.0 - MIN_ASKED));
            for (&(pair, probability), teaching) in open.iter().zip(run.1.teaching(&open)) {
                let is_open = |ends: &[End; 2]| {
                    ends[0] != ends[1] && !skipped.contains(&ends[0]) && !settled.contains(&self.issue(*ends))
                };
                let Some(ends) = overview.ends(run, pair).filter(is_open) else { continue };
                let was_linked = run.1.update.as_ref().is_some_and(|update| update.asserted.contains_key(&pair));
                let worth = if was_linked && is_doubtful(probability) { EARLIER_LINK } else { teaching.sqrt() };
                let doubt = probability.min(1.0 - probability).sqrt() * worth;
                queue.push((doubt * importance(ends[0]).max(importance(ends[1])), Queued { ends, probability }));
            }
        }
        queue.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut entities, mut issues) = (FxHashSet::default(), FxHashSet::default());
        let is_new = |queued: &Queued| issues.insert(self.issue(queued.ends)) && entities.insert(queued.ends[0]);
        queue.into_iter().map(|entry| entry.1).filter(is_new).collect()
    }

    /// What a pair asks. All pairs between two clusters ask the same, and within one they ask whether a member belongs.
    fn issue(&self, ends: [End; 2]) -> [End; 2] {
        let Subject::Clusters(_, found) = &self.subject else { return ends };
        match ends.map(|end| found.representative(end)) {
            [a, b] if a == b => [if ends[0] == a { ends[1] } else { ends[0] }; 2],
            clusters => ordered(clusters),
        }
    }

    fn settled(&self) -> FxHashSet<[End; 2]> {
        self.decided.keys().flat_map(|&[a, b]| [self.issue([a, b]), self.issue([b, a])]).collect()
    }
}
