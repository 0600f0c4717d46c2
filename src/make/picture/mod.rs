//! Turns an image file into the one kind of JPEG that the player decodes.

mod changes;
mod jpeg_file;
mod loaded;
mod markers;
mod original;
mod profile;
mod rare;
mod raster;

use std::path::Path;

use anyhow::{Result, bail};
use image::RgbImage;

use crate::pack::StoredFrame;
use crate::playback::decode::decode_jpeg;
use crate::playback::planes::Planes;
use crate::support::panics::guarded;
pub(crate) use changes::Changes;
use loaded::{Content, LARGEST_FILE, Loaded};
pub(crate) use original::{FAITHFUL_QUALITY, Original, is_faithful};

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
            decode_jpeg(&bytes, None, &mut planes).map(|()| planes.to_rgb())
        }
    }
}

/// The picture in an image file, its size, and what storing it will change.
pub(crate) fn read(path: &Path) -> Result<(Original, [u32; 2], Vec<Change>)> {
    let loaded = load(path)?;
    let mut changes = Vec::from_iter((!loaded.is_srgb).then_some(Change::ForeignProfile));
    Ok(match loaded.content {
        Content::Jpeg { bytes, size } => {
            (Original::Stored(StoredFrame::whole(bytes)), size, changes)
        }
        Content::Pixels(image, reason) => {
            changes.push(Change::Converted(reason));
            let size = image.dimensions().into();
            (Original::Faithful(image), size, changes)
        }
    })
}

pub(crate) fn prepare(path: &Path) -> Result<Prepared> {
    let (original, size, changes) = read(path)?;
    let (jpeg, mut digest) = (original.into_stored()?.bytes, [0; 16]);
    blake3::Hasher::new().update(&jpeg).finalize_xof().fill(&mut digest);
    Ok(Prepared { jpeg, size, digest, changes })
}
