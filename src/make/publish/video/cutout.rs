//! A *cutout* is a figure or a patch in the form that an atlas holds: colours, and the codes of their alpha.
//!
//! A patch's difference cannot be added to a video's plate, whose errors would show through the hero. So its
//! cutout holds the picture as it would be over a mid-grey plate, and the nudge's opacity as its alpha.

use anyhow::Result;
use image::{GrayImage, Luma, Rgb, RgbImage};

use crate::codec::decoded::DecodedFrame;
use crate::codec::layers::{Figure, Region};
use crate::codec::nudge::opacity;
use crate::codec::planes::NO_DIFFERENCE;
use crate::codec::rect::PixelRect;
use crate::pack::Layer;

/// Codes this near to either end stand for the end itself, so that the video's ringing leaves no haze.
/// assets/web/shaders.js has the same number.
const ALPHA_MARGIN: f32 = 24.0;
/// The clear pixels around a cutout, in which its outline fades when it is blurred or shrunk.
const RIM: u32 = 4;

#[derive(Clone, Default)]
pub(super) struct Cutout {
    pub colours: RgbImage,
    pub alphas: GrayImage,
    pub placing: Placing,
}

/// Where a cutout is drawn.
#[derive(Clone, Copy, Default)]
pub(super) struct Placing {
    /// The cutout's place in its render, in shares of the picture.
    pub region: Region,
    /// The point that it moves with. That of a figure is its anchor, and that of a patch its opaque part's middle.
    pub anchor: [f32; 2],
    /// A figure's depth in its render. A patch has none.
    pub depth: Option<f32>,
}

impl Cutout {
    pub(super) fn of_figure(layer: &Layer) -> Result<Self> {
        let Figure { anchors, region, image } = Figure::decode_straight(layer.bytes())?;
        let placing = Placing { region, anchor: anchors.figure, depth: Some(anchors.depth) };
        if image.is_empty() {
            return Ok(Self { placing, ..Self::default() });
        }
        let size = [image.width(), image.height()];
        let [width, height] = size.map(|side| side + 2 * RIM);
        let own = |axis: usize, at: u32| at.saturating_sub(RIM).min(size[axis] - 1);
        let colour = |x, y| Rgb([0, 1, 2].map(|at| image[(own(0, x), own(1, y))][at]));
        let mut alphas = GrayImage::new(width, height);
        let codes: [u8; 256] = std::array::from_fn(|alpha| code_of(alpha as f32 / 255.0));
        for (x, y, pixel) in image.enumerate_pixels() {
            alphas[(x + RIM, y + RIM)].0 = [codes[usize::from(pixel[3])]];
        }
        let rim = [0, 1].map(|axis| RIM as f32 * region.size[axis] / size[axis] as f32);
        let region = Region {
            corner: [0, 1].map(|axis| region.corner[axis] - rim[axis]),
            size: [0, 1].map(|axis| region.size[axis] + 2.0 * rim[axis]),
        };
        let colours = RgbImage::from_fn(width, height, colour);
        Ok(Self { colours, alphas, placing: Placing { region, ..placing } })
    }

    /// `plate` has the pixels of the frame's plate.
    pub(super) fn of_patch(frame: &DecodedFrame, plate: &RgbImage) -> Self {
        let picture: [u32; 2] = plate.dimensions().into();
        let Some((rect, codes)) = joined_pieces(frame, picture) else { return Self::default() };
        let difference = |x, y| codes[(x, y)].0.map(|code| 2.0 * (f32::from(code) - GREY));
        let strengths = GrayImage::from_fn(rect.width, rect.height, |x, y| {
            Luma([strength(difference(x, y)) as u8])
        });
        let mut colours = RgbImage::new(rect.width, rect.height);
        let mut alphas = GrayImage::new(rect.width, rect.height);
        // The rectangle's own middle stands if nothing is opaque.
        let mut moment = [rect.width as f32 / 2.0, rect.height as f32 / 2.0, 1.0];
        for (x, y, colour) in colours.enumerate_pixels_mut() {
            let under = plate[(rect.left + x, rect.top + y)].0.map(|value| f32::from(value) - GREY);
            let difference = difference(x, y);
            // A strong pixel is made opaque too, since its difference from grey would not fit in a byte. That comes on
            // gradually, or a coloured glow would get a rim.
            let widest = difference.iter().fold(0.0, |widest, gap| gap.abs().max(widest));
            let least_alpha = (2.0 * widest / GREY - 1.0).min(1.0);
            let alpha = opacity(blurred(&strengths, [x, y])).max(least_alpha);
            colour.0 = [0, 1, 2].map(|at| (GREY + difference[at] + alpha * under[at] + 0.5) as u8);
            alphas[(x, y)].0 = [code_of(alpha)];
            let own = [x as f32, y as f32, 1.0];
            moment = [0, 1, 2].map(|at| moment[at] + alpha * own[at]);
        }
        let share = |axis: usize, pixels: f32| pixels / picture[axis] as f32;
        let region = Region::of_pixels(rect.start().map(|at| at as i32), rect.size(), picture);
        let anchor = [0, 1].map(|axis| region.corner[axis] + share(axis, moment[axis] / moment[2]));
        Self { colours, alphas, placing: Placing { region, anchor, depth: None } }
    }

