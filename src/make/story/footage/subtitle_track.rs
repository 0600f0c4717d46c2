//! Extracts a video's own subtitle track with ffmpeg.

use anyhow::{Result, bail};

use super::probe::{Stream, Video};
use crate::make::media::ffmpeg;
use crate::make::story::subtitles::Subtitles;
use crate::pack::FrameRate;

/// The subtitle codecs that hold pictures and no text.
const PICTURE_CODECS: [&str; 4] = ["dvd_subtitle", "dvb_subtitle", "hdmv_pgs_subtitle", "xsub"];

impl Video {
    pub(super) fn read_subtitles(&self, track: &Stream, fps: FrameRate) -> Result<Subtitles> {
        // A format that we read is copied, since ffmpeg's conversion loses words and adds markup.
        let [codec, format] = match &*track.codec_name {
            "subrip" => ["copy", "srt"],
            "webvtt" => ["copy", "webvtt"],
            "ass" => ["copy", "ass"],
            name if PICTURE_CODECS.contains(&name) => bail!(
                "it holds pictures, and no text; give the scene subtitles = \"FILE.srt\", or subtitles = false"
            ),
            _ => ["srt", "srt"],
        };
        let stream = format!("0:{}", track.index);
        let outputs = ["-map", &stream, "-c:s", codec, "-f", format, "pipe:1"];
        let printed = ffmpeg::convert(&["-copyts"], &self.path, &outputs)?;
        match str::from_utf8(&printed.output) {
            Ok(text) if printed.complaint.is_empty() => Subtitles::of_track(text, self.origin, fps),
            _ => bail!(
                "it is damaged, or is not UTF-8; give the scene subtitles = \"FILE.srt\", or subtitles = false. {}",
                printed.complaint
            ),
        }
    }
}
