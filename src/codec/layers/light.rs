//! A light: what the hero does to the plate, as a gain for each colour. It is stored as a JPEG of *codes*, each
//! of which is the logarithm of a gain.

use std::sync::Arc;

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable, bytes_of};
use image::buffer::ConvertBuffer;
use image::imageops::{FilterType, blur, crop_imm, resize};
use image::{Rgb, RgbImage, Rgba, Rgba32FImage, RgbaImage};

use super::billboard::{Billboard, Covered, covered, sample};
use super::depth::Depth;
use super::figure::Figure;
use super::header::take_header;
use super::holes::filled;
use super::region::{Region, scale_between};
use crate::codec::encode::encode_compactly;
use crate::codec::jpeg::planes_of;
use crate::codec::rect::PixelRect;
use crate::pack::{Anchors, Layer};

/// This is added to the plate before the gain and taken off after it, so that black can be lit too.
const FLOOR: f32 = 8.0;
/// The code of a gain of one, and the most by which a code differs from it.
const NEUTRAL: f32 = 128.0;
const SPAN: f32 = 127.0;
/// No gain between two 8-bit values takes more stops than this.
const MOST_STOPS: f32 = 5.1;
const LEAST_STOPS: f32 = 1.0;
const QUALITY: u8 = 80;
/// The blur of both renders before they are divided, and of their difference before it is judged, in pixels.
const SOFTENING: f32 = 0.8;
const JUDGING_BLUR: f32 = 1.6;
/// A difference is left out below this many levels, or below this many times the median difference.
const LEAST_CHANGE: f32 = 1.5;
const TIMES_NOISE: f32 = 3.0;
/// The backdrop cannot be seen through a figure whose alpha is higher, nor within `FRINGE` pixels of such a place,
/// which the renderer's filter and its JPEG stain with his colours.
const MOST_ALPHA: f32 = 0.6;
const FRINGE: u32 = 1;
/// Nor can it be seen where the alpha varies by this much around a pixel, since taking such detail off leaves noise.
const MOST_ALPHA_SPREAD: f32 = 0.3;
/// A shadow fades where less than this share of the backdrop around a pixel can be seen.
const LEAST_SEEN_AROUND: f32 = 0.04;
/// A light that reaches the picture's edge is continued past it by this share, so that moving it leaves no gap.
const OVERHANG: f32 = 0.125;

#[derive(Clone, Debug, Default)]
pub(crate) struct Light {
    /// The anchors of the state that the light was rendered for.
    pub anchors: Anchors,
    /// Where the codes lay in that state's picture. The gain is one outside it.
    pub region: Region,
    /// The base-2 logarithm of the gain that the code 255 stands for.
    pub stops: f32,
    /// The codes, whose alpha is unused. There are none if the hero changes nothing.
    pub codes: RgbaImage,
}

/// A light in the place where one state has it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlacedLight<'a> {
    pub codes: &'a RgbaImage,
    pub region: Region,
    pub stops: f32,
    /// The distance along the view. Nothing hides a light whose depth is zero.
    pub depth: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    anchors: Anchors,
    region: Region,
    stops: f32,
}

impl Light {
    /// Encodes the light in a whole render of the figure's state. `frame` and `plate` have one size, which may be
    /// smaller than the figure's picture. `depth` is the plate's.
    pub(crate) fn encode(
        frame: &RgbImage,
        plate: &RgbImage,
        figure: &Figure,
        depth: Option<&Depth>,
    ) -> Result<Arc<Layer>> {
        ensure!(frame.dimensions() == plate.dimensions(), "its size differs from its plate's");
        let gains = log_gains(backdrops(frame, plate, figure, depth));
        let of = |pixel: &Rgba<f32>| [0, 1, 2].map(|at| (2.0 * pixel[at] - 1.0) * MOST_STOPS);
        let stops = gains.pixels().flat_map(of).map(f32::abs).fold(LEAST_STOPS, f32::max);
        let code = |x, y| {
            Rgb(of(&gains[(x, y)]).map(|gain| (NEUTRAL + SPAN * gain / stops).round() as u8))
        };
        let is_lit =
            |&[x, y]: &[u32; 2]| code(x, y).0.iter().any(|code| code.abs_diff(NEUTRAL as u8) > 1);
        let mut header = Header { anchors: figure.anchors, region: Region::default(), stops };
        let Some(lit) =
            PixelRect::around(gains.enumerate_pixels().map(|(x, y, _)| [x, y]).filter(is_lit))
        else {
            return store(&RgbImage::default(), header);
        };
        let picture: [u32; 2] = frame.dimensions().into();
        let margin = |axis: usize, is_at_edge| {
            if is_at_edge { (OVERHANG * picture[axis] as f32) as i32 } else { 1 }
        };
        let start =
            [0, 1].map(|axis| lit.start()[axis] as i32 - margin(axis, lit.start()[axis] == 0));
        let end =
            |axis: usize| lit.end()[axis] as i32 + margin(axis, lit.end()[axis] == picture[axis]);
        let size = [0, 1].map(|axis| (end(axis) - start[axis]) as u32);
        let in_picture = |axis: usize, at: u32| {
            (start[axis] + at as i32).clamp(0, picture[axis] as i32 - 1) as u32
        };
        header.region = Region::of_pixels(start, size, picture);
        store(
            &RgbImage::from_fn(size[0], size[1], |x, y| code(in_picture(0, x), in_picture(1, y))),
            header,
        )
    }