    pub(super) fn size(&self) -> [u32; 2] {
        self.alphas.dimensions().into()
    }

    /// Returns the pixel that is nearest to the anchor. It lies in the same place of a slot on every tick.
    pub(super) fn pivot(&self) -> [u32; 2] {
        let shares = self.placing.region.shares_of(self.placing.anchor);
        [0, 1].map(|axis| (shares[axis].clamp(0.0, 1.0) * self.size()[axis] as f32).round() as u32)
    }
}

/// The colour of the plate that a patch's cutout is drawn over.
pub(super) const GREY: f32 = NO_DIFFERENCE as f32;

pub(super) fn alpha_of(code: u8) -> f32 {
    ((f32::from(code) - ALPHA_MARGIN) / (255.0 - 2.0 * ALPHA_MARGIN)).clamp(0.0, 1.0)
}

fn code_of(alpha: f32) -> u8 {
    let is_end = !(0.01..0.99).contains(&alpha);
    let code = ALPHA_MARGIN + alpha * (255.0 - 2.0 * ALPHA_MARGIN);
    (if is_end { 255.0 * alpha.round() } else { code }).round() as u8
}

/// Returns the rectangle around a patch's pieces, and their codes in it. A patch with no pieces has neither.
fn joined_pieces(frame: &DecodedFrame, picture: [u32; 2]) -> Option<(PixelRect, RgbImage)> {
    let rects = frame.pieces.iter().map(|piece| {
        let corner = piece.corner.map(|at| at as u32);
        let end = |axis: usize| corner[axis] + piece.planes.size()[axis] + RIM;
        let start = corner.map(|at| at.saturating_sub(RIM));
        PixelRect::between(start, [0, 1].map(|axis| end(axis).min(picture[axis])))
    });
    let rect = rects.reduce(PixelRect::union)?;
    let mut codes = RgbImage::from_pixel(rect.width, rect.height, Rgb([NO_DIFFERENCE; 3]));
    for piece in &frame.pieces {
        let [x, y] = [0, 1].map(|axis| piece.corner[axis] as i64 - i64::from(rect.start()[axis]));
        image::imageops::replace(&mut codes, &piece.planes.to_rgb(), x, y);
    }
    Some((rect, codes))
}

/// Returns the largest of a difference's Y, Cb and Cr, as JPEG defines them.
fn strength([red, green, blue]: [f32; 3]) -> f32 {
    let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    luma.abs().max((0.564 * (blue - luma)).abs()).max((0.713 * (red - luma)).abs())
}

/// Returns the mean of a pixel and of four places that lie a pixel and a half from it along both axes.
fn blurred(strengths: &GrayImage, [x, y]: [u32; 2]) -> f32 {
    let last = [strengths.width() - 1, strengths.height() - 1];
    let [across, down] = [0, 1].map(|axis| {
        [-2, -1, 1, 2].map(|by| [x, y][axis].saturating_add_signed(by).min(last[axis]))
    });
    let row = |y: u32| across.iter().map(|&x| f32::from(strengths[(x, y)][0])).sum::<f32>();
    (f32::from(strengths[(x, y)][0]) + down.into_iter().map(row).sum::<f32>() / 4.0) / 5.0
}
