//! Pixels as a file holds them, with what it says of their colours and their alpha.

use anyhow::Result;
use image::{DynamicImage, RgbImage, RgbaImage};

use super::changes::Change;
use super::profile::Profile;
use super::space::{RECOLOURED, Space};
use crate::make::encode::is_grey;
use crate::support::canvas::straight;

pub(crate) struct Tagged {
    /// Upright.
    pub image: DynamicImage,
    pub colours: Colours,
    /// Whether the colours are already multiplied by alpha.
    pub is_premultiplied: bool,
}

#[derive(Clone)]
pub(crate) enum Colours {
    Space(Space),
    /// In ICC's format.
    Profile(Vec<u8>),
    /// With what it is that cannot be converted.
    Unknown(String),
}

impl Colours {
    pub(super) const SRGB: Self = Self::Space(Space::SRGB);

    /// `stated` says where the file states it.
    pub(crate) fn or_unknown(space: Option<Space>, stated: impl Into<String>) -> Self {
        space.map_or_else(|| Self::Unknown(stated.into()), Self::Space)
    }

    pub(super) fn of_profile(profile: Option<Vec<u8>>) -> Self {
        profile.map_or(Self::SRGB, Self::Profile)
    }

    /// Whether storing pixels as they are is the best that can be done, and what to say of that.
    pub(super) fn is_kept(&self, changes: &mut Vec<Change>) -> bool {
        let unknown = match self {
            Self::Space(space) => return space.is_srgb(),
            Self::Profile(bytes) => match Profile::of(bytes).filter(|known| known.channels < 4) {
                Some(profile) => return profile.is_srgb,
                None => "colour profile",
            },
            Self::Unknown(stated) => stated,
        };
        changes.push(Change::Doubted(format!(
            "its {unknown} cannot be applied, so the pixels are shown as sRGB; convert them to sRGB to keep their colours"
        )));
        true
    }
}

impl Tagged {
    /// In sRGB, with straight alpha.
    pub(crate) fn into_rgba(self, changes: &mut Vec<Change>) -> Result<RgbaImage> {
        let (mut rgba, was_premultiplied) = (self.image.to_rgba8(), self.is_premultiplied);
        // Saying so keeps them from being put over black.
        let colours = Self { is_premultiplied: true, ..self }.into_pixels(changes)?;
        for (pixel, colour) in rgba.pixels_mut().zip(colours.pixels()) {
            pixel.0[..3].copy_from_slice(&colour.0);
        }
        Ok(if was_premultiplied { straight(rgba) } else { rgba })
    }

    /// In sRGB, over black.
    pub(crate) fn into_pixels(self, changes: &mut Vec<Change>) -> Result<RgbImage> {
        let Self { image, colours, is_premultiplied } = self;
        let alphas = match &image {
            _ if is_premultiplied || !image.has_alpha() => Vec::new(),
            DynamicImage::ImageRgba8(image) => image.pixels().map(|pixel| pixel[3]).collect(),
            image => image.to_rgba8().pixels().map(|pixel| pixel[3]).collect(),
        };
        let profile =
            if let Colours::Profile(bytes) = &colours { Profile::of(bytes) } else { None };
        let mut pixels = match (&colours, profile.as_deref()) {
            _ if colours.is_kept(changes) => image.into_rgb8(),
            (Colours::Space(space), _) | (_, Some(Profile { hdr: Some(space), .. })) => {
                space.convert(image, changes)
            }
            // A grey profile on a picture in colour is left over from an earlier state of it.
            (_, Some(profile)) if profile.channels == 3 || is_grey(&image.to_rgb8()) => {
                changes.push(Change::Noted(RECOLOURED.to_owned()));
                profile.convert(&image)?
            }
            _ => image.into_rgb8(),
        };
        for (pixel, alpha) in pixels.pixels_mut().zip(alphas).filter(|(_, alpha)| *alpha < 255) {
            pixel.0 =
                pixel.0.map(|value| ((u16::from(value) * u16::from(alpha) + 127) / 255) as u8);
        }
        Ok(pixels)
    }
}
