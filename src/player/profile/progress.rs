//! The levels of a game that have been won, and the endings of a pack that have been found.

use serde::{Deserialize, Serialize};

use crate::playback::game_file::GameFile;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SavedProgress {
    /// The title of the game or the pack. It is stored only for a person who reads the file.
    pub(super) title: String,
    /// The levels that have been won, by their names in `game.toml`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub won: Vec<String>,
    pub last_level: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub endings: Vec<String>,
    /// Keys that only a later release knows, which are written back unchanged.
    #[serde(flatten)]
    unknown: toml::Table,
}

impl SavedProgress {
    pub(crate) fn has_won(&self, game: &GameFile, level: usize) -> bool {
        self.won.iter().any(|name| game.is_named(level, name))
    }

    /// Names the file by the title, so that a new build of a game keeps its users' progress.
    pub(super) fn file(title: &str) -> String {
        format!("progress/{:08x}.toml", crc32fast::hash(title.as_bytes()))
    }
}
