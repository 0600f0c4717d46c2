//! Tells from a video's pixels whether its colours are already multiplied by its alpha. Few formats say.

use image::RgbaImage;

/// How far compression may move a colour or an alpha, out of 255.
const TOLERANCE: u8 = 12;
/// Below this alpha, straight colour is brighter than its alpha unless it is very dark.
const FAINT: u8 = 64;

/// Counts of pixels that are not opaque.
#[derive(Default)]
pub(super) struct AlphaEvidence {
    /// The pixels that are partly clear and not black. No others differ between straight and multiplied colour.
    soft: u64,
    /// The pixels that are brighter than their alpha, which multiplying cannot give.
    brighter: u64,
    /// The soft pixels that are faint or as bright as their alpha. Straight colour seldom has these without
    /// also having brighter ones.
    telling: u64,
}

impl AlphaEvidence {
    pub(super) fn add(&mut self, picture: &RgbaImage) {
        for pixel in picture.pixels().filter(|pixel| pixel[3] < u8::MAX - TOLERANCE) {
            let alpha = pixel[3];
            let brightest = pixel[0].max(pixel[1]).max(pixel[2]);
            let is_soft = brightest > TOLERANCE && alpha > TOLERANCE;
            self.soft += u64::from(is_soft);
            self.brighter += u64::from(brightest > alpha + TOLERANCE);
            self.telling +=
                u64::from(is_soft && (alpha < FAINT || brightest.abs_diff(alpha) <= TOLERANCE));
        }
    }

    /// Returns `None` if the pixels could be either straight or premultiplied.
    pub(super) fn is_premultiplied(&self) -> Option<bool> {
        // Colour that is stored at half size bleeds into a few clear pixels at an edge.
        if self.soft == 0 || self.brighter > self.soft / 4 {
            Some(false)
        } else {
            (self.telling > 0 && self.brighter <= self.soft / 50).then_some(true)
        }
    }
}
