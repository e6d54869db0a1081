//! `explain`, `review` and `--llm`.

use serde_json::{Value, json};

use crate::harness::{EXAMPLE, LIBRARY, Lab, NOTICE, pairs, table, truth};
use crate::mock::{self, Mock};
use crate::served::Served;
use crate::world::{Person, iri};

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
        text.contains("birth date: 1802-07-24") && text.contains("27 juillet 1824") && text.contains("conflict"),
        "{text}"
    );
    lab.fails(&format!("explain {EXAMPLE} urn:nobody --model none"), 1, &["in neither graph"]);
}

/// A review, asked as its page would ask.
struct Sitting(Served);

impl Sitting {
    fn start(lab: &Lab) -> Self {
        Self(Served::start(lab, &format!("review {NAMESAKES} --decisions d.sssom.tsv")))
    }

    fn post(&self, body: &Value, headers: &str) -> (u16, String) {
        self.0.request(&format!("POST {}state", self.0.path), headers, &body.to_string())
    }

    fn send(&self, body: Value) -> (u16, String) {
        self.post(&body, &format!("{}Content-Type: application/json\r\n", self.0.host_header()))
    }

    fn pair(&self) -> (String, String) {
        let question = &serde_json::from_str::<Value>(&self.send(json!({})).1).unwrap()["question"];
        [&question["entity"], &question["candidates"][0]["entity"]]
            .map(|end| end["iri"].as_str().unwrap().to_owned())
            .into()
    }

    fn decide(&self, decision: &str) -> (String, String) {
        let pair = self.pair();
        assert_eq!(self.send(change(&pair, None, Some(decision))).0, 200);
        pair
    }
}

fn change((source, target): &(String, String), was: Option<&str>, now: Option<&str>) -> Value {
    json!({ "changes": [{ "ends": [{ "graph": 0, "iri": source }, { "graph": 1, "iri": target }], "was": was, "now": now }] })
}

#[test]
fn decisions_survive_a_kill_can_be_undone_and_bind_later_runs() {
    let lab = with_namesakes();
    let sitting = Sitting::start(&lab);
    let (same, different) = (sitting.decide("same"), sitting.decide("different"));
    assert_ne!(same.0, different.0, "a decision settles its rival");
    let saved = lab.read("d.sssom.tsv");
    let undone = sitting.decide("same");
    assert_eq!(sitting.send(change(&undone, Some("same"), None)).0, 200);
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
    let (host, json) = (sitting.0.host_header(), "Content-Type: application/json\r\n");
    let same = change(&sitting.pair(), None, Some("same"));
    assert_eq!(sitting.0.request("GET /history", &host, "").0, 403);
    assert_eq!(sitting.0.request(&format!("GET {}history", sitting.0.path), "Host: other.example:80\r\n", "").0, 403);
    assert_eq!(sitting.post(&same, &format!("{host}{json}Origin: http://other.example\r\n")).0, 403);
    assert_eq!(sitting.post(&same, &format!("{host}Content-Type: text/plain\r\n")).0, 415);
    assert!(!lab.path("d.sssom.tsv").exists());
}

#[test]
fn two_processes_that_save_at_once_lose_no_decision() {
    let lab = with_namesakes();
    let (sittings, pairs) = ([Sitting::start(&lab), Sitting::start(&lab)], Vec::from_iter(truth(0..60)));
    std::thread::scope(|scope| {
        for (sitting, pairs) in sittings.iter().zip(pairs.chunks(30)) {
            scope.spawn(move || {
                pairs.iter().for_each(|pair| assert_eq!(sitting.send(change(pair, None, Some("same"))).0, 200))
            });
        }
    });
    assert_eq!(lab.read("d.sssom.tsv").matches("ManualMappingCuration").count(), 60);
    // One that has not seen a decision cannot replace it.
    assert_eq!(sittings[0].send(change(&pairs[59], None, Some("different"))).0, 409);
    assert!(!lab.read("d.sssom.tsv").contains("\tNot\t"));
}

