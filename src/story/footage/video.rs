//! Video files, through ffprobe and ffmpeg.

use std::io::{BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use image::RgbImage;
use serde::Deserialize;

use crate::pack::{FrameRate, limits};
use crate::story::script::Clip;
use crate::text::one_line;

/// Some containers seek only roughly, so decoding begins this long before the in point.
const RUN_UP: f64 = 3.0;
/// Sound past the out point, for the mixer to fade out with at a cut.
const SOUND_TAIL: f64 = 0.1;
/// Players take a video that names no matrix for BT.709 from this height up.
const HIGH_DEFINITION: u32 = 720;
const NO_FFMPEG: &str =
    "a video clip needs ffmpeg and ffprobe on the PATH; install them, or use numbered images";

pub(super) struct Video {
    pub path: PathBuf,
    pub seconds: f64,
    pub has_sound: bool,
    /// Something that may come out wrong. It goes on from the file's name.
    pub doubt: Option<&'static str>,
    stream: Stream,
}

#[derive(Deserialize)]
struct Probed {
    #[serde(default)]
    streams: Vec<Stream>,
    #[serde(default)]
    format: Format,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Format {
    start_time: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stream {
    index: u32,
    codec_type: String,
    width: u32,
    height: u32,
    start_time: String,
    duration: String,
    color_space: String,
    color_transfer: String,
    field_order: String,
    disposition: Disposition,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Disposition {
    attached_pic: u8,
}

impl Video {
    pub(super) fn probe(path: PathBuf) -> Result<Self> {
        // ffmpeg would read a relative path with a dash or a colon as an option or a protocol.
        let path = std::path::absolute(path)?;
        let Probed { streams, format } = serde_json::from_str(&probe(
            &path,
            &["-show_streams", "-show_format", "-of", "json"],
        )?)?;
        let has_sound = streams.iter().any(|stream| stream.codec_type == "audio");
        let is_film =
            |stream: &Stream| stream.codec_type == "video" && stream.disposition.attached_pic == 0;
        let stream = streams
            .into_iter()
            .find(is_film)
            .context("it has no pictures; for a sound, use track")?;
        if stream.width.max(stream.height) > limits::FRAME_SIDE {
            bail!("it is past the limit of {} pixels a side", limits::FRAME_SIDE);
        }
        let number = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
        let end = match number(&stream.duration) {
            Some(duration) => number(&stream.start_time).unwrap_or(0.0) + duration,
            // Matroska gives only the whole file's length, which may be its sound's.
            None => {
                let options = [
                    "-select_streams",
                    &stream.index.to_string(),
                    "-show_entries",
                    "packet=pts_time,duration_time",
                    "-of",
                    "csv=p=0",
                ];
                let ends = |line: &str| line.split(',').filter_map(number).sum::<f64>();
                probe(&path, &options)?.lines().map(ends).fold(0.0, f64::max)
            }
        };
        let seconds = end - number(&format.start_time).unwrap_or(0.0);
        if seconds <= 0.0 {
            bail!("its length is not known; save it as MP4 or Matroska");
        }
        let is_hdr = ["smpte2084", "arib-std-b67"].contains(&&*stream.color_transfer);
        let doubt = is_hdr.then_some("is HDR, and will look pale; tone-map it first");
        Ok(Self { path, seconds, has_sound, doubt, stream })
    }

    /// Gives `take` up to `frames` pictures in RGB, and writes the sound to a FLAC file. Gives
    /// whatever ffmpeg complained of.
    pub(super) fn decode(
        &self,
        (clip, frames): (&Clip, u32),
        (fps, size): (FrameRate, Option<[u32; 2]>),
        sound: Option<&Path>,
        mut take: impl FnMut(RgbImage) -> Result<()>,
    ) -> Result<String> {
        let (skipped, mut messages) = (clip.from.min(RUN_UP), tempfile::tempfile()?);
        let mut ffmpeg = Command::new("ffmpeg");
        ffmpeg.args(["-v", "error", "-nostdin", "-y"]);
        if clip.from > skipped {
            ffmpeg.args(["-ss", &format!("{:.6}", clip.from - skipped)]);
        }
        let filters = self.filters(clip, skipped, fps, size);
        ffmpeg.arg("-i").arg(&self.path).args([
            "-map",
            &format!("0:{}", self.stream.index),
            "-vf",
            &filters,
        ]);
        ffmpeg.args([
            "-c:v",
            "ppm",
            "-f",
            "image2pipe",
            "-frames:v",
            &frames.to_string(),
            "pipe:1",
        ]);
        if let Some(sound) = sound {
            let length = f64::from(frames) * fps.tick_seconds() + SOUND_TAIL;
            // The first resampler fills gaps with silence, so that the sound stays with its pictures.
            let filters = format!(
                "aresample=48000:async=1:min_hard_comp=0.01:first_pts=0,apad,atrim=start={skipped:.6}:duration={length:.6},asetpts=N/SR/TB"
            );
            ffmpeg.args([
                "-map",
                "0:a:0",
                "-af",
                &filters,
                "-c:a",
                "flac",
                "-sample_fmt",
                "s32",
                "-compression_level",
                "0",
            ]);
            ffmpeg.arg(std::path::absolute(sound)?);
        }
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
        let complaint = last_line(&text);
        if !status.success() {
            bail!("ffmpeg could not convert it: {complaint}");
        }
        Ok(complaint)
    }

    fn filters(&self, clip: &Clip, skipped: f64, fps: FrameRate, size: Option<[u32; 2]>) -> String {
        let Stream { color_space, field_order, width, height, .. } = &self.stream;
        let is_untagged = ["", "unknown", "reserved"].contains(&&**color_space);
        let is_large = *height >= HIGH_DEFINITION || *width >= HIGH_DEFINITION * 16 / 9;
        let matrix = clip.matrix.unwrap_or(if is_untagged && is_large { "bt709" } else { "auto" });
        let deinterlace = if ["tt", "bb", "tb", "bt"].contains(&&**field_order) {
            "yadif=deint=interlaced,"
        } else {
            ""
        };
        // Pixels become square, and the picture shrinks to fit.
        let [across, down] = size.unwrap_or([limits::FRAME_SIDE; 2]);
        let fit = format!("min(1,min({across}/(iw*sar),{down}/ih))");
        format!(
            "{deinterlace}settb=AVTB,setpts=PTS-{skipped:.6}/TB,fps={fps}:start_time=0,\
             scale=w='max(1,round(iw*sar*{fit}))':h='max(1,round(ih*{fit}))':in_color_matrix={matrix}\
             :flags=bicubic+accurate_rnd+full_chroma_int,format=rgb24"
        )
    }
}

fn probe(path: &Path, options: &[&str]) -> Result<String> {
    let mut ffprobe = Command::new("ffprobe");
    let output = ffprobe
        .args(["-v", "error"])
        .args(options)
        .arg(path)
        .stdin(Stdio::null())
        .output()
        .context(NO_FFMPEG)?;
    if !output.status.success() {
        bail!("ffmpeg cannot read it: {}", last_line(&output.stderr));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn last_line(messages: &[u8]) -> String {
    one_line(String::from_utf8_lossy(messages).lines().last().unwrap_or_default().trim())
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
