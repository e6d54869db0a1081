//! Faults of SPARQL endpoints, on a mock. Real servers are in `servers`.

use oxigraph::io::RdfFormat;
use oxigraph::sparql::results::{QueryResultsFormat, QueryResultsSerializer};
use oxigraph::sparql::{QueryResults, SparqlEvaluator};
use oxigraph::store::Store;

use crate::harness::{EXAMPLE, Lab};
use crate::mock::{self, Answer, Asked, DROPPED, Mock};
use crate::nested::catalogue;
use crate::styles::Style;

fn store(trig: &str) -> Store {
    let store = Store::new().unwrap();
    store.load_from_slice(RdfFormat::TriG, trig).unwrap();
    store
}

fn query_of(asked: &Asked) -> String {
    url::form_urlencoded::parse(asked.body.as_bytes()).next().unwrap().1.into_owned()
}

/// With at most `cap` rows.
fn answer(store: &Store, asked: &Asked, cap: usize) -> Answer {
    let query = query_of(asked);
    let Ok(QueryResults::Solutions(solutions)) =
        SparqlEvaluator::new().parse_query(&query).unwrap().on_store(store).execute()
    else {
        panic!("{query}")
    };
    let mut writer = QueryResultsSerializer::from_format(QueryResultsFormat::Json)
        .serialize_solutions_to_writer(Vec::new(), solutions.variables().to_vec())
        .unwrap();
    solutions.take(cap).for_each(|solution| writer.serialize(&solution.unwrap()).unwrap());
    mock::ok(String::from_utf8(writer.finish().unwrap()).unwrap())
}

/// `fault` may replace the nth answer.
fn serve(store: Store, cap: usize, fault: impl Fn(usize, Answer) -> Answer + Send + 'static) -> Mock {
    Mock::start(move |number, asked| fault(number, answer(&store, asked, cap)))
}

/// Serves the example's library.
fn endpoint(lab: &Lab, cap: usize, fault: impl Fn(usize, Answer) -> Answer + Send + 'static) -> Mock {
    serve(store(&lab.read("library.ttl")), cap, fault)
}

