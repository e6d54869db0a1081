//! `eval` and `profile`, against figures worked out by hand.

use serde_json::{Value, json};

use crate::harness::{EXAMPLE, Lab};

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("reference.tsv", "a:1\tb:1\na:2\tb:2\na:2\tb:3\na:4\tb:4\nc:5\tc:5\n");
    lab.write("links.tsv", "source\ttarget\tconfidence\na:1\tb:1\t0.95\na:2\tb:2\t0.85\na:4\tb:9\t0.65\na:8\tb:4\t0.62\na:7\tb:7\t0.55\nc:5\tc:5\t1\n");
    lab
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 1e-6, "{value} is not {expected}");
}

#[test]
fn scores_are_over_sets_and_follow_the_judge() {
    let lab = lab();
    for (judge, links) in [("all", 5.0), ("sources", 3.0), ("targets", 3.0), ("either", 4.0)] {
        let scores = lab.json(&format!("eval links.tsv reference.tsv --judge {judge}"));
        assert_near(&scores["precision"], 2.0 / links);
        assert_near(&scores["recall"], 0.5);
        assert_near(&scores["f1"], 4.0 / (links + 4.0));
    }
    assert!(lab.ok("eval links.tsv reference.tsv").out.contains("--judge either"));
}

#[test]
fn details_cover_ranks_calibration_and_kinds() {
    let lab = lab();
    lab.write("candidates.tsv", "a:1\tb:1\t7\na:1\tb:2\t-3\na:2\tb:9\t0.5\na:2\tb:3\t0.5\n");
    let details = lab.json("eval links.tsv reference.tsv --candidates candidates.tsv");
    // A tie counts against the right answer, and a:4 was never proposed.
    assert_near(&details["ranking"]["hits_at_1"], 1.0 / 3.0);
    assert_near(&details["ranking"]["mrr"], 0.5);
    assert_near(&details["calibration_error"], (0.05 + 0.15 + 0.65 + 0.62 + 0.55) / 5.0);
    assert_near(&details["curve"][4]["threshold"], 0.85);
    assert_near(&details["curve"][4]["recall"], 0.5);
    assert_eq!(
        [&details["by_cardinality"][1]["name"], &details["by_cardinality"][1]["reference"]],
        [&json!("1:n"), &json!(2)]
    );
    assert_eq!([&details["false_links"][0]["target"], &details["missed_links"][0]["target"]], ["b:9", "b:3"]);
}

#[test]
fn mistakes_get_labels_and_classes_from_the_graphs() {
    let lab = Lab::new();
    lab.ok(&format!("link {EXAMPLE} --model none --source-class Person -o links.tsv"));
    let text = lab.ok(&format!("eval links.tsv reference.tsv --details --graphs {EXAMPLE}")).out;
    assert!(text.contains("\"War and Peace\" = \"Guerre et Paix\"") && text.contains("9          9  Person"), "{text}");
}

#[test]
fn swapped_sides_and_strange_namespaces_are_pointed_out() {
    let lab = lab();
    assert!(lab.write("swapped.tsv", "b:1\ta:1\n").ok("eval swapped.tsv reference.tsv").out.contains("swapped"));
    assert!(
        lab.write("strange.tsv", "x:1\tb:1\n")
            .ok("eval strange.tsv reference.tsv")
            .out
            .contains("No source IRI of the reference occurs")
    );
    lab.fails("eval library.ttl reference.tsv", 1, &["not a file of links"]);
}

#[test]
fn profile_measures_shape_and_leaks() {
    let lab = Lab::new();
    let owl = "<http://www.w3.org/2002/07/owl#sameAs>";
    lab.write(
        "a.nt",
        format!("<a:x> <p:p> <a:y> .\n<a:x> <p:name> \"kitten\" .\n<a:z> <p:p> <a:y> .\n<a:y> {owl} <b:w> .\n"),
    );
    lab.write("b.nt", "<b:x> <q:q> <b:w> .\n<b:x> <q:name> \"mitten\" .\n").write("both.tsv", "a:x\tb:x\na:y\tb:w\n");
    let profile = lab.json("profile a.nt b.nt --reference both.tsv --model none --report profile.html");
    // Degrees 1, 1, 1, 3 against 1, 1.
    let divergence = (0.75 * (0.75_f64 / 0.875).ln() + 0.25 * 2.0_f64.ln() + (1.0_f64 / 0.875).ln()) / 2.0;
    assert_near(&profile["degree_divergence"], divergence);
    assert_near(&profile["largest_degree_difference"], 0.25);
    assert_near(&profile["size_similarity"], 0.5);
    for leak in ["answers_in_iris", "stated_in_graphs"] {
        assert_near(&profile["reference"][leak], 0.5);
    }
    assert_near(&profile["reference"]["levenshtein_similarity"], f64::midpoint(5.0 / 6.0, 0.0));
    assert!(lab.read("profile.html").contains("Entities by how many neighbours"));
}

#[test]
fn a_class_of_blank_nodes_is_no_entity() {
    let lab = Lab::new();
    lab.write("a.ttl", "<urn:work> <urn:genre> [ a <urn:Genre> ; <urn:name> \"sonata\" ] .");
    assert_eq!(lab.json("profile a.ttl library.ttl --model none")["source"]["entities"], 1);
}

#[test]
fn a_scope_a_threshold_and_known_links_say_what_is_judged() {
    let lab = lab();
    lab.write("scope.txt", "\u{feff}a:1\r\n\r\n<a:4>\r\n").write("known.tsv", "a:7\tb:0\n").write("other.txt", "z:1");
    lab.write("a.ttl", "<a:2> a <a:Work> . <a:8> a <a:Work> . <a:1> a <a:Town> .").write("b.ttl", "<b:2> a <b:Work> .");
    for (flags, expected) in [
        ("--scope scope.txt", [1, 2, 2]),
        ("--scope-class Work --graphs a.ttl b.ttl", [1, 2, 2]),
        ("--threshold 0.65", [2, 3, 4]),
        ("--judge sources --known known.tsv", [2, 4, 4]),
    ] {
        let scores = lab.json(&format!("eval links.tsv reference.tsv {flags}"));
        assert_eq!(json!([scores["correct"], scores["links"], scores["reference"]]), json!(expected), "{flags}");
    }
    lab.fails(
        "eval links.tsv reference.tsv --scope other.txt",
        1,
        &["no source of the reference is in the scope", "a:1"],
    );
}

#[test]
fn a_small_reference_gets_intervals_and_all_curves_have_one_grid() {
    let lab = lab();
    // Wilson's interval for 2 of 4 is .150 to .850.
    assert!(lab.ok("eval links.tsv reference.tsv").out.contains("recall 0.15 to 0.85"));
    let grid = |links: &str| {
        let curve = lab.json(&format!("eval {links} reference.tsv"))["curve"].take();
        Vec::from_iter(curve.as_array().unwrap().iter().map(|point| point["threshold"].clone()))
    };
    assert_eq!((grid("links.tsv").len(), grid("links.tsv")), (22, grid("reference.tsv")));
}
