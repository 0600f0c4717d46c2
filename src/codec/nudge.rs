//! Draws a patch a little way from where it was rendered. shaders/present.wgsl does the same.
//!
//! Something opaque stands where the patch differs strongly from the plate, so those pixels move whole. A weak
//! difference is light or shadow, which moves over a backdrop that stays still.

use super::planes::{NO_DIFFERENCE, Plane, Planes};
use crate::pack::Shift;

/// The differences between which a pixel goes from see-through to opaque.
const OPAQUE: [f32; 2] = [25.0, 55.0];
/// A pixel's difference from the plate is averaged with that of four places this many pixels away along both axes,
/// which softens the edge of what is opaque.
pub(crate) const BLUR: f32 = 1.5;

/// A plate, and a patch at the plate's size.
pub(crate) struct PatchedPlate<'a> {
    pub plate: &'a Planes,
    pub patch: &'a Planes,
}

impl PatchedPlate<'_> {
    /// Returns the Y, Cb and Cr at a place, given in pixels, with the patch shifted.
    pub(crate) fn colour(&self, at: [f32; 2], shift: Shift) -> [f32; 3] {
        let from = [0, 1].map(|axis| at[axis] - shift.by[axis] * self.plate.size()[axis] as f32);
        let opacity = self.opacity(from).max(if shift.paints_out { self.opacity(at) } else { 0.0 });
        std::array::from_fn(|component| {
            let [still, moved] =
                [at, from].map(|place| sample(&self.plate.planes[component], place));
            (still + (moved - still) * opacity + self.difference(component, from)).clamp(0.0, 255.0)
        })
    }

    pub(crate) fn unshifted_colour(&self, at: [f32; 2]) -> [f32; 3] {
        std::array::from_fn(|component| {
            (sample(&self.plate.planes[component], at) + self.difference(component, at))
                .clamp(0.0, 255.0)
        })
    }

    fn opacity(&self, [x, y]: [f32; 2]) -> f32 {
        let around = [[0.0, 0.0], [BLUR, BLUR], [BLUR, -BLUR], [-BLUR, BLUR], [-BLUR, -BLUR]];
        let strengths = around.map(|[right, down]| self.strength([x + right, y + down]));
        opacity(strengths.iter().sum::<f32>() / around.len() as f32)
    }

    fn difference(&self, component: usize, at: [f32; 2]) -> f32 {
        2.0 * (sample(&self.patch.planes[component], at) - f32::from(NO_DIFFERENCE))
    }

    fn strength(&self, at: [f32; 2]) -> f32 {
        (0..3).map(|component| self.difference(component, at).abs()).fold(0.0, f32::max)
    }
}

/// Returns an opacity from 0 to 1. `strength` is the largest difference in any component.
pub(crate) fn opacity(strength: f32) -> f32 {
    ((strength - OPAQUE[0]) / (OPAQUE[1] - OPAQUE[0])).clamp(0.0, 1.0)
}

/// Samples the plane by bilinear interpolation. Pixel centres lie at half-integer places.
pub(crate) fn sample(plane: &Plane, at: [f32; 2]) -> f32 {
    let [(left, right, across), (top, bottom, down)] = [0, 1].map(|axis| {
        let last = [plane.width, plane.height][axis] - 1;
        let place = (at[axis] / plane.step[axis] - 0.5).clamp(0.0, last as f32);
        (place as usize, last.min(place as usize + 1), place - (place as usize) as f32)
    });
    let [upper, lower] = [top, bottom].map(|y| {
        let [first, second] = [left, right].map(|x| f32::from(plane.samples[y * plane.stride + x]));
        first + (second - first) * across
    });
    upper + (lower - upper) * down
}
