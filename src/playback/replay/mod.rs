//! Drives the playback loop with a controls file, and writes the pictures and the sound to files.

mod audio;
mod overlay;
mod pictures;
mod run;
mod sheet;
pub(crate) mod shown_frame;
mod video;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
pub(crate) use overlay::Look;
use pictures::Pictures;
use run::ReplayRun;

use super::controls_file::ControlSequence;
use super::session::Session;
use crate::pack::{Pack, State};
use crate::support::output::{Outputs, PendingFile};
use crate::support::progress::Progress;

#[derive(Default)]
pub(crate) struct Files {
    /// A folder, for a PNG file of each state.
    pub frames: Option<PathBuf>,
    /// A PNG file, for the contact sheet.
    pub sheet: Option<PathBuf>,
    pub audio: Option<PathBuf>,
    pub video: Option<PathBuf>,
    pub look: Look,
}

/// Gives `report` the run's states and the session at its end, and then writes the files.
pub(crate) fn replay(
    pack: &Arc<Pack>,
    sequence: &ControlSequence,
    files: &Files,
    outputs: &mut Outputs,
    report: impl FnOnce(&[State], &Session) -> Result<()>,
    progress: &dyn Progress,
) -> Result<()> {
    let folder = files.frames.as_deref();
    let look = files.look;
    folder.map(|folder| outputs.folder(folder)).transpose()?;
    let mut pending = |path: &Option<PathBuf>| outputs.optional_file(path.as_deref());
    let files = [pending(&files.sheet)?, pending(&files.audio)?, pending(&files.video)?];
    let [sheet, audio, video] = files.each_ref().map(|file| file.as_ref().map(PendingFile::path));
    video.map(|_| video::check_ffmpeg()).transpose()?;

    // The run is played once for each kind of output, since a video needs its sound whole first.
    let mut run = ReplayRun::new(pack, sequence)?;
    let mut states = Vec::new();
    while let Some(step) = run.next(None, |_| {})? {
        states.push(step.state);
    }
    report(&states, &run.playback.simulation)?;
    let count = states.len() as u64;

    let scratch = video.map(|_| tempfile::tempdir()).transpose()?;
    let scratch_audio = scratch.as_ref().map(|folder| folder.path().join("sound.wav"));
    let audio = audio.or(scratch_audio.as_deref());
    if let Some(path) = audio {
        progress.stage("Mixing", Some(count));
        audio::write(pack, ReplayRun::new(pack, sequence)?, count, path, progress)?;
    }
    if folder.or(sheet).or(video).is_some() {
        let pictures = Pictures { folder, sheet, video: video.zip(audio), look, outputs };
        pack.repeat_if_tier_dropped(|pack| {
            progress.stage("Writing pictures", Some(count));
            pictures.write(pack, ReplayRun::new(pack, sequence)?, count, progress)
        })?;
    }
    files.into_iter().flatten().try_for_each(PendingFile::finish)
}
