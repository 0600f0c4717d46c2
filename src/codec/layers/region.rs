//! Rectangles of the picture, and how they move with the hero's anchors.

use bytemuck::{Pod, Zeroable};

use crate::codec::rect::PixelRect;
use crate::pack::Anchors;

/// The limit on how many times larger or smaller than its render a figure or a light is drawn.
const MOST_SCALE: f32 = 8.0;

/// A rectangle in shares of the picture's width and height, which may reach outside the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Region {
    /// The left and top.
    pub corner: [f32; 2],
    pub size: [f32; 2],
}

impl Region {
    pub(crate) const WHOLE: Self = Self { corner: [0.0; 2], size: [1.0; 2] };

    /// Returns the point of the picture that lies at these shares of the region.
    pub(crate) fn point_at(self, shares: [f32; 2]) -> [f32; 2] {
        [0, 1].map(|axis| self.corner[axis] + shares[axis] * self.size[axis])
    }

    /// Returns a point of the picture in shares of the region.
    pub(crate) fn shares_of(self, point: [f32; 2]) -> [f32; 2] {
        [0, 1].map(|axis| (point[axis] - self.corner[axis]) / self.size[axis])
    }

    /// Returns the pixels whose centres the region covers, on a canvas that the part `shown` of the picture fills.
    pub(crate) fn pixels_on(self, canvas: [u32; 2], shown: Self) -> Option<PixelRect> {
        let size = canvas.map(|side| side as f32);
        let [start, end] = [[0.0; 2], [1.0; 2]].map(|corner| {
            let shares = shown.shares_of(self.point_at(corner));
            [0, 1]
                .map(|axis| (shares[axis] * size[axis] - 0.5).ceil().clamp(0.0, size[axis]) as u32)
        });
        (start[0] < end[0] && start[1] < end[1]).then(|| PixelRect::between(start, end))
    }

    /// Makes the region of a rectangle of pixels, in a picture of the given size.
    pub(crate) fn of_pixels(corner: [i32; 2], size: [u32; 2], picture: [u32; 2]) -> Self {
        Self {
            corner: [0, 1].map(|axis| corner[axis] as f32 / picture[axis] as f32),
            size: [0, 1].map(|axis| size[axis] as f32 / picture[axis] as f32),
        }
    }

    /// Scales the region about the point `from`, and then moves that point to `to`.
    pub(super) fn moved(self, from: [f32; 2], to: [f32; 2], scale: f32) -> Self {
        Self {
            corner: [0, 1].map(|axis| to[axis] + (self.corner[axis] - from[axis]) * scale),
            size: self.size.map(|side| side * scale),
        }
    }

    pub(super) fn is_sound(self) -> bool {
        self.corner.iter().all(|at| at.is_finite())
            && self.size.iter().all(|side| side.is_finite() && *side >= 0.0)
    }
}

/// Returns how many times larger the hero is at the anchors `now` than he was in a render.
pub(super) fn scale_between(rendered: Anchors, now: Anchors) -> f32 {
    let has_depths = rendered.depth > 0.0 && now.depth > 0.0;
    if has_depths {
        (rendered.depth / now.depth).clamp(MOST_SCALE.recip(), MOST_SCALE)
    } else {
        1.0
    }
}
