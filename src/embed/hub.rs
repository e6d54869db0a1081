//! Downloads a model into the standard Hugging Face cache, with the settings that `huggingface_hub` reads.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::recipe::{self, CONFIG, MODULES, Recipe, SETTINGS, TOKENIZER, USUAL_POOLING, WEIGHTS};
use crate::http::{self, Patience};
use crate::{Error, Progress, Remedy, Result, hex};

pub(super) const FILES: [&str; 3] = [CONFIG, TOKENIZER, WEIGHTS];
pub(super) const DEFAULT_MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
const DEFAULT_REVISION: &str = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42";
/// In the order of [`FILES`]. The model averages its tokens, as a bare network does, so it needs no other file.
const DEFAULT_SHA_256: [&str; 3] = [
    "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
    "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
    "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
];

pub(super) fn is_name(text: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    text.split_once('/').is_some_and(|(owner, name)| is_part(owner) && is_part(name))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// With `~` and `$NAME` spelt out.
fn path_variable(name: &str) -> Option<PathBuf> {
    variable(name)
        .map(|path| shellexpand::full(&path).unwrap_or_else(|_| shellexpand::tilde(&path)).into_owned().into())
}

fn home() -> Option<PathBuf> {
    let caches = || path_variable("XDG_CACHE_HOME").or_else(|| Some(dirs::home_dir()?.join(".cache")));
    path_variable("HF_HOME").or_else(|| Some(caches()?.join("huggingface")))
}

fn token() -> Option<String> {
    let saved = || fs::read_to_string(path_variable("HF_TOKEN_PATH").or_else(|| Some(home()?.join("token")))?).ok();
    let token = variable("HF_TOKEN").or_else(|| variable("HUGGING_FACE_HUB_TOKEN")).or_else(saved)?;
    Some(token.trim().to_owned()).filter(|token| !token.is_empty() && !is_set("HF_HUB_DISABLE_IMPLICIT_TOKEN"))
}

fn is_set(name: &str) -> bool {
    variable(name).is_some_and(|value| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str()))
}

/// One revision of a model in the cache.
struct Snapshot<'a> {
    name: &'a str,
    folder: PathBuf,
    /// Holds an empty file for each that the model is known to lack.
    absent: PathBuf,
    address: String,
    progress: &'a dyn Progress,
}

/// The folder that holds the model's files. A model that cannot run here is refused before its weights are fetched.
pub(super) fn fetch(name: &str, progress: &dyn Progress) -> Result<PathBuf> {
    let snapshot = Snapshot::new(name, progress)?;
    let folder = &snapshot.folder;
    if name == DEFAULT_MODEL {
        FILES
            .into_iter()
            .zip(DEFAULT_SHA_256)
            .try_for_each(|(file, checksum)| snapshot.require(file, Some(checksum)))?;
        return Ok(snapshot.folder);
    }
    snapshot.require(CONFIG, None)?;
    if is_set("HF_HUB_OFFLINE") && folder.join(USUAL_POOLING).is_file() {
        // Without the list, a dense layer would go unnoticed.
        snapshot.require(MODULES, None)?;
    }
    [MODULES].iter().chain(&SETTINGS).try_for_each(|file| snapshot.get(file, None).map(drop))?;
    if !folder.join(MODULES).is_file() {
        snapshot.get(USUAL_POOLING, None)?;
    }
    for module in recipe::modules(folder)?.iter().filter(|module| ["Pooling", "Dense"].contains(&module.kind())) {
        snapshot.require(&format!("{}/{CONFIG}", module.path), None)?;
    }
    let weights = Recipe::read(folder)?.weights(folder);
    snapshot.require(TOKENIZER, None)?;
    for path in weights.iter().filter_map(|path| path.strip_prefix(folder).ok()) {
        snapshot.require(&path.to_string_lossy().replace('\\', "/"), None)?;
    }
    Ok(snapshot.folder)
}

impl<'a> Snapshot<'a> {
    fn new(name: &'a str, progress: &'a dyn Progress) -> Result<Self> {
        let root = path_variable("HF_HUB_CACHE").or_else(|| path_variable("HUGGINGFACE_HUB_CACHE"));
        let root = root.or_else(|| Some(home()?.join("hub")));
        let root = root.ok_or_else(|| Error::Model("there is no cache folder for the model. Set HF_HOME".into()))?;
        let repository = root.join(format!("models--{}", name.replace('/', "--")));
        let cached = fs::read_to_string(repository.join("refs/main")).unwrap_or_else(|_| "main".into());
        let revision = if name == DEFAULT_MODEL { DEFAULT_REVISION } else { cached.trim() };
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        Ok(Self {
            name,
            folder: repository.join("snapshots").join(revision),
            absent: repository.join(".no_exist").join(revision),
            address: format!("{}/{name}/resolve/{revision}", endpoint.trim_end_matches('/')),
            progress,
        })
    }

