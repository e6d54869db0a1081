//! The closest names of two entities, compared word by word.

mod reading;
mod short_forms;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::reading::Name;
use super::added_words::AddedWords;
use super::siblings::Siblings;
use super::spelling::Likeness;
use super::synonyms;
use super::words::{Aligner, Alignment, Glossary};
use crate::matcher::Outcome;
use crate::matcher::levels::NameLevel;
use crate::records::{Copies, Description, Fact, LEFT, Pair, RIGHT, Role, SIDES};
use crate::signal::{Signal, Signals};
use crate::statistics::Counted;
use crate::store::Rows;
use crate::value::{Form, sound};

/// A name without its qualifier is compared only with one that has this share of its trigrams, as its plural does.
const MIN_VARIANT_OVERLAP: f32 = 0.55;
/// A synonym of up to this many bytes may stand for many things.
const MAX_AMBIGUOUS_BYTES: usize = 3;
/// A name of up to this many words has none to spare, as a long title has.
const MAX_SHORT_NAME: usize = 4;
/// Of all the pairs of two entities' names, this many are aligned: those with the most trigrams in common.
const ALIGNED: usize = 2;
/// About this many names are read to see how often they have a namesake.
const SAMPLE: usize = 4000;
/// A term's label says what it means. So equal labels are this much less often a coincidence than equal names are.
const HOMONYMS: f32 = 0.02;
/// The labels of two entities are compared in at most this many languages.
const MAX_LANGUAGES: usize = 6;

/// How the labels of a parent and its child compare, or those of two siblings.
const RELATIVES: [NameLevel; 6] = [
    NameLevel::MostlyWithin,
    NameLevel::PartlyWithin,
    NameLevel::NumberAdded,
    NameLevel::NumbersDiffer,
    NameLevel::Contrast,
    NameLevel::Conflict,
];

pub(crate) struct Names {
    /// Each entity's own name comes first. Copies have none, as their originals stand for them.
    names: [Rows<Name>; 2],
    aligner: Aligner,
    /// Words of the left graph, each with a word that the right one writes in its place.
    short_forms: FxHashSet<[u32; 2]>,
    /// For each value, how many entities have it as a name.
    doc_freq: Vec<u32>,
    /// The same without those that have it as an alias.
    owners: Vec<u32>,
    /// How many entities have a name.
    named: f32,
    /// From 0 to 1, see [`Names::measure_randomness`].
    pub randomness: f32,
    uses_context: bool,
    pub siblings: Siblings,
}

pub(crate) struct NameComparison {
    pub facts: [Fact; 2],
    /// `None` for names in two scripts with nothing in common, which may well be translations.
    pub level: Option<NameLevel>,
    /// The chance that a stranger's name has the shared words too.
    chance: f32,
    /// From 0 to 1: the share of the words that agree.
    pub cover: f32,
    /// The same for each name by itself.
    pub covers: [f32; 2],
    /// For each name, a bit for each word with no counterpart.
    open: [u64; 2],
    /// Whether the shared words stand in another order.
    pub is_reordered: bool,
    /// For each name, whether it is another than the entity's own.
    pub are_aliases: [bool; 2],
    /// Whether one name is only the other's qualifier, as Chad is in "Government (Chad)".
    pub is_qualifier: bool,
    /// For names in two scripts, the chance that a stranger's sounds as alike.
    pub sound_chance: Option<f32>,
    are_terms: bool,
    /// The level in place of `level`, where the entities' neighbours explain the words that one name adds.
    by_neighbours: Option<NameLevel>,
}

impl NameComparison {
    /// The outcome of names that are at another `level` than their words alone say.
    pub fn at(&self, level: NameLevel) -> Outcome {
        Outcome::level(level as u8).with_chance(self.chance)
    }

    /// Where nothing but the names can be compared, a short name that is only partly shared is another name: Percy Bysshe
    /// Shelley is not Mary Shelley. `None` if the usual outcome stands.
    pub fn when_alone(&self, description: &Description) -> Option<Outcome> {
        let is_short = self.facts.iter().any(|fact| description.lexicon.words[fact.value].len() <= MAX_SHORT_NAME);
        (is_short && self.level == Some(NameLevel::PartlyShared)).then(|| self.at(NameLevel::WordReplaced))
    }

    /// The words of one of the names, each with whether it has no counterpart.
    pub fn words(&self, description: &Description, side: usize) -> impl Iterator<Item = (u32, bool)> {
        let (words, open) = (&description.lexicon.words[self.facts[side].value], self.open[side]);
        (0..u64::BITS).zip(words).map(move |(at, &word)| (word, open >> at & 1 == 1))
    }

