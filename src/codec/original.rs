//! A picture as its source gave it, before it is stored whole or as a patch.

use anyhow::{Context, Result, bail};
use image::RgbImage;

use super::decode::FrameDecoder;
use super::encode::{encode, encode_compactly};
use super::jpeg::planes_of;
use super::planes::Planes;
use crate::pack::{StoredFrame, limits};

pub(crate) const FAITHFUL_QUALITY: u8 = 95;

/// A picture that is to be stored. Its pixels are upright, opaque and in sRGB.
pub(crate) enum Original {
    /// A frame that can be stored as it is.
    Stored(StoredFrame),
    /// The pixels of an image file, which should lose as little as possible.
    Faithful(RgbImage),
    /// Pixels to be stored at the given JPEG quality, with colour at half size.
    Compact(RgbImage, u8),
}

impl Original {
    pub(crate) fn into_rgb(self) -> Result<RgbImage> {
        match self {
            Self::Stored(stored) => Ok(FrameDecoder::default().picture(&stored)?.to_rgb()),
            Self::Faithful(image) | Self::Compact(image, _) => Ok(image),
        }
    }

    /// Encodes the picture as it is stored when it shares no plate.
    pub(crate) fn into_stored(self) -> Result<StoredFrame> {
        let stored = match self {
            Self::Stored(stored) => stored,
            Self::Faithful(image) => {
                StoredFrame::whole(encode_faithfully(&image).context("it could not be encoded")?)
            }
            Self::Compact(image, quality) => StoredFrame::whole(encode_compactly(&image, quality)?),
        };
        if stored.bytes.len() > limits::FRAME_BYTES {
            bail!("as a JPEG it is past the limit of 256 MiB");
        }
        Ok(stored)
    }
}

/// Encodes at quality 95, or at 100 if noise or hard edges would bring the PSNR below 40 dB.
fn encode_faithfully(image: &RgbImage) -> Result<Vec<u8>> {
    let encoded = encode(image, FAITHFUL_QUALITY)?;
    let decoded = planes_of(&encoded)?;
    if is_faithful(&decoded, image) { Ok(encoded) } else { encode(image, 100) }
}

pub(crate) fn is_faithful(decoded: &Planes, image: &RgbImage) -> bool {
    const SQUARED_ERROR_AT_40_DB: f64 = 255.0 * 255.0 / 10_000.0;
    let square = |(a, b): (&u8, &u8)| u64::from(a.abs_diff(*b)).pow(2);
    let error: u64 = decoded.to_rgb().iter().zip(image.iter()).map(square).sum();
    error as f64 <= SQUARED_ERROR_AT_40_DB * image.len() as f64
}
