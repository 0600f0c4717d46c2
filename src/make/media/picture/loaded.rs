//! What the reader of each image format returns, and the limits that they all apply.

use std::path::Path;

use anyhow::{Result, bail};
use image::RgbImage;

use crate::pack::limits;

/// The limit on a file's bytes, which is enough for the largest frame as uncompressed RGBA floats.
pub(super) const LARGEST_FILE: u64 = 2 << 30;

pub(super) enum Content {
    /// A JPEG that can be stored as it is, and is known to decode.
    Jpeg { bytes: Vec<u8>, size: [u32; 2] },
    /// Upright, opaque sRGB pixels, with the reason why they must be encoded.
    Pixels(RgbImage, &'static str),
}

/// A plate's depth, as a renderer gave it.
pub(crate) struct Distances {
    pub size: [u32; 2],
    /// Each pixel's distance along the view, row by row from the top left.
    pub values: Vec<f32>,
}

pub(super) const NOT_FLOATS: &str =
    "its samples are whole numbers, which cannot hold distances; save it with 32-bit floats";

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>> {
    match path.metadata()?.len() {
        0 => bail!("the file is empty"),
        LARGEST_FILE.. => bail!("the file is past the limit of 2 GiB"),
        _ => Ok(std::fs::read(path)?),
    }
}

pub(super) fn check_size(width: u32, height: u32) -> Result<()> {
    if width == 0 || height == 0 {
        bail!("it has no pixels");
    }
    if width.max(height) > limits::FRAME_SIDE {
        bail!("{width}x{height} is past the limit of {} pixels a side", limits::FRAME_SIDE);
    }
    Ok(())
}
