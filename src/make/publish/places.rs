//! Where a frame is in a site, and where its patch is in the picture.

use crate::pack::{Pack, Shift};

/// A shift is stored in steps of half a pixel of the best tier.
const SHIFT_STEPS: f32 = 2.0;

#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub frame: u32,
    /// In each tier.
    pub plates: [Option<u32>; 2],
}

pub(super) fn shift_in_steps(pack: &Pack, shift: Shift) -> [i32; 2] {
    [0, 1].map(|axis| {
        (shift.by[axis] * pack.picture_size()[axis] as f32 * SHIFT_STEPS).round() as i32
    })
}
