//! The starter project: a small game and the engine adapters, embedded from `tools/adapters`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::support::output::Outputs;

macro_rules! adapters {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../../../tools/adapters/", $name)))),*]
    };
}

const FILES: [(&str, &str); 11] = adapters![
    "README.md",
    "mutoscope.py",
    "game.py",
    "gym_adapter.py",
    "blender_adapter.py",
    "blender_pickups.py",
    "build_scene.py",
    "godot/project.godot",
    "godot/mutoscope.gd",
    "godot/game.gd",
    "godot/game.tscn",
];

/// Writes the project, and returns its README's path. Without `force`, nothing is written if any file exists.
pub(crate) fn write(folder: &Path, force: bool) -> Result<PathBuf> {
    let files = FILES.map(|(name, text)| (folder.join(name), text));
    let outputs = Outputs::new(force, [""; 0]);
    files
        .iter()
        .try_for_each(|(path, _)| outputs.check_place(path).and(outputs.check_free(path)))?;
    files.iter().try_for_each(|(path, text)| outputs.write_in_folder(path, text.as_bytes()))?;
    Ok(folder.join("README.md"))
}
