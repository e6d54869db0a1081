//! `benchmark` and `melt`, against figures that are known by construction.

use std::collections::BTreeMap;

use crate::harness::{Lab, table, truth};
use crate::served::Served;
use crate::world::{Person, iri};

/// Two pairs. In `easy`, 20 people have the same name on both sides. In `turned`, 30 of 40 have it the other way round.
fn with_track() -> Lab {
    let lab = Lab::new();
    for (pair, count) in [("easy", 20), ("turned", 40)] {
        let name = |number: usize, person: Person| {
            if count == 40 && number >= 10 { person.inverted_name() } else { person.name }
        };
        lab.people("a", 0..count, |_, person| format!(":name {:?}", person.name));
        lab.people("b", 0..count, |number, person| format!(":name {:?}", name(number, person)));
        lab.write(&format!("track/{pair}/source.ttl"), lab.read("a.ttl"))
            .write(&format!("track/{pair}/target.ttl"), lab.read("b.ttl"));
        lab.write(&format!("track/{pair}/reference.tsv"), table(&truth(0..count)));
    }
    lab
}

/// The cells of these `columns` in each row of the results, by "pair/method/setting".
fn results(lab: &Lab, flags: &str, columns: &[&str]) -> BTreeMap<String, String> {
    lab.ok(&format!("benchmark track -o results.csv {flags}"));
    let rows = csv::Reader::from_path(lab.path("results.csv")).unwrap().into_deserialize::<BTreeMap<String, String>>();
    let joined = |row: &BTreeMap<String, String>, columns: &[&str], separator| {
        Vec::from_iter(columns.iter().map(|&column| &*row[column])).join(separator)
    };
    rows.map(Result::unwrap)
        .map(|row| (joined(&row, &["pair", "method", "setting"], "/"), joined(&row, columns, " ")))
        .collect()
}

#[test]
fn each_method_and_system_gets_its_row_and_its_means() {
    let lab = with_track();
    lab.write("other/Other-easy.tsv", table(&truth(15..25)));
    let rows = results(&lab, "--model none --system Other=other", &["precision", "recall", "f1", "hits_at_1"]);
    for (row, expected) in [
        ("turned/sameas", "1.000000 1.000000 1.000000 1.000000"),
        ("turned/equal-names", "1.000000 0.250000 0.400000 0.250000"),
        ("micro mean/equal-names", "1.000000 0.500000 0.666667 0.500000"),
        ("macro mean/equal-names", "1.000000 0.625000 0.700000 0.625000"),
        ("easy/Other", "0.500000 0.250000 0.333333 "),
        ("turned/Other", "   "),
        ("micro mean/Other", "0.500000 0.083333 0.142857 "),
    ] {
        assert_eq!(rows[&format!("{row}/extended")], expected, "{row}");
    }
}

#[test]
fn a_failure_costs_only_its_row_and_a_finished_run_is_not_repeated() {
    let lab = with_track();
    let whole = lab.read("track/turned/target.ttl");
    let errors = results(lab.write("track/turned/target.ttl", "no Turtle"), "--model none --method sameas", &["error"]);
    assert!(
        errors["turned/sameas/extended"].contains("target.ttl") && errors["easy/sameas/extended"].is_empty(),
        "{errors:?}"
    );
    let runs = |flags: &str| {
        lab.ok(&format!("benchmark track --model none --method sameas {flags}")).err.matches("Running").count()
    };
    lab.write("track/turned/target.ttl", whole);
    assert_eq!([runs(""), runs(""), runs("dlinker")], [1, 0, 2]);
    lab.fails("benchmark track --method rdgcm", 2, &["rdgcn"]);
    lab.fails("benchmark track/easy/.. track", 2, &["two pairs are called easy"]);
    lab.fails("benchmark sameas-runs", 1, &["source.*, target.* and reference.*"]);
}

#[test]
fn a_pair_says_how_it_is_judged_and_the_limited_setting_hides_other_entities() {
    let lab = with_track();
    lab.write("track/easy/reference.tsv", table(&truth(0..10)));
    let links = |flags: &str, setting: &str| {
        results(&lab, &format!("--model none {flags}"), &["links"])[&format!("easy/sameas/{setting}")].clone()
    };
    assert_eq!(
        [links("", "extended"), links("--judge either", "extended"), links("--setting limited", "limited")],
        ["20", "10", "10"]
    );
    lab.write("track/easy/scope.txt", String::from_iter((0..13).map(|number| iri("a", number) + "\n")));
    assert_eq!(links("", "extended"), "13");
    lab.write("track/easy/pair.json", r#"{"scoring": "partial"}"#).write("track/easy/known.tsv", table(&truth(0..15)));
    assert_eq!(links("", "extended"), "15");
}

#[test]
fn only_a_supervised_method_gets_seeds_and_they_are_not_scored() {
    let (lab, server) = (with_track(), crate::models::embeddings_server(|_| ()));
    let flags = format!("--model {} --method equal-names 'bert-int --untrained'", server.address);
    let rows = results(&lab, &flags, &["seeds", "reference"]);
    assert_eq!(
        [&rows["turned/equal-names/extended"], &rows["turned/bert-int --untrained/extended"]],
        ["0 40", "12 28"]
    );
    let seeds = || lab.read("sameas-runs/turned/extended/bert-int+--untrained/seeds.tsv");
    let first = seeds();
    results(&lab, &format!("{flags} --split 1"), &[]);
    assert_ne!(first, seeds());
}

#[test]
fn melt_uploads_two_graphs_and_gets_the_alignment() {
    let lab = with_track();
    let call = |server: &Served, flags: &str| {
        lab.run(&format!("curl -s --noproxy '*' -w '\n%{{http_code}}' {flags} http://{}{}", server.host, server.path))
            .out
    };
    let (server, uploads) = (Served::start(&lab, "melt --port 0 --model none"), "-F source=@a.ttl -F target=@b.ttl");
    assert!(server.host.starts_with("127.0.0.1:"));
    lab.write("seed.tsv", format!("{}\t{}\n", iri("a", 0), iri("b", 1)));
    lab.write("found.rdf", call(&server, &format!("{uploads} -F parameters=@seed.tsv")).strip_suffix("200").unwrap());
    assert_eq!(lab.json("eval found.rdf track/turned/reference.tsv")["f1"], 1.0);
    lab.write(
        "found.rdf",
        call(&server, &format!("{uploads} -F inputAlignment=@seed.tsv")).strip_suffix("200").unwrap(),
    );
    assert_eq!(lab.json("eval found.rdf seed.tsv")["recall"], 1.0);

    let by_address =
        format!("-d source=file://{} -d target=file://{}", lab.path("a.ttl").display(), lab.path("b.ttl").display());
    assert!(call(&server, "-F source=@a.ttl").ends_with("the request has no target\n400"));
    assert!(call(&server, "-F source=@a.ttl -F 'target=@seed.tsv;filename=../b.ttl'").starts_with("target."));
    assert!(call(&server, &format!("{uploads} -H 'Origin: http://localhost'")).ends_with("403"));
    assert!(call(&server, &by_address).ends_with("415"));

    let mut lab_with_own_temporaries = Lab::new();
    lab_with_own_temporaries.variables.push(("TMPDIR", lab.path("").display().to_string()));
    let reading = Served::start(&lab_with_own_temporaries, "melt --port 0 --model none --read-urls");
    let file = call(&reading, &by_address);
    assert_eq!(
        lab.json(&format!("eval {} track/turned/reference.tsv", file.strip_suffix("\n200").unwrap()))["f1"],
        1.0
    );
}
