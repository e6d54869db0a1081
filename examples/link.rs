//! Links the two example catalogues and prints each link with its labels.

use sameas::{EmbeddingModel, Input, Settings};

fn main() -> sameas::Result<()> {
    let load = |name: &str| Input::new(format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR"))).load();
    let (source, target) = (load("library.ttl")?.graph, load("bibliotheque.ttl")?.graph);
    let linking = sameas::link(&source, &target, &Settings { model: EmbeddingModel::None, ..Settings::default() })?;
    for link in linking.links() {
        let [source, target] = linking.labels(&link);
        println!("{:.2}  {source} = {target}", link.confidence);
    }
    Ok(())
}
