//! `serve`: the Reconciliation API.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{LIBRARY, Lab};
use crate::served::Served;

const FORM: &str = "Content-Type: application/x-www-form-urlencoded\r\n";
const SCHEMA: &str = "https://schema.org/";

fn form(name: &str, value: &str) -> String {
    url::form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish()
}

impl Served {
    fn library(lab: &Lab, flags: &str) -> Self {
        Self::start(lab, &format!("serve library.ttl --port 0 {flags}"))
    }

    pub fn get(&self, path: &str) -> Value {
        serde_json::from_str(&self.request(&format!("GET /reconcile{path}"), &self.host_header(), "").1).unwrap()
    }

    pub fn post(&self, name: &str, value: &Value) -> (u16, String) {
        self.request("POST /reconcile", &(self.host_header() + FORM), &form(name, &value.to_string()))
    }

    /// The id of each candidate, with a star if it is a match.
    pub fn candidates(&self, query: Value) -> Vec<String> {
        let (status, body) = self.post("queries", &json!({ "q0": query }));
        assert_eq!(status, 200, "{body}");
        let shown = |found: &Value| {
            found["id"].as_str().unwrap().replace(LIBRARY, "") + if found["match"] == true { "*" } else { "" }
        };
        serde_json::from_str::<Value>(&body).unwrap()["q0"]["result"].as_array().unwrap().iter().map(shown).collect()
    }
}

