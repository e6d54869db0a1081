//! The fields that look like dates or points, and could not be read as such.

use super::{Lexicon, Role, Side, View};
use crate::value::point::looks_like_point;
use crate::value::{Form, looks_like_date};

/// About this many entities are read.
const SAMPLE: usize = 500;

/// A field most of whose values look like dates or points in a spelling that is not known.
#[derive(Debug, Clone, serde::Serialize)]
pub struct UnreadField {
    /// As the summary names it.
    pub field: String,
    /// "dates" or "points".
    pub looks_like: &'static str,
    /// One of those values.
    pub example: String,
}

pub(crate) fn unread_fields(side: &Side, lexicon: &Lexicon) -> Vec<UnreadField> {
    let mut sampled = vec![Vec::new(); side.paths.len()];
    for fact in side.facts.iter().step_by(side.len() / SAMPLE + 1).flatten() {
        let path = &side.paths[fact.path as usize];
        if path.view == View::Value && (Role::Text..=Role::Code).contains(&path.role) {
            sampled[fact.path as usize].push((side.written(fact), lexicon.form(fact.value)));
        }
    }
    let shapes = [("dates", looks_like_date as fn(&str) -> bool), ("points", looks_like_point)];
    let unread = side.paths.iter().zip(&sampled).filter_map(|(path, values)| {
        shapes.into_iter().find_map(|(looks_like, has_shape)| {
            let unread = values.iter().filter(|(text, form)| matches!(form, Form::Text(_)) && has_shape(text));
            let example = unread.clone().next().filter(|_| unread.count() * 2 > values.len())?;
            Some(UnreadField { field: path.label(), looks_like, example: example.0.to_string() })
        })
    });
    unread.collect()
}
