//! Link files, job files and the command line.

use crate::harness::{EXAMPLE, LIBRARY, Lab, NOTICE, pairs};

const FORMATS: [&str; 6] = ["ttl", "nt", "tsv", "csv", "rdf", "sssom.tsv"];

#[test]
fn every_format_is_read_back_by_eval_seeds_and_query() {
    let lab = Lab::new();
    lab.ok(&format!("link {EXAMPLE} --model none -o first.tsv"));
    let expected = pairs(&lab.read("first.tsv"));
    for name in FORMATS.map(|extension| format!("links.{extension}")) {
        lab.ok(&format!("link {EXAMPLE} --model none -o {name}"));
        assert_eq!(lab.json(&format!("eval {name} first.tsv"))["f1"], 1.0, "{name}");
        assert_eq!(lab.link(&format!("{EXAMPLE} --seeds {name} --min-confidence 1")), expected, "{name}");
        assert_eq!(lab.triples(&name).len(), expected.len(), "{name}");
    }
    assert_eq!(lab.ok(&format!("link {EXAMPLE} --model none")).out, lab.read("links.ttl"));
    assert!(lab.ok(&format!("link {EXAMPLE} --model none --format alignment")).out.starts_with("<?xml"));
    assert!(
        lab.ok(&format!("link {EXAMPLE} --model none --format ntriples --predicate skos:exactMatch"))
            .out
            .contains("core#exactMatch")
    );
}

#[test]
fn a_negative_row_is_a_ban_and_never_a_link() {
    let lab = Lab::new();
    let header = format!(
        "#curie_map:\n#  a: {LIBRARY}\n#  b: {NOTICE}\nsubject_id\tpredicate_id\tpredicate_modifier\tobject_id\n"
    );
    lab.write("no.sssom.tsv", header + "a:p31\towl:sameAs\tNot\tb:a5f2\na:p89\tskos:exactMatch\t\tsssom:NoTermFound\na:p44\tskos:broadMatch\t\tb:a8a4\n");
    let cell = |relation: &str| {
        format!(
            "<map><Cell><entity1 rdf:resource='{LIBRARY}p31'/><entity2 rdf:resource='{NOTICE}a5f2'/><relation> {relation} </relation></Cell></map>"
        )
    };
    lab.write(
        "no.rdf",
        format!("<rdf:RDF xmlns:rdf='urn:r' xmlns='urn:any'><Alignment>{}</Alignment></rdf:RDF>", cell("!=")),
    );
    for name in ["no.sssom.tsv", "no.rdf"] {
        let found = lab.link(&format!("{EXAMPLE} --seeds {name}"));
        assert!(
            found.len() > 15 && !found.iter().any(|link| ["p31", "p89"].iter().any(|end| link.0.ends_with(end))),
            "{name}: {found:?}"
        );
        assert!(lab.triples(name).iter().all(|triple| triple.contains("differentFrom")), "{name}");
    }
}

#[test]
fn candidates_are_ranked_and_at_most_ten_a_source() {
    let lab = Lab::new();
    let expected = lab.world(900);
    lab.ok("link source.nt target.nt --model none -o links.tsv --candidates candidates.tsv");
    let text = lab.read("candidates.tsv");
    let rows: Vec<Vec<&str>> = text.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    for ranked in rows.chunk_by(|a, b| a[0] == b[0]) {
        assert!(
            ranked.len() <= 10 && ranked.iter().map(|row| row[2].parse::<f64>().unwrap()).is_sorted_by(|a, b| a >= b)
        );
    }
    assert!(pairs(&text).is_superset(&expected));
}

#[test]
fn labels_cannot_become_formulas() {
    let lab = Lab::new();
    lab.write("library.ttl", lab.read("library.ttl").replace("\"Victor Hugo\"", "\" =Victor\\n\\\"Hugo\\\"\""));
    for name in ["links.csv", "links.sssom.tsv"] {
        lab.ok(&format!("link {EXAMPLE} --model none -o {name}"));
        assert!(lab.read(name).contains("\"'=Victor \"\"Hugo\"\"\""), "{name}");
    }
}