    fn failed(&self, file: &str, cause: impl std::fmt::Display) -> Error {
        Error::Model(format!("the model {} cannot be had: {file}: {cause}", self.name))
    }

    fn require(&self, file: &str, checksum: Option<&str>) -> Result<()> {
        match self.get(file, checksum)? {
            true => Ok(()),
            false if is_set("HF_HUB_OFFLINE") => {
                Err(self.failed(file, "it is not in the cache, and HF_HUB_OFFLINE is set"))
            }
            false if file == CONFIG => Err(self.failed(file, "status 404. Check the model's name")),
            false => Err(self
                .failed(file, "status 404. The model is not published in this form")
                .avoided_by(Remedy::ServeModel)),
        }
    }

    /// Whether the file is in the cache now.
    fn get(&self, file: &str, checksum: Option<&str>) -> Result<bool> {
        let (path, marker) = (self.folder.join(file), self.absent.join(file));
        let is_optional = [MODULES, USUAL_POOLING].contains(&file) || SETTINGS.contains(&file);
        if path.is_file() || is_set("HF_HUB_OFFLINE") || (is_optional && marker.is_file()) {
            return Ok(path.is_file());
        }
        let is_found = self.download(file, &path, checksum).map_err(|error| self.failed(file, error))?;
        if !is_found && is_optional {
            // Without the marker, the next run only asks again.
            let _ = marker.parent().map(fs::create_dir_all).transpose().and_then(|_| File::create(&marker));
        }
        Ok(is_found)
    }

    /// Goes on from where an earlier try, or an earlier run, broke off.
    fn download(&self, file: &str, path: &Path, checksum: Option<&str>) -> io::Result<bool> {
        path.parent().map(fs::create_dir_all).transpose()?;
        let part_path = path.with_added_extension("incomplete");
        let mut part = File::options().read(true).append(true).create(true).open(&part_path)?;
        // Another process may be fetching the same file.
        part.lock()?;
        let mut patience = Patience::default();
        while !path.is_file() {
            let before = part.metadata()?.len();
            match self.append_rest(file, &mut part, &mut patience) {
                Ok(()) if checksum.is_none() || checksum == Some(&sha_256(&mut part)?) => {
                    return fs::rename(&part_path, path).map(|()| true);
                }
                Ok(()) => {
                    return fs::remove_file(&part_path)
                        .and(Err(io::Error::other("the download does not have the expected SHA-256")));
                }
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    return fs::remove_file(&part_path).map(|()| false);
                }
                Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
                Err(error) => {
                    patience = if part.metadata()?.len() > before { Patience::default() } else { patience };
                    patience.wait(None).map_err(|_| error)?;
                }
            }
        }
        Ok(true)
    }

    /// Fails as `Interrupted` where another try can go on.
    fn append_rest(&self, file: &str, part: &mut File, patience: &mut Patience) -> io::Result<()> {
        let start = part.metadata()?.len();
        let mut headers = vec![("Accept-Encoding", "identity".to_owned())];
        headers.extend(token().map(|token| ("Authorization", format!("Bearer {token}"))));
        headers.extend((start > 0).then(|| ("Range", format!("bytes={start}-"))));
        let response = http::get(&format!("{}/{file}", self.address), &headers, patience)?;
        match response.status().as_u16() {
            206 => {}
            200 => part.set_len(0)?,
            404 => return Err(ErrorKind::NotFound.into()),
            416 => return part.set_len(0).and(Err(io::Error::new(ErrorKind::Interrupted, "status 416"))),
            401 | 403 => {
                return Err(io::Error::other(format!("status {}. Check its name, and HF_TOKEN", response.status())));
            }
            _ => return Err(io::Error::other(format!("status {}", response.status()))),
        }
        self.progress.begin("download the model", response.body().content_length());
        let (mut body, mut buffer) = (response.into_body().into_reader(), vec![0; 1 << 16]);
        let broke_off = |error| io::Error::new(ErrorKind::Interrupted, format!("the download broke off ({error})"));
        while let length @ 1.. = body.read(&mut buffer).map_err(broke_off)? {
            part.write_all(&buffer[..length])?;
            self.progress.advance(length as u64);
        }
        part.sync_all()
    }
}

fn sha_256(file: &mut File) -> io::Result<String> {
    file.rewind()?;
    let (mut digest, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    while let length @ 1.. = file.read(&mut buffer)? {
        digest.update(&buffer[..length]);
    }
    Ok(hex(&digest.finalize()))
}
