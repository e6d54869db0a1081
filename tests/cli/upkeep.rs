//! `check`, `link --previous` and `diff`: links that exist already.

use std::collections::BTreeMap;

use crate::harness::{Lab, Links, table, truth};
use crate::world::iri;

const GRAPHS: &str = "a.ttl b.ttl --model none";
const SAME_AS: &str = "<http://www.w3.org/2002/07/owl#sameAs>";
const REPLACED_BY: &str = "<http://purl.org/dc/terms/isReplacedBy>";

/// The source has people 0 to 99, and the target these. `old.tsv` links the first 90.
pub fn with_people(targets: impl IntoIterator<Item = usize>) -> Lab {
    let lab = Lab::new();
    lab.people("a", 0..100, |_, person| {
        format!(":name \"{}\" ; :born \"{}\"", person.name, person.born.map(|part| format!("{part:02}")).join("-"))
    });
    write_target(&lab, targets);
    lab.write("old.tsv", table(&truth(0..90)));
    lab
}

pub fn write_target(lab: &Lab, numbers: impl IntoIterator<Item = usize>) {
    lab.people("b", numbers, |_, person| {
        format!(":label \"{}\" ; :birth \"{}\"", person.name, person.born.map(|part| format!("{part:02}")).join("-"))
    });
}

fn append(lab: &Lab, file: &str, text: &str) {
    lab.write(file, lab.read(file) + text);
}

/// Gives a person of the target another IRI, and says so with this `statement` about OLD and NEW.
fn replace(lab: &Lab, number: usize, statement: &str) -> String {
    let (old, new) = (format!("<{}>", iri("b", number)), format!("{}x", iri("b", number)));
    lab.write("b.ttl", lab.read("b.ttl").replace(&old, &format!("<{new}>")));
    append(lab, "b.ttl", &statement.replace("OLD", &old).replace("NEW", &format!("<{new}>")));
    new
}

/// The rows of a CSV file, by their source.
fn by_source(lab: &Lab, file: &str) -> BTreeMap<String, BTreeMap<String, String>> {
    let rows = csv::Reader::from_path(lab.path(file)).unwrap().into_deserialize::<BTreeMap<String, String>>();
    rows.map(Result::unwrap).map(|row| (row["source"].clone(), row)).collect()
}

#[test]
fn each_link_is_right_wrong_moved_or_gone() {
    let lab = with_people(1..90);
    let ways = [
        format!("OLD {REPLACED_BY} NEW ."),
        format!("OLD {SAME_AS} NEW ."),
        "NEW <http://purl.org/dc/terms/replaces> OLD .".into(),
    ];
    let successors = Vec::from_iter((1..).zip(&ways).map(|(number, way)| replace(&lab, number, way)));
    let mut links: Links = truth((0..90).filter(|&number| number != 4));
    links.extend([(iri("a", 4), iri("b", 50)), (iri("a", 5), "http://elsewhere.example/5".into())]);
    let summary = lab.write("old.tsv", table(&links)).json(&format!("check {GRAPHS} old.tsv -o verdicts.csv"));
    assert_eq!(summary["counts"], serde_json::json!({ "right": 85, "doubtful": 0, "wrong": 1, "moved": 3, "gone": 1 }));
    assert_eq!((&summary["left_out"], summary["merges"].as_array().unwrap().len()), (&1.into(), 1));

    let rows = by_source(&lab, "verdicts.csv");
    let verdict = |number: usize| ["status", "suggestion"].map(|column| rows[&iri("a", number)][column].as_str());
    assert_eq!([0, 4, 5].map(verdict), [["gone", ""], ["wrong", &iri("b", 4)], ["right", ""]]);
    assert_eq!([1, 2, 3].map(verdict), [0, 1, 2].map(|at| ["moved", &successors[at]]));
    assert!(["Different names", "would merge"].iter().all(|words| rows[&iri("a", 4)]["reason"].contains(words)));
    assert_eq!(sameas::LinkSet::read(lab.path("verdicts.csv").to_str().unwrap()).unwrap().links.len(), 85);

    let status = |flags: &str| lab.run(&format!("sameas check {GRAPHS} old.tsv {flags}")).status;
    assert_eq!(["", "--fail-on doubtful", "--fail-on doubtful,wrong"].map(status), [0, 0, 3].map(Some));
    lab.fails(&format!("check {GRAPHS} reference.tsv"), 1, &["none of the"]);
}

