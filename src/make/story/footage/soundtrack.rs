//! Extracts a video's sound with ffmpeg. It keeps the file's times, and so stays in step with the pictures.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::cut::Cut;
use super::probe::{Stream, Video};
use crate::make::media::ffmpeg::{MISSING, last_line};
use crate::pack::FrameRate;

/// The seconds of sound that are kept past the end of a cut, for the mixer to fade out with.
const TAIL: f64 = 0.1;
/// The seconds that are added to all times between the two passes, to keep them above zero.
const TIME_OFFSET: f64 = 100.0;
const FLAC_CHANNELS: u32 = 8;

impl Video {
    /// Writes the cut's sound as FLAC. One pass gives it a single format, so that a second can keep time.
    pub(super) fn write_sound(
        &self,
        sound: &Stream,
        cut: &Cut,
        fps: FrameRate,
        path: &Path,
    ) -> Result<()> {
        let mut first = self.reader(cut, &[])?;
        let mut messages = tempfile::tempfile()?;
        let fold = fold(sound.channels);
        let shift = format!(
            "{fold}aresample=48000,asetpts=PTS+({:.6})/TB",
            TIME_OFFSET - self.origin - self.seek(cut).unwrap_or(0.0)
        );
        first.args(["-map", &format!("0:{}", sound.index), "-af", &shift]);
        first.args(["-c:a", "pcm_f32le", "-f", "nut", "pipe:1"]);
        // Our end of the pipe stays open, so any error of the first pass concerns its input.
        let (pipe, writer) = std::io::pipe()?;
        first.stdout(writer).stderr(messages.try_clone()?);
        let mut child = first.spawn().context(MISSING)?;
        // The command holds the pipe's other end, and the second pass would wait for that to close.
        drop(first);
        let start = TIME_OFFSET + cut.clip.from - self.seek(cut).unwrap_or(0.0);
        let length = f64::from(cut.frames) * fps.tick_seconds() + TAIL;
        // The resampler fills gaps with silence.
        let filters = format!(
            "aresample=async=1:min_hard_comp=0.01:first_pts=0,apad,atrim=start={start:.6}:duration={length:.6},asetpts=N/SR/TB"
        );
        let mut second = Command::new("ffmpeg");
        second.args(["-v", "error", "-y", "-copyts", "-f", "nut", "-i", "pipe:0", "-af", &filters]);
        second
            .args(["-c:a", "flac", "-sample_fmt", "s32", "-compression_level", "0"])
            .arg(std::path::absolute(path)?);
        let output = pipe.try_clone().and_then(|pipe| second.stdin(pipe).output());
        let _ = child.kill().and(child.wait());
        let output = output.context(MISSING)?;
        let mut complaints = Vec::new();
        messages.rewind().and_then(|()| messages.read_to_end(&mut complaints))?;
        if !complaints.is_empty() {
            self.check_for_damage(sound)?;
        }
        if !output.status.success() {
            let text = [output.stderr, complaints].concat();
            bail!(
                "ffmpeg could not convert its sound, which mute = true leaves out: {}",
                last_line(&text)
            );
        }
        Ok(())
    }
}

/// Returns a filter that mixes all channels equally into one, if there are more than FLAC holds.
fn fold(channels: u32) -> String {
    if channels <= FLAC_CHANNELS {
        return String::new();
    }
    let gain = f64::from(channels).sqrt().recip();
    let terms = Vec::from_iter((0..channels).map(|channel| format!("{gain:.6}*c{channel}")));
    format!("pan=mono|c0={},", terms.join("+"))
}
