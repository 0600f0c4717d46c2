//! Serves a published site on loopback, for a preview.
//!
//! `tiny_http` is reported to be unmaintained. It stays because the maintained servers bring an asynchronous
//! runtime into every build, and little can reach it: it listens on loopback alone, behind no proxy, sends no
//! header that a request can influence, and is no part of a published player.

use std::fs::File;
use std::net::{IpAddr, Ipv4Addr};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow};
use percent_encoding::percent_decode_str;
use tiny_http::{Header, Request, Response, Server};

use super::site::Report;
use super::site_files::PAGE;
use crate::playback::controls_file::ControlSequence;
use crate::support::progress::Progress;

pub(crate) struct Preview(Server);

impl Preview {
    /// Listens on a port of loopback. Port 0 stands for any that is free.
    pub(crate) fn listen(port: u16) -> Result<Self> {
        Server::http((Ipv4Addr::LOCALHOST, port))
            .map(Self)
            .map_err(|cause| anyhow!("port {port}: {cause}; choose another with --port"))
    }

    pub(crate) fn address(&self) -> String {
        format!("http://{}/", self.0.server_addr())
    }

    /// Answers requests until the user interrupts the program.
    pub(crate) fn serve(
        &self,
        folder: &Path,
        site: &Report,
        progress: &dyn Progress,
    ) -> Result<()> {
        while progress.advance(0).is_ok() {
            let Some(request) = self.0.recv_timeout(Duration::from_millis(100))? else { continue };
            let response = match is_for_loopback(&request) {
                true => found(folder, site, request.url(), progress).ok_or(404),
                false => Err(403),
            };
            let response =
                response.map_or_else(|code| Response::empty(code).boxed(), Response::boxed);
            // Answering a browser that has left fails, which must not stop the server.
            let _ = request.respond(response);
        }
        Ok(())
    }
}

/// True if the request's Host is this computer. Another site can point its own name at loopback, and the
/// browser then sends that name.
fn is_for_loopback(request: &Request) -> bool {
    request.headers().iter().filter(|header| header.field.equiv("Host")).all(|header| {
        let host = header.value.as_str();
        let name = match host.rsplit_once(':') {
            Some((name, port)) if port.parse::<u16>().is_ok() => name,
            _ => host,
        };
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        name.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
    })
}

/// True if the name is that of a controls file for the first level, which `index.html?controls=` plays.
/// Hidden files are never read.
fn is_controls_file(folder: &Path, name: &str, site: &Report, progress: &dyn Progress) -> bool {
    let is_plain =
        |part: &str| !part.is_empty() && !part.starts_with('.') && !part.contains(['\\', ':']);
    let path = folder.join(name);
    let is_inside = || Some(path.canonicalize().ok()?.starts_with(folder.canonicalize().ok()?));
    if !name.split('/').all(is_plain) || is_inside() != Some(true) || !path.is_file() {
        return false;
    }
    let sequence = ControlSequence::read(&path, &site.controls).inspect_err(|cause| {
        progress.notice(&format!("only the site and controls files are served, and not {cause:#}"))
    });
    sequence.is_ok_and(|sequence| sequence.ticks() > 0)
}

fn found(
    folder: &Path,
    site: &Report,
    url: &str,
    progress: &dyn Progress,
) -> Option<Response<File>> {
    let name = percent_decode_str(url.split('?').next()?.strip_prefix('/')?).decode_utf8().ok()?;
    let name = if name.is_empty() { PAGE } else { &name };
    if !site.names.contains(name) && !is_controls_file(folder, name, site, progress) {
        return None;
    }
    let path = folder.join(name);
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
