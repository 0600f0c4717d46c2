//! Files to start from: a small game with the engine adapters of `tools/adapters`, and the words to translate.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::playback::words::ENGLISH_FILE;
use crate::support::output::Outputs;

macro_rules! adapters {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../tools/adapters/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = adapters![
    "README.md",
    "mutoscope.py",
    "game.py",
    "gym_adapter.py",
    "blender_adapter.py",
    "mutoscope_blender/__init__.py",
    "mutoscope_blender/anchors.py",
    "mutoscope_blender/animation.py",
    "mutoscope_blender/body.py",
    "mutoscope_blender/camera.py",
    "mutoscope_blender/checks.py",
    "mutoscope_blender/compositor.py",
    "mutoscope_blender/depth.py",
    "mutoscope_blender/figure.py",
    "mutoscope_blender/hero.py",
    "mutoscope_blender/output.py",
    "mutoscope_blender/pickups.py",
    "mutoscope_blender/shapes.py",
    "mutoscope_blender/sprites.py",
    "mutoscope_blender/stage.py",
    "build_scene.py",
    "godot/project.godot",
    "godot/mutoscope.gd",
    "godot/game.gd",
    "godot/game.tscn",
];

const WORDS: &str = "words.toml";

/// Writes the project, and returns its README's path. Without `force`, nothing is written if any file exists.
pub(crate) fn write(folder: &Path, force: bool) -> Result<PathBuf> {
    write_files(folder, FILES, force).map(|()| folder.join("README.md"))
}

/// Writes the whole English table into the folder, and returns the file's path.
pub(crate) fn write_words(folder: &Path, force: bool) -> Result<PathBuf> {
    write_files(folder, &[(WORDS, ENGLISH_FILE)], force).map(|()| folder.join(WORDS))
}

/// `files` has the name and the text of each file.
fn write_files(folder: &Path, files: &[(&str, &str)], force: bool) -> Result<()> {
    let outputs = Outputs::new(force, [""; 0]);
    for path in files.iter().map(|(name, _)| folder.join(name)) {
        outputs.check_place(&path).and(outputs.check_free(&path))?;
    }
    files
        .iter()
        .try_for_each(|(name, text)| outputs.write_in_folder(&folder.join(name), text.as_bytes()))
}
