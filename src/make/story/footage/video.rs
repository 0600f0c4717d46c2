//! A video's pictures, through ffmpeg.

use std::io::BufReader;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::cut::{Cut, fitted};
use super::frame_log::{self, FrameLog};
use super::probe::{Stream, Video};
use crate::make::ffmpeg::{self, MISSING};
use crate::make::picture::{Colours, Space, Tagged};

/// A seek aims this long before a keyframe, since some containers seek only roughly.
const RUN_UP: f64 = 1.5;
/// Pictures that come this long before the cut's first are not converted.
const LEAD_IN: f64 = 0.25;
/// Players take a video that names no matrix for BT.709 from this height up.
const HIGH_DEFINITION: u32 = 720;

impl Video {
    /// Gives `take` each picture with its time in the clip, from about the cut's first until it returns
    /// false. They have one size, of at most `most`. Returns whatever ffmpeg complained of.
    pub(super) fn decode(
        &self,
        cut: &Cut,
        most: Option<[u32; 2]>,
        mut take: impl FnMut(Tagged, f64) -> Result<bool>,
    ) -> Result<String> {
        let Stream { color_primaries, color_transfer, .. } = &self.pictures;
        let space = Space::named(color_primaries, color_transfer);
        let colours = Colours::or_unknown(
            space,
            format!("colour space ({color_primaries}, {color_transfer})"),
        );
        let is_deep = space.is_some_and(|space| !space.has_srgb_curve());
        let filters = self.filters(cut, fitted(self.largest_size()?, most), is_deep);
        let decoder = self.pictures.alpha_decoder().map(|decoder| ["-c:v", decoder]);
        let mut command = self.reader(cut, decoder.as_ref().map_or(&[], |option| option))?;
        command.args(frame_log::OPTIONS).args(["-map", &format!("0:{}", self.pictures.index)]);
        command.args([
            "-vf",
            &filters,
            self.fps_mode,
            "passthrough",
            "-enc_time_base",
            "1:1000000",
        ]);
        command.args(["-pix_fmt", if is_deep { "rgba64be" } else { "rgba" }]);
        command.args(["-c:v", "pam", "-f", "image2pipe", "pipe:1"]);

        let mut log = FrameLog::new()?;
        let mut child =
            command.stdout(Stdio::piped()).stderr(log.writer()?).spawn().context(MISSING)?;
        let mut pictures = BufReader::new(child.stdout.take().context("ffmpeg has no pipe")?);
        let is_premultiplied = cut.clip.is_premultiplied.unwrap_or(false);
        let mut read_to_end = || {
            while let Some(image) = ffmpeg::read_picture(&mut pictures)? {
                let time = log.next_picture()?.and_then(|logged| logged.time);
                let time = time.context("a picture has no time; save it as MP4 or Matroska")?;
                let picture = Tagged { image, colours: colours.clone(), is_premultiplied };
                if !take(picture, time - self.origin - self.picture_delay)? {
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
        if has_ended? && !status.success() {
            bail!("ffmpeg could not convert it: {}", log.complaint);
        }
        Ok(if self.seeks_roughly && self.seek(cut).is_some() {
            String::new()
        } else {
            log.complaint
        })
    }

    /// ffmpeg, with its input and any `options` for that.
    pub(super) fn reader(&self, cut: &Cut, options: &[&str]) -> Result<Command> {
        let seek =
            self.seek(cut).map(|seek| format!("{:.6}", self.origin + seek - self.file_start));
        let mut options = [options, self.options, &["-copyts"]].concat();
        options.extend(seek.iter().flat_map(|seek| ["-noaccurate_seek", "-ss", seek]));
        ffmpeg::with_input("ffmpeg", &options, &self.path)
    }

    /// In the clip's time: before the last keyframe that the cut needs.
    pub(super) fn seek(&self, cut: &Cut) -> Option<f64> {
        let keyframes = self.keyframes.iter().map(|time| time - self.origin);
        let last = keyframes.filter(|&time| time <= cut.clip.from).fold(0.0, f64::max);
        Some(last - RUN_UP).filter(|&seek| seek > 0.0)
    }

    /// Of its keyframes, since a recording may change its size or be turned partway.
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
        // Pixels become square, and the picture is fitted. The halves keep rounding from leaving a bar.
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
