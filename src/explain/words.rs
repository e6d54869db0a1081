//! What to call classes, properties and entities when a person reads them.

use oxrdf::TermRef;
use oxrdf::vocab::rdfs;

use crate::records::property_names::{plain_words, spoken};
use crate::records::{Fact, Role, Side, View};
use crate::store::{Graph, TermId, iri};
use crate::value::text::readable;

/// These say something about a thing, and are not its name.
const REMARKS: [&str; 7] = ["note", "comment", "description", "definition", "abstract", "summary", "remark"];
/// In the middle or at the end of a path, these only lead on to the value.
const SILENT_STEPS: [&str; 10] =
    ["name", "label", "pref label", "value", "literal form", "identified by", "note", "first", "rest", "consists of"];
/// An entity with no name is called by so many of its facts, each cut to so many characters.
const DESCRIBING_FACTS: usize = 3;
const MAX_FACT_CHARACTERS: usize = 30;
/// The last part of an outside IRI is shown as a code up to this length.
const MAX_CODE_BYTES: usize = 24;
const MAX_NAME_CHARACTERS: usize = 60;

/// The start of a long text.
pub(crate) fn shortened(text: &str, characters: usize) -> String {
    let line = text.split_whitespace().take(characters).collect::<Vec<_>>().join(" ");
    line.char_indices().nth(characters).map_or_else(|| line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

/// A value for within a sentence. Hebrew or Arabic, or a character that turns the text round, could reorder the sentence.
pub(crate) fn isolated(text: &str) -> String {
    let text = text.replace(|own| matches!(own, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'), "");
    let runs_right_to_left =
        |own: char| matches!(own, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}');
    if text.contains(runs_right_to_left) { format!("\u{2068}{text}\u{2069}") } else { text }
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

/// One of a route's terms in words. A kind may be a text, and an excerpt may lack the term's IRI.
fn property_words(graph: &Graph, term: &str) -> String {
    let plain = || shortened(plain_words(&readable(iri::local_name(term))), MAX_NAME_CHARACTERS);
    graph.find_iri(term).map_or_else(plain, |id| term_words(graph, id)).to_lowercase()
}

/// A path's first and last step that say something: "birth place" for `birthPlace/name`.
pub(super) fn heading(steps: &[String]) -> String {
    // "At some time within" of a "time-span" is a date to any reader.
    if let Some(at) = steps.iter().position(|step| step.starts_with("time")).filter(|_| steps.len() > 1) {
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

    pub(crate) fn path_words(&self, path: u32) -> String {
        let described = &self.paths[path as usize];
        let term_words = |term: &String| {
            let words = property_words(&self.graph, term);
            // An "expression creation" is the work's creation. A "beginning of existence" is no existence.
            let is_event =
                described.route.steps.iter().any(|step| step.is_inverse && step.class.as_ref() == Some(term));
            let head = words.rsplit_once(' ').filter(|_| is_event && !words.contains(" of "));
            head.map_or_else(|| words.clone(), |(_, head)| head.to_owned())
        };
        let words = heading(&Vec::from_iter(described.route.terms.iter().map(term_words)));
        match described.view {
            View::FullName | View::FullDate | View::Point | View::Interval => spoken(&self.path_label(path)),
            View::Start if described.route.direct().is_none() => format!("first year of {words}"),
            View::End if described.route.direct().is_none() => format!("last year of {words}"),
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
            let is_remark = |term: &str| {
                let name = iri::local_name(term).to_lowercase();
                REMARKS.iter().any(|remark| name.ends_with(remark))
            };
            path.role <= Role::Alias
                || (path.role == Role::Text && path.route.direct().is_some_and(|property| !is_remark(property)))
        })
    }

    /// Whether a node is only a long, opaque IRI that one entity points to. It tells a reader nothing.
    pub(super) fn is_dangling(&self, node: u32) -> bool {
        let is_opaque = self.label_fact(node).is_none() && iri::local_name(self.iri(node)).len() > MAX_CODE_BYTES;
        is_opaque && !self.is_described[node as usize] && self.edges[node].len() == 1
    }

    /// An entity's name. One with none is called by its class and its own facts, as in "Unnamed work: Op. 61, 1806".
    pub(crate) fn title(&self, node: u32) -> String {
        let local = iri::local_name(self.iri(node));
        let is_code = !self.is_described[node as usize] && local.len() <= MAX_CODE_BYTES;
        if self.is_named(node) || is_code {
            return self.label(node).into_owned();
        }
        let class = self.class_words(node);
        let unnamed = format!("Unnamed {}", class.as_deref().unwrap_or("thing").to_lowercase());
        match self.telling_facts(node).join(", ") {
            facts if !facts.is_empty() => format!("{unnamed}: {facts}"),
            _ if local.len() > 16 => unnamed,
            _ => self.label(node).into_owned(),
        }
    }

    /// The few values of an entity that tell it best from others, and then the names of what it points to.
    fn telling_facts(&self, node: u32) -> Vec<String> {
        let path = |path: u32| &self.paths[path as usize];
        let mut facts = Vec::from_iter(self.texts(node).filter(|fact| path(fact.path).view.is_property()));
        let worth =
            |fact: &Fact| path(fact.path).profile.uniqueness / self.written(fact).len().max(MAX_FACT_CHARACTERS) as f32;
        facts.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
        facts.dedup_by_key(|fact| fact.path);
        let pointed_to = self.edges[node].iter().filter(|edge| path(edge.path).view == View::Forward);
        let described = pointed_to.filter(|edge| self.is_described[edge.node as usize] && self.is_named(edge.node));
        let texts = facts.into_iter().map(|fact| self.written(fact)).chain(described.map(|edge| self.label(edge.node)));
        let mut telling: Vec<String> = Vec::new();
        for text in texts.map(|text| shortened(&text, MAX_FACT_CHARACTERS)) {
            if telling.len() < DESCRIBING_FACTS && !telling.iter().any(|known| known.contains(&text)) {
                telling.push(text);
            }
        }
        telling
    }
}
