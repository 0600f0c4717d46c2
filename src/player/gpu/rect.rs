//! Fits a picture into a rectangle of pixels without changing its shape.

pub(crate) use crate::codec::rect::PixelRect;

impl PixelRect {
    /// Returns the largest centred part of this rectangle that has the picture's shape.
    pub(crate) fn letterbox(self, picture: [u32; 2]) -> Self {
        let size = self.size();
        let [across, down] = [0, 1].map(|axis| f64::from(size[axis]) / f64::from(picture[axis]));
        let scaled = |side: u32| (f64::from(side) * across.min(down)).round() as u32;
        let [width, height] = [0, 1].map(|axis| scaled(picture[axis]).max(1).min(size[axis]));
        let left = self.left + (self.width - width) / 2;
        let top = self.top + (self.height - height) / 2;
        Self { left, top, width, height }
    }
}
