//! What the player keeps for its user: settings and best runs. docs/tablet.md gives the formats.

mod settings;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
pub(crate) use settings::Settings;

use crate::pack::{Outcome, Pack};
use crate::playback::script::Script;
use crate::playback::session::Session;
use crate::support::atomic::AtomicFile;

const SETTINGS: &str = "settings.toml";

#[derive(Clone)]
pub(crate) struct Profile {
    /// None if the user has no home folder.
    folder: Option<PathBuf>,
}

impl Profile {
    pub(crate) fn of_user() -> Self {
        Self {
            folder: directories::BaseDirs::new()
                .map(|folders| folders.data_dir().join("mutoscope")),
        }
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// A damaged file is set aside. The error says where, and the defaults then apply.
    pub(crate) fn settings(&self) -> Result<Settings> {
        Ok(self.read(SETTINGS, Settings::read)?.unwrap_or_default())
    }

    pub(crate) fn save_settings(&self, settings: &Settings) -> Result<()> {
        // It may have been damaged since it was read.
        let _ = self.settings();
        save_file(&self.path(SETTINGS)?, toml::to_string(settings)?.as_bytes())
    }

    /// The quickest win, in ticks. A damaged file is set aside, as for settings.
    pub(crate) fn best(&self, pack: &Arc<Pack>) -> Result<Option<u64>> {
        let best = self.read(&best_file(pack), |path| {
            let run = Script::read(path, pack.controls())?;
            let mut session = Session::new(Arc::clone(pack), Some(run));
            let last = std::iter::from_fn(|| session.next_step().ok().flatten()).last();
            match last.filter(|last| matches!(pack.outcome(last.state), Ok(Some(Outcome::Win)))) {
                Some(last) => Ok(Some(last.tick)),
                // The fault may be the pack's, and the run still good for a sound copy of it.
                None if pack.check_graph().and(pack.check_present()).is_err() => Ok(None),
                None => bail!("{}: the run does not win", path.display()),
            }
        });
        Ok(best?.flatten())
    }

    /// Keeps a winning run if it is the quickest so far, and says whether it was.
    pub(crate) fn offer_best(&self, pack: &Arc<Pack>, run: &Script) -> Result<bool> {
        let is_best = self.best(pack).unwrap_or(None).is_none_or(|best| run.ticks() < best);
        if is_best {
            save_file(&self.path(&best_file(pack))?, &recording(pack, run)?)?;
        }
        Ok(is_best)
    }

    /// Keeps a run that was cut short, and says where.
    pub(crate) fn rescue(&self, pack: &Pack, run: &Script) -> Result<PathBuf> {
        let path =
            unused(&self.path(&format!("rescued/{}", pack.graph().about().hash))?, "controls");
        save_file(&path, &recording(pack, run)?).map(|()| path)
    }

    fn path(&self, file: &str) -> Result<PathBuf> {
        Ok(self.folder.as_ref().context("there is no home folder to save in")?.join(file))
    }

    fn read<T>(&self, file: &str, read: impl FnOnce(&Path) -> Result<T>) -> Result<Option<T>> {
        let Some(path) = self.path(file).ok().filter(|path| path.exists()) else { return Ok(None) };
        read(&path).map(Some).or_else(|cause| {
            let aside = unused(&path, "damaged");
            fs::rename(&path, &aside)
                .with_context(|| format!("{cause:#}, and it cannot be set aside"))?;
            bail!("{cause:#}; it has been set aside as {}", aside.display())
        })
    }
}

/// Controls are stored by name, so two packs share a file only if their graphs and names agree.
fn best_file(pack: &Pack) -> String {
    let names = crc32fast::hash(pack.controls().join("\n").to_lowercase().as_bytes());
    format!("best/{}-{names:08x}.controls", pack.graph().about().hash)
}

fn recording(pack: &Pack, run: &Script) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    run.write(&mut text, pack)?;
    Ok(text)
}

/// `path.1.ending`, or the first higher number that is free.
fn unused(path: &Path, ending: &str) -> PathBuf {
    let mut numbered =
        (1u32..).map(|number| path.with_added_extension(format!("{number}.{ending}")));
    numbered.find(|path| !path.exists()).unwrap_or_default()
}

/// A crash or a flat battery leaves the old file or the new one, and never a part.
fn save_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        AtomicFile::beside(path)?.fill(bytes, path)
    };
    write().with_context(|| format!("{} could not be saved", path.display()))
}