#[test]
fn silent_caps_and_passing_faults_do_not_change_the_links() {
    let lab = Lab::new();
    let flaky = endpoint(&lab, 12, |number, (status, headers, body)| match number {
        1 => (429, vec![("Retry-After", "1".into())], Vec::new()),
        3 => (503, headers, Vec::new()),
        10 => (status, headers, body[..body.len() / 2].to_vec()),
        13 => (status, vec![("X-SQL-State", "S1TAT".into())], br#"{"results": {"bindings": []}}"#.to_vec()),
        _ => (status, headers, body),
    });
    assert_eq!(
        lab.link(&format!(
            "'{}/sparql?query=ASK%7B%7D&format=html' bibliotheque.ttl --source-save saved.ttl",
            flaky.address
        )),
        lab.link(EXAMPLE)
    );
    assert_eq!(lab.triples("saved.ttl").len(), lab.triples("library.ttl").len());
    assert!(
        flaky
            .requests
            .lock()
            .unwrap()
            .iter()
            .all(|asked| asked.url == "/sparql" && asked.headers.contains("user-agent: sameas/"))
    );
}

#[test]
fn a_time_limit_that_is_reported_as_503_makes_the_batches_smaller() {
    let lab = Lab::new();
    let library = store(&lab.read("library.ttl"));
    let server = Mock::start(move |_, asked| match asked.body.matches("library.example.org").count() {
        0..=12 => answer(&library, asked, usize::MAX),
        _ => (503, Vec::new(), b"Query timed out".to_vec()),
    });
    assert_eq!(lab.link(&format!("{} bibliotheque.ttl", server.address)), lab.link(EXAMPLE));
}

#[test]
fn lasting_faults_stop_the_run() {
    let lab = Lab::new();
    type Fault = fn(usize, Answer) -> Answer;
    let faults: [(Fault, &str); 6] = [
        (|_, _| (500, Vec::new(), b"down".to_vec()), "status 500"),
        (|_, _| mock::ok("<!DOCTYPE html><form>"), "/sparql, not that of its query form"),
        (|_, (_, headers, body)| (206, headers, body), "partial answer"),
        (|_, _| (429, vec![("Retry-After", "86400".into())], Vec::new()), "try again in 86400 s"),
        (|_, _| (301, vec![("Location", "/elsewhere".into())], Vec::new()), "redirects to"),
        (
            |number, answer| if number < 4 { answer } else { mock::ok(r#"{"results": {"bindings": []}}"#) },
            "counts 30 entities, and lists 0",
        ),
    ];
    for (fault, message) in faults {
        let server = endpoint(&lab, usize::MAX, fault);
        lab.fails(&format!("link {} bibliotheque.ttl --model none -o links.ttl", server.address), 1, &[message]);
        assert!(server.count() <= 4 + usize::from(message.starts_with("counts")) && !lab.path("links.ttl").exists());
    }
}

#[test]
fn credentials_reach_their_own_endpoint_and_nothing_else() {
    let mut lab = Lab::new();
    lab.variables = vec![("SAMEAS_SOURCE_TOKEN", "sesame".into())];
    let [source, target] = [0, 1].map(|_| endpoint(&lab, usize::MAX, |_, answer| answer));
    let outcome = lab.ok(&format!(
        "link '{}?key=sesame' {} --model none --void void.ttl --report report.html",
        source.address, target.address
    ));
    assert!(source.requests.lock().unwrap().iter().all(|asked| asked.headers.contains("authorization: bearer sesame")));
    assert!(target.requests.lock().unwrap().iter().all(|asked| !asked.headers.contains("authorization")));
    let echo = Mock::start(|_, asked| (401, Vec::new(), asked.headers.clone().into_bytes()));
    let refusals = [&echo.address, &echo.address.replace("//", "//me:sesame@")]
        .map(|address| lab.run(&format!("sameas link {address} library.ttl")).err);
    for text in [outcome.out, outcome.err, lab.read("void.ttl"), lab.read("report.html")].into_iter().chain(refusals) {
        assert!(!text.is_empty() && !text.contains("sesame"), "{text}");
    }
}

#[test]
fn a_server_on_this_machine_is_not_reached_through_a_proxy() {
    let (mut lab, proxy) = (Lab::new(), Mock::start(|_, _| (502, Vec::new(), Vec::new())));
    lab.variables =
        vec![("ALL_PROXY", proxy.address.clone()), ("NO_PROXY", String::new()), ("no_proxy", String::new())];
    let server = endpoint(&lab, usize::MAX, |_, answer| answer);
    assert_eq!((lab.link(&format!("{} bibliotheque.ttl", server.address)), proxy.count()), (lab.link(EXAMPLE), 0));
}

fn queries(server: &Mock) -> Vec<String> {
    server.requests.lock().unwrap().iter().map(query_of).collect()
}

#[test]
fn a_graph_with_no_triples_is_an_error_that_lists_the_others() {
    let lab = Lab::new();
    let server = serve(store("<urn:people> { <urn:a> <urn:p> 1 }"), usize::MAX, |_, answer| answer);
    lab.write("links.ttl", "earlier");
    for (flag, cause) in
        [("", "no triples in its default graph"), ("--source-graph urn:peple", "no named graph urn:peple")]
    {
        lab.fails(&format!("link {} library.ttl {flag} -o links.ttl", server.address), 1, &[cause, "urn:people"]);
    }
    assert_eq!(lab.read("links.ttl"), "earlier");
}

#[test]
fn data_that_changes_while_it_is_read_comes_whole_or_not_at_all() {
    let lab = Lab::new();
    let whole = lab.triples("library.ttl").len();
    let changes: [fn(&Store); 2] = [
        |store| store.load_from_slice(RdfFormat::Turtle, "<a:1> <a:p> 1 . <zz:1> <a:p> 1 .").unwrap(),
        |store| store.clear().unwrap(),
    ];
    for (change, moment) in
        changes.into_iter().flat_map(|change| [0, 1, 2, 3, 4, 5, 7, 9].map(|moment| (change, moment)))
    {
        let store = store(&lab.read("library.ttl"));
        let server = serve(store.clone(), 20, move |number, answer| {
            if number == moment {
                change(&store);
            }
            answer
        });
        let outcome =
            lab.run(&format!("sameas link {} bibliotheque.ttl --model none --source-save saved.nt", server.address));
        let is_refused = outcome.status == Some(1) && outcome.err.contains("part of a graph is never linked");
        assert!(is_refused || lab.triples("saved.nt").len() == whole + 2, "{moment}: {}", outcome.err);
        let _ = std::fs::remove_file(lab.path("saved.nt"));
    }
}

#[test]
fn triple_terms_and_long_lists_come_as_from_a_file() {
    let lab = Lab::new();
    let authors: String = (0..200).map(|number| format!("[ <urn:name> \"Author {number}\" ] ")).collect();
    let text = format!("<urn:a> <urn:says> <<( <urn:b> <urn:p> \"x\"@ar--rtl )>> ; <urn:by> ( {authors}) .");
    let server = serve(store(&text), usize::MAX, |_, answer| answer);
    lab.write("a.ttl", text).ok(&format!("link {} library.ttl --model none --source-save saved.nt", server.address));
    assert_eq!(lab.triples("saved.nt").len(), lab.triples("a.ttl").len());
    assert!(lab.read("saved.nt").contains("@ar--rtl") && server.count() < 20);
}

/// Towns that lie in one country, each with many residents. `urn:is` gives the classes.
fn towns(towns: usize, residents: usize) -> String {
    let mut text: String = (0..1500).map(|fact| format!("<urn:country> <urn:fact> {fact} .\n")).collect();
    text.push_str("<urn:country> <http://schema.org/name> \"Ruritania\" .\n");
    for town in 0..towns {
        text.push_str(&format!(
            "<urn:t{town}> <urn:is> <urn:Town> ; <urn:in> <urn:country> . <urn:m{town}> <urn:governs> <urn:Town> .\n"
        ));
        text.extend(
            (0..residents).map(|resident| {
                format!("<urn:r{town}-{resident}> <urn:is> <urn:Person> ; <urn:lives> <urn:t{town}> .\n")
            }),
        );
    }
    text
}

#[test]
fn a_choice_costs_the_same_however_large_the_endpoint_and_says_what_it_left_out() {
    let lab = Lab::new();
    let fetch = |residents: usize| {
        let server = serve(store(&towns(20, residents)), usize::MAX, |_, answer| answer);
        let flags = "--model none --source-type-property urn:is --source-save saved.nt -o links.ttl";
        let summary = lab.json(&format!("link {} library.ttl --source-class urn:Town {flags}", server.address));
        let left_out = summary["skipped"].to_string();
        assert!(
            left_out.contains("over 50 such triples (entities: 20)") && left_out.contains("names and classes"),
            "{left_out}"
        );
        let cost = (server.count(), lab.triples("saved.nt").len());
        lab.fails(&format!("link {} library.ttl --source-class Twon {flags}", server.address), 1, &["urn:Person"]);
        assert!(queries(&server)[cost.0..].iter().all(|query| query.contains("LIMIT")));
        cost
    };
    assert_eq!(fetch(60), fetch(600));
    assert!(lab.read("saved.nt").contains("Ruritania") && lab.triples("saved.nt").len() == 41);
}

#[test]
fn a_batch_that_overloads_the_endpoint_is_not_sent_again() {
    let lab = Lab::new();
    let faults: [fn() -> Answer; 2] = [
        || (429, Vec::new(), br#"{"exception": "Operation timed out"}"#.to_vec()),
        || (DROPPED, Vec::new(), Vec::new()),
    ];
    for fault in faults {
        let store = store(&lab.read("library.ttl"));
        let is_large = |query: &str| query.split('}').next().unwrap().matches("<https:").count() > 8;
        let server = Mock::start(
            move |_, asked| if is_large(&query_of(asked)) { fault() } else { answer(&store, asked, usize::MAX) },
        );
        assert_eq!(lab.link(&format!("{} bibliotheque.ttl", server.address)), lab.link(EXAMPLE));
        let large: Vec<String> = queries(&server).into_iter().filter(|query| is_large(query)).collect();
        assert!(!large.is_empty() && large.windows(2).all(|two| two[0] != two[1]));
    }
}

#[test]
fn an_endpoint_that_hangs_is_asked_once() {
    let (mut lab, listener) = (Lab::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    lab.variables = vec![("SAMEAS_TIMEOUT", "1".into())];
    lab.fails(
        &format!("link http://{} library.ttl", listener.local_addr().unwrap()),
        1,
        &["no answer within 1 s", "SAMEAS_TIMEOUT"],
    );
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.incoming().map_while(Result::ok).count(), 1);
}

#[test]
fn a_redirect_within_the_server_is_followed() {
    let lab = Lab::new();
    let store = store(&lab.read("library.ttl"));
    let server = Mock::start(move |_, asked| match asked.url.as_str() {
        "/sparql/" => answer(&store, asked, usize::MAX),
        _ => (301, vec![("Location", "/sparql/".into())], Vec::new()),
    });
    assert_eq!(lab.link(&format!("{}/sparql bibliotheque.ttl", server.address)), lab.link(EXAMPLE));
}

#[test]
fn a_key_in_the_address_is_hidden_however_a_page_quotes_it() {
    let echo = Mock::start(|_, asked| {
        let url = &asked.url;
        (400, Vec::new(), format!("{url} {} {}", url.replace('%', "%25"), url.replace("%2B", "&#43;")).into_bytes())
    });
    let message = Lab::new().run(&format!("sameas link '{}/sparql?apikey=sesa%2Bme' library.ttl", echo.address)).err;
    assert!(message.matches("apikey=(hidden)").count() == 3 && !message.contains("sesa"), "{message}");
}

#[test]
fn chosen_things_are_fetched_with_all_their_parts() {
    let lab = Lab::new();
    // Names, and facts that lie three steps away and against the direction of the edges.
    let style = Style { name: 1, fact: 9, is_blank: false };
    for (graphs, class) in [
        ([("a", 0..60), ("b", 30..90)].map(|(side, people)| style.write(side, people)), "Person"),
        ([catalogue("a", 0..60), catalogue("b", 30..90)], "Expression"),
    ] {
        lab.write("a.ttl", &graphs[0]).write("b.ttl", &graphs[1]);
        let server = serve(store(&graphs[0]), usize::MAX, |_, answer| answer);
        let fetched =
            lab.link(&format!("{}/sparql b.ttl --source-class {class} --source-save saved.ttl", server.address));
        assert_eq!(fetched, crate::harness::truth(30..60));
        assert_eq!(lab.triples("saved.ttl").len(), lab.triples("a.ttl").len());
    }
}
