//! Reads one layer of an EXR, as its display window shows it.

use std::io::Cursor;

use anyhow::{Context, Result, bail};
use exr::block::reader::ChunksReader;
use exr::meta::attribute::SampleType;
use exr::meta::header::Header;
use exr::prelude::f16;
use image::Rgb32FImage;

use super::changes::Change;
use super::exr_layers::{self, Layer};
use super::loaded::check_size;
use super::space::{BT709, Space, Transfer};
use super::tagged::{Colours, Tagged};

/// A data window may be larger than the picture, but each of its lines is unpacked whole.
const WIDEST_DATA: usize = 1 << 15;

pub(super) fn read(file: &[u8], wanted: Option<&str>, changes: &mut Vec<Change>) -> Result<Tagged> {
    let reader = exr::block::read(Cursor::new(file), false)?;
    let Layer { part, channels, .. } = exr_layers::choose(reader.headers(), wanted, changes)?;
    let header = reader.headers()[part].clone();
    let window = header.shared_attributes.display_window;
    check_size(window.size.0.try_into()?, window.size.1.try_into()?)?;
    if header.layer_size.0.max(header.layer_size.1) > WIDEST_DATA {
        bail!("its data window is past the limit of {WIDEST_DATA} pixels a side");
    }
    if (header.shared_attributes.pixel_aspect - 1.0).abs() > 0.01 {
        changes.push(Change::Doubted(
            "its pixels are not square, but are shown so; render it with an aspect of 1".to_owned(),
        ));
    }
    let mut image = Rgb32FImage::new(window.size.0 as u32, window.size.1 as u32);
    let data = header.own_attributes.layer_position;
    let [left, top] = [(data.0, window.position.0), (data.1, window.position.1)]
        .map(|(data, window)| i64::from(data) - i64::from(window));
    let chunks = reader
        .filter_chunks(false, |_, _, block| block.layer == part && block.level == (0, 0).into())?;
    chunks
        .decompress_sequential(false, |_, block| {
            for line in block.lines(&header.channels) {
                let (channel, start) = (line.location.channel, line.location.position);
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
                    let values = pixel.into_iter().flat_map(|pixel| &mut pixel.0).zip(channels);
                    values
                        .filter(|(_, from)| *from == channel)
                        .for_each(|(value, _)| *value = sample);
                }
            }
            Ok(())
        })
        .context("its pixels are damaged, or packed in a rare way; save it with ZIP compression")?;
    // Its colours are multiplied by alpha, so leaving that out puts them over black.
    Ok(Tagged { image: image.into(), colours: colours(&header), is_premultiplied: true })
}

/// OpenEXR's colours are absolute, unless the file names the neutral that the eye has adapted to.
fn colours(header: &Header) -> Colours {
    let stated = header.shared_attributes.chromaticities;
    let primaries = stated.map_or(BT709, |stated| {
        [stated.red, stated.green, stated.blue, stated.white].map(|point| [point.0, point.1])
    });
    let neutral =
        header.own_attributes.adopted_neutral.map_or(BT709[3], |point| [point.0, point.1]);
    Colours::or_unknown(Space::new(primaries, neutral, Transfer::Gamma(1.0)), "chromaticities")
}
