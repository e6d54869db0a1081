//! Writes links.

use std::io::{self, Write};
use std::path::Path;

use oxigraph::io::RdfFormat;
use oxrdf::NamedNodeRef;

use super::{Link, LinkSet, MappingSet, Member, alignment, sssom};
use crate::store::iri;
use crate::store::write::write_quads;
use crate::{Error, Result};

/// A file format for links.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize, strum::EnumIter, strum::EnumMessage, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum LinkFormat {
    /// Turtle (.ttl)
    Turtle,
    /// N-Triples (.nt)
    NTriples,
    /// N-Quads (.nq)
    NQuads,
    /// TriG (.trig)
    TriG,
    /// The columns source, target and confidence (.tsv)
    Tsv,
    /// The same with labels, for a spreadsheet (.csv)
    Csv,
    /// SSSOM/TSV (.sssom.tsv)
    Sssom,
    /// The Alignment format of the OAEI (.rdf, .xml)
    Alignment,
}

impl LinkFormat {
    /// Whether the links are written as RDF statements.
    pub fn is_rdf(self) -> bool {
        self.syntax().is_some()
    }

    fn syntax(self) -> Option<RdfFormat> {
        match self {
            Self::Turtle => Some(RdfFormat::Turtle),
            Self::NTriples => Some(RdfFormat::NTriples),
            Self::NQuads => Some(RdfFormat::NQuads),
            Self::TriG => Some(RdfFormat::TriG),
            Self::Tsv | Self::Csv | Self::Sssom | Self::Alignment => None,
        }
    }

    /// The format that a file's extension stands for.
    ///
    /// # Errors
    /// If it stands for none.
    pub fn of(path: &Path) -> Result<Self> {
        use LinkFormat::*;
        let name = path.to_string_lossy().to_lowercase();
        let known = [
            (".sssom.tsv", Sssom),
            (".ttl", Turtle),
            (".nt", NTriples),
            (".nq", NQuads),
            (".trig", TriG),
            (".tsv", Tsv),
            (".csv", Csv),
            (".rdf", Alignment),
            (".xml", Alignment),
        ];
        let format = known.into_iter().find_map(|(extension, format)| name.ends_with(extension).then_some(format));
        format.ok_or_else(|| {
            Error::Usage(format!(
                "{}: links are written as .ttl, .nt, .nq, .trig, .tsv, .csv, .sssom.tsv or .rdf",
                path.display()
            ))
        })
    }
}

/// How links are stated in RDF.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Publication {
    /// The IRI of the named graph, for N-Quads, TriG and a store.
    pub graph: Option<String>,
    /// The run's date, as in 2027-01-31. With one, each link is described by its confidence, its justification and that date.
    pub date: Option<String>,
}

type Labeller<'a> = dyn Fn(&Link) -> [String; 2] + 'a;

/// Writes links in one format.
///
/// ```
/// use sameas::{Link, LinkFormat, LinkWriter};
/// let mut text = Vec::new();
/// LinkWriter::new(LinkFormat::Tsv).write(&vec![Link::given("urn:a", "urn:b")].into(), &mut text)?;
/// assert_eq!(text, b"source\ttarget\tconfidence\nurn:a\turn:b\t1.0000\n");
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct LinkWriter<'a> {
    /// The format.
    pub format: LinkFormat,
    /// The IRI of the predicate, for all but TSV and CSV. The default is `owl:sameAs`.
    pub predicate: &'a str,
    /// What to call a link's source and target, for CSV and SSSOM.
    pub labels: Option<&'a Labeller<'a>>,
}

