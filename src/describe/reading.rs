//! The values of one graph, read before the other graph is consulted.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexicon::LexiconBuilder;
use super::outline::Outline;
use super::paths::{self, Habits, Role};
use super::text::{normalise_name, readable, short_name};
use super::value::{self, DateOrder, Form};
use crate::store::{Rows, TermId, iri};

pub(super) const NO_VALUE: u32 = u32::MAX;
/// Literals are parsed in parallel this many at a time.
const BLOCK: usize = 1 << 16;
/// How many values of a path are looked at to tell whether it abbreviates names.
const NAME_SAMPLE: usize = 500;

pub(super) struct Reading {
    /// For each literal and class of the graph, its value.
    pub value_of: Vec<u32>,
    /// For each path of the outline, the role of its literals.
    pub roles: Vec<Role>,
    pub habits: Vec<Habits>,
    /// For each node that has no name but a readable IRI, that name.
    pub iri_names: Vec<u32>,
    /// Whether some path gives people's names with initials only.
    pub abbreviates_names: bool,
}

impl Reading {
    pub fn of(outline: &Outline, lexicon: &mut LexiconBuilder) -> Self {
        let graph = &outline.graph;
        let literals = graph.iris().start;
        let order = DateOrder::of((0..literals).map(|id| graph.text(id)));
        let mut value_of = intern_all(literals as usize, lexicon, |id| value::parse(graph.text(id), order));
        value_of.resize(graph.iris().end as usize, NO_VALUE);
        for id in graph.iris().filter(|&id| outline.node(id).is_none()) {
            value_of[id as usize] = lexicon.intern(&iri_key(graph.text(id)), Form::Identifier);
        }

        let is_filled = |object: TermId| graph.is_literal(object) && value_of[object as usize] != NO_VALUE;
        let filled = outline.statements.items().iter().copied().filter(|&(_, object)| is_filled(object));
        let by_path = Rows::group(outline.paths.len(), filled);
        let (roles, habits): (Vec<Role>, Vec<Habits>) = (outline.paths.par_iter().enumerate())
            .map(|(path, steps)| {
                let values: Vec<u32> = by_path[path as u32].iter().map(|&id| value_of[id as usize]).collect();
                (paths::role(graph, steps, &values, lexicon), paths::habits(steps.len(), &values, lexicon))
            })
            .unzip();
        let abbreviates_names = by_path.iter().zip(&roles).any(|(literals, role)| {
            let sample = literals.iter().step_by(literals.len() / NAME_SAMPLE + 1);
            let abbreviated =
                sample.clone().filter(|&&id| short_name(graph.text(id)).is_some_and(|name| name.abbreviated));
            *role <= Role::Text && abbreviated.count() * 5 > sample.count()
        });

        let opaque = opaque_namespaces(outline);
        let iri_names = intern_all(outline.nodes.len(), lexicon, |node| {
            let named = outline.statements[node]
                .iter()
                .any(|&(path, object)| roles[path as usize] == Role::Name && is_filled(object));
            let (namespace, local) = iri::split(outline.iri(node));
            if named || opaque.contains(namespace) || looks_generated(local) {
                return None;
            }
            Some((normalise_name(&readable(local)), Form::Text)).filter(|(key, _)| !key.is_empty())
        });
        Self { value_of, roles, habits, iri_names, abbreviates_names }
    }
}

pub(super) fn iri_key(iri: &str) -> String {
    value::identifier(iri).unwrap_or_else(|| iri.to_owned())
}

/// Parses `0..count` in parallel and interns the results in order.
pub(super) fn intern_all(
    count: usize,
    lexicon: &mut LexiconBuilder,
    parse: impl Fn(u32) -> Option<(String, Form)> + Sync,
) -> Vec<u32> {
    let mut values = Vec::with_capacity(count);
    for start in (0..count).step_by(BLOCK) {
        let parsed: Vec<_> = (start..count.min(start + BLOCK)).into_par_iter().map(|id| parse(id as u32)).collect();
        values.extend(parsed.into_iter().map(|value| value.map_or(NO_VALUE, |(key, form)| lexicon.intern(&key, form))));
    }
    values
}

/// Namespaces in which nearly every local name has a digit: those are codes, not words.
fn opaque_namespaces(outline: &Outline) -> FxHashSet<&str> {
    let mut counts: FxHashMap<&str, [usize; 2]> = FxHashMap::default();
    for node in 0..outline.nodes.len() as u32 {
        let (namespace, local) = iri::split(outline.iri(node));
        let has_digit = super::text::unescape(local).contains(|character: char| character.is_ascii_digit());
        counts.entry(namespace).or_default()[usize::from(has_digit)] += 1;
    }
    counts.into_iter().filter(|(_, [plain, numbered])| *numbered > plain * 4).map(|(namespace, _)| namespace).collect()
}

/// A hash or a UUID.
fn looks_generated(local: &str) -> bool {
    local.len() >= 8 && local.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}
