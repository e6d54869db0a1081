//! Saved indexes, saved matchers and job files.

use serde_json::{Value, json};

use crate::harness::{EXAMPLE, Lab, Links, assert_f1, f1, pairs, table, truth};
use crate::served::Served;
use crate::world::{Person, iri};

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data");
/// Enough for a list to be looked up.
const REGISTER: usize = 52_000;

fn born(person: &Person) -> String {
    format!("{}-{:02}-{:02}", person.born[0], person.born[1], person.born[2])
}

/// A register with names and dates in parts, and towns as entities. The first half of the list is in it.
fn with_register() -> Lab {
    let lab = Lab::new();
    lab.people("b", 0..REGISTER, |number, Person { name, born: [year, month, day], .. }| {
        let (given, family) = name.split_once(' ').unwrap();
        let class = if number % 2 == 0 { "; a :Author" } else { "" };
        format!(":givenName {given:?} ; :familyName {family:?} ; :birth [ :year {year} ; :month {month} ; :day {day} ] ; :town :t{} {class}", number % 50)
    });
    let towns: String =
        (0..50).map(|town| format!(":t{town} a :Town ; :name {:?} .\n", Person::new(town).town)).collect();
    lab.write("b.ttl", lab.read("b.ttl") + &towns);
    let row = |number: usize| {
        let mut person = Person::new(number);
        if number.is_multiple_of(7) {
            person.name.pop();
        }
        format!("{},{},{}\n", iri("a", number), person.name, born(&person))
    };
    lab.write("list.csv", format!("id,name,born\n{}", String::from_iter((REGISTER - 60..REGISTER + 60).map(row))));
    lab.ok("index b.ttl -o b.index");
    lab
}

#[test]
fn a_list_is_looked_up_alike_in_a_large_graph_and_in_its_index() {
    let lab = with_register();
    let (link, expected) = (
        |arguments: &str| lab.ok(&format!("link {arguments} --model none --format tsv")).out,
        truth(REGISTER - 60..REGISTER),
    );
    let links = link("list.csv b.index");
    assert_eq!(links, link("list.csv b.ttl --threads 1"));
    assert_f1(&pairs(&links), &expected, 0.97);
    let turned: Links = pairs(&link("b.index list.csv")).into_iter().map(|(source, target)| (target, source)).collect();
    assert_eq!(turned, pairs(&links));
    // A list with an edge is compared with all of the graph, which shows what an excerpt should give.
    lab.write("edge.ttl", "<urn:x> <urn:p> <urn:y> . <urn:y> <urn:p> <urn:x> .");
    assert!(f1(&pairs(&link("list.csv b.index --source-also edge.ttl")), &pairs(&links)) >= 0.97);

    let rows = lab.matched("list.csv b.index --bring town");
    let matched: Links = rows
        .iter()
        .filter(|row| row["match_status"] == "match")
        .map(|row| (row["id"].clone(), row["match_id"].clone()))
        .collect();
    assert_f1(&matched, &expected, 0.97);
    assert_eq!(rows[1]["match_town"], Person::new((REGISTER - 59) % 50).town);

    let summary = lab.json("link list.csv b.index --model none --target-class Author -o authors.tsv");
    assert_f1(&pairs(&lab.read("authors.tsv")), &truth((REGISTER - 60..REGISTER).step_by(2)), 0.95);
    assert_eq!(summary["target"]["entities"], REGISTER / 2);

    // An entity that no search finds can be given, explained and chosen in a review.
    let far = (iri("a", REGISTER + 1), iri("b", 1234));
    lab.write("seeds.tsv", table(&Links::from([far.clone()])));
    assert_eq!(lab.json("link list.csv b.index --model none --seeds seeds.tsv -o l.tsv")["stray_seeds"], 0);
    assert_eq!(
        lab.json(&format!("explain list.csv b.index {} {} --model none", far.0, far.1))[0]["target"]["label"],
        Person::new(1234).name
    );
    let review = Served::start(&lab, "review list.csv b.index --model none --decisions d.sssom.tsv");
    let headers = review.host_header() + "Content-Type: application/json\r\n";
    let found = review
        .request(&format!("GET {}search?text={}", review.path, Person::new(1234).name.replace(' ', "+")), &headers, "")
        .1;
    assert!(found.contains(&far.1), "{found}");
    let ends = json!([{ "graph": 0, "iri": far.0 }, { "graph": 1, "iri": far.1 }]);
    let body = json!({ "changes": [{ "ends": ends, "was": null, "now": "same" }], "view": { "entity": ends[0] } });
    let state: Value =
        serde_json::from_str(&review.request(&format!("POST {}state", review.path), &headers, &body.to_string()).1)
            .unwrap();
    assert_eq!(state["question"]["candidates"][0]["entity"]["iri"], far.1);

    // Damage is either reported, or in a part that is not read.
    let (bytes, sound) =
        (std::fs::read(lab.path("b.index")).unwrap(), lab.ok("link list.csv b.index --model none --format tsv").out);
    let mut reported = 0;
    for part in 1..8 {
        let mut damaged = bytes.clone();
        damaged[bytes.len() * part / 8..][..bytes.len() / 50].iter_mut().for_each(|byte| *byte ^= 1);
        let outcome =
            lab.write("damaged.index", damaged).run("sameas link list.csv damaged.index --model none --format tsv");
        assert!(if outcome.status == Some(0) {
            outcome.out == sound
        } else {
            outcome.err.contains("damaged.index: this index is damaged")
        });
        reported += usize::from(outcome.status == Some(1));
    }
    assert!(reported >= 4);
}

