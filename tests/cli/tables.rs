//! Tables: their rows and columns, and the identity of a row.

use std::collections::BTreeSet;

use crate::harness::{Lab, Links, pairs};
use crate::world::Person;

const JOB: &str = "a.csv b.csv --model none";

/// Rows with ids from 1, for the people with these numbers.
fn sheet(numbers: impl IntoIterator<Item = usize>) -> String {
    let row = |(id, number): (usize, usize)| {
        let Person { name, born, town, .. } = Person::new(number);
        format!("{id},{name},{},{town}\n", born[0])
    };
    format!("id,name,born,town\n{}", (1..).zip(numbers).map(row).collect::<String>())
}

/// Row 1 of `a.csv` is row 20 of `b.csv`, and so on.
fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("a.csv", sheet(0..20)).write("b.csv", sheet((0..20).rev()));
    lab
}

fn ids(links: &Links) -> BTreeSet<(usize, usize)> {
    let id = |iri: &str| iri.rsplit('/').next().unwrap().parse().unwrap();
    links.iter().map(|(source, target)| (id(source), id(target))).collect()
}

fn all_but(banned: &[usize]) -> BTreeSet<(usize, usize)> {
    (1..=20).filter(|id| !banned.contains(id)).map(|id| (id, 21 - id)).collect()
}

/// Writes `bans.tsv` against the links of these rows of `a.csv`.
fn ban(lab: &Lab, rows: &[usize]) {
    let links = lab.link("a.csv b.csv");
    let banned = links.iter().filter(|link| rows.iter().any(|row| link.0.ends_with(&format!("/{row}"))));
    lab.write("bans.tsv", banned.map(|(source, target)| format!("{source}\t{target}\t!=\n")).collect::<String>());
}

fn cells(lab: &Lab, file: &str) -> Vec<String> {
    let answer = lab.ok(&format!("query {file} 'SELECT ?o {{ ?s ?p ?o }} ORDER BY ?o'")).out;
    answer.lines().skip(1).map(|cell| serde_json::from_str(cell).unwrap()).collect()
}

#[test]
fn a_row_has_one_iri_wherever_its_file_is_and_whatever_it_is_called() {
    let lab = lab();
    let expected = lab.link("a.csv b.csv");
    assert_eq!(ids(&expected), all_but(&[]));
    lab.write("moved/other.tsv", lab.read("a.csv").replace(',', "\t"));
    assert_eq!(lab.link("moved/other.tsv b.csv"), expected);
    let piped = lab.run("bash -c 'sameas link <(cat a.csv) <(cat b.csv) --syntax csv --model none --format tsv'");
    assert_eq!(pairs(&piped.out), expected);
}

#[test]
fn the_rows_of_two_equal_tables_differ() {
    let lab = lab();
    lab.write("b.csv", lab.read("a.csv")).ok(&format!("link {JOB} -o links.tsv"));
    assert_eq!(ids(&pairs(&lab.read("links.tsv"))), (1..=20).map(|id| (id, id)).collect());
    assert_eq!(lab.json("fuse a.csv b.csv links.tsv -o fused.ttl")["merged"], 20);
    lab.fails("link a.csv ./a.csv", 2, &["named twice", "sameas dedupe"]);
}

#[test]
fn no_output_gives_a_folder_away() {
    let lab = lab();
    lab.write("c.ttl", format!("<#1> <name> {:?} .", Person::new(3).name));
    let folder = lab.path("").display().to_string();
    for (target, links) in [("b.csv", "l.sssom.tsv"), ("c.ttl", "l.csv")] {
        let graphs = format!("{folder}a.csv {folder}{target}");
        lab.ok(&format!(
            "link {graphs} --model none -o {folder}{links} --void v.ttl --report r.html --candidates c.tsv"
        ));
        lab.ok(&format!("fuse {graphs} {links} -o f.trig --table f.csv"));
        for name in [links, "v.ttl", "r.html", "c.tsv", "f.trig", "f.csv"] {
            assert!(!lab.read(name).contains(folder.trim_matches('/')) && !lab.read(name).contains("file:/"), "{name}");
        }
    }
}

