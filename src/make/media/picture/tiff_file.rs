//! Reads the parts and kinds of TIFF that the `image` crate misses or misreads.

use std::io::Cursor;

use anyhow::{Context, Result, bail};
use image::metadata::Orientation;
use image::{DynamicImage, Rgba32FImage};
use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use super::loaded::{Distances, NOT_FLOATS, check_size};
use super::profile::Profile;

type Tiff<'a> = Decoder<Cursor<&'a [u8]>>;

/// True if a TIFF's colours are already multiplied by its alpha.
pub(super) fn is_premultiplied(file: &[u8]) -> bool {
    let extra = Decoder::new(Cursor::new(file))
        .and_then(|mut decoder| decoder.get_tag_u16_vec(Tag::ExtraSamples));
    extra.is_ok_and(|extra| extra.first() == Some(&1))
}

/// Converts a CMYK TIFF to sRGB by its profile. Returns `None` for any other TIFF, or for one with no profile.
pub(super) fn read_inks(file: &[u8]) -> Result<Option<DynamicImage>> {
    let Ok(mut decoder) = open(file) else { return Ok(None) };
    let channels = match decoder.colortype() {
        Ok(ColorType::CMYK(_)) => 4,
        Ok(ColorType::CMYKA(_)) => 5,
        _ => return Ok(None),
    };
    let press = profile(file).and_then(|bytes| Profile::of(&bytes));
    let Some(press) = press.filter(|press| press.channels == 4) else { return Ok(None) };
    if is_planar(&mut decoder)? || is_premultiplied(file) {
        bail!("its inks are stored in planes, or multiplied by alpha; save it as RGB");
    }
    let samples = samples(&mut decoder)?;
    let pixels = samples.chunks_exact(channels);
    let inks =
        pixels.clone().flat_map(|pixel| &pixel[..4]).map(|ink| (ink * 65535.0).round() as u16);
    let colours = press.convert_samples(decoder.dimensions()?.into(), &Vec::from_iter(inks))?;
    let mut image = DynamicImage::from(colours).into_rgba8();
    for (pixel, stored) in image.pixels_mut().zip(pixels) {
        pixel[3] = stored.get(4).map_or(u8::MAX, |alpha| (alpha * 255.0).round() as u8);
    }
    upright(image.into(), &mut decoder).map(Some)
}

/// Reads the kinds that the `image` crate does not support, such as grey with alpha, and half floats.
pub(super) fn read_rare(file: &[u8]) -> Result<DynamicImage> {
    let mut decoder = open(file)?;
    let (width, height) = decoder.dimensions()?;
    let planar = is_planar(&mut decoder)?;
    let channels = match decoder.colortype() {
        Ok(ColorType::Gray(_)) => 1,
        Ok(ColorType::Multiband { num_samples: 2, .. }) if !planar => 2,
        Ok(ColorType::RGB(_)) if !planar => 3,
        Ok(ColorType::RGBA(_)) if !planar => 4,
        _ => bail!(
            "its colours are a palette, YCbCr or another rare kind; save it as RGB or grey (in ffmpeg, -pix_fmt rgb24)"
        ),
    };
    let rgba = |pixel: &[f32]| match *pixel {
        [red, green, blue, ..] => [red, green, blue, *pixel.get(3).unwrap_or(&1.0)],
        _ => [pixel[0], pixel[0], pixel[0], *pixel.get(1).unwrap_or(&1.0)],
    };
    let samples = Vec::from_iter(samples(&mut decoder)?.chunks_exact(channels).flat_map(rgba));
    let image = Rgba32FImage::from_raw(width, height, samples);
    upright(image.context("it has fewer samples than pixels")?.into(), &mut decoder)
}

/// Reads the first channel of a TIFF of floats.
pub(super) fn read_depth(file: &[u8]) -> Result<Distances> {
    let mut decoder = open(file)?;
    let (width, height) = decoder.dimensions()?;
    let channels = decoder.find_tag_unsigned(Tag::SamplesPerPixel)?.unwrap_or(1_usize);
    if !(1..=4).contains(&channels) {
        bail!("it has {channels} channels; save the depth alone");
    }
    // Of a TIFF that is stored in planes, the first plane comes first.
    let step = if is_planar(&mut decoder)? { 1 } else { channels };
    let samples = match decoder.read_image()? {
        DecodingResult::F16(samples) => samples.iter().map(|sample| sample.to_f32()).collect(),
        DecodingResult::F32(samples) => samples,
        DecodingResult::F64(samples) => samples.iter().map(|&sample| sample as f32).collect(),
        _ => bail!(NOT_FLOATS),
    };
    let firsts = samples.into_iter().step_by(step).take((width * height) as usize);
    let image = Rgba32FImage::from_raw(width, height, firsts.flat_map(|it| [it; 4]).collect());
    let image = upright(image.context("it has fewer samples than pixels")?.into(), &mut decoder)?;
    let image = image.into_rgba32f();
    let values = image.pixels().map(|pixel| pixel[0]).collect();
    Ok(Distances { size: image.dimensions().into(), values })
}

fn open(file: &[u8]) -> Result<Tiff<'_>> {
    let mut decoder = Decoder::new(Cursor::new(file))?.with_limits(Limits::unlimited());
    let (width, height) = decoder.dimensions()?;
    check_size(width, height)?;
    Ok(decoder)
}

fn is_planar(decoder: &mut Tiff) -> Result<bool> {
    Ok(decoder.find_tag_unsigned(Tag::PlanarConfiguration)? == Some(2u16))
}

fn upright(mut image: DynamicImage, decoder: &mut Tiff) -> Result<DynamicImage> {
    let stated = decoder.find_tag_unsigned(Tag::Orientation)?.and_then(Orientation::from_exif);
    image.apply_orientation(stated.unwrap_or(Orientation::NoTransforms));
    Ok(image)
}

/// Returns all samples, scaled so that 1 is the largest value of an integer type.
fn samples(decoder: &mut Tiff) -> Result<Vec<f32>> {
    Ok(match decoder.read_image()? {
        DecodingResult::U8(samples) => {
            samples.iter().map(|&sample| f32::from(sample) / 255.0).collect()
        }
        DecodingResult::U16(samples) => {
            samples.iter().map(|&sample| f32::from(sample) / 65535.0).collect()
        }
        DecodingResult::F16(samples) => samples.iter().map(|sample| sample.to_f32()).collect(),
        DecodingResult::F32(samples) => samples,
        _ => bail!("its samples are not 8-bit, 16-bit or floats"),
    })
}

pub(super) fn profile(file: &[u8]) -> Option<Vec<u8>> {
    Decoder::new(Cursor::new(file)).ok()?.get_tag_u8_vec(Tag::IccProfile).ok()
}
