//! Keeps an ordinary JPEG's exact pixels, and decodes any other kind for conversion.

use anyhow::{Context, Result, bail};
use image::metadata::Orientation;
use image::{DynamicImage, RgbImage};
use libjpeg_turbo_rs::{read_coefficients, write_coefficients_optimized};

use super::loaded::{Content, Loaded, check_size};
use super::markers::{Colours, Markers};
use crate::playback::decode::decode_jpeg;
use crate::playback::planes::{Planes, ycbcr_to_rgb};
use crate::playback::{baseline, jpeg};
use crate::support::panics::guarded;

pub(super) fn load(file: &[u8]) -> Result<Loaded> {
    let markers = Markers::read(file)?;
    if markers.precision != 8 {
        bail!("it is a {}-bit JPEG; save it with 8 bits, or as PNG or TIFF", markers.precision);
    }
    if markers.height == 0 {
        bail!(
            "the JPEG gives its height in a DNL marker, which is not supported; save it again with another program"
        );
    }
    check_size(markers.width, markers.height)?;
    if markers.is_progressive_huffman() {
        // zune-jpeg accepts a progressive scan that stops early, even when it is strict.
        read_coefficients(&markers.bare).context("the JPEG is damaged or truncated")?;
    }
    let colours = markers.colours()?;
    let orientation =
        markers.exif.and_then(Orientation::from_exif_chunk).unwrap_or(Orientation::NoTransforms);
    let reason = match colours {
        _ if markers.is_lossless() => Some("lossless JPEG"),
        Colours::Cmyk | Colours::Ycck => Some("CMYK JPEG"),
        Colours::Rgb => Some("RGB JPEG"),
        _ if !markers.has_ordinary_sampling() => Some("JPEG with unusual chroma sampling"),
        _ if orientation != Orientation::NoTransforms => {
            Some("JPEG turned by its Exif orientation")
        }
        _ => None,
    };
    let is_srgb = markers.profile().is_none_or(|profile| super::profile::is_srgb(&profile));
    let content = match reason {
        Some(reason) => {
            let pixels = if markers.is_lossless() {
                decode_lossless(file, &markers)?
            } else {
                decode(&markers, colours)?
            };
            let mut image = DynamicImage::from(pixels);
            image.apply_orientation(orientation);
            Content::Pixels(image.into_rgb8(), reason)
        }
        None => Content::Jpeg { size: [markers.width, markers.height], bytes: keep(markers)? },
    };
    Ok(Loaded { content, is_srgb })
}

/// Baseline decodes fastest, and restart markers let several threads share it. So a file is
/// rewritten to have both, where that changes no pixel.
fn keep(markers: Markers) -> Result<Vec<u8>> {
    let mut original = Planes::default();
    decode_jpeg(&markers.bare, None, &mut original)?;
    let wants_strips = baseline::deserves_strips([markers.width, markers.height]);
    if (!markers.is_sequential_huffman() || (wants_strips && !baseline::has_strips(&markers.bare)))
        && let Ok((rewritten, planes)) = guarded(|| transcode(&markers.bare, wants_strips))
        && planes.has_pixels_of(&original)
    {
        return Ok(rewritten);
    }
    Ok(markers.bare)
}

fn transcode(jpeg: &[u8], wants_strips: bool) -> Result<(Vec<u8>, Planes)> {
    let mut coefficients = read_coefficients(jpeg)?;
    if wants_strips {
        let blocks_across = match &coefficients.components[..] {
            // Sampling means nothing for a lone component, which is coded block by block.
            [_] => 1,
            components => components.iter().map(|each| each.h_sampling).max().unwrap_or(1),
        };
        coefficients.restart_interval = coefficients.width.div_ceil(8 * u16::from(blocks_across));
    }
    let rewritten = write_coefficients_optimized(&coefficients)?;
    let mut planes = Planes::default();
    decode_jpeg(&rewritten, None, &mut planes)?;
    Ok((rewritten, planes))
}

fn decode(markers: &Markers, colours: Colours) -> Result<RgbImage> {
    let mut planes = Planes::default();
    jpeg::decode(&markers.bare, &mut planes)?;
    // Adobe's programs store ink inverted, so each value is the light that the ink lets through.
    let under_black = |light: [u8; 3], black: u8| {
        light.map(|light| ((u16::from(light) * u16::from(black) + 127) / 255) as u8)
    };
    Ok(match colours {
        Colours::Grey | Colours::YCbCr => planes.to_rgb(),
        Colours::Rgb => planes.convert(|rgb| rgb),
        Colours::Cmyk => planes.convert(|[c, m, y, k]| under_black([c, m, y], k)),
        Colours::Ycck => planes.convert(|[y, cb, cr, k]| {
            under_black(ycbcr_to_rgb([y, cb, cr]).map(|ink| 255 - ink), k)
        }),
    })
}

fn decode_lossless(file: &[u8], markers: &Markers) -> Result<RgbImage> {
    let mut pixels = jpeg::decoder(file).decode().map_err(jpeg::explain)?;
    if pixels.len() == (markers.width * markers.height) as usize {
        pixels = pixels.into_iter().flat_map(|grey| [grey; 3]).collect();
    }
    RgbImage::from_raw(markers.width, markers.height, pixels)
        .context("the lossless JPEG is neither grey nor RGB")
}
