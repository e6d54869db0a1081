//! Propose, compare, learn and decide, until the links settle.

use std::sync::Arc;

use rayon::prelude::*;

use super::clock::Clock;
use super::rules::Rules;
use crate::compare::meaning::{Embedded, Embedder, Meaning};
use crate::compare::schema::{Claims, Schema};
use crate::compare::{Agreement, ClassPairs, Crowding, Field, Fields, Likeness, Names, Neighbours, Partners, Signal, Table, Terms};
use crate::decide::{Caution, Contest, Decider, Decision, Given};
use crate::describe::{Description, Pair, SIDES};
use crate::learn::{Group, Groups, Label, Model, first_links};
use crate::propose::Scope;
use crate::store::Rows;
use crate::{Result, knob};

const MAX_ROUNDS: usize = 20;
/// The links have settled when a round changes less than this share of them.
const SETTLED: f32 = 0.004;
/// From this probability up, a link is evidence for its neighbours.
const MIN_EVIDENCE: f32 = 0.3;
/// Each entity keeps this many candidates from one round to the next.
const KEPT: usize = 10;
/// A given verdict counts as this many of the matcher's own.
const VERDICT_WEIGHT: f32 = 1.0;
const MAX_REVISED_PAIRS: usize = 200_000;
const ROUNDS_BEFORE_MODEL: usize = 2;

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
            model: Model::new(),
            decider: Decider::new(rules.several),
            groups: Groups::default(),
            log_odds: Vec::new(),
            decision: Decision::default(),
            caution: Caution::default(),
            schema: None,
            fields: Vec::new(),
            rounds: 0,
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
        self.add(Terms::words(&self.description));
        self.add(Terms::spelling(&self.description));
        self.add(Terms::codes(&self.description));
        self.add(Terms::values(&self.description));
        if self.description.has_edges() {
            self.add(Terms::context(&self.description));
        }
        self.add(Names::new(&self.description, self.likeness.clone()));
        self.start(clock);
        self.settle(ROUNDS_BEFORE_MODEL, clock);
        if let Some(embedder) = embedder.filter(|_| self.rules.uses("meaning"))
            && let Some(reading) = super::unresolved::worth_embedding(self)
        {
            self.embed(reading.nodes, embedder, clock)?;
            if reading.is_mostly_open {
                self.start(clock);
            }
        }
        self.settle(MAX_ROUNDS, clock);
        Ok(())
    }

    fn add(&mut self, signal: impl Signal + 'static) {
        if signal.columns().iter().any(|column| self.rules.uses(column.signal)) {
            self.offered.extend(signal.propose(&self.description, &self.scope));
            self.table.install(Box::new(signal));
        }
    }

    fn embed(&mut self, nodes: [Vec<u32>; 2], embedder: &dyn Embedder, clock: &Clock<'_>) -> Result<()> {
        clock.begin("embed");
        let embedded = Embedded::both(&self.description, nodes, embedder)?;
        SIDES.into_iter().for_each(|side| embedded[side].nodes.iter().for_each(|&node| self.is_embedded[side][node as usize] = true));
        clock.begin("propose");
        self.add(Meaning::new(&self.description, &self.scope, embedded));
        self.model.fork_for_embeddings();
        Ok(())
    }

    pub fn group(&self, pair: Pair) -> Group {
        Group { kinds: self.description.kinds(pair), is_embedded: SIDES.into_iter().all(|side| self.is_embedded[side][pair[side] as usize]) }
    }

    /// Makes the offered pairs and the best of the earlier ones the candidates, and scores them.
    fn compare(&mut self, trust: f32, clock: &Clock<'_>) {
        clock.begin("compare");
        let mut pairs = std::mem::take(&mut self.offered);
        pairs.retain(|&pair| self.rules.allow(&self.description, pair));
        pairs.extend(self.best_pairs());
        if self.description.is_reflexive {
            pairs.extend(pairs.clone().into_iter().map(|[left, right]| [right, left]));
        }
        self.table.rescore(&self.description, &pairs);
        self.decision = Decision::default();
        self.groups = Groups::new(&self.table.pairs, |pair| self.group(pair));
        self.model.adopt(&self.table, trust);
        clock.begin("learn");
        self.log_odds = self.model.log_odds(&self.table, &self.groups);
    }

    /// Chosen by their own evidence alone. Keeping pairs because their ends are free would make them look like links.
    fn best_pairs(&self) -> Vec<Pair> {
        let counts = self.scope.offers(knob("KEPT", KEPT as f32) as usize).map(|count| count.max(1));
        let floors = SIDES.map(|side| {
            let mut scores = Rows::group(self.description.sides[side].len(), self.table.pairs.iter().map(|pair| pair[side]).zip(self.log_odds.iter().copied()));
            scores.for_each_mut(|row| row.sort_unstable_by(|a, b| b.total_cmp(a)));
            scores.iter().map(|row| row.get(counts[side]).map_or(f32::MIN, |&floor| floor.min(0.0))).collect::<Vec<_>>()
        });
        let is_kept = |(pair, log_odds): &(&Pair, &f32)| SIDES.into_iter().any(|side| **log_odds > floors[side][pair[side] as usize]);
        self.table.pairs.iter().zip(&self.log_odds).filter(is_kept).map(|(&pair, _)| pair).collect()
    }

    /// Finds the first links by the prior weights, and learns from them and their rivals.
    fn start(&mut self, clock: &Clock<'_>) {
        (self.model, self.decider, self.rounds) = (Model::new(), Decider::new(self.rules.several), 0);
        self.table.remove("crowding");
        self.refresh(self.links(0.9), false, clock);
        self.compare(1.0, clock);
        let base = knob("B0", -9.0);
        let scores: Vec<f32> = self.log_odds.iter().map(|log_odds| log_odds - base).collect();
        self.add(Crowding::new(&self.description, &self.table.pairs, &scores));
        let (first, rest) = first_links(&self.table.pairs, &scores, self.description.sides.each_ref().map(|side| side.len()), knob("FLOOR", 4.0));
        let given = self.given.links();
        let mut is_taken = SIDES.map(|side| vec![false; self.description.sides[side].len()]);
        let mut links = Vec::new();
        let found = first.iter().map(|&index| self.table.pairs[index]).filter(|pair| !self.given.verdicts.contains_key(pair));
        for (number, pair) in given.iter().copied().chain(found).enumerate() {
            if number < given.len() || SIDES.into_iter().all(|side| !is_taken[side][pair[side] as usize]) {
                SIDES.into_iter().for_each(|side| is_taken[side][pair[side] as usize] = true);
                links.push(pair);
            }
        }
        links.sort_unstable();
        let rest: Vec<(Pair, f32)> = rest.iter().map(|&(index, p)| (self.table.pairs[index], p)).collect();
        self.refresh(links.iter().map(|&pair| (pair, 1.0)).collect(), true, clock);
        self.compare(1.0, clock);

        let mut doubtful: Vec<(Pair, f32)> = rest.into_iter().filter(|(pair, _)| SIDES.into_iter().all(|side| !is_taken[side][pair[side] as usize])).collect();
        doubtful.sort_unstable_by_key(|d| d.0);
        doubtful.iter().for_each(|(pair, _)| SIDES.into_iter().for_each(|side| is_taken[side][pair[side] as usize] = true));
        let is_rival = |pair: &Pair| SIDES.into_iter().any(|side| is_taken[side][pair[side] as usize]);
        // The rivals stand for all chance pairs, which are many more where partners are rare.
        let weight = (self.table.pairs.len() as f32 / self.table.pairs.iter().filter(|pair| is_rival(pair)).count().max(1) as f32).powf(knob("RIVALW", 0.0));
        let label = |pair: &Pair| if links.binary_search(pair).is_ok() { (1.0, 1.0) } else if let Ok(at) = doubtful.binary_search_by_key(pair, |d| d.0) { (knob("DOUBT", 1.0) * doubtful[at].1, 1.0) } else { (0.0, if is_rival(pair) { weight } else { 0.0 }) };
        let labels: Vec<Label> = self.table.pairs.par_iter().map(label).collect();
        self.fit(&labels, 12);
        self.decide(3);
        self.trace();
    }

    /// Renews the signals that depend on the links.
    fn refresh(&mut self, links: Vec<(Pair, f32)>, with_fields: bool, clock: &Clock<'_>) {
        clock.begin("propose");
        let partners = Arc::new(Partners::new(&self.description, links.into_iter()));
        if self.description.has_edges() {
            self.add(Neighbours::one_hop(&self.description, &partners));
            self.add(Neighbours::two_hops(&self.description, &partners));
        }
        let agreement = Agreement::new(&self.description, &self.claims, &partners);
        self.schema = Some(agreement.schema.clone());
        self.add(agreement);
        self.add(ClassPairs::learn(&self.description, &partners));
        if with_fields {
            let fields = Fields::learn(&self.description, self.likeness.clone(), &partners);
            if !fields.fields.is_empty() {
                let is_new = fields.fields.iter().map(|field| field.paths).ne(self.fields.iter().map(|field| field.paths));
                self.fields.clone_from(&fields.fields);
                if is_new {
                    self.add(fields);
                }
            }
        }
    }

    fn settle(&mut self, rounds: usize, clock: &Clock<'_>) {
        for round in 0..rounds.min(knob("ROUNDS", 99.0) as usize) {
            let before = self.links(0.5);
            self.refresh(self.links(knob("EVID", MIN_EVIDENCE)), self.rounds == 1, clock);
            self.compare(knob("TRUST", 0.5), clock);
            self.retrain();
            self.rounds += 1;
            self.trace();
            let after = self.links(0.5);
            let kept = after.iter().filter(|link| before.binary_search_by_key(&link.0, |link| link.0).is_ok()).count();
            if (round > 0 || self.table.pairs.is_empty()) && (before.len() + after.len() - 2 * kept) as f32 <= knob("SETTLED", SETTLED) * after.len() as f32 {
                break;
            }
        }
    }

    /// Lets the current decision label the pairs, learns from that, and decides again.
    pub fn retrain(&mut self) {
        self.decide(1);
        for _ in 0..knob("EM", 2.0) as usize {
            let sharp = knob("SHARP", 1.0);
            let mut labels: Vec<Label> = self.decision.probabilities.iter().map(|&p| (if sharp == 1.0 { p } else { p.powf(sharp) / (p.powf(sharp) + (1.0 - p).powf(sharp)) }, 1.0)).collect();
            self.verdicts().into_iter().for_each(|(index, _)| labels[index].1 = knob("VW", VERDICT_WEIGHT));
            self.fit(&labels, 2);
            self.decide(1);
        }
        let found = self.links(0.5).into_iter().filter(|(pair, _)| !self.given.verdicts.contains_key(pair));
        self.caution = Caution::new(found.map(|(pair, probability)| (self.description.kinds(pair), probability)));
    }

    /// The confidence that users see, for a pair with this probability.
    pub fn confidence(&self, pair: Pair, probability: f32) -> f32 {
        if self.given.verdicts.contains_key(&pair) { probability } else { self.caution.confidence(self.description.kinds(pair), probability) }
    }

    fn reference(&self) -> std::collections::HashSet<Pair> {
        let mut reference = std::collections::HashSet::new();
        if let Ok(file) = std::env::var("REF") {
            for line in std::fs::read_to_string(file).unwrap().lines() {
                let (a, b) = line.split_once('\t').unwrap();
                for (a, b) in [(a, b), (b, a)] { if let (Some(a), Some(b)) = (self.description.sides[0].find(a), self.description.sides[1].find(b)) { reference.insert([a, b]); } }
            }
        }
        reference
    }

    fn fit(&mut self, labels: &[Label], steps: usize) {
        let oracle: Vec<Label>;
        let labels = if (self.rounds as f32) < knob("ORACLE", 0.0) {
            let reference = self.reference();
            let kinds: std::collections::HashSet<_> = reference.iter().map(|&p| self.description.kinds(p)).collect();
            oracle = self.table.pairs.iter().zip(labels).map(|(p, &l)| if kinds.contains(&self.description.kinds(*p)) { (f32::from(reference.contains(p)), 1.0) } else { l }).collect();
            &oracle
        } else { labels };
        self.model.fit(&self.table, &self.groups, &self.log_odds, labels, steps);
        self.log_odds = self.model.log_odds(&self.table, &self.groups);
    }

    fn verdicts(&self) -> Vec<(usize, bool)> {
        self.given.verdicts.iter().filter_map(|(&pair, &is_link)| Some((self.table.find(pair)?, is_link))).collect()
    }

    /// Decides, and learns the base rates from that, this many times.
    pub fn decide(&mut self, times: usize) {
        let verdicts = self.verdicts();
        let contest = Contest { description: &self.description, pairs: &self.table.pairs, groups: &self.groups, log_odds: &self.log_odds, given: &self.given, verdicts: &verdicts };
        for _ in 0..times {
            if self.decision.probabilities.len() == contest.pairs.len() {
                self.decider.learn(&contest, &self.decision);
            }
            self.decision = self.decider.decide(&contest);
        }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { model: self.model.clone(), decider: self.decider.clone(), links: self.links(MIN_EVIDENCE) }
    }

    /// Learns from the verdicts that are given now.
    pub fn revise(&mut self, checkpoint: &Checkpoint) {
        (self.model, self.decider) = (checkpoint.model.clone(), checkpoint.decider.clone());
        let clock = Clock::new(&crate::Silent);
        // Beyond this size a person would wait for the neighbours, and only the weights are learnt again.
        if self.description.has_edges() && self.table.pairs.len() <= MAX_REVISED_PAIRS {
            let undecided = checkpoint.links.iter().copied().filter(|(pair, _)| !self.given.verdicts.contains_key(pair));
            self.refresh(undecided.chain(self.links(1.0)).collect(), false, &clock);
            self.compare(0.0, &clock);
        } else {
            self.log_odds = self.model.log_odds(&self.table, &self.groups);
            self.decision = Decision::default();
        }
        self.retrain();
    }

    /// The probability that each end of a pair has no link.
    pub fn unclaimed(&self, pair: Pair) -> [f32; 2] {
        let links = self.links(0.0);
        SIDES.map(|side| (1.0 - links.iter().filter(|link| link.0[side] == pair[side]).map(|link| link.1).sum::<f32>()).max(1e-6))
    }

    /// Takes a published method's scores and confidences in place of our own.
    pub fn adopt(&mut self, mut ranking: Vec<crate::methods::Ranked>) {
        ranking.retain(|ranked| self.scope.admits(ranked.pair) && self.rules.allow(&self.description, ranked.pair));
        ranking.sort_by_key(|ranked| ranked.pair);
        ranking.dedup_by_key(|ranked| ranked.pair);
        self.table.rescore(&self.description, &ranking.iter().map(|ranked| ranked.pair).collect::<Vec<_>>());
        self.log_odds = ranking.iter().map(|ranked| ranked.score).collect();
        self.decision.probabilities = ranking.iter().map(|ranked| ranked.confidence).collect();
        self.verdicts().into_iter().for_each(|(index, is_link)| self.decision.probabilities[index] = f32::from(is_link));
    }

    /// The log-odds of a candidate after its rivals have had their say. They rank pairs whose probabilities round alike.
    pub fn final_log_odds(&self, index: usize) -> f32 {
        let Some(&free) = self.decision.free.get(index) else { return self.log_odds[index] };
        let group = self.groups.all[self.groups.of_pair[index] as usize];
        let [left, right] = self.decider.availability(group, free);
        (self.log_odds[index] - self.decider.base_rate(group).ln() + left.max(1e-20).ln() + right.max(1e-20).ln()).min(30.0 + self.log_odds[index] / 100.0)
    }

    /// The given links, and those with more than this probability, in sorted order.
    pub fn links(&self, threshold: f32) -> Vec<(Pair, f32)> {
        let found = self.table.pairs.iter().copied().zip(self.decision.probabilities.iter().copied()).filter(|link| link.1 > threshold);
        let mut links: Vec<_> = self.given.links().into_iter().map(|pair| (pair, 1.0)).chain(found).collect();
        links.sort_by_key(|link| link.0);
        links.dedup_by_key(|link| link.0);
        links
    }

    fn trace(&self) {
        if knob("TRACE", 0.0) > 0.0 {
            let links = self.links(0.5);
            let mut extra = String::new();
            {
 let reference = self.reference();
                extra = format!("hits {} of {} proposed {}", links.iter().filter(|l| reference.contains(&l.0)).count(), reference.len(), reference.iter().filter(|&&p| self.table.find(p).is_some()).count());
            }
            eprintln!("round {} pairs {} links {} sure {} phi {:.4} {extra}", self.rounds, self.table.pairs.len(), links.len(), self.links(0.9).len(), self.decider.overall());
            if knob("TRACE", 0.0) > 2.0 && let Some(link) = links.get(links.len() / 2) {
                let w = self.model.weights(self.group(link.0));
                eprintln!("    b {:.1} {}", w[w.len() - 1], self.table.columns().zip(w).map(|(c, w)| format!("{}{}={w:.1}", if c.signal == "properties" { "" } else { c.signal }, c.aspect)).collect::<Vec<_>>().join(" "));
            }
        }
    }
}
