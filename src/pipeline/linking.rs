//! The outcome of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use super::Orientation;
use super::earlier::EarlierLink;
use super::followers::{Follower, followers};
use super::job::Job;
use super::properties::PathPair;
use super::ranking::Ranking;
use super::retired::CANDIDATES_PER_SOURCE;
use super::rounds::{Checkpoint, Learner};
use super::update::{Update, pair_of};
use crate::embed::TextCounts;
use crate::records::{Pair, SIDES, Side, Sort, is_in_ontology};
use crate::resolve::clusters::all_pairs;
use crate::store::Rows;
use crate::{Link, LinkSet, Origin, Result, Settings, Unbound};

/// A built-in datatype is evidence on the properties that have it as their range, and gets no link itself.
const DATATYPES: &str = "http://www.w3.org/2001/XMLSchema#";

/// A pair that is no candidate any more ranks this far, in log-odds, below those that stayed.
const RETIRED: f32 = 130.0;

/// Seeds that do not say who made them are answers if they have a ban for every so many links.
const MAX_LINKS_PER_BAN: usize = 10;

/// The links between two graphs, with all that is needed to explain and to revise them.
pub struct Linking {
    pub(crate) job: Job,
    /// `None` for a published method.
    pub(crate) learner: Option<Learner>,
    pub(crate) ranking: Ranking,
    pub(crate) orientation: Orientation,
    /// Where the right side is an excerpt, the index that it is from.
    pub(crate) index: Option<crate::Index>,
    /// How many of the index's entities the user chose, if they chose any.
    pub(super) chosen_in_index: Option<usize>,
    pub(crate) settings: Settings,
    /// The seeds, what the graphs themselves state, and later decisions.
    pub(crate) known: LinkSet,
    /// Seeds whose entities are not both in the graphs.
    pub(crate) strays: Vec<Link>,
    pub(crate) unbound: Unbound,
    /// What became of the links of an earlier run, if there are any.
    pub(crate) update: Option<Update>,
    /// The links that were given up, each with the contradiction that it would have caused.
    pub(crate) incoherent: BTreeMap<Pair, String>,
    pub(super) path_pairs: OnceLock<Vec<PathPair>>,
    pub(crate) texts: TextCounts,
    pub(crate) seconds: BTreeMap<String, f64>,
}

impl Linking {
    /// The links, sorted by source and target. They include the seeds.
    pub fn links(&self) -> Vec<Link> {
        let pairs = self.pairs();
        let things = pairs.iter().filter(|(pair, _)| self.is_written(*pair));
        let links = things.map(|&(pair, confidence)| self.link(pair, f64::from(confidence)));
        let links = links.chain(self.strays.iter().cloned()).chain(self.links_of_parts(&pairs));
        let links = links.chain(self.carried_over());
        let mut set = LinkSet::from(links.collect::<Vec<_>>());
        set.tidy();
        set.links
    }

    /// Whether a link between two things is output. It is not where the user chose only their parts.
    pub(crate) fn is_written(&self, pair: Pair) -> bool {
        let sides = &self.job.description.sides;
        let is_chosen = |at: usize| sides[at].is_chosen(sides[at].nodes[pair[at] as usize]);
        self.job.verdict(pair).is_some() || SIDES.into_iter().all(is_chosen)
    }

    /// The links that follow from these links between things. Those that were given or banned are left out.
    pub(crate) fn links_of_parts(&self, links: &[(Pair, f32)]) -> Vec<Link> {
        let sides = &self.job.description.sides;
        if self.job.description.is_one_graph() {
            return Vec::new();
        }
        let known = BTreeSet::from_iter(
            self.known.links.iter().chain(&self.known.bans).map(|link| (&*link.source, &*link.target)),
        );
        let link = |follower: Follower| {
            let [source, target] = self.orientation.turn(SIDES.map(|at| sides[at].graph.text(follower.parts[at])));
            let is_new = !known.contains(&(source, target)) && !known.contains(&(target, source));
            let confidence = f64::from(follower.confidence);
            is_new.then(|| Link { source: source.into(), target: target.into(), confidence, origin: Origin::Matcher })
        };
        followers(&self.job.description, links).into_iter().filter_map(link).collect()
    }

