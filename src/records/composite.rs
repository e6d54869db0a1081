//! Names, dates and points that a graph gives in parts.

use super::layout::CompositeLayout;
use super::lexicon::LexiconBuilder;
use super::outline::{NO_PATH, Outline};
use super::paths::{Role, View};
use super::property_names::{Piece, context_of};
use crate::store::TermId;
use crate::value::point::Point;
use crate::value::{self, Form, Script};

/// Each view, with the two parts that it needs and the one that it may have as well.
const SHAPES: [(View, [Piece; 2], Option<Piece>); 3] = [
    (View::FullName, [Piece::GivenName, Piece::FamilyName], None),
    (View::FullDate, [Piece::Year, Piece::Month], Some(Piece::Day)),
    (View::Point, [Piece::Latitude, Piece::Longitude], None),
];
/// Of each part, this many values of an entity are combined.
const MAX_VALUES: usize = 3;

/// Paths of the outline that together hold one value.
pub(super) struct Composite {
    pub view: View,
    pub role: Role,
    /// In an excerpt, a part that no entity has is [`NO_PATH`].
    pub paths: Vec<u32>,
}

/// A path that holds one piece of a value.
struct Placed<'a> {
    path: u32,
    /// The term that says which piece it is, and the terms before it.
    term: &'a str,
    owner: &'a [String],
    /// The rest of that term: "birth" for `birthYear`.
    context: String,
}

/// A part's value and its literal.
pub(super) type PieceValue = (u32, TermId);

impl Composite {
    /// `holds_text` says whether a path mostly holds text, or else numbers. It is `None` for a path with no literals.
    pub fn find(outline: &Outline, holds_text: impl Fn(u32) -> Option<bool>) -> Vec<Self> {
        let mut composites = Vec::new();
        for (view, [first, second], third) in SHAPES {
            let paths_of = |part: Piece| -> Vec<Placed<'_>> {
                let paths =
                    (0..).zip(&outline.routes).filter(|&(path, _)| holds_text(path) == Some(view == View::FullName));
                let placed = paths.filter_map(|(path, route)| {
                    let (term, owner) = route.terms.split_last()?;
                    Some(Placed { path, term, owner, context: context_of(part, term)? })
                });
                placed.collect()
            };
            let (firsts, seconds, thirds) =
                (paths_of(first), paths_of(second), third.map(paths_of).unwrap_or_default());
            for own in &firsts {
                let beside = |others: &[Placed<'_>]| {
                    // A graph's only latitude and only longitude go together, even if they hang on different nodes.
                    let are_only = view == View::Point && firsts.len() == 1 && others.len() == 1;
                    let goes_with = |other: &&Placed<'_>| {
                        other.path != own.path && other.context == own.context && (other.owner == own.owner || are_only)
                    };
                    // The longest property name is the most specific: "surname" before "name".
                    others.iter().filter(goes_with).max_by_key(|other| other.term.len()).map(|other| other.path)
                };
                if let Some(second) = beside(&seconds) {
                    let (path, route) = (own.path, &outline.routes[own.path as usize]);
                    let role = match view {
                        // "author_first_name" is not the entity's own name.
                        View::FullName
                            if (own.owner.is_empty() || route.starts_with_name()) && own.context.is_empty() =>
                        {
                            Role::Name
                        }
                        View::FullName => Role::Text,
                        View::Point => Role::Key,
                        _ => Role::Code,
                    };
                    composites.push(Self {
                        view,
                        role,
                        paths: [path, second].into_iter().chain(beside(&thirds)).collect(),
                    });
                }
            }
        }
        composites
    }

    /// A composite of the whole graph, within an excerpt. `None` if that has no part of it.
    pub fn within(outline: &Outline, layout: &CompositeLayout) -> Option<Self> {
        let paths: Vec<u32> = layout.parts.iter().map(|steps| outline.find_path(steps).unwrap_or(NO_PATH)).collect();
        paths.iter().any(|&path| path != NO_PATH).then_some(Self { view: layout.view, role: layout.role, paths })
    }

    /// The paths of the parts that there are.
    pub fn parts(&self) -> impl Iterator<Item = u32> {
        self.paths.iter().copied().filter(|&path| path != NO_PATH)
    }

    /// Every combination of an entity's values on the parts, with `None` for a part that it lacks.
    pub fn combinations<Values: Iterator<Item = PieceValue>>(
        &self,
        values_on: impl Fn(u32) -> Values,
    ) -> impl Iterator<Item = [Option<PieceValue>; 3]> {
        let (mut choices, mut counts) = ([[None; MAX_VALUES]; 3], [1; 3]);
        for (part, &path) in self.paths.iter().enumerate() {
            for (at, value) in values_on(path).take(MAX_VALUES).enumerate() {
                (choices[part][at], counts[part]) = (Some(value), at + 1);
            }
        }
        let ([first, second, third], [firsts, seconds, thirds]) = (choices, counts);
        (0..firsts * seconds * thirds)
            .map(move |at| [first[at / thirds / seconds], second[at / thirds % seconds], third[at % thirds]])
    }

    /// The key and form of the whole value.
    pub fn join(&self, parts: [Option<PieceValue>; 3], lexicon: &LexiconBuilder) -> Option<(String, Form)> {
        let numbers = parts.map(|part| match lexicon.form(part?.0) {
            Form::Number(number) => Some(number),
            _ => None,
        });
        match self.view {
            View::FullName => {
                let readings = Vec::from_iter(parts.iter().flatten().map(|part| lexicon.reading(part.0)));
                let form = Some(readings.last()?.form).filter(|form| form.is_text());
                let key = Vec::from_iter(readings.iter().map(|part| part.key)).join(" ");
                let exact = readings.iter().map(|part| if part.exact.is_empty() { part.key } else { part.exact });
                let is_exact = readings.iter().any(|part| !part.exact.is_empty());
                let exact = Vec::from_iter(exact.filter(|_| is_exact)).join(" ");
                Some((value::whole_key(key, &exact), form.unwrap_or(Form::Text(Script::LATIN))))
            }
            View::Point => value::of_point(Point::new(numbers[0]? as f32, numbers[1]? as f32)?),
            View::Interval => {
                let [a, b] = [numbers[0]? as u32, numbers[1]? as u32];
                Some((format!("{}..{}", a.min(b), a.max(b)), Form::Interval([a.min(b), a.max(b)])))
            }
            _ => {
                let [year, ..] = Form::Number(numbers[0]?).date()?;
                let within = |number: Option<f64>, last: f64| {
                    number.filter(|number| (1.0..=last).contains(number)).map_or(0, |number| number as i16)
                };
                let month = within(numbers[1], 12.0);
                value::of_date([year, month, if month == 0 { 0 } else { within(numbers[2], 31.0) }], "")
            }
        }
    }

    /// What stands between the parts when the value is shown.
    pub fn separator(&self) -> &'static str {
        match self.view {
            View::FullName => " ",
            View::Point => ", ",
            View::Interval => " to ",
            _ => "-",
        }
    }
}
