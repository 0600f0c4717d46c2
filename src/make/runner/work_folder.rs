//! The folder beside the pack that holds the scripts, what the survey found, and the map.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::make::game::starter;
use crate::pack::write::lock_folder;
use crate::pack::{LOCK, beside};
use crate::support::output::Outputs;

pub(super) const GAME: &str = "game.json";
pub(super) const RIG: &str = "rig.json";

pub(super) struct WorkFolder {
    /// The path as the user would write it.
    path: PathBuf,
    _lock: File,
}

impl WorkFolder {
    /// Locks the pack's folder of work, and writes the scripts into it.
    pub(super) fn take(pack: &Path, force: bool) -> Result<Self> {
        let path = beside(pack, ".runner");
        let outputs = Outputs::new(force || path.join(LOCK).is_file(), [""; 0]);
        outputs.check_parent(&path)?;
        outputs.folder(&path)?;
        let (lock, locked) = lock_folder(&path, File::try_lock)?;
        if matches!(locked, Err(TryLockError::WouldBlock)) {
            bail!("{}: another `runner` is making it; stop that one first", pack.display());
        }
        let folder = Self { path, _lock: lock };
        for (name, text) in starter::runner_scripts() {
            folder.write(name, text.as_bytes())?;
        }
        Ok(folder)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// Returns a file's path as a word of a command.
    pub(super) fn argument(&self, name: &str) -> Result<OsString> {
        Ok(std::path::absolute(self.path(name))?.into())
    }

    pub(super) fn read(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.path(name)).ok()
    }

    /// Leaves a file alone if it has these bytes already.
    pub(super) fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        match self.read(name).is_some_and(|old| old == bytes) {
            true => Ok(()),
            false => Outputs::new(true, [""; 0]).write_in_folder(&self.path(name), bytes),
        }
    }
}
