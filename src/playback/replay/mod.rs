//! `replay`: drives the playback loop with a controls file, and writes what it gives to files.

mod audio;
mod pictures;
mod run;
mod sheet;
mod video;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use pictures::{Pictures, frame_path};

use run::ScriptedRun;

use super::script::Script;
use crate::pack::Pack;
use crate::support::output::{PendingFile, prepare_folder};
use crate::support::progress::Progress;
use crate::support::text::one_line;

#[derive(Default)]
pub(crate) struct Outputs {
    /// A folder, for a PNG file of each state.
    pub frames: Option<PathBuf>,
    /// A PNG file.
    pub sheet: Option<PathBuf>,
    pub audio: Option<PathBuf>,
    pub video: Option<PathBuf>,
    /// Replace files that exist.
    pub force: bool,
}

/// Writes the id of each state to `ids`, a line each, and then the outputs.
pub(crate) fn replay(
    pack: &Arc<Pack>,
    script: &Script,
    outputs: &Outputs,
    ids: &mut impl Write,
    progress: &dyn Progress,
) -> Result<()> {
    let folder = outputs.frames.as_deref();
    folder.map(|folder| prepare_folder(folder, outputs.force)).transpose()?;
    let pending = |path: &Option<PathBuf>| {
        path.as_ref().map(|path| PendingFile::new(path, outputs.force)).transpose()
    };
    let files = [pending(&outputs.sheet)?, pending(&outputs.audio)?, pending(&outputs.video)?];
    let [sheet, audio, video] = files.each_ref().map(|file| file.as_ref().map(PendingFile::path));
    folder.map(remove_old_frames).transpose()?;
    video.map(|_| video::check_ffmpeg()).transpose()?;

    // The run is played once for each kind of output, since a video needs its sound whole first.
    let (mut run, mut count) = (ScriptedRun::new(pack, script), 0);
    while let Some(step) = run.next(None, |_| {})? {
        writeln!(ids, "{}", one_line(&pack.name(step.state)?))?;
        count += 1;
    }
    ids.flush()?;

    let scratch = video.map(|_| tempfile::tempdir()).transpose()?;
    let scratch_audio = scratch.as_ref().map(|folder| folder.path().join("sound.wav"));
    let audio = audio.or(scratch_audio.as_deref());
    if let Some(path) = audio {
        progress.stage("Mixing", Some(count));
        audio::write(pack, ScriptedRun::new(pack, script), count, path, progress)?;
    }
    if folder.or(sheet).or(video).is_some() {
        progress.stage("Writing pictures", Some(count));
        let pictures = Pictures { folder, sheet, video: video.zip(audio) };
        pictures.write(pack, ScriptedRun::new(pack, script), count, progress)?;
    }
    files.into_iter().flatten().try_for_each(PendingFile::finish)
}

/// A longer run's frames would otherwise pass for the end of this one.
fn remove_old_frames(folder: &Path) -> Result<()> {
    let mut old = (0..).map(|tick| frame_path(folder, tick)).take_while(|path| path.is_file());
    old.try_for_each(|path| std::fs::remove_file(&path).with_context(|| path.display().to_string()))
}
