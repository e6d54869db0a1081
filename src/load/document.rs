//! Finds files, and opens them as UTF-8 text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use oxigraph::io::{JsonLdProfileSet, RdfFormat};
use url::Url;

use super::{Input, Skipped};
use crate::error::NOT_UTF_8;
use crate::{Error, Remedy, Result};

const STANDARD_INPUT: &str = "-";
const BUFFER_BYTES: usize = 1 << 16;
const COMPRESSIONS: [&str; 3] = ["gz", "bz2", "zst"];

/// The syntax of a file that holds a graph.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Turtle, N-Triples, N-Quads, TriG, RDF/XML or JSON-LD.
    Rdf(RdfFormat),
    /// CSV or TSV, with a header and an id column.
    Table,
}

impl Syntax {
    /// The syntax that files with this extension have, in any letter case.
    pub fn from_extension(extension: &str) -> Option<Self> {
        Some(Self::Rdf(match extension.to_lowercase().as_str() {
            "csv" | "tsv" | "tab" => return Some(Self::Table),
            "ttl" | "turtle" | "n3" => RdfFormat::Turtle,
            "nt" | "ntriples" => RdfFormat::NTriples,
            "nq" | "nquads" => RdfFormat::NQuads,
            "trig" => RdfFormat::TriG,
            "rdf" | "owl" | "xml" | "rdfs" | "rdfxml" => RdfFormat::RdfXml,
            "jsonld" | "json" => RdfFormat::JsonLd { profile: JsonLdProfileSet::empty() },
            _ => return None,
        }))
    }
}

pub(crate) struct Document {
    /// As the user named it.
    pub name: String,
    pub syntax: Syntax,
    pub base: String,
    pub encoding: Option<&'static Encoding>,
    path: PathBuf,
    /// A pipe can be read only once, and finding an error takes a second reading.
    piped: OnceLock<Vec<u8>>,
}

/// A small text file, such as a job or a query, without its byte-order mark.
///
/// # Errors
/// If it cannot be read, or is neither UTF-8 nor marked as UTF-16.
pub fn read_text(location: &str) -> Result<String> {
    Document::new(location, &Input { syntax: Some(Syntax::Table), ..Input::default() })?.text_as(None)
}

pub(super) fn url_of(location: &str) -> String {
    file_url(&Input::path_of(if location == STANDARD_INPUT { "/dev/stdin" } else { location }))
}

fn file_url(path: &Path) -> String {
    let url = path.canonicalize().ok().filter(|path| path.exists()).and_then(|path| Url::from_file_path(path).ok());
    crate::store::iri::repair(url.as_ref().map_or("file:///dev/stdin", Url::as_str)).into_owned()
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn syntax_of(path: &Path) -> Option<Syntax> {
    let is_compressed = COMPRESSIONS.contains(&extension(path).as_str());
    Syntax::from_extension(&extension(if is_compressed { Path::new(path.file_stem()?) } else { path }))
}

/// The documents at `location`. The files of a folder that have no known extension go to `skipped`.
pub(super) fn list(location: &str, input: &Input, skipped: &mut Vec<Skipped>) -> Result<Vec<Document>> {
    let path = Input::path_of(location);
    if !path.is_dir() {
        return Ok(vec![Document::new(location, input)?]);
    }
    let mut documents = Vec::new();
    let entries = walkdir::WalkDir::new(&path).follow_links(true).sort_by_file_name().into_iter();
    for entry in
        entries.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let entry = entry.map_err(|error| Error::io(location)(error.into()))?;
        let name = entry.path().display().to_string();
        if entry.file_type().is_dir() {
            continue;
        }
        match syntax_of(entry.path()).or(input.syntax) {
            Some(syntax) => documents.push(Document::at(name, entry.into_path(), syntax, input)?),
            None => {
                skipped.push(Skipped { file: name, line: 0, reason: "not the extension of a graph or table".into() })
            }
        }
    }
    if documents.is_empty() {
        return Err(Error::Input(format!("{location}: this folder has no RDF file or table")));
    }
    Ok(documents)
}

