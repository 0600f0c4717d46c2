//! ffmpeg's log of the pictures that pass its `showinfo` filter. A line is written before its picture
//! is, so it can be read as soon as that arrives.

use std::fs::File;
use std::io::{self, BufRead, BufReader};

use tempfile::NamedTempFile;

use crate::support::text::one_line;

pub(super) const OPTIONS: [&str; 4] = ["-v", "repeat+level+info", "-hide_banner", "-nostats"];
/// The last of the filters. It gives times in microseconds.
pub(super) const FILTERS: &str = "settb=AVTB,showinfo=checksum=0";

/// ffmpeg only warns of a picture whose damage the decoder has painted over.
const CORRUPT: &str = "corrupt decoded frame";

pub(super) struct FrameLog {
    file: NamedTempFile,
    reader: BufReader<File>,
    /// The last error so far.
    pub complaint: String,
}

pub(super) struct Logged {
    /// In seconds of the file's own time.
    pub time: Option<f64>,
    /// With square pixels.
    pub size: Option<[f64; 2]>,
}

impl FrameLog {
    pub(super) fn new() -> io::Result<Self> {
        let file = NamedTempFile::new()?;
        Ok(Self { reader: BufReader::new(file.reopen()?), file, complaint: String::new() })
    }

    /// For ffmpeg's stderr.
    pub(super) fn writer(&self) -> io::Result<File> {
        self.file.as_file().try_clone()
    }

    /// None if no more has been written yet.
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
