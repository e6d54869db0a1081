//! IRIs for things that have none of their own: rows, columns, relative IRIs and blank nodes.
//!
//! They follow from the data alone, so a file can be moved, renamed or piped, and no output gives its path away.
//!
//! | thing | IRI |
//! |---|---|
//! | a row | `urn:sameas:table:KEY/CHECK/ID` |
//! | a column | `urn:sameas:column/NAME` |
//! | a relative IRI, or a blank node with no owner | `urn:sameas:graph:KEY/REST` |
//!
//! `KEY` is a hash of the table or graph, and keeps two of them apart. It changes with any edit, so what users
//! stored binds by the rest: see `links::binding`.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};

use super::iri::{escape, local_name};

pub(crate) const PREFIX: &str = "urn:sameas:";
pub(crate) const TABLE: &str = "urn:sameas:table:";
pub(crate) const GRAPH: &str = "urn:sameas:graph:";
/// What relative IRIs are resolved against, until the graph's key is known.
pub(crate) const UNKEYED_BASE: &str = "sameas://unkeyed/";
const COLUMN: &str = "column/";
/// Hexadecimal digits in each of the three parts of a row's check.
const CHECK_DIGITS: usize = 4;

pub(crate) fn hash(text: &str) -> u64 {
    let digest = Sha256::digest(text);
    u64::from_be_bytes(std::array::from_fn(|at| digest[at]))
}

/// A short name for a collection of hashes, whatever their order.
pub(crate) fn key(hashes: impl Iterator<Item = u64>) -> String {
    format!("{:012x}", hashes.fold(0, u64::wrapping_add) >> 16)
}

/// Splits a minted IRI after the `/` that follows its key.
pub(crate) fn split(iri: &str) -> Option<(&str, &str)> {
    let is_keyed = iri.starts_with(TABLE) || iri.starts_with(GRAPH);
    Some(iri.split_at(iri.find('/').filter(|_| is_keyed)? + 1))
}

/// A row's own id, and any other IRI as it is.
pub(crate) fn id(iri: &str) -> String {
    if iri.starts_with(TABLE) {
        percent_decode_str(local_name(iri)).decode_utf8_lossy().into_owned()
    } else {
        iri.into()
    }
}

/// A header as the last part of a property's IRI: in lower case, and valid as a name in RDF/XML.
pub(crate) fn column_name(header: &str) -> String {
    let is_kept = |character: char| {
        character.is_ascii_alphanumeric()
            || "_-.".contains(character)
            || (character >= 'À' && character.is_alphabetic())
    };
    let header = header.to_lowercase();
    let name =
        header.split(|character| !is_kept(character)).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    if name.starts_with(|first: char| first.is_alphabetic() || first == '_') { name } else { format!("_{name}") }
}

/// `namespace` is the user's own, or `None`.
pub(crate) fn column(namespace: Option<&str>, name: &str) -> String {
    format!("{}{COLUMN}{name}", namespace.unwrap_or(PREFIX))
}

/// Whether `name` is a property's or a class's IRI, its last part, or the header of its column.
pub(crate) fn is_called(iri: &str, name: &str) -> bool {
    let local = local_name(iri);
    let is_column = || iri.strip_suffix(local).is_some_and(|namespace| namespace.ends_with(COLUMN));
    iri == name || local == name || (is_column() && local == column_name(name))
}

/// The distinct cells of a row, without its id.
pub(crate) struct Cells<'a> {
    cells: BTreeSet<&'a str>,
    sum: u64,
}

impl<'a> Cells<'a> {
    pub fn new(cells: impl Iterator<Item = &'a str>, id: &str) -> Self {
        let is_id = |cell: &str| cell == id || escape(cell).to_string() == id;
        let cells: BTreeSet<&str> = cells.filter(|cell| !cell.is_empty() && !is_id(cell)).collect();
        Self { sum: cells.iter().map(|cell| hash(cell)).fold(0, u64::wrapping_add), cells }
    }

    pub fn contains(&self, cell: &str) -> bool {
        self.cells.contains(cell)
    }

    /// Three hashes: of the row's `name`, and of its first and its last word, each with all the other cells.
    fn check_parts(&self, name: &str) -> [String; 3] {
        let with_others = |word: Option<&str>| match word {
            Some(word) if self.cells.len() > 1 => hash(word).wrapping_add(self.sum.wrapping_sub(hash(name))),
            _ => hash(name),
        };
        let mut words = name.split_whitespace();
        [hash(name), with_others(words.next()), with_others(words.next_back())]
            .map(|hash| format!("{hash:016x}")[..CHECK_DIGITS].to_owned())
    }

    /// What tells this row from another with the same id. `name` is its most telling cell, or empty if it has none.
    pub fn check(&self, name: &str) -> String {
        self.check_parts(name).concat()
    }

    /// The checks that the row has, whichever cell was taken for its name.
    pub fn checks(&self) -> impl Iterator<Item = String> {
        self.cells.iter().copied().chain(self.cells.is_empty().then_some("")).map(|name| self.check(name))
    }
}

fn check_parts(check: &str) -> impl Iterator<Item = &[u8]> {
    check.as_bytes().chunks(CHECK_DIGITS)
}

/// The part of a check that depends on the row's name alone.
pub(crate) fn name_part(check: &str) -> &str {
    check.get(..CHECK_DIGITS).unwrap_or(check)
}

/// Whether a check was made from more than a name.
pub(crate) fn has_other_cells(check: &str) -> bool {
    check_parts(check).any(|part| part != name_part(check).as_bytes())
}

/// Whether two rows have one name, or differ only in a part of their names.
pub(crate) fn shares_a_part(a: &str, b: &str) -> bool {
    check_parts(a).zip(check_parts(b)).any(|(a, b)| a == b)
}
