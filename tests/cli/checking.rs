//! `explain`, `review` and `--llm`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::harness::{EXAMPLE, LIBRARY, Lab, NOTICE, pairs, table, truth};
use crate::mock::{self, Mock};
use crate::world::Person;

/// Sixty clear links, and ten sources that each have two namesakes in the target.
fn with_namesakes() -> Lab {
    let lab = Lab::new();
    lab.people("a", 0..70, |_, person| format!(":name {:?}", person.name));
    lab.people("b", (0..70).chain(1060..1070), |number, _| {
        format!(":label {:?} ; :note \"{}\"", Person::new(number % 1000).name, if number < 1000 { "x" } else { "y" })
    });
    lab
}

const NAMESAKES: &str = "a.ttl b.ttl --model none --cardinality 1:1";

#[test]
fn weights_add_up_for_any_pair_and_match_the_links() {
    let lab = Lab::new();
    lab.ok(&format!("link {EXAMPLE} --model none -o links.tsv"));
    for (iris, is_linked) in [
        (format!("{LIBRARY}b250"), true),
        (format!("{NOTICE}a7b0 {LIBRARY}p52"), false),
        (format!("{LIBRARY}b456 {NOTICE}a91c"), false),
    ] {
        let explanation = &lab.json(&format!("explain {EXAMPLE} {iris} --model none"))[0];
        let number = |value: &Value| value.as_f64().unwrap();
        let weights: f64 =
            explanation["evidence"].as_array().unwrap().iter().map(|evidence| number(&evidence["weight"])).sum();
        assert!((number(&explanation["start"]) + weights - number(&explanation["log_odds"])).abs() < 1e-9);
        let row = format!(
            "{}\t{}\t{:.4}",
            explanation["source"]["iri"].as_str().unwrap(),
            explanation["target"]["iri"].as_str().unwrap(),
            number(&explanation["confidence"])
        );
        assert_eq!(
            (explanation["is_linked"] == true, lab.read("links.tsv").contains(&row)),
            (is_linked, is_linked),
            "{row}"
        );
    }
    // A pair's explanation gives the log-odds that the matcher ranked it by as a rival.
    let rival = lab.json(&format!("explain {EXAMPLE} {LIBRARY}p52 --model none"))[0]["rivals"][0].clone();
    let own =
        &lab.json(&format!("explain {EXAMPLE} {} {} --model none", rival["source"]["iri"], rival["target"]["iri"]))[0];
    assert!((own["log_odds"].as_f64().unwrap() - rival["log_odds"].as_f64().unwrap()).abs() < 1e-3);
    let text = lab.ok(&format!("explain {EXAMPLE} {LIBRARY}p52 {NOTICE}a7b0 --model none")).out;
    assert!(
        text.contains("birthDate: 1802-07-24") && text.contains("27 juillet 1824") && text.contains("conflict"),
        "{text}"
    );
    lab.fails(&format!("explain {EXAMPLE} urn:nobody --model none"), 1, &["in neither graph"]);
}

struct Sitting {
    process: Child,
    host: String,
    path: String,
}

impl Sitting {
    fn start(lab: &Lab) -> Self {
        let mut process = lab
            .shell(&format!("exec sameas review {NAMESAKES} --decisions d.sssom.tsv"))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let url =
            url::Url::parse(&BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap()).unwrap();
        Self { process, host: url.authority().to_owned(), path: url.path().to_owned() }
    }

