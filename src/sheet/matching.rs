//! Links the rows of one table with the target.

use rustc_hash::{FxHashMap, FxHashSet};

use super::answers::{Brought, RowAnswer};
use super::book::{Matched, SeedUse};
use super::queries::{Columns, Queries, RowQueries, find_column, values};
use super::{Sheet, SheetOptions};
use crate::explain::answer::Answer;
use crate::links::binding::Binder;
use crate::links::matched::{Basis, Decision, RUNNER_UP_IDS};
use crate::load::table::{Found, ID_COLUMNS, Row, Table, row_graph};
use crate::records::naming::named_twice;
use crate::records::property_names::is_name_part;
use crate::records::{SIDES, View};
use crate::store::minted;
use crate::value::text::{compose, normalise};
use crate::value::{self, Conventions, Reading};
use crate::{
    Dataset, EmbeddingModel, Error, Explanation, Finding, Graph, Link, LinkSet, Linking, Origin, Progress, Result,
    Settings,
};

/// Another column describes what is named if it agrees with the namesakes in the target in this share of its rows.
const MIN_AGREEMENT: f32 = 0.25;
const NAMESAKES: usize = 5;

/// The decision on each row, and which of the seeds that these came from found a row.
type Decisions = (Vec<Option<Decision>>, SeedUse);

pub(super) struct TableJob<'a> {
    pub sheet: &'a Sheet,
    pub found: &'a Found,
    pub target: &'a Dataset,
    pub settings: &'a Settings,
    pub options: &'a SheetOptions,
    pub progress: &'a dyn Progress,
}

fn queries(table: &Table, columns: &Columns) -> (Queries, Vec<RowQueries>) {
    let mut queries = Queries::default();
    let rows = table.rows.iter().map(|row| queries.add_row(columns, row)).collect();
    (queries, rows)
}

/// The column with the names, or those with their parts, or else the one with the most different texts.
fn naming_columns(table: &Table, columns: &Columns) -> Vec<usize> {
    let parts = (0..table.columns.len()).filter(|&at| is_name_part(&minted::column_name(&table.columns[at])));
    let named = columns.name.map_or_else(|| parts.collect(), |name| vec![name]);
    if named.is_empty() { table.naming_columns().into_iter().take(1).collect() } else { named }
}

