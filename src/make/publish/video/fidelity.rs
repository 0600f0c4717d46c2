//! Measures how near a rung's pictures are to the pack's, as luma PSNR.

use image::imageops::{FilterType, resize};
use image::{Rgb, RgbImage, Rgba, RgbaImage};
use serde::{Deserialize, Serialize};

use super::cutout::{GREY, Placing, alpha_of};
use super::ycbcr::luma;
use crate::codec::decoded::DecodedFrame;
use crate::codec::layers::{Billboard, Region, draw_billboards};
use crate::codec::rect::PixelRect;
use crate::pack::Offset;
use crate::support::canvas::premultiplied;

/// The PSNR that is given for pictures with no error at all.
const HIGHEST_DECIBELS: f64 = 99.0;

/// The squared errors over whole pictures, and over the rectangles of their cutouts.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub(in crate::make::publish) struct Fidelity {
    pub picture: Errors,
    pub hero: Errors,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub(in crate::make::publish) struct Errors {
    squares: u64,
    pixels: u64,
}

/// A cutout in a decoded atlas.
#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub atlas: &'a RgbImage,
    pub rect: PixelRect,
    /// How far to the right of the colours the alpha lies.
    pub alpha_offset: u32,
    pub placing: Placing,
}

impl Fidelity {
    /// Compares a frame with what the player makes of a decoded backdrop and its slot.
    pub(super) fn of(
        frame: &DecodedFrame,
        truth: &RgbImage,
        backdrop: &RgbImage,
        slot: Option<Slot>,
    ) -> Self {
        let size: [u32; 2] = truth.dimensions().into();
        let mut shown = RgbImage::from_fn(size[0], size[1], |x, y| backdrop[(x, y)]);
        if let Some(light) = frame.hero.as_ref().and_then(|hero| hero.light_at(Offset::default())) {
            light.shine_on(&mut shown, Region::WHOLE, frame.plate_depth());
        }
        let drawn = slot.and_then(|slot| slot.draw(frame, &mut shown));
        Self {
            picture: Errors::within(PixelRect::whole(size), &shown, truth),
            hero: drawn.map(|rect| Errors::within(rect, &shown, truth)).unwrap_or_default(),
        }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self { picture: self.picture.plus(other.picture), hero: self.hero.plus(other.hero) }
    }
}

impl Errors {
    /// Returns the PSNR, or `None` if no pixel was compared.
    pub(in crate::make::publish) fn decibels(self) -> Option<f64> {
        let mean = self.squares as f64 / self.pixels as f64;
        (self.pixels > 0).then(|| (10.0 * (255.0 * 255.0 / mean).log10()).min(HIGHEST_DECIBELS))
    }

    fn within(rect: PixelRect, one: &RgbImage, other: &RgbImage) -> Self {
        let square = |at| u64::from(luma(one[at].0).abs_diff(luma(other[at].0))).pow(2);
        let row = |y| (rect.left..rect.end()[0]).map(|x| square((x, y))).sum::<u64>();
        Self { squares: (rect.top..rect.end()[1]).map(row).sum(), pixels: rect.area().into() }
    }

    fn plus(self, other: Self) -> Self {
        Self { squares: self.squares + other.squares, pixels: self.pixels + other.pixels }
    }
}

impl Slot<'_> {
    /// Draws the cutout where the frame has it, and returns that rectangle.
    fn draw(self, frame: &DecodedFrame, shown: &mut RgbImage) -> Option<PixelRect> {
        let Self { atlas, rect, alpha_offset, placing } = self;
        let texel = |x: u32, y: u32| {
            let alpha = luma(atlas[(rect.left + x + alpha_offset, rect.top + y)].0);
            let [red, green, blue] = atlas[(rect.left + x, rect.top + y)].0;
            Rgba([red, green, blue, (255.0 * alpha_of(alpha)).round() as u8])
        };
        let cutout = RgbaImage::from_fn(rect.width, rect.height, texel);
        let size = shown.dimensions().into();
        let Some(hero) = &frame.hero else {
            let to = placing.region.pixels_on(size, Region::WHOLE)?;
            let cutout = resize(&cutout, to.width, to.height, FilterType::Triangle);
            for (x, y, pixel) in cutout.enumerate_pixels() {
                let [colour @ .., alpha] = pixel.0.map(f32::from);
                let Rgb(under) = &mut shown[(to.left + x, to.top + y)];
                *under = [0, 1, 2].map(|at| {
                    (colour[at] + (1.0 - alpha / 255.0) * (f32::from(under[at]) - GREY) + 0.5) as u8
                });
            }
            return Some(to);
        };
        let image = premultiplied(cutout);
        let own = hero.figure_at(Offset::default())?;
        // The cutout has a rim, which the pack's figure lacks.
        let stored = hero.figure.decoded.region;
        let corner = own.region.point_at(stored.shares_of(placing.region.corner));
        let size_of =
            |axis: usize| own.region.size[axis] * placing.region.size[axis] / stored.size[axis];
        let figure = Billboard {
            image: &image,
            region: Region { corner, size: [0, 1].map(size_of) },
            ..own
        };
        draw_billboards(shown, Region::WHOLE, &mut [figure], frame.plate_depth());
        own.region.pixels_on(size, Region::WHOLE)
    }
}
