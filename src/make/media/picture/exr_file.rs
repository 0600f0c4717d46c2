//! Reads one layer of an EXR, as its display window shows it.

use std::io::Cursor;

use anyhow::{Context, Result, bail};
use exr::block::reader::{ChunksReader, Reader};
use exr::meta::attribute::SampleType;
use exr::meta::header::Header;
use exr::prelude::f16;
use glam::{UVec2, Vec2, Vec4};
use image::{Rgba, Rgba32FImage};

use super::changes::Change;
use super::exr_layers::{self, Layer};
use super::loaded::{Distances, NOT_FLOATS, check_size};
use super::space::{BT709, Space, Transfer};
use super::tagged::{Colours, Tagged};

/// The limit on a data window's sides. The window may be larger than the picture, but each of its lines is
/// unpacked whole.
const WIDEST_DATA: usize = 1 << 15;

pub(super) fn read(file: &[u8], wanted: Option<&str>, changes: &mut Vec<Change>) -> Result<Tagged> {
    let reader = exr::block::read(Cursor::new(file), false)?;
    let exr_layer = exr_layers::choose(reader.headers(), wanted, changes)?;
    let header = reader.headers()[exr_layer.part].clone();
    let mut image = read_pixels(reader, &exr_layer)?;
    let aspect = header.shared_attributes.pixel_aspect;
    if (aspect - 1.0).abs() > 0.01 {
        image = with_square_pixels(&image, aspect)?;
        changes
            .push(Change::Noted("its pixels were not square, and are stretched to be".to_owned()));
    }
    Ok(Tagged { image: image.into(), colours: colours(&header)?, is_premultiplied: true })
}

/// Reads the channel that holds depth. Outside the data window the distance is zero.
pub(super) fn read_depth(file: &[u8]) -> Result<Distances> {
    let reader = exr::block::read(Cursor::new(file), false)?;
    let exr_layer = exr_layers::choose_depth(reader.headers())?;
    let channel = &reader.headers()[exr_layer.part].channels.list[exr_layer.channels[0]];
    if channel.sample_type == SampleType::U32 {
        bail!(NOT_FLOATS);
    }
    let image = read_pixels(reader, &exr_layer)?;
    let values = image.pixels().map(|pixel| pixel[0]).collect();
    Ok(Distances { size: image.dimensions().into(), values })
}

fn read_pixels(reader: Reader<Cursor<&[u8]>>, exr_layer: &Layer) -> Result<Rgba32FImage> {
    let Layer { part, channels, alpha, .. } = *exr_layer;
    let header = reader.headers()[part].clone();
    let window = header.shared_attributes.display_window;
    check_size(window.size.0.try_into()?, window.size.1.try_into()?)?;
    if header.layer_size.0.max(header.layer_size.1) > WIDEST_DATA {
        bail!("its data window is past the limit of {WIDEST_DATA} pixels a side");
    }
    let empty = Rgba([0.0, 0.0, 0.0, if alpha.is_some() { 0.0 } else { 1.0 }]);
    let mut image = Rgba32FImage::from_pixel(window.size.0 as u32, window.size.1 as u32, empty);
    let channels = Vec::from_iter(channels.into_iter().chain(alpha));
    let data = header.own_attributes.layer_position;
    let [left, top] = [(data.0, window.position.0), (data.1, window.position.1)]
        .map(|(data, window)| i64::from(data) - i64::from(window));
    let chunks = reader
        .filter_chunks(false, |_, _, block| block.layer == part && block.level == (0, 0).into())?;
    chunks
        .decompress_sequential(false, |_, block| {
            for line in block.lines(&header.channels) {
                let channel = line.location.channel;
                let start = line.location.position;
                let row = u32::try_from(top + start.1 as i64).ok().filter(|&y| y < image.height());
                let Some(y) = row.filter(|_| channels.contains(&channel)) else { continue };
                let samples: exr::error::Result<Vec<f32>> =
                    match header.channels.list[channel].sample_type {
                        SampleType::F16 => {
                            line.read_samples().map(|sample| sample.map(f16::to_f32)).collect()
                        }
                        SampleType::F32 => line.read_samples().collect(),
                        SampleType::U32 => {
                            line.read_samples::<u32>().map(|id| Ok(id? as f32)).collect()
                        }
                    };
                for (x, sample) in (left + start.0 as i64..).zip(samples?) {
                    let pixel =
                        u32::try_from(x).ok().and_then(|x| image.get_pixel_mut_checked(x, y));
                    let values = pixel.into_iter().flat_map(|pixel| &mut pixel.0).zip(&channels);
                    values
                        .filter(|(_, from)| **from == channel)
                        .for_each(|(value, _)| *value = sample);
                }
            }
            Ok(())
        })
        .context("its pixels are damaged, or packed in a rare way; save it with ZIP compression")?;
    Ok(image)
}

/// Stretches the image until its pixels are square. `aspect` is a pixel's width over its height. The picture only
/// grows, so no detail is lost. The `image` crate's own resizing would clip light above 1.
fn with_square_pixels(image: &Rgba32FImage, aspect: f32) -> Result<Rgba32FImage> {
    let old = UVec2::from(image.dimensions());
    let new = (old.as_vec2() * Vec2::new(aspect, aspect.recip()).max(Vec2::ONE)).round().as_uvec2();
    check_size(new.x, new.y)?;
    let pixel = |at: UVec2| Vec4::from(image[at.min(old - 1).into()].0);
    Ok(Rgba32FImage::from_fn(new.x, new.y, |x, y| {
        let middle = (UVec2::new(x, y).as_vec2() + 0.5) * old.as_vec2() / new.as_vec2();
        let place = (middle - 0.5).max(Vec2::ZERO);
        let between = pixel(place.as_uvec2())
            .lerp(pixel(place.ceil().as_uvec2()), place.fract().max_element());
        Rgba(between.into())
    }))
}

/// Returns the file's colour space. No white balance is applied unless the file names an adopted neutral.
fn colours(header: &Header) -> Result<Colours> {
    let stated = header.shared_attributes.chromaticities;
    let primaries = stated.map_or(BT709, |stated| {
        [stated.red, stated.green, stated.blue, stated.white].map(|point| [point.0, point.1])
    });
    let neutral =
        header.own_attributes.adopted_neutral.map_or(BT709[3], |point| [point.0, point.1]);
    Colours::of_space(Space::new(primaries, neutral, Transfer::Gamma(1.0)), "chromaticities")
}
