//! Where a tier's pictures come from, and the order in which they are asked for.

use anyhow::Result;
use image::RgbImage;

use crate::codec::original::Original;
use crate::codec::rect::PixelRect;
use crate::pack::Origin;

/// The most frames on one plate. A larger group is split, so that workers and a farm's tasks can share it.
const MOST_ON_A_PLATE: usize = 256;

/// A supplier of pictures, such as a renderer, another tier or image files. Calls that run at the same time
/// have different values of `worker`.
pub(crate) trait FrameSource: Sync {
    /// Returns a picture for each frame, or the reason why it has none. If `rects` are given, only those parts
    /// are needed, and a picture may be just its part.
    fn pictures(
        &self,
        worker: usize,
        frames: &[u32],
        rects: Option<&[PixelRect]>,
    ) -> Result<Vec<Result<Original>>>;

    /// Returns the stored frame that this frame's picture is made from, if there is one.
    fn origin(&self, _frame: u32) -> Option<Origin> {
        None
    }

    /// Returns the frame's backdrop without the things that local variables move, if the source can draw that.
    fn plate(&self, _worker: usize, _frame: u32) -> Result<Option<Original>> {
        Ok(None)
    }

    /// Returns what `plate` does, with its depth. A source that has no depths draws nothing.
    fn plate_with_depth(&self, _worker: usize, _frame: u32) -> Result<Option<DrawnPlate>> {
        Ok(None)
    }

    /// Returns for each frame the bounds of the things that local variables move, if the source knows them.
    fn bounds(&self, _worker: usize, frames: &[u32]) -> Result<Vec<Option<PixelRect>>> {
        Ok(vec![None; frames.len()])
    }

    /// Draws the frame's plate, asking for a smaller size than the tier's. The result may be of any size.
    fn small_plate(
        &self,
        _worker: usize,
        _frame: u32,
        _size: [u32; 2],
    ) -> Result<Option<RgbImage>> {
        Ok(None)
    }

    /// Draws whole frames as `small_plate` draws a plate. Only a source that gave a small plate is asked.
    fn small_pictures(
        &self,
        _worker: usize,
        _frames: &[u32],
        _size: [u32; 2],
    ) -> Result<Vec<RgbImage>> {
        Ok(Vec::new())
    }
}

/// A plate as its source gave it.
pub(crate) struct DrawnPlate {
    pub original: Original,
    /// Each pixel's distance along the view, row by row, if the source knows it.
    pub distances: Option<Vec<f32>>,
}

/// The frames to make, in the order in which to make them.
#[derive(Default)]
pub(crate) struct FrameOrder {
    pub frames: Vec<u32>,
    /// The position in `frames` at which each group that shares a backdrop ends.
    pub group_ends: Vec<usize>,
    /// True if each group is to be stored as a plate and patches.
    pub shares_plates: bool,
}

impl FrameOrder {
    /// Orders groups of frames, each of which shares a backdrop. Empty groups are left out.
    pub(crate) fn of_groups(
        groups: impl IntoIterator<Item = Vec<u32>>,
        shares_plates: bool,
    ) -> Self {
        let mut order = Self { shares_plates, ..Self::default() };
        for frames in groups {
            let parts =
                frames.len().div_ceil(if shares_plates { MOST_ON_A_PLATE } else { usize::MAX });
            // Each part comes from all over the group, so that its median has no hero in it.
            for part in 0..parts {
                order.frames.extend(frames.iter().skip(part).step_by(parts));
                order.group_ends.push(order.frames.len());
            }
        }
        order
    }

    /// Returns where the frames that are made together with the one at `start` end: with their plate's group,
    /// or after `batch` frames if they are stored whole. Returns `None` if no frame is left.
    pub(super) fn group_end(&self, start: usize, batch: usize) -> Option<usize> {
        if self.shares_plates {
            self.group_ends.get(self.group_ends.partition_point(|&end| end <= start)).copied()
        } else {
            (start < self.frames.len()).then(|| self.frames.len().min(start + batch))
        }
    }
}
