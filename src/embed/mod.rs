//! How does a text become a vector? By a BERT model run here, or by a server, and through a cache either way.

#[cfg(feature = "encoder")]
mod bert;
pub(crate) mod cache;
#[cfg(feature = "encoder")]
mod head;
mod hub;
#[cfg(feature = "encoder")]
mod linear;
#[cfg_attr(not(feature = "encoder"), allow(dead_code))]
mod recipe;
mod server;
#[cfg(feature = "encoder")]
mod steps;
#[cfg(feature = "encoder")]
mod tokenizer;
#[cfg(feature = "encoder")]
mod vocabulary;
#[cfg(feature = "encoder")]
mod weights;

use std::path::{Path, PathBuf};
#[cfg(feature = "encoder")]
use std::sync::Arc;
use std::sync::{Mutex, PoisonError};

#[cfg(feature = "encoder")]
pub use bert::SentenceEncoder;
use serde::{Deserialize, Serialize};

use self::cache::Cache;
#[cfg(feature = "encoder")]
pub use self::linear::Precision;
use self::server::EmbeddingServer;
#[cfg(feature = "encoder")]
use self::vocabulary::Vocabulary;
use crate::vectors::{Embedder, Vectors};
use crate::{Error, Progress, Remedy, Result, Secret, http};

/// Vectors are saved after this many texts, so that a killed run keeps most of its work.
const TEXTS_PER_SAVE: usize = 4096;

/// The model that compares meaning.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EmbeddingModel {
    /// Do without one.
    None,
    /// A BERT sentence encoder from Hugging Face, as `owner/name`. It is downloaded on first need.
    Hub(String),
    /// A folder with `config.json`, `tokenizer.json` and `model.safetensors`.
    Folder(PathBuf),
    /// An OpenAI-compatible embeddings server. The entities' names are sent to it.
    Server {
        /// Its URL.
        address: String,
        /// The model to ask for, where it has several.
        name: Option<String>,
        /// Its API key, which is never serialised.
        #[serde(skip)]
        key: Option<Secret>,
    },
}

impl Default for EmbeddingModel {
    /// `sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2`
    fn default() -> Self {
        Self::Hub(hub::DEFAULT_MODEL.into())
    }
}

impl EmbeddingModel {
    /// Reads `none`, a URL, a folder or a model's name.
    pub fn parse(text: &str) -> Self {
        match text {
            _ if text.eq_ignore_ascii_case("none") => Self::None,
            _ if http::is_address(text) => Self::Server { address: text.into(), name: None, key: None },
            _ if !Path::new(text).is_dir() && hub::is_name(text) => Self::Hub(text.into()),
            _ => Self::Folder(text.into()),
        }
    }

    /// The folder with the model's files, which are downloaded if need be.
    ///
    /// # Errors
    /// If the files cannot be had, or this is no local model.
    pub fn folder(&self, progress: &dyn Progress) -> Result<PathBuf> {
        match self {
            Self::Hub(name) => hub::fetch(name, progress),
            Self::Folder(folder) => Ok(folder.clone()),
            Self::None | Self::Server { .. } => Err(Error::Usage("this model has no files".into())),
        }
    }

    pub(crate) fn is_default(&self) -> bool {
        matches!(self, Self::Hub(name) if name == hub::DEFAULT_MODEL)
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Self::Server { address, .. } => http::parse_address(address).map(drop),
            Self::Hub(name) if !hub::is_name(name) => {
                Err(Error::Usage(format!("{name} is not a model's name, as in owner/name")))
            }
            Self::Folder(folder) => match hub::FILES.iter().find(|file| !folder.join(file).is_file()) {
                Some(file) => Err(Error::Usage(format!(
                    "a model is none, owner/name, a URL, or a folder with its files. There is no {}",
                    folder.join(file).display()
                ))
                .avoided_by(Remedy::NoModel)),
                None => recipe::Recipe::read(folder).map(drop),
            },
            Self::None | Self::Hub(_) => Ok(()),
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct TextCounts {
    pub embedded: usize,
    pub cached: usize,
    pub as_token_vectors: usize,
}

/// A model for one run. Nothing is loaded until a text needs it.
pub(crate) struct Encoder<'a> {
    model: &'a EmbeddingModel,
    progress: &'a dyn Progress,
    counts: Mutex<TextCounts>,
}

impl<'a> Encoder<'a> {
    pub fn new(model: &'a EmbeddingModel, progress: &'a dyn Progress) -> Option<Self> {
        (!matches!(model, EmbeddingModel::None)).then(|| Self { model, progress, counts: Mutex::default() })
    }

