//! Time and memory on generated graphs: `cargo bench --bench growth -- 0.4 4 40`, in millions of triples.

#[path = "../tests/common/measure.rs"]
mod measure;
#[path = "../tests/common/world.rs"]
mod world;

use measure::measure;

/// See `write_pair`.
const TRIPLES_PER_PERSON: f64 = 32.0 / 3.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sizes: Vec<f64> = std::env::args().flat_map(|argument| argument.parse()).collect();
    println!("million triples  CPU s  wall s  peak MB  CPU s to load alone  F1");
    for millions in if sizes.is_empty() { vec![0.4, 4.0] } else { sizes } {
        let (folder, people) = (tempfile::tempdir()?, (millions * 1e6 / TRIPLES_PER_PERSON) as usize);
        world::write_pair(folder.path(), people)?;
        let [cpu, wall, megabytes] =
            measure(folder.path(), &["link", "source.nt", "target.nt", "--model", "none", "-o", "links.tsv"])?;
        let load = |file: &str| measure(folder.path(), &["query", file, "ASK {}"]).map(|[cpu, ..]| cpu);
        let loading = load("source.nt")? + load("target.nt")?;
        let truth: std::collections::HashSet<_> =
            (people / 3..2 * people / 3).map(|number| (world::iri("a", number), world::iri("b", number))).collect();
        let mut links = sameas::LinkSet::read(&folder.path().join("links.tsv").to_string_lossy())?.links;
        // The few hubs have partners too, and are not scored.
        let hubs: Vec<String> = (0..100).map(|hub| world::hub("a", hub)).collect();
        links.retain(|link| !hubs.contains(&link.source));
        let (found, right) = (
            links.len(),
            links.into_iter().filter(|link| truth.contains(&(link.source.clone(), link.target.clone()))).count(),
        );
        println!(
            "{millions:>15}{cpu:>7.1}{wall:>8.1}{megabytes:>9.0}{loading:>21.1}  {:.3}",
            2.0 * right as f64 / (found + truth.len()) as f64
        );
    }
    Ok(())
}