    /// The links, with the bans that were given or decided.
    pub fn link_set(&self) -> LinkSet {
        let (links, sides) = (self.links(), self.sides());
        let (mut terms, mut concepts) = (BTreeMap::new(), BTreeSet::new());
        for link in &links {
            let ends = [&link.source, &link.target];
            let nodes = SIDES.map(|at| sides[at].find(ends[at]));
            let sort = |at: usize| Some(sides[at].sorts[nodes[at]? as usize]);
            let is_defined_class = |at: usize| {
                let is_in_ontology = |node: u32| is_in_ontology(&sides[at].graph, sides[at].nodes[node as usize]);
                sort(at) == Some(Sort::BareClass) && nodes[at].is_some_and(is_in_ontology)
            };
            for (at, own) in SIDES.into_iter().filter_map(|at| Some((at, sort(at)?))) {
                // What the user chose as an entity is one, whatever else it is.
                if (own.is_schema() && sides[at].selected.is_none()) || SIDES.into_iter().all(is_defined_class) {
                    terms.insert(ends[at].clone(), own.kind());
                }
                concepts.extend((own == Sort::Concept).then(|| ends[at].clone()));
            }
        }
        LinkSet { terms, concepts, links, bans: self.known.bans.clone(), ..LinkSet::default() }
    }