#[test]
fn an_index_stands_wherever_a_graph_does() {
    let lab = Lab::new();
    lab.write("g.trig", "<urn:a> <urn:p> [ <urn:q> \"x\"@en ] . <urn:g> { <urn:b> <urn:p> 1.0 }");
    for (graph, index) in
        [("library.ttl", "library.index"), ("bibliotheque.ttl", "bibliotheque.index"), ("g.trig", "g.index")]
    {
        lab.ok(&format!("index {graph} -o {index}"));
        assert_eq!(lab.triples(index), lab.triples(graph));
    }
    for command in [
        "link {} --model none --format sssom",
        "cluster {} --model none",
        "fuse {} reference.tsv",
        "profile {} --model none --json",
    ] {
        let run = |graphs: &str| lab.ok(&command.replace("{}", graphs)).out.replace(".index", ".ttl");
        assert_eq!(run("library.index bibliotheque.index"), run(EXAMPLE), "{command}");
    }
    assert_eq!(lab.json("link g.index library.ttl --source-graph urn:g --model none -o l.tsv")["source"]["triples"], 1);
    assert_eq!(lab.run("cat g.index | sameas query - --syntax index 'ASK { <urn:b> ?p 1.0 }'").out.trim(), "true");
    let first = std::fs::read(lab.path("library.index")).unwrap();
    lab.ok("index library.ttl -o library.index --threads 1");
    assert!(first == std::fs::read(lab.path("library.index")).unwrap());
}

#[test]
fn a_cut_foreign_or_damaged_index_is_refused() {
    let lab = Lab::new();
    lab.ok("index library.ttl -o sound.index");
    let sound = std::fs::read(lab.path("sound.index")).unwrap();
    let refuses = |bytes: &[u8], cause: &str| {
        lab.write("x.index", bytes).fails("link bibliotheque.ttl x.index --model none", 1, &["x.index", cause])
    };
    let flipped = |at: usize| [&sound[..at], &[sound[at] ^ 4], &sound[at + 1..]].concat();
    [20, 100, sound.len() - 1].iter().for_each(|&length| refuses(&sound[..length], "cut off"));
    [&b""[..], lab.read("library.ttl").as_bytes()].iter().for_each(|bytes| refuses(bytes, "no index"));
    refuses(&flipped(12), "version 5");
    (24..sound.len()).step_by(sound.len() / 20).for_each(|at| refuses(&flipped(at), "damaged"));
    lab.fails("index library.ttl -o library.bin", 2, &[".index"]);
}