#[test]
fn a_candidate_is_a_match_only_where_it_would_be_linked() {
    let lab = Lab::new();
    let service = Served::library(&lab, "");
    let matches = |query: Value| Vec::from_iter(service.candidates(query).into_iter().filter(|id| id.ends_with('*')));
    let with =
        |name: &str, pid: &str, value: Value| json!({ "query": name, "properties": [{ "pid": pid, "v": value }] });
    assert_eq!(matches(json!({ "query": "Hugo, Victor" })), ["p31*"]);
    assert_eq!(matches(json!({ "query": "Alexandre Dumas, 1824-1895" })), ["p18*"]);
    assert_eq!(matches(with("Alexandre Dumas", &format!("{SCHEMA}birthDate"), json!(1802))), ["p52*"]);
    assert_eq!(matches(with("Alexandre Dumas", "birth place name", json!(["Paris"]))), ["p18*"]);
    assert_eq!(
        matches(with("Jane Eyre", "author", json!({ "id": format!("{LIBRARY}p44"), "name": "Charlotte Brontë" }))),
        ["b906*"]
    );
    let doubtful = [
        json!({ "query": "Alexandre Dumas" }),
        json!({ "query": "Anne Brontë" }),
        json!({ "query": "Victor Hugo", "type": format!("{SCHEMA}Book") }),
        json!({ "query": "Victor Hugo", "type": "urn:unknown" }),
        json!({ "query": "" }),
        with("Victor Hugo", "birthDate", json!("1951-03-04")),
    ];
    doubtful.into_iter().for_each(|query| assert_eq!(matches(query.clone()), [""; 0], "{query}"));
    let mut namesakes = service.candidates(json!({ "query": "Alexandre Dumas", "limit": 2, "type": ["Person"] }));
    namesakes.sort();
    assert_eq!(namesakes, ["p18", "p52"]);

    // An answer depends neither on the method, nor on the other queries.
    let alone = service.get(&format!("?{}", form("queries", r#"{"a":{"query":"Jane Austen"}}"#)));
    let together =
        service.post("queries", &json!({ "a": { "query": "Jane Austen" }, "b": { "query": "Jane Austen" } })).1;
    assert_eq!(alone["a"], serde_json::from_str::<Value>(&together).unwrap()["b"]);
    assert_eq!(alone["a"]["result"][0]["type"], json!([{ "id": format!("{SCHEMA}Person"), "name": "Person" }]));
    assert!(
        Served::library(&lab, "--target-class Book")
            .candidates(json!({ "query": "Jane Austen" }))
            .iter()
            .all(|id| id.starts_with('b'))
    );
}

#[test]
fn it_suggests_previews_and_extends() {
    let lab = Lab::new();
    lab.write(
        "library.ttl",
        lab.read("library.ttl").replace("Besançon", "<script>Besançon")
            + "schema:Book <http://www.w3.org/2000/01/rdf-schema#subClassOf> schema:Work .",
    );
    let service = Served::library(&lab, "--name Library");
    let manifest = service.get("");
    assert_eq!([&manifest["versions"], &manifest["name"]], [&json!(["0.2"]), &json!("Library")]);
    let names = |path: &str| {
        Vec::from_iter(
            service.get(path)["result"]
                .as_array()
                .unwrap()
                .iter()
                .map(|found| found["name"].as_str().unwrap().to_owned()),
        )
    };
    assert_eq!(names("/suggest/entity?prefix=jane"), ["Jane Austen", "Jane Eyre"]);
    assert_eq!(names("/suggest/entity?prefix=jane&cursor=1"), ["Jane Eyre"]);
    assert_eq!(names(&format!("/suggest/entity?prefix=jane&type={SCHEMA}Work")), ["Jane Eyre"]);
    assert_eq!(names("/suggest/entity?prefix=bronte").len(), 2);
    assert_eq!(
        [names("/suggest/type?prefix=per"), names("/suggest/property?prefix=birth+d")],
        [["Person"], ["birth date"]]
    );
    assert!(service.get("/properties?type=Person")["properties"].as_array().unwrap().len() >= 4);

    let page = |kind: &str, id: &str| {
        service.exchange(&format!("GET /reconcile/{kind}?{}", form("id", id)), &service.host_header(), "")
    };
    let (_, preview) = page("preview", &format!("{LIBRARY}p31"));
    assert!(
        preview.contains("1802-02-26") && preview.contains("&lt;script&gt;") && !preview.contains("<script>Besançon"),
        "{preview}"
    );
    assert!(page("view", &format!("{LIBRARY}p31")).0.contains(&format!("location: {LIBRARY}p31")));
    assert!(page("view", "https://other.example/").0.contains(" 404 "));

    let extension = json!({ "ids": [format!("{LIBRARY}b410"), "urn:unknown"], "properties": [{ "id": format!("{SCHEMA}author") }, { "id": "datePublished" }] });
    let extended: Value = serde_json::from_str(&service.post("extend", &extension).1).unwrap();
    let row = json!({ format!("{SCHEMA}author"): [{ "id": format!("{LIBRARY}p31"), "name": "Victor Hugo" }], "datePublished": [{ "str": "1862" }] });
    assert_eq!(
        [&extended["rows"][format!("{LIBRARY}b410")], &extended["rows"]["urn:unknown"]["datePublished"]],
        [&row, &json!([])]
    );
    assert_eq!(extended["meta"][1], json!({ "id": "datePublished", "name": "date published" }));
}

#[test]
fn only_pages_from_loopback_may_read_it_unless_others_are_allowed() {
    let lab = Lab::new();
    let (own, open) = (
        Served::library(&lab, ""),
        Served::library(&lab, "--allow-origin https://refine.example --allow-host names.example"),
    );
    assert!(own.host.starts_with("127.0.0.1:"));
    let may_read = |service: &Served, origin: &str| {
        ["GET /reconcile", "GET /reconcile/suggest/type", "OPTIONS /reconcile"].map(|asked| {
            let (head, _) = service.exchange(asked, &format!("{}Origin: {origin}\r\n", service.host_header()), "");
            head.contains(" 200 ") && head.contains(&format!("access-control-allow-origin: {origin}"))
        })
    };
    for origin in ["http://127.0.0.1:3333", "http://localhost:3333", "http://[::1]"] {
        assert_eq!(may_read(&own, origin), [true; 3], "{origin}");
    }
    for origin in ["https://refine.example", "http://localhost.other.example", "http://127.0.0.1.other.example", "null"]
    {
        assert_eq!(
            [may_read(&own, origin), may_read(&open, origin)],
            [[false; 3], [origin == "https://refine.example"; 3]],
            "{origin}"
        );
    }
    assert_eq!(
        [&own, &open].map(|service| service.request("GET /reconcile", "Host: names.example\r\n", "").0),
        [403, 200]
    );
    assert!(own.request("GET /reconcile?callback=steal", &own.host_header(), "").1.starts_with('{'));
    lab.fails("serve library.ttl --allow-origin refine.example/x", 2, &["no origin"]);
}

#[test]
fn bad_and_slow_requests_hold_up_no_other() {
    let lab = Lab::new();
    let service = Served::library(&lab, "");
    let stalled = |start: &str| {
        let mut stream = TcpStream::connect(&service.host).unwrap();
        stream.write_all(start.as_bytes()).map(|()| stream).unwrap()
    };
    let unfinished =
        format!("POST /reconcile HTTP/1.1\r\n{}{FORM}Content-Length: 900\r\n\r\nqueries=", service.host_header());
    let _waiting: Vec<TcpStream> = (0..80).flat_map(|_| [stalled("GET /reco"), stalled(&unfinished)]).collect();
    let many: Value = (0..101).map(|number| (format!("q{number}"), json!({ "query": "x" }))).collect();
    let bad = [
        (many, "up to 100 queries"),
        (json!([1]), "not as the API"),
        (json!({ "q": { "query": "x".repeat(2001) } }), "2000 bytes"),
        (json!({ "q": { "query": "x", "properties": [{ "pid": "born", "v": 1 }] } }), "birth date"),
    ];
    for (queries, cause) in bad {
        let (status, message) = service.post("queries", &queries);
        assert!(status == 400 && message.contains(cause), "{status} {message}");
    }
    assert_eq!(service.post("queries", &json!("x".repeat(1 << 20))).0, 413);
    assert_eq!(service.candidates(json!({ "query": "Victor Hugo", "limit": 1 })), ["p31*"]);
}

/// Ends with the test, with the Java process that its script starts.
struct Refine(Child);

impl Drop for Refine {
    fn drop(&mut self) {
        let _ = std::process::Command::new("sh").args(["-c", &format!("kill -KILL -{}", self.0.id())]).status();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs OpenRefine"]
fn openrefine_reconciles_and_extends_a_project() {
    use std::os::unix::process::CommandExt;
    let lab = Lab::new();
    let (service, port) =
        (Served::library(&lab, ""), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port());
    let mut start = lab
        .shell(&format!("exec openrefine -i 127.0.0.1 -p {port} -m 512M -d \"$PWD/refine\" -x refine.headless=true"));
    let _refine = Refine(start.process_group(0).stdout(Stdio::null()).spawn().unwrap());
    let curl = |command: &str, flags: &str| {
        lab.run(&format!("curl -sS --noproxy '*' 'http://127.0.0.1:{port}/command/core/{command}' {flags}")).out
    };
    let wait_for = |command: &str, is_ready: &dyn Fn(&Value) -> bool| {
        let mut answers = (0..600).map(|_| (std::thread::sleep(Duration::from_millis(200)), curl(command, "")).1);
        answers.find_map(|answer| serde_json::from_str(&answer).ok().filter(is_ready)).unwrap()
    };
    let token = wait_for("get-csrf-token", &|answer| answer["token"].is_string())["token"].as_str().unwrap().to_owned();
    lab.write(
        "people.csv",
        "name,born\n\"Hugo, Victor\",1802\nAlexandre Dumas,1824\nAlexandre Dumas,\nNobody Known,1950\n",
    );
    let upload =
        "-F project-file=@people.csv -F project-name=people -F 'format=text/line-based/*sv' -w '%{redirect_url}'";
    let project =
        curl(&format!("create-project-from-upload?csrf_token={token}"), upload).rsplit('=').next().unwrap().to_owned();

    let (url, manifest) = (format!("http://{}/reconcile", service.host), service.get(""));
    let spaces = [&manifest["identifierSpace"], &manifest["schemaSpace"]];
    let all = json!({ "facets": [], "mode": "row-based" });
    let operations = [
        json!({ "op": "core/recon", "engineConfig": all, "columnName": "name", "config": {
            "mode": "standard-service", "service": url, "identifierSpace": spaces[0], "schemaSpace": spaces[1], "autoMatch": true, "limit": 0,
            "type": { "id": format!("{SCHEMA}Person"), "name": "Person" },
            "columnDetails": [{ "column": "born", "propertyName": "birth date", "propertyID": format!("{SCHEMA}birthDate") }],
        }}),
        json!({ "op": "core/extend-reconciled-data", "engineConfig": all, "baseColumnName": "name", "columnInsertIndex": 2,
            "endpoint": url, "identifierSpace": spaces[0], "schemaSpace": spaces[1],
            "extension": { "properties": [{ "id": format!("{SCHEMA}birthDate"), "name": "birth date" }] },
        }),
    ];
    for operation in operations {
        lab.write("operations.json", json!([operation]).to_string());
        curl(
            &format!("apply-operations?project={project}&csrf_token={token}"),
            "--data-urlencode operations@operations.json",
        );
        wait_for(&format!("get-processes?project={project}"), &|answer| answer["processes"] == json!([]));
    }
    let table = wait_for(&format!("get-rows?project={project}&limit=9"), &|_| true);
    let cell = |row: usize, column: usize| &table["rows"][row]["cells"][column];
    let recon = |row: usize| &table["pool"]["recons"][cell(row, 0)["r"].as_str().unwrap()];
    assert_eq!(
        [0, 1, 2, 3].map(|row| recon(row)["m"]["id"].as_str().unwrap_or_default().replace(LIBRARY, "")),
        ["p31", "p18", "", ""],
        "{table}"
    );
    assert!(recon(2)["c"].as_array().unwrap().len() >= 2);
    assert_eq!([&cell(0, 2)["v"], &cell(1, 2)["v"]], ["1802-02-26", "1824-07-27"], "{table}");
}

#[test]
fn a_bad_query_costs_only_its_own_row() {
    let lab = Lab::new();
    let service = Served::start(&lab, "serve library.ttl");
    let (status, body) =
        service.post("queries", &json!({ "a": { "query": "Victor Hugo" }, "b": { "query": "x".repeat(2001) } }));
    let answer: Value = serde_json::from_str(&body).unwrap();
    assert_eq!(
        (status, &answer["a"]["result"][0]["name"], &answer["b"]["result"]),
        (200, &json!("Victor Hugo"), &json!([]))
    );
    assert!(answer["b"]["error"].as_str().unwrap().contains("2000 bytes"));
}

#[test]
fn suggestions_forgive_a_slip_and_addresses_follow_a_proxy() {
    let lab = Lab::new();
    let service = Served::start(&lab, "serve library.ttl");
    for typed in ["Auste", "Austin"] {
        let (_, body) =
            service.request(&format!("GET /reconcile/suggest/entity?prefix={typed}"), &service.host_header(), "");
        assert!(body.contains("Jane Austen"), "{typed}: {body}");
    }
    let (_, manifest) =
        service.request("GET /reconcile", &(service.host_header() + "X-Forwarded-Proto: https\r\n"), "");
    assert!(manifest.contains("https://127.0.0.1") && !manifest.contains("http://127.0.0.1"), "{manifest}");
}

/// The values of one property of one entity.
fn extended(service: &Served, id: &str, property: &str) -> Value {
    let (_, body) = service.post("extend", &json!({ "ids": [id], "properties": [{ "id": property }] }));
    serde_json::from_str::<Value>(&body).unwrap()["rows"][id][property].clone()
}

#[test]
fn an_id_that_was_served_stays_valid_while_its_row_does() {
    let lab = Lab::new();
    lab.write("auth.csv", "id,name,town\n1,Ada Byron,London\n2,Dennis Hopper,Nyack\n3,Edward Hopper,Nyack\n");
    let service = Served::start(&lab, "serve auth.csv --port 0");
    let [ada, dennis] = ["Ada Byron", "Dennis Hopper"]
        .map(|name| service.candidates(json!({ "query": name }))[0].trim_end_matches('*').to_owned());
    lab.write("auth.csv", "id,name,town\n1,Ada Byron,Marylebone\n2,Edward Hopper,Nyack\n");
    let service = Served::start(&lab, "serve auth.csv --port 0");
    assert_eq!(
        [&ada, "1"].map(|id| extended(&service, id, "town")),
        [(); 2].map(|()| json!([{ "str": "Marylebone" }]))
    );
    assert_eq!(extended(&service, &dennis, "town"), json!([]));
    assert!(service.request(&format!("GET /reconcile/preview?id={ada}"), &service.host_header(), "").1.contains("Ada"));
}

#[test]
fn labels_are_shown_in_the_users_language_and_found_in_any() {
    let lab = Lab::new();
    lab.write(
        "towns.ttl",
        "@prefix : <urn:x:> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
         :Town rdfs:label 'بلدة'@ar, 'Ort'@de, 'town'@en . :size rdfs:label 'Größe'@de, 'size'@en .
         :v a :Town ; rdfs:label 'Wien'@de, 'Vienna'@en ; :size 415 . :p a :Town ; rdfs:label 'Prag'@de, 'Prague'@en ; :size 496 .",
    );
    let names = |flags: &str, header: &str| {
        let service = Served::start(&lab, &format!("serve towns.ttl --port 0 {flags}"));
        let queries = form("queries", &json!({ "q0": { "query": "Wien" } }).to_string());
        let paths = [
            "/suggest/type?prefix=ort",
            "/suggest/property?prefix=size",
            "/suggest/entity?prefix=vien",
            &format!("?{queries}"),
        ];
        paths.map(|path| {
            let (_, body) = service.request(&format!("GET /reconcile{path}"), &(service.host_header() + header), "");
            let answer: Value = serde_json::from_str(&body).unwrap();
            answer.get("q0").unwrap_or(&answer)["result"][0]["name"].as_str().unwrap_or(&body).to_owned()
        })
    };
    assert_eq!(names("", ""), ["town", "size", "Vienna", "Vienna"]);
    assert_eq!(names("", "Accept-Language: fr, de-AT;q=0.8\r\n"), ["Ort", "Größe", "Wien", "Wien"]);
    assert_eq!(names("--language de", "Accept-Language: en\r\n"), ["Ort", "Größe", "Wien", "Wien"]);
}

#[test]
fn an_extension_names_every_linked_value_and_the_type() {
    let lab = Lab::new();
    let label = "<http://www.w3.org/2000/01/rdf-schema#label>";
    let works: String = (0..120)
        .map(|number| format!("<urn:ada> <urn:made> <urn:w{number}> . <urn:w{number}> a <urn:W> ; {label} 'Work {number}' ; <urn:size> {number} .\n"))
        .collect();
    lab.write("a.ttl", format!("<urn:ada> a <urn:Q5> ; {label} 'Ada' . <urn:Q5> {label} 'human' .\n{works}"));
    let service = Served::start(&lab, "serve a.ttl --port 0 --target-thing urn:W");
    let made = extended(&service, "urn:ada", "urn:made");
    assert_eq!(
        made.as_array().unwrap().iter().filter(|work| work["name"].as_str().unwrap().starts_with("Work")).count(),
        120
    );
    assert_eq!(extended(&service, "urn:ada", "http://www.w3.org/1999/02/22-rdf-syntax-ns#type")[0]["name"], "human");
}

#[test]
fn a_type_is_found_by_what_its_parts_are_called() {
    let lab = Lab::new();
    let score = |number: usize| {
        format!(
            "<urn:e{number}> a <urn:Expression> ; <urn:title> 'Sonata {number}' ; <urn:realises> [ a <urn:Individual_Work> ; <urn:opus> {number} ] .\n"
        )
    };
    lab.write("a.ttl", String::from_iter((0..30).map(score)));
    let service = Served::start(&lab, "serve a.ttl --port 0");
    assert_eq!(service.get("/suggest/type?prefix=work")["result"][0]["id"], "urn:Expression");
}

#[test]
fn an_index_that_is_replaced_while_it_is_served_says_so() {
    let lab = Lab::new();
    lab.world(3000);
    lab.ok("index target.nt -o served.index");
    let service = Served::start(&lab, "serve served.index --port 0");
    lab.ok("index library.ttl -o small.index");
    lab.write("served.index", std::fs::read(lab.path("small.index")).unwrap());
    let (status, body) = service.post("queries", &json!({ "q0": { "query": "Victor Hugo" } }));
    assert!(status == 500 && body.contains("replaced"), "{body}");
}
