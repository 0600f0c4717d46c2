//! Asks ffprobe about a video. A video's stated length is often a guess, so every packet is counted.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::rate::Pace;
use crate::make::media::ffmpeg;
use crate::make::media::picture::{Colours, Space, movie_profile};
use crate::pack::{FrameRate, limits};

/// The longest delay or padding that a codec adds, in seconds. A shorter gap before the first picture is
/// dropped, and so is sound that outlasts the pictures by less.
const CODEC_DELAY: f64 = 0.1;
/// A file is truncated if it gives errors and is this many seconds shorter than it says.
const SHORTFALL: f64 = 0.5;

pub(super) struct Video {
    pub path: PathBuf,
    /// The length of the pictures or the sound, whichever lasts longer.
    pub seconds: f64,
    /// The time in the clip at which each picture begins, in rising order.
    pub starts: Vec<f64>,
    pub pace: Option<Pace>,
    pub colours: Colours,
    /// A digest of the packets and of ffmpeg's version. Hashing the file would miss a playlist's other files.
    pub fingerprint: blake3::Hash,
    /// The size and the kind of alpha each take a pass over the video, so they are found only when needed.
    pub largest_size: OnceLock<[f64; 2]>,
    pub is_premultiplied: OnceLock<bool>,
    /// The indices of the streams that have been decoded from end to end with no error.
    pub whole_streams: Mutex<Vec<u32>>,
    pub pictures: Stream,
    pub sound: Option<Stream>,
    /// The default track, or else a forced one, or else the first.
    pub subtitles: Option<Stream>,
    /// The time in the file at which the clip begins. `file_start` and `keyframes` are in the file's time too.
    pub origin: f64,
    pub file_start: f64,
    pub keyframes: Vec<f64>,
    /// The seconds by which the decoder delays pictures, if the file has only their times of decoding.
    pub picture_delay: f64,
    /// The input options that ffmpeg needs for this file.
    pub options: &'static [&'static str],
    /// The name of the option `-fps_mode`, which was `-vsync` before ffmpeg 5.1.
    pub fps_mode: &'static str,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Probed {
    streams: Vec<Stream>,
    format: Format,
    program_version: Program,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Program {
    version: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Format {
    format_name: String,
    start_time: String,
    duration: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Stream {
    pub index: u32,
    pub width: u32,
    pub height: u32,
    pub channels: u32,
    pub color_space: String,
    pub field_order: String,
    color_primaries: String,
    color_transfer: String,
    pix_fmt: String,
    r_frame_rate: String,
    avg_frame_rate: String,
    has_b_frames: u32,
    codec_type: String,
    pub codec_name: String,
    disposition: Disposition,
    tags: Tags,
    side_data_list: Vec<SideData>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Tags {
    #[serde(alias = "ALPHA_MODE")]
    alpha_mode: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct SideData {
    side_data_type: String,
    dv_bl_signal_compatibility_id: Option<u8>,
}

impl Stream {
    /// Returns the decoder that keeps a WebM's alpha, which ffmpeg's own decoders drop.
    pub(super) fn alpha_decoder(&self) -> Option<&'static str> {
        match (&*self.codec_name, &*self.tags.alpha_mode) {
            ("vp8", "1") => Some("libvpx"),
            ("vp9", "1") => Some("libvpx-vp9"),
            _ => None,
        }
    }

    /// True if the stream is marked as default or forced.
    pub(super) fn is_marked(&self) -> bool {
        self.disposition.default != 0 || self.disposition.forced != 0
    }

    pub(super) fn has_alpha(&self) -> bool {
        const NAMES: [&str; 10] =
            ["yuva", "gbrap", "ya", "rgba", "bgra", "argb", "abgr", "ayuv", "vuya", "uyva"];
        self.alpha_decoder().is_some() || NAMES.iter().any(|name| self.pix_fmt.starts_with(name))
    }

    /// Returns the rates that the video may have been made at, the likeliest first. ffprobe's `r_frame_rate`
    /// can be the rate of fields, and the mean rate of a phone's film is a little off a whole number.
    fn stated_rates(&self) -> Vec<FrameRate> {
        let parse = |rate: &str| rate.parse::<FrameRate>().ok();
        let mean = parse(&self.avg_frame_rate);
        let usual = mean.and_then(|mean| match mean.ratio() {
            (_, 1 | 2 | 1001) => Some(mean),
            _ => parse(&mean.per_second().round().to_string()),
        });
        [parse(&self.r_frame_rate), usual, mean].into_iter().flatten().collect()
    }

    fn colours(&self, path: &Path) -> Result<Colours> {
        let Self { color_primaries, color_transfer, side_data_list, .. } = self;
        if side_data_list.iter().any(|data| data.dv_bl_signal_compatibility_id == Some(0)) {
            bail!(
                "its colours are in Dolby Vision alone, which cannot be converted; export it as HDR10 or SDR"
            );
        } else if side_data_list.iter().any(|data| data.side_data_type == "ICC Profile") {
            let profile = movie_profile(path)?;
            return profile
                .map(Colours::Profile)
                .context("its ICC profile cannot be read; export it as BT.709");
        }
        Space::named(color_primaries, color_transfer).map(Colours::Space).with_context(|| {
            format!("its colour space ({color_primaries}, {color_transfer}) cannot be converted; export it as BT.709")
        })
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Disposition {
    default: u8,
    forced: u8,
    attached_pic: u8,
}

struct Timeline {
    first: f64,
    end: f64,
    /// The times of the packets that are not discarded, in rising order.
    starts: Vec<f64>,
    keyframes: Vec<f64>,
    /// The length of a frame if the first packet has only a time of decoding, and otherwise zero.
    untimed_frame: f64,
    runs_backward: bool,
    /// A digest of each packet's times and checksum.
    digest: blake3::Hash,
    /// The last error that ffprobe printed, if any.
    complaint: String,
}

impl Video {
    pub(super) fn probe(path: PathBuf) -> Result<Self> {
        let shown = ["-show_streams", "-show_format", "-show_program_version", "-of", "json"];
        let printed = ffmpeg::probe(&path, &shown)?;
        let Probed { streams, format, program_version } =
            serde_json::from_str(&String::from_utf8_lossy(&printed.output))?;
        let chosen = |kind: &str| {
            let fits = |it: &&Stream| it.codec_type == kind && it.disposition.attached_pic == 0;
            let rank = |it: &&Stream| [it.disposition.default == 0, !it.is_marked()];
            streams.iter().filter(fits).min_by_key(rank).cloned()
        };
        let pictures = chosen("video").context("it has no pictures; for a sound, use track")?;
        if pictures.width.max(pictures.height) > limits::FRAME_SIDE {
            bail!("it is past the limit of {} pixels a side", limits::FRAME_SIDE);
        }
        // An MPEG program stream gives a time to only some of its pictures.
        let options: &[&str] =
            if format.format_name == "mpeg" { &["-fflags", "+genpts"] } else { &[] };
        let timeline = timeline_of(&path, options, &pictures)?;
        let Timeline { first, mut end, starts, keyframes, complaint, .. } = timeline;
        let mut fingerprint = blake3::Hasher::new();
        fingerprint.update(program_version.version.as_bytes()).update(timeline.digest.as_bytes());
        let sound = chosen("audio").filter(|sound| sound.channels > 0);
        let sound_timeline = sound.as_ref().map(|sound| timeline_of(&path, options, sound));
        if let Some(sound) = sound_timeline.transpose()? {
            fingerprint.update(sound.digest.as_bytes());
            end = if sound.end > end + CODEC_DELAY { sound.end } else { end };
        }
        let file_start = number(&format.start_time).unwrap_or(first);
        let origin = if first - file_start < CODEC_DELAY { first } else { file_start };
        let is_short =
            number(&format.duration).is_some_and(|stated| stated > end - origin + SHORTFALL);
        if is_short && !complaint.is_empty() {
            bail!("it is cut short or damaged: {complaint}");
        } else if timeline.runs_backward {
            bail!(
                "its times start over partway, as in joined files; `ffmpeg -i FILE -c copy NEW.mkv` mends that"
            );
        } else if starts.is_empty() || end <= origin {
            bail!("its length is not known; save it as MP4 or Matroska");
        }
        let release = program_version.version.trim_start_matches('n');
        let is_before_5_1 = release.starts_with("4.") || release.starts_with("5.0");
        Ok(Self {
            fps_mode: if is_before_5_1 { "-vsync" } else { "-fps_mode" },
            colours: pictures.colours(&path)?,
            pace: Pace::of(&starts, &pictures.stated_rates()),
            fingerprint: fingerprint.finalize(),
            path,
            options,
            seconds: end - origin,
            starts: starts.iter().map(|start| start - origin).collect(),
            largest_size: OnceLock::new(),
            is_premultiplied: OnceLock::new(),
            whole_streams: Mutex::default(),
            picture_delay: f64::from(pictures.has_b_frames) * timeline.untimed_frame,
            subtitles: chosen("subtitle"),
            pictures,
            sound,
            origin,
            file_start,
            keyframes,
        })
    }
}

/// Has ffprobe list a stream's packets. A packet with no time, as in a bare stream, follows the one before.
fn timeline_of(path: &Path, options: &[&str], stream: &Stream) -> Result<Timeline> {
    let index = stream.index.to_string();
    let entries = "packet=pts_time,dts_time,duration_time,flags,data_hash";
    let chosen = ["-select_streams", &index, "-show_entries", entries, "-of", "csv=p=0"];
    let printed =
        ffmpeg::probe(path, &[options, &chosen, &["-show_data_hash", "adler32"]].concat())?;
    let packets = String::from_utf8_lossy(&printed.output);
    let mut timeline = Timeline {
        first: f64::INFINITY,
        end: f64::NEG_INFINITY,
        starts: Vec::new(),
        keyframes: Vec::new(),
        untimed_frame: 0.0,
        runs_backward: false,
        digest: blake3::hash(packets.as_bytes()),
        complaint: printed.complaint,
    };
    let mut next = 0.0;
    let mut last_decoded = f64::NEG_INFINITY;
    for packet in packets.lines() {
        let [shown, decoded, duration, flags, ..] = packet.split(',').collect::<Vec<_>>()[..]
        else {
            continue;
        };
        if let Some(decoded) = number(decoded) {
            if last_decoded.is_infinite() && number(shown).is_none() {
                timeline.untimed_frame = number(duration).unwrap_or(0.0);
            }
            timeline.runs_backward |=
                decoded < std::mem::replace(&mut last_decoded, decoded) - SHORTFALL;
        }
        let time = number(shown).or(number(decoded));
        timeline.keyframes.extend(time.filter(|_| flags.contains('K')));
        let time = time.unwrap_or(next);
        next = time + number(duration).unwrap_or(0.0);
        // An edit list discards the packets before and after the part that it keeps.
        if !flags.contains('D') {
            (timeline.first, timeline.end) = (timeline.first.min(time), timeline.end.max(next));
            timeline.starts.push(time);
        }
    }
    timeline.starts.sort_by(f64::total_cmp);
    // A last picture with no length of its own lasts as long as the one before.
    if let [.., before, last] = timeline.starts[..]
        && timeline.end <= last
    {
        timeline.end = 2.0 * last - before;
    }
    Ok(timeline)
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