#[test]
fn decisions_follow_their_rows_through_edits_and_bind_no_other() {
    let lab = lab();
    ban(&lab, &[1, 2, 3]);
    let (text, [first, second]) = (lab.read("a.csv"), [0, 1].map(Person::new));
    let edited = text.replace(&first.name, &format!("{}x", first.name)).replace(&second.town, "Elsewhere");
    lab.write("edited.csv", edited + "21,Ann Lee,1950,Oslo\n");
    assert_eq!(ids(&lab.link("edited.csv b.csv --seeds bans.tsv")), all_but(&[1, 2, 3]));
    let turned = ids(&lab.link("b.csv edited.csv --seeds bans.tsv"));
    assert_eq!(turned, all_but(&[20, 19, 18]));

    // Another person has the id 1 now, and is linked to the row that the ban names.
    lab.write("a.csv", sheet([30].into_iter().chain(1..20))).write("b.csv", sheet((1..20).rev().chain([30])));
    let summary = lab.json(&format!("link {JOB} --seeds bans.tsv -o links.tsv"));
    assert_eq!((ids(&pairs(&lab.read("links.tsv"))), &summary["unbound"]["bans"]), (all_but(&[2, 3]), &1.into()));
    lab.write("a.csv", sheet(40..60)).fails(&format!("link {JOB} --seeds bans.tsv"), 1, &["none of the 3 given"]);
    lab.fails("fuse a.csv b.csv links.tsv", 1, &["none of the 18 given"]);
}

#[test]
fn rows_with_no_id_are_known_by_their_cells() {
    let lab = lab();
    let without_ids =
        |text: String| -> String { text.lines().map(|row| format!("{}\n", row.split_once(',').unwrap().1)).collect() };
    let links = lab.write("a.csv", without_ids(sheet((0..20).chain([7])))).link("a.csv b.csv");
    assert_eq!(links.len(), 21);
    let (source, target) = links.iter().find(|link| link.1.ends_with("/20")).unwrap();
    lab.write("ban.tsv", format!("{source}\t{target}\t0\n")).write("a.csv", without_ids(sheet((0..25).rev())));
    let targets: BTreeSet<String> = lab.link("a.csv b.csv --seeds ban.tsv").into_iter().map(|link| link.1).collect();
    assert!(targets.len() == 19 && !targets.contains(target), "{targets:?}");
}

/// Version 0.1.0 named a row by its file's URL and its id.
#[test]
fn decisions_with_file_iris_still_bind() {
    let lab = lab();
    let ban = |labels: [&str; 2]| {
        format!(
            "#curie_map:\n#  ns1: \"file:///gone/a.csv#\"\n#  ns2: \"file:///gone/b.csv#\"\n\
             subject_id\tsubject_label\tpredicate_id\tpredicate_modifier\tobject_id\tobject_label\tmapping_justification\n\
             ns1:1\t{}\towl:sameAs\tNot\tns2:20\t{}\tsemapv:ManualMappingCuration\n",
            labels[0], labels[1]
        )
    };
    let name = Person::new(0).name;
    lab.write("labelled.sssom.tsv", ban([&name, &name])).write("bare.sssom.tsv", ban(["", ""]));
    lab.write("x.csv", lab.read("a.csv")).write("y.csv", lab.read("b.csv")).write("z.csv", sheet(40..60));
    for seeds in ["labelled.sssom.tsv", "bare.sssom.tsv"] {
        assert_eq!(ids(&lab.link(&format!("a.csv b.csv --seeds {seeds}"))), all_but(&[1]));
        assert_eq!(ids(&lab.link(&format!("b.csv a.csv --seeds {seeds}"))), all_but(&[20]));
        assert_eq!(ids(&lab.link(&format!("x.csv y.csv --seeds {seeds}"))), all_but(&[1]));
    }
    assert!(lab.ok("link x.csv y.csv --seeds bare.sssom.tsv --model none").err.contains("by their ids alone: 1"));
    lab.fails("link z.csv y.csv --seeds labelled.sssom.tsv", 1, &["none of the 1 given"]);
    lab.write("old.tsv", "file:///gone/a.csv#1\tfile:///gone/b.csv#20\t0.9\n");
    assert_eq!(lab.json("fuse a.csv b.csv old.tsv -o fused.ttl")["merged"], 1);
    assert!(!lab.read("fused.ttl").contains("file:"));
    lab.ok(&format!("link {JOB} -o new.tsv"));
    assert_eq!(lab.json("diff old.tsv new.tsv")["kept"], 1);
}

