//! Reads PNG, TIFF, WebP and EXR as upright, opaque sRGB.

use std::io::Cursor;

use anyhow::{Context, Result, bail};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits, RgbImage};

use super::{Content, LARGEST_FILE, Loaded, check_size};

pub(super) fn load(file: &[u8]) -> Result<Loaded> {
    let mut reader = ImageReader::new(Cursor::new(file)).with_guessed_format()?;
    let format = reader.format();
    let name = match format {
        Some(ImageFormat::Png) => "PNG",
        Some(ImageFormat::Tiff) => "TIFF",
        Some(ImageFormat::WebP) => "WebP",
        Some(ImageFormat::OpenExr) => "EXR",
        _ => bail!("it is not a JPEG, PNG, TIFF, WebP or EXR image"),
    };
    let mut limits = Limits::default();
    limits.max_alloc = Some(LARGEST_FILE);
    reader.limits(limits);
    let unreadable = || format!("the {name} cannot be read");
    let mut decoder = reader.into_decoder().with_context(unreadable)?;
    let (width, height) = decoder.dimensions();
    check_size(width, height)?;
    let profile = decoder.icc_profile().with_context(unreadable)?;
    let orientation = decoder.orientation().with_context(unreadable)?;
    let mut image = DynamicImage::from_decoder(decoder).with_context(unreadable)?;
    image.apply_orientation(orientation);
    let pixels =
        if format == Some(ImageFormat::OpenExr) { from_linear(image) } else { over_black(image) };
    Ok(Loaded { content: Content::Pixels(pixels, name), profile })
}

/// EXR's colours are already multiplied by alpha, so dropping it puts them over black.
fn from_linear(image: DynamicImage) -> RgbImage {
    let linear = image.into_rgb32f();
    let encode = |light: f32| {
        if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
    };
    // The cast clamps, and makes NaN black.
    RgbImage::from_fn(linear.width(), linear.height(), |x, y| {
        linear.get_pixel(x, y).0.map(|light| (encode(light) * 255.0).round() as u8).into()
    })
}

fn over_black(image: DynamicImage) -> RgbImage {
    if !image.has_alpha() {
        return image.into_rgb8();
    }
    let rgba = image.into_rgba8();
    RgbImage::from_fn(rgba.width(), rgba.height(), |x, y| {
        let [red, green, blue, alpha] = rgba.get_pixel(x, y).0.map(u16::from);
        [red, green, blue].map(|value| ((value * alpha + 127) / 255) as u8).into()
    })
}
