//! `replay`: drives the playback loop with a controls file, and writes what it gives to files.

mod audio;
mod pictures;
mod run;
mod sheet;
mod video;

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use pictures::Pictures;
use run::ScriptedRun;

use super::script::Script;
use crate::pack::Pack;
use crate::support::output::{Outputs, PendingFile};
use crate::support::progress::Progress;
use crate::support::text::one_line;

#[derive(Default)]
pub(crate) struct Files {
    /// A folder, for a PNG file of each state.
    pub frames: Option<PathBuf>,
    /// A PNG file.
    pub sheet: Option<PathBuf>,
    pub audio: Option<PathBuf>,
    pub video: Option<PathBuf>,
}

/// Writes the id of each state to `ids`, a line each, and then the files.
pub(crate) fn replay(
    pack: &Arc<Pack>,
    script: &Script,
    files: &Files,
    outputs: &mut Outputs,
    ids: &mut impl Write,
    progress: &dyn Progress,
) -> Result<()> {
    let folder = files.frames.as_deref();
    folder.map(|folder| outputs.folder(folder)).transpose()?;
    let mut pending = |path: &Option<PathBuf>| outputs.optional_file(path.as_deref());
    let files = [pending(&files.sheet)?, pending(&files.audio)?, pending(&files.video)?];
    let [sheet, audio, video] = files.each_ref().map(|file| file.as_ref().map(PendingFile::path));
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
        let pictures = Pictures { folder, sheet, video: video.zip(audio), outputs };
        pack.repeat_if_tier_dropped(|pack| {
            progress.stage("Writing pictures", Some(count));
            pictures.write(pack, ScriptedRun::new(pack, script), count, progress)
        })?;
    }
    files.into_iter().flatten().try_for_each(PendingFile::finish)
}
