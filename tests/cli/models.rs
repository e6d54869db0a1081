//! Embeddings: the real model, its cache, servers, and the published methods that start from them.

use std::sync::LazyLock;

use sameas::{EmbeddingModel, Silent};
use serde_json::{Value, json};

use crate::harness::{EXAMPLE, Lab, assert_f1, pairs, truth};
use crate::mock::{self, Asked, Mock};

/// The default model, downloaded once into the user's Hugging Face cache.
pub static MODEL: LazyLock<String> =
    LazyLock::new(|| EmbeddingModel::default().folder(&Silent).unwrap().display().to_string());

#[test]
fn other_scripts_are_linked_by_meaning_and_only_changed_texts_are_read_again() {
    let lab = Lab::new();
    let english = "dog cat horse water fire mountain river bread school hospital music war king winter bridge island forest library airport coffee";
    let chinese = "狗 猫 马 水 火 山 河流 面包 学校 医院 音乐 战争 国王 冬天 桥 岛屿 森林 图书馆 机场 咖啡";
    let write = |side: &str, words: &str| {
        _ = lab.people(side, 0..20, |number, _| format!(":label {:?}", words.split(' ').nth(number).unwrap()))
    };
    write("a", english);
    write("b", chinese);
    let link = || lab.json(&format!("link a.ttl b.ttl --model {} -o links.tsv", *MODEL))["texts_embedded"].clone();
    assert_eq!(link(), 40);
    let links = lab.read("links.tsv");
    assert_f1(&pairs(&links), &truth(0..20), 0.9);
    assert_eq!((link(), lab.read("links.tsv")), (json!(0), links));
    write("a", &english.replace("coffee", "espresso"));
    assert_eq!(link(), 1);
    // A damaged cache is ignored, and two runs can fill it at once.
    lab.run("for file in cache/sameas/embeddings/*/*; do truncate -s 100 $file; done");
    let both =
        lab.run(&format!("for name in x y; do sameas link a.ttl b.ttl --model {} -o $name.tsv & done; wait", *MODEL));
    assert_eq!([lab.read("x.tsv"), lab.read("y.tsv")], [lab.read("links.tsv"), lab.read("links.tsv")], "{}", both.err);
    assert_eq!(link(), 0);
}

#[test]
fn the_layers_are_spared_where_token_vectors_gain_nothing() {
    let lab = Lab::new();
    // Beside 300 that both have, each graph's names are of words that the other lacks.
    for (side, first) in [("a", 1_000_000), ("b", 9_000_000)] {
        lab.people(side, 0..2000, |number, person| {
            let foreign = [0, 1].map(|part| crate::world::word(first + 7919 * (2 * number as u64 + part))).join(" ");
            format!(
                ":name {:?} ; :motto {:?}",
                if number < 300 { &person.name } else { &foreign },
                if number < 300 { &person.motto } else { "" }
            )
        });
    }
    let summary = lab.json(&format!("link a.ttl b.ttl --model {} -o links.tsv", *MODEL));
    assert!(summary["texts_as_token_vectors"].as_u64() > Some(3000) && summary["texts_embedded"] == 0, "{summary}");
    assert_f1(&pairs(&lab.read("links.tsv")), &truth(0..300), 0.97);
}

#[test]
fn names_in_two_scripts_are_told_of_a_stronger_model() {
    let mut lab = Lab::new();
    let cache = std::path::Path::new(&*MODEL).ancestors().nth(3).unwrap();
    lab.variables = vec![("HF_HUB_CACHE", cache.display().to_string())];
    lab.write("a.csv", "name\ndog\ncat\nhorse\n").write("b.csv", "name\nсобака\nкошка\nлошадь\n");
    lab.write("c.csv", "name\nchien\nchat\ncheval\n");
    let told = lab.ok("link b.csv a.csv").err;
    assert!(told.contains("Cyrillic and Latin") && told.contains("LaBSE"), "{told}");
    assert!(!lab.ok("link c.csv a.csv").err.contains("LaBSE"));
}

