//! The starter project: a small game and the engine adapters, embedded from `tools/adapters`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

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

/// Returns the path of its README. Without `force`, nothing is written if any of the files exists.
pub(crate) fn write(folder: &Path, force: bool) -> Result<PathBuf> {
    let files = FILES.map(|(name, text)| (folder.join(name), text));
    let mut existing = files.iter().filter(|(path, _)| path.exists());
    existing.try_for_each(|(path, _)| check_file(path, force))?;
    for (path, text) in &files {
        let folder = path.parent().unwrap_or(folder);
        fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
        PendingFile::new(path, force)?.fill(text)?;
    }
    Ok(folder.join("README.md"))
}
