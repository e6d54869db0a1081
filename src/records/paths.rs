//! What each property path of a graph is good for.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::hints::{Hint, hint};
use super::lexicon::LexiconBuilder;
use super::property_names::{self, Naming};
use super::route::{Route, Step};
use crate::statistics::{Counted, Key, extended};
use crate::store::iri::local_name;
use crate::value::Form;
use crate::value::text::is_number;

/// A run of numbers counts rows if it fills at least one in this many places of its range.
const COUNTER_SPARSITY: u64 = 4;
/// A property called "title" with fewer distinct values than this, each used often, holds "Mr" and "Dr".
const MIN_DISTINCT_NAMES: usize = 10;
const MIN_COUNTER_LENGTH: usize = 4;
/// Many short runs are names, as in the families of genes, and no counter.
const MAX_COUNTER_PATTERNS: usize = 5;

/// In the order in which values are put to the language model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Role {
    Name,
    Alias,
    Text,
    /// Codes and dates: compared as text, but with no meaning to embed.
    Code,
    /// Compared only as whole values: classes, outside IRIs and the views of other paths.
    Key,
    /// Row numbers, timestamps and provenance. Ignored until links found without them bear them out.
    Bookkeeping,
    /// Compared only within the name, date or point that it is a piece of.
    Piece,
    /// What every part of its kind has, such as the rank of each statement. It is shown, and never compared.
    Constant,
    /// Leads to another entity.
    Relation,
}

impl Role {
    pub fn is_text(self) -> bool {
        self <= Self::Code
    }
}

/// What is read at the end of a path's steps. Saved matchers hold these names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum View {
    Value,
    Year,
    Initials,
    /// One of the items in a literal that lists several.
    Item,
    /// A term's name without its bracketed qualifier.
    Unqualified,
    /// The name of a deprecated term that this one replaces.
    FormerName,
    /// The first and the last year in a heading, such as "Norton, Susan, 1626-1663".
    Start,
    End,
    /// This path's value joined with those of its [`Path::other_pieces`].
    FullName,
    FullDate,
    Point,
    Interval,
    /// A stretch of the line that an interval lies on, by which the search finds those that overlap it.
    Stretch,
    /// The name or identifier of the entity there.
    NeighbourName,
    Forward,
    Backward,
    /// With no steps: the entity's own IRI, read as a name, as an identifier, or by its opaque last part.
    IriName,
    Iri,
    IriCode,
}

impl View {
    /// Whether it is only a vaguer form of another, for the search to go by.
    pub fn is_search_key(self) -> bool {
        matches!(self, Self::Year | Self::Initials | Self::Stretch)
    }

    /// Whether a user could ask an entity for it.
    pub fn is_property(self) -> bool {
        matches!(
            self,
            Self::Value | Self::Forward | Self::FullName | Self::FullDate | Self::Point | Self::Start | Self::End
        )
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Path {
    pub route: Arc<Route>,
    pub view: View,
    pub role: Role,
    pub profile: Profile,
    /// The routes to the further pieces of a composite value.
    pub other_pieces: Vec<Arc<Route>>,
}

/// A path by its IRIs, which mean the same in another run.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PathName {
    pub steps: Vec<Step>,
    pub view: View,
}

impl PathName {
    pub fn key(&self) -> Key {
        self.steps.iter().map(Step::to_string).fold(Counted::Path.key([self.view as u8]), extended)
    }
}

/// What a path's literals are like. Both are from 0 to 1.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Profile {
    /// The share of its values that only one entity has. Where it is low, even a rare value is shared by chance.
    pub uniqueness: f32,
    /// How much they look like names: unique, made of words, and short.
    pub naming: f32,
}

impl Path {
    /// The best path to call an entity by sorts first.
    pub fn naming_rank(&self) -> impl Ord + use<> {
        (self.role, std::cmp::Reverse(self.profile.naming.to_bits()))
    }

    /// How much a shared value says, before anything is learnt.
    pub fn weight(&self) -> f32 {
        if self.role <= Role::Alias { 1.0 } else { f32::midpoint(1.0, self.profile.uniqueness.powi(2)) }
    }

    pub fn name(&self) -> PathName {
        PathName { steps: self.route.steps.clone(), view: self.view }
    }

    /// How well a `name` that a user typed fits this path. Lower is better, and `None` is no fit.
    pub fn fit(&self, name: &str) -> Option<u8> {
        fit(&self.route, self.view, &self.label(), name)
    }

