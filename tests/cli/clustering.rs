//! `dedupe` and `cluster`.

use std::collections::{BTreeMap, BTreeSet};

use crate::harness::{Lab, Links, assert_f1, pairs};
use crate::planted::coined;
use crate::world::{Person, iri};

/// An entity's number is its person's, plus a multiple of this for each further record.
const COPY: usize = 10_000;

fn dedupe(lab: &Lab, flags: &str) -> Links {
    pairs(&lab.ok(&format!("dedupe a.ttl --format tsv {flags}")).out)
}

/// Every pair of records of one person, with the lower IRI first.
fn true_pairs(records: &[(&str, usize)]) -> Links {
    let mut by_person: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    records.iter().for_each(|&(side, number)| by_person.entry(number % COPY).or_default().push(iri(side, number)));
    let pairs = |iris: Vec<String>| {
        Vec::from_iter(
            iris.iter().flat_map(|a| iris.iter().filter(move |b| a < *b).map(move |b| (a.clone(), b.clone()))),
        )
    };
    by_person.into_values().flat_map(pairs).collect()
}

/// A person's record. Further ones turn the name round, drop a letter of the motto, or lack the town.
fn record(number: usize, [name, born, town, motto]: [&str; 4]) -> String {
    let (mut person, copy) = (Person::new(number % COPY), number / COPY);
    if copy > 0 {
        person.motto.remove(copy % person.motto.len());
    }
    let (written, [year, month, day]) =
        (if copy % 2 == 1 { person.inverted_name() } else { person.name.clone() }, person.born);
    let place = if copy % 3 == 2 { String::new() } else { format!("; :{town} {:?}", person.town) };
    format!(":{name} {written:?} ; :{born} \"{year}-{month:02}-{day:02}\" ; :{motto} {:?} {place}", person.motto)
}

const ENGLISH: [&str; 4] = ["name", "born", "town", "motto"];

fn write(lab: &Lab, side: &'static str, numbers: &[usize], properties: [&str; 4]) -> Vec<(&'static str, usize)> {
    lab.people(side, numbers.iter().copied(), |number, _| record(number, properties));
    numbers.iter().map(|&number| (side, number)).collect()
}

#[test]
fn duplicates_are_found_whether_rare_everywhere_or_by_the_hundred() {
    let with_copies = |copies: fn(usize) -> usize| {
        Vec::from_iter((0..400).flat_map(|person| (0..=copies(person)).map(move |copy| person + copy * COPY)))
    };
    for numbers in [
        with_copies(|person| usize::from(person < 3)),
        with_copies(|person| person % 6),
        with_copies(|person| if person == 0 { 1200 } else { 0 }),
    ] {
        let lab = Lab::new();
        let expected = true_pairs(&write(&lab, "a", &numbers, ENGLISH));
        assert_f1(&dedupe(&lab, ""), &expected, 0.99);
    }
}

#[test]
fn a_graph_with_no_duplicates_gets_none_however_much_its_entities_share() {
    let lab = Lab::new();
    lab.people("a", 0..600, |number, _| {
        let [genus, family, area] = [number / 12, 1000 + number / 60, 2000 + number / 200].map(coined);
        format!(":name {:?} ; :genus {genus:?} ; :family {family:?} ; :area {area:?}", coined(5000 + number))
    });
    assert_eq!(dedupe(&lab, ""), Links::new());
    assert_eq!(pairs(&lab.ok("dedupe bibliotheque.ttl --format tsv").out), Links::new());
}

