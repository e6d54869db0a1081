//! Propose, compare, learn and decide, until the links settle.

use std::sync::Arc;

use rayon::prelude::*;

use super::clock::Clock;
use super::rules::Rules;
use crate::Result;
use crate::compare::meaning::{Embedded, Embedder, Meaning};
use crate::compare::schema::{Claims, Schema};
use crate::compare::{
    Agreement, ClassPairs, Crowding, Field, Fields, Likeness, Names, Neighbours, Partners, Signal, Table, Terms,
};
use crate::decide::{Caution, Contest, Decider, Decision, Given};
use crate::describe::{Description, Pair, SIDES};
use crate::learn::{FirstLinks, Group, Groups, Label, Model};
use crate::methods::Ranked;
use crate::propose::Scope;
use crate::store::Rows;

const MAX_ROUNDS: usize = 20;
const ROUNDS_BEFORE_MODEL: usize = 2;
/// The links have settled when a round changes less than this share of them.
const SETTLED: f32 = 0.005;
/// From this probability up, a link is evidence for its neighbours.
const MIN_EVIDENCE: f32 = 0.3;
/// Each entity keeps this many candidates from one round to the next.
const KEPT: usize = 4;
const FITS_PER_ROUND: usize = 2;
/// A ban on a pair with higher log-odds is an exception. It binds, and says nothing of the other links.
const EXCEPTION: f32 = 2.0;
/// Beyond this size a reviewer would wait for the neighbours, and only the weights are learnt again.
const MAX_REVISED_PAIRS: usize = 200_000;

/// A signal, with the pairs that it offers.
type Offer = (Box<dyn Signal>, Vec<Pair>);

pub(crate) struct Matcher {
    pub description: Description,
    pub rules: Rules,
    pub given: Given,
    pub table: Table,
    pub model: Model,
    pub decider: Decider,
    pub groups: Groups,
    pub log_odds: Vec<f32>,
    pub decision: Decision,
    pub caution: Caution,
    pub schema: Option<Arc<Schema>>,
    pub fields: Vec<Field>,
    pub rounds: usize,
    /// Pairs that have left the table, with their last log-odds, oldest first. They fill up the lists of candidates.
    pub retired: Vec<(Pair, f32)>,
    scope: Scope,
    claims: Arc<Claims>,
    likeness: Arc<Likeness>,
    is_embedded: [Vec<bool>; 2],
    /// Pairs that signals have offered since the table was last scored.
    offered: Vec<Pair>,
}

/// What had been learnt before a review. Each revision starts here, so that undoing a verdict undoes its effect.
pub(crate) struct Checkpoint {
    model: Model,
    decider: Decider,
    links: Vec<(Pair, f32)>,
}

impl Matcher {
    pub fn new(description: Description, rules: Rules, given: Given) -> Self {
        let (claims, likeness) = rayon::join(|| Claims::new(&description), || Likeness::new(&description.lexicon));
        Self {
            table: Table::default(),
            model: Model::new(description.is_reflexive),
            decider: Decider::new(rules.several),
            groups: Groups::default(),
            log_odds: Vec::new(),
            decision: Decision::default(),
            caution: Caution::default(),
            schema: None,
            fields: Vec::new(),
            rounds: 0,
            retired: Vec::new(),
            scope: Scope::of(&description),
            claims: Arc::new(claims),
            likeness: Arc::new(likeness),
            is_embedded: SIDES.map(|side| vec![false; description.sides[side].len()]),
            offered: Vec::new(),
            description,
            rules,
            given,
        }
    }

    pub fn run(&mut self, embedder: Option<&dyn Embedder>, clock: &Clock<'_>) -> Result<()> {
        clock.begin("propose");
        let description = &self.description;
        self.add(self.offers(&[
            &|| description.has_edges().then(|| Box::new(Terms::context(description)) as _),
            &|| Some(Box::new(Terms::words(description))),
            &|| Some(Box::new(Terms::codes(description))),
            &|| Some(Box::new(Terms::spelling(description))),
            &|| Some(Box::new(Terms::values(description))),
            &|| Some(Box::new(Names::new(description, self.likeness.clone()))),
        ]));
        self.start(clock);
        let mut is_settled = self.settle(ROUNDS_BEFORE_MODEL, clock);
        if let Some(embedder) = embedder.filter(|_| self.rules.uses("meaning"))
            && let Some(reading) = super::unresolved::worth_embedding(self)
        {
            self.embed(reading.nodes, embedder, clock)?;
            if reading.is_mostly_open {
                self.start(clock);
            }
            is_settled = false;
        }
        if !is_settled {
            self.settle(MAX_ROUNDS, clock);
        }
        Ok(())
    }

