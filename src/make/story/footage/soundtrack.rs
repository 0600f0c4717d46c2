//! A video's sound, through ffmpeg. It keeps the file's own times, and so stays in step with the pictures.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::cut::Cut;
use super::probe::{Stream, Video};
use crate::make::media::ffmpeg::{MISSING, last_line};
use crate::pack::FrameRate;

/// Sound past the out point, for the mixer to fade out with at a cut.
const TAIL: f64 = 0.1;
/// Keeps times above zero between the two passes.
const HEADROOM: f64 = 100.0;
const FLAC_CHANNELS: u32 = 8;

impl Video {
    /// As FLAC. The first pass gives one format throughout, so that the second can keep time.
    pub(super) fn write_sound(
        &self,
        sound: &Stream,
        cut: &Cut,
        fps: FrameRate,
        path: &Path,
    ) -> Result<()> {
        let (mut first, mut messages) = (self.reader(cut, &[])?, tempfile::tempfile()?);
        let fold = fold(sound.channels);
        let shift = format!(
            "{fold}aresample=48000,asetpts=PTS+({:.6})/TB",
            HEADROOM - self.origin - self.seek(cut).unwrap_or(0.0)
        );
        first.args(["-map", &format!("0:{}", sound.index), "-af", &shift]);
        first.args(["-c:a", "pcm_f32le", "-f", "nut", "pipe:1"]);
        // Our end of the pipe stays open, so the first pass has nothing to complain of but its input.
        let (pipe, writer) = std::io::pipe()?;
        first.stdout(writer).stderr(messages.try_clone()?);
        let mut child = first.spawn().context(MISSING)?;
        // The command holds the pipe's other end, and the second pass would wait for that to close.
        drop(first);
        let (start, length) = (
            HEADROOM + cut.clip.from - self.seek(cut).unwrap_or(0.0),
            f64::from(cut.frames) * fps.tick_seconds() + TAIL,
        );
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

/// The filter that mixes all channels equally into one, where there are more than FLAC holds.
fn fold(channels: u32) -> String {
    if channels <= FLAC_CHANNELS {
        return String::new();
    }
    let gain = f64::from(channels).sqrt().recip();
    let terms = Vec::from_iter((0..channels).map(|channel| format!("{gain:.6}*c{channel}")));
    format!("pan=mono|c0={},", terms.join("+"))
}
