//! `fuse`, `dedupe` and `recommend`.

use std::collections::{BTreeMap, BTreeSet};

use oxrdf::{GraphName, Term};

use crate::harness::{EXAMPLE, LIBRARY, Lab, Links, NOTICE, assert_f1, pairs};
use crate::world::{Person, iri};

/// Seeded random graphs and links, with bans, chains and tied confidences.
#[test]
fn fusing_loses_no_statement_and_ignores_the_order_of_links() {
    let lab = Lab::new();
    for seed in 0..25 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut statement = |side: &str| {
            let objects = [
                format!("<{side}:{}>", random.u8(..8)),
                format!("\"0{}\"^^<x:int>", random.u8(..3)),
                "\"É\"@fr".into(),
                "\"1.0\"".into(),
            ];
            format!("<{side}:{}> <p:{}> {} .\n", random.u8(..8), random.u8(..3), random.choice(objects).unwrap())
        };
        let graphs = ["a", "b"].map(|side| (0..20).map(|_| statement(side)).collect::<String>());
        let mut rows: Vec<String> = (0..12)
            .map(|row| {
                format!(
                    "a:{}\tb:{}\t0.{}\t{}\n",
                    random.u8(..8),
                    random.u8(..8),
                    random.u8(6..9),
                    if row < 2 { "!=" } else { "=" }
                )
            })
            .collect();
        let bans = rows[..2].to_vec();
        lab.write("a.nt", &graphs[0]).write("b.nt", &graphs[1]);
        let [fused, again] = [0, 1].map(|_| {
            random.shuffle(&mut rows);
            lab.write("links.tsv", format!("source\ttarget\tconfidence\trelation\n{}", rows.concat()))
                .ok("fuse a.nt b.nt links.tsv -o fused.nq");
            lab.read("fused.nq")
        });
        assert_eq!(fused, again);

        let quads: Vec<_> = oxttl::NQuadsParser::new().for_slice(&fused).map(Result::unwrap).collect();
        let added = quads.iter().filter(|quad| quad.graph_name == GraphName::DefaultGraph);
        let canonical: BTreeMap<String, String> =
            added.map(|quad| (quad.object.to_string(), quad.subject.to_string())).collect();
        let renamed = |term: Term| canonical.get(&term.to_string()).cloned().unwrap_or_else(|| term.to_string());
        for (name, graph) in ["/a.nt>", "/b.nt>"].into_iter().zip(&graphs) {
            let said = oxttl::NTriplesParser::new()
                .for_slice(graph)
                .map(Result::unwrap)
                .map(|triple| [renamed(triple.subject.into()), triple.predicate.to_string(), renamed(triple.object)]);
            let kept = quads
                .iter()
                .filter(|quad| quad.graph_name.to_string().ends_with(name))
                .map(|quad| [quad.subject.to_string(), quad.predicate.to_string(), quad.object.to_string()]);
            assert_eq!(said.collect::<BTreeSet<_>>(), kept.collect());
        }
        for ban in bans {
            let ends: Vec<String> =
                ban.split('\t').take(2).map(|end| renamed(oxrdf::NamedNode::new_unchecked(end).into())).collect();
            assert_ne!(ends[0], ends[1]);
        }
    }
}

#[test]
fn a_chain_that_breaks_a_stated_difference_is_cut_at_its_weakest_link() {
    let lab = Lab::new();
    lab.write("a.nt", "<a:1> <http://www.w3.org/2002/07/owl#differentFrom> <a:2> .\n_:x <p:p> \"a\" .\n")
        .write("b.nt", "_:x <p:p> \"b\" .\n");
    let fusion = lab
        .write("links.tsv", "a:1\tb:1\t0.9\na:3\tb:1\t0.6\na:3\tb:2\t0.8\na:2\tb:2\t0.7\n")
        .json("fuse a.nt b.nt links.tsv -o fused.ttl");
    assert_eq!(
        (fusion["cuts"].as_array().unwrap().len(), fusion["cuts"][0]["link"]["confidence"].as_f64()),
        (1, Some(0.6))
    );
    assert!(
        lab.ok("query fused.ttl 'ASK { ?x <p:p> \"a\", \"b\" }'").out.contains("false"),
        "blank nodes of two graphs stay apart"
    );
}

