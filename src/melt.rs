//! The HTTP interface by which MELT, the OAEI's evaluation toolkit, calls a matcher.
//!
//! A request uploads the two graphs, and gets the alignment. No web page may send one: browsers mark theirs with `Origin`.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::IpAddr;
use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{DefaultBodyLimit, Form, FromRequest, Multipart, Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;

use crate::serving::{Listener, Refusal, apart, header_text};
use crate::{Error, Input, LinkFormat, LinkSet, LinkWriter, Result, Settings};

const PATH: &str = "/match";
const MAX_UPLOAD_BYTES: usize = 2_000_000_000;
/// The fields of a request. MELT's `parameters` are not read.
const FIELDS: [&str; 3] = ["source", "target", "inputAlignment"];

/// For each field of a request, where its file is.
type Locations = BTreeMap<String, String>;

/// A matcher that MELT can call.
pub struct MeltServer {
    listener: Listener,
}

struct Service {
    settings: Settings,
    reads_addresses: bool,
    /// One job runs at a time, as each may take all cores and much of the memory.
    turn: Mutex<()>,
}

impl MeltServer {
    /// Port 0 picks a free one.
    ///
    /// # Errors
    /// If the port is taken.
    pub fn bind(host: IpAddr, port: u16) -> Result<Self> {
        Ok(Self { listener: Listener::bind(host, port)? })
    }

    /// The address to give to MELT.
    pub fn url(&self) -> String {
        format!("http://{}{PATH}", self.listener.address)
    }

    /// Answers requests until the process ends. If it `reads_addresses`, a request may name the graphs in place of
    /// uploading them, and so have any file or address read.
    ///
    /// # Errors
    /// If the server cannot start.
    pub fn serve(&self, settings: Settings, reads_addresses: bool) -> Result<()> {
        let service = Arc::new(Service { settings, reads_addresses, turn: Mutex::new(()) });
        let router = Router::new()
            .route(PATH, post(answer).layer(DefaultBodyLimit::max(MAX_UPLOAD_BYTES)))
            .fallback(async || (StatusCode::NOT_FOUND, format!("The matcher is at {PATH}.")));
        self.listener.serve(router.with_state(service))
    }
}

fn bad_request(cause: impl ToString) -> Refusal {
    (StatusCode::BAD_REQUEST, cause.to_string())
}

fn own_fault(cause: std::io::Error) -> Refusal {
    (StatusCode::INTERNAL_SERVER_ERROR, format!("a temporary file cannot be written: {}", cause.kind()))
}

impl Service {
    fn align(&self, locations: &Locations) -> Result<Vec<u8>> {
        let _turn = self.turn.lock();
        let [source, target, seeds] =
            FIELDS.map(|field| locations.get(field).ok_or_else(|| Error::Usage(format!("the request has no {field}"))));
        let (source, target) = (Input::new(source?).load()?.graph, Input::new(target?).load()?.graph);
        let seeds = seeds.ok().map(|file| LinkSet::read(file)).transpose()?.unwrap_or_default();
        let links = crate::link(&source, &target, &Settings { seeds, ..self.settings.clone() })?.link_set();
        let mut alignment = Vec::new();
        LinkWriter::new(LinkFormat::Alignment).write(&links, &mut alignment).map_err(Error::io("the alignment"))?;
        Ok(alignment)
    }
}

/// Saves each upload under the name of its field, with the extensions that say what it is. With none, it is RDF/XML.
async fn save_uploads(mut uploads: Multipart, folder: &Path) -> Result<Locations, Refusal> {
    let (mut locations, refusal) =
        (Locations::new(), |error: axum::extract::multipart::MultipartError| (error.status(), error.body_text()));
    while let Some(mut upload) = uploads.next_field().await.map_err(refusal)? {
        let Some(field) = FIELDS.into_iter().find(|&field| upload.name() == Some(field)) else { continue };
        let name: String = upload
            .file_name()
            .unwrap_or_default()
            .matches(|own: char| own.is_ascii_alphanumeric() || own == '.')
            .collect();
        let extensions = name.split_once('.').filter(|_| crate::load::syntax_of(Path::new(&name)).is_some());
        let path = folder.join(format!("{field}.{}", extensions.map_or("rdf", |parts| parts.1)));
        let mut file = std::fs::File::create(&path).map_err(own_fault)?;
        while let Some(bytes) = upload.chunk().await.map_err(refusal)? {
            file.write_all(&bytes).map_err(own_fault)?;
        }
        locations.insert(field.into(), path.display().to_string());
    }
    Ok(locations)
}

async fn answer(State(service): State<Arc<Service>>, request: Request) -> Result<Response, Refusal> {
    if request.headers().contains_key(header::ORIGIN) {
        return Err((StatusCode::FORBIDDEN, "web pages may not call this matcher".into()));
    }
    if header_text(request.headers(), header::CONTENT_TYPE)
        .is_some_and(|kind| kind.to_lowercase().starts_with("multipart/"))
    {
        let folder = tempfile::tempdir().map_err(own_fault)?;
        let locations =
            save_uploads(Multipart::from_request(request, &()).await.map_err(bad_request)?, folder.path()).await?;
        let hidden = format!("{}{}", folder.path().display(), std::path::MAIN_SEPARATOR);
        let alignment = apart(move || {
            service.align(&locations).map_err(|error| bad_request(error.to_string().replace(&hidden, "")))
        })
        .await?;
        return Ok(([(header::CONTENT_TYPE, "application/xml")], alignment).into_response());
    }
    if !service.reads_addresses {
        return Err((
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "upload the graphs as multipart/form-data. This matcher was not started to read addresses".into(),
        ));
    }
    let Form(locations) = Form::<Locations>::from_request(request, &()).await.map_err(bad_request)?;
    let alignment = apart(move || service.align(&locations).map_err(bad_request)).await?;
    // The caller reads this file after the reply, so it has to stay.
    let (mut file, path) =
        tempfile::NamedTempFile::with_suffix(".rdf").and_then(|file| Ok(file.keep()?)).map_err(own_fault)?;
    file.write_all(&alignment).map_err(own_fault)?;
    Ok(url::Url::from_file_path(path).map(String::from).unwrap_or_default().into_response())
}
