//! Measures the nodes at the far end of one tie: what they say, how many an owner has, and whether they have names.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::nodes::{NO_TERM, Nodes, Purpose, Tie};
use super::ties::Group;
use crate::records::hints::{Hint, hint};
use crate::records::property_names::mentions_names;
use crate::records::route::{in_words, leads_to_name};
use crate::store::TermId;
use crate::store::iri::local_name;
use crate::value::text::{normalise, readable};
use crate::value::{self, Conventions, Form};

/// Of one node, this many triples are read.
const MAX_TRIPLES: usize = 64;
/// This many values of a property are parsed, to tell text from dates and numbers.
const PARSED: usize = 40;
/// What fewer nodes than this all have, they may have by chance.
const MIN_CONSTANT: usize = 3;
/// That this many nodes with no class have one shape is no chance, however large their graph is.
const MIN_UNTYPED: usize = 20;
/// A real kind is widespread: on average, at least this share of the owners have a part of it.
const MIN_KIND_SPREAD: f32 = 0.25;
/// With kinds, an owner's parts fall into at least this many groups on average.
const MIN_KINDS_PER_OWNER: f32 = 1.2;

/// One thing that a node says, itself or through a node that only carries the value.
#[derive(Clone, Copy)]
struct Said {
    /// The property, or the kind of the node that carries the value.
    field: TermId,
    purpose: Purpose,
    value: TermId,
    /// Whether the node points to another that the graph describes, and not to a literal or an outside IRI.
    is_edge: bool,
}

/// The ties that are known to lead to nodes with one value, each with the property that gives their kind.
pub(super) type ValueTies = FxHashMap<Tie, Option<TermId>>;

/// The figures of one group. A share is that of its sampled parts.
#[derive(Debug, Default)]
pub(super) struct Survey {
    pub parts: usize,
    /// The property that says which kind each part is.
    pub kind: Option<TermId>,
    /// How many parts of one kind an owner has, on average.
    pub fan_out: f32,
    /// How many triples point to a part, on average.
    pub fan_in: f32,
    /// How many properties a part fills on average, beside its kind, its owner and what all parts have.
    pub fields: f32,
    /// Whether nearly every part says just one thing.
    pub has_one_value: bool,
    /// Whether the parts hold nothing but a date, a time-span, a point or one number.
    pub is_date_or_number: bool,
    /// Whether some of the parts lead on to other nodes, and whether nearly all do.
    pub has_edges: bool,
    pub have_all_edges: bool,
    /// Whether the edge, the class or a property says that these are names, identifiers or values.
    pub is_confirmed: bool,
    pub naming: Names,
    pub owners: Names,
    /// Whether a word of the edge or of the class is one for names. That is weaker than being confirmed.
    pub sounds_like_name: bool,
    pub are_owners_typed: bool,
    /// Whether the graph says anything about the owners, and does not only point to them.
    pub are_owners_described: bool,
    /// Whether the group is so small a share of its graph that its shape may be chance.
    pub is_rare: bool,
    /// Whether the parts' labels are made from their neighbours' names, as "Birth of Ada Lovelace" is.
    pub has_derived_labels: bool,
    /// Whether parts and owners are nodes of one sort, such as two spouses.
    pub are_peers: bool,
}

/// Whether some nodes have names of their own.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Names {
    /// By a property that is known to hold names, with values that vary.
    pub are_stated: bool,
    /// The same, and hardly any two nodes have one name.
    pub are_distinct: bool,
    /// By any property with texts that few nodes share.
    pub are_likely: bool,
    /// By readable IRIs.
    pub are_in_iris: bool,
}

pub(super) struct Surveyor<'a> {
    nodes: &'a Nodes<'a>,
    values: &'a ValueTies,
    has_inverse_values: bool,
}

fn distinct(ids: impl Iterator<Item = TermId>) -> Vec<TermId> {
    let mut ids = Vec::from_iter(ids);
    ids.sort_unstable();
    ids.dedup();
    ids
}

/// Whether at least nine in ten of `all` are counted.
fn nearly_all(count: usize, all: usize) -> bool {
    count * 10 >= all * 9
}

impl<'a> Surveyor<'a> {
    pub fn new(nodes: &'a Nodes<'a>, values: &'a ValueTies) -> Self {
        let has_inverse_values = values.keys().any(|tie| tie.is_inverse);
        Self { nodes, values, has_inverse_values }
    }

