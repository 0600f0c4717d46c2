//! Decodes a video's pictures with ffmpeg, as RGBA and with each picture's time in a log. Colour, alpha and
//! the choice of a picture for each tick are then ours, the same as for images and whatever ffmpeg's version.

use std::io::BufReader;
use std::process::{Command, Stdio};
use std::sync::PoisonError;

use anyhow::{Context, Result, bail};
use image::DynamicImage;

use super::alpha::AlphaEvidence;
use super::cut::{Cut, fitted};
use super::frame_log::{self, FrameLog};
use super::probe::{Stream, Video};
use crate::make::media::ffmpeg::{self, MISSING};
use crate::make::media::picture::{Colours, Tagged};

/// A seek aims this many seconds before a keyframe, since some containers seek only roughly.
const SEEK_MARGIN: f64 = 1.5;
/// Pictures that come more than this many seconds before the cut's first are not converted.
const LEAD_IN: f64 = 0.25;
/// A video that names no matrix is taken to be BT.709 from this height up, as video software usually does.
const HIGH_DEFINITION: u32 = 720;

/// The kind of a video's alpha is judged from about this many of its pictures.
const ALPHA_SAMPLES: usize = 48;

impl Video {
    /// Gives `take` each picture with its time in the clip, from about the cut's first until `take` returns
    /// false. All pictures have one size, which fits within `most`.
    pub(super) fn decode(
        &self,
        cut: &Cut,
        most: Option<[u32; 2]>,
        mut take: impl FnMut(Tagged, f64) -> Result<bool>,
    ) -> Result<()> {
        let is_deep = matches!(self.colours, Colours::Space(space) if !space.has_srgb_curve());
        let filters = self.filters(cut, fitted(self.largest_size()?, most), is_deep);
        let is_premultiplied =
            cut.clip.is_premultiplied.map_or_else(|| self.is_premultiplied(), Ok)?;
        let command = self.reader(cut, &self.decoder())?;
        self.read_pictures(command, &filters, is_deep, |image, time| {
            take(Tagged { image, colours: self.colours.clone(), is_premultiplied }, time)
        })
    }

    /// Fails if ffmpeg reports an error as it decodes a whole stream. An error in a cut alone proves nothing,
    /// since it may come only from starting between two keyframes.
    pub(super) fn check_for_damage(&self, stream: &Stream) -> Result<()> {
        let mut whole_streams = self.whole_streams.lock().unwrap_or_else(PoisonError::into_inner);
        if whole_streams.contains(&stream.index) {
            return Ok(());
        }
        let mut log = FrameLog::new()?;
        let mut command = ffmpeg::with_input("ffmpeg", self.options, &self.path)?;
        command.args(frame_log::OPTIONS).args(["-map", &format!("0:{}", stream.index)]);
        // The filter drops every frame, so that any error must be the decoder's.
        let discard = if stream.channels > 0 { ["-af", "aselect=0"] } else { ["-vf", "select=0"] };
        command.args(discard).args(["-f", "null", "-"]);
        command.stderr(log.writer()?).status().context(MISSING)?;
        while log.next_picture()?.is_some() {}
        if !log.complaint.is_empty() {
            let part = if stream.channels > 0 { "its sound is" } else { "it is" };
            bail!(
                "{part} damaged: {}; copy or export it again, or keep it as it is with `ffmpeg -i FILE NEW.mp4`",
                log.complaint
            );
        }
        whole_streams.push(stream.index);
        Ok(())
    }

    /// True if the colours are multiplied by alpha. The whole video is sampled, so that all of its cuts agree.
    fn is_premultiplied(&self) -> Result<bool> {
        if !self.pictures.has_alpha() {
            return Ok(false);
        } else if let Some(known) = self.is_premultiplied.get() {
            return Ok(*known);
        }
        let options = [&self.decoder()[..], self.options].concat();
        let command = ffmpeg::with_input("ffmpeg", &options, &self.path)?;
        let step = self.starts.len().div_ceil(ALPHA_SAMPLES);
        let filters = format!("select='not(mod(n,{step}))',{}", frame_log::FILTERS);
        let mut evidence = AlphaEvidence::default();
        self.read_pictures(command, &filters, false, |image, _| {
            evidence.add(&image.into_rgba8());
            Ok(true)
        })?;
        let verdict = evidence.is_premultiplied().context(
            "its colours may or may not be multiplied by its alpha already; add premultiplied = true or false to its scene",
        )?;
        Ok(*self.is_premultiplied.get_or_init(|| verdict))
    }

