//! A game in the window, and the way to each of its levels. A lone pack is a game of one level.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::options::{Opened, Opener, Opening};
use super::profile::Profile;
use super::screens::{Model, OpenLevel};
use crate::pack::Pack;
use crate::playback::game_file::GameFile;
use crate::playback::progress::GameProgress;
use crate::support::typeset::{FONTS, Fonts};

pub(super) struct Game {
    pub file: GameFile,
    pub progress: GameProgress,
    /// Each distinct credit of the levels, in their order.
    pub credits: Vec<String>,
    /// The file of the first font among the levels. It serves the menus, and any level with none of its own.
    pub font: Option<Vec<u8>>,
}

#[derive(Clone)]
pub(super) struct Level {
    pub game: Arc<Game>,
    /// The level's index among all of the game's levels, films included.
    pub index: usize,
}

/// Something that the user can open.
#[derive(Clone)]
pub(super) struct Target {
    pub title: String,
    pub open: Opener,
    /// None if nothing is known of the target's game until its pack is open.
    pub level: Option<Level>,
}

impl Game {
    pub fn of_file(file: GameFile, profile: &Profile) -> Result<Arc<Self>> {
        let progress = profile.progress_of_game(&file)?;
        let mut credits = Vec::new();
        let mut font = None;
        for level in &file.levels {
            let pack = Pack::open(&level.path)?;
            if font.is_none() {
                font = pack.graph().font()?.map(<[u8]>::to_vec);
            }
            let own = pack.manifest().credits.clone();
            credits.extend(own.filter(|own| !credits.contains(own)));
        }
        Ok(Arc::new(Self { file, progress, credits, font }))
    }

    pub fn of_pack(pack: &Arc<Pack>, profile: &Profile) -> Arc<Self> {
        let progress = profile.progress_of_pack(pack);
        let credits = Vec::from_iter(pack.manifest().credits.clone());
        Arc::new(Self { file: GameFile::of_pack(pack), progress, credits, font: None })
    }

    /// Tells the user, once, of the runs and bests that a new version of the game has cost.
    pub fn tell_of_changes(&self, model: &mut Model) {
        for notice in self.progress.take_notices() {
            model.notify(&notice.say(&self.file.words));
        }
    }

    pub fn target(self: &Arc<Self>, index: usize) -> Target {
        let level = &self.file.levels[index];
        Target {
            title: level.title.clone(),
            open: opener(level.path.clone()),
            level: Some(Level { game: Arc::clone(self), index }),
        }
    }
}

impl Level {
    /// Returns what the screens need to know of this level, whose pack is `pack`.
    pub fn describe(&self, pack: &Pack) -> OpenLevel {
        let Game { file, progress, credits, .. } = &*self.game;
        let has_more = file.levels.len() > 1 || !credits.is_empty();
        OpenLevel {
            goal: pack.goal().map(str::to_owned),
            is_film: progress.is_film(self.index),
            is_story: pack.story().is_some(),
            has_tallies: pack.rules().is_ok_and(|rules| !rules.tallies.is_empty()),
            next: has_more.then(|| progress.after(self.index)),
            credits: credits.clone(),
        }
    }
}

impl Target {
    pub fn of_folder(path: &Path) -> Self {
        let title = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Self { title, open: opener(path.to_owned()), level: None }
    }
}

/// Draws all the window's text in this font from now on, or with None in the built-in fonts.
pub(super) fn use_font(font: Option<&[u8]>) -> Result<()> {
    FONTS.replace(Fonts::new(font)?);
    Ok(())
}

fn opener(path: PathBuf) -> Opener {
    Arc::new(move |_| {
        Ok(Opening::Pack(Box::new(Opened { pack: Pack::open(&path)?, live_drawing: None })))
    })
}
