//! Runs a script through the player's core and mixer, with no display, GPU or sound device.

mod audio;
mod pictures;
mod sheet;
mod video;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::pack::Pack;
use crate::playback::script::Script;
use crate::playback::session::{Session, Step};
use crate::support::progress::Progress;
use crate::support::text::{counted, one_line};
use pictures::Pictures;
use sheet::Sheet;
use video::Video;

pub(crate) struct Outputs<'a> {
    /// A folder that exists.
    pub frames: Option<&'a Path>,
    /// A PNG file.
    pub sheet: Option<&'a Path>,
    pub audio: Option<&'a Path>,
    pub video: Option<&'a Path>,
}

/// Writes the id of each state to `ids`, a line each.
pub(crate) fn replay(
    pack: &Pack,
    script: &Script,
    outputs: &Outputs,
    ids: &mut impl Write,
    progress: &dyn Progress,
) -> Result<()> {
    if outputs.video.is_some() {
        video::check_ffmpeg()?;
    }
    let mut count = 0;
    for step in steps(pack, script) {
        writeln!(ids, "{}", one_line(&pack.name(step?.state)?))?;
        count += 1;
    }
    ids.flush()?;

    let scratch = outputs.video.map(|_| tempfile::tempdir()).transpose()?;
    let scratch_audio = scratch.as_ref().map(|folder| folder.path().join("sound.wav"));
    let audio = outputs.audio.or(scratch_audio.as_deref());
    if let Some(path) = audio {
        progress.stage("Mixing", Some(count));
        audio::write(pack, steps(pack, script), count, path, progress)?;
    }
    let wants_all = outputs.frames.is_some() || outputs.video.is_some();
    if !wants_all && outputs.sheet.is_none() {
        return Ok(());
    }

    progress.stage("Writing pictures", Some(count));
    let mut pictures = Pictures::new(pack);
    let mut video =
        outputs.video.zip(audio).map(|(path, audio)| Video::new(path, audio, pack.frame_rate()));
    let mut sheet = outputs.sheet.map(|path| (path, Sheet::new(count)));
    for step in steps(pack, script) {
        let step = step?;
        progress.advance(1)?;
        if !wants_all && !sheet.as_ref().is_some_and(|(_, sheet)| sheet.wants(step.tick)) {
            continue;
        }
        let image = pictures.show(pack.graph().frame(step.state)?);
        if let Some(folder) = outputs.frames {
            let path = frame_path(folder, step.tick);
            image.save(&path).with_context(|| path.display().to_string())?;
        }
        video.as_mut().map(|video| video.add(image)).transpose()?;
        sheet.iter_mut().for_each(|(_, sheet)| sheet.add(step.tick, image));
    }
    if let Some((path, sheet)) = sheet {
        sheet
            .finish()
            .save_with_format(path, image::ImageFormat::Png)
            .with_context(|| path.display().to_string())?;
    }
    video.map(Video::finish).transpose()?;
    if let Some(cause) = &pictures.first_damage {
        let count = counted(pictures.damaged, "corrupt frame");
        progress
            .warning(&format!("{count} replaced by the one before, marked. The first: {cause}"));
    }
    Ok(())
}

pub(crate) fn frame_path(folder: &Path, tick: u64) -> PathBuf {
    folder.join(format!("{tick:06}.png"))
}

fn steps<'a>(
    pack: &'a Pack,
    script: &Script,
) -> impl Iterator<Item = crate::pack::Result<Step>> + use<'a> {
    let mut session = Session::new(pack, Some(script.clone()));
    std::iter::from_fn(move || session.tick(pack).transpose())
}
