//! What is merely closest is no link.

use std::fmt::Write;

use crate::harness::{Lab, assert_f1, pairs, truth};
use crate::models::MODEL;
use crate::planted::{Job, coined, label, named};
use crate::world::{Person, iri};

#[test]
fn a_father_a_twin_and_a_namesake_are_other_people() {
    Job::of_people()
        .different(named("Otto Lindqvist", [1931, 4, 2], 500), named("Otto Lindqvist", [1962, 11, 20], 500))
        .different(named("Ivo Marsh Sr.", [1940, 5, 6], 501), named("Ivo Marsh Jr.", [1968, 1, 9], 501))
        .different(named("Greta Okafor", [1984, 7, 19], 502), named("Miriam Okafor", [1984, 7, 19], 502))
        .different(named("Paula Brandt", [1975, 2, 14], 503), named("Paula Brandt", [1981, 9, 3], 504))
        .holds();
}

#[test]
fn a_father_is_not_his_son_where_all_the_others_are_linked() {
    let lab = Lab::new();
    for (side, year) in [("a", 1870), ("b", 1901)] {
        lab.people(side, 0..200, |number, person| {
            format!(":name {:?} ; :born {}", person.name, if number == 0 { year } else { person.born[0] })
        });
    }
    assert_eq!(lab.link("a.ttl b.ttl"), crate::harness::truth(1..200));
}

#[test]
fn contrasting_names_stay_apart_where_all_the_others_are_linked() {
    let contrasts = [
        ["{} part I", "{} part II"],
        ["{} type 1", "{} type 3"],
        ["acute {}", "chronic {}"],
        ["toxic {}", "non-toxic {}"],
        ["left {}", "right {}"],
        ["summer {}", "winter {}"],
    ];
    // Each graph uses both words of each contrast elsewhere too.
    let names = |number: usize| match number {
        0..6 => contrasts[number],
        6..18 => [contrasts[number % 6][number / 12]; 2],
        _ => ["{}"; 2],
    };
    let lab = Lab::new();
    for (at, side) in ["a", "b"].into_iter().enumerate() {
        lab.people(side, 0..400, |number, person| {
            let title = names(number)[at].replace("{}", &coined(number));
            format!("{} ; :author {:?} ; :year {}", label(&title), person.name, person.born[0])
        });
    }
    assert_eq!(lab.link("a.ttl b.ttl"), truth(6..400));
}

#[test]
fn a_value_that_is_often_out_of_date_stops_no_link() {
    let lab = Lab::new();
    for (side, years_later) in [("a", 0), ("b", 4)] {
        lab.people(side, 0..1000, |number, person| {
            let ([year, month, day], later) = (person.born, if number % 25 == 0 { years_later } else { 0 });
            let last_seen = year + 20 + later + u16::try_from(number % 40).unwrap();
            format!(":name {:?} ; :born \"{year}-{month:02}-{day:02}\" ; :lastYear {last_seen}", person.name)
        });
    }
    assert_f1(&lab.link("a.ttl b.ttl"), &truth(0..1000), 0.995);
}

#[test]
fn nicknames_and_swapped_parts_link_when_the_rest_agrees() {
    Job::of_people()
        .same(named("Margaret Quill", [1950, 3, 8], 500), named("Peggy Quill", [1950, 3, 8], 500))
        .same(named("Richard Voss", [1961, 6, 1], 501), named("Dick Voss", [1961, 6, 1], 501))
        .same(named("Elena Harker", [1972, 12, 5], 502), named("Harker Elena", [1972, 12, 5], 502))
        .same(named("Tomas Ekberg", [1988, 3, 11], 503), named("Tomas Ekberg", [1988, 11, 3], 503))
        .same(named("Natalia Sorokina", [1990, 8, 2], 504), named("Наталья Сорокина", [1990, 8, 2], 504))
        .holds();
}

#[test]
fn one_contrasting_word_or_number_is_no_typing_error() {
    let contrasts = [
        ["{} type 2", "{} type 4"],
        ["acute {} failure", "chronic {} failure"],
        ["left {} artery", "right {} artery"],
        ["{} lymphoma", "non-{} lymphoma"],
        ["typical {} pneumonia", "atypical {} pneumonia"],
        ["{} hypertension", "{} hypotension"],
        ["A study of {}. Part I. Methods", "A study of {}. Part II. Findings"],
    ];
    for (number, texts) in (500..).zip(contrasts) {
        let [source, target] = texts.map(|text| label(&text.replace("{}", &coined(number))));
        Job::of_terms().different(source, target).same(label("Wernicke aphasia"), label("Wernikce aphasia")).holds();
    }
}