#[test]
fn a_vague_record_does_not_weld_a_father_to_his_son() {
    let lab = Lab::new();
    write(&lab, "a", &Vec::from_iter((0..100).chain(COPY..COPY + 50)), ENGLISH);
    let family = (0..3).map(|copy| {
        let of = |who: &str, born: &str| format!("<urn:{who}{copy}> a :Person ; :name \"Ansel Quarrie\" ; :born {born:?} ; :town \"Oslo\" ; :motto \"{who} {}\" .\n", coined(copy));
        of("father", "1900-03-04") + &of("son", "1931-07-09")
    });
    lab.write(
        "a.ttl",
        lab.read("a.ttl")
            + &family.collect::<String>()
            + "<urn:vague> a :Person ; :name \"Ansel Quarrie\" ; :town \"Oslo\" .",
    );
    let found = dedupe(&lab, "");
    let among = |a: &str, b: &str| found.iter().filter(|link| link.0.contains(a) && link.1.contains(b)).count();
    assert_eq!([among("father", "father"), among("son", "son"), among("father", "son")], [3, 3, 0]);
}

#[test]
fn bans_rules_and_cardinality_hold_for_whole_clusters() {
    let lab = Lab::new();
    let numbers = Vec::from_iter((0..60).flat_map(|person| (0..3).map(move |copy| person + copy * COPY)));
    let isbn = |number: usize| {
        if number.is_multiple_of(COPY) && number != COPY { format!("; :isbn \"x{number}\"") } else { String::new() }
    };
    lab.people("a", numbers, |number, _| record(number, ENGLISH) + &isbn(number));
    let pair = |a: usize, b: usize| (iri("a", a).min(iri("a", b)), iri("a", a).max(iri("a", b)));
    let within = |links: &Links, person: usize| {
        [(0, 1), (0, 2), (1, 2)].map(|(a, b)| links.contains(&pair(person + a * COPY, person + b * COPY)))
    };
    lab.write("ban.tsv", format!("{}\t{}\t!=\n", iri("a", 1), iri("a", 1 + 2 * COPY)));
    let found = dedupe(&lab, "--must-match isbn=isbn --seeds ban.tsv");
    for person in [0, 1] {
        assert!(matches!(within(&found, person), [true, false, false] | [false, false, true]), "{person}");
    }
    assert_eq!(within(&found, 2), [true; 3]);
    assert_eq!(dedupe(&lab, "--cardinality 1:1").len(), 60);
}

#[test]
fn a_cluster_of_ten_thousand_is_listed_by_its_members_and_not_its_pairs() {
    let lab = Lab::new();
    lab.people("a", 0..10_000, |_, person| {
        format!(":name {:?} ; <http://www.w3.org/2002/07/owl#sameAs> <{}>", person.name, iri("a", 0))
    });
    lab.fails("dedupe a.ttl -o pairs.tsv", 1, &["49,995,000 pairs", "--clusters"]);
    assert_eq!(lab.json("dedupe a.ttl --clusters members.tsv")["clusters"]["largest"], 10_000);
    assert_eq!(lab.read("members.tsv").lines().filter(|row| row.split('\t').nth(1) == Some("1")).count(), 10_000);
}

/// Three graphs in three vocabularies that overlap in part. The last has duplicates of its own.
fn three_graphs(lab: &Lab) -> Links {
    let shifted =
        |people: std::ops::Range<usize>, copy: usize| Vec::from_iter(people.map(|person| person + copy * COPY));
    let records = [
        write(lab, "a", &shifted(0..120, 0), ENGLISH),
        write(lab, "b", &shifted(40..160, 1), ["nom", "naissance", "ville", "devise"]),
        write(lab, "c", &[shifted(80..200, 2), shifted(80..130, 3)].concat(), ["label", "p1", "p2", "p3"]),
    ];
    true_pairs(&records.concat())
}