    /// Makes signals side by side, and lets each propose.
    fn offers(&self, makers: &[&(dyn Fn() -> Option<Box<dyn Signal>> + Sync)]) -> Vec<Offer> {
        makers.par_iter().with_max_len(1).filter_map(|make| self.offer(make()?)).collect()
    }

    fn offer(&self, signal: Box<dyn Signal>) -> Option<Offer> {
        let is_used = signal.columns().iter().any(|column| self.rules.uses(column.signal));
        is_used.then(|| signal.propose(&self.description, &self.scope)).map(|pairs| (signal, pairs))
    }

    fn add(&mut self, offers: impl IntoIterator<Item = Offer>) {
        for (signal, pairs) in offers {
            self.offered.extend(pairs);
            self.table.install(signal, |name| self.rules.uses(name));
        }
    }

    fn embed(&mut self, nodes: [Vec<u32>; 2], embedder: &dyn Embedder, clock: &Clock<'_>) -> Result<()> {
        clock.begin("embed");
        let embedded = Embedded::both(&self.description, nodes, embedder)?;
        SIDES.into_iter().for_each(|side| {
            embedded[side].nodes.iter().for_each(|&node| self.is_embedded[side][node as usize] = true)
        });
        clock.begin("propose");
        self.add(self.offer(Box::new(Meaning::new(&self.description, &self.scope, embedded))));
        self.model.fork_for_embeddings();
        Ok(())
    }

    pub fn group(&self, pair: Pair) -> Group {
        Group {
            kinds: self.description.kinds(pair),
            is_embedded: SIDES.into_iter().all(|side| self.is_embedded[side][pair[side] as usize]),
        }
    }

    /// Makes the offered pairs and the best of the earlier ones the candidates, and scores them.
    /// A new column starts at `trust` times its prior weight.
    fn compare(&mut self, trust: f32, clock: &Clock<'_>) {
        clock.begin("compare");
        let offered = std::mem::take(&mut self.offered);
        let (mut pairs, best): (Vec<Pair>, _) = rayon::join(
            || offered.into_par_iter().filter(|&pair| self.rules.allow(&self.description, pair)).collect(),
            || self.best_pairs(),
        );
        pairs.extend(best);
        if self.description.is_reflexive {
            pairs.extend(pairs.clone().into_iter().map(|[left, right]| [right, left]));
        }
        let earlier = self.table.rescore(&self.description, &pairs);
        self.decision = Decision::default();
        let is_retired = |(pair, _): &(Pair, f32)| self.table.find(*pair).is_none();
        let (retired, groups): (Vec<_>, _) = rayon::join(
            || earlier.into_iter().zip(self.log_odds.iter().copied()).filter(is_retired).collect(),
            || Groups::new(&self.table.pairs, |pair| self.group(pair)),
        );
        self.retired.extend(retired);
        self.groups = groups;
        self.model.adopt(&self.table, trust);
        clock.begin("learn");
        self.log_odds = self.model.log_odds(&self.table, &self.groups);
    }

    /// Chosen by their own evidence alone. Keeping pairs because their ends are free would make them look like links.
    fn best_pairs(&self) -> Vec<Pair> {
        let counts = self.scope.offers(KEPT).map(|count| count.max(1));
        let floors = |side: usize| -> Vec<f32> {
            let mut scores = Rows::group(
                self.description.sides[side].len(),
                self.table.pairs.iter().map(|pair| pair[side]).zip(self.log_odds.iter().copied()),
            );
            scores.for_each_mut(|row| row.sort_unstable_by(|a, b| b.total_cmp(a)));
            scores.iter().map(|row| row.get(counts[side]).map_or(f32::MIN, |&floor| floor.min(0.0))).collect()
        };
        let floors = crate::describe::on_both_sides(floors);
        let is_kept = |(pair, log_odds): &(&Pair, &f32)| {
            SIDES.into_iter().any(|side| **log_odds >= floors[side][pair[side] as usize])
        };
        self.table.pairs.iter().zip(&self.log_odds).filter(is_kept).map(|(&pair, _)| pair).collect()
    }