#[test]
fn a_tables_own_ids_serve_as_seeds_references_and_in_explain() {
    let lab = lab();
    for seeds in ["source,target\n1,4\n98,99\n", "1,4\n98,99\n"] {
        let summary = lab.write("seeds.csv", seeds).json(&format!("link {JOB} --seeds seeds.csv -o links.tsv"));
        assert!(ids(&pairs(&lab.read("links.tsv"))).contains(&(1, 4)) && summary["unbound"]["links"] == 1);
    }
    let explanation = &lab.json(&format!("explain {JOB} 1 20"))[0];
    assert!(explanation["is_linked"] == true && explanation["source"]["label"] == Person::new(0).name);
    assert_eq!(&lab.json(&format!("explain {JOB} 1"))[0], explanation);
    lab.ok(&format!("link {JOB} -o links.tsv"));
    let scores = lab.write("reference.csv", "source,target\n1,20\n2,19\n3,3\n").json("eval links.tsv reference.csv");
    assert_eq!([&scores["correct"], &scores["reference"]], [2, 3]);
}

#[test]
fn every_row_and_cell_is_read() {
    let tables: [(&str, &[&str]); 8] = [
        (
            "customer_id,name,country\nc1,Ann,NO\nc2,Budi,ID\nc3,Cy,US\n",
            &["Ann", "Budi", "Cy", "ID", "NO", "US", "c1", "c2", "c3"],
        ),
        ("id\ttitle\n1\t\"Heroes\n2\tLow\n3\t12\" single\n", &["\"Heroes", "1", "12\" single", "2", "3", "Low"]),
        ("id\ttitle\n1\t\"Heroes\n2\t12\"\n", &["\"Heroes", "1", "12\"", "2"]),
        ("id,note\r1,\"a\nb\"\r2,c\nd\r3,e\r", &["1", "2", "3", "a\nb", "c\nd", "e"]),
        ("#id,name\n1,Ann\n", &["1", "Ann"]),
        ("id, name\n1, \"Lee, Ann\"\n2,\"Bo\" Wu\n", &["\"Bo\" Wu", "1", "2", "Lee, Ann"]),
        ("name\nLee, Ann\nWu, Bo\n", &["Lee, Ann", "Wu, Bo"]),
        ("sep=;\nPeople;\nname;born\nAnn;1950\n", &["1950", "Ann"]),
    ];
    let lab = Lab::new();
    for (text, expected) in tables {
        assert_eq!(cells(lab.write("t.csv", text), "t.csv"), expected, "{text:?}");
    }
    assert_eq!(cells(lab.write("t.csv", "name\nAnn Lee\n"), "t.csv --id-column name"), ["Ann Lee"]);
}

#[test]
fn what_would_lose_a_row_is_refused() {
    let lab = Lab::new();
    let tables = [
        ("id,name\n1,Ann\n2,Bo\n1,Cy\n", "t.csv:4:1: the id 1 is in line 2 too"),
        ("id,title\n1,\"Heroes\n2,Low\n3,12\" single\n", "t.csv:2:1: a quote is not closed"),
        ("1,Ann\n2,Bo\n", "t.csv:1:1: this row holds data"),
    ];
    for (text, message) in tables {
        lab.write("t.csv", text).fails("query t.csv 'ASK {}'", 1, &[message]);
    }
    assert_eq!(cells(lab.write("t.csv", tables[0].0), "t.csv --id-column none").len(), 6);
    lab.fails("query t.csv --id-column key 'ASK {}'", 1, &["no column key", "id, name"]);
}

#[test]
fn a_column_is_found_by_its_header_and_has_a_name_in_xml() {
    let lab = lab();
    let header = |text: String| text.replace("born,town", "yearOfBirth,price ($)");
    lab.write("a.csv", header(lab.read("a.csv")).replace(&format!(",{},", Person::new(0).born[0]), ",1700,"));
    lab.write("b.csv", lab.read("b.csv").replace("town", "2020"));
    let links = lab.link("a.csv b.csv --must-match yearOfBirth=Born --must-match 'price ($)=2020'");
    assert!(links.len() > 15 && !ids(&links).contains(&(1, 20)));
    lab.write("links.tsv", crate::harness::table(&links)).ok("fuse a.csv b.csv links.tsv -o m.rdf");
    assert!(lab.read("m.rdf").contains("<price ") && lab.read("m.rdf").contains("<_2020 "));
    lab.write("c.nt", "<urn:c> <http://example.org/2020> \"x\" .").write("l.tsv", "1\turn:c\n");
    lab.fails("fuse a.csv c.nt l.tsv -o n.rdf", 1, &["XML has no name for the property"]);
}
