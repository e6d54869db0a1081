//! A folder to run the binary in.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::path::PathBuf;
use std::process::Command;

use crate::world::{self, Person, TYPE, iri};

pub type Links = BTreeSet<(String, String)>;

pub const EXAMPLE: &str = "library.ttl bibliotheque.ttl";
pub const LIBRARY: &str = "https://library.example.org/id/";
pub const NOTICE: &str = "https://bibliotheque.example.org/notice/";

/// A temporary folder with a copy of the example, and a cache of its own.
pub struct Lab {
    folder: tempfile::TempDir,
    pub variables: Vec<(&'static str, String)>,
}

pub struct Outcome {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Lab {
    pub fn new() -> Self {
        let lab = Self { folder: tempfile::tempdir().unwrap(), variables: Vec::new() };
        for name in [
            "library.ttl",
            "bibliotheque.ttl",
            "reference.tsv",
            "museum.ttl",
            "painters.csv",
            "stock.csv",
            "supplier.csv",
        ] {
            std::fs::copy(format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR")), lab.path(name)).unwrap();
        }
        lab
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is shell syntax, and may pipe and redirect.
    pub fn shell(&self, line: &str) -> Command {
        let binary = PathBuf::from(env!("CARGO_BIN_EXE_sameas"));
        let search_path =
            format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap_or_default());
        let mut command = Command::new("sh");
        command
            .args(["-c", line])
            .current_dir(self.path(""))
            .env("PATH", search_path)
            .env("XDG_CACHE_HOME", self.path("cache"));
        command.envs(self.variables.clone());
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        let output = self.shell(line).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Outcome { status: output.status.code(), out, err }
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Outcome {
        let outcome = self.run(&format!("sameas {arguments}"));
        assert_eq!(outcome.status, Some(0), "sameas {arguments}\n{}", outcome.err);
        outcome
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&format!("{arguments} --json")).out).unwrap()
    }

    /// Asserts the exit status, and that the message has these `parts`.
    #[track_caller]
    pub fn fails(&self, arguments: &str, status: i32, parts: &[&str]) {
        let outcome = self.run(&format!("sameas {arguments}"));
        assert_eq!(outcome.status, Some(status), "sameas {arguments}\n{}", outcome.err);
        parts.iter().for_each(|part| assert!(outcome.err.contains(part), "{part:?} is not in:\n{}", outcome.err));
    }

    /// Links without a model.
    #[track_caller]
    pub fn link(&self, arguments: &str) -> Links {
        pairs(&self.ok(&format!("link {arguments} --model none --format tsv")).out)
    }

    /// Every triple of these graphs, as sorted lines.
    #[track_caller]
    pub fn triples(&self, arguments: &str) -> Vec<String> {
        self.ok(&format!("query {arguments} 'SELECT ?s ?p ?o {{ ?s ?p ?o }}'"))
            .out
            .lines()
            .skip(1)
            .map(str::to_owned)
            .collect()
    }

    /// Writes `<side>.ttl`, with a person for each number. `facts` gives their properties and objects in Turtle.
    pub fn people(
        &self,
        side: &str,
        numbers: impl IntoIterator<Item = usize>,
        facts: impl Fn(usize, Person) -> String,
    ) -> &Self {
        let mut text = format!("@prefix : <http://example.org/{side}#> .\n");
        for number in numbers {
            writeln!(text, "<{}> {TYPE} :Person ; {} .", iri(side, number), facts(number, Person::new(number)))
                .unwrap();
        }
        self.write(&format!("{side}.ttl"), text)
    }

    /// Writes `source.nt` and `target.nt`, and gives their true links.
    pub fn world(&self, people: usize) -> Links {
        world::write_pair(&self.path(""), people).unwrap();
        truth(people / 3..2 * people / 3)
    }
}

/// The first two columns of a TSV file.
pub fn pairs(table: &str) -> Links {
    table
        .lines()
        .skip(1)
        .map(|line| line.split('\t').collect::<Vec<_>>())
        .map(|row| (row[0].to_owned(), row[1].to_owned()))
        .collect()
}

pub fn table(links: &Links) -> String {
    links.iter().fold("source\ttarget\n".to_owned(), |text, (source, target)| text + source + "\t" + target + "\n")
}

/// The links between the people of the sides `a` and `b` with these numbers.
pub fn truth(numbers: impl IntoIterator<Item = usize>) -> Links {
    numbers.into_iter().map(|number| (iri("a", number), iri("b", number))).collect()
}

pub fn f1(found: &Links, truth: &Links) -> f64 {
    2.0 * found.intersection(truth).count() as f64 / (found.len() + truth.len()) as f64
}

#[track_caller]
pub fn assert_f1(found: &Links, truth: &Links, least: f64) {
    assert!(f1(found, truth) >= least, "F1 {:.3}: {} links, {} true ones", f1(found, truth), found.len(), truth.len());
}
