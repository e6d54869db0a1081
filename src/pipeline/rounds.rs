//! Search, score, fit and resolve, until the links settle.

use std::mem::take;

use super::clock::Clock;
use super::job::Job;
use super::properties::{PathPair, path_pairs};
use super::ranking::{Ranking, SURE};
use super::retired::Retired;
use super::unresolved::{Open, ToEmbed};
use crate::compare::meaning::Embedded;
use crate::compare::pairing::Pairing;
use crate::compare::usage::Usage;
use crate::compare::{Candidates, Comparing, Scorer};
use crate::judge::{Case, Ruling, judge};
use crate::matcher::weights::Learnt;
use crate::matcher::{Comparisons, Matcher, UNTEACHABLE};
use crate::records::scripts::distant_scripts;
use crate::records::{JobKind, LEFT, Pair, RIGHT, SIDES, Sort};
use crate::resolve::{Constraints, Resolution};
use crate::signal::Signal;
use crate::vectors::{Embedder, Vectors, whiten};
use crate::{Result, search};

const MAX_ROUNDS: usize = 20;
/// Iterations of expectation-maximisation: from the priors, and after each change of the neighbours.
const FIRST_ITERATIONS: usize = 12;
const ITERATIONS_PER_ROUND: usize = 4;
const FITS_OF_A_PARTITION: usize = 6;
const ROUNDS_BEFORE_MODEL: usize = 2;
/// The links have settled when a round changes less than this share of them.
const SETTLED: f32 = 0.005;
/// This many pairs are drawn at random, to see what strangers are like.
const STRANGERS: usize = 3000;
/// Up to this many pairs are all kept. More are compared in blocks, and the hopeless ones retire at once.
const PAIRS_PER_BLOCK: usize = 1 << 20;
/// Beyond this size a reviewer would wait for the neighbours, and only the weights are learnt again.
const MAX_REVISED_PAIRS: usize = 200_000;

/// What our own method has learnt, and all it needs to compare any pair.
pub(crate) struct Learner {
    pub scorer: Scorer,
    pub matcher: Matcher,
    pub(super) strangers: Candidates,
    /// Whether [`Ranking::hopeful_links`] are the evidence for neighbours.
    is_hopeful: bool,
    pub rounds: usize,
}

/// What had been learnt before a review. Each revision starts here, so that undoing a verdict undoes its effect.
pub(crate) struct Checkpoint {
    matcher: Matcher,
    links: Vec<(Pair, f32)>,
}

/// Links with our own method.
pub(crate) fn run(job: &mut Job, embedder: Option<&dyn Embedder>, clock: &Clock<'_>) -> Result<(Learner, Ranking)> {
    clock.begin("propose");
    job.merge_copies(&Pairing::default());
    let proposed = search::propose(&job.description, &job.scope, job.rules.signals);
    let (scorer, candidates) =
        Scorer::new(&job.description, &job.copies, proposed, job.rules.signals, job.given_pairing.clone());
    let mut pairs = candidates.pairs.clone();
    let (mut learner, mut ranking) = (Learner::new(scorer), Ranking { candidates, ..Ranking::default() });
    let known = job.partition.as_ref().map_or_else(|| ranking.links(job, 0.5), |part| part.links.clone());
    pairs.extend(learner.follow(job, &known));
    learner.start(job, &mut ranking, pairs, clock);
    learner.pair_again(job, &mut ranking, clock);
    let is_settled = learner.settle(job, &mut ranking, ROUNDS_BEFORE_MODEL, clock);
    let has_read = match embedder.filter(|_| job.rules.signals.uses(Signal::Meaning)) {
        Some(embedder) => learner.consult_model(job, &mut ranking, embedder, clock)?,
        None => false,
    };
    if !is_settled && !has_read {
        learner.settle(job, &mut ranking, MAX_ROUNDS, clock);
    }
    learner.compare_usage(job, &mut ranking, clock);
    learner.judge(job, &mut ranking);
    Ok((learner, ranking))
}