#[test]
fn shared_years_and_a_town_do_not_link_other_names() {
    let life = |name: &str, born: usize, town: &str| {
        format!(":name {name:?} ; :born {born} ; :died {} ; :town {town:?}", born + 70)
    };
    let ordinary =
        |number| [0, 1].map(|_| life(&Person::new(number).name, 1800 + number * 7 % 130, &Person::new(number).town));
    Job::new(ordinary)
        .different(life("Richard Hamilton", 1922, "London"), life("Lucian Freud", 1922, "London"))
        .different(life("Marie Curie", 1867, "Paris"), life("Pierre Curie", 1859, "Paris"))
        .holds();
}

#[test]
fn a_record_with_only_placeholders_is_nobody() {
    let unknown = named("Unknown Unknown", [1900, 1, 1], 500);
    Job::of_people()
        .different(unknown.clone(), unknown)
        .same(named("Ines Caruso", [1900, 1, 1], 501), named("Ines Caruso", [1957, 10, 23], 501))
        .holds();
}

#[test]
fn the_model_works_from_one_row_up_and_embeddings_add_no_false_link() {
    let lab = Lab::new();
    let source = ["Ada Lovelace,1815", "Marie Curie,1867", "Alan Turing,1912", "Anne Frank,1929", "Niels Bohr,1885"];
    let target = ["Ada Lovelace,1815", "Pierre Curie,1859", "Alan Turing,1912", "Otto Frank,1889", "Aage Bohr,1922"];
    for rows in 1..=source.len() {
        for (side, records) in [("a", source), ("b", target)] {
            let mut table = "id,name,born\n".to_owned();
            (0..rows).for_each(|row| writeln!(table, "{},{}", iri(side, row), records[row]).unwrap());
            lab.write(&format!("{side}.csv"), table);
        }
        for model in ["none", &MODEL] {
            let found = pairs(&lab.ok(&format!("link a.csv b.csv --model {model} --format tsv")).out);
            assert_eq!(found, truth([0, 2].into_iter().filter(|&row| row < rows)), "{rows} rows, {model}");
        }
    }
}

#[test]
fn a_name_on_twelve_rows_matches_twelve_times() {
    let lab = Lab::new();
    let person = |row: usize| if row < 12 { 0 } else { row };
    lab.people("a", 0..30, |row, _| format!(":artist {:?} ; :row {row}", Person::new(person(row)).name));
    lab.people("b", 0..500, |_, Person { name, born, .. }| format!(":name {name:?} ; :born {}", born[0]));
    assert_eq!(lab.link("a.ttl b.ttl"), (0..30).map(|row| (iri("a", row), iri("b", person(row)))).collect());
    // A ban on one of the rows leaves the others.
    lab.write(
        "bans.ttl",
        format!("<{}> <http://www.w3.org/2002/07/owl#differentFrom> <{}> .", iri("a", 0), iri("b", 0)),
    );
    assert_eq!(
        lab.link("a.ttl b.ttl --seeds bans.ttl"),
        (1..30).map(|row| (iri("a", row), iri("b", person(row)))).collect()
    );
}

#[test]
fn a_batch_against_a_register_of_namesakes_links_only_what_is_there() {
    let lab = Lab::new();
    // Every name is on five records, and the batch's own record is there for a tenth of its rows.
    let record = |number: usize, Person { born: [year, month, day], .. }| {
        format!(":name {:?} ; :born \"{year}-{month:02}-{day:02}\"", Person::new(number % 1000).name)
    };
    lab.people("a", 0..200, record).people("b", (0..20).chain(1000..6000), record);
    assert_f1(&lab.link("a.ttl b.ttl"), &truth(0..20), 0.97);
    let sure = lab.link("a.ttl b.ttl --min-confidence 0.9");
    assert!(sure.is_subset(&truth(0..20)) && sure.len() >= 15, "{}", sure.len());
}

#[test]
fn links_that_deserve_it_are_sure() {
    let lab = Lab::new();
    Job::of_people().write(&lab);
    assert_eq!(lab.link("a.ttl b.ttl --min-confidence 0.99"), truth(0..120));
}

