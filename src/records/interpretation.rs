//! The values of one graph, read before the other graph is consulted.

use oxrdf::TermRef;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::composite::Composite;
use super::layout::{CompositeLayout, Layout, PathLayout};
use super::lexicon::LexiconBuilder;
use super::number_pairs::Numbers;
use super::outline::Outline;
use super::paths::{self, Profile, Role, View};
use super::placeholders::Placeholders;
use super::property_names::Naming;
use super::{LEFT, RIGHT, SIDES};
use crate::store::{Graph, Rows, TermId, iri};
use crate::value::text::{self, readable, short_name};
use crate::value::{self, Conventions, Form, heading};

pub(super) const NO_VALUE: u32 = u32::MAX;
/// Literals are parsed in parallel this many at a time.
const BLOCK: usize = 1 << 16;
/// How many values of a path are looked at to tell whether it abbreviates names or has headings.
const SAMPLE: usize = 500;
/// A path holds headings if this share of its literals ends with dates.
const MIN_HEADINGS: f32 = 0.05;
/// The same for lists of three or more items.
const MIN_LISTS: f32 = 0.1;

/// How one path writes its values.
#[derive(Default)]
struct Writing {
    conventions: Conventions,
    /// The values of the literals that it means otherwise than the graph at large does.
    reread: FxHashMap<TermId, u32>,
    /// The values that stand for none, with their whole keys.
    placeholders: Vec<(u32, String)>,
}

#[derive(Default)]
pub(super) struct Interpretation {
    /// What all the graph's literals show together.
    conventions: Conventions,
    /// For each path, how it writes its values.
    columns: Vec<Writing>,
    /// For each literal and class of the graph, its value.
    pub value_of: Vec<u32>,
    /// For each path of the outline, the role of its literals.
    pub roles: Vec<Role>,
    pub profiles: Vec<Profile>,
    pub composites: Vec<Composite>,
    /// For each path, whether its literals are often lists.
    pub has_lists: Vec<bool>,
    /// For each path, whether its literals are headings with dates.
    has_headings: Vec<bool>,
    /// For each such heading, the values of its text, its first year and its last year.
    headings: FxHashMap<TermId, [u32; 3]>,
    /// For each node that has no name but a readable IRI, that name.
    pub iri_names: Vec<u32>,
    /// Whether some path gives people's names with initials only.
    pub abbreviates_names: bool,
}

impl Interpretation {
    /// An excerpt is read by the `layout` of its whole graph.
    pub fn of(outline: &Outline, layout: Option<&Layout>, lexicon: &mut LexiconBuilder) -> Self {
        let graph = &outline.graph;
        let literals = graph.iris().start;
        let own_conventions = || Conventions::of_all((0..literals).map(|id| graph.text(id)));
        let conventions = layout.map_or_else(own_conventions, |layout| layout.conventions.clone());
        let mut value_of = intern_all(literals as usize, lexicon, |id| read(graph, id, &conventions));
        value_of.resize(graph.iris().end as usize, NO_VALUE);
        let is_constant = |path: u32| {
            layout.map_or(outline.routes[path as usize].is_constant, |layout| {
                layout.path(&outline.routes[path as usize].steps).is_some_and(|known| known.role == Role::Constant)
            })
        };
        let is_constant = Vec::from_iter((0..outline.routes.len() as u32).map(is_constant));
        let constants = outline.statements.items().iter().filter(|statement| is_constant[statement.0 as usize]);
        let constants = FxHashSet::from_iter(constants.map(|statement| statement.1));
        let is_value =
            |id: &TermId| (outline.node(*id).is_none() && !outline.is_part[*id as usize]) || constants.contains(id);
        for id in graph.iris().filter(is_value) {
            value_of[id as usize] = lexicon.intern(&iri_key(graph.text(id)), Form::Identifier);
        }

        let filled = outline.statements.items().iter().copied();
        let by_path = Rows::group(
            outline.routes.len(),
            filled.filter(|&(_, object)| graph.is_literal(object) && value_of[object as usize] != NO_VALUE),
        );
        let mut interpretation = Self { value_of, conventions, ..Self::default() };
        match layout {
            Some(layout) => interpretation.follow(layout, outline, &by_path, lexicon),
            None => interpretation.infer(outline, &by_path, lexicon),
        }
        interpretation.iri_names = interpretation.names_in_iris(outline, lexicon);
        interpretation
    }