    pub fn survey(&self, group: &Group) -> Survey {
        let (graph, tie) = (self.nodes.graph, group.tie);
        let mut memo = FxHashMap::default();
        let mut edges = group.sample.clone();
        edges.sort_unstable_by_key(|&[owner, part]| (part, owner));
        edges.dedup_by_key(|edge| edge[1]);
        let mut records: Vec<Vec<Said>> =
            edges.iter().map(|&[owner, part]| self.said(part, owner, &mut memo)).collect();
        let is_confirmed = self.is_naming(tie)
            || self.nodes.purpose(tie.property) == Purpose::Identifier
            || records.iter().filter(|said| said.iter().any(|said| said.purpose == Purpose::Value)).count() * 2
                > records.len();
        let kind = self.kind(&group.sample, &records, is_confirmed);
        let constants = constants(&records);
        for said in &mut records {
            let is_telling = |said: &Said| !constants.contains(&(said.field, said.value));
            said.retain(|said| Some(said.field) != kind);
            if said.iter().any(is_telling) {
                said.retain(is_telling);
            }
        }

        let owner_ids = distinct(group.sample.iter().map(|edge| edge[0]));
        let owners: Vec<Vec<Said>> = owner_ids.iter().map(|&owner| self.said(owner, NO_TERM, &mut memo)).collect();
        let slots: FxHashSet<_> = group.sample.iter().map(|&[owner, part]| (owner, self.kind_of(part, kind))).collect();
        let count = |test: &dyn Fn(&[Said]) -> bool| records.iter().filter(|said| test(said)).count();
        let with_edges = count(&|said| said.iter().any(|said| said.is_edge));
        let field_count = |said: &Vec<Said>| distinct(said.iter().map(|said| said.field)).len();
        let naming = self.names(&records, &Vec::from_iter(edges.iter().map(|edge| edge[1])));
        let (population, least) = if tie.class == NO_TERM {
            (group.edges, MIN_UNTYPED)
        } else {
            (self.nodes.class_size(tie.class), MIN_CONSTANT)
        };
        Survey {
            parts: records.len(),
            kind,
            fan_out: (group.sample.len() + self.unseen_parts(tie, &owner_ids)) as f32 / slots.len() as f32,
            fan_in: edges.iter().map(|edge| f32::from(self.nodes.incoming[edge[1] as usize])).sum::<f32>()
                / edges.len() as f32,
            fields: records.iter().map(field_count).sum::<usize>() as f32 / records.len() as f32,
            has_one_value: nearly_all(count(&|said| self.is_one_value(said)), records.len()),
            is_date_or_number: self.are_dates_or_numbers(&records),
            has_edges: with_edges * 10 > records.len(),
            have_all_edges: nearly_all(with_edges, records.len()),
            is_confirmed,
            naming,
            owners: self.names(&owners, &owner_ids),
            sounds_like_name: self.sounds_like_name(tie),
            are_owners_typed: owner_ids
                .iter()
                .filter(|&&id| graph.objects(id, self.nodes.is_a).next().is_some())
                .count()
                * 2
                > owners.len(),
            are_owners_described: owner_ids.iter().filter(|&&id| !graph.about(id).is_empty()).count() * 2
                > owners.len(),
            is_rare: population < least && population * 200 < graph.len(),
            has_derived_labels: naming.are_stated && self.are_labels_derived(&edges, &records, &mut memo),
            are_peers: self.are_peers(&edges) * 2 > edges.len(),
        }
    }

    /// In a sample of a graph, how many more edges of this property the `owners` have, to nodes that it cuts short.
    fn unseen_parts(&self, tie: Tie, owners: &[TermId]) -> usize {
        let (nodes, graph) = (self.nodes, self.nodes.graph);
        let unseen = |&owner: &TermId| {
            let (triples, end) = if tie.is_inverse { (graph.with_object(owner), 0) } else { (graph.about(owner), 2) };
            let ends = triples.iter().filter(|triple| triple[1] == tie.property).map(|triple| triple[end]);
            ends.filter(|&part| !graph.is_literal(part) && !nodes.is_complete(part)).count()
        };
        if nodes.complete.is_some() { owners.iter().map(unseen).sum() } else { 0 }
    }

