//! The speed of the kernels, on one thread: `cargo bench --bench kernels`.
//! With a model's name after `--`, only its encoder is measured.

#[path = "../tests/common/world.rs"]
mod world;

use std::time::Instant;

use sameas::{EmbeddingModel, Input, Precision, SentenceEncoder, Settings, Silent};

const PEOPLE: usize = 20_000;
/// As many as `encoder.py` gives onnxruntime.
const RUNS: usize = 3;

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}

fn encoder(model: &EmbeddingModel) -> sameas::Result<()> {
    let folder = model.folder(&Silent)?;
    for precision in [Precision::Exact, Precision::Fastest] {
        let encoder = SentenceEncoder::load(&folder, precision)?;
        let names = (0..).map(|number| world::Person::new(number).name);
        let texts: Vec<String> =
            names.filter(|name| encoder.tokens(name).is_ok_and(|tokens| tokens.len() == 8)).take(2000).collect();
        let mut best = 0.0_f64;
        for _ in 0..RUNS {
            let (vectors, seconds) = timed(|| encoder.embed(&texts.iter().map(String::as_str).collect::<Vec<_>>()));
            best = best.max(vectors?.len() as f64 / seconds);
        }
        println!("encoder, {precision:?}: {best:.0} eight-token texts a second, in the best of {RUNS} runs");
    }
    Ok(())
}

/// Each stage is one kernel: parsing, the pruned top-k, the pair scorers, and regression with belief propagation.
fn stages() -> sameas::Result<()> {
    let folder = tempfile::tempdir().map_err(sameas::Error::io("a temporary folder"))?;
    let files = world::write_pair(folder.path(), PEOPLE).map_err(sameas::Error::io("the generated graphs"))?;
    let (graphs, seconds) = timed(|| files.map(|file| Input::new(file.to_string_lossy()).load()));
    let [source, target] = graphs;
    let (source, target) = (source?.graph, target?.graph);
    println!("load: {:.0} triples a second", (source.len() + target.len()) as f64 / seconds);
    let summary =
        sameas::link(&source, &target, &Settings { model: EmbeddingModel::None, ..Settings::default() })?.summary();
    for (stage, seconds) in summary.seconds {
        println!(
            "{stage}: {:.0} entities a second",
            (summary.source.entities + summary.target.entities) as f64 / seconds
        );
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
    match std::env::args().skip(1).find(|argument| !argument.starts_with('-')) {
        Some(name) => Ok(encoder(&EmbeddingModel::parse(&name))?),
        None => Ok(stages().and_then(|()| encoder(&EmbeddingModel::default()))?),
    }
}
