//! Finds entities by any of their names, for a person who is typing.

use serde_json::Value;

use super::Review;
use crate::explain::Entity;
use crate::records::{Lexicon, RIGHT, Role, Side};
use crate::value::text::{in_natural_order, normalise};
use crate::{Result, Status};

const MAX_FOUND: usize = 20;

/// How well a text fits what was typed. Both are in normal spelling. Less is better.
fn fit(text: &str, typed: &[String; 2]) -> Option<u8> {
    match typed {
        _ if typed.iter().any(|typed| text == typed) => Some(0),
        [typed, _] if text.starts_with(typed) => Some(1),
        [typed, _] => typed.split(' ').all(|word| text.contains(word)).then_some(2),
    }
}

/// The best fit of an entity's names. Its other texts count only after all names.
fn best_fit(side: &Side, lexicon: &Lexicon, node: u32, typed: &[String; 2]) -> Option<(u8, usize)> {
    let label = side.label_fact(node).map(|fact| fact.path);
    let of_text = |fact: &crate::records::Fact| {
        let (text, is_name) =
            (lexicon.keys.get(fact.value), side.role(fact.path) <= Role::Alias || Some(fact.path) == label);
        Some((fit(text, typed)? + if is_name { 0 } else { 3 }, text.len()))
    };
    side.texts(node).filter_map(of_text).min()
}

impl Review {
    /// The entities with such a name or IRI, exact hits first. With `graph`, only those of that graph.
    pub(super) fn search(&self, text: &str, graph: Option<usize>) -> Result<Vec<Value>> {
        let (overview, typed) = (self.subject.overview(), [normalise(text), normalise(&in_natural_order(text))]);
        let mut found: Vec<((u8, usize), usize, Entity)> = Vec::new();
        let mut search = |graph: usize, side: &Side, lexicon: &Lexicon| {
            let fitting = side
                .candidates()
                .filter(|_| !typed[0].is_empty())
                .filter_map(|node| Some((best_fit(side, lexicon, node, &typed)?, node)));
            let mut fitting: Vec<_> =
                side.find(text.trim()).map(|node| ((0, 0), node)).into_iter().chain(fitting).collect();
            fitting.sort_unstable();
            found.extend(fitting.into_iter().take(MAX_FOUND).map(|(fit, node)| (fit, graph, Entity::of(side, node))));
        };
        for number in (0..overview.sides.len()).filter(|&number| graph.is_none_or(|graph| graph == number)) {
            let linking = overview.runs[number.min(overview.runs.len() - 1)].1;
            search(number, overview.sides[number], &linking.job.description.lexicon);
            if let Some(index) = linking.index.as_ref().filter(|_| linking.orientation.turn([0, 1])[RIGHT] == number) {
                let more = index.excerpt(&index.suggest(text, MAX_FOUND, &|_| Ok(true))?, false)?.describe()?;
                search(number, &more.sides[RIGHT], &more.lexicon);
            }
        }
        found.sort_by(|a, b| (a.0, a.1, &a.2.iri).cmp(&(b.0, b.1, &b.2.iri)));
        found.dedup_by(|a, b| a.1 == b.1 && a.2.iri == b.2.iri);
        let shown = |(_, graph, entity): (_, usize, Entity)| {
            let end = overview.find(graph, &entity.iri);
            let status = end.map_or(Status::None, |end| overview.status(end, &overview.options(end), &self.links));
            serde_json::json!({ "entity": super::question::shown(graph, entity), "status": status })
        };
        Ok(found.into_iter().take(MAX_FOUND).map(shown).collect())
    }
}
