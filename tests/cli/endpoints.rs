//! Faults of SPARQL endpoints, on a mock. Real servers are in `servers`.

use oxigraph::io::RdfFormat;
use oxigraph::sparql::results::{QueryResultsFormat, QueryResultsSerializer};
use oxigraph::sparql::{QueryResults, SparqlEvaluator};
use oxigraph::store::Store;

use crate::harness::{EXAMPLE, Lab};
use crate::mock::{self, Answer, Mock};

/// Serves the example's library with at most `cap` rows an answer. `fault` may replace the nth answer.
fn endpoint(lab: &Lab, cap: usize, fault: impl Fn(usize, Answer) -> Answer + Send + 'static) -> Mock {
    let store = Store::new().unwrap();
    store.load_from_slice(RdfFormat::Turtle, &lab.read("library.ttl")).unwrap();
    Mock::start(move |number, asked| {
        let query = url::form_urlencoded::parse(asked.body.as_bytes()).next().unwrap().1;
        let Ok(QueryResults::Solutions(solutions)) =
            SparqlEvaluator::new().parse_query(&query).unwrap().on_store(&store).execute()
        else {
            panic!("{query}")
        };
        let mut writer = QueryResultsSerializer::from_format(QueryResultsFormat::Json)
            .serialize_solutions_to_writer(Vec::new(), solutions.variables().to_vec())
            .unwrap();
        solutions.take(cap).for_each(|solution| writer.serialize(&solution.unwrap()).unwrap());
        fault(number, mock::ok(String::from_utf8(writer.finish().unwrap()).unwrap()))
    })
}

#[test]
fn silent_caps_and_passing_faults_do_not_change_the_links() {
    let lab = Lab::new();
    let flaky = endpoint(&lab, 12, |number, (status, headers, body)| match number {
        1 => (429, vec![("Retry-After", "1".into())], Vec::new()),
        3 => (503, headers, Vec::new()),
        8 => (status, headers, body[..body.len() / 2].to_vec()),
        11 => (status, vec![("X-SQL-State", "S1TAT".into())], br#"{"results": {"bindings": []}}"#.to_vec()),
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
fn lasting_faults_stop_the_run() {
    let lab = Lab::new();
    type Fault = fn(usize, Answer) -> Answer;
    let faults: [(Fault, &str); 6] = [
        (|_, _| (500, Vec::new(), b"down".to_vec()), "status 500"),
        (|_, _| mock::ok("<!DOCTYPE html><form>"), "web page"),
        (|_, (_, headers, body)| (206, headers, body), "partial answer"),
        (|_, _| (429, vec![("Retry-After", "86400".into())], Vec::new()), "try again in 86400 s"),
        (|_, _| (301, vec![("Location", "/elsewhere".into())], Vec::new()), "redirects to"),
        (
            |number, answer| if number == 0 { answer } else { mock::ok(r#"{"results": {"bindings": []}}"#) },
            "counts 30 entities, and lists 0",
        ),
    ];
    for (fault, message) in faults {
        let server = endpoint(&lab, usize::MAX, fault);
        lab.fails(&format!("link {} bibliotheque.ttl --model none -o links.ttl", server.address), 1, &[message]);
        assert!(server.count() <= 4 && !lab.path("links.ttl").exists());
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
