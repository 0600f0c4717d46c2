use std::fs;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Terminal, run};
use crate::pack::Pack;
use crate::playback::replay::{Outputs, replay};
use crate::support::output::{PendingFile, check_distinct, prepare_folder};

/// Run a controls file with no display, and print the id of each state
#[derive(clap::Args)]
pub(super) struct Replay {
    /// The pack's folder
    pack: PathBuf,
    /// One control a line, with an optional count of ticks: `left 12`
    #[arg(long, value_name = "FILE")]
    controls: PathBuf,
    /// Start at this scene of a story, or at the state with this id
    #[arg(long, value_name = "SCENE")]
    from: Option<String>,
    /// Write each state's picture into this folder, as 000000.png onward
    #[arg(long, value_name = "DIR")]
    frames: Option<PathBuf>,
    /// Write a contact sheet of 16 pictures from all through the run
    #[arg(long, value_name = "FILE.png")]
    sheet: Option<PathBuf>,
    /// Write the sound, as 48 kHz 16-bit stereo
    #[arg(long, value_name = "FILE.wav")]
    audio: Option<PathBuf>,
    /// Write pictures and sound through ffmpeg
    #[arg(long, value_name = "FILE.mp4")]
    video: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

impl Replay {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let (pack, script) = run::prepare(
            Pack::open(&self.pack)?,
            self.from.as_deref(),
            Some(&self.controls),
            terminal,
        )?;
        let script = script.unwrap_or_default();
        check_distinct(&[
            Some(&self.controls),
            self.sheet.as_deref(),
            self.audio.as_deref(),
            self.video.as_deref(),
        ])?;
        if let Some(folder) = &self.frames {
            prepare_folder(folder, self.force)?;
        }
        let pending = |path: &Option<PathBuf>| {
            path.as_ref().map(|path| PendingFile::new(path, self.force)).transpose()
        };
        let (sheet, audio, video) =
            (pending(&self.sheet)?, pending(&self.audio)?, pending(&self.video)?);
        if let Some(folder) = &self.frames {
            remove_old_frames(folder)?;
        }
        let outputs = Outputs {
            frames: self.frames.as_deref(),
            sheet: sheet.as_ref().map(PendingFile::path),
            audio: audio.as_ref().map(PendingFile::path),
            video: video.as_ref().map(PendingFile::path),
        };
        replay(&pack, &script, &outputs, &mut BufWriter::new(io::stdout().lock()), terminal)?;
        [sheet, audio, video].into_iter().flatten().try_for_each(PendingFile::finish)
    }
}

/// A longer run's frames would otherwise pass for the end of this one.
fn remove_old_frames(folder: &Path) -> Result<()> {
    let old = (0..)
        .map(|tick| crate::playback::replay::frame_path(folder, tick))
        .take_while(|path| path.is_file());
    old.into_iter()
        .try_for_each(|path| fs::remove_file(&path).with_context(|| path.display().to_string()))
}
