//! Time and memory on awkward shapes of input, at one and ten times the size: `cargo bench --bench shapes`.

#[path = "../tests/common/measure.rs"]
mod measure;
#[path = "../tests/common/world.rs"]
mod world;

use world::Person;

const LINK: &str = "link a.trig b.trig --model none -o links.tsv";
const REPORT: &str = "link a.trig b.trig --model none -o links.tsv --report report.html";
/// How many people each of many graphs has.
const REGISTER: usize = 1000;
/// A figure is the mean of as many runs as take this long.
const MIN_SECONDS: f64 = 2.0;
const MAX_RUNS: f64 = 20.0;

struct Shape {
    name: &'static str,
    size: usize,
    arguments: &'static str,
    /// The graph of a side, at a size. Where the arguments have `GRAPHS`, the size is the number of sides.
    graph: fn(&str, usize) -> String,
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn people(side: &str, count: usize, more: impl Fn(usize) -> String) -> String {
    lines(count, |number| format!("<urn:{side}{number}> <urn:name> {:?} {} .", Person::new(number).name, more(number)))
}

/// Each of 50 people has `size` properties.
fn many_properties(side: &str, size: usize) -> String {
    let facts = |person: usize| {
        lines(size, |property| format!("; <urn:{side}p{property}> {:?}", Person::new(person * size + property).town))
    };
    people(side, 50, facts)
}

fn register(side: &str, _: usize) -> String {
    people(side, REGISTER, |number| format!("; <http://example.org/{side}#born> {}", Person::new(number).born[0]))
}

const SHAPES: [Shape; 11] = [
    Shape {
        name: "a class for every three entities",
        size: 3000,
        arguments: LINK,
        graph: |side, size| people(side, size, |number| format!("; a <urn:{side}class{}>", number / 3)),
    },
    Shape {
        name: "cluster of many graphs",
        size: 5,
        arguments: "cluster GRAPHS --model none --clusters clusters.tsv",
        graph: register,
    },
    Shape { name: "fuse of many graphs", size: 5, arguments: "fuse GRAPHS given.tsv -o fused.nt", graph: register },
    Shape {
        name: "fused table of many properties",
        size: 200,
        arguments: "fuse a.trig b.trig given.tsv -o fused.csv",
        graph: many_properties,
    },
    Shape {
        name: "report on an entity with many labels",
        size: 2000,
        arguments: REPORT,
        graph: |side, size| {
            people(side, 9, |_| String::new())
                + &lines(size, |number| format!("<urn:{side}0> <urn:name> {:?} .", Person::new(number + 9).motto))
        },
    },
    Shape {
        name: "a blank node that lists its members, who point back",
        size: 1000,
        arguments: LINK,
        graph: |side, size| {
            people(side, size, |_| "; <urn:in> _:all".into())
                + &lines(size, |number| format!("_:all <urn:has> <urn:{side}{number}> ."))
        },
    },
    Shape {
        name: "dedupe of one owl:sameAs cluster",
        size: 3000,
        arguments: "dedupe a.trig --model none --clusters clusters.tsv",
        graph: |side, size| people(side, size, |_| format!("; <http://www.w3.org/2002/07/owl#sameAs> <urn:{side}0>")),
    },
    Shape {
        name: "explain of an entity with many labels",
        size: 5000,
        arguments: "explain a.trig b.trig urn:a0 urn:b1 --model none",
        graph: |side, size| {
            people(side, 9, |_| String::new())
                + &lines(size, |number| {
                    format!("<urn:{side}{}> <urn:name> {:?} .", u8::from(side == "b"), Person::new(number + 9).motto)
                })
        },
    },
    Shape {
        name: "report on a star of links",
        size: 1000,
        arguments: REPORT,
        graph: |side, size| people(side, size, |_| format!("; <urn:in> <urn:{side}0>")),
    },
    Shape { name: "report on many properties", size: 200, arguments: REPORT, graph: many_properties },
    Shape {
        name: "TriG with 300 prefixes and an invalid IRI",
        size: 50_000,
        arguments: "query a.trig ASK{}",
        graph: |_, size| {
            let prefixes = lines(300, |number| format!("@prefix p{number}: <urn:p{number}:> ."));
            format!(
                "{prefixes}<urn:g> {{\n<urn:a b> p0:p 1 .\n{}}}",
                lines(size, |number| format!("p{}:s p1:p {number} .", number % 300))
            )
        },
    },
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("{:54}{:>8}{:>8}{:>9}{:>9}", "shape", "size", "CPU s", "peak MB", "growth");
    for shape in SHAPES {
        let mut smaller = None;
        for size in [shape.size, 10 * shape.size] {
            let folder = tempfile::tempdir()?;
            let sides = if shape.arguments.contains("GRAPHS") {
                Vec::from_iter((0..size).map(|number| format!("g{number}-")))
            } else {
                vec!["a".to_owned(), "b".to_owned()]
            };
            for side in &sides {
                std::fs::write(folder.path().join(format!("{side}.trig")), (shape.graph)(side, size))?;
            }
            let to_first =
                |side: &String| lines(REGISTER, |number| format!("urn:{}{number}\turn:{side}{number}", sides[0]));
            std::fs::write(folder.path().join("given.tsv"), String::from_iter(sides[1..].iter().map(to_first)))?;
            let arguments = shape.arguments.replace("GRAPHS", &(sides.join(".trig ") + ".trig"));
            // The clock ticks in hundredths of a second, so a short run is repeated.
            let (mut runs, mut seconds, mut peak) = (0.0, 0.0, 0.0);
            while seconds < MIN_SECONDS && runs < MAX_RUNS {
                let [cpu, _, megabytes] = measure::measure(folder.path(), &Vec::from_iter(arguments.split(' ')))?;
                (runs, seconds, peak) = (runs + 1.0, seconds + cpu, megabytes.max(peak));
            }
            let growth = smaller.replace(seconds / runs).map(|smaller| format!("{:>9.1}", seconds / runs / smaller));
            println!("{:54}{size:>8}{:>8.2}{peak:>9.0}{}", shape.name, seconds / runs, growth.unwrap_or_default());
        }
    }
    Ok(())
}
