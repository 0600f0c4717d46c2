//! Where a frame and its layers are in a site, and the steps in which a move across the picture is stored.

use serde::{Deserialize, Serialize};

use crate::pack::{LayerKind, Pack};

/// A shift is stored in half pixels of the best tier, or more finely if the picture would have fewer steps than
/// this along its longer side, since a small picture is shown enlarged.
const LEAST_STEPS: u32 = 1280;

#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// The frame's items in the best tier and in the smaller. The best has none of a frame that is in the video.
    pub tiers: [TierPlace; 2],
    pub video: Option<VideoPlace>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct TierPlace {
    /// The item of a whole frame or a patch.
    pub frame: Option<u32>,
    /// The items of the layers that the frame has, in the order of `LayerKind::ALL`.
    pub layers: [Option<u32>; LayerKind::ALL.len()],
}

/// Where a frame is in a level's video. It is the same on every rung.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) struct VideoPlace {
    pub gop: u32,
    pub picture: u32,
    /// A row of the GOP's table of slots. A whole frame has none.
    pub slot: Option<u32>,
    /// The places of the frame's depth and light among the GOP's layers.
    pub depth: Option<u32>,
    pub light: Option<u32>,
    /// The shift, in steps, of the slot's patch if that is another frame's.
    pub shift: [i32; 2],
}

impl Place {
    /// True if the site has no picture of the frame, since no run shows it.
    pub(super) fn is_empty(&self) -> bool {
        let TierPlace { frame, layers } = self.tiers[1];
        frame.is_none() && layers.iter().all(Option::is_none)
    }
}

/// Returns the number of steps across and down the picture in which a shift is stored.
pub(super) fn shift_steps(pack: &Pack) -> [u32; 2] {
    let size = pack.picture_size();
    let per_pixel = LEAST_STEPS.div_ceil(size.into_iter().fold(1, u32::max)).max(2);
    size.map(|side| side * per_pixel)
}

/// Converts a move that is given in shares of the picture.
pub(super) fn shift_in_steps(pack: &Pack, by: [f32; 2]) -> [i32; 2] {
    let steps = shift_steps(pack);
    [0, 1].map(|axis| (by[axis] * steps[axis] as f32).round() as i32)
}
