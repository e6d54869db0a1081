//! What the matcher gets right, on generated graphs.

use crate::harness::{EXAMPLE, LIBRARY, Lab, Links, NOTICE, assert_f1, pairs, table, truth};
use crate::world::{Person, TYPE, iri, word};

fn full(_: usize, Person { name, born, town, motto }: Person) -> String {
    format!(":name {name:?} ; :born \"{}-{:02}-{:02}\" ; :town {town:?} ; :motto {motto:?}", born[0], born[1], born[2])
}

fn terse(_: usize, person: Person) -> String {
    format!(":p1 {:?} ; :p2 {} ; :p3 [ :p4 {:?} ]", person.inverted_name(), person.born[0], person.town)
}

#[test]
fn the_example_is_linked_without_a_false_link() {
    let lab = Lab::new();
    let (found, reference) = (lab.link(EXAMPLE), pairs(&lab.read("reference.tsv")));
    assert!(found.is_subset(&reference));
    assert_f1(&found, &reference, 0.95);
}

#[test]
fn partners_may_be_rare() {
    let lab = Lab::new();
    lab.people("a", 0..1000, full).people("b", 940..2000, terse);
    assert_f1(&lab.link("a.ttl b.ttl"), &truth(940..1000), 0.93);
}

#[test]
fn graphs_with_no_entity_in_common_get_next_to_no_links() {
    let lab = Lab::new();
    lab.people("a", 0..1000, full).people("b", 1000..2000, full);
    assert!(lab.link("a.ttl b.ttl").len() <= 5);
}

#[test]
fn several_partners_are_detected_both_ways_and_can_be_forbidden() {
    let lab = Lab::new();
    let twice =
        |number: usize, _| terse(0, Person::new(number % 1000)) + if number < 1000 { "" } else { " ; :note \"copy\"" };
    lab.people("a", 0..400, full).people("b", (0..400).chain(1000..1150), twice);
    let expected: Links =
        (0..400).chain(1000..1150).map(|number| (iri("a", number % 1000), iri("b", number))).collect();
    assert_f1(&lab.link("a.ttl b.ttl"), &expected, 0.97);
    assert_f1(&lab.link("b.ttl a.ttl").into_iter().map(|(b, a)| (a, b)).collect(), &expected, 0.97);
    assert_f1(&lab.link("a.ttl b.ttl --cardinality 1:n"), &expected, 0.97);
    for cardinality in ["1:1", "n:1"] {
        let sources: Vec<String> =
            lab.link(&format!("a.ttl b.ttl --cardinality {cardinality}")).into_iter().map(|link| link.0).collect();
        assert!(sources.len() >= 250 && sources.windows(2).all(|pair| pair[0] != pair[1]));
    }
}

#[test]
fn row_numbers_and_timestamps_do_not_drive_links() {
    let lab = Lab::new();
    let record = |row: usize| {
        format!(" ; :row {row} ; :key \"rec-{row:05}\" ; :saved \"2024-05-01T10:{:02}:{:02}Z\"", row / 60, row % 60)
    };
    lab.people("a", 0..400, |number, person| format!(":name {:?}{}", person.name, record(number)));
    lab.people("b", 200..600, |number, person| format!(":label {:?}{}", person.name, record(number - 200)));
    assert_f1(&lab.link("a.ttl b.ttl"), &truth(200..400), 0.97);
}

#[test]
fn a_real_identifier_separates_namesakes() {
    type Spelling = fn(usize) -> String;
    let spellings: [[Spelling; 2]; 3] = [
        [|number| format!("{}", 7000 + number), |number| format!("\"{}\"", 7000 + number)],
        [
            |number| format!("<http://viaf.org/viaf/{}>", number * 7919),
            |number| format!("<https://viaf.org/viaf/{}/>", number * 7919),
        ],
        [
            |number| format!("\"GO:{:07}\"", number * 131),
            |number| format!("<https://identifiers.org/GO:{:07}>", number * 131),
        ],
    ];
    for [in_a, in_b] in spellings {
        let lab = Lab::new();
        let name = |number: usize| Person::new(if number < 100 { number / 2 } else { number }).name;
        lab.people("a", 0..300, |number, _| format!(":name {:?} ; :code {}", name(number), in_a(number)));
        lab.people("b", 0..300, |number, _| format!(":label {:?} ; :same {}", name(number), in_b(number)));
        assert_f1(&lab.link("a.ttl b.ttl"), &truth(0..300), 0.99);
    }
}

