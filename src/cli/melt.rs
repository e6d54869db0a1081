//! `melt`: a matcher that the OAEI's evaluation toolkit can call.

use std::net::IpAddr;

use clap::Args;
use sameas::{EmbeddingModel, MeltServer, Method, Result, Settings};

use super::terminal;

#[derive(Args, Debug)]
pub struct MeltCommand {
    /// The address to listen on. In a container, 0.0.0.0
    #[arg(long, default_value = "127.0.0.1")]
    host: IpAddr,
    /// 0 picks a free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// Let requests name the graphs in place of uploading them. Whoever can reach the port can then have any file or address read
    #[arg(long)]
    read_urls: bool,
    /// Run a published aligner in place of ours
    #[arg(long, value_parser = super::wording::choice::<Method>(), value_name = "NAME", default_value = "sameas")]
    method: Method,
    /// The language model, as for `link`
    #[arg(long, value_name = "none|NAME|DIR|URL")]
    model: Option<String>,
}

impl MeltCommand {
    pub fn run(&self) -> Result<()> {
        let model = self.model.as_deref().map(EmbeddingModel::parse).unwrap_or_default();
        let settings = Settings { model, method: self.method, ..Settings::default() };
        settings.check()?;
        let server = MeltServer::bind(self.host, self.port)?;
        terminal::print(|out| writeln!(out, "{}", server.url()))?;
        server.serve(settings, self.read_urls)
    }
}
