//! Fits a picture into a rectangle of pixels without changing its shape.

pub(crate) use crate::codec::rect::PixelRect;

impl PixelRect {
    /// Returns the largest centred part of this rectangle that has the picture's shape.
    pub(crate) fn letterbox(self, picture: [u32; 2]) -> Self {
        let [left, top, width, height] = letterbox(picture, [self.width, self.height]);
        Self { left: self.left + left, top: self.top + top, width, height }
    }
}

/// The largest centred area with the picture's shape, in whole pixels: left, top, width and height.
pub(super) fn letterbox(picture: [u32; 2], target: [u32; 2]) -> [u32; 4] {
    let scale = (f64::from(target[0]) / f64::from(picture[0]))
        .min(f64::from(target[1]) / f64::from(picture[1]));
    let [width, height] = [0, 1]
        .map(|axis| ((f64::from(picture[axis]) * scale).round() as u32).max(1).min(target[axis]));
    [(target[0] - width) / 2, (target[1] - height) / 2, width, height]
}
