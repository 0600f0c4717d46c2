//! Where a frame is in a site, and where its patch is in the picture.

use crate::pack::{Pack, Shift};

/// The number of steps to a pixel of the best tier in which a shift is stored.
const SHIFT_STEPS: f32 = 2.0;

#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// The frame's number in the site, which is the same in both tiers.
    pub frame: u32,
    /// The number of the frame's plate in each tier, or `None` for a whole frame.
    pub plates: [Option<u32>; 2],
}

pub(super) fn shift_in_steps(pack: &Pack, shift: Shift) -> [i32; 2] {
    [0, 1].map(|axis| {
        (shift.by[axis] * pack.picture_size()[axis] as f32 * SHIFT_STEPS).round() as i32
    })
}
