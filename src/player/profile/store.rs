//! The data folder, and how its files are read and saved.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;

use super::progress::SavedProgress;
use super::settings::Settings;
use crate::playback::game_file::GameFile;
use crate::support::atomic::AtomicFile;
use crate::support::text;

const MOST_BYTES: u64 = 1 << 20;
pub(super) const SETTINGS: &str = "settings.toml";

#[derive(Clone)]
pub(crate) struct Profile {
    /// None if the user has no home folder.
    pub(super) folder: Option<PathBuf>,
    /// The prefix of the runs' file names. It is empty except for a level of a game.
    pub(super) run_prefix: String,
}

impl Profile {
    pub(crate) fn of_user() -> Self {
        let folder = directories::BaseDirs::new().map(|base| base.data_dir().join("mutoscope"));
        Self { folder, run_prefix: String::new() }
    }

    /// Returns a profile with the level's own runs, since two levels may differ only in their pictures.
    pub(crate) fn of_level(&self, game: &GameFile, level: usize) -> Self {
        Self { run_prefix: format!("{:08x}-", game.level_id(level)), ..self.clone() }
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// Reads the settings. A damaged file is set aside, and the error says where.
    pub(crate) fn settings(&self) -> Result<Settings> {
        Ok(self.read(SETTINGS, |path| read_toml(path, Settings::check))?.unwrap_or_default())
    }

    pub(crate) fn save_settings(&self, settings: &Settings) -> Result<()> {
        // Reading first sets the file aside if it has been damaged since it was last read.
        let _ = self.settings();
        save_file(&self.path(SETTINGS)?, toml::to_string(settings)?.as_bytes())
    }

    /// Reads the progress in the game or the pack with this title.
    pub(crate) fn progress(&self, title: &str) -> Result<SavedProgress> {
        let saved = self.read(&SavedProgress::file(title), |path| read_toml(path, |_| Ok(())))?;
        Ok(saved.unwrap_or_default())
    }

    /// Changes the saved progress. A damaged old file gives an error, but the change is still saved.
    pub(crate) fn change_progress(
        &self,
        title: &str,
        change: impl FnOnce(&mut SavedProgress),
    ) -> Result<()> {
        let read = self.progress(title);
        let old = read.as_ref().cloned().unwrap_or_default();
        let mut new = old.clone();
        change(&mut new);
        if new != old {
            title.clone_into(&mut new.title);
            save_file(&self.path(&SavedProgress::file(title))?, toml::to_string(&new)?.as_bytes())?;
        }
        read.map(drop)
    }

    pub(super) fn path(&self, file: &str) -> Result<PathBuf> {
        Ok(self.folder.as_ref().context("there is no home folder to save in")?.join(file))
    }

    pub(super) fn read<T>(
        &self,
        file: &str,
        read: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(path) = self.path(file).ok().filter(|path| path.exists()) else { return Ok(None) };
        read(&path).map(Some).or_else(|cause| {
            let aside = unused(&path, "damaged");
            fs::rename(&path, &aside)
                .with_context(|| format!("{cause:#}, and it cannot be set aside"))?;
            bail!("{cause:#}; it has been set aside as {}", aside.display())
        })
    }
}

fn read_toml<T: DeserializeOwned>(path: &Path, check: fn(&T) -> Result<()>) -> Result<T> {
    let read = || {
        if !path.is_file() || path.metadata()?.len() > MOST_BYTES {
            bail!("it is not a file of up to 1 MiB");
        }
        let text = text::read_all(fs::File::open(path)?)?;
        let value = text::parse_toml(&text).map_err(anyhow::Error::msg)?;
        check(&value).map(|()| value)
    };
    read().with_context(|| path.display().to_string())
}

/// Returns `path.1.ending`, or the same with the first higher number that is free.
pub(super) fn unused(path: &Path, ending: &str) -> PathBuf {
    let mut numbered =
        (1u32..).map(|number| path.with_added_extension(format!("{number}.{ending}")));
    numbered.find(|path| !path.exists()).unwrap_or_default()
}

/// Saves atomically, so that a crash or a flat battery leaves either the old file or the new one.
pub(super) fn save_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        AtomicFile::beside(path)?.fill(bytes, path)
    };
    write().with_context(|| format!("{} could not be saved", path.display()))
}
