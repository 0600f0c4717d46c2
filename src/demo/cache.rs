//! The demo's pack, in the user's cache folder.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::bake;
use crate::demo::canyon::{Canyon, pickups};
use crate::make::game::Game;
use crate::make::game::change::ChangedGame;
use crate::make::tabulate::{Algorithm, Options, tabulate_watched};
use crate::pack::Pack;
use crate::pack::write::Staging;
use crate::support::progress::Progress;

/// A pack of an earlier format has many more frames than layers need, and its pickups have no depths.
const FIRST_LAYERED_FORMAT: u32 = 6;

#[derive(Clone)]
pub(super) struct Cache {
    pub canyon: Canyon,
    pub path: PathBuf,
    pub title: &'static str,
    state_budget: usize,
    frame_budget: usize,
}

impl Cache {
    pub fn new(is_full: bool) -> Result<Self> {
        let canyon = if is_full { Canyon::full() } else { Canyon::short() };
        let folders = directories::BaseDirs::new()
            .context("there is no home folder to keep the canyon in; set HOME")?;
        let name = canyon.description().name.unwrap_or_default();
        Ok(Self {
            path: folders.cache_dir().join("mutoscope").join(name + ".muto"),
            title: if is_full { "The whole canyon" } else { "The canyon" },
            canyon,
            state_budget: if is_full { 4_000_000 } else { 3_000_000 },
            frame_budget: if is_full { 6_400 } else { 2_000 },
        })
    }

    /// Opens or makes the cached pack, and adds its pickups and goal unless another command holds it.
    pub fn open_or_tabulate(&self, progress: &dyn Progress) -> Result<Pack> {
        let pack = self.open_graph(progress)?;
        if pack.manifest().rules {
            return pickups::with_goal(pack).or_else(|_| Ok(Pack::open(&self.path)?));
        }
        drop(pack);
        progress.stage("Placing the pickups", None);
        pickups::store(&self.canyon, &self.path, false).or_else(|error| {
            progress.notice(&format!("the canyon has no pickups this time: {error:#}"));
            Ok(Pack::open(&self.path)?)
        })
    }

    /// Opens the cached pack. One that is damaged, was tabulated from a changed game, or was left unbaked by an
    /// earlier version is made again, since nothing in it is the user's work.
    fn open_graph(&self, progress: &dyn Progress) -> Result<Pack> {
        let open = || {
            let pack = Pack::open(&self.path)?;
            if let Some(change) = ChangedGame::Allow.check(&pack, &self.canyon)? {
                anyhow::bail!(change);
            }
            let is_current = pack.manifest().format >= FIRST_LAYERED_FORMAT;
            anyhow::ensure!(is_current || bake::is_whole(&pack), "an earlier version began it");
            pack.check_all_but_frames()?;
            anyhow::Ok(pack)
        };
        match open() {
            Ok(pack) => return Ok(pack),
            Err(error) if self.path.exists() => {
                progress.notice(&format!("the cached canyon is being made again: {error:#}"));
                Staging::clear_unrecognisable(&self.path)?;
            }
            Err(_) => {}
        }
        let options = Options {
            algorithm: Some(Algorithm::Lattice),
            frame_budget: Some(self.frame_budget),
            title: Some(self.title.to_owned()),
            force: true,
            ..Options::new(self.state_budget)
        };
        tabulate_watched(&self.canyon, &self.path, &options, progress)?;
        open()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::progress::Unwatched;

    #[test]
    fn a_cache_gets_its_goal_and_is_made_again_if_old_or_damaged_unless_it_holds_other_files() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("canyon.muto");
        let cache = Cache {
            canyon: Canyon::short(),
            path: path.clone(),
            title: "",
            state_budget: 4000,
            frame_budget: 2000,
        };
        let made = cache.open_or_tabulate(&Unwatched).unwrap();
        let goal = made.goal().unwrap().to_owned();
        assert!(goal.contains("moths") && goal.contains("magenta"));
        let manifest = std::fs::read_to_string(made.manifest_path()).unwrap();
        let without_goal = manifest.replace(&format!("goal = {goal:?}"), "");
        assert_ne!(manifest, without_goal);
        std::fs::write(made.manifest_path(), without_goal).unwrap();
        drop(made);
        assert_eq!(cache.open_or_tabulate(&Unwatched).unwrap().goal(), Some(&*goal));
        let current = format!("format = {}", crate::pack::limits::FORMAT_VERSION);
        std::fs::write(path.join("manifest.toml"), manifest.replace(&current, "format = 5"))
            .unwrap();
        assert_eq!(Pack::open(&path).unwrap().manifest().format, 5);
        let again = cache.open_or_tabulate(&Unwatched).unwrap().manifest().clone();
        assert!(again.format >= FIRST_LAYERED_FORMAT && again.rules);
        for file in ["manifest.toml", "graph.bin", "notes.txt"] {
            std::fs::write(path.join(file), "half a fi").unwrap();
        }
        assert!(cache.open_or_tabulate(&Unwatched).is_err());
        std::fs::remove_file(path.join("notes.txt")).unwrap();
        cache.open_or_tabulate(&Unwatched).unwrap();
    }
}
