//! Tells from a video's pixels whether its colours are already multiplied by its alpha. Few formats say.

use image::RgbaImage;

/// Of 255: how far compression may move a colour or an alpha.
const TOLERANCE: u8 = 12;
/// At an alpha below this, any but a dark colour is brighter than its alpha unless it was multiplied.
const FAINT: u8 = 64;

/// Counts of pixels that are not opaque.
#[derive(Default)]
pub(super) struct AlphaEvidence {
    /// Those that are partly clear and not black. No others look different in the two kinds.
    soft: u64,
    /// Those that are brighter than their alpha, which multiplying cannot give.
    brighter: u64,
    /// The soft ones that are faint or as bright as their alpha. Straight colour is seldom so
    /// without being brighter somewhere.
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

    /// None if the pixels could be of either kind.
    pub(super) fn is_premultiplied(&self) -> Option<bool> {
        // Colour that is stored at half size bleeds into a few clear pixels at an edge.
        if self.soft == 0 || self.brighter > self.soft / 4 {
            Some(false)
        } else {
            (self.telling > 0 && self.brighter <= self.soft / 50).then_some(true)
        }
    }
}
