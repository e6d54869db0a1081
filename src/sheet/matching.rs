//! Links the rows of one table with the target.

use rustc_hash::FxHashMap;

use super::answers::{Brought, RowAnswer};
use super::book::Matched;
use super::queries::{Columns, Queries, RowQueries, find_column, values};
use super::{Sheet, SheetOptions};
use crate::explain::answer::Answer;
use crate::links::binding::Binder;
use crate::links::matched::{Decision, RUNNER_UP_IDS};
use crate::load::table::{Found, Table, row_graph};
use crate::records::naming::named_twice;
use crate::records::{SIDES, View};
use crate::value::{self, Conventions, Reading};
use crate::{Dataset, EmbeddingModel, Error, Explanation, Finding, Link, LinkSet, Linking, Progress, Result, Settings};

/// Another column describes what is named if it agrees with the namesakes in the target in this share of its rows.
const MIN_AGREEMENT: f32 = 0.25;
const NAMESAKES: usize = 5;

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

impl TableJob<'_> {
    pub fn run(&self) -> Result<Matched> {
        let table = self.found.table.without_answers();
        let columns = self.columns(&table)?;
        let decisions = self.bound(&table, self.decisions(&table, &columns)?)?;
        let look_up = |table: &Table| {
            let (queries, rows) = queries(table, &columns);
            let (linking, answers) =
                self.link(&queries, Settings { seeds: seeds(&rows, &decisions), ..self.settings.clone() })?;
            Ok::<_, Error>((rows, linking, answers))
        };
        let (mut rows, mut linking, mut answers) = look_up(&table)?;
        if let Some(alike) = columns.without_idle_differences(&table, &compared_properties(&linking)?) {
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
        Ok(Matched { linking, answers, brought, name, details })
    }

    fn link(&self, queries: &Queries, settings: Settings) -> Result<(Linking, FxHashMap<String, Answer>)> {
        let source = Dataset::Graph(queries.graph());
        let linking = crate::pipeline::link_sheet(&source, self.target, &settings, self.progress)?;
        let iris = queries.iris();
        let answers = linking.answers(&iris, NAMESAKES.max(1 + RUNNER_UP_IDS.len()))?;
        Ok((linking, iris.into_iter().zip(answers).collect()))
    }

    fn columns(&self, table: &Table) -> Result<Columns> {
        let file = &self.found.name;
        let columns = Columns::of(file, table, self.options.column.as_deref())?;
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
        let is_required = |column: usize| {
            self.settings.must_match.iter().any(|rule| find_column(file, table, &rule.0).ok() == Some(column))
        };
        Ok(columns
            .with_details(columns.details.iter().copied().filter(|at| is_required(*at) || describes(at)).collect()))
    }

    /// For each row, its own correction, or else a seed, or else the correction of a row that says the same.
    fn decisions(&self, table: &Table, columns: &Columns) -> Result<Vec<Option<Decision>>> {
        let own = self.found.table.decisions(&self.found.name)?;
        let mut by_content: FxHashMap<Vec<(String, String)>, Option<Decision>> = FxHashMap::default();
        let earlier = self.options.earlier.iter().flat_map(|sheet| &sheet.book.tables);
        for found in earlier.chain([self.found]) {
            let plain = found.table.without_answers();
            let place = |at: &usize| plain.columns.iter().position(|header| *header == table.columns[*at]);
            let mut alike = columns.with_details(columns.details.iter().filter_map(place).collect());
            alike.name = columns.name.as_ref().and_then(place);
            // Rows that say the same and were decided in two ways are namesakes, and settle nothing for a third.
            let mut here: FxHashMap<_, Option<Decision>> = FxHashMap::default();
            for (row, decision) in
                plain.rows.iter().zip(found.table.decisions(&found.name)?).filter(|row| row.1.is_some())
            {
                let known = here.entry(alike.content(&plain, row)).or_insert_with(|| decision.clone());
                *known = known.take().filter(|known| decision.is_some_and(|new| new.accepted == known.accepted));
            }
            by_content.extend(here);
        }
        by_content.remove(&Vec::new());
        let seeded = self.seeded(table);
        let inherited = |row| by_content.get(&columns.content(table, row)).cloned().flatten();
        Ok(table
            .rows
            .iter()
            .zip(own)
            .zip(seeded)
            .map(|((row, own), seeded)| own.or(seeded).or_else(|| inherited(row)))
            .collect())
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
            for id in &mut decision.accepted {
                let unknown =
                    || Error::syntax(&self.found.name, (row.line, 1), format!("the target has no entity {id:.200}"));
                *id = iris.get(id).cloned().ok_or_else(unknown)?;
            }
            decision.rejected = decision.rejected.iter().filter_map(|id| iris.get(id).cloned()).collect();
        }
        Ok(decisions)
    }

    /// What the seeds say of each row, by the IRI that it has in a graph.
    fn seeded(&self, table: &Table) -> Vec<Option<Decision>> {
        let seeds = &self.settings.seeds;
        let (graph, iris) = row_graph(table, &self.sheet.input);
        let binder = Binder::new(&[&graph], &seeds.labels);
        let mut by_row: FxHashMap<&str, Decision> = FxHashMap::default();
        for (link, is_link) in
            seeds.links.iter().map(|link| (link, true)).chain(seeds.bans.iter().map(|ban| (ban, false)))
        {
            // Bare ids are in both tables, so only their order says which is the row.
            let turned = || Some((binder.find(0, &link.target).filter(|_| link.target.contains(':'))?, &link.source));
            if let Some(((row, _), other)) = binder.find(0, &link.source).map(|row| (row, &link.target)).or_else(turned)
            {
                let decision = by_row.entry(row).or_default();
                decision.is_final |= is_link;
                if is_link { &mut decision.accepted } else { &mut decision.rejected }.push(other.clone());
            }
        }
        iris.iter().map(|iri| by_row.get(iri.as_str()).cloned()).collect()
    }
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
