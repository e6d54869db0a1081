//! Small jobs of ordinary records, with a few planted pairs of a kind that linkers get wrong.

use std::collections::BTreeMap;

use crate::harness::Lab;
use crate::world::{Person, iri, word};

const ORDINARY: usize = 120;
/// Each graph also has this many records with no partner.
const UNMATCHED: usize = 25;
const FIRST_PLANTED: usize = 1000;

/// Two graphs, as the properties and objects of each entity in Turtle.
pub struct Job {
    records: [BTreeMap<usize, String>; 2],
    /// A source, a target, and whether they are the same.
    planted: Vec<(usize, usize, bool)>,
}

impl Job {
    /// `record` gives the source's and the target's description of the thing with this number.
    pub fn new(record: impl Fn(usize) -> [String; 2]) -> Self {
        let side = |side: usize| {
            let own = ORDINARY + side * UNMATCHED..ORDINARY + (side + 1) * UNMATCHED;
            (0..ORDINARY).chain(own).map(|number| (number, record(number)[side].clone())).collect()
        };
        Self { records: [side(0), side(1)], planted: Vec::new() }
    }

    /// People with a name in two parts, a birth date, a street and a town.
    pub fn of_people() -> Self {
        Self::new(|number| [0, 1].map(|_| resident(&Person::new(number), number)))
    }

    /// Terms with a label and nothing else.
    pub fn of_terms() -> Self {
        let kinds = ["syndrome", "deficiency", "infection", "tumour"];
        Self::new(|number| [0, 1].map(|_| label(&format!("{} {}", coined(number), kinds[number % kinds.len()]))))
    }

    pub fn same(self, source: impl Into<String>, target: impl Into<String>) -> Self {
        self.plant([source.into(), target.into()], true)
    }

    /// Neither has a partner, so nothing better is on offer.
    pub fn different(self, source: impl Into<String>, target: impl Into<String>) -> Self {
        self.plant([source.into(), target.into()], false)
    }

    fn plant(mut self, [source, target]: [String; 2], is_same: bool) -> Self {
        let number = FIRST_PLANTED + self.planted.len();
        self.records[0].insert(number, source);
        self.records[1].insert(number, target);
        self.planted.push((number, number, is_same));
        self
    }

    pub fn write(&self, lab: &Lab) {
        for (side, records) in ["a", "b"].into_iter().zip(&self.records) {
            lab.people(side, records.keys().copied(), |number, _| records[&number].clone());
        }
    }

    /// Asserts that the links are the ordinary and the planted same pairs, and no others.
    #[track_caller]
    pub fn holds(&self) {
        let lab = Lab::new();
        self.write(&lab);
        let mut found = lab.link("a.ttl b.ttl");
        for (source, target, is_same) in (0..ORDINARY).map(|number| (number, number, true)).chain(self.planted.clone())
        {
            let is_linked = found.remove(&(iri("a", source), iri("b", target)));
            assert_eq!(is_linked, is_same, "{}\n{}", self.records[0][&source], self.records[1][&target]);
        }
        assert!(found.is_empty(), "{found:?}");
    }
}

/// A word that is far in spelling from that of any other number.
pub fn coined(number: usize) -> String {
    word(fastrand::Rng::with_seed(number as u64).u64(1 << 26..1 << 30))
}

pub fn label(text: &str) -> String {
    format!(":label {text:?}")
}

/// The street follows from `house`.
pub fn resident(Person { name, born: [year, month, day], town, .. }: &Person, house: usize) -> String {
    let (given, family) = name.split_once(' ').unwrap_or((name, ""));
    format!(
        ":first_name {given:?} ; :surname {family:?} ; :born \"{year}-{month:02}-{day:02}\" ; \
         :street_name \"{} {} Road\" ; :town {town:?}",
        house % 90 + 1,
        coined(house)
    )
}

/// Someone with this name and birth date, who lives in `house`.
pub fn named(name: &str, born: [u16; 3], house: usize) -> String {
    resident(&Person { name: name.into(), born, ..Person::new(house) }, house)
}
