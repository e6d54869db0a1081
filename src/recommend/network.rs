//! Who wrote what with whom, across both graphs.

use std::collections::{BTreeMap, BTreeSet};

use crate::fusion::identities::Identities;
use crate::records::hints::{Hint, hint};
use crate::records::{Path, Role, SIDES, View};
use crate::search::{Entry, Space, SparseVectors, merge_terms};
use crate::store::Rows;
use crate::store::iri::local_name;
use crate::value::Form;
use crate::{Error, Graph, LinkSet, PropertySetting, Remedy, Result, Settings};

/// A work counts half as much after this many years.
const HALF_LIFE: f32 = 2.5;
/// In a larger team, each author is tied only to this many, so that it costs no quadratic time.
const MAX_TEAM: usize = 50;

#[derive(Default)]
pub(super) struct Person {
    pub label: String,
    /// Their IRIs in the source and in the target.
    pub iris: [Vec<String>; 2],
}

#[derive(Default)]
pub(super) struct Work {
    pub authors: Vec<u32>,
    pub year: Option<i16>,
    words: Vec<u32>,
}

/// The people and works of the fused graph.
pub(super) struct Literature {
    pub people: Vec<Person>,
    pub works: Vec<Work>,
    pub words: Vec<String>,
}

/// Whether a path leads from a work to an author. A name in `authorship` with `^` before it runs the other way.
fn leads_to_author(path: &Path, authorship: &[String]) -> bool {
    let Some(property) = path.route.terms.first().map(String::as_str) else { return false };
    let is_named = |mark: &str| {
        authorship
            .iter()
            .filter_map(|name| name.strip_prefix(mark))
            .any(|name| name == property || name == local_name(property))
    };
    match path.view {
        View::Forward => hint(property) == Some(Hint::Author) || is_named(""),
        View::Backward => hint(property) == Some(Hint::AuthorOf) || is_named("^"),
        _ => false,
    }
}

impl Literature {
    pub fn new(graphs: [&Graph; 2], links: &LinkSet, authorship: &[String]) -> Result<Self> {
        if let Some(name) = authorship
            .iter()
            .find(|name| graphs.iter().all(|graph| graph.find_named(name.trim_start_matches('^')).is_empty()))
        {
            return Err(Error::unknown_property(PropertySetting::Authorship, name));
        }
        let named = crate::records::naming::named_pair(graphs);
        let (graphs, (links, _)) = (named.each_ref(), &links.bound_to(&named.each_ref())?);
        let (description, orientation) = crate::pipeline::describe(graphs, &Settings::default(), links)?;
        let (sides, lexicon, identities) =
            (orientation.turn(description.sides.each_ref()), &description.lexicon, Identities::new(&graphs, links));
        let (mut numbers, mut people, mut works) = (BTreeMap::new(), Vec::new(), BTreeMap::<&str, Work>::new());
        for (at, side) in SIDES.into_iter().zip(sides) {
            let is_authorship: Vec<bool> = side.paths.iter().map(|path| leads_to_author(path, authorship)).collect();
            let mut authors = BTreeSet::new();
            for node in (0..side.len() as u32)
                .filter(|&node| side.edges[node].iter().any(|edge| is_authorship[edge.path as usize]))
            {
                let work = works.entry(identities.of(side.iri(node))).or_default();
                for author in
                    side.edges[node].iter().filter(|edge| is_authorship[edge.path as usize]).map(|edge| edge.node)
                {
                    let number = *numbers.entry(identities.of(side.iri(author))).or_insert_with(|| {
                        people.push(Person::default());
                        people.len() as u32 - 1
                    });
                    work.authors.push(number);
                    authors.insert((number, author));
                }
                for fact in &side.facts[node] {
                    let is_date = side.paths[fact.path as usize].route.terms.iter().any(|term| {
                        hint(term) == Some(Hint::Published) || local_name(term).to_lowercase().contains("year")
                    });
                    match lexicon.form(fact.value) {
                        Form::Text(_) if side.role(fact.path) <= Role::Text => {
                            work.words.extend(&lexicon.words[fact.value])
                        }
                        form if is_date => work.year = work.year.or(form.date().map(|[year, ..]| year)),
                        _ => {}
                    }
                }
            }
            if authors.is_empty() {
                let name = ["source", "target"][at];
                return Err(Error::Input(format!(
                    "the {name} has no authorship between IRIs in a vocabulary that is known"
                ))
                .avoided_by(Remedy::NameAuthorship));
            }
            for (number, author) in authors {
                let person: &mut Person = &mut people[number as usize];
                person.iris[at].push(side.iri(author).to_owned());
                // The fuller name.
                person.label = std::cmp::max_by_key(
                    std::mem::take(&mut person.label),
                    side.label(author).into_owned(),
                    String::len,
                );
            }
        }
        let mut works: Vec<Work> = works.into_values().collect();
        for list in works.iter_mut().flat_map(|work| [&mut work.authors, &mut work.words]) {
            list.sort_unstable();
            list.dedup();
        }
        Ok(Self { people, works, words: lexicon.spellings.iter().map(str::to_owned).collect() })
    }

