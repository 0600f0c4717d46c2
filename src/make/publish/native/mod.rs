//! Publishes a game as a folder with the native player under its own name and icon.

mod folder;
mod layout;
mod names;
mod program;
mod record;
mod unrecorded;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use walkdir::WalkDir;

use super::game::{Request, level_names, made_distinct};
use crate::playback::game_file::{GameFile, level_id};
use crate::support::atomic::{folder_of, write_file};
use crate::support::canvas::png;
use crate::support::progress::{Progress, Unwatched};
use layout::{CREDITS, GAME, ICON, LEVELS, OWN_LICENCES, THIRD_PARTY};
use program::Player;

#[derive(Serialize)]
pub(crate) struct Report {
    pub program: PathBuf,
    pub program_bytes: u64,
    pub bytes: u64,
}

/// Writes the native folder. `player` defaults to the one that was built with this program.
pub(crate) fn publish(
    request: &Request,
    player: Option<&Path>,
    progress: &dyn Progress,
) -> Result<Report> {
    let file = request.read_game(progress)?;
    let player = Player::read(player)?;
    let name = names::of_program(&file.title, player.is_for_windows());
    let mut inputs = request.inputs(&file);
    inputs.push(player.path.clone());
    let destination = folder::Destination::claim(request, inputs, &name)?;
    let new = destination.work.new_output();

    let levels = level_paths(level_names(&file));
    let places = levels.iter().map(|level| new.join(level));
    let game = request.trim_levels(&file, places.collect(), progress)?;
    let write = |name: &str, bytes: &[u8]| {
        let path = new.join(name);
        fs::create_dir_all(folder_of(&path)).with_context(|| path.display().to_string())?;
        write_file(&path, bytes)
    };
    OWN_LICENCES.iter().try_for_each(|(name, text)| write(name, text.as_bytes()))?;
    write(THIRD_PARTY, player.licences.as_bytes())?;
    let credits = layout::credits(&game.levels);
    (!credits.is_empty()).then(|| write(CREDITS, credits.as_bytes())).transpose()?;
    write(ICON, &png(&game.icon)?)?;
    write(GAME, layout::game_text(&game.title, &levels, &former_ids(&file, &levels)).as_bytes())?;
    let program_bytes = player.write_as(&new.join(&name), &game)?;
    GameFile::read(&new.join(GAME), &Unwatched).with_context(|| {
        format!("{}: was not published, since it would not start", request.game.display())
    })?;
    record::write(&new)?;

    let sizes = WalkDir::new(&new).into_iter().flatten().filter_map(|file| file.metadata().ok());
    let bytes = sizes.filter(fs::Metadata::is_file).map(|file| file.len()).sum();
    destination.install(progress)?;
    Ok(Report { program: request.output.join(name), program_bytes, bytes })
}

/// Returns each level's path within the folder. The player saves progress under these paths.
fn level_paths<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let names = made_distinct(names.map(names::of_level), str::to_lowercase);
    names.iter().map(|name| format!("{LEVELS}/{name}")).collect()
}

/// Returns the ids that the levels had when their names held the author's paths, since users may have saved
/// progress under those. The list is empty if no level's name has changed.
fn former_ids(file: &GameFile, levels: &[String]) -> Vec<u32> {
    let former = level_paths(file.levels.iter().map(|level| &*level.name));
    let ids = former.iter().map(|name| level_id(&file.title, name));
    if former == levels { Vec::new() } else { ids.collect() }
}
