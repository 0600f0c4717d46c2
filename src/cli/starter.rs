use std::path::PathBuf;

use anyhow::Result;

use super::Terminal;
use crate::make::game::starter;

/// Write a starter project: a shot, a game, Blender's add-on, and adapters for Python, Gymnasium, Godot and Blender
#[derive(clap::Args)]
pub(super) struct Starter {
    /// The folder to write into. It is made if it does not exist
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Write only words.toml, which has the menus' words for you to translate
    #[arg(long)]
    words: bool,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

impl Starter {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        if self.words {
            let path = starter::write_words(&self.folder, self.force)?;
            let path = path.display();
            terminal
                .say(&format!("Wrote {path}; translate it, and name it as `words` in game.toml"));
            return Ok(());
        }
        let readme = starter::write(&self.folder, self.force)?;
        terminal.say(&format!("Wrote a starter project; {} says how to go on", readme.display()));
        Ok(())
    }
}