    /// Tells what each path is good for from its literals.
    fn infer(&mut self, outline: &Outline, by_path: &Rows<TermId>, lexicon: &mut LexiconBuilder) {
        let graph = &outline.graph;
        let sample = |path: usize| {
            let literals = &by_path[path as u32];
            literals.iter().step_by(literals.len() / SAMPLE + 1).map(|&id| graph.text(id))
        };
        let share = |path: usize, test: &dyn Fn(&str) -> bool| {
            sample(path).filter(|text| test(text)).count() as f32 / sample(path).len().max(1) as f32
        };
        let paths = 0..outline.routes.len();
        for path in paths.clone() {
            self.has_lists.push(share(path, &|text| text::items(text).count() > 2) >= MIN_LISTS);
            let headings = |is_bare: bool| {
                share(path, &|text| heading::split(text).is_some_and(|parts| parts.0.is_empty() == is_bare))
            };
            // A few ranges among dates are vague dates. A column of ranges has two dates in each.
            self.has_headings.push(headings(false) >= MIN_HEADINGS || headings(true) > 0.5);
        }
        let conventions = |path: usize| self.conventions.of_column(&Vec::from_iter(sample(path)));
        let conventions = paths.clone().into_par_iter().map(conventions).collect();
        self.reread(conventions, outline, by_path, lexicon);
        let placeholders = Placeholders::new(lexicon);
        let found: Vec<_>;
        (found, (self.roles, self.profiles)) = (outline.routes.par_iter().enumerate())
            .map(|(path, route)| {
                let values = by_path[path as u32].iter().map(|&id| self.value(path as u32, id));
                let mut values: Vec<u32> = values.filter(|&value| value != NO_VALUE).collect();
                let placeholders = placeholders.of_column(&values, route);
                values.retain(|value| !placeholders.contains(value));
                let has_spaces = share(path, &|text| text.trim().contains(' ')) > 0.5;
                let role = paths::role(route, &values, has_spaces, lexicon);
                (placeholders, (role, paths::profile(route, &values, lexicon)))
            })
            .unzip();
        for (column, values) in self.columns.iter_mut().zip(found) {
            column.placeholders.extend(values.into_iter().map(|value| (value, lexicon.whole_key(value).to_owned())));
        }
        self.composites = Composite::find(outline, |path| {
            (!by_path[path].is_empty()).then(|| self.roles[path as usize] <= Role::Text)
        });
        for path in self.composites.iter().flat_map(Composite::parts) {
            self.roles[path as usize] = Role::Piece;
        }
        let interval = self.numbers(outline, lexicon).interval();
        self.composites.extend(interval.map(|paths| Composite {
            view: View::Interval,
            role: Role::Key,
            paths: paths.into(),
        }));
        self.demote_titles(outline);
        self.promote_names(outline);
        let is_abbreviated = |text: &str| short_name(text).is_some_and(|name| name.abbreviated);
        self.abbreviates_names =
            paths.into_iter().any(|path| self.roles[path] <= Role::Text && share(path, &is_abbreviated) > 0.2);
    }

    fn follow(&mut self, layout: &Layout, outline: &Outline, by_path: &Rows<TermId>, lexicon: &mut LexiconBuilder) {
        for route in &outline.routes {
            let known = layout.path(&route.steps);
            self.roles.push(known.map_or(Role::Text, |path| path.role));
            self.profiles.push(known.map(|path| path.profile).unwrap_or_default());
            self.has_lists.push(known.is_some_and(|path| path.has_lists));
            self.has_headings.push(known.is_some_and(|path| path.has_headings));
        }
        let known = Vec::from_iter(outline.routes.iter().map(|route| layout.path(&route.steps)));
        let conventions = known.iter().map(|path| path.map_or(&self.conventions, |path| &path.conventions).clone());
        self.reread(conventions.collect(), outline, by_path, lexicon);
        for (column, known) in self.columns.iter_mut().zip(known) {
            let keys = known.iter().flat_map(|path| &path.placeholders);
            column.placeholders.extend(keys.filter_map(|key| Some((lexicon.get(key)?, key.clone()))));
        }
        self.composites = layout.composites.iter().filter_map(|known| Composite::within(outline, known)).collect();
        self.abbreviates_names = layout.abbreviates_names;
    }

    /// The part of a [`Layout`] that [`Interpretation::follow`] reads.
    pub fn layout(&self, outline: &Outline) -> Layout {
        let steps = |path: usize| outline.routes[path].steps.clone();
        let path = |path: usize| PathLayout {
            steps: steps(path),
            role: self.roles[path],
            profile: self.profiles[path],
            has_lists: self.has_lists[path],
            has_headings: self.has_headings[path],
            conventions: self.columns[path].conventions.clone(),
            placeholders: self.columns[path].placeholders.iter().map(|(_, key)| key.clone()).collect(),
        };
        let composite = |composite: &Composite| CompositeLayout {
            view: composite.view,
            role: composite.role,
            parts: composite.parts().map(|path| steps(path as usize)).collect(),
        };
        Layout {
            conventions: self.conventions.clone(),
            abbreviates_names: self.abbreviates_names,
            paths: (0..outline.routes.len()).map(path).collect(),
            composites: self.composites.iter().map(composite).collect(),
            ..Layout::default()
        }
    }

