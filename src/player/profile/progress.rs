//! The levels of a game that have been won, and the endings of a pack that have been found.

use serde::{Deserialize, Serialize};

use crate::playback::game_file::GameFile;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SavedProgress {
    /// Of the game or the pack. It is for whoever reads the file.
    pub(super) title: String,
    /// Levels go by their names in the game's file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub won: Vec<String>,
    pub last_level: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub endings: Vec<String>,
    /// A later release's keys are kept for it.
    #[serde(flatten)]
    unknown: toml::Table,
}

impl SavedProgress {
    pub(crate) fn has_won(&self, game: &GameFile, level: usize) -> bool {
        self.won.iter().any(|name| game.is_named(level, name))
    }

    /// By the title, so that a new build of a game keeps what its players have done.
    pub(super) fn file(title: &str) -> String {
        format!("progress/{:08x}.toml", crc32fast::hash(title.as_bytes()))
    }
}
