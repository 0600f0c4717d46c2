//! Helpers for pictures in memory: painting, premultiplied alpha, and PNG.

use std::io::Cursor;

use image::codecs::png::{PngDecoder, PngEncoder};
use image::imageops::{FilterType, resize};
use image::{DynamicImage, ImageBuffer, ImageResult, PixelWithColorType, RgbImage, RgbaImage};
use tiny_skia::{ColorU8, IntSize, Path, PathBuilder, Pixmap};

pub(crate) fn png<P: PixelWithColorType<Subpixel = u8>>(
    image: &ImageBuffer<P, Vec<u8>>,
) -> ImageResult<Vec<u8>> {
    let mut file = Vec::new();
    image.write_with_encoder(PngEncoder::new(&mut file))?;
    Ok(file)
}

/// Decodes a PNG. `image::load_from_memory` would link every other format's decoder into the player.
pub(crate) fn from_png(file: &[u8]) -> ImageResult<DynamicImage> {
    DynamicImage::from_decoder(PngDecoder::with_limits(Cursor::new(file), Default::default())?)
}

pub(crate) fn paint_on(picture: &mut RgbImage, paint: impl FnOnce(&mut Pixmap)) {
    let mut opaque = vec![255; picture.len() / 3 * 4];
    for (painted, pixel) in opaque.chunks_exact_mut(4).zip(picture.chunks_exact(3)) {
        painted[..3].copy_from_slice(pixel);
    }
    let size = IntSize::from_wh(picture.width(), picture.height());
    let Some(mut pixmap) = size.and_then(|size| Pixmap::from_vec(opaque, size)) else { return };
    paint(&mut pixmap);
    for (pixel, painted) in picture.pixels_mut().zip(pixmap.data().chunks_exact(4)) {
        pixel.0.copy_from_slice(&painted[..3]);
    }
}

/// Multiplies the image's colours by its alpha, as must be done before it is scaled.
pub(crate) fn premultiplied(mut image: RgbaImage) -> RgbaImage {
    for pixel in image.pixels_mut() {
        let colour = ColorU8::from_rgba(pixel[0], pixel[1], pixel[2], pixel[3]).premultiply();
        pixel.0 = [colour.red(), colour.green(), colour.blue(), colour.alpha()];
    }
    image
}

/// Undoes `premultiplied`, to give the straight alpha that a PNG holds.
pub(crate) fn straight(mut image: RgbaImage) -> RgbaImage {
    for pixel in image.pixels_mut() {
        let alpha = u32::from(pixel[3]).max(1);
        for value in &mut pixel.0[..3] {
            *value = ((u32::from(*value) * 255 + alpha / 2) / alpha).min(255) as u8;
        }
    }
    image
}

/// Shrinks an image with straight alpha until its longer side is at most `most` pixels.
pub(crate) fn shrunk(image: RgbaImage, most: u32) -> RgbaImage {
    let longest = image.width().max(image.height());
    if longest <= most {
        return image;
    }
    let [width, height] =
        [image.width(), image.height()].map(|side| (side * most).div_ceil(longest));
    straight(resize(&premultiplied(image), width, height, FilterType::Triangle))
}

pub(crate) fn rounded_rectangle(
    [left, top]: [f32; 2],
    [width, height]: [f32; 2],
    radius: f32,
) -> Option<Path> {
    let right = left + width;
    let bottom = top + height;
    let mut path = PathBuilder::new();
    path.move_to(left + radius, top);
    for ([x, y], [across, down]) in [
        ([right, top], [1.0, 0.0]),
        ([right, bottom], [0.0, 1.0]),
        ([left, bottom], [-1.0, 0.0]),
        ([left, top], [0.0, -1.0]),
    ] {
        path.line_to(x - across * radius, y - down * radius);
        path.quad_to(x, y, x - down * radius, y + across * radius);
    }
    path.finish()
}
