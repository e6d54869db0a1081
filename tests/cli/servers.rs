//! Real servers and independent checkers. `.ci/install` installs them, and `.ci/run` runs these tests.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::harness::{EXAMPLE, Lab};
use crate::world::iri;

pub const GRAPH: &str = "http://example.org/graph";

pub struct Server {
    process: Child,
    pub address: String,
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn start(lab: &Lab, command: &str, port: u16, path: &str) -> Server {
    let process = lab.shell(&format!("exec {command}")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let server = Server { process, address: format!("http://127.0.0.1:{port}{path}") };
    let is_up = |_| {
        TcpStream::connect(("127.0.0.1", port)).inspect_err(|_| std::thread::sleep(Duration::from_millis(200))).is_ok()
    };
    assert!((0..600).any(is_up), "{command} did not start");
    server
}

#[track_caller]
fn succeeds(lab: &Lab, line: &str) {
    let outcome = lab.run(line);
    assert!(outcome.status == Some(0) && !outcome.err.contains("Error"), "{line}\n{}{}", outcome.out, outcome.err);
}

fn oxigraph(lab: &Lab, file: &str) -> Server {
    oxigraph_by("serve-read-only", lab, file)
}

pub fn writable_oxigraph(lab: &Lab, file: &str) -> Server {
    oxigraph_by("serve", lab, file)
}

fn oxigraph_by(command: &str, lab: &Lab, file: &str) -> Server {
    let port = free_port();
    succeeds(lab, &format!("oxigraph load --location store --file {file} --graph {GRAPH}"));
    start(lab, &format!("oxigraph {command} --location store --bind 127.0.0.1:{port}"), port, "/query")
}

pub fn virtuoso(lab: &Lab, file: &str) -> Server {
    let (port, sql_port) = (free_port(), free_port());
    let settings = format!(
        "[Database]\nDatabaseFile = v.db\nErrorLogFile = v.log\nLockFile = v.lck\nTransactionFile = v.trx\nxa_persistent_file = v.pxa\n\
         [Parameters]\nServerPort = 127.0.0.1:{sql_port}\nDisableUnixSocket = 1\nDirsAllowed = .\n\
         [HTTPServer]\nServerPort = 127.0.0.1:{port}\nServerThreads = 4\n[SPARQL]\nResultSetMaxRows = 1000\n"
    );
    lab.write("virtuoso.ini", settings);
    let server = start(lab, "virtuoso-t +foreground +configfile virtuoso.ini", port, "/sparql");
    succeeds(
        lab,
        &format!(
            "isql-vt 127.0.0.1:{sql_port} dba dba \"exec=DB.DBA.TTLP(file_to_string_output('{file}'), '', '{GRAPH}'); GRANT SPARQL_UPDATE TO \\\"SPARQL\\\";\""
        ),
    );
    server
}

/// More entities than the row cap, one entity with more triples than it, and nested blank nodes.
fn a_generated_graph_comes_whole(serve: fn(&Lab, &str) -> Server) {
    let lab = Lab::new();
    lab.world(2400);
    let hub: String = (0..2500).map(|number| format!("<urn:hub> <urn:has> \"item {number}\" .\n")).collect();
    let nested = format!(
        "<{}> <urn:p> [ <urn:q> [ <urn:r> ( \"é\"@fr 2 3 ) ] ] .\n<urn:é:中> <urn:p> \"a\\\"b\" .\n",
        iri("a", 1)
    );
    lab.write("served.ttl", lab.read("source.nt") + &hub + &nested);
    let server = serve(&lab, "served.ttl");
    let through = |flags: &str| lab.link(&format!("{} target.nt --source-graph {GRAPH} {flags}", server.address));
    assert_eq!(through("--source-save saved.nt"), lab.link("served.ttl target.nt"));
    assert_eq!(lab.triples("saved.nt").len(), lab.triples("served.ttl").len());
    for selection in [
        "--source-class Person",
        "--source-select 'SELECT ?who { ?who <http://example.org/a#born> ?date FILTER(STRSTARTS(?date, \"19\")) }'",
    ] {
        crate::harness::assert_f1(&through(selection), &lab.link(&format!("served.ttl target.nt {selection}")), 0.995);
    }
}

/// Where `SAMEAS_SERVED_PAIR` names a folder with `source.ttl` and `target.ttl`, its links come out as from the files.
fn a_real_pair_links_as_from_files(serve: fn(&Lab, &str) -> Server, folder: &str) {
    let labs = ["source", "target"].map(|side| {
        let lab = Lab::new();
        std::fs::copy(format!("{folder}/{side}.ttl"), lab.path("served.ttl")).unwrap();
        lab
    });
    let [source, target] = labs.each_ref().map(|lab| serve(lab, "served.ttl"));
    let expected = labs[0].link(&format!("{folder}/source.ttl {folder}/target.ttl"));
    let found =
        labs[0].link(&format!("{} {} --source-graph {GRAPH} --target-graph {GRAPH}", source.address, target.address));
    crate::harness::assert_f1(&found, &expected, 0.995);
}

fn through(serve: fn(&Lab, &str) -> Server) {
    a_generated_graph_comes_whole(serve);
    std::env::var("SAMEAS_SERVED_PAIR").iter().for_each(|folder| a_real_pair_links_as_from_files(serve, folder));
}

#[test]
#[ignore = "needs the oxigraph server"]
fn through_oxigraph() {
    through(oxigraph);
}

#[test]
#[ignore = "needs Virtuoso"]
fn through_virtuoso_with_a_row_cap() {
    through(virtuoso);
}

#[test]
#[ignore = "needs sssom and rdflib"]
fn independent_checkers_accept_what_we_write() {
    let lab = Lab::new();
    lab.write(
        "library.ttl",
        lab.read("library.ttl")
            .replace(":p31", "<http://e.org/a b#c#d%>")
            .replace(":p07", "<http://e.org/Verne,_Jules_(é)>")
            .replace("\"Emma\"", "\"Emma\"@zh-classical"),
    );
    lab.write("ban.tsv", "source\ttarget\trelation\nurn:x:1\turn:y:2\t!=\np52\ta7b0\t!=\n");
    for name in ["links.sssom.tsv", "links.ttl", "links.nt", "links.rdf"] {
        lab.ok(&format!("link {EXAMPLE} --model none --seeds ban.tsv --void void.ttl -o {name}"));
    }
    succeeds(&lab, "sssom validate links.sssom.tsv");
    let fused = ["f.ttl", "f.nq", "f.trig", "f.rdf", "f.jsonld"];
    fused.iter().for_each(|name| _ = lab.ok(&format!("fuse {EXAMPLE} links.ttl -o {name}")));
    let parse = "import sys, rdflib; graphs = rdflib.Dataset(); graphs.parse(sys.argv[1]); print(len({quad[:3] for quad in graphs.quads()}))";
    lab.write("t.csv", "id,name,2020,price ($)\n1,Victor Hugo,x,3\n2,Émile Zola,y,4\n")
        .ok("link t.csv bibliotheque.ttl --model none -o t.sssom.tsv");
    succeeds(&lab, "sssom validate t.sssom.tsv");
    lab.ok("fuse t.csv bibliotheque.ttl t.sssom.tsv -o t.rdf");
    for name in ["links.ttl", "links.nt", "void.ttl", "t.rdf"].into_iter().chain(fused) {
        let outcome = lab.run(&format!("python3 -c \"{parse}\" {name}"));
        assert_eq!(outcome.out.trim(), lab.triples(name).len().to_string(), "{name}\n{}", outcome.err);
    }
    assert!(lab.run(&format!("python3 -c \"{parse}\" links.rdf")).out.trim().parse::<usize>().unwrap() > 100);
}

#[test]
#[ignore = "needs Virtuoso"]
fn virtuoso_gives_exact_values_long_lists_all_accented_subjects_and_property_paths() {
    let lab = Lab::new();
    let authors: String = (0..300).map(|number| format!("[ <urn:name> \"Author {number}\" ] ")).collect();
    let mut text = format!(
        "<urn:paper> a <urn:Article> ; <urn:by> ( {authors}) ; <urn:size> 1234.5678901 ; <urn:lat> 52.520008e0 ; <urn:open> true .\n\
         <urn:Article> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <urn:Work> .\n"
    );
    text.extend((0..=10_000).map(|number| format!("<http://example.org/Café_{number}> <urn:sells> <urn:paper> .\n")));
    let server = virtuoso(lab.write("served.ttl", text), "served.ttl");
    let fetch = |flags: &str| {
        lab.json(&format!(
            "link {} library.ttl --source-graph {GRAPH} --model none --source-save saved.nt -o l.nt {flags}",
            server.address
        ))
    };
    fetch("");
    assert_eq!(lab.triples("saved.nt").len(), lab.triples("served.ttl").len());
    assert!(["\"1234.5678901\"", "\"52.520008\"", "\"true\""].iter().all(|value| lab.read("saved.nt").contains(value)));
    let summary = fetch("--source-select 'SELECT ?s { ?s a/rdfs:subClassOf* <urn:Work> }'");
    assert!(
        summary["source"]["entities"] == 1 && summary["skipped"].to_string().contains("what points to"),
        "{summary}"
    );
    assert!(lab.read("saved.nt").contains("Author 299") && !lab.read("saved.nt").contains("Café"));
    lab.fails(&format!("link {} library.ttl --source-graph urn:typo", server.address), 1, &[GRAPH]);
}