/// Pairs in scope drawn at random, by a fixed seed. Sorted.
fn random_pairs(job: &Job) -> Vec<Pair> {
    let mut nodes = SIDES.map(|side| job.scope.nodes(side).collect::<Vec<_>>());
    if let Some(whole) = job.description.whole() {
        // The rest of an excerpt is there for being like something on the left.
        nodes[RIGHT] = whole.sample.iter().filter_map(|iri| job.description.sides[RIGHT].find(iri)).collect();
    }
    let mut random = fastrand::Rng::with_seed(0);
    let mut draw = |side: usize| random.choice(&nodes[side]).copied();
    let mut pairs: Vec<Pair> = (0..STRANGERS)
        .map_while(|_| Some([draw(0)?, draw(1)?]))
        .filter(|&pair| job.scope.admits(pair))
        .map(|pair| job.originals(pair))
        .collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

impl Learner {
    pub(super) fn new(scorer: Scorer) -> Self {
        Self { scorer, matcher: Matcher::default(), strangers: Candidates::default(), is_hopeful: false, rounds: 0 }
    }

    /// The links that are evidence for their neighbours.
    fn evidence(&self, job: &Job, ranking: &Ranking) -> Vec<(Pair, f32)> {
        if self.is_hopeful { ranking.hopeful_links(job) } else { ranking.links(job, 0.5) }
    }

    /// Makes `links` the evidence for their neighbours, and gives the pairs that they suggest.
    pub(super) fn follow(&mut self, job: &Job, links: &[(Pair, f32)]) -> Vec<Pair> {
        // A partition describes its neighbours only in part, so their links teach nothing about relations.
        let is_described = |pair: Pair| !job.description.is_partition() || job.scope.admits(pair);
        let sure =
            Vec::from_iter(links.iter().filter(|link| link.1 >= SURE && is_described(link.0)).map(|link| link.0));
        self.scorer.follow_links(&job.description, &job.scope, links, &sure)
    }

    /// Makes `pairs` the candidates. What `ranking` holds of them is kept, as far as it still holds.
    pub(super) fn compare(
        &mut self,
        job: &Job,
        ranking: &mut Ranking,
        pairs: Vec<Pair>,
        are_fields_new: bool,
        clock: &Clock<'_>,
    ) {
        clock.begin("compare");
        let pairs = job.admitted(pairs);
        let (earlier, log_odds) = (take(&mut ranking.candidates), take(&mut ranking.resolution).log_odds);
        let mut later = pairs.iter().peekable();
        for (pair, log_odds) in earlier.pairs.iter().zip(log_odds) {
            while later.next_if(|&later| later < pair).is_some() {}
            if later.peek() != Some(&pair) {
                ranking.retired.add(job, *pair, log_odds);
            }
        }
        let strangers = random_pairs(job).into_iter().filter(|pair| pairs.binary_search(pair).is_err()).collect();
        self.strangers =
            Comparing::new(&job.description, &self.scorer, &self.strangers, are_fields_new).candidates(strangers);
        let comparing = Comparing::new(&job.description, &self.scorer, &earlier, are_fields_new);
        ranking.candidates = if pairs.len() <= PAIRS_PER_BLOCK || job.description.is_one_graph() {
            comparing.candidates(pairs)
        } else {
            self.compare_in_blocks(job, &pairs, &comparing, are_fields_new, &mut ranking.retired)
        };
        clock.begin("learn");
    }

    /// Keeps each left entity's best pair, and those that are near enough to a link to teach something.
    /// Where the fields are new, the priors judge that.
    fn compare_in_blocks(
        &self,
        job: &Job,
        pairs: &[Pair],
        comparing: &Comparing<'_>,
        are_fields_new: bool,
        retired: &mut Retired,
    ) -> Candidates {
        let mut kept = Candidates::default();
        for block in pairs.chunks(PAIRS_PER_BLOCK) {
            let block = comparing.candidates(block.to_vec());
            let untaught = are_fields_new.then(|| self.untaught_matcher(job, &block));
            let log_odds =
                untaught.as_ref().unwrap_or(&self.matcher).log_odds(&job.comparisons(&block, &self.strangers));
            let mut start = 0;
            for of_left in block.pairs.chunk_by(|a, b| a[LEFT] == b[LEFT]) {
                let best = log_odds[start..][..of_left.len()].iter().copied().fold(f32::MIN, f32::max);
                for (index, &pair) in (start..).zip(of_left) {
                    if log_odds[index] >= best.min(UNTEACHABLE) || job.verdict(pair).is_some() {
                        kept.push_from(&block, index);
                    } else {
                        retired.add(job, pair, log_odds[index]);
                    }
                }
                start += of_left.len();
            }
        }
        kept
    }

    /// Compares `pairs` afresh, and fits the matcher from its priors.
    fn start(&mut self, job: &Job, ranking: &mut Ranking, pairs: Vec<Pair>, clock: &Clock<'_>) {
        self.scorer.forget_searches();
        self.compare(job, ranking, pairs, true, clock);
        self.matcher = self.untaught_matcher(job, &ranking.candidates);
        self.fit(job, ranking, if self.is_hopeful { ITERATIONS_PER_ROUND } else { FIRST_ITERATIONS });
    }

    /// The matcher before these `candidates` have taught it anything.
    fn untaught_matcher(&self, job: &Job, candidates: &Candidates) -> Matcher {
        let mut matcher = Matcher::new(self.scorer.scales(), &job.comparisons(candidates, &self.strangers));
        if let Some(saved) = &job.matcher {
            saved.fix(&mut matcher, job, &self.scorer);
        } else if matches!(job.description.kind, JobKind::Query(_)) {
            // One query, with no strangers beside it, teaches no weights.
            matcher.fix(|_| Learnt { intercept: 0.0, fields: Vec::new() });
        }
        matcher
    }

    pub(super) fn fit(&mut self, job: &Job, ranking: &mut Ranking, mut iterations: usize) {
        if let Some(priors) = job.sampled_priors() {
            self.matcher.take_priors(priors, &job.class_names());
            iterations = 0;
        }
        ranking.resolution = self.matcher.fit(&job.comparisons(&ranking.candidates, &self.strangers), iterations);
        ranking.resolution.level_near_ties(&ranking.candidates.pairs);
    }

    /// The judge's rulings, were this the `resolution` under these `constraints`.
    pub(super) fn rulings(
        &self,
        job: &Job,
        candidates: &Candidates,
        resolution: &Resolution,
        constraints: &Constraints,
    ) -> Vec<Ruling> {
        let data = Comparisons { constraints, ..job.comparisons(candidates, &self.strangers) };
        let (description, scorer, matcher) = (&job.description, &self.scorer, &self.matcher);
        judge(&Case { description, scorer, matcher, candidates, data, resolution })
    }

    /// Has the judge correct the probabilities of the last fit.
    fn judge(&self, job: &Job, ranking: &mut Ranking) {
        ranking.rulings = self.rulings(job, &ranking.candidates, &ranking.resolution, &job.constraints);
        ranking.apply_rulings();
    }

    /// Goes from the model's token vectors to all its layers, each for what is still open. Says whether it read any.
    fn consult_model(
        &mut self,
        job: &Job,
        ranking: &mut Ranking,
        model: &dyn Embedder,
        clock: &Clock<'_>,
    ) -> Result<bool> {
        let is_unclear = SIDES.map(|side| self.scorer.names.unclear(side));
        let open = Open::new(job, ranking, &is_unclear);
        if !open.is_worth_reading() {
            return Ok(false);
        }
        self.is_hopeful = open.is_translation() && job.description.has_edges();
        let embed = |to_embed: ToEmbed, embed: &dyn Fn(&[String]) -> Result<Vectors>| {
            clock.begin("embed");
            let is_verbalised = |side: usize, node: u32| to_embed.is_verbalised && is_unclear[side][node as usize];
            Embedded::both(&job.description, to_embed.nodes, is_verbalised, embed)
        };
        let mut to_embed = open.to_embed();
        // Between two scripts the token vectors miss so much that their links would mislead the later rounds.
        if model.has_token_vectors() && !to_embed.is_small() && distant_scripts(&job.description).is_none() {
            let mut sides = embed(to_embed, &|texts| model.embed_tokens(texts))?;
            whiten(sides.each_mut().map(|side| &mut side.vectors));
            let before = ranking.links(job, 0.5).len();
            self.learn_meaning(job, ranking, sides, clock);
            let gained = ranking.links(job, 0.5).len().saturating_sub(before);
            let open = Open::new(job, ranking, &is_unclear);
            if !open.is_worth_the_layers(gained) {
                return Ok(true);
            }
            to_embed = open.to_embed();
        }
        self.learn_meaning(job, ranking, embed(to_embed, &|texts| model.embed(texts))?, clock);
        Ok(true)
    }

    fn learn_meaning(&mut self, job: &Job, ranking: &mut Ranking, embedded: [Embedded; 2], clock: &Clock<'_>) {
        clock.begin("propose");
        let nearest = self.scorer.meaning.add(&job.description, &job.scope, embedded);
        let pairs = [nearest, ranking.candidates.pairs.clone()].concat();
        self.start(job, ranking, pairs, clock);
        self.settle(job, ranking, MAX_ROUNDS, clock);
    }

    /// Lets the sure links correct which properties are compared.
    fn pair_again(&mut self, job: &mut Job, ranking: &mut Ranking, clock: &Clock<'_>) {
        let sure = ranking.sure_pairs(job);
        if sure.is_empty() {
            return;
        }
        let pairing = self.scorer.pairing_by(&job.description, &sure);
        if pairing != self.scorer.pairing {
            let are_copies_new = job.merge_copies(&pairing);
            self.scorer.compare_by(&job.description, &job.copies, are_copies_new, pairing);
            let pairs = [self.scorer.pairs_by_identifier(&job.description), ranking.candidates.pairs.clone()].concat();
            self.start(job, ranking, pairs, clock);
        }
    }

    /// The paths that these `links` show to say the same.
    pub(super) fn path_pairs(&self, job: &Job, links: &[Pair]) -> Vec<PathPair> {
        path_pairs(&job.description, self.scorer.glossary(), &self.scorer.edges, links)
    }

    /// Lets the linked instances speak for the properties that they use.
    fn compare_usage(&mut self, job: &Job, ranking: &mut Ranking, clock: &Clock<'_>) {
        let has_properties = job.description.sides.iter().all(|side| side.sorts.contains(&Sort::Property));
        if !has_properties || !job.rules.signals.uses(Signal::Properties) {
            return;
        }
        let sure = ranking.sure_pairs(job);
        let agreements = self.path_pairs(job, &sure).into_iter().map(|pair| (pair.paths, pair.agreement));
        self.scorer.usage = Usage::new(&job.description, &sure, agreements);
        if !self.scorer.usage.agreeing.is_empty() {
            let pairs = [&self.scorer.usage.agreeing[..], &ranking.candidates.pairs].concat();
            self.compare(job, ranking, pairs, true, clock);
            self.fit(job, ranking, ITERATIONS_PER_ROUND);
        }
    }

    /// Each round's links are the next round's evidence. Says whether they settled within this many rounds.
    fn settle(&mut self, job: &Job, ranking: &mut Ranking, rounds: usize, clock: &Clock<'_>) -> bool {
        if job.description.is_partition() {
            // Its evidence stays as it is, but its model needs as many iterations as a whole job's gets.
            let fits = if job.sampled_priors().is_some() { 0 } else { FITS_OF_A_PARTITION };
            (0..fits).for_each(|_| self.fit(job, ranking, ITERATIONS_PER_ROUND));
            return true;
        }
        if !job.description.has_edges() {
            return true;
        }
        for _ in 0..rounds {
            let before = ranking.links(job, 0.5);
            self.round(job, ranking, &self.evidence(job, ranking), clock);
            let after = ranking.links(job, 0.5);
            let kept = after.iter().filter(|link| before.binary_search_by_key(&link.0, |link| link.0).is_ok()).count();
            if self.rounds > 1 && (before.len() + after.len() - 2 * kept) as f32 <= SETTLED * after.len() as f32 {
                return true;
            }
        }
        false
    }

    fn round(&mut self, job: &Job, ranking: &mut Ranking, links: &[(Pair, f32)], clock: &Clock<'_>) {
        clock.begin("propose");
        let pairs = [self.follow(job, links), ranking.best_pairs(job)].concat();
        self.compare(job, ranking, pairs, false, clock);
        self.fit(job, ranking, ITERATIONS_PER_ROUND);
        self.rounds += 1;
    }

    pub fn checkpoint(&self, job: &Job, ranking: &Ranking) -> Checkpoint {
        Checkpoint { matcher: self.matcher.clone(), links: self.evidence(job, ranking) }
    }

    /// Learns from the verdicts that are given now.
    pub fn revise(&mut self, job: &Job, ranking: &mut Ranking, checkpoint: &Checkpoint) {
        self.matcher = checkpoint.matcher.clone();
        ranking.lessons.clear();
        if job.description.is_one_graph() {
            self.cluster(job, ranking, ITERATIONS_PER_ROUND);
            return self.judge_clusters(job, ranking);
        }
        if job.description.has_edges() && ranking.candidates.pairs.len() <= MAX_REVISED_PAIRS {
            let undecided = checkpoint.links.iter().copied().filter(|link| job.verdict(link.0).is_none());
            self.follow(job, &undecided.chain(ranking.links(job, 1.0)).collect::<Vec<_>>());
            self.compare(job, ranking, ranking.candidates.pairs.clone(), false, &Clock::new(&crate::Silent));
        }
        self.fit(job, ranking, ITERATIONS_PER_ROUND);
        self.judge(job, ranking);
    }
}