    /// Reads each path by its own `conventions`, and splits its headings.
    fn reread(
        &mut self,
        conventions: Vec<Conventions>,
        outline: &Outline,
        by_path: &Rows<TermId>,
        lexicon: &mut LexiconBuilder,
    ) {
        for (conventions, literals) in conventions.into_iter().zip(by_path.iter()) {
            let literals = if conventions == self.conventions { &[] } else { literals };
            let values =
                intern_all(literals.len(), lexicon, |at| read(&outline.graph, literals[at as usize], &conventions));
            let reread =
                literals.iter().copied().zip(values).filter(|&(id, value)| self.value_of[id as usize] != value);
            self.columns.push(Writing { conventions, reread: reread.collect(), placeholders: Vec::new() });
        }
        for (_, id) in by_path.entries().filter(|&(path, _)| self.has_headings[path as usize]) {
            if let Some(values) = split_heading(outline.graph.text(id), lexicon) {
                self.headings.insert(id, values);
            }
        }
    }

    /// The value of an object on a path. That of a heading is its text without the dates.
    pub fn value(&self, path: u32, object: TermId) -> u32 {
        let column = &self.columns[path as usize];
        let whole = || column.reread.get(&object).copied().unwrap_or(self.value_of[object as usize]);
        let value = self.heading(path, object).map_or_else(whole, |[text, ..]| text);
        if column.placeholders.iter().any(|placeholder| placeholder.0 == value) { NO_VALUE } else { value }
    }

    fn numbers(&self, outline: &Outline, lexicon: &LexiconBuilder) -> Numbers {
        let value = |path, object| Some(self.value(path, object)).filter(|&value| value != NO_VALUE);
        Numbers::sample(outline, |path, object| Some(lexicon.form(value(path, object)?)))
    }

    /// Where a graph that `may_change` has no points, takes two columns for one if they lie where the other's points do.
    pub fn find_unnamed_points(
        both: &mut [Self; 2],
        outlines: &[Outline; 2],
        may_change: [bool; 2],
        lexicon: &LexiconBuilder,
    ) {
        let numbers = SIDES.map(|side| both[side].numbers(&outlines[side], lexicon));
        let points = SIDES.map(|side| {
            let named = both[side].composites.iter().filter(|composite| composite.view == View::Point);
            numbers[side].points(&Vec::from_iter(named.map(|composite| [composite.paths[0], composite.paths[1]])))
        });
        let is_open = SIDES.map(|side| may_change[side] && points[side].is_empty());
        let found = if is_open == [true, true] {
            let with_right =
                |left| Some([left, numbers[RIGHT].points_among(&numbers[LEFT].points(&[left]))?].map(Some));
            numbers[LEFT].possible_points().into_iter().find_map(with_right).unwrap_or_default()
        } else {
            SIDES.map(|side| is_open[side].then(|| numbers[side].points_among(&points[1 - side])).flatten())
        };
        for (own, paths) in both.iter_mut().zip(found).filter_map(|(own, paths)| Some((own, paths?))) {
            paths.iter().for_each(|&path| own.roles[path as usize] = Role::Piece);
            own.composites.push(Composite { view: View::Point, role: Role::Key, paths: paths.into() });
        }
    }

    pub fn heading(&self, path: u32, object: TermId) -> Option<[u32; 3]> {
        self.has_headings[path as usize].then(|| self.headings.get(&object).copied()).flatten()
    }

    /// For each path, whether it holds an entity's name or a part of it.
    fn naming_paths(&self) -> Vec<bool> {
        let mut is_naming: Vec<bool> = self.roles.iter().map(|&role| role == Role::Name).collect();
        for composite in self.composites.iter().filter(|composite| composite.role == Role::Name) {
            composite.parts().for_each(|path| is_naming[path as usize] = true);
        }
        is_naming
    }

    /// The "title" of entities that have a name as well is their job or their form of address.
    fn demote_titles(&mut self, outline: &Outline) {
        let is_title: Vec<bool> =
            outline.routes.iter().map(|route| paths::guessed_naming(route) == Some(Naming::Title)).collect();
        let is_naming = self.naming_paths();
        let mut uses = vec![[0_usize; 2]; is_title.len()];
        for statements in outline.statements.iter() {
            let paths = statements.iter().map(|statement| statement.0 as usize);
            let is_named = paths.clone().any(|path| is_naming[path] && !is_title[path]);
            paths.filter(|&path| is_title[path]).for_each(|path| uses[path][usize::from(is_named)] += 1);
        }
        for (role, [unnamed, named]) in self.roles.iter_mut().zip(uses) {
            if *role == Role::Name && named > unnamed {
                *role = Role::Text;
            }
        }
    }