    /// Finds the first links by the prior weights, and learns from them and their rivals.
    fn start(&mut self, clock: &Clock<'_>) {
        (self.model, self.decider, self.rounds) =
            (Model::new(self.description.is_reflexive), Decider::new(self.rules.several), 0);
        self.table.remove(Crowding::NAME);
        self.refresh(self.links(0.9), false, clock);
        self.compare(1.0, clock);
        let (crowding, first) = rayon::join(
            || Crowding::new(&self.description, &self.table.pairs, &self.prior_scores()),
            || self.first_links(),
        );
        self.add(self.offer(Box::new(crowding)));
        self.refresh(first.sure(), true, clock);
        self.compare(1.0, clock);
        // Once more, now that the sure links have shown which differences are conflicts.
        let first = self.first_links();
        let labels: Vec<Label> = self
            .table
            .pairs
            .par_iter()
            .zip(self.prior_scores())
            .map(|(&pair, score)| first.label(&self.description, pair, score))
            .collect();
        self.model.fit(&self.table, &self.groups, &self.log_odds, &labels, 12);
        self.log_odds = self.model.log_odds(&self.table, &self.groups);
        for _ in 0..2 {
            self.decide();
            self.decider = self.decider.learnt(&self.contest(), &self.decision);
        }
        self.decide();
    }

    fn prior_scores(&self) -> Vec<f32> {
        self.log_odds.iter().map(|log_odds| log_odds - self.model.prior_intercept).collect()
    }

    fn first_links(&self) -> FirstLinks {
        FirstLinks::find(&self.description, &self.table.pairs, &self.prior_scores(), &self.given.verdicts)
    }

    /// Renews the signals that depend on the links.
    fn refresh(&mut self, links: Vec<(Pair, f32)>, with_fields: bool, clock: &Clock<'_>) {
        clock.begin("propose");
        let description = &self.description;
        let partners = Arc::new(Partners::new(description, links.into_iter()));
        let has_neighbours = description.has_edges() && !partners.links.is_empty();
        let (offers, (agreement, fields)) = rayon::join(
            || {
                self.offers(&[
                    &|| has_neighbours.then(|| Box::new(Neighbours::one_hop(description, &partners)) as _),
                    &|| has_neighbours.then(|| Box::new(Neighbours::two_hops(description, &partners)) as _),
                    &|| Some(Box::new(ClassPairs::learn(description, &partners))),
                ])
            },
            || {
                (
                    Agreement::new(description, &self.claims, &partners),
                    with_fields.then(|| Fields::learn(description, self.likeness.clone(), &partners)),
                )
            },
        );
        self.schema = Some(agreement.schema.clone());
        // With no links yet, agreement has only shared identifiers to go on.
        let has_basis = with_fields || !partners.links.is_empty() || self.claims.share_identifiers();
        self.add(offers.into_iter().chain(has_basis.then(|| self.offer(Box::new(agreement))).flatten()));
        if let Some(fields) = fields.filter(|fields| !fields.fields.is_empty()) {
            let earlier = std::mem::replace(&mut self.fields, fields.fields.clone());
            if fields.fields.iter().map(|field| field.paths).ne(earlier.iter().map(|field| field.paths)) {
                self.add(self.offer(Box::new(fields)));
            }
        }
    }

    /// Whether the links settled within this many rounds.
    fn settle(&mut self, rounds: usize, clock: &Clock<'_>) -> bool {
        (0..rounds).any(|round| {
            let before = self.links(0.5);
            self.refresh(self.links(MIN_EVIDENCE), self.rounds == 1, clock);
            self.compare(0.5, clock);
            self.retrain();
            self.rounds += 1;
            let after = self.links(0.5);
            let kept = after.iter().filter(|link| before.binary_search_by_key(&link.0, |link| link.0).is_ok()).count();
            (round > 0 || self.rounds > ROUNDS_BEFORE_MODEL)
                && (before.len() + after.len() - 2 * kept) as f32 <= SETTLED * after.len() as f32
        })
    }

    /// Lets the current decision label the pairs, learns from that, and decides again.
    fn retrain(&mut self) {
        self.decide();
        for _ in 0..FITS_PER_ROUND {
            let mut labels: Vec<Label> =
                self.decision.probabilities.iter().map(|&probability| (probability, 1.0)).collect();
            let contest = self.contest();
            let exceptions =
                contest.verdicts.iter().filter(|&&(index, is_link)| !is_link && self.log_odds[index] > EXCEPTION);
            exceptions.for_each(|&(index, _)| labels[index].1 = 0.0);
            let mut model = self.model.clone();
            (self.decider, ()) = rayon::join(
                || self.decider.learnt(&contest, &self.decision),
                || model.fit(&self.table, &self.groups, &self.log_odds, &labels, 2),
            );
            (self.log_odds, self.model) = (model.log_odds(&self.table, &self.groups), model);
            self.decide();
        }
        let found = self.links(0.5).into_iter().filter(|(pair, _)| !self.given.verdicts.contains_key(pair));
        self.caution = Caution::new(found.map(|(pair, probability)| (self.description.kinds(pair), probability)));
    }

