//! Serves a published folder on loopback, for a preview.

use std::fs::File;
use std::net::Ipv4Addr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tiny_http::{Header, Response, Server};

use super::site_files::PAGE;
use crate::support::progress::Progress;

pub(crate) struct Preview(Server);

impl Preview {
    /// Port 0 is any that is free.
    pub(crate) fn listen(port: u16) -> Result<Self> {
        let server = Server::http((Ipv4Addr::LOCALHOST, port));
        server
            .map(Self)
            .map_err(|cause| anyhow!("port {port}: {cause}; choose another with --port"))
    }

    pub(crate) fn address(&self) -> String {
        format!("http://{}/", self.0.server_addr())
    }

    /// Returns when the user interrupts it.
    pub(crate) fn serve(&self, folder: &Path, progress: &dyn Progress) -> Result<()> {
        while progress.advance(0).is_ok() {
            let Some(request) = self.0.recv_timeout(Duration::from_millis(100))? else { continue };
            let response = found(folder, request.url()).map(Response::boxed);
            // A browser that has left gives an error, which is no concern of the others.
            let _ = request.respond(response.unwrap_or_else(|| Response::empty(404).boxed()));
        }
        Ok(())
    }
}

fn found(folder: &Path, url: &str) -> Option<Response<File>> {
    let name = url.split('?').next()?.strip_prefix('/')?;
    let path = folder.join(if name.is_empty() { PAGE } else { name }).canonicalize().ok()?;
    if !path.starts_with(folder.canonicalize().ok()?) || !path.is_file() {
        return None;
    }
    let kind = match path.extension().and_then(|end| end.to_str()) {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("jpg") => "image/jpeg",
        Some("png") => "image/png",
        _ => "application/octet-stream",
    };
    let header = Header::from_bytes("Content-Type", kind).ok()?;
    Some(Response::from_file(File::open(path).ok()?).with_header(header))
}