#[test]
fn void_describes_the_linkset() {
    let lab = Lab::new();
    let links = lab.json(&format!("link {EXAMPLE} --model none -o 'my links.ttl' --void void.ttl"))["links"].clone();
    let answer = lab.ok("query void.ttl --prefix void=http://rdfs.org/ns/void# 'SELECT ?n ?dump { [] void:triples ?n ; void:dataDump ?dump }'").out;
    assert!(
        answer.contains(&format!("{links}\t<urn:sameas:graph:")) && answer.contains("/my%20links.ttl>"),
        "{answer}"
    );
}

#[test]
fn options_and_paths_are_checked_before_loading() {
    let lab = Lab::new();
    lab.write("broken.ttl", "not Turtle");
    let cases = [
        ("-o links.xyz", "links are written as"),
        ("-o missing/links.ttl", "the folder missing does not exist"),
        ("-o library.ttl", "replace or join an input"),
        ("-o a.tsv --candidates ./a.tsv", "another output"),
        ("--min-confidence 2", "between 0 and 1"),
        ("--encoding klingon", "unknown encoding"),
        ("--source-select 'SELECT {'", "not valid SPARQL"),
        ("--model ./nowhere", "--model none"),
        ("--predicate same", "not an absolute IRI"),
        ("--method emgcn --model none", "language model"),
        ("--llm localhost", "http://"),
    ];
    cases
        .into_iter()
        .for_each(|(flags, message)| lab.fails(&format!("link broken.ttl library.ttl {flags}"), 2, &[message]));
    lab.fails("link broken.ttl absent.ttl", 1, &["absent.ttl"]);
}

