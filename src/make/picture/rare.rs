//! Kinds of TIFF and EXR that renderers write, but that the `image` crate does not read or misreads.

use std::io::Cursor;

use anyhow::{Context, Result, bail};
use exr::prelude::{ReadChannels, ReadLayers};
use image::{DynamicImage, ImageBuffer, Rgba32FImage};
use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use super::loaded::check_size;

/// Whether a TIFF's colours are already multiplied by its alpha.
pub(super) fn tiff_is_premultiplied(file: &[u8]) -> bool {
    let extra = Decoder::new(Cursor::new(file))
        .and_then(|mut decoder| decoder.get_tag_u16_vec(Tag::ExtraSamples));
    extra.is_ok_and(|extra| extra.first() == Some(&1))
}

/// Grey with alpha, and half floats.
pub(super) fn tiff(file: &[u8]) -> Result<DynamicImage> {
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

/// An EXR with luminance alone.
pub(super) fn grey_exr(file: &[u8]) -> Result<DynamicImage> {
    for header in exr::meta::MetaData::read_from_buffered(file, false)?.headers {
        check_size(header.layer_size.0.try_into()?, header.layer_size.1.try_into()?)?;
    }
    let reader = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .all_channels()
        .first_valid_layer()
        .all_attributes();
    let layer = reader.non_parallel().from_buffered(Cursor::new(file))?.layer_data;
    let channel = |name: &str| layer.channel_data.list.iter().find(|channel| channel.name.eq(name));
    let luminance = channel("Y")
        .filter(|_| channel("RY").is_none())
        .context("it has no channels named R, G and B, or Y; save one layer as RGB")?;
    with_channels(
        layer.size.0 as u32,
        layer.size.1 as u32,
        1,
        &Vec::from_iter(luminance.sample_data.values_as_f32()),
    )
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