#[test]
fn a_model_that_cannot_be_had_or_trusted_stops_the_run() {
    for (answer, cause) in [(404, "status 404"), (200, "SHA-256")] {
        let hub = Mock::start(move |_, _| (answer, Vec::new(), b"{}".to_vec()));
        let mut lab = Lab::new();
        lab.variables = vec![
            ("HF_ENDPOINT", hub.address.clone()),
            ("HF_HUB_CACHE", lab.path("hub").display().to_string()),
            ("HF_TOKEN", String::new()),
        ];
        lab.fails(&format!("link {EXAMPLE} -o links.ttl"), 1, &[cause, "--model none"]);
        assert!(!lab.path("links.ttl").exists());
    }
}

/// Gives each text the counts of its letter pairs, last text first.
fn embeddings(asked: &Asked) -> Value {
    let request: Value = serde_json::from_str(&asked.body).unwrap();
    let item = |(index, text): (usize, &Value)| {
        let mut counts = [0.01; 96];
        for pair in text.as_str().unwrap().to_lowercase().as_bytes().windows(2) {
            counts[(usize::from(pair[0]) * 31 + usize::from(pair[1])) % 96] += 1.0;
        }
        json!({ "index": index, "embedding": counts.to_vec() })
    };
    json!({ "data": request["input"].as_array().unwrap().iter().enumerate().rev().map(item).collect::<Vec<_>>() })
}

/// `spoil` may change each reply.
pub fn embeddings_server(spoil: fn(&mut Value)) -> Mock {
    Mock::start(move |_, asked| {
        let mut reply = embeddings(asked);
        spoil(&mut reply);
        mock::ok(reply)
    })
}

#[test]
fn a_servers_vectors_are_checked() {
    let faults: [fn(&mut Value); 3] = [
        |reply| reply["data"][0]["index"] = json!(99),
        |reply| reply["data"][0]["embedding"][0] = json!(1e300),
        |reply| reply["data"][0]["embedding"] = json!([1.0]),
    ];
    for spoil in faults {
        Lab::new().fails(&format!("link {EXAMPLE} --model {}", embeddings_server(spoil).address), 1, &["--model none"]);
    }
}

#[test]
fn every_method_links_through_an_embeddings_server() {
    let (mut lab, server) = (Lab::new(), embeddings_server(|_| ()));
    lab.variables = vec![("SAMEAS_MODEL_KEY", "key".into())];
    let expected = lab.world(300);
    lab.write(
        "source.nt",
        lab.read("source.nt").replace("#name", "#title").replace("#motto", "#p4").replace("#town", "#p3"),
    );
    lab.write("target.nt", lab.read("target.nt").replace("#p1", "#title"));
    for method in ["sameas", "dlinker", "emgcn", "selfkg", "muse", "muse-distmult", "muse-conve", "muse-rgcn"] {
        let found = pairs(
            &lab.ok(&format!("link source.nt target.nt --method {method} --model {}/v1 --format tsv", server.address))
                .out,
        );
        let right = found.intersection(&expected).count();
        // The published aligners take every entity to have a partner, and here half have none.
        let least_precision = if method == "sameas" { 0.97 } else { 0.6 };
        let judged = found.iter().filter(|link| (0..100).all(|hub| link.0 != crate::world::hub("a", hub))).count();
        assert!(right >= 85 && right as f64 >= least_precision * judged as f64, "{method}: {right} of {judged}");
    }
    let requests = server.requests.lock().unwrap();
    assert!(requests.iter().all(|asked| asked.url == "/v1/embeddings" && asked.headers.contains("bearer key")));
}

