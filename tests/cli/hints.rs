//! What users know: `--key`, `--compare`, `--synonyms` and `--background`.

use serde_json::json;

use crate::harness::{Lab, Links, pairs, table, truth};
use crate::served::Served;
use crate::world::{Person, capitalised, iri, word};

const GRAPHS: &str = "a.ttl b.ttl --model none";

/// People 0 to 39 on both sides. The first 10 go by an unrelated name in the target.
fn with_pen_names(facts: [fn(usize) -> String; 2]) -> Lab {
    let lab = Lab::new();
    lab.people("a", 0..40, |number, person| format!(":name \"{}\" ; {}", person.name, facts[0](number)));
    lab.people("b", 0..40, |number, _| format!(":label \"{}\" ; {}", target_name(number), facts[1](number)));
    lab
}

fn target_name(number: usize) -> String {
    Person::new(if number < 10 { 1000 + number } else { number }).name
}

fn with_names_alone() -> Lab {
    let lab = with_pen_names([|_| String::new(); 2]);
    let rows = (0..10).map(|number| format!("{};{}\r\n", Person::new(number).name, target_name(number)));
    lab.write("synonyms.csv", "\u{feff}name;pen name\r\n\r\n".to_owned() + &rows.collect::<String>());
    assert_eq!(lab.link("a.ttl b.ttl"), truth(10..40));
    lab
}

fn explained(lab: &Lab, flags: &str, [source, target]: [usize; 2]) -> String {
    lab.ok(&format!("explain {GRAPHS} {} {} {flags}", iri("a", source), iri("b", target))).out
}

/// The links of `dedupe` or `cluster`, each with its ends in order.
fn links_within(lab: &Lab, command: &str) -> Links {
    let links = pairs(&lab.ok(&format!("{command} --model none --format tsv")).out);
    links.into_iter().map(|(a, b)| if a < b { (a, b) } else { (b, a) }).collect()
}

#[test]
fn equal_keys_link_and_different_ones_forbid() {
    // The target's 20 has the number of no one, and its 21 has none.
    let in_target = |number| {
        if number == 21 { String::new() } else { format!(":no \"K-{}\"", if number == 20 { 99 } else { number }) }
    };
    let lab = with_pen_names([|number| format!(":code \"k-{number}\""), in_target]);
    let expected = truth((0..40).filter(|&number| number != 20));
    assert_eq!(lab.link("a.ttl b.ttl --key code=no"), expected);
    assert!(explained(&lab, "--key code=no", [3, 3]).contains("Same key (code=no)"));
    assert!(explained(&lab, "--key code=no", [20, 20]).contains("Different key (code=no)"));
    lab.write(
        "job.toml",
        "version = 5\nsource = 'a.ttl'\ntarget = 'b.ttl'\nmodel = 'none'\noutput = 'out.tsv'\nkey = ['code=no']",
    );
    lab.ok("run job.toml");
    assert_eq!(pairs(&lab.read("out.tsv")), expected);
    assert_eq!(links_within(&lab, "cluster a.ttl b.ttl --key code=no"), expected);

    // A person's decision stands above a key.
    lab.write("said.tsv", format!("source\ttarget\tdecision\n{}\t{}\tdifferent\n", iri("a", 3), iri("b", 3)));
    assert_eq!(&expected - &lab.link("a.ttl b.ttl --key code=no --seeds said.tsv"), truth([3]));
}

#[test]
fn a_key_has_several_parts_or_is_a_piece_of_the_iri() {
    let lab = with_pen_names([
        |number| {
            format!(":shelf \"{}\" ; :place \"{}\" ; :cites \"{}\"", number / 5, number % 5, &iri("b", number)[21..])
        },
        |number| format!(":case \"{}\" ; :position \"{}\"", number / 5, number % 5),
    ]);
    for key in ["shelf+place=case+position", "cites=@id", "'cites=@id(/b/(.+)$)'"] {
        assert_eq!(lab.link(&format!("a.ttl b.ttl --key {key}")), truth(0..40), "{key}");
    }
    lab.fails(
        &format!("link {GRAPHS} --key 'cites=@id(viaf/(.+))'"),
        1,
        &["matches no IRI of the target", "http://example.org/b/"],
    );
}