    /// Where things have no plain name, the best of the texts on their name nodes is their name, whatever its kind.
    fn promote_names(&mut self, outline: &Outline) {
        let is_open = |&path: &usize| {
            (Role::Alias..=Role::Text).contains(&self.roles[path]) && paths::may_be_name(&outline.routes[path])
        };
        let mut open = Vec::from_iter((0..self.roles.len()).filter(is_open));
        while !open.is_empty() {
            // For each path, how many things with a name use it, and how many without.
            let (is_naming, mut uses) = (self.naming_paths(), vec![[0_u32; 2]; self.roles.len()]);
            for statements in outline.statements.iter() {
                let is_named = statements.iter().any(|statement| is_naming[statement.0 as usize]);
                statements
                    .chunk_by(|a, b| a.0 == b.0)
                    .for_each(|same| uses[same[0].0 as usize][usize::from(!is_named)] += 1);
            }
            open.retain(|&path| uses[path][1] > uses[path][0]);
            let worth = |path: usize| uses[path][1] as f32 * self.profiles[path].naming;
            let Some(&best) = open.iter().rev().max_by(|&&a, &&b| worth(a).total_cmp(&worth(b))) else { return };
            open.retain(|&path| path != best);
            self.roles[best] = Role::Name;
        }
    }

    /// The nodes with a name that is written out, and is only a placeholder.
    pub fn anonymous(&self, outline: &Outline) -> FxHashSet<u32> {
        let (graph, is_naming) = (&outline.graph, self.naming_paths());
        let is_placeholder = |&(_, (path, object)): &(u32, (u32, TermId))| {
            is_naming[path as usize]
                && graph.is_literal(object)
                && self.value(path, object) == NO_VALUE
                && graph.text(object).contains(char::is_alphabetic)
        };
        outline.statements.entries().filter(is_placeholder).map(|entry| entry.0).collect()
    }

    /// The entity that a statement leads to. What every part of a kind points to is no neighbour.
    pub fn neighbour(&self, outline: &Outline, (path, object): (u32, TermId)) -> Option<u32> {
        outline.node(object).filter(|_| self.roles[path as usize] != Role::Constant)
    }

    /// Whether next to no entity points to another.
    pub fn is_flat(&self, outline: &Outline) -> bool {
        let neighbours = outline.statements.items().iter().filter_map(|&statement| self.neighbour(outline, statement));
        neighbours.filter(|&node| !outline.sorts[node as usize].is_schema()).count() * 20 < outline.nodes.len()
    }

    fn names_in_iris(&self, outline: &Outline, lexicon: &mut LexiconBuilder) -> Vec<u32> {
        let (opaque, is_naming) = (opaque_namespaces(outline), self.naming_paths());
        intern_all(outline.nodes.len(), lexicon, |node| {
            let is_named = outline.statements[node]
                .iter()
                .any(|&(path, object)| is_naming[path as usize] && outline.graph.is_literal(object));
            let (namespace, local) = iri::split(outline.iri(node));
            if is_named || opaque.contains(namespace) || looks_generated(local) {
                return None;
            }
            value::of_text(&readable(local))
        })
    }
}

fn read(graph: &Graph, id: TermId, conventions: &Conventions) -> Option<(String, Form)> {
    let TermRef::Literal(literal) = graph.term(id) else { return None };
    value::of_literal(literal, conventions)
}

fn split_heading(literal: &str, lexicon: &mut LexiconBuilder) -> Option<[u32; 3]> {
    let (text, years) = heading::split(literal)?;
    let [start, end] = years.map(|year| value::of_date([year?, 0, 0], ""));
    Some(
        [value::of_text(text), start, end]
            .map(|value| value.map_or(NO_VALUE, |(key, form)| lexicon.intern(&key, form))),
    )
}

pub(crate) fn iri_key(iri: &str) -> String {
    value::identifier::parse(iri).unwrap_or_else(|| iri.to_owned())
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
        let has_digit = crate::value::text::unescape(local).contains(|character: char| character.is_ascii_digit());
        counts.entry(namespace).or_default()[usize::from(has_digit)] += 1;
    }
    counts.into_iter().filter(|(_, [plain, numbered])| *numbered > plain * 4).map(|(namespace, _)| namespace).collect()
}

/// A hash or a UUID.
fn looks_generated(local: &str) -> bool {
    local.len() >= 8 && local.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}
