//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::{Error, Result};

/// As many as Linux follows.
const MAX_SYMBOLIC_LINKS: usize = 40;

/// New content for a file. Until [`Staged::commit`], a kill or a full disk leaves the earlier content whole.
///
/// A device, a pipe, an open descriptor and `-` for standard output are written at once, and never replaced.
pub struct Staged {
    name: PathBuf,
    replacement: Option<AtomicWriteFile>,
}

impl Staged {
    /// Whether `path` stands for standard output.
    pub fn is_standard_output(path: &Path) -> bool {
        ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|name| path == Path::new(name))
    }

    /// Checks that `path` can be written, and changes nothing.
    ///
    /// # Errors
    /// If it is a folder, or it or its folder is missing or read-only.
    pub fn check(path: &Path) -> Result<()> {
        let fail = |cause: String| Error::Usage(format!("{}: cannot be written: {cause}", path.display()));
        if path.is_dir() && !Self::is_standard_output(path) {
            return Err(fail("this is a folder, not a file".into()));
        }
        let Some(file) = file_behind(path).map_err(|error| fail(error.to_string()))? else { return Ok(()) };
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")).display();
        // Replacing needs no right to write the file itself, but other tools do.
        if file.exists() && File::options().append(true).open(&file).is_err() {
            return Err(fail("the file is read-only".into()));
        }
        AtomicWriteFile::open(&file).map(drop).map_err(|error| match error.kind() {
            ErrorKind::NotFound => fail(format!("the folder {folder} does not exist")),
            _ => fail(format!("the folder {folder} takes no new file ({error})")),
        })
    }

    /// Writes the content beside `path`.
    ///
    /// # Errors
    /// If `write` or the disk fails.
    pub fn new(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self> {
        let write_to = |sink: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(1 << 16, sink);
            write(&mut out).and_then(|()| out.flush())
        };
        let stage = || {
            if let Some(file) = file_behind(path)? {
                let mut replacement = AtomicWriteFile::open(file)?;
                write_to(&mut replacement)?;
                replacement.sync_all()?;
                return Ok(Some(replacement));
            }
            let outcome = if Self::is_standard_output(path) {
                write_to(&mut io::stdout().lock())
            } else {
                write_to(&mut File::options().append(true).open(path)?)
            };
            // A reader such as `head` has what it wanted, and the other outputs must still be written.
            outcome
                .or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
                .map(|()| None)
        };
        Ok(Self { name: path.to_owned(), replacement: stage().map_err(Error::io(path.display()))? })
    }

    /// Puts the content in place, with the earlier file's owner and permissions.
    ///
    /// # Errors
    /// If the file cannot be replaced.
    pub fn commit(self) -> Result<()> {
        self.replacement.map_or(Ok(()), AtomicWriteFile::commit).map_err(Error::io(self.name.display()))
    }
}

/// The file that `path` leads to, which need not exist. `None` for what must not be replaced.
fn file_behind(path: &Path) -> io::Result<Option<PathBuf>> {
    if Staged::is_standard_output(path) || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return Ok(None);
    }
    let mut path = path.to_owned();
    for _ in 0..MAX_SYMBOLIC_LINKS {
        if ["/dev/fd", "/proc"].iter().any(|descriptors| path.starts_with(descriptors)) {
            return Ok(None);
        }
        let Ok(next) = fs::read_link(&path) else { return Ok(Some(path)) };
        path = path.with_file_name(next);
    }
    Err(io::Error::other("its symbolic links run in a circle"))
}