#[test]
fn a_tie_is_no_link_and_empty_values_are_not_equal() {
    let lab = Lab::new();
    let facts = |number: usize, person: Person| {
        format!(
            ":name {:?} ; :note \"\"",
            [person.name, "Twin Name".into(), " ".into()][(number >= 100) as usize + (number >= 102) as usize]
        )
    };
    lab.people("a", 0..103, facts).people("b", 0..103, facts);
    assert_eq!(lab.link("a.ttl b.ttl"), truth(0..100));
}

#[test]
fn initials_dates_and_model_numbers_compare_as_values() {
    let lab = Lab::new();
    lab.people("a", 0..300, |_, Person { name, born, .. }| {
        format!(":name {name:?} ; :born \"{}.{}.{}\"", born[2], born[1], born[0])
    });
    lab.people("b", 100..400, |_, Person { name, born, .. }| {
        format!(":n \"{}, {}.\" ; :b \"{}-{:02}\"", name.split(' ').nth(1).unwrap(), &name[..1], born[0], born[1])
    });
    assert_f1(&lab.link("a.ttl b.ttl"), &truth(100..300), 0.97);
    lab.people("a", 0..200, |number, _| {
        format!(":name \"Acme cordless phone KX-TG{}T\"", 1000 + number * number * 7 % 8009)
    });
    lab.people("b", 0..200, |number, _| {
        format!(":title \"kxtg{}t phone ({})\"", 1000 + number * number * 7 % 8009, word(number as u64 % 5))
    });
    assert_f1(&lab.link("a.ttl b.ttl"), &truth(0..200), 0.97);
}

#[test]
fn a_graph_with_no_text_is_linked_from_seeds() {
    let lab = Lab::new();
    let edges = |dropped: usize| {
        move |number: usize, _| {
            let mut random = fastrand::Rng::with_seed(number as u64);
            let edges = (0..4)
                .map(|relation| (relation, random.usize(..600)))
                .filter(|(relation, _)| (number + relation) % 9 != dropped);
            edges
                .map(|(relation, other)| format!(":r{} <{}>", relation + dropped, iri(["a", "b"][dropped], other)))
                .collect::<Vec<_>>()
                .join(" ; ")
        }
    };
    lab.people("a", 0..600, edges(0)).people("b", 0..600, edges(1)).write("seeds.tsv", table(&truth(0..120)));
    let found = lab.link("a.ttl b.ttl --seeds seeds.tsv");
    assert!(found.is_superset(&truth(0..120)));
    assert_f1(&found, &truth(0..600), 0.95);
    assert!(lab.ok("link a.ttl b.ttl --model none").err.contains("No links"));
}

#[test]
fn a_street_is_not_linked_to_the_person_it_is_named_after() {
    let lab = Lab::new();
    let named = |_, person: Person| format!(":name {:?}", person.name);
    lab.people("a", 0..320, named).people("b", 0..300, named);
    let street = |number: usize| {
        format!("<{}> {TYPE} :Street ; :name \"{} Street\" .\n", iri("street", number), Person::new(number).name)
    };
    lab.write("b.ttl", lab.read("b.ttl") + &(0..320).map(street).collect::<String>());
    assert_f1(&lab.link("a.ttl b.ttl"), &truth(0..300), 1.0);
}

