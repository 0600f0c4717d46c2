//! Files to start from: a shot and a small game with the adapters of `tools/adapters`, the add-on, and the words to translate.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::playback::words::ENGLISH_FILE;
use crate::support::output::Outputs;

macro_rules! adapters {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../tools/adapters/", $name)))),*]
    };
}

/// The scripts that `runner` gives to Blender.
const RUNNER: &[(&str, &str)] = adapters![
    "mutoscope.py",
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
    "mutoscope_blender/version.py",
    "runner_blender.py",
    "runner_game.py",
    "mutoscope_runner/__init__.py",
    "mutoscope_runner/actions.py",
    "mutoscope_runner/body.py",
    "mutoscope_runner/cast.py",
    "mutoscope_runner/handling.py",
    "mutoscope_runner/pickups.py",
    "mutoscope_runner/rig.py",
    "mutoscope_runner/solids.py",
    "mutoscope_runner/survey.py",
    "mutoscope_runner/track.py",
    "mutoscope_runner/way.py",
];

const OTHERS: &[(&str, &str)] = adapters![
    "README.md",
    "build_shot.py",
    "shot.toml",
    "game.py",
    "gym_adapter.py",
    "build_scene.py",
    "godot/project.godot",
    "godot/mutoscope.gd",
    "godot/game.gd",
    "godot/game.tscn",
];

/// The files of the add-on, which go into a zip.
const ADDON: &[(&str, &str)] = adapters![
    "mutoscope_addon/__init__.py",
    "mutoscope_addon/blender_manifest.toml",
    "mutoscope_addon/job.py",
    "mutoscope_addon/operators.py",
    "mutoscope_addon/panel.py",
    "mutoscope_addon/settings.py",
];
const ADDON_ZIP: &str = "mutoscope_addon.zip";

const WORDS: &str = "words.toml";

/// Writes the project, and returns its README's path. Without `force`, nothing is written if any file exists.
pub(crate) fn write(folder: &Path, force: bool) -> Result<PathBuf> {
    let addon = zipped(ADDON)?;
    let texts = RUNNER.iter().chain(OTHERS).map(|(name, text)| (*name, text.as_bytes()));
    let files = Vec::from_iter(texts.chain([(ADDON_ZIP, &addon[..])]));
    write_files(folder, &files, force).map(|()| folder.join("README.md"))
}

/// Returns the name and the text of each script that `runner` needs.
pub(crate) fn runner_scripts() -> impl Iterator<Item = (&'static str, &'static str)> {
    RUNNER.iter().copied()
}

fn zipped(files: &[(&str, &str)]) -> Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(*name, SimpleFileOptions::default())?;
        zip.write_all(text.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}

/// Writes the whole English table into the folder, and returns the file's path.
pub(crate) fn write_words(folder: &Path, force: bool) -> Result<PathBuf> {
    write_files(folder, &[(WORDS, ENGLISH_FILE.as_bytes())], force).map(|()| folder.join(WORDS))
}

/// `files` has the name and the bytes of each file.
fn write_files(folder: &Path, files: &[(&str, &[u8])], force: bool) -> Result<()> {
    let outputs = Outputs::new(force, [""; 0]);
    for path in files.iter().map(|(name, _)| folder.join(name)) {
        outputs.check_place(&path).and(outputs.check_free(&path))?;
    }
    files.iter().try_for_each(|(name, bytes)| outputs.write_in_folder(&folder.join(name), bytes))
}
