//! Where a tier's pictures come from: a renderer, another tier, or image files.

use anyhow::Result;

use crate::codec::rect::PixelRect;
use crate::make::media::picture::Original;
use crate::pack::Origin;

/// Calls that run at the same time have different workers.
pub(super) trait FrameSource: Sync {
    /// A picture for each frame, or the reason why there is none. With `rects`, only those parts are
    /// needed, and a picture may be just its part.
    fn pictures(
        &self,
        worker: usize,
        frames: &[u32],
        rects: Option<&[PixelRect]>,
    ) -> Result<Vec<Result<Original>>>;

    /// The frame of another tier that this frame's picture is made from, if there is one.
    fn origin(&self, _frame: u32) -> Option<Origin> {
        None
    }

    /// The frame's backdrop with nothing local in it, if the source can draw that.
    fn plate(&self, _worker: usize, _frame: u32) -> Result<Option<Original>> {
        Ok(None)
    }

    /// For each frame, where its local things are, if the source knows.
    fn bounds(&self, _worker: usize, frames: &[u32]) -> Result<Vec<Option<PixelRect>>> {
        Ok(vec![None; frames.len()])
    }
}