impl Document {
    pub fn new(location: &str, input: &Input) -> Result<Self> {
        let path = Input::path_of(location);
        if location == STANDARD_INPUT {
            return Self::at(
                "standard input".into(),
                path,
                input.syntax.unwrap_or(Syntax::Rdf(RdfFormat::Turtle)),
                input,
            );
        }
        path.metadata().map_err(Error::io(location))?;
        let syntax = input.syntax.or_else(|| syntax_of(&path)).ok_or_else(|| {
            Error::Usage(format!(
                "{location}: unknown extension. Known are .ttl .nt .nq .trig .rdf .owl .xml .jsonld .csv .tsv, \
                 also with .gz .bz2 or .zst"
            ))
            .avoided_by(Remedy::NameSyntax)
        })?;
        Self::at(location.into(), path, syntax, input)
    }

    fn at(name: String, path: PathBuf, syntax: Syntax, input: &Input) -> Result<Self> {
        let base = input.base.clone().unwrap_or_else(|| file_url(&path));
        Ok(Self { name, syntax, base, encoding: input.decoding()?, path, piped: OnceLock::new() })
    }

    fn bytes(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        let is_standard_input = self.path == Path::new(STANDARD_INPUT);
        if (is_standard_input || !self.path.is_file()) && self.piped.get().is_none() {
            let mut bytes = Vec::new();
            if is_standard_input {
                io::stdin().read_to_end(&mut bytes)
            } else {
                File::open(&self.path)?.read_to_end(&mut bytes)
            }?;
            self.piped.get_or_init(|| bytes);
        }
        let raw: Box<dyn Read + Send> = match self.piped.get() {
            Some(bytes) => Box::new(&bytes[..]),
            None => Box::new(File::open(&self.path)?),
        };
        Ok(match extension(&self.path).as_str() {
            "gz" => Box::new(flate2::read::MultiGzDecoder::new(raw)),
            "bz2" => Box::new(bzip2::read::MultiBzDecoder::new(raw)),
            "zst" => Box::new(zstd::Decoder::new(raw)?),
            _ => raw,
        })
    }

    /// Unpacked and decoded. UTF-8 passes through unchecked, so that the parser can say where it is broken.
    pub fn open_as(&self, encoding: Option<&'static Encoding>) -> Result<impl BufRead + Send + '_> {
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(encoding.filter(|&encoding| encoding != UTF_8))
            .bom_override(true)
            .strip_bom(true)
            .utf8_passthru(true)
            .build(self.bytes().map_err(|error| self.failed(error))?);
        Ok(BufReader::with_capacity(BUFFER_BYTES, decoded))
    }

    pub fn open(&self) -> Result<impl BufRead + Send + '_> {
        self.open_as(self.encoding)
    }

    /// The start of the document, to tell what it is.
    pub fn head(&self) -> Result<String> {
        let mut bytes = Vec::new();
        self.open()?.take(1024).read_to_end(&mut bytes).map_err(|error| self.failed(error))?;
        Ok(String::from_utf8_lossy(&bytes).trim_start().to_owned())
    }

    /// The whole document.
    pub fn text_as(&self, encoding: Option<&'static Encoding>) -> Result<String> {
        let mut bytes = Vec::new();
        self.open_as(encoding)?.read_to_end(&mut bytes).map_err(|error| self.failed(error))?;
        // Spreadsheets on a Mac may end lines with a bare carriage return.
        if !bytes.contains(&b'\n') {
            bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        String::from_utf8(bytes)
            .map_err(|error| self.error_at(error.as_bytes(), error.utf8_error().valid_up_to(), NOT_UTF_8))
    }

    pub fn failed(&self, error: io::Error) -> Error {
        if error.raw_os_error().is_none() && COMPRESSIONS.contains(&extension(&self.path).as_str()) {
            return Error::Input(format!("{}: the archive is cut off or damaged ({error})", self.name));
        }
        Error::io(&self.name)(error)
    }

    /// A syntax error at byte `offset` of this document's `text`.
    pub fn error_at(&self, text: &[u8], offset: usize, message: impl std::fmt::Display) -> Error {
        let before = &text[..offset.min(text.len())];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        let column = String::from_utf8_lossy(&before[line_start..]).chars().count();
        Error::syntax(&self.name, (memchr::memchr_iter(b'\n', before).count() as u64 + 1, column as u64 + 1), message)
    }
}
