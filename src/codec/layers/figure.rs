//! A figure: the hero alone, stored as a JPEG of his colours and a grey JPEG of his alpha.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytemuck::{Pod, Zeroable, bytes_of};
use image::imageops::{FilterType, replace, resize};
use image::{GrayImage, Luma, Rgb, RgbImage, Rgba, Rgba32FImage, RgbaImage};

use super::billboard::Billboard;
use super::header::take_header;
use super::holes::filled;
use super::region::{Region, scale_between};
use crate::codec::colour::distance;
use crate::codec::encode::{encode_compactly, encode_grey, encode_sharply};
use crate::codec::jpeg::planes_of;
use crate::codec::rect::PixelRect;
use crate::pack::{Anchors, Layer};
use crate::support::canvas::straight;

/// Stored alphas this near to either end stand for the end itself, so that JPEG's ringing leaves no haze.
const ALPHA_MARGIN: u32 = 8;
const LEAST_ALPHA_QUALITY: u8 = 85;
/// Colour is stored at half size unless that leaves over one opaque pixel in this many off by `VISIBLE_ERROR`.
const OPAQUE_PIXELS_FOR_ONE_ERROR: usize = 100;
const VISIBLE_ERROR: u8 = 16;
/// A cut that is within this share of the picture from its edge goes unnoticed.
const UNSEEN_CUT: f32 = 0.01;
/// The most by which rounding takes a region's end off the picture's edge.
const ROUNDING: f32 = 1e-6;

#[derive(Clone, Debug, Default)]
pub(crate) struct Figure {
    /// The anchors of the state that the figure was rendered for.
    pub anchors: Anchors,
    /// Where the image lay in that state's picture.
    pub region: Region,
    /// The pixels, with premultiplied alpha. There are none if the hero cannot be seen.
    pub image: RgbaImage,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    anchors: Anchors,
    region: Region,
    /// The length of the colours' JPEG. The alpha's JPEG takes the rest of the layer.
    colour_length: u32,
}

impl Figure {
    /// Encodes a render with straight alpha. `corner` is where it lies in a picture of the size `picture`.
    pub(crate) fn encode(
        render: &RgbaImage,
        corner: [u32; 2],
        picture: [u32; 2],
        anchors: Anchors,
        quality: u8,
    ) -> Result<Arc<Layer>> {
        let is_seen = |(x, y, pixel): (u32, u32, &Rgba<u8>)| (pixel[3] > 0).then_some([x, y]);
        let Some(seen) = PixelRect::around(render.enumerate_pixels().filter_map(is_seen)) else {
            return store(&RgbaImage::default(), Region::default(), anchors, quality);
        };
        // A transparent rim lets the outline move by a part of a pixel. It ends at the picture's edge, so that the
        // figure fits any texture that holds its plate.
        let start = [0, 1].map(|axis| (seen.start()[axis] as i32 - 1).max(-(corner[axis] as i32)));
        let end =
            |axis: usize| (seen.end()[axis] + 1).min(picture[axis].saturating_sub(corner[axis]));
        let [width, height] = [0, 1].map(|axis| end(axis).saturating_add_signed(-start[axis]));
        let mut image = RgbaImage::new(width, height);
        replace(&mut image, render, (-start[0]).into(), (-start[1]).into());
        let corner = [0, 1].map(|axis| corner[axis] as i32 + start[axis]);
        let region = Region::of_pixels(corner, image.dimensions().into(), picture);
        store(&image, region, anchors, quality)
    }

    /// Encodes the figure again for a smaller picture. `scale` is the new size over the old.
    pub(crate) fn shrunk(&self, scale: f32, quality: u8) -> Result<Arc<Layer>> {
        let Self { image, region, anchors } = self;
        if image.is_empty() {
            return store(image, *region, *anchors, quality);
        }
        // The rim must be a whole pixel of the smaller picture, or the blurred outline would end in a hard edge.
        let size = [image.width(), image.height()];
        let pixel = [0, 1].map(|axis| region.size[axis] / size[axis] as f32);
        let rim =
            |room: f32, axis: usize| (room / pixel[axis]).round().min(scale.recip().ceil()) as u32;
        let before = [0, 1].map(|axis| rim(region.corner[axis], axis));
        let after = [0, 1].map(|axis| rim(1.0 - region.corner[axis] - region.size[axis], axis));
        let size = [0, 1].map(|axis| before[axis] + size[axis] + after[axis]);
        let mut wider = RgbaImage::new(size[0], size[1]);
        replace(&mut wider, image, before[0].into(), before[1].into());
        let region = Region {
            corner: [0, 1].map(|axis| region.corner[axis] - before[axis] as f32 * pixel[axis]),
            size: [0, 1].map(|axis| size[axis] as f32 * pixel[axis]),
        };
        let [width, height] = size.map(|side| (side as f32 * scale).ceil() as u32);
        store(
            &straight(resize(&wider, width, height, FilterType::Triangle)),
            region,
            *anchors,
            quality,
        )
    }

    /// True if the picture's edge cut off some or all of a stored figure, and moving it to `now` would show that.
    pub(crate) fn shows_cut(layer: &Layer, now: Anchors) -> bool {
        let Ok(Header { anchors, region, colour_length }) = take_header(&mut layer.bytes()) else {
            return false;
        };
        (0..2).any(|axis| {
            let [start, end] = match colour_length {
                0 => [anchors.figure[axis]; 2],
                _ => [region.corner[axis], region.corner[axis] + region.size[axis]],
            };
            let moved = now.figure[axis] - anchors.figure[axis];
            (start <= 0.0 && moved > UNSEEN_CUT) || (end > 1.0 - ROUNDING && moved < -UNSEEN_CUT)
        })
    }

