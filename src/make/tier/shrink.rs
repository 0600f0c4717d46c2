//! Makes stored frames smaller, for a derived tier and for a site's smaller tier.

use anyhow::Result;
use image::RgbImage;
use image::imageops::{FilterType, resize};

use crate::codec::decode::FrameDecoder;
use crate::codec::decoded::DecodedFrame;
use crate::codec::encode::encode_with_standard_tables;

/// Resamples a decoded frame to a smaller size. Every smaller tier gets its pixels from here.
pub(crate) fn shrunk(picture: &DecodedFrame, [width, height]: [u32; 2]) -> RgbImage {
    resize(&picture.to_rgb(), width, height, FilterType::CatmullRom)
}

/// Divides the sides of one JPEG by `divisor`. The JPEG may be a whole frame, a plate or a piece of a patch,
/// because the sum of a plate and a patch is linear.
pub(crate) fn shrunk_jpeg(jpeg: &[u8], divisor: u32, quality: u8) -> Result<Vec<u8>> {
    let picture = DecodedFrame::whole(FrameDecoder::whole(jpeg)?);
    let size = picture.base.size().map(|side| side.div_ceil(divisor));
    encode_with_standard_tables(&shrunk(&picture, size), quality)
}
