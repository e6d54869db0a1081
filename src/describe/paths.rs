//! What each property path of a graph is good for.

use rustc_hash::{FxHashMap, FxHashSet};

use super::hints::{Hint, hint};
use super::lexicon::LexiconBuilder;
use super::text::{is_number, normalise, readable};
use super::value::Form;
use crate::store::iri::local_name;
use crate::store::{Graph, TermId};

/// A run of numbers counts rows if it fills at least one in this many places of its range.
const COUNTER_SPARSITY: u64 = 4;
const MIN_NAME_UNIQUENESS: f32 = 0.75;
const MIN_COUNTER_LENGTH: usize = 4;
/// Many short runs are names, as in the families of genes, and no counter.
const MAX_COUNTER_PATTERNS: usize = 5;

/// In the order in which values are put to the language model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Role {
    Name,
    Alias,
    Text,
    /// Codes and dates: compared as text, but with no meaning to embed.
    Code,
    /// Compared only as whole values: classes, outside IRIs and the views of other paths.
    Key,
    /// Row numbers, timestamps and provenance. Ignored until links found without them bear them out.
    Suspect,
    /// Leads to another entity.
    Relation,
}

impl Role {
    pub fn is_text(self) -> bool {
        self <= Self::Code
    }
}

/// What is read at the end of a path's steps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum View {
    Value,
    Year,
    Initials,
    /// The name or identifier of the entity there.
    NeighbourName,
    Forward,
    Backward,
    /// With no steps: the entity's own IRI, read as a name, as an identifier, or by its opaque last part.
    IriName,
    Iri,
    IriCode,
}

#[derive(Debug, Clone)]
pub(crate) struct Path {
    pub steps: Vec<TermId>,
    pub view: View,
    pub role: Role,
    pub habits: Habits,
}

/// What a path's literals are like. Both are from 0 to 1.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Habits {
    /// The share of its values that only one entity has. Where it is low, even a rare value is shared by chance.
    pub uniqueness: f32,
    /// How much they look like names: unique, made of words, and short.
    pub naming: f32,
}

impl Path {
    /// The best path to call an entity by sorts first.
    pub fn naming_rank(&self) -> impl Ord + use<> {
        (self.role, std::cmp::Reverse(self.habits.naming.to_bits()))
    }

    /// How much a shared value says, before anything is learnt.
    pub fn weight(&self) -> f32 {
        if self.role <= Role::Alias { 1.0 } else { f32::midpoint(1.0, self.habits.uniqueness.powi(2)) }
    }

    /// Whether its values may name an entity.
    pub fn is_naming(&self) -> bool {
        self.role <= Role::Alias || (self.role == Role::Text && self.habits.uniqueness >= MIN_NAME_UNIQUENESS)
    }

    /// The path in the graph's own words, such as `creator/name`.
    pub fn label(&self, graph: &Graph) -> String {
        let steps = self.steps.iter().map(|&step| local_name(graph.text(step))).collect::<Vec<_>>().join("/");
        match self.view {
            View::Value | View::Forward => steps,
            View::Year => format!("{steps} (year)"),
            View::Initials if steps.is_empty() => "(initials in IRI)".into(),
            View::Initials => format!("{steps} (initials)"),
            View::NeighbourName => format!("{steps} (name)"),
            View::Backward => format!("^{steps}"),
            View::IriName => "(name in IRI)".into(),
            View::Iri => "(IRI)".into(),
            View::IriCode => "(code in IRI)".into(),
        }
    }
}

/// The role of a path that holds these literal `values`, one entry for each use.
pub(super) fn role(graph: &Graph, steps: &[TermId], values: &[u32], lexicon: &LexiconBuilder) -> Role {
    let mostly = |test: &dyn Fn(Form) -> bool| {
        values.iter().filter(|&&value| test(lexicon.form(value))).count() * 2 > values.len()
    };
    let hints: Vec<Option<Hint>> = steps.iter().map(|&step| hint(graph.text(step))).collect();
    if hints.contains(&Some(Hint::Provenance))
        || mostly(&|form| matches!(form, Form::Date { timed: true, .. }))
        || is_counter(values, lexicon)
    {
        return Role::Suspect;
    }
    if hints.contains(&Some(Hint::Identifier)) || mostly(&|form| form != Form::Text) {
        return Role::Code;
    }
    match (hints.first(), steps) {
        (Some(Some(Hint::Name)), _) => Role::Name,
        (Some(Some(Hint::Alias)), _) => Role::Alias,
        (_, &[step]) => {
            let words = normalise(&readable(local_name(graph.text(step))));
            if words.split(' ').any(|word| ["name", "label", "title"].contains(&word)) {
                Role::Name
            } else {
                Role::Text
            }
        }
        _ => Role::Text,
    }
}

/// `values` has one entry for each use.
pub(super) fn habits(steps: usize, values: &[u32], lexicon: &LexiconBuilder) -> Habits {
    const NAME_BYTES: (f32, f32) = (12.0, 100.0);
    let mut sorted = values.to_vec();
    sorted.sort_unstable();
    // There are too few days for a date to be anyone's own.
    let unique = || {
        sorted
            .chunk_by(|a, b| a == b)
            .filter(|uses| uses.len() == 1 && !matches!(lexicon.form(uses[0]), Form::Date { timed: false, .. }))
    };
    let like_a_name = |uses: &[u32]| {
        let key = lexicon.key(uses[0]);
        let letters: usize = key.split(' ').filter(|word| word.len() > 3 && !is_number(word)).map(str::len).sum();
        ((letters + 1) as f32 / NAME_BYTES.0).min(1.0) * (NAME_BYTES.1 / key.len() as f32).min(1.0)
    };
    let count = values.len().max(1) as f32;
    Habits {
        uniqueness: unique().count() as f32 / count,
        naming: unique().map(like_a_name).fold(0.0, |sum, part| sum + part) / count / steps.max(1) as f32,
    }
}

/// Whether most values are used once, and are one of a few patterns around a number from a dense run.
fn is_counter(values: &[u32], lexicon: &LexiconBuilder) -> bool {
    let distinct: FxHashSet<u32> = values.iter().copied().collect();
    if values.len() < MIN_COUNTER_LENGTH || distinct.len() * 10 < values.len() * 9 {
        return false;
    }
    let mut runs: FxHashMap<(&str, &str), Vec<u64>> = FxHashMap::default();
    for &value in &distinct {
        let key = lexicon.key(value);
        let end = key.trim_end_matches(|character: char| !character.is_ascii_digit()).len();
        let start = key[..end].trim_end_matches(|character: char| character.is_ascii_digit()).len();
        if is_number(&key[start..])
            && let Ok(number) = key[start..end].parse()
        {
            runs.entry((&key[..start], &key[end..])).or_default().push(number);
        }
    }
    let counted = runs.into_values().filter(|run| run.len() >= MIN_COUNTER_LENGTH).map(|mut run| {
        run.sort_unstable();
        let mut gaps: Vec<u64> = run.windows(2).map(|pair| pair[1] - pair[0]).collect();
        gaps.sort_unstable();
        let (low, middle, high) = (gaps[0], gaps[gaps.len() / 2], gaps[gaps.len() * 3 / 4]);
        // A regular step, as in 10, 20, 30, counts rows too.
        if middle <= COUNTER_SPARSITY || low == high { run.len() } else { 0 }
    });
    let mut counted: Vec<usize> = counted.collect();
    counted.sort_unstable();
    counted.iter().rev().take(MAX_COUNTER_PATTERNS).sum::<usize>() * 3 > distinct.len() * 2
}
