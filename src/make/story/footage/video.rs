//! A video's pictures and sound, through ffmpeg. Both keep the file's own times, and so stay in step.

use std::io::{BufRead, BufReader, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use image::RgbImage;

use super::Cut;
use super::probe::{NO_FFMPEG, Stream, Video, last_line};
use crate::pack::{FrameRate, limits};

/// A seek aims this long before a keyframe, since some containers seek only roughly.
const RUN_UP: f64 = 1.5;
/// Sound past the out point, for the mixer to fade out with at a cut.
const SOUND_TAIL: f64 = 0.1;
/// Keeps times above zero between the sound's two passes.
const HEADROOM: f64 = 100.0;
const FLAC_CHANNELS: u32 = 8;
/// Players take a video that names no matrix for BT.709 from this height up.
const HIGH_DEFINITION: u32 = 720;

impl Video {
    /// Gives `take` up to all of the cut's pictures, in RGB. Gives whatever ffmpeg complained of.
    pub(super) fn decode(
        &self,
        cut: &Cut,
        fps: FrameRate,
        size: Option<[u32; 2]>,
        mut take: impl FnMut(RgbImage) -> Result<()>,
    ) -> Result<String> {
        let (mut ffmpeg, mut messages) = (self.reader(cut), tempfile::tempfile()?);
        // New filters, for pictures that change their size, would lose count of time.
        ffmpeg.args(["-reinit_filter", "0", "-i"]).arg(&self.path);
        ffmpeg.args([
            "-map",
            &format!("0:{}", self.pictures.index),
            "-vf",
            &self.filters(cut, fps, size),
        ]);
        ffmpeg.args([
            "-c:v",
            "ppm",
            "-f",
            "image2pipe",
            "-frames:v",
            &cut.frames.to_string(),
            "pipe:1",
        ]);
        let mut child = ffmpeg
            .stdout(Stdio::piped())
            .stderr(messages.try_clone()?)
            .spawn()
            .context(NO_FFMPEG)?;
        let mut pictures = BufReader::new(child.stdout.take().context("ffmpeg has no pipe")?);
        let taken = std::iter::from_fn(|| read_picture(&mut pictures).transpose())
            .try_for_each(|picture| take(picture?));
        if taken.is_err() {
            let _ = child.kill();
        }
        let (status, mut text) = (child.wait()?, Vec::new());
        taken?;
        messages.rewind().and_then(|()| messages.read_to_end(&mut text))?;
        if !status.success() {
            bail!("ffmpeg could not convert it: {}", last_line(&text));
        }
        Ok(if self.seeks_roughly && self.seek(cut).is_some() {
            String::new()
        } else {
            last_line(&text)
        })
    }

    /// As FLAC. The first pass gives one format throughout, so that the second can keep time.
    pub(super) fn write_sound(
        &self,
        sound: &Stream,
        cut: &Cut,
        fps: FrameRate,
        path: &Path,
    ) -> Result<()> {
        let (mut first, mut messages) = (self.reader(cut), tempfile::tempfile()?);
        let fold = if sound.channels > FLAC_CHANNELS { "pan=stereo|c0=c0|c1=c1," } else { "" };
        let shift = format!(
            "{fold}aresample=48000,asetpts=PTS+({:.6})/TB",
            HEADROOM - self.origin - self.seek(cut).unwrap_or(0.0)
        );
        first.arg("-i").arg(&self.path).args([
            "-map",
            &format!("0:{}", sound.index),
            "-af",
            &shift,
        ]);
        first.args(["-c:a", "pcm_f32le", "-f", "nut", "pipe:1"]);
        let mut first = first
            .stdout(Stdio::piped())
            .stderr(messages.try_clone()?)
            .spawn()
            .context(NO_FFMPEG)?;
        let (start, length) = (
            HEADROOM + cut.clip.from - self.seek(cut).unwrap_or(0.0),
            f64::from(cut.frames) * fps.tick_seconds() + SOUND_TAIL,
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
        let output = second.stdin(first.stdout.take().context("ffmpeg has no pipe")?).output();
        let _ = first.kill().and(first.wait());
        let output = output.context(NO_FFMPEG)?;
        if !output.status.success() {
            let mut text = output.stderr;
            messages.rewind().and_then(|()| messages.read_to_end(&mut text))?;
            bail!(
                "ffmpeg could not convert its sound, which mute = true leaves out: {}",
                last_line(&text)
            );
        }
        Ok(())
    }

    /// ffmpeg, up to where it is given its input.
    fn reader(&self, cut: &Cut) -> Command {
        let mut ffmpeg = Command::new("ffmpeg");
        ffmpeg.args(["-v", "error", "-nostdin", "-copyts"]);
        if let Some(seek) = self.seek(cut) {
            ffmpeg.args([
                "-noaccurate_seek",
                "-ss",
                &format!("{:.6}", self.origin + seek - self.file_start),
            ]);
        }
        ffmpeg
    }

    /// In the clip's time: before the last keyframe that the cut needs.
    fn seek(&self, cut: &Cut) -> Option<f64> {
        let keyframes = self.keyframes.iter().map(|time| time - self.origin);
        let last = keyframes.filter(|&time| time <= cut.clip.from).fold(0.0, f64::max);
        Some(last - RUN_UP).filter(|&seek| seek > 0.0)
    }

    fn filters(&self, cut: &Cut, fps: FrameRate, size: Option<[u32; 2]>) -> String {
        let Stream { color_space, field_order, width, height, .. } = &self.pictures;
        let is_untagged = ["", "unknown", "reserved"].contains(&&**color_space);
        let is_large = *height >= HIGH_DEFINITION || *width >= HIGH_DEFINITION * 16 / 9;
        let matrix =
            cut.clip.matrix.unwrap_or(if is_untagged && is_large { "bt709" } else { "auto" });
        let deinterlace = if ["tt", "bb", "tb", "bt"].contains(&&**field_order) {
            "yadif=deint=interlaced,"
        } else {
            ""
        };
        // Pixels become square, and the picture shrinks to fit.
        let [across, down] = size.unwrap_or([limits::FRAME_SIDE; 2]);
        let fit = format!("min(1,min({across}/(iw*sar),{down}/ih))");
        // The microseconds settle a frame that lies halfway between two ticks, the same way for any cut.
        let start = self.origin + self.picture_delay + cut.clip.from - 5e-6;
        format!(
            "{deinterlace}settb=AVTB,setpts=PTS-({start:.6})/TB,fps={fps}:start_time=0,\
             scale=w='max(1,round(iw*sar*{fit}))':h='max(1,round(ih*{fit}))':in_color_matrix={matrix}\
             :flags=bicubic+accurate_rnd+full_chroma_int,format=rgb24"
        )
    }
}

/// One PPM, as ffmpeg writes them. None at the end.
fn read_picture(pictures: &mut impl BufRead) -> Result<Option<RgbImage>> {
    let mut header = String::new();
    for _ in 0..3 {
        pictures.read_line(&mut header)?;
    }
    let side = |at| {
        header.split_whitespace().nth(at)?.parse().ok().filter(|side| *side <= limits::FRAME_SIDE)
    };
    let Some((width, height)) = side(1).zip(side(2)) else { return Ok(None) };
    let mut picture = RgbImage::new(width, height);
    Ok(pictures.read_exact(&mut picture).ok().map(|()| picture))
}
