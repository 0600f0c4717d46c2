//! Reads ffmpeg's log of the pictures that pass its `showinfo` filter. ffmpeg writes each line before its
//! picture, so the line can be read as soon as the picture arrives.

use std::fs::File;
use std::io::{self, BufRead, BufReader};

use tempfile::NamedTempFile;

use crate::support::text::one_line;

pub(super) const OPTIONS: [&str; 4] = ["-v", "repeat+level+info", "-hide_banner", "-nostats"];
/// The filters that must end the chain. They log each picture's time in microseconds.
pub(super) const FILTERS: &str = "settb=AVTB,showinfo=checksum=0";

/// ffmpeg's warning for a picture whose damage the decoder has concealed. It counts as an error here.
const CORRUPT: &str = "corrupt decoded frame";

pub(super) struct FrameLog {
    file: NamedTempFile,
    reader: BufReader<File>,
    /// The last error so far.
    pub complaint: String,
}

pub(super) struct Logged {
    /// The picture's time in the file, in seconds.
    pub time: Option<f64>,
    /// The picture's size once its pixels are made square.
    pub size: Option<[f64; 2]>,
}

impl FrameLog {
    pub(super) fn new() -> io::Result<Self> {
        let file = NamedTempFile::new()?;
        Ok(Self { reader: BufReader::new(file.reopen()?), file, complaint: String::new() })
    }

    /// Returns a handle to the log's file, for ffmpeg's stderr.
    pub(super) fn writer(&self) -> io::Result<File> {
        self.file.as_file().try_clone()
    }

    /// Reads on to the next picture's line, noting errors. Returns `None` if no more is written yet.
    pub(super) fn next_picture(&mut self) -> io::Result<Option<Logged>> {
        for line in (&mut self.reader).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned();
            if let Some((_, cause)) = line.split_once("[error] ").or(line.split_once("[fatal] ")) {
                self.complaint = one_line(cause.trim());
            } else if line.contains("[warning] ") && line.contains(CORRUPT) {
                if self.complaint.is_empty() {
                    self.complaint = CORRUPT.to_owned();
                }
            } else if line.contains(" pts_time:") {
                let field = |name: &str| line.split_once(name)?.1.split_whitespace().next();
                let pair = |name: &str, between: char| {
                    let (first, second) = field(name)?.split_once(between)?;
                    Some([first.parse::<f64>().ok()?, second.parse().ok()?])
                };
                let [across, down] =
                    pair(" sar:", '/').filter(|sar| sar[0] * sar[1] > 0.0).unwrap_or([1.0; 2]);
                return Ok(Some(Logged {
                    time: field(" pts:").and_then(|pts| pts.parse().ok()).map(|pts: f64| pts / 1e6),
                    size: pair(" s:", 'x').map(|[width, height]| [width * across / down, height]),
                }));
            }
        }
        Ok(None)
    }
}
