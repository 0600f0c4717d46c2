//! The trait that every renderer implements, and the pictures that it gives.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use image::RgbImage;
use tempfile::TempDir;

use crate::codec::original::Original;
use crate::make::game;
use crate::make::media::picture::{self, Loaded};
use crate::pack::Pack;

/// Draws the states of a game.
///
/// A picture must depend on its state's visible variables alone: states come in any order, and
/// those that differ only in invisible variables share one frame.
pub trait Renderer: Sync {
    /// Gives one picture for each state, in the same order, of `size` (width and height).
    ///
    /// A state holds its values in the order of [`Pack::variables`]. `worker` is below
    /// [`workers`](Self::workers), and calls that run at the same time have different ones, so it
    /// can index something that cannot be shared, such as a graphics context.
    fn render(
        &self,
        worker: usize,
        size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Vec<Picture>, game::Error>;

    /// Checks the pack, before the first picture is asked for. Returns an error if the renderer cannot draw it,
    /// and otherwise any warnings for the user. The default accepts every pack.
    fn prepare(&self, _pack: &Pack) -> Result<Vec<String>, game::Error> {
        Ok(Vec::new())
    }

    /// How many threads may call [`render`](Self::render) at once. The default is 1.
    fn workers(&self) -> usize {
        1
    }

    /// A key for the part of the picture that many states have in common, such as the scenery seen
    /// from one camera position. States with equal keys are asked for one after another, so that
    /// the renderer can reuse that part. If any state has none, as by default, none are grouped.
    fn backdrop(&self, _state: &[f64]) -> Option<u64> {
        None
    }

    /// Returns the positions in a state of the variables that change only a part of the picture. If there are
    /// none, as by default, the pack's [local](game::Variable::local) variables are used.
    fn local_variables(&self) -> Vec<usize> {
        Vec::new()
    }

    /// Draws a *plate*: the state's picture without the things that local variables move. If this returns
    /// `None`, as it does by default, a plate is worked out from several frames.
    fn render_plate(
        &self,
        _worker: usize,
        _size: [u32; 2],
        _state: &[f64],
    ) -> Result<Option<Picture>, game::Error> {
        Ok(None)
    }

    /// Returns for each state the left, top, width and height in pixels of the things that local variables
    /// move, or `None` if they are not known. Only a renderer that draws plates is asked.
    fn bounds(
        &self,
        _worker: usize,
        _size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Vec<Option<[u32; 4]>>, game::Error> {
        Ok(vec![None; states.len()])
    }

    /// Draws as [`render`](Self::render) does, when only a rectangle of each picture will be read: its
    /// [`bounds`](Self::bounds), widened for light and shadow. A picture may be of `size`, or just that
    /// rectangle.
    fn render_rectangles(
        &self,
        worker: usize,
        size: [u32; 2],
        states: &[&[f64]],
        _rectangles: &[[u32; 4]],
    ) -> Result<Vec<Picture>, game::Error> {
        self.render(worker, size, states)
    }
}

/// What a [`Renderer`] gives for one state.
pub struct Picture(PictureData);

enum PictureData {
    /// Pixels in sRGB.
    Pixels(RgbImage),
    /// An image file, which lasts as long as its folder is held.
    File { path: PathBuf, _folder: Arc<TempDir> },
}

impl Picture {
    /// Makes a picture from sRGB pixels, row by row from the top left, with a byte each for red, green and
    /// blue. Fails unless there are exactly three bytes for each pixel of `size` (width and height).
    pub fn from_rgb([width, height]: [u32; 2], bytes: Vec<u8>) -> Result<Self, game::Error> {
        let given = bytes.len();
        let needed = 3 * u128::from(width) * u128::from(height);
        let pixels = RgbImage::from_raw(width, height, bytes).filter(|_| given as u128 == needed);
        let cause =
            || format!("an RGB picture of {width}x{height} has {needed} bytes, not {given}");
        Ok(Self::from_pixels(pixels.ok_or_else(cause)?))
    }

    pub(crate) fn from_pixels(pixels: RgbImage) -> Self {
        Self(PictureData::Pixels(pixels))
    }

    pub(crate) fn from_temporary_file(path: PathBuf, folder: Arc<TempDir>) -> Self {
        Self(PictureData::File { path, _folder: folder })
    }

    /// Returns the pixels, to be shown and not stored. A file is decoded, and may be of any size.
    pub(crate) fn pixels(&self) -> Result<Cow<'_, RgbImage>> {
        match &self.0 {
            PictureData::Pixels(pixels) => Ok(Cow::Borrowed(pixels)),
            PictureData::File { path, .. } => picture::pixels(path).map(Cow::Owned),
        }
    }

    /// Makes the picture ready to be stored. `quality` applies to pixels, and `layer` to an EXR file.
    pub(super) fn load(self, quality: u8, layer: Option<&str>) -> Result<Loaded> {
        match self.0 {
            PictureData::Pixels(pixels) => {
                let size = pixels.dimensions().into();
                let original = Original::Compact(pixels, quality);
                Ok(Loaded { original, size, changes: Vec::new() })
            }
            PictureData::File { path, _folder } => picture::read(&path, layer),
        }
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Picture").finish_non_exhaustive()
    }
}

pub(super) fn check_fits_tier([across, down]: [u32; 2], [width, height]: [u32; 2]) -> Result<()> {
    if [across, down] != [width, height] {
        bail!("it is {across}x{down}, but the tier is {width}x{height}");
    }
    Ok(())
}
