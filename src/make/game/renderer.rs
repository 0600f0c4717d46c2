//! Whatever draws a game's states.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use image::RgbImage;
use tempfile::TempDir;

use crate::pack::Pack;

pub(crate) enum Picture {
    /// In sRGB.
    Pixels(RgbImage),
    /// An image file, which lasts as long as this does.
    File { path: PathBuf, _folder: Arc<TempDir> },
}

pub(crate) trait Renderer: Sync {
    /// Refuses a pack that it cannot draw. Gives what the user should be warned of.
    fn prepare(&self, pack: &Pack) -> Result<Vec<String>>;

    /// How many calls of `render` are worth making at once.
    fn copies(&self) -> usize {
        1
    }

    /// States with the same backdrop share most of their picture, and cost less one after another.
    fn backdrop(&self, _state: &[f64]) -> Option<u64> {
        None
    }

    /// A picture for each state.
    fn render(&self, copy: usize, size: [u32; 2], states: &[&[f64]]) -> Result<Vec<Picture>>;
}
