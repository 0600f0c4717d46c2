//! Turns an image file into the one kind of JPEG that the player decodes.

mod changes;
mod jpeg_file;
mod loaded;
mod markers;
mod profile;
mod rare;
mod raster;

use std::path::Path;

use anyhow::{Context, Result, bail};
use image::RgbImage;

use crate::make::encode::encode;
use crate::pack::limits;
use crate::playback::decode::decode_frame;
use crate::playback::planes::Planes;
use crate::support::panics::guarded;
pub(crate) use changes::Changes;
use loaded::{Content, LARGEST_FILE, Loaded};

/// Files that each thread prepares before all are written, which bounds memory.
pub(super) const BATCH_PER_THREAD: usize = 16;

/// An image file, made ready to be stored as a frame.
pub(crate) struct Prepared {
    pub jpeg: Vec<u8>,
    pub size: [u32; 2],
    /// Equal for equal frames.
    pub digest: [u8; 16],
    pub changes: Vec<Change>,
}

/// What the user should be told about a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    /// With the reason.
    Converted(&'static str),
    ForeignProfile,
}

/// The content decides the format, whatever the file is called.
fn load(path: &Path) -> Result<Loaded> {
    match path.metadata()?.len() {
        0 => bail!("the file is empty"),
        LARGEST_FILE.. => bail!("the file is past the limit of 2 GiB"),
        _ => {}
    }
    let file = std::fs::read(path)?;
    guarded(|| {
        if file.starts_with(&[0xFF, 0xD8]) { jpeg_file::load(&file) } else { raster::load(&file) }
    })
}

/// Decodes an image file that is to be shown and not stored.
pub(crate) fn pixels(path: &Path) -> Result<RgbImage> {
    match load(path)?.content {
        Content::Pixels(image, _) => Ok(image),
        Content::Jpeg { bytes, .. } => {
            let mut planes = Planes::default();
            decode_frame(&bytes, None, &mut planes).map(|()| planes.to_rgb())
        }
    }
}

pub(crate) fn prepare(path: &Path) -> Result<Prepared> {
    let loaded = load(path)?;
    let mut changes = Vec::new();
    if !loaded.is_srgb {
        changes.push(Change::ForeignProfile);
    }
    let (jpeg, size) = match loaded.content {
        Content::Jpeg { bytes, size } => (bytes, size),
        Content::Pixels(image, reason) => {
            changes.push(Change::Converted(reason));
            (
                encode_faithfully(&image).context("it could not be encoded")?,
                image.dimensions().into(),
            )
        }
    };
    if jpeg.len() > limits::FRAME_BYTES {
        bail!("as a JPEG it is past the limit of 256 MiB");
    }
    let mut digest = [0; 16];
    blake3::Hasher::new().update(&jpeg).finalize_xof().fill(&mut digest);
    Ok(Prepared { jpeg, size, digest, changes })
}

/// Quality 95, unless noise or hard edges would fall below 40 dB at that.
fn encode_faithfully(image: &RgbImage) -> Result<Vec<u8>> {
    const SQUARED_ERROR_AT_40_DB: f64 = 255.0 * 255.0 / 10_000.0;
    let encoded = encode(image, 95)?;
    let mut planes = Planes::default();
    decode_frame(&encoded, None, &mut planes)?;
    let error: u64 = planes
        .to_rgb()
        .iter()
        .zip(image.iter())
        .map(|(a, b)| u64::from(a.abs_diff(*b)).pow(2))
        .sum();
    if error as f64 <= SQUARED_ERROR_AT_40_DB * image.len() as f64 {
        Ok(encoded)
    } else {
        encode(image, 100)
    }
}