    /// Whether the first word of either name has no counterpart, and whether the last has none.
    pub fn differ_at_ends(&self, description: &Description) -> [bool; 2] {
        let ends = SIDES.map(|side| [self.words(description, side).next(), self.words(description, side).last()]);
        [0, 1].map(|end| ends.iter().any(|words| words[end].is_some_and(|word| word.1)))
    }
}

impl Names {
    /// `paths` are those that hold names, on each side.
    pub fn new(
        description: &Description,
        glossary: Arc<Glossary>,
        copies: &Copies,
        signals: Signals,
        paths: &[Vec<u32>; 2],
    ) -> Self {
        let names = SIDES.map(|side| reading::names_of(description, copies, side, &paths[side]));
        let (doc_freq, owners) = (count(description, copies, &names, true), count(description, copies, &names, false));
        let named_on = |side: usize| {
            (0..)
                .zip(names[side].iter())
                .filter(|&(node, own)| !own.is_empty() && copies.is_counted(side, node))
                .count()
        };
        let whole = description.whole().map(|whole| &whole.layout);
        let named = (named_on(LEFT) + named_on(RIGHT).max(whole.map_or(0, |whole| whole.named))) as f32;
        let mut aligner =
            Aligner::new(description, glossary, copies, signals, |side, path| paths[side].contains(&path));
        aligner.add_variants(synonyms::learn(description), Likeness::Synonym);
        let uses_context = signals.uses(Signal::Context);
        let siblings = Siblings::among(SIDES.map(|side| {
            let own = names[side].iter().filter_map(<[Name]>::first);
            own.map(|name| &description.lexicon.words[name.fact.value]).collect()
        }));
        let mut names = Self {
            names,
            aligner,
            short_forms: FxHashSet::default(),
            doc_freq,
            owners,
            named,
            randomness: 1.0,
            uses_context,
            siblings,
        };
        names.randomness = whole.map_or_else(|| names.measure_randomness(description), |whole| whole.randomness);
        names
    }

    /// The values of an entity's names, each with whether it is an alias.
    pub fn of_entity(&self, side: usize, node: u32) -> impl Iterator<Item = (u32, bool)> + Clone {
        self.names[side][node].iter().map(|name| (name.fact.value, name.is_alias()))
    }

    /// Whether an entity has no name, or shares its name with other entities of its graph.
    pub fn unclear(&self, side: usize) -> Vec<bool> {
        let mut doc_freq: FxHashMap<u32, u32> = FxHashMap::default();
        self.names[side]
            .iter()
            .filter_map(<[Name]>::first)
            .for_each(|name| *doc_freq.entry(name.fact.value).or_default() += 1);
        self.names[side].iter().map(|names| names.first().is_none_or(|name| doc_freq[&name.fact.value] > 1)).collect()
    }

    /// How many other entities have a name, beside two. One entity's alias takes nothing from another's own name.
    fn namesakes(&self, names: &NameComparison) -> u32 {
        let doc_freq = if names.level <= Some(NameLevel::Equal) { &self.owners } else { &self.doc_freq };
        names.facts.iter().map(|fact| doc_freq[fact.value as usize].saturating_sub(2)).max().unwrap_or(0)
    }

    /// Compares the larger graph's namesakes with those that it would have if the words of names combined at random.
    /// Among people they nearly do. A vocabulary combines few words, and yet gives no two terms one name.
    fn measure_randomness(&self, description: &Description) -> f32 {
        let own = || self.names[RIGHT].iter().filter_map(|names| Some(names.first()?.fact.value));
        let mut doc_freq = vec![0_u32; self.doc_freq.len()];
        own().for_each(|value| doc_freq[value as usize] += 1);
        let (count, mut observed, mut expected) = (own().count(), 1.0, 3.0);
        for value in own().step_by(count / SAMPLE + 1).filter(|&value| description.lexicon.words[value].len() > 1) {
            observed += f32::from(doc_freq[value as usize] > 1);
            expected -= (-self.aligner.align(&description.lexicon, [value; 2]).chance * count as f32).exp_m1();
        }
        (observed / expected).min(1.0)
    }

