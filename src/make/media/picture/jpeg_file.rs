//! Keeps an ordinary JPEG's exact pixels, and decodes any other kind for conversion.

use anyhow::{Context, Result, bail};
use image::metadata::Orientation;
use image::{DynamicImage, RgbImage};
use libjpeg_turbo_rs::{read_coefficients, write_coefficients_optimized};

use super::changes::Change;
use super::loaded::{Content, check_size};
use super::markers::{Colours, Markers};
use super::profile::Profile;
use super::tagged::{self, Tagged};
use crate::codec::jpeg::planes_of;
use crate::codec::planes::{Planes, ycbcr_to_rgb};
use crate::codec::{baseline, general};
use crate::support::panics::guarded;

pub(super) fn load(file: &[u8], changes: &mut Vec<Change>) -> Result<Content> {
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
    let has_inks = matches!(colours, Colours::Cmyk | Colours::Ycck);
    let profile = markers.profile();
    let press = profile.as_deref().and_then(Profile::of).filter(|it| has_inks && it.channels == 4);
    let stated = tagged::Colours::of_profile(profile.filter(|_| press.is_none()));
    let reason = match colours {
        _ if markers.is_lossless() => "lossless JPEG",
        Colours::Cmyk | Colours::Ycck => "CMYK JPEG",
        Colours::Rgb => "RGB JPEG",
        _ if !markers.has_ordinary_sampling() => "JPEG with unusual chroma sampling",
        _ if orientation != Orientation::NoTransforms => "JPEG turned by its Exif orientation",
        _ if !stated.is_srgb()? => "JPEG with a colour profile",
        _ => {
            let size = [markers.width, markers.height];
            return Ok(Content::Jpeg { bytes: keep(markers)?, size });
        }
    };
    let mut image = DynamicImage::from(match markers.is_lossless() {
        true => decode_lossless(file, &markers)?,
        false => decode(&markers, colours, press.as_deref())?,
    });
    image.apply_orientation(orientation);
    let tagged = Tagged { image, colours: stated, is_premultiplied: false };
    Ok(Content::Pixels(tagged.into_pixels(changes)?, reason))
}

/// Returns the JPEG to store. Baseline decodes fastest, and restart markers let several threads share the work,
/// so a file is rewritten to have both where that changes no pixel.
fn keep(markers: Markers) -> Result<Vec<u8>> {
    let original = planes_of(&markers.bare)?;
    let wants_strips = baseline::deserves_strips([markers.width, markers.height]);
    if (!markers.is_sequential_huffman() || (wants_strips && !baseline::has_strips(&markers.bare)))
        && let Ok(rewritten) = guarded(|| transcode(&markers.bare, wants_strips))
        && planes_of(&rewritten).is_ok_and(|planes| planes.has_pixels_of(&original))
    {
        return Ok(rewritten);
    }
    Ok(markers.bare)
}

fn transcode(jpeg: &[u8], wants_strips: bool) -> Result<Vec<u8>> {
    let mut coefficients = read_coefficients(jpeg)?;
    if wants_strips {
        let blocks_across = match &coefficients.components[..] {
            // Sampling means nothing for a lone component, which is coded block by block.
            [_] => 1,
            components => components.iter().map(|each| each.h_sampling).max().unwrap_or(1),
        };
        coefficients.restart_interval = coefficients.width.div_ceil(8 * u16::from(blocks_across));
    }
    Ok(write_coefficients_optimized(&coefficients)?)
}

/// Decodes a JPEG of any colour model to RGB. `press` is the ICC profile of a CMYK file's inks.
fn decode(markers: &Markers, colours: Colours, press: Option<&Profile>) -> Result<RgbImage> {
    let mut planes = Planes::default();
    general::decode(&markers.bare, &mut planes)?;
    // Adobe's programs store ink inverted, so each value is the light that the ink lets through.
    let mut light = match colours {
        Colours::Grey | Colours::YCbCr => return Ok(planes.to_rgb()),
        Colours::Rgb => return Ok(planes.convert(|rgb| rgb)),
        Colours::Cmyk => planes.convert(|[c, m, y, _]| [c, m, y]),
        Colours::Ycck => {
            planes.convert(|[y, cb, cr, _]| ycbcr_to_rgb([y, cb, cr]).map(|ink| 255 - ink))
        }
    };
    let black = planes.convert(|[_, _, _, k]| [k; 3]);
    if let Some(press) = press {
        let pixels = light.pixels().zip(black.pixels());
        let inks = pixels.flat_map(|(light, black)| [light[0], light[1], light[2], black[0]]);
        let inks = Vec::from_iter(inks.map(|light| u16::from(255 - light) * 257));
        return press.convert_samples(planes.size(), &inks);
    }
    for (light, &black) in light.iter_mut().zip(black.iter()) {
        *light = ((u16::from(*light) * u16::from(black) + 127) / 255) as u8;
    }
    Ok(light)
}

fn decode_lossless(file: &[u8], markers: &Markers) -> Result<RgbImage> {
    let mut pixels = general::decoder(file).decode().map_err(general::explain)?;
    if pixels.len() == (markers.width * markers.height) as usize {
        pixels = pixels.into_iter().flat_map(|grey| [grey; 3]).collect();
    }
    RgbImage::from_raw(markers.width, markers.height, pixels)
        .context("the lossless JPEG is neither grey nor RGB")
}
