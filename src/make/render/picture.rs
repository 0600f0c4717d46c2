//! What a renderer gives: pictures, depths and anchors.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use image::buffer::ConvertBuffer;
use image::{RgbImage, RgbaImage};
use tempfile::TempDir;

use crate::codec::original::Original;
use crate::make::game;
use crate::make::media::picture::{self, Loaded};
use crate::pack::Anchors;

const TOO_LARGE: &str = "the picture is too large";

/// What a [`Renderer`](super::Renderer) gives for one state.
pub struct Picture(PictureData);

enum PictureData {
    /// Pixels in sRGB.
    Pixels(RgbImage),
    /// Pixels in sRGB, with straight alpha.
    WithAlpha(RgbaImage),
    /// An image file, which lasts as long as its folder is held.
    File { path: PathBuf, _folder: Arc<TempDir> },
}

/// A plate's depth: for each pixel, the distance along the view to what it shows.
pub struct DepthMap {
    pub(super) size: [u32; 2],
    pub(super) distances: Vec<f32>,
}

/// Where a state has the hero, in pixels from the picture's top left. A point may lie outside the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PixelAnchors {
    /// A point that moves with the hero, such as his middle.
    pub figure: [f32; 2],
    /// That point's distance along the view, in the unit of a [`DepthMap`].
    pub depth: f32,
    /// The point on the ground under the hero, which his shadow moves with.
    pub light: [f32; 2],
}

impl Picture {
    /// Makes a picture from sRGB pixels, row by row from the top left, with a byte each for red, green and
    /// blue. Fails unless there are exactly three bytes for each pixel of `size` (width and height).
    pub fn from_rgb(size: [u32; 2], bytes: Vec<u8>) -> Result<Self, game::Error> {
        check_count("an RGB picture", size, 3, bytes.len(), "bytes")?;
        Ok(Self::from_pixels(RgbImage::from_raw(size[0], size[1], bytes).ok_or(TOO_LARGE)?))
    }

    /// Makes a [figure](super::Renderer::render_figures) as [`from_rgb`](Self::from_rgb) makes a picture, with a
    /// fourth byte for each pixel's alpha. The colours are not multiplied by the alpha.
    pub fn from_rgba(size: [u32; 2], bytes: Vec<u8>) -> Result<Self, game::Error> {
        check_count("an RGBA picture", size, 4, bytes.len(), "bytes")?;
        Ok(Self::from_rgba_pixels(RgbaImage::from_raw(size[0], size[1], bytes).ok_or(TOO_LARGE)?))
    }

    pub(crate) fn from_pixels(pixels: RgbImage) -> Self {
        Self(PictureData::Pixels(pixels))
    }

    pub(crate) fn from_rgba_pixels(pixels: RgbaImage) -> Self {
        Self(PictureData::WithAlpha(pixels))
    }

    pub(crate) fn from_temporary_file(path: PathBuf, folder: Arc<TempDir>) -> Self {
        Self(PictureData::File { path, _folder: folder })
    }

    /// Returns the pixels, to be shown and not stored. A file is decoded, and may be of any size.
    pub(crate) fn pixels(&self) -> Result<Cow<'_, RgbImage>> {
        match &self.0 {
            PictureData::Pixels(pixels) => Ok(Cow::Borrowed(pixels)),
            PictureData::WithAlpha(pixels) => Ok(Cow::Owned(pixels.convert())),
            PictureData::File { path, .. } => picture::pixels(path).map(Cow::Owned),
        }
    }

    /// Returns the pixels with straight alpha, or fails if they are known to have none.
    pub(super) fn into_figure(self) -> Result<RgbaImage> {
        match self.0 {
            PictureData::Pixels(_) => bail!("it has no alpha; make it with `Picture::from_rgba`"),
            PictureData::WithAlpha(pixels) => Ok(pixels),
            PictureData::File { path, _folder } => picture::with_alpha(&path, &mut Vec::new()),
        }
    }

    /// Makes the picture ready to be stored. `quality` applies to pixels, and `exr_layer` to an EXR file.
    pub(super) fn load(self, quality: u8, exr_layer: Option<&str>) -> Result<Loaded> {
        match self.0 {
            PictureData::Pixels(pixels) => {
                let size = pixels.dimensions().into();
                let original = Original::Compact(pixels, quality);
                Ok(Loaded { original, size, changes: Vec::new() })
            }
            PictureData::WithAlpha(pixels) => {
                Self::from_pixels(pixels.convert()).load(quality, None)
            }
            PictureData::File { path, _folder } => picture::read(&path, exr_layer),
        }
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Picture").finish_non_exhaustive()
    }
}

impl DepthMap {
    /// Takes one distance for each pixel of `size` (width and height), row by row from the top left, and fails if
    /// there are more or fewer. A distance that is not a positive number stands for the sky.
    pub fn from_distances(size: [u32; 2], distances: Vec<f32>) -> Result<Self, game::Error> {
        check_count("a depth", size, 1, distances.len(), "distances")?;
        Ok(Self { size, distances })
    }
}

impl fmt::Debug for DepthMap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("DepthMap").field("size", &self.size).finish_non_exhaustive()
    }
}

impl PixelAnchors {
    /// Converts the anchors to shares of a picture of this size, as they are stored.
    pub(crate) fn in_shares(self, size: [u32; 2]) -> Anchors {
        let shares = |point: [f32; 2]| [0, 1].map(|axis| point[axis] / size[axis] as f32);
        Anchors { figure: shares(self.figure), depth: self.depth, light: shares(self.light) }
    }
}

fn check_count(
    what: &str,
    [width, height]: [u32; 2],
    for_each_pixel: u128,
    given: usize,
    unit: &str,
) -> Result<(), game::Error> {
    let needed = for_each_pixel * u128::from(width) * u128::from(height);
    if given as u128 != needed {
        return Err(format!("{what} of {width}x{height} has {needed} {unit}, not {given}").into());
    }
    Ok(())
}

pub(super) fn check_fits_tier([across, down]: [u32; 2], [width, height]: [u32; 2]) -> Result<()> {
    if [across, down] != [width, height] {
        bail!("it is {across}x{down}, but the tier is {width}x{height}");
    }
    Ok(())
}
