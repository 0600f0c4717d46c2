//! Reads a DPX file through ffmpeg, which knows its many packings.

use std::path::Path;

use anyhow::{Context, Result, bail};
use image::metadata::Orientation;

use super::tagged::{Colours, Tagged};
use crate::make::media::ffmpeg;

/// Offsets in the header. The orientation takes two bytes, in either order.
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
    // Many writers call ordinary pictures linear, so viewers heed only the logarithmic curves.
    if matches!(byte(TRANSFER), 1 | 3) {
        bail!(
            "it has a logarithmic curve, and only its grade can say how that looks; export it as BT.709 or sRGB"
        );
    }
    Ok(Tagged { image, colours: Colours::SRGB, is_premultiplied: false })
}
