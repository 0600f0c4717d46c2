//! Fills the unknown parts of an image smoothly from around them.

use image::Rgba32FImage;
use image::imageops::{FilterType, resize};

/// Returns the image with every weight raised to 1. A pixel's alpha is its weight, which says how well its colour
/// is known, and the colour is premultiplied by it. All values lie from 0 to 1.
pub(super) fn filled(mut image: Rgba32FImage) -> Rgba32FImage {
    let (width, height) = image.dimensions();
    if width * height == 1 || image.pixels().all(|pixel| pixel[3] >= 1.0) {
        strengthen(&mut image, f32::MAX);
        return image;
    }
    let mut coarse = resize(&image, width.div_ceil(2), height.div_ceil(2), FilterType::Triangle);
    // One known pixel in four is enough to know the coarser pixel.
    strengthen(&mut coarse, 4.0);
    let around = resize(&filled(coarse), width, height, FilterType::Triangle);
    for (pixel, around) in image.pixels_mut().zip(around.pixels()) {
        let unknown = 1.0 - pixel[3];
        pixel.0 = std::array::from_fn(|channel| pixel[channel] + unknown * around[channel]);
    }
    image
}

/// Multiplies each weight by up to `most`, but to no more than 1, and keeps each colour.
fn strengthen(image: &mut Rgba32FImage, most: f32) {
    for pixel in image.pixels_mut().filter(|pixel| pixel[3] > 0.0) {
        let factor = pixel[3].recip().min(most);
        pixel.0 = pixel.0.map(|value| (value * factor).min(1.0));
    }
}
