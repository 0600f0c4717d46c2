//! Holds a pack for a job that outlives its command, as a farm's does, when no process is there to lock it.
//!
//! A reservation is a file in `NAME.jobs`, beside the pack. It holds the path of the job's settings,
//! and is named by their digest. So it lapses when the job is deleted or replaced.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::pack::error::{Error, Result};
use crate::pack::{beside, limits};
use crate::support::atomic::{folder_of, write_file};
use crate::support::paths::resolve;

const DIGITS: usize = 16;

/// Call it while the pack is held. `settings` is an absolute path.
pub(crate) fn reserve(pack: &Path, settings: &Path) -> anyhow::Result<()> {
    let folder = folder(pack);
    fs::create_dir_all(&folder)?;
    let name = digest(settings).unwrap_or_default();
    write_file(&folder.join(name), settings.to_string_lossy().as_bytes())
}

pub(crate) fn release(pack: &Path, settings: &Path) {
    let folder = folder(pack);
    let _ = digest(settings).map(|name| fs::remove_file(folder.join(name)));
    let _ = fs::remove_dir(folder);
}

/// Fails if a job has reserved the pack. It deletes the reservations that have lapsed.
pub(super) fn check_unreserved(pack: &Path) -> Result<()> {
    let folder = folder(pack);
    for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
        let name = entry.file_name().into_string().unwrap_or_default();
        if name.len() != DIGITS || !name.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            continue;
        }
        let Some(text) = read(&entry.path()) else { continue };
        let settings = PathBuf::from(&*String::from_utf8_lossy(&text));
        if digest(&settings) == Some(name) {
            let job = folder_of(&settings).display();
            let cause = format!(
                "the farm job in {job} is filling it; finish or cancel the job, or delete that folder"
            );
            return Err(Error::invalid(pack, cause));
        }
        let _ = fs::remove_file(entry.path());
    }
    let _ = fs::remove_dir(folder);
    Ok(())
}

fn folder(pack: &Path) -> PathBuf {
    beside(&resolve(pack), ".jobs")
}

fn digest(settings: &Path) -> Option<String> {
    Some(blake3::hash(&read(settings)?).to_hex()[..DIGITS].to_owned())
}

fn read(path: &Path) -> Option<Vec<u8>> {
    let (file, mut bytes) = (path.is_file().then(|| fs::File::open(path))?.ok()?, Vec::new());
    file.take(limits::TEXT_BYTES as u64).read_to_end(&mut bytes).ok().map(|_| bytes)
}
