//! The way from a thing to one of its values, and what to call it.
//!
//! A work's composer may lie three steps away: back along `R17_created` to the creation, on to an activity, and on to
//! the person. Those steps are a [`Route`], and each route is one field of the work's record.

use std::fmt;

use percent_encoding::percent_decode_str;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::hints::{Hint, hint};
use super::property_names::{Naming, is_value_property, naming, plain_words, spoken};
use crate::store::iri::{self, escape, local_name};
use crate::store::{Graph, minted};
use crate::value::text::readable;

/// The start of the property that stands for a whole route in a flattened graph.
const FIELD: &str = "urn:sameas:field/";

/// One edge of a route. Saved matchers hold it as text, which for a plain edge is the property's IRI.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
pub(crate) struct Step {
    pub property: String,
    /// Whether the edge is followed from its object to its subject.
    pub is_inverse: bool,
    /// The class of the part that the edge leads to.
    pub class: Option<String>,
    /// What that part says of its own kind, such as "given name" or "composer". An IRI or a text.
    pub kind: Option<String>,
}

impl Step {
    #[cfg(any(test, feature = "reconciliation-server"))]
    pub fn along(property: &str) -> Self {
        Self { property: property.to_owned(), ..Self::default() }
    }

    /// The property, the class and the kind, as far as it has them.
    pub fn vocabulary(&self) -> impl Iterator<Item = &str> {
        [Some(&self.property), self.class.as_ref(), self.kind.as_ref()].into_iter().flatten().map(String::as_str)
    }

    /// Whether this step is what `wanted` asks for. A class or a kind that `wanted` leaves out may be any.
    pub fn satisfies(&self, wanted: &Self) -> bool {
        (&self.property, self.is_inverse) == (&wanted.property, wanted.is_inverse)
            && (wanted.class.is_none() || self.class == wanted.class)
            && (wanted.kind.is_none() || self.kind == wanted.kind)
    }
}

/// `^` marks an inverse step. Tabs stand before the class and before the kind.
impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", if self.is_inverse { "^" } else { "" }, self.property)?;
        match (&self.class, &self.kind) {
            (None, None) => Ok(()),
            (Some(class), None) => write!(out, "\t{class}"),
            (class, Some(kind)) => write!(out, "\t{}\t{kind}", class.as_deref().unwrap_or_default()),
        }
    }
}

impl From<Step> for String {
    fn from(step: Step) -> Self {
        step.to_string()
    }
}

impl From<String> for Step {
    fn from(text: String) -> Self {
        let mut pieces = text.strip_prefix('^').unwrap_or(&text).splitn(3, '\t');
        let mut next = || pieces.next().filter(|piece| !piece.is_empty()).map(str::to_owned);
        Self { property: next().unwrap_or_default(), is_inverse: text.starts_with('^'), class: next(), kind: next() }
    }
}

/// Whether each of the `steps` is what the `wanted` one asks for.
pub(crate) fn satisfy(steps: &[Step], wanted: &[Step]) -> bool {
    steps.len() == wanted.len() && steps.iter().zip(wanted).all(|(step, wanted)| step.satisfies(wanted))
}

/// One property that stands for all these steps. With it, a record is plain triples that can be sent elsewhere.
pub(crate) fn flat_property(steps: &[Step]) -> String {
    match steps {
        [step] => step.property.clone(),
        _ => {
            FIELD.to_owned() + &Vec::from_iter(steps.iter().map(|step| escape(&step.to_string()).to_string())).join("/")
        }
    }
}

