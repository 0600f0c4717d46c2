//! Asks ffprobe about a video. Its stated length is often a guess, so every packet is counted.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use crate::pack::limits;
use crate::support::text::one_line;

pub(super) const NO_FFMPEG: &str =
    "a video clip needs ffmpeg and ffprobe on the PATH; install them, or use numbered images";
/// Pictures that begin within this of their file only wait for a codec's delay, so they begin the clip.
const CODEC_DELAY: f64 = 0.1;
/// A file that is so much shorter than it says, and gives errors, has been cut short.
const SHORTFALL: f64 = 0.5;

pub(super) struct Video {
    pub path: PathBuf,
    pub seconds: f64,
    /// Something that may come out wrong. It goes on from the file's name.
    pub doubt: Option<&'static str>,
    pub pictures: Stream,
    pub sound: Option<Stream>,
    /// These three are in the file's own time: where the clip begins, where the file does, and
    /// where decoding can.
    pub origin: f64,
    pub file_start: f64,
    pub keyframes: Vec<f64>,
    /// How late pictures come out of the decoder, where the file has only the times at which they go in.
    pub picture_delay: f64,
    /// Whether a seek may land between keyframes, so that the decoder complains until the next.
    pub seeks_roughly: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Probed {
    streams: Vec<Stream>,
    format: Format,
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
    has_b_frames: u32,
    codec_type: String,
    color_transfer: String,
    disposition: Disposition,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Disposition {
    default: u8,
    attached_pic: u8,
}

struct Timeline {
    first: f64,
    end: f64,
    keyframes: Vec<f64>,
    /// The length of a frame, if the first has only its time of decoding.
    untimed_frame: f64,
    runs_backward: bool,
}

impl Video {
    pub(super) fn probe(path: PathBuf) -> Result<Self> {
        // ffmpeg would read a relative path with a dash or a colon as an option or a protocol.
        let path = std::path::absolute(path)?;
        let (text, _) = probe(&path, &["-show_streams", "-show_format", "-of", "json"])?;
        let Probed { streams, format } = serde_json::from_str(&text)?;
        let chosen = |kind: &str| {
            let of_kind = streams
                .iter()
                .filter(|each| each.codec_type == kind && each.disposition.attached_pic == 0);
            of_kind.min_by_key(|stream| stream.disposition.default == 0).cloned()
        };
        let pictures = chosen("video").context("it has no pictures; for a sound, use track")?;
        if pictures.width.max(pictures.height) > limits::FRAME_SIDE {
            bail!("it is past the limit of {} pixels a side", limits::FRAME_SIDE);
        }
        let (stream, entries) =
            (pictures.index.to_string(), "packet=pts_time,dts_time,duration_time,flags");
        let (packets, complaint) = probe(
            &path,
            &["-select_streams", &stream, "-show_entries", entries, "-of", "csv=p=0"],
        )?;
        let Timeline { first, end, keyframes, untimed_frame, runs_backward } = timeline(&packets);
        let file_start = number(&format.start_time).unwrap_or(first);
        let origin = if first - file_start < CODEC_DELAY { first } else { file_start };
        let is_short =
            number(&format.duration).is_some_and(|stated| stated > end - origin + SHORTFALL);
        if is_short && !complaint.is_empty() {
            bail!("it is cut short or damaged: {complaint}");
        } else if runs_backward {
            bail!(
                "its times start over partway, as in joined files; `ffmpeg -i FILE -c copy NEW.mkv` mends that"
            );
        } else if end <= origin {
            bail!("its length is not known; save it as MP4 or Matroska");
        }
        let is_hdr = ["smpte2084", "arib-std-b67"].contains(&&*pictures.color_transfer);
        Ok(Self {
            path,
            seconds: end - origin,
            doubt: is_hdr.then_some("is HDR, and will look pale; tone-map it first"),
            picture_delay: f64::from(pictures.has_b_frames) * untimed_frame,
            pictures,
            sound: chosen("audio").filter(|sound| sound.channels > 0),
            origin,
            file_start,
            keyframes,
            seeks_roughly: ["mpegts", "mpeg"].contains(&&*format.format_name),
        })
    }
}

/// A packet with no time follows the one before. A bare stream has no times, and cannot be sought in.
fn timeline(packets: &str) -> Timeline {
    let mut timeline = Timeline {
        first: f64::INFINITY,
        end: f64::NEG_INFINITY,
        keyframes: Vec::new(),
        untimed_frame: 0.0,
        runs_backward: false,
    };
    let (mut next, mut last_decoded) = (0.0, f64::NEG_INFINITY);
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
        // An edit list discards those before and after the part that it keeps.
        if !flags.contains('D') {
            (timeline.first, timeline.end) = (timeline.first.min(time), timeline.end.max(next));
        }
    }
    timeline
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Gives what it printed, and what it complained of.
fn probe(path: &Path, options: &[&str]) -> Result<(String, String)> {
    let mut ffprobe = Command::new("ffprobe");
    let output = ffprobe
        .args(["-v", "error"])
        .args(options)
        .arg(path)
        .stdin(Stdio::null())
        .output()
        .context(NO_FFMPEG)?;
    let complaint = last_line(&output.stderr);
    if !output.status.success() {
        bail!("ffmpeg cannot read it: {complaint}");
    }
    Ok((String::from_utf8_lossy(&output.stdout).into_owned(), complaint))
}

pub(super) fn last_line(messages: &[u8]) -> String {
    let text = String::from_utf8_lossy(messages);
    let last = text.lines().map(str::trim).rfind(|line| !line.starts_with("Last message repeated"));
    one_line(last.unwrap_or_default())
}
