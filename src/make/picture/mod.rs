//! Turns an image file into the one kind of JPEG that the player decodes.

mod changes;
mod jpeg_file;
mod markers;
mod profile;
mod rare;
mod raster;

use std::path::Path;

use anyhow::{Context, Result, bail};
use image::RgbImage;

use crate::pack::limits;
use crate::playback::jpeg;
use crate::playback::planes::Planes;
use crate::support::panics::guarded;
pub(crate) use changes::Changes;

/// Room for the largest frame as uncompressed RGBA floats.
const LARGEST_FILE: u64 = 2 << 30;
/// Files that each thread prepares before all are written, which bounds memory.
pub(super) const BATCH_PER_THREAD: usize = 16;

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

/// What a file's reader makes of it.
struct Loaded {
    content: Content,
    is_srgb: bool,
}

enum Content {
    /// Fit to be stored, and known to decode.
    Jpeg { bytes: Vec<u8>, size: [u32; 2] },
    /// Upright, opaque and in sRGB, with the reason why it must be encoded.
    Pixels(RgbImage, &'static str),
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

/// For showing at once, with nothing stored.
pub(crate) fn pixels(path: &Path) -> Result<RgbImage> {
    match load(path)?.content {
        Content::Pixels(image, _) => Ok(image),
        Content::Jpeg { bytes, .. } => {
            let mut planes = Planes::default();
            jpeg::decode_frame(&bytes, &mut planes).map(|()| planes.to_rgb())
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

fn check_size(width: u32, height: u32) -> Result<()> {
    if width == 0 || height == 0 {
        bail!("it has no pixels");
    }
    if width.max(height) > limits::FRAME_SIDE {
        bail!("{width}x{height} is past the limit of {} pixels a side", limits::FRAME_SIDE);
    }
    Ok(())
}

/// Quality 95, unless noise or hard edges would fall below 40 dB at that.
fn encode_faithfully(image: &RgbImage) -> Result<Vec<u8>> {
    const SQUARED_ERROR_AT_40_DB: f64 = 255.0 * 255.0 / 10_000.0;
    let encoded = jpeg::encode(image, 95)?;
    let mut planes = Planes::default();
    jpeg::decode_frame(&encoded, &mut planes)?;
    let error: u64 = planes
        .to_rgb()
        .iter()
        .zip(image.iter())
        .map(|(a, b)| u64::from(a.abs_diff(*b)).pow(2))
        .sum();
    if error as f64 <= SQUARED_ERROR_AT_40_DB * image.len() as f64 {
        Ok(encoded)
    } else {
        jpeg::encode(image, 100)
    }
}
