//! Builds a new pack in a temporary folder, and renames it into place when it is whole.

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::pack::Manifest;
use crate::pack::error::{At, Error, Result};
use crate::pack::storage::{GRAPH, LOCK, MANIFEST, SOUNDS, TIERS};
use crate::support::atomic::sync_folder;

const NEW: &str = "new";
const OLD: &str = "old";

/// `NAME.partial`, beside the pack. Dropping it removes it, and the next writer clears one that a
/// killed writer left.
pub(crate) struct Staging {
    destination: PathBuf,
    replace: bool,
    partial: PathBuf,
    folder: PathBuf,
    lock: Option<File>,
}

impl Staging {
    pub(crate) fn new(destination: &Path, replace: bool) -> Result<Self> {
        let Some(name) = destination.file_name() else {
            return Err(Error::invalid(destination, "cannot name a pack; try NAME.muto"));
        };
        let mut partial_name = name.to_owned();
        partial_name.push(".partial");
        let partial = destination.with_file_name(partial_name);
        let destination = destination.with_file_name(name);
        check_destination(&destination, replace)?;
        fs::create_dir_all(&partial).at(&partial)?;
        if let Some(unexpected) = unexpected_entry(&partial, &[LOCK, NEW, OLD])? {
            return Err(Error::invalid(
                &unexpected,
                "is in the folder needed for building the pack; move it",
            ));
        }
        let lock = File::create(partial.join(LOCK)).at(&partial)?;
        // Some network file systems cannot lock. That is no reason to refuse the work.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::invalid(&destination, "another command is writing this pack"));
        }
        let folder = partial.join(NEW);
        let staging = Self { destination, replace, partial, folder, lock: Some(lock) };
        staging.clear();
        fs::create_dir(&staging.folder).at(&staging.folder)?;
        Ok(staging)
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Writes the manifest, without which the folder is no pack, and moves the pack into place.
    pub(crate) fn publish(self, manifest: &Manifest) -> Result<()> {
        let path = self.folder.join(MANIFEST);
        manifest.check().map_err(|cause| Error::invalid(&self.destination, cause))?;
        let text =
            toml::to_string(manifest).map_err(|error| Error::invalid(&path, error.to_string()))?;
        File::create_new(&path)
            .and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.sync_all()))
            .at(&path)?;
        for folder in [SOUNDS, TIERS, "."] {
            sync_folder(&self.folder.join(folder));
        }
        let old = self.partial.join(OLD);
        if check_destination(&self.destination, self.replace)? {
            fs::rename(&self.destination, &old).at(&self.destination)?;
        }
        if let Err(error) = fs::rename(&self.folder, &self.destination) {
            let _ = fs::rename(&old, &self.destination);
            return Err(error).at(&self.destination);
        }
        sync_folder(&self.destination.join(".."));
        Ok(())
    }

    fn clear(&self) {
        for folder in [NEW, OLD] {
            let _ = fs::remove_dir_all(self.partial.join(folder));
        }
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        self.clear();
        // Windows cannot remove a folder that holds an open file.
        self.lock = None;
        let _ = fs::remove_file(self.partial.join(LOCK));
        let _ = fs::remove_dir(&self.partial);
    }
}

/// Whether there is an old pack to replace. `--force` never deletes anything else.
fn check_destination(path: &Path, replace: bool) -> Result<bool> {
    if path.symlink_metadata().is_err() {
        return Ok(false);
    }
    if !replace {
        return Err(Error::invalid(path, "already exists; add --force to replace it"));
    }
    if !path.is_dir() {
        return Err(Error::invalid(path, "is not a pack, so --force will not replace it"));
    }
    if super::lock::is_being_written(path) {
        return Err(Error::invalid(
            path,
            "another command is rendering into it; try again when that has finished",
        ));
    }
    let system_files = [".DS_Store", "Thumbs.db", "desktop.ini"];
    let unexpected = match path.join(MANIFEST).exists() || path.join(GRAPH).exists() {
        true => unexpected_entry(
            path,
            &[&[MANIFEST, GRAPH, SOUNDS, TIERS], &system_files[..]].concat(),
        )?,
        false => unexpected_entry(path, &system_files)?,
    };
    match unexpected {
        Some(file) => {
            Err(Error::invalid(&file, "is not part of a pack, so --force will not delete it"))
        }
        None => Ok(true),
    }
}

fn unexpected_entry(folder: &Path, expected: &[&str]) -> Result<Option<PathBuf>> {
    let mut entries = fs::read_dir(folder).at(folder)?.flatten();
    let known = |name: &OsStr| expected.iter().any(|expected| name == *expected);
    Ok(entries.find(|entry| !known(&entry.file_name())).map(|entry| entry.path()))
}