    pub fn outcome(&self, description: &Description, names: &NameComparison) -> Outcome {
        let Some(level) = names.level else { return Outcome::MISSING };
        if let Some(level) = names.by_neighbours {
            return names.at(level);
        }
        // Terms with words of their own are siblings, or parent and child, unless the links show that this is usual.
        let level = match level {
            NameLevel::MostlyShared | NameLevel::PartlyShared if names.are_terms => NameLevel::WordReplaced,
            NameLevel::MostlyWithin | NameLevel::PartlyWithin if names.are_terms => NameLevel::Narrower,
            level => level,
        };
        if level > NameLevel::Typo && level != NameLevel::EqualLoosely {
            return Outcome::level(level as u8).with_chance(names.chance);
        }
        // Its words suggest how many strangers have this very name, and its document frequency corrects that.
        let is_one_word = description.lexicon.words[names.facts[LEFT].value].len() == 1;
        let by_words = if is_one_word { 0.0 } else { names.chance * self.named * self.randomness };
        let namesakes = self.namesakes(names);
        let is_acronym = level > NameLevel::Equal
            && description.lexicon.keys.get(names.facts[LEFT].value).len() <= MAX_AMBIGUOUS_BYTES;
        let are_labels = names.are_terms && !is_acronym;
        let with = |namesakes: u32| {
            let level = match level {
                NameLevel::Equal if names.are_terms => NameLevel::SameLabel,
                NameLevel::EqualAlias if are_labels => NameLevel::SameSynonym,
                NameLevel::Equal if namesakes > 0 => NameLevel::EqualCommon,
                level => level,
            };
            Outcome::level(level as u8)
        };
        let by_chance = if are_labels || level == NameLevel::Confirmed { HOMONYMS } else { 1.0 };
        let chance = by_chance * (namesakes as f32 + by_words / (1.0 + by_words)) / self.named;
        with(namesakes).with_unrivalled(with(namesakes.saturating_sub(1))).with_chance(chance)
    }