/// The steps that a [`flat_property`] stands for. `None` for any other property.
pub(super) fn steps_of_flat(property: &str) -> Option<Vec<Step>> {
    let step = |escaped: &str| Step::from(percent_decode_str(escaped).decode_utf8_lossy().into_owned());
    Some(property.strip_prefix(FIELD)?.split('/').map(step).collect())
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Route {
    pub steps: Vec<Step>,
    /// The properties, classes and kinds that say what the field holds, without those that only lead on to the value.
    ///
    /// `identified_by` a Name that is `classified_as` a surname, and then its `rdf:value`, is just the surname. So a
    /// field has the same terms however it is modelled.
    pub terms: Vec<String>,
    /// Whether the last step only gives the value of the part before it.
    pub ends_in_value: bool,
    /// Whether it lies on a part and has one value throughout the graph, like the rank of every statement.
    pub is_constant: bool,
}

impl Route {
    /// Finds the terms of each route, given its steps and whether it always leads to the same value.
    pub(super) fn all(graph: &Graph, routes: Vec<(Vec<Step>, bool)>) -> Vec<Self> {
        let varying = routes.iter().filter(|(_, has_one_value)| !has_one_value);
        let forks = Forks::of(varying.map(|(steps, _)| &steps[..]));
        let route = |(steps, has_one_value): &(Vec<Step>, bool)| {
            let ends_in_value = steps.len() > 1 && forks.ends_in_value(steps);
            let telling = forks.first_telling(steps)..steps.len() - usize::from(ends_in_value);
            let terms = telling.flat_map(|at| forks.terms_of(steps, at));
            Self {
                steps: steps.clone(),
                terms: terms.map(|term| if steps.len() > 1 { in_words(graph, term) } else { term.into() }).collect(),
                ends_in_value,
                is_constant: *has_one_value && steps.len() > 1 && !ends_in_value,
            }
        };
        routes.iter().map(route).collect()
    }

    /// The one property that it consists of, if it passes through no part.
    pub fn direct(&self) -> Option<&str> {
        if let [step] = &self.steps[..] { Some(&step.property) } else { None }
    }

    /// Whether a hint covers any of its properties, classes or kinds.
    pub fn has_hint(&self, wanted: Hint) -> bool {
        self.steps.iter().flat_map(Step::vocabulary).any(|term| hint(term) == Some(wanted))
    }

    /// Whether its first step leads to a node for a name.
    pub fn starts_with_name(&self) -> bool {
        self.steps.first().is_some_and(|step| leads_to_name(&step.property, step.is_inverse, step.class.as_deref()))
    }

    /// The field's name, such as `birthPlace/name` or `Expression Creation/date`.
    pub fn label(&self) -> String {
        let is_numbered = |step: &Step| {
            let words = readable(local_name(&step.property));
            words.starts_with(char::is_uppercase) && plain_words(&words) != words
        };
        let is_plain = |step: &Step| !step.is_inverse && step.kind.is_none() && !is_numbered(step);
        if self.steps.len() == 1 || (self.steps.len() == 2 && self.steps.iter().all(is_plain) && self.is_spelt_out()) {
            return self.spelt();
        }
        let word = |term: &String| match plain_words(&readable(local_name(term))) {
            "time-span" | "time span" | "timespan" => "date".to_owned(),
            words => words.to_owned(),
        };
        Vec::from_iter(self.terms.iter().map(word)).join("/")
    }

    /// Whether its properties alone say all that its terms do, each in a word of its own.
    fn is_spelt_out(&self) -> bool {
        self.terms.iter().all(|term| self.steps.iter().any(|step| step.property == *term))
            && self.steps.windows(2).all(|pair| local_name(&pair[0].property) != local_name(&pair[1].property))
    }

    /// The last parts of all its properties, as in a SPARQL path.
    fn spelt(&self) -> String {
        let spelt = |step: &Step| format!("{}{}", if step.is_inverse { "^" } else { "" }, local_name(&step.property));
        Vec::from_iter(self.steps.iter().map(spelt)).join("/")
    }

    /// How well a `name` that a user typed fits this field. Lower is better, and `None` is no fit.
    ///
    /// The name may be the label, the property's IRI, all the steps, the label or its end in plain words, or any one of the terms.
    pub fn fit(&self, name: &str) -> Option<u8> {
        let (label, words) = (self.label(), spoken(name));
        let is_term = |term: &String| is_called(term, name) || spoken(local_name(term)) == words;
        let ways = [
            self.direct().is_some_and(|property| is_called(property, name)),
            label == name || self.spelt() == name,
            spoken(&label) == words,
            spoken(&label).ends_with(&format!(" {words}")) || self.terms.last().is_some_and(is_term),
            self.terms.iter().any(is_term) || self.steps.iter().any(|step| is_called(&step.property, name)),
        ];
        ways.iter().position(|&fits| fits).map(|way| way as u8)
    }

    /// Whether it passes along a property or through a kind of part of this name, or is the field of this name.
    pub(super) fn involves(&self, name: &str) -> bool {
        let is_named = |step: &Step| [&step.property].into_iter().chain(&step.kind).any(|term| is_called(term, name));
        self.steps.iter().any(is_named) || (self.steps.len() > 1 && self.label() == name)
    }
}

/// Whether an edge's property, or the class at its far end, says that a name lies there.
pub(super) fn leads_to_name(property: &str, is_inverse: bool, class: Option<&str>) -> bool {
    let is_name_class = |class: &str| hint(class) == Some(Hint::Appellation) || naming(class) == Some(Naming::Name);
    let is_naming = || match hint(property) {
        Some(hint) => [Hint::Name, Hint::Alias, Hint::LooseSynonym].contains(&hint),
        None => naming(property).is_some(),
    };
    (!is_inverse && is_naming()) || class.is_some_and(is_name_class)
}

/// Whether `name` is this IRI with `http` or `https`, its last part, or the header of its column.
pub(super) fn is_called(iri: &str, name: &str) -> bool {
    let without_scheme = |iri| str::split_once(iri, "://").map(|(_, rest)| rest);
    minted::is_called(iri, name) || without_scheme(iri).is_some_and(|rest| Some(rest) == without_scheme(name))
}

/// The graph's label for a term whose IRI is only a number, as those of Wikidata and the Getty vocabularies are.
/// Any other term stays as it is.
pub(super) fn in_words(graph: &Graph, term: &str) -> String {
    let is_opaque = local_name(term).chars().filter(|character| character.is_alphabetic()).count() < 3;
    let label = || {
        let about = graph.about(graph.find_iri(term).filter(|_| iri::is_valid(term))?);
        let is_label =
            |triple: &&[u32; 3]| hint(graph.text(triple[1])) == Some(Hint::Name) && graph.is_literal(triple[2]);
        let is_foreign = |triple: &&[u32; 3]| !matches!(graph.language(triple[2]), "" | "en");
        about.iter().filter(is_label).min_by_key(is_foreign).map(|triple| graph.text(triple[2]))
    };
    is_opaque.then(label).flatten().unwrap_or(term).to_owned()
}

/// Where the routes of a graph branch. A step that no other route departs from tells no two fields apart.
#[derive(Default)]
struct Forks<'a> {
    /// For the start of a route, the properties by which routes go on from there.
    onward: FxHashMap<&'a [Step], FxHashSet<&'a str>>,
    /// For the start of a route and the property that follows, the classes that it leads to.
    classes: FxHashMap<(&'a [Step], &'a str), FxHashSet<&'a str>>,
    /// For each kind, the starts of the routes that reach a part of it.
    places: FxHashMap<&'a str, FxHashSet<&'a [Step]>>,
    /// For each property, how many nested routes end in it.
    endings: FxHashMap<&'a str, usize>,
}

