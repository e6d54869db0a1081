//! What 100 decisions gain, with a reference standing in for the person:
//! `cargo bench --bench review -- SOURCE TARGET REFERENCE`.

use std::collections::BTreeSet;

use sameas::{EmbeddingModel, Input, LinkSet, Review, Settings};

const DECISIONS: usize = 100;
const RANDOM_RUNS: u64 = 3;

type Pairs = BTreeSet<(String, String)>;

fn pairs(links: Vec<sameas::Link>) -> Pairs {
    links.into_iter().map(|link| (link.source, link.target)).collect()
}

fn f1(found: &Pairs, reference: &Pairs, decided: &Pairs) -> f64 {
    let (found, reference) = (found - decided, reference - decided);
    2.0 * found.intersection(&reference).count() as f64 / (found.len() + reference.len()) as f64
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [source, target, reference] = &arguments[..] else {
        println!("review: skipped. It needs SOURCE TARGET REFERENCE");
        return Ok(());
    };
    let (source, target) = (Input::new(source).load()?.graph, Input::new(target).load()?.graph);
    let reference = pairs(LinkSet::read(reference)?.links);
    let link = |min_confidence| {
        sameas::link(&source, &target, &Settings { model: EmbeddingModel::None, min_confidence, ..Settings::default() })
    };
    let before = pairs(link(0.5)?.links());
    println!("F1 with no decisions: {:.4}", f1(&before, &reference, &Pairs::new()));
    // Random decisions are drawn from the pairs that the queue holds.
    let mut pool = Vec::from_iter(pairs(link(0.01)?.links()));
    for seed in [None].into_iter().chain((0..RANDOM_RUNS).map(Some)) {
        let folder = tempfile::tempdir()?;
        let mut review = Review::new(link(0.5)?, &folder.path().join("decisions.sssom.tsv"))?;
        seed.into_iter().for_each(|seed| fastrand::Rng::with_seed(seed).shuffle(&mut pool));
        let mut decided = Pairs::new();
        for drawn in pool.iter().take(DECISIONS) {
            let asked = || review.question().map(|question| question.card.entities.map(|entity| entity.iri).into());
            let Some(pair) = seed.map(|_| drawn.clone()).or_else(asked) else { break };
            review.answer(&pair.0, &pair.1, Some(reference.contains(&pair)))?;
            decided.insert(pair);
        }
        let [before, after] = [&before, &pairs(review.linking().links())].map(|found| f1(found, &reference, &decided));
        println!(
            "{}: F1 on the undecided links {after:.4}, and on those without retraining {before:.4}",
            seed.map_or("queue", |_| "random")
        );
    }
    Ok(())
}
