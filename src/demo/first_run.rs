//! `demo`: tabulates the canyon into the user's cache, bakes its frames, and plays it meanwhile.

use std::path::PathBuf;

use anyhow::Result;

use super::background_bake::BackgroundBake;
use super::bake;
use super::cache::Cache;
use super::canyon::scene::CanyonRenderer;
pub(crate) use super::showcase::Showcase;
use crate::pack::Pack;
use crate::player::{self, LiveDrawing, NoDisplay, Opened};
use crate::support::progress::Progress;

pub(crate) enum DemoEnd {
    /// The pack was baked already.
    Played,
    PlayedWhileBaking {
        path: PathBuf,
        is_baked: bool,
    },
    /// There was no window.
    Replayed(Showcase),
}

/// Returns true if there is nothing to play yet, so that a start with no arguments opens the canyon.
pub(crate) fn is_first_start() -> Result<bool> {
    Ok(!player::has_packs() && !is_baked(&Cache::new(false)?))
}

/// Runs the demo. `play` must show the pack in a window.
pub(crate) fn run(
    is_full: bool,
    play: impl FnOnce(Opened) -> Result<()>,
    progress: &dyn Progress,
) -> Result<DemoEnd> {
    let cache = Cache::new(is_full)?;
    let opened = open(&cache, progress)?;
    match opened.live_drawing {
        Some(_) => after_baking(play(opened), is_full, progress),
        None => or_to_files(play(opened), is_full, progress),
    }
}

/// Does the same as `or_to_files` for a window that opened on an unbaked pack, and says if it is baked now.
pub(crate) fn after_baking(
    played: Result<()>,
    is_full: bool,
    progress: &dyn Progress,
) -> Result<DemoEnd> {
    let cache = Cache::new(is_full)?;
    match or_to_files(played, is_full, progress)? {
        DemoEnd::Played if cache.path.exists() => {
            Ok(DemoEnd::PlayedWhileBaking { is_baked: is_baked(&cache), path: cache.path })
        }
        ending => Ok(ending),
    }
}

/// Takes the result of playing in a window. If there was no display, the canyon is replayed to files.
pub(crate) fn or_to_files(
    played: Result<()>,
    is_full: bool,
    progress: &dyn Progress,
) -> Result<DemoEnd> {
    match played {
        Err(error) if error.is::<NoDisplay>() => {
            progress.notice("there is no display, so the canyon is replayed to files");
            to_files(is_full, progress)
        }
        played => played.map(|()| DemoEnd::Played),
    }
}

pub(crate) fn to_files(is_full: bool, progress: &dyn Progress) -> Result<DemoEnd> {
    let cache = Cache::new(is_full)?;
    if !bake::is_whole(&cache.open_or_tabulate(progress)?) {
        let renderer = CanyonRenderer::new(cache.canyon.clone())?;
        let size = bake::choose_size(&cache.path, &renderer, progress)?;
        bake::fill(&cache.path, &renderer, size, progress)?;
    }
    super::showcase::write(&cache.path, progress).map(DemoEnd::Replayed)
}

/// Opens the demo's pack. One that is not baked yet is drawn live, while a thread bakes it.
pub(super) fn open(cache: &Cache, progress: &dyn Progress) -> Result<Opened> {
    let pack = cache.open_or_tabulate(progress)?;
    let bake = (!bake::is_whole(&pack)).then(|| BackgroundBake::start(cache)).transpose()?;
    let live_drawing = bake.map(|bake| LiveDrawing {
        scene: super::built_in::live_scene(cache.canyon.clone()),
        bake: Box::new(bake),
    });
    Ok(Opened { pack, live_drawing })
}

fn is_baked(cache: &Cache) -> bool {
    Pack::open(&cache.path).is_ok_and(|pack| bake::is_whole(&pack))
}
