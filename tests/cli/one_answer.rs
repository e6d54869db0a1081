//! A row gets the same answer from `link`, from `match` in a sheet of any length, and from `serve`.

use serde_json::json;

use crate::harness::{Lab, truth};
use crate::served::Served;
use crate::world::{Person, iri};

const REGISTER: usize = 3000;
const ROWS: usize = 20;
const NAMESAKE: usize = 10_000;
const RELATIVE: usize = 20_000;

/// The years of the list lie close together, and differ from row to row as row numbers do.
fn year(number: usize) -> usize {
    if number < ROWS { 1900 + (number * number * 7 + number) % 61 } else { 1750 + number * 7 % 250 }
}

/// Each of the first people has a relative whose name adds a word. Every other one has a namesake too.
fn with_register() -> Lab {
    let lab = Lab::new();
    let others = (0..ROWS)
        .flat_map(|number| [RELATIVE + number].into_iter().chain((number % 2 == 0).then_some(NAMESAKE + number)));
    lab.people("b", (0..REGISTER).chain(others), |number, Person { motto, town, .. }| {
        let (name, year) = (Person::new(number % NAMESAKE).name, year(number % NAMESAKE));
        let (name, year) = match number {
            RELATIVE.. => (format!("Orsino {name}"), year + 30),
            NAMESAKE.. => (name, year - 70),
            _ => (name, year),
        };
        // The relatives' records are short, so their text is the most like a bare name.
        let details = if number < RELATIVE { format!("; :motto {motto:?} ; :town {town:?}") } else { String::new() };
        format!(":name {name:?} ; :born \"{year}-05-{:02}\" {details}", number % 28 + 1)
    });
    lab
}

#[test]
fn a_name_with_a_year_finds_its_person_everywhere() {
    let lab = with_register();
    let row = |number: usize| format!("{},{},{}\n", iri("a", number), Person::new(number).name, year(number));
    for rows in [1, 5, ROWS] {
        lab.write("list.csv", format!("id,name,born\n{}", String::from_iter((0..rows).map(row))));
        assert_eq!(lab.link("list.csv b.ttl"), truth(0..rows), "{rows} rows");
        let matched = lab.ok("match list.csv b.ttl --model none").out;
        (0..rows).for_each(|number| assert!(matched.contains(&format!(",match,{},", iri("b", number))), "{matched}"));
    }
    let service = Served::start(&lab, "serve b.ttl --port 0");
    for number in 0..ROWS {
        let query = json!({ "query": Person::new(number).name, "properties": [{ "pid": "born", "v": year(number) }] });
        assert_eq!(service.candidates(query)[0], iri("b", number) + "*");
    }
}

#[test]
fn a_bare_name_goes_to_its_bearer_and_not_to_one_that_adds_to_it() {
    let lab = with_register();
    let service = Served::start(&lab, "serve b.ttl --port 0");
    for number in (1..ROWS).step_by(2) {
        let name = Person::new(number).name;
        assert_eq!(service.candidates(json!({ "query": name }))[0], iri("b", number) + "*");
        lab.write("list.csv", format!("id,name\n{},{name}\n", iri("a", number)));
        assert_eq!(lab.link("list.csv b.ttl"), truth([number]));
    }
}
