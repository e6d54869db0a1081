//! Gives up the links that would contradict the graphs' axioms, and says why.

use super::Linking;
use crate::coherence::{Claim, Contradiction, contradictions, has_disjointness};
use crate::records::{Pair, SIDES, Sort};
use crate::signal::Signal;

impl Linking {
    /// Seeds and decisions are never given up.
    pub(super) fn keep_coherent(&mut self) {
        self.incoherent.clear();
        let (job, sides) = (&self.job, &self.job.description.sides);
        let graphs = sides.each_ref().map(|side| &side.graph);
        let applies =
            self.learner.is_some() && !job.description.is_one_graph() && job.rules.signals.uses(Signal::Coherence);
        if !applies || !graphs.into_iter().any(has_disjointness) {
            return;
        }
        let sorts = |pair: Pair| SIDES.map(|side| sides[side].sorts[pair[side] as usize]);
        // A link to a concept, or between a class and an individual, claims nothing that a reasoner would follow.
        let is_logical =
            |[left, right]: [Sort; 2]| left.kind() == right.kind() && ![left, right].contains(&Sort::Concept);
        let mut links = self.pairs();
        links.retain(|link| is_logical(sorts(link.0)));
        links.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let claim = |&(pair, confidence): &(Pair, f32)| Claim {
            confidence,
            is_certain: job.verdict(pair).is_some(),
            ends: SIDES.map(|side| sides[side].nodes[pair[side] as usize]),
            kind: sorts(pair)[0].kind(),
        };
        let claims = Vec::from_iter(links.iter().map(claim));
        let in_words = |Contradiction { claim, chains }: Contradiction| {
            let [one, other] = chains.map(|chain: Vec<(usize, u32)>| {
                Vec::from_iter(chain.into_iter().map(|(side, id)| sides[side].label_of(graphs[side].text(id))))
                    .join(" → ")
            });
            (links[claim].0, format!("{one}, and {other}, which are disjoint"))
        };
        self.incoherent = contradictions(graphs, &claims).into_iter().map(in_words).collect();
    }
}
