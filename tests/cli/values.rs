//! Values compare as what they are.

use crate::harness::{Lab, assert_f1, truth};
use crate::planted::{Job, coined, label};
use crate::world::{Person, iri};

const GEO: &str = "http://www.w3.org/2003/01/geo/wgs84_pos#";

#[test]
fn points_compare_by_distance_however_they_are_given() {
    type Spelling = fn(usize, [f32; 2]) -> String;
    let spellings: [Spelling; 5] = [
        |_, [north, east]| format!(":Latitude {north:.3} ; :Longitude {east:.3}"),
        |_, [north, east]| format!(":shape \"POINT({east:.3} {north:.3})\""),
        |_, [north, east]| format!(":place [ <{GEO}lat> {north:.3} ; <{GEO}long> {east:.3} ]"),
        |number, [north, east]| {
            format!(":place :point{number} . :point{number} a :Point ; <{GEO}lat> {north:.3} ; <{GEO}long> {east:.3}")
        },
        |number, [north, east]| {
            let point = format!("<{}#here>", iri("b", number));
            format!(
                ":place {point} . {point} a :Point ; :within :europe ; <{GEO}lat> {north:.3} ; <{GEO}long> {east:.3}"
            )
        },
    ];
    for spell in spellings {
        let source = |name: &str, [north, east]: [f32; 2]| format!(":name {name:?} ; :lat {north:.5} ; :lon {east:.5}");
        let target = |name: &str, number: usize, [north, east]: [f32; 2]| {
            format!(":name {name:?} ; {}", spell(number, [north + 0.004, east]))
        };
        let point = |number: usize| [(number * 37 % 140) as f32 / 10.0 + 40.0, (number * 53 % 290) as f32 / 10.0];
        Job::new(|number| [source(&coined(number), point(number)), target(&coined(number), number, point(number))])
            .same(source("Neustadt", [49.35, 8.14]), target("Neustadt", 1000, [49.35, 8.14]))
            .same(source("Neustadt", [54.1, 10.81]), target("Neustadt", 1001, [54.1, 10.81]))
            .different(source("Villeneuve", [44.4, 0.7]), target("Villeneuve", 1002, [50.62, 13.14]))
            .holds();
    }
}

#[test]
fn life_dates_in_a_heading_compare_with_dates() {
    let target = |name: &str, born: &str, died: &str| format!(":name {name:?} ; :birth {born:?} ; :death {died:?}");
    let ordinary = |number| {
        let (person, born) = (Person::new(number), Person::new(number).born[0] - 200);
        let heading = format!("{}, {born}-{}", person.inverted_name(), born + 60);
        [label(&heading), target(&person.name, &format!("{born}-05-17"), &(born + 60).to_string())]
    };
    Job::new(ordinary)
        .same(label("Ennius, Quintus, 239-169 B.C."), target("Quintus Ennius", "-0239", "-0169"))
        .same(label("Byrd, William, ca. 1540-1623"), target("William Byrd", "1540", "1623-07-04"))
        .same(label("Strauss, Johann, 1804-1849"), target("Johann Strauss", "1804-03-14", "1849"))
        .same(label("Strauss, Johann, 1825-1899"), target("Johann Strauss", "1825-10-25", "1899"))
        .different(label("Butler, Samuel, 1612-1680"), target("Samuel Butler", "1835-12-04", "1902"))
        .holds();
}

#[test]
fn a_name_or_a_date_compares_with_the_same_in_parts() {
    let whole =
        |name: &str, [year, month, day]: [u16; 3]| format!(":name {name:?} ; :dob \"{year}-{month:02}-{day:02}\"");
    let parts = |name: &str, [year, month, day]: [u16; 3]| {
        let (given, family) = name.split_once(' ').unwrap();
        format!(
            ":Vorname {given:?} ; :Nachname {family:?} ; :birth_year {year} ; :birth_month {month} ; :birth_day {day}"
        )
    };
    Job::new(|number| {
        [
            whole(&Person::new(number).name, Person::new(number).born),
            parts(&Person::new(number).name, Person::new(number).born),
        ]
    })
    .same(whole("Jan Meyer", [1970, 2, 13]), parts("Jan Meyer", [1970, 2, 13]))
    .same(whole("Jan Meyer", [1970, 9, 27]), parts("Jan Meyer", [1970, 9, 27]))
    .different(whole("Eva Roth", [1955, 1, 20]), parts("Eva Roth", [1955, 8, 3]))
    .holds();
}

#[test]
fn quantities_numerals_and_signs_compare_by_what_they_mean() {
    let same = [
        ["Ferrolite 250 mg", "Ferrolite 0.25g"],
        ["Ferrolite 2 g", "Ferrolite 2000mg"],
        ["Gustav 3", "Gustav III"],
        ["Gustav 4", "Gustav IV"],
        ["CD8+ cell", "CD8+ cell"],
        ["CD8- cell", "CD8- cell"],
        ["F#", "F#"],
        ["F", "F"],
    ];
    let job = same.into_iter().fold(Job::of_terms(), |job, [source, target]| job.same(label(source), label(target)));
    job.different(label("Calmadol 50 mg"), label("Calmadol 50 mcg"))
        .different(label("Visual J++"), label("Visual J#"))
        .holds();
}

