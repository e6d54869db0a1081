//! Ontologies and thesauri: kinds, labels, OBO and SSSOM.

use std::collections::BTreeSet;

use crate::harness::{Lab, pairs};
use crate::planted::coined;

const PREFIXES: &str = "@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    @prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
    @prefix obo: <http://purl.obolibrary.org/obo/> .\n";
const TRAITS: &str = "examples/field-traits.obo examples/plant-traits.obo --model none";

/// Runs the guide's commands that start with one of `programs`.
fn follow_the_guide(programs: &[&str]) -> Lab {
    let lab = Lab::new();
    std::fs::create_dir(lab.path("examples")).unwrap();
    lab.write("examples/field-traits.obo", include_str!("../../examples/field-traits.obo"));
    lab.write("examples/plant-traits.obo", include_str!("../../examples/plant-traits.obo"));
    let commands = include_str!("../../docs/ontologies.md")
        .split("```sh\n")
        .skip(1)
        .map(|block| block.split("```").next().unwrap());
    for command in commands.filter(|command| programs.iter().any(|program| command.starts_with(program))) {
        let outcome = lab.run(command);
        assert_eq!(outcome.status, Some(0), "{command}\n{}", outcome.err);
    }
    lab
}

#[test]
fn the_guide_gives_mappings_with_the_usual_curies() {
    let lab = follow_the_guide(&["sameas"]);
    let sssom = lab.read("traits.sssom.tsv");
    let rows =
        sssom.lines().filter(|line| !line.starts_with('#')).skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
    let found: Vec<String> = rows.map(|cells| [cells[0], cells[2], cells[4]].join(" ")).collect();
    let exact = [(1, 10), (2, 11), (4, 12), (5, 20), (6, 30), (7, 41), (8, 50)];
    let mut expected = vec!["field:measured_on skos:exactMatch plant:measured_on".to_owned()];
    expected.extend(exact.map(|(field, plant)| format!("FIELD:{field:03} skos:exactMatch PLANT:{plant:07}")));
    expected.push("FIELD:003 skos:broadMatch PLANT:0000011".into());
    assert_eq!(found, expected);
    for line in [
        "#license: \"https://creativecommons.org/licenses/by/4.0/\"",
        "#mapping_set_id: \"https://example.org/mappings/field-plant\"",
        "#object_source_version: \"http://purl.obolibrary.org/obo/plant/releases/2026-06-30/plant.owl\"",
    ] {
        assert!(sssom.lines().any(|own| own == line), "{line}");
    }
    // The broader term is no link to any reader.
    assert_eq!(
        lab.json("fuse examples/field-traits.obo examples/plant-traits.obo traits.sssom.tsv -o f.nt")["merged"],
        8
    );
    lab.fails(&format!("link {TRAITS} --broader -o x.tsv"), 2, &["broader", ".sssom.tsv"]);
    lab.fails(&format!("link {TRAITS} --license CC-BY -o x.sssom.tsv"), 2, &["CC-BY", "IRI"]);
    let own = lab
        .ok(&format!(
            "link {TRAITS} --format sssom --prefix P=http://purl.obolibrary.org/obo/PLANT_ --source-version 'a\n#b: c'"
        ))
        .out;
    assert!(own.contains("\tP:0000010\t") && own.contains(r##"#subject_source_version: "a\n#b: c""##), "{own}");
    let why = lab
        .ok(&format!("explain {TRAITS} https://example.org/field/007 http://purl.obolibrary.org/obo/PLANT_0000040"))
        .out;
    assert!(why.contains("deprecated, and replaced by time of inflorescence emergence"), "{why}");
}

#[test]
#[ignore = "needs sssom"]
fn the_guide_ends_in_valid_sssom() {
    follow_the_guide(&["sameas", "sssom"]);
}

#[test]
fn obo_reads_as_its_owl_translation_however_it_was_saved() {
    let obo = r#"ontology: x
! a comment
[Term]
id: X:1 ! one
name: N-{2-[a]}\W3 {source="y"} ! comment
def: "Says \"hi\" ! twice" [PMID:1, a\:b] {z="1"}
synonym: "wide" BROAD []
synonym: "plain" []
xref: DB:7 "seven"
is_a: X:2 {inferred="true"}
relationship: part_of X:3
intersection_of: X:2
intersection_of: part_of X:3
is_obsolete: true
replaced_by: X:2

[Typedef]
id: part_of
xref: BFO:0000050
is_transitive: true
"#;
    let owl = r#"obo:x.owl a owl:Ontology .
        obo:X_1 a owl:Class ; oio:id "X:1" ; rdfs:label "N-{2-[a]} 3" ; obo:IAO_0000115 "Says \"hi\" ! twice" ;
            oio:hasBroadSynonym "wide" ; oio:hasRelatedSynonym "plain" ; oio:hasDbXref "DB:7" ; owl:deprecated true ; obo:IAO_0100001 obo:X_2 ;
            rdfs:subClassOf obo:X_2, [ a owl:Restriction ; owl:onProperty obo:BFO_0000050 ; owl:someValuesFrom obo:X_3 ] ;
            owl:equivalentClass [ a owl:Class ; owl:intersectionOf (obo:X_2 [ a owl:Restriction ; owl:onProperty obo:BFO_0000050 ; owl:someValuesFrom obo:X_3 ]) ] .
        obo:BFO_0000050 a owl:ObjectProperty, owl:TransitiveProperty ; oio:id "part_of" ; oio:hasDbXref "BFO:0000050" ."#;
    let lab = Lab::new();
    lab.write("x.obo", obo)
        .write("X.OBO", format!("\u{feff}{}", obo.replace('\n', "\r\n")))
        .write("x.ttl", format!("{PREFIXES}{owl}"));
    let without_labels = |name: &str| {
        let blank = |term: &str| if term.starts_with("_:") { "_".to_owned() } else { term.to_owned() };
        let mut triples: Vec<Vec<String>> =
            lab.triples(name).iter().map(|triple| triple.split_whitespace().map(blank).collect()).collect();
        triples.sort();
        triples
    };
    assert_eq!(without_labels("x.obo"), without_labels("x.ttl"));
    assert_eq!(without_labels("X.OBO"), without_labels("x.ttl"));
    lab.write("bad.obo", obo.replace("\"wide\"", "\"wide")).fails(
        "link bad.obo x.ttl --model none",
        1,
        &["bad.obo:7", "quotes"],
    );
    assert_eq!(lab.json("link bad.obo library.ttl --model none --lenient -o l.nt")["skipped"][0]["line"], 7);
}

/// The last parts of the links between two vocabularies, beside thirty concepts that both have.
fn concept_links(source: &str, target: &str) -> BTreeSet<String> {
    let lab = Lab::new();
    for (side, own) in [("a", source), ("b", target)] {
        let common =
            (0..30).map(|number| format!(":c{number} a skos:Concept ; skos:prefLabel {:?}@en .\n", coined(number)));
        let own = own.lines().map(|line| line.trim().replacen(' ', " a skos:Concept ; ", 1) + " .\n");
        lab.write(
            &format!("{side}.ttl"),
            format!("{PREFIXES}@prefix : <http://{side}.example/> .\n{}", common.chain(own).collect::<String>()),
        );
    }
    let last = |iri: &str| iri.rsplit('/').next().unwrap().to_owned();
    let links = lab.link("a.ttl b.ttl").into_iter().map(|(a, b)| format!("{}={}", last(&a), last(&b)));
    let (common, own): (BTreeSet<_>, _) = links.partition(|link| link.starts_with('c'));
    assert_eq!(common.len(), 30);
    own
}

#[test]
fn labels_are_compared_by_language_and_as_variants() {
    let source = r#":s1 skos:prefLabel "gift"@en, "Geschenk"@de, "cadeau"@fr
        :s2 skos:prefLabel "Abfallgruben"@de
        :s3 skos:prefLabel "bank (river)"@en
        :s4 skos:prefLabel "cemeteries"@en-GB
        :s5 skos:prefLabel "hearth"@en, "Feuerstelle"@de, "foyer"@fr
        :s6 skos:prefLabel "stone tool"@en
        :s7 skos:prefLabel "mould (casting)"@en"#;
    let target = r#":t1 skos:prefLabel "poison"@en, "Gift"@de, "poison"@fr
        :t2 skos:prefLabel "refuse pit"@en, "Abfallgrube"@de
        :t3 skos:prefLabel "bank (finance)"@en
        :t4 skos:prefLabel "cemetery"@en
        :t5 skos:prefLabel "fireplace"@en, "Feuerstelle"@de, "foyer"@fr
        :t55 skos:prefLabel "lobby"@en, "Eingangshalle"@de, "foyer"@fr
        :t6 skos:prefLabel "polished stone tool"@en
        :t7 skos:prefLabel "mould"@en"#;
    assert_eq!(concept_links(source, target), ["s2=t2", "s4=t4", "s5=t5", "s7=t7"].map(String::from).into());
}

#[test]
fn each_kind_is_linked_with_its_own_and_gets_its_predicate() {
    let lab = Lab::new();
    for (side, class, born) in [("a", "Author", "born"), ("b", "Authors", "naissance")] {
        lab.people(side, 0..40, |_, person| format!("a :C ; :p1 {:?} ; :p2 \"{}-01-02\"", person.name, person.born[0]));
        let schema = format!(
            ":C a owl:Class ; rdfs:label {class:?} . :Review a owl:Class ; rdfs:label \"review\" .
            :p1 a owl:DatatypeProperty ; rdfs:label \"name\" . :p2 a owl:DatatypeProperty ; rdfs:label {born:?} .
            :publisher a {} ; rdfs:label \"publisher\" .",
            if side == "a" { "owl:Class" } else { "owl:ObjectProperty" }
        );
        let name = format!("{side}.ttl");
        lab.write(&name, format!("{PREFIXES}{}{schema}", lab.read(&name)));
    }
    let written = lab.ok("link a.ttl b.ttl --model none").out;
    let terms: Vec<&str> = written.lines().filter(|line| line.contains("/a#")).collect();
    let link = |name: &str, predicate: &str| {
        format!("<http://example.org/a#{name}> owl:{predicate} <http://example.org/b#{name}> .")
    };
    assert_eq!(
        terms,
        [
            link("C", "equivalentClass"),
            link("Review", "equivalentClass"),
            link("p1", "equivalentProperty"),
            link("p2", "equivalentProperty")
        ]
    );
    let count =
        |kind: &str| pairs(&lab.ok(&format!("link a.ttl b.ttl --model none --format tsv --kind {kind}")).out).len();
    assert_eq!(["class", "property", "instance"].map(count), [2, 2, 40]);
    assert!(
        lab.ok("explain a.ttl b.ttl http://example.org/a#p2 --model none")
            .out
            .contains("linked instances have the same values")
    );
}

#[test]
fn obo_modifiers_mean_what_the_owl_mapping_says() {
    let obo = r#"ontology: t
[Term]
id: T:1
name: 3" disc ! a comment
relationship: has_part T:2 {cardinality="0"}
relationship: has_part T:4 {minCardinality="2"}
relationship: seen_in T:5
is_a: T:3 {gci_relation="part_of", gci_filler="T:6"}
is_a: T:7! a parent
xref: X:1 {source=Y}
[Typedef]
id: seen_in
is_metadata_tag: true
"#;
    let lab = Lab::new();
    lab.write("t.obo", obo);
    let holds = |pattern: &str| {
        let prefixes = "PREFIX : <http://purl.obolibrary.org/obo/T_> PREFIX t: <http://purl.obolibrary.org/obo/t#>";
        lab.write("ask.rq", format!("{prefixes} ASK {{ {pattern} }}")).ok("query t.obo ask.rq").out.contains("true")
    };
    assert!(holds(r#":1 rdfs:label '3" disc' ; t:seen_in :5 ; rdfs:subClassOf :7 ; ?xref "X:1""#));
    assert!(holds(":1 rdfs:subClassOf [ owl:allValuesFrom [ owl:complementOf :2 ] ], [ owl:onClass :4 ]"));
    assert!(holds("[ owl:intersectionOf ( :1 [ owl:someValuesFrom :6 ] ) ] rdfs:subClassOf :3"));
    assert!(!holds(":1 rdfs:subClassOf :3") && !holds(":1 rdfs:subClassOf/owl:someValuesFrom ?any"));
}

/// Writes `a.ttl` and `b.ttl`. Each has these classes, and its own further `axioms`.
fn with_classes(classes: &[&str], axioms: [&str; 2]) -> Lab {
    let lab = Lab::new();
    for (side, axioms) in ["a", "b"].into_iter().zip(axioms) {
        let classes =
            String::from_iter(classes.iter().map(|name| format!(":{name} a owl:Class ; rdfs:label \"{name}\" .\n")));
        lab.write(
            &format!("{side}.ttl"),
            format!("{PREFIXES}@prefix : <http://example.org/{side}#> .\n{classes}{axioms}"),
        );
    }
    lab
}

#[test]
fn no_links_make_a_class_unsatisfiable() {
    let some = "[ owl:onProperty :eats ; owl:someValuesFrom owl:Thing ]";
    for axioms in [
        [":Coral rdfs:subClassOf :Animal . :Animal owl:disjointWith :Plant .", ":Coral rdfs:subClassOf :Plant ."],
        [
            ":Coral rdfs:subClassOf :Animal .",
            ":Coral rdfs:subClassOf :Plant . [] a owl:AllDisjointClasses ; owl:members (:Fungus :Plant :Animal) .",
        ],
        [
            &format!(":Coral rdfs:subClassOf {some} . :eats rdfs:domain :Animal ."),
            ":Coral rdfs:subClassOf :Plant . :Animal owl:disjointWith :Plant .",
        ],
    ] {
        let lab = with_classes(&["Animal", "Plant", "Fungus", "Coral", "Mineral", "Virus"], axioms);
        let all = lab.link("a.ttl b.ttl --without coherence");
        let lost = Vec::from_iter(&all - &lab.link("a.ttl b.ttl"));
        assert!(all.len() == 6 && lost.len() == 1, "{axioms:?}: {lost:?} of {all:?}");
        let (source, target) = &lost[0];
        let why = lab.ok(&format!("explain a.ttl b.ttl --model none {source} {target}")).out;
        assert!(
            ["contradict the axioms", "→ Animal", "→ Plant", "disjoint"].iter().all(|part| why.contains(part)),
            "{why}"
        );
        assert_eq!(lab.json("link a.ttl b.ttl --model none -o out.ttl")["incoherent"][0][0], **source);
        // A seed stays, and another link goes in its place.
        let seeded = lab.write("seed.tsv", format!("{source}\t{target}\n")).link("a.ttl b.ttl --seeds seed.tsv");
        assert!(seeded.contains(&lost[0]) && seeded.len() == 5, "{seeded:?}");
    }
}

#[test]
fn instances_of_disjoint_classes_are_not_linked() {
    let lab = Lab::new();
    for side in ["a", "b"] {
        lab.people(side, 0..30, |number, person| {
            let class = if side == "b" && number == 0 { "Ship" } else { "Human" };
            format!("a <urn:{class}> ; :name {:?} ; :motto {:?}", person.name, person.motto)
        });
    }
    assert_eq!(lab.link("a.ttl b.ttl"), crate::harness::truth(0..30));
    lab.write("a.ttl", format!("{PREFIXES}{}<urn:Ship> owl:disjointWith <urn:Human> .", lab.read("a.ttl")));
    assert_eq!(lab.link("a.ttl b.ttl"), crate::harness::truth(1..30));
}

#[test]
fn each_kind_of_term_gets_its_predicate_unless_one_is_named() {
    let others = ":Reef a skos:Concept ; skos:prefLabel \"coral reef\" . :g1 a owl:Class ; rdfs:subClassOf obo:SO_0000704 ; rdfs:label \"waxy gene\" .
        :Coral rdfs:subClassOf :Animal .";
    let lab = with_classes(&["Animal", "Coral"], [others; 2]);
    let predicates = |flags: &str| {
        let written = lab.ok(&format!("link a.ttl b.ttl --model none --format ntriples {flags}")).out;
        Vec::from_iter(written.lines().map(|line| line.split(['#', '>']).nth(3).unwrap().to_owned()))
    };
    assert_eq!(predicates(""), ["equivalentClass", "equivalentClass", "exactMatch", "sameAs"]);
    assert_eq!(predicates("--predicate owl:sameAs"), ["sameAs"; 4]);
}

#[test]
fn one_link_goes_where_it_would_cost_several() {
    let below = |parent: &str| {
        String::from_iter(["Force", "Energy", "Length"].map(|class| format!(":{class} rdfs:subClassOf :{parent} .")))
    };
    let axioms = [below("Base"), below("Quality") + ":Base owl:disjointWith :Quality ."];
    let lab = with_classes(&["Base", "Force", "Energy", "Length", "Metal"], [&axioms[0], &axioms[1]]);
    let linked =
        Vec::from_iter(lab.link("a.ttl b.ttl").into_iter().map(|link| link.0.replace("http://example.org/a#", "")));
    assert_eq!(linked, ["Energy", "Force", "Length", "Metal"]);
}

#[test]
fn a_term_with_no_equal_gets_the_one_whose_label_says_less() {
    let lab = Lab::new();
    let [parts, measures] = [100..108, 200..206].map(|numbers| Vec::from_iter(numbers.map(coined)));
    let term = |id: String, label: String, parent: String| {
        format!("<urn:{id}> a skos:Concept ; skos:prefLabel {label:?} ; skos:broader <urn:{parent}> .\n")
    };
    // The target has each measure, and below it that measure of all parts but the last. The source has those of the last.
    let (mut source, mut target) = (PREFIXES.to_owned(), PREFIXES.to_owned());
    for (at, measure) in measures.iter().enumerate() {
        target += &term(format!("b{at}"), measure.clone(), "top".into());
        for (number, part) in parts[..7].iter().enumerate() {
            target += &term(format!("b{at}-{number}"), format!("{part} {measure}"), format!("b{at}"));
        }
        source += &term(format!("a{at}"), format!("{} {measure}", parts[7]), "root".into());
        source += &term(format!("a{at}-0"), format!("{} {measure}", parts[0]), "root".into());
    }
    lab.write("a.ttl", source).write("b.ttl", target);
    let sssom = lab.ok("link a.ttl b.ttl --model none --broader --format sssom --prefix u=urn:").out;
    for at in 0..measures.len() {
        let row = sssom.lines().find(|row| row.starts_with(&format!("u:a{at}\t"))).unwrap_or_else(|| panic!("{sssom}"));
        assert!(row.contains("skos:broadMatch") && row.contains(&format!("\tu:b{at}\t")), "{row}");
        // In the target's own hierarchy this guess is right in all of 42 trials.
        assert!(row.split('\t').any(|cell| cell.parse::<f64>().is_ok_and(|confidence| confidence > 0.95)), "{row}");
    }
}