#[test]
fn a_key_joins_and_parts_the_rows_of_one_table() {
    let lab = Lab::new();
    lab.write(
        "t.csv",
        "id,name,card\nr1,Ann Lee,77\nr2,Nan Smith,77\nr3,Bo Diddley,12\nr4,Bo Diddley,13\nr5,Cy Young,\n",
    );
    let links = Vec::from_iter(links_within(&lab, "dedupe t.csv --key card"));
    assert!(matches!(&links[..], [(a, b)] if a.ends_with("r2") && b.ends_with("r1")), "{links:?}");
}

#[test]
fn a_hint_that_matches_nothing_lists_what_exists() {
    let lab = with_pen_names([|number| format!(":code \"{}\"", word(number as u64)), |_| ":no \"x\"".into()]);
    for hint in ["--key cod=no", "--compare cod=no", "--never-compare cod=no", "--source-name cod"] {
        lab.fails(&format!("link {GRAPHS} {hint}"), 1, &["cod", "code"]);
        lab.fails(&format!("cluster {GRAPHS} {hint}"), 1, &["cod", "code"]);
    }
    lab.fails(&format!("link {GRAPHS} --compare 'code=no as date'"), 1, &["reads as a date"]);
    lab.fails(&format!("link {GRAPHS} --compare 'code=no as colour'"), 2, &["name, date, point"]);
    lab.write("other.csv", "blade,lamina\nstem,culm\n").write("one.csv", "blade\nstem\n");
    lab.fails(&format!("link {GRAPHS} --synonyms other.csv"), 1, &["none of the synonyms occurs"]);
    lab.fails(&format!("link {GRAPHS} --synonyms one.csv"), 1, &["one.csv", "no synonyms"]);
    lab.fails(&format!("link {GRAPHS} --background library.ttl"), 1, &["the background has no links"]);
}

#[test]
fn fields_are_compared_as_the_user_says() {
    let lab = Lab::new();
    // Each name is that of two people, whose heights tell them apart only to within 2.
    let height = |number: usize| 1000 + 37 * (number / 2) + 6 * (number % 2);
    lab.people("a", 0..60, |number, _| {
        format!(":name \"{}\" ; :height {}", Person::new(number / 2).name, height(number))
    });
    lab.people("b", 0..60, |number, _| {
        format!(":label \"{}\" ; :size {}", Person::new(number / 2).name, height(number) + 1)
    });
    assert_eq!(lab.link("a.ttl b.ttl --compare 'height=size within 2' --cardinality 1:1"), truth(0..60));
    assert_eq!(lab.link("a.ttl b.ttl --never-compare height=size --cardinality 1:1"), Links::new());
}

#[test]
fn the_user_says_which_field_is_the_name() {
    let lab = Lab::new();
    lab.people("a", 0..40, |number, person| {
        format!(":name \"{}\" ; :artist \"{}\"", Person::new((number + 1) % 40).name, person.name)
    });
    lab.people("b", 0..40, |_, person| format!(":label \"{}\"", person.name));
    assert_eq!(&lab.link("a.ttl b.ttl") & &truth(0..40), Links::new());
    assert_eq!(lab.link("a.ttl b.ttl --source-name artist"), truth(0..40));
}

#[test]
fn every_field_that_a_summary_prints_can_be_typed_back() {
    let lab = Lab::new();
    for graphs in ["library.ttl bibliotheque.ttl", "museum.ttl painters.csv"] {
        let summary = lab.ok(&format!("link {graphs} --model none")).err;
        let fields = Vec::from_iter(
            summary
                .lines()
                .skip_while(|line| !line.starts_with("Properties"))
                .filter_map(|line| line.trim().split("  ").find(|cell| cell.contains(" = "))),
        );
        assert!(!fields.is_empty(), "{summary}");
        for field in fields {
            lab.ok(&format!("link {graphs} --model none --compare '{}'", field.trim()));
        }
    }
}

#[test]
fn synonyms_count_in_every_command() {
    let lab = with_names_alone();
    assert_eq!(lab.link("a.ttl b.ttl --synonyms synonyms.csv"), truth(0..40));
    assert_eq!(lab.link("b.ttl a.ttl --synonyms synonyms.csv").len(), 40);
    assert!(explained(&lab, "--synonyms synonyms.csv", [3, 3]).contains("a synonym that was given"));
    assert_eq!(links_within(&lab, "cluster a.ttl b.ttl --synonyms synonyms.csv"), truth(0..40));

    lab.ok(&format!("link {GRAPHS} --synonyms synonyms.csv --save-matcher m.json"));
    assert_eq!(lab.link("a.ttl b.ttl --matcher m.json"), truth(0..40));

    lab.write(
        "list.csv",
        "name\n".to_owned() + &String::from_iter((0..20).map(|number| Person::new(number).name + "\n")),
    );
    lab.ok("match list.csv b.ttl --model none --synonyms synonyms.csv -o matched.csv");
    assert!(lab.read("matched.csv").lines().nth(4).unwrap().contains(&iri("b", 3)));
    let service = Served::start(&lab, "serve b.ttl --port 0 --synonyms synonyms.csv");
    assert!(service.candidates(json!({ "query": Person::new(3).name }))[0].starts_with(&iri("b", 3)));
}

