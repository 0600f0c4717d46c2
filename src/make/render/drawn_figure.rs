//! A figure as a renderer gave it, and the part of the picture that it covers.

use anyhow::Result;
use image::RgbaImage;
use image::imageops::crop_imm;

use super::picture::{Picture, check_fits_tier};
use crate::codec::rect::PixelRect;

/// A figure is not taken to reach a place where its alpha is lower.
const LEAST_ALPHA: u8 = 3;

pub(super) struct Drawn {
    pub image: RgbaImage,
    /// Where the image lies in the picture.
    pub rect: PixelRect,
    /// The part of the picture that the hero covers, if any.
    pub covered: Option<PixelRect>,
}

impl Drawn {
    /// Checks a figure that was asked for within `rect` of a picture of `size`.
    pub(super) fn of(picture: Picture, rect: PixelRect, size: [u32; 2]) -> Result<Self> {
        let mut image = picture.into_figure()?;
        if rect.size() != <[u32; 2]>::from(image.dimensions()) {
            check_fits_tier(image.dimensions().into(), size)?;
            image = crop_imm(&image, rect.left, rect.top, rect.width, rect.height).to_image();
        }
        let seen = image.enumerate_pixels().filter(|(.., pixel)| pixel[3] >= LEAST_ALPHA);
        let covered = PixelRect::around(seen.map(|(x, y, _)| [rect.left + x, rect.top + y]));
        Ok(Self { image, rect, covered })
    }

    /// True if the hero reaches a side of the rectangle that is not the picture's edge, or may lie outside it.
    pub(super) fn may_be_cut(&self, size: [u32; 2]) -> bool {
        let Self { rect, covered: Some(covered), .. } = self else {
            return self.rect.size() != size;
        };
        (0..2).any(|axis| {
            (rect.start()[axis] > 0 && covered.start()[axis] == rect.start()[axis])
                || (rect.end()[axis] < size[axis] && covered.end()[axis] == rect.end()[axis])
        })
    }
}