#[test]
fn a_kill_or_a_failing_disk_in_mid_write_leaves_the_earlier_output_whole() {
    let lab = Lab::new();
    lab.write("links.ttl", "earlier");
    // Past the size limit the system kills the process, or with that signal ignored fails the write.
    for (trap, is_killed) in [("", true), ("trap '' XFSZ;", false)] {
        let outcome =
            lab.run(&format!("{trap} ulimit -c 0; ulimit -f 1; exec sameas link {EXAMPLE} --model none -o links.ttl"));
        assert_eq!(outcome.status, (!is_killed).then_some(1), "{}", outcome.err);
        assert_eq!(lab.read("links.ttl"), "earlier");
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    let lab = Lab::new();
    lab.world(3000);
    assert_eq!(lab.run("sameas query source.nt 'SELECT * { ?s ?p ?o }' | head -n 1").err, "");
}

#[test]
fn a_job_file_holds_the_settings_of_link() {
    let lab = Lab::new();
    let job = r#"
        version = 1
        source = "../library.ttl"
        target = ["../bibliotheque.ttl"]
        output = "links.tsv"
        model = "none"
        lenient = true
        min_confidence = 0.6
        source-extend = "CONSTRUCT { ?who a v:Early } { ?who schema:birthDate ?date FILTER(?date < '1800') }"
        source-class = ["v:Early"]
        target-construct = ["CONSTRUCT { ?s ?p ?o } { ?s ?p ?o FILTER(?p != v:cote) }"]
        [prefixes]
        v = "https://bibliotheque.example.org/vocabulaire#"
    "#;
    assert!(lab.write("jobs/job.toml", format!("\u{feff}{job}")).ok("run jobs/job.toml").err.contains(" 127\n"));
    let sources: Vec<String> = pairs(&lab.read("jobs/links.tsv")).into_iter().map(|link| link.0).collect();
    assert_eq!(sources, ["p12", "p76"].map(|id| format!("{LIBRARY}{id}")));
    lab.write("typo.toml", job.replace("lenient", "leniant")).fails(
        "run typo.toml",
        2,
        &["typo.toml:7: unknown key leniant. Did you mean lenient?"],
    );
}

#[test]
fn diff_lists_gained_and_lost_links() {
    let lab = Lab::new();
    lab.write("old.tsv", "urn:a\turn:1\nurn:b\turn:2\n")
        .write("new.csv", "Source;Target;Confidence\nurn:b;urn:2;0,9\nurn:c;urn:3;1\n");
    assert_eq!(lab.ok("diff old.tsv new.csv").out, "+\turn:c\turn:3\n-\turn:a\turn:1\n");
}

#[test]
fn help_has_examples_and_completions_have_the_flags() {
    let lab = Lab::new();
    assert!(lab.ok("link --help").out.contains("Examples:"));
    ["bash", "zsh", "fish"]
        .iter()
        .for_each(|shell| assert!(lab.ok(&format!("completions {shell}")).out.contains("source-class")));
}

#[test]
fn a_side_file_whose_reader_has_gone_does_not_hold_back_the_links() {
    let lab = Lab::new();
    lab.world(3000);
    lab.write("l.tsv", "earlier");
    let outcome = lab.run("bash -c 'sameas link source.nt target.nt --model none -o l.tsv --candidates >(head -3)'");
    assert!(outcome.status == Some(0) && pairs(&lab.read("l.tsv")).len() > 900, "{}", outcome.err);
}

#[test]
fn outputs_are_treated_as_other_unix_tools_treat_them() {
    use std::os::unix::fs::{MetadataExt, chown, symlink};
    let (lab, link) = (Lab::new(), format!("link {EXAMPLE} --model none"));
    let links = lab.ok(&link).out;
    assert!(lab.ok(&format!("{link} -o -")).out == links && !lab.path("-").exists());
    for redirection in ["-o /dev/stdout >> log", "--format turtle -o /dev/fd/3 3>> log"] {
        lab.write("log", "earlier\n").ok(&format!("{link} {redirection}"));
        assert_eq!(lab.read("log"), format!("earlier\n{links}"));
    }
    symlink("real.ttl", lab.path("dangling.ttl")).unwrap();
    lab.ok(&format!("{link} -o dangling.ttl"));
    assert!(lab.path("dangling.ttl").is_symlink() && lab.read("real.ttl") == links);
    // Only root can give a file away. For another user the owner stays theirs.
    let _ = chown(lab.path("real.ttl"), Some(12345), Some(12345));
    let owner = || lab.path("real.ttl").metadata().map(|file| (file.uid(), file.gid(), file.mode())).unwrap();
    let before = owner();
    lab.ok(&format!("{link} -o real.ttl"));
    assert_eq!(owner(), before);
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_run_leaves_no_file_behind() {
    let lab = Lab::new();
    let files = || std::fs::read_dir(lab.path("")).unwrap().count();
    assert_eq!(lab.run("mkfifo page.html").status, Some(0));
    let before = files();
    lab.world(3000);
    // The report fills the pipe and waits, after the candidates have been written.
    let command = "exec sameas link source.nt target.nt --model none --candidates c.tsv --report page.html -o l.tsv";
    let mut process = lab.shell(command).spawn().unwrap();
    let _pipe = std::fs::File::open(lab.path("page.html")).unwrap();
    process.kill().and_then(|()| process.wait()).unwrap();
    assert_eq!(files(), before + 2);
}

#[test]
fn text_from_the_data_cannot_steer_the_terminal() {
    let lab = Lab::new();
    lab.write("a.nt", "<urn:a> <urn:p> \"\\u001B[2J \\u009B\" .");
    for arguments in [
        "'SELECT * { ?s ?p ?o }'",
        "'CONSTRUCT WHERE { ?s ?p ?o }'",
        "--format json 'SELECT * { ?s ?p ?o }'",
        "--format xml 'SELECT * { ?s ?p ?o }'",
    ] {
        let answer = lab.ok(&format!("query a.nt {arguments}")).out;
        assert!(answer.contains("[2J") && !answer.contains(['\u{1b}', '\u{9b}']), "{answer:?}");
    }
}
