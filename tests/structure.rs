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
fn no_folders_import_each_other_in_a_circle() {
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
    assert_no_circle(imports);
}

/// Fails with the keys that lie on a circle of `imports`.
#[track_caller]
fn assert_no_circle<K: Ord + Clone + std::fmt::Debug>(mut imports: BTreeMap<K, BTreeSet<K>>) {
    let is_leaf = |imports: &BTreeMap<K, BTreeSet<K>>, key: &K| {
        imports[key].iter().all(|other| !imports.contains_key(other))
            || imports.values().all(|others| !others.contains(key))
    };
    while let Some(leaf) = imports.keys().find(|key| is_leaf(&imports, key)).cloned() {
        imports.remove(&leaf);
    }
    assert!(imports.is_empty(), "{imports:?}");
}

/// A path from the crate's root, such as `["records", "side", "Side"]`.
type Path = Vec<String>;

/// `a::{b, c::{d, e}}` as `a::b`, `a::c::d` and `a::c::e`.
fn expanded(tree: &str) -> Vec<String> {
    let Some(close) = tree.find('}') else { return vec![tree.replace("::self", "")] };
    let open = tree[..close].rfind('{').unwrap();
    let with = |item: &str| expanded(&[&tree[..open], item, &tree[close + 1..]].concat());
    Vec::from_iter(BTreeSet::from_iter(tree[open + 1..close].split(',').filter(|item| !item.is_empty()).flat_map(with)))
}

/// One file's `use` trees and the rest of its code, without comments, `mod` lines and tests.
fn uses_and_code(text: &str) -> (Vec<String>, String) {
    let lines = text.split("#[cfg(test)]\nmod tests").next().unwrap().lines();
    let text = Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//"))).join("\n");
    let (mut uses, mut code) = (Vec::new(), String::new());
    for statement in text.split(';') {
        let words = Vec::from_iter(statement.split_whitespace());
        match words
            .iter()
            .position(|&word| word == "use")
            .filter(|_| !statement.contains(" use<") && !words.contains(&"fn"))
        {
            Some(at) => uses.extend(expanded(&words[at + 1..].concat())),
            None if words.len() > 1 && words[words.len() - 2] == "mod" => {}
            None => code.push_str(statement),
        }
    }
    (uses, code)
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src/");
    let mut files: BTreeMap<Path, (Vec<String>, String)> = BTreeMap::new();
    for file in walkdir::WalkDir::new(root).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file())
    {
        let name = file.path().strip_prefix(root).unwrap().with_extension("");
        let module =
            name.iter().map(|part| part.to_string_lossy().into_owned()).filter(|part| part != "mod" && part != "lib");
        files.insert(module.collect(), uses_and_code(&std::fs::read_to_string(file.path()).unwrap()));
    }
    let absolute = |file: &Path, written: &str| -> Path {
        let mut path = file.clone();
        for part in written.split("::") {
            match part {
                "crate" => path.clear(),
                "super" => _ = path.pop(),
                "self" => {}
                _ => path.push(part.to_owned()),
            }
        }
        path
    };
    // A name that a file only passes on counts as the file that it comes from.
    let passed_on = files.iter().flat_map(|(file, (uses, _))| uses.iter().map(move |written| (file, written)));
    let passed_on: BTreeMap<Path, Path> = passed_on
        .map(|(file, written)| (absolute(file, written.rsplit("::").next().unwrap()), absolute(file, written)))
        .collect();
    let home = |mut path: Path| loop {
        let depth = (0..=path.len()).rfind(|&depth| files.contains_key(&path[..depth])).unwrap();
        match path.get(..=depth).and_then(|item| passed_on.get(item)).filter(|origin| origin[..] != path[..=depth]) {
            Some(origin) => path = [origin, &path[depth + 1..]].concat(),
            None => break path[..depth].to_vec(),
        }
    };
    let imports_of = |(file, (uses, code)): (&Path, &(Vec<String>, String))| {
        let used = BTreeSet::from_iter(names(code));
        let imported =
            uses.iter().map(String::as_str).filter(|written| used.contains(written.rsplit("::").next().unwrap()));
        let inline = code.split(|character: char| !character.is_alphanumeric() && !"_:".contains(character));
        let paths = imported.chain(inline.filter(|word| word.contains("::")));
        (file.clone(), paths.map(|written| home(absolute(file, written))).filter(|other| other != file).collect())
    };
    let mut imports: BTreeMap<Path, BTreeSet<Path>> = files.iter().map(imports_of).collect();
    // The root holds two small helpers, and lists all else.
    imports.remove(&Path::new());
    let path = |text: &str| Vec::from_iter(text.split('/').map(str::to_owned));
    assert!(imports[&path("compare/scorer")].is_superset(&["records/description", "compare/names"].map(path).into()));
    assert_no_circle(imports);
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
