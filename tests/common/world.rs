//! Generated people and papers, written in two vocabularies. Each follows from its number alone.
#![allow(dead_code)]

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

pub const TYPE: &str = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>";

/// A pronounceable word, different for each number.
pub fn word(mut number: u64) -> String {
    let mut word = String::new();
    while word.len() < 4 || number > 0 {
        word.extend([b"bdfgklmnprstvz"[(number % 14) as usize], b"aeiou"[(number / 14 % 5) as usize]].map(char::from));
        number /= 70;
    }
    word
}

pub fn capitalised(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

/// A number below `limit`. Small ones are the most common, as with names and words.
pub fn skewed(random: &mut fastrand::Rng, limit: u64) -> u64 {
    (limit as f64).powf(random.f64().sqrt()) as u64 * 7919 % 1_000_003
}

/// An IRI that gives nothing away.
pub fn iri(side: &str, number: usize) -> String {
    let seed = side.bytes().fold(number as u64, |seed, byte| seed.wrapping_mul(257).wrapping_add(byte.into()));
    format!("http://example.org/{side}/{:016x}", fastrand::Rng::with_seed(seed).u64(..))
}

pub fn hub(side: &str, number: usize) -> String {
    iri(side, usize::MAX - number)
}

#[derive(Clone)]
pub struct Person {
    pub name: String,
    pub born: [u16; 3],
    pub town: String,
    pub motto: String,
}

impl Person {
    pub fn new(number: usize) -> Self {
        let random = &mut fastrand::Rng::with_seed(number as u64);
        Self {
            name: [2000, 500_000].map(|limit| capitalised(&word(skewed(random, limit)))).join(" "),
            born: [random.u16(1850..2000), random.u16(1..=12), random.u16(1..=28)],
            town: capitalised(&word(skewed(random, 3000))),
            motto: [0; 4].map(|_| word(skewed(random, 100_000))).join(" "),
        }
    }

    pub fn inverted_name(&self) -> String {
        self.name.rsplit(' ').collect::<Vec<_>>().join(", ")
    }
}

/// Two N-Triples files with about 10 triples for each of `people`. Half of each side are in the other.
/// A tenth of the names have a typing error, and all share a class, a country and a few hubs.
pub fn write_pair(folder: &Path, people: usize) -> io::Result<[PathBuf; 2]> {
    let files = ["source.nt", "target.nt"].map(|name| folder.join(name));
    for (side, file) in ["a", "b"].into_iter().zip(&files) {
        let mut out = BufWriter::new(File::create(file)?);
        let first = if side == "a" { 0 } else { people / 3 };
        let numbers = first..first + 2 * people / 3;
        for number in numbers.clone() {
            let (Person { mut name, born: [year, month, day], town, motto }, subject) =
                (Person::new(number), iri(side, number));
            let random = &mut fastrand::Rng::with_seed(!(number as u64));
            let friend = iri(side, (number + random.usize(1..50)).min(numbers.end - 1));
            let club = hub(side, random.usize(..10) * random.usize(..10));
            if side == "b" && number % 10 == 0 {
                name.remove(2);
            }
            let (properties, born) = if side == "a" {
                (["name", "born", "town", "motto", "country", "knows", "member"], format!("{year}-{month:02}-{day:02}"))
            } else {
                (["p1", "p2", "p3", "p4", "p5", "p6", "p7"], format!("{day}.{month}.{year}"))
            };
            let texts = [name, born, town, motto, "Ruritania".into()].map(|text| format!("\"{text}\""));
            for (property, object) in
                properties.into_iter().zip(texts.into_iter().chain([friend, club].map(|iri| format!("<{iri}>"))))
            {
                writeln!(out, "<{subject}> <http://example.org/{side}#{property}> {object} .")?;
            }
            writeln!(out, "<{subject}> {TYPE} <http://example.org/{side}#Person> .")?;
        }
        out.flush()?;
    }
    Ok(files)
}
