//! Converts pixels by an ICC profile.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, bail};
use image::{DynamicImage, ImageBuffer, RgbImage};
use moxcms::{ColorProfile, DataColorSpace, Layout, Transform16BitExecutor, TransformOptions};

use super::space::Space;
use crate::support::panics::guarded;

/// The most by which a profile may change an 8-bit value and still count as sRGB. The many sRGB profiles in use
/// differ by less.
const TOLERANCE: u8 = 4;

pub(super) struct Profile {
    /// The number of channels: 1 for grey, 3 for RGB and 4 for CMYK.
    pub channels: usize,
    /// The HDR space that the profile names, if any. A profile's own curves cannot express HDR.
    pub hdr: Option<Space>,
    /// True if the profile leaves sample colours unchanged. Its name is not trusted.
    pub is_srgb: bool,
    to_srgb: Arc<Transform16BitExecutor>,
}

impl Profile {
    /// Returns `None` if the profile is damaged, or of a kind that cannot be applied.
    pub(super) fn of(bytes: &[u8]) -> Option<Rc<Self>> {
        thread_local! {
            /// The last profile that was read, since the frames of a film all carry the same one.
            static LAST: RefCell<(Vec<u8>, Option<Rc<Profile>>)> = RefCell::default();
        }
        LAST.with_borrow_mut(|last| {
            if last.0 != bytes {
                *last = (bytes.to_vec(), guarded(|| Self::read(bytes)).ok().map(Rc::new));
            }
            last.1.clone()
        })
    }

    fn read(bytes: &[u8]) -> Result<Self> {
        let profile = ColorProfile::new_from_slice(bytes)?;
        let layout = match profile.color_space {
            DataColorSpace::Gray => Layout::Gray,
            DataColorSpace::Rgb => Layout::Rgb,
            DataColorSpace::Cmyk => Layout::Rgba,
            _ => bail!("it is not grey, RGB or CMYK"),
        };
        let srgb = ColorProfile::new_srgb();
        let options = TransformOptions::default();
        let stated = profile.cicp.and_then(|cicp| {
            Space::numbered(cicp.color_primaries as u8, cicp.transfer_characteristics as u8)
        });
        let read = Self {
            channels: layout.channels(),
            hdr: stated.filter(Space::is_hdr),
            is_srgb: false,
            to_srgb: profile.create_transform_16bit(layout, &srgb, Layout::Rgb, options)?,
        };
        Ok(Self { is_srgb: read.channels < 4 && read.leaves_colours_alone()?, ..read })
    }

    /// Converts an image to sRGB, and drops any alpha. The profile must not be for CMYK.
    pub(super) fn convert(&self, image: &DynamicImage) -> Result<RgbImage> {
        let samples = match self.channels {
            1 => image.to_luma16().into_raw(),
            _ => image.to_rgb16().into_raw(),
        };
        self.convert_samples([image.width(), image.height()], &samples)
    }

    pub(super) fn convert_samples(
        &self,
        [width, height]: [u32; 2],
        samples: &[u16],
    ) -> Result<RgbImage> {
        let mut deep = ImageBuffer::new(width, height);
        self.to_srgb.transform(samples, &mut deep)?;
        Ok(DynamicImage::ImageRgb16(deep).into_rgb8())
    }

    fn leaves_colours_alone(&self) -> Result<bool> {
        let colours = [[64; 3], [128; 3], [192; 3], [200, 60, 60], [60, 200, 60], [60, 60, 200]];
        let count = if self.channels == 1 { 3 } else { 6 };
        let sample = RgbImage::from_fn(count, 1, |x, _| colours[x as usize].into());
        let converted = self.convert(&sample.clone().into())?;
        Ok(converted.iter().zip(sample.iter()).all(|(a, b)| a.abs_diff(*b) <= TOLERANCE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_srgb_passes() {
        let is_srgb = |known: ColorProfile| Profile::of(&known.encode().unwrap()).unwrap().is_srgb;
        assert!(is_srgb(ColorProfile::new_srgb()));
        assert!(is_srgb(ColorProfile::new_gray_with_gamma(2.2)));
        assert!(!is_srgb(ColorProfile::new_gray_with_gamma(1.0)));
        assert!(!is_srgb(ColorProfile::new_display_p3()));
        assert!(!is_srgb(ColorProfile::new_adobe_rgb()));
        assert!(Profile::of(b"not a profile").is_none());
    }
}