#[test]
fn the_links_that_the_data_states_are_not_believed() {
    let lab = with_people(0..90);
    let stated = [(0, 0), (1, 1), (2, 70)].map(|(a, b)| format!("<{}> {SAME_AS} <{}> .\n", iri("a", a), iri("b", b)));
    append(&lab, "a.ttl", &stated.concat());
    for links in ["", "a.ttl"] {
        let counts = &lab.json(&format!("check {GRAPHS} {links} -o verdicts.csv"))["counts"];
        assert_eq!([&counts["right"], &counts["wrong"]], [2, 1], "{links}");
    }
}

#[test]
fn links_that_would_merge_what_a_graph_tells_apart_are_in_doubt() {
    let lab = with_people(0..90);
    let record = lab
        .read("b.ttl")
        .lines()
        .find(|line| line.contains(&iri("b", 7)))
        .unwrap()
        .replace(&iri("b", 7), &iri("b", 700));
    append(
        &lab,
        "b.ttl",
        &format!("{record}\n<{}> <http://www.w3.org/2002/07/owl#differentFrom> <{}> .", iri("b", 7), iri("b", 700)),
    );
    append(&lab, "old.tsv", &format!("{}\t{}\n", iri("a", 7), iri("b", 700)));
    let summary = lab.json(&format!("check {GRAPHS} old.tsv -o verdicts.csv"));
    let merged = summary["merges"][0]["entities"].to_string();
    assert!(merged.contains(&iri("b", 7)) && merged.contains(&iri("b", 700)), "{summary}");
}

#[test]
fn an_update_follows_the_data_and_says_why() {
    let lab = with_people(1..95);
    let new = replace(&lab, 1, &format!("OLD {REPLACED_BY} NEW ."));
    let mut old = truth((0..90).filter(|&number| number != 2));
    old.extend([(iri("a", 2), iri("b", 60)), (iri("a", 3), "http://elsewhere.example/3".into())]);
    lab.write("old.tsv", table(&old));
    let mut expected = truth(2..95);
    expected.extend([(iri("a", 1), new), (iri("a", 3), "http://elsewhere.example/3".into())]);
    assert_eq!(lab.link("a.ttl b.ttl --previous old.tsv --changes changes.csv --changes changes.ru"), expected);
    let rows = by_source(&lab, "changes.csv");
    let change = |number: usize| rows[&iri("a", number)]["change"].as_str();
    assert_eq!(([0, 1, 2, 94].map(change), rows.len()), (["removed", "moved", "removed", "added"], 8));
    assert!(rows[&iri("a", 0)]["reason"].contains("no longer") && rows[&iri("a", 94)]["reason"].contains("Same name"));

    let store = sameas::oxigraph::store::Store::new().unwrap();
    let statements = |links: &Links| String::from_iter(links.iter().map(|(a, b)| format!("<{a}> {SAME_AS} <{b}> .\n")));
    store.update(&format!("INSERT DATA {{ {} }} ; {}", statements(&old), lab.read("changes.ru"))).unwrap();
    let stored = store
        .iter()
        .flatten()
        .map(|quad| [quad.subject.to_string(), quad.object.to_string()].map(|iri| iri.replace(['<', '>'], "")));
    assert_eq!(Links::from_iter(stored.map(Into::into)), expected);
}

