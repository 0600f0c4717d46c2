//! Why a frame may have no picture, and the placeholder for one that is not rendered yet.

use crate::codec::decoded::DecodedFrame;
use crate::codec::planes::Planes;
use crate::pack::{Error, Pack};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Absent {
    /// No tier holds the frame yet.
    NotRendered,
    /// The frame is damaged. The text gives the file and the cause.
    Damaged(String),
    /// The whole pack has gone, as when its memory card is pulled out.
    Lost(String),
}

/// Turns the result of a read into the frame, or into the reason that there is none.
pub(super) fn found<T>(read: Result<Option<T>, Error>) -> Result<T, Absent> {
    match read {
        Ok(found) => found.ok_or(Absent::NotRendered),
        Err(error @ Error::Lost { .. }) => Err(Absent::Lost(error.to_string())),
        Err(error) => Err(Absent::Damaged(error.to_string())),
    }
}

/// Draws dark stripes and a crossed-out box, at the size of the pack's frames.
pub(crate) fn placeholder(pack: &Pack) -> DecodedFrame {
    let [width, height] = pack.picture_size().map(|side| side as usize);
    let unit = (width.min(height) / 12).max(1);
    let shade = |x: usize, y: usize| {
        let dx = x.abs_diff(width / 2);
        let dy = y.abs_diff(height / 2);
        let on_mark = dx.max(dy) <= unit && (unit - dx.max(dy)).min(dx.abs_diff(dy)) <= unit / 12;
        match (on_mark, (x + y) / unit % 2) {
            (true, _) => 120,
            (false, 0) => 28,
            (false, _) => 40,
        }
    };
    let samples = (0..width * height).map(|at| shade(at % width, at / width)).collect();
    DecodedFrame::whole(Planes::grey(width, height, samples))
}
