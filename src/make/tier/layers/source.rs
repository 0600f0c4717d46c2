//! Where a tier's layers come from.

use std::sync::Arc;

use anyhow::Result;
use image::RgbImage;

use crate::make::tier::fill::DrawnPlate;
use crate::pack::{AnchorMap, Layer};

/// A supplier of layers, such as a renderer or image files. Calls that run at the same time have different values
/// of `worker`. A method that is given frames returns one item for each.
pub(crate) trait LayerSource: Sync {
    /// Returns the anchors of frames of one plate. Their slip is left at zero.
    fn anchors(&self, worker: usize, frames: &[u32]) -> Result<Vec<AnchorMap>>;

    /// Returns the frame's plate, or `None` if the source has none.
    fn plate(&self, worker: usize, frame: u32) -> Result<Option<DrawnPlate>>;

    /// Returns the encoded figures of frames whose anchors are `maps`.
    fn figures(
        &self,
        worker: usize,
        frames: &[u32],
        maps: &[&AnchorMap],
    ) -> Result<Vec<Arc<Layer>>>;

    /// Returns the frame's plate at the size of `light_frames`, or `None` to have the stored plate shrunk.
    fn light_plate(&self, worker: usize, frame: u32) -> Result<Option<RgbImage>>;

    /// Returns whole pictures of the frames' drawn states, from which their lights are worked out.
    fn light_frames(&self, worker: usize, frames: &[u32]) -> Result<Vec<RgbImage>>;

    /// Says whether the frame is to have its own light, or returns `None` to leave that choice to the caller.
    fn has_light(&self, _frame: u32) -> Option<bool> {
        None
    }

    /// True if a plate that the source lacks is to be skipped. Otherwise it ends the job with `NoPlates`.
    fn may_lack_plates(&self) -> bool {
        false
    }

    /// True if whole pictures are cheap only while their plate is the last one that the source drew.
    fn keeps_backdrop(&self) -> bool {
        false
    }

    /// True if each plate is to get all its layers in one turn.
    fn wants_one_round(&self) -> bool {
        false
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the renderer offers figures, but draws no plate to put them on")]
pub(crate) struct NoPlates;