    fn contest(&self) -> Contest<'_> {
        let verdicts = self
            .given
            .verdicts
            .iter()
            .filter_map(|(&pair, &is_link)| Some((self.table.find(pair)?, is_link)))
            .collect();
        Contest {
            description: &self.description,
            pairs: &self.table.pairs,
            groups: &self.groups,
            log_odds: &self.log_odds,
            given: &self.given,
            verdicts,
        }
    }

    fn decide(&mut self) {
        self.decision = self.decider.decide(&self.contest());
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { model: self.model.clone(), decider: self.decider.clone(), links: self.links(MIN_EVIDENCE) }
    }

    /// Learns from the verdicts that are given now.
    pub fn revise(&mut self, checkpoint: &Checkpoint) {
        (self.model, self.decider) = (checkpoint.model.clone(), checkpoint.decider.clone());
        if self.description.has_edges() && self.table.pairs.len() <= MAX_REVISED_PAIRS {
            let clock = Clock::new(&crate::Silent);
            let undecided =
                checkpoint.links.iter().copied().filter(|(pair, _)| !self.given.verdicts.contains_key(pair));
            self.refresh(undecided.chain(self.links(1.0)).collect(), false, &clock);
            self.compare(0.0, &clock);
        } else {
            self.log_odds = self.model.log_odds(&self.table, &self.groups);
        }
        self.retrain();
    }

    /// Takes a published method's scores and confidences in place of our own.
    pub fn adopt(&mut self, mut ranking: Vec<Ranked>) {
        ranking.retain(|ranked| self.scope.admits(ranked.pair) && self.rules.allow(&self.description, ranked.pair));
        self.table.rescore(&self.description, &ranking.iter().map(|ranked| ranked.pair).collect::<Vec<_>>());
        (self.log_odds, self.decision.probabilities) =
            ranking.iter().map(|ranked| (ranked.score, ranked.confidence)).unzip();
        self.contest()
            .verdicts
            .into_iter()
            .for_each(|(index, is_link)| self.decision.probabilities[index] = f32::from(is_link));
    }

    /// The given links, and those with more than this probability, in sorted order.
    pub fn links(&self, threshold: f32) -> Vec<(Pair, f32)> {
        let found = self
            .table
            .pairs
            .iter()
            .copied()
            .zip(self.decision.probabilities.iter().copied())
            .filter(|link| link.1 > threshold);
        let mut links: Vec<_> = self.given.links().into_iter().map(|pair| (pair, 1.0)).chain(found).collect();
        links.sort_by_key(|link| link.0);
        links.dedup_by_key(|link| link.0);
        links
    }

    pub fn is_link(&self, pair: Pair) -> bool {
        let is_found = || self.table.find(pair).is_some_and(|index| self.decision.probabilities[index] > 0.5);
        self.given.verdicts.get(&pair).copied().unwrap_or_else(is_found)
    }

    /// The `--must-match` that forbids a pair, now that its neighbours are linked or not.
    pub fn forbidden_by(&self, pair: Pair) -> Option<&str> {
        self.rules.broken_by(&self.description, pair, |neighbours| self.is_link(neighbours))
    }

    /// The confidence that users see, for a pair with this probability.
    pub fn confidence(&self, pair: Pair, probability: f32) -> f32 {
        if self.given.verdicts.contains_key(&pair) {
            probability
        } else {
            self.caution.confidence(self.description.kinds(pair), probability)
        }
    }

    /// The log-odds of a candidate after its rivals have had their say. They rank pairs whose probabilities round alike.
    pub fn final_log_odds(&self, index: usize) -> f32 {
        let Some(&free) = self.decision.free.get(index) else { return self.log_odds[index] };
        let group = self.groups.all[self.groups.of_pair[index] as usize];
        let [left, right] = self.decider.availability(group, free);
        (self.log_odds[index] - self.decider.base_rate(group).ln() + left.max(1e-20).ln() + right.max(1e-20).ln())
            .min(30.0 + self.log_odds[index] / 100.0)
    }

    /// The probability that each end of a pair has no link.
    pub fn unclaimed(&self, pair: Pair) -> [f32; 2] {
        let links = self.links(0.0);
        SIDES.map(|side| {
            (1.0 - links.iter().filter(|link| link.0[side] == pair[side]).map(|link| link.1).sum::<f32>()).max(1e-6)
        })
    }
}
