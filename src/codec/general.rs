//! Decodes the JPEGs that `baseline` does not, with zune-jpeg.

use anyhow::{Result, anyhow, bail};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::planes::{Plane, Planes};
use crate::pack::limits;

/// Decodes a JPEG with any number of components, and leaves their meaning to the caller.
pub(crate) fn decode(jpeg: &[u8], out: &mut Planes) -> Result<()> {
    let mut decoder = decoder(jpeg);
    decoder.decode_headers().map_err(explain)?;
    let size = decoder.output_dimensions();
    let mut session = decoder.raw_output();
    let (Some((width @ 1.., height @ 1..)), Some(layout), Some(count)) =
        (size, session.layout(), session.num_components())
    else {
        bail!("it is lossless, or does not state its size");
    };
    let layout = &layout[..count];
    let factors =
        |at: usize| [layout[at].horizontal_sampling_factor, layout[at].vertical_sampling_factor];
    let most = [0, 1].map(|axis| (0..count).map(|at| factors(at)[axis]).max().unwrap_or(1));
    out.width = width;
    out.height = height;
    out.planes.resize_with(count, Plane::default);
    for (at, (plane, shape)) in out.planes.iter_mut().zip(layout).enumerate() {
        plane.width = shape.width;
        plane.height = shape.height;
        plane.stride = shape.stride;
        plane.step = [0, 1].map(|axis| most[axis] as f32 / factors(at)[axis] as f32);
        plane.samples.resize(shape.byte_size, 0);
    }
    let mut buffers: Vec<&mut [u8]> =
        out.planes.iter_mut().map(|plane| &mut plane.samples[..]).collect();
    session.decode_into_planes(&mut buffers).map_err(explain)
}

/// Returns a strict decoder, because a lenient one fills a truncated picture with grey and reports success.
pub(crate) fn decoder(jpeg: &[u8]) -> JpegDecoder<ZCursor<&[u8]>> {
    let side = limits::FRAME_SIDE as usize;
    let options =
        DecoderOptions::default().set_strict_mode(true).set_max_width(side).set_max_height(side);
    JpegDecoder::new_with_options(ZCursor::new(jpeg), options)
}

pub(crate) fn explain(error: DecodeErrors) -> anyhow::Error {
    match error.is_recoverable_eof() {
        true => anyhow!("the JPEG is truncated"),
        false => anyhow!("the JPEG is damaged or truncated ({})", error.to_string().trim()),
    }
}