#[test]
fn any_number_of_graphs_give_the_same_clusters_in_any_order() {
    let lab = Lab::new();
    let expected = three_graphs(&lab);
    let summary = lab.json("cluster a.ttl b.ttl c.ttl --model none -o links.tsv --clusters clusters.csv");
    assert_eq!(pairs(&lab.read("links.tsv")), expected);
    assert_eq!(
        (&summary["links"], &summary["clusters"]["duplicates"]),
        (&expected.len().into(), &serde_json::json!([0, 0, 50]))
    );
    for graphs in ["c.ttl a.ttl b.ttl", "b.ttl c.ttl a.ttl --threads 1"] {
        assert_eq!(lab.ok(&format!("cluster {graphs} --model none --format tsv")).out, lab.read("links.tsv"));
    }
    let rows: Vec<BTreeMap<String, String>> =
        csv::Reader::from_path(lab.path("clusters.csv")).unwrap().deserialize().map(Result::unwrap).collect();
    let of = |side: &str, number: usize| rows.iter().find(|row| row["entity"] == iri(side, number)).unwrap();
    assert_eq!((rows.len(), rows.iter().map(|row| &row["cluster"]).collect::<BTreeSet<_>>().len()), (410, 200));
    assert_eq!(of("a", 90)["cluster"], of("c", 90 + 3 * COPY)["cluster"]);
    assert_eq!((of("a", 0)["graph"].as_str(), &of("a", 0)["label"]), ("a", &Person::new(0).name));
    assert!(rows.iter().all(|row| row["confidence"].parse::<f64>().unwrap() > 0.5));
    assert_eq!(lab.json("fuse a.ttl b.ttl c.ttl links.tsv -o fused.csv")["merged"], 120);
}

#[test]
fn many_graphs_of_one_vocabulary_are_searched_as_one_and_linked_with_the_others() {
    let lab = Lab::new();
    let (sides, mut records) = (Vec::from_iter("a b c d e f g h i j k l m n o p q r s t u".split(' ')), Vec::new());
    for (copy, &side) in sides.iter().enumerate() {
        // The last twenty are in this graph and the next alone.
        let people = (0..40).chain(100 + 10 * copy..120 + 10 * copy).map(|person| person + copy * COPY);
        let properties = if side == "u" { ["nom", "naissance", "ville", "devise"] } else { ENGLISH };
        records.extend(write(&lab, side, &Vec::from_iter(people), properties));
    }
    let mut files = Vec::from_iter(sides.iter().map(|side| format!("{side}.ttl")));
    let cluster = |files: &[String], flags: &str| format!("cluster {} --model none {flags}", files.join(" "));
    let summary = lab.json(&cluster(&files, "-o links.tsv --report report.html"));
    assert_eq!(pairs(&lab.read("links.tsv")), true_pairs(&records));
    // In pairs, each entity would have candidates in each of twenty other graphs.
    let in_pairs = lab.json(&cluster(&files, "-o pairs.tsv --cardinality 1:1"));
    assert!(summary["candidates"].as_u64().unwrap() < in_pairs["candidates"].as_u64().unwrap());
    files.reverse();
    assert_eq!(lab.ok(&cluster(&files, "--format tsv")).out, lab.read("links.tsv"));
    let ruled =
        lab.ok(&cluster(&files, "--format tsv --must-match http://example.org/a#born=http://example.org/b#town"));
    let is_between_a_and_b = |(a, b): &(String, String)| a.contains("/a/") && b.contains("/b/");
    assert!(!pairs(&ruled.out).iter().any(is_between_a_and_b));

    let ban = (iri("a", 110), iri("b", 110 + COPY));
    lab.write("ban.tsv", format!("{}\t{}\t!=\n", ban.0, ban.1));
    let mut expected = true_pairs(&records);
    assert!(expected.remove(&ban));
    assert_eq!(pairs(&lab.ok(&cluster(&files, "--format tsv --seeds ban.tsv")).out), expected);
}

