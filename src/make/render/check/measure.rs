//! Counts the hero's inner pixels that are far off, in one state's picture.

use image::{RgbImage, RgbaImage};

use super::mask::Mask;
use crate::codec::colour::{FAR, distance, edge_depth};

/// A figure is opaque where its alpha is over this.
const OPAQUE: u8 = 250;

/// One state, as the renderer draws it whole and as the player shows it.
pub(super) struct Pair {
    pub truth: RgbImage,
    pub shown: RgbImage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Counts {
    pub inner: u64,
    pub far_off: u64,
    /// The far-off pixels that stand alone, as those of sampling noise and of JPEG's errors do.
    pub scattered: u64,
}

impl Counts {
    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            inner: self.inner + other.inner,
            far_off: self.far_off + other.far_off,
            scattered: self.scattered + other.scattered,
        }
    }

    /// Returns a number of pixels as a share of the inner ones.
    pub(super) fn share(self, pixels: u64) -> f64 {
        pixels as f64 / self.inner.max(1) as f64
    }
}

/// Returns the hero's inner pixels: those in which his true figure is opaque, less its edge. They include the pixels
/// that scenery hides.
pub(super) fn inner_of_figure(figure: &RgbaImage) -> Mask {
    let pixels = figure.pixels().map(|pixel| pixel[3] > OPAQUE).collect();
    Mask { width: figure.width() as usize, pixels }.eroded(edge_depth(figure.height()))
}

impl Pair {
    /// Finds the hero's inner pixels without a figure. They are those that the whole render changes, with small gaps
    /// closed and less their edge, and those in which the player draws something that is nowhere near in the render.
    pub(super) fn inner_over(&self, plate: &RgbImage) -> Mask {
        let depth = edge_depth(plate.height());
        let mut inner = Mask::far_apart(&self.truth, plate).dilated(depth).eroded(2 * depth);
        for pixel @ [x, y] in Mask::far_apart(&self.truth, &self.shown).members() {
            let shown = self.shown[(x, y)].0;
            let is_beyond = |channel: usize| {
                let near = || around(&self.truth, pixel, depth).map(|colour| colour[channel]);
                near().all(|value| value > shown[channel].saturating_add(FAR))
                    || near().all(|value| value < shown[channel].saturating_sub(FAR))
            };
            if distance(shown, plate[(x, y)].0) > FAR / 2 && (0..3).any(is_beyond) {
                inner.pixels[y as usize * inner.width + x as usize] = true;
            }
        }
        inner
    }

    pub(super) fn count(&self, inner: &Mask) -> Counts {
        let mut counts = Counts::default();
        for pixel in inner.members() {
            counts.inner += 1;
            if self.is_far_off(pixel) {
                let [truth, shown] =
                    [&self.truth, &self.shown].map(|picture| median(picture, pixel));
                counts.far_off += 1;
                counts.scattered += u64::from(distance(truth, shown) <= FAR);
            }
        }
        counts
    }

    pub(super) fn is_far_off(&self, pixel: [u32; 2]) -> bool {
        distance(self.truth[pixel.into()].0, self.shown[pixel.into()].0) > FAR
    }
}

/// Returns each channel's median over a pixel and its eight neighbours, which removes noise and keeps edges.
fn median(picture: &RgbImage, pixel: [u32; 2]) -> [u8; 3] {
    std::array::from_fn(|channel| {
        let mut values = Vec::from_iter(around(picture, pixel, 1).map(|colour| colour[channel]));
        values.sort_unstable();
        values[values.len() / 2]
    })
}

/// Lists the colours within `depth` of a pixel along both axes.
fn around(picture: &RgbImage, [x, y]: [u32; 2], depth: u32) -> impl Iterator<Item = [u8; 3]> {
    let span = move |at: u32, side: u32| at.saturating_sub(depth)..side.min(at + depth + 1);
    span(y, picture.height())
        .flat_map(move |y| span(x, picture.width()).map(move |x| picture[(x, y)].0))
}
