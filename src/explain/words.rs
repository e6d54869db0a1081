//! What to call classes, properties and entities when a person reads them.

use std::collections::VecDeque;

use oxrdf::TermRef;
use oxrdf::vocab::rdfs;

use crate::index::property_names::{plain_words, spoken};
use crate::index::{Role, Side, View};
use crate::store::{Graph, TermId, iri};
use crate::value::text::readable;

/// These say something about a thing, and are not its name.
const REMARKS: [&str; 7] = ["note", "comment", "description", "definition", "abstract", "summary", "remark"];
/// In the middle or at the end of a path, these only lead on to the value.
const SILENT_STEPS: [&str; 10] =
    ["name", "label", "pref label", "value", "literal form", "identified by", "note", "first", "rest", "consists of"];
/// So many nodes are visited to find a name near a nameless one.
const MAX_VISITED: usize = 60;
const MAX_NAME_CHARACTERS: usize = 60;

/// The start of a long text.
pub(crate) fn shortened(text: &str, characters: usize) -> String {
    let line = text.split_whitespace().take(characters).collect::<Vec<_>>().join(" ");
    line.char_indices().nth(characters).map_or_else(|| line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

/// Like [`shortened`], but it skips ahead where the text would otherwise be cut before it departs from the `other`.
pub(super) fn shortened_at_difference(text: &str, other: &str, characters: usize) -> String {
    let common = text.char_indices().zip(other.chars()).take_while(|((_, own), other)| own == other);
    let common: Vec<usize> = common.map(|((at, _), _)| at).collect();
    if text == other || text.chars().nth(characters).is_none() || common.len() <= 2 * characters / 3 {
        return shortened(text, characters);
    }
    let (start, end) = (common[common.len() - characters / 3], common[common.len() - 1]);
    let start = text[start..end].find(' ').map_or(start, |space| start + space + 1);
    format!("…{}", shortened(&text[start..], characters))
}

/// The vocabulary's own label, in English if it has that, or else the last part of the IRI.
pub(super) fn term_words(graph: &Graph, term: TermId) -> String {
    let is_foreign = |&label: &TermId| match graph.term(label) {
        TermRef::Literal(literal) => literal.language().is_some_and(|language| !language.starts_with("en")),
        _ => true,
    };
    let label = graph.objects(term, graph.find_iri(rdfs::LABEL.as_str())).min_by_key(is_foreign);
    let words = label.map_or_else(|| readable(iri::local_name(graph.text(term))), |label| graph.text(label).to_owned());
    shortened(plain_words(&words), MAX_NAME_CHARACTERS)
}

pub(super) fn property_words(graph: &Graph, property: TermId) -> String {
    term_words(graph, property).to_lowercase()
}

/// A path's first and last step that say something: "birth place" for `birthPlace/name`.
pub(super) fn heading(steps: &[String]) -> String {
    // "At some time within" of a "time-span" is a date to any reader.
    if let Some(at) = steps.iter().position(|step| step.starts_with("time")).filter(|&at| at + 1 < steps.len()) {
        return heading(&[&steps[..at], &["date".to_owned()]].concat());
    }
    let mut telling =
        steps.iter().filter(|step| !SILENT_STEPS.contains(&step.as_str()) && step.parse::<u32>().is_err());
    let Some(first) = telling.next() else { return steps.first().cloned().unwrap_or_else(|| "name".into()) };
    match telling.next_back() {
        Some(last) if first.split(' ').any(|word| last.split(' ').next() == Some(word)) => last.clone(),
        Some(last) => format!("{first} {last}"),
        None => first.clone(),
    }
}

/// A property as seen from its object: "author of", or "written by this".
pub(super) fn inverse(property: &str) -> String {
    let last = property.rsplit(' ').next().unwrap_or_default();
    let is_verb =
        ["by", "of", "in", "to", "for", "with", "at", "par", "de", "von"].contains(&last) || last.ends_with("ed");
    format!("{property} {}", if is_verb { "this" } else { "of" })
}

impl Side {
    pub(crate) fn class_words(&self, node: u32) -> Option<String> {
        let class = self.graph.find_iri(self.kind_iri(self.kinds[node as usize])?)?;
        Some(term_words(&self.graph, class))
    }

    pub(super) fn path_words(&self, path: u32) -> String {
        let described = &self.paths[path as usize];
        let words = heading(&Vec::from_iter(described.steps.iter().map(|&step| property_words(&self.graph, step))));
        match described.view {
            View::FullName | View::FullDate | View::Point => spoken(&self.path_label(path)),
            View::Start => "first year".into(),
            View::End => "last year".into(),
            View::Iri | View::IriCode => "identifier".into(),
            View::Backward => inverse(&words),
            _ => words,
        }
    }

    /// Whether it has a name, or a text that stands in for one.
    pub(crate) fn is_named(&self, node: u32) -> bool {
        self.label_fact(node).is_some_and(|fact| {
            let path = &self.paths[fact.path as usize];
            let is_remark = |step: TermId| {
                let name = iri::local_name(self.graph.text(step)).to_lowercase();
                REMARKS.iter().any(|remark| name.ends_with(remark))
            };
            path.role <= Role::Alias
                || (path.role == Role::Text && matches!(path.steps[..], [step] if !is_remark(step)))
        })
    }

    /// An entity's name. One with none is called by its class and the nearest that has one.
    ///
    /// In the record of another entity, the one that it is `seen_from` says nothing, and only a neighbour of its own does.
    pub(crate) fn title(&self, node: u32, seen_from: Option<u32>) -> String {
        let local = iri::local_name(self.iri(node));
        let is_code = self.graph.about(self.nodes[node as usize]).is_empty() && local.len() <= 24;
        if self.is_named(node) || is_code {
            return self.label(node).into_owned();
        }
        let class = self.class_words(node);
        let unnamed = format!("Unnamed {}", class.as_deref().unwrap_or("thing").to_lowercase());
        let near = self.nearest_named(node, seen_from).map(|near| shortened(&self.label(near), MAX_NAME_CHARACTERS));
        match (near, self.label_fact(node)) {
            (Some(name), _) if seen_from.is_some() => format!("{unnamed}, as in “{name}”"),
            (Some(name), _) => format!("{} of “{name}”", class.as_deref().unwrap_or("Part")),
            (None, None) if local.len() > 16 => unnamed,
            _ => self.label(node).into_owned(),
        }
    }

    /// Searches through nameless nodes. A hub, such as a genre, names nothing that points to it.
    fn nearest_named(&self, node: u32, seen_from: Option<u32>) -> Option<u32> {
        let mut seen = Vec::from_iter([node].into_iter().chain(seen_from));
        let mut open = VecDeque::from([(node, 1)]);
        let max_steps = if seen_from.is_some() { 2 } else { 4 };
        while let Some((from, steps)) = open.pop_front().filter(|next| seen.len() < MAX_VISITED && next.1 <= max_steps)
        {
            let mut edges = Vec::from_iter(self.edges[from].iter().take(MAX_VISITED));
            edges.sort_by_key(|edge| self.paths[edge.path as usize].steps.len());
            for edge in edges {
                let is_code = self.graph.about(self.nodes[edge.node as usize]).is_empty();
                if seen.contains(&edge.node) || is_code || self.edges[edge.node].len() > MAX_VISITED {
                    continue;
                }
                if self.is_named(edge.node) {
                    return Some(edge.node);
                }
                seen.push(edge.node);
                open.push_back((edge.node, steps + 1));
            }
        }
        None
    }
}