    /// Whether the property or the class of a tie says that it leads to a name.
    fn is_naming(&self, tie: Tie) -> bool {
        let class = (tie.class != NO_TERM).then(|| self.nodes.graph.text(tie.class));
        leads_to_name(self.nodes.graph.text(tie.property), tie.is_inverse, class)
    }

    fn sounds_like_name(&self, tie: Tie) -> bool {
        [tie.property, tie.class].iter().any(|&term| term != NO_TERM && mentions_names(self.nodes.graph.text(term)))
    }

    fn kind_of(&self, part: TermId, kind: Option<TermId>) -> Option<TermId> {
        self.nodes.graph.objects(part, kind).next()
    }

    /// What a node says, without its class, its provenance and its edges to its `owner`.
    /// `purposes` remembers what each kind is for.
    fn said(&self, node: TermId, owner: TermId, purposes: &mut FxHashMap<(Tie, TermId), Purpose>) -> Vec<Said> {
        let (nodes, graph) = (self.nodes, self.nodes.graph);
        let is_content = |triple: &&[TermId; 3]| {
            !matches!(nodes.purpose(triple[1]), Purpose::Schema | Purpose::Provenance) && triple[2] != owner
        };
        let mut carried_by = |tie: Tie, carrier: TermId| {
            let kind_property = *self.values.get(&tie).filter(|_| !graph.is_literal(carrier))?;
            let field = self.kind_of(carrier, kind_property).unwrap_or(tie.property);
            let purpose = *purposes.entry((tie, field)).or_insert_with(|| {
                if self.is_naming(tie) || self.sounds_like_name(tie) {
                    Purpose::Name
                } else {
                    Purpose::of(&in_words(graph, graph.text(field)))
                }
            });
            let is_value =
                |triple: &&[TermId; 3]| is_content(triple) && Some(triple[1]) != kind_property && triple[2] != node;
            let value = graph.about(carrier).iter().filter(is_value).map(|triple| triple[2]).min().unwrap_or(carrier);
            Some(Said { field, purpose, value, is_edge: true })
        };
        let mut all = Vec::new();
        for &[_, property, object] in graph.about(node).iter().take(MAX_TRIPLES).filter(is_content) {
            let is_edge = !graph.about(object).is_empty();
            let own = Said { field: property, purpose: nodes.purpose(property), value: object, is_edge };
            all.push(carried_by(nodes.tie(property, false, object), object).unwrap_or(own));
        }
        if self.has_inverse_values {
            let pointing = graph.with_object(node).iter().filter(|triple| triple[0] != owner).take(MAX_TRIPLES);
            all.extend(
                pointing.filter_map(|&[subject, property, _]| carried_by(nodes.tie(property, true, subject), subject)),
            );
        }
        all
    }

    /// The property whose value says which kind each part is, such as `classified_as` or a role's name.
    fn kind(&self, sample: &[[TermId; 2]], records: &[Vec<Said>], is_confirmed: bool) -> Option<TermId> {
        let graph = self.nodes.graph;
        let mut users: BTreeMap<TermId, usize> = BTreeMap::new();
        // A part's only value is its content, and not its kind.
        for said in records.iter().filter(|said| said.iter().any(|other| other.field != said[0].field)) {
            distinct(said.iter().map(|said| said.field))
                .into_iter()
                .for_each(|field| *users.entry(field).or_default() += 1);
        }
        let owners = distinct(sample.iter().map(|edge| edge[0])).len() as f32;
        let rank = |(&property, &users): (&TermId, &usize)| {
            let purpose = self.nodes.purpose(property);
            let kinds = sample.iter().filter_map(|&[owner, part]| Some((self.kind_of(part, Some(property))?, owner)));
            let slots = Vec::from_iter(BTreeSet::from_iter(kinds));
            let doc_freq = Vec::from_iter(slots.chunk_by(|a, b| a.0 == b.0).map(|owners| owners.len() as f32));
            let spread = doc_freq.iter().map(|doc_freq| doc_freq * doc_freq).sum::<f32>() / slots.len() as f32 / owners;
            let is_repeated = doc_freq.len() * 2 <= users;
            let is_stated = hint(graph.text(property)) == Some(Hint::Kind);
            // Beside a value, a name that many parts share is the name of the property, as in a PropertyValue.
            let is_name_of_field = purpose == Purpose::Name && is_confirmed;
            let are_properties = slots
                .iter()
                .take(1)
                .any(|slot| !graph.is_literal(slot.0) && Purpose::of(graph.text(slot.0)) == Purpose::Name);
            let is_suggested = is_repeated && (purpose == Purpose::Kind || is_name_of_field || are_properties);
            let tells_siblings_apart = is_repeated
                && purpose != Purpose::Value
                && nearly_all(users, records.len())
                && slots.len() as f32 >= MIN_KINDS_PER_OWNER * owners;
            let is_kind = is_stated || (spread >= MIN_KIND_SPREAD && (is_suggested || tells_siblings_apart));
            let has_only_names = slots.iter().all(|slot| !graph.is_blank(slot.0));
            (is_kind && has_only_names && !slots.is_empty()).then_some((
                !is_stated,
                !is_suggested,
                doc_freq.len(),
                property,
            ))
        };
        let kind = users.iter().filter_map(rank).min()?.3;
        // Dates and numbers are values, however few there are. So is a type that varies between owners with one part each.
        let values = distinct(sample.iter().filter_map(|edge| self.kind_of(edge[1], Some(kind))));
        let is_content = values.len() > 1 && sample.len() as f32 == owners && !is_confirmed && !self.is_hinted(kind);
        let are_words =
            values.iter().take(PARSED).all(|&value| self.form(value).is_none_or(|form| form.date().is_none()));
        (are_words && !is_content).then_some(kind)
    }