impl TableJob<'_> {
    pub fn run(&self) -> Result<Matched> {
        let table = self.found.table.without_answers();
        let columns = self.columns(&table)?;
        let (decisions, seed_use) = self.decisions(&table, &columns)?;
        let decisions = self.bound(&table, decisions)?;
        let look_up = |table: &Table| {
            let (queries, rows) = queries(table, &columns);
            let (linking, answers) =
                self.link(&queries, Settings { seeds: seeds(&rows, &decisions), ..self.settings.clone() })?;
            Ok::<_, Error>((rows, linking, answers))
        };
        let (mut rows, mut linking, mut answers) = look_up(&table)?;
        let alike = columns.without_idle_differences(&table, &compared_properties(&linking)?);
        if let Some(alike) = alike.filter(|_| linking.settings.hints.keys.is_empty()) {
            (rows, linking, answers) = look_up(&alike)?;
        }

        let brought = Brought::find(&linking, &self.options.bring)?;
        let answer = |(queries, decision): (&RowQueries, &Option<Decision>)| match decision {
            Some(decision) if decision.is_final => RowAnswer::decided(&linking, decision),
            _ => RowAnswer::found(queries, &answers),
        };
        let answers = rows.iter().zip(&decisions).map(answer).collect();
        let header = |&at: &usize| table.columns[at].clone();
        let [name, details] =
            [columns.name.as_slice(), &columns.details].map(|columns| columns.iter().map(header).collect());
        let as_given = &self.found.table;
        let naming_columns =
            naming_columns(&table, &columns).into_iter().filter_map(|at| as_given.column(&[&table.columns[at]]));
        Ok(Matched { linking, answers, brought, name, details, naming_columns: naming_columns.collect(), seed_use })
    }

    fn link(&self, queries: &Queries, mut settings: Settings) -> Result<(Linking, FxHashMap<String, Answer>)> {
        // The queries have that column as their names already.
        settings.hints.names[0] = None;
        let source = Dataset::Graph(queries.graph());
        let linking = crate::pipeline::link_sheet(&source, self.target, &settings, self.progress)?;
        let iris = queries.iris();
        let answers = linking.answers(&iris, NAMESAKES.max(1 + RUNNER_UP_IDS.len()))?;
        Ok((linking, iris.into_iter().zip(answers).collect()))
    }

    fn columns(&self, table: &Table) -> Result<Columns> {
        let file = &self.found.name;
        let column = self.options.column.as_ref().or(self.settings.hints.names[0].as_ref());
        let columns = Columns::of(file, table, column.map(String::as_str))?;
        if !self.options.with.is_empty() {
            let details = self.options.with.iter().map(|header| find_column(file, table, header));
            return Ok(columns.with_details(details.collect::<Result<_>>()?));
        }
        if !columns.is_of_another || columns.details.is_empty() {
            return Ok(columns);
        }
        // An object's date is not its artist's. So the names are looked up alone, to see which columns fit what they find.
        let (queries, rows) = queries(table, &columns.with_details(Vec::new()));
        let settings =
            Settings { model: EmbeddingModel::None, target: self.settings.target.clone(), ..Settings::default() };
        let (linking, answers) = self.link(&queries, settings)?;
        let conventions = Conventions::of_all(table.rows.iter().flat_map(|row| &row.cells).map(String::as_str));
        let describes = |&column: &usize| {
            let (mut filled, mut agreeing) = (0.0, 0.0);
            for (row, queries) in table.rows.iter().zip(&rows) {
                let found = queries.whole.iter().chain(&queries.parts).flat_map(|iri| &answers[iri].candidates);
                let namesakes: Vec<&Explanation> =
                    found.filter(|found| found.names() == Some(Finding::Agrees)).collect();
                let cells = values(row.cell(Some(column)));
                filled += f32::from(!cells.is_empty() && !namesakes.is_empty());
                agreeing += f32::from(
                    namesakes
                        .iter()
                        .any(|found| cells.iter().any(|cell| has_value(&linking, found, cell, &conventions))),
                );
            }
            agreeing > 0.0 && agreeing >= MIN_AGREEMENT * filled
        };
        let hints = self.settings.with_saved_hints().hints;
        let is_required = |column: usize| {
            let mut named = self.settings.must_match.iter().map(|rule| &rule.0).chain(hints.fields());
            named.any(|name| find_column(file, table, name).ok() == Some(column))
        };
        Ok(columns
            .with_details(columns.details.iter().copied().filter(|at| is_required(*at) || describes(at)).collect()))
    }

    /// For each row, its own correction, or else a seed, or else the correction of a row that says the same.
    fn decisions(&self, table: &Table, columns: &Columns) -> Result<Decisions> {
        let own = self.found.table.decisions(&self.found.name)?;
        let (seeded, mut seed_use) = self.seeded(table);
        let mut inherited = vec![None; table.rows.len()];
        for found in self.options.earlier.iter().flat_map(|sheet| &sheet.book.tables).chain([self.found]) {
            let (newer, used) = self.inherited(found, table, columns)?;
            inherited.iter_mut().zip(newer).for_each(|(known, newer)| *known = newer.or(known.take()));
            seed_use.extend(used.into_iter().filter(|_| !std::ptr::eq(found, self.found)));
        }
        let rows = own.into_iter().zip(seeded).zip(inherited);
        Ok((rows.map(|((own, seeded), inherited)| own.or(seeded).or(inherited)).collect(), seed_use))
    }

    /// For each row, the decision on a row of `corrected` that says the same in the columns that both tables have.
    fn inherited(&self, corrected: &Found, table: &Table, columns: &Columns) -> Result<Decisions> {
        let is_own = std::ptr::eq(corrected, self.found);
        let (plain, decisions) = (corrected.table.without_answers(), corrected.table.decisions(&corrected.name)?);
        let place = |at: usize| plain.column(&[&table.columns[at]]);
        // The column of names may have been renamed since.
        let name = |at: usize| place(at).or_else(|| Columns::of(&corrected.name, &plain, None).ok()?.name);
        let is_id = |at: &&usize| ID_COLUMNS.contains(&table.columns[**at].as_str());
        let details = columns.details.iter().filter(|at| !is_id(at)).map(|&at| (at, place(at)));
        let shared = columns.name.map(|at| (at, name(at))).into_iter().chain(details);
        let (here, there): (Vec<usize>, Vec<usize>) = shared.filter_map(|(at, there)| Some((at, there?))).unzip();
        if !naming_columns(table, columns).iter().all(|at| here.contains(at)) && decisions.iter().any(Option::is_some) {
            let cause = format!(
                "{}: its corrections cannot apply, as it lacks the column of names that {} has",
                corrected.name, self.found.name
            );
            return Err(Error::Input(cause));
        }
        let content = |row: &Row, columns: &[usize]| {
            Vec::from_iter(columns.iter().map(|&at| compose(row.cell(Some(at))).to_lowercase()))
        };
        // Rows that say the same and were decided in two ways are namesakes, and settle nothing for a third.
        let mut by_content: FxHashMap<Vec<String>, Option<Decision>> = FxHashMap::default();
        let mut contents = Vec::new();
        for (row, decision) in plain.rows.iter().zip(decisions).filter_map(|(row, decision)| Some((row, decision?))) {
            let decision =
                Decision { basis: if is_own { Basis::Follows(row.line) } else { Basis::Person }, ..decision };
            contents.push(content(row, &there));
            let known = by_content.entry(content(row, &there)).or_insert_with(|| Some(decision.clone()));
            *known = known.take().filter(|known| known.accepted == decision.accepted);
        }
        by_content.retain(|content, _| content.iter().any(|cell| !cell.is_empty()));
        let own_contents = Vec::from_iter(table.rows.iter().map(|row| content(row, &here)));
        let decision = |content: &Vec<String>| by_content.get(content).cloned().flatten();
        let present = FxHashSet::from_iter(&own_contents);
        let seed_use = contents.iter().map(|content| present.contains(content) && decision(content).is_some());
        Ok((own_contents.iter().map(decision).collect(), seed_use.collect()))
    }

    /// The decisions with IRIs in place of ids. A rejected entity that is gone needs no ban.
    fn bound(&self, table: &Table, mut decisions: Vec<Option<Decision>>) -> Result<Vec<Option<Decision>>> {
        let (mut whole, mut iris) = (None, FxHashMap::default());
        let ids = || decisions.iter().flatten().flat_map(|decision| decision.accepted.iter().chain(&decision.rejected));
        for id in ids() {
            match self.target {
                Dataset::Index(index) if index.find_entity(id)?.is_some() => _ = iris.insert(id.clone(), id.clone()),
                _ if whole.is_none() => whole = Some(named_twice(&self.target.graph()?)),
                _ => {}
            }
        }
        if let Some([graph, _]) = &whole {
            let binder = Binder::new(&[graph], &self.settings.seeds.labels);
            iris.extend(ids().filter_map(|id| Some((id.clone(), binder.find(0, id)?.0.to_owned()))));
        }
        for (row, decision) in table.rows.iter().zip(&mut decisions).filter_map(|(row, own)| Some((row, own.as_mut()?)))
        {
            let fail = |message: String| Error::syntax(&self.found.name, (row.line, 1), message);
            for (at, id) in decision.accepted.iter_mut().enumerate() {
                let iri = iris.get(id).cloned();
                // A row of a table is known by its id, and that may be another row's by now.
                let label = decision.labels.get(at).filter(|label| !label.is_empty() && !id.contains(':'));
                *id = match label.zip(whole.as_ref()) {
                    Some((label, [graph, _])) if !iri.as_ref().is_some_and(|iri| is_called(graph, iri, label)) => {
                        // The rejected ids have moved too.
                        decision.rejected.clear();
                        only_one_called(graph, label).ok_or_else(|| {
                            fail(format!("{id:.80} is no longer {label:.80} in the target, and no one other entity is. Correct this row again"))
                        })?
                    }
                    _ => iri.ok_or_else(|| fail(format!("the target has no entity {id:.200}")))?,
                };
            }
            decision.rejected = decision.rejected.iter().filter_map(|id| iris.get(id).cloned()).collect();
        }
        Ok(decisions)
    }

    /// What the seeds say of each row, by the IRI that it has in a graph.
    fn seeded(&self, table: &Table) -> Decisions {
        let seeds = &self.settings.seeds;
        let (graph, iris) = row_graph(table, &self.sheet.input);
        let binder = Binder::for_links(&[&graph], seeds);
        let (mut by_row, mut seed_use) = (FxHashMap::<&str, Decision>::default(), SeedUse::new());
        for (link, is_link) in
            seeds.links.iter().map(|link| (link, true)).chain(seeds.bans.iter().map(|ban| (ban, false)))
        {
            // Bare ids are in both tables, so only their order says which is the row.
            let turned = || Some((binder.find(0, &link.target).filter(|_| link.target.contains(':'))?, &link.source));
            let found = binder.find(0, &link.source).map(|row| (row, &link.target)).or_else(turned);
            seed_use.push(found.is_some());
            if let Some(((row, _), other)) = found {
                let decision = by_row.entry(row).or_default();
                if is_link && link.origin != Origin::Given {
                    decision.basis = Basis::Seed;
                }
                decision.is_final |= is_link;
                if is_link { &mut decision.accepted } else { &mut decision.rejected }.push(other.clone());
            }
        }
        (iris.iter().map(|iri| by_row.get(iri.as_str()).cloned()).collect(), seed_use)
    }
}