#[test]
fn must_match_forbids_disagreement_and_ignores_gaps() {
    let lab = Lab::new();
    let year = |number: usize, person: &Person| {
        [format!("; :year {}", person.born[0] + 1), String::new(), format!("; :year {}", person.born[0])]
            [(number / 5).min(2)]
        .clone()
    };
    lab.people("a", 0..100, full).people("b", 0..100, |number, person| {
        format!(":n {:?} ; :m {:?} {}", person.name, person.motto, year(number, &person))
    });
    assert_eq!(lab.link("a.ttl b.ttl"), truth(0..100));
    assert_eq!(lab.link("a.ttl b.ttl --must-match born=http://example.org/b#year"), truth(5..100));
    lab.fails("link a.ttl b.ttl --model none --must-match bron=year", 1, &["no property bron", "born"]);
    // Neighbours agree when they are linked.
    assert_eq!(lab.link(&format!("{EXAMPLE} --must-match author=écritPar")), lab.link(EXAMPLE));
}

#[test]
fn the_result_does_not_depend_on_threads_triple_order_or_which_graph_comes_first() {
    let lab = Lab::new();
    let expected = lab.world(3000);
    let run = |arguments: &str| {
        lab.ok(&format!("link {arguments} --model none --format tsv --candidates c.tsv")).out + &lab.read("c.tsv")
    };
    let first = run("source.nt target.nt --threads 1");
    let text = lab.read("source.nt");
    let mut lines: Vec<&str> = text.lines().collect();
    fastrand::Rng::with_seed(1).shuffle(&mut lines);
    lab.write("shuffled.nt", lines.join("\n"));
    assert!(first == run("shuffled.nt target.nt --threads 5"));
    let found = lab.link("source.nt target.nt");
    assert_eq!(found, lab.link("target.nt source.nt").into_iter().map(|(b, a)| (a, b)).collect());
    assert!(expected.intersection(&found).count() * 100 >= expected.len() * 99);
}

#[test]
fn confidence_is_close_to_precision() {
    let lab = Lab::new();
    let vague = |number: usize, person: Person| {
        format!(":n \"{} {}\" ; :t {:?}", word(number as u64 * 7919 % 400), &person.name[..2], &person.town[..2])
    };
    lab.people("a", 0..1500, vague).people("b", 500..2000, vague).write("truth.tsv", table(&truth(500..1500)));
    lab.ok("link a.ttl b.ttl --model none -o links.tsv");
    let evaluation = lab.json("eval links.tsv truth.tsv");
    assert!(
        evaluation["links"].as_u64() > Some(500) && evaluation["calibration_error"].as_f64() < Some(0.05),
        "{}",
        evaluation["calibration"]
    );
}

#[test]
fn classes_and_queries_choose_what_is_linked() {
    let lab = Lab::new();
    let people: Links = lab.link(EXAMPLE).into_iter().filter(|link| link.0.contains("/p")).collect();
    assert_eq!(lab.link(&format!("{EXAMPLE} --source-class schema:Person --target-class Auteur")), people);
    assert_eq!(lab.link(&format!("{EXAMPLE} --source-select 'SELECT ?who {{ ?who schema:birthDate [] }}'")), people);
    lab.fails(
        &format!("link {EXAMPLE} --model none --source-class Persn"),
        1,
        &["no entity of the class Persn", "https://schema.org/Book"],
    );
    // Instances that are typed as classes, below their real class.
    let punned = |number, person| {
        full(number, person)
            + " ; a <http://www.w3.org/2002/07/owl#Class> ; <http://www.w3.org/2000/01/rdf-schema#subClassOf> :Gene"
    };
    lab.people("a", 0..40, punned)
        .people("b", 0..40, terse)
        .write("a.ttl", lab.read("a.ttl").replace(&format!("{TYPE} :Person ;"), ""));
    assert_eq!(lab.link("a.ttl b.ttl --source-class Gene"), truth(0..40));
}

#[test]
fn what_the_graphs_state_binds_and_shared_iris_need_no_link() {
    let lab = Lab::new();
    let owl = "http://www.w3.org/2002/07/owl#";
    lab.write(
        "library.ttl",
        lab.read("library.ttl")
            + &format!(":p89 <{owl}sameAs> <{NOTICE}a9d5> . :p31 <{owl}differentFrom> <{NOTICE}a5f2> ."),
    );
    let found = lab.link(EXAMPLE);
    assert!(
        found.contains(&(format!("{LIBRARY}p89"), format!("{NOTICE}a9d5")))
            && !found.iter().any(|link| link.0.ends_with("p31"))
    );
    let outcome = lab
        .write("copy.ttl", lab.read("bibliotheque.ttl"))
        .ok("link bibliotheque.ttl copy.ttl --model none --format tsv");
    assert!(pairs(&outcome.out).is_empty() && outcome.err.contains("describe: the source has no entity to link"));
    assert!(outcome.err.contains("dedupe"));
}

