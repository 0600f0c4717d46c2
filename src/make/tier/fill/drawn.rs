//! A frame between its drawing and its storing, and the choice between a patch and a whole frame.

use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::iter::Either::{Left, Right};
use rayon::prelude::*;

use crate::codec::original::Original;
use crate::codec::patch::{Backdrop, Difference, Samples};
use crate::codec::rect::PixelRect;
use crate::pack::{Layer, StoredFrame};

/// The largest share of its whole frame's bytes that a patch may take, since a patch costs more to play.
const LARGEST_PATCH: f64 = 0.8;
/// A patch under this share of its plate is taken to be smaller than its whole frame.
const SURELY_SMALLER: f64 = 0.25;

/// Each frame that is ready to be stored, or the reason why it is not.
pub(super) type Made = Vec<(u32, Result<StoredFrame>)>;

pub(super) struct Drawn {
    pub frame: u32,
    /// The whole picture, or `None` if only a border was drawn.
    pub original: Option<Original>,
    pub samples: Samples,
    /// The frame's patch and the bytes that it saves, if it saves enough.
    pub patch: Option<(StoredFrame, usize)>,
    pub changed: Option<PixelRect>,
}

impl Drawn {
    pub(super) fn of(frame: u32, original: Original) -> Result<Self> {
        let samples = Samples::of(&original)?;
        Ok(Self { frame, original: Some(original), samples, patch: None, changed: None })
    }

    /// Makes the frame's patch. With a `depth` it is kept even if it saves nothing, since a whole frame has none.
    pub(super) fn encode(&mut self, backdrop: &Backdrop, depth: Option<&Arc<Layer>>) -> Result<()> {
        if !self.samples.has_shape_of(&backdrop.original) {
            return Ok(());
        }
        let difference = Difference::new(backdrop, &self.samples);
        let patch = StoredFrame { depth: depth.cloned(), ..difference.to_patch()? };
        let plate = backdrop.plate.bytes().len();
        let bytes = patch.bytes.len();
        let whole = match &self.original {
            Some(Original::Stored(stored)) => stored.size(),
            _ if (bytes as f64) < SURELY_SMALLER * plate as f64 => plate,
            _ => self.samples.to_jpeg()?.len(),
        };
        self.changed = difference.extent();
        let is_kept = depth.is_some() || bytes as f64 <= LARGEST_PATCH * whole as f64;
        self.patch = is_kept.then(|| (patch, whole.saturating_sub(bytes)));
        Ok(())
    }
}

/// Returns the pictures that `read` accepts and, separately, those that failed or are patches already.
pub(super) fn analyse(
    frames: &[u32],
    pictures: Vec<Result<Original>>,
    read: impl Fn(u32, Original) -> Result<Drawn> + Sync,
) -> (Vec<Drawn>, Made) {
    pictures.into_par_iter().zip(frames).partition_map(|(picture, &frame)| {
        let read = |original| read(frame, original).with_context(|| format!("frame {frame}"));
        match picture {
            Ok(Original::Stored(patch)) if patch.plate.is_some() => Right((frame, Ok(patch))),
            picture => picture.and_then(read).map_or_else(|cause| Right((frame, Err(cause))), Left),
        }
    })
}
