//! Files of links as other tools and people write them.

use crate::harness::{EXAMPLE, Lab};

/// What a file says of `urn:a` and `urn:b`: "same", "different" or nothing.
#[track_caller]
fn says(lab: &Lab, name: &str, text: &str) -> &'static str {
    let set = sameas::LinkSet::read(&lab.write(name, text).path(name).to_string_lossy()).unwrap();
    let has = |links: &[sameas::Link]| links.iter().any(|link| link.source == "urn:a" && link.target == "urn:b");
    [("same", has(&set.links)), ("different", has(&set.bans))].into_iter().find(|said| said.1).map_or("", |said| said.0)
}

#[test]
fn only_a_row_that_says_same_is_a_link() {
    let tables = [
        ("subject,predicate,object\nurn:a,owl:differentFrom,urn:b\n", "different"),
        ("subject,predicate,object\nurn:a,skos:broadMatch,urn:b\n", ""),
        ("subject,predicate,object\nurn:a,<http://www.w3.org/2002/07/owl#sameAs>,urn:b\n", "same"),
        ("source,target,match\nurn:a,urn:b,0\n", "different"),
        ("source,target,Is Match\nurn:a,urn:b,TRUE\n", "same"),
        ("source,target,label\nurn:a,urn:b,0\nurn:c,urn:d,1\n", "different"),
        ("source,target,decision\nurn:a,urn:b,\n", ""),
        ("source,target,relation\nurn:a,urn:b,different\n", "different"),
        ("source,target,confidence\nurn:a,urn:b,0\nurn:c,urn:d,0.4\n", ""),
        ("urn:a\turn:b\t0\n", "different"),
        ("urn:a\turn:b\tno\n", "different"),
        ("urn:a\turn:b\t<\t0.9\n", ""),
        ("urn:a\towl:differentFrom\turn:b\n", "different"),
        ("source_id,target_id,score\nurn:a,urn:b,95%\n", "same"),
        ("Source URI;Target URI\nurn:a;urn:b\n", "same"),
        ("?source\t?target\n<urn:a>\t<urn:b>\n", "same"),
    ];
    let lab = Lab::new();
    for (text, expected) in tables {
        assert_eq!(says(&lab, "links.csv", text), expected, "{text}");
    }
    assert_eq!(says(&lab, "links.nt", "<urn:a> <http://www.w3.org/2004/02/skos/core#closeMatch> <urn:b> ."), "same");
    for (text, message) in [
        ("source,target,match\nurn:a,urn:b,perhaps\n", "l.csv:2:1: \"perhaps\" in the column match"),
        ("source,target,checked\nurn:a,urn:b,no\n", "the column checked"),
    ] {
        lab.write("l.csv", text).fails("diff l.csv l.csv", 1, &[message]);
    }
    let set = sameas::LinkSet::read(&lab.write("p.csv", "urn:a,urn:b,95%").path("p.csv").to_string_lossy()).unwrap();
    assert!((set.links[0].confidence - 0.95).abs() < 1e-9);
}

#[test]
fn an_alignment_is_read_by_its_stated_relation() {
    let simple = "<entity1 rdf:resource='urn:a'/>";
    let compound = "<entity1><Class><and><Class rdf:about='urn:a'/><Class rdf:about='urn:c'/></and></Class></entity1>";
    let cells = [
        (compound, "<relation>=</relation>", ""),
        ("<entity1><Class rdf:about='urn:a'/></entity1>", "<relation>=</relation>", "same"),
        (simple, "<relation><![CDATA[<]]></relation>", ""),
        (simple, "<relation><![CDATA[%]]></relation>", "different"),
        (simple, "<relation rdf:resource='http://www.w3.org/2004/02/skos/core#broadMatch'/>", ""),
        (simple, "<relation rdf:resource='http://www.w3.org/2002/07/owl#sameAs'/>", "same"),
        (simple, "<relation>fr.inrialpes.exmo.align.impl.rel.EquivRelation</relation>", "same"),
    ];
    let lab = Lab::new();
    for (entity, relation, expected) in cells {
        let text = format!(
            "<Alignment xmlns:rdf='urn:r'><map><Cell>{entity}<entity2 rdf:resource='urn:b'/>{relation}</Cell></map></Alignment>"
        );
        assert_eq!(says(&lab, "links.rdf", &text), expected, "{text}");
    }
    let written = lab.ok(&format!("link {EXAMPLE} --model none --format alignment --predicate skos:closeMatch")).out;
    assert!(written.contains("#closeMatch</relation>") && !written.contains("<relation>="));
}

#[test]
fn sssom_may_have_literals_another_name_and_a_header_of_its_own() {
    let lab = Lab::new();
    let rows = "subject_id\tsubject_label\tsubject_type\tpredicate_id\tobject_id\n\tx\trdfs literal\tskos:exactMatch\tu:c\nu:a\t\t\tskos:exactMatch\tu:b\n";
    assert_eq!(says(&lab, "l.sssom", &format!("#curie_map:\n#  u: 'urn:'\n{rows}")), "same");
    lab.write("m.sssom.yml", "curie_map:\n  u: 'urn:'\nmapping_provider:\n");
    assert_eq!(says(&lab, "m.sssom.tsv", rows), "same");
}

#[test]
fn links_and_graphs_come_through_a_pipe_in_any_format_and_packed() {
    let lab = Lab::new();
    lab.ok(&format!("link {EXAMPLE} --model none -o links.tsv"));
    let query = "sameas query links.tsv 'SELECT ?source ?target { ?source owl:sameAs ?target }'".to_owned();
    let formats = ["turtle", "ntriples", "tsv", "csv", "sssom", "alignment"];
    let commands = formats.map(|format| {
        format!("gzip < library.ttl | sameas link - bibliotheque.ttl --model none --format {format} | gzip")
    });
    for command in commands.into_iter().chain([query]) {
        let outcome = lab.run(&format!("{command} | sameas diff - links.tsv"));
        assert!(outcome.err.contains("0 gained, 0 lost"), "{command}\n{}", outcome.err);
    }
}