    fn is_hinted(&self, property: TermId) -> bool {
        hint(self.nodes.graph.text(property)).is_some()
    }

    /// `None` for what is no literal, or says nothing.
    fn form(&self, value: TermId) -> Option<Form> {
        let graph = self.nodes.graph;
        graph
            .is_literal(value)
            .then(|| value::parse(graph.text(value), &Conventions::default()))?
            .map(|parsed| parsed.1)
    }

    /// A label that repeats the value, and the translations of a text, are no further values.
    fn is_one_value(&self, said: &[Said]) -> bool {
        let graph = self.nodes.graph;
        said.first().is_some_and(|first| {
            let is_same = |other: &Said| {
                (other.field == first.field && graph.is_literal(other.value))
                    || graph.text(other.value) == graph.text(first.value)
            };
            said.iter().all(is_same)
        })
    }

    /// The distinct values of each field, with the number of its uses. Sorted, so literals come first.
    fn by_field<'b>(said: impl Iterator<Item = &'b Said>) -> BTreeMap<TermId, (usize, BTreeSet<TermId>)> {
        let mut fields: BTreeMap<TermId, (usize, BTreeSet<TermId>)> = BTreeMap::new();
        for said in said {
            let (uses, values) = fields.entry(said.field).or_default();
            *uses += 1;
            values.insert(said.value);
        }
        fields
    }

    /// The share of some values that pass a test, judged by a few that are spread over all.
    fn share(values: &BTreeSet<TermId>, test: impl Fn(TermId) -> bool) -> f32 {
        let sample = values.iter().step_by(values.len() / PARSED + 1);
        sample.clone().filter(|&&value| test(value)).count() as f32 / sample.count().max(1) as f32
    }

    fn are_dates_or_numbers(&self, records: &[Vec<Said>]) -> bool {
        let fields = Self::by_field(records.iter().flatten().filter(|said| said.purpose != Purpose::Coordinate));
        let is_plain = |value: TermId| match self.form(value) {
            Some(Form::Number(_)) if fields.len() == 1 => true,
            Some(form) => form.span().is_some() || matches!(form, Form::Point(_)),
            None => false,
        };
        // One date that all the nodes have is the day on which they were recorded.
        let varies = fields.is_empty() || fields.values().any(|(_, values)| values.len() > 1);
        varies
            && records.iter().all(|said| !said.is_empty())
            && fields.len() <= 3
            && fields.values().all(|(_, values)| Self::share(values, is_plain) >= 0.8)
    }

    /// `ids` are the nodes whose `records` these are.
    fn names(&self, records: &[Vec<Said>], ids: &[TermId]) -> Names {
        let graph = self.nodes.graph;
        let is_text = |value: TermId| !graph.is_literal(value) || self.form(value).is_some_and(Form::is_text);
        let first_name =
            |said: &Vec<Said>| said.iter().find(|said| said.purpose == Purpose::Name).map(|said| said.value);
        let stated = Vec::from_iter(records.iter().filter_map(first_name));
        let different = BTreeSet::from_iter(stated.iter().copied());
        // A label that a few texts fill, such as "Production", says what kind of node this is.
        let are_stated = stated.len() * 4 >= records.len()
            && different.len() * 5 > stated.len()
            && Self::share(&different, is_text) > 0.5;
        let literals = records.iter().flatten().filter(|said| graph.is_literal(said.value));
        let are_likely = Self::by_field(literals).values().any(|(uses, values)| {
            uses * 2 > records.len() && values.len() * 4 >= uses * 3 && Self::share(values, is_text) > 0.5
        });
        Names {
            are_stated,
            are_distinct: are_stated && nearly_all(different.len(), stated.len()),
            are_likely,
            are_in_iris: self.are_iris_names(ids),
        }
    }

    /// Whether most IRIs end in words of their own. Those with a word in common, as in `adasBirth`, follow a formula.
    fn are_iris_names(&self, ids: &[TermId]) -> bool {
        let graph = self.nodes.graph;
        let locals = ids.iter().filter(|&&id| !graph.is_blank(id)).map(|&id| local_name(graph.text(id)));
        let readable_ones =
            FxHashSet::from_iter(locals.filter(|local| !local.contains(|letter: char| letter.is_ascii_digit())));
        if readable_ones.len() * 2 <= ids.len().max(2) {
            return false;
        }
        let mut counts: FxHashMap<String, usize> = FxHashMap::default();
        for local in &readable_ones {
            normalise(&readable(local)).split(' ').for_each(|word| *counts.entry(word.to_owned()).or_default() += 1);
        }
        !counts.values().any(|&count| nearly_all(count, readable_ones.len()))
    }

    /// Whether nearly every label holds its owner's name, and what it adds to its neighbours' names is a formula.
    fn are_labels_derived(
        &self,
        edges: &[[TermId; 2]],
        records: &[Vec<Said>],
        memo: &mut FxHashMap<(Tie, TermId), Purpose>,
    ) -> bool {
        let graph = self.nodes.graph;
        let words = |said: &[Said]| -> Vec<BTreeSet<String>> {
            let names = said.iter().filter(|said| said.purpose == Purpose::Name && graph.is_literal(said.value));
            let words = |text: &str| normalise(&readable(text)).split(' ').map(str::to_owned).collect();
            names.take(4).map(|name| words(graph.text(name.value))).collect()
        };
        let (mut labelled, mut derived, mut formulas) = (0, 0, FxHashSet::default());
        for (&[owner, part], said) in edges.iter().zip(records) {
            let Some(mut label) = words(said).into_iter().next() else { continue };
            labelled += 1;
            let of_owner = words(&self.said(owner, part, memo));
            if of_owner.iter().any(|name| name.is_subset(&label)) {
                let neighbours = said.iter().filter(|said| !graph.is_literal(said.value)).take(4);
                let known = Vec::from_iter(neighbours.flat_map(|said| words(&self.said(said.value, part, memo))));
                label.retain(|word| !known.iter().chain(&of_owner).any(|name| name.contains(word)));
                formulas.insert(label);
                derived += 1;
            }
        }
        derived * 4 >= labelled * 3 && formulas.len() <= (derived / 5).max(1)
    }

    /// How many of the edges join two nodes of one class that fill one property with literals.
    fn are_peers(&self, edges: &[[TermId; 2]]) -> usize {
        let graph = self.nodes.graph;
        let is_peer = |&&[owner, part]: &&[TermId; 2]| {
            let is_filled =
                |property: TermId| graph.objects(owner, Some(property)).any(|value| graph.is_literal(value));
            let mut own = graph.about(part).iter().take(MAX_TRIPLES).filter(|triple| graph.is_literal(triple[2]));
            let class = self.nodes.class(part);
            class == self.nodes.class(owner)
                && (class != NO_TERM || (own.clone().count() > 1 && own.all(|triple| is_filled(triple[1]))))
        };
        edges.iter().filter(is_peer).count()
    }
}

/// The fields and values that every one of the records has.
fn constants(records: &[Vec<Said>]) -> FxHashSet<(TermId, TermId)> {
    let Some(first) = records.first().filter(|_| records.len() >= MIN_CONSTANT) else { return FxHashSet::default() };
    let has =
        |said: &Vec<Said>, own: &Said| said.iter().any(|other| (other.field, other.value) == (own.field, own.value));
    first.iter().filter(|own| records.iter().all(|said| has(said, own))).map(|own| (own.field, own.value)).collect()
}