/// Whether an entity's literals have all the words of a `label`, which may be joined from several.
fn is_called(graph: &Graph, iri: &str, label: &str) -> bool {
    let statements = graph.find_iri(iri).map_or(&[][..], |id| graph.about(id));
    let text = normalise(&Vec::from_iter(statements.iter().map(|triple| graph.text(triple[2]))).join(" "));
    normalise(label).split(' ').all(|word| text.split(' ').any(|own| own == word))
}

/// The IRI of the one entity that has `label` as a literal.
fn only_one_called(graph: &Graph, label: &str) -> Option<String> {
    let mut called = graph.triples().iter().filter(|triple| graph.text(triple[2]) == label).map(|triple| triple[0]);
    let first = called.next()?;
    called.all(|other| other == first).then(|| graph.text(first).to_owned())
}

/// The sheet's properties that hold names, or are compared with one of the target's.
fn compared_properties(linking: &Linking) -> Result<Vec<String>> {
    let (pairing, side) = (&linking.learner()?.scorer.pairing, linking.sides()[0]);
    let at = linking.orientation.turn(SIDES)[0];
    let paths = pairing.attributes.iter().flat_map(|field| &field.paths[at]).chain(&pairing.names[at]);
    let routes = paths
        .map(|&path| &side.paths[path as usize])
        .flat_map(|path| [&path.route].into_iter().chain(&path.other_pieces));
    Ok(routes.filter_map(|route| route.direct()).map(str::to_owned).collect())
}