    fn request(&self, method_and_path: &str, headers: &str, body: &str) -> (u16, String) {
        let mut stream = std::net::TcpStream::connect(&self.host).unwrap();
        write!(stream, "{method_and_path} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn pair(&self) -> (String, String) {
        let state: Value = serde_json::from_str(
            &self.request(&format!("GET {}state", self.path), &format!("Host: {}\r\n", self.host), "").1,
        )
        .unwrap();
        [0, 1].map(|side| state["question"]["card"]["entities"][side]["iri"].as_str().unwrap().to_owned()).into()
    }

    fn post(&self, action: &str, headers: &str) -> u16 {
        let (source, target) = self.pair();
        self.request(
            &format!("POST {}decide", self.path),
            headers,
            &json!({ "action": action, "source": source, "target": target }).to_string(),
        )
        .0
    }

    fn decide(&self, action: &str) -> (String, String) {
        let pair = self.pair();
        assert_eq!(self.post(action, &format!("Host: {}\r\nContent-Type: application/json\r\n", self.host)), 200);
        pair
    }
}

impl Drop for Sitting {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

#[test]
fn decisions_survive_a_kill_can_be_undone_and_bind_later_runs() {
    let lab = with_namesakes();
    let sitting = Sitting::start(&lab);
    let (same, different) = (sitting.decide("same"), sitting.decide("different"));
    assert_ne!(same.0, different.0, "a decision settles its rival");
    let saved = lab.read("d.sssom.tsv");
    let undone = sitting.decide("same");
    sitting.decide("undo");
    assert_eq!((sitting.pair(), lab.read("d.sssom.tsv")), (undone, saved.clone()));
    drop(sitting);

    // The file's other columns and rows stay as they are.
    let edited = saved.replace("\tcomment\n", "\tcomment\treviewer_label\n").replace("\t\n", "\tmy note\tme\n");
    lab.write("d.sssom.tsv", &edited);
    let later = Sitting::start(&lab).decide("same");
    assert!(lab.read("d.sssom.tsv").starts_with(&edited));
    lab.write("a.ttl", lab.read("a.ttl").replace(&format!("<{}>", same.0), "<urn:renamed>"));
    let found = pairs(&lab.ok(&format!("link {NAMESAKES} --seeds d.sssom.tsv --format tsv")).out);
    assert!(found.contains(&same) && found.contains(&later) && !found.contains(&different));
}

#[test]
fn other_sites_can_neither_read_nor_decide() {
    let lab = with_namesakes();
    let sitting = Sitting::start(&lab);
    let (host, json) = (format!("Host: {}\r\n", sitting.host), "Content-Type: application/json\r\n");
    assert_eq!(sitting.request("GET /state", &host, "").0, 403);
    assert_eq!(sitting.request(&format!("GET {}state", sitting.path), "Host: other.example:80\r\n", "").0, 403);
    assert_eq!(sitting.post("same", &format!("{host}{json}Origin: http://other.example\r\n")), 403);
    assert_eq!(sitting.post("same", &format!("{host}Content-Type: text/plain\r\n")), 404);
    assert!(!lab.path("d.sssom.tsv").exists());
}

/// Passes the test by comparing labels. For the namesakes, `doubtful` gets the note.
fn content(number: usize, asked: &mock::Asked, doubtful: fn(&str) -> String) -> String {
    let request: Value = serde_json::from_str(&asked.body).unwrap();
    let records: Value = serde_json::from_str(request["messages"][1]["content"].as_str().unwrap()).unwrap();
    let is_doubtful = (60..70).any(|number| records["first"]["label"] == Person::new(number).name);
    let is_namesake = records["first"]["label"] == records["second"]["label"];
    let note = records["second"]["properties"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["property"] == "note")
        .unwrap()["values"][0]
        .as_str()
        .unwrap();
    if is_doubtful && is_namesake && number >= 8 { doubtful(note) } else { verdict(is_namesake, 1.0) }
}

fn chat(doubtful: fn(&str) -> String) -> Mock {
    Mock::start(move |number, asked| {
        mock::ok(
            json!({ "model": "mock", "choices": [{ "message": { "content": content(number, asked, doubtful) } }] }),
        )
    })
}

fn verdict(same: bool, confidence: f64) -> String {
    json!({ "same": same, "confidence": confidence, "reason": "the note" }).to_string()
}

#[test]
fn confident_verdicts_count_are_the_models_and_are_cached() {
    let (lab, server) = (with_namesakes(), chat(|note| verdict(note == "x", 0.9)));
    let link = format!("link {NAMESAKES} --llm {} -o links.sssom.tsv", server.address);
    let asked = lab.json(&link)["llm"]["verdicts"].as_array().unwrap().len();
    let links = lab.read("links.sssom.tsv");
    assert_eq!((links.matches("\tverdict of a language model").count(), server.count()), (asked, 8 + asked));
    assert_eq!(lab.write("truth.tsv", table(&truth(0..70))).json("eval links.sssom.tsv truth.tsv")["f1"], 1.0);
    assert_eq!((lab.json(&link)["llm"]["cached"].clone(), lab.read("links.sssom.tsv")), (json!(asked), links));
}

#[test]
fn unsure_and_invalid_replies_leave_a_pair_undecided_within_the_budget() {
    let replies: [fn(&str) -> String; 3] = [|_| verdict(true, 0.79), |_| verdict(true, 7.0), |_| "yes".into()];
    for reply in replies {
        let (lab, server) = (with_namesakes(), chat(reply));
        let summary = lab.json(&format!("link {NAMESAKES} --llm {} --llm-budget 3 -o links.tsv", server.address));
        assert_eq!((&summary["llm"]["undecided"], &summary["links"]), (&json!(3), &json!(60)));
        assert!(server.count() <= 8 + 2 * 3);
    }
}

#[test]
fn a_model_that_says_yes_to_everything_is_refused() {
    let server = Mock::start(|_, _| mock::ok(json!({ "choices": [{ "message": { "content": verdict(true, 1.0) } }] })));
    let lab = with_namesakes();
    lab.fails(&format!("link {NAMESAKES} --llm {} -o links.tsv", server.address), 1, &["refused"]);
    assert!(server.count() <= 8 && !lab.path("links.tsv").exists());
}

#[test]
fn servers_that_reject_options_think_or_fence_their_json_work() {
    let lab = with_namesakes();
    let server = Mock::start(|number, asked| {
        let request: Value = serde_json::from_str(&asked.body).unwrap();
        if let Some(option) = ["max_tokens", "temperature"].iter().find(|option| !request[option].is_null()) {
            return (400, Vec::new(), format!("Unsupported parameter: '{option}'").into_bytes());
        }
        let verdict = content(number - 3.min(number), asked, |note| verdict(note == "x", 0.9));
        let (content, reason) = match request["max_completion_tokens"].as_u64().unwrap() {
            ..2000 => ("<think>Let me see {".to_owned(), "length"),
            _ => (format!("<think>{}</think>\n```json\n{verdict}\n```", self::verdict(true, 0.1)), "stop"),
        };
        mock::ok(json!({ "choices": [{ "message": { "content": content }, "finish_reason": reason }] }))
    });
    assert_eq!(lab.link(&format!("a.ttl b.ttl --cardinality 1:1 --llm {}", server.address)), truth(0..70));
}

#[test]
fn a_failed_call_is_reported_as_that() {
    let server = Mock::start(|_, _| (401, Vec::new(), b"wrong key".to_vec()));
    let message = with_namesakes().run(&format!("sameas link {NAMESAKES} --llm {}", server.address)).err;
    assert!(
        message.contains("call to the chat model failed")
            && message.contains("wrong key")
            && !message.contains("stronger"),
        "{message}"
    );
}

#[test]
fn one_to_one_holds_at_any_confidence() {
    let links = with_namesakes().link("a.ttl b.ttl --cardinality 1:1 --min-confidence 0.3");
    let sources: std::collections::BTreeSet<_> = links.iter().map(|link| &link.0).collect();
    assert_eq!((links.len(), sources.len()), (70, 70));
}

#[test]
fn with_no_links_the_summary_gives_the_true_best_confidence() {
    let lab = with_namesakes();
    lab.ok(&format!("link {NAMESAKES} -o links.tsv"));
    let best = lab
        .read("links.tsv")
        .lines()
        .skip(1)
        .map(|row| row.rsplit('\t').next().unwrap().parse().unwrap())
        .fold(0.0, f64::max);
    let why =
        lab.json(&format!("link {NAMESAKES} --min-confidence {} -o links.tsv", best + 0.0001))["why_empty"].to_string();
    let stated: f64 = why.split("confidence of ").nth(1).unwrap()[..6].parse().unwrap();
    assert!((stated - best).abs() < 0.00011, "{why}");
}
