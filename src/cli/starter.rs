use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Terminal;
use crate::support::output::{PendingFile, check_file};

macro_rules! adapters {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../../tools/adapters/", $name)))),*]
    };
}

const FILES: [(&str, &str); 10] = adapters![
    "README.md",
    "mutoscope.py",
    "game.py",
    "gym_adapter.py",
    "blender_adapter.py",
    "build_scene.py",
    "godot/project.godot",
    "godot/mutoscope.gd",
    "godot/game.gd",
    "godot/game.tscn",
];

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
        let files = FILES.map(|(name, text)| (self.folder.join(name), text));
        let mut existing = files.iter().filter(|(path, _)| path.exists());
        existing.try_for_each(|(path, _)| check_file(path, self.force))?;
        for (path, text) in &files {
            let folder = path.parent().unwrap_or(&self.folder);
            fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
            PendingFile::new(path, self.force)?.fill(text)?;
        }
        terminal
            .say(&format!("Wrote a starter project; {} says how to go on", files[0].0.display()));
        Ok(())
    }
}