    /// Returns the options that choose a decoder, where ffmpeg's own would drop the alpha.
    fn decoder(&self) -> Vec<&'static str> {
        self.pictures.alpha_decoder().into_iter().flat_map(|decoder| ["-c:v", decoder]).collect()
    }

    /// Runs ffmpeg, and gives `take` each picture with its time in the clip until it returns false.
    fn read_pictures(
        &self,
        mut command: Command,
        filters: &str,
        is_deep: bool,
        mut take: impl FnMut(DynamicImage, f64) -> Result<bool>,
    ) -> Result<()> {
        command.args(frame_log::OPTIONS).args(["-map", &format!("0:{}", self.pictures.index)]);
        command.args(["-vf", filters, self.fps_mode, "passthrough", "-enc_time_base", "1:1000000"]);
        command.args(["-pix_fmt", if is_deep { "rgba64be" } else { "rgba" }]);
        command.args(["-c:v", "pam", "-f", "image2pipe", "pipe:1"]);

        let mut log = FrameLog::new()?;
        let mut child =
            command.stdout(Stdio::piped()).stderr(log.writer()?).spawn().context(MISSING)?;
        let mut pictures = BufReader::new(child.stdout.take().context("ffmpeg has no pipe")?);
        let mut read_to_end = || {
            while let Some(image) = ffmpeg::read_picture(&mut pictures)? {
                let time = log.next_picture()?.and_then(|logged| logged.time);
                let time = time.context("a picture has no time; save it as MP4 or Matroska")?;
                if !take(image, time - self.origin - self.picture_delay)? {
                    return Ok(false);
                }
            }
            while log.next_picture()?.is_some() {}
            anyhow::Ok(true)
        };
        let has_ended = read_to_end();
        if !matches!(has_ended, Ok(true)) {
            let _ = child.kill();
        }
        let status = child.wait()?;
        let has_failed = has_ended? && !status.success();
        if !log.complaint.is_empty() {
            self.check_for_damage(&self.pictures)?;
        }
        if has_failed {
            bail!("ffmpeg could not convert it: {}", log.complaint);
        }
        Ok(())
    }

    /// Returns an ffmpeg command that reads the video from just before the cut, with more input `options`.
    pub(super) fn reader(&self, cut: &Cut, options: &[&str]) -> Result<Command> {
        let seek =
            self.seek(cut).map(|seek| format!("{:.6}", self.origin + seek - self.file_start));
        let mut options = [options, self.options, &["-copyts"]].concat();
        options.extend(seek.iter().flat_map(|seek| ["-noaccurate_seek", "-ss", seek]));
        ffmpeg::with_input("ffmpeg", &options, &self.path)
    }

    /// Returns the time in the clip to seek to, before the cut's keyframe, or `None` to read from the start.
    pub(super) fn seek(&self, cut: &Cut) -> Option<f64> {
        let keyframes = self.keyframes.iter().map(|time| time - self.origin);
        let last = keyframes.filter(|&time| time <= cut.clip.from).fold(0.0, f64::max);
        Some(last - SEEK_MARGIN).filter(|&seek| seek > 0.0)
    }

    /// Returns the size of the largest keyframe, since a recording may change its size or be turned partway.
    fn largest_size(&self) -> Result<[f64; 2]> {
        if let Some(size) = self.largest_size.get() {
            return Ok(*size);
        }
        let mut log = FrameLog::new()?;
        let mut command = ffmpeg::with_input("ffmpeg", &["-skip_frame", "nokey"], &self.path)?;
        command.args(frame_log::OPTIONS).args(["-map", &format!("0:{}", self.pictures.index)]);
        command.args(["-vf", frame_log::FILTERS, "-f", "null", "-"]);
        command.stderr(log.writer()?).status().context(MISSING)?;
        let mut largest = None::<[f64; 2]>;
        while let Some(logged) = log.next_picture()? {
            let is_larger = |size: &[f64; 2]| {
                largest.is_none_or(|[width, height]| size[0] * size[1] > width * height)
            };
            largest = logged.size.filter(is_larger).or(largest);
        }
        let stated = [self.pictures.width, self.pictures.height].map(f64::from);
        Ok(*self.largest_size.get_or_init(|| largest.unwrap_or(stated)))
    }

    fn filters(&self, cut: &Cut, [across, down]: [u32; 2], is_deep: bool) -> String {
        let Stream { color_space, field_order, width, height, .. } = &self.pictures;
        let is_untagged = ["", "unknown", "reserved"].contains(&&**color_space);
        let is_large = *height >= HIGH_DEFINITION || *width >= HIGH_DEFINITION * 16 / 9;
        let matrix =
            cut.clip.matrix.unwrap_or(if is_untagged && is_large { "bt709" } else { "auto" });
        let is_interlaced = ["tt", "bb", "tb", "bt"].contains(&&**field_order);
        let deinterlace = if is_interlaced { "yadif=deint=interlaced," } else { "" };
        let first = cut.schedule.start_of(cut.schedule.picture_on(cut.first));
        let start = self.origin + self.picture_delay + first - LEAD_IN;
        // Pixels become square, and the picture is fitted. The added .5 keeps rounding from leaving a bar.
        let fit = format!("min({across}.5/(iw*sar),{down}.5/ih)");
        let format = if is_deep { "rgba64le" } else { "rgba" };
        format!(
            "{deinterlace}select='not(lt(t,{start:.6}))',\
             scale=w='clip(round(iw*sar*{fit}),1,{across})':h='clip(round(ih*{fit}),1,{down})'\
             :in_color_matrix={matrix}:flags=bicubic+accurate_rnd+full_chroma_int,\
             format={format},pad={across}:{down}:-1:-1,{}",
            frame_log::FILTERS
        )
    }
}
