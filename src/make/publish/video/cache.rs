//! Keeps encoded GOPs in the user's cache folder, each under a hash of all that it was made from. So a `publish`
//! that was stopped goes on from there, and a later one encodes only what has changed.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::support::atomic::{is_temporary, write_file};

const KEPT_BYTES: u64 = 4_000_000_000;
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// A cache that cannot be read or written only costs time, so nothing here fails.
pub(in crate::make::publish) struct Cache {
    folder: Option<PathBuf>,
    opened: SystemTime,
}

impl Cache {
    pub(in crate::make::publish) fn of_user() -> Self {
        let folders = directories::BaseDirs::new();
        let folder = folders.map(|folders| folders.cache_dir().join("mutoscope").join("video"));
        Self { folder, opened: SystemTime::now() }
    }

    /// Returns the content that is kept under the key, unless it is damaged.
    pub(super) fn get(&self, key: blake3::Hash) -> Option<Vec<u8>> {
        let path = self.folder.as_ref()?.join(key.to_hex());
        let mut content = fs::read(&path).ok()?;
        let seal = content.split_off(content.len().checked_sub(blake3::OUT_LEN)?);
        let file = File::options().append(true).open(&path);
        let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        (blake3::keyed_hash(key.as_bytes(), &content) == seal[..]).then_some(content)
    }

    pub(super) fn put(&self, key: blake3::Hash, content: &[u8]) {
        let Some(folder) = &self.folder else { return };
        let sealed = [content, blake3::keyed_hash(key.as_bytes(), content).as_bytes()].concat();
        let _ = fs::create_dir_all(folder);
        let _ = write_file(&folder.join(key.to_hex()), &sealed);
    }

    /// Deletes what is old, and then the least recently used beyond `KEPT_BYTES`. What was used just now stays.
    pub(in crate::make::publish) fn prune(&self) {
        let entries = self.folder.iter().flat_map(fs::read_dir).flatten().flatten();
        let mut files = Vec::from_iter(entries.filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let found = entry.metadata().ok()?;
            let is_ours = blake3::Hash::from_hex(&name).is_ok() || is_temporary(&name);
            is_ours.then_some((found.modified().ok()?, found.len(), entry.path()))
        }));
        files.sort();
        let mut bytes = 0;
        for (used, length, path) in files.into_iter().rev() {
            bytes += length;
            let age = self.opened.duration_since(used);
            if age.is_ok_and(|age| age > KEPT_FOR || bytes > KEPT_BYTES) {
                let _ = fs::remove_file(path);
            }
        }
    }
}