#[test]
fn a_change_of_mind_keeps_the_notes_of_its_row_and_a_skip_binds_nothing() {
    let lab = with_namesakes();
    let sitting = Sitting::start(&lab);
    let (decided, sure) = (sitting.decide("same"), truth([3]).pop_first().unwrap());
    lab.write("d.sssom.tsv", lab.read("d.sssom.tsv").replace("\t\n", "\t\"two\nlines\"\n"));
    assert_eq!(sitting.send(change(&sure, None, Some("skipped"))).0, 200);
    assert_eq!(sitting.send(change(&decided, Some("same"), Some("different"))).0, 200);
    let text = lab.read("d.sssom.tsv");
    assert_eq!(
        [text.matches("\"two\nlines\"").count(), text.matches("ManualMappingCuration").count()],
        [1, 2],
        "{text}"
    );
    let summary = lab.json(&format!("link {NAMESAKES} --seeds d.sssom.tsv -o links.tsv"));
    let found = pairs(&lab.read("links.tsv"));
    assert!(summary["seeds"] == 0 && found.contains(&sure) && !found.contains(&decided));
}

#[test]
fn a_review_saves_what_it_has_learnt() {
    let lab = with_namesakes();
    let sitting =
        Sitting(Served::start(&lab, &format!("review {NAMESAKES} --decisions d.sssom.tsv --save-matcher m.json")));
    let before = lab.read("m.json");
    sitting.decide("same");
    assert_ne!(lab.read("m.json"), before);
    assert_eq!(lab.link("a.ttl b.ttl --cardinality 1:1 --matcher m.json"), truth(0..60));
}

#[test]
fn a_reason_is_a_sentence_and_nested_data_reads_as_a_record() {
    let lab = Lab::new();
    let work = |side: &str, number: usize, title: &str| {
        let own = if side == "a" { number } else { 1000 - number };
        let (work, event) =
            (format!("<urn:{side}:{:032x}>", 7919 * own + 1), format!("<urn:{side}:{:032x}>", 7907 * own + 5));
        let person = Person::new(number);
        format!(
            "{work} a :F22_Expression ; :P102_has_title {title:?} ; :U17_has_opus [ :U42_has_opus_number {number} ] .
             {event} a :F28_Expression_Creation ; :R17_created {work} ; :P4_has_time-span [ :P82_at_some_time_within {} ] ;
                 :P9_consists_of [ :U31_had_function \"composer\" ; :P14_carried_out_by <urn:{side}:by{own}> ] .
             <urn:{side}:by{own}> a :E21_Person ; rdfs:label {:?} .\n",
            person.born[0], person.name
        )
    };
    for side in ["a", "b"] {
        let works: String = (1..30).map(|number| work(side, number, &Person::new(number).motto)).collect();
        let head = "@prefix : <http://example.org/music#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n";
        lab.write(&format!("{side}.ttl"), format!("{head}:U42_has_opus_number rdfs:label \"opus no.\"@en .\n{works}"));
    }
    let (person, explain) =
        (Person::new(1), |number: usize| lab.ok(&format!("explain a.ttl b.ttl urn:a:{number:032x} --model none")).out);
    let text = explain(7920);
    let rows = [
        ("title", person.motto.clone()),
        ("composer", person.name),
        ("creation date", person.born[0].to_string()),
        ("opus no.", "1".into()),
    ];
    rows.iter().for_each(|(property, value)| {
        assert!(text.contains(&format!("same  1  {property}: {value}\n")), "{property}\n{text}")
    });
    assert!(text.lines().nth(3).unwrap().contains("Same opus no. (1). ") && !text.contains("R17"), "{text}");
    assert!(explain(7912).starts_with(&format!("1  Expression Creation of “{}”", person.motto)), "{}", explain(7912));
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

#[test]
fn headings_with_other_years_are_not_called_the_same() {
    let lab = Lab::new();
    for (side, earlier) in [("a", 0), ("b", 2)] {
        lab.people(side, 0..60, |number, Person { name, born: [year, ..], .. }| {
            let (born, nation) = (year - if number == 0 { earlier } else { 0 }, Person::new(number % 9).town);
            format!(":name {name:?} ; :bio \"{nation}, {born} - {}\"", year + 70)
        });
    }
    let explain = |number: usize| {
        lab.ok(&format!("explain a.ttl b.ttl {} {} --model none", iri("a", number), iri("b", number))).out
    };
    let (differing, agreeing) = (explain(0), explain(1));
    assert!(differing.contains("differs  1  bio") && !differing.contains("Same bio ("), "{differing}");
    assert!(agreeing.contains("same  1  bio"), "{agreeing}");
}