impl LinkWriter<'_> {
    /// A writer of `owl:sameAs` links without labels.
    pub fn new(format: LinkFormat) -> Self {
        Self { format, predicate: iri::SAME_AS, labels: None }
    }

    /// Writes the links in their order. Only SSSOM holds the bans too. TSV and CSV hold no broader or narrower pairs.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, set: &LinkSet, out: &mut dyn Write) -> io::Result<()> {
        self.write_with(set, &MappingSet::default(), out)
    }

    /// Like [`LinkWriter::write`], with what an SSSOM file says of itself.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_with(&self, set: &LinkSet, about: &MappingSet, out: &mut dyn Write) -> io::Result<()> {
        match self.format {
            LinkFormat::Alignment => alignment::write(set, self.predicate, out),
            LinkFormat::Sssom => sssom::write(set, self.predicate, &|link| self.labels(link), about, out),
            LinkFormat::Tsv => Self::write_ranking(&set.links, "confidence", Some(4), out),
            LinkFormat::Csv => {
                let mut table = spreadsheet(b',', out)?;
                table.write_record(["source", "target", "confidence", "source_label", "target_label"])?;
                for link in &set.links {
                    let ((source, target), [source_label, target_label]) = (link.key(), self.labels(link));
                    table.write_record([
                        source,
                        target,
                        format!("{:.4}", link.confidence),
                        source_label,
                        target_label,
                    ])?;
                }
                table.flush()
            }
            LinkFormat::NQuads | LinkFormat::TriG => self.write_as(set, &Publication::default(), out),
            LinkFormat::Turtle | LinkFormat::NTriples => {
                let has_prefix = self.format == LinkFormat::Turtle && self.predicate == iri::SAME_AS;
                if has_prefix {
                    writeln!(out, "@prefix owl: <{}> .\n", iri::OWL)?;
                }
                set.statements(self.predicate).try_for_each(|(link, predicate)| {
                    let (source, target) = link.key();
                    match predicate.strip_prefix(iri::OWL).filter(|_| has_prefix) {
                        Some(name) => writeln!(out, "<{source}> owl:{name} <{target}> ."),
                        None => writeln!(out, "<{source}> <{}> <{target}> .", iri::repair(predicate)),
                    }
                })
            }
        }
    }

    /// Like [`LinkWriter::write`], for the formats that are RDF.
    ///
    /// # Errors
    /// If `out` fails, or the format is another.
    pub fn write_as(&self, set: &LinkSet, publication: &Publication, out: &mut dyn Write) -> io::Result<()> {
        let syntax = self.format.syntax().ok_or_else(|| io::Error::other("this format is no RDF"))?;
        let described = set.triples(self.predicate, publication.date.as_deref());
        let triples = Vec::from_iter(described.flat_map(|(link, description)| [link].into_iter().chain(description)));
        let graph = publication.graph.as_deref().filter(|_| syntax.supports_datasets());
        let graph = graph.map(|name| NamedNodeRef::new_unchecked(name).into());
        let terms = triples
            .iter()
            .map(|triple| [triple.subject.as_ref().into(), triple.predicate.as_ref().into(), triple.object.as_ref()]);
        write_quads(terms.map(|terms| (terms, graph)), syntax, out)
    }

    /// Writes TSV with bare IRIs, and the confidences in a third `column`, with all their digits or with `decimals`.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_ranking<L: std::borrow::Borrow<Link>>(
        links: impl IntoIterator<Item = L>,
        column: &str,
        decimals: Option<usize>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        writeln!(out, "source\ttarget\t{column}")?;
        for link in links {
            let link = link.borrow();
            // An IRI stays as its graph spells it, unless that would break the row or start a formula.
            let [source, target] = [&link.source, &link.target].map(|entity| {
                let is_safe = entity.starts_with(|first: char| first.is_ascii_alphabetic())
                    && !entity.ends_with(char::is_whitespace)
                    && !entity.contains(char::is_control);
                if is_safe { entity.into() } else { iri::repair(entity) }
            });
            match decimals {
                Some(decimals) => writeln!(out, "{source}\t{target}\t{:.decimals$}", link.confidence)?,
                None => writeln!(out, "{source}\t{target}\t{:?}", link.confidence)?,
            }
        }
        Ok(())
    }

    /// Writes a row for each member of a cluster. `graphs` are what to call their graphs.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_members(
        members: impl Iterator<Item = Member>,
        graphs: &[String],
        separator: u8,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mut table = spreadsheet(separator, out)?;
        table.write_record(["entity", "cluster", "graph", "label", "confidence"])?;
        for Member { cluster, graph, iri, label, confidence } in members {
            let [graph, label] = [&graphs[graph], &label].map(|text| spreadsheet_text(text));
            table.write_record([
                iri::repair(&iri).into_owned(),
                cluster.to_string(),
                graph,
                label,
                format!("{confidence:.4}"),
            ])?;
        }
        table.flush()
    }

    pub(super) fn labels(&self, link: &Link) -> [String; 2] {
        self.labels.map(|labels| labels(link)).unwrap_or_default().map(|label| spreadsheet_text(&label))
    }
}

/// A writer of CSV or TSV. Without a byte-order mark, Excel would read CSV in a legacy encoding.
pub(crate) fn spreadsheet(separator: u8, out: &mut dyn Write) -> io::Result<csv::Writer<&mut dyn Write>> {
    out.write_all(if separator == b',' { "\u{feff}" } else { "" }.as_bytes())?;
    Ok(csv::WriterBuilder::new().delimiter(separator).from_writer(out))
}

/// One line that no spreadsheet takes for a formula.
pub(crate) fn spreadsheet_text(text: &str) -> String {
    let line = text.replace(char::is_control, " ").trim().to_owned();
    if line.starts_with(['=', '+', '-', '@']) { format!("'{line}") } else { line }
}