#[test]
fn conflicts_are_listed_and_properties_unified_on_request() {
    let lab = Lab::new();
    lab.write(
        "library.ttl",
        lab.read("library.ttl").replace("\"1862\"", "\"1863\"").replace("\"1831\"", "\"1831-03-16\""),
    );
    let fusion = lab.json(&format!("fuse {EXAMPLE} reference.tsv -o fused.ttl --unify-properties"));
    let years: Vec<_> = fusion["conflicts"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|conflict| conflict["properties"][0] == "https://schema.org/datePublished")
        .collect();
    assert!(
        matches!(years[..], [conflict] if conflict["entity"] == format!("{LIBRARY}b410") && conflict["values"][1][0] == "1862"),
        "{years:?}"
    );
    assert!(
        lab.ok(&format!("query fused.ttl 'ASK {{ <{NOTICE}o58c> schema:author <{LIBRARY}p07> }}'"))
            .out
            .contains("true")
    );
}

#[test]
fn dedupe_writes_every_pair_of_each_cluster_once() {
    let lab = Lab::new();
    let copies = || (0..300).chain(1000..1080).chain(2000..2030);
    lab.people("a", copies(), |number, _| {
        let person = Person::new(number % 1000);
        format!(
            ":name {:?} ; :born {} ; :town {:?}",
            if number < 1000 { person.name.clone() } else { person.inverted_name() },
            person.born[0],
            person.town
        )
    });
    let all = copies().flat_map(|a| copies().map(move |b| (a, b))).filter(|(a, b)| a % 1000 == b % 1000);
    let expected: Links = all.map(|(a, b)| (iri("a", a), iri("a", b))).filter(|(a, b)| a < b).collect();
    let found = pairs(&lab.ok("dedupe a.ttl --model none --format tsv").out);
    assert!(found.iter().all(|(a, b)| a < b));
    assert_f1(&found, &expected, 0.98);
}

#[test]
fn dedupe_leaves_siblings_alone() {
    let found = pairs(&Lab::new().ok("dedupe bibliotheque.ttl --model none --format tsv").out);

    assert!(found.is_empty(), "{found:?}");
}

#[test]
fn recommendations_cross_the_links_and_give_their_reason() {
    let lab = Lab::new();
    let names = |side: &str, names: &[&str]| {
        names.iter().map(|name| format!("<{side}:{name}> <p:name> \"Dr {name}\" .\n")).collect::<String>()
    };
    lab.write("a.ttl", names("a", &["ada", "bob"]) + "<a:paper> <http://purl.org/dc/terms/creator> <a:ada>, <a:bob> .");
    lab.write("b.ttl", names("b", &["ada", "bob", "cy", "di", "ed"]) + "<b:bob> <p:wrote> <b:1> . <b:cy> <p:wrote> <b:1> . <b:di> <p:wrote> <b:2>, <b:3> . <b:ed> <p:wrote> <b:2> . <b:ada> <p:wrote> <b:4> .");
    lab.write("links.tsv", "a:ada\tb:ada\na:bob\tb:bob\n").fails(
        "recommend a.ttl b.ttl links.tsv --all",
        1,
        &["--authorship"],
    );
    for scorer in ["blend", "adamic-adar", "transe", "gnn"] {
        let suggestions =
            lab.json(&format!("recommend a.ttl b.ttl links.tsv --authorship ^p:wrote --for a:ada --scorer {scorer}"));
        let targets: BTreeSet<&str> =
            suggestions.as_array().unwrap().iter().map(|suggestion| suggestion["target"].as_str().unwrap()).collect();
        assert_eq!(targets, ["b:cy", "b:di", "b:ed"].into(), "{scorer}");
        // Seven triples are too few to train on.
        assert!(
            scorer == "transe" || suggestions[0]["reason"].as_str().unwrap().contains("both wrote with Dr bob"),
            "{scorer}"
        );
    }
    lab.ok("recommend a.ttl b.ttl links.tsv --authorship ^wrote --all -o all.tsv");
    assert!(
        lab.read("all.tsv").starts_with("source\ttarget\tscore\na:ada\tb:cy\t")
            && pairs(&lab.read("all.tsv")).len() == 5
    );
}