    pub fn compare<'a>(&'a self, description: &Description, [left, right]: Pair) -> Option<NameComparison> {
        let (lefts, rights) = (&self.names[LEFT][left], &self.names[RIGHT][right]);
        let are_terms = description.are_terms([left, right]);
        let pairs = || lefts.iter().flat_map(|a| rights.iter().map(move |b| [a, b]));
        let mut alike = pairs().filter(|[a, b]| a.languages & b.languages != 0).take(MAX_LANGUAGES).peekable();
        let has_common_language = alike.peek().is_some();
        let own = alike.peek().copied().unwrap_or([lefts.first()?, rights.first()?]);
        let is_comparable = |[a, b]: &[&Name; 2]| {
            // A word of one language may be another word in a second, and two qualifiers tell two terms apart.
            let are_false_friends = are_terms
                && has_common_language
                && a.languages != 0
                && b.languages != 0
                && a.languages & b.languages == 0;
            let is_vaguer = (a.is_unqualified || b.is_unqualified) && a.overlap(b) < MIN_VARIANT_OVERLAP;
            !(are_false_friends
                || is_vaguer
                || (a.is_unqualified && b.is_unqualified)
                || (a.fact == own[LEFT].fact && b.fact == own[RIGHT].fact))
        };
        let mut closest: [Option<(f32, [&Name; 2])>; ALIGNED] = [None; ALIGNED];
        for names in pairs().filter(is_comparable) {
            let mut entry = Some((names[LEFT].overlap(names[RIGHT]), names));
            for kept in &mut closest {
                if entry.map(|entry| entry.0) > kept.map(|kept| kept.0) {
                    std::mem::swap(kept, &mut entry);
                }
            }
        }
        let align = |names: [&'a Name; 2]| {
            let alignment = self.aligner.align(&description.lexicon, names.map(|name| name.fact.value));
            let standing = names[LEFT].standing.max(names[RIGHT].standing);
            let is_reworded = are_terms && alignment.level == NameLevel::Typo;
            let level = match alignment.level {
                NameLevel::Equal => standing,
                _ if is_reworded && alignment.likeness <= Likeness::Plural => standing,
                _ if is_reworded && alignment.likeness == Likeness::Synonym => standing.max(NameLevel::EqualAlias),
                level if standing == NameLevel::EqualLoosely => level.max(standing),
                level => level,
            };
            (names, Alignment { level, ..alignment })
        };
        let mut best = align(own);
        let own_level = best.1.level;
        // A vaguer alias does not undo a conflict between the names themselves.
        let bound = if best.1.level == NameLevel::Conflict { NameLevel::Abbreviated } else { NameLevel::Unlike };
        let cover = |alignment: &Alignment| f32::midpoint(alignment.cover[0], alignment.cover[1]);
        let rank = |alignment: &Alignment| (alignment.level.min(NameLevel::MostlyWithin), -cover(alignment));
        for (_, names) in closest.into_iter().flatten() {
            if best.1.level != NameLevel::Equal {
                best = Some(align(names))
                    .filter(|other| other.1.level < bound && rank(&other.1) < rank(&best.1))
                    .unwrap_or(best);
            }
        }
        let (names, mut alignment) = best;
        let facts = names.map(|name| name.fact);
        // A synonym is doubtful where it equals only another synonym, or the labels are those of relatives.
        let are_synonyms = SIDES.into_iter().all(|side| description.sides[side].role(facts[side].path) == Role::Alias);
        if are_terms && alignment.level == NameLevel::EqualAlias && (are_synonyms || RELATIVES.contains(&own_level)) {
            alignment.level = NameLevel::EqualLoosely;
        }
        if alignment.level <= NameLevel::Typo {
            let (agreeing, differing): (Vec<_>, Vec<_>) =
                alike.partition(|&names| align(names).1.level <= NameLevel::Abbreviated);
            alignment.level = match (agreeing.len(), differing.len()) {
                (agreeing, differing) if are_terms && differing >= 2 * agreeing.max(1) => NameLevel::EqualLoosely,
                (agreeing @ 2.., differing) if agreeing > differing => NameLevel::Confirmed,
                _ => alignment.level,
            };
        }
        let scripts_differ =
            matches!(facts.map(|fact| description.lexicon.form(fact.value)), [Form::Text(a), Form::Text(b)] if a != b);
        let spoken = || names.map(|name| name.before_qualifier(&description.lexicon));
        let sound_chance =
            (scripts_differ && alignment.level > NameLevel::Abbreviated).then(|| sound::chance(spoken()));
        let is_within = matches!(alignment.level, NameLevel::MostlyWithin | NameLevel::PartlyWithin);
        let is_qualifier = is_within && SIDES.into_iter().any(|side| alignment.lacks_first(side, names[side].head));
        let may_be_explained = is_within && !is_qualifier && self.uses_context;
        let by_neighbours = may_be_explained.then(|| self.by_neighbours(description, [left, right], names, &alignment));
        Some(NameComparison {
            facts,
            level: Some(alignment.level).filter(|&level| !(scripts_differ && level == NameLevel::Unlike)),
            chance: alignment.chance,
            cover: cover(&alignment),
            covers: alignment.cover,
            open: alignment.open,
            is_reordered: alignment.is_reordered,
            are_aliases: names.map(Name::is_alias),
            is_qualifier,
            sound_chance,
            are_terms,
            by_neighbours: by_neighbours.flatten(),
        })
    }

    /// The words of each name that the other lacks, fillers aside.
    pub fn left_over(&self, description: &Description, names: &NameComparison) -> [Vec<u32>; 2] {
        let words = names.facts.map(|fact| &description.lexicon.words[fact.value]);
        SIDES.map(|side| self.aligner.left_over(words[side], names.open[side]).collect())
    }

    /// The negative logarithm of how many strangers are expected to have the words that two names share.
    pub fn rarity(&self, names: &NameComparison) -> f32 {
        if names.cover > 0.0 { -(names.chance * self.named).max(1e-4).ln() } else { -self.named.max(1.0).ln() }
    }

    pub fn weight(&self, word: u32) -> f32 {
        self.aligner.weight(word)
    }

    pub fn doc_freq_of_word(&self, word: u32) -> f32 {
        self.aligner.doc_freq(word).iter().sum::<u32>() as f32
    }

    /// The logarithm of how much more often the names of this `side` have a word than those of the other.
    pub fn one_sidedness(&self, side: usize, word: u32) -> f32 {
        self.aligner.one_sidedness(side, word)
    }

    /// The level of two names of which one is within the other, if the entities' neighbours explain the rest.
    fn by_neighbours(
        &self,
        description: &Description,
        pair: Pair,
        names: [&Name; 2],
        alignment: &Alignment,
    ) -> Option<NameLevel> {
        let left_over = |side: usize| {
            self.aligner.left_over(&description.lexicon.words[names[side].fact.value], alignment.open[side])
        };
        let longer = SIDES.into_iter().find(|&side| left_over(side).next().is_some())?;
        let added = AddedWords {
            pair,
            longer,
            shorter_name: names[1 - longer].fact.value,
            words: left_over(longer),
            are_bracketed: alignment.has_first(longer, names[longer].head),
        };
        added.level(description, |side, node| Some(self.names[side][node].first()?.fact.value))
    }
}

/// For each value, how many entities have it as a name.
fn count(description: &Description, copies: &Copies, names: &[Rows<Name>; 2], with_aliases: bool) -> Vec<u32> {
    let keys = &description.lexicon.keys;
    let mut doc_freq = vec![0_u32; keys.len()];
    for side in [RIGHT, LEFT] {
        for (node, name) in names[side].entries().filter(|(_, name)| with_aliases || !name.is_alias()) {
            doc_freq[name.fact.value as usize] += u32::from(copies.is_counted(side, node));
        }
        let counted = if with_aliases { Counted::NameOrAlias } else { Counted::Name };
        for name in names.iter().flat_map(Rows::items).filter(|_| side == RIGHT && description.whole().is_some()) {
            let (value, doc_freq) = (name.fact.value, &mut doc_freq[name.fact.value as usize]);
            *doc_freq = description.frequencies(counted.key(keys.get(value)))[RIGHT].max(*doc_freq);
        }
    }
    doc_freq
}