#[test]
fn updating_with_unchanged_graphs_changes_nothing() {
    let lab = Lab::new();
    for name in ["links.tsv", "links.sssom.tsv", "links.ttl"] {
        lab.ok(&format!("link library.ttl bibliotheque.ttl --model none -o {name}"));
        let first = lab.read(name);
        let outcome = lab.ok(&format!("link library.ttl bibliotheque.ttl --model none -o {name} --previous {name}"));
        assert!(outcome.err.contains("0 added") && outcome.err.contains("0 moved, 0 removed"), "{}", outcome.err);
        assert_eq!(lab.read(name), first);
    }
    lab.fails("link library.ttl bibliotheque.ttl --previous links.tsv --changes links.tsv", 2, &["would replace"]);
}

#[test]
fn a_persons_decisions_bind_in_an_update_and_follow_replacements() {
    let lab = with_people(0..90);
    lab.write(
        "decided.csv",
        format!("source,target,decision\n{},{},yes\n{},{},no\n", iri("a", 95), iri("b", 1), iri("a", 1), iri("b", 1)),
    );
    lab.ok(&format!("link {GRAPHS} --seeds decided.csv -o old.sssom.tsv"));
    let new = replace(&lab, 1, &format!("OLD {REPLACED_BY} NEW ."));
    let links = lab.link("a.ttl b.ttl --previous old.sssom.tsv");
    assert!(links.contains(&(iri("a", 95), new.clone())) && !links.contains(&(iri("a", 1), new)));
}

#[test]
fn an_edit_to_a_table_changes_only_the_links_of_its_row() {
    let lab = Lab::new();
    lab.write("list.csv", "id,name\n1,Victor Hugo\n2,Jane Austen\n3,Herman Melville\n");
    lab.ok("link list.csv library.ttl --model none -o old.tsv");
    lab.write("list.csv", "id,name\n1,Victor Hugo\n2,Jane Austen\n");
    let summary = lab.json("link list.csv library.ttl --model none --previous old.tsv -o new.tsv");
    assert_eq!(summary["changes"], serde_json::json!({ "added": 0, "removed": 1, "moved": 0, "kept": 2 }));
}

#[test]
fn a_difference_has_labels_from_the_files_or_the_graphs() {
    let lab = Lab::new();
    lab.write("none.tsv", "source\ttarget\n").ok("link library.ttl bibliotheque.ttl --model none -o links.csv");
    for arguments in ["links.csv", "reference.tsv --graphs library.ttl bibliotheque.ttl"] {
        assert!(lab.ok(&format!("diff none.tsv {arguments}")).out.contains("a5f2\tVictor Hugo\t"), "{arguments}");
    }
}

#[test]
fn a_named_graph_with_annotations_is_read_back() {
    let mut lab = with_people(0..90);
    lab.variables.push(("SOURCE_DATE_EPOCH", "86400".into()));
    lab.write("decided.csv", format!("source,target,decision\n{},{},yes\n", iri("a", 1), iri("b", 1)));
    let read = |name: &str| {
        let flags = if name.ends_with("tsv") { "" } else { "--graph urn:links --annotate" };
        lab.ok(&format!("link {GRAPHS} --seeds decided.csv {flags} -o {name}"));
        sameas::LinkSet::read(lab.path(name).to_str().unwrap()).unwrap().links
    };
    assert_eq!([read("links.nq"), read("links.trig")], [(); 2].map(|()| read("links.sssom.tsv")));
    assert!(
        lab.read("links.nq").lines().all(|line| line.ends_with("<urn:links> ."))
            && lab.read("links.nq").contains("1970-01-02")
    );
    append(&lab, "links.nq", &format!("<{}> {SAME_AS} <{}> <urn:other> .\n", iri("a", 2), iri("b", 3)));
    assert_eq!(lab.json(&format!("check {GRAPHS} links.nq --graph urn:links -o verdicts.csv"))["counts"]["wrong"], 0);
    lab.fails(&format!("link {GRAPHS} --graph urn:links -o links.ttl"), 2, &["named graphs"]);
    lab.fails(&format!("link {GRAPHS} -o http://127.0.0.1:1/update"), 2, &["--graph"]);
}
