//! Finds files, and opens them as UTF-8 text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use oxigraph::io::RdfFormat;
use url::Url;

use super::syntax::Syntax;
use super::{Content, Input, Skipped};
use crate::error::NOT_UTF_8;
use crate::lookup::Source;
use crate::store::{iri, minted};
use crate::{Error, Remedy, Result, Secret, http};

const STANDARD_INPUT: &str = "-";
const BUFFER_BYTES: usize = 1 << 16;
const COMPRESSIONS: [&str; 3] = ["gz", "bz2", "zst"];

pub(crate) struct Document {
    /// As the user named it.
    pub name: String,
    pub syntax: Syntax,
    pub base: String,
    pub encoding: Option<&'static Encoding>,
    origin: Origin,
    /// The bytes of a pipe or a download. They come only once, and finding an error takes a second reading.
    kept: OnceLock<Vec<u8>>,
}

enum Origin {
    File(PathBuf),
    StandardInput,
    Web(Url, Option<Secret>),
    Memory(Content),
}

/// A small text file, such as a job or a query, without its byte-order mark.
///
/// # Errors
/// If it cannot be read, or is neither UTF-8 nor marked as UTF-16.
pub fn read_text(location: &str) -> Result<String> {
    Input::new(location).text()
}

impl Input {
    /// The first location, or nothing.
    pub(crate) fn location(&self) -> &str {
        self.locations.first().map_or("", String::as_str)
    }

    /// The first location as this syntax, with no setting for how graphs are read.
    pub(crate) fn document_as(&self, syntax: Syntax) -> Result<Document> {
        Document::new(
            self.location(),
            &Self { syntax: Some(syntax), contents: self.contents.clone(), ..Self::default() },
        )
    }

    pub(crate) fn text(&self) -> Result<String> {
        self.document_as(Syntax::Table)?.text_as(None)
    }
}

/// Whether an address is that of a file to download, and no endpoint.
pub(super) fn is_dump(address: &str, input: &Input) -> bool {
    let path = Url::parse(address).map(|url| PathBuf::from(url.path())).unwrap_or_default();
    let is_endpoint = path.file_stem().is_some_and(|name| name == "sparql" || name == "query");
    !is_endpoint && (syntax_of(&path).is_some() || input.syntax.is_some())
}

/// The base for a file at this path within its graph.
fn unkeyed_base(path: &Path) -> String {
    let parts: Vec<String> = path.iter().map(|part| iri::escape(&part.to_string_lossy()).to_string()).collect();
    format!("{}{}", minted::UNKEYED_BASE, parts.join("/"))
}

pub(super) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(crate) fn syntax_of(path: &Path) -> Option<Syntax> {
    let is_compressed = COMPRESSIONS.contains(&extension(path).as_str());
    Syntax::from_extension(&extension(if is_compressed { Path::new(path.file_stem()?) } else { path }))
}