#[test]
fn an_index_and_a_matcher_of_version_1_open() {
    let lab = Lab::new();
    assert_eq!(lab.triples(&format!("{DATA}/library-v1.index")), lab.triples("library.ttl"));
    let links = lab.link(&format!("{DATA}/library-v1.index bibliotheque.ttl --matcher {DATA}/matcher-v1.json"));
    assert_f1(&links, &lab.link(EXAMPLE), 0.9);
    let service = Served::start(&lab, &format!("serve {DATA}/library-v1.index --port 0"));
    assert!(
        service
            .request("GET /reconcile/suggest/entity?prefix=victor", &service.host_header(), "")
            .1
            .contains("Victor Hugo")
    );
}

#[test]
fn a_matchers_weights_go_to_their_levels_by_name() {
    let lab = Lab::new();
    let weights_after_a_run = |matcher: &Value| {
        lab.write("m.json", matcher.to_string());
        lab.ok(&format!("link {EXAMPLE} --model none --matcher m.json --save-matcher n.json -o l.tsv"));
        serde_json::from_str::<Value>(&lab.read("n.json")).unwrap()["other_classes"]["fields"][0].clone()
    };
    let mut matcher: Value = serde_json::from_str(include_str!("../data/matcher-v1.json")).unwrap();
    let (before, after) = (matcher["other_classes"]["fields"][0].clone(), weights_after_a_run(&matcher));
    let level = |levels: &Value, name: &str| {
        let found = levels.as_array().unwrap().iter().find(|level| level["level"] == name).unwrap();
        ["m", "u", "against_look_alike", "conflict"].map(|weight| found[weight].as_f64().unwrap())
    };
    for [earlier, today] in
        [["equal"; 2], ["equal to a related synonym", "loosely equal"], ["one has no name", "one is called unknown"]]
    {
        assert_eq!(level(&before, earlier), level(&after, today), "{today}");
    }
    matcher["other_classes"]["fields"][0].as_array_mut().unwrap().reverse();
    assert_eq!(weights_after_a_run(&matcher), after);
}

/// Everyone has a namesake, and only a code tells them apart. From 500 on, a second property has the namesake's code.
fn coded_people(lab: &Lab, numbers: std::ops::Range<usize>) {
    let code = |number: usize| Person::new(number + 9000).town;
    lab.people("a", numbers, |number, _| format!(":name {:?} ; :p {:?}", Person::new(number / 2).name, code(number)));
    lab.people("b", 0..600, |number, _| {
        format!(
            ":label {:?} ; :q {:?} ; :r {:?}",
            Person::new(number / 2).name,
            code(number),
            code(if number < 500 { number + 7000 } else { number ^ 1 })
        )
    });
}

