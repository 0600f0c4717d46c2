//! Turns an image file into the one kind of JPEG that the player decodes.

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
mod tiff_file;

use std::path::Path;

use anyhow::{Context, Result, bail};
use image::{DynamicImage, RgbImage, RgbaImage};

use crate::codec::decode::decode_jpeg;
pub(crate) use crate::codec::original::Original;
use crate::codec::planes::Planes;
use crate::pack::StoredFrame;
use crate::support::panics::guarded;
pub(crate) use changes::{Change, Changes};
use loaded::{Content, read_file};
pub(crate) use movie_file::movie_profile;
pub(crate) use space::Space;
pub(crate) use tagged::{Colours, Tagged};

/// Files that each thread prepares before all are written, which bounds memory.
pub(crate) const BATCH_PER_THREAD: usize = 16;

const ICON_SIDE: u32 = 256;

/// An image file, made ready to be stored as a frame.
pub(crate) struct Prepared {
    pub jpeg: Vec<u8>,
    pub size: [u32; 2],
    /// Equal for equal frames.
    pub digest: [u8; 16],
    pub changes: Vec<Change>,
}

fn load(path: &Path, layer: Option<&str>, changes: &mut Vec<Change>) -> Result<Content> {
    let opaque = |tagged: Tagged, name, changes: &mut _| {
        Ok(Content::Pixels(tagged.into_pixels(changes)?, name))
    };
    load_as(path, &read_file(path)?, layer, changes, Ok, opaque)
}

/// The content decides the format, whatever the file is called. `other` is given the format's name.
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
            Some(b"\x76\x2f\x31\x01") => (exr_file::read(file, layer, changes), "EXR"),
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

/// For a sprite or an icon. Its alpha is straight.
pub(crate) fn with_alpha(path: &Path, changes: &mut Vec<Change>) -> Result<RgbaImage> {
    let opaque = |content| Ok(DynamicImage::from(decoded(content)?).into_rgba8());
    let file = read_file(path)?;
    let mut image = load_as(path, &file, None, changes, opaque, |tagged, _, changes| {
        tagged.into_rgba(changes)
    })?;
    raster::restore_bmp_alpha(&file, &mut image);
    Ok(image)
}

/// A game's icon, at a size that any window system takes. An icon stands still, so an animation gives its first picture.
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
        Content::Jpeg { bytes, .. } => {
            let mut planes = Planes::default();
            decode_jpeg(&bytes, None, &mut planes).map(|()| planes.to_rgb())
        }
    }
}

/// The picture in an image file, its size, and what storing it will change. `layer` is for an EXR.
pub(crate) fn read(path: &Path, layer: Option<&str>) -> Result<(Original, [u32; 2], Vec<Change>)> {
    let mut changes = Vec::new();
    Ok(match load(path, layer, &mut changes)? {
        Content::Jpeg { bytes, size } => {
            (Original::Stored(StoredFrame::whole(bytes)), size, changes)
        }
        Content::Pixels(image, reason) => {
            changes.push(Change::Converted(reason));
            let size = image.dimensions().into();
            (Original::Faithful(image), size, changes)
        }
    })
}

pub(crate) fn prepare(path: &Path, layer: Option<&str>) -> Result<Prepared> {
    let (original, size, changes) = read(path, layer)?;
    let (jpeg, mut digest) = (original.into_stored()?.bytes, [0; 16]);
    blake3::Hasher::new().update(&jpeg).finalize_xof().fill(&mut digest);
    Ok(Prepared { jpeg, size, digest, changes })
}
