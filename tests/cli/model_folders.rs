//! Reading a model: what its folder declares, and how it is downloaded.

use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use sameas::{EmbeddingModel, Precision, SentenceEncoder, Silent};

use crate::harness::{EXAMPLE, Lab};
use crate::mock::{Answer, Asked, BROKEN_OFF, Mock};
use crate::models::MODEL;

const MODULES: &str = r#"[{"path": "", "type": "sentence_transformers.models.Transformer"},
    {"path": "pool", "type": "sentence_transformers.models.Pooling"}]"#;

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

/// `reference` is what `tests/data/reference_vectors.py` printed.
fn assert_vectors(folder: &Path, reference: &str) {
    let reference: Vec<(String, Vec<f32>)> = serde_json::from_str(reference).unwrap();
    let texts: Vec<&str> = reference.iter().map(|(text, _)| text.as_str()).collect();
    let [exact, fastest] = [Precision::Exact, Precision::Fastest]
        .map(|precision| SentenceEncoder::load(folder, precision).unwrap().embed(&texts).unwrap());
    for (((text, expected), exact), fastest) in reference.iter().zip(exact).zip(fastest) {
        assert!(
            exact.len() == expected.len()
                && exact.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 2e-4),
            "{text}"
        );
        assert!(cosine(&fastest, expected) > 0.985, "{text}: {}", cosine(&fastest, expected));
    }
}

fn downloaded(name: &str) -> std::path::PathBuf {
    EmbeddingModel::Hub(name.into()).folder(&Silent).unwrap()
}

#[test]
fn the_default_model_gives_the_vectors_of_sentence_transformers() {
    assert_vectors(MODEL.as_ref(), include_str!("../data/reference_vectors.json"));
}

#[test]
#[ignore = "downloads 130 MB"]
fn e5_gives_the_vectors_of_sentence_transformers_with_its_prompt() {
    assert_vectors(&downloaded("intfloat/e5-small-v2"), include_str!("../data/e5_vectors.json"));
}

#[test]
#[ignore = "downloads 440 MB"]
fn mpnet_gives_the_vectors_of_sentence_transformers() {
    assert_vectors(&downloaded("sentence-transformers/all-mpnet-base-v2"), include_str!("../data/mpnet_vectors.json"));
}

#[test]
#[ignore = "downloads 1.1 GB"]
fn xlm_roberta_gives_the_vectors_of_sentence_transformers() {
    assert_vectors(&downloaded("FacebookAI/xlm-roberta-base"), include_str!("../data/xlm_roberta_vectors.json"));
}

#[test]
#[ignore = "downloads 1.9 GB"]
fn labse_gives_the_vectors_of_sentence_transformers() {
    assert_vectors(&downloaded("sentence-transformers/LaBSE"), include_str!("../data/labse_vectors.json"));
}

/// A folder `model` with these files of the default model.
fn with_files(names: &[&str]) -> Lab {
    let lab = Lab::new();
    std::fs::create_dir(lab.path("model")).unwrap();
    names.iter().for_each(|name| {
        std::os::unix::fs::symlink(Path::new(&*MODEL).join(name), lab.path("model").join(name)).unwrap()
    });
    lab
}

fn vector(folder: &Path) -> Vec<f32> {
    SentenceEncoder::load(folder, Precision::Exact).unwrap().embed(&["Pride and Prejudice"]).unwrap().remove(0)
}

