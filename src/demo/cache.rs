//! The demo's pack, in the user's cache folder.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::demo::canyon::Canyon;
use crate::make::game::Game;
use crate::make::game::rules::ChangedRules;
use crate::make::tabulate::{Options, tabulate_watched};
use crate::pack::Pack;
use crate::support::progress::Progress;

const SHORT_BUDGET: usize = 12_000;
const FULL_BUDGET: usize = 40_000;

#[derive(Clone)]
pub(super) struct Cache {
    pub canyon: Canyon,
    pub path: PathBuf,
    budget: usize,
}

impl Cache {
    pub fn new(is_full: bool) -> Result<Self> {
        let (canyon, budget) =
            if is_full { (Canyon::full(), FULL_BUDGET) } else { (Canyon::short(), SHORT_BUDGET) };
        let folders = directories::BaseDirs::new()
            .context("there is no home folder to keep the canyon in; set HOME")?;
        let name = canyon.description().name.unwrap_or_default();
        Ok(Self {
            path: folders.cache_dir().join("mutoscope").join(name + ".muto"),
            canyon,
            budget,
        })
    }

    /// One that is damaged, or of other rules, is made again. Nothing in it is the user's work.
    pub fn open_or_tabulate(&self, progress: &dyn Progress) -> Result<Pack> {
        let open = || {
            let pack = Pack::open(&self.path)?;
            if let Some(change) = ChangedRules::Allow.check(&pack, &self.canyon)? {
                anyhow::bail!(change);
            }
            pack.check_index_and_sounds()?;
            anyhow::Ok(pack)
        };
        match open() {
            Ok(pack) => return Ok(pack),
            Err(error) if self.path.exists() => {
                progress.notice(&format!("the cached canyon is being made again: {error:#}"))
            }
            Err(_) => {}
        }
        tabulate_watched(
            &self.canyon,
            &self.path,
            &Options { force: true, ..Options::new(self.budget) },
            progress,
        )?;
        open()
    }
}
