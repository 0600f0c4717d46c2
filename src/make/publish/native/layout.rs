//! The files of a native folder, and how to tell those that `publish` wrote from the user's own.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::program::{PLAYER, is_player};
use crate::pack::Manifest;
use crate::pack::write::is_in_pack;
use crate::support::canvas::{from_png, png};
use crate::support::own_files::may_delete;

pub(super) const GAME: &str = "game.toml";
pub(super) const ICON: &str = "icon.png";
pub(super) const LEVELS: &str = "levels";
pub(super) const LICENCES: &str = "licences";
pub(super) const MIT: &str = "licences/player-MIT.txt";
pub(super) const APACHE: &str = "licences/player-Apache.txt";
pub(super) const THIRD_PARTY: &str = "licences/third-party.txt";
pub(super) const CREDITS: &str = "licences/credits.txt";

/// The keys are in the order in which they are written.
#[derive(Serialize, Deserialize)]
struct GameText {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    former_ids: Vec<u32>,
    icon: String,
    levels: Vec<String>,
    title: String,
}

pub(super) fn game_text(title: &str, levels: &[String], former_ids: &[u32]) -> String {
    let text = GameText {
        former_ids: former_ids.to_vec(),
        icon: ICON.to_owned(),
        levels: levels.to_vec(),
        title: title.to_owned(),
    };
    toml::to_string(&text).unwrap_or_default()
}

pub(super) fn credits(levels: &[PathBuf]) -> String {
    let line = |level: &PathBuf| {
        let manifest = Manifest::of_pack(level).ok()?;
        Some(format!("{}: {}\n", manifest.title?, manifest.credits?))
    };
    levels.iter().filter_map(line).collect()
}

/// The files and folders in it that an earlier `publish --native` wrote, and that nobody has changed since.
/// They are known by their content, so that a folder needs no list of them.
pub(super) fn published_files(folder: &Path) -> HashSet<PathBuf> {
    let mut own = HashSet::new();
    if !folder.join(MIT).is_file() {
        return own;
    }
    own.extend([LEVELS, LICENCES, MIT, APACHE, THIRD_PARTY].map(|name| folder.join(name)));
    let read = |path: &Path| path.is_file().then(|| fs::read(path).ok()).flatten();
    let text = String::from_utf8(read(&folder.join(GAME)).unwrap_or_default()).unwrap_or_default();
    let game = toml::from_str::<GameText>(&text).ok();
    let is_as_written = |game: &GameText| {
        game_text(&game.title, &game.levels, &game.former_ids) == text.replace('\r', "")
    };
    own.extend(game.as_ref().is_some_and(is_as_written).then(|| folder.join(GAME)));

    let levels = game.iter().flat_map(|game| &game.levels).map(|level| folder.join(level));
    let levels =
        Vec::from_iter(levels.filter(|level| level.parent() == Some(&folder.join(LEVELS))));
    for level in &levels {
        let entries = WalkDir::new(level).follow_root_links(false).into_iter().flatten();
        let is_own = |inner: &[&str]| inner == [""] || is_in_pack(inner, usize::MAX);
        own.extend(
            entries
                .filter(|entry| may_delete(entry, level, &is_own))
                .map(|entry| entry.into_path()),
        );
    }
    let is_our_png = |bytes: Vec<u8>| {
        from_png(&bytes).is_ok_and(|image| png(&image.into_rgba8()).is_ok_and(|ours| ours == bytes))
    };
    own.extend(read(&folder.join(ICON)).is_some_and(is_our_png).then(|| folder.join(ICON)));
    let has_our_credits = read(&folder.join(CREDITS)) == Some(credits(&levels).into_bytes());
    own.extend(has_our_credits.then(|| folder.join(CREDITS)));

    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    // A player under its own name is one that the user put there.
    let renamed = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with(PLAYER));
    own.extend(renamed.map(|entry| entry.path()).filter(|path| is_player(path)));
    own.retain(|path| !path.is_symlink());
    own
}