#[test]
fn a_deep_hierarchy_and_a_long_blank_chain_do_no_harm() {
    let lab = Lab::new();
    let chain = (0..100_000).map(|at| {
        format!(
            "<urn:c:{}> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <urn:c:{at}> .\n_:b{at} <urn:p> _:b{} .\n",
            at + 1,
            at + 1
        )
    });
    lab.write(
        "deep.nt",
        chain.collect::<String>() + &format!("<urn:x> {TYPE} <urn:c:100000> .\n<urn:x> <urn:p> _:b0 .\n"),
    );
    assert_eq!(
        lab.json("link deep.nt library.ttl --model none --source-class urn:c:0 -o links.tsv")["source"]["entities"],
        1
    );
}

#[test]
fn an_ignored_property_and_a_dropped_signal_are_not_read() {
    let lab = Lab::new();
    for side in ["a", "b"] {
        lab.people(side, 0..60, |_, person| format!(":name {:?}", person.name));
    }
    assert_eq!(lab.link("a.ttl b.ttl"), truth(0..60));
    assert!(lab.link("a.ttl b.ttl --ignore-property name").is_empty());
    assert!(lab.link("a.ttl b.ttl --without words --without spelling --without values").is_empty());
    let signals = |flags: &str| {
        lab.json(&format!("explain a.ttl b.ttl {} --model none {flags}", iri("a", 0)))[0]["evidence"].to_string()
    };
    assert!(signals("").contains("\"names\"") && !signals("--without names").contains("\"names\""));
    lab.fails("link a.ttl b.ttl --ignore-property nmae", 1, &["neither graph has the property nmae"]);
}

#[test]
fn entities_limits_both_sides_and_gives_no_answer_away() {
    let lab = Lab::new();
    for side in ["a", "b"] {
        lab.people(side, 0..60, |_, person| format!(":name {:?}", person.name));
    }
    let shifted = (0..20).map(|number| (iri("a", number), iri("b", number + 5))).collect();
    assert_eq!(
        lab.write("some.tsv", crate::harness::table(&shifted)).link("a.ttl b.ttl --entities some.tsv"),
        truth(5..20)
    );
}

#[test]
fn a_job_of_over_a_million_pairs_keeps_its_links_and_its_lists_of_candidates() {
    let lab = Lab::new();
    let truth = lab.world(150_000);
    let summary = lab.json("link source.nt target.nt --model none -o links.tsv --candidates candidates.tsv");
    assert_f1(&crate::harness::pairs(&lab.read("links.tsv")), &truth, 0.995);
    // The hopeless pairs have retired, and still fill each source's ten.
    let sources = summary["source"]["entities"].as_u64().unwrap();
    assert!(summary["candidates"].as_u64().unwrap() < 12 * sources, "{}", summary["candidates"]);
    assert!(lab.read("candidates.tsv").lines().count() as u64 > 9 * sources);
}

#[test]
fn untyped_entities_with_no_name_are_linked_among_named_ones() {
    let lab = Lab::new();
    for side in ["a", "b"] {
        let mut text = format!("@prefix : <http://example.org/{side}#> .\n");
        for number in 0..300 {
            let [own, first, second] = [number, number % 100, 100 + number % 97].map(|number| iri(side, number));
            let facts = match number {
                ..200 => format!(":name {:?}", Person::new(number).name),
                _ => format!(":author <{first}> ; :editor <{second}>"),
            };
            text += &format!("<{own}> {facts} .\n");
        }
        lab.write(&format!("{side}.ttl"), text);
    }
    assert_f1(&lab.link("a.ttl b.ttl"), &truth(0..300), 0.98);
}
