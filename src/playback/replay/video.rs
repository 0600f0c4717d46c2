//! Pipes a run's pictures to ffmpeg.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, anyhow};
use image::RgbImage;
use image::imageops::{self, FilterType};

use crate::pack::FrameRate;

pub(super) fn check_ffmpeg() -> Result<()> {
    let found = Command::new("ffmpeg").arg("-version").stdin(Stdio::null()).output();
    found
        .map(drop)
        .context("--video needs ffmpeg on the PATH; install it, or use --frames and --audio")
}

pub(super) struct Video<'a> {
    path: &'a Path,
    audio: &'a Path,
    rate: FrameRate,
    /// None until the first picture, which sets the video's size.
    encoder: Option<Encoder>,
}

struct Encoder {
    child: Child,
    messages: File,
    size: (u32, u32),
}

impl<'a> Video<'a> {
    pub(super) fn new(path: &'a Path, audio: &'a Path, rate: FrameRate) -> Self {
        Self { path, audio, rate, encoder: None }
    }

    pub(super) fn add(&mut self, image: &RgbImage) -> Result<()> {
        let encoder = match &mut self.encoder {
            Some(encoder) => encoder,
            None => self.encoder.insert(self.start(image.dimensions())?),
        };
        let fitted = (image.dimensions() != encoder.size).then(|| letterbox(image, encoder.size));
        let pixels = fitted.as_ref().unwrap_or(image);
        match encoder.child.stdin.as_mut().map(|pipe| pipe.write_all(pixels)) {
            Some(Ok(())) => Ok(()),
            _ => Err(encoder.failure()),
        }
    }

    pub(super) fn finish(self) -> Result<()> {
        let Some(mut encoder) = self.encoder else { return Ok(()) };
        if encoder.child.wait()?.success() { Ok(()) } else { Err(encoder.failure()) }
    }

    fn start(&self, (width, height): (u32, u32)) -> Result<Encoder> {
        // Video software wants even sides, and limited-range BT.709 that is tagged as such. The tags go on
        // the frames, because newer releases of ffmpeg take them from there and not from the output's
        // options.
        const FILTER: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:out_range=tv,format=yuv420p,\
            setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1";
        let messages = tempfile::tempfile()?;
        let child = Command::new("ffmpeg")
            .args(["-v", "error", "-y", "-f", "rawvideo", "-pixel_format", "rgb24"])
            .args(["-video_size", &format!("{width}x{height}")])
            .args(["-framerate", &self.rate.to_string(), "-i", "pipe:0"])
            // ffmpeg would read a relative path with a dash or a colon as an option or a protocol.
            .arg("-i")
            .arg(std::path::absolute(self.audio)?)
            .args(["-vf", FILTER])
            .args(["-crf", "18", "-b:a", "192k", "-movflags", "+faststart", "-f", "mp4"])
            .arg(std::path::absolute(self.path)?)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(messages.try_clone()?)
            .spawn()
            .context("ffmpeg did not start")?;
        Ok(Encoder { child, messages, size: (width, height) })
    }
}

impl Encoder {
    fn failure(&mut self) -> anyhow::Error {
        let _ = self.child.wait();
        let mut messages = String::new();
        let _ = self.messages.rewind().and_then(|()| self.messages.read_to_string(&mut messages));
        anyhow!("ffmpeg could not write the video: {}", messages.trim())
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn letterbox(image: &RgbImage, (width, height): (u32, u32)) -> RgbImage {
    let scale = (f64::from(width) / f64::from(image.width()))
        .min(f64::from(height) / f64::from(image.height()));
    let side = |from: u32, most: u32| ((f64::from(from) * scale).round() as u32).clamp(1, most);
    let fitted = [side(image.width(), width), side(image.height(), height)];
    let scaled = imageops::resize(image, fitted[0], fitted[1], FilterType::Triangle);
    let left = (width - scaled.width()) / 2;
    let top = (height - scaled.height()) / 2;
    let mut canvas = RgbImage::new(width, height);
    imageops::replace(&mut canvas, &scaled, left.into(), top.into());
    canvas
}
