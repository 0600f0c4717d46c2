//! Encodes and decodes H.264 with the user's ffmpeg. H.264 is the codec that most devices decode in hardware,
//! and x264 encodes it about ten times as quickly as libvpx does VP9.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use image::RgbImage;
use serde::{Deserialize, Serialize};

use super::ycbcr;
use crate::make::media::ffmpeg::last_line;

pub(super) const HOW_TO_GET_FFMPEG: &str = "Put ffmpeg 5.1 or later, with libx264, on the PATH: \
    `winget install ffmpeg`, `brew install ffmpeg` or `sudo apt install ffmpeg`";
/// No frame is reordered, so a decoder need hold none back. The range is limited, because Firefox clips a full one.
/// The third mode of adaptive quantisation spends more on dark parts.
const X264: &str = "bframes=0:scenecut=0:keyint=infinite:psy=0:aq-mode=3:aq-strength=0.6:chroma-qp-offset=-2:\
    fullrange=off:colorprim=bt709:transfer=iec61966-2-1:colormatrix=bt709:chromaloc=1";
/// The types of NAL unit, which is H.264's packet.
const SLICES: [u8; 2] = [1, 5];
const SEQUENCE_PARAMETERS: u8 = 7;
const PICTURE_PARAMETERS: u8 = 8;
const START_CODE: [u8; 4] = [0, 0, 0, 1];

/// What a decoder is configured with, under the names that WebCodecs has.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::make::publish) struct Config {
    pub codec: String,
    pub coded_width: u32,
    pub coded_height: u32,
}

/// One video of one GOP at one size.
pub(super) struct Track {
    pub config: Config,
    /// Each picture's bytes, in the form of Annex B. Only the first is a key frame.
    pub chunks: Vec<Vec<u8>>,
}

pub(super) struct Encoding {
    /// The size of the pictures that are given. An odd side is padded by a pixel.
    pub size: [u32; 2],
    pub outputs: Vec<Output>,
    pub fps: f64,
    /// x264's constant rate factor. Six more halve the bytes.
    pub rate_factor: u8,
}

/// How one track is encoded.
pub(super) struct Output {
    /// Both sides are even.
    pub size: [u32; 2],
    /// The bits a second beyond which the rate factor gives way. A GOP may take about a fifth more.
    pub most_rate: f64,
}

impl Encoding {
    /// Encodes the pictures at each size. One ffmpeg takes one core, and so gives the same bytes each time.
    pub(super) fn run(
        &self,
        pictures: impl Iterator<Item = Result<RgbImage>>,
    ) -> Result<Vec<Track>> {
        let folder = tempfile::tempdir().context("the temporary folder")?;
        let [width, height] = ycbcr::padded(self.size);
        let mut command = ffmpeg(folder.path())?;
        command.args(words(&format!(
            "-f rawvideo -pix_fmt yuv420p -s {width}x{height} -framerate {} -i -",
            self.fps
        )));
        for (at, &Output { size: [width, height], most_rate }) in self.outputs.iter().enumerate() {
            let rate = most_rate.clamp(1e4, 2e8) as u32;
            command.args(words(&format!(
                "-vf scale={width}:{height}:flags=bicubic+accurate_rnd,setsar=0 -c:v libx264 -threads 1 \
                 -preset faster -crf {} -maxrate {rate} -bufsize {} -x264-params {X264} -f h264 {at}.h264",
                self.rate_factor,
                rate / 2
            )));
        }
        let mut child = command.stdin(Stdio::piped()).spawn().context("ffmpeg did not start")?;
        let mut input = child.stdin.take().context("ffmpeg has no input")?;
        let mut count = 0;
        let fed = pictures.into_iter().try_for_each(|picture| {
            count += 1;
            anyhow::Ok(input.write_all(&ycbcr::planes(&picture?))?)
        });
        drop(input);
        check(child.wait()?.success(), folder.path())?;
        fed?;
        let read = |(at, &Output { size, .. }): (usize, &Output)| {
            let track = Track::parse(&fs::read(folder.path().join(format!("{at}.h264")))?, size)?;
            ensure!(track.chunks.len() == count, "ffmpeg did not encode each picture once");
            Ok(track)
        };
        self.outputs.iter().enumerate().map(read).collect()
    }
}

/// Decodes one picture of each track, and enlarges it to the `size` that was given, as the player does.
pub(super) fn decode(tracks: &[Track], picture: usize, size: [u32; 2]) -> Result<Vec<RgbImage>> {
    let folder = tempfile::tempdir().context("the temporary folder")?;
    let [width, height] = ycbcr::padded(size);
    let mut command = ffmpeg(folder.path())?;
    for (at, track) in tracks.iter().enumerate() {
        fs::write(folder.path().join(format!("{at}.h264")), track.chunks[..=picture].concat())?;
        command.args(words(&format!("-threads 1 -probesize 32 -f h264 -i {at}.h264")));
    }
    for at in 0..tracks.len() {
        command.args(words(&format!(
            "-map {at} -vf trim=start_frame={picture},setpts=0,\
             scale={width}:{height}:flags=bilinear+accurate_rnd+full_chroma_int \
             -frames:v 1 -pix_fmt rgb24 -f rawvideo {at}.rgb"
        )));
    }
    check(command.status().context("ffmpeg did not start")?.success(), folder.path())?;
    let read = |at: usize| {
        let pixels = fs::read(folder.path().join(format!("{at}.rgb")))?;
        RgbImage::from_raw(width, height, pixels).context("ffmpeg did not decode what it encoded")
    };
    (0..tracks.len()).map(read).collect()
}

/// Returns the command for an ffmpeg that works in the folder, and writes its messages to a file there.
fn ffmpeg(folder: &Path) -> Result<Command> {
    let mut command = Command::new("ffmpeg");
    command.args(words("-v error -filter_threads 1")).current_dir(folder);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(folder.join("log"))?);
    Ok(command)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace()
}

fn check(has_succeeded: bool, folder: &Path) -> Result<()> {
    if !has_succeeded {
        bail!("ffmpeg failed: {}", last_line(&fs::read(folder.join("log"))?));
    }
    Ok(())
}

impl Track {
    /// Cuts a stream into its pictures, each of which is one slice. What a decoder does not need is left out.
    fn parse(stream: &[u8], [coded_width, coded_height]: [u32; 2]) -> Result<Self> {
        let starts = Vec::from_iter(memchr::memmem::find_iter(stream, &START_CODE[1..]));
        let ends = starts.iter().copied().skip(1).chain([stream.len()]);
        let mut codec = None;
        let mut chunks = Vec::new();
        let mut chunk = Vec::new();
        for (start, end) in starts.iter().zip(ends) {
            let unit = &stream[start + 3..end];
            // A unit never ends in a zero, so that belongs to the next start code.
            let unit = unit.strip_suffix(&[0]).unwrap_or(unit);
            let kind = unit.first().map_or(0, |header| header & 0x1f);
            if let (SEQUENCE_PARAMETERS, [_, profile, constraints, level, ..]) = (kind, unit) {
                codec = Some(format!("avc1.{profile:02x}{constraints:02x}{level:02x}"));
            }
            if SLICES.contains(&kind) || [SEQUENCE_PARAMETERS, PICTURE_PARAMETERS].contains(&kind) {
                chunk.extend(START_CODE.iter().chain(unit));
            }
            if SLICES.contains(&kind) {
                chunks.push(std::mem::take(&mut chunk));
            }
        }
        let codec = codec.context("ffmpeg wrote no H.264")?;
        Ok(Self { config: Config { codec, coded_width, coded_height }, chunks })
    }
}
