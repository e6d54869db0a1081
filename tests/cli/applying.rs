//! `fuse`, `dedupe` and `recommend`.

use std::collections::{BTreeMap, BTreeSet};

use oxrdf::{GraphName, Term};

use crate::harness::{EXAMPLE, LIBRARY, Lab, Links, NOTICE, assert_f1, pairs, table, truth};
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
        let added = quads
            .iter()
            .filter(|quad| quad.graph_name == GraphName::DefaultGraph && quad.predicate.as_str().ends_with("#sameAs"));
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
        .write("b.nt", "_:x <p:p> \"b\" .\n<b:1> <p:q> <b:2> .\n");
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
        let targets: std::collections::BTreeSet<&str> =
            suggestions.as_array().unwrap().iter().map(|suggestion| suggestion["target"].as_str().unwrap()).collect();
        assert_eq!(targets, ["b:cy", "b:di", "b:ed"].into(), "{scorer}");
        // Seven triples are too few to train on.
        let has_reason = suggestions[0]["reason"].as_str().unwrap().contains("both wrote with Dr bob");
        assert!(scorer == "transe" || (suggestions[0]["target"] == "b:cy" && has_reason), "{scorer}");
    }
    lab.ok("recommend a.ttl b.ttl links.tsv --authorship ^wrote --all -o all.tsv");
    assert!(
        lab.read("all.tsv").starts_with("source\ttarget\tscore\na:ada\tb:cy\t")
            && pairs(&lab.read("all.tsv")).len() == 5
    );
}

#[test]
fn conflicts_are_listed_however_many_there_are() {
    let lab = Lab::new();
    lab.people("a", 0..20, |_, person| format!(":name {:?} ; :born \"{}-03-04\"", person.name, person.born[0]));
    lab.write("links.tsv", table(&truth(0..20)));
    for wrong in [1, 11, 20] {
        lab.people("b", 0..20, |number, person| {
            let (given, family) = person.name.split_once(' ').unwrap();
            format!(
                ":name \"{family}, {}.\" ; :birthDate \"4 March {}\"",
                &given[..1],
                person.born[0] + 40 * u16::from(number < wrong)
            )
        });
        assert_eq!(lab.json("fuse a.ttl b.ttl links.tsv -o fused.ttl")["conflicts"].as_array().unwrap().len(), wrong);
    }
}

#[test]
fn quads_keep_named_graphs_apart_and_say_which_of_two_merged_iris_a_statement_was_about() {
    let lab = Lab::new();
    lab.write("a.trig", "<g:1> { <a:1> <p:p> 1 . <a:2> <p:p> 2 } <g:2> { <a:1> <p:p> 3 }")
        .write("b.trig", "<g:1> { <b:1> <p:p> 4 }");
    lab.write("links.tsv", "a:1\tb:1\na:2\tb:1\n").ok("fuse a.trig b.trig links.tsv -o fused.nq");
    let quads: Vec<_> = oxttl::NQuadsParser::new().for_slice(&lab.read("fused.nq")).map(Result::unwrap).collect();
    let places = |value: &str| -> Vec<String> {
        let found =
            quads.iter().filter(|quad| matches!(&quad.object, Term::Literal(literal) if literal.value() == value));
        found.map(|quad| format!("{} {}", quad.subject, quad.graph_name)).collect()
    };
    assert_eq!(places("2"), ["<a:1> <g:1>", "<a:2> <urn:sameas:as-written/g%3A1>"]);
    assert_eq!(places("3"), ["<a:1> <g:2>", "<a:1> <urn:sameas:as-written/g%3A2>"]);
    assert_eq!(places("4"), ["<a:1> <urn:sameas:input/b.trig/g%3A1>"]);
}

