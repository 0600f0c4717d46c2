//! Reads a DPX, whose many packings ffmpeg knows.

use std::path::Path;

use anyhow::{Context, Result};
use image::metadata::Orientation;

use super::tagged::{Colours, Tagged};
use crate::make::ffmpeg;

/// Places in the header. The orientation takes two bytes, in either order.
const ORIENTATION: usize = 768;
const TRANSFER: usize = 801;

pub(super) fn read(path: &Path, file: &[u8]) -> Result<Tagged> {
    let to_pam =
        ["-frames:v", "1", "-pix_fmt", "rgba", "-c:v", "pam", "-f", "image2pipe", "pipe:1"];
    let printed = ffmpeg::convert(&["-f", "dpx_pipe"], path, &to_pam)?;
    let mut image = ffmpeg::read_picture(&mut &printed.output[..])?
        .with_context(|| format!("it is damaged or truncated: {}", printed.complaint))?;
    let byte = |at: usize| file.get(at).copied().unwrap_or(0);
    image.apply_orientation(match byte(ORIENTATION) | byte(ORIENTATION + 1) {
        1 => Orientation::FlipHorizontal,
        2 => Orientation::FlipVertical,
        3 => Orientation::Rotate180,
        _ => Orientation::NoTransforms,
    });
    // Many writers call ordinary pictures linear, so viewers ignore that.
    let colours = match byte(TRANSFER) {
        1 | 3 => Colours::Unknown("logarithmic curve".to_owned()),
        _ => Colours::SRGB,
    };
    Ok(Tagged { image, colours, is_premultiplied: false })
}