#[test]
fn an_isbn_of_ten_digits_is_its_isbn_of_thirteen() {
    let isbns = |number: usize| {
        let body = format!("0{:08}", number * 7919 + 1_234_567);
        let weighted = |digits: &str, weight: fn(u32) -> u32| {
            digits.chars().zip(0..).map(|(digit, at)| digit.to_digit(10).unwrap() * weight(at)).sum::<u32>()
        };
        let short = &"0123456789X"[weighted(&body, |at| at + 1) as usize % 11..][..1];
        let long = (10 - weighted(&format!("978{body}"), |at| 1 + at % 2 * 2) % 10) % 10;
        [format!("{}-{}-{short}", &body[..4], &body[4..]), format!("978{body}{long}")]
    };
    let book = |title: &str, number: usize| isbns(number).map(|isbn| format!(":title {title:?} ; :isbn {isbn:?}"));
    let [[first_a, first_b], [second_a, second_b]] = [500, 501].map(|number| book("Collected Poems", number));
    let [[paperback, _], [_, hardback]] = [502, 503].map(|number| book("Selected Letters", number));
    Job::new(|number| book(&coined(number), number))
        .same(first_a, first_b)
        .same(second_a, second_b)
        .different(paperback, hardback)
        .holds();
}

#[test]
fn a_numbered_name_is_no_row_number() {
    let lab = Lab::new();
    for side in ["a", "b"] {
        lab.people(side, 1..9, |number, _| format!(":p \"Piano Sonata No. {number}\""));
    }
    assert_eq!(lab.link("a.ttl b.ttl"), truth(1..9));
}

/// Whether two literals pass `--must-match`, in records that are otherwise the same.
fn must_match(source: &str, target: &str) -> bool {
    let lab = crate::harness::Lab::new();
    for (side, value) in [("a", source), ("b", target)] {
        let prefix = "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n";
        lab.people(side, 0..1, |_, person| format!(":name {:?} ; :value {value}", person.name));
        lab.write(&format!("{side}.ttl"), prefix.to_owned() + &lab.read(&format!("{side}.ttl")));
    }
    let verdict = lab.json(&format!(
        "explain a.ttl b.ttl {} {} --model none --must-match value=value",
        crate::world::iri("a", 0),
        crate::world::iri("b", 0)
    ));
    !verdict[0]["verdict"].as_str().unwrap().contains("must match")
}

#[test]
fn typed_literals_are_read_by_their_datatype() {
    let equal = [
        [r#""1994-03-04+01:00"^^xsd:date"#, r#""1994-03-04""#],
        [r#""1994Z"^^xsd:gYear"#, "1994"],
        ["1E3", "1000"],
        ["1500000E-3", "1500"],
        [r#""1"^^xsd:boolean"#, "true"],
        [r#""-0044-03-15T00:00:00Z"^^xsd:dateTime"#, r#""-0044-03-15""#],
        [r#""1994-01-01T00:00:00Z"^^xsd:dateTime"#, r#""1994-03-04""#],
    ];
    let different = [
        [r#""-0044-03-15"^^xsd:date"#, r#""0044-03-15"^^xsd:date"#],
        [r#""-1E3""#, r#""1E3""#],
        [r#""A+""#, r#""A-""#],
        [r#""0"^^xsd:boolean"#, "true"],
        [r#""1994-01-01"^^xsd:date"#, r#""1994-03-04""#],
    ];
    equal.iter().for_each(|[a, b]| assert!(must_match(a, b), "{a} {b}"));
    different.iter().for_each(|[a, b]| assert!(!must_match(a, b), "{a} {b}"));
}

#[test]
fn an_s_is_an_initial_like_any_other_and_a_second_given_name_may_be_left_out() {
    let person = |name: &str, number: usize| format!(":name {name:?} ; :born {}", 1850 + number * 7 % 140);
    let both = |given: &str, initials: &str, number: usize| {
        let family = crate::world::capitalised(&crate::planted::coined(number));
        [format!("{given} {family}"), format!("{family}, {initials}")].map(|name| person(&name, number))
    };
    let mut job = Job::new(|number| both("Maria", "M.", number));
    for (number, [given, initials]) in (500..).zip([["Stephane", "S."], ["Han-Wei", "H."], ["Soraia Raupp", "S. R."]]) {
        let [source, target] = both(given, initials, number);
        job = job.same(source, target);
    }
    job.holds();
}

#[test]
fn names_in_a_syllabic_script_are_found_by_their_sound() {
    const SYLLABLES: [(&str, &str); 8] =
        [("b", "ブ"), ("f", "フ"), ("t", "ト"), ("c", "ク"), ("s", "ス"), ("l", "ル"), ("m", "ム"), ("n", "ヌ")];
    let lab = Lab::new();
    for side in ["a", "b"] {
        lab.people(side, 0..200, |number, _| {
            let (mut random, mut at, mut name) = (fastrand::Rng::with_seed(number as u64), 0, String::new());
            for place in 0..10 {
                at = (at + random.usize(1..8)) % 8;
                let (latin, katakana) = SYLLABLES[at];
                name.extend(if side == "a" { [["", "e", ""][place % 3], latin] } else { ["", katakana] });
            }
            format!(":name {name:?}")
        });
    }
    assert_f1(&lab.link("a.ttl b.ttl"), &truth(0..200), 0.95);
}