    pub fn counts(&self) -> TextCounts {
        *self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `identity` must change whenever the vectors would.
    fn through_cache(
        &self,
        identity: &[u8],
        texts: &[String],
        mut compute: impl FnMut(&[&str]) -> Result<Vectors>,
    ) -> Result<Vectors> {
        let mut cache = Cache::open(identity, texts);
        let missing = cache.missing();
        {
            let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
            (counts.embedded, counts.cached) =
                (counts.embedded + missing.len(), counts.cached + cache.distinct() - missing.len());
        }
        self.progress.begin("embed", Some(missing.len() as u64));
        for texts in missing.chunks(TEXTS_PER_SAVE) {
            cache.save(texts, &compute(texts)?);
        }
        cache.prune();
        cache.vectors().ok_or_else(|| Error::Model("the model's vectors differ in length".into()))
    }
}

impl Embedder for Encoder<'_> {
    fn embed(&self, texts: &[String]) -> Result<Vectors> {
        if let EmbeddingModel::Server { address, name, key } = self.model {
            let mut server = EmbeddingServer::new(address, name.as_deref(), key.as_ref())?;
            // One address may serve another model tomorrow. Its vector for a fixed text tells them apart.
            let probe = server.embed(&["sameas"], &crate::Silent)?;
            let signs = probe.values.iter().map(|value| u8::from(*value > 0.0));
            let identity: Vec<u8> =
                format!("{} {name:?}", http::public_address(address)).bytes().chain(signs).collect();
            return self.through_cache(&identity, texts, |texts| server.embed(texts, self.progress));
        }
        self.embed_here(texts)
    }

    fn has_token_vectors(&self) -> bool {
        !matches!(self.model, EmbeddingModel::Server { .. })
    }

    fn embed_tokens(&self, texts: &[String]) -> Result<Vectors> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner).as_token_vectors += texts.len();
        #[cfg(feature = "encoder")]
        return self.vocabulary()?.mean_vectors(texts);
        #[cfg(not(feature = "encoder"))]
        self.embed_here(texts)
    }
}

impl Encoder<'_> {
    #[cfg(not(feature = "encoder"))]
    fn embed_here(&self, _: &[String]) -> Result<Vectors> {
        Err(Error::Model("this build lacks the cargo feature `encoder`".into()).avoided_by(Remedy::ServeModel))
    }

    #[cfg(feature = "encoder")]
    fn vocabulary(&self) -> Result<Arc<Vocabulary>> {
        /// The last one that was loaded, by its model's identity. `cluster`, a Spark worker and a notebook make many runs.
        static LAST: Mutex<Option<(Vec<u8>, Arc<Vocabulary>)>> = Mutex::new(None);
        let folder = self.model.folder(self.progress)?;
        let (identity, mut last) = (bert::identity(&folder)?, LAST.lock().unwrap_or_else(PoisonError::into_inner));
        let vocabulary = match last.take().filter(|last| last.0 == identity) {
            Some((_, vocabulary)) => vocabulary,
            None => Arc::new(Vocabulary::load(&folder)?),
        };
        Ok(last.insert((identity, vocabulary)).1.clone())
    }

    #[cfg(feature = "encoder")]
    fn embed_here(&self, texts: &[String]) -> Result<Vectors> {
        let folder = self.model.folder(self.progress)?;
        let mut loaded = None;
        self.through_cache(&bert::identity(&folder)?, texts, |texts| {
            let encoder = match &loaded {
                Some(encoder) => encoder,
                None => &*loaded.insert(SentenceEncoder::of(self.vocabulary()?, Precision::Fastest)?),
            };
            encoder.vectors(texts, self.progress)
        })
    }
}
