//! The names of the files in a native folder, and the text of its `game.toml` and credits.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::pack::Manifest;

pub(super) const GAME: &str = "game.toml";
pub(super) const ICON: &str = "icon.png";
pub(super) const RECORD: &str = "published.txt";
pub(super) const LEVELS: &str = "levels";
pub(super) const LICENCES: &str = "licences";
pub(super) const THIRD_PARTY: &str = "licences/third-party.txt";
pub(super) const CREDITS: &str = "licences/credits.txt";

/// The path and the text of each of the player's own licences.
pub(super) const OWN_LICENCES: [(&str, &str); 2] = [
    ("licences/player-MIT.txt", include_str!("../../../../LICENSE-MIT")),
    ("licences/player-Apache.txt", include_str!("../../../../LICENSE-APACHE")),
];

/// A published `game.toml`. The fields are in the order in which they are written.
#[derive(Serialize, Deserialize)]
pub(super) struct GameText {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_ids: Vec<u32>,
    icon: String,
    pub levels: Vec<String>,
    pub title: String,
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