/// The documents at `location`. The files of a folder that have no known extension go to `skipped`.
pub(super) fn list(location: &str, input: &Input, skipped: &mut Vec<Skipped>) -> Result<Vec<Document>> {
    let path = Input::path_of(location);
    if !path.is_dir() || input.contents.contains_key(location) {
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
        // An index lies beside the files that it was made from, and Excel's lock file beside an open workbook.
        let is_lock = entry.file_name().as_encoded_bytes().starts_with(b"~$");
        match syntax_of(entry.path()).or(input.syntax).filter(|&syntax| syntax != Syntax::Index && !is_lock) {
            Some(syntax) => {
                let base = unkeyed_base(entry.path().strip_prefix(&path).unwrap_or(entry.path()));
                documents.push(Document::at(name, Origin::File(entry.into_path()), syntax, base, input)?);
            }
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
        if let Some(content) = input.contents.get(location) {
            let base = input.base.clone().unwrap_or_else(|| unkeyed_base(Path::new(location)));
            return Ok(Self { base, ..Self::in_memory(location, content.clone()) });
        }
        let (name, path, origin) = if location == STANDARD_INPUT {
            ("standard input".into(), PathBuf::new(), Origin::StandardInput)
        } else if http::is_address(location) {
            let url = http::parse_address(location)?;
            (http::public_address(location), url.path().into(), Origin::Web(url, input.authorization.clone()))
        } else {
            let path = Input::path_of(location);
            path.metadata().map_err(Error::io(location))?;
            (location.into(), path.clone(), Origin::File(path))
        };
        let piped_default = matches!(origin, Origin::StandardInput).then_some(Syntax::Rdf(RdfFormat::Turtle));
        let syntax = input.syntax.or_else(|| syntax_of(&path)).or(piped_default).ok_or_else(|| {
            Error::Usage(format!(
                "{name}: unknown extension. Known are .ttl .nt .nq .trig .rdf .owl .xml .jsonld .jsonl .obo .csv .tsv .xlsx .ods \
                 .index, \
                 also with .gz .bz2 or .zst"
            ))
            .avoided_by(Remedy::NameSyntax)
        })?;
        let base = match origin {
            Origin::Web(..) => iri::repair(&name).into_owned(),
            _ => unkeyed_base(Path::new(path.file_name().unwrap_or_default())),
        };
        Self::at(name, origin, syntax, base, input)
    }

    fn at(name: String, origin: Origin, syntax: Syntax, base: String, input: &Input) -> Result<Self> {
        let base = input.base.clone().unwrap_or(base);
        Ok(Self { name, syntax, base, encoding: input.decoding()?, origin, kept: OnceLock::new() })
    }

    pub fn in_memory(name: &str, content: Content) -> Self {
        let (base, syntax) = (minted::UNKEYED_BASE.into(), content.syntax());
        Self { name: name.into(), syntax, base, encoding: None, origin: Origin::Memory(content), kept: OnceLock::new() }
    }

    pub fn content(&self) -> Option<&Content> {
        if let Origin::Memory(content) = &self.origin { Some(content) } else { None }
    }

    pub fn is_frame(&self) -> bool {
        matches!(self.content(), Some(Content::Frame(_)))
    }

    /// The `file:` URL of a file, and nothing for another document.
    pub fn url(&self) -> String {
        let Origin::File(path) = &self.origin else { return String::new() };
        let url = path.canonicalize().ok().and_then(|path| Url::from_file_path(path).ok());
        url.map(|url| iri::repair(url.as_str()).into_owned()).unwrap_or_default()
    }

    fn raw_bytes(&self) -> io::Result<Box<dyn BufRead + Send + '_>> {
        if let Some(bytes) = self.kept.get() {
            return Ok(Box::new(&bytes[..]));
        }
        let mut bytes = Vec::new();
        match &self.origin {
            Origin::File(path) if path.is_file() => return Ok(Box::new(BufReader::new(File::open(path)?))),
            Origin::File(path) => _ = File::open(path)?.read_to_end(&mut bytes)?,
            Origin::Memory(content) => return Ok(Box::new(content.bytes())),
            Origin::StandardInput => _ = io::stdin().read_to_end(&mut bytes)?,
            Origin::Web(url, authorization) => bytes = http::download(url, authorization.as_ref())?,
        }
        Ok(Box::new(&self.kept.get_or_init(|| bytes)[..]))
    }

    /// For a format that is not read from start to end.
    pub fn seekable(&self) -> Result<Box<dyn Source>> {
        match &self.origin {
            Origin::File(path) if path.is_file() && !COMPRESSIONS.contains(&extension(path).as_str()) => {
                Ok(Box::new(File::open(path).map_err(Error::io(&self.name))?))
            }
            _ => Ok(Box::new(io::Cursor::new(self.unpacked()?))),
        }
    }

    /// The whole document, not decoded.
    pub fn unpacked(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.bytes().map_err(Error::io(&self.name))?.read_to_end(&mut bytes).map_err(|error| self.failed(error))?;
        Ok(bytes)
    }

    /// An archive is known by its first bytes, as a pipe has no extension.
    fn bytes(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        let mut raw = self.raw_bytes()?;
        Ok(match raw.fill_buf()? {
            [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(raw)),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Box::new(bzip2::bufread::MultiBzDecoder::new(raw)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Box::new(zstd::Decoder::with_buffer(raw)?)
            }
            _ => Box::new(raw),
        })
    }

    /// Unpacked and decoded. UTF-8 passes through unchecked, so that the parser can say where it is broken.
    pub fn open_as(&self, encoding: Option<&'static Encoding>) -> Result<impl BufRead + Send + '_> {
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(encoding.filter(|&encoding| encoding != UTF_8))
            .bom_override(true)
            .strip_bom(true)
            .utf8_passthru(true)
            .build(self.bytes().map_err(Error::io(&self.name))?);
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
        if error.raw_os_error().is_none() {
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
