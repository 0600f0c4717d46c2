//! Keeps a pack from being replaced during a job that outlives its command. A farm's job needs this, since it
//! may have no running process to hold a lock.
//!
//! A reservation is a file in `NAME.jobs`, beside the pack. It holds the path of the job's settings, and is
//! named by their digest, so it lapses when the job is deleted or replaced.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::pack::error::{At, Error, Result};
use crate::pack::{beside, limits};
use crate::support::atomic::{folder_of, write_file};
use crate::support::paths::resolve;

const DIGITS: usize = 16;

/// Reserves the pack for the job whose settings are in that file. The caller must hold the pack.
pub(crate) fn reserve(pack: &Path, settings: &Path) -> anyhow::Result<()> {
    let folder = folder(pack);
    let settings = resolve(settings);
    fs::create_dir_all(&folder)?;
    // The path is relative where possible, since another machine may mount the pack and the job elsewhere.
    let path = settings.strip_prefix(folder_of(&folder)).unwrap_or(&settings);
    write_file(&folder.join(digest(&settings)?), path.to_string_lossy().as_bytes())
}

pub(crate) fn release(pack: &Path, settings: &Path) {
    let folder = folder(pack);
    let _ = digest(settings).map(|name| fs::remove_file(folder.join(name)));
    let _ = fs::remove_dir(folder);
}

/// Fails if a job has reserved the pack, or if that cannot be checked. It deletes lapsed reservations.
pub(super) fn check_unreserved(pack: &Path) -> Result<()> {
    let folder = folder(pack);
    if !folder.is_dir() {
        return Ok(());
    }
    for entry in fs::read_dir(&folder).at(&folder)? {
        let path = entry.at(&folder)?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.len() != DIGITS || !name.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            continue;
        }
        let settings = folder.with_file_name(&*String::from_utf8_lossy(&read(&path).at(&path)?));
        match digest(&settings) {
            Ok(found) if found == name => {
                let job = folder_of(&settings).display();
                let cause = format!(
                    "the farm job in {job} is filling it; finish the job, or stop its tasks and delete that folder"
                );
                return Err(Error::invalid(pack, cause));
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(error).at(&settings);
            }
            _ => drop(fs::remove_file(&path)),
        }
    }
    let _ = fs::remove_dir(folder);
    Ok(())
}

fn folder(pack: &Path) -> PathBuf {
    beside(&resolve(pack), ".jobs")
}

fn digest(settings: &Path) -> io::Result<String> {
    Ok(blake3::hash(&read(settings)?).to_hex()[..DIGITS].to_owned())
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if path.metadata()?.is_file() {
        fs::File::open(path)?.take(limits::TEXT_BYTES as u64).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