    /// Reads the anchors of a stored figure, and decodes nothing.
    pub(crate) fn anchors_of(layer: &Layer) -> Result<Anchors> {
        take_header::<Header>(&mut layer.bytes()).map(|header| header.anchors)
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        Self::decode_with(bytes, |value, alpha| {
            ((u16::from(value) * u16::from(alpha) + 127) / 255) as u8
        })
    }

    /// Decodes to straight alpha, with the colours continued past the outline as they are stored.
    pub(crate) fn decode_straight(bytes: &[u8]) -> Result<Self> {
        Self::decode_with(bytes, |value, _| value)
    }

    /// `weighted` gives the value that the image holds for a colour's value and its alpha.
    fn decode_with(mut bytes: &[u8], weighted: impl Fn(u8, u8) -> u8) -> Result<Self> {
        let Header { anchors, region, colour_length } = take_header(&mut bytes)?;
        ensure!(anchors.is_finite() && region.is_sound(), "its place is not a number");
        if bytes.is_empty() && colour_length == 0 {
            return Ok(Self { anchors, region, image: RgbaImage::default() });
        }
        let colour = bytes.split_off(..colour_length as usize).context("it is cut short")?;
        let colour = planes_of(colour)?.to_rgb();
        let alpha = planes_of(bytes)?;
        let is_same_size = alpha.size() == [colour.width(), colour.height()];
        ensure!(is_same_size && alpha.planes.len() == 1, "its alpha does not fit its colours");
        let alphas: [u8; 256] = std::array::from_fn(|code| alpha_of(code as u32));
        let mut image = RgbaImage::new(colour.width(), colour.height());
        let rows =
            image.chunks_exact_mut(4 * alpha.width).zip(colour.chunks_exact(3 * alpha.width));
        for (y, (pixels, colours)) in rows.enumerate() {
            let stored = colours.chunks_exact(3).zip(alpha.planes[0].row(y));
            for (pixel, (colour, &code)) in pixels.chunks_exact_mut(4).zip(stored) {
                let alpha = alphas[usize::from(code)];
                let [red, green, blue] = [0, 1, 2].map(|at| weighted(colour[at], alpha));
                pixel.copy_from_slice(&[red, green, blue, alpha]);
            }
        }
        Ok(Self { anchors, region, image })
    }

    /// Moves and scales the figure to other anchors. Returns `None` if it shows nothing.
    pub(crate) fn placed(&self, now: Anchors) -> Option<Billboard<'_>> {
        let scale = scale_between(self.anchors, now);
        let region = self.region.moved(self.anchors.figure, now.figure, scale);
        let billboard = Billboard { image: &self.image, region, depth: now.depth, is_smooth: true };
        (!self.image.is_empty() && region.is_sound()).then_some(billboard)
    }
}

/// Encodes an image with straight alpha.
fn store(image: &RgbaImage, region: Region, anchors: Anchors, quality: u8) -> Result<Arc<Layer>> {
    let mut header = Header { anchors, region, colour_length: 0 };
    if image.is_empty() {
        return Ok(Layer::new(bytes_of(&header).to_vec()));
    }
    let colours = spread_colours(image);
    let mut colour = encode_compactly(&colours, quality)?;
    if has_visible_errors(&planes_of(&colour)?.to_rgb(), image) {
        colour = encode_sharply(&colours, quality)?;
    }
    let (width, height) = image.dimensions();
    let alpha = GrayImage::from_fn(width, height, |x, y| Luma([code_of(image[(x, y)][3])]));
    let alpha = encode_grey(&alpha, quality.max(LEAST_ALPHA_QUALITY))?;
    header.colour_length = colour.len() as u32;
    Ok(Layer::new([bytes_of(&header), &colour, &alpha].concat()))
}

/// Returns the colours, continued smoothly into the transparent part, so that the outline gets no dark fringe.
fn spread_colours(image: &RgbaImage) -> RgbImage {
    let (width, height) = image.dimensions();
    let weighted = Rgba32FImage::from_fn(width, height, |x, y| {
        let [red, green, blue, alpha] = image[(x, y)].0.map(|value| f32::from(value) / 255.0);
        // The colour of a nearly transparent pixel is mostly rounding error.
        let weight = (16.0 * alpha).min(1.0);
        Rgba([red * weight, green * weight, blue * weight, weight])
    });
    let spread = filled(weighted);
    RgbImage::from_fn(width, height, |x, y| {
        Rgb([0, 1, 2].map(|channel| (spread[(x, y)][channel] * 255.0).round() as u8))
    })
}

fn has_visible_errors(decoded: &RgbImage, image: &RgbaImage) -> bool {
    let opaque = || image.pixels().zip(decoded.pixels()).filter(|(pixel, _)| pixel[3] == 255);
    let is_off = |(a, b): &(&Rgba<u8>, &Rgb<u8>)| distance([a[0], a[1], a[2]], b.0) > VISIBLE_ERROR;
    opaque().filter(is_off).count() * OPAQUE_PIXELS_FOR_ONE_ERROR > opaque().count()
}

fn code_of(alpha: u8) -> u8 {
    match alpha {
        0 | 255 => alpha,
        _ => (ALPHA_MARGIN + (u32::from(alpha) * (255 - 2 * ALPHA_MARGIN) + 127) / 255) as u8,
    }
}

fn alpha_of(code: u32) -> u8 {
    let span = 255 - 2 * ALPHA_MARGIN;
    ((code.saturating_sub(ALPHA_MARGIN) * 255 + span / 2) / span).min(255) as u8
}
