//! Finds where a JPEG's restart markers let it be cut into strips, each a JPEG of its own.

use std::ops::Range;

const BASELINE: u8 = 0xC0;
const EXTENDED: u8 = 0xC1;
const HUFFMAN_TABLE: u8 = 0xC4;
const FIRST_RESTART: u8 = 0xD0;
const END_OF_IMAGE: u8 = 0xD9;
const START_OF_SCAN: u8 = 0xDA;
const QUANTISATION_TABLE: u8 = 0xDB;
const RESTART_INTERVAL: u8 = 0xDD;

/// A band is the least run of restart intervals that begins and ends with a row of blocks.
pub(super) struct Cuts<'a> {
    /// All that comes before the coded blocks.
    header: &'a [u8],
    /// Where the header gives the height.
    height_at: usize,
    height: usize,
    intervals: Vec<&'a [u8]>,
    intervals_per_band: usize,
    band_height: usize,
}

impl<'a> Cuts<'a> {
    /// None unless it is one sequential scan of several bands, with every marker in its place.
    pub(super) fn find(jpeg: &'a [u8]) -> Option<Self> {
        let (mut at, mut frame, mut interval) = (2, None, 0);
        let scanned = loop {
            let &[0xFF, code, high, low] = jpeg.get(at..at + 4)? else { return None };
            let start = at + 4;
            at += 2 + number(high, low);
            match (code, jpeg.get(start..at)?) {
                (BASELINE | EXTENDED, body) if frame.is_none() => frame = Some((start, body)),
                (RESTART_INTERVAL, &[high, low]) => interval = number(high, low),
                (START_OF_SCAN, &[components, ..]) => break components,
                (HUFFMAN_TABLE | QUANTISATION_TABLE | 0xE0..=0xEF | 0xFE, _) => {}
                _ => return None,
            }
        };
        let (frame_at, &[8, h1, h0, w1, w0, count, ref components @ ..]) = frame? else {
            return None;
        };
        let [unit_width, unit_height] = match *components {
            [_, 0x11, _] => [8; 2],
            [_, y, _, _, cb, _, _, cr, _] => [4, 0].map(|shift| {
                8 * usize::from((y >> shift & 15).max(cb >> shift & 15).max(cr >> shift & 15))
            }),
            _ => return None,
        };
        let (width, height) = (number(w1, w0), number(h1, h0));
        if scanned != count || [interval, unit_width, unit_height, width].contains(&0) {
            return None;
        }
        let (across, down) = (width.div_ceil(unit_width), height.div_ceil(unit_height));
        let rows = (1..down).find(|rows| (rows * across).is_multiple_of(interval))?;
        Some(Self {
            header: &jpeg[..at],
            height_at: frame_at + 1,
            height,
            intervals: split(&jpeg[at..], (across * down).div_ceil(interval))?,
            intervals_per_band: rows * across / interval,
            band_height: rows * unit_height,
        })
    }

    pub(super) fn bands(&self) -> usize {
        self.height.div_ceil(self.band_height)
    }

    /// In pixels.
    pub(super) fn height_of(&self, bands: &Range<usize>) -> usize {
        self.height.min(bands.end * self.band_height) - bands.start * self.band_height
    }

    /// Replaces `out` with a JPEG of these bands alone.
    pub(super) fn write(&self, bands: &Range<usize>, out: &mut Vec<u8>) {
        out.clear();
        out.extend(self.header);
        out[self.height_at..][..2].copy_from_slice(&(self.height_of(bands) as u16).to_be_bytes());
        let intervals = &self.intervals[bands.start * self.intervals_per_band..];
        for (at, interval) in
            intervals.iter().take(bands.len() * self.intervals_per_band).enumerate()
        {
            out.extend(*interval);
            out.extend([0xFF, restart(at)]);
        }
        out.pop();
        out.push(END_OF_IMAGE);
    }
}

fn split(scan: &[u8], count: usize) -> Option<Vec<&[u8]>> {
    let (mut intervals, mut start) = (Vec::new(), 0);
    for at in memchr::memchr_iter(0xFF, scan) {
        let is_last = intervals.len() + 1 == count;
        match *scan.get(at + 1)? {
            // A stuffed byte, or padding before a marker.
            0x00 | 0xFF => continue,
            code if code == if is_last { END_OF_IMAGE } else { restart(intervals.len()) } => {}
            _ => return None,
        }
        intervals.push(&scan[start..at]);
        start = at + 2;
        if is_last {
            return Some(intervals);
        }
    }
    None
}

fn restart(after_interval: usize) -> u8 {
    FIRST_RESTART + (after_interval % 8) as u8
}

fn number(high: u8, low: u8) -> usize {
    u16::from_be_bytes([high, low]).into()
}