#[test]
fn verbalised_triples_tell_namesakes_in_two_languages_apart() {
    let lab = Lab::new();
    let english =
        "doctor teacher farmer soldier painter singer lawyer cook pilot priest dancer fisherman judge nurse poet miner";
    let russian = "врач учитель фермер солдат художник певец адвокат повар лётчик священник танцор рыбак судья медсестра поэт шахтёр";
    for (side, jobs) in [("a", english), ("b", russian)] {
        lab.people(side, 0..16, |number, _| {
            format!(":name {:?} ; :job {:?}", Person::new(number / 2).name, jobs.split(' ').nth(number).unwrap())
        });
    }
    let found = pairs(&lab.ok(&format!("link a.ttl b.ttl --model {} --format tsv", *MODEL)).out);
    assert!(found.is_subset(&truth(0..16)) && found.len() >= 12, "{}", found.len());
    assert!(lab.link("a.ttl b.ttl").len() <= 4);
}

#[test]
fn a_shared_word_does_not_link_a_bare_name_in_a_small_job() {
    let lab = Lab::new();
    let register = ["Jane Austen", "Leo Tolstoy", "Mary Shelley", "The Count of Monte Cristo", "Victor Hugo"];
    lab.people("b", 0..5, |number, _| format!(":name {:?}", register[number]));
    for stranger in ["Percy Bysshe Shelley", "Monte Cristo sandwich recipe", "Hugo Alvar Henrik Aalto"] {
        lab.people("a", 0..3, |number, _| format!(":name {:?}", if number < 2 { register[number] } else { stranger }));
        assert_eq!(lab.link("a.ttl b.ttl"), truth(0..2), "{stranger}");
    }
}

#[test]
fn a_thing_is_not_what_qualifies_its_name() {
    let mut job = Job::new(|number| [0, 1].map(|_| label(&Person::new(number).name)));
    for (number, body) in (500..540).zip(["Government", "Police", "Foreign Affairs", "Army"].into_iter().cycle()) {
        job = job.different(label(&format!("{body} ({})", coined(number))), label(&coined(number)));
    }
    job.holds();
}

#[test]
fn a_colour_or_a_number_in_one_place_tells_long_names_apart() {
    let product =
        |number: usize, details: &str| label(&format!("{} {} {details}", coined(number), coined(number + 5000)));
    Job::new(|number| ["cordless kettle", "kettle, cordless, with lid"].map(|details| product(number, details)))
        .different(product(500, "cordless kettle in black"), product(500, "white kettle, cordless, with lid"))
        .different(product(501, "series 3 kettle, boxed"), product(501, "series 5 kettle with lid"))
        .same(product(502, "kettle 981000040"), product(502, "kettle 981-000040"))
        .holds();
}

#[test]
fn a_letter_is_a_roman_numeral_only_where_the_letter_is_not_on_offer() {
    Job::of_terms()
        .same(label("chromosome X"), label("Chromosome X"))
        .same(label("chromosome 10"), label("Chromosome 10"))
        .same(label("Charles V"), label("Charles 5"))
        .holds();
}

#[test]
fn siblings_with_no_name_and_the_same_neighbours_are_not_partners_of_each_other() {
    let lab = Lab::new();
    for side in ["a", "b"] {
        // From 500 up, each three have the same edges.
        lab.people(side, 0..800, |number, person| {
            let album = if number < 500 { number } else { 500 + (number - 500) / 3 };
            let [by, on] = [album % 100, 100 + album / 100 * 7 + album % 7].map(|other| iri(side, other));
            if number < 200 { format!(":name {:?}", person.name) } else { format!("a :Song ; :by <{by}> ; :on <{on}>") }
        });
    }
    let found = lab.write("seeds.tsv", crate::harness::table(&truth(200..260))).link("a.ttl b.ttl --seeds seeds.tsv");
    assert!(found.is_subset(&truth(0..800)), "{} links", found.len());
    assert_f1(&found, &truth(0..500), 0.95);
}

#[test]
fn a_contraction_is_its_word_and_leaves_the_number_to_decide() {
    Job::of_terms()
        .same(label("Elements, Pt. 1"), label("Elements, Part 1"))
        .same(label("Elements, Pt. 2"), label("Elements, Part 2"))
        .same(label("Mt Kosciuszko"), label("Mount Kosciuszko"))
        .different(label("Odyssey, Pt. 1"), label("Odyssey, Part 2"))
        .holds();
}
