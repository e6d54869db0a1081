//! Files as people really have them.

use std::io::Write;

use crate::harness::{EXAMPLE, Lab, assert_f1};
use crate::world::{Person, iri};

const CLEAN: &str =
    "<http://e.org/a> <http://e.org/p> \"Dvořák é\" .\n<http://e.org/b> <http://e.org/p> <http://e.org/a> .\n";
const RDF: &str = r#"<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e.org/">
<rdf:Description rdf:about="http://e.org/a"><e:p>Dvo&#345;ák é</e:p></rdf:Description>
<rdf:Description rdf:about="http://e.org/b"><e:p rdf:resource="http://e.org/a"/></rdf:Description>
</rdf:RDF>"#;
const ALL: &str = "'SELECT * { ?s ?p ?o }'";

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn latin_1(text: &str) -> Vec<u8> {
    text.chars().map(|character| character as u8).collect()
}

fn utf_16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn every_spelling_of_a_file_gives_the_clean_graph() {
    let lab = Lab::new();
    let expected = lab.write("clean.nt", CLEAN).triples("clean.nt");
    let turtle = "@prefix e: <http://e.org/> .\ne:a e:p \"Dvořák é\" .\ne:b e:p e:a .";
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip2.write_all(CLEAN.as_bytes()).unwrap();
    let with_entity = RDF.replace("\"http://e.org/a\"", "\"&e;a\"");
    let files: Vec<(&str, Vec<u8>)> = vec![
        ("bom.ttl", format!("\u{feff}{turtle}").into()),
        ("bom.nt", format!("\u{feff}{CLEAN}").into()),
        ("crlf.NT", CLEAN.replace('\n', "\r\n\r\n# note\r\n").into()),
        ("wide.ttl", utf_16(turtle)),
        ("turtle.nt", turtle.into()),
        ("turtle.owl", turtle.into()),
        ("members.nt.gz", CLEAN.split_inclusive('\n').flat_map(gzip).collect()),
        ("a.nt.BZ2", bzip2.finish().unwrap()),
        ("a.ttl.zst", zstd::encode_all(turtle.as_bytes(), 1).unwrap()),
        ("a.nq", CLEAN.replace(" .", " <http://e.org/g> .").into()),
        ("a.trig", format!("<http://e.org/g> {{\n{CLEAN}}}").into()),
        ("a.OWL", RDF.into()),
        ("latin.xml", latin_1(&format!("<?xml version='1.0' encoding='ISO-8859-1'?>\n{RDF}"))),
        ("wide.rdf", utf_16(&format!("<?xml version=\"1.0\" encoding=\"UTF-16\"?>{RDF}"))),
        ("entity.rdf", format!("<!DOCTYPE rdf:RDF [ <!ENTITY e 'http://e.org/'> ]>{with_entity}").into()),
        ("a.jsonld", r#"{"@context": {"p": "http://e.org/p"}, "@id": "http://e.org/b", "p": {"@id": "http://e.org/a", "p": "Dvořák é"}}"#.into()),
    ];
    for (name, bytes) in files {
        assert_eq!(lab.write(name, bytes).triples(name), expected, "{name}");
    }
}

#[test]
fn broken_files_are_refused_with_their_place_and_cause() {
    let lab = Lab::new();
    let bomb: String =
        (0..9).map(|at| format!("<!ENTITY e{} \"{}\">", at + 1, format!("&e{at};").repeat(10))).collect();
    let files: Vec<(&str, Vec<u8>, &str)> = vec![
        (
            "open.nt",
            format!("{CLEAN}<urn:a> <urn:p> \"open .\n<urn:b> <urn:p> shut\" .\n").into(),
            "open.nt:3:17: a quote is not closed",
        ),
        ("inner.ttl", format!("{CLEAN}<urn:a> <urn:p> 1 ;\n  <urn:q> \"say \"hi\" now\" .").into(), "inner.ttl:4:"),
        ("prefix.ttl", "@prefix a: <urn:a:> .\n\na:x a:y b:z .".into(), "prefix.ttl:3:9:"),
        (
            "latin.ttl",
            latin_1("<urn:a> <urn:p> 1 .\n<urn:a> <urn:p> \"é\" ."),
            "latin.ttl:2:18: these bytes are not UTF-8. Name the file's encoding with --encoding",
        ),
        ("cut.rdf", RDF.replace("</rdf:RDF>", "").into(), "cut.rdf:4:1: the file is cut off"),
        ("bad.rdf", RDF.replace("<e:p rdf", "<x:p rdf").into(), "bad.rdf:3:"),
        (
            "page.rdf",
            "<?xml version=\"1.0\"?><html xmlns=\"http://www.w3.org/1999/xhtml\"><body/></html>".into(),
            "web page",
        ),
        ("page.ttl", "<!DOCTYPE html><title>404</title>".into(), "web page"),
        ("cut.nt.gz", gzip(CLEAN)[..60].to_vec(), "cut off or damaged"),
        ("cut.ttl.zst", zstd::encode_all(CLEAN.as_bytes(), 1).unwrap()[..50].to_vec(), "cut off or damaged"),
        (
            "remote.jsonld",
            "{\n\"@context\": \"http://example.invalid/context\", \"name\": \"x\"}".into(),
            "remote.jsonld:2:14: the context http://example.invalid/context",
        ),
        ("deep.jsonld", "[".repeat(100_000).into(), "limit of 128"),
        ("deep.rdf", "<a>".repeat(100_000).into(), "limit of 128"),
        ("bomb.rdf", format!("<!DOCTYPE r [<!ENTITY e0 \"x\">{bomb}]>{RDF}").into(), "limit of 1024"),
        ("long.nt", format!("<urn:a> <urn:p> \"{}\" .", "x".repeat(20 << 20)).into(), "limit of 16 MiB"),
        ("ragged.csv", "id,name\n1,a\n\n2,b,c\n".into(), "ragged.csv:4:1: this row has 3 cells"),
        ("quote.csv", "id,name\n1,\"a\n2,b\n".into(), "quote.csv:2:1: a quote is not closed"),
        (
            "no-id.csv",
            "id,name\n,a\n".into(),
            "no-id.csv:2:1: this row has no id. Name another column with --id-column",
        ),
    ];
    for (name, bytes, message) in files {
        lab.write(name, bytes).fails(&format!("query {name} {ALL}"), 1, &[message]);
    }
    assert_eq!(lab.triples("latin.ttl --encoding latin1").len(), 2);
    lab.fails(&format!("query bad.rdf --lenient {ALL}"), 1, &["bad.rdf:3:"]);
}

#[test]
fn lenient_reading_skips_only_what_is_broken_and_lists_it() {
    let lab = Lab::new();
    let expected = lab.write("clean.nt", CLEAN).triples("clean.nt");
    let (first, second) = CLEAN.split_once('\n').unwrap();
    for broken in [
        "<urn:x> <urn:p> \"open .",
        "<urn:x> <urn:p> \"a \"b\" c\" .",
        "<urn:x> <urn:p> <urn:o>",
        "<urn:x <urn:p> <urn:o> .",
        "<urn:x> <urn:p> \"cut",
    ] {
        for (name, text) in [
            ("a.nt", format!("{first}\n{broken}\n{second}")),
            ("a.nq", format!("{first}\n{broken}\n{second}")),
            ("a.trig", format!("<urn:g> {{\n{first}\n{broken}\n{second}}}")),
        ] {
            assert_eq!(lab.write(name, text).triples(&format!("{name} --lenient")), expected, "{name} {broken}");
            let notes = lab.ok(&format!("query {name} --lenient {ALL}")).err;
            assert!(
                notes.contains(&format!("skipped {name}:")) && notes.contains(&format!("Skipped in {name}: 1")),
                "{notes}"
            );
        }
    }
}

#[test]
fn invalid_iris_are_linked_counted_and_written_validly() {
    let lab = Lab::new();
    lab.write(
        "odd.ttl",
        lab.read("library.ttl")
            .replace(":p31", "<http://e.org/a b#c#d%>")
            .replace("\"Victor Hugo\"", "\"Victor Hugo\"@zh-classical"),
    );
    assert_eq!(
        lab.json("link odd.ttl bibliotheque.ttl --model none -o links.nt --source-save saved.nt")["source"]["invalid_iris"],
        1
    );
    assert!(lab.read("links.nt").contains("<http://e.org/a%20b#c%23d%25>"));
    for name in ["links.nt", "saved.nt"] {
        assert!(oxttl::NTriplesParser::new().for_slice(&lab.read(name)).all(|triple| triple.is_ok()));
    }
    lab.ok("link odd.ttl bibliotheque.ttl --model none -o links.tsv");
    assert_eq!(lab.json("eval links.nt links.tsv")["f1"], 1.0);
}

#[test]
fn relative_iris_of_two_files_stay_apart_and_accents_match_however_composed() {
    let lab = Lab::new();
    lab.write("a.ttl", "<#1> <urn:name> \"Zoé Bérénice Müller\" . <#2> <urn:name> \"Ansel Adams\" .");
    lab.write(
        "b.nt",
        "<#2> <urn:name> \"Zoe\u{301} Be\u{301}re\u{301}nice Mu\u{308}ller\" .\n<#1> <urn:name> \"Tina Modotti\" .",
    );
    let links = Vec::from_iter(lab.link("a.ttl b.nt"));
    assert!(
        matches!(&links[..], [(a, b)] if a.starts_with("urn:sameas:") && a.ends_with("/a.ttl#1") && b.ends_with("/b.nt#2")),
        "{links:?}"
    );
}

#[test]
fn a_side_can_be_files_a_folder_a_pipe_a_url_or_a_named_graph() {
    let lab = Lab::new();
    let (expected, text) = (lab.link(EXAMPLE), lab.read("library.ttl"));
    let ((prefixes, _), (people, books)) = (text.split_once(":p31").unwrap(), text.split_once(":b410").unwrap());
    lab.write("parts/people.ttl", people)
        .write("parts/more/books.ttl", format!("{prefixes}:b410{books}"))
        .write("parts/notes.md", "notes");
    lab.write(
        "named.trig",
        format!(
            "{prefixes} <urn:g> {{ {} }} <urn:h> {{ :x schema:name \"Gustave Flaubert\" }}",
            &text[prefixes.len()..]
        ),
    );
    let url = url::Url::from_file_path(lab.path("library.ttl")).unwrap();
    for source in [
        "parts",
        "parts/people.ttl --source-also parts/more",
        "- < library.ttl",
        url.as_str(),
        "named.trig --source-graph urn:g",
    ] {
        assert_eq!(lab.link(&format!("{source} bibliotheque.ttl")), expected, "{source}");
    }
    assert!(lab.ok("link parts bibliotheque.ttl --model none").err.contains("skipped parts/notes.md"));
    lab.fails(
        "link named.trig bibliotheque.ttl --source-graph urn:none",
        1,
        &["no named graph urn:none", "urn:g, urn:h"],
    );
}

#[test]
fn a_table_links_the_same_however_it_was_saved() {
    let lab = Lab::new();
    lab.people("b", 0..80, |_, person| format!(":label {:?} ; :year {}", person.name, person.born[0]));
    let rows = |separator: &str| -> String {
        (0..50)
            .map(|number| {
                [
                    format!("r{number}"),
                    format!("\"{}\"", Person::new(number).inverted_name()),
                    Person::new(number).born[0].to_string(),
                ]
                .join(separator)
                    + "\n"
            })
            .collect()
    };
    let link = |name: &str, text: Vec<u8>| lab.write(name, text).link(&format!("{name} b.ttl --source-base urn:row:"));
    let expected = link("clean.csv", format!("id,name,born\n{}", rows(",")).into());
    assert_f1(&expected, &(0..50).map(|number| (format!("urn:row:r{number}"), iri("b", number))).collect(), 0.99);
    assert_eq!(
        link(
            "excel.CSV",
            format!("\u{feff}Our people;;\n;;\nID;Name; BORN \n{};;\n", rows(";")).replace('\n', "\r\n").into()
        ),
        expected
    );
    assert_eq!(link("mac.csv", format!("id,name,born\n{}", rows(",")).replace('\n', "\r").into()), expected);
    assert_eq!(link("tabs.csv", utf_16(&format!("Id\tname\tborn\n\n{}", rows("\t")))), expected);
}

/// Seeded damage to each format that we read: the outcome is a result or an error, never a crash.
#[test]
fn damaged_files_never_cause_a_panic() {
    let lab = Lab::new();
    for name in ["l.tsv", "l.csv", "l.rdf", "l.sssom.tsv", "l.ttl"] {
        lab.ok(&format!("link {EXAMPLE} --model none -o {name}"));
    }
    lab.write("g.rdf", format!("<!DOCTYPE r [<!ENTITY e 'x'>]>{RDF}"))
        .write("g.csv", "id,a\n1,\"x\"\n2,y\n")
        .write("g.nt", CLEAN)
        .write("g.trig", format!("PREFIX a: <urn:>\na:g {{\n{CLEAN}a:b a:c '''x\ny''' .\n}}"));
    let mut random = fastrand::Rng::with_seed(5);
    for name in ["l.tsv", "l.csv", "l.rdf", "l.sssom.tsv", "l.ttl", "g.rdf", "g.csv", "g.nt", "g.trig", "library.ttl"] {
        let original = std::fs::read(lab.path(name)).unwrap();
        let input = sameas::Input { lenient: true, ..sameas::Input::new(lab.path(name).to_string_lossy()) };
        let outcomes = (0..150).map(|_| {
            let mut bytes =
                original[..if random.bool() { random.usize(1..original.len()) } else { original.len() }].to_vec();
            for _ in 0..3 {
                let at = random.usize(..bytes.len());
                bytes[at] = *random.choice(b"\"'<>{}#\\\n\t,;:&\xc3\0 .").unwrap();
            }
            lab.write(name, bytes);
            if name.starts_with("l.") { sameas::LinkSet::read(&input.locations[0]).err() } else { input.load().err() }
        });
        outcomes.flatten().for_each(|error| assert!(error.to_string().contains(name), "{error}"));
    }
}

#[test]
fn a_cut_file_is_an_error_even_when_read_leniently() {
    let lab = Lab::new();
    for end in [
        "<urn:a> <urn:p> \"Dr.",
        "<urn:a> <urn:p> 1 ;\n",
        "<urn:a> <urn:p",
        "<urn:a> <urn:p> \"\"\"x\ny .\n",
        "<urn:g> {\n<urn:a> <urn:p> 1 .\n",
    ] {
        lab.write("cut.ttl", format!("{CLEAN}{end}")).fails(
            &format!("query cut.ttl --lenient {ALL}"),
            1,
            &["cut.ttl:", "cut off"],
        );
    }
    lab.write("cut.nq", format!("{CLEAN}<urn:a> <urn:p")).fails(
        &format!("query cut.nq --lenient {ALL}"),
        1,
        &["cut off"],
    );
}

#[test]
fn rdf_1_2_is_read_with_its_asserted_triples() {
    let lab = Lab::new();
    let text = "PREFIX : <urn:>\n:a :p \"نص\"@ar--rtl {| :by :b |}\n .\n<< :a :q \"x>y\" >> :by :c .\n:d :says <<( :a :r 1 )>> .\n";
    for (text, flag) in [(text.to_owned(), ""), (format!("{text}:x :y \"open .\n"), "--lenient")] {
        let ask = "ASK { <urn:a> <urn:p> \"نص\"@ar--rtl . <urn:d> <urn:says> [ rdf:predicate <urn:r> ] . [] <urn:by> <urn:c> }";
        assert!(lab.write("a.ttl", text).ok(&format!("query a.ttl {flag} '{ask}'")).out.contains("true"));
    }
}

#[test]
fn json_ld_with_schema_orgs_context_and_no_ids_is_linked() {
    let lab = Lab::new();
    let person = |number: usize| {
        let Person { name, born: [year, ..], town, .. } = Person::new(number);
        format!(
            r#"{{"@context": "https://schema.org", "@type": "Person", "name": "{name}", "birthDate": "{year}", "address": {{"@id": "_:b0", "addressLocality": "{town}"}}}}"#
        )
    };
    let lines = |numbers: &mut dyn Iterator<Item = usize>| numbers.map(person).collect::<Vec<_>>().join("\n");
    lab.write("a.jsonl", lines(&mut (0..30))).write("b.jsonl", lines(&mut (10..50)));
    let links = lab.link("a.jsonl b.jsonl --source-class schema:Person");
    assert_eq!(links.len(), 20);
    assert_eq!(lab.write("c.jsonl", lines(&mut (0..30).rev())).link("c.jsonl b.jsonl"), links);
    lab.write("links.tsv", crate::harness::table(&links)).write("c.jsonl", lines(&mut (0..35)));
    assert_eq!(lab.json("fuse c.jsonl b.jsonl links.tsv -o fused.ttl")["merged"], 20);
}

#[test]
fn a_file_on_the_web_is_downloaded() {
    let lab = Lab::new();
    let packed = gzip(&lab.read("library.ttl"));
    let server = crate::mock::Mock::start(move |_, asked| match asked.url.as_str() {
        "/data.ttl.gz" => (302, vec![("Location", "/stored".into())], Vec::new()),
        "/stored" => (200, Vec::new(), packed.clone()),
        _ => (404, Vec::new(), Vec::new()),
    });
    assert_eq!(lab.link(&format!("{}/data.ttl.gz bibliotheque.ttl", server.address)), lab.link(EXAMPLE));
    lab.fails(&format!("link {}/gone.ttl bibliotheque.ttl", server.address), 1, &["gone.ttl: status 404"]);
}

#[test]
fn the_limits_are_the_stated_ones() {
    let (lab, megabyte) = (Lab::new(), "x".repeat(1 << 20));
    let nested = |levels: usize| format!("{}1{}", "{\"urn:p\":".repeat(levels), "}".repeat(levels));
    assert_eq!(lab.write("a.jsonld", nested(128)).triples("a.jsonld").len(), 128);
    lab.write("a.jsonld", nested(129)).fails(&format!("query a.jsonld {ALL}"), 1, &["limit of 128"]);
    let long_line: String = (0..18).map(|number| format!("<urn:a b> <urn:p{number}> \"{megabyte}\" . ")).collect();
    assert!(lab.write("a.ttl", long_line).ok("query a.ttl 'ASK { ?s <urn:p17> ?o }'").out.contains("true"));
    let value = megabyte.repeat(17);
    for (name, text) in [("a.csv", format!("id,a\n1,{value}")), ("a.jsonld", format!("{{\"urn:p\": \"{value}\"}}"))] {
        lab.write(name, text).fails(&format!("query {name} {ALL}"), 1, &["limit of 16 MiB"]);
    }
    let replacing = |levels: usize| {
        format!(
            "query library.ttl 'SELECT ({}\"a\"{} AS ?x) {{}}'",
            "REPLACE(".repeat(levels),
            ",\"a\",\"b\")".repeat(levels)
        )
    };
    assert!(lab.ok(&replacing(10)).out.contains("\"b\""));
    lab.fails(&replacing(20), 2, &["limit of nesting for REPLACE"]);
}

#[test]
fn an_empty_choice_says_what_there_is() {
    let lab = Lab::new();
    lab.fails(
        &format!("link {EXAMPLE} --source-select 'SELECT ?s {{ ?s a foaf:Agent }}'"),
        1,
        &["no IRI of the source", "schema.org/Person"],
    );
    lab.write("a.ttl", lab.read("library.ttl").replace(" a schema:", " <urn:is> schema:"));
    lab.fails("link a.ttl bibliotheque.ttl --source-class Person", 1, &["no entity of the class Person"]);
    let people = lab.link(&format!("{EXAMPLE} --source-class Person"));
    assert_eq!(lab.link("a.ttl bibliotheque.ttl --source-class Person --source-type-property urn:is"), people);
}

#[test]
fn a_blank_node_that_lists_its_members_is_not_read_for_each() {
    let lab = Lab::new();
    lab.people("b", 0..40, |_, person| format!(":name {:?}", person.name));
    lab.people("a", 0..10_000, |_, person| format!(":name {:?} ; :in _:all", person.name));
    let members: String = (0..10_000).map(|number| format!("_:all :has <{}> .\n", iri("a", number))).collect();
    lab.write("a.ttl", lab.read("a.ttl") + &members);
    let outcome = lab.run("ulimit -v 3000000; sameas link a.ttl b.ttl --model none --format tsv --threads 2");
    assert_f1(&crate::harness::pairs(&outcome.out), &crate::harness::truth(0..40), 0.95);
}