impl<'a> Forks<'a> {
    fn of(routes: impl Iterator<Item = &'a [Step]>) -> Self {
        let mut forks = Self::default();
        for steps in routes.filter(|steps| steps.len() > 1) {
            for (at, step) in steps.iter().enumerate() {
                forks.onward.entry(&steps[..at]).or_default().insert(&step.property);
                forks.classes.entry((&steps[..at], &step.property)).or_default().extend(step.class.as_deref());
                step.kind.iter().for_each(|kind| _ = forks.places.entry(kind).or_default().insert(&steps[..at]));
            }
            *forks.endings.entry(&steps[steps.len() - 1].property).or_default() += 1;
        }
        forks
    }

    fn is_only_way_on(&self, steps: &[Step], at: usize) -> bool {
        self.onward.get(&steps[..at]).is_some_and(|onward| onward.len() == 1 && onward.contains(&*steps[at].property))
    }

    /// A kind in plain words that only one place has, such as "composer", needs no word on how to get there.
    fn first_telling(&self, steps: &[Step]) -> usize {
        let is_alone =
            |kind: &str| !kind.contains(':') && self.places.get(kind).is_some_and(|places| places.len() == 1);
        steps.iter().rposition(|step| step.kind.as_deref().is_some_and(is_alone)).unwrap_or(0)
    }

    fn ends_in_value(&self, steps: &[Step]) -> bool {
        let [.., before, last] = steps else { return false };
        let property = last.property.as_str();
        let is_general = before.kind.is_some() || self.endings.get(property).is_some_and(|&routes| routes > 1);
        is_value_property(property)
            || hint(property) == Some(Hint::Name)
            || (hint(property).is_none() && naming(property).is_some() && self.is_only_way_on(steps, steps.len() - 1))
            || local_name(property) == local_name(&before.property)
            || (is_general && self.is_only_way_on(steps, steps.len() - 1))
    }

    /// What one step adds to the terms of its route.
    fn terms_of(&self, steps: &'a [Step], at: usize) -> Vec<&'a str> {
        let step = &steps[at];
        let has_rival_classes = self.classes.get(&(&steps[..at], &*step.property)).is_some_and(|all| all.len() > 1);
        match (&step.kind, &step.class) {
            (Some(kind), _) => vec![kind],
            // "Composer" has said it all, so the "carried out by" that follows adds nothing.
            _ if at > 0 && steps[at - 1].kind.is_some() && self.is_only_way_on(steps, at) => Vec::new(),
            // "Birth" says more than "brought into life", read backwards.
            (None, Some(class)) if step.is_inverse => vec![class],
            (None, Some(class)) if has_rival_classes => vec![&step.property, class],
            _ => vec![&step.property],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_survive_being_flattened() {
        crate::testing::check(
            ("x:[a-z/# %]{1,9}", "(x:[a-z/]{1,5})?", "\\PC{0,9}", ".{0,1}"),
            |(property, class, kind, back)| {
                let [class, kind] = [class, kind].map(|text| Some(text).filter(|text| !text.is_empty()));
                let steps = [Step { property, is_inverse: back.is_empty(), class, kind }, Step::along("x:value")];
                assert!(iri::is_valid(&flat_property(&steps)));
                assert_eq!(steps_of_flat(&flat_property(&steps)).unwrap(), steps);
            },
        );
    }
}