    /// Encodes the light again for a smaller picture. `scale` is the new size over the old.
    pub(crate) fn shrunk(&self, scale: f32) -> Result<Arc<Layer>> {
        let Self { anchors, region, stops, ref codes } = *self;
        let [width, height] =
            [codes.width(), codes.height()].map(|side| (side as f32 * scale).ceil() as u32);
        let codes = resize(codes, width, height, FilterType::Triangle);
        store(&codes.convert(), Header { anchors, region, stops })
    }

    /// Reads the anchors of a stored light, and decodes nothing.
    pub(crate) fn anchors_of(layer: &Layer) -> Result<Anchors> {
        take_header::<Header>(&mut layer.bytes()).map(|header| header.anchors)
    }

    pub(crate) fn decode(mut bytes: &[u8]) -> Result<Self> {
        let Header { anchors, region, stops } = take_header(&mut bytes)?;
        ensure!(anchors.is_finite() && region.is_sound(), "its place is not a number");
        ensure!((0.0..=8.0).contains(&stops), "its range is not from 0 to 8 stops");
        let codes = match bytes {
            [] => RgbaImage::default(),
            jpeg => planes_of(jpeg)?.to_rgb().convert(),
        };
        Ok(Self { anchors, region, stops, codes })
    }

    /// Moves and scales the light to other anchors. `slip` is that of an `AnchorMap`. Returns `None` if the light
    /// changes nothing.
    pub(crate) fn placed(&self, now: Anchors, slip: [f32; 2]) -> Option<PlacedLight<'_>> {
        let scale = scale_between(self.anchors, now);
        let lift = now.lift() - scale * self.anchors.lift();
        let to = [0, 1].map(|axis| now.light[axis] + slip[axis] * lift);
        let region = self.region.moved(self.anchors.light, to, scale);
        let placed = PlacedLight { codes: &self.codes, region, stops: self.stops, depth: 0.0 };
        (!self.codes.is_empty() && region.is_sound()).then_some(placed)
    }
}

impl PlacedLight<'_> {
    /// Applies the gains to the part `shown` of a plate, at any size, except where its `depth` hides the light.
    pub(crate) fn shine_on(&self, plate: &mut RgbImage, shown: Region, depth: Option<&Depth>) {
        let hiding = depth.map(|depth| (depth, depth.hiding_levels(self.depth)));
        for Covered { pixel, in_picture, in_region } in covered(plate, shown, self.region) {
            let codes = sample(self.codes, in_region, true);
            let seen = hiding.map_or(1.0, |(depth, levels)| depth.seen_share(in_picture, levels));
            for (value, code) in plate[pixel.into()].0.iter_mut().zip(codes) {
                let gain = 1.0 + seen * ((self.stops * (code - NEUTRAL) / SPAN).exp2() - 1.0);
                *value = ((f32::from(*value) + FLOOR) * gain - FLOOR + 0.5) as u8;
            }
        }
    }
}

fn store(codes: &RgbImage, header: Header) -> Result<Arc<Layer>> {
    let jpeg = if codes.is_empty() { Vec::new() } else { encode_compactly(codes, QUALITY)? };
    Ok(Layer::new([bytes_of(&header), &jpeg].concat()))
}

/// Returns the logarithm of each gain, mapped from `-MOST_STOPS..MOST_STOPS` to `0..1`. Noise is left out, and
/// the gains behind the figure are filled in from around it.
fn log_gains([lit, unlit]: [Rgba32FImage; 2]) -> Rgba32FImage {
    let blurred = |by| [blur(&lit, by), blur(&unlit, by)];
    let levels = |pixel: &Rgba<f32>| [0, 1, 2].map(|at| 255.0 * pixel[at] / pixel[3].max(1e-6));
    let [wide_lit, wide_unlit] = blurred(JUDGING_BLUR);
    let change = |(lit, unlit)| {
        levels(lit).into_iter().zip(levels(unlit)).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
    };
    let changes = Vec::from_iter(wide_lit.pixels().zip(wide_unlit.pixels()).map(change));
    let noise = *changes.clone().select_nth_unstable_by(changes.len() / 2, f32::total_cmp).1;
    // A light that fills most of the picture raises the median too, and must not pass for noise.
    let least = (TIMES_NOISE * noise).clamp(LEAST_CHANGE, 3.0 * LEAST_CHANGE);
    let [soft_lit, soft_unlit] = blurred(SOFTENING);
    let mut gains = filled(Rgba32FImage::from_fn(lit.width(), lit.height(), |x, y| {
        let kept = (changes[(y * lit.width() + x) as usize] / least - 1.0).clamp(0.0, 1.0);
        let [with, without] = [&soft_lit, &soft_unlit].map(|image| levels(&image[(x, y)]));
        let weight = lit[(x, y)][3];
        let [red, green, blue] = [0, 1, 2].map(|at| {
            let gain = (with[at] + FLOOR) / (without[at] + FLOOR);
            weight * (0.5 + 0.5 * kept * gain.log2() / MOST_STOPS)
        });
        Rgba([red, green, blue, weight])
    }));
    // A shadow goes on only a few pixels behind the figure, or it would darken whatever stands in front of him.
    for (gain, around) in gains.pixels_mut().zip(wide_lit.pixels()) {
        let share = (around[3] / LEAST_SEEN_AROUND).min(1.0);
        gain.0 = gain.0.map(|value| value.max(0.5 + share * (value - 0.5)));
    }
    gains
}