    /// The ten best targets of each source, linked or not, best first. Their `confidence` only ranks them.
    pub fn candidates(&self) -> impl Iterator<Item = Link> {
        let (job, ranking) = (&self.job, &self.ranking);
        let found =
            ranking.candidates.pairs.iter().enumerate().map(|(index, &pair)| (pair, ranking.final_log_odds(index)));
        let retired = ranking.retired.pairs(job).filter(|(pair, _)| ranking.candidates.find(*pair).is_none());
        let retired = retired.map(|(pair, log_odds)| (pair, log_odds.min(0.0) - RETIRED));
        let mut all: Vec<(Pair, f32)> = job.constraints.links().into_iter().map(|pair| (pair, f32::MAX)).collect();
        for (originals, score) in found.chain(retired).filter(|&(pair, _)| job.verdict(pair) != Some(false)) {
            all.extend(
                job.with_copies(&originals).filter(|&pair| job.verdict(pair).is_none()).map(|pair| (pair, score)),
            );
        }
        all.retain(|&(pair, _)| self.is_wanted(pair));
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

    /// The source and the target as they were read. Of a graph in which a list was looked up, it is only a part.
    pub fn graphs(&self) -> [&crate::Graph; 2] {
        self.sides().map(|side| &side.graph)
    }

    /// The pairs of one entity that were weighed or given, with their probabilities, best first. Bans are left out.
    pub(crate) fn options(&self, side: usize, node: u32) -> Vec<(Pair, f32)> {
        let (job, ranking) = (&self.job, &self.ranking);
        let mut ranked: Vec<(f32, Pair, f32)> = Vec::new();
        for end in SIDES.into_iter().filter(|&end| end == side || job.description.is_one_graph()) {
            for index in ranking.candidates.of_node(end, job.copies.original(end, node)) {
                let others = job.copies.group(1 - end, &ranking.candidates.pairs[index][1 - end]);
                let (score, probability) = (ranking.final_log_odds(index), ranking.resolution.probabilities[index]);
                ranked.extend(others.iter().map(|&other| (score, crate::pair::pair(side, node, other), probability)));
            }
        }
        ranked.retain(|&(_, pair, _)| {
            job.verdict(pair) == Some(true) || (job.verdict(pair).is_none() && self.is_wanted(pair))
        });
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        ranked.into_iter().map(|(_, pair, probability)| (pair, probability)).collect()
    }

    /// What the graphs call a link's source and target.
    pub fn labels(&self, link: &Link) -> [String; 2] {
        let [source, target] = self.sides();
        [source.label_of(&link.source), target.label_of(&link.target)]
    }

    /// The source and the target.
    pub(crate) fn sides(&self) -> [&Side; 2] {
        self.orientation.turn(self.job.description.sides.each_ref())
    }

    /// Whether the user asked for links of this pair's kind.
    pub(crate) fn is_wanted(&self, pair: Pair) -> bool {
        let sides = &self.job.description.sides;
        // A class that is linked with an individual stands for a thing, and the pair is of both kinds.
        let kinds = &self.settings.kinds;
        let is_of_kind = |side: usize| kinds.contains(&sides[side].sorts[pair[side] as usize].kind());
        SIDES.into_iter().all(|side| sides[side].is_selected(pair[side]))
            && (kinds.is_empty() || SIDES.into_iter().any(is_of_kind))
            && sides[0].iri(pair[0]) != sides[1].iri(pair[1])
            && SIDES.into_iter().all(|side| !sides[side].iri(pair[side]).starts_with(DATATYPES))
    }

    /// Whether an earlier link is between entities that the user asked about, and that can be compared.
    pub(crate) fn weighed_pair(&self, earlier: &EarlierLink) -> Option<Pair> {
        pair_of(&self.job.description, self.orientation, &earlier.today()?).filter(|&pair| self.is_wanted(pair))
    }

    /// The earlier links that stay although this run does not make them: those that it cannot judge, and those between
    /// parts that it would not link, of two things that it does.
    pub(crate) fn carried_over(&self) -> Vec<Link> {
        let Some(update) = &self.update else { return Vec::new() };
        let (sides, followers) =
            (self.sides(), BTreeSet::from_iter(self.links_of_parts(&update.links).iter().map(Link::key)));
        let carried = |earlier: &EarlierLink| match (self.weighed_pair(earlier), earlier.today()) {
            (Some(pair), Some(link)) => {
                let confidence = update.links[update.links.binary_search_by_key(&pair, |link| link.0).ok()?].1;
                let is_of_parts = sides[0].find(&link.source).and(sides[1].find(&link.target)).is_none();
                let link = Link { confidence: link.confidence.min(confidence.into()), ..link };
                (is_of_parts && !followers.contains(&link.key())).then_some(link)
            }
            (_, today) => today.or_else(|| earlier.is_foreign().then(|| earlier.link.clone())),
        };
        update.earlier.iter().filter_map(carried).collect()
    }

    /// The verdicts that someone gave on single pairs. A file of links alone is not among them: its pairs were chosen
    /// for being right, and would teach that all pairs like them are.
    pub(crate) fn answers_given(&self) -> Vec<(Pair, bool)> {
        let (links, bans) = (&self.known.links, &self.known.bans);
        let is_balanced = bans.len() * MAX_LINKS_PER_BAN >= links.len();
        let verdicts = links.iter().map(|link| (link, true)).chain(bans.iter().map(|ban| (ban, false)));
        let answers = verdicts.filter(|(link, _)| is_balanced || matches!(link.origin, Origin::Given | Origin::Model));
        let find = |link: &Link| {
            let description = &self.job.description;
            self.orientation
                .find(description, &link.source, &link.target)
                .or_else(|| self.orientation.find(description, &link.target, &link.source))
        };
        answers.filter_map(|(link, is_same)| Some((self.job.originals(find(link)?), is_same))).collect()
    }

    pub(super) fn learn_from_answers(&mut self) {
        let answers = self.answers_given();
        if let Some(learner) = &mut self.learner {
            learner.take_lessons(&self.job, &mut self.ranking, &answers);
        }
    }

    pub(super) fn weigh_earlier(&mut self, earlier: Vec<EarlierLink>) {
        let Some(learner) = &self.learner else { return };
        let mut update = Update::new(&self.job, learner, &self.ranking, earlier, &self.pairs_by_the_data());
        update.links.retain(|&(pair, _)| {
            self.job.verdict(pair).is_some() || (self.is_wanted(pair) && self.forbidden_by(pair).is_none())
        });
        self.update = Some(update);
    }

    /// The links as pairs, with their confidences.
    pub(crate) fn pairs(&self) -> Vec<(Pair, f32)> {
        let mut links = self.update.as_ref().map_or_else(|| self.pairs_by_the_data(), |update| update.links.clone());
        links.retain(|link| !self.incoherent.contains_key(&link.0));
        links
    }

    /// The links without regard to those of an earlier run.
    pub(crate) fn pairs_by_the_data(&self) -> Vec<(Pair, f32)> {
        let threshold = self.job.threshold;
        if self.job.description.is_one_graph() {
            return all_pairs(self.sides()[0].len(), &self.joins());
        }
        let is_given = |pair: Pair| self.job.verdict(pair).is_some();
        let mut links = self.ranking.links(&self.job, threshold);
        links.retain(|&(pair, _)| self.is_wanted(pair) || is_given(pair));
        self.job.constraints.keep_to_cardinality(&mut links);
        let mut links = self.job.implied_links(links);
        links.retain(|&(pair, confidence)| {
            let is_found = || confidence > threshold && self.is_wanted(pair) && self.forbidden_by(pair).is_none();
            self.job.verdict(pair).unwrap_or_else(is_found)
        });
        links
    }

    /// The links, but within one graph only those that hold the clusters together.
    pub(crate) fn fewest_pairs(&self) -> Vec<(Pair, f32)> {
        if self.job.description.is_one_graph() { self.joins() } else { self.pairs() }
    }

    /// Within one graph, the fewest links that hold the clusters together.
    pub(crate) fn joins(&self) -> Vec<(Pair, f32)> {
        let joins = self.ranking.linkage.joins.iter().copied().chain(self.job.links_to_copies());
        let is_kept = |&(pair, confidence): &(Pair, f32)| {
            self.job.verdict(pair).is_some() || (confidence > self.job.threshold && self.is_wanted(pair))
        };
        let mut joins: Vec<_> = joins.filter(is_kept).collect();
        joins.sort_by_key(|join| join.0);
        joins
    }

    pub(crate) fn is_link(&self, pair: Pair) -> bool {
        if self.job.description.is_one_graph() {
            return self.ranking.linkage.are_joined(self.job.originals(pair));
        }
        let index = || self.ranking.candidates.find(self.job.originals(pair));
        self.job
            .verdict(pair)
            .unwrap_or_else(|| index().is_some_and(|index| self.ranking.resolution.probabilities[index] > 0.5))
    }

    /// The rule of [`Settings::must_match`] that forbids a pair, now that its neighbours are linked or not.
    pub(crate) fn forbidden_by(&self, pair: Pair) -> Option<&str> {
        self.job.rules.broken_by(&self.job.description, pair, |neighbours| self.is_link(neighbours))
    }

    /// The paths that the sure links show to say the same.
    pub(crate) fn path_pairs(&self) -> &[PathPair] {
        self.path_pairs.get_or_init(|| {
            let learnt = |learner: &Learner| learner.path_pairs(&self.job, &self.ranking.sure_pairs(&self.job));
            self.learner.as_ref().map(learnt).unwrap_or_default()
        })
    }

    /// What explaining and revising need.
    pub(crate) fn learner(&self) -> Result<&Learner> {
        self.learner.as_ref().ok_or_else(crate::Method::no_evidence)
    }

    pub(crate) fn checkpoint(&self) -> Result<Checkpoint> {
        Ok(self.learner()?.checkpoint(&self.job, &self.ranking))
    }

    /// Learns from the verdicts that are given now.
    pub(crate) fn revise(&mut self, checkpoint: &Checkpoint) {
        if let Some(learner) = &mut self.learner {
            learner.revise(&self.job, &mut self.ranking, checkpoint);
        }
        self.learn_from_answers();
        if let Some(update) = self.update.take() {
            self.weigh_earlier(update.earlier);
        }
        self.keep_coherent();
    }

    pub(crate) fn link(&self, pair: Pair, confidence: f64) -> Link {
        let [source, target] =
            self.orientation.turn(SIDES.map(|side| self.job.description.sides[side].iri(pair[side]).to_owned()));
        if self.job.verdict(pair).is_none() {
            return Link { source, target, confidence, origin: Origin::Matcher };
        }
        let find = |ends: (&String, &String)| {
            self.known.links.binary_search_by(|known| (&known.source, &known.target).cmp(&ends)).ok()
        };
        match find((&source, &target)).or_else(|| find((&target, &source))) {
            Some(at) => Link { source, target, ..self.known.links[at] },
            // It follows from a seed between two parts.
            None => Link::stated(source, target),
        }
    }
}
