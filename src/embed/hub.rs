//! Downloads a model into the standard Hugging Face cache.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::{Error, Progress, Result, Staged, hex, http};

pub(super) const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
pub(super) const POOLING_FILE: &str = "1_Pooling/config.json";
pub(super) const DEFAULT_MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
const DEFAULT_REVISION: &str = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42";
/// In the order of [`FILES`].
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

fn cache_root() -> Option<PathBuf> {
    let caches = || variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".cache")));
    let home = || variable("HF_HOME").map(PathBuf::from).or_else(|| Some(caches()?.join("huggingface")));
    variable("HF_HUB_CACHE").map(PathBuf::from).or_else(|| Some(home()?.join("hub")))
}

/// The folder that holds the model's files.
pub(super) fn fetch(name: &str, progress: &dyn Progress) -> Result<PathBuf> {
    let fail = |cause: &dyn std::fmt::Display| Error::Model(format!("the model {name} cannot be had: {cause}"));
    let root = cache_root().ok_or_else(|| fail(&"there is no cache folder. Set HF_HOME"))?;
    let repository = root.join(format!("models--{}", name.replace('/', "--")));
    let is_default = name == DEFAULT_MODEL;
    let cached_revision = || {
        fs::read_to_string(repository.join("refs/main"))
            .map_or_else(|_| "main".into(), |revision| revision.trim().to_owned())
    };
    let revision = if is_default { DEFAULT_REVISION.into() } else { cached_revision() };
    let folder = repository.join("snapshots").join(&revision);
    let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
    let address = |file: &str| format!("{}/{name}/resolve/{revision}/{file}", endpoint.trim_end_matches('/'));
    for (file, checksum) in FILES.into_iter().zip(DEFAULT_SHA_256).filter(|(file, _)| !folder.join(file).is_file()) {
        if variable("HF_HUB_OFFLINE")
            .is_some_and(|value| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str()))
        {
            return Err(fail(&"it is not in the cache, and HF_HUB_OFFLINE is set"));
        }
        if !is_default && file == FILES[0] {
            // Only a model from sentence-transformers has this file.
            match download(&address(POOLING_FILE), &folder.join(POOLING_FILE), None, progress) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(fail(&error)),
                _ => {}
            }
        }
        download(&address(file), &folder.join(file), is_default.then_some(checksum), progress)
            .map_err(|error| fail(&format!("{file}: {error}")))?;
    }
    Ok(folder)
}

fn download(address: &str, path: &Path, checksum: Option<&str>, progress: &dyn Progress) -> io::Result<()> {
    let mut request =
        http::agent(address, 5, Duration::from_hours(6)).get(address).header("Accept-Encoding", "identity");
    if let Some(token) = variable("HF_TOKEN") {
        request = request.header("Authorization", format!("Bearer {token}"));
    }
    let response = request.call().map_err(io::Error::other)?;
    if !response.status().is_success() {
        let kind = if [403, 404].contains(&response.status().as_u16()) {
            io::ErrorKind::NotFound
        } else {
            io::ErrorKind::Other
        };
        return Err(io::Error::new(kind, format!("status {}", response.status())));
    }
    progress.begin("download the model", response.body().content_length());
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut body = response.into_body().into_reader();
    let copy = |out: &mut dyn Write| {
        let (mut digest, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
        while let length @ 1.. = body.read(&mut buffer)? {
            digest.update(&buffer[..length]);
            out.write_all(&buffer[..length])?;
            progress.advance(length as u64);
        }
        let is_genuine = checksum.is_none_or(|checksum| checksum == hex(&digest.finalize()));
        if is_genuine { Ok(()) } else { Err(io::Error::other("the download does not have the expected SHA-256")) }
    };
    Staged::new(path, copy).and_then(Staged::commit).map_err(io::Error::other)
}
