use std::path::PathBuf;

use anyhow::Result;

use super::Terminal;
use crate::make::game::starter;

/// Write a starter project: a game, and adapters for Python, Gymnasium, Godot and Blender
#[derive(clap::Args)]
pub(super) struct Starter {
    /// The folder to write into. It is made if it does not exist
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

impl Starter {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let readme = starter::write(&self.folder, self.force)?;
        terminal.say(&format!("Wrote a starter project; {} says how to go on", readme.display()));
        Ok(())
    }
}
