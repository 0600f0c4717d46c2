//! Gets the pictures from which the site of a pack that is not yet rendered is forecast.

use std::collections::HashMap;

use anyhow::{Context, Result};
use image::RgbImage;
use image::imageops::thumbnail;

use super::options::Options;
use super::rendered::Rendered;
use super::renderer::Renderer;
use crate::make::tier::fill::FrameSource;
use crate::pack::{FrameReader, Pack, StoredFrame};

/// The most frames that are read from a tier that has no frame left to make.
const STORED_FRAMES: u32 = 64;

/// Draws frames whole, at a small size.
pub(crate) type SmallRenderer<'a> = &'a dyn Fn(&[u32], [u32; 2]) -> Result<Vec<RgbImage>>;

/// Reads frames from all over a tier.
pub(super) fn stored_frames(pack: &Pack, tier: &str) -> Result<Vec<StoredFrame>> {
    let count = pack.graph().about().frames;
    let mut reader = FrameReader::default();
    let mut frames = Vec::new();
    for frame in (0..count).step_by(count.div_ceil(STORED_FRAMES) as usize) {
        frames.extend(reader.read_from(pack, tier, frame)?.cloned());
    }
    Ok(frames)
}

/// Does what a `SmallRenderer` does.
pub(crate) fn draw_small(
    renderer: &dyn Renderer,
    pack: &Pack,
    options: &Options,
    frames: &[u32],
    size: [u32; 2],
) -> Result<Vec<RgbImage>> {
    let drawn = pack.graph().drawn_states()?;
    let values_of = |&frame: &u32| {
        let state = drawn[frame as usize].context("no state shows the frame")?;
        Ok((frame, pack.graph().values(state)?))
    };
    let known = frames.iter().map(values_of).collect::<Result<HashMap<_, _>>>()?;
    let values = |frame| &*known[&frame];
    let source =
        Rendered::new(renderer, size, options.quality, options.exr_layer.as_deref(), &values);
    // A renderer may know only one size.
    let of_size = |picture| thumbnail(&picture, size[0], size[1]);
    Ok(source.small_pictures(0, frames, size)?.into_iter().map(of_size).collect())
}