    /// The latest year but for a few works, so that a stray date does not make all others old.
    pub fn latest_year(&self) -> Option<i16> {
        let mut years: Vec<i16> = self.works.iter().filter_map(|work| work.year).collect();
        years.sort_unstable();
        years.get(years.len() * 49 / 50).copied()
    }
}

/// The co-authorships up to some year.
pub(super) struct Network {
    /// For each person, their sorted co-authors. Recent, repeated and small collaborations tie more strongly.
    pub ties: Rows<Entry>,
    pub works_of: Rows<u32>,
    /// For each person, their works, each counted by how recent it is; and the recency of the last.
    pub activity: Vec<[f32; 2]>,
    pub topics: Space,
    /// For each work, from 1 for one of the last year toward 0.
    #[cfg_attr(not(feature = "training"), allow(dead_code))]
    pub recencies: Vec<f32>,
}

impl Network {
    /// Ages count from `now`. With `is_cut`, later works are left out.
    pub fn new(literature: &Literature, now: Option<i16>, is_cut: bool) -> Self {
        let works = &literature.works;
        let recency = |work: &Work| {
            work.year
                .zip(now)
                .map_or(0.5, |(year, now)| 0.5_f32.powf(f32::from(now - year).clamp(0.0, 40.0) / HALF_LIFE))
        };
        let known = (0..).zip(works).filter(|(_, work)| !is_cut || work.year <= now);
        let works_of = Rows::group(
            literature.people.len(),
            known.flat_map(|(number, work)| work.authors.iter().map(move |&author| (author, number))),
        );
        let own = |person: u32| works_of[person].iter().map(|&work| &works[work as usize]);
        let ties = Rows::build(works_of.len(), |person, ties| {
            for work in own(person) {
                let others = work.authors.iter().filter(|&&other| other != person).take(MAX_TEAM);
                ties.extend(others.map(|&other| (other, recency(work) / (work.authors.len() as f32).sqrt())));
            }
            merge_terms(ties, |a, b| a + b);
        });
        let topics = SparseVectors::build(works_of.len(), |person, words| {
            own(person).for_each(|work| words.extend(work.words.iter().map(|&word| (word, recency(work).sqrt()))));
            merge_terms(words, f32::hypot);
        });
        let activity = (0..works_of.len() as u32)
            .map(|person| [own(person).map(recency).sum(), own(person).map(recency).fold(0.0, f32::max)])
            .collect();
        Self {
            ties,
            activity,
            recencies: works.iter().map(recency).collect(),
            topics: Space::tf_idf([topics.clone(), topics], literature.words.len(), 1.0),
            works_of,
        }
    }

    /// For each work that is not left out, its rarest words that another work has too.
    #[cfg(feature = "training")]
    pub fn topics_of_works(&self, literature: &Literature) -> Rows<u32> {
        const TOPICS_PER_WORK: usize = 6;
        let mut is_known = vec![false; literature.works.len()];
        self.works_of.items().iter().for_each(|&work| is_known[work as usize] = true);
        let words =
            |work: usize| literature.works[work].words.iter().copied().filter(|_| is_known[work]).collect::<Vec<_>>();
        let mut uses = vec![0_u32; literature.words.len()];
        (0..is_known.len()).flat_map(words).for_each(|word| uses[word as usize] += 1);
        Rows::build(is_known.len(), |work, topics| {
            topics.extend(words(work as usize).into_iter().filter(|&word| uses[word as usize] > 1));
            topics.sort_by_key(|&word| uses[word as usize]);
            topics.truncate(TOPICS_PER_WORK);
        })
    }

    pub fn have_worked_together(&self, a: u32, b: u32) -> bool {
        self.works_of[a].iter().any(|work| self.works_of[b].binary_search(work).is_ok())
    }
}
