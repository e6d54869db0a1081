//! What must hold for any input to the readers that we wrote ourselves.
//!
//! The targets in `fuzz/` call these, and so do the seeded tests below.

use oxigraph::io::RdfFormat;

use crate::links::Scores;
use crate::load::{Document, Syntax};
use crate::value::{self, Conventions, Reading};
use crate::{Graph, Input, LinkFormat, LinkSet, LinkWriter};

fn graph(bytes: &[u8], syntax: Syntax, lenient: bool) -> Option<Graph> {
    let loaded = Input { lenient, ..Input::default() }
        .read(&[Document::in_memory("bytes", crate::Content::File(syntax, bytes.into()))]);
    loaded.ok().map(|loaded| loaded.graph)
}

/// What was read can be written as valid N-Triples.
fn assert_writable(graph: &Graph) {
    let mut text = Vec::new();
    graph.write(RdfFormat::NTriples, &mut text).expect("any graph is written");
    let triples = oxttl::NTriplesParser::new().for_slice(&text).collect::<Result<Vec<_>, _>>();
    assert_eq!(triples.expect("what we write is valid").len(), graph.len());
}

/// A table is refused, or each of its rows gets an IRI that binds to that row alone.
pub fn table(bytes: &[u8]) {
    let Some(graph) = graph(bytes, Syntax::Table, true) else { return };
    assert_writable(&graph);
    let (old, new) = (&graph.files()[0].namespace, format!("{}other/", crate::store::minted::TABLE));
    let labels = Default::default();
    let binder = crate::links::binding::Binder::new(&[&graph], &labels);
    for row in graph.iris_in(old).map(|id| graph.text(id)) {
        assert_eq!(binder.find(0, &row.replacen(old, &new, 1)).map(|found| found.0), Some(row));
    }
}

/// A file of links is refused, or its links have confidences and come back from SSSOM.
pub fn links(bytes: &[u8]) {
    let syntax = if bytes.starts_with(b"<A") { Syntax::Rdf(RdfFormat::RdfXml) } else { Syntax::Table };
    let read = |bytes: &[u8], syntax: Syntax| {
        LinkSet::from_document(
            &Document::in_memory("bytes", crate::Content::File(syntax, bytes.into())),
            Scores::Probabilities,
        )
    };
    let Ok(mut set) = read(bytes, syntax) else { return };
    assert!(set.links.iter().all(|link| (0.0..=1.0).contains(&link.confidence)));
    set.links.retain(|link| link.confidence >= 0.001);
    let mut text = Vec::new();
    LinkWriter::new(LinkFormat::Sssom).write(&set, &mut text).expect("memory takes any write");
    let keys = |set: &LinkSet| set.links.iter().map(crate::Link::key).collect::<std::collections::BTreeSet<_>>();
    assert_eq!(keys(&read(&text, Syntax::Table).expect("we read what we write")), keys(&set));
}

/// Lenient reading gives all that strict reading does.
pub fn turtle(bytes: &[u8]) {
    let [strict, lenient] = [false, true].map(|lenient| graph(bytes, Syntax::Rdf(RdfFormat::TriG), lenient));
    lenient.iter().for_each(assert_writable);
    if let Some(strict) = strict {
        assert_eq!(lenient.map(|graph| graph.len()), Some(strict.len()));
    }
}

/// A value has a key that is not empty, and padding does not change it. Two values agree both ways, or neither.
pub fn values(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let read = |text: &str| value::parse(text, &Conventions::default().of_column(&[text]));
    let key = |text: &str| read(text).map(|(key, _)| key);
    if let Some((Some(a), Some(b))) = text.split_once('|').map(|(a, b)| (read(a), read(b))) {
        let [a, b] = [&a, &b].map(|(key, form)| Reading::new(key, *form));
        assert!(a.agrees_with(a) && a.agrees_with(b) == b.agrees_with(a));
        value::identifier::bare_keys(a.key);
    }
    value::looks_like_date(&text);
    assert_ne!(key(&text).as_deref(), Some(""));
    assert_eq!(key(&format!(" {}\n", text.trim())).is_some(), key(text.trim()).is_some());
    value::heading::split(&text);
    value::text::short_name(&text);
    value::text::readable(&text);
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::sample::select;

    /// Checks texts of one of the `starts`, followed by any of the `pieces`.
    fn check(reader: fn(&[u8]), starts: &[&'static str], pieces: &[&'static str]) {
        let texts = (select(starts.to_vec()), vec(select(pieces.to_vec()), 0..30));
        crate::testing::check(texts, |(start, pieces)| reader((start.to_owned() + &pieces.concat()).as_bytes()));
    }

    #[test]
    fn tables() {
        let starts = ["id,name\n", "name\n", "#id\tprice ($)\t2020\n", "Title\r\nkey;a;b\r\n", ""];
        check(
            super::table,
            &starts,
            &[",", ";", "\t", "\n", "\n", "\r", "\"", "1", "2", "Lee", " ", "é", "urn:x", "/", "."],
        );
    }

    #[test]
    fn link_files() {
        let cell = "<Alignment><Cell><entity1 resource='a:1'/><entity2 resource='b:1'/><relation>";
        let starts =
            ["source,target,match\n", "?source\t?target\n", "subject_id\tpredicate_id\tobject_id\n", "a:1,b:2", cell];
        let end = "</relation></Cell></Alignment>";
        check(
            super::links,
            &starts,
            &["a:1,b:1,", "<urn:a>\t", "owl:sameAs\t", "\n", "\n", "0", "1", "5%", "\"", "é", "=", "#", end],
        );
    }

    #[test]
    fn lenient_turtle() {
        let pieces = [
            ":a :b :c .\n",
            ":a :b ",
            "<x y> ",
            "\"",
            "\"\"\"",
            "@ar--rtl",
            " .\n",
            " ;\n",
            "{",
            "}",
            "{| ",
            "|}",
            "<< ",
            ">>",
            "[",
            "]",
            "#",
            "\\",
            "\n",
        ];
        check(super::turtle, &["@prefix : <urn:> .\n", "PREFIX : <urn:>\n:g {\n"], &pieces);
    }

    #[test]
    fn values() {
        let pieces = [
            "1", "0", "1994", "-", "/", ".", ",", " ", "T", "00:00:00", "Z", "E", "é", "B.C.", "mg", "POINT(", ")",
            "+", "%C3", "–",
        ];
        check(super::values, &["", "Lee, Ann, ", "ISBN ", "geo:"], &pieces);
    }
}