/// Returns the frame with its figure taken off, and the plate. Both are zero, alpha included, where the figure
/// hides the backdrop.
fn backdrops(
    frame: &RgbImage,
    plate: &RgbImage,
    figure: &Figure,
    depth: Option<&Depth>,
) -> [Rgba32FImage; 2] {
    let mut lit: Rgba32FImage = frame.convert();
    let mut unlit: Rgba32FImage = plate.convert();
    let Some(placed) = figure.placed(figure.anchors) else { return [lit, unlit] };
    let size: [u32; 2] = frame.dimensions().into();
    let [width, height] = [0, 1].map(|axis| {
        ((placed.region.size[axis] * size[axis] as f32).ceil() as u32).clamp(1, size[axis])
    });
    let seen = seen_part(placed, depth);
    let pixel_size = [0, 1].map(|axis| (placed.region.size[axis] * size[axis] as f32).recip());
    let mut hidden = Vec::new();
    for Covered { pixel, in_region, .. } in covered(frame, Region::WHOLE, placed.region) {
        if hides_backdrop(placed.image, in_region, [width, height]) {
            hidden.push(pixel);
            continue;
        }
        let over = mean_over(&seen, in_region, pixel_size);
        for (value, over_value) in lit[pixel.into()].0[..3].iter_mut().zip(over) {
            *value = ((*value - over_value) / (1.0 - over[3].min(MOST_ALPHA))).clamp(0.0, 1.0);
        }
    }
    for [x, y] in hidden {
        let around = |at: u32, side: u32| at.saturating_sub(FRINGE)..side.min(at + FRINGE + 1);
        for pixel in around(y, size[1]).flat_map(|y| around(x, size[0]).map(move |x| (x, y))) {
            lit[pixel] = Rgba([0.0; 4]);
            unlit[pixel] = Rgba([0.0; 4]);
        }
    }
    [lit, unlit]
}

/// Returns a billboard's image without what the scenery hides, since a frame holds no trace of that.
fn seen_part(billboard: Billboard, depth: Option<&Depth>) -> RgbaImage {
    let mut image = billboard.image.clone();
    let Some(depth) = depth else { return image };
    let levels = depth.hiding_levels(billboard.depth);
    let Region { corner, size } = billboard.region;
    let sides = [image.width() as f32, image.height() as f32];
    for (x, y, pixel) in image.enumerate_pixels_mut() {
        let place =
            |axis: usize| corner[axis] + ([x, y][axis] as f32 + 0.5) / sides[axis] * size[axis];
        let seen = depth.seen_share([0, 1].map(place), levels);
        pixel.0 = pixel.0.map(|value| (f32::from(value) * seen + 0.5) as u8);
    }
    image
}

/// Returns an image's mean, from 0 to 1, over a box about a place. Both are given in shares of the image.
fn mean_over(image: &RgbaImage, at: [f32; 2], size: [f32; 2]) -> [f32; 4] {
    let texel = [image.width(), image.height()].map(|side| (side as f32).recip());
    // A box of one texel needs no spread of samples, which would blur it.
    let spread = [0, 1].map(|axis| ((size[axis] - texel[axis]) / 2.0).clamp(0.0, size[axis] / 4.0));
    let samples = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]]
        .map(|way| sample(image, [0, 1].map(|axis| at[axis] + way[axis] * spread[axis]), true));
    std::array::from_fn(|channel| {
        samples.iter().map(|sample| sample[channel]).sum::<f32>() / (4.0 * 255.0)
    })
}

/// True if the image's alpha is too high or too uneven within one pixel of a smaller copy of it.
fn hides_backdrop(image: &RgbaImage, at: [f32; 2], smaller: [u32; 2]) -> bool {
    let size: [u32; 2] = image.dimensions().into();
    let reach = [0, 1].map(|axis| size[axis].div_ceil(smaller[axis]));
    let start =
        [0, 1].map(|axis| ((at[axis] * size[axis] as f32) as u32).saturating_sub(reach[axis]));
    let near = crop_imm(image, start[0], start[1], 2 * reach[0] + 1, 2 * reach[1] + 1);
    let alphas =
        || image::GenericImageView::pixels(&*near).map(|(_, _, pixel)| f32::from(pixel[3]) / 255.0);
    let highest = alphas().fold(0.0, f32::max);
    highest > MOST_ALPHA || highest - alphas().fold(1.0, f32::min) > MOST_ALPHA_SPREAD
}