    /// The path in the graph's own words, such as `creator/name`.
    pub fn label(&self) -> String {
        let steps = self.route.label();
        match self.view {
            View::Value | View::Forward => steps,
            View::FullName | View::FullDate | View::Point | View::Interval => {
                let last_terms = self.other_pieces.iter().filter_map(|route| route.terms.last());
                last_terms.fold(steps, |label, term| label + "+" + local_name(term))
            }
            View::Item => format!("{steps} (item)"),
            View::Unqualified => format!("{steps} (without its brackets)"),
            View::FormerName => format!("{steps} (of a term that it replaces)"),
            View::Start => format!("{steps} (from)"),
            View::End => format!("{steps} (until)"),
            View::Stretch => format!("{steps} (stretch)"),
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

/// [`Path::fit`] for a path with this route, view and label.
pub(crate) fn fit(route: &Route, view: View, label: &str, name: &str) -> Option<u8> {
    match view {
        View::Value | View::Forward => route.fit(name),
        _ if label == name => Some(1),
        _ => (property_names::spoken(label) == property_names::spoken(name)).then_some(2),
    }
}

/// The role of a path that holds these literal `values`, one entry for each use.
///
/// `has_spaces` says that they are mostly written with spaces, as "Symphony No. 5" is and no row number.
pub(super) fn role(route: &Route, values: &[u32], has_spaces: bool, lexicon: &LexiconBuilder) -> Role {
    if route.is_constant {
        return Role::Constant;
    }
    let mostly = |test: &dyn Fn(Form) -> bool| {
        values.iter().filter(|&&value| test(lexicon.form(value))).count() * 2 > values.len()
    };
    let distinct: FxHashSet<u32> = values.iter().copied().collect();
    if route.has_hint(Hint::Provenance)
        || mostly(&|form| matches!(form, Form::Date { timed: true, .. }))
        || (!has_spaces && distinct.len() * 10 >= values.len() * 9 && is_counter(&distinct, lexicon))
    {
        return Role::Bookkeeping;
    }
    if mostly(&|form| matches!(form, Form::Point(_))) {
        return Role::Key;
    }
    if route.has_hint(Hint::Identifier) || mostly(&|form| !form.is_text()) {
        return Role::Code;
    }
    let is_varied = distinct.len() >= MIN_DISTINCT_NAMES || distinct.len() * 2 > values.len();
    let own_hint = if let [term] = &route.terms[..] { hint(term) } else { None };
    match (own_hint, guessed_naming(route)) {
        (Some(Hint::Name), _) | (_, Some(Naming::Name)) => Role::Name,
        (Some(Hint::Alias | Hint::LooseSynonym), _) | (_, Some(Naming::Alias)) => Role::Alias,
        (_, Some(Naming::Title)) if is_varied => Role::Name,
        // A kind of name that many share, such as that of a street's town, does not name the thing itself.
        _ if route.ends_in_value && may_be_name(route) && distinct.len() * 4 >= values.len() * 3 => Role::Alias,
        _ => Role::Text,
    }
}

/// Whether a route ends on a node for a name, and does not lead to a mere piece of it, such as the given name.
pub(super) fn may_be_name(route: &Route) -> bool {
    route.steps.len() == 2
        && route.starts_with_name()
        && !route.terms.iter().any(|term| property_names::is_name_part(term))
}

/// Whether a route's vocabulary or its wording says that it leads to names or titles.
pub(super) fn is_called_a_name(route: &Route) -> bool {
    [Hint::Name, Hint::Alias, Hint::LooseSynonym].into_iter().any(|hint| route.has_hint(hint))
        || guessed_naming(route).is_some()
        || route.starts_with_name()
}

/// What the name of a property says, where no hint covers it.
pub(super) fn guessed_naming(route: &Route) -> Option<Naming> {
    let [term] = &route.terms[..] else { return None };
    property_names::naming(term).filter(|_| hint(term).is_none())
}

/// `values` has one entry for each use.
pub(super) fn profile(route: &Route, values: &[u32], lexicon: &LexiconBuilder) -> Profile {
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
    Profile {
        uniqueness: unique().count() as f32 / count,
        naming: unique().map(like_a_name).fold(0.0, |sum, part| sum + part) / count / route.terms.len().max(1) as f32,
    }
}

const YEARS: std::ops::RangeInclusive<u64> = 1000..=2100;

/// Whether most values are one of a few patterns around a number from a dense run.
fn is_counter(distinct: &FxHashSet<u32>, lexicon: &LexiconBuilder) -> bool {
    let mut runs: FxHashMap<(&str, &str), Vec<u64>> = FxHashMap::default();
    for &value in distinct {
        let key = lexicon.key(value);
        let end = key.trim_end_matches(|character: char| !character.is_ascii_digit()).len();
        let start = key[..end].trim_end_matches(|character: char| character.is_ascii_digit()).len();
        if is_number(&key[start..])
            && !key[..start].ends_with('.')
            && let Ok(number) = key[start..end].parse()
        {
            runs.entry((&key[..start], &key[end..])).or_default().push(number);
        }
    }
    let counted = runs.into_iter().filter(|run| run.1.len() >= MIN_COUNTER_LENGTH).map(|(pattern, mut run)| {
        run.sort_unstable();
        let mut gaps: Vec<u64> = run.windows(2).map(|pair| pair[1] - pair[0]).collect();
        gaps.sort_unstable();
        let (low, middle, high) = (gaps[0], gaps[gaps.len() / 2], gaps[gaps.len() * 3 / 4]);
        // A regular step, as in 10, 20, 30, counts rows too. The years of a short list lie close together, but at none.
        let may_be_years = pattern == ("", "") && run.iter().all(|number| YEARS.contains(number));
        if (middle <= COUNTER_SPARSITY && !may_be_years) || low == high { run.len() } else { 0 }
    });
    let mut counted: Vec<usize> = counted.collect();
    counted.sort_unstable();
    counted.iter().rev().take(MAX_COUNTER_PATTERNS).sum::<usize>() * 3 > distinct.len() * 2
}
