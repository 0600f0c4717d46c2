//! What the `image` crate does not read of a TIFF, or misreads.

use std::io::Cursor;

use anyhow::{Context, Result, bail};
use image::{DynamicImage, ImageBuffer, Rgba32FImage};
use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use super::loaded::check_size;

/// Whether a TIFF's colours are already multiplied by its alpha.
pub(super) fn is_premultiplied(file: &[u8]) -> bool {
    let extra = Decoder::new(Cursor::new(file))
        .and_then(|mut decoder| decoder.get_tag_u16_vec(Tag::ExtraSamples));
    extra.is_ok_and(|extra| extra.first() == Some(&1))
}

/// Grey with alpha, and half floats.
pub(super) fn read_rare(file: &[u8]) -> Result<DynamicImage> {
    let mut decoder = Decoder::new(Cursor::new(file))?.with_limits(Limits::unlimited());
    let (width, height) = decoder.dimensions()?;
    check_size(width, height)?;
    let planar = decoder.find_tag_unsigned(Tag::PlanarConfiguration)? == Some(2u16);
    let channels = match decoder.colortype() {
        Ok(ColorType::Gray(_)) => 1,
        Ok(ColorType::Multiband { num_samples: 2, .. }) if !planar => 2,
        Ok(ColorType::RGB(_)) if !planar => 3,
        Ok(ColorType::RGBA(_)) if !planar => 4,
        _ => bail!(
            "its colours are a palette, YCbCr or another rare kind; save it as RGB or grey (in ffmpeg, -pix_fmt rgb24)"
        ),
    };
    let samples: Vec<f32> = match decoder.read_image()? {
        DecodingResult::U8(samples) => {
            samples.iter().map(|&sample| f32::from(sample) / 255.0).collect()
        }
        DecodingResult::U16(samples) => {
            samples.iter().map(|&sample| f32::from(sample) / 65535.0).collect()
        }
        DecodingResult::F16(samples) => samples.iter().map(|sample| sample.to_f32()).collect(),
        DecodingResult::F32(samples) => samples,
        _ => bail!("its samples are not 8-bit, 16-bit or floats"),
    };
    with_channels(width, height, channels, &samples)
}

pub(super) fn profile(file: &[u8]) -> Option<Vec<u8>> {
    Decoder::new(Cursor::new(file)).ok()?.get_tag_u8_vec(Tag::IccProfile).ok()
}

fn with_channels(
    width: u32,
    height: u32,
    channels: usize,
    samples: &[f32],
) -> Result<DynamicImage> {
    let rgba = |pixel: &[f32]| match *pixel {
        [red, green, blue, ..] => [red, green, blue, *pixel.get(3).unwrap_or(&1.0)],
        _ => [pixel[0], pixel[0], pixel[0], *pixel.get(1).unwrap_or(&1.0)],
    };
    let image: Option<Rgba32FImage> = ImageBuffer::from_raw(
        width,
        height,
        samples.chunks_exact(channels).flat_map(rgba).collect(),
    );
    Ok(image.context("it has fewer samples than pixels")?.into())
}
