//! Reads image files of every supported format, as frames to store or as pixels to show.

pub(crate) mod animation;
mod changes;
mod dpx_file;
mod exr_file;
mod exr_layers;
mod ico_file;
mod jpeg_file;
mod loaded;
mod markers;
mod movie_file;
mod profile;
mod raster;
mod space;
mod tagged;
#[cfg(test)]
mod tests;
mod tiff_file;

use std::path::Path;

use anyhow::{Context, Result, bail};
use image::{DynamicImage, ImageFormat, RgbImage, RgbaImage};

use crate::codec::jpeg::planes_of;
use crate::codec::original::Original;
use crate::pack::StoredFrame;
use crate::support::panics::guarded;
pub(crate) use changes::{Change, Changes};
pub(crate) use loaded::Distances;
use loaded::{Content, read_file};
pub(crate) use movie_file::movie_profile;
pub(crate) use space::Space;
pub(crate) use tagged::{Colours, Tagged};

const ICON_SIDE: u32 = 256;
const EXR_SIGNATURE: &[u8; 4] = b"\x76\x2f\x31\x01";

/// The picture that an image file or a renderer gave.
pub(crate) struct Loaded {
    pub original: Original,
    pub size: [u32; 2],
    /// What storing the picture will change about it.
    pub changes: Vec<Change>,
}

/// An image file that has been encoded as a whole frame.
pub(crate) struct Prepared {
    pub stored: StoredFrame,
    pub size: [u32; 2],
    pub changes: Vec<Change>,
}

fn load(path: &Path, layer: Option<&str>, changes: &mut Vec<Change>) -> Result<Content> {
    let opaque = |tagged: Tagged, name, changes: &mut _| {
        Ok(Content::Pixels(tagged.into_pixels(changes)?, name))
    };
    load_as(path, &read_file(path)?, layer, changes, Ok, opaque)
}

/// Decodes a file by its content, whatever it is called. A JPEG goes to `jpeg`, and any other image to `other`,
/// with its format's name.
fn load_as<T>(
    path: &Path,
    file: &[u8],
    layer: Option<&str>,
    changes: &mut Vec<Change>,
    jpeg: impl FnOnce(Content) -> Result<T>,
    other: impl FnOnce(Tagged, &'static str, &mut Vec<Change>) -> Result<T>,
) -> Result<T> {
    guarded(|| {
        let (tagged, name) = match file.first_chunk::<4>() {
            Some([0xFF, 0xD8, ..]) => return jpeg(jpeg_file::load(file, changes)?),
            Some(EXR_SIGNATURE) => (exr_file::read(file, layer, changes), "EXR"),
            Some(b"SDPX" | b"XPDS") => (dpx_file::read(path, file), "DPX"),
            Some(ico_file::SIGNATURE) => (ico_file::read(file), "ICO"),
            _ => {
                let (format, name) = raster::format_of(file).context(
                    "it is not a JPEG, PNG, TIFF, WebP or EXR image, nor a TGA, BMP, DPX, ICO or GIF; `ffmpeg -i FILE NEW.png` converts most others",
                )?;
                let tagged = raster::read(file, format);
                if tagged.is_ok() && animation::has_several_pictures(file, format) {
                    bail!(
                        "it is animated, and one picture is wanted here; split it into numbered images with `ffmpeg -i FILE %04d.png`"
                    );
                }
                (tagged, name)
            }
        };
        let loaded = tagged.and_then(|tagged| other(tagged, name, changes));
        loaded.with_context(|| format!("the {name} cannot be read"))
    })
}

/// Decodes an image file that is to be shown and not stored.
pub(crate) fn pixels(path: &Path) -> Result<RgbImage> {
    decoded(load(path, None, &mut Vec::new())?)
}

/// Decodes a figure, a sprite or an icon, with straight alpha.
pub(crate) fn with_alpha(path: &Path, changes: &mut Vec<Change>) -> Result<RgbaImage> {
    let opaque = |content| Ok(DynamicImage::from(decoded(content)?).into_rgba8());
    let file = read_file(path)?;
    let mut image = load_as(path, &file, None, changes, opaque, |tagged, _, changes| {
        tagged.into_rgba(changes)
    })?;
    raster::restore_bmp_alpha(&file, &mut image);
    Ok(image)
}

/// Decodes a plate's depth by its content, whatever it is called.
pub(crate) fn depth(path: &Path) -> Result<Distances> {
    let file = read_file(path)?;
    guarded(|| match raster::format_of(&file) {
        _ if file.starts_with(EXR_SIGNATURE) => {
            exr_file::read_depth(&file).context("the EXR cannot be read")
        }
        Some((ImageFormat::Tiff, _)) => {
            tiff_file::read_depth(&file).context("the TIFF cannot be read")
        }
        _ => bail!("it is not a TIFF or an EXR; save depth as one of those, with 32-bit floats"),
    })
}

/// Reads a game's icon, at a size that any window system takes. An animation gives its first picture.
pub(crate) fn icon(path: &Path) -> Result<RgbaImage> {
    let mut first = None;
    let read = animation::read(path, |picture, _| {
        first = Some(picture.into_rgba(&mut Vec::new())?);
        Ok(false)
    });
    let image = read.and_then(|()| first.map_or_else(|| with_alpha(path, &mut Vec::new()), Ok));
    let image = image.with_context(|| path.display().to_string())?;
    Ok(crate::support::canvas::shrunk(image, ICON_SIDE))
}

fn decoded(content: Content) -> Result<RgbImage> {
    match content {
        Content::Pixels(image, _) => Ok(image),
        Content::Jpeg { bytes, .. } => Ok(planes_of(&bytes)?.to_rgb()),
    }
}

/// Reads an image file that is to be stored as a frame. `layer` names the layer of an EXR.
pub(crate) fn read(path: &Path, layer: Option<&str>) -> Result<Loaded> {
    let mut changes = Vec::new();
    Ok(match load(path, layer, &mut changes)? {
        Content::Jpeg { bytes, size } => {
            Loaded { original: Original::Stored(StoredFrame::whole(bytes)), size, changes }
        }
        Content::Pixels(image, reason) => {
            changes.push(Change::Converted(reason));
            Loaded { size: image.dimensions().into(), original: Original::Faithful(image), changes }
        }
    })
}

/// Reads an image file, and encodes it as a whole frame.
pub(crate) fn prepare(path: &Path, layer: Option<&str>) -> Result<Prepared> {
    let Loaded { original, size, changes } = read(path, layer)?;
    Ok(Prepared { stored: original.into_stored()?, size, changes })
}
