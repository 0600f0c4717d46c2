//! Encodes pixels as baseline JPEG. A large picture gets restart markers, so that threads can share its decoding.

use anyhow::Result;
use image::{GrayImage, RgbImage};
use libjpeg_turbo_rs::{Encoder, PixelFormat, Subsampling};

use crate::codec::baseline;

/// Encodes with colour at full resolution, or as grey if the picture has no colour.
pub(crate) fn encode(image: &RgbImage, quality: u8) -> Result<Vec<u8>> {
    let jpeg = if is_grey(image) {
        let grey: Vec<u8> = image.pixels().map(|pixel| pixel[0]).collect();
        encoder(&grey, image.dimensions(), PixelFormat::Grayscale).quality(quality).encode()
    } else {
        encoder(image, image.dimensions(), PixelFormat::Rgb)
            .quality(quality)
            .subsampling(Subsampling::S444)
            .encode()
    };
    Ok(jpeg?)
}

/// Encodes with colour at half size, which is smaller and decodes sooner.
pub(crate) fn encode_compactly(image: &RgbImage, quality: u8) -> Result<Vec<u8>> {
    let encoder = encoder(image, image.dimensions(), PixelFormat::Rgb);
    Ok(encoder.quality(quality).subsampling(Subsampling::S420).optimize_huffman(true).encode()?)
}

/// Encodes with colour at full resolution, in as few bytes as that allows.
pub(crate) fn encode_sharply(image: &RgbImage, quality: u8) -> Result<Vec<u8>> {
    let encoder = encoder(image, image.dimensions(), PixelFormat::Rgb);
    Ok(encoder.quality(quality).subsampling(Subsampling::S444).optimize_huffman(true).encode()?)
}

pub(crate) fn encode_grey(image: &GrayImage, quality: u8) -> Result<Vec<u8>> {
    let encoder = encoder(image, image.dimensions(), PixelFormat::Grayscale);
    Ok(encoder.quality(quality).optimize_huffman(true).encode()?)
}

/// Encodes with colour at half size and the standard Huffman tables. The headers of such JPEGs are alike, so
/// they take next to no bytes where many are deflated together.
pub(crate) fn encode_with_standard_tables(image: &RgbImage, quality: u8) -> Result<Vec<u8>> {
    let encoder =
        Encoder::new(image, image.width() as usize, image.height() as usize, PixelFormat::Rgb);
    Ok(encoder.quality(quality).subsampling(Subsampling::S420).encode()?)
}

pub(crate) fn is_grey(image: &RgbImage) -> bool {
    image.pixels().all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2])
}

fn encoder(pixels: &[u8], (width, height): (u32, u32), format: PixelFormat) -> Encoder<'_> {
    let encoder = Encoder::new(pixels, width as usize, height as usize, format);
    if baseline::deserves_strips([width, height]) { encoder.restart_rows(1) } else { encoder }
}