#[test]
fn bert_int_learns_from_seeds_that_values_tell_namesakes_apart() {
    let (lab, server) = (Lab::new(), embeddings_server(|_| ()));
    for side in ["a", "b"] {
        lab.people(side, 0..200, |number, person| {
            format!(":name {:?} ; :motto {:?}", crate::world::Person::new(number / 4).name, person.motto)
        });
    }
    lab.write("seeds.tsv", truth(0..60).iter().map(|(a, b)| format!("{a}\t{b}\n")).collect::<String>());
    let job = format!("link a.ttl b.ttl --method bert-int --model {} --format tsv", server.address);
    lab.fails(&job, 2, &["--seeds"]);
    let right = |flags: &str| {
        pairs(&lab.ok(&format!("{job} --seeds seeds.tsv {flags}")).out).intersection(&truth(60..200)).count()
    };
    let (before, after) = (right("--untrained"), right(""));
    assert!(after >= 133 && after > before, "{before}, then {after}");
}

#[test]
fn the_other_supervised_methods_rank_better_for_their_training() {
    let (lab, server) = (Lab::new(), embeddings_server(|_| ()));
    // Each name is that of four people. Each of the later hundred knows one of the first, whose names differ between the graphs.
    for (side, offset) in [("a", 1000), ("b", 2000)] {
        lab.people(side, 0..200, |number, _| match number.checked_sub(100) {
            Some(friend) => format!(
                ":name {:?} ; :knows <{}>",
                crate::world::Person::new(number / 4).name,
                crate::world::iri(side, friend)
            ),
            None => format!(":name {:?}", crate::world::Person::new(number + offset).name),
        });
    }
    lab.write("seeds.tsv", crate::harness::table(&truth(0..120)));
    for method in ["rdgcn", "multike", "i-align"] {
        let job = format!("link a.ttl b.ttl --method {method} --model {} --format tsv", server.address);
        lab.fails(&job, 2, &["--seeds"]);
        let links = |flags: &str| pairs(&lab.ok(&format!("{job} --seeds seeds.tsv {flags}")).out);
        let (trained, right) =
            (links("--threads 1"), |links: &crate::harness::Links| links.intersection(&truth(120..200)).count());
        let (before, after) = (right(&links("--untrained")), right(&trained));
        assert!(after >= 64 && before <= 40, "{method}: {before}, then {after}");
        assert_eq!(trained, links("--threads 3"), "{method}");
    }
}

#[test]
fn training_changes_the_ranking_and_the_number_of_threads_does_not() {
    let (lab, server) = (Lab::new(), embeddings_server(|_| ()));
    lab.world(120);
    for method in ["emgcn", "selfkg", "muse-rgcn"] {
        let ranking = |flags: &str| {
            let job = format!("link source.nt target.nt --method {method} --model {} {flags}", server.address);
            lab.ok(&format!("{job} -o links.tsv --candidates ranked.tsv"));
            lab.read("ranked.tsv")
        };
        let trained = ranking("--threads 1");
        assert!(trained == ranking("--threads 3") && trained != ranking("--untrained"), "{method}");
    }
    lab.fails("link source.nt target.nt --untrained", 2, &["no training"]);
}

#[test]
fn a_server_that_takes_ten_texts_omits_an_index_and_is_busy_at_first_works() {
    let lab = Lab::new();
    let expected = lab.ok(&format!("link {EXAMPLE} --model {}", embeddings_server(|_| ()).address)).out;
    let is_large =
        |asked: &Asked| serde_json::from_str::<Value>(&asked.body).unwrap()["input"].as_array().unwrap().len() > 10;
    let server = Mock::start(move |number, asked| {
        if number < 5 {
            return (429, vec![("Retry-After", "0".into())], Vec::new());
        }
        let mut reply = embeddings(asked);
        reply["data"].as_array_mut().unwrap().last_mut().unwrap().as_object_mut().unwrap().remove("index");
        if is_large(asked) { (400, Vec::new(), b"too many inputs".to_vec()) } else { mock::ok(reply) }
    });
    assert_eq!(lab.ok(&format!("link {EXAMPLE} --model {}", server.address)).out, expected);
    assert!((1..=3).contains(&server.requests.lock().unwrap().iter().filter(|asked| is_large(asked)).count()));
}