#[test]
fn many_lists_of_bare_names_keep_their_links_whether_all_overlap_or_only_two() {
    let sides = Vec::from_iter("a b c d e f g h i j k l m n o p q r s t".split(' '));
    let all_overlap = |_: usize| 0;
    let only_two_overlap = |list: usize| if list == 7 { 300 } else { 100 * list };
    for first_person in [all_overlap, only_two_overlap] {
        let (lab, mut records) = (Lab::new(), Vec::new());
        for (list, &side) in sides.iter().enumerate() {
            let numbers = (first_person(list)..first_person(list) + 40).map(|person| person + list * COPY);
            lab.people(side, numbers.clone(), |number, _| format!(":name {:?}", coined(number % COPY)));
            records.extend(numbers.map(|number| (side, number)));
        }
        let found = lab.ok(&format!("cluster {}.ttl --model none --format tsv", sides.join(".ttl ")));
        assert_eq!(pairs(&found.out), true_pairs(&records));
    }
}

#[test]
fn a_ban_between_two_graphs_holds_through_a_third() {
    let lab = Lab::new();
    three_graphs(&lab);
    let ban = (iri("a", 100), iri("b", 100 + COPY));
    lab.write("ban.tsv", format!("{}\t{}\t!=\n", ban.0, ban.1));
    let found = pairs(
        &lab.ok("cluster a.ttl b.ttl c.ttl --model none --format tsv --seeds ban.tsv --must-match born=naissance").out,
    );
    assert!(!found.contains(&ban) && found.contains(&(iri("a", 101), iri("b", 101 + COPY))));
}

#[test]
fn job_files_explain_and_the_report_serve_dedupe_and_cluster() {
    let lab = Lab::new();
    let expected = three_graphs(&lab);
    let job = |graphs: &str| {
        format!(
            "version = 2\ngraphs = {graphs}\nmodel = \"none\"\noutput = \"links.tsv\"\nclusters = \"c.tsv\"\nreport = \"r.html\"\n"
        )
    };
    lab.write("job.toml", job(r#"["a.ttl", "b.ttl", "c.ttl"]"#)).ok("run job.toml");
    assert!(pairs(&lab.read("links.tsv")) == expected && lab.read("r.html").contains("In one cluster."));
    let explanations = lab.json(&format!("explain a.ttl b.ttl c.ttl {} --model none", iri("a", 90)));
    assert_eq!(explanations.as_array().unwrap().len(), 3);
    for explanation in explanations.as_array().unwrap() {
        let number = |key: &str| explanation[key].as_f64().unwrap();
        let log_odds = number("log_odds") + number("rivals_take") + number("twins_take");
        assert!((1.0 / (1.0 + (-log_odds).exp()) - number("confidence")).abs() < 1e-6);
        assert!(lab.read("links.tsv").contains(&format!("\t{:.4}\n", number("confidence"))));
    }
    lab.write("job.toml", job(r#"["c.ttl"]"#)).ok("run job.toml");
    assert_eq!(pairs(&lab.read("links.tsv")).len(), 50);
    let [first, second, other] = [90 + 2 * COPY, 90 + 3 * COPY, 91 + 2 * COPY].map(|number| iri("c", number));
    let text = lab.ok(&format!("explain c.ttl {first}")).out;
    assert!(text.contains("In one cluster.") && text.contains(&second) && !text.contains("target"), "{text}");
    assert_eq!(lab.json(&format!("explain c.ttl c.ttl {first} {other}"))[0]["is_linked"], false);
}

#[test]
fn the_sibling_terms_of_a_vocabulary_are_no_duplicates() {
    let lab = Lab::new();
    lab.people("a", 0..400, |number, _| {
        let (stem, kind) = (coined(number / 2), if number < 80 { ["hyper", "hypo"][number % 2] } else { "" });
        let name = if kind.is_empty() { coined(number) + " disease" } else { format!("{kind}{stem}") };
        let definition =
            format!("A disease in which the {stem} of the {} is {}", coined(900 + number / 2), coined(number + 2000));
        format!("a <http://www.w3.org/2002/07/owl#Class> ; :label {name:?} ; :definition {definition:?}")
    });
    lab.write("a.ttl", lab.read("a.ttl").replace(" :Person ; a ", " "));
    assert_eq!(dedupe(&lab, ""), Links::new());
}
