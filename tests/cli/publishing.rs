//! The monthly job, from an endpoint to a store.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};

use crate::harness::{Lab, Links, truth};
use crate::mock::{Mock, ok};
use crate::servers::{GRAPH, Server, virtuoso, writable_oxigraph};
use crate::upkeep::{with_people, write_target};

const LINKS: &str = "http://example.org/links";
const PEOPLE: usize = 1500;

/// Passes requests on to a server, but ends a connection that writes to it in the middle of its request.
fn cutting_proxy(server: &str) -> String {
    let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.to_owned());
    let address = format!("http://{}", listener.local_addr().unwrap());
    let pass_on = move |mut client: TcpStream| {
        let (mut upstream, mut replies) = (TcpStream::connect(&server).unwrap(), client.try_clone().unwrap());
        let mut answers = upstream.try_clone().unwrap();
        std::thread::spawn(move || {
            (std::io::copy(&mut answers, &mut replies).ok(), replies.shutdown(Shutdown::Both).ok())
        });
        let (mut buffer, mut is_writing) = ([0; 4096], false);
        while let Ok(length @ 1..) = client.read(&mut buffer) {
            let text = String::from_utf8_lossy(&buffer[..length]);
            is_writing |=
                text.starts_with("PUT ") || text.contains("update=") || text.contains("content-type: text/turtle");
            let is_cut = is_writing && text.contains("sameAs");
            let _ = upstream.write_all(&buffer[..if is_cut { text.rfind("sameAs").unwrap() } else { length }]);
            if is_cut {
                break;
            }
        }
        let _ = (upstream.shutdown(Shutdown::Both), client.shutdown(Shutdown::Both));
    };
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let pass_on = pass_on.clone();
            std::thread::spawn(move || pass_on(client));
        }
    });
    address
}

/// Runs two months against a server that holds the source, once for each of the `paths` that it is written at.
fn two_months(serve: fn(&Lab, &str) -> Server, paths: [&str; 2]) {
    let lab = with_people(0..1);
    lab.people("a", 0..PEOPLE + 20, |_, person| {
        format!(":name \"{}\" ; :born \"{}\"", person.name, person.born.map(|part| format!("{part:02}")).join("-"))
    });
    let server = serve(&lab, "a.ttl");
    let host = url::Url::parse(&server.address).unwrap().authority().to_owned();
    for (number, path) in paths.into_iter().enumerate() {
        let (graph, store) = (format!("{LINKS}/{number}"), format!("http://{host}{path}"));
        let theirs = format!(
            "<{graph}> <urn:title> \"Links\" . <{}> <http://www.w3.org/2002/07/owl#sameAs> <urn:x:1> .",
            crate::world::iri("a", 0)
        );
        lab.write("theirs.ru", format!("INSERT DATA {{ GRAPH <{graph}> {{ {theirs} }} }}"));
        assert_eq!(
            lab.run(&format!("curl -sf --noproxy '*' --data-urlencode update@theirs.ru http://{host}{}", paths[0]))
                .status,
            Some(0)
        );
        let job = format!(
            "version = 5\nsource = '{}'\nsource-graph = '{GRAPH}'\ntarget = 'b.ttl'\nmodel = 'none'\n\
             previous = '{store}'\noutput = '{store}'\ngraph = '{graph}'\nannotate = true\nchanges = 'changes.csv'\n",
            server.address
        );
        let stored = || {
            let graph = sameas::Store::new(&store, &graph, None, None).unwrap().read().unwrap();
            let links = sameas::LinkSet::stated_in(&graph, "").links.into_iter().map(|link| (link.source, link.target));
            (Links::from_iter(links.filter(|link| link.1 != "urn:x:1")), graph.len())
        };
        let expected = |numbers: std::ops::Range<usize>| (truth(numbers.clone()), 8 * numbers.len() + 2);

        write_target(lab.write("job.toml", job), 0..PEOPLE);
        lab.ok("run job.toml");
        assert!(stored() == expected(0..PEOPLE), "{path}: {}", stored().1);
        assert_eq!(lab.json("run job.toml")["published"], serde_json::json!({ "inserted": 0, "deleted": 0 }));

        write_target(&lab, 10..PEOPLE + 20);
        let changes = lab.read("changes.csv");
        lab.fails(&format!("run job.toml -o {}{path}", cutting_proxy(&host)), 1, &["broke off"]);
        assert!(stored() == expected(0..PEOPLE) && lab.read("changes.csv") == changes, "{path}");
        assert_eq!(lab.json("check --job job.toml -o verdicts.csv")["counts"]["gone"], 10);
        lab.ok("run job.toml");
        assert!(stored() == expected(10..PEOPLE + 20), "{path}: {}", stored().1);
    }
}

#[test]
#[ignore = "needs the oxigraph server"]
fn two_months_with_oxigraph() {
    two_months(writable_oxigraph, ["/update", "/store"]);
}

#[test]
#[ignore = "needs Virtuoso"]
fn two_months_with_virtuoso() {
    two_months(virtuoso, ["/sparql", "/sparql-graph-crud"]);
}

#[test]
fn credentials_go_to_the_store_and_a_write_that_did_nothing_is_an_error() {
    let mut lab = with_people(0..20);
    lab.variables.push(("SAMEAS_STORE_TOKEN", "s3cret".into()));
    let store = Mock::start(|_, _| ok(""));
    lab.fails(
        &format!("link a.ttl b.ttl --model none --graph {LINKS} -o {}/store", store.address),
        1,
        &["does not show all"],
    );
    assert!(store.requests.lock().unwrap().iter().all(|asked| asked.headers.contains("authorization: bearer s3cret")));
}
