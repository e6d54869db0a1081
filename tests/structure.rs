//! The rules of `ARCHITECTURE.md` that the compiler does not keep.

use std::collections::{BTreeMap, BTreeSet};

use sameas::{Cardinality, EmbeddingModel, Link, Prefixes, Query, Secret, Settings};

/// For each module of the library, its code without the comments.
fn modules() -> BTreeMap<String, String> {
    let (root, mut modules) = (concat!(env!("CARGO_MANIFEST_DIR"), "/src"), BTreeMap::<_, String>::new());
    for file in walkdir::WalkDir::new(root).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file())
    {
        let module =
            file.path().strip_prefix(root).unwrap().iter().next().unwrap().to_string_lossy().replace(".rs", "");
        let text = std::fs::read_to_string(file.path()).unwrap();
        modules.entry(module).or_default().extend(text.lines().filter(|line| !line.trim_start().starts_with("//")));
    }
    modules.retain(|module, _| !["cli", "main"].contains(&module.as_str()));
    modules
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').filter(|name| !name.is_empty())
}

#[test]
fn no_imports_run_in_a_circle() {
    let mut modules = modules();
    let root = modules.remove("lib").unwrap();
    // What the root exports counts as the module that it comes from.
    let exports = root.split("pub use ").skip(1).map(|export| export.split(';').next().unwrap());
    let homes: BTreeMap<&str, &str> =
        exports.flat_map(|export| names(export).map(move |name| (name, names(export).next().unwrap()))).collect();
    let mut imports: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (module, code) in &modules {
        let paths = code.split("crate::").skip(1).flat_map(|path| match path.strip_prefix('{') {
            Some(list) => names(list.split('}').next().unwrap()).collect(),
            None => Vec::from_iter(names(path).next()),
        });
        imports.insert(
            module,
            paths.map(|name| *homes.get(name).unwrap_or(&name)).filter(|other| other != module).collect(),
        );
    }
    assert!(imports["pipeline"].contains("matcher"));
    while let Some(&leaf) =
        imports.iter().find(|(_, others)| others.iter().all(|other| !imports.contains_key(other))).map(|leaf| leaf.0)
    {
        imports.remove(leaf);
    }
    assert!(imports.is_empty(), "{imports:?}");
}

#[test]
fn the_library_names_no_flag() {
    for (module, code) in modules() {
        // RDF 1.2 writes the direction of a text like this.
        let code = code.replace("--ltr", "").replace("--rtl", "");
        let flag = code.split("--").skip(1).find(|rest| rest.starts_with(char::is_lowercase));
        assert_eq!(flag.map(|rest| names(rest).next()), None, "in {module}");
    }
}

#[test]
fn settings_survive_serialising_but_for_secrets() {
    let mut settings = Settings {
        model: EmbeddingModel::Server {
            address: "http://localhost:1".into(),
            name: None,
            key: Some(Secret("hush".into())),
        },
        cardinality: Cardinality::OneToMany,
        seeds: vec![Link::given("urn:a", "urn:b")].into(),
        ..Settings::default()
    };
    settings.source.query = Some(Query::parse("SELECT ?who { ?who a foaf:Person }", &Prefixes::new()).unwrap());
    let json = serde_json::to_string(&settings).unwrap();
    assert!(
        json.contains("\"1:n\"")
            && json.contains("PREFIX foaf: <http://xmlns.com/foaf/0.1/>")
            && !json.contains("hush"),
        "{json}"
    );
    assert_eq!(serde_json::to_string(&serde_json::from_str::<Settings>(&json).unwrap()).unwrap(), json);
    assert_eq!(serde_json::from_str::<Settings>("{}").unwrap().min_confidence, Settings::default().min_confidence);
}

#[test]
fn the_method_lists_every_tuned_constant() {
    let (modules, method) = (modules(), include_str!("../docs/method.md"));
    for module in ["matcher", "resolve", "compare", "search"] {
        for definition in modules[module].split("const ").skip(1).filter_map(|rest| rest.split_once(" = ")) {
            let Some((name, kind)) = definition.0.split_once(": ") else { continue };
            let is_tuned = ["f32", "f64"].contains(&kind) || kind.starts_with("[f32");
            // The recovery test draws its data by the last one.
            let is_listed = method.contains(&format!("`{name}`")) || name == "LOOK_ALIKE_CHANCE";
            assert!(!is_tuned || is_listed, "{name} of {module} is not in docs/method.md");
        }
    }
}
