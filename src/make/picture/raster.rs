//! Reads PNG, TIFF, WebP and EXR as upright, opaque sRGB.

use std::io::Cursor;

use anyhow::{Context, Result, bail};
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, RgbImage};

use super::loaded::{Content, LARGEST_FILE, Loaded, check_size};
use super::{profile, rare};

pub(super) fn load(file: &[u8]) -> Result<Loaded> {
    let is_big_tiff = file.starts_with(b"II+\0") || file.starts_with(b"MM\0+");
    let (format, name) =
        match image::guess_format(file).ok().or(is_big_tiff.then_some(ImageFormat::Tiff)) {
            Some(format @ ImageFormat::Png) => (format, "PNG"),
            Some(format @ ImageFormat::Tiff) => (format, "TIFF"),
            Some(format @ ImageFormat::WebP) => (format, "WebP"),
            Some(format @ ImageFormat::OpenExr) => (format, "EXR"),
            _ => bail!("it is not a JPEG, PNG, TIFF, WebP or EXR image"),
        };
    let (image, profile) = match (read(file, format), format) {
        (Err(error), ImageFormat::Tiff) if is_unsupported(&error) => {
            rare::tiff(file).map(|image| (image, None))
        }
        (Err(error), ImageFormat::OpenExr) if error.to_string().contains("rgb channels") => {
            rare::grey_exr(file).map(|image| (image, None))
        }
        (result, _) => result,
    }
    .with_context(|| format!("the {name} cannot be read"))?;
    let pixels = match format {
        ImageFormat::OpenExr => from_linear(image),
        ImageFormat::Tiff if rare::tiff_is_premultiplied(file) => image.into_rgb8(),
        _ => over_black(image),
    };
    let is_srgb = match profile {
        Some(profile) => profile::is_srgb(&profile),
        None => format != ImageFormat::Png || has_usual_gamma(file),
    };
    Ok(Loaded { content: Content::Pixels(pixels, name), is_srgb })
}

/// The upright image, and its colour profile.
fn read(file: &[u8], format: ImageFormat) -> Result<(DynamicImage, Option<Vec<u8>>)> {
    let mut reader = ImageReader::with_format(Cursor::new(file), format);
    let mut limits = Limits::default();
    limits.max_alloc = Some(LARGEST_FILE);
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    check_size(width, height)?;
    let (profile, orientation) = (decoder.icc_profile()?, decoder.orientation()?);
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok((image, profile))
}

fn is_unsupported(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(ImageError::Unsupported(_)))
}

/// The `image` crate gives no gamma for a file that has only a gAMA chunk.
fn has_usual_gamma(png: &[u8]) -> bool {
    let before_pixels = &png[..png.windows(4).position(|tag| tag == b"IDAT").unwrap_or(0)];
    let gamma = before_pixels
        .windows(12)
        .find_map(|chunk| chunk.strip_prefix(b"\0\0\0\x04gAMA")?.try_into().ok());
    gamma.is_none_or(|gamma| u32::from_be_bytes(gamma).abs_diff(45_455) < 3000)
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