#[test]
fn any_number_of_graphs_fuse_into_a_table_with_conflicts_marked() {
    let lab = Lab::new();
    lab.write("a.csv", "id,name,born\na1,Ann Lee,1950\na2,=Bo,-44\n")
        .write("b.ttl", "<urn:b1> <urn:name> \"Ann Lee\" ; <urn:home> [ <urn:town> \"Oslo\" ] .");
    lab.write("c.csv", "id,Born\nc1,1970\n").write("links.csv", "source,target\na1,urn:b1\nurn:b1,c1\n");
    assert_eq!(lab.json("fuse a.csv b.ttl c.csv links.csv -o fused.ttl --table fused.csv")["merged"], 1);
    let rows: Vec<BTreeMap<String, String>> =
        csv::Reader::from_path(lab.path("fused.csv")).unwrap().deserialize().map(Result::unwrap).collect();
    let row = |id: &str, columns: &[&str]| {
        let row = rows.iter().find(|row| row["a: id"] == id).unwrap();
        columns.iter().map(|&column| row[column].as_str()).collect::<Vec<_>>().join(";")
    };
    assert_eq!(rows.len(), 2);
    assert_eq!(
        row("a1", &["conflicts", "a: born", "c: born", "c: id", "b: IRI", "b: home/town"]),
        "born;1950;1970;c1;urn:b1;Oslo"
    );
    assert_eq!(row("a2", &["conflicts", "a: name", "a: born", "c: IRI"]), ";'=Bo;-44;");
}

/// Twelve teams. Each year two more members of each write together, and the target has them all.
fn write_teams(lab: &Lab) {
    const TEAM: usize = 6;
    let members: Vec<(usize, usize)> = (0..TEAM).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    for side in ["a", "b"] {
        let mut text: String = (0..12 * TEAM)
            .map(|person| format!("<{side}:{person}> <p:name> {:?} .\n", Person::new(person).name))
            .collect();
        // The first and the last of a team never write together.
        for (team, (year, (a, b))) in (0..12).flat_map(|team| (2000..).zip(&members).map(move |paper| (team, paper))) {
            if (*a, *b) != (TEAM - 1, 0) && (side == "b" || year < 2003) {
                let [a, b] = [a, b].map(|member| team * TEAM + member);
                text += &format!("<{side}:paper{team}-{year}> <p:by> <{side}:{a}>, <{side}:{b}> ; <p:year> {year} .\n");
            }
        }
        lab.write(&format!("{side}.ttl"), text);
    }
    lab.write("links.tsv", (0..12 * TEAM).map(|person| format!("a:{person}\tb:{person}\n")).collect::<String>());
}

#[test]
fn every_scorer_puts_the_missing_team_mate_first_among_seventy() {
    let lab = Lab::new();
    write_teams(&lab);
    for scorer in ["blend", "adamic-adar", "transe", "gnn"] {
        let job = format!("recommend a.ttl b.ttl links.tsv --authorship p:by --scorer {scorer}");
        let suggestions = lab.json(&format!("{job} --for a:6"));
        assert_eq!(
            (suggestions.as_array().unwrap().len(), &suggestions[0]["target"]),
            (10, &"b:11".into()),
            "{scorer}"
        );
        assert!(suggestions[0]["reason"].as_str().unwrap().contains("both wrote with"), "{scorer}");
        // The second member joined the last in the last three years, and so did the third.
        let validation = lab.json(&format!("{job} --validate"));
        assert!(
            validation["until"] == 2011 && validation["people"] == 12 && validation["hit_rate"].as_f64() > Some(0.9),
            "{scorer} {validation}"
        );
    }
}

#[test]
fn a_conflict_between_any_two_of_many_graphs_is_found() {
    let lab = Lab::new();
    let sides = Vec::from_iter((0..7).map(|number| format!("g{number}")));
    // All the graphs have the first twenty people. Only the last two have the next, and they disagree on a year.
    for (at, side) in sides.iter().enumerate() {
        lab.people(side, 0..if at < 5 { 20 } else { 21 }, |number, person| {
            format!(":name {:?} ; :born {}", person.name, if (at, number) == (6, 20) { 1700 } else { person.born[0] })
        });
    }
    let to_last = |side: &String| (0..21).map(|number| (iri(side, number), iri("g6", number))).collect::<Vec<_>>();
    let mut links: Links = sides[..5].iter().flat_map(|side| to_last(side).into_iter().take(20)).collect();
    links.extend(to_last(&sides[5]));
    lab.write("links.tsv", table(&links));
    let fusion = lab.json(&format!("fuse {}.ttl links.tsv -o fused.ttl", sides.join(".ttl ")));
    let conflicts = fusion["conflicts"].as_array().unwrap();
    assert_eq!(conflicts.len(), 1, "{conflicts:?}");
    assert_eq!((conflicts[0]["graphs"].to_string(), &conflicts[0]["values"][1][0]), ("[5,6]".into(), &"1700".into()));
}
