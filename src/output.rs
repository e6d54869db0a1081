//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// New content for a file. Until [`Staged::commit`], a kill or a full disk leaves the earlier content whole.
pub struct Staged {
    name: PathBuf,
    /// The file that a symbolic link leads to, and its replacement. `None` for a device or a pipe.
    pending: Option<(PathBuf, NamedTempFile)>,
}

impl Staged {
    /// Checks that `path` can be written, and changes nothing.
    ///
    /// # Errors
    /// If it is a folder, or its folder is missing or read-only.
    pub fn check(path: &Path) -> Result<()> {
        if path.is_dir() {
            return Err(Error::Usage(format!("{}: this is a folder, not a file", path.display())));
        }
        let unwritable =
            |error: io::Error| Error::Usage(format!("{}: cannot be written: {}", path.display(), error.kind()));
        beside(path).map(drop).map_err(unwritable)
    }

    /// Writes the content beside `path`.
    ///
    /// # Errors
    /// If `write` or the disk fails.
    pub fn new(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self> {
        let stage = || {
            let pending = beside(path)?;
            let file = pending
                .as_ref()
                .map_or_else(|| File::create(path), |(_, temporary)| temporary.as_file().try_clone())?;
            let mut out = BufWriter::with_capacity(1 << 16, &file);
            write(&mut out)?;
            out.flush()?;
            if pending.is_some() {
                file.sync_all()?;
            }
            Ok(pending)
        };
        Ok(Self { name: path.to_owned(), pending: stage().map_err(Error::io(path.display()))? })
    }

    /// Puts the content in place.
    ///
    /// # Errors
    /// If the file cannot be replaced.
    pub fn commit(self) -> Result<()> {
        let Some((path, temporary)) = self.pending else { return Ok(()) };
        temporary.persist(path).map(drop).map_err(|error| Error::io(self.name.display())(error.error))
    }
}

fn beside(path: &Path) -> io::Result<Option<(PathBuf, NamedTempFile)>> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return Ok(None);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    // Created like any file, where a temporary one would be private to its owner.
    let create = |name: &Path| File::options().write(true).create_new(true).open(name);
    let temporary = tempfile::Builder::new().prefix(".sameas-").make_in(path.parent().unwrap_or(&path), create)?;
    if let Some(metadata) = existing {
        temporary.as_file().set_permissions(metadata.permissions())?;
    }
    Ok(Some((path, temporary)))
}