/// Whether a candidate has a value, or points to something of that name.
fn has_value(linking: &Linking, candidate: &Explanation, cell: &str, conventions: &Conventions) -> bool {
    let (side, lexicon) = (linking.sides()[1], &linking.job.description.lexicon);
    let (Some(node), Some((key, form))) = (side.find(&candidate.target.iri), value::parse(cell, conventions)) else {
        return false;
    };
    let pointed_to = side.edges[node].iter().filter(|edge| side.paths[edge.path as usize].view == View::Forward);
    let names = pointed_to.filter_map(|edge| side.label_fact(edge.node));
    let mut values = side.facts[node].iter().chain(names).map(|fact| fact.value);
    values.any(|value| lexicon.reading(value).agrees_with(Reading::new(&key, form)))
}

/// The decisions as links and bans, for the matcher to learn from.
fn seeds(rows: &[RowQueries], decisions: &[Option<Decision>]) -> LinkSet {
    let mut seeds = LinkSet::default();
    for (queries, decision) in rows.iter().zip(decisions) {
        let (Some(iri), Some(decision)) = (&queries.whole, decision) else { continue };
        seeds.links.extend(decision.accepted.iter().map(|id| Link::given(iri, id)));
        seeds.bans.extend(decision.rejected.iter().map(|id| Link::given(iri, id)));
    }
    seeds
}