#[test]
fn a_synonym_replaces_a_word_within_a_name_and_a_symbol_keeps_its_case() {
    let lab = Lab::new();
    let kind = |number: usize| capitalised(&word(5000 + 97 * number as u64));
    let named = |words: [&'static str; 3]| {
        move |number: usize, _| format!(":name \"{} {}\"", kind(number / 3), words[number % 3])
    };
    lab.people("a", 0..60, named(["blade", "In", "in"])).people("b", 0..60, named(["lamina", "indium", "sheath"]));
    let skos = |labels: &str| format!("[] <http://www.w3.org/2004/02/skos/core#altLabel> {labels} .\n");
    lab.write("words.ttl", skos("\"blade\", \"lamina\"") + &skos("\"In\", \"indium\""));
    assert!(lab.link("a.ttl b.ttl --synonyms words.ttl").is_superset(&truth((0..60).filter(|number| number % 3 < 2))));
    let is_by_synonym = |pair| explained(&lab, "--synonyms words.ttl", pair).contains("a synonym that was given");
    assert_eq!([[0, 0], [1, 1], [2, 1]].map(is_by_synonym), [true, true, false]);
}

#[test]
fn a_background_gives_links_and_synonyms_and_gets_no_links() {
    let lab = with_names_alone();
    let mappings = (0..40).flat_map(|number| ["a", "b"].map(|side| (iri(side, number), iri("c", number))));
    lab.write("mappings.tsv", table(&mappings.collect()));
    assert_eq!(lab.link("a.ttl b.ttl --background mappings.tsv"), truth(0..40));
    assert!(explained(&lab, "--background mappings.tsv", [3, 3]).contains("background"));

    let label = "<http://www.w3.org/2000/01/rdf-schema#label>";
    lab.people("c", 0..10, |number, person| format!("{label} \"{}\", \"{}\"", person.name, target_name(number)));
    assert_eq!(lab.link("a.ttl b.ttl --background c.ttl"), truth(0..40));
    assert!(explained(&lab, "--background c.ttl", [3, 3]).contains("a synonym in the background"));
}

#[test]
fn a_background_that_disagrees_with_the_rest_counts_for_little() {
    let lab = with_pen_names([
        |number| format!(":motto \"{}\"", Person::new(number).motto),
        |number| format!(":motto \"{}\"", Person::new(number + 500 * usize::from(number < 10)).motto),
    ]);
    let shifted = (0..40)
        .flat_map(|number| [(iri("a", number), iri("c", number)), (iri("b", (number + 1) % 40), iri("c", number))]);
    assert_eq!(
        lab.write("wrong.tsv", table(&shifted.collect())).link("a.ttl b.ttl --background wrong.tsv"),
        truth(10..40)
    );
}

#[test]
fn a_few_wrong_mappings_do_not_outweigh_equal_names_and_values() {
    let lab = with_pen_names([|number| format!(":motto {:?}", Person::new(number).motto); 2]);
    let partner = |number: usize| if number >= 34 { 34 + (number + 1) % 6 } else { number };
    let mappings = (0..40)
        .flat_map(|number| [(iri("a", number), iri("c", number)), (iri("b", partner(number)), iri("c", number))]);
    assert_eq!(
        lab.write("some.tsv", table(&mappings.collect())).link("a.ttl b.ttl --background some.tsv"),
        truth(0..40)
    );
}

#[test]
fn the_service_obeys_a_key() {
    let lab = Lab::new();
    let number_of = |number: usize| format!("K-{}", 5000 + 37 * number);
    lab.people("b", 0..40, |number, person| format!(":name {:?} ; :ref {:?}", person.name, number_of(number)));
    let query = json!({ "query": Person::new(3).name, "properties": [{ "pid": "ref", "v": number_of(7) }] });
    let candidates = Served::start(&lab, "serve b.ttl --port 0 --key ref").candidates(query);
    assert_eq!(Vec::from_iter(candidates.iter().filter(|id| id.ends_with('*'))), [&(iri("b", 7) + "*")]);
}
