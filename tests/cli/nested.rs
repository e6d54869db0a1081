//! Things and their parts.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::harness::{Lab, Links, truth};
use crate::served::Served;
use crate::styles::{CLUBS, FACTS, NAMES, PREFIXES, Style};
use crate::world::{Person, iri};

/// Links 120 people with 120, of whom 60 are the same. Gives the links between people and clubs.
fn link_styled(lab: &Lab, [source, target]: [Style; 2]) -> Links {
    lab.write("a.ttl", source.write("a", 0..120)).write("b.ttl", target.write("b", 60..180));
    let things = [("a", 0..120), ("b", 60..180)]
        .map(|(side, people)| BTreeSet::from_iter(people.chain(CLUBS).map(|number| iri(side, number))));
    let mut links = lab.link("a.ttl b.ttl");
    links.retain(|(source, target)| things[0].contains(source) || things[1].contains(target));
    links
}

#[test]
fn the_same_facts_give_the_same_links_in_any_style() {
    let (lab, flat, random) = (Lab::new(), Style::default(), &mut fastrand::Rng::with_seed(26));
    let expected = link_styled(&lab, [flat; 2]);
    assert_eq!(expected, truth((60..120).chain(CLUBS)));
    let one_change =
        (0..NAMES.len()).map(|name| Style { name, ..flat }).chain((0..FACTS.len()).map(|fact| Style { fact, ..flat }));
    let styles =
        one_change.map(|style| [style, flat]).chain((0..100).map(|_| [Style::random(random), Style::random(random)]));
    let differing = Vec::from_iter(styles.filter_map(|styles| {
        let found = link_styled(&lab, styles);
        let [missed, false_links] = [expected.difference(&found).count(), found.difference(&expected).count()];
        (found != expected).then(|| format!("{styles:?}: {missed} missed, {false_links} false"))
    }));
    assert!(differing.is_empty(), "{}", differing.join("\n"));
}

/// The parts of the works in [`catalogue`], by what is added to a work's number.
const WORK: usize = 1000;
const CREATION: usize = 2000;
const TITLE: usize = 3000;
const ACQUISITION: usize = 4000;
const COMPOSER: usize = 5000;

