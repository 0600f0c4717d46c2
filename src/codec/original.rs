//! A picture as it reaches us, before it is stored whole or as a patch.

use anyhow::{Context, Result, bail};
use image::RgbImage;

use super::decode::FrameDecoder;
use super::encode::{encode, encode_compactly};
use super::planes::Planes;
use crate::pack::{StoredFrame, limits};

pub(crate) const FAITHFUL_QUALITY: u8 = 95;

/// Pixels are upright, opaque and in sRGB.
pub(crate) enum Original {
    /// Fit to be stored as it is.
    Stored(StoredFrame),
    /// From an image file, which should lose as little as it can.
    Faithful(RgbImage),
    /// To be stored at this JPEG quality, with colour at half size.
    Compact(RgbImage, u8),
}

impl Original {
    /// How it is stored if it shares no plate.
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

/// Quality 95, unless noise or hard edges would fall below 40 dB at that.
fn encode_faithfully(image: &RgbImage) -> Result<Vec<u8>> {
    let encoded = encode(image, FAITHFUL_QUALITY)?;
    if is_faithful(&FrameDecoder::whole(&encoded)?, image) {
        Ok(encoded)
    } else {
        encode(image, 100)
    }
}

pub(crate) fn is_faithful(decoded: &Planes, image: &RgbImage) -> bool {
    const SQUARED_ERROR_AT_40_DB: f64 = 255.0 * 255.0 / 10_000.0;
    let square = |(a, b): (&u8, &u8)| u64::from(a.abs_diff(*b)).pow(2);
    let error: u64 = decoded.to_rgb().iter().zip(image.iter()).map(square).sum();
    error as f64 <= SQUARED_ERROR_AT_40_DB * image.len() as f64
}