#[test]
fn each_pooling_gives_what_sentence_transformers_does() {
    let lab = with_files(&["config.json", "tokenizer.json", "model.safetensors"]);
    let starts = [
        (r#""pooling_mode": "cls""#, [0.11668, 0.60644, -0.36163]),
        (r#""pooling_mode_max_tokens": true"#, [0.33719, 1.06153, -0.32863]),
        (r#""pooling_mode": ["mean_sqrt_len_tokens"]"#, [0.34737, 1.7497, -1.47598]),
        (r#""pooling_mode": "weightedmean""#, [0.14502, 0.6113, -0.57895]),
        (r#""pooling_mode": "lasttoken""#, [0.11504, 0.60643, -0.36026]),
    ];
    for (setting, start) in starts {
        lab.write("model/modules.json", MODULES).write("model/pool/config.json", format!("{{{setting}}}"));
        assert!(
            vector(&lab.path("model")).iter().zip(start).all(|(found, expected)| (found - expected).abs() < 2e-4),
            "{setting}"
        );
    }
    lab.write("model/modules.json", MODULES.replace("Pooling", "LSTM")).fails(
        &format!("link {EXAMPLE} --model ./model"),
        1,
        &["module LSTM"],
    );
}

#[test]
fn weights_in_16_bits_and_with_early_names_give_the_same_vectors() {
    let (lab, bytes) = (
        with_files(&["config.json", "tokenizer.json"]),
        std::fs::read(Path::new(&*MODEL).join("model.safetensors")).unwrap(),
    );
    let tensors = SafeTensors::deserialize(&bytes).unwrap().tensors();
    let halve = |bytes: &[u8; 4]| half::f16::from_f32(f32::from_le_bytes(*bytes)).to_le_bytes();
    let floats = tensors.iter().filter(|(_, tensor)| tensor.dtype() == Dtype::F32);
    let halved: Vec<(_, _, Vec<u8>)> = floats
        .map(|(name, tensor)| (name, tensor.shape(), tensor.data().as_chunks().0.iter().flat_map(halve).collect()))
        .collect();
    let views = halved.iter().map(|(name, shape, data)| {
        (
            name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"),
            TensorView::new(Dtype::F16, shape.to_vec(), data).unwrap(),
        )
    });
    lab.write("model/model.safetensors", safetensors::serialize(views, None).unwrap());
    assert!(cosine(&vector(&lab.path("model")), &vector(MODEL.as_ref())) > 0.9999);
}

/// Serves the default model's configuration as `a/b`, and `weights` for its other two files.
fn hub(lab: &mut Lab, model_type: &'static str, weights: impl Fn(usize, &Asked) -> Answer + Send + 'static) -> Mock {
    let config =
        std::fs::read_to_string(Path::new(&*MODEL).join("config.json")).unwrap().replace("\"bert\"", model_type);
    let hub = Mock::start(move |number, asked| match asked.url.trim_start_matches("/a/b/resolve/main/") {
        _ if number == 0 => (429, Vec::new(), Vec::new()),
        "config.json" => crate::mock::ok(&config),
        "tokenizer.json" => crate::mock::ok("{}"),
        "model.safetensors" => weights(number, asked),
        _ => (404, Vec::new(), Vec::new()),
    });
    let unset = ["HF_HUB_CACHE", "HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_OFFLINE"].map(|name| (name, String::new()));
    lab.variables = vec![
        ("HF_ENDPOINT", hub.address.clone()),
        ("HOME", lab.path("").display().to_string()),
        ("HF_HOME", "~/x".into()),
    ];
    lab.variables.extend(unset);
    hub
}

#[test]
fn a_model_that_cannot_run_here_is_refused_before_its_download() {
    let mut lab = Lab::new();
    let hub = hub(&mut lab, "\"modernbert\"", |_, _| crate::mock::ok(""));
    lab.fails(&format!("link {EXAMPLE} --model a/b"), 1, &["its model_type is modernbert", "--model URL"]);
    assert!(hub.requests.lock().unwrap().iter().all(|asked| !asked.url.ends_with("safetensors")));
}

#[test]
fn a_download_uses_the_saved_token_waits_and_resumes() {
    let mut lab = Lab::new();
    let hub = hub(&mut lab, "\"bert\"", |_, asked| match asked.headers.contains("range: bytes=5-") {
        true => (206, Vec::new(), b" and the rest".to_vec()),
        false => (BROKEN_OFF, Vec::new(), b"start".to_vec()),
    });
    // These are no weights, which shows only once they are whole.
    lab.write("x/token", "sesame\n").fails(&format!("link {EXAMPLE} --model a/b"), 1, &["model.safetensors"]);
    assert_eq!(lab.read("x/hub/models--a--b/snapshots/main/model.safetensors"), "start and the rest");
    assert!(hub.requests.lock().unwrap().iter().all(|asked| asked.headers.contains("bearer sesame")));
}