#[test]
fn a_saved_matcher_carries_what_a_large_run_learnt_to_a_small_one() {
    let lab = Lab::new();
    coded_people(&lab, 0..400);
    lab.ok("link a.ttl b.ttl --model none --save-matcher m.json -o l.tsv");
    assert_f1(&lab.link("a.ttl b.ttl --matcher m.json"), &pairs(&lab.read("l.tsv")), 0.99);
    let saved: Value = serde_json::from_str(&lab.read("m.json")).unwrap();
    assert_eq!(
        saved["fields"].as_array().unwrap().last().unwrap()["properties"]["target"][0]["steps"],
        json!(["http://example.org/b#q"])
    );
    assert!(!lab.read("m.json").contains(&Person::new(0).name));

    coded_people(&lab, 500..501);
    assert_eq!(lab.link("a.ttl b.ttl --matcher m.json"), truth([500]));
    assert_ne!(lab.link("a.ttl b.ttl"), truth([500]), "one row cannot show which properties say the same");
    lab.ok("link a.ttl b.ttl --model none --matcher m.json --save-matcher n.json -o l.tsv");
    let again: Value = serde_json::from_str(&lab.read("n.json")).unwrap();
    assert_eq!(again["class_pairs"][0]["fields"], saved["class_pairs"][0]["fields"]);

    lab.fails(&format!("link {EXAMPLE} --model none --matcher m.json"), 1, &["another target"]);
    lab.fails("dedupe b.ttl --model none --matcher m.json", 2, &["one source to one target"]);
    let text = lab.read("m.json");
    let wrong = [
        (text[..text.len() / 2].to_owned(), "no saved matcher"),
        ("{}".to_owned(), "no saved matcher"),
        (text.replace("\"version\": 4", "\"version\": 5"), "version 5"),
        (text.replacen("spelt alike", "spelt otherwise", 1), "field 1"),
        (text.replacen("\"u\": ", "\"u\": -", 1), "field 1"),
    ];
    for (text, cause) in wrong {
        lab.write("wrong.json", text).fails("link a.ttl b.ttl --matcher wrong.json", 1, &["wrong.json", cause]);
    }
}

#[test]
fn every_command_that_links_takes_a_job_and_flags_stand_above_it() {
    let lab = Lab::new();
    let job = "source = '../library.ttl'\ntarget = '../bibliotheque.ttl'\nmodel = 'none'\nmin-confidence = 0.9\noutput = 'links.tsv'\n";
    lab.write("jobs/job.toml", job).ok("link --job jobs/job.toml");
    assert_eq!(pairs(&lab.read("jobs/links.tsv")), lab.link(&format!("{EXAMPLE} --min-confidence 0.9")));
    for command in ["link --job jobs/job.toml", "run jobs/job.toml"] {
        lab.ok(&format!("{command} --min-confidence 0.5 -o here.tsv"));
        assert_eq!(pairs(&lab.read("here.tsv")), lab.link(EXAMPLE));
    }
    assert!(lab.ok("explain --job jobs/job.toml https://library.example.org/id/p31").out.contains("Hugo, Victor"));
    assert_eq!(lab.json("profile --job jobs/job.toml")["inputs"], json!(["library.ttl", "bibliotheque.ttl"]));
    assert_eq!(lab.json("dedupe --job jobs/job.toml -o d.tsv")["links"], 0);
    assert!(lab.json("cluster --job jobs/job.toml -o c.tsv")["links"].as_u64().unwrap() > 5);
    Served::start(&lab, "review --job jobs/job.toml --decisions d.sssom.tsv");
    Served::start(&lab, "serve --job jobs/job.toml --port 0");

    lab.write("list.csv", "name\nVictor Hugo\n").ok("match list.csv --job jobs/job.toml -o out.csv");
    assert!(lab.read("out.csv").contains("Hugo, Victor"));
    lab.write("jobs/match.toml", "version = 3\ncommand = 'match'\nsource = '../list.csv'\ntarget = '../library.ttl'\nbring = ['birthDate']\nmodel = 'none'\n");
    assert!(lab.ok("run jobs/match.toml").out.contains("1802-02-26"));
    // A key that would change the links is not dropped in silence.
    lab.write("jobs/job.toml", format!("{job}source-class = 'Person'\n")).fails(
        "cluster --job jobs/job.toml",
        2,
        &["job.toml:6", "not for cluster"],
    );
}

#[test]
fn help_leads_with_examples_and_the_common_flags() {
    let help = Lab::new().ok("link --help").out;
    let places = ["Examples:", "Arguments:", "--output", "--min-confidence <P>", "--predicate", "--source-construct"]
        .map(|part| help.find(part).unwrap());
    assert!(places.is_sorted(), "{help}");
}