/// Expressions in the manner of FRBRoo. In each ten, one has no title and four are called "Sonata".
pub fn catalogue(side: &str, numbers: std::ops::Range<usize>) -> String {
    let node = |number: usize| format!("<{}>", iri(side, number));
    let mut text = PREFIXES.to_owned();
    for number in numbers {
        let [expression, work, creation, title, acquisition] =
            [0, WORK, CREATION, TITLE, ACQUISITION].map(|part| node(number + part));
        let (Person { motto, born: [year, ..], .. }, composer) = (Person::new(number), node(COMPOSER + number % 9));
        if number % 10 != 0 {
            let name = if number % 10 < 5 { "Sonata".into() } else { motto };
            text +=
                &format!("{expression} crm:P102_has_title {title} . {title} a crm:E35_Title ; rdf:value {name:?} .\n");
        }
        text += &format!(
            "{expression} a :Expression ; :catalogue [ rdf:value \"KV {}\" ] .
             {work} a :Work ; :realised_in {expression} .
             {creation} a :Creation ; :created {expression} ; crm:P4_has_time-span [ a crm:E52_Time-Span ; crm:P82_at_some_time_within {year} ] ;
                 crm:P9_consists_of [ a crm:E7_Activity ; :had_function \"composer\" ; crm:P14_carried_out_by {composer} ] .
             {acquisition} a :Acquisition ; :acquired {expression} ; :by \"{side}{side}{side}\" .
             {composer} a crm:E21_Person ; rdfs:label {:?} .\n",
            100 + 37 * number % 811,
            Person::new(COMPOSER + number % 9).name
        );
    }
    text
}

fn catalogues() -> Lab {
    let lab = Lab::new();
    lab.write("a.ttl", catalogue("a", 0..90)).write("b.ttl", catalogue("b", 30..120));
    lab
}

fn of_shared_works(parts: &[usize]) -> impl Iterator<Item = usize> {
    parts.iter().flat_map(|part| part + 30..part + 90)
}

fn part_classes(summary: &Value, side: &str) -> BTreeSet<String> {
    let name = |class: &Value| class["iri"].as_str().unwrap().rsplit(['/', '#']).next().unwrap().to_owned();
    summary[side]["parts"].as_array().unwrap().iter().map(name).collect()
}

#[test]
fn a_work_its_expression_and_its_creation_are_decided_together() {
    let lab = catalogues();
    // Titles only carry a value, and the two libraries' acquisitions never agree.
    assert_eq!(lab.link("a.ttl b.ttl"), truth(of_shared_works(&[0, WORK, CREATION]).chain(COMPOSER..COMPOSER + 9)));
    let summary = lab.json("link a.ttl b.ttl --model none -o links.tsv");
    assert_eq!([&summary["links"], &summary["links_of_parts"]], [189, 120]);
    assert_eq!(
        part_classes(&summary, "source"),
        ["Acquisition", "Creation", "E35_Title", "Work"].map(String::from).into()
    );
    let confidence = |number: usize| {
        let links = lab.read("links.tsv");
        links.lines().find(|line| line.starts_with(&iri("a", number))).unwrap().split('\t').nth(2).unwrap().to_owned()
    };
    assert_eq!([confidence(WORK + 40), confidence(CREATION + 40)], [confidence(40), confidence(40)]);
    assert!(lab.ok("link a.ttl b.ttl --model none").err.contains("Read as parts of other things in the target"));

    // The output serves as seeds, and a ban on two parts leaves their owners linked.
    assert_eq!(lab.link("a.ttl b.ttl --seeds links.tsv"), lab.link("a.ttl b.ttl"));
    lab.write(
        "ban.tsv",
        format!("source\ttarget\tdecision\n{}\t{}\tdifferent\n", iri("a", WORK + 40), iri("b", WORK + 40)),
    );
    let banned = lab.link("a.ttl b.ttl --seeds ban.tsv");
    assert_eq!(Links::from_iter(lab.link("a.ttl b.ttl").difference(&banned).cloned()), truth([WORK + 40]));
}

#[test]
fn chosen_parts_follow_their_owners() {
    let lab = catalogues();
    let titled = (TITLE + 30..TITLE + 90).filter(|number| number % 10 != 0);
    assert_eq!(lab.link("a.ttl b.ttl --source-class E35_Title"), truth(titled));
    assert_eq!(lab.link("a.ttl b.ttl --source-class Work --target-class Work"), truth(of_shared_works(&[WORK])));
    assert_eq!(lab.link("a.ttl b.ttl --source-class Expression"), truth(of_shared_works(&[0])));
}

#[test]
fn a_user_overrules_what_is_a_part() {
    let lab = catalogues();
    let parts =
        |flags: &str| part_classes(&lab.json(&format!("link a.ttl b.ttl --model none -o links.tsv {flags}")), "source");
    assert!(!parts("--source-thing Creation").contains("Creation"));
    assert!(parts("--source-part E21_Person").contains("E21_Person"));
    lab.fails("link a.ttl b.ttl --model none --source-thing Creaton", 1, &["Creaton", "Its parts are", "Creation"]);
    lab.write(
        "job.toml",
        "version = 4\nsource = 'a.ttl'\ntarget = 'b.ttl'\nmodel = 'none'\nsource-thing = 'Work'\noutput = 'l.tsv'\n",
    );
    assert!(!part_classes(&lab.json("run job.toml"), "source").contains("Work"));
}

#[test]
fn reasons_and_labels_come_from_the_record() {
    let lab = catalogues();
    lab.write("b.ttl", lab.read("b.ttl").replace(&format!("within {} ]", Person::new(45).born[0]), "within 1700 ]"));
    let explain = |number: usize| {
        lab.ok(&format!("explain a.ttl b.ttl {} {} --model none", iri("a", number), iri("b", number))).out
    };
    let dated = explain(45);
    assert!(dated.contains(&format!("Different creation date ({} / 1700)", Person::new(45).born[0])), "{dated}");
    assert!(!dated.contains("Same creation date") && !dated.contains("E52"), "{dated}");
    // An untitled work is called by its own facts, and not by another work of its composer.
    let untitled = explain(40);
    assert!(untitled.starts_with(&format!("1  Unnamed expression: KV {}, ", 100 + 37 * 40 % 811)), "{untitled}");
    assert!(explain(CREATION + 46).contains("parts of two things that are linked"));
    assert!(explain(TITLE + 46).contains("only carries a value"));
}

#[test]
fn a_field_on_a_part_can_be_typed() {
    let lab = catalogues();
    let (year, composer) = (Person::new(45).born[0], Person::new(COMPOSER).name);
    lab.write("c.ttl", lab.read("b.ttl").replace(&format!("within {year} ]"), &format!("within {} ]", year + 1)));
    let work = truth([45]).pop_first().unwrap();
    assert!(lab.link("a.ttl c.ttl").contains(&work));
    for field in ["Creation/date", "time-span", "'creation date'"] {
        assert!(!lab.link(&format!("a.ttl c.ttl --must-match {field}={field}")).contains(&work), "{field}");
    }
    let fields = |flags: &str| {
        lab.json(&format!("link a.ttl b.ttl --model none -o l.tsv {flags}"))["property_pairs"].to_string()
    };
    assert!(fields("").contains("\"composer\"") && !fields("--ignore-property composer").contains("composer"));

    lab.write("list.csv", format!("title\n{}\n", Person::new(45).motto));
    lab.ok("match list.csv b.ttl --model none --bring composer --bring time-span -o out.csv");
    assert!(lab.read("out.csv").contains(&format!("{composer},{year}")), "{}", lab.read("out.csv"));

    lab.ok("link a.ttl b.ttl --model none -o links.tsv");
    lab.ok("fuse a.ttl b.ttl links.tsv -o fused.csv");
    let fused = lab.read("fused.csv");
    assert!(fused.lines().next().unwrap().contains("Creation/date"), "{fused}");
    assert_eq!(fused.lines().count(), 1 + 120 + 9);
}

#[test]
fn the_service_offers_a_types_own_fields() {
    let lab = catalogues();
    lab.ok("index b.ttl -o b.index");
    let service = Served::start(&lab, "serve b.index --port 0");
    let offered = |class: &str| {
        let properties = service.get(&format!("/properties?type={class}"))["properties"].clone();
        Vec::from_iter(
            properties
                .as_array()
                .unwrap()
                .iter()
                .map(|property| [0, 1].map(|at| property[["name", "id"][at]].as_str().unwrap().to_owned())),
        )
    };
    assert!(offered("E21_Person").iter().all(|[name, _]| name != "composer"));
    let [_, composer] = offered("Expression").into_iter().find(|[name, _]| name == "composer").unwrap();
    let [_, year] = offered("Expression").into_iter().find(|[name, _]| name == "creation date").unwrap();
    let query = serde_json::json!({ "query": "Sonata", "type": "Expression", "properties": [
        { "pid": composer, "v": Person::new(COMPOSER + 43 % 9).name }, { "pid": year, "v": Person::new(43).born[0] },
    ] });
    let answer: Value = serde_json::from_str(&service.post("queries", &serde_json::json!({ "q": query })).1).unwrap();
    let best = &answer["q"]["result"][0];
    assert_eq!(best["id"], iri("b", 43), "{answer}");
    assert!(best["description"].as_str().unwrap().contains("Same composer"), "{best}");
}

#[test]
fn named_things_with_one_owner_stay_things() {
    // Species under their genus, whose name they hold. Tracks on their album. Five books with an author each.
    let graph = |side: &str| {
        let (mut text, node) = (PREFIXES.to_owned(), |number: usize| format!("<{}>", iri(side, number)));
        for number in 0..90 {
            let (own, group) = (Person::new(number), Person::new(100 + number / 3));
            let [species, genus, track, album] = [number, 100 + number / 3, 200 + number, 300 + number / 3].map(node);
            text += &format!(
                "{species} a :Species ; rdfs:label \"{} {}\" ; :genus {genus} . {genus} a :Genus ; rdfs:label {0:?} .\n",
                group.name, own.town
            );
            text += &format!(
                "{album} a :Album ; rdfs:label {:?} ; :track {track} . {track} a :Track ; rdfs:label {:?} .\n",
                group.motto, own.motto
            );
        }
        for number in 400..405 {
            let (Person { name, motto, .. }, author) = (Person::new(number), node(number + 100));
            text += &format!(
                "{} a :Book ; rdfs:label {motto:?} ; :author {author} . {author} a :Writer ; rdfs:label {name:?} .\n",
                node(number)
            );
        }
        text
    };
    let lab = Lab::new();
    lab.write("a.ttl", graph("a")).write("b.ttl", graph("b"));
    assert_eq!(
        lab.link("a.ttl b.ttl"),
        truth([0..90, 100..130, 200..290, 300..330, 400..405, 500..505].into_iter().flatten())
    );
}
