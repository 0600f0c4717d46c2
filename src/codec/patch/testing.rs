//! Pictures for the tests of plates and patches.

use image::{Rgb, RgbImage};

use super::{Backdrop, Difference, Samples};
use crate::codec::original::Original;
use crate::pack::StoredFrame;

/// Returns a backdrop of blotches and grain, panned by `pan` pixels.
pub(crate) fn scenery([width, height]: [u32; 2], pan: u32) -> RgbImage {
    let noise = |x: u32, y: u32| fastrand::Rng::with_seed(u64::from(x) << 32 | u64::from(y));
    RgbImage::from_fn(width, height, |x, y| {
        let mut blotch = noise((x + pan) / 11, y / 7);
        let grain = noise(x + pan, y).u8(..30);
        Rgb([(); 3].map(|()| blotch.u8(30..180) + grain))
    })
}

/// Draws a square, as far as it is in the picture.
pub(crate) fn with_square(
    mut picture: RgbImage,
    [left, top, side]: [u32; 3],
    colour: [u8; 3],
) -> RgbImage {
    for (x, y, pixel) in picture.enumerate_pixels_mut() {
        if (left..left + side).contains(&x) && (top..top + side).contains(&y) {
            *pixel = Rgb(colour);
        }
    }
    picture
}

pub(crate) fn backdrop(original: &Original) -> Backdrop {
    Backdrop::new(Samples::of(original).unwrap()).unwrap()
}

pub(crate) fn patch(backdrop: &Backdrop, original: &Original) -> StoredFrame {
    Difference::new(backdrop, &Samples::of(original).unwrap()).to_patch().unwrap()
}
